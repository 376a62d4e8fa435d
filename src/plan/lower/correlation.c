/*
 * correlation.c
 *	  Finding out how a correlated subquery depends on the outer row.
 *
 * Its equalities with the outer row become the keys of its tables, and its conditions on the outer
 * row alone are tested before a table is read.  A subquery that uses the outer row in other ways
 * gets its keys from a domain; see domain.c.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "plan/domain.h"
#include "plan/exprs.h"
#include "plan/lower/correlation.h"
#include "plan/lower/internal.h"
#include "runtime/settings.h"

Node *
correlation_substitute(Node *node, void *context)
{
	const Substitution *substitution = context;
	ListCell *id;
	ListCell *value;

	if (node == NULL || !IsA(node, Param) || ((Param *) node)->paramkind != PARAM_EXEC)
		return expression_tree_mutator(node, correlation_substitute, context);
	forboth(id, substitution->ids, value, substitution->values)
	{
		if (lfirst_int(id) == ((Param *) node)->paramid)
			return lfirst(value);
	}
	return node;
}

/* Returns a stand-in, so that the rewrite can go on. */
Expr *
correlation_refuse(Rewrite *rewrite, const char *feature)
{
	lower_refuse(&rewrite->lowering, feature);
	return exprs_bool(false);
}

Expr *
correlation_inner_operand(const Comparison *comparison)
{
	return list_nth(comparison->call->args, comparison->inner);
}

Expr *
correlation_outer_operand(const Comparison *comparison)
{
	return list_nth(comparison->call->args, 1 - comparison->inner);
}

/* Returns NULL unless the clause is a Comparison that the device has. */
Comparison *
correlation_find_comparison(const Rewrite *rewrite, Expr *clause)
{
	Comparison *comparison = palloc0(sizeof(Comparison));
	const OpExpr *call = lower_find_equality(clause, &comparison->nulls_match);
	const Operation *operation;

	if (call == NULL && IsA(clause, OpExpr))
		call = lower_widen((OpExpr *) clause);
	if (call == NULL || (operation = operations_find(call->opfuncid, WAY_KERNEL)) == NULL ||
		!(operation->traits & (TRAIT_EQUALITY | TRAIT_INEQUALITY | TRAIT_LESS | TRAIT_GREATER)))
		return NULL;
	comparison->call = call;
	comparison->inner = !contain_var_clause(linitial(call->args));
	comparison->traits = operation->traits;
	if (contain_var_clause((Node *) correlation_outer_operand(comparison)) ||
		replan_uses_outer_row(rewrite->replan, (Node *) correlation_inner_operand(comparison)))
		return NULL;
	return comparison;
}

/* Returns whether the subquery can do without a domain.  EXISTS may have one inequality. */
static bool
sort_conditions(Rewrite *rewrite)
{
	const Query *query = rewrite->replan->query;
	ListCell *cell;

	foreach(cell, rewrite->replan->conditions)
	{
		Comparison *comparison = correlation_find_comparison(rewrite, lfirst(cell));

		if (!contain_var_clause(lfirst(cell)))
			rewrite->gates = lappend(rewrite->gates, lfirst(cell));
		else if (comparison == NULL)
			return false;
		else if (comparison->traits & TRAIT_EQUALITY)
			rewrite->equalities = lappend(rewrite->equalities, comparison);
		else if (rewrite->subplan->subLinkType == EXISTS_SUBLINK && rewrite->inequality == NULL)
			rewrite->inequality = comparison;
		else
			return false;
	}
	if (replan_uses_outer_row(rewrite->replan, (Node *) get_sortgrouplist_exprs(query->sortClause,
																				query->targetList)))
		return false;
	return !replan_uses_outer_row(
		rewrite->replan,
		(Node *) pull_var_clause((Node *) list_make2(query->targetList, query->havingQual),
								 PVC_INCLUDE_AGGREGATES | PVC_INCLUDE_PLACEHOLDERS));
}

static bool
has_equality(const Rewrite *rewrite)
{
	ListCell *cell;

	foreach(cell, rewrite->replan->conditions)
	{
		const Comparison *comparison = correlation_find_comparison(rewrite, lfirst(cell));

		if (comparison != NULL && (comparison->traits & TRAIT_EQUALITY) &&
			contain_var_clause(lfirst(cell)))
			return true;
	}
	return false;
}

/* The conditions on the outer row become those of a join with the domain. */
static void
join_domain(Rewrite *rewrite)
{
	Replan *replan = rewrite->replan;
	List *values = rewrite->subplan->args;
	Domain domain;
	bool has_domain = domain_find(rewrite->lowering.root, values, &domain);
	ListCell *cell;

	rewrite->needs_domain = true;
	rewrite->equalities = rewrite->gates = NIL;
	rewrite->inequality = NULL;
	if (!has_domain)
		correlation_refuse(
			rewrite, "a subquery that is correlated other than by equalities, except with the "
					 "columns of one plain table");
	foreach(cell, values)
	{
		/* The domain must have each value itself, and not just one that is equal to it. */
		lower_group_key(&rewrite->lowering, lfirst(cell));
		lower_exact_key(&rewrite->lowering, lfirst(cell));
	}

	/*
	 * A range join is costed as if each value had about one partner, however wide its band is.  So
	 * "cost_limit" would not keep the device from finding many for each value that no row needs.
	 */
	if (has_domain && !settings.force && domain_is_mostly_unused(&domain) && !has_equality(rewrite))
		refusal_set(
			&rewrite->lowering.refusal,
			refusal_rule("the subquery is estimated to cost less if it runs for each row", NULL));
	if (!has_domain || refusal_exists(rewrite->lowering.refusal))
		return;
	rewrite->cost_limit = domain.outer_rows * rewrite->subplan->per_call_cost;
	rewrite->domain = (Substitution){replan->params, domain_add(replan->query, &domain)};
	replan->query->jointree->quals =
		correlation_substitute((Node *) replan->conditions, &rewrite->domain);
}

void
correlation_analyze(Rewrite *rewrite)
{
	if (!sort_conditions(rewrite))
		join_domain(rewrite);
}
