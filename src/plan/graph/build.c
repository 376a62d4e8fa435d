/*
 * build.c
 *	  From the pipeline that has won to a StageGraph.
 *
 * A stage takes in as much of the tree as one kernel can do: from its top down through the
 * outer sides of joins and through fused subqueries, to a source.  Wherever rows must be
 * gathered first, another stage begins: at a join's inner side, below an aggregate, and in
 * each arm of a subquery that is streamed or stored.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "parser/parsetree.h"

#include "plan/graph/build.h"
#include "plan/graph/internal.h"
#include "plan/omission.h"
#include "plan/graph/output.h"
#include "plan/heap.h"
#include "plan/skipping.h"

static Step *add_steps(Builder *builder, IrStage *stage, const Pipeline *pipeline);

static void
place(Builder *builder, const Pipeline *pipeline, const IrStage *stage, int level)
{
	Placement *placement = palloc(sizeof(Placement));

	*placement = (Placement){pipeline, stage->number, level};
	builder->placements = lappend(builder->placements, placement);
}

/* Adds bound tests for the rows that have been through all of the stage's joins so far. */
static void
add_filter(IrStage *stage, List *tests)
{
	List **filter = graph_filter_at(stage, list_length(stage->probes));

	*filter = list_concat(*filter, tests);
}

/*
 * PostgreSQL computes a subquery's output for each of the subquery's rows, and a kernel only
 * where the value is needed.  So that no error goes unnoticed, this computes it as a filter.
 */
void
build_error_check(Step *step, IrExpr *output)
{
	if (output != NULL && ir_can_fail(output) &&
		(output->origin == NULL || !omission_is_harmless((Node *) output->origin)))
		add_filter(step->stage,
				   list_make1(ir_make_internal(OP_EVALUATE, BOOLOID, bind_expr(step, output))));
}

static Rows *
create_rows(IrResultKind kind, double expected_rows)
{
	Rows *rows = palloc0(sizeof(Rows));

	rows->result = graph_add_result(kind, expected_rows);
	return rows;
}

static void
add_writer(Builder *builder, Rows *rows, const Pipeline *pipeline, const Select *select)
{
	Writer *writer = palloc(sizeof(Writer));

	*writer = (Writer){add_steps(builder, graph_add_stage(builder->graph, rows->result), pipeline),
					   select};
	rows->writers = lappend(rows->writers, writer);
}

/* Adds a stage that writes the pipeline's rows. */
Rows *
build_rows(Builder *builder, IrResultKind kind, const Pipeline *pipeline)
{
	Rows *rows = create_rows(kind, pipeline->rows);

	add_writer(builder, rows, pipeline, NULL);
	return rows;
}

/* Has stored rows sorted and cut. */
static void
add_ordering(Rows *rows, const Ordering *ordering)
{
	Step *top = ((const Writer *) linitial(rows->writers))->top;
	IrRanking *ranking = NULL;
	ListCell *cell;

	foreach(cell, ordering->checks)
		build_error_check(top, lfirst(cell));
	build_sort(rows, ordering->keys)->cut = ordering->cut;
	if (ordering->ranking != NULL)
	{
		ranking = memcpy(palloc(sizeof(IrRanking)), ordering->ranking, sizeof(IrRanking));
		ranking->key = bind_expr(top, ranking->key);
	}
	top->stage->rows.ranking = ranking;
	rows->result->expected_rows = Max(rows->result->expected_rows, top->pipeline->rows);
}

/* Adds a stage for each arm, unless the rows are stored and an earlier scan has done so. */
static Rows *
build_subquery(Builder *builder, const SubqueryPipeline *scan)
{
	bool stored = scan->delivery == DELIVERY_STORED;
	Rows *rows;
	ListCell *cell;

	foreach(cell, stored ? builder->buffered : NIL)
	{
		rows = lfirst(cell);
		if (rows->subquery == scan->subquery && rows->result->kind == IR_RESULT_STORED)
			return rows;
	}
	rows = create_rows(stored ? IR_RESULT_STORED : IR_RESULT_STREAMED, scan->subquery->rows);
	rows->subquery = scan->subquery;
	builder->buffered = lappend(builder->buffered, rows);
	foreach(cell, scan->subquery->arms)
		add_writer(builder, rows, ((const Select *) lfirst(cell))->pipeline, lfirst(cell));
	if (scan->subquery->ordering != NULL)
		add_ordering(rows, scan->subquery->ordering);
	return rows;
}

