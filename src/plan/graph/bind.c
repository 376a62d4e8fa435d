/*
 * bind.c
 *	  Binding lowered expressions to a stage: where each value is found, and in which dictionary.
 *
 * A row in flight is only a set of row numbers, so a column is read where an expression needs
 * it.  Binding follows the column down the stage's steps.  It ends at the stage's source, or
 * at a field of the rows that another stage makes, which is then asked to add that field.  A
 * fused subquery's column is replaced by the expression in its select list.
 *
 * Text keeps the dictionary of the column that it comes from for as long as it can.  It is
 * recoded where it is compared with other text, or where a choice or a UNION ALL mixes it.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "miscadmin.h"
#include "parser/parsetree.h"

#include "plan/conditions.h"
#include "plan/graph/internal.h"

static IrExpr *bind_column(Step *step, const IrColumn *column, bool in_match);

/* Returns a null in place of a column that cannot be had.  The node will always fall back. */
static IrExpr *
refuse(Step *step, const IrColumn *column, const char *feature)
{
	refusal_set_feature(&step->builder->graph->refusal, feature);
	return bind_expr(step, ir_make(IR_NULL, types_carrier(column->type), NIL));
}

static int
add_private_dictionary(Builder *builder, const DeviceType *type)
{
	return graph_add_dictionary(builder->graph,
								&(DictionarySpec){.enum_type = types_enum(type->oid)});
}

/* No look-up table can be made over the common dictionary, so computed text gets one of its own. */
static IrExpr *
with_own_dictionary(Builder *builder, IrExpr *value)
{
	if (value->dictionary != SPEC_COMMON_DICTIONARY)
		return value;
	return ir_in_dictionary(value, add_private_dictionary(builder, value->type));
}

/* Likewise for text whose bytes are read.  Equal look-ups share a dictionary, and so a table. */
static IrExpr *
with_readable_dictionary(Builder *builder, IrExpr *value)
{
	ListCell *cell;

	if (value->kind != IR_LOOKUP || value->dictionary != SPEC_COMMON_DICTIONARY)
		return with_own_dictionary(builder, value);
	foreach(cell, builder->read_lookups)
	{
		const IrExpr *known = lfirst(cell);

		if (ir_operand(known, 0)->dictionary == ir_operand(value, 0)->dictionary &&
			equal(known->argument.expr, value->argument.expr))
			return ir_in_dictionary(value, known->dictionary);
	}
	value = with_own_dictionary(builder, value);
	builder->read_lookups = lappend(builder->read_lookups, value);
	return value;
}

static IrExpr *
bind_placeholder(Step *step, const IrColumn *column)
{
	const ExprNotes *notes =
		conditions_lower_placeholder(step->pipeline->root, column->placeholder);

	if (notes->ir != NULL)
		return bind_expr(step, notes->ir);
	refusal_set(&step->builder->graph->refusal, notes->refusal);
	return refuse(step, column, "a column that a subquery computes");
}

/* "relid" is InvalidOid for a CPU input, whose dictionaries end with the query. */
static IrExpr *
read_source_column(Step *step, const IrColumn *column, Oid relid, int attnum)
{
	ColumnSpec *spec = palloc0(sizeof(ColumnSpec));
	IrExpr *read = ir_make(IR_SOURCE_COLUMN, types_held(column->type, column->scale), NIL);
	ListCell *cell;

	*spec = (ColumnSpec){.attnum = attnum,
						 .type = column->type,
						 .scale = column->scale,
						 .dictionary = SPEC_NO_DICTIONARY};
	if (column->derivation != NULL)
		spec->derivation = *column->derivation;
	foreach(cell, step->columns)
	{
		const ColumnSpec *known = lfirst(cell);

		if (known->attnum == attnum && derivation_equal(&known->derivation, &spec->derivation))
			spec->dictionary = known->dictionary;
	}
	if (ir_is_coded(read) && spec->dictionary == SPEC_NO_DICTIONARY)
	{
		DictionarySpec dictionary = spec_column_dictionary(relid, spec);

		spec->dictionary = graph_add_dictionary(step->builder->graph, &dictionary);
		step->columns = lappend(step->columns, spec);
	}
	read->source_column.spec = spec;
	read->dictionary = spec->dictionary;
	return ir_unpack(read, column->scale);
}

