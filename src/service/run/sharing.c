/*
 * sharing.c
 *	  Building a join table once for all queries that would build the same one.
 *
 * Citus sends a worker one query for each shard, and each joins its shard with the same reference
 * table.  Every query has a snapshot of its own, so nothing is assumed about them.  Each scans the
 * table as usual, up to the launch.  By then its snapshot has become a list of spans of resident
 * columns, and those never change.  The kernel, its arguments and that list decide the table's
 * contents, so together they are its key, which is compared byte for byte.
 *
 * The builder also indexes the table within the same request.  So no query ever waits for another
 * query's backend.
 */
#include "service/run/sharing.h"

static bool
joins_are_shared(const Stage *stage)
{
	/* A join that emits its inner rows adds them in a later run. */
	for (uint32_t i = 0; i < stage->spec.njoins; i++)
		if (stage_inner(stage, i)->shared == NULL ||
			GJ_JOIN_TRACKS_INNER(stage->spec.joins[i].kind))
			return false;
	return true;
}

/* Rows that were fetched or streamed are in columns that no other query has. */
bool
sharing_is_possible(const Query *query, const Stage *stage)
{
	const Sink *sink = stage->sink;

	return stage->spec.may_share && stage->arguments.keeps_contents && sink->reader != NULL &&
		   sink->pass.mask == 0 && sink->rows.count == 0 &&
		   stage->input.kind == PROTO_RUN_BATCHES && stage->input.position == 0 &&
		   stage->input.extents.private_bytes == 0 && query->scan != NULL &&
		   query->scan->mode == PROTO_SCAN_READ && !scan_backlog(query->scan).tasks_left &&
		   joins_are_shared(stage);
}

static void
add_part(Buffer *key, const void *data, size_t length)
{
	buffer_append(key, &length, sizeof(length));
	buffer_append(key, data, length);
}

/* A GjSpan has padding, whose bytes are arbitrary. */
static void
add_spans(Buffer *key, const Buffer *spans)
{
	buffer_append(key, &spans->length, sizeof(spans->length));
	for (size_t i = 0; i < buffer_count(spans, GjSpan); i++)
	{
		const GjSpan *span = &buffer_items(spans, GjSpan)[i];
		uint64_t words[] = {span->position, span->row, span->columns, (uintptr_t) span->dead};

		buffer_append(key, words, sizeof(words));
	}
}

/* An address may be used again for other contents, so each column is named by its serial. */
static Buffer
make_key(const Query *query, const Stage *stage, const uint64_t *args)
{
	const ExtentList *extents = &stage->input.extents;
	Buffer key = {0};

	add_part(&key, &stage->spec, sizeof(ProtoStage));
	add_part(&key, stage->sink->reader, sizeof(ProtoJoin));
	add_part(&key, &query->settings.fast_math, sizeof(query->settings.fast_math));
	add_part(&key, args, stage->spec.nargs * sizeof(uint64_t));
	add_spans(&key, &extents->spans);
	add_part(&key, &extents->nrows, sizeof(extents->nrows)); /* where the last span ends */
	add_part(&key, stage->code.source.data, stage->code.source.length);
	add_part(&key, stage->code.bytecode.data, stage->code.bytecode.length);
	for (uint32_t i = 0; i < stage->spec.nargs; i++)
		add_part(&key, stage->arguments.items[i].contents.data,
				 stage->arguments.items[i].contents.length);
	for (uint32_t i = 0; i < stage->spec.njoins; i++)
		add_part(&key, &stage_inner(stage, i)->shared->serial, sizeof(uint64_t));
	for (size_t i = 0; i < buffer_count(&extents->pinned, ExtentColumn *); i++)
		add_part(&key, &buffer_items(&extents->pinned, ExtentColumn *)[i]->serial,
				 sizeof(uint64_t));
	for (size_t i = 0; i < extent_list_count_columns(extents); i++)
		add_part(&key, &extent_list_column(extents, i)->serial, sizeof(uint64_t));
	return key;
}

ProtoStatus
sharing_run(Query *query, Stage *stage, const uint64_t *args, ProtoRan *ran, SharingRun run)
{
	Buffer key = make_key(query, stage, args);
	SharedTable *shared = shared_table_acquire(buffer_bytes(&key), &query->workspace->cancelled);
	Sink *sink = stage->sink;
	ProtoStatus status;

	buffer_free(&key);
	if (shared == NULL)
	{
		base_fail("cancelled");
		return PROTO_TROUBLE;
	}
	if (shared->is_built)
	{
		memcpy(ran->rows, shared->counts, sizeof(ran->rows));
		ran->was_shared = true;
		stage->input.position = stage->input.end;
		return join_table_borrow(&sink->inner, &sink->rows, sink->reader, shared);
	}

	status = run(query, stage, args, ran);
	if (status == PROTO_OK)
		status = sink_index(sink, query->workspace, &(ProtoIndexed){0});
	if (status != PROTO_OK)
	{
		shared_table_release(shared);
		return status;
	}
	memcpy(shared->counts, ran->rows, sizeof(ran->rows));
	join_table_lend(&sink->inner, &sink->rows, shared);
	shared_table_publish(shared);
	return PROTO_OK;
}
