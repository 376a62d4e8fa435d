/*
 * run.c
 *	  Running a stage over some input, in as many launches as its output and time need.
 *
 * No kernel suspends.  When a launch fills the row buffer, what it appended is
 * dropped, and it is repeated with a larger buffer or over a shorter range.  Its
 * only other effect, marking inner rows as matched, can be repeated without harm.
 * A group table cannot forget a launch, so when that is full the backend starts the
 * stage afresh.
 */
#include "service/run/run.h"

#include "service/base/message.h"
#include "service/run/launch.h"
#include "service/run/sharing.h"

/* By which a range shrinks, or a result buffer grows, when the output did not fit. */
#define RETRY_FACTOR 4

/* A stage cannot read its own sink, whose rows move when it grows, nor a join's table. */
static bool
may_read(const Query *query, const Stage *stage, uint64_t source)
{
	const Stage *writer = query_stage(query, source);

	return writer != NULL && writer->sink != stage->sink &&
		   sink_kind(writer->sink) != PROTO_SINK_TABLE && sink_is_writable(writer->sink);
}

static bool
is_valid_request(const Query *query, const Stage *stage, const ProtoRun *run,
				 const ProtoBound *bounds)
{
	for (uint32_t i = 0; i < run->nbounds; i++)
		if (bounds[i].column >= stage->spec.ncolumns)
			return false;
	switch (run->kind)
	{
		case PROTO_RUN_BATCHES:
			return query->scan != NULL && !query->scan->awaits_changes &&
				   query->scan->ncolumns == stage->spec.ncolumns;
		case PROTO_RUN_INNER_ROWS:
			return run->arg < stage->spec.nprobes &&
				   GJ_JOIN_TRACKS_INNER(stage->spec.joins[run->arg].kind);
		case PROTO_RUN_ROWS:
			return may_read(query, stage, run->arg);
		case PROTO_RUN_SERIES:
			return run->arg <= PROTO_MAX_SERIES_ROWS;
		case PROTO_RUN_COLLECT:
			return sink_kind(stage->sink) == PROTO_SINK_GROUPS;
		default:
			return run->kind == PROTO_RUN_MORE;
	}
}

/* Is all there that the kernel will read?  Sinks may be closed between the parts of a run. */
static bool
has_inputs(const Query *query, const Stage *stage)
{
	const Input *input = &stage->input;

	for (uint32_t i = 0; i < stage->spec.njoins; i++)
		if (stage->spec.joins[i].level >= launch_first_join(input) &&
			!join_table_is_built(stage_inner(stage, i)))
			return false;
	if (input->kind == PROTO_RUN_INNER_ROWS)
		return stage_inner(stage, input->arg)->table.nrows >= input->end;
	if (input->kind == PROTO_RUN_ROWS)
		return query->stages[input->arg].sink->rows.count >= input->end;
	return true;
}

/* Returns the request's bounds, and the range of each join's keys that is one. */
static Buffer
collect_bounds(const Stage *stage, const ProtoBound *requested, uint32_t count)
{
	Buffer bounds = {0};

	buffer_append(&bounds, requested, count * sizeof(ProtoBound));
	for (uint32_t i = 0; i < stage->spec.nprobes; i++)
		if (stage->spec.joins[i].key_column > 0 && join_table_is_built(stage_inner(stage, i)))
			*buffer_push(&bounds, ProtoBound) =
				(ProtoBound){stage->spec.joins[i].key_column - 1, stage_inner(stage, i)->keys};
	return bounds;
}

static void
start_batches(Query *query, Stage *stage, const ProtoRun *run, const ProtoBound *requested,
			  ProtoReads *reads)
{
	ExtentList extents = scan_take_extents(query->scan);
	Buffer bounds = collect_bounds(stage, requested, run->nbounds);

	extent_list_skip(&extents, stage->spec.ncolumns, &bounds, reads);
	buffer_free(&bounds);
	input_start_extents(&stage->input, run, extents, &stage->spec);
}

static void
start_input(Query *query, Stage *stage, const ProtoRun *run, const ProtoBound *bounds,
			ProtoReads *reads)
{
	Input *input = &stage->input;

	switch ((ProtoRunKind) run->kind)
	{
		case PROTO_RUN_BATCHES:
			start_batches(query, stage, run, bounds, reads);
			break;
		case PROTO_RUN_ROWS:
			input_start_rows(input, run, query->stages[run->arg].sink->rows.count);
			break;
		case PROTO_RUN_SERIES:
			input_start_rows(input, run, run->arg);
			break;
		case PROTO_RUN_INNER_ROWS:
			input_start(input, run, stage_inner(stage, (uint32_t) run->arg)->table.nrows);
			break;
		case PROTO_RUN_COLLECT:
			input_start(input, run, stage->sink->groups.groups.slots);
			break;
		case PROTO_RUN_MORE:
			break;
	}
}

