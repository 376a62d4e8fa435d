/*
 * change_log.c
 *	  The recent writes to each table, in shared memory.
 *
 * The reader notes the writes to all tables, resident or not.  So a table can be loaded at any
 * moment while it is written to: the writes of the transactions that the loader does not see are
 * in the log already.  Entries go once no snapshot can see their transactions as running and the
 * table's resident rows have taken them in, which for most tables is within moments.
 *
 * Each table has a queue of chunks, from a pool of gpujoin.change_log_size.  A chunk knows the
 * range of its xids, so a query passes over most chunks without reading their entries.  Whatever
 * is forgotten, on purpose or for lack of room, moves the table's horizon.
 *
 * One lock protects everything.  Only the reader adds and removes entries.
 */
#include "postgres.h"

#include <sys/mman.h>
#include <time.h>

#include "access/transam.h"
#include "miscadmin.h"
#include "port/atomics.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "utils/timestamp.h"

#include "runtime/settings.h"
#include "source/changes/change_log.h"

#define TRANCHE "gpujoin change log"

#define CHUNK_ENTRIES 256
#define CHUNK_BYTES (CHUNK_ENTRIES * sizeof(LogEntry))
#define NO_CHUNK (-1)

/* The entries are aligned for the largest size of a memory page, so that they can be given back. */
#define ENTRIES_ALIGNMENT 65536

/* An empty log keeps the memory of this many chunks. */
#define KEPT_CHUNKS 256

#define MAX_TABLES 8192

/* A table counts as in use for this long after a query has read it. */
#define IN_USE_SECONDS 10

typedef struct Chunk
{
	uint64 least_xid;
	uint64 greatest_xid;
	int count;
	int next; /* in its table's queue, or in the list of free chunks */
} Chunk;

typedef struct LogTable
{
	RelFileLocator file; /* the hash key */
	Horizon horizon;
	int first; /* chunk; the oldest */
	int last;
	int nchunks;
	int grown_entry;	 /* a hint for extend_entry() */
	uint64 greatest_xid; /* of all that it has ever had */

	/* A table is followed while it may have resident rows. */
	Oid relid;		  /* invalid unless it is followed */
	uint64 keep_from; /* the oldest xid that those rows need */
	XLogRecPtr followed_since;
	bool is_behind;			  /* the refresher has work on it */
	uint64 events;			  /* counts what has put it behind */
	uint64 loaded_at;		  /* that count when rows were last loaded */
	pg_atomic_uint32 read_at; /* the second of the last query, which sets it under a shared lock */
} LogTable;

typedef struct ChangeLog
{
	XLogRecPtr position; /* invalid until the first process needs the log */
	XLogRecPtr examined;
	Horizon horizon; /* of the tables that have no LogTable */
	pid_t reader;
	Latch *reader_latch;
	int nbehind;
	pg_atomic_uint32 read_at; /* as in LogTable, of any table */

	int free_chunks;	/* the head of their list */
	int touched_chunks; /* those from here on are free too, and their memory is unused */
	int used_chunks;

	uint64 gaps;
	GapReason last_gap;
	TimestampTz last_gap_time;
	Chunk chunks[FLEXIBLE_ARRAY_MEMBER];
} ChangeLog;

static ChangeLog *shared;
static LogEntry *entries;
static HTAB *tables;
static LWLock *lock;

#define FOREACH_TABLE(table, scan)                                                                 \
	for (hash_seq_init(&(scan), tables); ((table) = hash_seq_search(&(scan))) != NULL;)

static int
count_chunks(void)
{
	return (int) ((size_t) settings.change_log_size * 1024 / CHUNK_BYTES);
}

static size_t
shared_size(void)
{
	return offsetof(ChangeLog, chunks) + count_chunks() * (sizeof(Chunk) + CHUNK_BYTES) +
		   ENTRIES_ALIGNMENT;
}

void
change_log_request_memory(void)
{
	RequestAddinShmemSpace(shared_size() + hash_estimate_size(MAX_TABLES, sizeof(LogTable)));
	RequestNamedLWLockTranche(TRANCHE, 1);
}

