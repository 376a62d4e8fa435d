/*
 * column.c
 *	  Recognising the expressions that are columns on the device.
 *
 * Those are Vars, placeholders, and the expressions over one table's row that the loader
 * computes and keeps as columns of their own.  Such an expression ends at a function that
 * only the loader has.  Whatever is above that runs on the device, so ln(x) > 2 and
 * ln(x) > 3 read one column.
 *
 * The loader is also the last resort for any other expression over one table's row that
 * the device cannot compute, such as first || ' ' || last, or to_char(at, 'YYYY-MM').
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "plan/lower/derive.h"
#include "plan/lower/internal.h"
#include "plan/notes.h"

/* A column is followed through at most this many subqueries, each of which may have many arms. */
#define MAX_SUBQUERY_DEPTH 4

Expr *
lower_strip_relabel(Expr *expr)
{
	while (IsA(expr, RelabelType))
		expr = ((RelabelType *) expr)->arg;
	return expr;
}

static IrColumn
column_like(const Expr *expr)
{
	Oid type = exprType((const Node *) expr);

	return (IrColumn){.type = type, .scale = types_scale(type, exprTypmod((const Node *) expr))};
}

IrColumn
lower_column(Expr *expr)
{
	IrColumn column = column_like(expr);

	if (IsA(expr, Var))
	{
		column.relid = ((Var *) expr)->varno;
		column.attnum = ((Var *) expr)->varattno;
		return column;
	}
	column.placeholder = castNode(PlaceHolderVar, expr);
	column.attnum = (int) column.placeholder->phid;
	return column;
}

/* Is the expression's top node one that only the loader can compute? */
static bool
needs_loader(Expr *expr)
{
	ScalarArrayOpExpr *quantified = (ScalarArrayOpExpr *) expr;
	List *args;
	const Operation *call = operations_find(operations_called_by(expr, &args), WAY_LOADER);

	if (!IsA(expr, ScalarArrayOpExpr))
		return IsA(expr, SubscriptingRef) || (call != NULL && !(call->traits & TRAIT_LAST_RESORT));
	set_sa_opfuncid(quantified);
	return operations_find(quantified->opfuncid, WAY_LOADER) != NULL ||
		   contain_var_clause(lsecond(quantified->args));
}

/* A look-up table over one column's dictionary cannot serve a test such as a < b. */
static bool
needs_loader_for_several(Expr *expr)
{
	List *args;

	return operations_find(operations_called_by(expr, &args), WAY_DICTIONARY) != NULL &&
		   exprType((Node *) expr) != TEXTOID &&
		   list_length(pull_var_clause((Node *) args, PVC_RECURSE_AGGREGATES |
														  PVC_RECURSE_WINDOWFUNCS |
														  PVC_RECURSE_PLACEHOLDERS)) > 1;
}

/* Does each arm only pass the column on from a table or a CPU plan, where a loader sees it? */
static bool
is_passed_on(const Subquery *subquery, int attnum, int depth)
{
	ListCell *cell;

	foreach(cell, subquery->arms)
	{
		const Select *arm = lfirst(cell);
		const IrExpr *output = list_nth(arm->outputs, attnum - 1);
		const Pipeline *below;

		if (output != NULL && output->kind == IR_NULL)
			continue;
		if (output == NULL || output->kind != IR_COLUMN || output->column.placeholder != NULL)
			return false;
		below = pipeline_find_relation(arm->pipeline, output->column.relid);
		if (below->kind == PIPELINE_HEAP || below->kind == PIPELINE_INPUT ||
			below->kind == PIPELINE_ELEMENTS)
			continue;
		if (below->kind != PIPELINE_SUBQUERY)
			return false;

		/* The device computes no value of a type that it lacks, so that needs no more proof. */
		if (depth == MAX_SUBQUERY_DEPTH
				? types_find(output->column.type) != NULL
				: !is_passed_on(pipeline_as(SubqueryPipeline, below)->subquery,
								output->column.attnum, depth + 1))
			return false;
	}
	return true;
}

/* A partition that is joined by itself is in its parent's place. */
static bool
is_null_extended(const PlannerInfo *root, int relid)
{
	const RelOptInfo *rel = root->simple_rel_array[relid];
	Relids relids =
		rel != NULL && IS_OTHER_REL(rel) ? rel->top_parent_relids : bms_make_singleton(relid);
	ListCell *cell;

	foreach(cell, root->join_info_list)
	{
		const SpecialJoinInfo *join = lfirst(cell);

		if ((join->jointype != JOIN_SEMI && bms_overlap(relids, join->syn_righthand)) ||
			(join->jointype == JOIN_FULL && bms_overlap(relids, join->syn_lefthand)))
			return true;
	}
	return false;
}

/*
 * No loader sees the values that the device makes, as those of a series or an aggregate.  Nor does
 * it see the rows that an outer join adds, in which a derived column is null.
 */
