/* Graphs of stages: stored rows, shared sinks, and the time that a launch may take. */
#include "unit.h"

#include "service/run/slice.h"

/* Rows have one cell.  Puts out each number of a series or each stored cell, plus the argument. */
static void
add_kernel(const GjStage *params)
{
	for (gj_u64 i = params->begin; i < params->end; i++)
	{
		if (params->control->nrows == params->sink.capacity)
		{
			params->control->status = GJ_FULL;
			return;
		}
		((gj_u32 *) params->sink.data)[params->control->nrows++] =
			(params->source != NULL ? params->source[i] : i) + params->args[0];
	}
}

static ProtoStage
stage_of(ProtoSinkKind sink, uint32_t sink_stage)
{
	return (ProtoStage){.sink = sink, .width = 1, .nargs = 1, .sink_stage = sink_stage};
}

static ProtoStage
joined(ProtoStage stage, uint32_t inner)
{
	stage.joins[stage.njoins++] = (ProtoJoin){.stage = inner, .level = stage.nprobes};
	stage.nprobes++;
	return stage;
}

static ProtoStatus
begin(const ProtoStage *stages, uint32_t count)
{
	unit_kernel = add_kernel;
	unit_add(ProtoQuery, .nstages = count, .result_buffer = 4096);
	for (uint32_t i = 0; i < count; i++)
	{
		*message_add_one(&unit_request, ProtoStage) = stages[i];
		message_add_string(&unit_request, (Bytes){"kernel", 6});
	}
	return unit_call(unit_session(0), PROTO_QUERY_BEGIN);
}

#define BEGIN(...) begin((ProtoStage[]){__VA_ARGS__}, lengthof(((ProtoStage[]){__VA_ARGS__})))

static void
open_sink(uint32_t stage)
{
	unit_add(ProtoSinkOpen, .stage = stage);
	CHECK_EQUAL(unit_call(unit_session(0), PROTO_SINK_OPEN), PROTO_OK);
}

static ProtoStatus
call_on(uint32_t stage, ProtoRequest request)
{
	unit_add(ProtoStageRef, stage);
	return unit_call(unit_session(0), request);
}

static ProtoStatus
run(uint32_t stage, ProtoRunKind kind, uint64_t arg, uint64_t addend)
{
	unit_add(ProtoRun, stage, kind, arg);
	unit_add(uint64_t, addend);
	return unit_call(unit_session(0), PROTO_RUN);
}

/* Runs a stage of result rows over stored ones, and adds up all that it fetches. */
static uint64_t
sum_stored(uint32_t stage, uint32_t source)
{
	ProtoRunKind kind = PROTO_RUN_ROWS;
	uint64_t sum = 0;

	for (ProtoRan ran = {.more = true}; ran.more; kind = PROTO_RUN_MORE)
	{
		CHECK_EQUAL(run(stage, kind, source, 0), PROTO_OK);
		ran = unit_replied(ProtoRan);
		unit_add(ProtoFetch, .stage = stage);
		CHECK_EQUAL(unit_call(unit_session(0), PROTO_SINK_FETCH), PROTO_OK);
		for (uint64_t i = 0; i < ran.nrows; i++)
			sum += ((gj_u32 *) unit_session(0)->workspace.staging)[i];
	}
	return sum;
}

TEST(stored_rows_add_up_over_writers_and_serve_several_readers)
{
	CHECK_EQUAL(BEGIN(stage_of(PROTO_SINK_STORED, 2), stage_of(PROTO_SINK_RESULT, 1),
					  stage_of(PROTO_SINK_STORED, 2), stage_of(PROTO_SINK_RESULT, 3)),
				PROTO_OK);
	open_sink(2);
	CHECK_EQUAL(run(0, PROTO_RUN_SERIES, 1000, 1), PROTO_OK);
	CHECK_EQUAL(run(2, PROTO_RUN_SERIES, 9000, 1001), PROTO_OK);
	CHECK_EQUAL(unit_replied(ProtoRan).sink_rows, 10000);
	CHECK_EQUAL(unit_replied(ProtoRan).nrows, 0);
	open_sink(1);
	open_sink(3);
	CHECK_EQUAL(sum_stored(1, 2), 10000 * 10001 / 2);
	CHECK_EQUAL(sum_stored(3, 0), 10000 * 10001 / 2);
	CHECK_EQUAL(sum_stored(1, 2), 10000 * 10001 / 2);
	CHECK_EQUAL(unit_call(unit_session(0), PROTO_QUERY_END), PROTO_OK);
	CHECK_EQUAL(memory_used(), 0);
}

TEST(stored_rows_that_do_not_fit_find_no_room)
{
	device_info.memory_limit = 1 << 20;
	CHECK_EQUAL(BEGIN(stage_of(PROTO_SINK_STORED, 0)), PROTO_OK);
	open_sink(0);
	CHECK_EQUAL(run(0, PROTO_RUN_SERIES, 100000, 0), PROTO_OK);
	CHECK_EQUAL(run(0, PROTO_RUN_SERIES, 100000, 0), PROTO_NO_ROOM);
	CHECK_EQUAL(call_on(0, PROTO_SINK_CLOSE), PROTO_OK);
	CHECK_EQUAL(memory_used(), 0);
}

