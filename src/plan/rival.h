/*
 * rival.h
 *	  Finds the path that PostgreSQL would really take, at the top of a query level.
 */
#ifndef GPUJOIN_RIVAL_H
#define GPUJOIN_RIVAL_H

#include "plan/path.h"

/*
 * Makes the path that PostgreSQL would take the offer's fallback.  Returns false if that path stops
 * early in a way that a fallback cannot, so that no GPU node should be offered.
 */
extern bool rival_choose(GpuPath *offer);

/*
 * Returns the path on which PostgreSQL expects to stop early, if that rests on a guess and a GPU
 * node around it could take over.  Otherwise NULL.  "native" is the cheapest way to all rows.
 */
extern Path *rival_find_fast_start(const Pipeline *top, Path *native);

/* Lowers the offer's costs to "factor" times its fast-start path's, where they are higher. */
extern void rival_undercut(GpuPath *offer, double factor);

/* Is one of the relation's own paths part of the fallback? */
extern bool rival_uses(const GpuPath *offer, const Path *path);

/* Returns PostgreSQL's way to sort the rows of "native" as the node does, if that has an order. */
extern Path *rival_sort(PlannerInfo *root, Path *native, const Ordering *ordering);

#endif
