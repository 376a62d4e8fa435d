/* The store: what is evicted, what is pinned, and how memory is counted. */
#include "unit.h"

#include "service/store/host_memory.h"
#include "service/store/rebalance.h"

#define KB UINT64_C(1024)

/* Each segment here has rows on its first page only, and each of its columns takes this much. */
#define PART (64 * KB)
#define PART_ROWS (PART / 4 - 5)

/* Twelve parts may be resident. */
#define LIMIT (16 * PART)

#define PATH ((Bytes){"/dev/null/file", 14})

#define SESSION unit_session(0)
#define OTHER_SESSION unit_session(1)

static void
call(Session *session, ProtoRequest request)
{
	CHECK_EQUAL(unit_call(session, request), PROTO_OK);
}

/* Begins a query with the dictionary of that name. */
static void
begin(Session *session, const char *dictionary)
{
	device_info.memory_limit = LIMIT;
	unit_add(ProtoQuery, .ndictionaries = 1);
	message_add_string(&unit_request, (Bytes){dictionary, strlen(dictionary)});
	call(session, PROTO_QUERY_BEGIN);
}

/* Does one task as a loader would.  Returns false if there was none. */
static bool
do_task(Session *session)
{
	ProtoTask task;

	call(session, PROTO_TASK_NEXT);
	task = unit_replied(ProtoTask);
	if (task.kind == PROTO_TASK_NONE)
		return false;
	unit_add(ProtoColumnPiece, .form = {{-5, INT32_MAX}, PART_ROWS, .bits = 32}, .bytes = PART);
	memset(session->workspace.staging, 1 + task.first_page / PROTO_SEGMENT_PAGES, PART);
	call(session, PROTO_TASK_COLUMN);
	unit_add(ProtoTaskDone, .nrows = PART_ROWS, .nranges = 1);
	unit_add(ProtoTids, task.first_page, 1, PART_ROWS);
	return unit_call(session, PROTO_TASK_DONE) == PROTO_OK;
}

/* Opens a scan of one of a table's columns.  Snapshots are named by one letter. */
static void
open_column_scan(Session *session, uint32_t table, int32_t attnum, uint32_t nsegments,
				 ProtoScanMode mode, const char *snapshot)
{
	unit_add(ProtoScan, {1, table}, nsegments * PROTO_SEGMENT_PAGES, 1, mode);
	message_add_string(&unit_request, PATH);
	unit_add(ProtoScanColumn, attnum, 0);
	message_add_string(&unit_request, (Bytes){0});
	message_add_string(&unit_request, (Bytes){0});
	message_add_string(&unit_request, (Bytes){snapshot, 1});
	call(session, PROTO_SCAN_OPEN);
}

static void
open_scan_under(Session *session, uint32_t table, uint32_t nsegments, ProtoScanMode mode,
				const char *snapshot)
{
	open_column_scan(session, table, 1, nsegments, mode, snapshot);
}

static void
open_scan(Session *session, uint32_t table, uint32_t nsegments, ProtoScanMode mode)
{
	open_scan_under(session, table, nsegments, mode, "a");
}

/* Loads a table as far as it fits, and returns how many of its segments were resident already. */
static uint64_t
scan(Session *session, uint32_t table, uint32_t nsegments)
{
	uint64_t missing = 0;

	open_scan(session, table, nsegments, PROTO_SCAN_LOAD);
	for (const Work *work = TAILQ_FIRST(&session->scan->queue); work != NULL;
		 work = TAILQ_NEXT(work, link))
		missing++;
	while (do_task(session))
		continue;
	call(session, PROTO_SCAN_CLOSE);
	return nsegments - missing;
}

/* The same, as a query of its own. */
static uint64_t
query(uint32_t table, uint32_t nsegments)
{
	uint64_t resident;

	begin(SESSION, "d");
	resident = scan(SESSION, table, nsegments);
	call(SESSION, PROTO_QUERY_END);
	return resident;
}

static uint64_t
parts_in(Tier tier, uint32_t table)
{
	uint64_t bytes = 0;

	unit_add(ProtoRelation, 1);
	call(unit_session(2), PROTO_RESIDENT);
	for (size_t i = 0; i < buffer_count(&unit_reply, ProtoResident); i++)
		if (buffer_items(&unit_reply, ProtoResident)[i].relation == table)
			bytes += tier == TIER_HOST ? buffer_items(&unit_reply, ProtoResident)[i].host_bytes
									   : buffer_items(&unit_reply, ProtoResident)[i].bytes;
	return bytes / PART;
}

