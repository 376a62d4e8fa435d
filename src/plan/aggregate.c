/*
 * aggregate.c
 *	  Ending a pipeline in its query level's aggregation.
 *
 * The input is the level's best pipeline, or else any plan that the backend runs.  Where
 * there are many groups, or a level above reads them, the device also applies HAVING.
 */
#include "postgres.h"

#include <math.h>

#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "utils/selfuncs.h"

#include "plan/aggregate.h"
#include "plan/aggregation.h"
#include "plan/conditions.h"
#include "plan/estimate.h"
#include "plan/listed_set.h"
#include "plan/lists.h"
#include "plan/notes.h"
#include "plan/relation.h"
#include "plan/set_call.h"
#include "plan/window.h"
#include "runtime/settings.h"

/* To find a row's group, in operators on the device. */
#define GROUPING_OPERATIONS 10

/* To merge a group with others, in operators of the backend's. */
#define REGROUP_OPERATIONS 40

/* If the backend must merge groups of fewer rows, it does better to take the rows themselves. */
#define MIN_ROWS_PER_MERGED_GROUP 4

/* Fewer groups cost less to return than a second kernel that filters them does. */
#define MANY_GROUPS 1000

/* So many values of the plain columns among the keys; see pays_to_be_thorough(). */
#define THOROUGH_GROUPS 200

static bool
has_statistics(PlannerInfo *root, Node *key)
{
	VariableStatData statistics;
	bool found;

	examine_variable(root, key, 0, &statistics);
	found = HeapTupleIsValid(statistics.statsTuple);
	ReleaseVariableStats(statistics);
	return found;
}

/*
 * Without statistics of its own, the planner takes a computed key to have as many
 * values as its columns do.  But most are computed in order to have far fewer, such
 * as the day of a timestamp.
 */
static double
estimate_groups(PlannerInfo *root, const Aggregation *aggregation, double rows)
{
	List *columns = NIL;
	List *computed = NIL;
	ListCell *cell;

	foreach(cell, aggregation->keys)
	{
		/* A window function among the keys, such as a percentile, has one value in each group. */
		if (IsA(lfirst(cell), GroupingFunc) || IsA(lfirst(cell), WindowFunc))
			continue;
		if (IsA(lfirst(cell), Var) || has_statistics(root, lfirst(cell)))
			columns = lappend(columns, lfirst(cell));
		else
			computed = lappend(computed, lfirst(cell));
	}
	return clamp_row_est(
		Min(estimate_num_groups(root, columns, rows, NULL, NULL) *
				Min(estimate_num_groups(root, computed, rows, NULL, NULL), sqrt(rows)),
			rows) *
		sqrt(Max(list_length(aggregation->sets), 1)));
}

/* Do the keys' statistics rule out many groups, however wrong the estimate of the rows is? */
static bool
has_few_values(PlannerInfo *root, const Aggregation *aggregation)
{
	ListCell *cell;

	foreach(cell, aggregation->keys)
		if (!IsA(lfirst(cell), GroupingFunc) && !IsA(lfirst(cell), WindowFunc) &&
			!has_statistics(root, lfirst(cell)))
			return false;
	return estimate_groups(root, aggregation, MANY_GROUPS) < MANY_GROUPS;
}

static bool
can_aggregate(const Aggregation *aggregation, const Pipeline *input)
{
	if (aggregation == NULL || input->cpu_quals != NIL)
		return false;
	if (input->ntables + aggregation->usage.tables > GJ_MAX_JOINS)
	{
		notes_decline_step(input->root, STEP_GROUPS, refusal_feature("this many joins", NULL));
		return false;
	}
	if (aggregation->windows != NULL && (!lists_accept_input(aggregation, input) ||
										 window_below_groups(input, aggregation->windows) == NULL))
		return false;
	return aggregation->merge_keys == NIL || settings.force ||
		   estimate_groups(input->root, aggregation, input->rows) * MIN_ROWS_PER_MERGED_GROUP <=
			   input->rows;
}

/* Counts the reasons for which a stage that reads the groups would not get all their values. */
static int
count_unfinished(const Aggregation *aggregation)
{
	int count = aggregation->merge_keys != NIL ? list_length(aggregation->columns) : 0;
	ListCell *cell;

	foreach(cell, aggregation->columns)
		count += !lower_device_can_finish(aggregation, lfirst(cell));
	return count;
}

/*
 * A derived column takes a load, and a window a sort.  Those pay if they keep many groups from
 * going through the backend.  Computed keys, such as months, tend to have few values.
 */
