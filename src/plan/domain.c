/*
 * domain.c
 *	  Joining a correlated subquery with all the values that the outer row may have.
 *
 * A subquery that does more with the outer row than to equate it has no keys to be grouped by.
 * It gets them from the "domain", the distinct values of the outer columns that it uses
 * (Neumann and Kemper, "Unnesting Arbitrary Queries"):
 *
 *	  SELECT count(*) FROM sale x WHERE x.shop = s.shop AND x.day < s.day
 *
 * is computed for all outer rows at once as
 *
 *	  SELECT d.shop, d.day, count(*) FROM sale x, (SELECT shop, day FROM sale GROUP BY 1, 2) d
 *	  WHERE x.shop = d.shop AND x.day < d.day GROUP BY 1, 2
 *
 * Values that no outer row has change no result.  So the domain is read from the outer table under
 * that table's own conditions, and not from the result of the outer query's joins.  That table may
 * be within a subquery that passes the columns on, whatever rows it drops.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_clause.h"
#include "parser/parse_oper.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/selfuncs.h"

#include "compat/compat.h"
#include "plan/domain.h"

/* A domain with more values than this for each outer row counts as mostly unused. */
#define MAX_VALUES_PER_ROW 10

/* An outer join would give the columns nulls that the table does not have. */
static bool
is_null_extended(const PlannerInfo *root, int relid)
{
	ListCell *cell;

	foreach(cell, root->join_info_list)
	{
		const SpecialJoinInfo *join = lfirst(cell);

		if ((join->jointype != JOIN_SEMI && bms_is_member(relid, join->syn_righthand)) ||
			(join->jointype == JOIN_FULL && bms_is_member(relid, join->syn_lefthand)))
			return true;
	}
	return false;
}

/* Returns the relation of which all the values are columns, and never made null; or NULL. */
static const RelOptInfo *
find_relation(PlannerInfo *root, const List *values)
{
	const Var *first = values != NIL ? linitial(values) : NULL;
	const RelOptInfo *rel;
	const ListCell *cell;

	foreach(cell, values)
		if (!IsA(lfirst(cell), Var) || lfirst_node(Var, cell)->varno != first->varno ||
			lfirst_node(Var, cell)->varattno <= 0)
			return NULL;
	if (first == NULL || IS_SPECIAL_VARNO(first->varno) || is_null_extended(root, first->varno))
		return NULL;
	rel = root->simple_rel_array[first->varno];
	return rel != NULL && rel->reloptkind == RELOPT_BASEREL ? rel : NULL;
}

static bool
is_plain_table(const RangeTblEntry *rte)
{
	return rte->rtekind == RTE_RELATION && rte->relkind != RELKIND_FOREIGN_TABLE &&
		   rte->securityQuals == NIL && rte->tablesample == NULL;
}

/* Does each row of the subquery have its plain columns from one row of the level's FROM clause? */
static bool
passes_columns_on(const RelOptInfo *rel, const RangeTblEntry *rte)
{
	return rte->rtekind == RTE_SUBQUERY && rel->subroot != NULL && !rte->security_barrier &&
		   rel->subroot->parse->setOperations == NULL && rel->subroot->parse->groupingSets == NIL;
}

bool
domain_find(PlannerInfo *root, List *values, Domain *domain)
{
	const RelOptInfo *rel = find_relation(root, values);

	domain->outer_rows = rel != NULL ? rel->rows : 0;
	while (rel != NULL && passes_columns_on(rel, planner_rt_fetch(rel->relid, root)))
	{
		List *below = NIL;
		ListCell *cell;

		root = rel->subroot;
		foreach(cell, values)
			below = lappend(
				below,
				get_tle_by_resno(root->processed_tlist, lfirst_node(Var, cell)->varattno)->expr);
		values = below;
		rel = find_relation(root, values);
	}
	*domain = (Domain){root, rel, values, domain->outer_rows};
	return rel != NULL && is_plain_table(planner_rt_fetch(rel->relid, root));
}

bool
domain_is_mostly_unused(const Domain *domain)
{
	double most = domain->outer_rows * MAX_VALUES_PER_ROW;

	return domain->table->rows > most &&
		   estimate_num_groups(domain->root, domain->columns, domain->table->rows, NULL, NULL) >
			   most;
}

/* Finds what has a meaning only in the query level that it was planned in. */
static bool
is_bound_to_level(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	return IsA(node, SubPlan) || IsA(node, PlaceHolderVar) ||
		   (IsA(node, Param) && ((Param *) node)->paramkind != PARAM_EXTERN) ||
		   expression_tree_walker(node, is_bound_to_level, NULL);
}

/* A row that fails one of these is dropped, whatever the subquery yields for it. */
static Node *
copy_conditions(const RelOptInfo *table)
{
	List *conditions = NIL;
	ListCell *cell;

	foreach(cell, table->baserestrictinfo)
	{
		Node *clause = (Node *) lfirst_node(RestrictInfo, cell)->clause;

		if (!is_bound_to_level(clause, NULL) && !contain_mutable_functions(clause))
			conditions = lappend(conditions, copyObject(clause));
	}
	ChangeVarNodes((Node *) conditions, (int) table->relid, 1, 0);
	return conditions != NIL ? (Node *) make_ands_explicit(conditions) : NULL;
}

static RangeTblRef *
add_entry(Query *query, RangeTblEntry *rte)
{
	RangeTblRef *reference = makeNode(RangeTblRef);

	query->rtable = lappend(query->rtable, rte);
	reference->rtindex = list_length(query->rtable);
	return reference;
}

SortGroupClause *
domain_make_clause(Query *query, TargetEntry *entry)
{
	SortGroupClause *clause = makeNode(SortGroupClause);

	clause->tleSortGroupRef = assignSortGroupRef(entry, query->targetList);
	get_sort_group_operators(exprType((Node *) entry->expr), false, true, false, &clause->sortop,
							 &clause->eqop, NULL, &clause->hashable);
	return clause;
}

void
domain_group_by(Query *query, TargetEntry *entry)
{
	query->groupClause = lappend(query->groupClause, domain_make_clause(query, entry));
}

List *
domain_add(Query *query, const Domain *source)
{
	RangeTblEntry *scanned = copyObject(planner_rt_fetch(source->table->relid, source->root));
	RangeTblEntry *rte = makeNode(RangeTblEntry);
	Query *domain = makeNode(Query);
	RangeTblRef *reference = add_entry(query, rte);
	List *columns = NIL;
	const ListCell *cell;

	domain->commandType = CMD_SELECT;
	domain->jointree =
		makeFromExpr(list_make1(add_entry(domain, scanned)), copy_conditions(source->table));
	compat_copy_permissions(domain, source->root->parse, scanned);
	rte->rtekind = RTE_SUBQUERY;
	rte->subquery = domain;
	rte->eref = makeAlias("outer_values", NIL);
	foreach(cell, source->columns)
	{
		const Var *value = lfirst(cell);
		String *name = list_nth(scanned->eref->colnames, value->varattno - 1);
		TargetEntry *entry =
			makeTargetEntry((Expr *) makeVar(1, value->varattno, value->vartype, value->vartypmod,
											 value->varcollid, 0),
							(AttrNumber) (foreach_current_index(cell) + 1), strVal(name), false);

		domain->targetList = lappend(domain->targetList, entry);
		domain_group_by(domain, entry);
		rte->eref->colnames = lappend(rte->eref->colnames, name);
		columns = lappend(columns, makeVarFromTargetEntry(reference->rtindex, entry));
	}
	query->jointree = makeFromExpr(list_make2(query->jointree, reference), NULL);
	return columns;
}
