/*
 * For t/requests_fuzz.pl: PROGRAM SEED REQUESTS sends the service's request handlers random
 * messages, and prints how often each kind was accepted and refused.
 *
 * Most messages are well formed, with small numbers, so that queries get far.  The rest have
 * bytes changed or are cut short.  The device moves memory, but runs no kernel.
 */
#include <stdio.h>

#include "fake_device.h"
#include "service/base/message.h"
#include "service/session/requests.h"

#define STAGES 4

/* Every kernel's parameters start with its GjControl.  Those that put out rows report one. */
void
fake_device_launch(const DeviceLaunch *sized, const void *params, uint32_t arg)
{
	(*(GjControl *const *) params)->nrows =
		strcmp(sized->kernel, "gj_collect_groups") == 0 ||
		(strcmp(sized->kernel, "gj_scan") == 0 && ((const GjStage *) params)->sink.capacity > 0);
	if (strcmp(sized->kernel, "gj_order_list_codes") == 0)
	{
		const GjCodeRanks *ranks = params;

		if (ranks->end > 0 && ranks->ncodes > 1)
			ranks->control->nrows = ranks->list[0] = 1;
	}
}

static uint32_t
below(uint32_t bound)
{
	return (uint32_t) random() % bound;
}

static void
add_text(Buffer *message)
{
	message_add_string(message, (Bytes){&"abcdefghijklmnop"[below(3)], below(3) * 4});
}

/* Stage 0 may join with stage 1, stage 2 stores rows, and stage 3 writes to any stage's sink. */
static void
add_query(Buffer *message)
{
	ProtoSinkKind kinds[STAGES] = {below(2) ? PROTO_SINK_RESULT : PROTO_SINK_GROUPS,
								   PROTO_SINK_TABLE, PROTO_SINK_STORED, PROTO_SINK_RESULT};
	uint32_t nkeys = below(2);
	uint32_t seen_keys = below(2);

	*message_add_one(message, ProtoQuery) = (ProtoQuery){
		.ndictionaries = 2, .nstages = STAGES, .fanout_queue_size = 9, .result_buffer = 4096};
	add_text(message);
	add_text(message);
	for (uint32_t i = 0; i < STAGES; i++)
	{
		uint32_t owner = i == 3 ? below(STAGES) : i;
		uint32_t njoins = i == 0 && below(2);

		*message_add_one(message, ProtoStage) =
			(ProtoStage){.sink = kinds[owner],
						 .nkeys = nkeys,
						 .width = 4,
						 .seen_keys = seen_keys,
						 .nargs = 2,
						 .ncolumns = 1,
						 .njoins = njoins,
						 .nprobes = njoins,
						 .sink_stage = owner,
						 .joins = {{1, below(GJ_JOIN_SET + 1), below(2), below(2), below(2)}}};
		message_add_string(message, (Bytes){"kernel", 1 + below(6)});
	}
}

static void
add_scan(Buffer *message)
{
	*message_add_one(message, ProtoScan) = (ProtoScan){
		{1, below(2)}, below(3), 1, below(2) ? PROTO_SCAN_READ : 1 + below(2), below(2)};
	message_add_string(message, (Bytes){"path", below(3) > 0 ? 4 : 0});
	*message_add_one(message, ProtoScanColumn) = (ProtoScanColumn){1, (int32_t) below(3) - 1};
	add_text(message);
	add_text(message);
	message_add_string(message, (Bytes){&"snapshot"[below(8)], 1});
}

static void
add_tids(Buffer *message, uint16_t count)
{
	*message_add_one(message, ProtoTids) = (ProtoTids){below(2), 1 + below(6), count};
}

static void
add_window(Buffer *message, uint32_t stage)
{
	GjWindowField field = {true, below(GJ_SORT_SCALE), below(3), 0, below(32)};

	*message_add_one(message, ProtoWindow) = (ProtoWindow){
		stage, 1, {below(4), below(2), 1, {below(3), below(4), {{below(4), 1, field}}, field}}};
	*message_add_one(message, GjWindowCall) = (GjWindowCall){
		.function = below(GJ_WINDOW_SUM_IN_ORDER + 1), .value = field, .result = field};
}

