/*
 * wal.c
 *	  Finds in the WAL which tuple addresses each transaction has written to.
 *
 * What a snapshot sees at an address depends only on the inserts, updates and deletes
 * there, and on whether it sees their transactions.  Locks, hint bits, freezing and
 * pruning change nothing for a snapshot that is in use, so their records are skipped.
 * No tuple is decoded, so any wal_level will do.
 *
 * The files are read without a slot, and may be recycled at any time.  XLogReader
 * notices that by the pages' addresses and the records' checksums.
 */
#include "postgres.h"

#include <fcntl.h>

#include "access/heapam_xlog.h"
#include "access/timeline.h"
#include "access/transam.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "access/xlog_internal.h"
#include "access/xlogrecovery.h"
#include "catalog/pg_control.h"
#include "catalog/storage_xlog.h"
#include "commands/dbcommands_xlog.h"
#include "miscadmin.h"
#include "storage/fd.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#include "runtime/settings.h"
#include "source/changes/wal.h"

#define READ_BYTES (8 * XLOG_BLCKSZ)

/* The state of one wal_read(). */
typedef struct WalInput
{
	XLogRecPtr start;
	XLogRecPtr end;
	bool has_reached_end;
	XLogRecPtr buffered_from;
	XLogRecPtr buffered_to;
	char buffer[READ_BYTES];
} WalInput;

/*
 * The file that was read last stays open until wal_close().  A checkpoint that follows a switch
 * of files, as at the start of a base backup, renames or removes it before an idle reader wakes.
 */
static File open_file = -1;
static char open_path[MAXPGPATH];

void (*wal_on_noop)(const char *bytes, size_t size);

static XLogRecPtr
end_and_timeline(TimeLineID *timeline)
{
	return RecoveryInProgress() ? GetXLogReplayRecPtr(timeline) : GetFlushRecPtr(timeline);
}

XLogRecPtr
wal_end(void)
{
	return end_and_timeline(NULL);
}

XLogRecPtr
wal_flush_all(void)
{
	XLogRecPtr end;

	if (RecoveryInProgress())
		return wal_end();

	/* If the last record filled its page, the next one starts behind a header not yet written. */
	end = GetXLogInsertRecPtr();
	if (XLogSegmentOffset(end, wal_segment_size) == SizeOfXLogLongPHD ||
		end % XLOG_BLCKSZ == SizeOfXLogShortPHD)
		end -= end % XLOG_BLCKSZ;
	XLogFlush(end);
	return end;
}

/*
 * Returns the timeline whose file to read for a segment.  A timeline's first segment starts
 * with a copy of its parent's, so the last timeline that the segment has seen has all of it.
 */
static TimeLineID
segment_timeline(XLogSegNo segment)
{
	static TimeLineID history_of;
	static List *history;
	TimeLineID current;
	XLogRecPtr end = end_and_timeline(&current);

	if (current != history_of)
	{
		MemoryContext previous = MemoryContextSwitchTo(TopMemoryContext);
		List *newer = readTimeLineHistory(current);

		MemoryContextSwitchTo(previous);
		list_free_deep(history);
		history = newer;
		history_of = current;
	}
	return tliOfPointInHistory(Min((segment + 1) * wal_segment_size, end) - 1, history);
}

bool
wal_is_removed(XLogRecPtr position)
{
	return position / wal_segment_size <= XLogGetLastRemovedSegno();
}

void
wal_close(void)
{
	if (open_file >= 0)
		FileClose(open_file);
	open_file = -1;
}

static bool
fill_buffer(WalInput *input, XLogRecPtr page)
{
	XLogSegNo segment = page / wal_segment_size;
	XLogRecPtr limit = Min(input->end, (segment + 1) * wal_segment_size);
	char path[MAXPGPATH];
	ssize_t bytes;

	XLogFilePath(path, segment_timeline(segment), segment, wal_segment_size);
	if (open_file < 0 || strcmp(path, open_path) != 0)
	{
		wal_close();
		open_file = PathNameOpenFile(path, O_RDONLY | PG_BINARY);
		if (open_file < 0)
			return false;
		strlcpy(open_path, path, sizeof(open_path));
	}

	/* A page before the start is the segment's first, which XLogReader only wants to check. */
	bytes =
		(ssize_t) Min(limit - page, page + XLOG_BLCKSZ <= input->start ? XLOG_BLCKSZ : READ_BYTES);
	input->buffered_from = input->buffered_to = page;
	if (FileRead(open_file, input->buffer, (int) bytes, XLogSegmentOffset(page, wal_segment_size),
				 WAIT_EVENT_WAL_READ) != bytes)
		return false;
	input->buffered_to += bytes;
	return true;
}

