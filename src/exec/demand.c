/*
 * demand.c
 *	  Whether the rest of the statement will read all of a node's rows.
 *
 * A node is not told who reads it, so the running statement is searched for it from the top.  The
 * demand starts as the number of rows that the executor was asked for, which is how FETCH,
 * SELECT INTO and SQL functions stop early.  Each node on the way down then changes it: a Limit
 * narrows it, and a Sort wants all rows again.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "compat/compat.h"
#include "exec/demand.h"

/* The innermost ExecutorRun(). */
typedef struct Run
{
	const QueryDesc *query;
	uint64 count;
	bool is_nested; /* within another */
} Run;

typedef struct Search
{
	const PlanState *target;
	const PlanState *parent;
	Demand demand; /* on "parent" */
	Demand *found;
	Bitmapset **visited; /* the ids of subplans */
} Search;

static ExecutorRun_hook_type next_run;
static Run current;

static void
run_executor(COMPAT_RUN_PARAMETERS)
{
	Run outer = current;

	current = (Run){query, count, outer.query != NULL};
	PG_TRY();
	{
		(next_run != NULL ? next_run : standard_ExecutorRun)(COMPAT_RUN_ARGUMENTS);
	}
	PG_FINALLY();
	{
		current = outer;
	}
	PG_END_TRY();
}

void
demand_install_hook(void)
{
	next_run = ExecutorRun_hook;
	ExecutorRun_hook = run_executor;
}

bool
demand_is_from_function(void)
{
	return current.query == NULL || current.is_nested || current.query->dest->mydest == DestSPI;
}

/* For a node that may make several rows from one of its child's, or drop some. */
static Demand
loosen(Demand demand)
{
	return demand_may_stop(demand) ? (Demand){.kind = DEMAND_SOME, .rows = 1}
								   : (Demand){.kind = demand.kind};
}

/* The Limit has computed its numbers before it asks its child for a row. */
static Demand
demand_of_limit(const LimitState *limit, Demand above)
{
	uint64 rows = (uint64) limit->count + (uint64) limit->offset;

	if (limit->noCount || limit->lstate == LIMIT_INITIAL)
		return loosen(above);
	if (demand_may_stop(above) && above.rows < (uint64) limit->count)
		return (Demand){.kind = DEMAND_SOME, .rows = above.rows + (uint64) limit->offset};
	return (Demand){.kind = limit->limitOption == LIMIT_OPTION_COUNT ? DEMAND_EXACT : DEMAND_SOME,
					.rows = Max(rows, 1)};
}

static Demand
demand_of_sort(const SortState *sort)
{
	return (Demand){.kind = DEMAND_ALL, .top_rows = sort->bounded ? (uint64) sort->bound : 0};
}

static Demand
demand_of_join(const JoinState *join, const PlanState *child, Demand above)
{
	Demand demand = loosen(above);

	if (IsA(join, NestLoopState) && child == innerPlanState(join) &&
		(join->single_match || join->jointype == JOIN_ANTI))
		return (Demand){.kind = DEMAND_SOME, .rows = 1};
	if (!IsA(join, NestLoopState) && demand.kind == DEMAND_ALL)
		demand.kind = DEMAND_USUALLY_ALL;
	return demand;
}

static const SubPlan *
find_in_list(const List *subplans, const PlanState *plan)
{
	const ListCell *cell;

	foreach(cell, subplans)
		if (lfirst_node(SubPlanState, cell)->planstate == plan)
			return lfirst_node(SubPlanState, cell)->subplan;
	return NULL;
}

const SubPlan *
demand_find_subplan(const PlanState *parent, const PlanState *child)
{
	const SubPlan *initplan = find_in_list(parent->initPlan, child);

	return initplan != NULL ? initplan : find_in_list(parent->subPlan, child);
}

