/*
 * prune.c
 *	  Leaving out partitions that the values of parameters rule out.
 *
 * The planner has pruned by constants.  Here each remaining partition's bounds
 * are held against the quals whose values are known only now.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/rel.h"

#include "exec/evaluate.h"
#include "exec/prune.h"
#include "load/source.h"

/* NULL if it has none that is free of errors. */
static Const *
current_value(Execution *execution, const PruneSpec *prune)
{
	Node *expr = list_nth(execution->exprs, prune->expr);
	Datum value;
	bool is_null;
	int16 length;
	bool by_value;

	if (!evaluate_once(execution->node, (Expr *) expr, &value, &is_null))
		return NULL;
	get_typlenbyval(exprType(expr), &length, &by_value);
	return makeConst(exprType(expr), exprTypmod(expr), exprCollation(expr), length,
					 is_null ? 0 : datumCopy(value, by_value, length), is_null, by_value);
}

/* In the terms of a partition's constraint, where the partition is relation 1. */
static Expr *
make_qual(const PruneSpec *prune, Form_pg_attribute column, Const *value)
{
	Expr *var = (Expr *) makeVar(1, column->attnum, column->atttypid, column->atttypmod,
								 column->attcollation, 0);
	ScalarArrayOpExpr *any = makeNode(ScalarArrayOpExpr);
	Oid left;
	Oid right;

	op_input_types(prune->operator, & left, &right);
	if (left != column->atttypid)
		var = (Expr *) makeRelabelType(var, left, -1, column->attcollation, COERCE_IMPLICIT_CAST);
	if (!prune->any_of_array)
		return make_opclause(prune->operator, BOOLOID, false, var, (Expr *) value, InvalidOid,
							 prune->collation);

	any->opno = prune->operator;
	any->useOr = true;
	any->inputcollid = prune->collation;
	any->args = list_make2(var, value);
	return &any->xpr;
}

static bool
is_ruled_out(const StageSpec *stage, const PruneSpec *prunes, const List *values, Oid table)
{
	Relation relation = table_open(table, AccessShareLock);
	List *bounds =
		(List *) eval_const_expressions(NULL, (Node *) RelationGetPartitionQual(relation));
	List *quals = NIL;

	for (int i = 0; i < stage->prunes.count; i++)
	{
		AttrNumber attnum = source_attnum(stage->relid, table, (AttrNumber) prunes[i].attnum);

		if (list_nth(values, i) != NULL)
			quals = lappend(quals, make_qual(&prunes[i],
											 TupleDescAttr(RelationGetDescr(relation), attnum - 1),
											 list_nth(values, i)));
	}
	table_close(relation, NoLock);
	return predicate_refuted_by(bounds, quals, false);
}

List *
prune_tables(Execution *execution, const StageSpec *stage)
{
	const PruneSpec *prunes = spec_items(execution->spec, stage->prunes, PruneSpec);
	List *values = NIL;
	List *tables = NIL;

	for (int i = 0; enable_partition_pruning && i < stage->prunes.count; i++)
		values = lappend(values, current_value(execution, &prunes[i]));
	for (int i = 0; i < stage->tables.count; i++)
	{
		Oid table = spec_items(execution->spec, stage->tables, Oid)[i];

		if (values == NIL || !is_ruled_out(stage, prunes, values, table))
			tables = lappend_oid(tables, table);
	}
	return tables;
}
