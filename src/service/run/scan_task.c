/*
 * scan_task.c
 *	  Handing a scan's work to its loaders, and taking in what they decode.
 *
 * What a segment needs loaded is decided only when a loader asks for work, and a
 * segment that is being decoded is marked as such in its table.  Another query
 * that misses it does its other work first, then waits, and then finds it
 * resident.
 *
 * A task that is given up, because its loader went away or the device has no
 * room, goes back to the scan.
 */
#include "service/run/scan_task.h"

#include <errno.h>

#include "service/base/message.h"
#include "service/device/device.h"
#include "service/run/refresh.h"
#include "service/run/scan_load.h"

/* Smaller than a segment, so that a few thousand pages keep several loaders busy. */
#define STREAM_TASK_PAGES 1024

/* How long to wait for another query's loader, which may be stopped or stuck, before streaming. */
#define PATIENCE_NS NS_PER_SECOND

#define SMALL_TASK_PAGES 128

static pthread_cond_t segment_released = PTHREAD_COND_INITIALIZER;

/* Returns the mark that keeps other scans from doing the same work, or NULL if it has none. */
static bool *
loading_mark(const Scan *scan, const Work *work)
{
	if (work->kind == WORK_FILL)
		return &resident_segment(scan->table, work->first)->is_loading;
	return work->kind == WORK_FILL_TAIL ? &work->tail->is_loading : NULL;
}

/* Ends a task.  Unless it is done, its work goes back to the queue. */
static void
end_task(Scan *scan, Task *task, bool is_done)
{
	bool *is_loading = task->work != NULL ? loading_mark(scan, task->work) : NULL;

	if (is_loading != NULL)
	{
		*is_loading = false;
		pthread_cond_broadcast(&segment_released);
	}
	scan->tasks_out -= task->work != NULL;
	if (task->work != NULL && !is_done)
		TAILQ_INSERT_HEAD(&scan->queue, task->work, link);
	else
		scan_free_work(task->work);
	fragment_release(task->extended);
	extent_clear(&task->extent);
	buffer_free(&task->wanted);
	*task = (Task){0};
}

void
scan_task_give_up(Scan *scan, Task *task)
{
	pthread_mutex_lock(&resident_lock);
	end_task(scan, task, false);
	pthread_mutex_unlock(&resident_lock);
}

/* Returns the resident fragment that the work is to complete, or NULL. */
static Fragment *
fragment_to_fill(const Scan *scan, const Work *work)
{
	return work->kind == WORK_FILL ? resident_segment(scan->table, work->first)->body : work->tail;
}

/* Has another scan done the work since it was queued, or dropped its tail? */
static bool
is_needless(const Scan *scan, const Work *work)
{
	return scan_is_served_by(scan, fragment_to_fill(scan, work)) ||
		   (work->tail != NULL && !work->tail->is_resident);
}

/* Makes a task of some queued work, or of as much of it as one task may have. */
static void
start_task(Scan *scan, Task *task, Work *work)
{
	static const ProtoTaskKind kinds[] = {
		[WORK_STREAM] = PROTO_TASK_STREAM, [WORK_FETCH] = PROTO_TASK_FETCH,
		[WORK_FILL] = PROTO_TASK_LOAD,	   [WORK_FILL_TAIL] = PROTO_TASK_EXTEND,
		[WORK_REFRESH] = PROTO_TASK_TAIL,  [WORK_RELOAD] = PROTO_TASK_LOAD};
	uint32_t most = MIN(scan->task_pages, STREAM_TASK_PAGES);
	bool *is_loading = loading_mark(scan, work);

	if (scan->mode == PROTO_SCAN_READ && work->count > most)
	{
		work->first += most;
		work->count -= most;
		work = scan_add_work(scan, work->kind, work->first - most, most);
	}
	TAILQ_REMOVE(&scan->queue, work, link);
	if (is_loading != NULL)
		*is_loading = true;
	scan->tasks_out++;

	task->work = work;
	task->extended = fragment_retain(fragment_to_fill(scan, work));
	task->kind = task->extended != NULL ? PROTO_TASK_EXTEND : kinds[work->kind];
	for (uint32_t i = 0; i < scan->ncolumns; i++)
		*buffer_push(&task->wanted, uint8_t) =
			task->extended == NULL ||
			extent_column(&task->extended->extent, scan->slots[i]) == NULL;
}

/*
 * Finds the loader a task, if any is left.  Returns false if all that is left is
 * being decoded by other queries; with "patient" false that is given up instead.
 */
