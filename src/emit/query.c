/*
 * query.c
 *	  From a StageGraph to the QuerySpec that a plan carries.
 *
 * A plan must be copyable and outlives the planner's memory, so the graph is
 * flattened into one block without pointers: for each stage its kernel's source, its
 * bytecode, and what the executor must supply to it.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "compat/compat.h"
#include "emit/kernel.h"
#include "emit/query.h"
#include "emit/stage_bytecode.h"

typedef struct SpecWriter
{
	StringInfoData bytes;
	List *exprs;
} SpecWriter;

static const ProtoSinkKind sink_kinds[] = {
	[IR_RESULT_STREAMED] = PROTO_SINK_RESULT,
	[IR_RESULT_STORED] = PROTO_SINK_STORED,
	[IR_RESULT_TABLE] = PROTO_SINK_TABLE,
	[IR_RESULT_GROUPS] = PROTO_SINK_GROUPS,
};

/* Items are then appended to the array one by one, with nothing else in between. */
static SpecArray
start_array(SpecWriter *writer)
{
	appendStringInfoSpaces(&writer->bytes, (int) MAXALIGN(writer->bytes.len) - writer->bytes.len);
	return (SpecArray){writer->bytes.len, 0};
}

static void
add_item(SpecWriter *writer, SpecArray *array, const void *item, size_t size)
{
	Assert(array->offset + array->count * size == (size_t) writer->bytes.len);
	appendBinaryStringInfo(&writer->bytes, item, (int) size);
	array->count++;
}

static SpecArray
write_list(SpecWriter *writer, const List *items, size_t size)
{
	SpecArray array = start_array(writer);
	const ListCell *cell;

	foreach(cell, items)
		add_item(writer, &array, lfirst(cell), size);
	return array;
}

static SpecArray
write_oids(SpecWriter *writer, const List *oids)
{
	SpecArray array = start_array(writer);
	const ListCell *cell;

	foreach(cell, oids)
		add_item(writer, &array, &lfirst_oid(cell), sizeof(Oid));
	return array;
}

/* Returns the number of the first. */
static int
add_exprs(SpecWriter *writer, const List *exprs)
{
	writer->exprs = list_concat(writer->exprs, exprs);
	return list_length(writer->exprs) - list_length(exprs);
}

static SpecArray
write_arguments(SpecWriter *writer, const List *users)
{
	List *specs = NIL;
	const ListCell *cell;

	foreach(cell, users)
	{
		const IrExpr *user = lfirst(cell);
		const IrArgument *argument = &user->argument;
		ArgSpec *spec = palloc(sizeof(ArgSpec));

		*spec = (ArgSpec){
			.kind = argument->kind,
			.arg = argument->number,
			.expr = argument->expr != NULL ? add_exprs(writer, list_make1(argument->expr))
										   : SPEC_NO_EXPR,
			.type = argument->type,
			.scale = argument->scale,
			.dictionary =
				user->operands != NIL ? ir_operand(user, 0)->dictionary : SPEC_NO_DICTIONARY,
			.result_dictionary = user->dictionary,
			.function = start_array(writer),
		};
		if (argument->function != NULL)
			add_item(writer, &spec->function, argument->function, sizeof(Derivation));
		specs = lappend(specs, spec);
	}
	return write_list(writer, specs, sizeof(ArgSpec));
}

/* Does nothing unless the stage reads the bound's column as it is. */
static void
add_bound(SpecWriter *writer, const IrStage *stage, const IrBound *bound, SpecArray *array)
{
	ListCell *cell;

	foreach(cell, stage->parameters.columns)
	{
		const ColumnSpec *column = lfirst(cell);
		BoundSpec item;

		if (column->attnum != bound->attnum || column->derivation.length > 0 ||
			!types_has_ordered_words(types_held(column->type, column->scale)))
			continue;
		memcpy(&item, &bound->spec, sizeof(item));
		item.column = foreach_current_index(cell);
		item.expr = add_exprs(writer, list_make1(bound->value));
		add_item(writer, array, &item, sizeof(item));
	}
}

static void
write_heap_source(SpecWriter *writer, const IrStage *stage, SourceSpec *spec)
{
	const IrSource *source = &stage->source;
	ListCell *cell;

	spec->relid = source->heap.relid;
	spec->tables = write_oids(writer, source->heap.tables);
	spec->descendants = write_oids(writer, source->heap.descendants);
	spec->prunes = start_array(writer);
	foreach(cell, source->heap.prunes)
	{
		const IrPrune *prune = lfirst(cell);
		PruneSpec item = prune->spec;

		item.expr = add_exprs(writer, list_make1(prune->value));
		add_item(writer, &spec->prunes, &item, sizeof(item));
	}
	spec->bounds = start_array(writer);
	foreach(cell, source->heap.bounds)
		add_bound(writer, stage, lfirst(cell), &spec->bounds);
}

static SpecArray
write_writers(SpecWriter *writer, const IrResult *result)
{
	SpecArray array = start_array(writer);
	ListCell *cell;

	foreach(cell, result->writers)
		add_item(writer, &array, &((const IrStage *) lfirst(cell))->number, sizeof(int));
	return array;
}

