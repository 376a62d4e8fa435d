/*
 * forecast.c
 *	  Gathers what the executor needs to choose between the device and PostgreSQL's plan.
 *
 * The cost of PostgreSQL's plan rests on guesses about how many rows pass its conditions, and can
 * be too high by any factor.  Only the sequential scans that it must finish are certain.  Their
 * time is the least that the plan can take, and if the device beats that, there is nothing to
 * choose.  See exec/choice.c.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_class.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/datum.h"

#include "plan/eligible.h"
#include "plan/forecast.h"
#include "plan/neighbours.h"
#include "plan/relation.h"
#include "runtime/settings.h"
#include "source/heap/estimate.h"

/* To read a row of one of Citus's intermediate results, which is many times what its cost says. */
#define RESULT_ROW_MS 0.0002

/* The work that a plan does in any case. */
typedef struct Certain
{
	double ms;
	Cost cost;		 /* the part of the plan's cost that stands for it */
	double input_ms; /* the part that the device's inputs take too, beyond their cost */
} Certain;

/* Where a walk over the fallback has got to. */
typedef struct Place
{
	PlannerInfo *root;
	int processes; /* that share a parallel scan */
	bool reads_all;
} Place;

static void add_certain(Certain *certain, const Plan *plan, Place place);

static void
add_scan(Certain *certain, const Scan *scan, Place place)
{
	const RelOptInfo *rel = place.root->simple_rel_array[scan->scanrelid];

	certain->ms +=
		estimate_scan_ms(rel->pages, rel->tuples, scan->plan.parallel_aware ? place.processes : 1);
	certain->cost += scan->plan.total_cost;
}

/*
 * Citus knows the size of an intermediate result, which is read whole for its first row.  A head
 * start could not be cut short during that, and the device would then read it once more.
 */
static void
add_function_scan(Certain *certain, const FunctionScan *scan)
{
	double ms = scan->scan.plan.plan_rows * RESULT_ROW_MS;

	if (neighbours_find_scanned(scan->functions) != NEIGHBOUR_READ_RESULT)
		return;
	certain->ms += ms;
	certain->input_ms += ms;
}

static void
add_each(Certain *certain, const List *plans, Place place)
{
	const ListCell *cell;

	foreach(cell, plans)
		add_certain(certain, lfirst(cell), place);
}

static void
add_certain(Certain *certain, const Plan *plan, Place place)
{
	check_stack_depth();
	if (plan == NULL || (IsA(plan, Result) && ((const Result *) plan)->resconstantqual != NULL))
		return;
	place.reads_all = forecast_reads_all(plan, place.reads_all);

	if (IsA(plan, Gather) || IsA(plan, GatherMerge))
	{
		place.processes = 1 + (IsA(plan, Gather) ? ((const Gather *) plan)->num_workers
												 : ((const GatherMerge *) plan)->num_workers);
		certain->ms += estimate_workers_ms(place.processes - 1);
	}
	else if (IsA(plan, SeqScan) && place.reads_all)
		add_scan(certain, (const Scan *) plan, place);
	else if (IsA(plan, FunctionScan))
		add_function_scan(certain, (const FunctionScan *) plan);
	else if (IsA(plan, Append) && place.reads_all)
		add_each(certain, ((const Append *) plan)->appendplans, place);
	else if (IsA(plan, MergeAppend))
		add_each(certain, ((const MergeAppend *) plan)->mergeplans, place);
	else if (IsA(plan, SubqueryScan))
	{
		place.root = place.root->simple_rel_array[((const Scan *) plan)->scanrelid]->subroot;
		add_certain(certain, ((const SubqueryScan *) plan)->subplan, place);
	}

	/* A nested loop's inner side does not run at all if its outer side has no row. */
	add_certain(certain, plan->lefttree, place);
	if (!IsA(plan, NestLoop))
		add_certain(certain, plan->righttree, place);
}

/* Adds the plans of the WITH queries that the device computes, and so only the fallback runs. */
static void
add_with_queries(Certain *certain, const GpuPath *path, bool reads_all)
{
	const PlannerGlobal *global = path->pipeline->root->glob;
	Bitmapset *plan_ids = NULL;
	ListCell *cell;

	foreach(cell, pipeline_flatten(path->pipeline, path->device_ctes))
	{
		const SubqueryPipeline *scan = lfirst(cell);

		if (scan->base.kind == PIPELINE_SUBQUERY && scan->cte != NULL)
			plan_ids = bms_add_member(plan_ids, scan->cte->plan_id);
	}
	for (int id = -1; (id = bms_next_member(plan_ids, id)) >= 0;)
	{
		const Plan *plan = list_nth(global->subplans, id - 1);

		add_certain(certain, plan, (Place){list_nth(global->subroots, id - 1), 1, reads_all});

		/* The fallback's cost does not include theirs. */
		certain->cost -= plan->total_cost;
	}
}

static void
forecast_fallback(Forecast *forecast, const GpuPath *path, const Plan *fallback)
{
	PlannerInfo *root = path->pipeline->root;
	Certain all = {0};
	Certain first = {0};
	Cost cost = fallback->total_cost;

	forecast->is_presorted = path->presorted_share > 0;
	add_certain(&all, fallback, (Place){root, 1, !forecast->is_presorted});
	add_certain(&first, fallback, (Place){root, 1, false});
	add_with_queries(&all, path, !forecast->is_presorted);
	add_with_queries(&first, path, false);
	if (forecast->is_presorted)
		cost = fallback->startup_cost + (cost - fallback->startup_cost) * path->presorted_share;
	forecast->input_ms += all.input_ms;
	forecast->least_ms = all.ms;
	forecast->least_first_row_ms = first.ms;
	forecast->expected_ms = all.ms + Max(cost - all.cost, 0) * FORECAST_MS_PER_COST;

	/* An aggregate's or a window's fallback also computes the select list. */
	forecast->may_abandon =
		!pipeline_is_upper(path->pipeline) ||
		!eligible_is_volatile(root,
							  (Node *) list_make2(root->processed_tlist, root->parse->havingQual));
}

