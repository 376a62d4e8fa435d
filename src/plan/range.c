/*
 * range.c
 *	  Choosing the inequalities by which a join without equalities searches its inner side.
 *
 * An inequality between the two sides gives a value of the inner row an upper or a lower bound.
 * The join takes at most one of each kind as a key:
 *
 *	  inner.low <= outer.upper AND inner.high >= outer.lower
 *
 * That covers an inner point in an outer interval, where low and high are the same expression;
 * an outer point in an inner interval, where upper and lower are; and overlapping intervals.
 * Any two inequalities give the right rows (see cuda/range.cuh), but unrelated ones narrow the
 * search little more than one does.  A test of ranges, such as during @> at, implies two.
 */
#include "postgres.h"

#include "optimizer/restrictinfo.h"

#include "plan/lower/lower.h"
#include "plan/notes.h"
#include "plan/range.h"

/* An inequality, as one order of a join's sides sees it. */
typedef struct Bound
{
	RestrictInfo *restrictinfo;
	JoinKey key;
	Expr *outer;
	Expr *inner;
	int range; /* its bits of enum GjRange */
	int scale; /* as in Inequality */
} Bound;

/* Lowers the operands of a condition that is an inequality, the first time that a join asks. */
static const Inequality *
find_inequality(PlannerInfo *root, RestrictInfo *restrictinfo)
{
	ExprNotes *notes = notes_expr(restrictinfo);
	MemoryContext previous;

	/* The ON clause evaluates a key again, and would need a second table for a subquery in it. */
	if (notes->inequality_checked || notes->usage.tables > 0 ||
		bms_is_empty(restrictinfo->left_relids) || bms_is_empty(restrictinfo->right_relids))
		return notes->inequality;
	notes->inequality_checked = true;
	previous = MemoryContextSwitchTo(notes_statement->context);
	notes->inequality = lower_inequality(&(Lowering){.root = root}, restrictinfo->clause);
	MemoryContextSwitchTo(previous);
	return notes->inequality;
}

/* Returns the inequalities that a condition implies, or else the condition itself. */
static List *
find_implied(PlannerInfo *root, RestrictInfo *restrictinfo)
{
	ExprNotes *notes = notes_expr(restrictinfo);
	MemoryContext previous = MemoryContextSwitchTo(notes_statement->context);
	ListCell *cell;

	foreach(cell, notes->implied_checked ? NIL : lower_implied_inequalities(restrictinfo->clause))
		notes->implied = lappend(notes->implied, make_simple_restrictinfo(root, lfirst(cell)));
	notes->implied_checked = true;
	MemoryContextSwitchTo(previous);
	return notes->implied != NIL ? notes->implied : list_make1(restrictinfo);
}

/* Returns NULL unless the condition orders something of one side and something of the other. */
static Bound *
make_bound(const JoinPipeline *join, RestrictInfo *restrictinfo)
{
	const Inequality *inequality = find_inequality(join->base.root, restrictinfo);
	Relids left = restrictinfo->left_relids;
	Relids right = restrictinfo->right_relids;
	bool swapped = bms_is_subset(left, join->inner->rel->relids);
	int inner = swapped ? 0 : 1;
	bool is_float;
	Bound *bound;

	if (inequality == NULL || !bms_is_subset(swapped ? right : left, join->outer->rel->relids) ||
		!bms_is_subset(swapped ? left : right, join->inner->rel->relids))
		return NULL;

	bound = palloc(sizeof(Bound));
	*bound =
		(Bound){.restrictinfo = restrictinfo,
				.key = {.outer = inequality->keys[1 - inner], .inner = inequality->keys[inner]},
				.outer = inequality->operands[1 - inner],
				.inner = inequality->operands[inner],
				.scale = inequality->scale};
	is_float = bound->key.inner.value->type->form == FORM_FLOAT;
	if (inequality->lesser == inner)
		bound->range = GJ_RANGE_UPPER | (inequality->is_strict ? GJ_RANGE_STRICT_UPPER : 0) |
					   (is_float ? GJ_RANGE_FLOAT_UPPER : 0);
	else
		bound->range = GJ_RANGE_LOWER | (inequality->is_strict ? GJ_RANGE_STRICT_LOWER : 0) |
					   (is_float ? GJ_RANGE_FLOAT_LOWER : 0);
	return bound;
}

/* Returns the two halves of a BETWEEN if there are such, and else the first bound of each kind. */
static List *
choose_bounds(const List *uppers, const List *lowers)
{
	const ListCell *first;
	const ListCell *second;

	foreach(first, uppers)
	{
		foreach(second, lowers)
		{
			Bound *upper = lfirst(first);
			Bound *lower = lfirst(second);

			if (equal(upper->inner, lower->inner) || equal(upper->outer, lower->outer))
				return list_make2(upper, lower);
		}
	}
	return list_concat(list_truncate(list_copy(uppers), 1), list_truncate(list_copy(lowers), 1));
}

/* Are the outer row's two keys always the same word? */
static bool
is_point(const Bound *upper, const Bound *lower)
{
	return equal(upper->outer, lower->outer) && upper->scale == lower->scale;
}

List *
range_choose_keys(JoinPipeline *join, List *on)
{
	List *uppers = NIL;
	List *lowers = NIL;
	List *bounds;
	List *chosen = NIL;
	ListCell *condition;
	ListCell *cell;

	Assert(join->keys == NIL);
	foreach(condition, on)
	{
		foreach(cell, find_implied(join->base.root, lfirst(condition)))
		{
			Bound *bound = make_bound(join, lfirst(cell));
			List **kind;

			if (bound == NULL)
				continue;
			bound->key.clause = lfirst_node(RestrictInfo, condition)->clause;
			kind = bound->range & GJ_RANGE_UPPER ? &uppers : &lowers;
			*kind = lappend(*kind, bound);
		}
	}

	bounds = choose_bounds(uppers, lowers);
	foreach(cell, bounds)
	{
		Bound *bound = lfirst(cell);

		join->keys = lappend(join->keys, &bound->key);
		join->range |= bound->range;
		chosen = lappend(chosen, bound->restrictinfo);
	}
	if (list_length(bounds) == 2 && is_point(linitial(bounds), lsecond(bounds)))
		join->range |= GJ_RANGE_POINT;
	return chosen;
}
