/*
 * select_list.c
 *	  Computing the correlated subqueries of a select list on the device.
 *
 * A GPU node returns columns, from which the backend computes the select list, and would run such
 * a subquery for each row.  So the level is offered once more when its paths are final, as the scan
 * of a made-up relation that has the finished entries for columns:
 *
 *	  SELECT md5(name), (SELECT count(*) FROM sale WHERE shop = s.id) FROM shop s
 *
 * is planned as
 *
 *	  SELECT md5(name), n FROM (SELECT name, (SELECT count(*) ...) n FROM shop s) "select list"
 *
 * Only whole entries move, so the fallback evaluates a subquery just where the query would.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"

#include "plan/eligible.h"
#include "plan/level.h"
#include "plan/notes.h"
#include "plan/offer.h"
#include "plan/rename.h"
#include "plan/select_list.h"
#include "plan/subquery.h"

typedef struct Columns
{
	List *exprs;
	List *vars; /* of the made-up relation */
} Columns;

static bool
is_correlated(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	return (IsA(node, SubPlan) && ((SubPlan *) node)->args != NIL) ||
		   expression_tree_walker(node, is_correlated, NULL);
}

bool
select_list_is_correlated(const PlannerInfo *root)
{
	return root->parse->hasSubLinks && is_correlated((Node *) root->processed_tlist, NULL);
}

static Node *
insert_columns(Node *node, void *context)
{
	const Columns *columns = context;
	ListCell *expr;
	ListCell *var;

	forboth(expr, columns->exprs, var, columns->vars)
	{
		if (equal(node, lfirst(expr)))
			return lfirst(var);
	}
	return expression_tree_mutator(node, insert_columns, context);
}

/* Above a plain projection, the backend goes on computing whatever has no correlated subquery. */
static PathTarget *
choose_columns(PlannerInfo *root, const Pipeline *pipeline, const Path *native)
{
	PathTarget *target = create_empty_pathtarget();
	ListCell *cell;

	if (!IsA(native, ProjectionPath) || pipeline->kind == PIPELINE_AGG)
		return native->pathtarget;
	foreach(cell, native->pathtarget->exprs)
	{
		Node *entry = lfirst(cell);

		if (is_correlated(entry, NULL) &&
			subquery_select(pipeline, list_make1(entry), false) != NULL)
			add_new_column_to_pathtarget(target, (Expr *) entry);
		else
			add_new_columns_to_pathtarget(target, pull_var_clause(entry, PVC_INCLUDE_PLACEHOLDERS));
	}
	return set_pathtarget_cost_width(root, target);
}

static const char *
name_column(const PlannerInfo *root, Expr *expr)
{
	const TargetEntry *entry = tlist_member(expr, root->processed_tlist);

	if (IsA(expr, Var))
		return get_rte_attribute_name(planner_rt_fetch(((Var *) expr)->varno, root),
									  ((Var *) expr)->varattno);
	return entry != NULL && entry->resname != NULL ? entry->resname : "?column?";
}

static const Pipeline *
scan_columns(PlannerInfo *root, Select *select, List *exprs)
{
	List *entries = NIL;
	ListCell *cell;

	foreach(cell, exprs)
		entries =
			lappend(entries, makeTargetEntry(lfirst(cell), 0,
											 pstrdup(name_column(root, lfirst(cell))), false));
	return subquery_make_up(root, "select list", list_make1(select), entries);
}

