/*
 * offer.c
 *	  Making pipelines into paths, each around the path that it would replace.
 *
 * A GPU path holds PostgreSQL's best path for the same relation as its fallback, and competes
 * with that by cost.  If a query's last join cannot run on the device, the parts below it that
 * can are replaced within PostgreSQL's path.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"

#include "compat/compat.h"
#include "plan/aggregate.h"
#include "plan/conditions.h"
#include "plan/create.h"
#include "plan/cte.h"
#include "plan/estimate.h"
#include "plan/graph/output.h"
#include "plan/level.h"
#include "plan/lists.h"
#include "plan/lower/lower.h"
#include "plan/native.h"
#include "plan/nesting.h"
#include "plan/notes.h"
#include "plan/offer.h"
#include "plan/omission.h"
#include "plan/ordering.h"
#include "plan/relation.h"
#include "plan/rival.h"
#include "plan/scan.h"
#include "plan/unnest.h"
#include "plan/window.h"
#include "runtime/settings.h"

/* add_path() takes costs that differ by less than 1% to be the same. */
#define WINNING_SHARE 0.98

/* A fast-start path gets a GPU node around it if all of it would cost this many times as much. */
#define INSURED_FACTOR 2

static const CustomPathMethods path_methods = {.CustomName = GPU_PATH_NAME,
											   .PlanCustomPath = create_gpu_plan};

static Path *improve(PlannerInfo *root, Path *path);

/* PostgreSQL's cheapest path for a finished relation, or NULL. */
static Path *
cheapest_native(RelOptInfo *rel)
{
	Path *best = NULL;
	ListCell *cell;

	foreach(cell, rel->pathlist)
	{
		Path *path = lfirst(cell);

		/* Planning a MinMaxAggPath changes the rest of the plan. */
		if (path->param_info == NULL && !IsA(path, MinMaxAggPath) &&
			(best == NULL || compare_path_costs(path, best, TOTAL_COST) < 0))
			best = path;
	}
	return best;
}

Path *
offer_find_native(RelOptInfo *rel)
{
	return IS_DUMMY_REL(rel) || native_is_overridden(rel) ? NULL : cheapest_native(rel);
}

/* The query's last scan or join gets its Gather only after the offer. */
static Path *
with_gather(PlannerInfo *root, RelOptInfo *rel, Path *serial)
{
	Path *gather;

	if (!rel->consider_parallel || rel->partial_pathlist == NIL)
		return serial;
	gather = (Path *) create_gather_path(root, rel, linitial(rel->partial_pathlist), rel->reltarget,
										 NULL, NULL);
	return compare_path_costs(gather, serial, TOTAL_COST) < 0 ? gather : serial;
}

/* Returns the path of a CPU input, with the parts that the device does better replaced. */
static Path *
input_path(const Pipeline *input)
{
	RelNotes *notes = notes_rel(input->rel);
	Path *path = input->rel->cheapest_total_path;

	/* A level's whole FROM clause, and each of its partitions, has had an offer already. */
	if (IS_OTHER_REL(input->rel) || bms_is_subset(input->root->all_baserels, input->rel->relids))
		return path;
	if (notes->input_path == NULL)
		notes->input_path = improve(input->root, path);
	return notes->input_path;
}

static void
add_children(GpuPath *gpu)
{
	bool encloses_plans = false;
	ListCell *cell;

	foreach(cell, pipeline_flatten(gpu->pipeline, gpu->device_ctes))
	{
		Pipeline *pipeline = lfirst(cell);

		/* Below a window or a select list's elements, the fallback has been offered GPU paths. */
		encloses_plans |=
			pipeline->kind == PIPELINE_INPUT || pipeline->kind == PIPELINE_SUBQUERY ||
			pipeline->kind == PIPELINE_WINDOW ||
			(pipeline->kind == PIPELINE_ELEMENTS && pipeline->root->parse->hasTargetSRFs);
		if (pipeline->kind != PIPELINE_INPUT)
			continue;
		gpu->inputs = lappend(gpu->inputs, pipeline);
		gpu->input_paths = lappend(gpu->input_paths, input_path(pipeline));
		compat_add_disabled_nodes(&gpu->custom.path, (Path *) llast(gpu->input_paths));
	}
	nesting_add_children(gpu, encloses_plans);
}

