/*
 * graph.c
 *	  Assembling a StageGraph, and numbering what its kernels read.
 *
 * A reader adds fields to a result as it finds that it needs them, so no stage is
 * complete before the whole graph is.  Only then are a stage's expressions walked,
 * in the order in which its kernel evaluates them.  That order matters for columns:
 * a scan loads the first few for four rows at once.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "ir/graph.h"

/* Beyond these, compiling a kernel would take longer than most queries. */
#define MAX_KERNEL_NODES 3000
#define MAX_FIELDS 400

typedef struct Numbering
{
	IrParameters *parameters;
	int nodes;
} Numbering;

StageGraph *
graph_create(void)
{
	StageGraph *graph = palloc0(sizeof(StageGraph));

	graph_add_dictionary(graph, &(DictionarySpec){0});
	return graph;
}

IrResult *
graph_add_result(IrResultKind kind, double expected_rows)
{
	IrResult *result = palloc(sizeof(IrResult));

	/* The lowest bit of the first flags says that a key is null. */
	*result =
		(IrResult){.kind = kind, .width = 1, .expected_rows = expected_rows, .next_flag.bit = 1};
	return result;
}

IrStage *
graph_add_stage(StageGraph *graph, IrResult *result)
{
	IrStage *stage = palloc0(sizeof(IrStage));

	Assert(result->writers == NIL || result->kind == IR_RESULT_STREAMED);
	stage->number = list_length(graph->stages);
	stage->result = result;
	result->writers = lappend(result->writers, stage);
	graph->stages = lappend(graph->stages, stage);
	return stage;
}

void
graph_read_result(IrStage *stage, IrResult *result)
{
	Assert(result->kind != IR_RESULT_TABLE);
	Assert(result->readers == NIL || result->kind == IR_RESULT_STORED);
	stage->source = (IrSource){.kind = SOURCE_STAGES, .result = result};
	result->readers = lappend(result->readers, stage);
}

void
graph_set_keys(IrStage *stage, List *keys)
{
	IrResult *table = stage->result;

	Assert(table->kind == IR_RESULT_TABLE && table->width == 1);
	stage->rows.keys = keys;
	table->next_flag.flags = 2 * keys_count_words(keys);
	table->width = table->next_flag.flags + 1;
}

Field
graph_add_field(IrResult *result, const DeviceType *held)
{
	Field field;

	Assert(result->kind != IR_RESULT_GROUPS);
	if (result->next_flag.bit == 32)
		result->next_flag = (Field){.flags = result->width++};
	field = (Field){result->width, result->next_flag.flags, result->next_flag.bit++};
	result->width += (held->bytes + 3) / 4;
	return field;
}

int
graph_add_dictionary(StageGraph *graph, const DictionarySpec *spec)
{
	ListCell *cell;

	foreach(cell, graph->dictionaries)
	{
		const DictionarySpec *known = lfirst(cell);

		if (OidIsValid(spec->relid) && known->relid == spec->relid &&
			known->attnum == spec->attnum &&
			derivation_equal(&known->derivation, &spec->derivation))
			return foreach_current_index(cell);
	}
	graph->dictionaries =
		lappend(graph->dictionaries, memcpy(palloc(sizeof(*spec)), spec, sizeof(*spec)));
	return list_length(graph->dictionaries) - 1;
}

static int
number_column(IrParameters *parameters, const ColumnSpec *column, int words)
{
	int number = list_length(parameters->columns);
	ListCell *cell;

	foreach(cell, parameters->columns)
	{
		const ColumnSpec *known = lfirst(cell);

		if (known->attnum == column->attnum && known->scale == column->scale &&
			derivation_equal(&known->derivation, &column->derivation))
			return foreach_current_index(cell);
	}
	for (int part = 0; part < words; part++)
	{
		ColumnSpec *added = palloc(sizeof(ColumnSpec));

		*added = *column;
		added->part = part;
		parameters->columns = lappend(parameters->columns, added);
	}
	return number;
}

static bool
same_argument(const IrExpr *a, const IrExpr *b)
{
	return a->argument.kind == b->argument.kind && a->dictionary == b->dictionary &&
		   (a->operands == NIL || ir_operand(a, 0)->dictionary == ir_operand(b, 0)->dictionary) &&
		   equal(a->argument.expr, b->argument.expr);
}