static bool
pays_to_be_thorough(PlannerInfo *root, const Aggregation *plain, double rows)
{
	const Query *query = root->parse;
	List *columns = NIL;
	ListCell *cell;

	if (count_unfinished(plain) == 0 || (root->parent_root == NULL && query->havingQual == NULL &&
										 query->limitCount == NULL && !query->hasWindowFuncs))
		return false;
	foreach(cell, get_sortgrouplist_exprs(query->groupClause != NIL ? query->groupClause
																	: query->distinctClause,
										  root->processed_tlist))
		columns = list_concat(
			columns, list_intersection(
						 plain->keys, pull_var_clause(lfirst(cell), PVC_RECURSE_AGGREGATES |
																		PVC_RECURSE_WINDOWFUNCS |
																		PVC_RECURSE_PLACEHOLDERS)));
	return settings.force ||
		   estimate_num_groups(root, columns, rows, NULL, NULL) >= THOROUGH_GROUPS;
}

static Cost
cost_below_groups(const Aggregation *aggregation, const Pipeline *input)
{
	return aggregation->windows != NULL ? window_below_groups(input, aggregation->windows)->cost
										: input->cost;
}

/* To sort all rows can take far longer than to return the plain way's groups and merge them. */
static bool
windows_pay(const Aggregation *plain, const Aggregation *thorough, const Pipeline *input)
{
	return settings.force || !can_aggregate(plain, input) ||
		   cost_below_groups(thorough, input) - cost_below_groups(plain, input) <=
			   estimate_groups(input->root, plain, input->rows) *
				   (settings.tuple_cost + REGROUP_OPERATIONS * cpu_operator_cost);
}

/* "input" is NULL if the backend sends the rows, and "input_target" is aggregation_lower()'s. */
static const Aggregation *
choose_aggregation(PlannerInfo *root, const Pipeline *input, List *input_target)
{
	Refusal refusal = {0};
	const Aggregation *plain = aggregation_lower(root, input_target, false, &refusal);
	const Aggregation *thorough;

	if (plain != NULL && (input == NULL || !pays_to_be_thorough(root, plain, input->rows)))
		return plain;
	thorough = aggregation_lower(root, input_target, true, &refusal);
	if (plain != NULL)
		return can_aggregate(thorough, input) &&
					   count_unfinished(thorough) < count_unfinished(plain) &&
					   windows_pay(plain, thorough, input)
				   ? thorough
				   : plain;
	if (thorough == NULL)
		notes_decline_step(root, STEP_GROUPS, refusal);
	return thorough;
}

static const Aggregation *
level_aggregation(PlannerInfo *root, const Pipeline *input)
{
	LevelNotes *notes = notes_level(root);

	if (!notes->aggregation_checked && settings.enable_agg)
		notes->aggregation = choose_aggregation(root, input, NIL);
	notes->aggregation_checked = true;
	return notes->aggregation;
}

bool
aggregate_is_possible(PlannerInfo *root, RelOptInfo *input)
{
	const Pipeline *below;

	if (!aggregation_has_groups(root) && !aggregation_is_distinct(root))
		return false;

	/* The input comes first, as lowering uses what is known of a subquery's columns. */
	below = listed_set_rows(root, input);
	return below != NULL && can_aggregate(level_aggregation(root, below), below);
}

/* A subquery runs once for each group in the backend, which may be dear even for few groups. */
static bool
gains_from_device(const AggPipeline *agg, Expr *clause)
{
	Lowering lowering = aggregation_lowering(agg->base.root, agg->aggregation);
	QualCost backend;

	if (!contain_subplans((Node *) clause) || lower_expr(&lowering, clause) == NULL)
		return false;
	cost_qual_eval_node(&backend, (Node *) clause, agg->base.root);
	return settings.force || lowering.usage.correlated < agg->groups * backend.per_tuple;
}

static void
add_having(AggPipeline *agg, List *having, bool is_top)
{
	/* HAVING may have a scalar subquery that must run beside the other scans of a WITH query. */
	bool on_device = !is_top || agg->has_many_groups || notes_statement->scalars != NIL;
	Pipeline *base = &agg->base;
	Lowering lowering = aggregation_lowering(base->root, agg->aggregation);
	List *clauses = NIL;
	List *declined = NIL;
	ListCell *cell;

	/* The backend adds the groups of empty grouping sets if it gets no others. */
	if (is_top && agg->aggregation->sets != NIL)
		refusal_set_feature(&lowering.refusal, "HAVING over grouping sets in the outermost query");

	/* PostgreSQL raises a list's error also for a group that HAVING drops. */
	if (lists_may_fail(agg->aggregation))
		refusal_set_feature(
			&lowering.refusal,
			"HAVING beside an aggregate that collects values and may raise an error");
	foreach(cell, having)
	{
		Lowering trial = lowering;
		IrExpr *test = on_device || gains_from_device(agg, lfirst(cell))
						   ? lower_expr(&trial, lfirst(cell))
						   : NULL;

		if (test == NULL)
		{
			declined = lappend(declined, lfirst(cell));
			notes_decline_condition(
				lfirst(cell),
				on_device
					? trial.refusal
					: refusal_no_gain(
						  "there are too few groups to gain from filtering them on the device"));
		}
		else
		{
			lowering = trial;
			base->conditions = lappend(base->conditions, test);
			clauses = lappend(clauses, lfirst(cell));
		}
	}
	conditions_leave_to_cpu(base, declined);
	base->cost = lowering.usage.correlated;
	base->ntables = lowering.usage.tables;
	base->scalars = list_concat_copy(agg->aggregation->usage.scalars, lowering.usage.scalars);
	base->rows = clamp_row_est(agg->groups *
							   clauselist_selectivity(base->root, clauses, 0, JOIN_INNER, NULL));
}

