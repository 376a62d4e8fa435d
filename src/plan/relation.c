/*
 * relation.c
 *	  What the pipelines of all kinds of relation have in common.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"

#include "plan/conditions.h"
#include "plan/eligible.h"
#include "plan/estimate.h"
#include "plan/notes.h"
#include "plan/relation.h"
#include "runtime/settings.h"

/* gpujoin.tuple_cost is for a row of up to this width.  Wider ones are mostly text. */
#define NARROW_ROW_BYTES 32

/* What a row takes in a table, beside its values. */
#define ROW_OVERHEAD_BYTES 96

/*
 * Returns the columns and placeholders that a relation must supply.  Its target has other
 * expressions once its level's select list has been put on it, or if it is an arm of a
 * UNION ALL.  An arm's placeholders are its parent's, which computes them itself.
 */
static List *
needed_columns(const RelOptInfo *rel)
{
	List *target = rel->reltarget->exprs;
	ListCell *cell;

	foreach(cell, target)
		if (!IsA(lfirst(cell), Var) && (!IsA(lfirst(cell), PlaceHolderVar) || IS_OTHER_REL(rel)))
			return pull_var_clause((Node *) target, IS_OTHER_REL(rel) ? PVC_RECURSE_PLACEHOLDERS
																	  : PVC_INCLUDE_PLACEHOLDERS);
	return target;
}

Pipeline
relation_start(PipelineKind kind, PlannerInfo *root, RelOptInfo *rel)
{
	double extra_rows = notes_rel(rel)->extra_rows;

	return (Pipeline){.kind = kind,
					  .root = root,
					  .rel = rel,
					  .target = needed_columns(rel),
					  .rows = rel->rows + extra_rows,
					  .extra_rows = extra_rows,
					  .missed_rows = extra_rows};
}

/* The executor and PostgreSQL's statistics ask nothing of an entry of the kind RTE_RESULT. */
RelOptInfo *
relation_make_up(PlannerInfo *root, const char *name, List *column_names)
{
	RangeTblEntry *rte = makeNode(RangeTblEntry);
	RelOptInfo *rel = makeNode(RelOptInfo);

	rte->rtekind = RTE_RESULT;
	rte->eref = makeAlias(name, column_names);
	root->parse->rtable = lappend(root->parse->rtable, rte);
	rel->relid = list_length(root->parse->rtable);
	rel->relids = bms_make_singleton((int) rel->relid);
	rel->rtekind = RTE_SUBQUERY;
	rel->reltarget = create_empty_pathtarget();
	rel->max_attr = -1;
	if ((int) rel->relid >= root->simple_rel_array_size)
		expand_planner_arrays(root, (int) rel->relid - root->simple_rel_array_size + 1);
	root->simple_rte_array[rel->relid] = rte;
	root->simple_rel_array[rel->relid] = rel;
	return rel;
}

static bool
has_placeholder(const List *conditions)
{
	ListCell *cell;

	foreach(cell, ir_find_all(conditions, IR_COLUMN))
		if (((const IrExpr *) lfirst(cell))->column.placeholder != NULL)
			return true;
	return false;
}

static bool
add_target(Pipeline *pipeline, Usage *usage, double tuples)
{
	if (!conditions_check_target(pipeline, usage))
		return false;
	pipeline->ntables += usage->tables;
	pipeline->scalars = list_concat_copy(pipeline->scalars, usage->scalars);
	pipeline->setup += usage->setup;
	pipeline->operations += tuples * (1 + usage->operations);
	pipeline->cost +=
		usage_startup_cost(usage) + tuples * (1 + usage->operations) * settings.operator_cost;
	return pipeline->ntables <= GJ_MAX_JOINS;
}

bool
relation_check_target(Pipeline *pipeline)
{
	return add_target(pipeline, &(Usage){0}, pipeline->rows);
}

bool
relation_add_conditions(Pipeline *pipeline, double tuples)
{
	Usage usage = {0};
	List *taken = conditions_split(pipeline, pipeline->rel->baserestrictinfo, &usage);
	ListCell *cell;

	foreach(cell, taken)
		pipeline->conditions = lappend(pipeline->conditions, conditions_test(lfirst(cell)));
	if (pipeline->cpu_quals != NIL)
		pipeline->rows = clamp_row_est(
			tuples * clauselist_selectivity(pipeline->root, taken, 0, JOIN_INNER, NULL));

	/* A placeholder is lowered in terms of the parent's columns, which a child does not have. */
	if (IS_OTHER_REL(pipeline->rel) && has_placeholder(pipeline->conditions))
		return false;
	return add_target(pipeline, &usage, tuples);
}

Cost
relation_row_cost(const PathTarget *target)
{
	return settings.tuple_cost * Max((double) target->width / NARROW_ROW_BYTES, 1);
}

double
relation_table_passes(double rows, int width)
{
	double bytes = rows * (ROW_OVERHEAD_BYTES + 2 * width);

	return Max(2 * bytes / (double) Max(notes_device().memory_limit, 1), 1);
}

Cost
relation_cost_as_node(const Pipeline *pipeline)
{
	return settings.setup_cost + pipeline->cost + conditions_cpu_cost(pipeline) +
		   pipeline->rows * (relation_row_cost(pipeline->rel->reltarget) + cpu_tuple_cost);
}

const Pipeline *
relation_cpu_input(PlannerInfo *root, RelOptInfo *rel, const Pipeline *best)
{
	const Path *path = rel->cheapest_total_path;
	const char *problem = NULL;
	InputPipeline *input;
	double extra_rows;

	if (path == NULL || path->param_info != NULL)
		return NULL;
	if (list_length(path->pathtarget->exprs) > RELATION_MAX_COLUMNS)
		problem = "an input on the CPU has too many columns to be sent to the device";
	else if (!eligible_as_input(root, rel))
		problem =
			root->hasPseudoConstantQuals
				? "an input on the CPU must not be read before a condition without columns is tested"
				: "an input on the CPU locks rows, or reads a recursive or nested WITH query";
	if (problem != NULL)
	{
		notes_rel(rel)->not_as_input = refusal_no_gain(problem);
		return NULL;
	}

	extra_rows = notes_rel(rel)->extra_rows;
	input = palloc0(sizeof(InputPipeline));
	input->base = (Pipeline){
		.kind = PIPELINE_INPUT,
		.root = root,
		.rel = rel,
		.target = path->pathtarget->exprs,
		.rows = rel->rows + extra_rows,
		.extra_rows = extra_rows,
		.missed_rows = extra_rows,
		.cost = path->total_cost + estimate_missed_cost(extra_rows),
		.cpu_joins = Max(bms_num_members(bms_intersect(rel->relids, root->all_baserels)) - 1, 0),
	};

	/*
	 * A relation that only has conditions left for the CPU gets a GPU node of its own, if that
	 * pays.
	 */
	if (best != NULL)
		input->base.cost = Min(input->base.cost, relation_cost_as_node(best));
	input->base.cost += input->base.rows * relation_row_cost(rel->reltarget);
	return &input->base;
}
