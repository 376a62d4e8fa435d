/*
 * containment.c
 *	  Whether a range contains a value or overlaps another, where the loader cannot compute that.
 *
 * That is so if the other operand is from another table, or is one like now().  The ranges' bounds
 * are then derived columns, and the device compares those:
 *
 *	  r @> x	becomes	  NOT isempty(r) AND lower(r) <= x AND x < upper(r)
 *	  r && s	becomes	  NOT isempty(r) AND NOT isempty(s) AND
 *						  lower(r) < upper(s) AND lower(s) < upper(r)
 *
 * with each comparison as strict as its bound, and true for a bound that is absent.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "plan/exprs.h"
#include "plan/lower/internal.h"

static Expr *
make_less(Expr *left, Expr *right)
{
	Oid type = getBaseType(exprType((Node *) left));

	return exprs_call(get_opcode(lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr),
					  list_make2(left, right));
}

/* "low" and "high" are a bound and the value or another bound, in the order that they must have. */
static Expr *
make_bound_test(Expr *low, Expr *high, Expr *is_inclusive)
{
	BooleanTest *test = makeNode(BooleanTest);

	test->arg =
		exprs_choice(is_inclusive, make_notclause(make_less(high, low)), make_less(low, high));
	test->booltesttype = IS_NOT_FALSE;
	return &test->xpr;
}

/* Tests that neither is null.  AND would skip the second, and so miss its errors. */
static Expr *
make_presence_test(Expr *first, Expr *second)
{
	return exprs_call(F_BOOLLT, list_make2(exprs_null_test(first, IS_NULL),
										   exprs_null_test(second, IS_NOT_NULL)));
}

static Expr *
part_of(Expr *range, Oid function)
{
	FuncExpr *part = (FuncExpr *) exprs_call(function, list_make1(range));

	if (function == F_LOWER_ANYRANGE || function == F_UPPER_ANYRANGE)
		part->funcresulttype = get_range_subtype(getBaseType(exprType((Node *) range)));
	return &part->xpr;
}

static Expr *
rewrite_containment(Expr *range, Expr *value)
{
	Expr *is_empty = part_of(range, F_ISEMPTY_ANYRANGE);
	List *tests = list_make3(make_notclause(is_empty),
							 make_bound_test(part_of(range, F_LOWER_ANYRANGE), value,
											 part_of(range, F_LOWER_INC_ANYRANGE)),
							 make_bound_test(value, part_of(range, F_UPPER_ANYRANGE),
											 part_of(range, F_UPPER_INC_ANYRANGE)));

	return exprs_choice(make_presence_test(is_empty, value), make_andclause(tests), NULL);
}

static Expr *
starts_before_end(Expr *starting, Expr *ending)
{
	return make_bound_test(part_of(starting, F_LOWER_ANYRANGE), part_of(ending, F_UPPER_ANYRANGE),
						   make_andclause(list_make2(part_of(starting, F_LOWER_INC_ANYRANGE),
													 part_of(ending, F_UPPER_INC_ANYRANGE))));
}

static Expr *
rewrite_overlap(Expr *left, Expr *right)
{
	Expr *left_is_empty = part_of(left, F_ISEMPTY_ANYRANGE);
	Expr *right_is_empty = part_of(right, F_ISEMPTY_ANYRANGE);
	List *tests = list_make4(make_notclause(left_is_empty), make_notclause(right_is_empty),
							 starts_before_end(left, right), starts_before_end(right, left));

	return exprs_choice(make_presence_test(left_is_empty, right_is_empty), make_andclause(tests),
						NULL);
}

static bool
is_range_test(Oid function, void *unused)
{
	return function == F_RANGE_CONTAINS_ELEM || function == F_ELEM_CONTAINED_BY_RANGE ||
		   function == F_RANGE_OVERLAPS;
}

static bool
has_range_test(Node *node, void *unused)
{
	return node != NULL && (check_functions_in_node(node, is_range_test, NULL) ||
							expression_tree_walker(node, has_range_test, NULL));
}

/*
 * A range type of a user's may have an order of its own.  The rewrite copies each operand several
 * times, so that of nested tests would grow exponentially.
 */
IrExpr *
containment_try(Lowering *lowering, const Expr *call)
{
	List *args;
	Oid function = operations_called_by(call, &args);
	Lowering trial;
	Expr *range;
	Expr *other;
	IrExpr *ir;

	if (!is_range_test(function, NULL) || has_range_test((Node *) args, NULL))
		return NULL;
	range = list_nth(args, function == F_ELEM_CONTAINED_BY_RANGE);
	other = list_nth(args, function != F_ELEM_CONTAINED_BY_RANGE);
	if (getBaseType(exprType((Node *) range)) >= FirstGenbkiObjectId ||
		contain_subplans((Node *) args))
		return NULL;
	trial = *lowering;
	ir = lower_node(&trial, function == F_RANGE_OVERLAPS ? rewrite_overlap(range, other)
														 : rewrite_containment(range, other));
	if (refusal_exists(trial.refusal))
		return NULL;
	*lowering = trial;
	return ir;
}

/* Returns the least or the greatest value of a range's subtype, or NULL if it has no such word. */
static Expr *
make_extreme(Oid type, bool is_upper)
{
	if (type == INT4OID || type == DATEOID)
		return (Expr *) makeConst(type, -1, InvalidOid, sizeof(int32),
								  Int32GetDatum(is_upper ? PG_INT32_MAX : PG_INT32_MIN), false,
								  true);
	if (type == INT8OID || type == TIMESTAMPOID || type == TIMESTAMPTZOID)
		return (Expr *) makeConst(type, -1, InvalidOid, sizeof(int64),
								  Int64GetDatum(is_upper ? PG_INT64_MAX : PG_INT64_MIN), false,
								  true);
	return NULL;
}

/* Returns a bound that an unbounded range has too, and an empty one does not. */
static Expr *
make_limit(Expr *range, bool is_upper)
{
	Expr *bound = part_of(range, is_upper ? F_UPPER_ANYRANGE : F_LOWER_ANYRANGE);

	return exprs_choice(make_notclause(part_of(range, F_ISEMPTY_ANYRANGE)),
						exprs_choice(exprs_null_test(bound, IS_NULL),
									 make_extreme(exprType((Node *) bound), is_upper), bound),
						NULL);
}

static Expr *
make_at_most(Expr *left, Expr *right, Oid type)
{
	Oid less = lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr;
	Expr *test = make_opclause(get_negator(get_commutator(less)), BOOLOID, false, left, right,
							   InvalidOid, InvalidOid);

	set_opfuncid((OpExpr *) test);
	return test;
}

List *
lower_implied_inequalities(const Expr *clause)
{
	List *args;
	Oid function = operations_called_by(clause, &args);
	bool overlaps = function == F_RANGE_OVERLAPS;
	Expr *range;
	Expr *other;
	Oid type;

	if (!is_range_test(function, NULL) || (!IsA(clause, OpExpr) && !IsA(clause, FuncExpr)))
		return NIL;
	range = list_nth(args, function == F_ELEM_CONTAINED_BY_RANGE);
	other = list_nth(args, function != F_ELEM_CONTAINED_BY_RANGE);
	type = getBaseType(exprType((Node *) range));
	if (type >= FirstGenbkiObjectId || make_extreme(type = get_range_subtype(type), false) == NULL)
		return NIL;
	return list_make2(
		make_at_most(make_limit(range, false), overlaps ? make_limit(other, true) : other, type),
		make_at_most(overlaps ? make_limit(other, false) : other, make_limit(range, true), type));
}
