/*
 * aggregate.c
 *	  Ending a pipeline in the query's GROUP BY and aggregates.
 *
 * The device makes the keys and the aggregates.  HAVING, and whatever the
 * select list computes from them, is left to the backend.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_constraint.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "codegen/functions.h"
#include "plan/planning.h"
#include "settings.h"

/* Their states are held in registers. */
#define MAX_AGGREGATES 100

/* In operators on the device, for each row. */
#define GROUPING_OPERATIONS 10

typedef struct Collector
{
	Pipeline *agg;
	Verdict verdict;
} Collector;

static void
add_key(Collector *collector, Expr *key)
{
	Pipeline *agg = collector->agg;

	if (list_member(agg->group_keys, key))
		return;
	codegen_check_group_key(agg->root, key, &collector->verdict);
	agg->group_keys = lappend(agg->group_keys, key);
}

/* If its table's primary key is grouped by, a column splits no group as one more key. */
static bool
follows_from_keys(const Pipeline *agg, const Var *var)
{
	const RangeTblEntry *rte = planner_rt_fetch(var->varno, agg->root);
	List *constraints = NIL;

	/* A key does not hold across a table's children. */
	return rte->rtekind == RTE_RELATION &&
		   (!rte->inh || rte->relkind == RELKIND_PARTITIONED_TABLE) &&
		   check_functional_grouping(rte->relid, var->varno, 0, agg->group_keys, &constraints);
}

static bool
collect(Node *node, void *context)
{
	Collector *collector = context;
	Pipeline *agg = collector->agg;

	if (node == NULL || list_member(agg->group_keys, node) || list_member(agg->aggregates, node))
		return false;
	if (IsA(node, GroupingFunc))
		collector->verdict.declined = "GROUPING";
	else if (IsA(node, Aggref))
	{
		codegen_check_aggregate(agg->root, (Aggref *) node, &collector->verdict);
		agg->aggregates = lappend(agg->aggregates, node);
	}
	else if (IsA(node, Var) && follows_from_keys(agg, (Var *) node))
		add_key(collector, (Expr *) node);
	else if (IsA(node, Var) || IsA(node, PlaceHolderVar))
		collector->verdict.declined = "a column that does not follow from the group's keys";
	else
		return expression_tree_walker(node, collect, context);
	return collector->verdict.declined != NULL;
}

static void
add_group_clause(Collector *collector, SortGroupClause *clause)
{
	Node *key = get_sortgroupclause_expr(clause, collector->agg->root->processed_tlist);
	const DeviceFunction *equality = functions_find(get_opcode(clause->eqop));

	if (contain_volatile_functions(key))
		collector->verdict.declined = "volatile functions";
	else if (expression_returns_set(key))
		collector->verdict.declined = "set-returning functions";
	else if (pull_var_clause(key, PVC_INCLUDE_PLACEHOLDERS) != NIL)
	{
		add_key(collector, (Expr *) key);
		if (collector->verdict.declined == NULL &&
			(equality == NULL || !(equality->traits & FUNCTION_EQUALITY)))
			collector->verdict.declined = "grouping with this operator";
	}
}

/* The query's grouping, still without its input, or NULL if the device cannot do it. */
static Pipeline *
check_grouping(PlannerInfo *root)
{
	const Query *query = root->parse;
	Collector collector = {.agg = palloc(sizeof(Pipeline))};
	Pipeline *agg = collector.agg;
	ListCell *cell;

	*agg = (Pipeline){.kind = PIPELINE_AGG, .root = root, .grouped = query->groupClause != NIL};
	if (query->groupingSets != NIL)
		collector.verdict.declined = "grouping sets";
	foreach(cell, query->groupClause)
		add_group_clause(&collector, lfirst(cell));
	collect((Node *) list_make2(root->processed_tlist, query->havingQual), &collector);
	if (list_length(agg->group_keys) > GJ_MAX_GROUP_KEYS ||
		list_length(agg->aggregates) > MAX_AGGREGATES)
		collector.verdict.declined = "this many keys or aggregates";

	if (collector.verdict.declined != NULL)
	{
		planning_decline("the aggregation", collector.verdict.declined);
		return NULL;
	}
	planning_notes(agg)->clause.verdict = collector.verdict;
	return agg;
}

/* Will a GpuAgg be offered over the query's whole scan or join? */
bool
aggregate_is_possible(PlannerInfo *root, RelOptInfo *input)
{
	Notes *notes = planning_notes(root);
	const Pipeline *below;

	if (!settings.enable_agg || (!root->parse->hasAggs && root->parse->groupClause == NIL))
		return false;
	if (!notes->level.agg_checked)
		notes->level.agg = check_grouping(root);
	notes->level.agg_checked = true;
	if (notes->level.agg == NULL)
		return false;

	below = scan_best(root, input);
	return below != NULL && below->cpu_quals == NIL &&
		   below->ntables + planning_notes(notes->level.agg)->clause.verdict.nsets <= GJ_MAX_JOINS;
}

Pipeline *
aggregate_pipeline(PlannerInfo *root, RelOptInfo *input, RelOptInfo *grouped, List *having)
{
	Pipeline *agg = planning_notes(root)->level.agg;
	const Verdict *verdict = &planning_notes(agg)->clause.verdict;
	double operations = verdict->operations + list_length(agg->aggregates) +
						(agg->grouped ? GROUPING_OPERATIONS : 0);

	agg->rel = grouped;
	agg->outer = scan_best(root, input);
	agg->cpu_quals = having;
	agg->groups = agg->group_keys == NIL
					  ? 1
					  : estimate_num_groups(root, agg->group_keys, agg->outer->rows, NULL, NULL);
	agg->rows = agg->groups;
	agg->cost =
		agg->outer->cost + verdict->setup + agg->outer->rows * operations * settings.operator_cost;
	return agg;
}