/* XLogReader's callback.  Returns how many of the page's bytes are valid, or -1. */
static int
read_page(XLogReaderState *reader, XLogRecPtr page, int wanted, XLogRecPtr record, char *to)
{
	WalInput *input = reader->private_data;
	int bytes;

	if (page + wanted > input->end)
	{
		/* Replay stops only between records, so in recovery this means that the file is wrong. */
		input->has_reached_end = !RecoveryInProgress();
		return -1;
	}
	if ((page < input->buffered_from || page >= input->buffered_to) && !fill_buffer(input, page))
		return -1;
	bytes = (int) Min(input->buffered_to - page, XLOG_BLCKSZ);
	memcpy(to, input->buffer + (page - input->buffered_from), bytes);
	return bytes;
}

static void
add_change(WalChanges *changes, WalChange change)
{
	/* Catalogs are never resident, and most keep the small file numbers that initdb gave them. */
	if (compat_file_number(change.file) != InvalidOid &&
		compat_file_number(change.file) < FirstUnpinnedObjectId)
		return;
	if (changes->count == changes->capacity)
	{
		changes->items = repalloc_huge(changes->items, sizeof(WalChange) * 2 * changes->capacity);
		changes->capacity *= 2;
	}
	changes->items[changes->count++] = change;
}

/* Notes a write to tuples on one of the record's pages. */
static void
add_tuples(WalChanges *changes, XLogReaderState *record, uint64 next_xid, uint8 block_id,
		   OffsetNumber first, uint16 count)
{
	WalChange change = {.tids = {0, first, count},
						.xid = wal_widen_xid(XLogRecGetXid(record), next_xid)};

	XLogRecGetBlockTag(record, block_id, &change.file, NULL, &change.tids.block);
	add_change(changes, change);
}

static void
add_break(WalChanges *changes, const XLogReaderState *record, RelFileLocator file)
{
	add_change(changes, (WalChange){.file = file, .broken_at = record->EndRecPtr});
}

static void
add_removal(WalChanges *changes, const XLogReaderState *record, RelFileLocator file)
{
	add_change(changes,
			   (WalChange){.file = file, .broken_at = record->EndRecPtr, .is_removal = true});
}

/* Notes a break for each table that the record has a page of. */
static void
add_page_breaks(WalChanges *changes, XLogReaderState *record)
{
	for (int id = 0; id <= XLogRecMaxBlockId(record); id++)
	{
		RelFileLocator file;
		ForkNumber fork;

		if (XLogRecGetBlockTagExtended(record, id, &file, &fork, NULL, NULL) &&
			fork == MAIN_FORKNUM)
			add_break(changes, record, file);
	}
}

static void
decode_heap(WalChanges *changes, XLogReaderState *record, uint64 next_xid)
{
	const void *data = XLogRecGetData(record);
	const xl_heap_update *update = data;

	switch (XLogRecGetInfo(record) & XLOG_HEAP_OPMASK)
	{
		case XLOG_HEAP_INSERT:
			add_tuples(changes, record, next_xid, 0, ((const xl_heap_insert *) data)->offnum, 1);
			break;

		/* This is also how a speculative insertion is taken back. */
		case XLOG_HEAP_DELETE:
			add_tuples(changes, record, next_xid, 0, ((const xl_heap_delete *) data)->offnum, 1);
			break;

		/* Page 0 has the new version, and page 1 the old one if that is on another. */
		case XLOG_HEAP_UPDATE:
		case XLOG_HEAP_HOT_UPDATE:
			if (settings.debug_fault != FAULT_LOG)
				add_tuples(changes, record, next_xid, XLogRecHasBlockRef(record, 1) ? 1 : 0,
						   update->old_offnum, 1);
			add_tuples(changes, record, next_xid, 0, update->new_offnum, 1);
			break;
		case XLOG_HEAP_INPLACE:
			add_page_breaks(changes, record);
			break;
		default:
			break;
	}
}

static void
decode_multi_insert(WalChanges *changes, XLogReaderState *record, uint64 next_xid)
{
	const xl_heap_multi_insert *insert = (const xl_heap_multi_insert *) XLogRecGetData(record);

	/* The record leaves out the offsets of a page that was empty. */
	if (XLogRecGetInfo(record) & XLOG_HEAP_INIT_PAGE)
		add_tuples(changes, record, next_xid, 0, FirstOffsetNumber, insert->ntuples);
	else
		for (int i = 0; i < insert->ntuples; i++)
			add_tuples(changes, record, next_xid, 0, insert->offsets[i], 1);
}

