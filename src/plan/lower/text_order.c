/*
 * text_order.c
 *	  Comparing text or enums of two different rows by <, <=, > or >=.
 *
 * Dictionary codes have no order.  So binding brings both operands into one dictionary, the backend
 * sorts its entries in the comparison's collation, and the device compares their ranks:
 *
 *	  a.name < b.name	becomes	  rank[a.name] < rank[b.name]
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "plan/lower/internal.h"
#include "runtime/settings.h"

/* Each run sorts the entries, and a stage does so again whenever its rows bring new ones. */
#define MAX_RANKED_ENTRIES 200000

/* Returns the function that compares ranks as this one does their values, or InvalidOid. */
static Oid
find_rank_comparison(Oid function)
{
	static const Oid comparisons[][4] = {{F_INT4LT, F_TEXT_LT, F_BPCHARLT, F_ENUM_LT},
										 {F_INT4LE, F_TEXT_LE, F_BPCHARLE, F_ENUM_LE},
										 {F_INT4GT, F_TEXT_GT, F_BPCHARGT, F_ENUM_GT},
										 {F_INT4GE, F_TEXT_GE, F_BPCHARGE, F_ENUM_GE}};

	for (size_t i = 0; i < lengthof(comparisons); i++)
		for (size_t k = 1; k < lengthof(comparisons[i]); k++)
			if (comparisons[i][k] == function)
				return comparisons[i][0];
	return InvalidOid;
}

static IrExpr *
lower_rank(Lowering *lowering, Expr *operand, Const *order)
{
	IrExpr *rank =
		ir_make(IR_LOOKUP, types_find(INT4OID), list_make1(lower_node(lowering, operand)));

	rank->argument = (IrArgument){
		.kind = ARG_RANKS, .expr = &order->xpr, .type = INT4OID, .scale = TYPES_NO_SCALE};
	return rank;
}

/* For a call that has been refused.  "before" is the usage without that attempt. */
IrExpr *
text_order_try(Lowering *lowering, const Expr *call, Usage before)
{
	List *args;
	Oid comparison = find_rank_comparison(operations_called_by(call, &args));
	Oid collation = exprInputCollation((const Node *) call);
	Lowering trial = *lowering;
	List *ranks = NIL;
	double entries = 0;
	ListCell *cell;
	Oid type;

	if (!OidIsValid(comparison) || (!IsA(call, OpExpr) && !IsA(call, FuncExpr)))
		return NULL;
	type = getBaseType(exprType(linitial(args)));
	if (type_is_collatable(type) && !OidIsValid(collation))
		return NULL;

	trial.refusal = (Refusal){0};
	trial.usage = before;
	trial.depth++;
	foreach(cell, args)
	{
		entries += text_estimate_entries(trial.root, lfirst(cell));
		ranks =
			lappend(ranks, lower_rank(&trial, lfirst(cell), makeNullConst(type, -1, collation)));
	}
	trial.depth--;

	/* Otherwise lower_blame() would lower the operands again, at each level of nested calls. */
	if (refusal_exists(trial.refusal) && trial.refusal.kind != REFUSAL_TYPE)
		lowering->refusal = trial.refusal;
	if (refusal_exists(trial.refusal) || (entries > MAX_RANKED_ENTRIES && !settings.force))
		return NULL;
	trial.usage.setup += lower_recoding_cost(trial.root, linitial(args), lsecond(args)) +
						 lower_lookup_cost(entries) +
						 2 * cpu_operator_cost * entries * log2(entries);
	*lowering = trial;
	return ir_make_call(operations_find(comparison, WAY_KERNEL), types_find(BOOLOID), ranks);
}
