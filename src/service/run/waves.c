/*
 * waves.c
 *	  Bringing the columns that a run reads from the host tier to the device, a part at a time.
 *
 * A wave is as many consecutive extents as one buffer has room for.  There are two buffers, each
 * with a lane for its copies, so the next wave arrives while a kernel reads this one.  Extents that
 * are on the device take no room, and go with the wave that they are in.  So do the columns that
 * kernels read in place (sparse.c).
 *
 * Every column's place in its buffer is fixed beforehand.  So the run's description goes to the
 * device before the first wave, and does not have to wait behind the large copies.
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
	uint64_t staying_bytes;
} Wave;

/* An extent of the run, and the bytes of its columns in the host tier. */
typedef struct Part
{
	uint64_t position;
	uint64_t nrows;
	size_t first_column;
	uint64_t copied_bytes;
	uint64_t staying_bytes;
} Part;

/* In bytes. */
typedef struct Totals
{
	uint64_t copied;
	uint64_t largest; /* that one extent has of those */
	uint64_t staying;
} Totals;

static bool
is_copied(const WaveInput *input, const Part *part, uint32_t number)
{
	const ExtentColumn *column = extent_list_column(input->extents, part->first_column + number);

	return column->tier == TIER_HOST && !sparse_stays(input->sparsity, column, number, part->nrows);
}

static void
add_bytes(const WaveInput *input, Part *part)
{
	for (uint32_t i = 0; i < input->ncolumns; i++)
	{
		const ExtentColumn *column = extent_list_column(input->extents, part->first_column + i);

		if (column->tier == TIER_HOST)
			*(is_copied(input, part, i) ? &part->copied_bytes : &part->staying_bytes) +=
				column->memory.bytes;
	}
}

/* Moves on to the next extent, whose spans start at *span.  False at the end. */
static bool
next_part(const WaveInput *input, size_t *span, Part *part)
{
	const GjSpan *spans = buffer_items(&input->extents->spans, GjSpan);
	size_t nspans = buffer_count(&input->extents->spans, GjSpan);

	while (*span < nspans && spans[*span].position < input->position)
		++*span;
	if (*span == nspans)
		return false;
	*part = (Part){.position = spans[*span].position, .first_column = spans[*span].columns};
	while (*span < nspans && spans[*span].columns == part->first_column)
		++*span;
	part->nrows = (*span < nspans ? spans[*span].position : input->extents->nrows) - part->position;
	add_bytes(input, part);
	return true;
}

static uint64_t
wave_bytes(uint64_t total)
{
	return MIN(MAX(total / WANTED_WAVES, MIN_WAVE_BYTES), MAX_WAVE_BYTES);
}

/* With little memory, one buffer must do, and may hold just one extent. */
static bool
open_buffers(Waves *waves, uint64_t total, uint64_t largest)
{
	uint64_t available = memory_available();
	uint64_t bytes = MAX(MIN(MIN(wave_bytes(total), total), available / BUFFER_PARTS), largest);
	bool overlaps = bytes < total && WAVES_MAX_BUFFERS * bytes <= placement_copy_room(available);

	for (; waves->nbuffers < (overlaps ? WAVES_MAX_BUFFERS : 1); waves->nbuffers++)
	{
		Memory *buffer = &waves->buffers[waves->nbuffers];

		/* What is available may be in smaller pieces. */
		while (!memory_allocate(buffer, bytes) && waves->nbuffers == 0 && bytes > largest)
			bytes = MAX(bytes / 2, largest);
		if (buffer->address == NULL)
			break;
		if ((waves->lanes[waves->nbuffers] = device->open_lane()) == NULL)
		{
			memory_release(buffer);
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
end_wave(Waves *waves, uint64_t end, uint64_t staying_bytes)
{
	*buffer_push(&waves->waves, Wave) =
		(Wave){end, buffer_count(&waves->copies, DeviceCopy), staying_bytes};
}

/* Returns how much of the current wave's buffer is filled, with the extent. */
static size_t
add_copies(Waves *waves, const WaveInput *input, const Part *part, size_t filled, GjColumn *columns)
{
	char *buffer = waves->buffers[buffer_count(&waves->waves, Wave) % waves->nbuffers].address;

	for (uint32_t i = 0; i < input->ncolumns; i++)
	{
		Memory memory = extent_list_column(input->extents, part->first_column + i)->memory;

		if (!is_copied(input, part, i))
			continue;
		columns[part->first_column + i].cells = (const gj_u32 *) (buffer + filled);
		add_copy(waves, buffer + filled, memory, filled == 0);
		filled += memory.bytes;
	}
	return filled;
}

/* What is read in place is limited too, since that choice is reviewed only between waves. */
static void
divide(Waves *waves, const WaveInput *input, uint64_t max_staying, GjColumn *columns)
{
	uint64_t staying = 0;
	size_t filled = 0;
	Part part;

	for (size_t span = 0; next_part(input, &span, &part);)
	{
		if (part.position > input->position &&
			(input->sparsity->mode == SPARSE_SAMPLE || staying >= max_staying ||
			 filled + part.copied_bytes > waves->buffers[0].bytes))
		{
			end_wave(waves, part.position, staying);
			staying = filled = 0;
		}
		staying += part.staying_bytes;
		if (part.copied_bytes > 0)
			filled = add_copies(waves, input, &part, filled, columns);
	}
	end_wave(waves, input->extents->nrows, staying);
}

static Totals
measure(const WaveInput *input)
{
	Totals totals = {0};
	Part part;

	for (size_t span = 0; next_part(input, &span, &part);)
	{
		totals.copied += part.copied_bytes;
		totals.largest = MAX(totals.largest, part.copied_bytes);
		totals.staying += part.staying_bytes;
	}
	return totals;
}

uint64_t
waves_bytes_to_copy(const WaveInput *input)
{
	return measure(input).copied;
}

bool
waves_plan(Waves *waves, const WaveInput *input, GjColumn *columns)
{
	Totals totals = measure(input);

	if (totals.copied > 0 && !open_buffers(waves, totals.copied, totals.largest))
		return false;
	if (totals.copied + totals.staying > 0)
		divide(waves, input, wave_bytes(totals.staying), columns);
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
await_wave(Waves *waves, size_t number, ProtoReads *reads)
{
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
waves_is_at_end_of_one(const Waves *waves, uint64_t position)
{
	return waves->arrived > 0 &&
		   position == buffer_items(&waves->waves, Wave)[waves->arrived - 1].end;
}

bool
waves_await(Waves *waves, uint64_t position, uint64_t *end, ProtoReads *reads)
{
	const Wave *all = buffer_items(&waves->waves, Wave);

	if (waves->waves.length == 0)
		return true;
	if (waves->arrived == 0 || waves_is_at_end_of_one(waves, position))
	{
		size_t number = waves->arrived++;
		uint64_t start = base_clock_ns();
		bool ok = waves->nbuffers == 0 || await_wave(waves, number, reads);

		reads->copy_ns += base_clock_ns() - start;
		reads->in_place_bytes += all[number].staying_bytes;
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