static Demand
demand_of_subplan(const SubPlan *subplan)
{
	if (subplan->subLinkType == EXISTS_SUBLINK)
		return (Demand){.kind = DEMAND_EXACT, .rows = 1};

	/* A scalar subquery's second row is an error. */
	if (subplan->subLinkType == EXPR_SUBLINK || subplan->subLinkType == ROWCOMPARE_SUBLINK)
		return (Demand){.kind = DEMAND_EXACT, .rows = 2};
	if (subplan->subLinkType == ARRAY_SUBLINK || subplan->useHashTable)
		return (Demand){.kind = DEMAND_ALL};
	return (Demand){.kind = DEMAND_SOME, .rows = 1};
}

/* Returns the demand on a child, given that on its parent. */
static Demand
pass_down(const PlanState *parent, const PlanState *child, Demand above)
{
	switch (nodeTag(parent))
	{
		case T_LimitState:
			return demand_of_limit((const LimitState *) parent, above);
		case T_ResultState:
			return parent->plan->qual == NIL ? above : loosen(above);
		case T_SubqueryScanState:
			return parent->plan->qual == NIL ? (Demand){.kind = above.kind, .rows = above.rows}
											 : loosen(above);
		case T_NestLoopState:
		case T_MergeJoinState:
		case T_HashJoinState:
			return demand_of_join((const JoinState *) parent, child, above);
		case T_AggState:
			return ((const Agg *) parent->plan)->aggstrategy == AGG_SORTED
					   ? loosen(above)
					   : (Demand){.kind = DEMAND_ALL};
		case T_AppendState:
			return above.top_rows > 0 ? above : loosen(above);
		case T_SortState:
			return demand_of_sort((const SortState *) parent);
		case T_HashState:
		case T_CustomScanState:
		case T_ModifyTableState:
			return (Demand){.kind = DEMAND_ALL};
		default:
			return loosen(above);
	}
}

static bool visit_child(PlanState *node, void *context);

/* A subplan is searched only from its first use, since nested ones may each be used twice. */
static bool
is_first_visit(const Search *search, int plan_id)
{
	if (bms_is_member(plan_id, *search->visited))
		return false;
	*search->visited = bms_add_member(*search->visited, plan_id);
	return true;
}

static bool
visit(PlanState *node, Demand demand, const Search *above)
{
	Search search = *above;

	if (node == search.target)
	{
		*search.found = demand;
		return true;
	}
	search.parent = node;
	search.demand = demand;
	if (IsA(node, CteScanState) &&
		is_first_visit(&search, ((const CteScan *) node->plan)->ctePlanId) &&
		visit(((CteScanState *) node)->cteplanstate, loosen(demand), &search))
		return true;
	return planstate_tree_walker(node, visit_child, &search);
}

static bool
visit_child(PlanState *node, void *context)
{
	const Search *search = context;
	const SubPlan *subplan = demand_find_subplan(search->parent, node);

	if (subplan == NULL)
		return visit(node, pass_down(search->parent, node, search->demand), search);
	return subplan->subLinkType != CTE_SUBLINK && is_first_visit(search, subplan->plan_id) &&
		   visit(node, demand_of_subplan(subplan), search);
}

Demand
demand_find(PlanState *node)
{
	Demand found = {.kind = DEMAND_USUALLY_ALL};
	Bitmapset *visited = NULL;
	Search search = {.target = node, .found = &found, .visited = &visited};
	bool is_found = false;
	ListCell *cell;

	/* An initplan that prunes partitions, for one, runs before ExecutorRun(). */
	if (current.query != NULL && current.query->estate == node->state)
		is_found = visit(
			current.query->planstate,
			(Demand){.kind = current.count > 0 ? DEMAND_SOME : DEMAND_ALL, .rows = current.count},
			&search);

	/* A WITH query that writes need not have a reader, and then runs in ExecutorFinish(). */
	foreach(cell, node->state->es_auxmodifytables)
		is_found = is_found || visit(lfirst(cell), (Demand){.kind = DEMAND_ALL}, &search);
	bms_free(visited);
	return found;
}
