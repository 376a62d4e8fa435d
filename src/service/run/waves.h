/*
 * waves.h
 *	  Bringing the columns that a run reads from the host tier to the device, a part at a time.
 */
#ifndef GPUJOIN_SERVICE_WAVES_H
#define GPUJOIN_SERVICE_WAVES_H

#include "service/run/sparse.h"

#define WAVES_MAX_BUFFERS 2

/* All zeros for a run whose columns are all on the device. */
typedef struct Waves
{
	Buffer waves; /* private to waves.c, like the next */
	Buffer copies;
	uint32_t nbuffers;
	Memory buffers[WAVES_MAX_BUFFERS];
	void *lanes[WAVES_MAX_BUFFERS];
	size_t started; /* the waves whose copies have been started */
	size_t arrived; /* and those that have been waited for */
} Waves;

/* What is to be read, from a position on that is the first of an extent. */
typedef struct WaveInput
{
	const ExtentList *extents;
	uint32_t ncolumns;
	const Sparsity *sparsity;
	uint64_t position;
} WaveInput;

extern uint64_t waves_bytes_to_copy(const WaveInput *input);

/*
 * Divides the extents into waves.  "columns" has their columns as kernels take them, and gets the
 * address at which each will be.  False if the device has no room for a single extent.
 */
extern bool waves_plan(Waves *waves, const WaveInput *input, GjColumn *columns);

extern bool waves_is_at_end_of_one(const Waves *waves, uint64_t position);

/*
 * Waits until the columns at that position are on the device, and lowers *end to the first position
 * whose columns are not.  No kernel may be running.  Adds its copies and its wait to "reads".
 */
extern bool waves_await(Waves *waves, uint64_t position, uint64_t *end, ProtoReads *reads);

/* Waits for the copies that are under way, so the extents must still be held. */
extern void waves_free(Waves *waves);

#endif