/*
 * If PostgreSQL's last join has the same conditions, it applies them to no fewer
 * rows.  They must then not weigh more here than there, where it often takes the
 * rows to be far fewer.
 */
static Cost
cpu_quals_cost(const Pipeline *pipeline, const Path *native)
{
	const JoinPath *join = (const JoinPath *) native;
	Cost cost = conditions_cpu_cost(pipeline);

	if (!IsA(native, HashPath) ||
		list_difference_ptr(pipeline->cpu_quals,
							extract_actual_clauses(
								list_difference_ptr(join->joinrestrictinfo,
													((const HashPath *) native)->path_hashclauses),
								false)) != NIL)
		return cost;
	return Min(cost, native->total_cost - join->outerjoinpath->total_cost -
						 join->innerjoinpath->total_cost);
}

/* Does the pipeline leave a join to PostgreSQL, and so perhaps the same nested loops? */
static bool
reads_cpu_join(const Pipeline *pipeline)
{
	ListCell *cell;

	foreach(cell, pipeline_flatten(pipeline, false))
	{
		const Pipeline *part = lfirst(cell);

		if (part->kind == PIPELINE_INPUT && part->rel != NULL && !IS_SIMPLE_REL(part->rel))
			return true;
	}
	return false;
}

static Cost
cost_to_beat(const Pipeline *pipeline, const Path *native)
{
	Cost loops = pipeline->missed_rows > 0 ? estimate_missed_loops(native) : 0;

	return native->total_cost + estimate_missed_cost(pipeline->missed_rows) +
		   (loops > 0 && !reads_cpu_join(pipeline) ? loops : 0);
}

/* Should the node enclose its fast-start path, against the worst that this can take? */
static bool
is_insurance(const GpuPath *offer)
{
	const PlannerInfo *root = offer->pipeline->root;
	const Path *path = &offer->custom.path;

	if (offer->fast_start == NULL ||
		INSURED_FACTOR * path->total_cost >= offer->fast_start->total_cost)
		return false;

	/*
	 * A Sort above the node must get few rows, as the select list is computed for each and may
	 * fail.  It would get all if the node were left out, as a subquery's may be (nesting.c).
	 */
	return pathkeys_contained_in(root->sort_pathkeys, path->pathkeys) ||
		   (offer->ordering != NULL && root->parent_root == NULL);
}

/*
 * Makes a path for the pipeline, or returns NULL if that would not beat "native".  "offer" has
 * its outputs and its ordering, and "row_cost" is what the backend spends on each returned row.
 */
