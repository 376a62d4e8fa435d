/*
 * waves.c
 *	  Bringing the columns that a run reads from the host tier to the device, a part at a time.
 *
 * A wave is as many consecutive extents as one buffer has room for.  There are two buffers, each
 * with a lane for its copies, so the next wave arrives while a kernel reads this one.  Extents that
 * are on the device take no room, and go with the wave that they are in.
 *
 * Every column's place in its buffer is fixed beforehand.  So the run's description goes to the
 * device once, and does not have to wait behind the large copies.
 */
#include "service/run/waves.h"

#include "service/device/device.h"
#include "service/store/placement.h"

/* Nothing overlaps the first wave's copy and the last one's kernel, so there should be several. */
#define WANTED_WAVES 8

/* The smallest takes several times as long to copy as a kernel does to start and end. */
#define MIN_WAVE_BYTES ((uint64_t) 4 << 20)
#define MAX_WAVE_BYTES ((uint64_t) 64 << 20)

/* A buffer takes at most one part in so many of the memory that is available. */
#define BUFFER_PARTS 8

typedef struct Wave
{
	uint64_t end;	 /* its last position, plus 1 */
	size_t end_copy; /* likewise */
} Wave;

/* Of the extent whose columns start at "first". */
static uint64_t
host_bytes(const ExtentList *extents, size_t first, uint32_t ncolumns)
{
	uint64_t bytes = 0;

	for (size_t i = first; i < first + ncolumns; i++)
		if (extent_list_column(extents, i)->tier == TIER_HOST)
			bytes += extent_list_column(extents, i)->memory.bytes;
	return bytes;
}

/* With little memory, one buffer must do, and may hold just one extent. */
static bool
open_buffers(Waves *waves, uint64_t total, uint64_t largest)
{
	uint64_t available = memory_available();
	uint64_t bytes = MIN(MAX(total / WANTED_WAVES, MIN_WAVE_BYTES), MAX_WAVE_BYTES);
	bool overlaps;

	bytes = MAX(MIN(MIN(bytes, total), available / BUFFER_PARTS), largest);
	overlaps = bytes < total && WAVES_MAX_BUFFERS * bytes <= placement_copy_room(available);
	for (; waves->nbuffers < (overlaps ? WAVES_MAX_BUFFERS : 1); waves->nbuffers++)
	{
		if (!memory_allocate(&waves->buffers[waves->nbuffers], bytes))
			break;
		if ((waves->lanes[waves->nbuffers] = device->open_lane()) == NULL)
		{
			memory_release(&waves->buffers[waves->nbuffers]);
			break;
		}
	}
	return waves->nbuffers > 0;
}

/* Columns that are neighbours in the host tier become one copy, which the link carries faster. */
static void
add_copy(Waves *waves, char *to, Memory from, bool starts_wave)
{
	DeviceCopy *last =
		starts_wave ? NULL
					: &buffer_items(&waves->copies,
									DeviceCopy)[buffer_count(&waves->copies, DeviceCopy) - 1];

	if (last != NULL && last->from + last->bytes == from.address)
		last->bytes += from.bytes;
	else
		*buffer_push(&waves->copies, DeviceCopy) = (DeviceCopy){to, from.address, from.bytes};
}

static void
end_wave(Waves *waves, uint64_t end)
{
	*buffer_push(&waves->waves, Wave) = (Wave){end, buffer_count(&waves->copies, DeviceCopy)};
}

static void
divide(Waves *waves, const ExtentList *extents, uint32_t ncolumns, GjColumn *columns)
{
	const GjSpan *spans = buffer_items(&extents->spans, GjSpan);
	size_t filled = 0;

	for (size_t i = 0; i < buffer_count(&extents->spans, GjSpan); i++)
	{
		size_t first = spans[i].columns;
		char *buffer;

		if (i > 0 && first == spans[i - 1].columns)
			continue;
		if (filled + host_bytes(extents, first, ncolumns) > waves->buffers[0].bytes)
		{
			end_wave(waves, spans[i].position);
			filled = 0;
		}
		buffer = waves->buffers[buffer_count(&waves->waves, Wave) % waves->nbuffers].address;
		for (size_t k = first; k < first + ncolumns; k++)
		{
			const ExtentColumn *column = extent_list_column(extents, k);

			if (column->tier != TIER_HOST)
				continue;
			columns[k].cells = (const gj_u32 *) (buffer + filled);
			add_copy(waves, buffer + filled, column->memory, filled == 0);
			filled += column->memory.bytes;
		}
	}
	end_wave(waves, extents->nrows);
}

bool
waves_plan(Waves *waves, const ExtentList *extents, uint32_t ncolumns, GjColumn *columns)
{
	uint64_t total = 0;
	uint64_t largest = 0;

	for (size_t first = 0; first < extent_list_count_columns(extents); first += ncolumns)
	{
		uint64_t bytes = host_bytes(extents, first, ncolumns);

		total += bytes;
		largest = MAX(largest, bytes);
	}
	if (total == 0)
		return true;
	if (!open_buffers(waves, total, largest))
		return false;
	divide(waves, extents, ncolumns, columns);
	return true;
}

static bool
start_wave(Waves *waves, ProtoReads *reads)
{
	const Wave *all = buffer_items(&waves->waves, Wave);
	size_t number = waves->started++;
	size_t first = number > 0 ? all[number - 1].end_copy : 0;
	size_t count = all[number].end_copy - first;
	const DeviceCopy *copies = buffer_items(&waves->copies, DeviceCopy) + first;

	for (size_t i = 0; i < count; i++)
		reads->copied_bytes += copies[i].bytes;
	return device->lane_copy(waves->lanes[number % waves->nbuffers], copies, count);
}

/* The buffer of the wave before is free by now, and takes the next that has not been started. */
static bool
await_next_wave(Waves *waves, ProtoReads *reads)
{
	size_t number = waves->arrived++;
	size_t ahead = MIN(number + waves->nbuffers, buffer_count(&waves->waves, Wave));

	/* A lane may use the buffers only once the thread's own stream has come to their allocation. */
	if (number == 0 && !device->wait())
		return false;
	while (waves->started < ahead)
		if (!start_wave(waves, reads))
			return false;
	device->await_lane(waves->lanes[number % waves->nbuffers]);
	return true;
}

bool
waves_await(Waves *waves, uint64_t position, uint64_t *end, ProtoReads *reads)
{
	const Wave *all = buffer_items(&waves->waves, Wave);

	if (waves->nbuffers == 0)
		return true;
	if (waves->arrived == 0 || position == all[waves->arrived - 1].end)
	{
		uint64_t start = base_clock_ns();
		bool ok = await_next_wave(waves, reads);

		reads->copy_ns += base_clock_ns() - start;
		if (!ok)
			return false;
	}
	*end = MIN(*end, all[waves->arrived - 1].end);
	return true;
}

void
waves_free(Waves *waves)
{
	for (uint32_t i = 0; i < waves->nbuffers; i++)
	{
		device->await_lane(waves->lanes[i]);
		device->close_lane(waves->lanes[i]);
		memory_release(&waves->buffers[i]);
	}
	buffer_free(&waves->waves);
	buffer_free(&waves->copies);
	*waves = (Waves){0};
}