static uint64_t
resident_parts(uint32_t table)
{
	return parts_in(TIER_DEVICE, table);
}

/* Reads a table in so many queries.  Returns the resident segments that have what was sent. */
static uint64_t
read_table(uint32_t table, uint32_t nsegments, int times)
{
	uint64_t intact = 0;

	for (; times > 0; times--)
	{
		ExtentList extents;

		begin(SESSION, "d");
		open_scan(SESSION, table, nsegments, PROTO_SCAN_READ);
		unit_add(ProtoChanges, 0);
		message_add(&unit_request, nsegments);
		call(SESSION, PROTO_SCAN_CHANGES);
		extents = scan_take_extents(SESSION->scan);
		extent_list_skip(&extents, 1, &(Buffer){0}, &(ProtoReads){0});
		intact = 0;
		for (size_t i = 0; i < extent_list_count_columns(&extents); i++)
			intact +=
				((uint8_t *) extent_list_column(&extents, i)->memory.address)[PART - 1] == 1 + i;
		extent_list_free(&extents);
		call(SESSION, PROTO_QUERY_END);
	}
	return intact;
}

/* Gives the host tier room for so many parts. */
static void
allow_host_parts(uint64_t count)
{
	host_memory_set_limit(count * PART + MEMORY_GRANULE);
}

/* Adds so many new strings of a kilobyte to the session's dictionary. */
static ProtoStatus
intern(Session *session, uint32_t count)
{
	static uint64_t string[KB / 8];

	unit_add(ProtoStrings, .count = count);
	for (; count > 0; count--, string[0]++)
		message_add_string(&unit_request, (Bytes){(const char *) string, sizeof(string)});
	return unit_call(session, PROTO_DICTIONARY_INTERN);
}

/* Makes a table resident, with a dictionary of so many kilobytes. */
static void
load_text(uint32_t table, const char *dictionary, uint32_t kilobytes)
{
	begin(SESSION, dictionary);
	CHECK_EQUAL(intern(SESSION, kilobytes), PROTO_OK);
	scan(SESSION, table, 1);
}

TEST(memory_is_counted_and_never_passes_its_limit)
{
	Memory first;
	Memory second;

	device_info.memory_limit = LIMIT;
	Assert(memory_allocate(&first, 1));
	CHECK_EQUAL(memory_used(), 512);
	Assert(!memory_allocate(&second, LIMIT));
	Assert(memory_grow(&first, LIMIT - 512, 1));
	Assert(!memory_grow(&first, LIMIT, 1));
	CHECK_EQUAL(memory_available(), 512);
	memory_release(&first);
	CHECK_EQUAL(memory_used(), 0);
	CHECK_EQUAL(memory_peak(), LIMIT);
}

TEST(an_extent_keeps_its_encoding_and_range)
{
	const ExtentColumn *column;

	begin(SESSION, "d");
	open_scan(SESSION, 1, 1, PROTO_SCAN_LOAD);
	do_task(SESSION);
	CHECK_EQUAL(resident_segment(SESSION->scan->table, 0)->body->extent.nrows, PART_ROWS);
	column = extent_column(&resident_segment(SESSION->scan->table, 0)->body->extent, 0);
	Assert(column->range.least == -5 && column->range.greatest == INT32_MAX);
	Assert(column->encoding.base == -5 && column->encoding.bits == 32);
	Assert(column->encoding.cells == column->memory.address && column->encoding.nulls == 0);
}

TEST(the_least_recently_used_column_is_evicted_first)
{
	query(1, 5);
	query(2, 5);
	CHECK_EQUAL(query(1, 5), 5);
	query(3, 5);
	CHECK_EQUAL(resident_parts(1), 5);
	CHECK_EQUAL(resident_parts(2), 2);
	CHECK_EQUAL(resident_parts(3), 5);
	CHECK_EQUAL(placement_evictions(), 3);
	CHECK_EQUAL(resident_bytes(TIER_DEVICE), 12 * PART);
	CHECK_EQUAL(memory_used(), 12 * PART);
}

TEST(a_table_that_does_not_fit_keeps_a_part)
{
	CHECK_EQUAL(query(1, 30), 0);
	CHECK_EQUAL(query(1, 30), 12);
	CHECK_EQUAL(placement_evictions(), 0);
}

