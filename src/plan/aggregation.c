/*
 * aggregation.c
 *	  Lowering a query level's GROUP BY and aggregates, or its DISTINCT.
 *
 * The keys and aggregates are collected from the select list and HAVING, and then laid out as an
 * IrGrouping by group_layout.c.  The device makes just those, and whoever reads the groups
 * computes the select list from them.  Where the device lacks a key, or cannot keep a minimum or
 * a maximum, it groups by other keys and the backend merges the groups; see regroup.c.
 *
 * That is the least work, but then no stage can read the groups.  So there is a second,
 * "thorough" way, in which derived columns, windows and more sums leave nothing to the backend.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "plan/aggregation.h"
#include "plan/exprs.h"
#include "plan/group_layout.h"
#include "plan/notes.h"
#include "plan/regroup.h"
#include "plan/set_call.h"

/* A thread holds the states of all aggregates in registers. */
#define MAX_AGGREGATES 100

/* Each list is a stage and a sort, and may need a copy of all rows in its own order. */
#define MAX_LISTS 20

/* Each grouping set needs a bit in IrGroupKey.absent_in. */
#define MAX_GROUPING_SETS 64

/*
 * A group key must refer to a column.  A constant key would become a column of the scan
 * tuple, and PostgreSQL would then substitute that column for any equal kernel argument.
 */
static bool
has_columns(Expr *key)
{
	return pull_var_clause((Node *) key, PVC_INCLUDE_PLACEHOLDERS | PVC_INCLUDE_WINDOWFUNCS) != NIL;
}

/* "value" is NULL after a refusal. */
static void
add_key(Collector *collector, Expr *expr, IrExpr *value, Index ref, bool for_extreme)
{
	int known = collector_find_key(collector, expr);
	Key *key;

	if (known >= 0)
		((Key *) list_nth(collector->keys, known))->only_for_extreme &= for_extreme;
	if (value == NULL || known >= 0)
		return;
	key = palloc(sizeof(Key));
	*key = (Key){expr, value, (int) ref, for_extreme};
	collector->keys = lappend(collector->keys, key);
}

static IrExpr *
lower_grouping_function(const Collector *collector, const GroupingFunc *function)
{
	IrExpr *value = ir_make(IR_GROUPING, types_find(INT4OID), NIL);
	ListCell *cell;

	foreach(cell, function->refs)
	{
		uint64 *absent_in = palloc(sizeof(uint64));

		*absent_in = collector_sets_without(collector, lfirst_int(cell));
		value->absent_in = lappend(value->absent_in, absent_in);
	}
	return value;
}

/* If its table's primary key is grouped by, a column splits no group as one more key. */
static bool
follows_from_keys(const Collector *collector, const Node *node, List *keys)
{
	const Var *var = (const Var *) node;
	const RangeTblEntry *rte;
	List *constraints = NIL;

	if (!IsA(node, Var))
		return false;
	rte = planner_rt_fetch(var->varno, collector->lowering.root);

	/* A primary key does not hold across a table's children. */
	return rte->rtekind == RTE_RELATION &&
		   (!rte->inh || rte->relkind == RELKIND_PARTITIONED_TABLE) &&
		   check_functional_grouping(rte->relid, var->varno, 0, keys, &constraints);
}

/*
 * Returns the extra group key for a min or max that the device cannot keep in one word of
 * state, or NULL.  That is so for text, whose dictionary codes are unordered, and for a
 * numeric quotient, which has too many digits.
 */
static Expr *
find_extreme_key(const Aggregate *aggregate)
{
	const Aggref *aggref = (const Aggref *) aggregate->expr;
	const IrExpr *value = aggregate->input.value;

	if ((aggregate->kind != OUTPUT_MIN && aggregate->kind != OUTPUT_MAX) ||
		(!ir_is_coded(value) && !value->bounds.is_quotient))
		return NULL;
	return aggref->aggfilter == NULL ? value->origin
									 : exprs_choice(aggref->aggfilter, value->origin, NULL);
}

static Windowing *
windows_below(Collector *collector)
{
	if (collector->windows == NULL)
		collector->windows = palloc0(sizeof(Windowing));
	return collector->windows;
}

