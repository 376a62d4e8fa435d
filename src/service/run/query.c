/*
 * query.c
 *	  What the service holds for a running query.
 */
#include "service/run/query.h"

#include "service/base/message.h"

#define MAX_ITEMS 65536

/* Protects the list, and its queries' references and scans. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, Query) queries = LIST_HEAD_INITIALIZER(queries);
static uint64_t last_token;

static bool
read_dictionaries(Query *query, Bytes *request, uint32_t count)
{
	Bytes name;

	query->dictionaries = base_zalloc(count * sizeof(Dictionary *));
	while (query->settings.ndictionaries < count && message_take_string(request, &name))
		query->dictionaries[query->settings.ndictionaries++] = dictionary_acquire(name);
	return query->settings.ndictionaries == count;
}

static bool
is_valid_stage(const ProtoStage *spec, uint32_t nstages)
{
	if (spec->sink > PROTO_SINK_STORED || spec->sink_stage >= nstages ||
		spec->njoins > GJ_MAX_JOINS || spec->nprobes > spec->njoins ||
		spec->nargs > PROTO_MAX_MESSAGE / sizeof(uint64_t) || spec->width > MAX_ITEMS ||
		spec->seen_keys > GJ_MAX_GROUP_KEYS || spec->width <= 2 * (uint64_t) spec->nkeys)
		return false;
	for (uint32_t i = 0; i < spec->njoins; i++)
		if (spec->joins[i].stage >= nstages || spec->joins[i].kind > GJ_JOIN_SET ||
			spec->joins[i].key_column > spec->ncolumns ||
			(i < spec->nprobes ? spec->joins[i].level != i : spec->joins[i].level > spec->nprobes))
			return false;
	return true;
}

static bool
read_stages(Query *query, Bytes *request, uint32_t count)
{
	query->stages = base_zalloc(count * sizeof(Stage));
	query->sinks = base_zalloc(count * sizeof(Sink));
	for (; query->settings.nstages < count; query->settings.nstages++)
	{
		Stage *stage = &query->stages[query->settings.nstages];
		const ProtoStage *spec = message_take_one(request, ProtoStage);

		if (spec == NULL || !is_valid_stage(spec, count) ||
			!message_take_string(request, &stage->code.source) || stage->code.source.length == 0 ||
			(spec->has_bytecode && !message_take_string(request, &stage->code.bytecode)))
			return false;
		stage->spec = *spec;
		query->sinks[query->settings.nstages].spec = &stage->spec;
	}
	return true;
}

static bool
is_valid_range(uint32_t range, uint32_t nkeys)
{
	return range <= UINT8_MAX && nkeys > 0 && nkeys == (uint32_t) GJ_RANGE_KEYS(range);
}

/*
 * Connects a stage to the sinks that it writes and reads.  A join's table can
 * have only one reader, because it holds that join's queue and marks of matches.
 */
static bool
connect_stage(Query *query, Stage *stage)
{
	const ProtoStage *spec = &stage->spec;
	const ProtoStage *owner = &query->stages[spec->sink_stage].spec;

	if (owner->sink_stage != spec->sink_stage || owner->sink != spec->sink ||
		owner->nkeys != spec->nkeys || owner->width != spec->width ||
		owner->seen_keys != spec->seen_keys)
		return false;
	stage->sink = &query->sinks[spec->sink_stage];

	for (uint32_t i = 0; i < spec->njoins; i++)
	{
		Sink *inner = &query->sinks[query->stages[spec->joins[i].stage].spec.sink_stage];

		if (sink_kind(inner) != PROTO_SINK_TABLE || inner->reader != NULL || inner == stage->sink)
			return false;
		if (spec->joins[i].range != 0 && !is_valid_range(spec->joins[i].range, inner->spec->nkeys))
			return false;
		inner->reader = &spec->joins[i];
		stage->inners[i] = inner;
	}
	return true;
}

