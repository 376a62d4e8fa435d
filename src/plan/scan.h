/*
 * scan.h
 *	  The best pipeline for a relation.
 */
#ifndef GPUJOIN_SCAN_H
#define GPUJOIN_SCAN_H

#include "plan/pipeline.h"

/* The cheapest pipeline that has been found for a base or join relation, or NULL. */
extern const Pipeline *scan_best(PlannerInfo *root, RelOptInfo *rel);

/* The best way to feed a finished relation to a join: its own pipeline, or its plan on the CPU. */
extern const Pipeline *scan_as_input(PlannerInfo *root, RelOptInfo *rel);

/* Returns the numbers from 1 to "count".  A SELECT without a FROM clause reads one such row. */
extern const Pipeline *scan_numbers(PlannerInfo *root, RelOptInfo *rel, int count);

#endif
