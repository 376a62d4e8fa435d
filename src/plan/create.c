/*
 * create.c
 *	  The plan nodes for a GPU path that has won.
 *
 * The top node gets the QuerySpec, and does all the work.  Each pipeline below it becomes a
 * "part": a node that never runs, and is there for EXPLAIN to show.  The CPU inputs' plans
 * are children of the parts that read them.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/pathnode.h"
#include "parser/parsetree.h"
#include "utils/memutils.h"

#include "compat/compat.h"
#include "emit/query.h"
#include "exec/node.h"
#include "plan/create.h"
#include "plan/eligible.h"
#include "plan/forecast.h"
#include "plan/graph/build.h"
#include "plan/initplans.h"
#include "plan/nesting.h"
#include "plan/notes.h"
#include "plan/relation.h"
#include "plan/why/wording.h"
#include "plan/window.h"

typedef struct Creator
{
	const GpuPath *path;
	List *plans; /* of the path's inputs */
	List *placements;
	List *seen; /* for pipeline_children() */
} Creator;

static const char *const delivery_names[] = {
	[DELIVERY_FUSED] = "fused", [DELIVERY_STREAMED] = "streamed", [DELIVERY_STORED] = "stored"};

static Plan *create_part(Creator *creator, const Pipeline *pipeline, PlannerInfo *root);

/* EXPLAIN can show neither of these two kinds of node. */
static Node *
strip_placeholders(Node *node, void *unused)
{
	if (node != NULL && IsA(node, PlaceHolderVar))
		return strip_placeholders((Node *) ((PlaceHolderVar *) node)->phexpr, unused);
	if (node != NULL && IsA(node, AlternativeSubPlan))
		return strip_placeholders(linitial(((AlternativeSubPlan *) node)->subplans), unused);
	return expression_tree_mutator(node, strip_placeholders, unused);
}

static void
add_property(CustomScan *node, const char *label, void *value)
{
	ListCell *labels = list_nth_cell(node->custom_private, NODE_LABELS);
	ListCell *shown = list_nth_cell(node->custom_private, NODE_SHOWN);

	lfirst(labels) = lappend(lfirst(labels), makeString(pstrdup(label)));
	lfirst(shown) = lappend(lfirst(shown), value);
}

static void
show_exprs(CustomScan *node, const char *label, List *exprs)
{
	if (exprs != NIL)
		add_property(node, label, window_as_shown(strip_placeholders((Node *) exprs, NULL)));
}

static void
show_conditions(CustomScan *node, const char *label, const List *tests)
{
	List *clauses = NIL;
	const ListCell *cell;

	foreach(cell, tests)
		clauses = lappend(clauses, ((const IrExpr *) lfirst(cell))->origin);
	show_exprs(node, label, clauses);
}

static void
show_join(CustomScan *node, const JoinPipeline *join)
{
	List *keys = NIL;
	ListCell *cell;

	/* Its key and its own conditions are about a column that the query does not have. */
	if (join->lateral != NULL && join->lateral->series != NULL)
	{
		show_exprs(node, "Lateral Series", list_make1(join->lateral->series));
		show_conditions(node, "Join Filter",
						list_copy_tail(join->match, list_length(join->lateral->conditions)));
		return;
	}
	foreach(cell, join->keys)
		keys = list_append_unique_ptr(keys, ((const JoinKey *) lfirst(cell))->clause);
	show_exprs(node,
			   join->lateral != NULL ? "Lateral Key"
			   : join->range != 0	 ? "Range Cond"
									 : "Hash Cond",
			   keys);
	if (join->lateral != NULL && join->inner->rel->rtekind == RTE_VALUES)
		add_property(node, "Lateral Values", makeString(psprintf("%.0f rows", join->inner->rows)));
	else if (join->lateral != NULL && join->inner->kind != PIPELINE_ELEMENTS)
		add_property(
			node, "Lateral Subquery",
			makeString(
				planner_rt_fetch(join->inner->rel->relid, join->base.root)->eref->aliasname));
	show_conditions(node, "Join Filter", join->match);
}

static void
show_subquery(CustomScan *node, const SubqueryPipeline *scan)
{
	const RelOptInfo *rel = scan->base.rel;

	if (scan->cte != NULL)
		add_property(node, "CTE Name", makeString(scan->cte->definition->ctename));
	else if (rel != NULL && list_length(scan->subquery->arms) == 1)
		add_property(node, "Subquery",
					 makeString(planner_rt_fetch(rel->relid, scan->base.root)->eref->aliasname));
	add_property(node, "Delivery", makeString(pstrdup(delivery_names[scan->delivery])));
}

