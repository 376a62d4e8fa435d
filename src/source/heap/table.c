/*
 * table.c
 *	  Getting the columns of one heap table onto the device.
 *
 * The backend tells the service which columns it wants, and learns what is resident.  If anything
 * is missing or has changed too much, it first has that loaded, and then asks again.  It sends the
 * addresses at which its snapshot may see something else, and the service answers with the work
 * that is left: addresses to fetch, and pages to stream.  The backend does that, with parallel
 * loaders if there is much, and runs the stage when the service says so.
 *
 * During a load with parallel loaders, the backend runs the stage over the new segments between
 * its own tasks, so that the kernels overlap with the decoding.  The read then leaves those out.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/ipc.h"
#include "storage/predicate.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/resowner.h"

#include "compat/compat.h"
#include "runtime/clock.h"
#include "runtime/counters.h"
#include "runtime/outcomes.h"
#include "runtime/progress.h"
#include "runtime/settings.h"
#include "source/changes/change_log.h"
#include "source/changes/changes.h"
#include "source/coder.h"
#include "source/heap/estimate.h"
#include "source/heap/table.h"
#include "source/heap/workers.h"
#include "source/heap/working_set.h"
#include "source/scan.h"

/* A query decodes so many pages, over all its tables, without weighing whether that pays. */
#define FEW_PAGES 64

AttrNumber
table_child_attnum(Oid named, Oid table, AttrNumber attnum)
{
	char *name;

	if (table == named || attnum < 0)
		return attnum;
	name = get_attname(named, attnum, false);
	attnum = get_attnum(table, name);
	if (attnum == InvalidAttrNumber)
		elog(ERROR, "relation %u lacks its parent's column \"%s\"", table, name);
	return attnum;
}

bool
table_begin_load(TableReader *reader, Oid named, const List *columns, ProtoPrecedence precedence)
{
	ColumnSpec *parts = palloc(sizeof(ColumnSpec) * list_length(columns) * TYPES_MAX_WORDS);
	ListCell *cell;

	reader->columns = parts;
	*client_add_one(reader->client, ProtoQuery) =
		(ProtoQuery){.ndictionaries = list_length(columns), .precedence = precedence};
	foreach(cell, columns)
	{
		ColumnSpec column = *(const ColumnSpec *) lfirst(cell);
		const DeviceType *held = types_held(column.type, column.scale);
		DictionarySpec dictionary = {0};

		column.dictionary = SPEC_NO_DICTIONARY;
		if (held->form == FORM_CODED)
		{
			column.dictionary = foreach_current_index(cell);
			dictionary = spec_column_dictionary(named, &column);
		}
		coder_add_name(reader->client, &dictionary);
		for (; column.part < types_words(held); column.part++)
			parts[reader->ncolumns++] = column;
	}
	if (client_call(reader->client, PROTO_QUERY_BEGIN) != PROTO_OK)
		return false;
	reader->token = client_take_one(reader->client, ProtoBegun)->token;
	return true;
}

/* One reading of one table. */
typedef struct Reading
{
	TableReader *reader;
	Oid named;
	TableScan scan;
	Snapshot snapshot;
	const Viewpoint *viewpoint; /* NULL if nothing may be resident */
	const WorkerJob *job;
	Loader *loader; /* NULL until there is a task */
	ProtoBacklog backlog;

	/*
	 * Of a load that gathers: how its runs went, their time, and the segments that the stage has
	 * had.
	 */
	ProtoStatus early_status;
	double early_ms;
	Bitmapset *done;
} Reading;

static void
count_rows(Relation relation, uint64 nrows)
{
	if (nrows > 0 && pgstat_should_count_relation(relation))
		compat_tuples_returned(relation) += (PgStat_Counter) nrows;
}