/*
 * Arguments that take work to make, such as look-up tables, are shared within a stage.
 * Plain values are not, or a kernel's source would depend on which constants are equal.
 */
static int
number_argument(IrParameters *parameters, IrExpr *user)
{
	const IrArgument *argument = &user->argument;
	int number = parameters->argument_words;

	for (int i = 0; argument->kind >= ARG_ZONE && i < list_length(parameters->arguments); i++)
		if (same_argument(list_nth(parameters->arguments, i), user))
			return ((const IrExpr *) list_nth(parameters->arguments, i))->argument.number;

	parameters->arguments = lappend(parameters->arguments, user);
	parameters->argument_words += argument->kind <= ARG_PARAMETER ? types_words(user->type) : 1;
	parameters->argument_words += argument->kind == ARG_PARAMETER || argument->kind == ARG_STRINGS;
	return number;
}

static void number_all(Numbering *numbering, const List *exprs);

static void
number_expr(Numbering *numbering, IrExpr *expr)
{
	check_stack_depth();
	Assert(expr->kind != IR_COLUMN);
	Assert(!ir_is_coded(expr) || expr->dictionary != SPEC_NO_DICTIONARY);

	/* The limit is on the nodes that the user wrote, so conversions do not count. */
	numbering->nodes +=
		expr->kind != IR_NUMBER && (expr->kind != IR_CALL || expr->operation->way != WAY_INTERNAL);

	/* Operands come first, so that a look-up table is filled after any that it is made from. */
	number_all(numbering, expr->operands);
	if (expr->kind == IR_SOURCE_COLUMN)
		expr->source_column.number =
			number_column(numbering->parameters, expr->source_column.spec, types_words(expr->type));
	else if (expr->kind == IR_ARGUMENT || expr->kind == IR_LOOKUP || expr->kind == IR_TEXT_BYTES)
		expr->argument.number = number_argument(numbering->parameters, expr);
}

static void
number_all(Numbering *numbering, const List *exprs)
{
	const ListCell *cell;

	foreach(cell, exprs)
		number_expr(numbering, lfirst(cell));
}

static void
number_keys(Numbering *numbering, const List *keys)
{
	const ListCell *cell;

	foreach(cell, keys)
		number_expr(numbering, ((const IrKey *) lfirst(cell))->value);
}

/* Returns the number of nodes that do not count towards the limit: a row's plain fields. */
static int
number_sink(Numbering *numbering, const IrStage *stage)
{
	const ListCell *cell;

	if (stage->grouping != NULL)
	{
		number_all(numbering, grouping_expressions(stage->grouping));
		return 0;
	}
	number_keys(numbering, stage->rows.keys);
	foreach(cell, stage->rows.values)
		number_expr(numbering, ((const IrRowValue *) lfirst(cell))->value);
	if (stage->rows.ranking != NULL)
		number_expr(numbering, stage->rows.ranking->key);
	return list_length(stage->rows.values);
}

List **
graph_filter_at(IrStage *stage, int level)
{
	return level > 0 ? &((IrJoin *) list_nth(stage->probes, level - 1))->filter : &stage->filter;
}

/*
 * Returns the subquery's table for whose other passes a filter's test drops the rows, or NULL.
 * IN drops them by being null.
 */
static IrJoin *
find_split_table(const IrExpr *test)
{
	if (test->kind == IR_IN_PASS)
		return test->subquery.table;
	if (ir_is_internal(test, OP_NOT))
		test = ir_operand(test, 0);
	return test->kind == IR_IN_SET && keys_count_words(test->subquery.table->keys) == 1
			   ? test->subquery.table
			   : NULL;
}

/*
 * A right or full join must have met the rows of all passes before it returns its inner rows.  So
 * those passes lie within the first such join after the filter.
 */
