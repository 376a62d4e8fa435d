/*
 * background.c
 *	  Loads the columns that a query has missed, and those that are pending in the working set.
 *
 * The backend queues a request, and a background worker reads the table as the query's scan would
 * have, but runs no kernel.  The table may have been altered or dropped in between, so the worker
 * checks the request again under its own locks.  It waits for none of them, and gives the load up
 * if a command waits for it.
 *
 * Pending columns are queued one request at a time, so that those of queries get their turn.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/sysattr.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "storage/ipc.h"
#include "storage/lmgr.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "ir/operations.h"
#include "runtime/clock.h"
#include "runtime/counters.h"
#include "runtime/load_queue.h"
#include "runtime/settings.h"
#include "source/heap/background.h"
#include "source/heap/bystander.h"
#include "source/heap/loader.h"
#include "source/heap/table.h"
#include "source/heap/working_set.h"

/* Autoprewarm divides gpujoin.max_loaders by this, to leave most processes to queries. */
#define LOADER_SHARE 4

/* It looks this often for a command that waits for it. */
#define LOOK_INTERVAL_MS 250

PGDLLEXPORT void gpujoin_background_main(Datum argument);

/* The OIDs of the tables follow the columns. */
typedef struct Request
{
	Oid named;
	int ntables;
	int ncolumns;
	bool is_autoprewarm; /* it has pending columns, of one table */
	StoredColumn columns[FLEXIBLE_ARRAY_MEMBER];
} Request;

/* What is left of a request once it has been checked. */
typedef struct Load
{
	const Request *request;
	List *tables;  /* OIDs */
	List *columns; /* ColumnSpec */
} Load;

/* The OIDs of the tables that the worker's transaction has locked. */
static List *held_tables;

static Oid *
requested_tables(Request *request)
{
	return (Oid *) (request->columns + request->ncolumns);
}

static size_t
request_size(int ncolumns, int ntables)
{
	return offsetof(Request, columns) + ncolumns * sizeof(StoredColumn) + ntables * sizeof(Oid);
}

void
background_request(const Source *source, const List *tables)
{
	const ColumnSpec *columns = spec_items(source->query, source->spec->columns, ColumnSpec);
	Request *request;
	Relation named;

	if (load_queue_is_paused())
		return;
	request = palloc0(request_size(source->spec->columns.count, list_length(tables)));
	request->named = source->spec->relid;
	request->ntables = list_length(tables);
	named = relation_open(request->named, NoLock);
	for (int i = 0; i < source->spec->columns.count; i++)
		if (columns[i].part == 0)
			request->columns[request->ncolumns++] =
				scan_store_column(&columns[i], scan_stored_types(named, &columns[i]));
	relation_close(named, NoLock);
	for (int i = 0; i < request->ntables; i++)
		requested_tables(request)[i] = list_nth_oid(tables, i);
	load_queue_add(MyDatabaseId, request, request_size(request->ncolumns, request->ntables));
	pfree(request);
}

bool
background_request_pending(void)
{
	List *uses = working_set_take_pending(TABLE_COLUMNS_AT_A_TIME);
	const ColumnUse *first;
	Request *request;
	ListCell *cell;

	if (uses == NIL)
		return false;
	first = linitial(uses);
	request = palloc0(request_size(list_length(uses), 1));
	request->named = first->named;
	request->ntables = 1;
	request->is_autoprewarm = true;
	foreach(cell, uses)
		request->columns[request->ncolumns++] = ((const ColumnUse *) lfirst(cell))->column;
	requested_tables(request)[0] = first->table;
	load_queue_add(first->database, request, request_size(request->ncolumns, 1));
	pfree(request);
	list_free_deep(uses);
	return true;
}

static bool
try_to_lock(Oid relid)
{
	if (!ConditionalLockRelationOid(relid, AccessShareLock))
		return false;
	held_tables = lappend_oid(held_tables, relid);
	return true;
}

/* A large table takes long to load, and queries would queue up behind a command that waits. */
static void
make_way(void)
{
	static double next_look_ms;

	bystander_limit_time();
	if (clock_ms() < next_look_ms)
		return;
	next_look_ms = clock_ms() + LOOK_INTERVAL_MS;
	if (!bystander_is_in_the_way(held_tables))
		return;
	ereport(LOG, errmsg("gpujoin: a background load makes way for a command that waits"));
	proc_exit(1);
}

/* A pending column may come from a file, and from a time when the catalogs were different. */
static bool
can_load(Relation named, const StoredColumn *column)
{
	const ColumnSpec *spec = &column->spec;
	ListCell *cell;

	if (!scan_has_types(named, spec, &column->stored) ||
		!SearchSysCacheExists1(TYPEOID, ObjectIdGetDatum(spec->type)))
		return false;
	if (spec->derivation.length == 0)
		return spec->attnum == SelfItemPointerAttributeNumber ||
			   spec->attnum == TableOidAttributeNumber || spec->type == column->stored.types[0];
	for (int input = 0; input <= spec->derivation.nothers; input++)
		if (!OidIsValid(column->stored.types[input]))
			return false;
	foreach(cell, derivation_steps(&spec->derivation))
	{
		Oid function = ((const DerivationStep *) lfirst(cell))->function;

		if (OidIsValid(function) && !operations_can_derive(function))
			return false;
	}
	return true;
}

static void
forget_column(Request *request, const StoredColumn *column)
{
	working_set_remove(&(ColumnUse){.database = MyDatabaseId,
									.named = request->named,
									.table = requested_tables(request)[0],
									.column = *column});
}