/* Passes on the status of the scan, unless closing it fails. */
static ProtoStatus
close_scan(Reading *reading, ProtoStatus status)
{
	TableReader *reader = reading->reader;
	ProtoScanReport *total = &reader->report->pages;
	ProtoScanReport report;
	const uint32 *gathered;
	uint64 counted;

	if (!scan_close(reader->client, &report))
		return PROTO_TROUBLE;
	reader->is_full |= report.is_full;
	gathered = client_take(reader->client, report.ngathered * sizeof(uint32));
	for (uint64 i = 0; i < report.ngathered; i++)
		reading->done = bms_add_member(reading->done, (int) gathered[i]);

	/* Pages that this query has loaded do not count again, as resident, when it reads them. */
	reader->loaded_ahead += report.pages_loaded;
	counted = Min(report.pages_resident, reader->loaded_ahead);
	report.pages_resident -= counted;
	reader->loaded_ahead -= counted;

	total->pages_resident += report.pages_resident;
	total->pages_loaded += report.pages_loaded;
	total->pages_streamed += report.pages_streamed;
	total->rows_masked += report.rows_masked;
	total->rows_fetched += report.rows_fetched;
	total->rows_gathered += report.rows_gathered;
	count_rows(reading->scan.relation, report.rows_gathered);
	counters_add(COUNTER_PAGES_LOADED, report.pages_loaded);
	counters_add(COUNTER_PAGES_STREAMED, report.pages_streamed);
	if (reader->kind != READING_RUN)
		return status;
	counters_add(COUNTER_PAGES_RESIDENT, report.pages_resident);
	counters_add(COUNTER_ROWS_MASKED, report.rows_masked);
	counters_add(COUNTER_ROWS_FETCHED, report.rows_fetched);
	return status;
}

/* Runs the stage over the rows that the scan has gathered since the last run. */
static ProtoStatus
run_stage(const Reading *reading)
{
	TableReader *reader = reading->reader;

	return reader->host->run(reader->host, reader->stage, PROTO_RUN_BATCHES, 0);
}

/* After a run that fails, the load still goes on to its end, for the stage's next attempt. */
static void
run_early(Reading *reading)
{
	double start = clock_ms();

	if (!reading->scan.gathers || reading->early_status != PROTO_OK)
		return;
	reading->early_status = run_stage(reading);
	reading->early_ms += clock_ms() - start;
}

static bool
do_leaders_task(void *argument)
{
	Reading *reading = argument;

	if (!loader_do_task(reading->loader))
		return false;
	run_early(reading);
	return true;
}

/* Does one task, or with workers all that there are for now, and asks what is left. */
static ProtoStatus
do_tasks(Reading *reading)
{
	TableReader *reader = reading->reader;
	const TableScan *scan = &reading->scan;
	int nworkers = workers_wanted(scan->relation, reading->backlog.decode_pages);

	if (reading->loader == NULL)
		reading->loader = loader_create(reader->client, scan->relation, reading->snapshot,
										scan->columns, scan->ncolumns);
	if (nworkers == 0)
		loader_do_task(reading->loader);
	else
	{
		nworkers = workers_run(do_leaders_task, reading, reading->snapshot, reading->job, nworkers);
		reader->report->loaders = Max(reader->report->loaders, nworkers);
	}
	return scan_call(reader->client, PROTO_SCAN_BACKLOG, &reading->backlog);
}

/* Does all work of a scan that reads, and runs the stage over its rows. */
static ProtoStatus
run_scan(Reading *reading)
{
	TableReader *reader = reading->reader;
	Relation relation = reading->scan.relation;
	ProtoBacklog *backlog = &reading->backlog;
	ProtoStatus status = PROTO_OK;

	pgstat_count_heap_scan(relation);
	while (status == PROTO_OK)
	{
		if (backlog->tasks_left && !backlog->must_run)
		{
			status = do_tasks(reading);
			continue;
		}
		if (backlog->nrows > 0 || backlog->must_run)
		{
			count_rows(relation, backlog->nrows);
			status = run_stage(reading);
		}
		if (status != PROTO_OK || !backlog->tasks_left)
			break;
		status = scan_call(reader->client, PROTO_SCAN_BACKLOG, backlog);
	}
	return close_scan(reading, status);
}

