/*
 * listed_set.h
 *	  A set-returning function in a select list, as a join with its arrays' elements.
 */
#ifndef GPUJOIN_LISTED_SET_H
#define GPUJOIN_LISTED_SET_H

#include "plan/pipeline.h"

#define LISTED_SET_OTHER_USE "this use of set-returning functions in a select list"

/*
 * Returns the rows of the level's whole FROM clause, with the elements of the call that
 * set_call_find() finds, if any.  NULL if the device cannot have them, or not yet.
 */
extern const Pipeline *listed_set_rows(PlannerInfo *root, RelOptInfo *input);

/* Returns why PostgreSQL's plan calls the set-returning functions of a level, which may be NULL. */
extern Refusal listed_set_why_not(const PlannerInfo *root);

#endif