static Path *
create_path(const Pipeline *pipeline, GpuPath offer, Path *native, Cost row_cost, bool is_top)
{
	Path *path = &offer.custom.path;
	const Ordering *ordering = offer.ordering;
	double share = estimate_expected_share(pipeline);
	double returned =
		Min(ordering != NULL ? ordering_returned_rows(ordering) : INFINITY, share * pipeline->rows);
	Path *to_beat = native;
	Cost transfer = returned * relation_row_cost(native->pathtarget);
	Cost cte_cost;
	GpuPath *gpu;

	if (!cte_choose(&offer, pipeline, &cte_cost))
	{
		notes_decline(
			pipeline,
			refusal_no_gain("it reads a WITH query whose rows must be computed once, on the CPU"));
		return NULL;
	}
	path->type = T_CustomPath;
	path->pathtype = T_CustomScan;
	path->parent = pipeline->rel;
	path->pathtarget = native->pathtarget;
	path->rows =
		pipeline_is_upper(pipeline) ? Min(native->rows, pipeline->rows) : pipeline->rel->rows;
	if (ordering != NULL)
	{
		path->rows = clamp_row_est(Min(path->rows, ordering->rows));
		path->pathkeys = ordering->pathkeys;
		to_beat = rival_sort(pipeline->root, native, ordering);
	}

	/*
	 * All the device's work is done before the first row, so it is start-up cost.  PostgreSQL adds
	 * the cost of WITH queries to every path later, so what the device saves of that is taken off.
	 * Returning and sorting are charged for the rows that PostgreSQL expects, as its own paths are.
	 */
	path->startup_cost = settings.setup_cost + offer.pipeline->cost + transfer / 2 + cte_cost +
						 (ordering != NULL ? share * ordering->cost : 0);
	path->total_cost =
		path->startup_cost + transfer / 2 + returned * row_cost + cpu_quals_cost(pipeline, native);
	notes_costs(pipeline, path->total_cost, cost_to_beat(pipeline, to_beat));

	/* The node is as cheap as a fast-start path that it encloses. */
	if (is_insurance(&offer))
		rival_undercut(&offer, WINNING_SHARE);
	else if (!settings.force && path->total_cost >= cost_to_beat(pipeline, to_beat))
		return NULL;

	/* A path that wins only by the rows that PostgreSQL misses must still win in add_path(). */
	if (path->total_cost < cost_to_beat(pipeline, to_beat) && pipeline->missed_rows > 0)
		path->total_cost = Min(path->total_cost, WINNING_SHARE * to_beat->total_cost);
	path->total_cost = Max(path->total_cost, 0);
	path->startup_cost = Min(Max(path->startup_cost, 0), path->total_cost);

	/* An upper relation's fallback returns the finished select list, so the node cannot project. */
	offer.custom.flags = pipeline_is_upper(pipeline) ? 0 : CUSTOMPATH_SUPPORT_PROJECTION;
	offer.custom.methods = &path_methods;
	offer.native = offer.fallback = native;
	if (is_top && !rival_choose(&offer) && !settings.force)
	{
		notes_decline(pipeline, refusal_no_gain("an index finds the rows that are needed sooner"));
		return NULL;
	}
	if (path->pathkeys != NIL)
		offer.native = offer.fallback =
			pathkeys_contained_in(path->pathkeys, offer.fallback->pathkeys) ? offer.fallback
																			: to_beat;
	gpu = memcpy(palloc(sizeof(GpuPath)), &offer, sizeof(GpuPath));
	add_children(gpu);
	return &gpu->custom.path;
}

static bool
is_same_column(Expr *a, Expr *b)
{
	IrColumn first = lower_column(a);
	IrColumn second = lower_column(b);

	return ir_same_column(&first, &second);
}

/* Lists the target, and what else the backend's conditions need.  False if that cannot be had. */
static bool
find_outputs(const Pipeline *pipeline, List **outputs)
{
	Refusal omission = omission_find(pipeline, (Node *) pipeline->target);
	ListCell *cell;

	if (refusal_exists(omission))
	{
		notes_decline(pipeline, omission);
		return false;
	}
	*outputs = list_copy(pipeline->target);
	foreach(cell, pull_var_clause((Node *) pipeline->cpu_quals, PVC_INCLUDE_PLACEHOLDERS))
	{
		Expr *leaf = lfirst(cell);
		const ListCell *known;

		if (list_member(*outputs, leaf))
			continue;
		if (pipeline->kind != PIPELINE_JOIN && (!IsA(leaf, Var) || ((Var *) leaf)->varattno <= 0))
			return false;

		/* The plan's references could not tell two nullings of one column apart. */
		foreach(known, *outputs)
			if (is_same_column(lfirst(known), leaf))
				return false;
		*outputs = lappend(*outputs, leaf);
	}
	return true;
}

/* Returns why it is not worth returning the rows of a pipeline that has no join, or NULL. */
static const char *
why_scan_is_useless(const Pipeline *scan, const Ordering *ordering)
{
	if (ordering != NULL)
		return NULL;

	/* SQL promises no order, but much SQL counts on that of a series or a sorted subquery. */
	if (scan->kind == PIPELINE_SERIES ||
		(scan->kind == PIPELINE_SUBQUERY && pipeline_as(SubqueryPipeline, scan)->subquery->ordered))
		return "the device would not keep its rows in their order";

	/* Rows that the device would only hand back come faster from where they are. */
	if (scan->conditions != NIL || relation_is_made_up(scan->root, scan->rel) ||
		(settings.force && scan->kind == PIPELINE_HEAP))
		return NULL;
	return "the device would only hand its rows back";
}