/*
 * All rows of a group have the value, so the group keeps the least.  Unless one word is sure to
 * hold that, it becomes a key, like the minimum of text.
 */
static bool
take_window_value(Collector *collector, Aggregate *aggregate, IrExpr *value)
{
	if (value == NULL)
		return false;
	aggregate->kind = OUTPUT_MIN;
	aggregate->input = (IrAggregateInput){.value = value};
	aggregate->is_picked = collector->can_pick;
	aggregate->extreme_key =
		value->type->form >= FORM_CODED && keys_group_layout(value).scale == TYPES_NO_SCALE
			? value->origin
			: NULL;
	return true;
}

static bool
take_percentile(Collector *collector, Aggregate *aggregate, const Aggref *aggref)
{
	if (collector->sets != NIL)
		collector_refuse(collector, "percentiles of grouping sets");
	return take_window_value(
		collector, aggregate,
		lower_percentile(&collector->lowering, windows_below(collector), aggref));
}

static bool
take_aggregate(Collector *collector, Aggregate *aggregate, Aggref *aggref)
{
	Lowering *lowering = &collector->lowering;
	const Operation *operation;

	if (lower_counts_distinct_rows(aggref) &&
		(aggref = lower_number_rows(lowering, windows_below(collector), aggref)) == NULL)
		return false;
	if ((operation = lower_aggregate(lowering, aggref, &aggregate->input)) == NULL)
		return false;
	aggregate->kind = operation->aggregate;
	aggregate->extreme_key = find_extreme_key(aggregate);
	if (aggregate->extreme_key == NULL || !collector->can_pick ||
		!ir_is_coded(aggregate->input.value))
		return true;
	return take_window_value(collector, aggregate,
							 lower_text_extreme(lowering, windows_below(collector), aggref));
}

static void add_aggregate(Collector *collector, Expr *expr);

/* Lowers the aggregate in the way that suits it.  False after a refusal. */
static bool
take_any(Collector *collector, Aggregate *aggregate)
{
	Aggref *aggref = (Aggref *) aggregate->expr;
	List *percentiles;
	ListCell *cell;

	if (!IsA(aggref, Aggref))
		return take_window_value(collector, aggregate,
								 lower_first_element(&collector->lowering, windows_below(collector),
													 (SubscriptingRef *) aggregate->expr));
	if (lower_is_percentile(aggref))
		return take_percentile(collector, aggregate, aggref);
	if (lower_is_list((Node *) aggref))
	{
		aggregate->kind = OUTPUT_LIST; /* add_lists() does the rest */
		return true;
	}
	if ((percentiles = lower_split_percentiles(aggref)) == NIL)
		return take_aggregate(collector, aggregate, aggref);
	foreach(cell, percentiles)
		add_aggregate(collector, lfirst(cell));
	aggregate->kind = OUTPUT_ARRAY;
	aggregate->elements = list_length(percentiles);
	return !refusal_exists(collector->lowering.refusal);
}

static void
add_aggregate(Collector *collector, Expr *expr)
{
	Aggregate *aggregate = palloc0(sizeof(Aggregate));
	ListCell *cell;
	Expr *key;

	aggregate->expr = expr;
	if (!take_any(collector, aggregate))
		return;
	collector->aggrefs = lappend(collector->aggrefs, expr);
	collector->aggregates = lappend(collector->aggregates, aggregate);
	if (collector->is_thorough && IsA(expr, Aggref))
		foreach(cell,
				lower_variance_parts((Aggref *) expr, aggregate->kind, aggregate->input.value))
			if (!list_member(collector->aggrefs, lfirst(cell)))
				add_aggregate(collector, lfirst(cell));

	if ((key = aggregate->extreme_key) == NULL)
		return;
	if (!aggregate->is_picked)
		refusal_set_feature(&collector->regroup_reason, "min or max of this type here");
	if (!has_columns(key))
		collector_refuse(collector, "min or max of this type here");
	add_key(collector, key, lower_key(&collector->lowering, key), 0, !aggregate->is_picked);
}

