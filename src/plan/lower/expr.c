/*
 * expr.c
 *	  Choosing how the device gets the value of each node of an expression.
 *
 * The ways are tried from the cheapest on.  What is the same for every row becomes
 * a kernel argument.  A function of one text column reads the column's bytes if
 * it has many distinct values, and is otherwise a look-up table over its
 * dictionary.  All else must be in the table of operations, which leaves some
 * functions to the loader.  What remains may be a column of the loader's as a whole.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"

#include "plan/lower/internal.h"

/* Beyond these, compiling would take longer than most queries. */
#define MAX_OPERATIONS 2000
#define MAX_DEPTH 100

static IrExpr *
stand_in(void)
{
	return ir_make(IR_NULL, types_find(BOOLOID), NIL);
}

IrExpr *
lower_refuse(Lowering *lowering, const char *feature)
{
	refusal_set_feature(&lowering->refusal, feature);
	return stand_in();
}

IrExpr *
lower_refuse_object(Lowering *lowering, RefusalKind kind, Oid object)
{
	refusal_set_object(&lowering->refusal, kind, object);
	return stand_in();
}

/* Refuses a type that the device cannot compute with, but never returns NULL. */
const DeviceType *
lower_type(Lowering *lowering, const Expr *expr)
{
	Oid oid = exprType((const Node *) expr);
	const DeviceType *type = types_find(oid);

	return type != NULL ? type : lower_refuse_object(lowering, REFUSAL_TYPE, oid)->type;
}

const GroupColumn *
lower_find_group_column(const Aggregation *groups, const Expr *expr)
{
	ListCell *cell;

	foreach(cell, groups->columns)
		if (equal(((const GroupColumn *) lfirst(cell))->expr, expr))
			return lfirst(cell);
	return NULL;
}

/* Returns the position, from 1, at which a CPU input has computed the expression; else 0. */
static int
find_input_position(const Lowering *lowering, const Expr *expr)
{
	ListCell *cell;

	foreach(cell, lowering->input_target)
		if (equal(lfirst(cell), expr) && contain_var_clause(lfirst(cell)))
			return foreach_current_index(cell) + 1;
	return 0;
}

/* Is the expression's value stored in the rows or groups, so that it is read and not computed? */
bool
lower_is_leaf(const Lowering *lowering, Expr *expr)
{
	IrColumn column;

	if (IsA(expr, WindowFunc))
		return true;
	if (lowering->groups != NULL)
		return lower_find_group_column(lowering->groups, expr) != NULL;
	return find_input_position(lowering, expr) > 0 || column_find(lowering->root, expr, &column);
}

bool
lower_device_can_finish(const Aggregation *groups, const GroupColumn *column)
{
	return grouping_device_can_finish(&column->value.output) ||
		   variance_of_group(groups, column) != NULL;
}

static IrExpr *
try_group_value(Lowering *lowering, Expr *expr, const DeviceType *type)
{
	const GroupColumn *column = lower_find_group_column(lowering->groups, expr);
	Expr *variance;
	IrExpr *value;

	if (column == NULL)
		return IsA(expr, Var) || IsA(expr, PlaceHolderVar) || IsA(expr, Aggref)
				   ? lower_refuse(lowering, "a column that is not a group's key")
				   : NULL;
	if ((variance = variance_of_group(lowering->groups, column)) != NULL)
		return variance_lower(lowering, column->value.output.kind, variance);
	if (!grouping_device_can_finish(&column->value.output))
		return lower_refuse(lowering, "computing further with this aggregate or group key");
	value = ir_make(IR_GROUP_VALUE, type, NIL);
	value->group_value = column->value;
	value->nullable = column->value.output.kind != OUTPUT_COUNT;
	return value;
}

/* Takes a column of any type. */
static IrExpr *
try_column(Lowering *lowering, Expr *expr)
{
	int position = find_input_position(lowering, expr);
	IrColumn column;

	if (position > 0)
		return ir_make_column(
			(IrColumn){.relid = INDEX_VAR,
					   .attnum = position,
					   .type = exprType((Node *) expr),
					   .scale = types_scale(exprType((Node *) expr), exprTypmod((Node *) expr))});
	if (IsA(expr, PlaceHolderVar))
		return ir_make_column(lower_column(expr));
	if (!column_find(lowering->root, expr, &column))
		return NULL;
	if (column.attnum <= 0)
	{
		refusal_set(&lowering->refusal, refusal_special_column(column.attnum));
		return stand_in();
	}
	return column_read(column);
}