/* Adds the stage that makes an aggregate's groups, and returns its top step. */
Step *
build_groups(Builder *builder, const AggPipeline *agg)
{
	IrStage *stage =
		graph_add_stage(builder->graph, graph_add_result(IR_RESULT_GROUPS, agg->groups));
	Step *top = add_steps(builder, stage, agg->input);
	ListCell *cell;

	stage->grouping = bind_grouping(top, agg->aggregation->grouping);
	stage->input_rows = agg->input->rows;
	stage->result->width = grouping_width(stage->grouping);
	place(builder, &agg->base, stage, -1);

	/* Only the backend reads a list, so any other pipeline's would be made for nothing. */
	foreach(cell, &agg->base == builder->path->pipeline ? agg->aggregation->lists : NIL)
		builder->graph->lists = lappend(builder->graph->lists, build_list(top, lfirst(cell)));
	return top;
}

static IrKey *
bound_key(const IrKey *key, IrExpr *value)
{
	IrKey *bound = palloc(sizeof(IrKey));

	*bound = *key;
	bound->value = value;
	return bound;
}

/* Makes "inner" a table with those JoinKeys, which the rows of "step" are to probe. */
IrJoin *
build_table(Step *step, bool in_match, enum GjJoinKind kind, Rows *inner, List *keys)
{
	Step *inner_top = ((const Writer *) linitial(inner->writers))->top;
	IrRowSink *sink = &inner_top->stage->rows;
	IrJoin *join = palloc0(sizeof(IrJoin));
	List *inner_keys = NIL;
	ListCell *cell;

	join->kind = kind;
	join->inner = inner->result;
	inner->result->readers = list_make1(step->stage);
	foreach(cell, keys)
	{
		const JoinKey *key = lfirst(cell);
		IrExpr *outer_value = bind_in(step, key->outer.value, in_match);
		IrExpr *inner_value = bind_expr(inner_top, key->inner.value);

		ir_share_dictionary(&outer_value, &inner_value);
		join->keys = lappend(join->keys, bound_key(&key->outer, outer_value));
		inner_keys = lappend(inner_keys, bound_key(&key->inner, inner_value));
	}
	graph_set_keys(inner_top->stage, inner_keys);
	sink->keeps_null_keys = GJ_JOIN_TRACKS_INNER(kind) && kind != GJ_JOIN_RIGHT_SEMI;
	return join;
}

/* Sets the two sides of a join's step, and returns its JoinKeys. */
static List *
add_sides(Step *step, const JoinPipeline *pipeline)
{
	ListCell *cell;

	if (pipeline->inner->kind == PIPELINE_ELEMENTS)
		return unnest_add_sides(step);
	step->below = add_steps(step->builder, step->stage, pipeline->outer);
	foreach(cell, pipeline->lateral != NULL ? pipeline->lateral->checks : NIL)
		build_error_check(step->below, lfirst(cell));
	step->rows = build_rows(step->builder, IR_RESULT_TABLE, pipeline->inner);
	return pipeline->keys;
}

static void
add_join(Step *step, const JoinPipeline *pipeline)
{
	IrStage *stage = step->stage;
	List *keys = add_sides(step, pipeline);
	IrJoin *join;

	step->join = list_length(stage->probes);
	join = build_table(step->below, false, pipeline->kind, step->rows, keys);
	join->range = pipeline->range;
	join->unique = pipeline->unique;
	join->match = bind_list(step, pipeline->match, true);
	stage->probes = lappend(stage->probes, join);
}

static void
add_subquery(Step *step, const SubqueryPipeline *scan)
{
	const Select *select = linitial(scan->subquery->arms);
	ListCell *cell;

	Assert(scan->cte == NULL || step->builder->path->device_ctes);
	if (scan->delivery != DELIVERY_FUSED)
	{
		step->rows = build_subquery(step->builder, scan);
		graph_read_result(step->stage, step->rows->result);
		return;
	}

	/* Its conditions come before any of the reader's, as a security barrier demands. */
	step->below = add_steps(step->builder, step->stage, select->pipeline);
	foreach(cell, select->outputs)
		build_error_check(step->below, lfirst(cell));
}

static IrSource
heap_source(const HeapPipeline *scan)
{
	return (IrSource){.kind = SOURCE_HEAP,
					  .heap = {planner_rt_fetch(scan->base.rel->relid, scan->base.root)->relid,
							   scan->tables, scan->descendants, heap_find_prunes(scan),
							   skipping_find_bounds(scan)}};
}

static IrSource
input_source(const Builder *builder, const InputPipeline *input)
{
	IrSource source = {.kind = SOURCE_PLAN};

	if (input->subplan != NULL)
		return (IrSource){.kind = SOURCE_SUBPLAN, .plan = input->subplan->plan_id};
	while (list_nth(builder->path->inputs, source.plan) != input)
		source.plan++;
	return source;
}