TEST(partitions_that_do_not_fit_keep_a_part)
{
	for (int run = 0; run < 3; run++)
	{
		uint64_t resident = 0;

		begin(SESSION, "d");
		for (uint32_t partition = 1; partition <= 6; partition++)
			resident += scan(SESSION, partition, 5);
		CHECK_EQUAL(resident, run == 0 ? 0 : 12);
	}
	CHECK_EQUAL(placement_evictions(), 0);
}

TEST(a_load_fills_the_device_and_then_the_host_tier)
{
	allow_host_parts(10);
	query(1, 30);
	CHECK_EQUAL(parts_in(TIER_DEVICE, 1), 12);
	CHECK_EQUAL(parts_in(TIER_HOST, 1), 10);
	CHECK_EQUAL(read_table(1, 30, 1), 22);
	CHECK_EQUAL(placement_evictions(), 0);
	CHECK_EQUAL(resident_evict((ProtoRelation){1, 1}), 22 * PART);
	host_memory_trim();
	CHECK_EQUAL(host_memory_used(), 0);
}

TEST(columns_make_way_for_working_memory_by_moving_to_the_host_tier)
{
	Memory memory;

	allow_host_parts(10);
	query(1, 6);
	query(2, 6);
	read_table(1, 6, 2);
	read_table(2, 6, 1);
	Assert(memory_allocate(&memory, 8 * PART));
	CHECK_EQUAL(parts_in(TIER_HOST, 1), 0);
	CHECK_EQUAL(parts_in(TIER_HOST, 2), 4);
	CHECK_EQUAL(read_table(2, 6, 1), 6);
	memory_release(&memory);
}

TEST(a_hot_table_displaces_a_later_scan_from_a_full_host_tier)
{
	Memory memory;

	allow_host_parts(10);
	query(1, 12);
	read_table(1, 12, 3);
	query(2, 10);
	read_table(2, 10, 1);
	Assert(memory_allocate(&memory, 10 * PART));
	CHECK_EQUAL(parts_in(TIER_HOST, 2), 4);

	/* Three more parts make way for the copies. */
	CHECK_EQUAL(read_table(1, 12, 1), 12);
	CHECK_EQUAL(parts_in(TIER_HOST, 2), 1);
	memory_release(&memory);
}

/* Of the only table. */
static ExtentColumn *
part_of_segment(uint32_t number)
{
	return extent_column(&resident_segment(resident_first_table(), number)->body->extent, 0);
}

TEST(the_coldest_parts_of_a_column_move_first_and_of_equals_the_last)
{
	static const uint32_t order[] = {10, 8, 4, 2, 0, 9, 7, 3, 1, 5, 11, 6};
	Memory memory[lengthof(order) + 1];

	allow_host_parts(12);
	query(1, 12);
	for (uint32_t number = 1; number < 12; number += 2)
		heat_set(&part_of_segment(number)->heat, (number == 5 ? 4 : 2) * HEAT_OF_READ,
				 heat_period());
	Assert(memory_allocate(&memory[lengthof(order)], 4 * PART));
	for (size_t i = 0; i < lengthof(order); i++)
	{
		Assert(memory_allocate(&memory[i], PART));
		CHECK_EQUAL(part_of_segment(order[i])->tier, TIER_HOST);

		/* Two parts become hot after the search has begun. */
		heat_set(&part_of_segment(11)->heat, 8 * HEAT_OF_READ, heat_period());
		heat_set(&part_of_segment(6)->heat, 16 * HEAT_OF_READ, heat_period());
	}
	for (size_t i = 0; i < lengthof(memory); i++)
		memory_release(&memory[i]);
}

TEST(an_extent_in_the_host_tier_is_streamed_if_the_device_has_no_room_for_it)
{
	Memory memory;

	allow_host_parts(10);
	query(1, 4);
	Assert(memory_allocate(&memory, LIMIT - PART));
	CHECK_EQUAL(parts_in(TIER_HOST, 1), 3);
	CHECK_EQUAL(read_table(1, 4, 1), 0);
	memory_release(&memory);
	CHECK_EQUAL(read_table(1, 4, 1), 4);
}

TEST(one_large_scan_moves_nothing_but_a_hotter_table_takes_the_device)
{
	allow_host_parts(30);
	query(1, 12);
	read_table(1, 12, 2);
	query(2, 8);
	read_table(2, 8, 4);
	rebalance_tiers();
	CHECK_EQUAL(parts_in(TIER_DEVICE, 1), 12);

	read_table(2, 8, 1);
	rebalance_tiers();
	CHECK_EQUAL(parts_in(TIER_DEVICE, 1), 4);
	CHECK_EQUAL(parts_in(TIER_DEVICE, 2), 8);
	CHECK_EQUAL(read_table(1, 12, 1) + read_table(2, 8, 1), 20);
}

