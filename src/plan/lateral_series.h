/*
 * lateral_series.h
 *	  generate_series() between two values of the outer row, as a range join.
 */
#ifndef GPUJOIN_LATERAL_SERIES_H
#define GPUJOIN_LATERAL_SERIES_H

#include "plan/lower/lower.h"

/* Returns the call if the relation is one of generate_series() over integers or timestamps. */
extern FuncExpr *lateral_series_call(PlannerInfo *root, const RelOptInfo *rel);

/* Returns an expression for each column, and sets all the Lateral's fields but "outputs". */
extern List *lateral_series_rewrite(Lowering *lowering, RelOptInfo *rel, Lateral *lateral);

#endif
