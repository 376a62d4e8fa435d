/*
 * evaluate.c
 *	  Evaluating an expression that PostgreSQL's own plan might never have reached.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "executor/nodeSubplan.h"
#include "nodes/nodeFuncs.h"

#include "exec/evaluate.h"

static bool
find_params(Node *node, void *context)
{
	Bitmapset **params = context;

	if (node != NULL && IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
		*params = bms_add_member(*params, ((Param *) node)->paramid);
	return expression_tree_walker(node, find_params, context);
}

ExprState *
evaluate_prepare(PlanState *node, Expr *expr)
{
	Bitmapset *params = NULL;

	/* A subquery's error cannot be dropped, so it must not be raised within evaluate(). */
	find_params((Node *) expr, &params);
	ExecSetParamPlanMulti(params, node->ps_ExprContext);

	/* Without a parent, so that it is not worth JIT's while. */
	return ExecInitExprWithParams(expr, node->state->es_param_list_info);
}

static bool
is_about_data(int code)
{
	return ERRCODE_TO_CATEGORY(code) == ERRCODE_DATA_EXCEPTION ||
		   code == ERRCODE_FEATURE_NOT_SUPPORTED || code == ERRCODE_INDETERMINATE_COLLATION ||
		   code == ERRCODE_PROGRAM_LIMIT_EXCEEDED;
}

bool
evaluate(ExprState *state, ExprContext *context, Datum *value, bool *is_null)
{
	MemoryContext memory = CurrentMemoryContext;
	volatile bool ok = true;

	PG_TRY();
	{
		*value = ExecEvalExprSwitchContext(state, context, is_null);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(memory);
		if (!is_about_data(geterrcode()))
			PG_RE_THROW();
		FlushErrorState();
		ok = false;
	}
	PG_END_TRY();
	return ok;
}

bool
evaluate_once(PlanState *node, Expr *expr, Datum *value, bool *is_null)
{
	if (!IsA(expr, Const))
		return evaluate(evaluate_prepare(node, expr), node->ps_ExprContext, value, is_null);
	*value = ((Const *) expr)->constvalue;
	*is_null = ((Const *) expr)->constisnull;
	return true;
}