void
change_log_attach(void)
{
	HASHCTL layout = {.keysize = sizeof(RelFileLocator), .entrysize = sizeof(LogTable)};
	bool found;

	shared = ShmemInitStruct("gpujoin change log", shared_size(), &found);
	if (!found)
		*shared = (ChangeLog){.free_chunks = NO_CHUNK};
	entries = (LogEntry *) TYPEALIGN(ENTRIES_ALIGNMENT, &shared->chunks[count_chunks()]);
	tables = ShmemInitHash("gpujoin change log's tables", MAX_TABLES, MAX_TABLES, &layout,
						   HASH_ELEM | HASH_BLOBS | HASH_FIXED_SIZE);
	lock = &GetNamedLWLockTranche(TRANCHE)->lock;
}

static LogEntry *
chunk_entries(int chunk)
{
	return entries + (size_t) chunk * CHUNK_ENTRIES;
}

static bool
is_followed(const LogTable *table)
{
	return table != NULL && OidIsValid(table->relid);
}

static void
note_read(pg_atomic_uint32 *read_at, uint32 now)
{
	/* Most queries then leave the cache line shared. */
	if (pg_atomic_read_u32(read_at) != now)
		pg_atomic_write_u32(read_at, now);
}

static bool
is_in_use(pg_atomic_uint32 *read_at)
{
	uint32 last = pg_atomic_read_u32(read_at);

	return (uint32) time(NULL) - last <= IN_USE_SECONDS;
}

bool
change_log_is_in_use(void)
{
	return is_in_use(&shared->read_at);
}

static void
set_behind(LogTable *table, bool is_behind)
{
	shared->nbehind += is_behind - table->is_behind;
	table->is_behind = is_behind;
	table->events++;
}

static void
stop_following(LogTable *table)
{
	set_behind(table, false);
	table->relid = InvalidOid;
}

static void
note_gap(GapReason reason)
{
	shared->gaps++;
	shared->last_gap = reason;
	shared->last_gap_time = GetCurrentTimestamp();
}

/* Returns NULL if there are too many tables. */
static LogTable *
enter_table(RelFileLocator file)
{
	bool found;
	LogTable *table = hash_search(tables, &file, HASH_ENTER_NULL, &found);

	if (table != NULL && !found)
		*table = (LogTable){
			.file = file, .horizon = shared->horizon, .first = NO_CHUNK, .last = NO_CHUNK};
	return table;
}

/* Frees a table's oldest chunk, and moves its horizon past the entries. */
static void
forget_first_chunk(LogTable *table)
{
	int chunk = table->first;

	horizon_advance(&table->horizon, shared->chunks[chunk].greatest_xid, InvalidXLogRecPtr);
	table->first = shared->chunks[chunk].next;
	if (--table->nchunks == 0)
		table->last = NO_CHUNK;
	shared->chunks[chunk].next = shared->free_chunks;
	shared->free_chunks = chunk;
	shared->used_chunks--;
}

/* The WAL's end must be found before the next xid, which then is past all that wrote before it. */
static XLogRecPtr
start_at_end_of_wal(bool again)
{
	XLogRecPtr end = wal_flush_all();
	uint64 last_xid = U64FromFullTransactionId(ReadNextFullTransactionId()) - 1;
	HASH_SEQ_STATUS scan;
	LogTable *table;

	LWLockAcquire(lock, LW_EXCLUSIVE);
	if (again || XLogRecPtrIsInvalid(shared->position))
	{
		shared->position = shared->examined = end;
		horizon_advance(&shared->horizon, last_xid, end);
		FOREACH_TABLE(table, scan)
		{
			horizon_advance(&table->horizon, last_xid, end);
			while (table->nchunks > 0)
				forget_first_chunk(table);
			set_behind(table, is_followed(table));
		}
	}
	end = shared->position;
	LWLockRelease(lock);
	return end;
}

XLogRecPtr
change_log_skip_wal(bool is_gap)
{
	XLogRecPtr end = start_at_end_of_wal(true);

	if (!is_gap)
		return end;
	LWLockAcquire(lock, LW_EXCLUSIVE);
	note_gap(GAP_WAL_LOST);
	LWLockRelease(lock);
	return end;
}

