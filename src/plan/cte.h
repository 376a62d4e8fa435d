/*
 * cte.h
 *	  Whether a GPU node computes the WITH queries that it scans.
 */
#ifndef GPUJOIN_CTE_H
#define GPUJOIN_CTE_H

#include "plan/path.h"

/*
 * Registers a scan of a WITH query, and returns the query.  NULL for a recursive one's work
 * table.
 */
extern Cte *cte_note_scan(PlannerInfo *root, RelOptInfo *rel);

/*
 * Sets path->pipeline to "pipeline", or to a copy that takes the WITH queries from their own
 * plans, and sets the path's fields about them.  Also returns what that adds to the statement's
 * cost, which may be negative.  False if neither can be done.
 */
extern bool cte_choose(GpuPath *path, const Pipeline *pipeline, Cost *cost);

#endif