static AggPipeline *
create_groups(const Pipeline *input, RelOptInfo *grouped, const Aggregation *aggregation,
			  double groups, List *having, bool is_top)
{
	AggPipeline *agg = palloc0(sizeof(AggPipeline));
	double operations =
		aggregation->usage.operations + (aggregation->grouped ? GROUPING_OPERATIONS : 0);

	if (aggregation->windows != NULL)
		input = window_below_groups(input, aggregation->windows);
	agg->base = (Pipeline){.kind = PIPELINE_AGG, .root = input->root, .rel = grouped};
	agg->input = input;
	agg->aggregation = aggregation;
	agg->groups = groups;
	agg->has_many_groups = aggregation->grouped && (settings.force || groups >= MANY_GROUPS);
	agg->may_have_many_groups = agg->has_many_groups || (is_top && aggregation->grouped &&
														 input->root->parse->limitCount != NULL &&
														 !has_few_values(input->root, aggregation));

	add_having(agg, having, is_top);

	/* PostgreSQL expects no more groups than it expects rows. */
	if (input->extra_rows > 0)
		agg->base.extra_rows =
			agg->base.rows * Max(1 - input->rows * estimate_expected_share(input) / groups, 0);
	agg->base.missed_rows = input->missed_rows + agg->base.extra_rows;
	agg->base.setup = aggregation->usage.setup;
	agg->base.operations = input->rows * Max(aggregation->grouping->nsets, 1) * operations;
	agg->base.cost += input->cost + usage_startup_cost(&aggregation->usage) +
					  agg->base.operations * settings.operator_cost;
	if (aggregation->merge_keys != NIL)
		agg->base.cost += agg->groups * REGROUP_OPERATIONS * cpu_operator_cost;
	lists_add_costs(agg);
	return agg;
}

static const AggPipeline *
create_aggregate(const Pipeline *input, RelOptInfo *grouped, const Aggregation *aggregation,
				 bool is_top)
{
	return create_groups(input, grouped, aggregation,
						 estimate_groups(input->root, aggregation, input->rows),
						 (List *) input->root->parse->havingQual, is_top);
}

const Pipeline *
aggregate_by_keys(const Pipeline *input, const Aggregation *aggregation, double groups,
				  List *having, double kept)
{
	AggPipeline *agg;

	if (!settings.enable_agg || !can_aggregate(aggregation, input))
		return NULL;
	agg = create_groups(input, NULL, aggregation, clamp_row_est(groups), having, false);
	agg->base.extra_rows *= clamp_row_est(kept) / agg->base.rows;
	agg->base.rows = clamp_row_est(kept);
	return &agg->base;
}

const AggPipeline *
aggregate_over_pipeline(PlannerInfo *root, RelOptInfo *input, RelOptInfo *grouped, bool is_top)
{
	if (!aggregate_is_possible(root, input))
		return NULL;
	return create_aggregate(listed_set_rows(root, input), grouped, notes_level(root)->aggregation,
							is_top);
}

/* Does the plan return every column that these lowered expressions read? */
static bool
supplies_columns(const Pipeline *input, List *exprs)
{
	ListCell *cell;

	foreach(cell, ir_find_all(exprs, IR_COLUMN))
		if (pipeline_find_input_column(input, &((IrExpr *) lfirst(cell))->column) == 0)
			return false;
	return true;
}

/*
 * By now the input's paths compute the group keys, and may no longer return the columns that
 * those are made from.  So the aggregation is lowered anew, over what they do return.
 */
const AggPipeline *
aggregate_over_plan(PlannerInfo *root, RelOptInfo *input, RelOptInfo *grouped)
{
	const Aggregation *aggregation;
	const Pipeline *plan;

	/* If the plan's rows are only counted, the device would have nothing to do. */
	if (IS_DUMMY_REL(input) || set_call_find(root) != NULL ||
		level_aggregation(root, NULL) == NULL || input->reltarget->exprs == NIL ||
		(plan = relation_cpu_input(root, input, NULL)) == NULL)
		return NULL;
	aggregation = choose_aggregation(root, NULL, plan->target);
	if (aggregation == NULL || aggregation->windows != NULL || !can_aggregate(aggregation, plan) ||
		!supplies_columns(plan, grouping_expressions(aggregation->grouping)))
		return NULL;
	return create_aggregate(plan, grouped, aggregation, true);
}
