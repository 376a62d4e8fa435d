/*
 * refresh.c
 *	  Moving a table's resident rows forward to a later snapshot.
 *
 * The refresher lists the addresses that have changed, and decodes what its snapshot
 * sees at them.  In one step, the old rows at those addresses then die, the new ones
 * become a tail, and the refresher's snapshot takes the place of the segments' others.
 * A segment that a query has replaced meanwhile is left alone.
 *
 * Tails are merged by treating their rows as changed: they come again in the new tail,
 * and the old ones go once all their rows are dead.  A tail is merged with one of about
 * its own size, so a row is read again only a logarithmic number of times.
 */
#include "service/run/refresh.h"

#include "service/run/scan_load.h"
#include "service/run/scan_view.h"

/* Merging stops at this size, since queries fetch all newer changes themselves while it lasts. */
#define MERGED_TAIL_ROWS 8192

/* Adds the rows of the newest small tails, and of those that are mostly dead, to the changes. */
static void
merge_tails(Scan *scan)
{
	uint64_t nrows = buffer_count(&scan->changes, ProtoTids);
	bool is_newest = true;

	for (uint32_t i = resident_count_tails(scan->table); i-- > 0;)
	{
		const Fragment *tail = resident_tail(scan->table, i);
		uint32_t live = fragment_live_rows(tail);

		is_newest = is_newest && live <= 2 * nrows && nrows + live <= MERGED_TAIL_ROWS;
		if (!is_newest && (tail->ndead <= live || nrows > MERGED_TAIL_ROWS))
			continue;
		fragment_list_live(tail, &scan->changes);
		nrows += live;
	}
}

void
refresh_start(Scan *scan)
{
	if (scan->snapshot == 0)
		return;
	pthread_mutex_lock(&resident_lock);
	if (!scan->keeps_old_rows)
		merge_tails(scan);
	pthread_mutex_unlock(&resident_lock);
	scan_view_sort_changes(scan);

	pthread_mutex_lock(&resident_lock);
	if (scan->changes.length > 0)
		scan_add_work(scan, WORK_REFRESH, 0, tids_in_buffer(&scan->changes).count);
	else
		refresh_apply(scan, NULL, NULL);
	for (uint32_t number = 0; number < scan->nsegments; number++)
		if (scan_view(scan, number)->verdict == PROTO_VERDICT_RELOAD)
			scan_add_work(scan, WORK_RELOAD, number, scan_segment_pages(scan, number));
	pthread_mutex_unlock(&resident_lock);
}

static bool
applies_to(const Scan *scan, uint32_t number)
{
	return number < scan->nsegments && scan_view(scan, number)->verdict == PROTO_VERDICT_USE &&
		   scan_segment_is_unchanged(scan, number);
}

/* If nothing else can make way for a tail, the table's own last segments do. */
static void
make_room(Scan *scan, Extent *decoded)
{
	uint32_t number = resident_count_segments(scan->table);

	while (!placement_admit(decoded, scan->spared) && number > 0)
		resident_drop_segment(scan->table, --number);
}

static void
add_tail(Scan *scan, Fragment *tail, const Extent *decoded)
{
	for (uint32_t i = 0; i < tail->nranges; i++)
		if (!applies_to(scan, tids_segment(tail->ranges[i])))
			fragment_kill(tail, fragment_rows(tail, i));
	resident_add_tail(scan->table, tail);
	scan_load_put_columns(scan, tail, decoded);
}

void
refresh_apply(Scan *scan, Fragment *tail, Extent *decoded)
{
	ResidentTable *table = scan->table;
	TidList changes = tids_in_buffer(&scan->changes);

	/* The changes were worked out from snapshots that another refresh has since replaced. */
	if (table->refreshes != scan->refreshes)
		return;
	table->refreshes++;

	if (tail != NULL)
		make_room(scan, decoded);
	for (uint32_t i = 0; i < changes.count && !scan->keeps_old_rows; i++)
		if (applies_to(scan, tids_segment(changes.ranges[i])))
			resident_kill(table, changes.ranges[i]);
	if (tail != NULL)
		add_tail(scan, tail, decoded);
	resident_drop_dead_tails(table);

	/* A snapshot that a load has added meanwhile was not compared, so it stays. */
	for (uint32_t number = 0; number < scan->nsegments; number++)
	{
		Segment *segment = resident_segment(table, number);

		if (applies_to(scan, number))
			segment->snapshots =
				(segment->snapshots & ~scan_view(scan, number)->snapshots) | scan->snapshot;
	}
}

bool
refresh_may_compact(const Scan *scan, uint32_t number)
{
	const Segment *segment = resident_segment(scan->table, number);

	if (!scan_segment_is_unchanged(scan, number) || segment->is_loading)
		return false;
	for (uint32_t slot = 0; slot < resident_count_slots(scan->table); slot++)
		if (extent_column(&segment->body->extent, slot) != NULL &&
			!resident_column(scan->table, slot)->is_listed)
			return false;
	return true;
}
