/*
 * execution.c
 *	  One run of a GPU node's QuerySpec on the device.
 *
 * The backend drives the service through the graph, starting from the result.  To "feed" a
 * stage is to build the tables that it probes, last first, and then to read its source, which
 * may in turn feed earlier stages.
 *
 * A table that does not fit is split by its keys' hash, and all that lies within is done once
 * for each part, or "pass"; so is a stage whose groups do not fit.  With the last join outermost,
 * a join has seen every outer row by the time that the steps within it return, and can then emit
 * its inner rows that found no match.
 *
 * PROTO_NO_ROOM from feeding a stage means that its sink is full or, if its rows stream to another
 * stage, that stage's sink.  A buffer of streamed rows is emptied and so is never full.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "exec/arguments.h"
#include "exec/bounds.h"
#include "exec/definition.h"
#include "exec/execution.h"
#include "exec/result.h"
#include "exec/sorting.h"
#include "exec/windows.h"
#include "runtime/clock.h"
#include "runtime/counters.h"
#include "runtime/settings.h"
#include "runtime/shared.h"

/* Each pass reads its input again; with more, PostgreSQL's own batches do better. */
#define MAX_PASSES 128

#define NO_LIST (-1)
#define TOO_LARGE "the result would exceed temp_file_limit"

/* A stage's state during the run. */
typedef struct StageRun
{
	Arguments *arguments;
	ProtoBound *bounds; /* of its source */
	uint32 least_mask;	/* a pass with a smaller mask has been found not to fit */
	bool is_stored;		/* its PROTO_SINK_STORED is complete */
} StageRun;

static ProtoStatus feed(Execution *execution, int stage, uint32 ntables);

static ProtoStatus
keep_rows(Execution *execution, const SpoolChunk *chunk)
{
	execution->rows += chunk->nrows;
	if (!spool_add(execution->spool, chunk))
		return client_fail(execution->host.client, TOO_LARGE);
	if (execution->max_rows == 0 || execution->rows < execution->max_rows)
		return PROTO_OK;
	execution->end = EXECUTION_LIMITED;
	return PROTO_STOPPED;
}

static ProtoStatus
keep_elements(Execution *execution, int list, const SpoolChunk *chunk)
{
	Client *client = execution->host.client;

	return lists_add(execution->lists, list, chunk, (uint32 *) client->staging)
			   ? PROTO_OK
			   : client_fail(client, TOO_LARGE);
}

/* Fetches the elements of one of the spec's lists, or with NO_LIST the first stage's result. */
static ProtoStatus
fetch_rows(Execution *execution, int list, uint64 nrows)
{
	const QuerySpec *spec = execution->spec;
	const ListSpec *lists = spec_items(spec, spec->lists, ListSpec);
	List *outputs =
		result_coded_outputs(spec, list != NO_LIST ? lists[list].outputs : spec->outputs);
	ProtoCodedCell *coded = palloc(list_length(outputs) * sizeof(ProtoCodedCell));
	Client *client = execution->host.client;
	ProtoFetch fetch = {.stage = list != NO_LIST ? lists[list].stage : 0,
						.shares_strings = list == NO_LIST};
	ProtoStatus status = PROTO_OK;
	ListCell *cell;

	foreach(cell, outputs)
	{
		const OutputSpec *output = lfirst(cell);

		coded[fetch.ncoded++] = (ProtoCodedCell){output->field.cell, output->dictionary};
	}
	while (status == PROTO_OK && fetch.first_row < nrows)
	{
		SpoolChunk chunk = {.cells = (const uint32 *) client->staging};

		client_add_bytes(client, &fetch, sizeof(fetch));
		client_add_bytes(client, coded, fetch.ncoded * sizeof(ProtoCodedCell));
		if (client_call(client, PROTO_SINK_FETCH) != PROTO_OK)
			return PROTO_TROUBLE;
		chunk.nrows = client_take_one(client, ProtoFetched)->nrows;
		chunk.string_bytes = client->reply.len - client->reply.cursor;
		chunk.strings = client_take(client, chunk.string_bytes);
		status =
			list != NO_LIST ? keep_elements(execution, list, &chunk) : keep_rows(execution, &chunk);
		fetch.first_row += chunk.nrows;
		if (list == NO_LIST)
			execution->statistics->fetched_rows += chunk.nrows;
	}
	pfree(coded);
	list_free(outputs);
	return status;
}

