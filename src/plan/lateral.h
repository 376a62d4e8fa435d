/*
 * lateral.h
 *	  Subqueries, VALUES and series in LATERAL, as the inner side of a join.
 */
#ifndef GPUJOIN_LATERAL_H
#define GPUJOIN_LATERAL_H

#include "plan/pipeline.h"

/* Returns NULL unless "rel" is one of those, and the device can compute it for "outer". */
extern const Lateral *lateral_find(PlannerInfo *root, RelOptInfo *rel, const RelOptInfo *outer);

#endif