static const char *
direction_name(const IrSortKey *key)
{
	if (key->descending)
		return key->nulls_first ? "DESC" : "DESC NULLS LAST";
	return key->nulls_first ? "ASC NULLS FIRST" : "ASC";
}

static void
show_count(CustomScan *node, const char *label, Expr *count)
{
	if (!IsA(count, Const) || !((const Const *) count)->constisnull)
		show_exprs(node, label, list_make1(count));
}

static void
show_ordering(CustomScan *node, const Ordering *ordering, const char *label)
{
	const IrCut *cut = &ordering->cut;
	char *directions = NULL;
	List *keys = NIL;
	ListCell *cell;

	foreach(cell, ordering->keys)
	{
		const SortKey *key = lfirst(cell);
		const char *name = direction_name(&key->order);

		/* A window's own order is no expression of the query's. */
		if (key->expr == NULL)
			continue;
		keys = lappend(keys, key->expr);
		directions = directions != NULL ? psprintf("%s, %s", directions, name) : pstrdup(name);
	}
	show_exprs(node, label, keys);
	if (directions != NULL)
		add_property(node, "Sort Order", makeString(directions));
	if (cut->rows_per_run > 0)
		show_exprs(node, "Distinct Key", list_truncate(list_copy(keys), cut->run_keys));
	if (cut->rows_per_run > 1)
		add_property(node, "Rows per Key", makeString(psprintf(INT64_FORMAT, cut->rows_per_run)));
	if (cut->limit == NIL)
		return;
	show_count(node, cut->with_ties ? "Limit with Ties" : "Limit", linitial(cut->limit));
	show_count(node, "Offset", lsecond(cut->limit));
}

static const char *
top_key_label(const Ordering *ordering)
{
	if (ordering->pathkeys != NIL)
		return "Sort Key";
	return ordering->cut.limit != NIL ? "Top Rows Key" : "Presort Key";
}

/* The order is that of the first window, whose keys start with those of all the others. */
static void
show_windows(CustomScan *node, const WindowPipeline *pipeline)
{
	const Window *first = linitial(pipeline->windows);
	List *keys[2] = {NIL, NIL};
	List *calls = NIL;
	ListCell *window;
	ListCell *cell;

	foreach(cell, first->keys)
	{
		List **list = &keys[foreach_current_index(cell) >= first->partition_keys];

		*list = lappend(*list, ((const SortKey *) lfirst(cell))->expr);
	}
	foreach(window, pipeline->windows)
		foreach(cell, ((const Window *) lfirst(window))->calls)
			calls = lappend(calls, ((const WindowCall *) lfirst(cell))->expr);
	show_exprs(node, "Partition Key", keys[0]);
	show_exprs(node, "Order Key", keys[1]);
	show_exprs(node, NODE_FUNCTIONS_LABEL, calls);
}

static const Placement *
find_placement(const Creator *creator, const Pipeline *pipeline)
{
	ListCell *cell;

	foreach(cell, creator->placements)
		if (((const Placement *) lfirst(cell))->pipeline == pipeline)
			return lfirst(cell);
	return NULL;
}

