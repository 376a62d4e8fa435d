/*
 * level.c
 *	  Recording query levels, so that the level above can take them in whole.
 *
 * PostgreSQL plans a view, a subquery or a WITH query that it cannot flatten as a level
 * of its own, before the level that reads it.  A level's record is a Subquery: its best
 * pipeline and its lowered select list.  That does not depend on which path won there,
 * since a small view is not worth a GPU node, but is worth fusing into one.
 *
 * Most statements are too small for the device, so a level is recorded only when one that
 * reads it proves large.  What the hooks skipped while it was planned is made up for then.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/planner.h"
#include "parser/parsetree.h"

#include "compat/compat.h"
#include "plan/aggregate.h"
#include "plan/aggregation.h"
#include "plan/cte.h"
#include "plan/eligible.h"
#include "plan/estimate.h"
#include "plan/level.h"
#include "plan/listed_set.h"
#include "plan/notes.h"
#include "plan/omission.h"
#include "plan/ordering.h"
#include "plan/scan.h"
#include "plan/set_call.h"
#include "plan/setop.h"
#include "plan/subquery.h"
#include "plan/window.h"
#include "runtime/settings.h"

void
level_defer_join(PlannerInfo *root, const JoinCandidate *candidate)
{
	LevelNotes *notes = notes_level(root);

	notes->deferred_joins = lappend(
		notes->deferred_joins, memcpy(palloc(sizeof(*candidate)), candidate, sizeof(*candidate)));
}

static PlannerInfo *
subplan_root(const PlannerInfo *root, int plan_id)
{
	return list_nth(root->glob->subroots, plan_id - 1);
}

/*
 * A scalar subquery over a WITH query must run in the same GPU node as the query's other
 * scans, or the WITH query would be computed twice.
 */
static void
record_scalar(PlannerInfo *root, SubPlan *initplan)
{
	PlannerInfo *subroot = subplan_root(root, initplan->plan_id);
	const Subquery *subquery;
	ScalarSubquery *scalar;

	if (initplan->subLinkType != EXPR_SUBLINK || !notes_level(subroot)->scans_cte ||
		notes_find_scalar(linitial_int(initplan->setParam)) != NULL ||
		(subquery = level_record(subroot)) == NULL ||
		refusal_exists(((const Select *) linitial(subquery->arms))->omission))
		return;
	scalar = palloc(sizeof(ScalarSubquery));
	*scalar = (ScalarSubquery){.scan = &subquery_scan(NULL, NULL, subquery, NULL)->base,
							   .initplan = initplan,
							   .plan_cost = planner_subplan_get_plan(root, initplan)->total_cost};
	notes_statement->scalars = lappend(notes_statement->scalars, scalar);
}

static void
record_relation(PlannerInfo *root, RelOptInfo *rel)
{
	const RangeTblEntry *rte = planner_rt_fetch(rel->relid, root);
	RelNotes *notes = notes_rel(rel);

	if (rte->rtekind == RTE_SUBQUERY && rel->subroot != NULL)
		notes->subquery = level_record(rel->subroot);
	else if (rte->rtekind == RTE_CTE && cte_note_scan(root, rel) != NULL &&
			 !notes->cte->definition->cterecursive)
		notes->subquery = notes->cte->subquery =
			level_record(subplan_root(root, notes->cte->plan_id));

	if (notes->subquery != NULL && (rte->security_barrier || notes->subquery->hides_rows))
		notes_level(root)->guarded_relids = bms_union(
			notes_level(root)->guarded_relids, bms_union(rel->relids, rel->top_parent_relids));
}

void
level_prepare(PlannerInfo *root)
{
	ListCell *cell;

	if (notes_level(root)->prepared)
		return;
	notes_level(root)->prepared = true;
	for (int relid = 1; relid < root->simple_rel_array_size; relid++)
	{
		RelOptInfo *rel = root->simple_rel_array[relid];

		if (rel != NULL && (rel->rtekind == RTE_SUBQUERY || rel->rtekind == RTE_CTE) &&
			IS_SIMPLE_REL(rel) && !IS_DUMMY_REL(rel))
			record_relation(root, rel);
	}

	/* The planner pushes conditions down, with the results of outer levels' subqueries in them. */
	for (PlannerInfo *level = root; level != NULL && notes_statement->has_ctes;
		 level = level->parent_root)
		foreach(cell, level->init_plans)
			record_scalar(level, lfirst(cell));
}

/* Returns what the level does that no pipeline can, or NULL. */
static const char *
find_problem(const PlannerInfo *root)
{
	Query *query = root->parse;

	if (query->commandType != CMD_SELECT)
		return "INSERT, UPDATE, DELETE or MERGE";
	if (query->hasTargetSRFs && set_call_find(root) == NULL)
		return LISTED_SET_OTHER_USE;
	return NULL;
}