/* For a sort or a window above the groups, PostgreSQL may ask the node for the bare array. */
static bool
picks_first_element(const Collector *collector, const Node *node)
{
	const Query *query = collector->lowering.root->parse;

	return collector->can_pick && lower_is_first_element(node) && query->sortClause == NIL &&
		   !query->hasWindowFuncs && !query->hasTargetSRFs;
}

static bool
collect(Node *node, void *context)
{
	Collector *collector = context;
	Expr *expr = (Expr *) node;

	if (node == NULL || list_member(collector->query_keys, node) ||
		list_member(collector->aggrefs, node))
		return false;
	if (IsA(node, GroupingFunc))
		add_key(collector, expr, lower_grouping_function(collector, (GroupingFunc *) node), 0,
				false);
	else if (IsA(node, Aggref) || picks_first_element(collector, node))
		add_aggregate(collector, expr);
	else if (follows_from_keys(collector, node, collector->query_keys))
		add_key(collector, expr, lower_dependent_key(&collector->lowering, (Var *) node), 0, false);
	else if (IsA(node, Var) || IsA(node, PlaceHolderVar))
		collector_refuse(collector, "a column that does not follow from the group's keys");
	else
		return expression_tree_walker(node, collect, context);
	return refusal_exists(collector->lowering.refusal);
}

/* Groups by keys that determine "key", which the device cannot compute for the given reason. */
static void
add_substitute_keys(Collector *collector, Expr *key, Refusal reason)
{
	List *keys = NIL;
	ListCell *cell;

	refusal_set(&collector->regroup_reason, reason);
	if (!(collector->has_distinct || collector->has_lists
			  ? regroup_find_equivalent_keys
			  : regroup_find_keys)(&collector->lowering, key, &keys, &collector->samples))
		refusal_set(&collector->lowering.refusal, reason);
	foreach(cell, keys)
		add_key(collector, lfirst(cell), lower_finer_key(&collector->lowering, lfirst(cell)), 0,
				false);
}

static void
add_query_key(Collector *collector, Expr *key, const SortGroupClause *clause)
{
	Lowering trial = collector->lowering;
	IrExpr *value = lower_group_key(&trial, key);

	collector->query_keys = lappend(collector->query_keys, key);
	collector->query_orders = lappend_oid(collector->query_orders, clause->sortop);
	if (!lower_can_group_by(get_opcode(clause->eqop)))
		refusal_set_feature(&trial.refusal, "grouping with this operator");
	if (refusal_exists(trial.refusal))
		add_substitute_keys(collector, key, trial.refusal);
	else
	{
		collector->lowering = trial;
		add_key(collector, key, value, clause->tleSortGroupRef, false);
	}
}

/*
 * Is this a column of DISTINCT whose type the device lacks, and that follows from a primary key?
 * It need not be compared, so collect() takes it.  From GROUP BY, the planner removes such columns.
 */
static bool
is_carried_along(const Collector *collector, const Expr *key)
{
	const PlannerInfo *root = collector->lowering.root;
	List *others = NIL;
	ListCell *cell;

	if (!aggregation_is_distinct(root) || types_find(exprType((const Node *) key)) != NULL)
		return false;
	foreach(cell, get_sortgrouplist_exprs(root->parse->distinctClause, root->processed_tlist))
		if (types_find(exprType(lfirst(cell))) != NULL)
			others = lappend(others, lfirst(cell));
	return collector->lowering.input_target == NIL &&
		   follows_from_keys(collector, (const Node *) key, others);
}

static void
add_group_clause(Collector *collector, SortGroupClause *clause)
{
	Expr *key =
		(Expr *) get_sortgroupclause_expr(clause, collector->lowering.root->processed_tlist);

	if (contain_volatile_functions((Node *) key))
		collector_refuse(collector, "volatile functions");
	else if (expression_returns_set((Node *) key) &&
			 notes_level(collector->lowering.root)->set_rows == NULL)
		collector_refuse(collector, "set-returning functions");
	else if (is_carried_along(collector, key))
		return;
	else if (!list_member(collector->query_keys, key) && has_columns(key))
		add_query_key(collector, key, clause);
	else if (collector->sets != NIL)
		collector_refuse(collector, "grouping sets with a constant or repeated key");
}