/* Makes a pipeline's node, without its children. */
static CustomScan *
create_node(const Pipeline *pipeline, const Placement *placement)
{
	const AggPipeline *agg = pipeline_as(AggPipeline, pipeline);
	const JoinPipeline *join = pipeline_as(JoinPipeline, pipeline);
	const Pipeline *rows = pipeline_below_windows(pipeline);
	const RelOptInfo *scanned =
		rows->kind == PIPELINE_AGG ? pipeline_as(AggPipeline, rows)->input->rel : rows->rel;
	NodeKind kind = pipeline->kind == PIPELINE_AGG		  ? NODE_IS_AGG
					: pipeline->kind == PIPELINE_WINDOW	  ? NODE_IS_WINDOW
					: pipeline->kind == PIPELINE_JOIN	  ? NODE_IS_JOIN
					: pipeline->kind == PIPELINE_SUBQUERY ? NODE_IS_SUBQUERY
														  : NODE_IS_SCAN;
	CustomScan *node = makeNode(CustomScan);

	notes_node(node)->pipeline = pipeline;
	node->methods = kind == NODE_IS_AGG		 ? &gpu_agg_methods
					: kind == NODE_IS_WINDOW ? &gpu_window_methods
					: kind == NODE_IS_JOIN	 ? &gpu_join_methods
											 : &gpu_scan_methods;
	node->scan.plan.startup_cost = pipeline->cost;
	node->scan.plan.total_cost = pipeline->cost;
	node->scan.plan.plan_rows = pipeline->rows;
	node->scan.plan.plan_width = pipeline->rel != NULL ? pipeline->rel->reltarget->width : 0;
	node->custom_relids = scanned != NULL ? scanned->relids : NULL;
	node->custom_private =
		list_make4(makeInteger(placement->stage), makeInteger(placement->level),
				   makeInteger(bms_next_member(node->custom_relids, -1)),
				   makeInteger(pipeline->kind == PIPELINE_JOIN ? (int) join->kind : -1));
	node->custom_private =
		lappend(lappend(lcons(makeInteger(kind), node->custom_private), NIL), NIL);

	if (pipeline->kind == PIPELINE_HEAP)
		node->scan.scanrelid = bms_singleton_member(node->custom_relids);
	else if (pipeline->kind == PIPELINE_SUBQUERY)
		show_subquery(node, pipeline_as(SubqueryPipeline, pipeline));
	else if (pipeline->kind == PIPELINE_ELEMENTS)
		show_exprs(node, NODE_FUNCTIONS_LABEL,
				   list_make1(pipeline_as(ElementsPipeline, pipeline)->call));
	else if (pipeline->kind == PIPELINE_JOIN)
		show_join(node, join);
	else if (pipeline->kind == PIPELINE_WINDOW)
		show_windows(node, pipeline_as(WindowPipeline, pipeline));
	else if (pipeline->kind == PIPELINE_AGG)
	{
		show_exprs(node, "Group Key", agg->aggregation->keys);
		show_exprs(node, "Regroup Key", agg->aggregation->merge_keys);
	}
	show_conditions(node, "GPU Filter", pipeline->conditions);
	return node;
}

/* Returns a stand-in for a query level, with which its range table is merged once more. */
static PlannerInfo *
copy_level(const PlannerInfo *level)
{
	PlannerInfo *copy = memcpy(palloc(sizeof(PlannerInfo)), level, sizeof(PlannerInfo));
	size_t bytes = level->simple_rel_array_size * sizeof(RelOptInfo *);

	/* The level's own array moves if another relation is made up for it. */
	copy->simple_rel_array = memcpy(palloc(bytes), level->simple_rel_array, bytes);
	copy->simple_rte_array = memcpy(palloc(bytes), level->simple_rte_array, bytes);

	/* The planner renumbers parent-child links in place, and does so for the level's own plan. */
	copy->append_rel_list = NIL;

	/*
	 * A CPU input may use an initplan of any level on the way up, and those are all attached above
	 * the node.  The parameters are still checked there.
	 */
	copy->outer_params = bms_add_range(NULL, 0, list_length(level->glob->paramExecTypes) - 1);
	return copy;
}

/*
 * Puts a plan of another query level below a node of level "root".  Only a SubqueryScan makes
 * the planner merge a level's range table into the statement's, so a relation is made up for
 * one.  Having no columns, the scan is then removed again.
 */
static Plan *
bring_in_level(PlannerInfo *root, const PlannerInfo *level, Plan *plan)
{
	SubqueryScan *scan = makeNode(SubqueryScan);
	RelOptInfo *rel = relation_make_up(root, "gpujoin", NIL);

	Assert(plan->targetlist == NIL);
	rel->subroot = copy_level(level);
	scan->scan.scanrelid = rel->relid;
	scan->subplan = plan;
	return &scan->scan.plan;
}

static Plan *
find_input_plan(const Creator *creator, const Pipeline *input)
{
	int number = 0;

	notes_statement->planned_twice = true;
	while (list_nth(creator->path->inputs, number) != input)
		number++;
	return list_nth(creator->plans, number);
}

/* "root" is the level that the node will be in. */
static Plan *
create_part(Creator *creator, const Pipeline *pipeline, PlannerInfo *root)
{
	const Placement *placement = find_placement(creator, pipeline);
	CustomScan *node;
	ListCell *cell;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();

	/* A scalar subquery is in no stage if it stands in an output that nobody reads. */
	node = create_node(pipeline, placement != NULL ? placement : &(Placement){pipeline, -1, 0});
	if (pipeline->kind == PIPELINE_INPUT)
		node->custom_plans = list_make1(find_input_plan(creator, pipeline));

	foreach(cell, pipeline_children(pipeline, creator->path->device_ctes, &creator->seen))
	{
		const Pipeline *child = lfirst(cell);
		Plan *plan;

		/* A scalar subquery's scan has no level of its own.  A GpuAgg needs a part below it. */
		if (child->root != NULL && child->root != root)
		{
			plan = create_part(creator, child, child->root);
			if (pipeline_scanned_ordering(pipeline) != NULL &&
				child->root == pipeline_as(SubqueryPipeline, pipeline)->subquery->root)
				show_ordering((CustomScan *) plan, pipeline_scanned_ordering(pipeline), "Sort Key");
			plan = bring_in_level(root, child->root, plan);
		}
		else if (child->kind == PIPELINE_INPUT && pipeline->kind != PIPELINE_AGG)
			plan = find_input_plan(creator, child);
		else
			plan = create_part(creator, child, root);
		node->custom_plans = lappend(node->custom_plans, plan);
	}
	return &node->scan.plan;
}

