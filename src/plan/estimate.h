/*
 * estimate.h
 *	  The rows that PostgreSQL's estimates are likely to miss.
 */
#ifndef GPUJOIN_ESTIMATE_H
#define GPUJOIN_ESTIMATE_H

#include "plan/pipeline.h"

/* These note the "extra_rows" of a relation, before it gets its first pipeline. */
extern void estimate_join(PlannerInfo *root, JoinCandidate *candidate);
extern void estimate_subquery_scan(const RelOptInfo *rel, const Subquery *subquery, bool is_union);

/* Returns those of a table without children. */
extern double estimate_extra_table_rows(PlannerInfo *root, const RelOptInfo *table);

/* Returns the share of the pipeline's rows that PostgreSQL expects. */
static inline double
estimate_expected_share(const Pipeline *pipeline)
{
	return pipeline->extra_rows > 0 ? Max(1 - pipeline->extra_rows / pipeline->rows, 0) : 1;
}

/*
 * The planner takes group keys to be independent, and often expects many times the groups that
 * there are.  These are lower estimates of the rows, for where too high a one does harm.
 */
extern double estimate_likely_rows(const Pipeline *pipeline);
extern double estimate_likely_result(const Subquery *subquery);

/* Returns what PostgreSQL's plan would spend on so many rows that it has not been charged for. */
extern Cost estimate_missed_cost(double missed_rows);

/* Likewise on the inner sides of a path's nested loops, for the outer rows that it has missed. */
extern Cost estimate_missed_loops(const Path *path);

#endif