/* Adds the pipeline, and what is fused below it, to a stage that so far has no source. */
static Step *
add_steps(Builder *builder, IrStage *stage, const Pipeline *pipeline)
{
	Step *step = palloc0(sizeof(Step));
	const IrStage *groups;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	step->builder = builder;
	step->stage = stage;
	step->pipeline = pipeline;
	switch (pipeline->kind)
	{
		case PIPELINE_HEAP:
			stage->source = heap_source(pipeline_as(HeapPipeline, pipeline));
			break;
		case PIPELINE_SERIES:
			stage->source = (IrSource){.kind = SOURCE_SERIES,
									   .bounds = pipeline_as(SeriesPipeline, pipeline)->bounds};
			break;
		case PIPELINE_ELEMENTS:
			stage->source =
				(IrSource){.kind = SOURCE_ELEMENTS,
						   .elements.function = pipeline_as(ElementsPipeline, pipeline)->function};
			break;
		case PIPELINE_INPUT:
			stage->source = input_source(builder, pipeline_as(InputPipeline, pipeline));
			break;
		case PIPELINE_SUBQUERY:
			add_subquery(step, pipeline_as(SubqueryPipeline, pipeline));
			break;
		case PIPELINE_JOIN:
			add_join(step, pipeline_as(JoinPipeline, pipeline));
			break;
		case PIPELINE_AGG:
			groups = build_groups(builder, pipeline_as(AggPipeline, pipeline))->stage;
			step->grouping = groups->grouping;
			groups->result->needs_rows =
				pipeline != builder->path->pipeline &&
				list_member_ptr(pipeline_as(AggPipeline, pipeline)->aggregation->sets, NIL);
			graph_read_result(stage, groups->result);
			break;
		case PIPELINE_WINDOW:
			window_add_rows(step);
			break;
	}
	step->probes_passed = list_length(stage->probes);
	add_filter(stage, bind_list(step, pipeline->conditions, false));
	if (pipeline->kind != PIPELINE_AGG)
		place(builder, pipeline, stage, step->probes_passed);
	return step;
}

static bool
has_value_field(const Rows *rows, int attnum)
{
	ListCell *cell;

	foreach(cell, rows->fields)
	{
		const IrColumn *column = &((const RowField *) lfirst(cell))->column;

		if (column->attnum == attnum && column->derivation == NULL &&
			column->aspect == IR_COLUMN_VALUE)
			return true;
	}
	return false;
}

/* The outputs that became fields are computed for each row anyway.  The list may grow meanwhile. */
static void
check_unread_outputs(Builder *builder)
{
	ListCell *cell;

	for (int i = 0; i < list_length(builder->buffered); i++)
	{
		const Rows *rows = list_nth(builder->buffered, i);

		foreach(cell, rows->writers)
		{
			const Writer *writer = lfirst(cell);

			for (int column = 0; column < list_length(writer->select->outputs); column++)
				if (!has_value_field(rows, column + 1))
					build_error_check(writer->top, list_nth(writer->select->outputs, column));
		}
	}
}

/* Adds the first stage, whose result is the node's. */
static void
build_top(Builder *builder)
{
	const Pipeline *pipeline = builder->path->pipeline;
	const AggPipeline *agg = pipeline_as(AggPipeline, pipeline);
	IrOutput *output = &builder->graph->output;
	const Ordering *ordering = builder->path->ordering;
	Rows *rows;
	Step *top;

	if (pipeline->kind == PIPELINE_AGG && pipeline->conditions == NIL && ordering == NULL)
	{
		top = build_groups(builder, agg);
		output_describe_groups(agg, top->stage->grouping, output);
		return;
	}

	rows = build_rows(builder, ordering != NULL ? IR_RESULT_STORED : IR_RESULT_STREAMED, pipeline);
	top = ((const Writer *) linitial(rows->writers))->top;
	if (pipeline->kind != PIPELINE_AGG)
		output_describe_rows(rows, builder->path->outputs, builder->path->computed_outputs, output);
	else
	{
		/* This stage only drops or sorts groups.  The backend gets the rest as they are. */
		top->stage->rows.copies_source = true;
		rows->result->width = grouping_width(top->grouping);
		rows->result->next_flag.bit = 32; /* the sort keys need a cell of flags of their own */
		rows->result->expected_rows = agg->groups;
		output_describe_groups(agg, top->grouping, output);
	}
	if (ordering != NULL)
		add_ordering(rows, ordering);
}

StageGraph *
build_graph(const GpuPath *path, List **placements)
{
	Builder builder = {.path = path, .graph = graph_create()};

	build_top(&builder);
	check_unread_outputs(&builder);
	graph_finish(builder.graph);
	*placements = builder.placements;
	return builder.graph;
}