/* "native" computes the select list from the level's scan, join or groups.  May return NULL. */
static Path *
entries_path(PlannerInfo *root, const Pipeline *pipeline, Path *native)
{
	PathTarget *computed = choose_columns(root, pipeline, native);
	Select *select = is_correlated((Node *) computed->exprs, NULL)
						 ? subquery_select(pipeline, computed->exprs, false)
						 : NULL;
	const Pipeline *scan = select != NULL ? scan_columns(root, select, computed->exprs) : NULL;
	Columns columns = {computed->exprs, scan != NULL ? scan->target : NIL};
	PathTarget *rest = copy_pathtarget(native->pathtarget);
	Path *path = native;

	/* An index may have given PostgreSQL's path the query's order. */
	bool is_sorted =
		root->sort_pathkeys != NIL && pathkeys_contained_in(root->sort_pathkeys, native->pathkeys);

	/* Volatile functions must be called in that order, which is restored only afterwards. */
	if (scan == NULL || (is_sorted && eligible_is_volatile(root, (Node *) rest->exprs)))
		return NULL;
	if (computed != native->pathtarget)
		path = (Path *) create_projection_path(root, native->parent, native, computed);
	path = rename_offer(scan, path,
						(List *) insert_columns((Node *) root->processed_tlist, &columns), true);
	if (path == NULL)
		return NULL;
	rest->exprs = (List *) insert_columns((Node *) rest->exprs, &columns);
	path = (Path *) create_projection_path(root, scan->rel, path,
										   set_pathtarget_cost_width(root, rest));
	path = rename_back(path, native);
	if (is_sorted)
		path = (Path *) create_sort_path(root, native->parent, path, root->sort_pathkeys, -1);
	return path;
}

/* Copies a node that may stand above the select list, and sets "child".  Else returns NULL. */
static Path *
copy_parent(const Path *path, Path ***child)
{
	static const struct
	{
		NodeTag tag;
		size_t size;
		size_t child;
	} kinds[] = {{T_SortPath, sizeof(SortPath), offsetof(SortPath, subpath)},
				 {T_ProjectionPath, sizeof(ProjectionPath), offsetof(ProjectionPath, subpath)},
				 {T_LimitPath, sizeof(LimitPath), offsetof(LimitPath, subpath)},
				 {T_ModifyTablePath, sizeof(ModifyTablePath), offsetof(ModifyTablePath, subpath)}};

	for (size_t i = 0; i < lengthof(kinds); i++)
	{
		char *copy;

		if (nodeTag(path) != kinds[i].tag)
			continue;
		copy = memcpy(palloc(kinds[i].size), path, kinds[i].size);
		*child = (Path **) (copy + kinds[i].child);
		return (Path *) copy;
	}
	return NULL;
}

/*
 * Returns a copy of the path with a GPU node for the select list, or NULL.  Under a LIMIT without a
 * Sort between, PostgreSQL runs the subqueries for only a few rows.
 */
static Path *
improve(PlannerInfo *root, const Pipeline *pipeline, Path *path, bool reads_all)
{
	Path **child;
	Path *copy;
	Path *better;
	Cost saved;

	if (path->parent == pipeline->rel)
		return reads_all ? entries_path(root, pipeline, path) : NULL;
	if ((copy = copy_parent(path, &child)) == NULL)
		return NULL;
	better = improve(root, pipeline, *child,
					 IsA(path, SortPath) || (reads_all && !IsA(path, LimitPath)));
	if (better == NULL)
		return NULL;
	saved = (*child)->total_cost - better->total_cost;
	copy->total_cost = Max(copy->total_cost - saved, better->startup_cost);
	copy->startup_cost = Max(copy->startup_cost - saved, better->startup_cost);
	copy->parallel_safe = false;
	*child = better;
	return copy;
}

void
select_list_offer(PlannerInfo *root, RelOptInfo *final)
{
	const Query *query = root->parse;
	Path *native = offer_find_native(final);
	const Pipeline *pipeline;
	Path *path;

	/*
	 * A path that finds min() in an index cannot be a fallback, and WHERE CURRENT OF needs a
	 * scan.
	 */
	if (native == NULL || query->hasWindowFuncs || query->hasTargetSRFs ||
		query->distinctClause != NIL || root->minmax_aggs != NIL ||
		(notes_statement->cursor_options & CURSOR_OPT_FAST_PLAN))
		return;
	pipeline = level_pipeline(root);
	if (pipeline != NULL && (path = improve(root, pipeline, native, true)) != NULL)
		offer_add(root, final, path, native);
}