static bool
find_task(Scan *scan, Task *task, bool patient)
{
	Work *next;

	for (Work *work = TAILQ_FIRST(&scan->queue); work != NULL; work = next)
	{
		const bool *is_loading = loading_mark(scan, work);
		bool taken = is_loading != NULL && *is_loading;

		next = TAILQ_NEXT(work, link);
		if (!taken && !is_needless(scan, work))
		{
			start_task(scan, task, work);
			return true;
		}
		if (taken && patient)
			continue;
		TAILQ_REMOVE(&scan->queue, work, link);
		scan_free_work(work);
	}
	return TAILQ_EMPTY(&scan->queue);
}

/* All that this reads is fixed while the task lasts, so it needs no lock. */
static void
describe_task(const Scan *scan, const Task *task, Buffer *reply)
{
	const Work *work = task->work;
	ProtoTask described = {.kind = task->kind};
	TidList tids = {0};

	if (task->kind == PROTO_TASK_STREAM)
		described = (ProtoTask){task->kind, work->first, work->count, 0};
	else if (task->kind == PROTO_TASK_LOAD)
		described = (ProtoTask){task->kind, work->first * PROTO_SEGMENT_PAGES, work->count, 0};
	else if (task->kind == PROTO_TASK_EXTEND)
		tids = (TidList){task->extended->ranges, task->extended->nranges};
	else if (task->kind != PROTO_TASK_NONE)
		tids = (TidList){tids_in_buffer(&scan->changes).ranges + work->first, work->count};
	described.nranges = tids.count;
	*message_add_one(reply, ProtoTask) = described;
	buffer_append(reply, tids.ranges, tids.count * sizeof(ProtoTids));
	if (task->wanted.length > 0)
		memcpy(message_add(reply, scan->ncolumns), task->wanted.data, scan->ncolumns);
}

void
scan_task_next(Scan *scan, Task *task, const _Atomic bool *cancelled, Buffer *reply)
{
	struct timespec deadline = base_deadline(PATIENCE_NS);
	bool patient = true;

	pthread_mutex_lock(&resident_lock);
	end_task(scan, task, false);
	while (!*cancelled && !scan_must_run(scan) && !find_task(scan, task, patient))
		patient = pthread_cond_clockwait(&segment_released, &resident_lock, CLOCK_MONOTONIC,
										 &deadline) != ETIMEDOUT;
	pthread_mutex_unlock(&resident_lock);
	describe_task(scan, task, reply);
}

/*
 * A scan that loads or refreshes gives up.  One that reads runs its extents so far, and if
 * that would free nothing, makes its later tasks smaller.
 */
static ProtoStatus
fail_for_room(Scan *scan, Task *task)
{
	ProtoStatus status = PROTO_NO_ROOM;

	pthread_mutex_lock(&resident_lock);
	if (scan->mode != PROTO_SCAN_READ)
		scan_load_stop(scan);
	else if (scan->extents.private_bytes == 0 && !scan->out_of_room)
	{
		if (scan->task_pages == 1)
			status = PROTO_TROUBLE;
		scan->task_pages = MAX(scan->task_pages / 4, 1);
	}
	scan->out_of_room = scan->mode == PROTO_SCAN_READ;
	end_task(scan, task, scan->mode != PROTO_SCAN_READ);
	pthread_mutex_unlock(&resident_lock);
	return status;
}

/* A scan spares what its query has used, until it finds no room even for small tasks. */
static uint64_t
spare_since(const Scan *scan)
{
	return scan->task_pages > SMALL_TASK_PAGES ? scan->query_begun_ns : MEMORY_SPARE_NOTHING;
}

ProtoStatus
scan_task_column(Scan *scan, Task *task, const ProtoColumnPiece *piece, const char *staging)
{
	Extent *extent = &task->extent;
	ExtentColumn *column;

	if (piece->column >= scan->ncolumns || !column_form_is_valid(&piece->form) ||
		piece->staged_at > PROTO_STAGING_BYTES ||
		piece->bytes > PROTO_STAGING_BYTES - piece->staged_at ||
		(extent->columns.length > 0 && extent->nrows != piece->form.nrows))
		return message_malformed();

	/* The loader hears of a lack of room at its next PROTO_TASK_SYNC or PROTO_TASK_DONE. */
	if (task->refused)
		return PROTO_OK;

	extent->nrows = piece->form.nrows;
	column = extent_column(extent, piece->column);
	if (column == NULL)
		column = scan->mode == PROTO_SCAN_READ
					 ? extent_allocate_column(&piece->form, TIER_DEVICE, spare_since(scan))
					 : placement_allocate_column(&piece->form, spare_since(scan));
	task->refused = column == NULL;
	if (column == NULL)
		return PROTO_OK;
	extent_set_column(extent, piece->column, column);
	if (piece->offset > column->memory.bytes || piece->bytes > column->memory.bytes - piece->offset)
		return message_malformed();

	extent_fill_column(column, piece->offset, (Bytes){staging + piece->staged_at, piece->bytes});
	return PROTO_OK;
}

