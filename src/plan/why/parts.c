/*
 * parts.c
 *	  The parts of a finished plan: its scans, joins, aggregates and so on, and where each runs.
 *
 * Every node that will run is visited, so no part can go without a verdict, and none gets one for
 * a way that the planner tried and dropped.  A GPU node's fallback is left out, and so are the
 * subplans that only a fallback uses.  A node that merely serves another, such as a Hash, a Gather
 * or the Sort below a merge join, belongs to that one's part.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "parser/parsetree.h"

#include "exec/node.h"
#include "plan/aggregation.h"
#include "plan/listed_set.h"
#include "plan/relation.h"
#include "plan/why/parts.h"

/* A chain of WITH queries can be deeper than the stack, since the planner takes them one by one. */
#define MAX_DEPTH 500

typedef struct Walk
{
	const PlannedStmt *statement;
	Places *places;
	List *initplans;	/* SubPlan: those of the nodes visited so far */
	Bitmapset *visited; /* plan ids */
	Cost cpu_cost;
	int depth;
	int correlations; /* how many correlated subplans the node is within */
} Walk;

/* What a node and all below it come to. */
typedef struct Branch
{
	Place place;
	List *parts; /* the outermost */
} Branch;

typedef struct SubplanSearch
{
	Walk *walk;
	List *parts;
} SubplanSearch;

static Branch walk_node(Walk *walk, const Plan *plan, PlannerInfo *top, bool must_be_sorted);

/* Puts a new part above those of the branch. */
static Part *
add_part(Branch *branch, PartKind kind, const Plan *plan)
{
	Part *part = palloc(sizeof(Part));

	*part = (Part){.kind = kind, .place = branch->place, .plan = plan, .children = branch->parts};
	branch->parts = list_make1(part);
	return part;
}

static void
add_other(Branch *branch, const Plan *plan, const char *name, Refusal reason)
{
	Part *part = add_part(branch, PART_OTHER, plan);

	part->name = name;
	part->reason = reason;
}

static Branch
leave_out(void)
{
	Branch branch = {0};

	add_other(&branch, NULL, "the rest of the plan",
			  refusal_no_gain("it is nested too deeply to be explained"));
	return branch;
}

/*
 * Moves the branch to the query level above, past a subquery's scan that is not in the plan.
 * Returns false if there is none, or if the branch is at "top".
 */
static bool
climb(const Walk *walk, Branch *branch, const PlannerInfo *top)
{
	Place reader;

	if (branch->place.root == NULL || branch->place.root == top ||
		(reader = place_of_reader(walk->places, branch->place.root)).root == NULL)
		return false;
	reader.is_partial = branch->place.is_partial;
	branch->place = reader;
	add_part(branch, PART_SCAN, NULL)->is_optional = true;
	return true;
}

static List *
walk_level(Walk *walk, const Plan *plan, PlannerInfo *root)
{
	Branch branch;

	place_add_level(walk->places, root);
	branch = walk_node(walk, plan, root, false);
	while (climb(walk, &branch, root))
		continue;
	return branch.parts;
}

/* Another extension may have made the plan from other levels than those that we saw last. */
static PlannerInfo *
find_level(const Walk *walk, int plan_id)
{
	PlannerInfo *root = notes_statement->root;

	if (root == NULL || root->glob->finalrtable != walk->statement->rtable)
		return NULL;
	return plan_id == 0 ? root : list_nth(root->glob->subroots, plan_id - 1);
}

static List *
walk_subplan(Walk *walk, int plan_id, bool is_correlated)
{
	Branch branch = {.place.root = find_level(walk, plan_id)};
	const Plan *plan = list_nth(walk->statement->subplans, plan_id - 1);

	if (plan == NULL || bms_is_member(plan_id, walk->visited))
		return NIL;
	walk->visited = bms_add_member(walk->visited, plan_id);
	walk->correlations += is_correlated;
	branch.parts = walk_level(walk, plan, branch.place.root);
	walk->correlations -= is_correlated;
	if (is_correlated)
		add_part(&branch, PART_CORRELATION, NULL);
	return branch.parts;
}

static void
add_subplan(SubplanSearch *search, int plan_id, bool is_correlated)
{
	ListCell *cell;

	foreach(cell, walk_subplan(search->walk, plan_id, is_correlated))
	{
		((Part *) lfirst(cell))->is_subplan = true;
		search->parts = lappend(search->parts, lfirst(cell));
	}
}

