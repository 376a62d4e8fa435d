/*
 * variance.c
 *	  The variance of integers or numerics as an expression over a count and two sums.
 *
 *	  (count * the sum of squares - the square of the sum) / (count * degrees of freedom)
 *
 * PostgreSQL's own final functions compute just that, so the digits are the same.  A window has no
 * other way to a variance.  A group has a state for it, but only the backend can finish that.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/numeric.h"

#include "plan/exprs.h"
#include "plan/lower/internal.h"

/*
 * A square has twice the decimals, and must leave enough of 38 digits for the whole part of a
 * sum.
 */
#define MAX_GROUP_SCALE 8

static bool
is_deviation(OutputKind kind)
{
	return kind == OUTPUT_STDDEV_POP || kind == OUTPUT_STDDEV_SAMP;
}

bool
variance_is_derivable(OutputKind kind, Expr *operand)
{
	return (kind == OUTPUT_VAR_POP || kind == OUTPUT_VAR_SAMP || is_deviation(kind)) &&
		   types_carrier(exprType((Node *) operand))->form != FORM_FLOAT;
}

Oid
variance_sum_function(Expr *operand)
{
	Oid type = types_carrier(exprType((Node *) operand))->oid;

	return type == INT2OID		 ? F_SUM_INT2
		   : type == INT4OID	 ? F_SUM_INT4
		   : type == INT8OID	 ? F_SUM_INT8
		   : type == FLOAT8OID	 ? F_SUM_FLOAT8
		   : type == INTERVALOID ? F_SUM_INTERVAL
								 : F_SUM_NUMERIC;
}

static Expr *
apply(Oid function, Expr *left, Expr *right)
{
	return exprs_call(function, list_make2(left, right));
}

static Expr *
make_numeric(int value)
{
	return (Expr *) makeConst(NUMERICOID, -1, InvalidOid, -1,
							  NumericGetDatum(int64_to_numeric(value)), false, false);
}

/* "sibling" makes another aggregate over the same rows as "call". */
Expr *
variance_derive(OutputKind kind, Expr *operand, SiblingMaker sibling, const void *call)
{
	bool of_sample = kind == OUTPUT_VAR_SAMP || kind == OUTPUT_STDDEV_SAMP;
	Expr *value = frame_cast(operand, NUMERICOID);
	Expr *count = sibling(call, F_COUNT_ANY, operand);
	Expr *sum = frame_cast(sibling(call, variance_sum_function(operand), operand), NUMERICOID);
	Expr *squares = sibling(call, F_SUM_NUMERIC, apply(F_NUMERIC_MUL, value, value));
	Expr *rows = frame_cast(count, NUMERICOID);
	Expr *spread =
		apply(F_NUMERIC_SUB, apply(F_NUMERIC_MUL, rows, squares), apply(F_NUMERIC_MUL, sum, sum));
	Expr *divisor = apply(F_NUMERIC_MUL, rows, apply(F_NUMERIC_SUB, rows, make_numeric(of_sample)));

	return exprs_choice(exprs_less(exprs_bigint(of_sample), count),
						exprs_choice(apply(F_NUMERIC_EQ, spread, make_numeric(0)), make_numeric(0),
									 apply(F_NUMERIC_DIV, spread, divisor)),
						NULL);
}

/* Lowers such an expression, and for a standard deviation takes its root. */
IrExpr *
variance_lower(Lowering *lowering, OutputKind kind, Expr *derived)
{
	IrExpr *value = lower_node(lowering, derived);

	return is_deviation(kind) ? ir_make_internal(OP_NUMERIC_ROOT, NUMERICOID, value) : value;
}

static Expr *
group_sibling(const void *aggregate, Oid function, Expr *operand)
{
	Aggref *other = exprs_aggregate(function, operand);

	other->aggfilter = ((const Aggref *) aggregate)->aggfilter;
	return &other->xpr;
}

/* Distinct values have other squares than distinct squares, so DISTINCT has no such form. */
static Expr *
derive_for_group(const Aggref *aggregate, OutputKind kind)
{
	Expr *operand =
		aggregate->args != NIL ? linitial_node(TargetEntry, aggregate->args)->expr : NULL;

	return variance_is_derivable(kind, operand) && aggregate->aggdistinct == NIL
			   ? variance_derive(kind, operand, group_sibling, aggregate)
			   : NULL;
}

/* Most numerics without a declared scale have few decimals all the same. */
static bool
has_many_decimals(const IrExpr *value)
{
	return value->type->form == FORM_NUMERIC &&
		   (value->bounds.is_quotient ||
			(value->bounds.scale > MAX_GROUP_SCALE && value->bounds.scale < NUMERIC_UNBOUNDED));
}

List *
lower_variance_parts(const Aggref *aggregate, OutputKind kind, const IrExpr *operand)
{
	Expr *variance = derive_for_group(aggregate, kind);

	return variance != NULL && !has_many_decimals(operand)
			   ? pull_var_clause((Node *) variance, PVC_INCLUDE_AGGREGATES)
			   : NIL;
}

/* Returns a group's variance in terms of its other columns, or NULL if it lacks those. */
Expr *
variance_of_group(const Aggregation *groups, const GroupColumn *column)
{
	Expr *variance = IsA(column->expr, Aggref) ? derive_for_group((const Aggref *) column->expr,
																  column->value.output.kind)
											   : NULL;
	ListCell *cell;

	foreach(cell, pull_var_clause((Node *) variance, PVC_INCLUDE_AGGREGATES))
		if (lower_find_group_column(groups, lfirst(cell)) == NULL)
			return NULL;
	return variance;
}