/* Returns the relation that is the level's whole FROM clause, or NULL. */
static RelOptInfo *
whole_relation(PlannerInfo *root)
{
	int relid;

	if (bms_get_singleton_member(root->all_baserels, &relid))
		return root->simple_rel_array[relid];
	return root->all_baserels != NULL ? find_join_rel(root, compat_all_query_rels(root)) : NULL;
}

/* Returns the planner's stand-in for an empty FROM clause, if the level is just a select list. */
static RelOptInfo *
empty_relation(PlannerInfo *root)
{
	const FromExpr *from = root->parse->jointree;
	RelOptInfo *rel;

	if (root->all_baserels != NULL || from->quals != NULL || list_length(from->fromlist) != 1 ||
		!IsA(linitial(from->fromlist), RangeTblRef) || aggregation_has_groups(root))
		return NULL;
	rel = root->simple_rel_array[linitial_node(RangeTblRef, from->fromlist)->rtindex];
	return rel->rtekind == RTE_RESULT ? rel : NULL;
}

const Pipeline *
level_pipeline(PlannerInfo *root)
{
	RelOptInfo *input = empty_relation(root);
	ListCell *cell;

	if (input != NULL && !root->parse->hasTargetSRFs)
		return scan_numbers(root, input, 1);
	if ((input = whole_relation(root)) == NULL)
		return NULL;
	foreach(cell, notes_level(root)->deferred_joins)
		join_consider(root, lfirst(cell));

	if (!aggregation_has_groups(root) && !aggregation_is_distinct(root))
		return listed_set_rows(root, input);
	return (const Pipeline *) aggregate_over_pipeline(
		root, input,
		fetch_upper_rel(root, aggregation_has_groups(root) ? UPPERREL_GROUP_AGG : UPPERREL_DISTINCT,
						NULL),
		false);
}

const Pipeline *
level_windows(PlannerInfo *root)
{
	LevelNotes *notes = notes_level(root);
	const Pipeline *input;

	if (!notes->windows_checked && settings.enable_agg && (input = level_pipeline(root)) != NULL)
		notes->windows = window_over(input);
	notes->windows_checked = true;
	return notes->windows;
}

static Select *
record_select(PlannerInfo *root)
{
	const Pipeline *pipeline =
		root->parse->hasWindowFuncs ? level_windows(root) : level_pipeline(root);
	List *exprs = NIL;
	ListCell *cell;

	/* The entries that only ORDER BY needs come last, and may raise errors like the others. */
	foreach(cell, root->processed_tlist)
		exprs = lappend(exprs, lfirst_node(TargetEntry, cell)->expr);
	return pipeline != NULL ? subquery_select(pipeline, exprs, omission_is_allowed(root)) : NULL;
}

static Select *
record_set_operation(PlannerInfo *root)
{
	const Pipeline *pipeline =
		setop_pipeline(root, castNode(SetOperationStmt, root->parse->setOperations));

	return pipeline != NULL ? subquery_select(pipeline, pipeline->target, false) : NULL;
}

/* Returns false if the device cannot sort and cut the rows, or an index has them sooner. */
static bool
add_ordering(Subquery *subquery)
{
	const Path *planned =
		fetch_upper_rel(subquery->root, UPPERREL_FINAL, NULL)->cheapest_total_path;

	subquery->ordering = ordering_of_level(linitial(subquery->arms),
										   planned != NULL ? planned->pathtarget->width : 0);
	if (subquery->ordering == NULL)
		return false;
	subquery->extra_rows =
		Max(subquery->ordering->rows - (subquery->rows - subquery->extra_rows), 0);
	subquery->rows = subquery->ordering->rows;
	subquery->cost += subquery->ordering->cost;
	subquery->ordered = true;
	return settings.force || planned == NULL || notes_level(subquery->root)->scans_cte ||
		   subquery->cost < planned->total_cost + settings.setup_cost +
								estimate_missed_cost(subquery->missed_rows);
}

const Subquery *
level_record(PlannerInfo *root)
{
	LevelNotes *notes = notes_level(root);
	const char *problem;
	Select *select;
	Subquery *subquery;

	if (notes->recorded)
		return notes->subquery;
	notes->recorded = true;
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if ((problem = find_problem(root)) != NULL)
		notes_decline_step(root, STEP_RESULT, refusal_feature(problem, NULL));
	if (problem != NULL || !eligible_level(root))
		return NULL;

	level_prepare(root);
	select = root->parse->setOperations != NULL ? record_set_operation(root) : record_select(root);
	if (select == NULL)
		return NULL;
	subquery = subquery_create(root, list_make1(select));
	if (ordering_drops_rows(root) && !add_ordering(subquery))
		return NULL;
	subquery->hides_rows = root->qual_security_level > 0 || notes->guarded_relids != NULL;
	subquery->ordered |= root->parse->sortClause != NIL;
	notes->subquery = subquery;
	return subquery;
}
