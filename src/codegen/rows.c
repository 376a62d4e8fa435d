/*
 * rows.c
 *	  Code for a sink of rows, and the layout of those rows.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "codegen/generator.h"

/* Where the stage's rows have the value of a leaf, which is added if it is new. */
Field
rows_field(StageGen *stage, Expr *expr)
{
	uint32 *width = &stage->spec.shape.width;
	StageField *added;
	ListCell *cell;

	foreach(cell, stage->fields)
		if (codegen_same_leaf(((StageField *) lfirst(cell))->expr, expr))
			return ((StageField *) lfirst(cell))->field;

	if (stage->next_flag.bit == 32)
		stage->next_flag = (Field){.flags = (int) (*width)++};
	added = palloc(sizeof(StageField));
	*added = (StageField){expr, {(int) *width, stage->next_flag.flags, stage->next_flag.bit++}};
	*width += types_carrier(exprType((Node *) expr))->bytes > 4 ? 2 : 1;
	stage->fields = lappend(stage->fields, added);
	return added->field;
}

/* Statements that set "key" from one side of the table's join keys. */
char *
rows_key_code(ExprGen *gen, const StageGen *table, bool inner_side)
{
	StringInfoData code;
	const ListCell *cell;
	const ListCell *dictionary;
	int word = 0;

	initStringInfo(&code);
	forboth(cell, table->keys, dictionary, table->key_dictionaries)
	{
		const JoinKey *key = lfirst(cell);
		Expr *operand = text_comparable(gen, key->equality, inner_side ? key->inner : key->outer);

		appendStringInfo(&code, "key.%s(%d, %s); ", key->nulls_match ? "set_nullable" : "set", word,
						 text_in_dictionary(gen, operand, lfirst_int(dictionary)));
		word += 1 + key->nulls_match;
	}
	return code.data;
}

char *
rows_sink(StageGen *stage)
{
	const ProtoStage *shape = &stage->spec.shape;
	ExprGen gen = stage_context(stage, (int) shape->nprobes);
	StringInfoData code;
	ListCell *cell;

	initStringInfo(&code);
	appendStringInfo(
		&code,
		"struct Output\n{\n"
		"\tstatic constexpr int keys = %u, width = %u;\n"
		"\tstatic constexpr bool keeps_null_keys = %s, is_set = %s;\n"
		"\tGJ_FN static void key(GjThread &t, const Row &r, GjKey<keys> &key) { %s}\n"
		"\tGJ_FN static void values(GjThread &t, const Row &r, GjRowBuilder<width> &row)\n\t{\n",
		shape->nkeys, shape->width, stage->keeps_null_keys ? "true" : "false",
		stage->is_set ? "true" : "false", rows_key_code(&gen, stage, true));
	foreach(cell, stage->fields)
	{
		const StageField *field = lfirst(cell);

		appendStringInfo(&code, "\t\trow.set(%d, %d, %d, %s);\n", field->field.cell,
						 field->field.flags, field->field.bit, leaf_code(&gen, field->expr));
	}
	appendStringInfoString(&code, "\t}\n};\ntypedef GjRowSink<Output> OutputSink;\n");
	stage_note_verdict(&gen);
	return code.data;
}