static void
count_run(Execution *execution, int stage, const ProtoRan *ran)
{
	Statistics *statistics = execution->statistics;

	for (int i = 0; i <= GJ_MAX_JOINS; i++)
		statistics->rows[stage].rows[i] += ran->rows[i];
	for (int i = 0; i < GJ_MAX_JOINS; i++)
	{
		statistics->rows[stage].children[i] += ran->children[i];
		counters_add(COUNTER_CHILD_KERNELS, ran->children[i]);
	}
	statistics->kernel_ms += (double) ran->kernel_ns / 1e6;
	statistics->copy_ms += (double) ran->reads.copy_ns / 1e6;
	statistics->rows[stage].extents_read += ran->reads.extents_read;
	statistics->rows[stage].extents_skipped += ran->reads.extents_skipped;
	statistics->rows[stage].copied_bytes += ran->reads.copied_bytes;
	statistics->rows[stage].in_place_bytes += ran->reads.in_place_bytes;
	statistics->rows[stage].shared_tables += ran->was_shared;
	statistics->tiers |= ran->tiers;
	if (ran->launched.threads_per_block > 0 && ran->kernel_ns > statistics->longest_ns)
	{
		statistics->launched = ran->launched;
		statistics->longest_ns = ran->kernel_ns;
	}
}

/*
 * A stage's bounds may run initplans.  So they are evaluated only after its arguments, which have
 * the same initplans, and wait until there are rows.
 */
static const ProtoBound *
get_bounds(Execution *execution, int stage)
{
	ProtoBound **bounds = &execution->stages[stage].bounds;
	MemoryContext previous = MemoryContextSwitchTo(execution->context);

	if (*bounds == NULL)
		*bounds = bounds_evaluate(&execution->evaluator, execution->spec,
								  &spec_stage(execution->spec, stage)->source);
	MemoryContextSwitchTo(previous);
	return *bounds;
}

/* Runs a stage to the end of some input, and passes on the rows or groups that come out. */
static ProtoStatus
run(Execution *execution, int stage, ProtoRunKind kind, uint64 arg)
{
	Client *client = execution->host.client;
	Arguments *arguments = execution->stages[stage].arguments;
	int reader = spec_stage(execution->spec, stage)->reader;
	ProtoStatus status = kind == PROTO_RUN_COLLECT ? PROTO_OK : arguments_prepare(arguments);
	ProtoRun request = {
		stage, kind, arg,
		kind == PROTO_RUN_BATCHES ? spec_stage(execution->spec, stage)->source.bounds.count : 0};
	const ProtoBound *bounds =
		status == PROTO_OK && request.nbounds > 0 ? get_bounds(execution, stage) : NULL;
	ProtoRan ran = {.more = true};

	check_stack_depth();
	for (; status == PROTO_OK && ran.more; request.kind = PROTO_RUN_MORE)
	{
		client_add_bytes(client, &request, sizeof(request));
		arguments_add_words(arguments);
		client_add_bytes(client, bounds, request.nbounds * sizeof(ProtoBound));
		status = client_call(client, PROTO_RUN);
		if (status != PROTO_OK)
			break;
		ran = *client_take_one(client, ProtoRan);
		count_run(execution, stage, &ran);

		if (kind == PROTO_RUN_COLLECT)
			execution->statistics->rows[stage].groups += ran.nrows;
		if (ran.nrows > 0)
			status = reader == SPEC_BACKEND ? fetch_rows(execution, NO_LIST, ran.nrows)
											: run(execution, reader, PROTO_RUN_ROWS, stage);
	}
	return status;
}

/* Counts as load time whatever the source does not spend in the executor's callbacks. */
static ProtoStatus
read_source(Execution *execution, int stage)
{
	Source *source = &execution->sources[stage];
	double start = clock_ms() - execution->callback_ms;
	ProtoStatus status = source->ops->read(source, &execution->host);

	execution->statistics->load_ms += clock_ms() - execution->callback_ms - start;
	return status;
}