ProtoStatus
scan_task_sync(Scan *scan, Task *task)
{
	if (!device->wait())
		return PROTO_TROUBLE;
	return task->refused ? fail_for_room(scan, task) : PROTO_OK;
}

/* Has the loader sent each wanted column, with that many rows? */
static bool
is_complete(const Scan *scan, const Task *task, uint32_t nrows)
{
	if (nrows > COLUMN_MAX_ROWS || (task->work == NULL && scan->mode != PROTO_SCAN_READ) ||
		(task->extended != NULL && task->extended->extent.nrows != nrows))
		return false;
	if (nrows == 0 && task->kind != PROTO_TASK_LOAD && task->kind != PROTO_TASK_EXTEND)
		return true;
	for (uint32_t i = 0; i < scan->ncolumns; i++)
		if ((task->work == NULL || task->wanted.data[i]) &&
			(extent_column(&task->extent, i) == NULL || task->extent.nrows != nrows))
			return false;
	return true;
}

/* Returns the fragment of a load's or a tail's rows, or NULL if their addresses are wrong. */
static Fragment *
create_fragment(const Scan *scan, const Task *task, TidList tids, uint32_t nrows)
{
	for (uint32_t i = 0; i < tids.count; i++)
	{
		ProtoTids range = tids.ranges[i];

		if (task->kind == PROTO_TASK_TAIL
				? !tids_are_valid(range, scan->nsegments)
				: !tids_are_valid(range, UINT32_MAX) || tids_segment(range) != task->work->first)
			return NULL;
	}
	return fragment_create(tids, nrows);
}

/* Adds rows that are for this query alone to its extents. */
static void
gather_rows(Scan *scan, const Task *task, uint32_t nrows)
{
	if (task->kind == PROTO_TASK_STREAM)
		scan->report.pages_streamed += task->work->count;
	if (task->kind == PROTO_TASK_FETCH)
		scan->report.rows_fetched += nrows;
	if (nrows == 0)
		return;
	scan->extents.private_bytes += extent_bytes(&task->extent);
	extent_list_add_rows(&scan->extents,
						 extent_list_add(&scan->extents, &task->extent, NULL, scan->ncolumns), 0,
						 nrows, NULL);
}

static void
finish_task(Scan *scan, Task *task, Fragment *created, uint32_t nrows)
{
	const Work *work = task->work;

	if (task->kind == PROTO_TASK_EXTEND)
		scan_load_keep_columns(scan, work, task->extended, &task->extent);
	else if (task->kind == PROTO_TASK_TAIL)
		refresh_apply(scan, nrows > 0 ? created : NULL, &task->extent);
	else if (task->kind != PROTO_TASK_LOAD)
		gather_rows(scan, task, nrows);
	else if (work->kind == WORK_FILL || refresh_may_compact(scan, work->first))
		scan_load_keep_segment(scan, work->first, created, &task->extent);
	fragment_release(created);
	end_task(scan, task, true);
}

ProtoStatus
scan_task_done(Scan *scan, Task *task, Bytes request)
{
	const ProtoTaskDone *done = message_take_one(&request, ProtoTaskDone);
	TidList tids = {message_take(&request, done->nranges * sizeof(ProtoTids)), done->nranges};
	ProtoStatus status = scan_task_sync(scan, task);
	Fragment *created = NULL;

	if (status != PROTO_OK)
		return status;
	if (tids.ranges == NULL || !is_complete(scan, task, done->nrows))
		return message_malformed();
	if ((task->kind == PROTO_TASK_LOAD || task->kind == PROTO_TASK_TAIL) &&
		(created = create_fragment(scan, task, tids, done->nrows)) == NULL)
		return message_malformed();

	pthread_mutex_lock(&resident_lock);
	finish_task(scan, task, created, done->nrows);
	pthread_mutex_unlock(&resident_lock);
	return PROTO_OK;
}
