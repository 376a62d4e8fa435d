/*
 * reader.c
 *	  The background worker that fills the change log from the WAL.
 *
 * Nothing waits for the reader.  A query reads for itself what the reader has not reached, or
 * streams its tables if that is too much.  The reader's position is in shared memory, so the next
 * one goes on from there.  It has no replication slot: if the WAL is gone before it is read,
 * that is a gap, and resident tables are loaded again.
 *
 * The reader also trims the log, starts a refresher for each database that needs one, and does the
 * chores of autoprewarm.c.
 */
#include "postgres.h"

#include "access/transam.h"
#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/procarray.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "runtime/settings.h"
#include "runtime/shared.h"
#include "source/changes/change_log.h"
#include "source/changes/flush.h"
#include "source/changes/launcher.h"
#include "source/changes/reader.h"
#include "source/heap/autoprewarm.h"

/*
 * The sleep between two looks at the WAL.  It doubles while there is nothing new, and is longer
 * while no query would have to read the rest itself.
 */
#define BUSY_SLEEP_MS 2
#define UNUSED_SLEEP_MS 20
#define IDLE_SLEEP_MS 50

/* So many changes go into the log under one hold of its lock. */
#define BATCH_CHANGES 4096

#define LAUNCH_INTERVAL_MS 10
#define TRIM_INTERVAL_MS 100
#define AUTOPREWARM_INTERVAL_MS 100

/* While there is no device the WAL is not read, and is skipped once there is this much. */
#define MAX_UNREAD_BYTES ((uint64) 16 << 20)

/*
 * At a promotion the last segment changes its name, so a failure to read need not be final.
 * Removed WAL is given up at once, since a gap also discards the tables that are loaded meanwhile.
 */
#define GIVE_UP_MS 1000

static shmem_request_hook_type next_request;
static shmem_startup_hook_type next_startup;

PGDLLEXPORT void gpujoin_reader_main(Datum unused);

/* Has so much time passed since *last?  If so, that becomes now. */
static bool
is_due(TimestampTz *last, int interval_ms)
{
	TimestampTz now = GetCurrentTimestamp();

	if (now >= *last && !TimestampDifferenceExceeds(*last, now, interval_ms))
		return false;
	*last = now;
	return true;
}

/*
 * No query's snapshot is older than either horizon.  But the first is held back by VACUUM, which
 * follows every bulk update, and the second by replication slots.
 */
static void
trim_log(void)
{
	TransactionId running = GetOldestTransactionIdConsideredRunning();
	TransactionId needed = GetOldestNonRemovableTransactionId(NULL);
	uint64 next = U64FromFullTransactionId(ReadNextFullTransactionId());

	change_log_trim(Max(wal_widen_xid(running, next), wal_widen_xid(needed, next)));
}

/* Reads one batch of changes into the log.  Returns false if the WAL could not be read. */
static bool
read_batch(WalChanges *changes, XLogRecPtr end)
{
	bool ok;

	changes->count = 0;
	ok = wal_read(changes, end, BATCH_CHANGES);
	for (int done = 0; (done = change_log_append(changes, done)) < changes->count;)
	{
		trim_log();
		change_log_make_room();
	}
	return ok;
}

static void
handle_signals(void)
{
	CHECK_FOR_INTERRUPTS();

	/* Exit code 1 makes the postmaster start the worker again, unless the server is stopping. */
	if (ShutdownRequestPending)
		proc_exit(1);
	if (ConfigReloadPending)
	{
		ConfigReloadPending = false;
		ProcessConfigFile(PGC_SIGHUP);
	}
}

static void
on_exit_leave_log(int code, Datum unused)
{
	LWLockReleaseAll();
	change_log_set_reader(false);
}

/* Reads some of the WAL, if there is any.  Returns true if there is more to read at once. */
static bool
follow_wal(WalChanges *changes)
{
	static TimestampTz failing_since;
	XLogRecPtr end = wal_end();
	bool is_removed;

	if (settings.debug_pause_reader || changes->examined >= end)
		return false;
	if (!shared_device_is_up())
	{
		if (end - changes->position > MAX_UNREAD_BYTES)
			changes->position = changes->examined = change_log_skip_wal(false);
		return false;
	}
	if (read_batch(changes, end))
	{
		failing_since = 0;
		return changes->examined < end;
	}

	is_removed = wal_is_removed(changes->position);
	if (failing_since == 0)
		failing_since = GetCurrentTimestamp();
	if (is_removed || is_due(&failing_since, GIVE_UP_MS))
	{
		ereport(
			LOG,
			errmsg("gpujoin: could not read the WAL at %X/%X", LSN_FORMAT_ARGS(changes->position)),
			errdetail("Resident tables will be loaded again."),
			is_removed
				? errhint("A checkpoint has removed the file. Consider raising \"wal_keep_size\".")
				: 0);
		changes->position = changes->examined = change_log_skip_wal(true);
		failing_since = 0;
	}
	return false;
}

void
gpujoin_reader_main(Datum unused)
{
	MemoryContext context =
		AllocSetContextCreate(TopMemoryContext, "gpujoin reader", ALLOCSET_DEFAULT_SIZES);
	TimestampTz last_launch = 0;
	TimestampTz last_trim = 0;
	TimestampTz last_autoprewarm = 0;
	long sleep_ms = BUSY_SLEEP_MS;
	WalChanges changes;

	pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnection(NULL, NULL, 0);
	before_shmem_exit(on_exit_leave_log, 0);
	autoprewarm_start();

	MemoryContextSwitchTo(TopMemoryContext);
	change_log_start();
	changes = wal_start(change_log_set_reader(true));
	MemoryContextSwitchTo(context);
	for (;;)
	{
		XLogRecPtr before = changes.position;
		bool has_more;

		handle_signals();
		has_more = follow_wal(&changes);
		if (is_due(&last_launch, LAUNCH_INTERVAL_MS))
			launcher_start_refresher();
		if (is_due(&last_trim, TRIM_INTERVAL_MS))
			trim_log();
		if (is_due(&last_autoprewarm, AUTOPREWARM_INTERVAL_MS))
			autoprewarm_tend();
		MemoryContextReset(context);
		if (has_more)
			continue;

		if (changes.position == before)
			sleep_ms = Min(2 * sleep_ms, IDLE_SLEEP_MS);
		else
			sleep_ms = change_log_is_in_use() ? BUSY_SLEEP_MS : UNUSED_SLEEP_MS;
		WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, sleep_ms,
				  PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
	}
}

static void
request_memory(void)
{
	if (next_request != NULL)
		next_request();
	change_log_request_memory();
	autoprewarm_request_memory();
	RequestAddinShmemSpace(flush_shared_size());
}

static void
attach_memory(void)
{
	if (next_startup != NULL)
		next_startup();
	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	change_log_attach();
	flush_attach();
	autoprewarm_attach();
	LWLockRelease(AddinShmemInitLock);
}

void
reader_register(void)
{
	BackgroundWorker worker = {
		.bgw_name = "gpujoin reader",
		.bgw_type = "gpujoin reader",
		.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_ConsistentState,
		.bgw_restart_time = 1,
		.bgw_library_name = "gpujoin",
		.bgw_function_name = "gpujoin_reader_main",
	};

	next_request = shmem_request_hook;
	shmem_request_hook = request_memory;
	next_startup = shmem_startup_hook;
	shmem_startup_hook = attach_memory;
	flush_install_hooks();
	RegisterBackgroundWorker(&worker);
}
