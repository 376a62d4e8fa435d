/*
 * requests.c
 *	  Answering the requests of one connection.
 *
 * A table gives each kind of request its handler, the size of its first part and
 * the state that the session must be in.  Those are checked before the handler
 * is called; the handler checks the rest.
 */
#include "service/session/requests.h"

#include "service/base/message.h"
#include "service/device/faults.h"
#include "service/run/fetch.h"
#include "service/run/order.h"
#include "service/run/refresh.h"
#include "service/run/run.h"
#include "service/run/scan_load.h"
#include "service/run/scan_view.h"
#include "service/run/window.h"
#include "service/store/host_memory.h"
#include "service/store/masks.h"

#define DICTIONARY_READ_BYTES ((size_t) 1 << 20)

/* What a session must have for a request.  A loader has a query and a scan, but does not lead. */
typedef enum Needs
{
	NEEDS_NOTHING = 0,
	NEEDS_QUERY = 1,
	NEEDS_LEAD = 2,
	NEEDS_SCAN = 4
} Needs;

typedef struct Handler
{
	/* "head" is the request's first part, and "request" still includes it. */
	ProtoStatus (*answer)(Session *session, const void *head, Bytes request, Buffer *reply);
	size_t head_bytes;
	int needs;
} Handler;

static ProtoStatus
status_of(bool ok)
{
	return ok ? PROTO_OK : PROTO_TROUBLE;
}

static void
leave_scan(Session *session)
{
	if (session->scan == NULL)
		return;
	if (session->leads)
		query_set_scan(session->query, NULL);
	scan_task_give_up(session->scan, &session->task);
	scan_release(session->scan);
	session->scan = NULL;
}

void
requests_leave_query(Session *session)
{
	if (session->query == NULL)
		return;

	faults_arm(0);

	/* Its work must be done before it unpins columns, which other threads may then free. */
	device->wait();
	leave_scan(session);
	if (session->leads)
		query_end(session->query);
	query_release(session->query);
	admission_leave(&session->ticket);
	session->query = NULL;
	session->leads = false;
}

static ProtoStatus
begin_query(Session *session, const void *head, Bytes request, Buffer *reply)
{
	const ProtoQuery *settings = head;
	ProtoBegun *begun = message_add_one(reply, ProtoBegun);

	requests_leave_query(session);
	session->query = query_begin(request, &session->workspace);
	if (session->query == NULL)
		return message_malformed();
	session->leads = true;

	/* The query's kernels compile while it waits for its turn. */
	if (settings->max_running > 0 &&
		!admission_enter(&session->ticket, settings->max_running, &session->workspace.cancelled,
						 &begun->queued_ns))
		return PROTO_TROUBLE;
	begun->token = session->query->token;
	begun->compiling = query_is_compiling(session->query);
	faults_arm(settings->failing_call);
	return PROTO_OK;
}

static ProtoStatus
attach_query(Session *session, const void *token, Bytes request, Buffer *reply)
{
	requests_leave_query(session);
	session->query = query_attach(*(const uint64_t *) token, &session->scan);
	return status_of(session->query != NULL || base_fail("the query has ended"));
}

static ProtoStatus
end_query(Session *session, const void *head, Bytes request, Buffer *reply)
{
	*message_add_one(reply, ProtoQueryReport) =
		session->leads ? session->workspace.summary : (ProtoQueryReport){0};
	requests_leave_query(session);
	return PROTO_OK;
}

static ProtoStatus
open_sink(Session *session, const void *head, Bytes request, Buffer *reply)
{
	const ProtoSinkOpen *open = head;
	Stage *stage = query_stage(session->query, open->stage);

	if (stage == NULL)
		return message_malformed();
	query_stop_writers(session->query, stage->sink);
	return sink_open(stage->sink, open, session->query->settings.result_buffer);
}

static ProtoStatus
index_sink(Session *session, const void *head, Bytes request, Buffer *reply)
{
	Stage *stage = query_stage(session->query, ((const ProtoStageRef *) head)->stage);

	if (stage == NULL)
		return message_malformed();
	return sink_index(stage->sink, &session->workspace, message_add_one(reply, ProtoIndexed));
}

/* Returns the sink of stored rows that the stage writes, or NULL if there is none. */
static Sink *
find_stored(const Session *session, uint32_t number)
{
	const Stage *stage = query_stage(session->query, number);

	if (stage == NULL || sink_kind(stage->sink) != PROTO_SINK_STORED ||
		!sink_is_writable(stage->sink))
		return NULL;
	return stage->sink;
}