/* Sets the verdicts.  Returns true if any segment is to be dropped. */
static bool
judge_segments(Changes *changes, const Bitmapset *done, bool may_load)
{
	bool drops = false;

	for (uint32 i = 0; i < changes->residency.nsegments; i++)
	{
		SegmentChanges *segment = &changes->segments[i];

		if (bms_is_member((int) i, done))
			segment->verdict = PROTO_VERDICT_DONE;
		else if (segment->state == SEGMENT_LISTED)
			segment->verdict = PROTO_VERDICT_USE;
		else if (segment->state == SEGMENT_STALE || (segment->state == SEGMENT_CHANGED && may_load))
			segment->verdict = PROTO_VERDICT_DROP;
		else
			segment->verdict = PROTO_VERDICT_SKIP;
		drops |= segment->verdict == PROTO_VERDICT_DROP;
	}
	return drops;
}

/* Opens a scan that reads, and finds its changes.  NULL on trouble. */
static Changes *
open_resident(Reading *reading)
{
	Client *client = reading->reader->client;

	if (scan_open_resident(client, &reading->scan, PROTO_SCAN_READ, NULL, &reading->backlog) !=
		PROTO_OK)
		return NULL;
	return changes_find(client, reading->scan.relation, reading->scan.npages, reading->viewpoint,
						reading->reader->kind != READING_LOAD);
}

/* A table without changes needs no answer, so the request then goes with the next one. */
static ProtoStatus
send_changes(Reading *reading, const Changes *changes)
{
	Client *client = reading->reader->client;
	bool has_work = changes_add_request(client, changes, settings.debug_fault == FAULT_MASK) > 0 ||
					!changes->residency.is_complete || reading->done != NULL;

	for (uint32 i = 0; i < changes->residency.nsegments; i++)
		has_work |= changes->segments[i].state > SEGMENT_LISTED;
	if (has_work)
		return scan_call(client, PROTO_SCAN_CHANGES, &reading->backlog);
	client_post(client, PROTO_SCAN_CHANGES);
	reading->backlog = (ProtoBacklog){.nrows = changes->residency.nrows};
	return PROTO_OK;
}

static void
follow_table(const Reading *reading)
{
	Relation relation = reading->scan.relation;

	change_log_follow(compat_locator(relation), RelationGetRelid(relation),
					  reading->viewpoint->xmin, reading->viewpoint->lsn, false);
}

/* Is this a load by parallel loaders, during which the stage can run? */
static bool
can_overlap(const Reading *reading, uint64 pages)
{
	const TableReader *reader = reading->reader;

	return reader->kind == READING_RUN && workers_wanted(reading->scan.relation, pages) > 0 &&
		   reader->host->can_run_beside_loaders(reader->host, reader->stage);
}

static ProtoStatus
do_load_tasks(Reading *reading)
{
	ProtoStatus status = PROTO_OK;

	while (status == PROTO_OK && reading->backlog.tasks_left)
		status = do_tasks(reading);
	return status;
}

static ProtoStatus
do_load_tasks_with_progress(Reading *reading)
{
	volatile ProtoStatus status = PROTO_TROUBLE;

	progress_begin(RelationGetRelid(reading->scan.relation), reading->scan.npages);
	PG_ENSURE_ERROR_CLEANUP(progress_end, 0);
	{
		status = do_load_tasks(reading);
	}
	PG_END_ENSURE_ERROR_CLEANUP(progress_end, 0);
	progress_end(0, 0);
	return status;
}