/* Each level is asked, since only its own copy of its query has had its functions inlined. */
static List *
list_functions(const GpuPath *path)
{
	List *functions = NIL;
	ListCell *cell;

	foreach(cell, pipeline_flatten(path->pipeline, path->device_ctes))
		if (((const Pipeline *) lfirst(cell))->root != NULL)
			functions = list_concat_unique_oid(
				functions, eligible_functions(((const Pipeline *) lfirst(cell))->root));
	return functions;
}

static Const *
make_bytes(const void *varlena)
{
	return makeConst(BYTEAOID, -1, InvalidOid, -1,
					 PointerGetDatum(PG_DETOAST_DATUM_COPY(PointerGetDatum(varlena))), false,
					 false);
}

/* Makes the fallback of a cursor's scan return ctid too; see cursor.c. */
static void
add_address(const GpuPath *path, Plan *fallback)
{
	Expr *address = list_nth(path->outputs, list_length(path->pipeline->target));

	/* A condition without columns puts a Result above the scan. */
	for (Plan *plan = fallback; plan != NULL; plan = IsA(plan, Result) ? plan->lefttree : NULL)
		plan->targetlist =
			lappend(list_copy(plan->targetlist),
					makeTargetEntry(copyObject(address),
									(AttrNumber) (list_length(plan->targetlist) + 1), NULL, false));
}

/* Copies those that were made along with the graph.  The others, perhaps large, stay shared. */
static List *
keep_exprs(const List *exprs, MemoryContext scratch)
{
	List *kept = NIL;
	const ListCell *cell;

	foreach(cell, exprs)
	{
		Node *expr = lfirst(cell);

		if (expr != NULL && GetMemoryChunkContext(expr) == scratch)
			expr = copyObject(expr);
		kept = lappend(kept, expr);
	}
	return kept;
}

Plan *
create_gpu_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *tlist, List *clauses,
				List *plans)
{
	const GpuPath *gpu = (const GpuPath *) path;
	Plan *fallback = nesting_take_plans(gpu, &plans);
	Creator creator = {.path = gpu, .plans = plans};

	/* Over the nodes of a deep plan the graphs would add up, so only the spec is kept. */
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "gpujoin graph", ALLOCSET_DEFAULT_SIZES);
	MemoryContext previous = MemoryContextSwitchTo(scratch);
	const StageGraph *graph = build_graph(gpu, &creator.placements);
	List *exprs;
	const QuerySpec *spec = emit_query(graph, &exprs);
	CustomScan *top;
	ListCell *cell;

	MemoryContextSwitchTo(previous);
	top = (CustomScan *) create_part(&creator, gpu->pipeline, root);
	notes_node(top)->path = gpu;
	notes_statement->has_gpu_nodes = true;
	if (gpu->ordering != NULL)
		show_ordering(top, gpu->ordering, top_key_label(gpu->ordering));
	foreach(cell, gpu->outputs)
		top->custom_scan_tlist =
			lappend(top->custom_scan_tlist,
					makeTargetEntry(copyObject(lfirst(cell)),
									(AttrNumber) (foreach_current_index(cell) + 1), NULL, false));
	top->flags = path->flags;
	top->scan.plan.targetlist = tlist;
	top->scan.plan.qual = gpu->pipeline->cpu_quals;
	top->custom_exprs = keep_exprs(exprs, scratch);
	if (path->flags & CUSTOMPATH_SUPPORT_BACKWARD_SCAN)
		add_address(gpu, fallback);
	if (fallback != NULL)
		top->custom_plans = lappend(top->custom_plans, fallback);
	top->custom_private = list_concat(
		top->custom_private,
		list_make5(make_bytes(spec), makeString(pstrdup(wording_feature(graph->refusal))),
				   list_functions(gpu), makeBoolean(fallback != NULL),
				   make_bytes(forecast_make(gpu, spec, exprs, fallback))));
	MemoryContextDelete(scratch);

	if (contain_window_function((Node *) gpu->outputs))
		notes_statement->window_nodes = lappend(notes_statement->window_nodes, top);
	if (gpu->encloses_plans)
		initplans_rearrange(gpu, top);
	return &top->scan.plan;
}
