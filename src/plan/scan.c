/*
 * scan.c
 *	  The best pipeline for a relation.
 *
 * A base relation's pipeline is made when it is first asked for: a table's, a series',
 * or one that reads a subquery which level.c has recorded.  PostgreSQL turns most
 * UNION ALLs into a relation whose children are the arms, and that is put together
 * here from the children's own pipelines.  Join relations get theirs from join.c.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"

#include "plan/estimate.h"
#include "plan/exprs.h"
#include "plan/heap.h"
#include "plan/lower/lower.h"
#include "plan/native.h"
#include "plan/notes.h"
#include "plan/omission.h"
#include "plan/relation.h"
#include "plan/scan.h"
#include "plan/subquery.h"
#include "runtime/settings.h"

#define OTHER_FUNCTIONS "functions in FROM, other than a plain generate_series over integers"

const Pipeline *
scan_numbers(PlannerInfo *root, RelOptInfo *rel, int count)
{
	SeriesPipeline *series = palloc0(sizeof(SeriesPipeline));

	series->base = (Pipeline){.kind = PIPELINE_SERIES, .root = root, .rel = rel, .rows = count};
	series->bounds = list_make3(exprs_bigint(1), exprs_bigint(count), exprs_bigint(1));
	return &series->base;
}

static const Pipeline *
decline(const RelOptInfo *rel, const char *feature)
{
	notes_decline_rel(rel, refusal_feature(feature, NULL));
	return NULL;
}

static const Pipeline *
create_series(PlannerInfo *root, RelOptInfo *rel)
{
	const RangeTblEntry *rte = planner_rt_fetch(rel->relid, root);
	const FuncExpr *call = (FuncExpr *) linitial_node(RangeTblFunction, rte->functions)->funcexpr;
	SeriesPipeline *series = palloc0(sizeof(SeriesPipeline));

	if (list_length(rte->functions) > 1 || rte->funcordinality || !IsA(call, FuncExpr))
		return decline(rel, OTHER_FUNCTIONS);
	if (call->funcid == F_GENERATE_SERIES_INT4_INT4 || call->funcid == F_GENERATE_SERIES_INT8_INT8)
		series->bounds = lappend(list_copy(call->args), exprs_bigint(1));
	else if (call->funcid == F_GENERATE_SERIES_INT4_INT4_INT4 ||
			 call->funcid == F_GENERATE_SERIES_INT8_INT8_INT8)
		series->bounds = call->args;
	if (series->bounds == NIL || !lower_is_argument(root, (Expr *) series->bounds))
		return decline(rel, OTHER_FUNCTIONS);
	series->base = relation_start(PIPELINE_SERIES, root, rel);
	return relation_add_conditions(&series->base, rel->tuples) ? &series->base : NULL;
}

static const Pipeline *
create_subquery_scan(PlannerInfo *root, RelOptInfo *rel)
{
	const RelNotes *notes = notes_rel(rel);
	SubqueryPipeline *scan;

	if (notes->subquery == NULL)
		return NULL;
	estimate_subquery_scan(rel, notes->subquery, false);
	scan = subquery_scan(root, rel, notes->subquery, notes->cte);
	if (scan == NULL || !omission_suits_scan(scan) ||
		!relation_add_conditions(&scan->base, notes->subquery->rows))
		return NULL;
	return &scan->base;
}

/* Makes an arm that has those columns of a UNION ALL that the query needs. */
static Select *
create_arm(PlannerInfo *root, const AppendRelInfo *link, const Bitmapset *needed)
{
	RelOptInfo *child = root->simple_rel_array[link->child_relid];
	const Pipeline *pipeline =
		child->cheapest_total_path != NULL ? scan_as_input(root, child) : scan_best(root, child);
	List *exprs = NIL;
	Select *arm = NULL;
	ListCell *cell;

	foreach(cell, link->translated_vars)
		exprs = lappend(exprs, bms_is_member(foreach_current_index(cell) + 1, needed) ? lfirst(cell)
																					  : NULL);
	if (pipeline != NULL)
		arm = subquery_select(pipeline, exprs, false);

	/* If the device cannot compute this arm's columns, it can still take the other arms. */
	if (arm == NULL && (pipeline = relation_cpu_input(root, child, NULL)) != NULL)
		arm = subquery_select(pipeline, exprs, false);
	return arm;
}