static ProtoSinkOpen *
add_sink_open(Execution *execution, int number, GjPass pass)
{
	const StageSpec *stage = spec_stage(execution->spec, number);
	ProtoSinkOpen *open = client_add_one(execution->host.client, ProtoSinkOpen);

	*open = (ProtoSinkOpen){
		.stage = number,
		.pass = pass,
		.expected_rows = (uint64) Min(stage->expected_rows / (pass.mask + 1), 1e15),
		.expected_values = (uint64) Min(stage->expected_values / (pass.mask + 1), 1e15)};
	return open;
}

static void
close_sink(Execution *execution, int stage)
{
	client_add_one(execution->host.client, ProtoStageRef)->stage = stage;
	client_post(execution->host.client, PROTO_SINK_CLOSE);
}

/*
 * Feeds a stage whose sink is open.  If that turns out too small, forgets the rows
 * counted meanwhile.
 */
static ProtoStatus
attempt(Execution *execution, int stage)
{
	size_t size = execution->spec->stages.count * sizeof(StageRows);
	StageRows *before = memcpy(palloc(size), execution->statistics->rows, size);
	ProtoStatus status = feed(execution, stage, spec_stage(execution->spec, stage)->layout.njoins);

	if (status == PROTO_NO_ROOM)
		memcpy(execution->statistics->rows, before, size);
	pfree(before);
	return status;
}

/* Makes "pass" its first half, and "other" the second. */
static bool
split(Execution *execution, int stage, GjPass *pass, GjPass *other)
{
	*other = (GjPass){2 * pass->mask + 1, pass->value + pass->mask + 1};
	pass->mask = other->mask;
	execution->stages[stage].least_mask = Max(execution->stages[stage].least_mask, pass->mask);
	execution->statistics->splits++;
	return pass->mask < MAX_PASSES;
}

static ProtoStatus
build_table(Execution *execution, int stage, GjPass pass, uint64 *nrows)
{
	StageRows *rows = &execution->statistics->rows[stage];
	Client *client = execution->host.client;
	const ProtoIndexed *indexed;
	ProtoStatus status;

	add_sink_open(execution, stage, pass);
	client_post(client, PROTO_SINK_OPEN);
	if ((status = attempt(execution, stage)) != PROTO_OK)
		return status;
	client_add_one(client, ProtoStageRef)->stage = stage;
	if ((status = client_call(client, PROTO_SINK_INDEX)) != PROTO_OK)
		return status;

	indexed = client_take_one(client, ProtoIndexed);
	*nrows = indexed->nrows;
	rows->longest_run = Max(rows->longest_run, indexed->longest_run);
	execution->statistics->kernel_ms += (double) indexed->kernel_ns / 1e6;
	return PROTO_OK;
}

/* Feeds the stage through one pass of the table that has "within" others nested in it. */
static ProtoStatus
feed_through(Execution *execution, int stage, uint32 within, GjPass pass)
{
	uint32 number = spec_stage(execution->spec, stage)->nesting[within];
	const ProtoJoin *join = &spec_stage(execution->spec, stage)->layout.joins[number];
	bool is_set = join->kind == GJ_JOIN_SET;
	uint64 nrows = 0;
	ProtoStatus status = PROTO_NO_ROOM;
	GjPass other;

	if (pass.mask >= execution->stages[join->stage].least_mask)
		status = build_table(execution, (int) join->stage, pass, &nrows);
	if (status == PROTO_NO_ROOM)
	{
		if (!join->splits || !split(execution, (int) join->stage, &pass, &other))
			return client_fail(execution->host.client, "%s does not fit in gpujoin.device_memory",
							   is_set ? "a subquery's result" : "a join's inner side");
		status = feed_through(execution, stage, within, pass);
		return status != PROTO_OK ? status : feed_through(execution, stage, within, other);
	}

	if (status == PROTO_OK && (nrows > 0 || is_set || GJ_JOIN_KEEPS_OUTER(join->kind)))
		status = feed(execution, stage, within);
	if (status == PROTO_OK && nrows > 0 && GJ_JOIN_TRACKS_INNER(join->kind))
		status = run(execution, stage, PROTO_RUN_INNER_ROWS, number);
	close_sink(execution, (int) join->stage);
	return status;
}

/* Builds the stage's innermost "ntables" tables, the rest being built, and sends it its rows. */
static ProtoStatus
feed(Execution *execution, int stage, uint32 ntables)
{
	check_stack_depth();
	return ntables == 0 ? read_source(execution, stage)
						: feed_through(execution, stage, ntables - 1, (GjPass){0});
}