Path *
offer_pipeline(const Pipeline *pipeline, Path *native, bool is_top)
{
	GpuPath offer = {.is_whole_level = is_top && !IS_OTHER_REL(native->parent)};
	const char *useless;

	if (pipeline == NULL || !equal(native->pathtarget->exprs, pipeline->target))
		return NULL;
	if (is_top)
		offer.fast_start = rival_find_fast_start(pipeline, native);
	if (!settings.force && !notes_statement->has_ctes && offer.fast_start == NULL &&
		(!is_top || pipeline->root->query_pathkeys == NIL) &&
		settings.setup_cost + pipeline->cost >= cost_to_beat(pipeline, native))
	{
		notes_costs(pipeline, relation_cost_as_node(pipeline), cost_to_beat(pipeline, native));
		return NULL;
	}
	if (!find_outputs(pipeline, &offer.outputs))
		return NULL;
	if (is_top)
		offer.ordering = ordering_find(pipeline, offer.fast_start != NULL);
	if (pipeline->kind != PIPELINE_JOIN &&
		(useless = why_scan_is_useless(pipeline, offer.ordering)) != NULL)
	{
		notes_decline(pipeline, refusal_no_gain(useless));
		return NULL;
	}
	if (!unnest_allows_rows(pipeline))
		return NULL;
	return create_path(pipeline, offer, native, output_fetch_cost(pipeline, offer.outputs), is_top);
}

static void
improve_child(PlannerInfo *root, Path *parent, Path **child)
{
	Path *better = improve(root, *child);

	if (better == *child)
		return;
	parent->total_cost =
		Max(parent->total_cost + better->total_cost - (*child)->total_cost, better->total_cost);
	parent->startup_cost = Min(Max(parent->startup_cost, better->startup_cost), parent->total_cost);
	parent->parallel_safe = false;
	*child = better;
}

/* The same rows in any order: the path, or a copy in which the device does what it does better. */
static Path *
improve(PlannerInfo *root, Path *path)
{
	Path *gpu = NULL;
	JoinPath *join;
	size_t size;

	check_stack_depth();
	if (path->param_info != NULL)
		return path;

	if (IS_SIMPLE_REL(path->parent) || IS_JOIN_REL(path->parent))
		gpu = offer_pipeline(scan_best(root, path->parent), path, false);
	if (gpu != NULL)
		return gpu;

	if (IsA(path, HashPath))
		size = sizeof(HashPath);
	else if (IsA(path, MergePath))
		size = sizeof(MergePath);
	else if (IsA(path, NestPath))
		size = sizeof(NestPath);
	else
		return path;

	join = memcpy(palloc(size), path, size);
	if (join->outerjoinpath->pathkeys == NIL && !IsA(join->outerjoinpath, UniquePath))
		improve_child(root, &join->path, &join->outerjoinpath);

	/* A merge join that does not sort its inner side may go back in it. */
	if (join->innerjoinpath->pathkeys == NIL &&
		!(IsA(path, MergePath) && ((MergePath *) path)->innersortkeys == NIL) &&
		!IsA(join->innerjoinpath, UniquePath))
		improve_child(root, &join->path, &join->innerjoinpath);
	if (join->outerjoinpath == ((JoinPath *) path)->outerjoinpath &&
		join->innerjoinpath == ((JoinPath *) path)->innerjoinpath)
		return path;
	return &join->path;
}

/* A projection that changes nothing, and so leaves no node in the plan. */
static Path *
stand_in(Path *path)
{
	ProjectionPath *projection = makeNode(ProjectionPath);

	projection->path = *path;
	projection->path.type = T_ProjectionPath;
	projection->path.pathtype = T_Result;
	projection->subpath = path;
	projection->dummypp = true;
	return &projection->path;
}

/*
 * add_path() frees what it drops, now or later.  So the paths that may be in the
 * new one get a stand-in, and so does a GpuPath, which nesting.c has listed.
 */