static ProtoStatus
list_codes(Session *session, const void *head, Bytes request, Buffer *reply)
{
	const ProtoCodes *codes = head;
	Sink *sink = find_stored(session, codes->stage);
	Dictionary *dictionary = query_dictionary(session->query, codes->dictionary);

	if (sink == NULL || dictionary == NULL)
		return message_malformed();
	return text_ranks_list(&sink->ranks, &sink->rows, codes, dictionary, &session->workspace,
						   reply);
}

static ProtoStatus
put_ranks(Session *session, const void *head, Bytes request, Buffer *reply)
{
	Sink *sink = find_stored(session, ((const ProtoRanks *) head)->stage);

	if (sink == NULL)
		return message_malformed();
	return text_ranks_put(&sink->ranks, &sink->rows, request, &session->workspace);
}

static ProtoStatus
sort_sink(Session *session, const void *head, Bytes request, Buffer *reply)
{
	Sink *sink = find_stored(session, ((const ProtoSort *) head)->stage);
	uint64_t start = workspace_clock_ns(&session->workspace);
	ProtoStatus status;

	if (sink == NULL)
		return message_malformed();
	status = order_rows(&sink->rows, head, &session->workspace);
	*message_add_one(reply, ProtoSorted) =
		(ProtoSorted){sink->rows.count, workspace_clock_ns(&session->workspace) - start};
	return status;
}

static ProtoStatus
compute_window(Session *session, const void *head, Bytes request, Buffer *reply)
{
	return window_run(session->query, request, message_add_one(reply, uint64_t));
}

static ProtoStatus
fetch_sink(Session *session, const void *head, Bytes request, Buffer *reply)
{
	return fetch_rows(session->query, request, reply);
}

static ProtoStatus
close_sink(Session *session, const void *head, Bytes request, Buffer *reply)
{
	Stage *stage = query_stage(session->query, ((const ProtoStageRef *) head)->stage);

	if (stage == NULL)
		return message_malformed();
	query_stop_writers(session->query, stage->sink);
	sink_close(stage->sink);
	return PROTO_OK;
}

static ProtoStatus
append_arg(Session *session, const void *head, Bytes request, Buffer *reply)
{
	const ProtoArgAppend *append = message_take_one(&request, ProtoArgAppend);
	Stage *stage = query_stage(session->query, append->stage);
	Bytes bytes;

	if (stage == NULL || append->arg >= stage->spec.nargs ||
		!message_take_string(&request, &bytes) || bytes.length == 0)
		return message_malformed();
	if (append->starts_afresh)
		arguments_clear(&stage->arguments, append->arg);
	return status_of(arguments_append(&stage->arguments, append->arg, bytes));
}

static ProtoStatus
mirror_strings(Session *session, const void *head, Bytes request, Buffer *reply)
{
	const ProtoArgStrings *strings = head;
	Stage *stage = query_stage(session->query, strings->stage);
	Dictionary *dictionary = query_dictionary(session->query, strings->dictionary);

	if (stage == NULL || dictionary == NULL || (uint64_t) strings->arg + 1 >= stage->spec.nargs)
		return message_malformed();
	return status_of(arguments_set_strings(&stage->arguments, strings->arg, dictionary));
}

static ProtoStatus
run(Session *session, const void *head, Bytes request, Buffer *reply)
{
	session->workspace.summary.was_crowded |= admission_is_crowded();
	return run_stage(session->query, request, message_add_one(reply, ProtoRan));
}

static ProtoStatus
report_backlog(Session *session, const void *head, Bytes request, Buffer *reply)
{
	*message_add_one(reply, ProtoBacklog) = scan_backlog(session->scan);
	return PROTO_OK;
}

static ProtoStatus
open_scan(Session *session, const void *head, Bytes request, Buffer *reply)
{
	Query *query = session->query;

	leave_scan(session);
	session->scan = scan_open(request, query->dictionaries, query->settings.ndictionaries,
							  query->begun_ns, query->settings.precedence);
	if (session->scan == NULL)
		return message_malformed();
	if (session->scan->mode == PROTO_SCAN_LOAD)
		scan_load_start(session->scan);
	report_backlog(session, head, request, reply);
	if (session->scan->awaits_changes)
		scan_view_take(session->scan, reply);
	query_set_scan(query, session->scan);
	return PROTO_OK;
}

static ProtoStatus
take_changes(Session *session, const void *head, Bytes request, Buffer *reply)
{
	Scan *scan = session->scan;

	if (!scan->awaits_changes || !scan_view_read_changes(scan, request))
		return message_malformed();
	if (scan->mode == PROTO_SCAN_READ)
		scan_view_gather(scan);
	else
		refresh_start(scan);
	return report_backlog(session, head, request, reply);
}

static ProtoStatus
close_scan(Session *session, const void *head, Bytes request, Buffer *reply)
{
	bool ok = session->scan->mode != PROTO_SCAN_REFRESH || masks_update(session->scan->table);

	scan_report(session->scan, reply);
	leave_scan(session);
	return status_of(ok);
}