static void
allow_subquery_passes(IrStage *stage)
{
	int limit = list_length(stage->probes);
	ListCell *cell;

	for (int level = limit; level >= 0; level--)
	{
		if (level < limit &&
			GJ_JOIN_TRACKS_INNER(((IrJoin *) list_nth(stage->probes, level))->kind))
			limit = level;
		foreach(cell, *graph_filter_at(stage, level))
		{
			IrJoin *table = find_split_table(lfirst(cell));

			if (table == NULL)
				continue;
			table->splits = true;
			table->level = limit;
		}
	}
}

static void
number_tables(IrStage *stage)
{
	ListCell *cell;

	foreach(cell, list_concat_copy(stage->probes, stage->subqueries))
	{
		IrJoin *join = lfirst(cell);

		join->number = foreach_current_index(cell);
		join->level = Min(join->number, list_length(stage->probes));
		join->splits = join->kind != GJ_JOIN_SET && join->keys != NIL && join->range == 0;
	}
	allow_subquery_passes(stage);
}

/*
 * Returns the number plus 1 of the source's column whose word is the join's whole key, or else
 * 0.
 */
static int
find_key_column(const IrJoin *join)
{
	const IrExpr *key;

	if (keys_count_words(join->keys) != 1 || join->range != 0 || GJ_JOIN_KEEPS_OUTER(join->kind))
		return 0;
	key = ((const IrKey *) linitial(join->keys))->value;
	return key->kind == IR_SOURCE_COLUMN && types_has_ordered_words(key->type)
			   ? key->source_column.number + 1
			   : 0;
}

/* A join that emits its unmatched inner rows must meet even the rows that a later join drops. */
static void
find_key_columns(const IrStage *stage)
{
	ListCell *cell;

	foreach(cell, stage->probes)
	{
		IrJoin *join = lfirst(cell);

		join->key_column = find_key_column(join);
		if (GJ_JOIN_TRACKS_INNER(join->kind))
			break;
	}
}

static void
finish_stage(StageGraph *graph, IrStage *stage)
{
	IrParameters *parameters = &stage->parameters;
	Numbering numbering = {.parameters = parameters};
	int plain_fields;
	ListCell *cell;

	number_tables(stage);
	number_all(&numbering, stage->filter);
	parameters->late_columns[0] = list_length(parameters->columns);
	foreach(cell, stage->probes)
	{
		const IrJoin *join = lfirst(cell);

		number_keys(&numbering, join->keys);
		if (join->number == 0)
			parameters->early_columns = list_length(parameters->columns);
		number_all(&numbering, join->match);
		number_all(&numbering, join->filter);
		if (join->number < GJ_MAX_JOINS)
			parameters->late_columns[join->number + 1] = list_length(parameters->columns);
	}
	find_key_columns(stage);
	plain_fields = number_sink(&numbering, stage);
	if (stage->probes == NIL)
		parameters->early_columns = list_length(parameters->columns);
	if (stage->rows.ranking != NULL)
		stage->result->width += 2;

	if (numbering.nodes - plain_fields > MAX_KERNEL_NODES)
		refusal_set_feature(&graph->refusal, "an expression this large");
	if (list_length(stage->rows.values) > MAX_FIELDS)
		refusal_set_feature(&graph->refusal, "rows of this many columns");
	if (list_length(stage->probes) + list_length(stage->subqueries) > GJ_MAX_JOINS)
		refusal_set_feature(&graph->refusal, "this many joins");
}

bool
graph_join_walks(const IrJoin *join)
{
	bool needs_one_row =
		(join->kind == GJ_JOIN_SET && !join->is_scalar) ||
		((join->kind == GJ_JOIN_SEMI || join->kind == GJ_JOIN_ANTI) && join->match == NIL);

	return !join->unique && !needs_one_row;
}

List *
graph_sought_keys(const IrExpr *subquery)
{
	List *keys = NIL;
	ListCell *key;
	ListCell *value;

	forboth(key, subquery->subquery.table->keys, value, subquery->operands)
	{
		keys = lappend(keys, memcpy(palloc(sizeof(IrKey)), lfirst(key), sizeof(IrKey)));
		((IrKey *) llast(keys))->value = lfirst(value);
	}
	return keys;
}

void
graph_finish(StageGraph *graph)
{
	ListCell *cell;

	foreach(cell, graph->stages)
		if (!refusal_exists(graph->refusal))
			finish_stage(graph, lfirst(cell));
}
