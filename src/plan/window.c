/*
 * window.c
 *	  Ending a pipeline in its query level's windows.
 *
 * One sort serves all the windows whose keys its own start with, so windows with the same keys see
 * the rows in the same order, as SQL demands.  Each further order is another pipeline on top.
 *
 * PostgreSQL moves a condition such as "rank <= 3" from the level above into the window, as a
 * "run condition", and may then drop it up there.  So those are the last pipeline's conditions.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "utils/selfuncs.h"

#include "compat/compat.h"
#include "plan/aggregation.h"
#include "plan/exprs.h"
#include "plan/notes.h"
#include "plan/omission.h"
#include "plan/ordering.h"
#include "plan/relation.h"
#include "plan/subquery.h"
#include "plan/window.h"
#include "runtime/settings.h"

/* For each row, in operators on the device: to find its frame, and to compute one function. */
#define WINDOW_OPERATIONS 10
#define CALL_OPERATIONS 15

/* What a row takes while it is sorted: two copies with their keys and results, and scratch. */
#define SORTED_BYTES(width, calls) (2 * (2.0 * (width) + 16 * (calls) + 8) + 24)

/* The rows may be expected to take this share of the device's memory. */
#define SORTED_SHARE 0.75

typedef struct OutputSearch
{
	Lowering lowering;
	List *columns;
	List *exprs; /* the other outputs */
	List *values;
} OutputSearch;

/* The sort is not stable, so windows with as many keys go by their place in the query. */
static int
compare_windows(const ListCell *a, const ListCell *b)
{
	const Window *first = lfirst(a);
	const Window *second = lfirst(b);
	int more_keys = list_length(second->keys) - list_length(first->keys);

	return more_keys != 0 ? more_keys : (int) first->clause->winref - (int) second->clause->winref;
}

/* Takes the first of the windows off the list, with all that its order serves. */
static List *
take_windows(List **left)
{
	const Window *first = linitial(*left);
	List *taken = NIL;
	ListCell *cell;

	foreach(cell, *left)
		if (sort_keys_agree(first->keys, ((const Window *) lfirst(cell))->keys))
			taken = lappend(taken, lfirst(cell));
	*left = list_difference_ptr(*left, taken);
	return taken;
}

/* Text by which all the windows only partition need not be ranked, as equal codes come together. */
static List *
find_keys(const List *windows, bool shows_order)
{
	const Window *first = linitial(windows);
	int partitioning = shows_order ? 0 : first->partition_keys;
	List *keys = NIL;
	const ListCell *cell;

	foreach(cell, windows)
	{
		const Window *window = lfirst(cell);

		if (window->partition_keys < list_length(window->keys))
			partitioning = Min(partitioning, window->partition_keys);
	}
	foreach(cell, first->keys)
	{
		SortKey *key = memcpy(palloc(sizeof(SortKey)), lfirst(cell), sizeof(SortKey));

		key->order.needs_no_rank |=
			foreach_current_index(cell) < partitioning && !key->order.may_tie;
		keys = lappend(keys, key);
	}
	return keys;
}

static WindowPipeline *
create_pipeline(const Pipeline *input, const Windowing *windowing, List *windows, bool shows_order)
{
	WindowPipeline *pipeline = palloc(sizeof(WindowPipeline));
	Pipeline *base = &pipeline->base;
	ListCell *window;
	ListCell *cell;

	*pipeline = (WindowPipeline){{.kind = PIPELINE_WINDOW,
								  .root = input->root,
								  .rel = input->rel,
								  .rows = input->rows,
								  .extra_rows = input->extra_rows,
								  .missed_rows = input->missed_rows + input->extra_rows},
								 input,
								 windowing,
								 windows,
								 find_keys(windows, shows_order)};
	foreach(window, windows)
	{
		const List *calls = ((const Window *) lfirst(window))->calls;

		base->operations +=
			input->rows * (WINDOW_OPERATIONS + list_length(calls) * CALL_OPERATIONS);
		foreach(cell, calls)
			if (((const WindowCall *) lfirst(cell))->ranked != NULL)
				pipeline->keys =
					lappend(pipeline->keys, ((const WindowCall *) lfirst(cell))->ranked);
	}
	base->cost = input->cost + RELATION_STAGE_SETUP_SHARE * settings.setup_cost +
				 ordering_sort_cost(input->root, pipeline->keys, input->rows) +
				 base->operations * settings.operator_cost;
	return pipeline;
}

