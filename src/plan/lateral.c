/*
 * lateral.c
 *	  Subqueries, VALUES and series in LATERAL, as the inner side of a join.
 *
 * A subquery that ends in ORDER BY ... LIMIT becomes an ordinary inner side; see
 * lower/lateral_rows.c.
 *
 * One that aggregates without GROUP BY has at most one row for each outer row, so each column is in
 * effect a correlated scalar subquery.  The join's inner side is then a single row without columns.
 * The subquery's HAVING joins the ON clause, and its columns are expressions of the outer side.
 *
 * For VALUES, the inner side is a series that numbers its rows, and each column chooses by that:
 *
 *	  sale, LATERAL (VALUES (net), (tax)) v (amount)
 *
 * becomes a join with generate_series(1, 2) n, in which amount is
 *
 *	  CASE WHEN n < 2 THEN net ELSE tax END
 *
 * For generate_series(), see lateral_series.c.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/pathnode.h"
#include "parser/parsetree.h"

#include "plan/exprs.h"
#include "plan/lateral.h"
#include "plan/lateral_series.h"
#include "plan/notes.h"
#include "plan/scan.h"
#include "runtime/settings.h"

/* An output is copied to each place that reads it, so a chain of subqueries grows exponentially. */
#define MAX_OUTPUT_SIZE 1000

/* Counts the nodes that the output has once the columns of earlier such subqueries are bound. */
static int
output_size(PlannerInfo *root, IrExpr *output)
{
	int size = ir_size(output, MAX_OUTPUT_SIZE);
	ListCell *cell;

	foreach(cell, ir_find_all(list_make1(output), IR_COLUMN))
	{
		const IrColumn *column = &((const IrExpr *) lfirst(cell))->column;
		const Lateral *earlier = column->placeholder == NULL
									 ? notes_rel(root->simple_rel_array[column->relid])->lateral
									 : NULL;

		size += earlier != NULL ? earlier->output_size : 0;
	}
	return size;
}

static bool
returns_only_columns(const RelOptInfo *rel)
{
	ListCell *cell;

	foreach(cell, rel->reltarget->exprs)
		if (!IsA(lfirst(cell), Var) || lfirst_node(Var, cell)->varattno <= 0)
			return false;
	return true;
}

/* Returns an expression for each column of the VALUES, and sets the other fields that it needs. */
static List *
rewrite_values(Lowering *lowering, RelOptInfo *rel, Lateral *lateral)
{
	const RangeTblEntry *rte = planner_rt_fetch(rel->relid, lowering->root);
	int ncolumns = list_length(rte->coltypes);
	Expr *number =
		(Expr *) makeVar((int) rel->relid, (AttrNumber) (ncolumns + 1), INT8OID, -1, InvalidOid, 0);
	List *columns = NIL;
	ListCell *row;

	for (int i = 0; i < ncolumns; i++)
	{
		CaseExpr *choice = makeNode(CaseExpr);

		choice->casetype = list_nth_oid(rte->coltypes, i);
		choice->casecollid = list_nth_oid(rte->colcollations, i);
		foreach(row, rte->values_lists)
		{
			CaseWhen *when = makeNode(CaseWhen);

			when->expr = exprs_less(number, exprs_bigint(foreach_current_index(row) + 2));
			when->result = choice->defresult = list_nth(lfirst(row), i);
			lateral->checks = lappend(lateral->checks, lower_expr(lowering, when->result));
			if (lnext(rte->values_lists, row) != NULL)
				choice->args = lappend(choice->args, when);
		}
		columns = lappend(columns, choice->args != NIL ? &choice->xpr : choice->defresult);
	}
	if (lowering->usage.tables > 0)
		refusal_set_feature(&lowering->refusal, "a subquery within LATERAL VALUES");
	if (refusal_exists(lowering->refusal))
		return NIL;
	lateral->rows = scan_numbers(lowering->root, rel, list_length(rte->values_lists));
	return columns;
}

static List *
rewrite_columns(Lowering *lowering, RelOptInfo *rel, Expr **having, Lateral *lateral)
{
	if (rel->rtekind == RTE_VALUES)
		return rewrite_values(lowering, rel, lateral);
	if (rel->rtekind == RTE_FUNCTION)
		return lateral_series_rewrite(lowering, rel, lateral);
	return lower_decorrelate_lateral(lowering, rel, having, lateral);
}

static const Lateral *
create_lateral(PlannerInfo *root, RelOptInfo *rel)
{
	Lateral *lateral = palloc0(sizeof(Lateral));
	Lowering lowering = {.root = root};
	Expr *having = NULL;
	ListCell *cell;

	foreach(cell, rewrite_columns(&lowering, rel, &having, lateral))
	{
		IrExpr *output = lower_output(&lowering, lfirst(cell));

		/* The reader of such a column would not know that its dictionary has hidden values. */
		if (output != NULL && ir_is_coded(output) && notes_level(root)->guarded_relids != NULL)
			refusal_set_feature(&lowering.refusal,
								"text from a LATERAL subquery beside hidden rows");
		if (output != NULL)
			lateral->output_size = Max(lateral->output_size, output_size(root, output));
		lateral->outputs = lappend(lateral->outputs, output);
	}

	/* No message can show an expression that has the number of an inner row. */
	if (lateral->rows == NULL)
		lateral->checks = lateral->outputs;
	else if (rel->rtekind != RTE_SUBQUERY && refusal_exists(lowering.refusal))
		lowering.refusal = refusal_feature("these expressions in LATERAL", NULL);
	if (having != NULL)
		lateral->conditions = list_make1(lower_expr(&lowering, having));
	if (lateral->output_size > MAX_OUTPUT_SIZE)
		refusal_set_feature(&lowering.refusal, "an expression this large");
	if (!returns_only_columns(rel))
		refusal_set(&lowering.refusal, refusal_special_column(0));
	if (refusal_exists(lowering.refusal))
	{
		notes_decline_rel(rel, lowering.refusal);
		return NULL;
	}
	lateral->usage = lowering.usage;
	return lateral;
}

const Lateral *
lateral_find(PlannerInfo *root, RelOptInfo *rel, const RelOptInfo *outer)
{
	RelNotes *notes;

	if (rel->reloptkind != RELOPT_BASEREL || IS_DUMMY_REL(rel) ||
		(rel->rtekind == RTE_VALUES || lateral_series_call(root, rel) != NULL
			 ? bms_is_empty(rel->lateral_relids)
			 : rel->subroot == NULL || rel->subplan_params == NIL) ||
		!bms_is_subset(rel->lateral_relids, outer->relids) ||
		(!settings.force &&
		 outer->rows * rel->cheapest_total_path->total_cost <= settings.setup_cost))
		return NULL;
	notes = notes_rel(rel);
	if (!notes->lateral_checked)
		notes->lateral = create_lateral(root, rel);
	notes->lateral_checked = true;
	return notes->lateral;
}