/*
 * A stable function may change between two fetches of a cursor, as statement_timestamp() does.  A
 * subquery may have a LIMIT without an order.
 */
static bool
may_vary(List *exprs)
{
	return contain_mutable_functions((Node *) exprs) || contain_subplans((Node *) exprs);
}

static bool
calls_only_built_in(const List *functions)
{
	const ListCell *cell;

	foreach(cell, functions)
	{
		const Node *call = lfirst_node(RangeTblFunction, cell)->funcexpr;

		if (!IsA(call, FuncExpr) || ((const FuncExpr *) call)->funcid >= FirstGenbkiObjectId)
			return false;
	}
	return true;
}

/* Any other input may have a LIMIT, a window or an aggregate whose result depends on the order. */
static bool
input_is_repeatable(const Pipeline *input)
{
	const RangeTblEntry *rte;

	if (input->rel == NULL || !IS_SIMPLE_REL(input->rel))
		return false;
	rte = planner_rt_fetch(input->rel->relid, input->root);
	return (rte->rtekind == RTE_VALUES && !may_vary(rte->values_lists)) ||
		   (rte->rtekind == RTE_FUNCTION && calls_only_built_in(rte->functions) &&
			!may_vary(rte->functions)) ||
		   (rte->rtekind == RTE_RELATION && rte->relkind == RELKIND_RELATION && !rte->inh);
}

/* Does each run give the same rows, provided that the pipelines below do? */
static bool
is_repeatable(const Pipeline *pipeline, const PlannerInfo *top)
{
	const PlannerInfo *root = pipeline->root;

	/*
	 * A float sum varies, and so does which of a group's equal keys is shown, or of tied rows
	 * kept.
	 */
	if (pipeline_is_upper(pipeline) || pipeline_scanned_ordering(pipeline) != NULL ||
		may_vary(pipeline->target) ||
		(pipeline->kind == PIPELINE_INPUT && !input_is_repeatable(pipeline)))
		return false;

	/* The select lists of a flattened UNION ALL are outside the query. */
	if (pipeline->kind == PIPELINE_SUBQUERY &&
		may_vary(pipeline_as(SubqueryPipeline, pipeline)->subquery->root->append_rel_list))
		return false;

	/* The top level's select list is computed above the node, unless select_list.c has moved it. */
	if (pipeline->rel != NULL && relation_is_made_up(root, pipeline->rel))
		top = NULL;
	return root == NULL || (!contain_subplans((Node *) root->parse->jointree) &&
							(root == top || !may_vary(root->processed_tlist)));
}

static bool
note_values(Node *node, void *context)
{
	const Const *constant = (const Const *) node;
	const Param *param = (const Param *) node;
	Forecast *forecast = context;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, note_values, context, 0);
	if (IsA(node, Param) && param->paramkind == PARAM_EXTERN && param->paramid <= FORECAST_PARAMS)
		forecast->params |= UINT64CONST(1) << (param->paramid - 1);
	if (IsA(node, Const) && !constant->constisnull)
		forecast->identity = hash_combine64(
			forecast->identity,
			datum_image_hash(constant->constvalue, constant->constbyval, constant->constlen));
	return expression_tree_walker(node, note_values, context);
}

/* PostgreSQL's time also depends on values that only the CPU sees, as an initplan's. */
static void
identify(Forecast *forecast, const PlannerInfo *root, const QuerySpec *spec, List *exprs)
{
	const ListCell *cell;

	forecast->identity = hash_bytes_extended((const unsigned char *) spec, VARSIZE(spec), 0);
	note_values((Node *) list_make2(exprs, root->parse), forecast);
	foreach(cell, root->glob->subroots)
		if (lfirst(cell) != NULL)
			note_values((Node *) lfirst_node(PlannerInfo, cell)->parse, forecast);
}

static void
add_sort(Forecast *forecast, const Ordering *ordering)
{
	if (ordering == NULL)
		return;
	forecast->operations += ordering->operations;
	forecast->input_ms += ordering->backend_cost * FORECAST_MS_PER_COST;
}

Forecast *
forecast_make(const GpuPath *path, const QuerySpec *spec, List *exprs, const Plan *fallback)
{
	Forecast *forecast = palloc0(sizeof(Forecast));
	ListCell *cell;

	SET_VARSIZE(forecast, sizeof(Forecast));
	identify(forecast, path->pipeline->root, spec, exprs);

	forecast->is_repeatable = path->ordering == NULL;
	add_sort(forecast, path->ordering);
	foreach(cell, pipeline_flatten(path->pipeline, path->device_ctes))
	{
		const Pipeline *pipeline = lfirst(cell);

		forecast->operations += pipeline->operations;
		add_sort(forecast, pipeline_scanned_ordering(pipeline));
		forecast->input_ms +=
			(pipeline->kind == PIPELINE_INPUT ? pipeline->cost : pipeline->setup) *
			FORECAST_MS_PER_COST;
		forecast->is_repeatable &= is_repeatable(pipeline, path->pipeline->root);
	}
	if (fallback != NULL)
		forecast_fallback(forecast, path, fallback);
	return forecast;
}