/* A launch over "length" positions has filled the sink.  PROTO_OK if another can do better. */
static ProtoStatus
make_room(Stage *stage, gj_u32 status, uint64_t length)
{
	RowBuffer *rows = &stage->sink->rows;

	if (sink_grow(stage->sink, status))
		return PROTO_OK;
	if (sink_kind(stage->sink) != PROTO_SINK_RESULT &&
		(stage->sink->top.wanted == 0 || 2 * rows->count > rows->capacity))
		return PROTO_NO_ROOM;

	/* One row's matches cannot be split, so the buffer must outgrow its setting for them. */
	stage->input.step = MAX(length / RETRY_FACTOR, 1);
	return length > 1 || row_buffer_resize(rows, RETRY_FACTOR * rows->capacity) ? PROTO_OK
																				: PROTO_TROUBLE;
}

static void
accept_launch(Stage *stage, const GjControl *report, uint64_t length, ProtoRan *ran)
{
	Input *input = &stage->input;

	input->position += length;
	if (2 * report->nrows < stage->sink->rows.capacity - stage->sink->rows.count)
		input->step = MAX(input->step, 2 * length);
	sparse_count(&input->sparsity, length, report);
	sink_accept(stage->sink, report);

	for (uint32_t i = 0; i <= stage->spec.nprobes; i++)
		ran->rows[i] += report->rows[i];
	for (uint32_t i = 0; i < stage->spec.nprobes; i++)
		ran->children[i] += report->children[i];
}

/* Goes on to the end of the input, or until there are rows for the backend to fetch. */
static ProtoStatus
run_pipeline(Query *query, Stage *stage, const uint64_t *args, ProtoRan *ran)
{
	const GjControl *report = query->workspace->report;
	bool is_result = sink_kind(stage->sink) == PROTO_SINK_RESULT;
	Input *input = &stage->input;
	Sink *sink = stage->sink;
	ProtoStatus status = PROTO_OK;
	Launch launch;

	if (!has_inputs(query, stage))
		return message_malformed();
	if (!input_prepare(input) || !launch_prepare(query, stage, args, &launch))
		return PROTO_TROUBLE;

	while (status == PROTO_OK && input_has_more(input) && !(is_result && sink->rows.count > 0))
	{
		uint64_t end;
		uint64_t length;

		if (launch_is_outdated(query, stage, &launch) &&
			!launch_prepare(query, stage, args, &launch))
			return PROTO_TROUBLE;
		if (!input_await(input, &end, &launch.params, &ran->reads))
			return PROTO_TROUBLE;
		length = MIN(MIN(input->step, launch.slice.rows), end - input->position);
		ran->launched = launch.launched;

		if (!launch_run(query, stage, &launch, length))
			return PROTO_TROUBLE;
		ran->tiers |= launch_tiers(stage, &launch, report);
		if (report->status == GJ_RUNNING)
		{
			accept_launch(stage, report, length, ran);
			if (!top_select(&sink->top, &sink->rows, query->workspace))
				return PROTO_TROUBLE;
		}
		else if (report->status == GJ_FULL || report->status == GJ_SEEN_FULL)
			status = make_room(stage, report->status, length);
		else if (report->status == GJ_ARITHMETIC)
			status = PROTO_ARITHMETIC;
		else
		{
			base_fail("could not launch a child kernel");
			status = PROTO_TROUBLE;
		}
	}
	return status;
}

ProtoStatus
run_stage(Query *query, Bytes request, ProtoRan *ran)
{
	const ProtoRun *run = message_take_one(&request, ProtoRun);
	Stage *stage = query_stage(query, run->stage);
	const uint64_t *args =
		stage != NULL ? message_take(&request, stage->spec.nargs * sizeof(uint64_t)) : NULL;
	const ProtoBound *bounds = message_take(&request, run->nbounds * sizeof(ProtoBound));
	uint64_t start = workspace_clock_ns(query->workspace);
	ProtoStatus status = PROTO_OK;
	Input *input;
	Sink *sink;

	if (args == NULL || bounds == NULL || !sink_is_writable(stage->sink) ||
		!is_valid_request(query, stage, run, bounds))
		return message_malformed();
	input = &stage->input;
	sink = stage->sink;
	if (!sink_accumulates(sink))
		sink->rows.count = 0;

	start_input(query, stage, run, bounds, &ran->reads);
	if (input_has_more(input) && input->kind != PROTO_RUN_COLLECT)
		status = sharing_is_possible(query, stage)
					 ? sharing_run(query, stage, args, ran, run_pipeline)
					 : run_pipeline(query, stage, args, ran);
	else if (input_has_more(input) &&
			 !group_table_collect(&sink->groups, &input->position, &sink->rows, query->workspace))
		status = PROTO_TROUBLE;

	ran->more = status == PROTO_OK && input_has_more(input);
	*(sink_accumulates(sink) ? &ran->sink_rows : &ran->nrows) = sink->rows.count;
	ran->kernel_ns = workspace_clock_ns(query->workspace) - start - ran->reads.copy_ns;
	if (!ran->more)
		input_release(input);
	return status;
}