static bool
inputs_are_loaded(PlannerInfo *root, const Deriving *deriving)
{
	const Var *var = deriving->first;

	if (IS_SPECIAL_VARNO(var->varno))
		return false;
	if (planner_rt_fetch(var->varno, root)->rtekind == RTE_RELATION)
		return !deriving->fills_nulls || !is_null_extended(root, var->varno);
	if (deriving->derivation.nothers > 0 || deriving->fills_nulls)
		return false;
	if (notes_find_subquery_column(root, var) == NULL)
		return types_find(var->vartype) == NULL;
	return is_passed_on(notes_rel(root->simple_rel_array[var->varno])->subquery, var->varattno, 1);
}

static bool
has_hidden_rows(PlannerInfo *root, const Var *var)
{
	return root->qual_security_level > 0 ||
		   bms_is_member(var->varno, notes_level(root)->guarded_relids);
}

/* Completes a column whose type has been set, if the loader can and may compute it. */
static bool
finish_column(PlannerInfo *root, const Deriving *deriving, IrColumn *column)
{
	if (!inputs_are_loaded(root, deriving) ||
		(deriving->could_leak && has_hidden_rows(root, deriving->first)))
		return false;
	column->relid = deriving->first->varno;
	column->attnum = deriving->first->varattno;
	column->derivation =
		memcpy(palloc(sizeof(Derivation)), &deriving->derivation, sizeof(Derivation));
	return true;
}

static Node *
insert_element(Node *node, void *context)
{
	const LevelNotes *notes = context;

	return equal(node, notes->set_call) ? (Node *) notes->set_element
										: expression_tree_mutator(node, insert_element, context);
}

/* A set-returning call in the select list stands for a column of its elements; see listed_set.c. */
static Expr *
with_element(PlannerInfo *root, Expr *expr)
{
	if (!root->parse->hasTargetSRFs || notes_level(root)->set_call == NULL ||
		!expression_returns_set((Node *) expr))
		return expr;
	return (Expr *) insert_element((Node *) expr, notes_level(root));
}

/* Is the expression a Var, or one that the loader computes?  Then this describes it. */
bool
column_find(PlannerInfo *root, Expr *expr, IrColumn *column)
{
	Deriving deriving;
	bool always;

	expr = with_element(root, expr);
	if (IsA(expr, Var))
	{
		*column = lower_column(expr);
		return true;
	}
	always = needs_loader(expr);
	if (!always && !needs_loader_for_several(expr))
		return false;
	*column = column_like(expr);
	return derive_expr(&deriving, expr) && (always || deriving.derivation.nothers > 0) &&
		   finish_column(root, &deriving, column);
}

/*
 * If the loader may have failed for a row, a second column says so.  Both are carried through
 * joins, and a kernel faults only where it needs the value.
 */
IrExpr *
column_read(IrColumn column)
{
	IrExpr *value = ir_make_column(column);
	Derivation *failure;

	if (column.derivation == NULL || !operations_can_fail(column.derivation))
		return value;
	failure = memcpy(palloc(sizeof(Derivation)), column.derivation, sizeof(Derivation));
	failure->reports_failure = true;
	column.derivation = failure;
	column.type = BOOLOID;
	column.scale = TYPES_NO_SCALE;
	return ir_make(IR_CASE, value->type,
				   list_make3(ir_make_internal(OP_CHECK_DERIVED, BOOLOID, ir_make_column(column)),
							  value, ir_make(IR_NULL, value->type, NIL)));
}

/*
 * For an operand of which it matters only whether it is null.  If the device lacks its type,
 * the loader makes a boolean that is null in the same rows.
 */
IrExpr *
column_lower_presence(Lowering *lowering, Expr *expr)
{
	IrColumn column = {.type = BOOLOID, .scale = TYPES_NO_SCALE};
	Deriving deriving;

	if (lowering->groups == NULL && types_find(exprType((Node *) expr)) == NULL &&
		derive_expr(&deriving, with_element(lowering->root, expr)) &&
		derivation_add_step(&deriving.derivation,
							(DerivationStep){.op = DERIVE_PRESENCE, .number = 1}) &&
		finish_column(lowering->root, &deriving, &column))
		return column_read(column);
	return lower_node(lowering, expr);
}

/* Returns the expression, of any type, as a column that the loader computes; or NULL. */
IrExpr *
column_try_deriving(PlannerInfo *root, Expr *expr)
{
	IrColumn column = column_like(expr);
	Deriving deriving;

	expr = with_element(root, expr);
	return !IsA(lower_strip_relabel(expr), Var) && derive_expr(&deriving, expr) &&
				   finish_column(root, &deriving, &column)
			   ? column_read(column)
			   : NULL;
}

static IrExpr *
lower_array_node(Lowering *lowering, Expr *array)
{
	IrExpr *column = IsA(array, Var) ? lower_carried(lowering, array)
									 : column_try_deriving(lowering->root, array);

	if (column != NULL)
		return column;
	lower_refuse_object(lowering, REFUSAL_EXPRESSION, InvalidOid);
	return lower_blame(lowering, array);
}

IrExpr *
lower_array(Lowering *lowering, Expr *array, double *distinct)
{
	array = lower_strip_relabel(array);
	*distinct = text_check_derived(lowering, array);
	return lower_root(lowering, array, lower_array_node);
}