TEST(room_on_the_device_is_filled_from_the_host_tier)
{
	allow_host_parts(30);
	query(1, 10);
	query(2, 8);
	resident_evict((ProtoRelation){1, 1});
	rebalance_tiers();
	CHECK_EQUAL(parts_in(TIER_DEVICE, 2), 8);
	CHECK_EQUAL(read_table(2, 8, 1), 8);
}

TEST(a_load_spares_a_hot_table_for_as_long_as_that_is_in_use)
{
	query(1, 12);
	for (int i = 0; i < 2 * RESIDENT_LOADS; i++)
	{
		read_table(1, 12, 2);
		query(2, 8);
	}
	for (int i = 2; i < RESIDENT_LOADS; i++)
		query(2, 8);
	CHECK_EQUAL(resident_parts(2), 0);
	query(2, 8);
	CHECK_EQUAL(resident_parts(2), 8);
}

TEST(a_shortage_of_host_memory_costs_the_coldest_columns_there)
{
	allow_host_parts(30);
	query(1, 12);
	query(2, 5);
	query(3, 5);
	read_table(2, 5, 1);
	placement_free_host(7 * PART);
	CHECK_EQUAL(parts_in(TIER_DEVICE, 1), 12);
	CHECK_EQUAL(parts_in(TIER_HOST, 2), 3);
	CHECK_EQUAL(parts_in(TIER_HOST, 3), 0);
}

TEST(host_memory_is_used_again_whatever_the_order_of_its_release)
{
	Memory parts[8];
	Memory whole;

	allow_host_parts(lengthof(parts));
	for (size_t i = 0; i < lengthof(parts); i++)
		Assert(host_memory_allocate(&parts[i], PART));
	Assert(!host_memory_allocate(&whole, 1));
	for (size_t i = 0; i < lengthof(parts); i++)
		host_memory_release(&parts[i * 3 % lengthof(parts)]);
	Assert(host_memory_allocate(&whole, lengthof(parts) * PART));
}

TEST(a_column_that_is_being_scanned_is_neither_available_nor_evicted)
{
	Memory memory;

	query(1, 8);
	query(2, 4);
	CHECK_EQUAL(memory_available(), LIMIT);
	begin(OTHER_SESSION, "d");
	open_scan(OTHER_SESSION, 1, 8, PROTO_SCAN_READ);
	CHECK_EQUAL(memory_available(), 8 * PART);
	Assert(!memory_allocate(&memory, 9 * PART));
	CHECK_EQUAL(placement_evictions(), 0);
	Assert(memory_allocate(&memory, 8 * PART));
	CHECK_EQUAL(resident_parts(1), 8);
	CHECK_EQUAL(resident_parts(2), 0);
	memory_release(&memory);
	call(OTHER_SESSION, PROTO_QUERY_END);
	CHECK_EQUAL(memory_available(), LIMIT);
}

TEST(a_query_keeps_what_it_reads_though_the_table_is_evicted)
{
	query(1, 8);
	begin(SESSION, "d");
	open_scan(SESSION, 1, 8, PROTO_SCAN_READ);
	CHECK_EQUAL(resident_evict((ProtoRelation){1, 1}), 8 * PART);
	CHECK_EQUAL(resident_bytes(TIER_DEVICE), 0);
	CHECK_EQUAL(memory_used(), 8 * PART);
	call(SESSION, PROTO_QUERY_END);
	CHECK_EQUAL(memory_used(), 0);
	CHECK_EQUAL(memory_available(), LIMIT);
}

/* Sends the one change of a table of one segment. */
static void
send_change(Session *session, ProtoTids tids)
{
	unit_add(ProtoChanges, .nranges = tids.count > 0);
	unit_add(uint8_t, PROTO_VERDICT_USE);
	unit_add(ProtoTids, tids.block, tids.first, tids.count);
	call(session, PROTO_SCAN_CHANGES);
}

