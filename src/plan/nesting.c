/*
 * nesting.c
 *	  Keeps the size of a plan linear in the depth to which GPU nodes are nested.
 *
 * A subquery below a GPU node is in the plan twice: it feeds the device, and it
 * is part of the fallback.  If both copies had GPU nodes with fallbacks of their
 * own, each level would double the plan.  So only the outermost of the nodes
 * that enclose other plans is complete:
 *
 * - Within its fallback, a GPU path is planned as PostgreSQL's path alone.
 * - Within its inputs, an enclosing GPU path is planned without a fallback.  On
 *	 trouble such a node makes the outermost one fall back; see exec/guard.c.
 *
 * Which path is the outermost is known only when the plan is made, and
 * PostgreSQL plans a custom path's children before it calls us.  So the children
 * include two empty marker paths, one before the inputs and one before the
 * fallback.  Planning a marker rewrites all other GPU paths in place, and they
 * are restored when the outermost node is finished.
 */
#include "postgres.h"

#include "optimizer/planmain.h"
#include "optimizer/tlist.h"

#include "plan/nesting.h"
#include "plan/notes.h"

typedef struct Marker
{
	CustomPath custom;
	GpuPath *owner;
	int input; /* for plan_input(): which of the owner's */
} Marker;

StaticAssertDecl(Max(sizeof(ProjectionPath), sizeof(AppendPath)) <= sizeof(CustomPath) &&
					 sizeof(IncrementalSortPath) <= sizeof(CustomPath),
				 "a projection, an append or a sort must fit in the place of a GPU path");

/* What planning an aggregate leaves in its level, and asserts not to find there. */
typedef struct GroupedLevel
{
	PlannerInfo *root;
	AttrNumber *grouping_map;
	List *minmax_aggs;
} GroupedLevel;

void
nesting_note_grouped_level(PlannerInfo *root)
{
	GroupedLevel *level = palloc0(sizeof(GroupedLevel));

	level->root = root;
	notes_statement->grouped_levels = lappend(notes_statement->grouped_levels, level);
}

/* Sets that aside so that the levels can be planned again, or puts it back if they were not. */
static void
set_aside_aggregates(bool put_back)
{
	ListCell *cell;

	foreach(cell, notes_statement->grouped_levels)
	{
		GroupedLevel *level = lfirst(cell);

		if (level->root->grouping_map != NULL)
			level->grouping_map = level->root->grouping_map;
		if (level->root->minmax_aggs != NIL)
			level->minmax_aggs = level->root->minmax_aggs;

		/* Planning min() or max() adds to this list, which an earlier plan may hold. */
		level->root->init_plans = list_copy(level->root->init_plans);
		level->root->grouping_map = put_back ? level->grouping_map : NULL;
		level->root->minmax_aggs = put_back ? level->minmax_aggs : NIL;
	}
}

static Plan *
drop_nested_fallbacks(PlannerInfo *root, RelOptInfo *rel, CustomPath *marker, List *tlist,
					  List *clauses, List *plans)
{
	ListCell *cell;

	set_aside_aggregates(false);
	foreach(cell, notes_statement->gpu_paths)
	{
		GpuPath *gpu = lfirst(cell);

		gpu->saved = gpu->custom;
		if (gpu != ((Marker *) marker)->owner && gpu->encloses_plans)
		{
			gpu->custom.custom_paths = list_truncate(list_copy_tail(gpu->custom.custom_paths, 1),
													 list_length(gpu->inputs));
			gpu->is_nested = true;
		}
	}
	return (Plan *) makeNode(CustomScan);
}

/*
 * Overwrites a GPU path with one that passes on its fallback's rows and leaves no node in the plan.
 * The path above takes a projection to be able to project, so it must be one only if that is true.
 */
static void
hide_path(GpuPath *gpu)
{
	Path path = gpu->custom.path;

	/* Under a Sort, a presorted fallback is quick only while the node stops it. */
	Path *native = gpu->presorted_share > 0 ? gpu->native : gpu->fallback;

	path.startup_cost = native->startup_cost;
	path.total_cost = native->total_cost;
	if (is_projection_capable_path(native) ||
		!equal(path.pathtarget->exprs, native->pathtarget->exprs))
	{
		path.type = T_ProjectionPath;
		path.pathtype = T_Result;
		*(ProjectionPath *) gpu = (ProjectionPath){.path = path, .subpath = native};
	}
	else if (IsA(native, SortPath) || IsA(native, IncrementalSortPath))
	{
		/* An Append cannot stand for a partition, as the planner would try to prune it. */
		memcpy(gpu, native, IsA(native, SortPath) ? sizeof(SortPath) : sizeof(IncrementalSortPath));
		gpu->custom.path.pathtarget = path.pathtarget;
	}
	else
	{
		path.type = T_AppendPath;
		path.pathtype = T_Append;
		path.pathkeys = NIL; /* or the Append would look for its keys in the select list */
		*(AppendPath *) gpu = (AppendPath){.path = path,
										   .subpaths = list_make1(native),
										   .first_partial_path = 1,
										   .limit_tuples = -1};
	}
}