static bool
find_subplans(Node *node, void *context)
{
	SubplanSearch *search = context;

	if (node == NULL)
		return false;
	if (IsA(node, SubPlan))
		add_subplan(search, ((SubPlan *) node)->plan_id, ((SubPlan *) node)->parParam != NIL);
	else if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
		for (int i = 0; i < list_length(search->walk->initplans); i++)
		{
			const SubPlan *initplan = list_nth(search->walk->initplans, i);

			if (list_member_int(initplan->setParam, ((Param *) node)->paramid))
				add_subplan(search, initplan->plan_id, false);
		}
	return expression_tree_walker(node, find_subplans, search);
}

static List *
list_merge_actions(const ModifyTable *modify)
{
	List *exprs = NIL;
	ListCell *table;
	ListCell *cell;

	foreach(table, modify->mergeActionLists)
		foreach(cell, (List *) lfirst(table))
			exprs = lappend(lappend(exprs, lfirst_node(MergeAction, cell)->qual),
							lfirst_node(MergeAction, cell)->targetList);
	return exprs;
}

/* Those besides its select list and its filter. */
static void *
list_expressions(const Plan *plan)
{
	const ModifyTable *modify = (const ModifyTable *) plan;
	const WindowAgg *window = (const WindowAgg *) plan;

	switch (nodeTag(plan))
	{
		case T_Result:
			return ((const Result *) plan)->resconstantqual;
		case T_ModifyTable:
			return list_make5(modify->returningLists, modify->onConflictSet,
							  modify->onConflictWhere, modify->withCheckOptionLists,
							  list_merge_actions(modify));
		case T_IndexScan:
			return list_make2(((const IndexScan *) plan)->indexqual,
							  ((const IndexScan *) plan)->indexorderby);
		case T_IndexOnlyScan:
			return ((const IndexOnlyScan *) plan)->indexqual;
		case T_BitmapHeapScan:
			return ((const BitmapHeapScan *) plan)->bitmapqualorig;
		case T_SampleScan:
			return ((const SampleScan *) plan)->tablesample;
		case T_TidScan:
			return ((const TidScan *) plan)->tidquals;
		case T_TidRangeScan:
			return ((const TidRangeScan *) plan)->tidrangequals;
		case T_FunctionScan:
			return ((const FunctionScan *) plan)->functions;
		case T_TableFuncScan:
			return ((const TableFuncScan *) plan)->tablefunc;
		case T_ValuesScan:
			return ((const ValuesScan *) plan)->values_lists;
		case T_ForeignScan:
			return ((const ForeignScan *) plan)->fdw_exprs;
		case T_CustomScan:
			return ((const CustomScan *) plan)->custom_exprs;
		case T_NestLoop:
			return ((const Join *) plan)->joinqual;
		case T_MergeJoin:
			return list_make2(((const Join *) plan)->joinqual,
							  ((const MergeJoin *) plan)->mergeclauses);
		case T_HashJoin:
			return list_make2(((const Join *) plan)->joinqual,
							  ((const HashJoin *) plan)->hashclauses);
		case T_WindowAgg:
			return list_make3(window->startOffset, window->endOffset, window->runCondition);
		case T_Limit:
			return list_make2(((const Limit *) plan)->limitCount,
							  ((const Limit *) plan)->limitOffset);
		default:
			return NULL;
	}
}

static bool
is_gpu_node(const Plan *plan)
{
	const CustomScanMethods *methods =
		IsA(plan, CustomScan) ? ((const CustomScan *) plan)->methods : NULL;

	return methods == &gpu_scan_methods || methods == &gpu_join_methods ||
		   methods == &gpu_agg_methods || methods == &gpu_window_methods;
}

/* The bitmaps below a heap scan are no inputs of their own. */
static List *
list_inputs(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Append:
			return ((const Append *) plan)->appendplans;
		case T_MergeAppend:
			return ((const MergeAppend *) plan)->mergeplans;
		case T_SubqueryScan:
			return list_make1(((const SubqueryScan *) plan)->subplan);
		case T_CustomScan:
			return ((const CustomScan *) plan)->custom_plans;
		case T_BitmapHeapScan:
		case T_ForeignScan:
			return NIL;
		default:
			if (plan->lefttree == NULL)
				return NIL;
			return plan->righttree == NULL ? list_make1(plan->lefttree)
										   : list_make2(plan->lefttree, plan->righttree);
	}
}

static void
attach_subplans(Branch *branch, List *subplans)
{
	Part *user = branch->parts != NIL ? linitial(branch->parts) : NULL;

	if (user != NULL && !user->is_subplan)
		user->children = list_concat(user->children, subplans);
	else
		branch->parts = list_concat(branch->parts, subplans);
}