static void
add_request(Buffer *message, ProtoRequest type, uint64_t token)
{
	static uint32_t stage;

	/* A stage gets far only if several requests in a row are about it. */
	if (type == PROTO_SINK_OPEN || below(4) == 0)
		stage = below(STAGES);

	/* Only stored rows have codes to rank. */
	if ((type == PROTO_SINK_CODES || type == PROTO_SINK_RANKS) && below(4) > 0)
		stage = 2;
	if (type == PROTO_QUERY_BEGIN)
		add_query(message);
	else if (type == PROTO_QUERY_ATTACH)
		*message_add_one(message, uint64_t) = token;
	else if (type == PROTO_SINK_OPEN)
		*message_add_one(message, ProtoSinkOpen) =
			(ProtoSinkOpen){stage, {0}, below(9) == 0, below(99), below(99), below(3)};
	else if (type == PROTO_RUN)
	{
		*message_add_one(message, ProtoRun) =
			(ProtoRun){stage, below(PROTO_RUN_MORE + 1), below(STAGES), below(9) == 0};
		*message_add_one(message, ProtoBound) = (ProtoBound){below(2), {below(12), below(12)}};
	}
	else if (type == PROTO_SCAN_OPEN)
		add_scan(message);
	else if (type == PROTO_TASK_COLUMN)
		*message_add_one(message, ProtoColumnPiece) =
			(ProtoColumnPiece){0, {{0, 9}, 5, below(3), below(66), below(2)}, 0, 5, below(99)};
	else if (type == PROTO_TASK_DONE)
	{
		*message_add_one(message, ProtoTaskDone) = (ProtoTaskDone){5, 1};
		add_tids(message, 5);
	}
	else if (type == PROTO_SCAN_CHANGES)
	{
		*message_add_one(message, ProtoChanges) = (ProtoChanges){below(3), below(9) == 0};
		*message_add_one(message, uint8_t) = below(2) ? PROTO_VERDICT_USE : below(4);
		add_tids(message, 1 + below(5));
		add_tids(message, 1 + below(5));
	}
	else if (type == PROTO_RECIPES)
	{
		*message_add_one(message, ProtoRelation) = (ProtoRelation){1, below(2)};
		message_add_string(message, (Bytes){"path", 4});
	}
	else if (type == PROTO_DICTIONARY_INTERN || type == PROTO_DICTIONARY_READ)
		*message_add_one(message, ProtoStrings) = (ProtoStrings){below(2), below(3), below(3), 0};
	else if (type == PROTO_ARG_APPEND)
		*message_add_one(message, ProtoArgAppend) = (ProtoArgAppend){stage, below(2), below(2)};
	else if (type == PROTO_ARG_RECALL)
		*message_add_one(message, ProtoArgRecall) =
			(ProtoArgRecall){stage, below(2), below(2), below(3), below(17)};
	else if (type == PROTO_SINK_CODES)
		*message_add_one(message, ProtoCodes) =
			(ProtoCodes){stage, below(2), below(4), below(9) == 0, below(3)};
	else if (type == PROTO_SINK_RANKS)
		*message_add_one(message, ProtoRanks) = (ProtoRanks){stage, below(9) == 0, 1};
	else if (type == PROTO_SINK_SORT)
		*message_add_one(message, ProtoSort) =
			(ProtoSort){.stage = stage,
						.nkeys = below(3),
						.with_ties = below(2),
						.equal_keys_cell = below(4),
						.rows_per_run = below(2),
						.offset = below(2),
						.limit = below(3),
						.keys = {{.cell = below(3), .form = below(GJ_SORT_SCALE)}}};
	else if (type == PROTO_SINK_WINDOW)
		add_window(message, stage);
	else if (type == PROTO_SINK_FETCH)
	{
		*message_add_one(message, ProtoFetch) = (ProtoFetch){stage, below(2), 0, below(2)};
		*message_add_one(message, ProtoCodedCell) = (ProtoCodedCell){below(4), below(2)};
	}
	else
		*message_add_one(message, ProtoArgStrings) = (ProtoArgStrings){stage, below(2), below(2)};
	message_add_string(message, (Bytes){"some", 4});
	add_text(message);
}

static void
damage(Buffer *message)
{
	static const uint32_t edges[] = {0, 1, 2, 3, 25, 32, 65536, 1u << 26, 1u << 31, UINT32_MAX};

	for (uint32_t count = 1 + below(3); count > 0; count--)
	{
		/* Half of the time within the first part, which says the most. */
		uint32_t cells = below(2) ? message->length / 4 : MIN(message->length / 4, 10);

		buffer_items(message, uint32_t)[below(cells)] =
			below(4) ? edges[below(lengthof(edges))] : (uint32_t) random();
	}
	if (below(4) == 0)
		message->length = below(message->length);
}

