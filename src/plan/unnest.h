/*
 * unnest.h
 *	  unnest() and jsonb_array_elements() of a column, as the inner side of a join.
 */
#ifndef GPUJOIN_UNNEST_H
#define GPUJOIN_UNNEST_H

#include "plan/pipeline.h"

/* Returns NULL unless the relation is such a call over those rows, and the device can have it. */
extern const Lateral *unnest_find(PlannerInfo *root, RelOptInfo *rel, const Pipeline *outer);

/* Returns why the device cannot take the call's result apart, if so. */
extern Refusal unnest_check_call(const FuncExpr *call);

/* Makes the inner side for a call that has passed.  Returns NULL after a refusal. */
extern Lateral *unnest_create(RelOptInfo *rel, FuncExpr *call, const Pipeline *outer);

/* Would PostgreSQL return the pipeline's rows in the order of each array, series or VALUES? */
extern bool unnest_sets_order(const Pipeline *pipeline);

/* False if a GPU node must not return the pipeline's rows, since users count on that order. */
extern bool unnest_allows_rows(const Pipeline *pipeline);

#endif
