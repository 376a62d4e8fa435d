/*
 * join.h
 *	  Extending a pipeline by a join.
 */
#ifndef GPUJOIN_JOIN_H
#define GPUJOIN_JOIN_H

#include "plan/pipeline.h"

/* Notes a pipeline for the join relation, if that beats the best so far. */
extern void join_consider(PlannerInfo *root, JoinCandidate *candidate);

/* Joins the rows with those of a relation that the query does not have.  May return NULL. */
extern const Pipeline *join_made_up(const Pipeline *outer, const Lateral *lateral);

#endif