LogState
change_log_visit(RelFileLocator file, bool is_query, LogVisitor visitor, void *argument)
{
	uint32 now = (uint32) time(NULL);
	LogTable *table;
	LogState state;

	LWLockAcquire(lock, LW_SHARED);
	table = hash_search(tables, &file, HASH_FIND, NULL);
	if (is_query)
		note_read(&shared->read_at, now);
	if (is_query && table != NULL)
		note_read(&table->read_at, now);
	state = (LogState){table != NULL ? table->horizon : shared->horizon, shared->position,
					   shared->examined, is_followed(table)};
	for (int next = table != NULL ? table->first : NO_CHUNK; next != NO_CHUNK;)
	{
		const Chunk *chunk = &shared->chunks[next];

		visitor(argument, chunk_entries(next), chunk->count, chunk->least_xid, chunk->greatest_xid);
		next = chunk->next;
	}
	LWLockRelease(lock);
	return state;
}

void
change_log_start(void)
{
	static bool has_started;

	if (has_started)
		return;
	LWLockAcquire(lock, LW_SHARED);
	has_started = !XLogRecPtrIsInvalid(shared->position);
	LWLockRelease(lock);
	if (!has_started)
		start_at_end_of_wal(false);
	has_started = true;
}

void
change_log_follow(RelFileLocator file, Oid relid, uint64 xmin, XLogRecPtr lsn, bool wants_refresh)
{
	LogTable *table;

	LWLockAcquire(lock, LW_EXCLUSIVE);
	table = enter_table(file);
	if (table != NULL)
	{
		table->keep_from = is_followed(table) ? Min(table->keep_from, xmin) : xmin;
		table->followed_since = is_followed(table) ? table->followed_since : lsn;
		table->relid = relid;
		set_behind(table, table->is_behind || wants_refresh ||
							  (table->nchunks > 0 && table->greatest_xid >= xmin));
		table->loaded_at = table->events;
	}
	LWLockRelease(lock);
}

void
change_log_wake_reader(void)
{
	Latch *latch = shared->reader_latch;

	if (latch != NULL)
		SetLatch(latch);
}

pid_t
change_log_reader(void)
{
	return shared->reader;
}

LogStatus
change_log_status(void)
{
	static const char *const reasons[] = {[GAP_OVERFLOW] = "the change log was full",
										  [GAP_WAL_LOST] = "the WAL could not be read",
										  [GAP_BREAK] =
											  "pages were replaced outside a transaction's writes"};
	HASH_SEQ_STATUS scan;
	const LogTable *table;
	LogStatus status;

	LWLockAcquire(lock, LW_SHARED);
	status = (LogStatus){.reader = shared->reader,
						 .examined = shared->examined,
						 .bytes = shared->used_chunks * CHUNK_BYTES,
						 .limit = count_chunks() * CHUNK_BYTES,
						 .behind = shared->nbehind,
						 .gaps = shared->gaps,
						 .last_gap = shared->gaps > 0 ? reasons[shared->last_gap] : NULL,
						 .last_gap_time = shared->last_gap_time};
	FOREACH_TABLE(table, scan)
	{
		status.followed += is_followed(table);
	}
	LWLockRelease(lock);
	return status;
}

void
change_log_reset_gaps(void)
{
	LWLockAcquire(lock, LW_EXCLUSIVE);
	shared->gaps = 0;
	LWLockRelease(lock);
}

List *
change_log_tasks(Oid database)
{
	List *tasks = NIL;
	HASH_SEQ_STATUS scan;
	LogTable *table;

	/* A stale count only puts the work off until the next call. */
	if (shared->nbehind == 0)
		return NIL;
	LWLockAcquire(lock, LW_SHARED);
	FOREACH_TABLE(table, scan)
	{
		LogTask task = {table->file, table->relid, table->events, is_in_use(&table->read_at)};

		if (table->is_behind &&
			(!OidIsValid(database) || compat_file_database(table->file) == database))
			tasks = lappend(tasks, memcpy(palloc(sizeof(task)), &task, sizeof(task)));
	}
	LWLockRelease(lock);
	return tasks;
}