/* A commit lists the files of the tables that it has dropped, truncated or rewritten. */
static void
decode_commit(WalChanges *changes, XLogReaderState *record)
{
	xl_xact_parsed_commit commit;

	ParseCommitRecord(XLogRecGetInfo(record), (xl_xact_commit *) XLogRecGetData(record), &commit);
	for (int i = 0; i < commit.nrels; i++)
		add_removal(changes, record, compat_dropped_files(commit)[i]);
}

static void
decode_record(WalChanges *changes, XLogReaderState *record, uint64 next_xid)
{
	uint8 info = XLogRecGetInfo(record) & ~XLR_INFO_MASK;
	const void *data = XLogRecGetData(record);
	RelFileLocator database = {0};

	switch (XLogRecGetRmid(record))
	{
		case RM_HEAP_ID:
			decode_heap(changes, record, next_xid);
			break;
		case RM_HEAP2_ID:
			if ((info & XLOG_HEAP_OPMASK) == XLOG_HEAP2_MULTI_INSERT)
				decode_multi_insert(changes, record, next_xid);
			break;
		case RM_XACT_ID:
			if ((info & XLOG_XACT_OPMASK) == XLOG_XACT_COMMIT ||
				(info & XLOG_XACT_OPMASK) == XLOG_XACT_COMMIT_PREPARED)
				decode_commit(changes, record);
			break;

		/* Whole pages are logged so by pg_surgery, for example. */
		case RM_XLOG_ID:
			if (info == XLOG_FPI)
				add_page_breaks(changes, record);
			else if (info == XLOG_NOOP && wal_on_noop != NULL)
				wal_on_noop(data, XLogRecGetDataLen(record));
			break;
		case RM_GENERIC_ID:
			add_page_breaks(changes, record);
			break;

		/* A new file may have the name of an old one that is still resident. */
		case RM_SMGR_ID:
			if (info == XLOG_SMGR_CREATE &&
				((const xl_smgr_create *) data)->forkNum == MAIN_FORKNUM)
				add_break(changes, record, compat_created_file((const xl_smgr_create *) data));
			break;

		/* So may the files of a database that is created or moved.  Its OID starts each record. */
		case RM_DBASE_ID:
			compat_file_database(database) = *(const Oid *) data;
			add_removal(changes, record, database);
			break;
		default:
			break;
	}
}

/* If a record filled its page, the next one starts behind the next page's header. */
static XLogRecPtr
skip_page_header(XLogRecPtr position)
{
	if (XLogSegmentOffset(position, wal_segment_size) == 0)
		return position + SizeOfXLogLongPHD;
	return position % XLOG_BLCKSZ == 0 ? position + SizeOfXLogShortPHD : position;
}

WalChanges
wal_start(XLogRecPtr position)
{
	return (WalChanges){position, position, 0, 64, palloc(64 * sizeof(WalChange))};
}

bool
wal_read(WalChanges *changes, XLogRecPtr end, int enough)
{
	uint64 next_xid = U64FromFullTransactionId(ReadNextFullTransactionId());
	WalInput *input = palloc(sizeof(WalInput));
	XLogReaderState *reader =
		XLogReaderAllocate(wal_segment_size, NULL, XL_ROUTINE(.page_read = read_page), input);
	bool ok = reader != NULL;
	char *message;

	memset(input, 0, offsetof(WalInput, buffer));
	input->start = changes->position;
	input->end = end;
	if (ok)
		XLogBeginRead(reader, skip_page_header(changes->position));
	while (ok && changes->position < end && changes->count < enough)
	{
		CHECK_FOR_INTERRUPTS();
		if (XLogReadRecord(reader, &message) == NULL)
		{
			/* The WAL may have been flushed up to the middle of a record. */
			ok = input->has_reached_end;
			break;
		}
		decode_record(changes, reader, next_xid);
		changes->position = reader->EndRecPtr;
	}
	changes->examined = Max(changes->examined, input->has_reached_end ? end : changes->position);

	/* A file that is restored from the archive takes the place of the one that is open. */
	if (!ok)
		wal_close();
	if (reader != NULL)
		XLogReaderFree(reader);
	pfree(input);
	return ok;
}
