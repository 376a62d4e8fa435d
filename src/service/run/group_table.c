/*
 * group_table.c
 *	  The hash tables of a sink's groups and of its DISTINCT aggregates' values.
 *
 * A table cannot grow: when it is full, the backend starts the stage afresh with a
 * larger one.  Estimates of groups are often far off, so a kernel's later runs with
 * the same estimate are sized by what this run found.  Another constant mostly changes the
 * estimate a little, and then the larger of the two counts.
 */
#include "service/run/group_table.h"

/* A table that is too small fills quickly.  One that is too large is slow to clear and read. */
#define MIN_ENTRIES 1024
#define MAX_FIRST_ENTRIES 1000000
#define GROWTH 4

/* Slot numbers have 32 bits. */
#define MAX_SLOTS ((uint64_t) 1 << 31)

/* Makes a table that "entries" fill at most half, or else the largest that there is room for. */
static ProtoStatus
open_table(HashTable *table, const HashTable *previous, uint64_t entries, size_t slot_bytes)
{
	uint64_t fitting = MIN(memory_available() / 2 / slot_bytes, MAX_SLOTS);
	uint64_t wanted = previous == NULL ? base_power_of_two(2 * entries)
									   : previous->slots * (previous->was_full ? GROWTH : 1);
	uint64_t too_few = previous != NULL && previous->was_full ? previous->slots : 0;

	/* Another query may take the memory that was available a moment ago. */
	for (table->slots = MAX(MIN(wanted, base_power_of_two(fitting + 1) / 2), 1);
		 table->slots > too_few; table->slots /= 2)
		if (memory_allocate_zeroed(&table->memory, table->slots * slot_bytes))
			return PROTO_OK;
	return too_few > 0 ? PROTO_NO_ROOM : PROTO_TROUBLE;
}

ProtoStatus
group_table_open(GroupTable *table, const ProtoStage *spec, Program *program,
				 const ProtoSinkOpen *request, const GroupTable *previous)
{
	uint64_t estimate = request->expected_rows + request->expected_values + 1;
	GroupCounts expected = program_recall_groups(program, request->stage, estimate);
	ProtoStatus status;

	*table = (GroupTable){
		.nkeys = spec->nkeys, .program = program, .stage = request->stage, .estimate = estimate};
	if (expected.estimate != estimate)
	{
		expected.groups = MAX(expected.groups, MIN(request->expected_rows, MAX_FIRST_ENTRIES));
		expected.values = MAX(expected.values, MIN(request->expected_values, MAX_FIRST_ENTRIES));
	}
	status = open_table(&table->groups, request->grow ? &previous->groups : NULL,
						spec->nkeys == 0 ? 0 : MAX(expected.groups, MIN_ENTRIES),
						spec->width * sizeof(gj_u32));
	if (status != PROTO_OK || spec->seen_keys == 0)
		return status;
	return open_table(&table->distinct, request->grow ? &previous->distinct : NULL,
					  MAX(expected.values, MIN_ENTRIES), (spec->seen_keys + 1) * sizeof(gj_u64));
}

void
group_table_free(GroupTable *table)
{
	memory_release(&table->groups.memory);
	memory_release(&table->distinct.memory);
}

bool
group_table_collect(GroupTable *table, uint64_t *slot, RowBuffer *rows, Workspace *workspace)
{
	GjCollect collect = {
		.control = workspace->control.address,
		.slots = table->groups.memory.address,
		.groups = rows->memory.address,
		.begin = *slot,
		.end = MIN(*slot + rows->capacity, table->groups.slots),
		.nkeys = table->nkeys,
		.words = rows->width / 2,
	};
	DeviceLaunch launch;

	*slot = collect.end;
	if (table->nkeys == 0)
	{
		device->copy(collect.groups, collect.slots, row_buffer_bytes(rows, 1));
		rows->count = 1;
	}
	else
	{
		if (!workspace_prepare(workspace, program_common(), "gj_collect_groups", 0, &launch))
			return false;
		workspace_reset_report(workspace);
		workspace_launch(&launch, collect.end - collect.begin, &collect, 0);
		if (!workspace_await_report(workspace))
			return false;
		rows->count = workspace->report->nrows;
	}
	table->groups.entries += rows->count;
	if (*slot == table->groups.slots)
		program_remember_groups(table->program,
								(GroupCounts){table->stage, table->estimate, table->groups.entries,
											  table->distinct.entries});
	return true;
}
