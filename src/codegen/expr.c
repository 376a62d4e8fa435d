/*
 * expr.c
 *	  An expression as device code, or the reason why it cannot be.
 *
 * The first reason found is kept in the context, and generation goes on with
 * placeholders, so callers need not check at each step.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "codegen/generator.h"

/* Beyond these, compiling would take longer than most queries. */
#define MAX_OPERATIONS 2000
#define MAX_DEPTH 100

char *
expr_decline(ExprGen *gen, const char *format, ...)
{
	char reason[256];
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	if (gen->verdict.declined == NULL)
		gen->verdict.declined = pstrdup(reason);
	return "";
}

/* Never NULL: declines a type that the device cannot compute with. */
const DeviceType *
expr_type(ExprGen *gen, Expr *expr)
{
	Oid type = exprType((Node *) expr);

	if (types_find(type) == NULL)
		expr_decline(gen, "type %s", format_type_be(type));
	return types_carrier(type);
}

char *
expr_null(Oid type)
{
	return psprintf("gj_null<%s>()", types_carrier(type)->name);
}

static const DeviceFunction *
find_function(ExprGen *gen, Oid oid)
{
	const DeviceFunction *function = functions_find(oid);

	if (function == NULL)
		expr_decline(gen, "function %s", get_func_name(oid));
	return function;
}

/* The operands, separated by commas.  "call" is NULL unless it is an operator's. */
static char *
operands(ExprGen *gen, const DeviceFunction *function, const OpExpr *call, List *args)
{
	char *code = NULL;
	ListCell *cell;

	if (function->traits & FUNCTION_ON_CODES)
	{
		Expr *left = text_comparable(gen, call, linitial(args));
		Expr *right = text_comparable(gen, call, lsecond(args));
		int dictionary = text_meeting_place(gen, left, gen, right);

		code = text_in_dictionary(gen, left, dictionary);
		return psprintf("%s, %s", code, text_in_dictionary(gen, right, dictionary));
	}
	foreach(cell, args)
	{
		char *operand = expr_code(gen, lfirst(cell));

		code = code == NULL ? operand : psprintf("%s, %s", code, operand);
	}
	return code;
}

static char *
function_code(ExprGen *gen, FuncExpr *call)
{
	const DeviceFunction *function = find_function(gen, call->funcid);
	OpExpr as_operator = {.opfuncid = call->funcid, .inputcollid = call->inputcollid};

	if (function == NULL)
		return "";
	return psprintf("%s(t, %s)", function->name, operands(gen, function, &as_operator, call->args));
}

/* An OpExpr, or one of the nodes that share its structure. */
static char *
operator_code(ExprGen *gen, OpExpr *call)
{
	const DeviceFunction *function;
	char *arguments;

	set_opfuncid(call);
	function = find_function(gen, call->opfuncid);
	if (function == NULL)
		return "";
	if (IsA(call, NullIfExpr) && (function->traits & FUNCTION_ON_CODES))
		return expr_decline(gen, "NULLIF of several text columns");

	arguments = operands(gen, function, call, call->args);
	if (IsA(call, OpExpr))
		return psprintf("%s(t, %s)", function->name, arguments);
	return psprintf("%s(%s, GJ_OPERATOR(%s))",
					IsA(call, DistinctExpr) ? "gj_distinct" : "gj_nullif", arguments,
					function->name);
}

/* x op ANY (ARRAY[a, b]) is x op a OR x op b. */
static Expr *
expand_quantified(const ScalarArrayOpExpr *quantified, const ArrayExpr *array)
{
	List *comparisons = NIL;
	ListCell *cell;

	foreach(cell, array->elements)
		comparisons = lappend(comparisons, make_opclause(quantified->opno, BOOLOID, false,
														 linitial(quantified->args), lfirst(cell),
														 InvalidOid, quantified->inputcollid));
	return makeBoolExpr(quantified->useOr ? OR_EXPR : AND_EXPR, comparisons, -1);
}

