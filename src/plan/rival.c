/*
 * rival.c
 *	  Finds the path that PostgreSQL would really take, at the top of a query level.
 *
 * A GPU node can only be as fast as PostgreSQL if its fallback is.  But for
 *
 *	  SELECT * FROM t WHERE id > $1 ORDER BY id LIMIT 10
 *
 * PostgreSQL does not take the cheapest way to all rows: it takes an index that has them in order,
 * and stops after ten.  The fallback therefore becomes that index scan, from which the node takes
 * only the rows that the LIMIT needs.  A node that sorts its own rows needs a fallback with the
 * same order in any case.
 *
 * Such a "fast-start" path is costed as if the rows that pass its conditions were spread evenly.
 * If they all come late, or there are none, it reads the whole table instead.  A GPU node around
 * it costs little when that guess is right, since the fallback then wins its head start.
 */
#include "postgres.h"

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "tcop/pquery.h"
#include "utils/selfuncs.h"

#include "plan/eligible.h"
#include "plan/notes.h"
#include "plan/ordering.h"
#include "plan/rival.h"
#include "runtime/settings.h"

/* A scan whose filter keeps this share of the rows is taken to find the first ones soon. */
#define PREDICTABLE_SHARE 0.5

/* The planner finds min() and max() in an index by rewriting the plan above, too. */
static bool
prefers_min_max(const RelOptInfo *rel, Path *cheapest)
{
	const ListCell *cell;

	foreach(cell, rel->pathlist)
		if (IsA(lfirst(cell), MinMaxAggPath) &&
			compare_path_costs(lfirst(cell), cheapest, TOTAL_COST) < 0)
			return true;
	return false;
}

/* The Sort above computes its keys anew, so a fallback cannot sort by a volatile one. */
static bool
has_volatile_key(PlannerInfo *root)
{
	return eligible_is_volatile(
		root, (Node *) get_sortgrouplist_exprs(root->parse->sortClause, root->processed_tlist));
}

/* Returns the path with its rows in that order, if it needs no full sort for that; else NULL. */
static Path *
presorted(PlannerInfo *root, Path *path, List *order)
{
	int sorted_keys;

	if (path->param_info != NULL || IsA(path, MinMaxAggPath))
		return NULL;
	if (pathkeys_count_contained_in(order, path->pathkeys, &sorted_keys))
		return path;
	if (sorted_keys == 0 || !enable_incremental_sort || has_volatile_key(root))
		return NULL;
	return (Path *) create_incremental_sort_path(root, path->parent, path, order, sorted_keys,
												 root->limit_tuples);
}

static bool
can_sort_in_workers(PlannerInfo *root, RelOptInfo *rel, List *order)
{
	ListCell *cell;

	if (IS_UPPER_REL(rel) || !rel->consider_parallel || rel->partial_pathlist == NIL)
		return false;
	foreach(cell, order)
		if (!relation_can_be_sorted_early(root, rel, lfirst_node(PathKey, cell)->pk_eclass, true))
			return false;
	return true;
}

static Path *
gather_merge(PlannerInfo *root, Path *partial)
{
	return (Path *) create_gather_merge_path(root, partial->parent, partial, partial->pathtarget,
											 partial->pathkeys, NULL,
											 &(double){partial->parent->rows});
}

/*
 * The planner gathers the workers' rows of a level's last scan or join only after the offer, and
 * for min() and max() not at all.  Returns the relation's paths, and those that will merge rows.
 */
static List *
with_gather_merges(PlannerInfo *root, RelOptInfo *rel, List *order)
{
	List *paths = list_copy(rel->pathlist);
	ListCell *cell;

	if (!rel->consider_parallel ||
		(rel->reloptkind != RELOPT_BASEREL && rel->reloptkind != RELOPT_JOINREL) ||
		ordering_stands_for_min_max(root))
		return paths;
	foreach(cell, rel->partial_pathlist)
	{
		Path *partial = lfirst(cell);
		Path *sorted = partial->pathkeys != NIL ? presorted(root, partial, order) : NULL;

		if (sorted != NULL)
			paths = lappend(paths, gather_merge(root, partial));
		if (sorted != NULL && sorted != partial && can_sort_in_workers(root, rel, order))
			paths = lappend(paths, gather_merge(root, sorted));
	}
	return paths;
}