static const QuerySpec *
spec_of(const CustomScan *top)
{
	return (const QuerySpec *) DatumGetPointer(
		((const Const *) node_private(top, NODE_SPEC))->constvalue);
}

static void
add_device_step(Branch *branch, LevelStep step)
{
	Part *part = add_part(branch, PART_STEP, NULL);

	part->step = step;
	part->on_device = true;
}

/* A window that serves a percentile or a list is a part of its aggregate. */
static void
add_device_part(Branch *branch, const CustomScan *node, const QuerySpec *spec)
{
	const Pipeline *pipeline = notes_node(node)->pipeline;
	Query *query = pipeline->root != NULL ? pipeline->root->parse : NULL;
	Part *part;

	branch->place = (Place){.root = pipeline->root};
	if (query == NULL || pipeline->kind == PIPELINE_INPUT)
		return;
	if (pipeline->kind == PIPELINE_AGG)
		add_device_step(branch, query->setOperations != NULL			 ? STEP_SET_OPERATION
								: aggregation_has_groups(pipeline->root) ? STEP_GROUPS
																		 : STEP_DISTINCT);
	else if (pipeline->kind == PIPELINE_WINDOW && query->hasWindowFuncs)
		add_device_step(branch, STEP_WINDOWS);
	else if (!pipeline_is_upper(pipeline) && query->setOperations == NULL &&
			 relation_is_made_up(pipeline->root, pipeline->rel))
		add_device_step(branch, STEP_RESULT);
	if (pipeline_is_upper(pipeline) || query->setOperations != NULL ||
		pipeline->rel->rtekind == RTE_RESULT || relation_is_made_up(pipeline->root, pipeline->rel))
		return;

	branch->place.rel = pipeline->kind == PIPELINE_JOIN ? NULL : pipeline->rel;
	branch->place.relids = pipeline->rel->relids;
	part = add_part(branch, pipeline->kind == PIPELINE_JOIN ? PART_JOIN : PART_SCAN, NULL);
	part->on_device = true;
	part->stage = intVal(node_private(node, NODE_STAGE));
	if (pipeline->kind == PIPELINE_HEAP && part->stage >= 0)
		part->spec = spec;
}

static Branch
walk_pipeline(Walk *walk, const CustomScan *node, const QuerySpec *spec)
{
	Branch branch = {0};

	check_stack_depth();
	if (walk->depth == MAX_DEPTH)
		return leave_out();
	walk->depth++;
	for (int i = 0; i < list_length(node->custom_plans) - node_has_fallback(node); i++)
	{
		const Plan *child = list_nth(node->custom_plans, i);

		branch.parts = list_concat(branch.parts,
								   is_gpu_node(child) && !node_is_top((const CustomScan *) child)
									   ? walk_pipeline(walk, (const CustomScan *) child, spec).parts
									   : walk_level(walk, child, notes_node(node)->pipeline->root));
	}
	walk->depth--;
	add_device_part(&branch, node, spec);
	return branch;
}

/* Only the first goes above the device's parts, since there may be thousands. */
static void
add_conditions(Branch *branch, const List *conditions)
{
	const ListCell *cell;

	foreach(cell, conditions)
	{
		Branch own = {branch->place, cell == list_head(conditions) ? branch->parts : NIL};

		add_part(&own, PART_CONDITION, NULL)->condition = lfirst(cell);
		branch->parts =
			cell == list_head(conditions) ? own.parts : list_concat(branch->parts, own.parts);
	}
}

static Branch
walk_gpu_node(Walk *walk, const CustomScan *node)
{
	const GpuPath *path = notes_node(node)->path;
	const char *too_large = strVal(node_private(node, NODE_DECLINED));
	const QuerySpec *spec = spec_of(node);
	SubplanSearch sets = {walk, NIL};
	Branch branch = {0};
	QualCost backend;

	/* Another extension has copied the node from a plan that it had made earlier. */
	if (path == NULL)
		return branch;
	if (too_large[0] != '\0')
	{
		branch.place = place_of_gpu_node(path);
		add_other(&branch, NULL, "a GPU node", refusal_feature(too_large, NULL));
		walk->cpu_cost += path->native->total_cost;
		return branch;
	}

	branch = walk_pipeline(walk, node, spec);
	branch.place = place_of_gpu_node(path);
	if (path->ordering != NULL && path->ordering->pathkeys != NIL)
		add_device_step(&branch, branch.place.is_cut ? STEP_DISTINCT : STEP_SORT);
	add_conditions(&branch, path->pipeline->cpu_quals);
	for (int i = 0; i < spec->stages.count; i++)
		if (spec_stage(spec, i)->source.kind == SOURCE_SUBPLAN)
			add_subplan(&sets, spec_stage(spec, i)->source.input, false);
	attach_subplans(&branch, sets.parts);

	cost_qual_eval(&backend, list_make2(node->scan.plan.targetlist, node->scan.plan.qual), NULL);
	if (walk->correlations == 0)
		walk->cpu_cost += backend.per_tuple * path->pipeline->rows;
	return branch;
}