static IrExpr *
try_leaf(Lowering *lowering, Expr *expr, const DeviceType *type)
{
	IrExpr *column;

	if (IsA(expr, WindowFunc))
		return window_read(lowering, (WindowFunc *) expr);
	if (lowering->groups != NULL)
		return try_group_value(lowering, expr, type);
	column = try_column(lowering, expr);
	if (column != NULL && ir_is_coded(column))
		text_check_column(lowering, expr);
	return column;
}

static IrExpr *
lower_relabel(Lowering *lowering, const RelabelType *relabel, const DeviceType *type)
{
	IrExpr *operand = lower_node(lowering, relabel->arg);

	/* Most relabelings, such as of varchar as text, change nothing on the device. */
	if (strcmp(operand->type->name, type->name) == 0 && operand->type->form == type->form)
		return operand;
	return ir_make_internal(OP_RELABEL, type->oid, operand);
}

static IrExpr *
lower_by_node_type(Lowering *lowering, Expr *expr, const DeviceType *type)
{
	IrExpr *test;

	switch (nodeTag(expr))
	{
		case T_Const:
		case T_Param:
			return argument_lower(lowering, expr);
		case T_RelabelType:
			return lower_relabel(lowering, (RelabelType *) expr, type);
		case T_FuncExpr:
		case T_OpExpr:
			if ((test = containment_try(lowering, expr)) != NULL)
				return test;
			return call_lower(lowering, expr);
		case T_DistinctExpr:
		case T_NullIfExpr:
		case T_ScalarArrayOpExpr:
			return call_lower(lowering, expr);
		case T_SubPlan:
		case T_AlternativeSubPlan:
			return subquery_lower(lowering, expr);
		default:
			return conditional_lower(lowering, expr);
	}
}

/* For an expression that the device lacks.  "before" is the usage without the failed attempt. */
static IrExpr *
try_last_resort(Lowering *lowering, Expr *expr, Usage before)
{
	IrExpr *ir = NULL;

	if (lowering->usage.operations > MAX_OPERATIONS)
		return NULL;

	/* Even in an arm that may not be taken, it is better made an argument than refused. */
	if (argument_is_possible(lowering, expr))
	{
		lowering->refusal = (Refusal){0};
		return argument_lower(lowering, expr);
	}
	if (lowering->groups == NULL && !lowering->spares_loader && !lowering->is_too_deep)
		ir = column_try_deriving(lowering->root, expr);
	if (ir == NULL || (ir_is_coded(ir) && !text_fits(lowering->root, expr)))
		return lowering->is_too_deep ? NULL : text_order_try(lowering, expr, before);
	lowering->refusal = (Refusal){0};
	lowering->usage = before;
	return ir;
}

/* Takes over the refusal of an operand that fails for more than its type, and then returns true. */
static bool
blame_operand(Node *operand, void *context)
{
	Lowering *lowering = context;
	Lowering trial = *lowering;

	if (operand == NULL || IsA(operand, List))
		return expression_tree_walker(operand, blame_operand, lowering);

	/* Lowering a subquery would plan it. */
	if (contain_subplans(operand))
		return false;
	trial.refusal = (Refusal){0};
	trial.depth++;
	lower_node(&trial, (Expr *) operand);
	if (!refusal_exists(trial.refusal) || trial.refusal.kind == REFUSAL_TYPE)
		return false;
	lowering->refusal = trial.refusal;
	return true;
}

/*
 * The first node to get here after a refusal is the innermost that was lowered.  But a function
 * that has no kernel, such as LIKE, is refused before its operands are, and one of those may be
 * why.
 */
IrExpr *
lower_blame(Lowering *lowering, Expr *expr)
{
	Refusal *refusal = &lowering->refusal;

	if (refusal->expr != NULL)
		return stand_in();
	refusal->expr = (Node *) expr;
	refusal->level = lowering->root;
	if ((refusal->kind == REFUSAL_FUNCTION && operations_can_derive(refusal->object)) ||
		(refusal->kind == REFUSAL_EXPRESSION && IsA(expr, ScalarArrayOpExpr)))
		expression_tree_walker((Node *) expr, blame_operand, lowering);
	return stand_in();
}

