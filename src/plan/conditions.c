/*
 * conditions.c
 *	  Which of a relation's conditions and columns the device can compute.
 *
 * The join search meets a condition in many orders of the tables, so each is lowered
 * the first time, and its IR or its refusal is kept in the notes.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"

#include "compat/compat.h"
#include "plan/conditions.h"
#include "plan/lower/lower.h"

static const ExprNotes *
lower_once(PlannerInfo *root, const void *owner, Expr *expr)
{
	ExprNotes *notes = notes_expr(owner);
	Lowering lowering = {.root = root};
	MemoryContext previous;

	if (notes->lowered)
		return notes;
	previous = MemoryContextSwitchTo(notes_statement->context);
	notes->ir = lower_expr(&lowering, expr);
	MemoryContextSwitchTo(previous);
	notes->usage = lowering.usage;
	notes->refusal = lowering.refusal;
	notes->lowered = true;
	return notes;
}

typedef struct CostedCondition
{
	Node *clause;
	Cost cost;
	int position;
} CostedCondition;

static int
cheapest_first(const ListCell *left, const ListCell *right)
{
	const CostedCondition *a = lfirst(left);
	const CostedCondition *b = lfirst(right);

	if (a->cost != b->cost)
		return a->cost < b->cost ? -1 : 1;
	return a->position - b->position;
}

void
conditions_leave_to_cpu(Pipeline *pipeline, List *conditions)
{
	List *sorted = NIL;
	ListCell *cell;

	foreach(cell, conditions)
	{
		CostedCondition *costed = palloc(sizeof(CostedCondition));
		Node *condition = lfirst(cell);
		QualCost cost;

		cost_qual_eval_node(&cost, condition, pipeline->root);
		if (IsA(condition, RestrictInfo))
			condition = (Node *) ((RestrictInfo *) condition)->clause;
		*costed = (CostedCondition){condition, cost.per_tuple, foreach_current_index(cell)};
		sorted = lappend(sorted, costed);
	}
	list_sort(sorted, cheapest_first);
	foreach(cell, sorted)
		pipeline->cpu_quals =
			lappend(pipeline->cpu_quals, ((CostedCondition *) lfirst(cell))->clause);
	list_free_deep(sorted);
}

/*
 * Returns the RestrictInfos that the device takes, and adds the others' clauses to the
 * pipeline's cpu_quals.  Both are in the order of their security levels, and a
 * condition that could leak a row never overtakes one that might hide it.
 */
List *
conditions_split(Pipeline *pipeline, List *restrictinfos, Usage *usage)
{
	List *taken = NIL;
	int left = list_length(restrictinfos);
	ListCell *cell;

	for (Index level = 0; left > 0; level++)
	{
		bool behind_cpu = pipeline->cpu_quals != NIL;
		List *declined = NIL;

		foreach(cell, restrictinfos)
		{
			RestrictInfo *restrictinfo = lfirst(cell);
			const ExprNotes *notes;

			if (restrictinfo->security_level != level)
				continue;
			left--;
			notes = lower_once(pipeline->root, restrictinfo, restrictinfo->clause);
			if (notes->ir == NULL)
				notes_decline_condition(restrictinfo->clause, notes->refusal);
			else if (behind_cpu && !restrictinfo->leakproof)
				notes_decline_condition(
					restrictinfo->clause,
					refusal_no_gain(
						"it is not leakproof, and must follow a row security policy that runs on the CPU"));
			if (notes->ir == NULL || (behind_cpu && !restrictinfo->leakproof))
				declined = lappend(declined, restrictinfo);
			else
			{
				taken = lappend(taken, restrictinfo);
				usage_add(usage, &notes->usage);
			}
		}
		conditions_leave_to_cpu(pipeline, declined);
	}
	return taken;
}

IrExpr *
conditions_test(const RestrictInfo *restrictinfo)
{
	IrExpr *test = notes_expr(restrictinfo)->ir;

	Assert(test != NULL);
	return test;
}

Cost
conditions_cpu_cost(const Pipeline *pipeline)
{
	QualCost cost;

	cost_qual_eval(&cost, pipeline->cpu_quals, pipeline->root);
	return cost.startup + pipeline->rows * cost.per_tuple;
}

Relids
conditions_placeholder_relids(PlannerInfo *root, PlaceHolderVar *placeholder)
{
	return compat_placeholder_info(root, placeholder)->ph_eval_at;
}

const ExprNotes *
conditions_lower_placeholder(PlannerInfo *root, PlaceHolderVar *placeholder)
{
	const PlaceHolderInfo *info = compat_placeholder_info(root, placeholder);

	return lower_once(root, info, info->ph_var->phexpr);
}

static bool
is_computed_below(const Pipeline *pipeline, PlaceHolderVar *placeholder)
{
	const JoinPipeline *join = pipeline_as(JoinPipeline, pipeline);
	Relids needs = conditions_placeholder_relids(pipeline->root, placeholder);

	return pipeline->kind == PIPELINE_JOIN && (bms_is_subset(needs, join->outer->rel->relids) ||
											   bms_is_subset(needs, join->inner->rel->relids));
}

/*
 * Can the pipeline supply all of its target?  A column may be of any type, since it is
 * only passed on, but a placeholder must be computed.
 */
bool
conditions_check_target(const Pipeline *pipeline, Usage *usage)
{
	Refusal refusal = {0};
	ListCell *cell;

	foreach(cell, pipeline->target)
	{
		Expr *expr = lfirst(cell);

		if (IsA(expr, Var))
		{
			/* A join has such a column only from a CPU input, which computes it. */
			if (((Var *) expr)->varattno <= 0 && pipeline->kind != PIPELINE_JOIN)
				refusal_set(&refusal, refusal_special_column(((Var *) expr)->varattno));
		}
		else if (!is_computed_below(pipeline, castNode(PlaceHolderVar, expr)))
		{
			const ExprNotes *notes =
				conditions_lower_placeholder(pipeline->root, (PlaceHolderVar *) expr);

			refusal_set(&refusal, notes->refusal);
			usage_add(usage, &notes->usage);
		}
	}
	if (refusal_exists(refusal))
		notes_decline_rel(pipeline->rel, refusal);
	return !refusal_exists(refusal);
}