static IrExpr *
read_heap(Step *step, const IrColumn *column)
{
	int attnum = column->aspect == IR_COLUMN_ADDRESS ? SelfItemPointerAttributeNumber
				 : column->aspect == IR_COLUMN_TABLE ? TableOidAttributeNumber
													 : column->attnum;

	return read_source_column(step, column, step->stage->source.heap.relid, attnum);
}

/* A CPU plan's columns go by their positions in its rows. */
static IrExpr *
read_input(Step *step, const IrColumn *column)
{
	IrColumn placed = *column;
	int position = pipeline_find_input_column(step->pipeline, column);

	if (position == 0)
		return refuse(step, column, "a column that its input does not return");
	if (column->derivation != NULL)
	{
		Derivation *derivation =
			memcpy(palloc(sizeof(Derivation)), column->derivation, sizeof(Derivation));

		for (int i = 0; i < derivation->nothers; i++)
			derivation->others[i] = (int16) pipeline_find_input_column(
				step->pipeline,
				&(IrColumn){.relid = column->relid, .attnum = derivation->others[i]});
		placed.derivation = derivation;
	}
	return read_source_column(step, &placed, InvalidOid, position);
}

static IrExpr *
read_series(const Step *step, const IrColumn *column)
{
	List *bounds = step->stage->source.bounds;
	const DeviceType *type = types_find(column->type);

	return ir_make(
		IR_SERIES, type,
		list_make2(ir_make_argument(ARG_PARAMETER, type->oid, TYPES_NO_SCALE, linitial(bounds)),
				   ir_make_argument(ARG_PARAMETER, type->oid, TYPES_NO_SCALE, lthird(bounds))));
}

static IrExpr *
read_field(const RowField *field, IrRow row, int join)
{
	IrExpr *read = ir_make(IR_FIELD, types_held(field->column.type, field->column.scale), NIL);

	read->field = (IrField){row, join, field->place};
	read->dictionary = field->dictionary;
	return ir_unpack(read, field->column.scale);
}

/* Binds a subquery's column at the top step of one of its arms. */
static IrExpr *
read_output(Step *top, const Select *select, const IrColumn *column)
{
	const IrExpr *output = list_nth(select->outputs, column->attnum - 1);
	IrColumn below;

	if (output == NULL)
		return refuse(top, column, "a column that its subquery does not return");
	if (column->derivation == NULL && column->aspect == IR_COLUMN_VALUE)
		return bind_expr(top, output);
	if (output->kind == IR_NULL)
		return bind_expr(top, ir_make(IR_NULL, types_carrier(column->type), NIL));
	if (output->kind != IR_COLUMN || output->column.placeholder != NULL)
		return refuse(top, column, "a function of this column of a subquery");

	/* What is asked of the subquery's column is asked of the column that it passes on. */
	below = *column;
	below.relid = output->column.relid;
	below.attnum = output->column.attnum;
	if (output->column.derivation != NULL &&
		(below.derivation = derivation_compose(column->derivation, output->column.derivation)) ==
			NULL)
		return refuse(top, column, "an expression this large");
	return bind_column(top, &below, false);
}

static IrExpr *
null_extend(IrExpr *value, int join, bool inner_side)
{
	IrExpr *extended;

	/* The test for a row that starts at an earlier join covers the later ones too. */
	if (!inner_side && value->kind == IR_NULL_EXTEND && !value->null_extend.inner_side)
		return value;
	extended = ir_make(IR_NULL_EXTEND, value->type, list_make1(value));
	extended->null_extend = (IrNullExtend){join, inner_side};
	extended->dictionary = value->dictionary;
	return extended;
}

