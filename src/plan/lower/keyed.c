/*
 * keyed.c
 *	  The tables that a correlated subquery becomes, in which the outer row is looked up.
 *
 * A table starts with its keys, and gets a column whenever the rewritten expression first reads
 * one.  When that expression is complete, the table is planned as a query of its own.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_clause.h"

#include "plan/domain.h"
#include "plan/exprs.h"
#include "plan/lower/internal.h"
#include "plan/lower/keyed.h"
#include "plan/notes.h"
#include "plan/relation.h"
#include "plan/subquery.h"
#include "runtime/settings.h"

/* Allowing for passes slows a kernel.  It is done if this many times the rows would not fit. */
#define ESTIMATE_MARGIN 16

/*
 * The table is grouped or cut by its keys, each in its own collation.  If that takes different
 * text to be equal, the comparison's collation must replace it.
 */
static Expr *
make_inner_key(Rewrite *rewrite, const Comparison *equality)
{
	Expr *key =
		text_comparable(&rewrite->lowering, equality->call, correlation_inner_operand(equality));
	Oid collation = exprCollation((Node *) key);

	if (!OidIsValid(collation) || text_is_deterministic(collation))
		return key;
	return (Expr *) makeRelabelType(key, exprType((Node *) key), exprTypmod((Node *) key),
									equality->call->inputcollid, COERCE_IMPLICIT_CAST);
}

KeyedTable *
keyed_add_table(Rewrite *rewrite, const List *equalities, bool grouped)
{
	KeyedTable *table = palloc(sizeof(KeyedTable));
	const ListCell *cell;

	*table = (KeyedTable){.rewrite = rewrite,
						  .number = list_length(notes_statement->correlated_tables),
						  .grouped = grouped};
	notes_statement->correlated_tables =
		lappend(notes_statement->correlated_tables, palloc0(sizeof(ScalarSubquery)));
	foreach(cell, rewrite->domain.values)
	{
		table->columns = lappend(table->columns, lfirst(cell));
		table->outer_keys = lappend(table->outer_keys,
									list_nth(rewrite->subplan->args, foreach_current_index(cell)));
		table->nulls_match = lappend_int(table->nulls_match, true);
	}
	foreach(cell, equalities)
	{
		const Comparison *equality = lfirst(cell);

		table->columns = lappend(table->columns, make_inner_key(rewrite, equality));
		table->outer_keys =
			lappend(table->outer_keys, text_comparable(&rewrite->lowering, equality->call,
													   correlation_outer_operand(equality)));
		table->nulls_match = lappend_int(table->nulls_match, equality->nulls_match);
	}
	rewrite->tables = lappend(rewrite->tables, table);
	return table;
}

/* Returns what "expr" is in the table's row for the outer row. */
Expr *
keyed_read_column(KeyedTable *table, Expr *expr)
{
	const Rewrite *rewrite = table->rewrite;
	SubPlan *read = makeNode(SubPlan);
	int column = list_length(table->outer_keys);

	while (column < list_length(table->columns) && !equal(list_nth(table->columns, column), expr))
		column++;
	if (column == list_length(table->columns))
		table->columns = lappend(table->columns, expr);

	read->subLinkType = EXPR_SUBLINK;
	read->plan_name = "subquery";
	read->firstColType = exprType((Node *) expr);
	read->firstColTypmod = exprTypmod((Node *) expr);
	read->firstColCollation = exprCollation((Node *) expr);
	read->setParam = list_make2_int(table->number, column);
	read->args = table->outer_keys;
	if (rewrite->gates == NIL)
		return &read->xpr;
	return exprs_choice(make_ands_explicit(rewrite->gates), &read->xpr, NULL);
}

static TargetEntry *
add_entry(Query *query, Expr *expr)
{
	query->targetList =
		lappend(query->targetList,
				makeTargetEntry(copyObject(expr), (AttrNumber) (list_length(query->targetList) + 1),
								NULL, false));
	return llast(query->targetList);
}

/*
 * ORDER BY ... LIMIT n is meant for each outer row.  So the table is sorted by its keys first, and
 * gets a DISTINCT ON them that keeps n rows.
 */