/* A group keeps the least of its elements' places, and with that their number. */
static void
add_lists(Collector *collector, const List *group_keys)
{
	ListCell *cell;

	if (collector->sets != NIL)
		collector_refuse(collector, "array_agg or the like of grouping sets");
	foreach(cell, collector->aggregates)
	{
		Aggregate *aggregate = lfirst(cell);
		ListAggregate *list;

		if (aggregate->kind != OUTPUT_LIST)
			continue;
		if (list_length(collector->lists) == MAX_LISTS)
			collector_refuse(collector, TOO_MANY);
		list = lower_list_aggregate(&collector->lowering, windows_below(collector),
									(Aggref *) aggregate->expr, group_keys);
		if (list == NULL)
			return;
		aggregate->input = (IrAggregateInput){.value = list->place, .filter = list->filter};
		aggregate->list = list_length(collector->lists);
		collector->lists = lappend(collector->lists, list);
	}
}

/*
 * The backend sorts the device's groups to merge them.  That would be too late for
 * exec/bivariate.c to check a correlation's.
 */
static void
add_regrouping(Collector *collector, Aggregation *aggregation)
{
	bool possible = collector->sets == NIL &&
					!expression_returns_set((Node *) collector->query_keys) &&
					!list_member_oid(collector->query_orders, InvalidOid);
	ListCell *cell;

	foreach(cell, collector->aggregates)
		possible &= ((const Aggregate *) lfirst(cell))->kind < OUTPUT_SLOPE;
	if (!possible)
		refusal_set(&collector->lowering.refusal, collector->regroup_reason);

	aggregation->merge_keys = collector->query_keys;
	aggregation->merge_orders = collector->query_orders;
	if (collector->query_keys == NIL)
	{
		aggregation->merge_keys = list_make1(makeNullConst(INT4OID, -1, InvalidOid));
		aggregation->merge_orders = list_make1_oid(Int4LessOperator);
	}
}

/* Returns NULL after a refusal. */
static const Aggregation *
finish(Collector *collector, Aggregation *aggregation)
{
	if (!refusal_exists(collector->lowering.refusal))
		group_layout_make(collector, aggregation);
	if (refusal_exists(collector->lowering.refusal))
		return NULL;
	aggregation->windows = collector->windows;
	aggregation->lists = collector->lists;
	aggregation->usage = collector->lowering.usage;
	aggregation->usage.operations += list_length(collector->aggregates);
	return aggregation;
}

static bool
has_distinct(Node *node, void *unused)
{
	if (node != NULL && IsA(node, Aggref))
		return ((Aggref *) node)->aggdistinct != NIL && !lower_is_list(node);
	return expression_tree_walker(node, has_distinct, NULL);
}

static bool
has_lists(Node *node, void *collector)
{
	return node != NULL && !picks_first_element(collector, node) &&
		   (lower_is_list(node) || expression_tree_walker(node, has_lists, collector));
}

/* HAVING alone also makes one group, but the device cannot. */
static bool
has_keys_or_aggregates(const Query *query)
{
	return query->hasAggs || query->groupClause != NIL || query->groupingSets != NIL;
}

bool
aggregation_has_groups(const PlannerInfo *root)
{
	return has_keys_or_aggregates(root->parse) || root->hasHavingQual;
}

bool
aggregation_is_distinct(const PlannerInfo *root)
{
	const Query *query = root->parse;

	return query->distinctClause != NIL && !query->hasDistinctOn && !aggregation_has_groups(root) &&
		   !query->hasWindowFuncs && (!query->hasTargetSRFs || set_call_find(root) != NULL);
}