static bool
is_from(const Pipeline *side, const IrColumn *column)
{
	if (column->placeholder == NULL)
		return bms_is_member(column->relid, side->rel->relids);
	return bms_is_subset(conditions_placeholder_relids(side->root, column->placeholder),
						 side->rel->relids);
}

static IrExpr *
read_lateral(Step *step, const Lateral *lateral, const IrColumn *column, bool in_match)
{
	const IrExpr *output;

	if (column->placeholder != NULL || column->derivation != NULL)
		return refuse(step, column, "this use of a LATERAL subquery's column");
	output = list_nth(lateral->outputs, column->attnum - 1);
	return lateral->rows != NULL ? bind_in(step, output, in_match) : bind_expr(step->below, output);
}

/*
 * The number of a row of VALUES or a series comes after its columns, and is a field of the join's
 * table.
 */
static bool
is_lateral_output(const Lateral *lateral, const IrColumn *column)
{
	return lateral != NULL && lateral->outputs != NIL &&
		   (lateral->rows == NULL || column->placeholder != NULL ||
			column->attnum <= list_length(lateral->outputs));
}

/* "in_match" says that the join's own condition asks, which never sees a null-extended row. */
static IrExpr *
read_join(Step *step, const IrColumn *column, bool in_match)
{
	const JoinPipeline *join = pipeline_as(JoinPipeline, step->pipeline);
	IrExpr *value;

	if (is_from(join->outer, column))
	{
		value = bind_column(step->below, column, false);
		return !in_match && GJ_JOIN_TRACKS_INNER(join->kind) ? null_extend(value, step->join, false)
															 : value;
	}
	if (is_from(join->inner, column))
	{
		value = is_lateral_output(join->lateral, column)
					? read_lateral(step, join->lateral, column, in_match)
					: read_field(bind_field(step->rows, column),
								 in_match ? IR_ROW_CANDIDATE : IR_ROW_MATCHED, step->join);
		return !in_match && GJ_JOIN_KEEPS_OUTER(join->kind) ? null_extend(value, step->join, true)
															: value;
	}
	if (column->placeholder == NULL || in_match)
		return refuse(step, column, "a column of a later join");
	return bind_placeholder(step, column);
}

static IrExpr *
bind_column(Step *step, const IrColumn *column, bool in_match)
{
	const Pipeline *pipeline = step->pipeline;

	check_stack_depth();
	if (step->is_stored || pipeline->kind == PIPELINE_WINDOW)
		return read_field(bind_field(step->rows, column), IR_ROW_SOURCE, 0);
	if (pipeline->kind == PIPELINE_JOIN)
		return read_join(step, column, in_match);
	if (pipeline->kind == PIPELINE_INPUT)
		return read_input(step, column);
	if (column->placeholder != NULL)
		return bind_placeholder(step, column);
	if (pipeline->rel != NULL && (int) pipeline->rel->relid != column->relid)
		return refuse(step, column, "a column of another relation");

	if (pipeline->kind == PIPELINE_HEAP)
		return read_heap(step, column);
	if (pipeline->kind == PIPELINE_SERIES)
		return read_series(step, column);
	if (pipeline->kind == PIPELINE_ELEMENTS)
		return read_source_column(step, column, InvalidOid, column->attnum);
	Assert(pipeline->kind == PIPELINE_SUBQUERY);
	if (step->rows != NULL)
		return read_field(bind_field(step->rows, column), IR_ROW_SOURCE, 0);
	return read_output(step->below,
					   linitial(pipeline_as(SubqueryPipeline, pipeline)->subquery->arms), column);
}