IrExpr *
lower_node(Lowering *lowering, Expr *expr)
{
	const DeviceType *type;
	Usage before;
	IrExpr *ir;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (refusal_exists(lowering->refusal))
		return stand_in();
	lowering->is_too_deep |= lowering->depth > MAX_DEPTH;
	if (++lowering->usage.operations > MAX_OPERATIONS || lowering->depth > MAX_DEPTH)
		lower_refuse(lowering, "an expression this large");
	type = lower_type(lowering, expr);
	if (refusal_exists(lowering->refusal))
		return lower_blame(lowering, expr);

	before = lowering->usage;
	lowering->depth++;
	ir = try_leaf(lowering, expr, type);
	if (ir == NULL)
		ir = subquery_try_scalar(lowering, expr);

	/* In an arm that is not taken, an argument's error would cause a needless fallback. */
	if (ir == NULL && lowering->optional == 0 && argument_is_possible(lowering, expr))
		ir = argument_lower(lowering, expr);
	if (ir == NULL)
		ir = bytes_try_test(lowering, expr);
	if (ir == NULL)
		ir = text_try_lookup(lowering, expr);
	if (ir == NULL)
		ir = lower_by_node_type(lowering, expr, type);
	lowering->depth--;

	if (refusal_exists(lowering->refusal))
		ir = try_last_resort(lowering, expr, before);
	return refusal_exists(lowering->refusal) ? lower_blame(lowering, expr) : ir;
}

IrExpr *
lower_root(Lowering *lowering, Expr *expr, NodeLowerer lowerer)
{
	Lowering before = *lowering;
	IrExpr *ir;

	if (refusal_exists(lowering->refusal))
		return NULL;
	lowering->met_scalar = false;
	ir = lowerer(lowering, expr);

	/* The backend can do more with a scalar subquery's value than the device can. */
	if (refusal_exists(lowering->refusal) && lowering->met_scalar)
	{
		*lowering = before;
		lowering->backend_scalars = true;
		ir = lowerer(lowering, expr);
		lowering->backend_scalars = before.backend_scalars;
	}
	lowering->met_scalar |= before.met_scalar;
	if (refusal_exists(lowering->refusal))
		return NULL;

	ir->origin = expr;
	if (ir->type != NULL && ir->type->form == FORM_NUMERIC)
		ir->bounds = bounds_of(lowering->root, expr);
	return ir;
}

IrExpr *
lower_expr(Lowering *lowering, Expr *expr)
{
	return lower_root(lowering, expr, lower_node);
}

/* For a column of a type that the device lacks, which it tells apart by the codes of its bytes. */
IrExpr *
lower_carried(Lowering *lowering, Expr *expr)
{
	IrExpr *column = lowering->groups == NULL ? try_column(lowering, expr) : NULL;

	if (column == NULL)
		return lower_node(lowering, expr);
	lowering->usage.operations++;
	text_check_column(lowering, expr);
	return column;
}

static IrExpr *
lower_output_node(Lowering *lowering, Expr *expr)
{
	IrExpr *column = lowering->groups == NULL ? try_column(lowering, expr) : NULL;

	/* The planner replaces the outputs that nobody reads by nulls. */
	if (IsA(expr, Const) && ((Const *) expr)->constisnull)
		return ir_make(IR_NULL, types_carrier(exprType((Node *) expr)), NIL);

	if (IsA(expr, WindowFunc))
		return window_read(lowering, (WindowFunc *) expr);

	/* A group key of a type that the device lacks is passed on as its code. */
	if (lowering->groups != NULL && types_find(exprType((Node *) expr)) == NULL &&
		!IsA(expr, Aggref) && lower_find_group_column(lowering->groups, expr) != NULL)
		return try_group_value(lowering, expr, types_carrier(exprType((Node *) expr)));

	/* A value that the loader may have failed to compute is checked, and not just passed on. */
	return column != NULL && column->kind == IR_COLUMN ? column : lower_node(lowering, expr);
}

IrExpr *
lower_output(Lowering *lowering, Expr *expr)
{
	return lower_root(lowering, expr, lower_output_node);
}