static char *
quantified_code(ExprGen *gen, ScalarArrayOpExpr *quantified)
{
	Expr *array = lsecond(quantified->args);
	Oid element = get_base_element_type(exprType((Node *) array));
	const DeviceFunction *function;
	const DeviceType *type = types_find(element);
	char *value;
	int arg;

	set_sa_opfuncid(quantified);
	function = find_function(gen, quantified->opfuncid);
	if (function == NULL)
		return "";
	if (type == NULL || type->form == FORM_CODED || !operand_is_evaluable(gen, array))
	{
		if (IsA(array, ArrayExpr) && !((ArrayExpr *) array)->multidims &&
			((ArrayExpr *) array)->elements != NIL)
			return expr_code(gen, expand_quantified(quantified, (ArrayExpr *) array));
		return expr_decline(gen, "ANY or ALL over this array");
	}

	value = expr_code(gen, linitial(quantified->args));
	arg = operand_add(gen, ARG_ARRAY, array, element, SPEC_NO_DICTIONARY);
	if (type->form != FORM_FLOAT &&
		(function->traits & (quantified->useOr ? FUNCTION_EQUALITY : FUNCTION_INEQUALITY)))
		return psprintf("%s(gj_in(%s, gj_array(t, %d)))", quantified->useOr ? "" : "gj_not", value,
						arg);
	return psprintf("gj_quantified<%s, %s>(%s, gj_array(t, %d), GJ_OPERATOR(%s))",
					quantified->useOr ? "true" : "false", type->name, value, arg, function->name);
}

static char *
node_code(ExprGen *gen, Expr *expr, const DeviceType *type)
{
	switch (nodeTag(expr))
	{
		case T_Var:
			if (((Var *) expr)->varattno <= 0)
				return expr_decline(gen, "a system column");
			if (type->form == FORM_CODED)
				text_check_column(gen, (Var *) expr);
			return leaf_code(gen, expr);
		case T_PlaceHolderVar:
			return leaf_code(gen, expr);
		case T_Const:
		case T_Param:
			return operand_code(gen, expr);
		case T_RelabelType:
			return psprintf("GjVal<%s>(%s)", type->name,
							expr_code(gen, ((RelabelType *) expr)->arg));
		case T_FuncExpr:
			return function_code(gen, (FuncExpr *) expr);
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
			return operator_code(gen, (OpExpr *) expr);
		case T_ScalarArrayOpExpr:
			return quantified_code(gen, (ScalarArrayOpExpr *) expr);
		case T_SubPlan:
			return set_code(gen, (SubPlan *) expr);
		default:
			return conditional_code(gen, expr);
	}
}

/* Text comes out as codes of text_dictionary(). */
char *
expr_code(ExprGen *gen, Expr *expr)
{
	const DeviceType *type;
	char *code = NULL;

	check_stack_depth();
	if (++gen->verdict.operations > MAX_OPERATIONS || gen->depth > MAX_DEPTH)
		expr_decline(gen, "an expression this large");
	type = expr_type(gen, expr);
	if (gen->verdict.declined != NULL)
		return "";

	gen->depth++;
	if (gen->over != NULL)
		code = groups_try_read(gen, expr);
	if (code == NULL)
		code = text_try_lookup(gen, expr);
	if (code == NULL)
		code = node_code(gen, expr, type);
	gen->depth--;

	/* What the device lacks may still be the same for every row. */
	if (gen->verdict.declined != NULL && gen->verdict.operations <= MAX_OPERATIONS &&
		operand_is_evaluable(gen, expr))
	{
		gen->verdict.declined = NULL;
		code = operand_code(gen, expr);
	}
	return code;
}

/* A C++ condition that stops at the first qual that is not true. */
char *
expr_conjunction(ExprGen *gen, List *quals)
{
	char *code = "true";
	ListCell *cell;

	foreach(cell, quals)
	{
		char *qual;

		gen->verdict.operations = 0;
		gen->qual = gen->matching ? NULL : lfirst(cell);
		qual = psprintf("gj_true(%s)", expr_code(gen, lfirst(cell)));
		code = foreach_current_index(cell) == 0 ? qual : psprintf("%s &&\n\t\t\t%s", code, qual);
	}
	return code;
}

bool
codegen_check_expr(PlannerInfo *root, Expr *expr, Verdict *verdict)
{
	ExprGen gen = {.root = root, .verdict = *verdict};

	expr_code(&gen, expr);
	*verdict = gen.verdict;
	return verdict->declined == NULL;
}

OpExpr *
codegen_equality(Expr *clause, bool *nulls_match)
{
	const DeviceFunction *function;
	OpExpr *equality;

	*nulls_match = is_notclause(clause) && IsA(get_notclausearg(clause), DistinctExpr);
	if (!*nulls_match && !IsA(clause, OpExpr))
		return NULL;
	equality = (OpExpr *) (*nulls_match ? get_notclausearg(clause) : clause);
	set_opfuncid(equality);
	function = functions_find(equality->opfuncid);
	return function != NULL && (function->traits & FUNCTION_EQUALITY) ? equality : NULL;
}