/* Returns the dictionary for a field that has one of these values, by writer. */
int
bind_choose_dictionary(Builder *builder, const List *values)
{
	const IrExpr *first;
	bool shared;
	const ListCell *cell;

	if (values == NIL)
		elog(ERROR, "gpujoin: a buffer has no writer");
	first = linitial(values);
	shared = first->dictionary != SPEC_COMMON_DICTIONARY;
	foreach(cell, values)
		shared &= ((const IrExpr *) lfirst(cell))->dictionary == first->dictionary;
	return shared ? first->dictionary : add_private_dictionary(builder, first->type);
}

/* Returns the field of the rows that has the column, which all their writers add if it is new. */
const RowField *
bind_field(Rows *rows, const IrColumn *column)
{
	Builder *builder = ((const Writer *) linitial(rows->writers))->top->builder;
	RowField *field = palloc(sizeof(RowField));
	List *values = NIL;
	ListCell *cell;
	ListCell *value;

	/* Each scan of a WITH query has a number of its own for the same rows. */
	field->column = *column;
	if (rows->subquery != NULL)
		field->column.relid = 0;
	foreach(cell, rows->fields)
		if (ir_same_column(&((const RowField *) lfirst(cell))->column, &field->column))
			return lfirst(cell);

	foreach(cell, rows->writers)
	{
		const Writer *writer = lfirst(cell);

		values = lappend(values, writer->select != NULL
									 ? read_output(writer->top, writer->select, column)
									 : bind_column(writer->top, column, false));
	}
	field->dictionary = bind_choose_dictionary(builder, values);
	field->place = graph_add_field(rows->result, types_held(column->type, column->scale));
	forboth(cell, rows->writers, value, values)
	{
		IrRowSink *sink = &((const Writer *) lfirst(cell))->top->stage->rows;
		IrRowValue *written = palloc(sizeof(IrRowValue));

		*written =
			(IrRowValue){ir_pack(ir_in_dictionary(lfirst(value), field->dictionary), column->scale),
						 field->place};
		sink->values = lappend(sink->values, written);
	}
	rows->fields = lappend(rows->fields, field);
	return field;
}

/* Has the one writer of the rows store a bound value, at that scale if it is a decimal. */
Field
bind_add_field(Rows *rows, IrExpr *bound, int scale)
{
	IrRowSink *sink = &((const Writer *) linitial(rows->writers))->top->stage->rows;
	IrRowValue *written = palloc(sizeof(IrRowValue));

	*written = (IrRowValue){ir_pack(bound, scale),
							graph_add_field(rows->result, types_held(bound->type->oid, scale))};
	sink->values = lappend(sink->values, written);
	return written->place;
}

/* Likewise for a lowered expression over that writer's rows. */
RowField
bind_computed_field(Rows *rows, const IrExpr *lowered, int scale)
{
	Step *top = ((const Writer *) linitial(rows->writers))->top;
	IrExpr *value = with_own_dictionary(top->builder, bind_expr(top, lowered));

	return (RowField){{.type = value->type->oid, .scale = scale},
					  bind_add_field(rows, value, scale),
					  value->dictionary};
}

static IrExpr *
bind_set(Step *step, const IrExpr *test, bool in_match)
{
	const SetSubquery *set = test->subquery.plan;
	Rows *rows = build_rows(step->builder, IR_RESULT_TABLE, &set->input->base);
	IrRowSink *sink = &((const Writer *) linitial(rows->writers))->top->stage->rows;
	IrExpr *bound = ir_with_operands(test, NIL);
	ListCell *cell;

	bound->subquery.table = build_table(step, in_match, GJ_JOIN_SET, rows, set->keys);
	sink->is_set = sink->keeps_null_keys = true;
	foreach(cell, bound->subquery.table->keys)
		bound->operands = lappend(bound->operands, ((IrKey *) lfirst(cell))->value);
	step->stage->subqueries = lappend(step->stage->subqueries, bound->subquery.table);
	return bound;
}