/* Returns the ColumnSpecs that can still be loaded.  "named" is NULL if the table is gone. */
static List *
check_columns(Request *request, Relation named)
{
	List *columns = NIL;
	int stale;

	for (int i = 0; i < request->ncolumns; i++)
		if (named != NULL && can_load(named, &request->columns[i]))
			columns = lappend(columns, &request->columns[i].spec);
		else if (request->is_autoprewarm)
			forget_column(request, &request->columns[i]);
	stale = request->ncolumns - list_length(columns);
	if (stale > 0 && request->is_autoprewarm)
		ereport(
			LOG,
			errmsg_plural(
				"gpujoin: autoprewarm forgets %d column of table %u, which has been dropped or altered",
				"gpujoin: autoprewarm forgets %d columns of table %u, which has been dropped or altered",
				stale, stale, requested_tables(request)[0]));
	return stale == 0 || request->is_autoprewarm ? columns : NIL;
}

/* Locks the tables, and returns those that are still heaps with the named table's columns. */
static List *
lock_tables(Request *request)
{
	List *locked = NIL;
	List *tables = NIL;
	ListCell *cell;

	for (int i = 0; i < request->ntables; i++)
	{
		Oid relid = requested_tables(request)[i];
		Relation table = try_to_lock(relid) ? try_relation_open(relid, NoLock) : NULL;

		if (table == NULL)
			continue;
		if (table->rd_tableam == GetHeapamTableAmRoutine())
			locked = lappend_oid(locked, relid);
		relation_close(table, NoLock);
	}
	foreach(cell, find_all_inheritors(request->named, NoLock, NULL))
		if (list_member_oid(locked, lfirst_oid(cell)))
			tables = lappend_oid(tables, lfirst_oid(cell));
	return tables;
}

/* Leaves no columns if there is nothing to load, or if another process has the table locked. */
static Load
check_request(Request *request)
{
	Load load = {.request = request};
	Relation named;

	/* A pending table that is merely locked must not be taken for one that is gone. */
	if (!try_to_lock(request->named) ||
		(request->is_autoprewarm && !try_to_lock(requested_tables(request)[0])))
		return load;
	named = try_relation_open(request->named, NoLock);
	load.tables = named != NULL ? lock_tables(request) : NIL;
	load.columns = check_columns(request, load.tables != NIL ? named : NULL);
	if (named != NULL)
		relation_close(named, NoLock);
	return load;
}

static void
run_load(Client *client, void *argument)
{
	const Load *load = argument;
	const Request *request = load->request;
	SourceReport report = {0};
	TableReader reader = {.client = client, .is_use = !request->is_autoprewarm, .report = &report};
	ListCell *cell;
	bool ok;

	if (!table_begin_load(&reader, request->named, load->columns,
						  request->is_autoprewarm ? PROTO_PRECEDENCE_YIELDS
												  : PROTO_PRECEDENCE_USUAL))
		return;
	PushActiveSnapshot(GetTransactionSnapshot());
	foreach(cell, load->tables)
		table_read_columns(&reader, request->named, lfirst_oid(cell), GetActiveSnapshot());
	PopActiveSnapshot();
	ok = client_call(client, PROTO_QUERY_END) == PROTO_OK;
	if (request->is_autoprewarm && reader.is_full)
		working_set_cancel_pending();
	else if (!request->is_autoprewarm && (!ok || reader.is_full))
		load_queue_pause();
	counters_add(COUNTER_BACKGROUND_LOADS, report.pages.pages_loaded > 0);
}

/*
 * A query's request gets no parallel loaders.  It comes while queries on that table run
 * PostgreSQL's plans, from which they would take workers and cores.
 */
static void
serve(Request *request, int loaders)
{
	const char *trouble = NULL;
	Load load;

	SetCurrentStatementStartTimestamp();
	StartTransactionCommand();
	SetConfigOption("gpujoin.max_loaders", psprintf("%d", loaders), PGC_USERSET, PGC_S_OVERRIDE);
	held_tables = NIL;
	load = check_request(request);
	if (load.columns != NIL)
	{
		const char *name = get_rel_name(request->named);

		pgstat_report_activity(STATE_RUNNING, psprintf("load %s", name));
		if ((trouble = client_with(run_load, &load)) != NULL)
			ereport(LOG,
					errmsg("gpujoin: could not load \"%s\" in the background: %s", name, trouble));
	}
	bystander_lift_limit();
	if (request->is_autoprewarm && trouble == NULL)
		background_request_pending();
	CommitTransactionCommand();
}

/* A failure to connect ends the process, so only an error context callback learns its cause. */
static void
forget_if_dropped(void *database)
{
	if (geterrcode() == ERRCODE_UNDEFINED_DATABASE)
		working_set_forget(*(const Oid *) database, InvalidOid);
}

void
gpujoin_background_main(Datum argument)
{
	Oid database = load_queue_claim(argument);
	ErrorContextCallback connecting = {.callback = forget_if_dropped, .arg = &database};
	Request *request;
	int autoprewarm_loaders;

	if (!OidIsValid(database))
		return;
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	error_context_stack = &connecting;
	bystander_connect(database);
	error_context_stack = NULL;
	loader_before_task = make_way;
	SetConfigOption("gpujoin.resident", "on", PGC_USERSET, PGC_S_OVERRIDE);
	autoprewarm_loaders = settings_max_loaders() / LOADER_SHARE;

	MemoryContextSwitchTo(TopMemoryContext);
	while ((request = load_queue_next()) != NULL)
	{
		serve(request, request->is_autoprewarm ? autoprewarm_loaders : 0);
		MemoryContextSwitchTo(TopMemoryContext);
		pfree(request);
	}
	pgstat_report_stat(true);
}