/* Brings the inputs of a join or an Append to the level in which they meet. */
static Branch
merge_branches(const Walk *walk, Branch *inputs, int count, const PlannerInfo *top)
{
	Branch merged = {0};
	Branch *first = NULL;
	int known = 0;

	for (int i = 0; i < count; i++)
	{
		if (inputs[i].place.root == NULL)
			continue;
		known++;
		first = first != NULL ? first : &inputs[i];
		while (inputs[i].place.root != first->place.root &&
			   climb(walk,
					 inputs[i].place.root->query_level > first->place.root->query_level ? &inputs[i]
																						: first,
					 top))
			continue;
	}

	/* An input that reads no relation is in the first level that has room for one. */
	while (known == 1 && count > 1 && place_is_whole(first->place) &&
		   (first->place.rel == NULL || !IS_OTHER_REL(first->place.rel)) && climb(walk, first, top))
		continue;
	for (int i = 0; i < count; i++)
	{
		while (first != NULL && inputs[i].place.root != first->place.root &&
			   climb(walk, &inputs[i], top))
			continue;
		merged.parts = list_concat(merged.parts, inputs[i].parts);
		merged.place.relids = bms_union(merged.place.relids, inputs[i].place.relids);
		merged.place.steps |= inputs[i].place.steps & ~(1 << STEP_SET_OPERATION);
		merged.place.is_cut |= inputs[i].place.is_cut;
	}
	if (first == NULL)
		return merged;
	merged.place.root = first->place.root;
	merged.place.is_partial = inputs[0].place.is_partial;
	return merged;
}

/* Does a Sort directly below the node only serve it? */
static bool
needs_sorted_input(const Plan *plan, bool must_be_sorted)
{
	if (IsA(plan, MergeAppend) || IsA(plan, GatherMerge) || IsA(plan, Material) ||
		IsA(plan, Result) || IsA(plan, Append))
		return must_be_sorted;
	return IsA(plan, MergeJoin) || IsA(plan, Agg) || IsA(plan, Group) || IsA(plan, Unique) ||
		   IsA(plan, WindowAgg) || IsA(plan, SetOp);
}

static Branch
walk_inputs(Walk *walk, const Plan *plan, PlannerInfo *top, bool must_be_sorted)
{
	List *plans = list_inputs(plan);
	Branch *inputs = palloc(list_length(plans) * sizeof(Branch));
	Cost own = plan->total_cost;
	ListCell *cell;

	foreach(cell, plans)
	{
		inputs[foreach_current_index(cell)] =
			walk_node(walk, lfirst(cell), top, needs_sorted_input(plan, must_be_sorted));
		own -= ((const Plan *) lfirst(cell))->total_cost;
	}
	foreach(cell, plan->initPlan)
		own -= lfirst_node(SubPlan, cell)->startup_cost + lfirst_node(SubPlan, cell)->per_call_cost;

	/* A correlated subplan is in the cost of the node that calls it. */
	if (walk->correlations == 0)
		walk->cpu_cost += Max(own, 0);
	return list_length(plans) == 1 ? inputs[0]
								   : merge_branches(walk, inputs, list_length(plans), top);
}

/* A node that no level has a step for makes a semi join's input unique, or sorts for a join. */
static void
add_step(const Walk *walk, Branch *branch, const Plan *plan, PlannerInfo *top)
{
	Place *place = &branch->place;
	LevelStep step;

	if (place->root == NULL)
		*place = (Place){.root = top, .relids = top != NULL ? top->all_baserels : NULL};
	if (place->root == NULL)
		return;
	while ((step = place_find_step(*place, plan)) == STEPS)
		if (!place_is_whole(*place) || !climb(walk, branch, top))
			return;

	/* Workers' partial groups, and all windows but the last, belong to the node that finishes. */
	if (step != STEP_SORT &&
		(place->is_partial || (IsA(plan, WindowAgg) && !((const WindowAgg *) plan)->topWindow) ||
		 (IsA(plan, Agg) && DO_AGGSPLIT_SKIPFINAL(((const Agg *) plan)->aggsplit))))
		return;
	if (place_is_whole(*place))
		place->steps |= 1 << step;
	place->rel = NULL;
	if (step != STEP_RESULT && !(step == STEP_DISTINCT && place->is_cut))
		add_part(branch, PART_STEP, plan)->step = step;
}