/* Returns a node that looks the scalar's keys up in the table.  Each needs a tree of its own. */
static IrExpr *
bind_table_reader(Step *step, const IrExpr *scalar, const ScalarTable *table, IrExpr *reader)
{
	ListCell *cell;

	foreach(cell, table->join->keys)
		reader->operands =
			lappend(reader->operands,
					ir_in_dictionary(bind_in(step, ir_operand(scalar, foreach_current_index(cell)),
											 table->in_match),
									 ((const IrKey *) lfirst(cell))->value->dictionary));
	reader->subquery.table = table->join;
	return reader;
}

/*
 * Lets the table be built in several passes: each takes only the step's rows that have its keys.
 * The test comes before any that reads the table.
 */
static void
add_pass_test(Step *step, const IrExpr *scalar, const ScalarTable *table)
{
	IrExpr *test =
		bind_table_reader(step, scalar, table, ir_make(IR_IN_PASS, types_find(BOOLOID), NIL));
	List **filter = graph_filter_at(step->stage, step->probes_passed);

	*filter = lappend(*filter, test);
}

/* Returns the step's table for the subquery and those keys, which is added if it is new. */
static const ScalarTable *
find_scalar_table(Step *step, const IrExpr *scalar, bool in_match)
{
	const ScalarRead *read = scalar->subquery.plan;
	const GpuPath *path = step->builder->path;
	ScalarTable *table;
	ListCell *cell;

	foreach(cell, step->scalar_tables)
	{
		table = lfirst(cell);
		if (table->read->subquery == read->subquery && table->in_match == in_match &&
			equal(table->read->sought, read->sought))
			return table;
	}

	/* The node has the CPU inputs and the initplans of only those pipelines that it has listed. */
	if (read->subquery->initplan == NULL &&
		!list_member_ptr(pipeline_flatten(path->pipeline, path->device_ctes), read->subquery->scan))
		return NULL;
	table = palloc(sizeof(ScalarTable));
	*table = (ScalarTable){read, in_match,
						   build_rows(step->builder, IR_RESULT_TABLE, read->subquery->scan), NULL};
	table->join = build_table(step, in_match, GJ_JOIN_SET, table->rows, read->keys);
	table->join->is_scalar = true;
	step->stage->subqueries = lappend(step->stage->subqueries, table->join);
	step->scalar_tables = lappend(step->scalar_tables, table);
	if (read->may_split && !in_match)
		add_pass_test(step, scalar, table);
	return table;
}

static IrExpr *
bind_scalar(Step *step, const IrExpr *scalar, bool in_match)
{
	const ScalarRead *read = scalar->subquery.plan;
	IrColumn column = {
		.attnum = read->column + 1, .type = scalar->type->oid, .scale = TYPES_NO_SCALE};
	const ScalarTable *table;
	const RowField *field;
	IrExpr *bound;

	if (read->subquery->initplan != NULL && !step->builder->path->device_ctes)
		return bind_expr(step, ir_operand(scalar, 0));
	if ((table = find_scalar_table(step, scalar, in_match)) == NULL)
		return refuse(step, &column, "a correlated subquery in this place");

	bound = bind_table_reader(step, scalar, table, ir_with_operands(scalar, NIL));
	field = bind_field(table->rows, &column);
	bound->subquery.place = field->place;
	bound->dictionary = field->dictionary;
	return bound;
}

static bool
is_rank(const IrExpr *expr)
{
	return expr->kind == IR_LOOKUP && expr->argument.kind == ARG_RANKS;
}

/* Two ranks can be compared only if they are those of one dictionary. */
static void
share_ranks(Builder *builder, IrExpr *left, IrExpr *right)
{
	int dictionary;

	if (ir_operand(left, 0)->dictionary == ir_operand(right, 0)->dictionary)
		return;
	dictionary = add_private_dictionary(builder, ir_operand(left, 0)->type);
	left->operands = list_make1(ir_in_dictionary(ir_operand(left, 0), dictionary));
	right->operands = list_make1(ir_in_dictionary(ir_operand(right, 0), dictionary));
}