static ProtoStatus
next_task(Session *session, const void *head, Bytes request, Buffer *reply)
{
	scan_task_next(session->scan, &session->task, &session->workspace.cancelled, reply);
	return PROTO_OK;
}

static ProtoStatus
take_column(Session *session, const void *piece, Bytes request, Buffer *reply)
{
	return scan_task_column(session->scan, &session->task, piece, session->workspace.staging);
}

static ProtoStatus
sync_task(Session *session, const void *head, Bytes request, Buffer *reply)
{
	return scan_task_sync(session->scan, &session->task);
}

static ProtoStatus
finish_task(Session *session, const void *head, Bytes request, Buffer *reply)
{
	return scan_task_done(session->scan, &session->task, request);
}

static ProtoStatus
intern_strings(Session *session, const void *head, Bytes request, Buffer *reply)
{
	const ProtoStrings *strings = message_take_one(&request, ProtoStrings);
	Dictionary *dictionary = query_dictionary(session->query, strings->dictionary);
	uint32_t *codes;
	ProtoStatus status;

	if (dictionary == NULL || strings->count > request.length / sizeof(uint64_t))
		return message_malformed();
	codes = message_add(reply, strings->count * sizeof(uint32_t));
	while ((status = dictionary_intern(dictionary, request, strings->count, codes)) ==
		   PROTO_NO_ROOM)
		if (!kept_lookup_evict(0) && !placement_make_dictionary_room(dictionary))
			return status_of(base_fail("too many distinct text values"));
	return status;
}

static ProtoStatus
read_strings(Session *session, const void *head, Bytes request, Buffer *reply)
{
	ProtoStrings strings = *(const ProtoStrings *) head;
	Dictionary *dictionary = query_dictionary(session->query, strings.dictionary);
	size_t start = reply->length;

	if (dictionary == NULL)
		return message_malformed();
	message_add_one(reply, ProtoStrings);
	strings.count = dictionary_read(dictionary, strings.first, DICTIONARY_READ_BYTES, reply);
	strings.more = reply->length - start >= DICTIONARY_READ_BYTES;
	memcpy(reply->data + start, &strings, sizeof(strings));
	return PROTO_OK;
}

static ProtoStatus
recall_arg(Session *session, const void *head, Bytes request, Buffer *reply)
{
	const ProtoArgRecall *recall = message_take_one(&request, ProtoArgRecall);
	Stage *stage = query_stage(session->query, recall->stage);
	Dictionary *source = query_dictionary(session->query, recall->dictionary);
	Dictionary *results = query_dictionary(session->query, recall->result_dictionary);
	uint32_t entries = 0;
	KeptLookup *kept;
	Bytes function;

	if (stage == NULL || source == NULL || recall->arg >= stage->spec.nargs ||
		stage->arguments.items[recall->arg].length > 0 ||
		stage->arguments.items[recall->arg].kept != NULL || recall->entry_bytes == 0 ||
		!message_take_string(&request, &function))
		return message_malformed();
	kept = kept_lookup_acquire(function, source, results);
	if (kept != NULL &&
		!arguments_recall(&stage->arguments, recall->arg, kept, recall->entry_bytes, &entries))
		return PROTO_TROUBLE;
	*message_add_one(reply, uint32_t) = entries;
	return read_strings(session,
						&(ProtoStrings){.dictionary = recall->dictionary, .first = MAX(entries, 1)},
						request, reply);
}

static ProtoStatus
report_memory(Session *session, const void *head, Bytes request, Buffer *reply)
{
	*message_add_one(reply, ProtoMemory) =
		(ProtoMemory){memory_used(),		 memory_peak(),		 resident_bytes(TIER_DEVICE),
					  placement_evictions(), host_memory_used(), resident_bytes(TIER_HOST)};
	return PROTO_OK;
}

static ProtoStatus
reset_counters(Session *session, const void *head, Bytes request, Buffer *reply)
{
	memory_reset_peak();
	placement_reset_evictions();
	return PROTO_OK;
}

static ProtoStatus
list_resident(Session *session, const void *relation, Bytes request, Buffer *reply)
{
	resident_evict_dropped();
	resident_list(((const ProtoRelation *) relation)->database, reply);
	return PROTO_OK;
}

static ProtoStatus
list_recipes(Session *session, const void *head, Bytes request, Buffer *reply)
{
	const ProtoRelation *relation = message_take_one(&request, ProtoRelation);
	Bytes path;

	if (!message_take_string(&request, &path))
		return message_malformed();
	resident_list_recipes(*relation, path, reply);
	return PROTO_OK;
}

