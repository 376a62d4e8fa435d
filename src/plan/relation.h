/*
 * relation.h
 *	  What the pipelines of all kinds of relation have in common.
 */
#ifndef GPUJOIN_RELATION_H
#define GPUJOIN_RELATION_H

#include "plan/pipeline.h"

/*
 * Each inner side and each stream of rows is a kernel of its own, at this share of the setup
 * cost.
 */
#define RELATION_STAGE_SETUP_SHARE 0.02

/* To enter a row in a table and its index, in operators on the device. */
#define RELATION_BUILD_OPERATIONS 40

/* A loader holds a segment of each column that it decodes. */
#define RELATION_MAX_COLUMNS 100

extern Pipeline relation_start(PipelineKind kind, PlannerInfo *root, RelOptInfo *rel);

/* Adds a relation to the level that the query does not have, so far without columns or paths. */
extern RelOptInfo *relation_make_up(PlannerInfo *root, const char *name, List *column_names);

static inline bool
relation_is_made_up(const PlannerInfo *root, const RelOptInfo *rel)
{
	return rel->rtekind == RTE_SUBQUERY &&
		   root->simple_rte_array[rel->relid]->rtekind == RTE_RESULT;
}

/* Takes on a base relation's conditions, for that many rows.  False if the pipeline cannot be. */
extern bool relation_add_conditions(Pipeline *pipeline, double tuples);

/* Likewise for a relation whose conditions are applied elsewhere. */
extern bool relation_check_target(Pipeline *pipeline);

/* To pass a row to or from the device. */
extern Cost relation_row_cost(const PathTarget *target);

/* Estimates in how many passes a table of such rows must be built, which is at least one. */
extern double relation_table_passes(double rows, int width);

/* Of a GPU node that returns the pipeline's rows. */
extern Cost relation_cost_as_node(const Pipeline *pipeline);

/*
 * Returns a pipeline that takes a finished relation's rows from its plan, or NULL if that
 * may not be.  "best" is the relation's own pipeline, if it has one.
 */
extern const Pipeline *relation_cpu_input(PlannerInfo *root, RelOptInfo *rel, const Pipeline *best);

#endif
