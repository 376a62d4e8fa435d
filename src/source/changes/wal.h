/*
 * wal.h
 *	  Finds in the WAL which tuple addresses each transaction has written to.
 */
#ifndef GPUJOIN_WAL_H
#define GPUJOIN_WAL_H

#include "access/xlogdefs.h"

#include "compat/compat.h"
#include "protocol/protocol.h"

typedef struct WalChange
{
	RelFileLocator file; /* without a file number for a break of a whole database */
	ProtoTids tids;
	uint64 xid; /* with its epoch */

	/*
	 * If valid, this is a break instead: the end of a record that may have changed any row,
	 * outside the rules of MVCC.
	 */
	XLogRecPtr broken_at;
	bool is_removal; /* the break leaves no rows that could be refreshed */
} WalChange;

/* A stretch of the WAL that is being read. */
typedef struct WalChanges
{
	XLogRecPtr position; /* of the first record that is not among the changes */
	XLogRecPtr examined; /* no record from "position" on ends at or before this */
	int count;
	int capacity;
	WalChange *items; /* palloc'd, and enlarged in the same memory context */
} WalChanges;

/* If set, wal_read() calls this with the contents of each XLOG_NOOP record. */
extern void (*wal_on_noop)(const char *bytes, size_t size);

/* Starts with no changes, at the start of a record. */
extern WalChanges wal_start(XLogRecPtr position);

/*
 * Appends the changes of the records up to "end", a result of wal_end(), but stops early
 * once there are "enough".  Returns false if the WAL is gone or cannot be read.
 */
extern bool wal_read(WalChanges *changes, XLogRecPtr end, int enough);

/* Has a checkpoint removed or recycled the file that holds this position? */
extern bool wal_is_removed(XLogRecPtr position);

/* Closes the file that wal_read() has left open, if any. */
extern void wal_close(void);

/* How far the WAL can be read: it has been flushed, or on a standby replayed, up to there. */
extern XLogRecPtr wal_end(void);

/* Flushes all that has been inserted so far, and returns the end of its last record. */
extern XLogRecPtr wal_flush_all(void);

static inline bool
wal_change_concerns(const WalChange *change, RelFileLocator file)
{
	return RelFileLocatorEquals(change->file, file) ||
		   (compat_file_number(change->file) == InvalidOid &&
			compat_file_database(change->file) == compat_file_database(file));
}

/* Adds the epoch to an xid that is less than 2^31 away from "near". */
static inline uint64
wal_widen_xid(TransactionId xid, uint64 near)
{
	return near + (int32) (xid - (uint32) near);
}

#endif
