/*
 * argument.c
 *	  Lowering what is the same for every row to a kernel argument.
 *
 * The backend evaluates such an expression once, before the launch.  Constants go
 * this way too, so a query compiles once whatever they are, and no text of the
 * user's becomes kernel source.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "ir/numerics.h"
#include "plan/lower/internal.h"

static bool
is_plain_type(Oid type)
{
	Oid element = get_element_type(type);

	if (OidIsValid(element))
		type = element;
	return type < FirstGenbkiObjectId &&
		   (types_find(type) != NULL || type == NAMEOID || type_is_range(type));
}

/* An enum's input function is stable, so the planner does not fold such a cast of a constant. */
static bool
is_cast_to_enum(const Node *node)
{
	return IsA(node, CoerceViaIO) && type_is_enum(exprType(node));
}

/*
 * An argument is evaluated whether or not a row needs it.  That is likely to be wasted
 * work, or a needless fallback, in an arm of CASE, and in a query that has a condition
 * without columns, which may be there to guard it.
 */
bool
argument_may_run_subquery(const Lowering *lowering)
{
	return lowering->optional == 0 && !lowering->root->hasPseudoConstantQuals;
}

/*
 * Stable functions that take a name or an OID look things up, so the same goes for them.  The OID
 * that enum_in() takes is only that of its own type.
 */
static bool
is_unsafe_function(Oid function, void *lowering)
{
	Oid *types;
	int count;

	if (function >= FirstGenbkiObjectId || func_volatile(function) == PROVOLATILE_VOLATILE)
		return true;
	if (func_volatile(function) == PROVOLATILE_IMMUTABLE || function == F_ENUM_IN ||
		argument_may_run_subquery(lowering))
		return false;
	get_func_signature(function, &types, &count);
	for (int i = 0; i < count; i++)
		if (types[i] == TEXTOID || types[i] == NAMEOID || types[i] == OIDOID)
			return true;
	return false;
}

static bool
cannot_evaluate(Node *node, void *lowering)
{
	if (node == NULL)
		return false;
	switch (nodeTag(node))
	{
		case T_Const:
			return false;
		case T_Param:
			/* An executor parameter may stand for a subquery. */
			if (((Param *) node)->paramkind != PARAM_EXEC)
				return ((Param *) node)->paramkind != PARAM_EXTERN;
			return !argument_may_run_subquery(lowering) ||
				   subquery_find_scalar(lowering, (Expr *) node) != NULL;
		case T_List:
		case T_CaseWhen:
			break;
		case T_FuncExpr:
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
		case T_ScalarArrayOpExpr:
		case T_CoerceViaIO:
		case T_SQLValueFunction:
		case T_RelabelType:
		case T_BoolExpr:
		case T_NullTest:
		case T_BooleanTest:
		case T_CaseExpr:
		case T_CaseTestExpr:
		case T_CoalesceExpr:
		case T_MinMaxExpr:
		case T_ArrayExpr:
		case T_ArrayCoerceExpr:
			/* Most expressions have a column, which is cheaper to find than these are to check. */
			return expression_tree_walker(node, cannot_evaluate, lowering) ||
				   !(is_plain_type(exprType(node)) || is_cast_to_enum(node)) ||
				   check_functions_in_node(node, is_unsafe_function, lowering);
		default:
			return true;
	}
	return expression_tree_walker(node, cannot_evaluate, lowering);
}

/*
 * Is the expression the same for every row, and safe to evaluate before it is known
 * that any row needs it?  Built-in functions of plain types are: they have no effects,
 * so after an error the executor can fall back and let PostgreSQL's plan decide.
 */
bool
argument_is_possible(Lowering *lowering, Expr *expr)
{
	return !cannot_evaluate((Node *) expr, lowering);
}

bool
lower_is_argument(PlannerInfo *root, Expr *expr)
{
	return argument_is_possible(&(Lowering){.root = root}, expr);
}

/* A constant's scale is part of the kernel, so that the compiler knows the scales of results. */
static IrExpr *
lower_numeric_constant(Lowering *lowering, Const *constant)
{
	GjNumeric value = numerics_unpack(constant->constvalue);

	if (value.kind == GJ_TOO_WIDE)
		return lower_refuse(lowering, "a numeric with this many digits");
	if (numerics_digit_count(value) > TYPES_DECIMAL_DIGITS)
		return ir_make_argument(ARG_CONSTANT, NUMERICOID, TYPES_NO_SCALE, &constant->xpr);
	return ir_unpack(ir_make_argument(ARG_CONSTANT, NUMERICOID, value.scale, &constant->xpr),
					 value.scale);
}

IrExpr *
argument_lower(Lowering *lowering, Expr *expr)
{
	const DeviceType *type = lower_type(lowering, expr);
	bool constant = IsA(expr, Const);

	if (constant && ((Const *) expr)->constisnull)
		return ir_make(IR_NULL, type, NIL);
	if (constant && type->form == FORM_NUMERIC)
		return lower_numeric_constant(lowering, (Const *) expr);
	if (!argument_is_possible(lowering, expr))
		return lower_refuse(
			lowering,
			"a subquery's or an outer row's value in or beside a condition without columns, or within CASE or COALESCE");
	return ir_make_argument(constant ? ARG_CONSTANT : ARG_PARAMETER, type->oid, TYPES_NO_SCALE,
							expr);
}