/*
 * Another extension's node either appends a table's children, or reads a table in its own way, and
 * then the plans below it are its own business.
 */
static void
add_scan(Walk *walk, Branch *branch, const Plan *plan)
{
	Place place = place_of_scan(walk->places, ((const Scan *) plan)->scanrelid);
	const char *extension =
		IsA(plan, CustomScan) ? ((const CustomScan *) plan)->methods->CustomName : NULL;
	const RangeTblEntry *rte =
		place.rel != NULL ? planner_rt_fetch(place.rel->relid, place.root) : NULL;

	while (IsA(plan, SubqueryScan) && rte != NULL && climb(walk, branch, place.rel->subroot))
		continue;
	branch->place = place;
	if (IsA(plan, CteScan))
		branch->parts = walk_subplan(walk, ((const CteScan *) plan)->ctePlanId, false);
	if (rte == NULL)
		add_other(branch, plan, extension != NULL ? extension : "a scan",
				  refusal_no_gain(PARTS_ELSEWHERE));
	else if (extension == NULL)
		add_part(branch, PART_SCAN, plan)->is_optional =
			IsA(plan, SubqueryScan) && plan->qual == NIL;
	else if (!rte->inh)
		add_part(branch, PART_SCAN, plan)->children = NIL;
}

static void
add_cpu_part(Walk *walk, Branch *branch, const Plan *plan, PlannerInfo *top, bool must_be_sorted)
{
	switch (nodeTag(plan))
	{
		case T_Append:
		case T_Gather:
		case T_GatherMerge:
		case T_MergeAppend:
		case T_Hash:
		case T_LockRows:
		case T_Material:
		case T_Memoize:
		case T_Result:
			break;
		case T_Sort:
		case T_IncrementalSort:
			if (!must_be_sorted)
				add_step(walk, branch, plan, top);
			break;
		case T_Agg:
		case T_Group:
		case T_Limit:
		case T_SetOp:
		case T_Unique:
		case T_WindowAgg:
			add_step(walk, branch, plan, top);
			break;
		case T_NestLoop:
		case T_MergeJoin:
		case T_HashJoin:
			add_part(branch, PART_JOIN, plan);
			break;
		case T_ModifyTable:
			add_other(branch, plan, "writing the rows",
					  refusal_no_gain("the device only reads tables"));
			break;
		case T_ProjectSet:
			add_other(branch, plan, "the select list", listed_set_why_not(branch->place.root));
			break;
		case T_RecursiveUnion:
			add_other(branch, plan, "the recursion", refusal_feature("WITH RECURSIVE", NULL));
			break;
		default:
			add_scan(walk, branch, plan);
			break;
	}
}

/* "top" is the outermost level that the node may belong to. */
static Branch
walk_node(Walk *walk, const Plan *plan, PlannerInfo *top, bool must_be_sorted)
{
	SubplanSearch subplans = {walk, NIL};
	Branch branch;
	bool is_partial;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (walk->depth == MAX_DEPTH)
		return leave_out();
	walk->depth++;
	walk->initplans = list_concat(walk->initplans, plan->initPlan);
	if (is_gpu_node(plan))
		branch = walk_gpu_node(walk, (const CustomScan *) plan);
	else
	{
		branch = walk_inputs(walk, plan, top, must_be_sorted);
		is_partial = branch.place.is_partial && !IsA(plan, Gather) && !IsA(plan, GatherMerge);
		add_cpu_part(walk, &branch, plan, top, must_be_sorted);
		branch.place.is_partial = is_partial || plan->parallel_aware;
	}

	find_subplans((Node *) list_make3(plan->targetlist, plan->qual, list_expressions(plan)),
				  &subplans);
	attach_subplans(&branch, subplans.parts);
	walk->depth--;
	return branch;
}

Parts
parts_find(const PlannedStmt *statement)
{
	Walk walk = {.statement = statement, .places = place_start(statement)};
	SubplanSearch writers = {&walk, walk_level(&walk, statement->planTree, find_level(&walk, 0))};
	ListCell *cell;

	/* A WITH query that writes runs even if nothing reads it. */
	foreach(cell, statement->subplans)
		if (lfirst(cell) != NULL && IsA(lfirst(cell), ModifyTable))
			add_subplan(&writers, foreach_current_index(cell) + 1, false);
	return (Parts){writers.parts, statement->planTree->total_cost, walk.cpu_cost};
}