void
change_log_refreshed(const LogTask *task, uint64 xmin, bool is_finished)
{
	LogTable *table;

	LWLockAcquire(lock, LW_EXCLUSIVE);
	table = hash_search(tables, &task->file, HASH_FIND, NULL);

	/* The refresher may not have seen rows that were loaded after it took the task. */
	if (is_followed(table) && table->loaded_at <= task->events)
	{
		table->keep_from = xmin;
		if (xmin == 0)
			stop_following(table);
		else if (is_finished && table->events == task->events)
			set_behind(table, false);
	}
	LWLockRelease(lock);
}

XLogRecPtr
change_log_set_reader(bool is_present)
{
	XLogRecPtr position;

	LWLockAcquire(lock, LW_EXCLUSIVE);
	shared->reader = is_present ? MyProcPid : 0;
	shared->reader_latch = is_present ? MyLatch : NULL;
	position = shared->position;
	LWLockRelease(lock);
	return position;
}

/*
 * Tries to make a change part of an entry in the last chunk.  A bulk update alternates between
 * scattered old versions and consecutive new ones, so the entry that grew last is tried too.
 */
static bool
extend_entry(LogTable *table, const WalChange *change)
{
	int count = table->last != NO_CHUNK ? shared->chunks[table->last].count : 0;
	int candidates[] = {count - 1, count - 2, table->grown_entry};

	for (size_t i = 0; i < lengthof(candidates); i++)
	{
		LogEntry *entry;

		if (candidates[i] < 0 || candidates[i] >= count)
			continue;
		entry = &chunk_entries(table->last)[candidates[i]];
		if (entry->xid == change->xid && entry->tids.block == change->tids.block &&
			entry->tids.first + entry->tids.count == change->tids.first)
		{
			entry->tids.count += change->tids.count;
			if (i > 0)
				table->grown_entry = candidates[i];
			return true;
		}
	}
	return false;
}

static bool
add_chunk(LogTable *table)
{
	int chunk = shared->free_chunks;

	if (chunk != NO_CHUNK)
		shared->free_chunks = shared->chunks[chunk].next;
	else if (shared->touched_chunks < count_chunks())
		chunk = shared->touched_chunks++;
	else
		return false;
	shared->used_chunks++;
	shared->chunks[chunk] = (Chunk){.least_xid = PG_UINT64_MAX, .next = NO_CHUNK};
	*(table->nchunks++ == 0 ? &table->first : &shared->chunks[table->last].next) = chunk;
	table->last = chunk;
	return true;
}

/* Returns false if the log is full. */
static bool
add_entry(LogTable *table, const WalChange *change)
{
	Chunk *chunk;

	if (is_followed(table))
		set_behind(table, true);
	if (extend_entry(table, change))
		return true;
	if ((table->nchunks == 0 || shared->chunks[table->last].count == CHUNK_ENTRIES) &&
		!add_chunk(table))
		return false;
	chunk = &shared->chunks[table->last];
	chunk_entries(table->last)[chunk->count++] = (LogEntry){change->xid, change->tids};
	chunk->least_xid = Min(chunk->least_xid, change->xid);
	chunk->greatest_xid = Max(chunk->greatest_xid, change->xid);
	table->greatest_xid = Max(table->greatest_xid, change->xid);
	return true;
}

static void
break_table(LogTable *table, const WalChange *change)
{
	horizon_advance(&table->horizon, 0, change->broken_at);

	/* The record may be older than the table's resident rows, which it then does not concern. */
	if (!is_followed(table) || table->followed_since >= change->broken_at)
		return;
	if (change->is_removal)
		stop_following(table);
	else
	{
		note_gap(GAP_BREAK);
		set_behind(table, true);
	}
}

static void
add_break(const WalChange *change)
{
	LogTable *table = hash_search(tables, &change->file, HASH_FIND, NULL);
	HASH_SEQ_STATUS scan;

	if (table != NULL)
		break_table(table, change);
	else
		horizon_advance(&shared->horizon, 0, change->broken_at);
	if (compat_file_number(change->file) != InvalidOid)
		return;
	FOREACH_TABLE(table, scan)
	{
		if (wal_change_concerns(change, table->file))
			break_table(table, change);
	}
}