const Aggregation *
aggregation_lower(PlannerInfo *root, List *input_target, bool is_thorough, Refusal *reason)
{
	const Query *query = root->parse;
	List *clauses = aggregation_is_distinct(root) ? query->distinctClause : query->groupClause;
	Collector collector = {.lowering = {.root = root, .input_target = input_target},
						   .is_thorough = is_thorough,
						   .can_pick = is_thorough && query->groupClause != NIL &&
									   query->groupingSets == NIL && input_target == NIL,
						   .sets = query->groupingSets};
	Refusal *refusal = &collector.lowering.refusal;
	Node *exprs = (Node *) list_make2(root->processed_tlist, query->havingQual);
	List *group_keys = NIL;
	const Aggregation *lowered;
	Aggregation *aggregation;
	ListCell *cell;

	if (!has_keys_or_aggregates(query) && !aggregation_is_distinct(root))
		return NULL;
	aggregation = palloc0(sizeof(Aggregation));
	aggregation->sets = collector.sets;
	aggregation->grouped = clauses != NIL || collector.sets != NIL;

	collector.has_distinct = has_distinct(exprs, NULL);
	collector.has_lists = has_lists(exprs, &collector);
	if (list_length(collector.sets) > MAX_GROUPING_SETS)
		collector_refuse(&collector, TOO_MANY);
	collector.lowering.spares_loader = !is_thorough;
	foreach(cell, clauses)
		if (!refusal_exists(*refusal))
			add_group_clause(&collector, lfirst(cell));
	collector.lowering.spares_loader = false;
	collector.can_pick &= !refusal_exists(collector.regroup_reason);

	/* A list that was to be picked from is needed whole after all, but the keys may split it. */
	if (!collector.has_lists && has_lists(exprs, &collector))
		refusal_set(refusal, collector.regroup_reason);
	foreach(cell, collector.keys)
		group_keys = lappend(group_keys, ((const Key *) lfirst(cell))->expr);
	if (!refusal_exists(*refusal))
		collect(exprs, &collector);
	if (collector.has_lists)
		add_lists(&collector, group_keys);
	if (list_length(collector.aggregates) > MAX_AGGREGATES)
		collector_refuse(&collector, TOO_MANY);

	/*
	 * Before version 18 the planner drops the sort by a key that WHERE fixes,
	 * though some sets make it null.
	 */
	if (collector.sets != NIL && list_length(root->sort_pathkeys) < list_length(query->sortClause))
		collector_refuse(&collector, "grouping sets that are ordered by a constant key");
	if (refusal_exists(collector.regroup_reason))
		add_regrouping(&collector, aggregation);
	lowered = finish(&collector, aggregation);
	refusal_set(reason, *refusal);
	return lowered;
}

const Aggregation *
aggregation_lower_keys(PlannerInfo *root, List *keys, List *clauses, List *aggregates,
					   Expr *key_filter)
{
	Collector collector = {.lowering.root = root};
	Aggregation *aggregation = palloc0(sizeof(Aggregation));
	ListCell *key;
	ListCell *clause;

	aggregation->grouped = true;
	if (key_filter != NULL)
		collector.key_filter = lower_expr(&collector.lowering, key_filter);
	forboth(key, keys, clause, clauses)
	{
		add_query_key(&collector, lfirst(key), lfirst(clause));
	}
	refusal_set(&collector.lowering.refusal, collector.regroup_reason);
	collect((Node *) aggregates, &collector);
	if (finish(&collector, aggregation) != NULL)
		return aggregation;
	notes_decline_step(root, STEP_SET_OPERATION, collector.lowering.refusal);
	return NULL;
}

/* In a grouping set that leaves a float key out, a kernel would still read a value for it. */
static bool
has_float_key(const Aggregation *aggregation)
{
	ListCell *cell;

	foreach(cell, aggregation->columns)
		if (((const GroupColumn *) lfirst(cell))->value.output.kind == OUTPUT_FLOAT_KEY)
			return true;
	return false;
}

Lowering
aggregation_lowering(PlannerInfo *root, const Aggregation *aggregation)
{
	Lowering lowering = {.root = root, .groups = aggregation};

	if ((aggregation->sets != NIL && has_float_key(aggregation)) || aggregation->merge_keys != NIL)
		refusal_set_feature(&lowering.refusal,
							"computing further with groups that are finished on the CPU");
	return lowering;
}

Lowering
aggregation_lowering_over(const Pipeline *pipeline)
{
	const Pipeline *below = pipeline_below_windows(pipeline);
	Lowering lowering = {.root = pipeline->root};

	if (below->kind == PIPELINE_AGG)
		lowering = aggregation_lowering(below->root, pipeline_as(AggPipeline, below)->aggregation);
	if (pipeline->kind == PIPELINE_WINDOW)
		lowering.windows = pipeline_as(WindowPipeline, pipeline)->windowing;
	return lowering;
}