/* Returns the best path for a share of the rows in that order, or NULL if it is "cheapest". */
static Path *
find_best(PlannerInfo *root, RelOptInfo *rel, Path *cheapest, List *order, double share)
{
	Path *best = NULL;
	Path *to_beat = cheapest;
	const ListCell *cell;

	if (!pathkeys_contained_in(order, cheapest->pathkeys))
		to_beat =
			(Path *) create_sort_path(root, cheapest->parent, cheapest, order, root->limit_tuples);
	else if (order != NIL)
		best = cheapest;
	foreach(cell, with_gather_merges(root, rel, order))
	{
		Path *path = presorted(root, lfirst(cell), order);

		if (path != NULL && compare_fractional_path_costs(path, to_beat, share) < 0)
			best = to_beat = path;
	}
	return best;
}

/* Returns a path on which parallel workers sort the rows, or NULL. */
static Path *
sort_in_workers(PlannerInfo *root, const Path *native, List *order, double limit)
{
	RelOptInfo *rel = native->parent;
	Path *sort;

	if (!can_sort_in_workers(root, rel, order))
		return NULL;
	sort = (Path *) create_sort_path(root, rel, linitial(rel->partial_pathlist), order, limit);
	return gather_merge(root, sort);
}

Path *
rival_sort(PlannerInfo *root, Path *native, const Ordering *ordering)
{
	List *order = ordering->pathkeys;
	double limit = ordering->cut.rows_per_run > 0 ? -1 : root->limit_tuples;
	double share = limit > 0 ? limit / native->rows : 0;
	Path *serial;
	Path *parallel;

	if (pathkeys_contained_in(order, native->pathkeys))
		return native;
	serial = (Path *) create_sort_path(root, native->parent, native, order, limit);
	parallel = sort_in_workers(root, native, order, limit);
	return parallel != NULL && compare_fractional_path_costs(parallel, serial, share) < 0 ? parallel
																						  : serial;
}

/* Returns the share of the rows that the level is expected to read, or 0 for all. */
static double
wanted_share(const PlannerInfo *root, const Path *native)
{
	/* From 1 on, the planner's "fraction" is a number of rows. */
	return root->tuple_fraction >= 1 ? root->tuple_fraction / native->rows : root->tuple_fraction;
}

/* Likewise for the input of DISTINCT ON, whose LIMIT counts distinct keys. */
static double
wanted_distinct_share(PlannerInfo *root, const Path *native)
{
	List *keys = get_sortgrouplist_exprs(root->parse->distinctClause, root->processed_tlist);

	if (root->tuple_fraction < 1)
		return root->tuple_fraction;
	return root->tuple_fraction / estimate_num_groups(root, keys, native->rows, NULL, NULL);
}

static bool
has_plain_limit(const Query *query)
{
	return query->limitCount != NULL && query->limitOption == LIMIT_OPTION_COUNT;
}

/* Will the path make its first rows as soon as its cost says? */
static bool
is_predictable(const Path *path)
{
	if (IsA(path, ProjectionPath))
		return is_predictable(((const ProjectionPath *) path)->subpath);
	if (IsA(path, IncrementalSortPath))
		return is_predictable(((const SortPath *) path)->subpath);
	if (IsA(path, AggPath))
		return is_predictable(((const AggPath *) path)->subpath);
	if (IsA(path, GroupPath))
		return is_predictable(((const GroupPath *) path)->subpath);
	if (IsA(path, UpperUniquePath))
		return is_predictable(((const UpperUniquePath *) path)->subpath);
	if (IsA(path, IndexPath))
		return path->rows >= PREDICTABLE_SHARE * path->parent->tuples *
								 ((const IndexPath *) path)->indexselectivity;
	return path->pathtype == T_SeqScan && path->rows >= PREDICTABLE_SHARE * path->parent->tuples;
}