int
change_log_append(const WalChanges *changes, int first)
{
	LogTable *table = NULL;
	int next;

	LWLockAcquire(lock, LW_EXCLUSIVE);
	for (next = first; next < changes->count; next++)
	{
		const WalChange *change = &changes->items[next];

		if (!XLogRecPtrIsInvalid(change->broken_at))
		{
			add_break(change);
			continue;
		}
		if (table == NULL || !RelFileLocatorEquals(table->file, change->file))
			table = enter_table(change->file);
		if (table == NULL)
			horizon_advance(&shared->horizon, change->xid, InvalidXLogRecPtr);
		else if (!add_entry(table, change))
			break;
	}

	/* Until then queries find some changes both here and in the WAL, which does no harm. */
	if (next == changes->count)
	{
		shared->position = changes->position;
		shared->examined = changes->examined;
	}
	LWLockRelease(lock);
	return next;
}

/* Removes tables without entries, whose horizons no snapshot is behind.  Followed ones go last. */
static void
remove_quiet_tables(uint64 oldest_xmin, bool followed_too)
{
	HASH_SEQ_STATUS scan;
	LogTable *table;

	if (hash_get_num_entries(tables) < (followed_too ? MAX_TABLES / 8 * 7 : MAX_TABLES / 2))
		return;
	FOREACH_TABLE(table, scan)
	{
		if (table->nchunks > 0 || table->horizon.xid >= oldest_xmin ||
			(is_followed(table) && !followed_too))
			continue;
		stop_following(table);
		horizon_advance(&shared->horizon, table->horizon.xid, table->horizon.broken_at);
		hash_search(tables, &table->file, HASH_REMOVE, NULL);
	}
}

void
change_log_trim(uint64 oldest_xmin)
{
	HASH_SEQ_STATUS scan;
	LogTable *table;

	LWLockAcquire(lock, LW_EXCLUSIVE);
	FOREACH_TABLE(table, scan)
	{
		uint64 needed = is_followed(table) ? Min(table->keep_from, oldest_xmin) : oldest_xmin;

		while (table->nchunks > 0 && shared->chunks[table->first].greatest_xid < needed)
			forget_first_chunk(table);

		/*
		 * These entries are kept only for the xmin of the last refresh, which another one will
		 * move.
		 */
		if (table->nchunks > 0 && table->greatest_xid < oldest_xmin && !table->is_behind)
			set_behind(table, true);
	}
	remove_quiet_tables(oldest_xmin, false);
	remove_quiet_tables(oldest_xmin, true);
	LWLockRelease(lock);

	/*
	 * No lock is needed, as no other process changes these, or reads a chunk that is not in use.
	 * A huge page that is given back may not be had again, and writing to it would then crash.
	 */
	if (shared->used_chunks == 0 && shared->touched_chunks > KEPT_CHUNKS &&
		compat_huge_pages_are_off())
	{
		madvise(entries, TYPEALIGN_DOWN(ENTRIES_ALIGNMENT, shared->touched_chunks * CHUNK_BYTES),
				MADV_REMOVE);
		shared->free_chunks = NO_CHUNK;
		shared->touched_chunks = 0;
	}
}

void
change_log_make_room(void)
{
	LogTable *largest = NULL;
	HASH_SEQ_STATUS scan;
	LogTable *table;

	LWLockAcquire(lock, LW_EXCLUSIVE);
	FOREACH_TABLE(table, scan)
	{
		if (largest == NULL || table->nchunks > largest->nchunks)
			largest = table;
	}
	if (largest != NULL && shared->used_chunks == count_chunks())
	{
		for (int count = largest->nchunks / 16 + 1; count > 0; count--)
			forget_first_chunk(largest);
		if (is_followed(largest) && largest->horizon.xid >= largest->keep_from)
		{
			note_gap(GAP_OVERFLOW);
			set_behind(largest, true);
		}
	}
	LWLockRelease(lock);
}
