/*
 * sink.c
 *	  The memory that a stage's rows and groups go to, and getting them back.
 *
 * No table takes more than half of the memory that is available when it is
 * opened, so there is always some left for the stages after it.  What does not
 * fit is done in several passes, by the backend.
 */
#include "sink.h"

#include "join_table.h"
#include "message.h"

#define MIN_ROWS 1024

/* Estimates can be far too high, and growing is cheap. */
#define MAX_FIRST_ROWS ((uint64_t) 16 << 20)

/* Row and slot numbers have 32 bits. */
#define MAX_ROWS ((uint64_t) 1 << 30)

/* A fetch stops at the row that takes its strings past this. */
#define FETCH_STRING_BYTES ((size_t) 1 << 20)

bool
sink_resize_rows(Stage *stage, uint64_t capacity)
{
	Rows *rows = &stage->rows;

	if (!memory_grow(&rows->memory, capacity * sink_row_bytes(stage),
					 rows->count * sink_row_bytes(stage)))
		return false;
	rows->capacity = capacity;
	return true;
}

static bool
open_groups(Stage *stage, uint64_t expected, ProtoSinkOpened *opened)
{
	uint64_t fitting = MIN(memory_available() / 2 / sink_row_bytes(stage), 2 * MAX_ROWS);
	uint64_t most = MAX(base_power_of_two(fitting + 1) / 2, 1);
	uint64_t slots =
		stage->shape.nkeys == 0 ? 1 : MIN(base_power_of_two(2 * MIN(expected, most)), most);

	if (!memory_allocate(&stage->groups, slots * sink_row_bytes(stage)))
		return false;
	device->zero(stage->groups.address, slots * sink_row_bytes(stage));
	stage->group_slots = slots;
	*opened = (ProtoSinkOpened){slots, slots < most};
	return true;
}

bool
sink_open(const Query *query, Stage *stage, const ProtoSinkOpen *request, ProtoSinkOpened *opened)
{
	uint64_t expected = MAX(request->expected_rows, MIN_ROWS);
	uint64_t most;

	sink_close(stage);
	stage->pass = request->pass;
	if (stage->shape.sink == PROTO_SINK_TABLE)
		most = memory_available() / 2 / join_table_bytes_per_row(stage);
	else
		most = MIN(query->settings.result_buffer, memory_available() / 8) / sink_row_bytes(stage);
	stage->rows.max_capacity = MAX(MIN(most, MAX_ROWS), 1);

	if (stage->shape.sink == PROTO_SINK_GROUPS)
		return open_groups(stage, expected, opened) &&
			   sink_resize_rows(stage, MIN(stage->group_slots, stage->rows.max_capacity));
	expected = MIN(expected, MAX_FIRST_ROWS);
	return sink_resize_rows(stage, MIN(expected + expected / 2, stage->rows.max_capacity));
}

void
sink_close(Stage *stage)
{
	join_table_free(&stage->inner);
	memory_release(&stage->rows.memory);
	memory_release(&stage->groups);
	memory_release(&stage->progress.layout);
	batches_free(&stage->progress.batches);
	stage->rows = (Rows){0};
	stage->progress = (Progress){0};
	stage->group_slots = 0;
}

/* Replaces a row's codes by the offsets of their strings.  Code 0, a null, stays. */
static bool
decode_row(const Query *query, gj_u32 *row, const ProtoCodedCell *coded, uint32_t ncoded,
		   Buffer *reply, size_t start)
{
	for (uint32_t i = 0; i < ncoded; i++)
	{
		gj_u32 code = row[coded[i].cell];

		if (code == 0)
			continue;
		row[coded[i].cell] = (gj_u32) (reply->length - start);
		if (dictionary_read(query->dictionaries[coded[i].dictionary], code, 1, reply) != 1)
			return base_fail("a result has a code that its dictionary lacks");
	}
	return true;
}

ProtoStatus
sink_fetch(const Query *query, Bytes request, Buffer *reply)
{
	const ProtoFetch *fetch = message_take_one(&request, ProtoFetch);
	const ProtoCodedCell *coded =
		fetch != NULL ? message_take(&request, fetch->ncoded * sizeof(ProtoCodedCell)) : NULL;
	const Stage *stage = coded != NULL ? query_stage(query, fetch->stage) : NULL;
	char *staging = query->workspace->staging;
	uint64_t nrows;
	size_t start;

	if (stage == NULL || fetch->first_row >= stage->rows.count)
		return message_malformed();
	for (uint32_t i = 0; i < fetch->ncoded; i++)
		if (coded[i].cell >= stage->shape.width ||
			query_dictionary(query, coded[i].dictionary) == NULL)
			return message_malformed();

	nrows = MIN(stage->rows.count - fetch->first_row, PROTO_STAGING_BYTES / sink_row_bytes(stage));
	device->download(staging,
					 (char *) stage->rows.memory.address + fetch->first_row * sink_row_bytes(stage),
					 nrows * sink_row_bytes(stage));
	if (!device->wait())
		return PROTO_TROUBLE;

	message_add_one(reply, ProtoFetched);
	start = reply->length;
	for (uint64_t row = 0; fetch->ncoded > 0 && row < nrows; row++)
	{
		if (!decode_row(query, (gj_u32 *) (staging + row * sink_row_bytes(stage)), coded,
						fetch->ncoded, reply, start))
			return PROTO_TROUBLE;
		if (reply->length - start > FETCH_STRING_BYTES)
			nrows = row + 1;
	}
	((ProtoFetched *) (reply->data + start))[-1].nrows = nrows;
	return PROTO_OK;
}