static Plan *
hide_nested_paths(PlannerInfo *root, RelOptInfo *rel, CustomPath *marker, List *tlist,
				  List *clauses, List *plans)
{
	ListCell *cell;

	set_aside_aggregates(false);
	foreach(cell, notes_statement->gpu_paths)
		if (lfirst(cell) != ((Marker *) marker)->owner)
			hide_path(lfirst(cell));
	return (Plan *) makeNode(CustomScan);
}

/*
 * Plans an input, which may belong to a query level below the node's own.  PostgreSQL
 * would plan the path itself with the node's level.  The result only carries the plan.
 */
static Plan *
plan_input(PlannerInfo *node_root, RelOptInfo *rel, CustomPath *marker, List *tlist, List *clauses,
		   List *plans)
{
	const GpuPath *owner = ((Marker *) marker)->owner;
	PlannerInfo *root = ((Pipeline *) list_nth(owner->inputs, ((Marker *) marker)->input))->root;
	Path *path = list_nth(owner->input_paths, ((Marker *) marker)->input);
	PlannerInfo before = *root;
	CustomScan *carrier = makeNode(CustomScan);
	Plan *plan;

	/* create_plan() takes the plan to be the whole level's, with its select list and initplans. */
	root->processed_tlist = make_tlist_from_pathtarget(path->pathtarget);
	root->plan_params = NIL;
	plan = create_plan(root, path);
	plan->initPlan = NIL;
	root->processed_tlist = before.processed_tlist;
	root->plan_params = before.plan_params;
	root->curOuterRels = before.curOuterRels;
	root->curOuterParams = before.curOuterParams;

	carrier->custom_plans = list_make1(plan);
	return &carrier->scan.plan;
}

static const CustomPathMethods input_methods = {.CustomName = "GpuInput",
												.PlanCustomPath = plan_input};
static const CustomPathMethods before_inputs = {.CustomName = "GpuInputs",
												.PlanCustomPath = drop_nested_fallbacks};
static const CustomPathMethods before_fallback = {.CustomName = "GpuFallback",
												  .PlanCustomPath = hide_nested_paths};

static Path *
create_marker(GpuPath *owner, const CustomPathMethods *methods, int input)
{
	static RelOptInfo no_relation = {.type = T_RelOptInfo, .reloptkind = RELOPT_UPPER_REL};
	static PathTarget no_columns = {.type = T_PathTarget};
	Marker *marker = palloc0(sizeof(Marker));

	marker->custom.path = (Path){.type = T_CustomPath,
								 .pathtype = T_CustomScan,
								 .parent = &no_relation,
								 .pathtarget = &no_columns};
	marker->custom.methods = methods;
	marker->owner = owner;
	marker->input = input;
	return &marker->custom.path;
}

/* Gives a new path its children, which must already be in "input_paths" and "fallback". */
void
nesting_add_children(GpuPath *gpu, bool encloses_plans)
{
	List *children = NIL;

	Assert(encloses_plans || gpu->inputs == NIL);
	gpu->encloses_plans = encloses_plans;
	if (encloses_plans)
	{
		children = list_make1(create_marker(gpu, &before_inputs, 0));
		for (int i = 0; i < list_length(gpu->inputs); i++)
			children = lappend(children, create_marker(gpu, &input_methods, i));
		children = lappend(children, create_marker(gpu, &before_fallback, 0));
	}
	gpu->custom.custom_paths = lappend(children, gpu->fallback);
	notes_statement->gpu_paths = lappend(notes_statement->gpu_paths, gpu);
}

/*
 * Takes the plans of a path's children, and leaves those of its inputs.  Returns
 * the fallback's, or NULL if the node is to have none.
 */
Plan *
nesting_take_plans(const GpuPath *gpu, List **plans)
{
	Plan *fallback = gpu->is_nested ? NULL : llast(*plans);
	List *inputs = NIL;
	ListCell *cell;

	for (int i = 0; i < list_length(gpu->inputs); i++)
		inputs = list_concat(inputs,
							 list_nth_node(CustomScan, *plans, i + !gpu->is_nested)->custom_plans);
	*plans = inputs;
	if (gpu->is_nested || !gpu->encloses_plans)
		return fallback;

	set_aside_aggregates(true);
	foreach(cell, notes_statement->gpu_paths)
	{
		GpuPath *other = lfirst(cell);

		other->custom = other->saved;
		other->is_nested = false;
	}
	return fallback;
}