/* Makes one pass of a stage's groups.  PROTO_NO_ROOM from this means the reader's sink. */
static ProtoStatus
aggregate(Execution *execution, int stage, GjPass pass)
{
	ProtoStatus status = PROTO_NO_ROOM;
	GjPass other;

	for (bool grow = false;
		 status == PROTO_NO_ROOM && pass.mask >= execution->stages[stage].least_mask; grow = true)
	{
		add_sink_open(execution, stage, pass)->grow = grow;
		if ((status = client_call(execution->host.client, PROTO_SINK_OPEN)) != PROTO_OK)
			break;
		status = attempt(execution, stage);
	}

	if (status == PROTO_NO_ROOM)
	{
		/* Without keys there is nothing to split by. */
		if (spec_stage(execution->spec, stage)->layout.nkeys == 0 ||
			!split(execution, stage, &pass, &other))
			return client_fail(execution->host.client,
							   "the groups do not fit in gpujoin.device_memory");
		status = aggregate(execution, stage, pass);
		return status != PROTO_OK ? status : aggregate(execution, stage, other);
	}
	if (status == PROTO_OK)
		status = run(execution, stage, PROTO_RUN_COLLECT, 0);
	close_sink(execution, stage);
	return status;
}

/* Feeds the stages that write rows to one sink.  "wanted" is as in ProtoSinkOpen. */
static ProtoStatus
write_rows(Execution *execution, const int *writers, int count, uint64 wanted)
{
	ProtoStatus status = PROTO_OK;

	add_sink_open(execution, writers[0], (GjPass){0})->rows_wanted = wanted;
	client_post(execution->host.client, PROTO_SINK_OPEN);
	for (int i = 0; i < count && status == PROTO_OK; i++)
		status =
			feed(execution, writers[i], spec_stage(execution->spec, writers[i])->layout.njoins);
	return status;
}

/* PostgreSQL's plan has the last word on some results that are empty; see IrResult.needs_rows. */
static ProtoStatus
check_rows(Execution *execution, int stage, uint64 nrows)
{
	if (nrows > 0 || !spec_stage(execution->spec, stage)->needs_rows)
		return PROTO_OK;
	client_fail(execution->host.client, "grouping sets or a percentile have no rows");
	return PROTO_ARITHMETIC;
}

static const char *
describe_stored(const QuerySpec *spec, int stage)
{
	for (int i = 0; i < spec->stages.count; i++)
	{
		const SourceSpec *source = &spec_stage(spec, i)->source;

		if (source->kind == SOURCE_ELEMENTS && *spec_items(spec, source->writers, int) == stage)
			return "the rows with arrays to unnest";
	}
	return spec_stage(spec, stage)->sort.exists ? "the rows to sort" : "a WITH query's rows";
}

/* Makes stored rows, which are kept until the query ends.  Counts them if they are sorted. */
static ProtoStatus
store_rows(Execution *execution, const int *writers, int count, uint64 *nrows)
{
	const SortSpec *sort = &spec_stage(execution->spec, writers[0])->sort;
	ProtoSorted sorted = {0};
	RowLimit limit;
	ProtoStatus status;

	if (!sorting_find_limit(&execution->evaluator, sort, &limit))
		return PROTO_ARITHMETIC;
	status = write_rows(
		execution, writers, count,
		sort->is_ranked && limit.count != SORTING_ALL_ROWS ? sorting_limit_end(limit) : 0);
	if (status == PROTO_OK && sort->exists)
		status = sorting_run(execution->host.client, execution->spec, writers[0], limit, &sorted);
	execution->statistics->kernel_ms += (double) sorted.kernel_ns / 1e6;
	*nrows = sorted.nrows;
	if (status == PROTO_OK)
		status = windows_run(execution->host.client, &execution->evaluator, execution->spec,
							 writers[0], &execution->statistics->kernel_ms);
	if (status == PROTO_OK)
		status = check_rows(execution, writers[0], *nrows);
	if (status == PROTO_NO_ROOM)
		return client_fail(execution->host.client, "%s do not fit in gpujoin.device_memory",
						   describe_stored(execution->spec, writers[0]));
	return status;
}

