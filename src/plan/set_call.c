/*
 * set_call.c
 *	  Whether a select list's set-returning function means what it would in LATERAL.
 *
 * It does if PostgreSQL calls it for each row of the FROM clause, and nothing at that query level
 * depends on the order of its results.  listed_set.c then makes a join of it.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"

#include "plan/set_call.h"

static bool
find_calls(Node *node, void *context)
{
	List **calls = context;

	if (node == NULL)
		return false;
	if ((IsA(node, FuncExpr) && ((FuncExpr *) node)->funcretset) ||
		(IsA(node, OpExpr) && ((OpExpr *) node)->opretset))
		*calls = list_append_unique(*calls, node);
	return expression_tree_walker(node, find_calls, context);
}

/* PostgreSQL makes the groups first, and then calls any such function that is not in their keys. */
static bool
are_keys(const PlannerInfo *root)
{
	const Query *query = root->parse;
	ListCell *cell;

	foreach(cell, root->processed_tlist)
	{
		const TargetEntry *entry = lfirst(cell);

		if (expression_returns_set((Node *) entry->expr) &&
			get_sortgroupref_clause_noerr(entry->ressortgroupref, query->groupClause) == NULL)
			return false;
	}
	return query->groupingSets == NIL;
}

FuncExpr *
set_call_find(const PlannerInfo *root)
{
	Query *query = root->parse;
	List *calls = NIL;
	FuncExpr *call;

	if (!query->hasTargetSRFs || query->hasWindowFuncs || query->hasDistinctOn)
		return NULL;
	find_calls((Node *) root->processed_tlist, &calls);
	if (list_length(calls) != 1 || !IsA(linitial(calls), FuncExpr))
		return NULL;
	call = linitial(calls);
	if (query->hasAggs || query->groupClause != NIL || query->groupingSets != NIL ||
		root->hasHavingQual)
		return are_keys(root) ? call : NULL;

	/* Which rows a LIMIT keeps, and how they are sorted, depends on the order within an array. */
	return query->distinctClause != NIL || (query->sortClause == NIL && !limit_needed(query))
			   ? call
			   : NULL;
}