/* Ends a refresh that has been opened: the rows at those addresses are replaced by new ones. */
static void
finish_refresh(Session *session, ProtoTids tids)
{
	uint32_t nrows = 0;
	TidList wanted;

	send_change(session, tids);
	call(session, PROTO_TASK_NEXT);
	CHECK_EQUAL(unit_replied(ProtoTask).kind, PROTO_TASK_TAIL);
	wanted = tids_in_buffer(&session->scan->changes);
	for (uint32_t i = 0; i < wanted.count; i++)
		nrows += wanted.ranges[i].count;
	unit_add(ProtoColumnPiece, .form = {.nrows = nrows, .bits = 8}, .bytes = nrows);
	call(session, PROTO_TASK_COLUMN);
	unit_add(ProtoTaskDone, nrows, wanted.count);
	buffer_append(&unit_request, wanted.ranges, wanted.count * sizeof(ProtoTids));
	call(session, PROTO_TASK_DONE);
	call(session, PROTO_SCAN_CLOSE);
}

static void
refresh(Session *session, ProtoTids tids)
{
	open_scan_under(session, 1, 1, PROTO_SCAN_REFRESH, "r");
	finish_refresh(session, tids);
}

/* Counts the rows that a kernel would scan, by the spans and masks of the open scan. */
static uint64_t
scanned_rows(const Session *session)
{
	const ExtentList *extents = &session->scan->extents;
	const GjSpan *spans = buffer_items(&extents->spans, GjSpan);
	uint64_t count = 0;

	for (uint64_t position = extents->nrows, i = buffer_count(&extents->spans, GjSpan); i-- > 0;
		 position = spans[i].position)
		for (uint64_t row = spans[i].row; row < spans[i].row + position - spans[i].position; row++)
			count += spans[i].dead == NULL || !(spans[i].dead[row / 32] >> row % 32 & 1);
	return count;
}

TEST(an_unchanged_segment_is_one_span_without_a_mask)
{
	query(1, 1);
	begin(SESSION, "d");
	open_scan(SESSION, 1, 1, PROTO_SCAN_READ);
	send_change(SESSION, (ProtoTids){0});
	CHECK_EQUAL(unit_replied(ProtoBacklog).tasks_left, false);
	CHECK_EQUAL(buffer_count(&SESSION->scan->extents.spans, GjSpan), 1);
	Assert(buffer_items(&SESSION->scan->extents.spans, GjSpan)->dead == NULL);
}

TEST(a_scan_is_not_affected_by_refreshes_after_it_has_opened)
{
	query(1, 1);
	begin(SESSION, "d");
	refresh(SESSION, (ProtoTids){0, 1, 10});
	begin(OTHER_SESSION, "d");
	open_scan(OTHER_SESSION, 1, 1, PROTO_SCAN_READ);

	/* This replaces the segment's mask, and merges the tail that the scan holds. */
	refresh(SESSION, (ProtoTids){0, 100, 50});
	refresh(SESSION, (ProtoTids){0, 200, 50});
	send_change(OTHER_SESSION, (ProtoTids){0, 9, 4});
	CHECK_EQUAL(scanned_rows(OTHER_SESSION), PART_ROWS - 4);

	open_scan(OTHER_SESSION, 1, 1, PROTO_SCAN_READ);
	send_change(OTHER_SESSION, (ProtoTids){0});
	CHECK_EQUAL(scanned_rows(OTHER_SESSION), PART_ROWS);
	CHECK_EQUAL(unit_replied(ProtoBacklog).nrows, PART_ROWS);
	call(OTHER_SESSION, PROTO_QUERY_END);
	resident_evict((ProtoRelation){1, 1});
	CHECK_EQUAL(memory_used(), 0);
}

TEST(a_refresh_leaves_alone_a_segment_that_was_replaced_meanwhile)
{
	const Segment *segment;

	query(1, 1);
	begin(OTHER_SESSION, "d");
	open_scan_under(OTHER_SESSION, 1, 1, PROTO_SCAN_REFRESH, "r");
	segment = resident_segment(OTHER_SESSION->scan->table, 0);
	resident_evict((ProtoRelation){1, 1});
	query(1, 1);
	finish_refresh(OTHER_SESSION, (ProtoTids){0, 1, 10});
	CHECK_EQUAL(segment->body->ndead + segment->tail_rows, 0);
	CHECK_EQUAL(segment->snapshots, 1);
	CHECK_EQUAL(resident_bytes(TIER_DEVICE), PART);
}