/* Mostly what would follow in a real query. */
static ProtoRequest
choose(const Session *session, ProtoRequest last)
{
	static const ProtoRequest next[PROTO_REQUESTS] = {
		[PROTO_QUERY_BEGIN] = PROTO_SINK_OPEN,		  [PROTO_SINK_OPEN] = PROTO_SCAN_OPEN,
		[PROTO_SCAN_OPEN] = PROTO_TASK_NEXT,		  [PROTO_TASK_NEXT] = PROTO_TASK_COLUMN,
		[PROTO_TASK_COLUMN] = PROTO_TASK_DONE,		  [PROTO_TASK_DONE] = PROTO_RUN,
		[PROTO_SCAN_CHANGES] = PROTO_TASK_NEXT,		  [PROTO_RUN] = PROTO_SINK_FETCH,
		[PROTO_DICTIONARY_INTERN] = PROTO_SINK_CODES, [PROTO_SINK_CODES] = PROTO_SINK_RANKS,
		[PROTO_SINK_RANKS] = PROTO_SINK_SORT,		  [PROTO_SINK_SORT] = PROTO_SINK_WINDOW};

	if (session->query == NULL && below(4) > 0)
		return PROTO_QUERY_BEGIN;

	if (session->scan != NULL && session->scan->awaits_changes && below(4) > 0)
		return PROTO_SCAN_CHANGES;
	if (session->scan != NULL && session->scan->mode != PROTO_SCAN_READ && last == PROTO_TASK_DONE)
		return PROTO_SCAN_CLOSE;

	/* A stage that reads another's output needs that one's sink open as well. */
	if ((last == PROTO_SINK_OPEN || last == PROTO_RUN) && below(2) == 0)
		return below(2) ? PROTO_SINK_OPEN : PROTO_RUN;
	if (last == PROTO_RUN && below(4) == 0)
		return PROTO_DICTIONARY_INTERN;
	return next[last] != PROTO_QUERY_BEGIN && below(4) > 0 ? next[last] : below(PROTO_REQUESTS);
}

int
main(int argc, char **argv)
{
	static char staging[PROTO_STAGING_BYTES];
	static GjControl control;
	static GjControl report;
	static Session sessions[2];
	uint64_t counts[PROTO_REQUESTS][2] = {0};
	uint64_t runs[PROTO_RUN_MORE + 1] = {0};
	ProtoRequest last[2] = {0};

	srandom(atoi(argv[1]));
	fake_device_start();
	for (int i = 0; i < 2; i++)
		sessions[i].workspace = (Workspace){staging, &report, {&control, sizeof(control)}, false};

	for (long left = atol(argv[2]); left > 0; left--)
	{
		uint32_t turn = below(8) == 0;
		Session *session = &sessions[turn];
		const Query *other = sessions[!turn].query;
		ProtoRequest type = choose(session, last[turn]);
		Buffer message = {0};
		Buffer reply = {0};
		char *exact;
		bool refused;

		add_request(&message, type, other != NULL ? other->token : 0);
		if (below(8) == 0)
			damage(&message);

		/* Neither session may wait for the other, as they share this thread. */
		if (type == PROTO_QUERY_BEGIN)
			buffer_items(&message, ProtoQuery)->max_running |= 2;
		if (type == PROTO_TASK_NEXT && sessions[!turn].task.work != NULL)
			requests_leave_query(&sessions[!turn]);

		/* A table of terabytes is legal, and only slow. */
		if (type == PROTO_SCAN_OPEN)
			buffer_items(&message, ProtoScan)->npages %= 100000;

		/* Reading past its end must be a fault. */
		exact = memcpy(malloc(message.length), message.data, message.length);
		refused =
			requests_answer(session, type, (Bytes){exact, message.length}, &reply) == PROTO_TROUBLE;
		counts[type][refused]++;
		if (type == PROTO_RUN && !refused)
			runs[((const ProtoRun *) exact)->kind]++;
		last[turn] = type;
		if (refused)
			requests_leave_query(session);
		free(exact);
		buffer_free(&message);
		buffer_free(&reply);
	}

	requests_leave_query(&sessions[0]);
	requests_leave_query(&sessions[1]);
	for (int type = 0; type < PROTO_REQUESTS; type++)
		printf("request %d: %lu accepted, %lu refused\n", type, counts[type][0], counts[type][1]);
	for (int kind = 0; kind <= PROTO_RUN_MORE; kind++)
		printf("run of kind %d: %lu accepted\n", kind, runs[kind]);
	dictionary_free_idle_mirrors(0);
	printf("unaccounted: %lu\n", device_info.memory_limit - memory_available());
	printf("held: %lu\n", memory_used() - resident_bytes(TIER_DEVICE));
	return 0;
}
