/*
 * flush.c
 *	  Makes sure that all writes which a snapshot sees can be read from the WAL's files.
 *
 * A commit is normally flushed before any snapshot sees it, so a query has nothing to do.
 * The exceptions are its own transaction's writes, and asynchronous commits.  PostgreSQL
 * does not tell whether any of the latter are unflushed, and flushing in any case would make
 * each query on a busy server wait for the disk.  So those commits are noted here.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "port/atomics.h"
#include "storage/procarray.h"
#include "storage/shmem.h"
#include "utils/memutils.h"

#include "source/changes/flush.h"
#include "source/changes/wal.h"

typedef struct AsyncCommits
{
	pg_atomic_uint32 under_way; /* these may be visible already, and are not yet in "end" */
	pg_atomic_uint64 end;		/* of the last commit record of the others */
} AsyncCommits;

static AsyncCommits *commits;
static bool is_under_way;

/*
 * The snapshot that this transaction last flushed for, so that a query of many tables flushes
 * once.
 */
static TransactionId flushed_xmax;
static uint32 flushed_xcnt;
static TransactionId *flushed_xip;

size_t
flush_shared_size(void)
{
	return sizeof(AsyncCommits);
}

void
flush_attach(void)
{
	bool found;

	commits = ShmemInitStruct("gpujoin commits", sizeof(AsyncCommits), &found);
	if (found)
		return;
	pg_atomic_init_u32(&commits->under_way, 0);
	pg_atomic_init_u64(&commits->end, InvalidXLogRecPtr);
}

static void
note_commit(XactEvent event, void *unused)
{
	uint64 end;

	flushed_xmax = InvalidTransactionId;
	if (event == XACT_EVENT_PRE_COMMIT && synchronous_commit == SYNCHRONOUS_COMMIT_OFF &&
		TransactionIdIsValid(GetTopTransactionIdIfAny()))
	{
		pg_atomic_fetch_add_u32(&commits->under_way, 1);
		is_under_way = true;
	}
	else if (is_under_way)
	{
		end = pg_atomic_read_u64(&commits->end);
		while (end < XactLastCommitEnd &&
			   !pg_atomic_compare_exchange_u64(&commits->end, &end, XactLastCommitEnd))
			continue;
		pg_atomic_fetch_sub_u32(&commits->under_way, 1);
		is_under_way = false;
	}
}

void
flush_install_hooks(void)
{
	RegisterXactCallback(note_commit, NULL);
}

static bool
was_flushed_for(Snapshot snapshot)
{
	return snapshot->xmax == flushed_xmax && snapshot->xcnt == flushed_xcnt &&
		   (flushed_xcnt == 0 ||
			memcmp(snapshot->xip, flushed_xip, flushed_xcnt * sizeof(TransactionId)) == 0);
}

static void
remember_flush(Snapshot snapshot)
{
	if (flushed_xip == NULL)
		flushed_xip =
			MemoryContextAlloc(TopMemoryContext, GetMaxSnapshotXidCount() * sizeof(TransactionId));
	flushed_xmax = snapshot->xmax;
	flushed_xcnt = snapshot->xcnt;
	for (uint32 i = 0; i < snapshot->xcnt; i++)
		flushed_xip[i] = snapshot->xip[i];
}

void
flush_for_snapshot(Snapshot snapshot)
{
	/*
	 * A standby's snapshot sees only what has been replayed.  After a promotion, though, a
	 * transaction that writes can import such a snapshot.
	 */
	if (RecoveryInProgress())
		return;

	/* A parallel worker does not know where its leader's last record ends. */
	if (TransactionIdIsValid(GetTopTransactionIdIfAny()))
	{
		if (IsParallelWorker())
			wal_flush_all();
		else
			XLogFlush(XactLastRecEnd);
	}

	if (was_flushed_for(snapshot))
		return;
	if (pg_atomic_read_u32(&commits->under_way) > 0)
		wal_flush_all();
	else
	{
		pg_read_barrier();
		XLogFlush(pg_atomic_read_u64(&commits->end));
	}
	remember_flush(snapshot);
}