TEST(of_two_refreshes_at_once_only_the_first_counts)
{
	const Segment *segment;

	query(1, 1);
	begin(SESSION, "d");
	begin(OTHER_SESSION, "d");
	open_scan_under(OTHER_SESSION, 1, 1, PROTO_SCAN_REFRESH, "s");
	segment = resident_segment(OTHER_SESSION->scan->table, 0);
	refresh(SESSION, (ProtoTids){0, 1, 2});
	finish_refresh(OTHER_SESSION, (ProtoTids){0, 100, 10});
	CHECK_EQUAL(segment->body->ndead, 2);
	CHECK_EQUAL(segment->tail_rows, 2);
}

/* Begins the refresher's turn with the only table. */
static void
list_recipes(Session *session)
{
	unit_add(ProtoRelation, 1, 1);
	message_add_string(&unit_request, PATH);
	call(session, PROTO_RECIPES);
}

/* Ends that turn by loading the first column again.  Returns true if the service kept that. */
static bool
compact(Session *session)
{
	begin(session, "d");
	open_scan_under(session, 1, 1, PROTO_SCAN_REFRESH, "r");
	unit_add(ProtoChanges, 0);
	unit_add(uint8_t, PROTO_VERDICT_RELOAD);
	call(session, PROTO_SCAN_CHANGES);
	Assert(do_task(session));
	call(session, PROTO_SCAN_CLOSE);
	return unit_replied(ProtoScanReport).pages_loaded > 0;
}

TEST(a_compaction_does_not_lose_a_column_that_a_query_loads_meanwhile)
{
	query(1, 1);
	list_recipes(OTHER_SESSION);
	Assert(compact(OTHER_SESSION));

	list_recipes(OTHER_SESSION);
	begin(SESSION, "d");
	open_column_scan(SESSION, 1, 2, 1, PROTO_SCAN_LOAD, "a");
	call(SESSION, PROTO_TASK_NEXT);
	Assert(!compact(OTHER_SESSION));
	unit_add(ProtoColumnPiece, .form = {.nrows = PART_ROWS, .bits = 32}, .bytes = PART);
	call(SESSION, PROTO_TASK_COLUMN);
	unit_add(ProtoTaskDone, .nrows = PART_ROWS);
	call(SESSION, PROTO_TASK_DONE);
	call(SESSION, PROTO_QUERY_END);
	Assert(!compact(OTHER_SESSION));
	CHECK_EQUAL(resident_parts(1), 2);

	/* A refresher leaves out a column on purpose if its attribute has been dropped. */
	list_recipes(OTHER_SESSION);
	Assert(compact(OTHER_SESSION));
	CHECK_EQUAL(resident_parts(1), 1);
}

/* Dictionaries have a megabyte together. */
TEST(a_dictionary_that_overflows_evicts_only_its_own_columns)
{
	load_text(1, "other", 100);
	load_text(2, "growing", 100);
	CHECK_EQUAL(intern(SESSION, 1000), PROTO_TROUBLE);
	CHECK_EQUAL(resident_parts(1), 1);
	CHECK_EQUAL(resident_parts(2), 0);
	load_text(2, "fresh", 800);
}

TEST(a_small_dictionary_takes_the_place_of_the_oldest)
{
	load_text(1, "oldest", 400);
	load_text(2, "newer", 400);
	load_text(3, "newest", 400);
	CHECK_EQUAL(resident_parts(1), 0);
	CHECK_EQUAL(resident_parts(2), 1);
	CHECK_EQUAL(resident_parts(3), 1);
}

TEST(an_idle_mirror_is_evicted_in_its_turn_or_freed_in_time)
{
	Mirror *mirror;
	Memory memory;

	load_text(1, "d", 200);
	mirror = dictionary_mirror(SESSION->query->dictionaries[0]);
	dictionary_free_idle_mirrors(0);
	Assert(memory_available() < LIMIT - 200 * KB);
	dictionary_release_mirror(mirror);
	CHECK_EQUAL(memory_available(), LIMIT);
	dictionary_free_idle_mirrors(100 * NS_PER_SECOND);
	Assert(memory_used() > PART);

	CHECK_EQUAL(scan(SESSION, 1, 1), 1);
	Assert(memory_allocate(&memory, LIMIT - 2 * PART));
	memory_release(&memory);
	CHECK_EQUAL(resident_parts(1), 1);
	CHECK_EQUAL(memory_used(), PART);

	dictionary_release_mirror(dictionary_mirror(SESSION->query->dictionaries[0]));
	dictionary_free_idle_mirrors(0);
	CHECK_EQUAL(memory_used(), PART);
}