/* Nothing is compiled until the whole graph is known to be valid. */
static bool
start_stages(Query *query)
{
	for (uint32_t i = 0; i < query->settings.nstages; i++)
		if (!connect_stage(query, &query->stages[i]))
			return false;
	for (uint32_t i = 0; i < query->settings.nstages; i++)
	{
		stage_start(&query->stages[i], &query->settings);
		query->sinks[i].program = query->stages[i].code.program;
	}
	return true;
}

Query *
query_begin(Bytes request, Workspace *workspace)
{
	Query *query = base_zalloc(sizeof(Query));
	const ProtoQuery *wanted;

	query->references = 1;
	query->begun_ns = base_clock_ns();
	query->workspace = workspace;
	workspace->summary = (ProtoQueryReport){0};
	pthread_mutex_lock(&lock);
	query->token = ++last_token;
	LIST_INSERT_HEAD(&queries, query, link);
	pthread_mutex_unlock(&lock);

	buffer_append(&query->definition, request.data, request.length);
	request = buffer_bytes(&query->definition);
	wanted = message_take_one(&request, ProtoQuery);
	if (wanted->precedence == PROTO_PRECEDENCE_YIELDS)
		query->begun_ns = MEMORY_SPARE_ALL;
	if (wanted->ndictionaries <= MAX_ITEMS && wanted->nstages <= MAX_ITEMS &&
		wanted->blocks_per_sm <= MAX_ITEMS)
	{
		/* The counts go up as things are read, so that they always say what to release. */
		query->settings = *wanted;
		query->settings.ndictionaries = 0;
		query->settings.nstages = 0;
		if (read_dictionaries(query, &request, wanted->ndictionaries) &&
			read_stages(query, &request, wanted->nstages) && start_stages(query))
			return query;
	}
	query_end(query);
	query_release(query);
	return NULL;
}

bool
query_is_compiling(const Query *query)
{
	for (uint32_t i = 0; i < query->settings.nstages; i++)
		if (!query->stages[i].code.may_interpret &&
			!program_is_finished(query->stages[i].code.program))
			return true;
	return false;
}

void
query_end(Query *query)
{
	for (uint32_t i = 0; i < query->settings.nstages; i++)
	{
		sink_close(&query->sinks[i]);
		stage_free(&query->stages[i]);
	}
	query->settings.nstages = 0;
	free(query->stages);
	free(query->sinks);
	query->stages = NULL;
	query->sinks = NULL;
	buffer_free(&query->definition);
}

Query *
query_attach(uint64_t token, Scan **scan)
{
	Query *query;

	pthread_mutex_lock(&lock);
	LIST_FOREACH(query, &queries, link)
	{
		if (query->token == token && query->scan != NULL)
		{
			query->references++;
			*scan = scan_retain(query->scan);
			break;
		}
	}
	pthread_mutex_unlock(&lock);
	return query;
}

void
query_release(Query *query)
{
	bool last;

	pthread_mutex_lock(&lock);
	last = --query->references == 0;
	if (last)
		LIST_REMOVE(query, link);
	pthread_mutex_unlock(&lock);
	if (!last)
		return;

	for (uint32_t i = 0; i < query->settings.ndictionaries; i++)
		dictionary_release(query->dictionaries[i]);
	free(query->dictionaries);
	free(query);
}

void
query_set_scan(Query *query, Scan *scan)
{
	pthread_mutex_lock(&lock);
	query->scan = scan;
	pthread_mutex_unlock(&lock);
}

Stage *
query_stage(const Query *query, uint64_t number)
{
	return number < query->settings.nstages ? &query->stages[number] : NULL;
}

Dictionary *
query_dictionary(const Query *query, uint32_t number)
{
	return number < query->settings.ndictionaries ? query->dictionaries[number] : NULL;
}

void
query_stop_writers(const Query *query, const Sink *sink)
{
	for (uint32_t i = 0; i < query->settings.nstages; i++)
		if (query->stages[i].sink == sink && input_has_more(&query->stages[i].input))
			input_release(&query->stages[i].input);
}