static ProtoStatus
produce(Execution *execution, const int *writers, int count)
{
	ProtoSinkKind sink = spec_stage(execution->spec, writers[0])->layout.sink;
	StageRun *first = &execution->stages[writers[0]];
	ProtoStatus status;

	if (sink == PROTO_SINK_GROUPS)
	{
		const uint64 *groups = &execution->statistics->rows[writers[0]].groups;
		uint64 before = *groups;

		status = aggregate(execution, writers[0], (GjPass){0});
		return status == PROTO_OK ? check_rows(execution, writers[0], *groups - before) : status;
	}
	if (sink == PROTO_SINK_RESULT)
	{
		status = write_rows(execution, writers, count, 0);
		close_sink(execution, writers[0]);
		return status;
	}

	Assert(sink == PROTO_SINK_STORED);
	if (first->is_stored)
		return PROTO_OK;
	first->is_stored = true;
	return store_rows(execution, writers, count, &(uint64){0});
}

/* The callbacks of SourceHost. */
static Const *
host_evaluate(SourceHost *host, int expr)
{
	return evaluate_once(&((Execution *) host)->evaluator, expr);
}

static ProtoStatus
host_run(SourceHost *host, int stage, ProtoRunKind kind, uint64 arg)
{
	Execution *execution = (Execution *) host;
	double offset = execution->callback_ms - clock_ms();
	ProtoStatus status = run(execution, stage, kind, arg);

	execution->callback_ms = offset + clock_ms();
	return status;
}

/* Streamed rows would have to be passed on, to the spool or to other stages. */
static bool
host_can_run_beside_loaders(SourceHost *host, int stage)
{
	Execution *execution = (Execution *) host;

	return spec_stage(execution->spec, stage)->layout.sink != PROTO_SINK_RESULT &&
		   arguments_settle(execution->stages[stage].arguments);
}

static ProtoStatus
host_produce(SourceHost *host, const int *writers, int count)
{
	Execution *execution = (Execution *) host;
	double offset = execution->callback_ms - clock_ms();
	ProtoStatus status = produce(execution, writers, count);

	execution->callback_ms = offset + clock_ms();
	return status;
}

static double
estimate_decoding(Execution *execution)
{
	double ms = 0;

	for (int i = 0; i < execution->spec->stages.count; i++)
	{
		Source *source = &execution->sources[i];

		if (source->ops->estimate_decoding != NULL)
			ms += source->ops->estimate_decoding(source, &execution->host);
	}
	return ms;
}

static void
host_weigh_decoding(SourceHost *host)
{
	Execution *execution = (Execution *) host;
	double ms = estimate_decoding(execution);

	host->weigh_decoding = NULL;
	host->must_stop = !execution->may_decode(execution->argument, ms);
	if (host->must_stop)
		execution->end = EXECUTION_NOT_RESIDENT;
}

/* While the kernels compile, loads the tables that will have to wait for a join's inner side. */
static void
prepare_sources(Execution *execution)
{
	double start = clock_ms();

	for (int i = 0; i < execution->spec->stages.count; i++)
	{
		Source *source = &execution->sources[i];

		if (source->ops->prepare != NULL && spec_stage(execution->spec, i)->layout.njoins > 0)
			source->ops->prepare(source, &execution->host);
	}
	execution->statistics->load_ms += clock_ms() - start;
}

/* Makes the first stage's rows or groups, and fetches them. */
static ProtoStatus
make_result(Execution *execution)
{
	ProtoSinkKind sink = spec_stage(execution->spec, 0)->layout.sink;
	uint64 nrows = 0;
	ProtoStatus status;

	if (sink == PROTO_SINK_GROUPS)
		return aggregate(execution, 0, (GjPass){0});
	if (sink == PROTO_SINK_RESULT)
		return write_rows(execution, &(int){0}, 1, 0);
	status = store_rows(execution, &(int){0}, 1, &nrows);
	return status == PROTO_OK ? fetch_rows(execution, NO_LIST, nrows) : status;
}

/* Makes the elements of the groups' lists, and fetches them. */
static ProtoStatus
make_lists(Execution *execution)
{
	const QuerySpec *spec = execution->spec;
	ProtoStatus status = PROTO_OK;

	for (int i = 0; i < spec->lists.count && status == PROTO_OK; i++)
	{
		int stage = spec_items(spec, spec->lists, ListSpec)[i].stage;
		uint64 nrows = 0;

		status = store_rows(execution, &stage, 1, &nrows);
		if (status == PROTO_OK)
			status = fetch_rows(execution, i, nrows);
		close_sink(execution, stage);
	}
	return status;
}

