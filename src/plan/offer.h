/*
 * offer.h
 *	  Making pipelines into paths, each around the path that it would replace.
 */
#ifndef GPUJOIN_OFFER_H
#define GPUJOIN_OFFER_H

#include "plan/pipeline.h"

/* For the relation that is all of a query's FROM clause, or a partition of it. */
extern void offer_rows(PlannerInfo *root, RelOptInfo *rel);

extern void offer_groups(PlannerInfo *root, RelOptInfo *input, RelOptInfo *grouped);
extern void offer_windows(PlannerInfo *root, RelOptInfo *windowed);

/*
 * Returns PostgreSQL's cheapest path for a finished relation, or NULL if it must not be
 * replaced.
 */
extern Path *offer_find_native(RelOptInfo *rel);

/*
 * Returns a GPU path with the same rows as "native", or NULL if "pipeline" is NULL or does not pay.
 * At the top of a query level it may sort them, and leave out those that DISTINCT ON or LIMIT
 * would.
 */
extern Path *offer_pipeline(const Pipeline *pipeline, Path *native, bool is_top);

/* Adds a path that was made around "native" to the relation's. */
extern void offer_add(PlannerInfo *root, RelOptInfo *rel, Path *path, Path *native);

#endif
