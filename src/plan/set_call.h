/*
 * set_call.h
 *	  Whether a select list's set-returning function means what it would in LATERAL.
 */
#ifndef GPUJOIN_SET_CALL_H
#define GPUJOIN_SET_CALL_H

#include "nodes/pathnodes.h"

/* Returns the level's set-returning call, if it has just one and that does.  Otherwise NULL. */
extern FuncExpr *set_call_find(const PlannerInfo *root);

#endif