/* Gives a node whose operands are bound its dictionary, and them the ones that it needs. */
static IrExpr *
settle_dictionaries(Step *step, IrExpr *expr)
{
	IrExpr *left;
	IrExpr *right;

	switch (expr->kind)
	{
		case IR_GROUP_VALUE:
			if (ir_is_coded(expr))
				expr->dictionary =
					((const IrGroupKey *) list_nth(step->grouping->keys, expr->group_value.key))
						->value->dictionary;
			return expr;
		case IR_CASE:
			/* A derived column that is only checked keeps its dictionary. */
			if (ir_is_internal(ir_operand(expr, 0), OP_CHECK_DERIVED))
				return ir_in_dictionary(expr, ir_operand(expr, 1)->dictionary);
			break;
		case IR_LOOKUP:
			expr->operands = list_make1(with_own_dictionary(step->builder, ir_operand(expr, 0)));
			break;
		case IR_TEXT_BYTES:
			expr->operands =
				list_make1(with_readable_dictionary(step->builder, ir_operand(expr, 0)));
			break;
		case IR_CALL:
		case IR_DISTINCT:
			if (is_rank(ir_operand(expr, 0)))
				share_ranks(step->builder, ir_operand(expr, 0), ir_operand(expr, 1));
			if (!(expr->operation->traits & TRAIT_ON_CODES))
				break;
			left = ir_operand(expr, 0);
			right = ir_operand(expr, 1);
			ir_share_dictionary(&left, &right);
			expr->operands = list_make2(left, right);
			break;
		default:
			break;
	}
	return ir_in_dictionary(expr, SPEC_COMMON_DICTIONARY);
}

/* "in_match" is as for read_join(). */
IrExpr *
bind_in(Step *step, const IrExpr *expr, bool in_match)
{
	check_stack_depth();
	if (expr->kind == IR_COLUMN)
		return bind_column(step, &expr->column, in_match);
	if (step->pipeline->kind == PIPELINE_WINDOW &&
		(expr->kind == IR_WINDOW_VALUE || expr->kind == IR_GROUP_VALUE))
		return read_field(window_find_field(step, expr), IR_ROW_SOURCE, 0);
	if (expr->kind == IR_IN_SET)
		return bind_set(step, expr, in_match);
	if (expr->kind == IR_SCALAR)
		return bind_scalar(step, expr, in_match);
	return settle_dictionaries(step,
							   ir_with_operands(expr, bind_list(step, expr->operands, in_match)));
}

/* Returns a new tree, which shares no node with any other. */
IrExpr *
bind_expr(Step *step, const IrExpr *expr)
{
	return bind_in(step, expr, false);
}

List *
bind_list(Step *step, const List *exprs, bool in_match)
{
	List *bound = NIL;
	const ListCell *cell;

	foreach(cell, exprs)
		bound = lappend(bound, bind_in(step, lfirst(cell), in_match));
	return bound;
}

IrGrouping *
bind_grouping(Step *step, const IrGrouping *grouping)
{
	IrGrouping *bound = memcpy(palloc(sizeof(IrGrouping)), grouping, sizeof(IrGrouping));
	ListCell *cell;

	bound->keys = NIL;
	bound->inputs = NIL;
	foreach(cell, grouping->keys)
	{
		IrGroupKey *key = memcpy(palloc(sizeof(IrGroupKey)), lfirst(cell), sizeof(IrGroupKey));

		key->value = with_own_dictionary(step->builder, bind_expr(step, key->value));
		bound->keys = lappend(bound->keys, key);
	}
	foreach(cell, grouping->inputs)
	{
		IrAggregateInput *input =
			memcpy(palloc(sizeof(IrAggregateInput)), lfirst(cell), sizeof(IrAggregateInput));

		if (input->filter != NULL)
			input->filter = bind_expr(step, input->filter);
		if (input->value != NULL)
			input->value = bind_expr(step, input->value);
		bound->inputs = lappend(bound->inputs, input);
	}
	return bound;
}