static ProtoStatus
load_missing(Reading *reading)
{
	ProtoStatus status = scan_open_resident(reading->reader->client, &reading->scan,
											PROTO_SCAN_LOAD, reading->viewpoint, &reading->backlog);
	const TableScan *scan = &reading->scan;
	uint64 pages = reading->backlog.decode_pages;
	double start = clock_ms();

	/*
	 * The log must keep this snapshot's entries even if the load is cancelled halfway.  It is told
	 * again afterwards, because a refresher that ran meanwhile may have found nothing resident.
	 */
	follow_table(reading);

	/* A prewarm shows its own progress, over all its tables. */
	if (status == PROTO_OK)
		status =
			progress_has_begun() ? do_load_tasks(reading) : do_load_tasks_with_progress(reading);
	follow_table(reading);
	if (status == PROTO_OK)
		run_early(reading);
	reading->scan.gathers = false;
	status = close_scan(reading, status);

	/*
	 * The time says little about a query's decoding if the kernels took much of it.  Nor does
	 * that of a load in the background, whose one process has the memory's bandwidth to itself.
	 */
	if (status == PROTO_OK && pages > FEW_PAGES && !reading->reader->is_full &&
		reading->reader->kind != READING_LOAD && reading->early_ms < (clock_ms() - start) / 4)
		outcomes_note_decoding(
			estimate_decoding_ms(scan->relation, scan->columns, scan->ncolumns, pages),
			clock_ms() - start);
	return status;
}

/* Returns how many whole pages a scan with these changes must load or stream. */
static uint64
pages_to_decode(const Reading *reading, const Changes *changes)
{
	uint64 pages = changes->residency.missing_pages;

	for (uint32 i = 0; i < changes->residency.nsegments; i++)
		if (changes->segments[i].state > SEGMENT_LISTED)
			pages += PROTO_SEGMENT_PAGES;
	return Min(pages, reading->scan.npages);
}

/* Counts the pages, and returns true if the host must weigh them before they are decoded. */
static bool
must_weigh(const TableReader *reader, uint64 pages)
{
	SourceHost *host = reader->host;

	return host != NULL && host->weigh_decoding != NULL &&
		   (host->unweighed_pages += pages) > FEW_PAGES;
}

static bool
may_decode(SourceHost *host)
{
	host->weigh_decoding(host);
	return !host->must_stop;
}

static ProtoStatus
estimate_table(Reading *reading)
{
	const TableScan *scan = &reading->scan;
	TableReader *reader = reading->reader;
	uint64 pages = scan->npages;

	if (reading->viewpoint != NULL)
	{
		const Changes *changes = open_resident(reading);

		if (changes == NULL || close_scan(reading, PROTO_OK) != PROTO_OK)
			return PROTO_TROUBLE;
		pages = pages_to_decode(reading, changes);
		reader->could_load = pages > 0 && changes->may_load;
	}
	reader->decoding_ms +=
		estimate_decoding_ms(scan->relation, scan->columns, scan->ncolumns, pages);
	return PROTO_OK;
}

/* Adds the columns to the working set.  A column has the same types in all of its partitions. */
static void
note_use(const Reading *reading)
{
	const TableScan *scan = &reading->scan;
	const FormData_pg_class *statistics = scan->relation->rd_rel;
	double rows_per_page = statistics->relpages > 0 && statistics->reltuples > 0
							   ? (double) statistics->reltuples / statistics->relpages
							   : MaxHeapTuplesPerPage;
	ColumnUse use = {.database = MyDatabaseId,
					 .named = reading->named,
					 .table = RelationGetRelid(scan->relation),
					 .last_use = GetCurrentStatementStartTimestamp()};

	for (int i = 0; i < scan->ncolumns; i++)
	{
		const ColumnSpec *column = &reading->reader->columns[i];

		if (column->part > 0)
			continue;
		use.column =
			scan_store_column(column, scan_stored_types(scan->relation, &scan->columns[i]));
		use.bytes = (uint64) (rows_per_page * scan->npages) *
					types_held(column->type, column->scale)->bytes;
		working_set_add(&use);
	}
}