/* A rank that is at most some number lets about as many rows of each partition through. */
static double
estimate_passing_rows(const Pipeline *pipeline, const Window *window, const OpExpr *condition)
{
	const Const *most = IsA(linitial(condition->args), Const) ? linitial(condition->args)
															  : lsecond(condition->args);
	List *keys =
		get_sortgrouplist_exprs(window->clause->partitionClause, pipeline->root->processed_tlist);

	if (!IsA(most, Const) || most->constisnull ||
		(most->consttype != INT4OID && most->consttype != INT8OID))
		return pipeline->rows * DEFAULT_INEQ_SEL;
	return estimate_num_groups(pipeline->root, keys, pipeline->rows, NULL, NULL) *
		   (most->consttype == INT4OID ? DatumGetInt32(most->constvalue)
									   : (double) DatumGetInt64(most->constvalue));
}

/*
 * PostgreSQL stops at the first row that fails a run condition.  It takes a count to keep going
 * one way even in some frames where it does not, and a filter would then keep more rows.
 */
static bool
may_turn_back(const Window *window, const OpExpr *condition)
{
	const WindowFunc *call = IsA(linitial(condition->args), WindowFunc) ? linitial(condition->args)
																		: lsecond(condition->args);

	return call->winagg &&
		   (window->frame.exclusion != GJ_EXCLUDE_NOTHING ||
			(window->clause->orderClause == NIL && window->frame.unit != GJ_FRAME_RANGE));
}

static void
add_run_conditions(WindowPipeline *pipeline, Lowering *lowering)
{
	Pipeline *base = &pipeline->base;
	double rows = base->rows;
	ListCell *cell;
	ListCell *item;

	foreach(cell, pipeline->windowing->windows)
	{
		const Window *window = lfirst(cell);
		List *calls = NIL;

		foreach(item, window->calls)
			calls = lappend(calls, ((const WindowCall *) lfirst(item))->expr);
		foreach(item, compat_run_conditions(window->clause, calls))
		{
			if (may_turn_back(window, lfirst(item)))
				refusal_set_feature(&lowering->refusal, "a condition on a count over this frame");
			base->conditions = lappend(base->conditions, lower_expr(lowering, lfirst(item)));
			rows = Min(rows, estimate_passing_rows(base, window, lfirst(item)));
		}
	}
	base->extra_rows *= clamp_row_est(rows) / base->rows;
	base->rows = clamp_row_est(rows);
	base->ntables = lowering->usage.tables;
	base->scalars = list_concat_copy(base->scalars, lowering->usage.scalars);
	base->cost += usage_startup_cost(&lowering->usage);
}

static bool
fits_on_device(const Pipeline *input, const Windowing *windowing)
{
	return settings.force || input->rows * SORTED_BYTES(input->rel->reltarget->width,
														list_length(windowing->calls)) <=
								 SORTED_SHARE * (double) notes_device().memory_limit;
}

/* Returns the last of the pipelines, or NULL after a refusal. */
static WindowPipeline *
create_pipelines(const Pipeline *input, const Windowing *windowing, bool shows_order,
				 Refusal *refusal)
{
	List *left = list_copy(windowing->windows);
	const Pipeline *below = input;
	WindowPipeline *last = NULL;

	if (input->ntables + windowing->usage.tables > GJ_MAX_JOINS)
		refusal_set_feature(refusal, "this many joins");
	if (!fits_on_device(input, windowing))
		refusal_set(refusal, refusal_no_room());
	list_sort(left, compare_windows);
	for (; left != NIL; below = &last->base)
	{
		last = create_pipeline(below, windowing, take_windows(&left), shows_order);
		if (list_length(last->keys) > GJ_MAX_SORT_KEYS)
			refusal_set_feature(refusal, "this many keys");
	}
	if (last == NULL || refusal_exists(*refusal))
		return NULL;

	last->base.scalars = windowing->usage.scalars;
	last->base.setup = windowing->usage.setup;
	last->base.operations += input->rows * windowing->usage.operations;
	last->base.cost += usage_startup_cost(&windowing->usage) +
					   input->rows * windowing->usage.operations * settings.operator_cost;
	return last;
}

/* SQL promises no order, but users expect a statement without one to return its window's. */
static bool
keeps_order(const PlannerInfo *root)
{
	return root->parent_root == NULL && root->parse->sortClause == NIL &&
		   root->parse->distinctClause == NIL;
}