static ProtoStatus
evict(Session *session, const void *relation, Bytes request, Buffer *reply)
{
	*message_add_one(reply, uint64_t) = resident_evict(*(const ProtoRelation *) relation);

	/* Of the look-up tables, only those go whose dictionaries have. */
	while (shared_table_evict(0) || kept_lookup_evict(UINT64_MAX))
		continue;
	device->trim();
	return PROTO_OK;
}

static ProtoStatus
list_kernels(Session *session, const void *head, Bytes request, Buffer *reply)
{
	program_list(reply);
	return PROTO_OK;
}

static const Handler handlers[PROTO_REQUESTS] = {
	[PROTO_QUERY_BEGIN] = {begin_query, sizeof(ProtoQuery), NEEDS_NOTHING},
	[PROTO_QUERY_ATTACH] = {attach_query, sizeof(uint64_t), NEEDS_NOTHING},
	[PROTO_QUERY_END] = {end_query, 0, NEEDS_QUERY},
	[PROTO_SINK_OPEN] = {open_sink, sizeof(ProtoSinkOpen), NEEDS_LEAD},
	[PROTO_SINK_INDEX] = {index_sink, sizeof(ProtoStageRef), NEEDS_LEAD},
	[PROTO_SINK_CODES] = {list_codes, sizeof(ProtoCodes), NEEDS_LEAD},
	[PROTO_SINK_RANKS] = {put_ranks, sizeof(ProtoRanks), NEEDS_LEAD},
	[PROTO_SINK_SORT] = {sort_sink, sizeof(ProtoSort), NEEDS_LEAD},
	[PROTO_SINK_WINDOW] = {compute_window, sizeof(ProtoWindow), NEEDS_LEAD},
	[PROTO_SINK_FETCH] = {fetch_sink, sizeof(ProtoFetch), NEEDS_LEAD},
	[PROTO_SINK_CLOSE] = {close_sink, sizeof(ProtoStageRef), NEEDS_LEAD},
	[PROTO_ARG_APPEND] = {append_arg, sizeof(ProtoArgAppend), NEEDS_LEAD},
	[PROTO_ARG_STRINGS] = {mirror_strings, sizeof(ProtoArgStrings), NEEDS_LEAD},
	[PROTO_ARG_RECALL] = {recall_arg, sizeof(ProtoArgRecall), NEEDS_LEAD},
	[PROTO_RUN] = {run, sizeof(ProtoRun), NEEDS_LEAD},
	[PROTO_SCAN_OPEN] = {open_scan, sizeof(ProtoScan), NEEDS_LEAD},
	[PROTO_SCAN_CHANGES] = {take_changes, sizeof(ProtoChanges), NEEDS_LEAD | NEEDS_SCAN},
	[PROTO_SCAN_BACKLOG] = {report_backlog, 0, NEEDS_SCAN},
	[PROTO_SCAN_CLOSE] = {close_scan, 0, NEEDS_LEAD | NEEDS_SCAN},
	[PROTO_TASK_NEXT] = {next_task, 0, NEEDS_SCAN},
	[PROTO_TASK_COLUMN] = {take_column, sizeof(ProtoColumnPiece), NEEDS_SCAN},
	[PROTO_TASK_SYNC] = {sync_task, 0, NEEDS_SCAN},
	[PROTO_TASK_DONE] = {finish_task, sizeof(ProtoTaskDone), NEEDS_SCAN},
	[PROTO_DICTIONARY_INTERN] = {intern_strings, sizeof(ProtoStrings), NEEDS_QUERY},
	[PROTO_DICTIONARY_READ] = {read_strings, sizeof(ProtoStrings), NEEDS_QUERY},
	[PROTO_STATUS] = {report_memory, 0, NEEDS_NOTHING},
	[PROTO_RESET] = {reset_counters, 0, NEEDS_NOTHING},
	[PROTO_RESIDENT] = {list_resident, sizeof(ProtoRelation), NEEDS_NOTHING},
	[PROTO_RECIPES] = {list_recipes, sizeof(ProtoRelation), NEEDS_NOTHING},
	[PROTO_EVICT] = {evict, sizeof(ProtoRelation), NEEDS_NOTHING},
	[PROTO_KERNELS] = {list_kernels, 0, NEEDS_NOTHING},
};

ProtoStatus
requests_answer(Session *session, uint32_t type, Bytes request, Buffer *reply)
{
	int has = (session->query != NULL ? NEEDS_QUERY : 0) | (session->leads ? NEEDS_LEAD : 0) |
			  (session->scan != NULL ? NEEDS_SCAN : 0);

	if (type >= PROTO_REQUESTS || (handlers[type].needs & ~has) != 0 ||
		request.length < PROTO_ALIGN(handlers[type].head_bytes))
		return message_malformed();
	return handlers[type].answer(session, request.data, request, reply);
}