void
offer_add(PlannerInfo *root, RelOptInfo *rel, Path *path, Path *native)
{
	ListCell *cell;

	if (settings.force)
	{
		rel->pathlist = list_make1(path_is_gpu(path) ? stand_in(path) : path);
		rel->partial_pathlist = NIL;
		return;
	}
	foreach(cell, rel->pathlist)
	{
		Path *old = lfirst(cell);

		if (old == native || (path_is_gpu(path) && rival_uses((GpuPath *) path, old)))
			lfirst(cell) = create_projection_path(root, old->parent, old, old->pathtarget);
	}
	add_path(rel, path_is_gpu(path) ? stand_in(path) : path);
}

void
offer_rows(PlannerInfo *root, RelOptInfo *rel)
{
	Path *serial = offer_find_native(rel);
	Path *path;

	if (serial == NULL)
		return;
	path = offer_pipeline(scan_best(root, rel), with_gather(root, rel, serial), true);
	if (path == NULL)
		path = improve(root, serial);
	if (path != serial)
		offer_add(root, rel, path, serial);
}

/*
 * For what it computes above a window or a sort, the planner asks for the columns within a key
 * such as "x % 3", which its own Agg takes from any row of the group.  The plan above reads the
 * key itself if the target has it too, so those columns may be nulls.  Returns false otherwise.
 */
static bool
add_unread_columns(PlannerInfo *root, List *target, List **outputs)
{
	List *keys = get_sortgrouplist_exprs(root->parse->groupClause, root->processed_tlist);
	int computed = list_length(*outputs);
	ListCell *cell;

	foreach(cell, target)
		if (IsA(lfirst(cell), Var) || IsA(lfirst(cell), PlaceHolderVar))
			*outputs = list_append_unique(*outputs, lfirst(cell));
	return list_length(*outputs) == computed || list_difference(keys, target) == NIL;
}

static Path *
groups_path(const AggPipeline *agg, Path *native)
{
	GpuPath offer = {.is_whole_level = true};
	ListCell *cell;

	if (agg == NULL)
		return NULL;
	offer.fast_start = rival_find_fast_start(&agg->base, native);
	if ((offer.ordering = ordering_find(&agg->base, offer.fast_start != NULL)) == NULL)
		offer.ordering = lists_find_ordering(agg);
	foreach(cell, agg->aggregation->columns)
		offer.outputs = lappend(offer.outputs, ((const GroupColumn *) lfirst(cell))->expr);
	if (!add_unread_columns(agg->base.root, native->pathtarget->exprs, &offer.outputs))
	{
		notes_decline(
			&agg->base,
			refusal_feature("computing with a group key's expression above a window or a sort",
							NULL));
		return NULL;
	}
	return create_path(&agg->base, offer, native, native->pathtarget->cost.per_tuple, true);
}

void
offer_groups(PlannerInfo *root, RelOptInfo *input, RelOptInfo *grouped)
{
	Path *native = cheapest_native(grouped);
	Path *path;

	if (native == NULL || native_is_overridden(grouped) ||
		(!settings.force && !notes_statement->has_ctes &&
		 native->total_cost <= settings.setup_cost))
		return;
	path = groups_path(aggregate_over_pipeline(root, input, grouped, true), native);
	if (path == NULL)
		path = groups_path(aggregate_over_plan(root, input, grouped), native);
	if (path != NULL)
		offer_add(root, grouped, path, native);
}

void
offer_windows(PlannerInfo *root, RelOptInfo *windowed)
{
	Path *native = cheapest_native(windowed);
	GpuPath offer = {.is_whole_level = true};
	const Pipeline *pipeline;
	List *columns;
	Path *path;

	if (native == NULL || native_is_overridden(windowed) ||
		(pipeline = level_windows(root)) == NULL ||
		!window_find_outputs(pipeline_as(WindowPipeline, pipeline), native->pathtarget->exprs,
							 &offer))
		return;
	columns = list_truncate(list_copy(offer.outputs),
							list_length(offer.outputs) - list_length(offer.computed_outputs));

	/* The planner leaves this relation without a target, whose width the costs need. */
	windowed->reltarget = native->pathtarget;
	offer.ordering = window_find_ordering(pipeline_as(WindowPipeline, pipeline));
	path = create_path(pipeline, offer, native,
					   native->pathtarget->cost.per_tuple + output_fetch_cost(pipeline, columns),
					   true);
	if (path != NULL)
		offer_add(root, windowed, path, native);
}
