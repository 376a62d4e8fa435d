/*
 * expr.c
 *	  Making and rewriting IrExpr trees.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"

#include "ir/expr.h"

static int
count_nullable(const List *operands)
{
	int count = 0;
	const ListCell *cell;

	foreach(cell, operands)
		count += ((const IrExpr *) lfirst(cell))->nullable;
	return count;
}

/* A CASE's conditions are at the even places, except for the last, which has the default. */
static bool
is_case_result(const IrExpr *expr, int operand)
{
	return operand % 2 == 1 || operand == list_length(expr->operands) - 1;
}

static bool
can_be_null(const IrExpr *expr)
{
	switch (expr->kind)
	{
		case IR_NUMBER:
		case IR_UNIT:
		case IR_GROUPING:
		case IR_DISTINCT:
			return false;
		case IR_CALL:
		case IR_AND:
		case IR_OR:
			return count_nullable(expr->operands) > 0;
		case IR_COALESCE:
		case IR_GREATEST:
		case IR_LEAST:
			return count_nullable(expr->operands) == list_length(expr->operands);
		case IR_CASE:
			for (int i = 0; i < list_length(expr->operands); i++)
				if (is_case_result(expr, i) && ir_operand(expr, i)->nullable)
					return true;
			return false;
		default:
			return true;
	}
}

IrExpr *
ir_make(IrKind kind, const DeviceType *type, List *operands)
{
	IrExpr *expr = palloc0(sizeof(IrExpr));

	expr->kind = kind;
	expr->type = type;
	expr->dictionary = SPEC_NO_DICTIONARY;
	expr->operands = operands;
	expr->nullable = can_be_null(expr);
	return expr;
}

IrExpr *
ir_make_call(const Operation *operation, const DeviceType *type, List *operands)
{
	IrExpr *call = ir_make(IR_CALL, type, operands);

	Assert(operation->call != NULL);
	call->operation = operation;
	if (operation->traits & TRAIT_NEVER_NULL)
		call->nullable = false;

	/* Some parts of an infinite time are null. */
	if (operations_takes_unit(operation, 1))
		call->nullable = true;
	return call;
}

/* "type" is InvalidOid if the result has no SQL type. */
IrExpr *
ir_make_internal(InternalOperation id, Oid type, IrExpr *operand)
{
	return ir_make_call(operations_internal(id), types_find(type), list_make1(operand));
}

IrExpr *
ir_make_argument(ArgKind kind, Oid type, int scale, Expr *expr)
{
	bool is_value = kind == ARG_CONSTANT || kind == ARG_PARAMETER;
	IrExpr *argument = ir_make(IR_ARGUMENT, is_value ? types_held(type, scale) : NULL, NIL);

	argument->argument = (IrArgument){.kind = kind, .expr = expr, .type = type, .scale = scale};
	argument->nullable = kind != ARG_CONSTANT;
	return argument;
}

IrExpr *
ir_make_column(IrColumn column)
{
	IrExpr *expr = ir_make(IR_COLUMN, types_carrier(column.type), NIL);

	expr->column = column;
	return expr;
}

IrExpr *
ir_with_operands(const IrExpr *expr, List *operands)
{
	IrExpr *copy = palloc(sizeof(IrExpr));

	*copy = *expr;
	copy->operands = operands;
	return copy;
}

bool
ir_is_internal(const IrExpr *expr, InternalOperation id)
{
	return expr->kind == IR_CALL && expr->operation->way == WAY_INTERNAL &&
		   expr->operation->id == id;
}

bool
ir_same_column(const IrColumn *a, const IrColumn *b)
{
	if (a->relid != b->relid || a->attnum != b->attnum || a->aspect != b->aspect)
		return false;
	if (a->derivation == NULL || b->derivation == NULL)
		return a->derivation == b->derivation;
	return derivation_equal(a->derivation, b->derivation);
}

int
ir_size(const IrExpr *expr, int limit)
{
	int size = 1;

	check_stack_depth();
	for (int i = 0; i < list_length(expr->operands) && size <= limit; i++)
		size += ir_size(ir_operand(expr, i), limit - size);
	return size;
}