static SourceSpec
write_source(SpecWriter *writer, const IrStage *stage)
{
	const IrSource *source = &stage->source;
	SourceSpec spec = {.kind = source->kind};

	spec.columns = write_list(writer, stage->parameters.columns, sizeof(ColumnSpec));
	switch (source->kind)
	{
		case SOURCE_HEAP:
			write_heap_source(writer, stage, &spec);
			break;
		case SOURCE_PLAN:
		case SOURCE_SUBPLAN:
			spec.input = source->plan;
			break;
		case SOURCE_SERIES:
			spec.input = add_exprs(writer, source->bounds);
			break;
		case SOURCE_STAGES:
			spec.writers = write_writers(writer, source->result);
			break;
		case SOURCE_ELEMENTS:
			spec.writers = write_writers(writer, source->elements.rows);
			spec.function = source->elements.function;
			spec.cell = source->elements.cell;
			spec.dictionary = source->elements.dictionary;
			break;
	}
	return spec;
}

/* The spec's bytes identify the plan (see Forecast), so its padding must be zeros. */
static void
write_sort(SpecWriter *writer, const IrStage *stage, SortSpec *spec)
{
	const IrSort *sort = stage->result->sort;
	ListCell *cell;

	spec->limit = SPEC_NO_EXPR;
	if (sort == NULL)
		return;
	spec->exists = true;
	spec->is_ranked = stage->rows.ranking != NULL;
	spec->skips_offset = sort->cut.skips_offset;
	spec->with_ties = sort->cut.with_ties;
	spec->is_optional = sort->cut.is_optional;
	spec->tie_keys = sort->cut.tie_keys;
	spec->run_keys = sort->cut.run_keys;
	spec->rows_per_run = sort->cut.rows_per_run;
	if (sort->cut.limit != NIL)
		spec->limit = add_exprs(writer, sort->cut.limit);
	spec->equal_keys_cell = sort->equal_keys_cell;
	spec->keys = start_array(writer);
	foreach(cell, sort->keys)
	{
		const IrSortKey *key = lfirst(cell);
		SortKeySpec *item = palloc0(sizeof(SortKeySpec));

		item->field = (GjSortKey){.cell = key->place.cell,
								  .flags = key->place.flags,
								  .bit = key->place.bit,
								  .form = types_sort_form(key->held),
								  .descending = key->descending,
								  .nulls_first = key->nulls_first};
		item->dictionary = ir_is_coded(key->value) && !key->needs_no_rank ? key->value->dictionary
																		  : SPEC_NO_DICTIONARY;
		item->type = key->type;
		item->order = key->order;
		item->collation = key->collation;
		item->may_tie = key->may_tie;
		add_item(writer, &spec->keys, item, sizeof(SortKeySpec));
	}
}

static SpecArray
write_windows(SpecWriter *writer, const List *windows)
{
	List *specs = NIL;
	const ListCell *cell;

	foreach(cell, windows)
	{
		const IrWindow *window = lfirst(cell);
		WindowSpec *spec = palloc0(sizeof(WindowSpec));

		spec->clause = window->clause;
		for (int side = 0; side < 2; side++)
			spec->offsets[side] = window->offsets[side] != NULL
									  ? add_exprs(writer, list_make1(window->offsets[side]))
									  : SPEC_NO_EXPR;
		spec->calls = write_list(writer, window->calls, sizeof(GjWindowCall));
		specs = lappend(specs, spec);
	}
	return write_list(writer, specs, sizeof(WindowSpec));
}

static ProtoJoin
describe_join(const IrJoin *join)
{
	return (ProtoJoin){.stage = ((const IrStage *) linitial(join->inner->writers))->number,
					   .kind = join->kind,
					   .unique = join->unique,
					   .walks = graph_join_walks(join),
					   .splits = join->splits,
					   .range = join->range,
					   .key_column = join->key_column,
					   .level = join->level};
}

static ProtoStage
describe_stage(const IrStage *stage)
{
	const IrGrouping *grouping = stage->grouping;
	List *tables = list_concat_copy(stage->probes, stage->subqueries);
	ProtoStage layout = {
		.sink = sink_kinds[stage->result->kind],
		.nkeys = grouping != NULL ? grouping->key_words : keys_count_words(stage->rows.keys),
		.width = stage->result->width,
		.seen_keys = grouping != NULL ? grouping->distinct_words : 0,
		.nargs = stage->parameters.argument_words,
		.ncolumns = list_length(stage->parameters.columns),
		.nprobes = list_length(stage->probes),
		.sink_stage = ((const IrStage *) linitial(stage->result->writers))->number,
	};

	for (int i = 0; i <= GJ_MAX_JOINS; i++)
		layout.late_columns[i] = stage->parameters.late_columns[i];

	/* Only a graph with a refusal has more tables, and that is never run. */
	for (; (int) layout.njoins < Min(list_length(tables), GJ_MAX_JOINS); layout.njoins++)
		layout.joins[layout.njoins] = describe_join(list_nth(tables, (int) layout.njoins));
	return layout;
}

