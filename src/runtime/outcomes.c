/*
 * outcomes.c
 *	  What earlier runs have shown: of single statements, and of the machine's speed.
 *
 * Both are in shared memory, so that a new connection knows them too.  They only ever decide
 * which of two plans runs, so a lost or confused entry costs some time and nothing else.
 */
#include "postgres.h"

#include <math.h>

#include "access/xact.h"
#include "storage/spin.h"
#include "utils/timestamp.h"

#include "runtime/outcomes.h"
#include "runtime/settings.h"

#define ENTRIES 4096

/* After this long the two plans are compared again, since the data and now() have moved on. */
#define LIFETIME_MS 300000

/* An operation's time until it has been measured, on a GPU and on the host device. */
#define GUESSED_GPU_NS 0.005
#define GUESSED_HOST_NS 2.0

/* With fewer operations than this, a run's time is mostly that of its launches. */
#define MIN_TELLING_OPERATIONS 1e7

/* A shorter load's time is mostly that of its messages. */
#define MIN_TELLING_DECODING_MS 2

/* A mean covers about this many runs. */
#define AVERAGED_RUNS 16

typedef struct Entry
{
	uint64 key;
	TimestampTz since;
	Timings outcome;
} Entry;

/* A geometric mean over recent runs. */
typedef struct Mean
{
	double logarithm;
	int count; /* with the first guess */
} Mean;

typedef struct Outcomes
{
	slock_t lock; /* protects the rest */
	Mean operation_ns;
	Mean decoding_factor;
	Entry entries[ENTRIES];
} Outcomes;

static Outcomes *outcomes;

size_t
outcomes_size(void)
{
	return sizeof(Outcomes);
}

void
outcomes_attach(void *memory, bool is_new)
{
	outcomes = memory;
	if (!is_new)
		return;
	memset(outcomes, 0, sizeof(Outcomes));
	SpinLockInit(&outcomes->lock);
	outcomes->operation_ns =
		(Mean){log(settings.device_is_host ? GUESSED_HOST_NS : GUESSED_GPU_NS), 1};
	outcomes->decoding_factor = (Mean){0, 1};
}

/* The lowest bit is set in every key. */
static Entry *
find_place(uint64 key)
{
	return &outcomes->entries[(key >> 1) % ENTRIES];
}

static bool
is_current(const Entry *entry, uint64 key, TimestampTz now)
{
	return entry->key == key && now < TimestampTzPlusMilliseconds(entry->since, LIFETIME_MS);
}

Timings
outcomes_recall(uint64 key)
{
	TimestampTz now = GetCurrentStatementStartTimestamp();
	const Entry *entry = find_place(key);
	Timings outcome = {0};

	SpinLockAcquire(&outcomes->lock);
	if (is_current(entry, key, now))
		outcome = entry->outcome;
	SpinLockRelease(&outcomes->lock);
	return outcome;
}

void
outcomes_remember(uint64 key, Timings outcome)
{
	TimestampTz now = GetCurrentStatementStartTimestamp();
	Entry *entry = find_place(key);

	SpinLockAcquire(&outcomes->lock);
	*entry = (Entry){key, is_current(entry, key, now) ? entry->since : now, outcome};
	SpinLockRelease(&outcomes->lock);
}

static double
read_mean(const Mean *mean)
{
	double logarithm;

	SpinLockAcquire(&outcomes->lock);
	logarithm = mean->logarithm;
	SpinLockRelease(&outcomes->lock);
	return exp(logarithm);
}

static void
add_to_mean(Mean *mean, double value)
{
	double logarithm = log(value);

	SpinLockAcquire(&outcomes->lock);
	mean->count = Min(mean->count + 1, AVERAGED_RUNS);
	mean->logarithm += (logarithm - mean->logarithm) / mean->count;
	SpinLockRelease(&outcomes->lock);
}

double
outcomes_kernel_ms(double operations)
{
	return operations * read_mean(&outcomes->operation_ns) / 1e6;
}

void
outcomes_note_kernels(double operations, double ms)
{
	if (operations < MIN_TELLING_OPERATIONS || ms <= 0)
		return;
	add_to_mean(&outcomes->operation_ns, ms * 1e6 / operations);
	elog(DEBUG1, "gpujoin: an operation on the device takes %.3g ns",
		 read_mean(&outcomes->operation_ns));
}

double
outcomes_decoding_factor(void)
{
	return read_mean(&outcomes->decoding_factor);
}

void
outcomes_note_decoding(double estimated_ms, double ms)
{
	if (estimated_ms >= MIN_TELLING_DECODING_MS && ms > 0)
		add_to_mean(&outcomes->decoding_factor, ms / estimated_ms);
}