const Pipeline *
window_over(const Pipeline *input)
{
	PlannerInfo *root = input->root;
	Lowering lowering = aggregation_lowering_over(input);
	const Windowing *windowing;
	WindowPipeline *pipeline = NULL;

	if (input->cpu_quals != NIL)
		refusal_set(&lowering.refusal, refusal_no_gain("a condition on its rows runs on the CPU"));
	if (root->parse->hasTargetSRFs)
		refusal_set_feature(&lowering.refusal, "set-returning functions");
	refusal_set(&lowering.refusal, omission_find(input, (Node *) root->processed_tlist));

	windowing = lower_windows(&lowering, root->processed_tlist, subquery_is_ordered(input));
	if (windowing != NULL)
		pipeline = create_pipelines(input, windowing, keeps_order(root), &lowering.refusal);
	if (pipeline != NULL)
	{
		pipeline->base.rel = fetch_upper_rel(root, UPPERREL_WINDOW, NULL);
		lowering = aggregation_lowering_over(&pipeline->base);
		add_run_conditions(pipeline, &lowering);
	}
	notes_decline_step(root, STEP_WINDOWS, lowering.refusal);
	return pipeline != NULL && !refusal_exists(lowering.refusal) ? &pipeline->base : NULL;
}

const Pipeline *
window_below_groups(const Pipeline *input, const Windowing *windowing)
{
	Refusal refusal = {0};
	const WindowPipeline *pipeline = create_pipelines(input, windowing, false, &refusal);

	if (pipeline == NULL)
		notes_decline_step(input->root, STEP_GROUPS, refusal);
	return (const Pipeline *) pipeline;
}

static bool
is_group_column(const Aggregation *groups, const Node *node)
{
	ListCell *cell;

	foreach(cell, groups != NULL ? groups->columns : NIL)
		if (equal(((const GroupColumn *) lfirst(cell))->expr, node))
			return true;
	return false;
}

static bool
find_outputs(Node *node, void *context)
{
	OutputSearch *search = context;
	bool is_column = node != NULL && (IsA(node, Var) || IsA(node, PlaceHolderVar));

	if (node == NULL || list_member(search->exprs, node))
		return false;
	if (is_column && search->lowering.groups == NULL)
		search->columns = list_append_unique(search->columns, node);
	else if (is_column || IsA(node, WindowFunc) || is_group_column(search->lowering.groups, node))
	{
		search->exprs = lappend(search->exprs, node);
		search->values = lappend(search->values, lower_output(&search->lowering, (Expr *) node));
	}
	else
		return expression_tree_walker(node, find_outputs, context);
	return refusal_exists(search->lowering.refusal);
}

bool
window_find_outputs(const WindowPipeline *pipeline, List *target, GpuPath *offer)
{
	OutputSearch search = {.lowering = aggregation_lowering_over(&pipeline->base)};

	if (find_outputs((Node *) target, &search))
	{
		notes_decline(&pipeline->base, search.lowering.refusal);
		return false;
	}
	offer->outputs = list_concat(search.columns, search.exprs);
	offer->computed_outputs = search.values;
	return true;
}

/* A stage that reads stored rows numbers them as it does a series, but writes them in any order. */
static SortKey *
make_place_key(void)
{
	const DeviceType *type = types_find(INT8OID);
	SortKey *key = palloc0(sizeof(SortKey));
	List *first_and_step = NIL;

	for (int i = 0; i < 2; i++)
		first_and_step = lappend(first_and_step, ir_make_argument(ARG_PARAMETER, INT8OID,
																  TYPES_NO_SCALE, exprs_bigint(i)));
	key->order = (IrSortKey){
		.value = ir_make(IR_SERIES, type, first_and_step), .held = type, .scale = TYPES_NO_SCALE};
	return key;
}

Ordering *
window_find_ordering(const WindowPipeline *pipeline)
{
	if (keeps_order(pipeline->base.root) && pipeline->keys != NIL)
		return ordering_by_place(&pipeline->base, make_place_key());
	return ordering_find(&pipeline->base, false);
}

/* From version 18 on, EXPLAIN fails on a window function outside of PostgreSQL's own node. */
static Node *
replace_calls(Node *node, void *unused)
{
	WindowFunc *call = (WindowFunc *) node;

	if (node == NULL || !IsA(node, WindowFunc))
		return expression_tree_mutator(node, replace_calls, unused);
	if (call->winagg)
		return (Node *) lower_window_as_aggregate(call);
	return (Node *) makeFuncExpr(call->winfnoid, call->wintype, call->args, call->wincollid,
								 call->inputcollid, COERCE_EXPLICIT_CALL);
}

Node *
window_as_shown(Node *expr)
{
	return replace_calls(expr, NULL);
}

void
window_finish_nodes(const List *nodes)
{
	const ListCell *cell;

	foreach(cell, nodes)
	{
		CustomScan *node = lfirst(cell);

		node->custom_scan_tlist = (List *) window_as_shown((Node *) node->custom_scan_tlist);
	}
}