static void
keep_first_rows(Query *query, const KeyedTable *table, List *own_entries)
{
	ListCell *cell;

	foreach(cell, query->sortClause)
	{
		SortGroupClause *clause = lfirst(cell);
		Node *key = get_sortgroupclause_expr(clause, own_entries);

		clause->tleSortGroupRef = assignSortGroupRef(
			add_entry(query, (Expr *) correlation_substitute(key, &table->rewrite->domain)),
			query->targetList);
	}
	if (table->outer_keys == NIL)
		return;
	for (int key = 0; key < list_length(table->outer_keys); key++)
		query->distinctClause =
			lappend(query->distinctClause,
					domain_make_clause(
						query, list_nth(query->targetList, list_length(table->leading) + key)));
	query->sortClause = list_concat_copy(query->distinctClause, query->sortClause);
	query->hasDistinctOn = true;
	query->limitCount = NULL;
}

/* The subquery's own GROUP BY and its HAVING stay; a HAVING without one has moved outside. */
static Query *
make_table_query(const KeyedTable *table)
{
	Query *query = copyObject(table->rewrite->replan->query);
	List *own_entries = query->targetList;
	ListCell *cell;

	query->targetList = NIL;
	query->distinctClause = NIL;
	query->hasAggs = table->grouped;
	if (query->groupClause == NIL)
		query->havingQual = NULL;
	foreach(cell, list_concat_copy(table->leading, table->columns))
		add_entry(query, lfirst(cell));
	foreach(cell, query->groupClause)
		add_entry(query, (Expr *) get_sortgroupclause_expr(lfirst(cell), own_entries))
			->ressortgroupref = lfirst_node(SortGroupClause, cell)->tleSortGroupRef;
	for (int key = 0; table->grouped && key < list_length(table->outer_keys); key++)
		domain_group_by(query, list_nth(query->targetList, list_length(table->leading) + key));
	if (query->sortClause != NIL)
		keep_first_rows(query, table, own_entries);
	return query;
}

static int
nesting_depth(const Pipeline *scan)
{
	int depth = 0;
	ListCell *pipeline;
	ListCell *cell;

	foreach(pipeline, pipeline_flatten(scan, false))
		foreach(cell, ((const Pipeline *) lfirst(pipeline))->scalars)
			depth = Max(depth, ((const ScalarSubquery *) lfirst(cell))->depth);
	return depth + 1;
}

void
keyed_plan_table(const KeyedTable *table)
{
	Rewrite *rewrite = table->rewrite;
	Lowering *lowering = &rewrite->lowering;
	ScalarSubquery *planned = list_nth(notes_statement->correlated_tables, table->number);
	int width = list_length(table->columns) * (int) sizeof(int64);
	const Subquery *subquery;
	ListCell *cell;

	/*
	 * A table that nothing reads would not be in the plan.  The subquery's initplans would then be
	 * missing too, and no error in its rows would be raised.
	 */
	if (table->leading == NIL && list_length(table->columns) == list_length(table->outer_keys))
		correlation_refuse(rewrite,
						   "a correlated subquery whose result does not depend on its rows");
	foreach(cell, table->columns)
		lower_type(lowering, lfirst(cell));
	if (refusal_exists(lowering->refusal))
		return;
	subquery = replan_record(rewrite->replan, make_table_query(table), &lowering->refusal);
	if (subquery == NULL)
		return;
	if (rewrite->needs_domain && !settings.force && subquery->cost > rewrite->cost_limit)
		refusal_set(
			&lowering->refusal,
			refusal_rule("the subquery is estimated to cost less if it runs for each row", NULL));
	planned->scan = &subquery_scan(NULL, NULL, subquery, NULL)->base;
	planned->nulls_match = table->nulls_match;
	planned->depth = nesting_depth(planned->scan);
	if (planned->depth > KEYED_MAX_DEPTH)
		correlation_refuse(rewrite, KEYED_TOO_DEEP);

	planned->passes = relation_table_passes(subquery->rows, width);
	planned->is_large = relation_table_passes(ESTIMATE_MARGIN * subquery->rows, width) > 1;
}

/*
 * PostgreSQL's own scalar subplans set no parameters.  So in a node that keyed_read_column() has
 * made, that list has the numbers of the table and of the column.
 */
ScalarSubquery *
keyed_find_column(const SubPlan *subplan, int *column)
{
	if (subplan->subLinkType != EXPR_SUBLINK || subplan->setParam == NIL)
		return NULL;
	*column = lsecond_int(subplan->setParam);
	return list_nth(notes_statement->correlated_tables, linitial_int(subplan->setParam));
}
