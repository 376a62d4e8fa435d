/*
 * sort.c
 *	  Sorting 64-bit keys with row numbers on the device.
 *
 * A device that has CUB does a radix sort.  Any other, such as the host, does the merge sort
 * of cuda/sort.cuh, in which each launch doubles the length of the sorted stretches.  Both move
 * the keys back and forth between two buffers.
 */
#include "service/run/sort.h"

/*
 * A merge sort of this many keys waits for each launch, so that it can be cancelled between
 * them.
 */
#define LONG_SORT_KEYS (1 << 20)

/* These two set "sorted" to the buffer that has the result. */
static bool
radix_sort(GjKeyedRows items, GjKeyedRows scratch, uint32_t count, int bits, GjKeyedRows *sorted)
{
	DevicePrimitive sort = {.kind = DEVICE_SORT,
							.count = count,
							.keys = {items.keys, scratch.keys},
							.rows = {items.rows, scratch.rows},
							.key_bits = bits};
	bool ok = workspace_run_primitive(&sort);

	*sorted = sort.result == 0 ? items : scratch;
	return ok;
}

static bool
merge_sort(Workspace *workspace, GjMergeSort sort, GjKeyedRows *sorted)
{
	DeviceLaunch merge;

	if (!workspace_prepare(workspace, program_common(), "gj_sort_merge", 0, &merge))
		return false;
	for (uint32_t length = 1; length < sort.count; length *= 2)
	{
		workspace_launch(&merge, sort.count, &sort, length);
		if (sort.count >= LONG_SORT_KEYS && !workspace_await_report(workspace))
			return false;
		sort = (GjMergeSort){.from = sort.to, .to = sort.from, .count = sort.count};
	}
	*sorted = sort.from;
	return true;
}

bool
sort_keys(Workspace *workspace, GjKeyedRows items, GjKeyedRows scratch, uint32_t count, int bits)
{
	GjMergeSort merge = {.from = items, .to = scratch, .count = count};
	GjKeyedRows sorted;

	if (device->run_primitive != NULL ? !radix_sort(items, scratch, count, bits, &sorted)
									  : !merge_sort(workspace, merge, &sorted))
		return false;
	if (sorted.keys != items.keys)
	{
		device->copy(items.keys, sorted.keys, count * sizeof(gj_u64));
		device->copy(items.rows, sorted.rows, count * sizeof(gj_u32));
	}
	return true;
}
