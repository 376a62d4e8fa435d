/*
 * listed_set.c
 *	  A set-returning function in a select list, as a join with its arrays' elements.
 *
 *	  SELECT unnest(tags), count(*) FROM post GROUP BY 1
 *
 * runs as
 *
 *	  SELECT tag, count(*) FROM post, LATERAL unnest(tags) tag GROUP BY 1
 *
 * The query is not changed.  A relation is made up for the elements, and lowering reads its column
 * wherever the call stands (lower/column.c).
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "utils/lsyscache.h"

#include "plan/join.h"
#include "plan/listed_set.h"
#include "plan/lower/lower.h"
#include "plan/notes.h"
#include "plan/omission.h"
#include "plan/relation.h"
#include "plan/scan.h"
#include "plan/set_call.h"
#include "plan/unnest.h"
#include "runtime/settings.h"

static RelOptInfo *
make_up_elements(PlannerInfo *root, FuncExpr *call)
{
	char *name = get_func_name(call->funcid);
	RelOptInfo *rel = relation_make_up(root, name, list_make1(makeString(name)));

	rel->rows = rel->tuples = expression_returns_set_rows(root, (Node *) call);
	add_column_to_pathtarget(
		rel->reltarget,
		(Expr *) makeVar((int) rel->relid, 1, call->funcresulttype, -1, call->funccollid, 0), 0);
	rel->reltarget->width = get_typavgwidth(call->funcresulttype, -1);
	return rel;
}

static Refusal
check_call(FuncExpr *call)
{
	Refusal refusal = unnest_check_call(call);

	if (type_is_rowtype(call->funcresulttype))
		refusal_set_feature(&refusal, "a function of several columns in a select list");
	if (!contain_var_clause((Node *) call) || contain_subplans((Node *) call))
		refusal_set_object(&refusal, REFUSAL_FUNCTION, call->funcid);
	return refusal;
}

/*
 * PostgreSQL computes the entries beside the call also for a row without elements, which the join
 * drops.  Under GROUP BY those are the other keys.  Returns the ones that might raise an error.
 */
static List *
lower_checks(Lowering *lowering)
{
	const PlannerInfo *root = lowering->root;
	List *entries = root->parse->groupClause != NIL
						? get_sortgrouplist_exprs(root->parse->groupClause, root->processed_tlist)
						: get_tlist_exprs(root->processed_tlist, true);
	List *checks = NIL;
	ListCell *cell;

	foreach(cell, entries)
		if (!expression_returns_set(lfirst(cell)) && !omission_is_harmless(lfirst(cell)))
			checks = lappend(checks, lower_output(lowering, lfirst(cell)));
	if (lowering->usage.tables > 0)
		refusal_set_feature(&lowering->refusal, "a subquery beside a set-returning function");
	return checks;
}

static const Pipeline *
join_elements(PlannerInfo *root, RelOptInfo *input, FuncExpr *call)
{
	const Pipeline *outer = scan_best(root, input);
	LevelNotes *notes = notes_level(root);
	Lowering lowering = {.root = root};
	RelOptInfo *elements;
	Lateral *lateral;

	if (refusal_exists(check_call(call)) || outer == NULL || outer->cpu_quals != NIL ||
		!settings.enable_join || !settings.enable_scan)
		return NULL;

	elements = make_up_elements(root, call);
	lateral = unnest_create(elements, call, outer);
	notes->set_refusal = notes_rel(elements)->attempt.refusal;
	if (lateral == NULL)
		return NULL;
	lateral->checks = lower_checks(&lowering);
	notes->set_refusal = lowering.refusal;
	if (refusal_exists(lowering.refusal))
		return NULL;
	usage_add(&lateral->usage, &lowering.usage);
	notes->set_call = call;
	notes->set_element = linitial(elements->reltarget->exprs);
	return join_made_up(outer, lateral);
}

const Pipeline *
listed_set_rows(PlannerInfo *root, RelOptInfo *input)
{
	FuncExpr *call = set_call_find(root);
	LevelNotes *notes;

	if (call == NULL)
		return scan_best(root, input);

	/* Until it has planned the scans and joins, the planner would take a new relation for one. */
	if (root->upper_targets[UPPERREL_FINAL] == NULL)
		return NULL;
	notes = notes_level(root);
	if (!notes->set_checked)
		notes->set_rows = join_elements(root, input, call);
	notes->set_checked = true;
	return notes->set_rows;
}

Refusal
listed_set_why_not(const PlannerInfo *root)
{
	FuncExpr *call = root != NULL ? set_call_find(root) : NULL;
	Refusal refusal;

	if (call == NULL)
		return refusal_feature(LISTED_SET_OTHER_USE,
							   "For unnest or jsonb_array_elements, use LATERAL.");
	refusal = check_call(call);
	refusal_set(&refusal, notes_level(root)->set_refusal);
	refusal_set(&refusal, refusal_no_gain("no GPU node above it would read the elements"));
	return refusal;
}