TEST(a_run_cannot_read_its_own_sink_or_a_closed_one)
{
	CHECK_EQUAL(BEGIN(stage_of(PROTO_SINK_RESULT, 0), stage_of(PROTO_SINK_STORED, 1)), PROTO_OK);
	open_sink(0);
	CHECK_EQUAL(run(0, PROTO_RUN_ROWS, 1, 0), PROTO_TROUBLE);
	open_sink(1);
	CHECK_EQUAL(run(1, PROTO_RUN_SERIES, 5000, 0), PROTO_OK);
	CHECK_EQUAL(run(1, PROTO_RUN_ROWS, 1, 0), PROTO_TROUBLE);
	CHECK_EQUAL(run(0, PROTO_RUN_ROWS, 1, 0), PROTO_OK);
	Assert(unit_replied(ProtoRan).more);
	CHECK_EQUAL(call_on(1, PROTO_SINK_CLOSE), PROTO_OK);
	CHECK_EQUAL(run(0, PROTO_RUN_MORE, 0, 0), PROTO_TROUBLE);
}

TEST(two_stages_build_one_join_table)
{
	CHECK_EQUAL(BEGIN(stage_of(PROTO_SINK_TABLE, 0), stage_of(PROTO_SINK_TABLE, 0),
					  joined(stage_of(PROTO_SINK_STORED, 2), 1)),
				PROTO_OK);
	open_sink(0);
	open_sink(2);
	CHECK_EQUAL(run(0, PROTO_RUN_SERIES, 30, 0), PROTO_OK);
	CHECK_EQUAL(run(1, PROTO_RUN_SERIES, 12, 0), PROTO_OK);
	CHECK_EQUAL(run(2, PROTO_RUN_SERIES, 1, 0), PROTO_TROUBLE);
	CHECK_EQUAL(call_on(1, PROTO_SINK_INDEX), PROTO_OK);
	CHECK_EQUAL(unit_replied(ProtoIndexed).nrows, 42);
	CHECK_EQUAL(run(2, PROTO_RUN_SERIES, 1, 0), PROTO_OK);
	CHECK_EQUAL(run(0, PROTO_RUN_SERIES, 1, 0), PROTO_TROUBLE);
}

TEST(graphs_that_make_no_sense_are_refused)
{
	ProtoStage stored = stage_of(PROTO_SINK_STORED, 0);
	ProtoStage table = stage_of(PROTO_SINK_TABLE, 0);
	ProtoStage result = stage_of(PROTO_SINK_RESULT, 1);
	ProtoStage wider = stored;

	wider.width++;
	CHECK_EQUAL(BEGIN(stored, wider), PROTO_TROUBLE);
	CHECK_EQUAL(BEGIN(stored, table), PROTO_TROUBLE);
	CHECK_EQUAL(BEGIN(result), PROTO_TROUBLE);
	CHECK_EQUAL(BEGIN(stored, stored, stage_of(PROTO_SINK_STORED, 1)), PROTO_TROUBLE);
	CHECK_EQUAL(BEGIN(stage_of(PROTO_SINK_STORED + 1, 0)), PROTO_TROUBLE);
	CHECK_EQUAL(BEGIN(stored, joined(result, 0)), PROTO_TROUBLE);
	CHECK_EQUAL(BEGIN(joined(table, 0)), PROTO_TROUBLE);
	CHECK_EQUAL(BEGIN(table, joined(joined(result, 0), 0)), PROTO_TROUBLE);
	CHECK_EQUAL(BEGIN(table, joined(result, 0)), PROTO_OK);
}

TEST(slices_follow_the_time_but_never_divide_little_work)
{
	Slice slice = slice_start(1, UINT64_C(1) << 33, 1024);

	CHECK_EQUAL(slice.rows, UINT64_C(1) << 33);
	slice_note(&slice, 60000000, 40 * SLICE_MAX_NS, true);
	Assert(slice.rows >= 60000000);

	slice = slice_start(1 << 20, UINT64_C(1) << 33, 1024);
	CHECK_EQUAL(slice.rows, 8192);
	slice_note(&slice, 8192, 1000, false);
	CHECK_EQUAL(slice.rows, 8192);
	slice_note(&slice, 8192, 1000, true);
	CHECK_EQUAL(slice.rows, 16 * 8192);
	slice_note(&slice, 16 * 8192, 2 * SLICE_MAX_NS, true);
	CHECK_EQUAL(slice.rows, 4 * 8192);
	slice_note(&slice, 4 * 8192, 1000 * SLICE_MAX_NS, false);
	CHECK_EQUAL(slice.rows, 1024);
}

static uint64_t nlaunches;
static uint64_t next_position;

static void
count_kernel(const GjStage *params)
{
	CHECK_EQUAL(params->begin, next_position);
	next_position = params->end;
	nlaunches++;
}

TEST(only_a_long_run_is_divided_into_launches)
{
	CHECK_EQUAL(BEGIN(stage_of(PROTO_SINK_STORED, 0)), PROTO_OK);
	unit_kernel = count_kernel;
	open_sink(0);
	CHECK_EQUAL(run(0, PROTO_RUN_SERIES, 60000000, 0), PROTO_OK);
	CHECK_EQUAL(nlaunches, 1);
	next_position = 0;
	CHECK_EQUAL(run(0, PROTO_RUN_SERIES, UINT64_C(1) << 34, 0), PROTO_OK);
	CHECK_EQUAL(next_position, UINT64_C(1) << 34);
	Assert(nlaunches > 2);
}