/* Lists the tables from the innermost out.  A probe encloses the subqueries of its level. */
static void
nest_tables(const ProtoStage *layout, uint8 *nesting)
{
	for (uint32 level = 0; level <= layout->nprobes; level++)
	{
		for (uint32 i = layout->nprobes; i < layout->njoins; i++)
			if (layout->joins[i].level == level)
				*nesting++ = (uint8) i;
		if (level < Min(layout->nprobes, layout->njoins))
			*nesting++ = (uint8) level;
	}
}

static double
expected_distinct_values(const IrStage *stage)
{
	double values = 0;

	for (int i = 0; stage->grouping != NULL && i < list_length(stage->grouping->inputs); i++)
		if (((const IrAggregateInput *) list_nth(stage->grouping->inputs, i))->distinct)
			values += stage->input_rows;
	return values;
}

static StageSpec *
write_stage(SpecWriter *writer, const StageGraph *graph, const IrStage *stage)
{
	const IrResult *result = stage->result;
	bool streams = result->kind == IR_RESULT_STREAMED || result->kind == IR_RESULT_GROUPS;
	StageSpec *spec = palloc0(sizeof(StageSpec));

	CHECK_FOR_INTERRUPTS();
	spec->layout = describe_stage(stage);
	nest_tables(&spec->layout, spec->nesting);
	spec->reader = streams && result->readers != NIL
					   ? ((const IrStage *) linitial(result->readers))->number
					   : SPEC_BACKEND;
	spec->expected_rows = result->expected_rows;
	spec->expected_values = expected_distinct_values(stage);
	spec->source = write_source(writer, stage);
	write_sort(writer, stage, &spec->sort);
	spec->windows = write_windows(writer, result->windows);
	spec->needs_rows = result->needs_rows;
	spec->args = write_arguments(writer, stage->parameters.arguments);

	spec->kernel = start_array(writer);
	if (!refusal_exists(graph->refusal))
		emit_kernel(&writer->bytes, stage);
	appendStringInfoChar(&writer->bytes, '\0');
	spec->kernel.count = writer->bytes.len - (int) spec->kernel.offset;

	spec->bytecode = start_array(writer);
	if (!refusal_exists(graph->refusal))
		emit_bytecode(&writer->bytes, stage);
	spec->bytecode.count = writer->bytes.len - (int) spec->bytecode.offset;
	return spec;
}

static void
write_output(SpecWriter *writer, const IrOutput *output, QuerySpec *spec)
{
	int first_key = add_exprs(writer, output->merge_keys);
	ListCell *cell;

	spec->outputs = write_list(writer, output->columns, sizeof(OutputSpec));
	spec->fetches = write_list(writer, output->fetches, sizeof(FetchSpec));
	if (output->grouping == NULL)
		return;

	spec->empty_groups = output->empty_groups;
	spec->empty_group = start_array(writer);
	for (int i = 0; output->empty_groups > 0 && i < grouping_width(output->grouping); i++)
		add_item(writer, &spec->empty_group, &output->empty_group[i], sizeof(uint32));
	spec->merge_keys = start_array(writer);
	foreach(cell, output->merge_orders)
		add_item(writer, &spec->merge_keys,
				 &(MergeKeySpec){first_key + foreach_current_index(cell), lfirst_oid(cell)},
				 sizeof(MergeKeySpec));
	spec->set_cell = output->set_cell;
	spec->merges = start_array(writer);
	for (int i = 0; i < output->grouping->merges.len; i++)
		add_item(writer, &spec->merges, &output->grouping->merges.data[i], 1);
}

static SpecArray
write_lists(SpecWriter *writer, const List *lists)
{
	List *specs = NIL;
	const ListCell *cell;

	foreach(cell, lists)
	{
		const IrList *list = lfirst(cell);
		ListSpec *spec = palloc0(sizeof(ListSpec));

		spec->stage = list->stage->number;
		spec->function = list->function;
		spec->arguments = add_exprs(writer, list->arguments);
		spec->outputs = write_list(writer, list->elements.columns, sizeof(OutputSpec));
		spec->fetches = write_list(writer, list->elements.fetches, sizeof(FetchSpec));
		specs = lappend(specs, spec);
	}
	return write_list(writer, specs, sizeof(ListSpec));
}

QuerySpec *
emit_query(const StageGraph *graph, List **exprs)
{
	SpecWriter writer = {.exprs = NIL};
	QuerySpec spec = {0};
	List *stages = NIL;
	ListCell *cell;

	initStringInfo(&writer.bytes);
	appendStringInfoSpaces(&writer.bytes, sizeof(QuerySpec));
	foreach(cell, graph->stages)
		stages = lappend(stages, write_stage(&writer, graph, lfirst(cell)));
	spec.stages = write_list(&writer, stages, sizeof(StageSpec));
	spec.dictionaries = write_list(&writer, graph->dictionaries, sizeof(DictionarySpec));
	write_output(&writer, &graph->output, &spec);
	spec.lists = write_lists(&writer, graph->lists);

	SET_VARSIZE(&spec, writer.bytes.len);
	*exprs = writer.exprs;
	return memcpy(writer.bytes.data, &spec, sizeof(spec));
}