static ProtoStatus
read_resident(Reading *reading)
{
	TableReader *reader = reading->reader;
	Changes *changes = open_resident(reading);
	bool may_load;
	bool drops;

	if (changes != NULL && must_weigh(reader, pages_to_decode(reading, changes)))
	{
		close_scan(reading, PROTO_OK);
		if (!may_decode(reader->host))
			return PROTO_STOPPED;
		changes = open_resident(reading);
	}
	if (reader->is_use && settings.autoprewarm)
		note_use(reading);
	may_load = changes != NULL && changes->may_load && !reader->is_full;
	drops = changes != NULL && judge_segments(changes, reading->done, may_load);
	if (may_load && (drops || !changes->residency.is_complete))
	{
		if (drops && send_changes(reading, changes) != PROTO_OK)
			return PROTO_TROUBLE;
		reading->scan.gathers = can_overlap(reading, pages_to_decode(reading, changes));
		if (load_missing(reading) != PROTO_OK)
			return PROTO_TROUBLE;
		if (reader->kind == READING_AHEAD || reading->early_status != PROTO_OK)
			return reading->early_status;
		changes = open_resident(reading);
		if (changes != NULL)
			judge_segments(changes, reading->done, false);
	}
	if (changes == NULL)
		return PROTO_TROUBLE;

	/* A scan that has not been sent its changes counts nothing. */
	if (reader->kind != READING_AHEAD && send_changes(reading, changes) != PROTO_OK)
		return PROTO_TROUBLE;
	return reader->kind == READING_RUN ? run_scan(reading) : close_scan(reading, PROTO_OK);
}

static ProtoStatus
scan_table(TableReader *reader, Oid named, Relation relation, Snapshot snapshot,
		   const WorkerJob *job)
{
	Reading reading = {
		.reader = reader,
		.named = named,
		.scan = {relation, RelationGetNumberOfBlocks(relation), job->columns, job->ncolumns},
		.snapshot = snapshot,
		.job = job};

	if (settings.resident && changes_can_be_followed(relation, snapshot))
	{
		change_log_start();
		reading.viewpoint = viewpoint_capture(snapshot);
	}
	if (reader->kind == READING_ESTIMATE)
		return estimate_table(&reading);
	if (reading.viewpoint != NULL)
		return read_resident(&reading);
	if (reader->kind != READING_RUN)
		return PROTO_OK;
	if (must_weigh(reader, reading.scan.npages) && !may_decode(reader->host))
		return PROTO_STOPPED;
	if (scan_open(reader->client, &reading.scan, &reading.backlog) != PROTO_OK)
		return PROTO_TROUBLE;
	return run_scan(&reading);
}

ProtoStatus
table_read_columns(TableReader *reader, Oid named, Oid table, Snapshot snapshot)
{
	MemoryContext previous;
	Relation relation;
	WorkerJob *job;
	ResourceOwner owner = CurrentResourceOwner;
	volatile ProtoStatus status = PROTO_TROUBLE;

	if (!IsMVCCSnapshot(snapshot))
		return client_fail(reader->client, "the snapshot is not an ordinary one");
	if (reader->host != NULL && reader->host->must_stop)
		return PROTO_STOPPED;

	previous = MemoryContextSwitchTo(
		AllocSetContextCreate(CurrentMemoryContext, "gpujoin table", ALLOCSET_DEFAULT_SIZES));
	job = palloc(workers_job_size(reader->ncolumns));
	job->token = reader->token;
	job->relid = table;
	job->ncolumns = reader->ncolumns;
	for (int i = 0; i < reader->ncolumns; i++)
	{
		Derivation *derivation = &job->columns[i].derivation;

		job->columns[i] = reader->columns[i];
		for (int j = 0; j < derivation->nothers; j++)
			derivation->others[j] = table_child_attnum(named, table, derivation->others[j]);
		job->columns[i].attnum =
			table_child_attnum(named, table, (AttrNumber) reader->columns[i].attnum);
	}

	relation = table_open(table, AccessShareLock);

	/* This comes before the pages are counted, or a writer of a new page would meet no conflict. */
	if (reader->kind == READING_RUN)
		PredicateLockRelation(relation, snapshot);

	/*
	 * The caller may drop an error from running the stage and go on, so the table is closed in any
	 * case.
	 */
	PG_TRY();
	{
		status = scan_table(reader, named, relation, snapshot, job);
	}
	PG_FINALLY();
	{
		CurrentResourceOwner = owner;
		table_close(relation, NoLock);
	}
	PG_END_TRY();
	MemoryContextDelete(MemoryContextSwitchTo(previous));
	return status;
}