bool
ir_can_fail(const IrExpr *expr)
{
	const ListCell *cell;

	check_stack_depth();
	if ((expr->kind == IR_LOOKUP && expr->argument.kind != ARG_RANKS) || expr->kind == IR_IN_SET ||
		expr->kind == IR_SCALAR || ir_is_internal(expr, OP_CHECK_DERIVED))
		return true;
	if (expr->kind == IR_ARGUMENT)
		return expr->argument.expr != NULL && !IsA(expr->argument.expr, Const);

	/* The kernel functions that return a boolean only compare or test. */
	if (expr->kind == IR_CALL && expr->operation->way != WAY_INTERNAL &&
		(expr->operation->way != WAY_KERNEL || expr->type->oid != BOOLOID))
		return true;
	foreach(cell, expr->operands)
		if (ir_can_fail(lfirst(cell)))
			return true;
	return false;
}

List *
ir_find_all(const List *exprs, IrKind kind)
{
	List *found = NIL;
	const ListCell *cell;

	check_stack_depth();
	foreach(cell, exprs)
	{
		IrExpr *expr = lfirst(cell);

		if (expr->kind == kind)
			found = lappend(found, expr);
		found = list_concat(found, ir_find_all(expr->operands, kind));
	}
	return found;
}

static IrExpr *
make_scaled_call(InternalOperation id, const DeviceType *type, IrExpr *operand, int scale)
{
	IrExpr *number = ir_make(IR_NUMBER, NULL, NIL);

	number->number = scale;
	return ir_make_call(operations_internal(id), type, list_make2(operand, number));
}

IrExpr *
ir_pack(IrExpr *value, int scale)
{
	if (scale == TYPES_NO_SCALE)
		return value;
	return make_scaled_call(OP_TO_DECIMAL, types_held(NUMERICOID, scale), value, scale);
}

IrExpr *
ir_unpack(IrExpr *held, int scale)
{
	if (held->type->form == FORM_DECIMAL)
		return make_scaled_call(OP_FROM_DECIMAL, types_find(NUMERICOID), held, scale);
	if (held->type->form == FORM_NUMERIC)
		return ir_make_internal(OP_CHECK_NUMERIC, NUMERICOID, held);
	return held;
}

/*
 * Arguments and look-up tables can be filled with the codes of any dictionary, and a
 * choice passes the wish on to its arms.  Only stored codes need translating.
 */
IrExpr *
ir_in_dictionary(IrExpr *expr, int dictionary)
{
	IrExpr *recoded;
	List *operands = NIL;

	if (!ir_is_coded(expr) || expr->dictionary == dictionary)
		return expr;
	check_stack_depth();
	switch (expr->kind)
	{
		case IR_LOOKUP:
			if (expr->argument.kind == ARG_RECODE)
				return ir_in_dictionary(ir_operand(expr, 0), dictionary);
			/* fall through */
		case IR_NULL:
		case IR_ARGUMENT:
			recoded = ir_with_operands(expr, expr->operands);
			break;
		case IR_CASE:
		case IR_COALESCE:
		case IR_NULL_EXTEND:
			/* A CASE's conditions are booleans, which pass unchanged. */
			for (int i = 0; i < list_length(expr->operands); i++)
				operands = lappend(operands, ir_in_dictionary(ir_operand(expr, i), dictionary));
			recoded = ir_with_operands(expr, operands);
			break;
		default:
			Assert(expr->dictionary != SPEC_NO_DICTIONARY);
			recoded = ir_make(IR_LOOKUP, expr->type, list_make1(expr));
			recoded->argument =
				(IrArgument){.kind = ARG_RECODE, .type = expr->type->oid, .scale = TYPES_NO_SCALE};
	}
	recoded->dictionary = dictionary;
	return recoded;
}

void
ir_share_dictionary(IrExpr **left, IrExpr **right)
{
	if ((*left)->dictionary == (*right)->dictionary)
		return;
	*left = ir_in_dictionary(*left, SPEC_COMMON_DICTIONARY);
	*right = ir_in_dictionary(*right, SPEC_COMMON_DICTIONARY);
}