/* A head start takes some microseconds, which add up in a correlated subquery or in a function. */
static bool
may_run_in_loop(const PlannerInfo *root)
{
	for (const PlannerInfo *level = root->parent_root; level != NULL; level = level->parent_root)
		if (level->plan_params != NIL || level->hasRecursion)
			return true;

	/* gpujoin_advise() plans a query as if a client had sent it. */
	if (notes_statement->assumed_device != NULL)
		return false;

	/* A client's own query is planned before it has a portal.  Tests run theirs in functions. */
	return ActivePortal != NULL && ActivePortal->commandTag != CMDTAG_EXPLAIN &&
		   ActivePortal->commandTag != CMDTAG_EXECUTE && settings.debug_head_start < 0;
}

/* Within another node's input, a node that encloses plans itself would have no fallback. */
static bool
reads_only_tables(const Pipeline *top)
{
	ListCell *cell;

	foreach(cell, pipeline_flatten(top, false))
	{
		PipelineKind kind = ((const Pipeline *) lfirst(cell))->kind;

		if (kind != PIPELINE_HEAP && kind != PIPELINE_JOIN && kind != PIPELINE_AGG)
			return false;
	}
	return true;
}

Path *
rival_find_fast_start(const Pipeline *top, Path *native)
{
	PlannerInfo *root = top->root;
	List *order = root->sort_pathkeys;
	double share = wanted_share(root, native);
	Path *best;

	/* EXISTS asks for one row without a LIMIT.  A cursor's share is a mere guess. */
	if (settings.force || !settings.adaptive || !settings.fallback || share <= 0 || share > 1 ||
		!(has_plain_limit(root->parse) || (order == NIL && root->tuple_fraction >= 1)) ||
		IS_OTHER_REL(top->rel) || !ordering_keeps_rows(top) || may_run_in_loop(root) ||
		!reads_only_tables(top))
		return NULL;
	best = find_best(root, top->rel, native, order, share);
	if (best == NULL && order == NIL)
		best = native;
	if (best == NULL || is_predictable(best) ||
		!equal(best->pathtarget->exprs, native->pathtarget->exprs))
		return NULL;
	return best;
}

void
rival_undercut(GpuPath *offer, double factor)
{
	const PlannerInfo *root = offer->pipeline->root;
	const Path *fast_start = offer->fast_start;
	Path *path = &offer->custom.path;
	Cost startup = fast_start->startup_cost;
	Cost total = fast_start->total_cost;

	/* Of a node that sorts or cuts its rows, the planner expects all to be read. */
	if (root->sort_pathkeys != NIL || offer->ordering != NULL)
		startup = total = startup + wanted_share(root, fast_start) * (total - startup);
	path->startup_cost = Min(path->startup_cost, factor * startup);
	path->total_cost = Min(path->total_cost, factor * total);
}

bool
rival_choose(GpuPath *offer)
{
	PlannerInfo *root = offer->pipeline->root;
	RelOptInfo *rel = offer->pipeline->rel;
	double share = wanted_share(root, offer->native);
	List *order = offer->custom.path.pathkeys;
	Path *best;

	if (prefers_min_max(rel, offer->native))
		return false;
	if (!ordering_keeps_rows(offer->pipeline))
	{
		/* The order is that of DISTINCT ON, which any LIMIT comes after. */
		if (order == NIL)
			return true;
		share = wanted_distinct_share(root, offer->native);
		best = find_best(root, rel, offer->native, order, share);
		if (best != NULL && equal(best->pathtarget->exprs, offer->native->pathtarget->exprs))
			offer->fallback = best;
		return true;
	}

	if ((best = offer->fast_start) == NULL)
		best = find_best(root, rel, offer->native, root->sort_pathkeys, share);
	if (best == NULL || !equal(best->pathtarget->exprs, offer->native->pathtarget->exprs))
		return true;

	if (root->sort_pathkeys != NIL && share > 0 && share < 1)
	{
		if (has_plain_limit(root->parse))
			offer->presorted_share = share;
		else if (best->startup_cost < offer->custom.path.startup_cost)
			return false;
	}
	if (offer->presorted_share == 0 && order == NIL && IsA(best, IncrementalSortPath))
		best = ((IncrementalSortPath *) best)->spath.subpath;
	offer->fallback = best;
	return true;
}

bool
rival_uses(const GpuPath *offer, const Path *path)
{
	return offer->fallback == path ||
		   (IsA(offer->fallback, IncrementalSortPath) &&
			((const IncrementalSortPath *) offer->fallback)->spath.subpath == path);
}