static void
add_empty_groups(Execution *execution)
{
	const QuerySpec *spec = execution->spec;
	uint32 *cells = palloc0(spec_stage(spec, 0)->layout.width * sizeof(uint32));

	memcpy(cells, spec_items(spec, spec->empty_group, uint32),
		   spec->empty_group.count * sizeof(uint32));
	for (int i = 0; i < spec->empty_groups; i++)
		keep_rows(execution, &(SpoolChunk){.nrows = 1, .cells = cells, .strings = ""});
}

static void
run_query(Client *client, void *argument)
{
	Execution *execution = argument;
	const ProtoQueryReport *report;
	ProtoBegun begun;
	ProtoStatus status;

	execution->host.client = client;
	definition_add(client, execution->spec, execution->host.estate->es_param_list_info,
				   execution->max_rows);
	if (client_call(client, PROTO_QUERY_BEGIN) != PROTO_OK)
		return;
	begun = *client_take_one(client, ProtoBegun);
	execution->host.token = begun.token;
	execution->statistics->queue_ms += (double) begun.queued_ns / 1e6;
	counters_add(COUNTER_QUEUE_WAITS, begun.queued_ns > 0);
	for (int i = 0; i < execution->spec->stages.count; i++)
		execution->stages[i].arguments = arguments_create(
			client, &execution->evaluator, execution->spec, i, &execution->statistics->lookups);
	if (begun.compiling)
		prepare_sources(execution);

	status = make_result(execution);
	if (status == PROTO_OK)
		status = make_lists(execution);
	execution->arithmetic = status == PROTO_ARITHMETIC;
	if (status != PROTO_OK && status != PROTO_STOPPED)
		client_fail(client, execution->arithmetic ? "an expression may raise an error"
												  : "out of device memory");
	else if (status == PROTO_OK && execution->rows == 0)
		add_empty_groups(execution);
	if (client_call(client, PROTO_QUERY_END) != PROTO_OK)
		return;
	report = client_take_one(client, ProtoQueryReport);
	execution->statistics->compile_ms += (double) report->compile_ns / 1e6;
	execution->was_crowded = report->was_crowded;
	counters_add(COUNTER_COMPILES, report->compiles);
}

/* A query without stages does not wait for its turn. */
static void
estimate_query(Client *client, void *argument)
{
	Execution *execution = argument;

	execution->host.client = client;
	definition_add_without_stages(client, execution->spec,
								  execution->host.estate->es_param_list_info);
	if (client_call(client, PROTO_QUERY_BEGIN) != PROTO_OK)
		return;
	execution->decoding_ms = estimate_decoding(execution);
	client_call(client, PROTO_QUERY_END);
}

static char *
execute(Execution *execution, void (*function)(Client *client, void *execution))
{
	MemoryContext previous;
	char *trouble;

	execution->context =
		AllocSetContextCreate(CurrentMemoryContext, "gpujoin execution", ALLOCSET_DEFAULT_SIZES);
	previous = MemoryContextSwitchTo(execution->context);
	execution->stages = palloc0(execution->spec->stages.count * sizeof(StageRun));
	execution->host.estate = execution->evaluator.node->state;
	execution->host.evaluate = host_evaluate;
	execution->host.run = host_run;
	execution->host.can_run_beside_loaders = host_can_run_beside_loaders;
	execution->host.produce = host_produce;
	execution->host.weigh_decoding = execution->may_decode != NULL ? host_weigh_decoding : NULL;
	trouble = client_with(function, execution);

	MemoryContextSwitchTo(previous);
	trouble = trouble != NULL ? pstrdup(trouble) : NULL;
	MemoryContextDelete(execution->context);
	return trouble;
}

char *
execution_run(Execution *execution)
{
	SharedDevice device = shared_device();

	if (device.state == DEVICE_UP)
		strlcpy(execution->statistics->device, device.text, sizeof(execution->statistics->device));
	return execute(execution, run_query);
}

double
execution_estimate_decoding(Execution *execution)
{
	execute(execution, estimate_query);
	return execution->decoding_ms;
}
