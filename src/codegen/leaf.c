/*
 * leaf.c
 *	  Code that reads a column or a placeholder, wherever in the stage it comes from.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"

#include "codegen/generator.h"
#include "compat/compat.h"

/* The scan, input or subquery that has the base relation. */
const Pipeline *
leaf_source(const Pipeline *pipeline, int relid)
{
	while (pipeline->kind == PIPELINE_JOIN)
		pipeline =
			bms_is_member(relid, pipeline->inner->rel->relids) ? pipeline->inner : pipeline->outer;
	return pipeline;
}

Expr *
leaf_subquery_output(const Pipeline *subquery, const Var *var)
{
	return get_tle_by_resno(subquery->outer->root->processed_tlist, var->varattno)->expr;
}

bool
codegen_same_leaf(const Expr *a, const Expr *b)
{
	if (IsA(a, Var) && IsA(b, Var))
		return ((const Var *) a)->varno == ((const Var *) b)->varno &&
			   ((const Var *) a)->varattno == ((const Var *) b)->varattno;
	if (IsA(a, PlaceHolderVar) && IsA(b, PlaceHolderVar))
		return ((const PlaceHolderVar *) a)->phid == ((const PlaceHolderVar *) b)->phid;
	return equal(a, b);
}

static char *
column_code(ExprGen *gen, Expr *leaf, int attnum)
{
	StageGen *stage = gen->stage;
	ColumnSpec column = {attnum, exprType((Node *) leaf), text_dictionary(gen, leaf)};
	uint32 number = 0;

	while (number < stage->spec.shape.ncolumns &&
		   ((ColumnSpec *) stage->columns.data)[number].attnum != attnum)
		number++;
	if (number == stage->spec.shape.ncolumns)
	{
		appendBinaryStringInfo(&stage->columns, (char *) &column, sizeof(column));
		stage->spec.shape.ncolumns++;
	}
	return psprintf("gj_column<%s>(t, r, %u)", types_carrier(column.type)->name, number);
}

/* A placeholder is computed where it is needed, as it would have been at "level". */
static char *
placeholder_code(ExprGen *gen, PlaceHolderVar *placeholder, int level)
{
	ExprGen there = stage_context(gen->stage, level);
	char *code =
		text_in_dictionary(&there, compat_placeholder_info(gen->root, placeholder)->ph_var->phexpr,
						   SPEC_COMMON_DICTIONARY);

	if (there.verdict.declined != NULL)
		expr_decline(gen, "%s", there.verdict.declined);
	return code;
}

static char *
source_code(ExprGen *gen, Expr *leaf)
{
	const Pipeline *source = gen->stage->source;
	ListCell *cell;

	if (source->kind == PIPELINE_INPUT)
	{
		foreach(cell, source->target)
			if (codegen_same_leaf(lfirst(cell), leaf))
				return column_code(gen, leaf, foreach_current_index(cell) + 1);
		return expr_decline(gen, "a column that its input does not return");
	}
	if (IsA(leaf, PlaceHolderVar))
		return placeholder_code(gen, (PlaceHolderVar *) leaf, 0);
	if (source->kind == PIPELINE_SCAN)
		return column_code(gen, leaf, ((Var *) leaf)->varattno);
	return groups_expr_code(gen, leaf_subquery_output(source, (Var *) leaf));
}

static char *
null_if(const char *condition, Expr *leaf, const char *code)
{
	return psprintf("(%s ? %s : %s)", condition, expr_null(exprType((Node *) leaf)), code);
}

static char *
inner_code(ExprGen *gen, Expr *leaf, int join)
{
	Field field = rows_field(gen->stage->inner[join], leaf);
	char *row = join == gen->level ? "inner" : psprintf("gj_inner_row(t, r, %d)", join);
	char *code =
		psprintf("gj_field<%s>(%s, %d, %d, %d)", types_carrier(exprType((Node *) leaf))->name, row,
				 field.cell, field.flags, field.bit);

	if (join < gen->level && GJ_JOIN_KEEPS_OUTER(gen->stage->joins[join]->join_kind))
		return null_if(psprintf("r.inner[%d] == GJ_NONE", join), leaf, code);
	return code;
}

/* The leaf may be of any type. */
char *
leaf_code(ExprGen *gen, Expr *leaf)
{
	StageGen *stage = gen->stage;
	Relids needs;
	int level = 0;
	char *code;

	if (stage == NULL)
		return "";
	if (stage->source->subplan != NULL)
		return source_code(gen, leaf);

	/* Find the first step after which the row has the value. */
	needs = IsA(leaf, Var)
				? bms_make_singleton(((Var *) leaf)->varno)
				: compat_placeholder_info(gen->root, (PlaceHolderVar *) leaf)->ph_eval_at;
	while (
		!bms_is_subset(needs, (level == 0 ? stage->source : stage->joins[level - 1])->rel->relids))
		if (++level > gen->level + gen->matching)
			return expr_decline(gen, "a column of a later join");

	if (level == 0)
		code = source_code(gen, leaf);
	else if (bms_is_subset(needs, stage->joins[level - 1]->inner->rel->relids))
		code = inner_code(gen, leaf, level - 1);
	else
		code = placeholder_code(gen, castNode(PlaceHolderVar, leaf), level);

	/* A later right or full join starts rows that have nothing from before it. */
	for (int join = level; join < gen->level; join++)
		if (GJ_JOIN_TRACKS_INNER(stage->joins[join]->join_kind))
			return null_if(psprintf("r.level > %d", level), leaf, code);
	return code;
}