/* The planner has already given each arm a copy of the conditions on the whole. */
static const Pipeline *
create_union(PlannerInfo *root, RelOptInfo *rel)
{
	Bitmapset *needed = NULL;
	List *arms = NIL;
	SubqueryPipeline *scan;
	ListCell *cell;

	notes_rel(rel)->subquery = NULL;
	foreach(cell, pull_var_clause((Node *) rel->reltarget->exprs, PVC_RECURSE_PLACEHOLDERS))
		needed = bms_add_member(needed, Max(lfirst_node(Var, cell)->varattno, 0));
	foreach(cell, root->append_rel_list)
	{
		const AppendRelInfo *link = lfirst(cell);
		RelOptInfo *child = root->simple_rel_array[link->child_relid];

		if (link->parent_relid != rel->relid || child == NULL || IS_DUMMY_REL(child))
			continue;
		arms = lappend(arms, create_arm(root, link, needed));
		if (llast(arms) == NULL)
			return NULL;
	}
	if (arms == NIL)
		return NULL;

	notes_rel(rel)->subquery = subquery_create(root, arms);
	estimate_subquery_scan(rel, notes_rel(rel)->subquery, true);
	scan = subquery_scan(root, rel, notes_rel(rel)->subquery, NULL);
	return relation_check_target(&scan->base) ? &scan->base : NULL;
}

static const Pipeline *
create_scan(PlannerInfo *root, RelOptInfo *rel)
{
	switch (rel->rtekind)
	{
		case RTE_RELATION:
			return settings.enable_scan && (enable_seqscan || settings.force)
					   ? heap_create_pipeline(root, rel)
					   : NULL;
		case RTE_FUNCTION:
			return settings.enable_scan ? create_series(root, rel) : NULL;
		case RTE_SUBQUERY:
		case RTE_CTE:
			return planner_rt_fetch(rel->relid, root)->inh ? create_union(root, rel)
														   : create_subquery_scan(root, rel);
		case RTE_TABLEFUNC:
			return decline(rel, "XMLTABLE or JSON_TABLE");
		default:
			notes_decline_rel(rel, refusal_no_gain("its rows are in the backend's memory"));
			return NULL;
	}
}

const Pipeline *
scan_best(PlannerInfo *root, RelOptInfo *rel)
{
	RelNotes *notes = notes_rel(rel);

	check_stack_depth();
	if (IS_DUMMY_REL(rel) || !bms_is_empty(rel->lateral_relids))
		return NULL;
	if ((rel->rtekind != RTE_RELATION || !IS_SIMPLE_REL(rel)) && native_is_overridden(rel))
		return decline(rel, "what another extension computes in its own way");

	/* A parent is first asked about before it has paths, to decide on offers for its partitions. */
	if (IS_SIMPLE_REL(rel) &&
		(!notes->scan_checked || (notes->checked_early && rel->cheapest_total_path != NULL)))
	{
		notes->scan_checked = true;
		notes->checked_early = rel->pathlist == NIL;
		notes->best = create_scan(root, rel);
	}
	return notes->best;
}

const Pipeline *
scan_as_input(PlannerInfo *root, RelOptInfo *rel)
{
	RelNotes *notes = notes_rel(rel);
	const Path *path = rel->cheapest_total_path;
	const Pipeline *best;

	if (notes->input != NULL || path == NULL || path->param_info != NULL)
		return notes->input;
	best = scan_best(root, rel);
	if (best != NULL && best->cpu_quals == NIL &&
		(settings.force || best->cost <= path->total_cost +
											 estimate_missed_cost(best->missed_rows) +
											 rel->rows * relation_row_cost(rel->reltarget)))
		notes->input = best;
	else
		notes->input = relation_cpu_input(root, rel, best);
	return notes->input;
}
