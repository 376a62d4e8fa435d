/*
 * kept_lookup.c
 *	  Look-up tables that are kept in host memory for later queries.
 *
 * The backend takes far longer to evaluate a function for each entry of a large dictionary than a
 * kernel takes to scan the rows.  A dictionary only grows, so such a table stays right for as long
 * as the dictionary lasts, and a later query computes only the entries that it lacks.
 *
 * A table does not keep that dictionary alive, but does keep the one of its results.  It counts
 * towards the dictionaries' memory, and without users gives way to whatever needs room.
 */
#include "service/store/kept_lookup.h"

#include <pthread.h>
#include <sys/queue.h>

#include "service/store/string_set.h"

/* A smaller table is soon made again. */
#define MIN_ENTRIES 500

/* Bounds the time of a search. */
#define MAX_IDLE_LOOKUPS 256

struct KeptLookup
{
	/* Protected by "lock". */
	TAILQ_ENTRY(KeptLookup) link;
	int users;
	uint64_t last_use_ns;

	Buffer function;
	uint64_t source; /* its serial number */
	Dictionary *results;

	pthread_rwlock_t growth; /* protects "entries" */
	Buffer entries;
};

/* Is taken after a table's lock, and before the dictionaries' own. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Those without users are in the order of their last use. */
static TAILQ_HEAD(, KeptLookup) lookups = TAILQ_HEAD_INITIALIZER(lookups);
static int nidle;

static KeptLookup *
create(Bytes function, const Dictionary *source, Dictionary *results)
{
	KeptLookup *lookup = base_zalloc(sizeof(KeptLookup));

	buffer_append(&lookup->function, function.data, function.length);
	lookup->source = dictionary_serial(source);
	lookup->results = results;
	if (results != NULL)
		dictionary_add_column(results);
	pthread_rwlock_init(&lookup->growth, NULL);
	TAILQ_INSERT_TAIL(&lookups, lookup, link);
	nidle++;
	return lookup;
}

static void
destroy(KeptLookup *lookup)
{
	if (lookup->results != NULL)
		dictionary_remove_column(lookup->results);
	string_set_refund(lookup->entries.length);
	pthread_rwlock_destroy(&lookup->growth);
	buffer_free(&lookup->function);
	buffer_free(&lookup->entries);
	free(lookup);
}

KeptLookup *
kept_lookup_acquire(Bytes function, Dictionary *source, Dictionary *results)
{
	KeptLookup *lookup;

	if (function.length == 0 || dictionary_name(source).length == 0 ||
		(results != NULL && dictionary_name(results).length == 0) ||
		dictionary_count(source) < MIN_ENTRIES)
		return NULL;
	pthread_mutex_lock(&lock);
	TAILQ_FOREACH(lookup, &lookups, link)
	{
		if (lookup->source == dictionary_serial(source) && lookup->results == results &&
			bytes_equal(buffer_bytes(&lookup->function), function))
			break;
	}
	if (lookup == NULL)
		lookup = create(function, source, results);
	if (lookup->users++ == 0)
		nidle--;
	pthread_mutex_unlock(&lock);
	return lookup;
}

void
kept_lookup_release(KeptLookup *lookup)
{
	bool too_many = false;

	if (lookup == NULL)
		return;
	pthread_mutex_lock(&lock);
	if (--lookup->users == 0)
	{
		lookup->last_use_ns = base_clock_ns();
		TAILQ_REMOVE(&lookups, lookup, link);
		TAILQ_INSERT_TAIL(&lookups, lookup, link);
		too_many = ++nidle > MAX_IDLE_LOOKUPS;
	}
	pthread_mutex_unlock(&lock);
	if (too_many)
		kept_lookup_evict(0);
}

Bytes
kept_lookup_lock(KeptLookup *lookup)
{
	pthread_rwlock_rdlock(&lookup->growth);
	return buffer_bytes(&lookup->entries);
}

void
kept_lookup_unlock(KeptLookup *lookup)
{
	pthread_rwlock_unlock(&lookup->growth);
}

static bool
find_room(size_t bytes)
{
	while (!string_set_borrow(bytes))
		if (!kept_lookup_evict(0))
			return false;
	return true;
}

/* Queries that compute a table side by side get the same bytes, so the first to send counts. */
void
kept_lookup_extend(KeptLookup *lookup, size_t offset, Bytes bytes)
{
	size_t end = offset + bytes.length;
	size_t length;

	pthread_rwlock_wrlock(&lookup->growth);
	length = lookup->entries.length;
	if (offset <= length && length < end && find_room(end - length))
		buffer_append(&lookup->entries, bytes.data + (length - offset), end - length);
	pthread_rwlock_unlock(&lookup->growth);
}

bool
kept_lookup_evict(uint64_t idle_ns)
{
	KeptLookup *lookup;

	pthread_mutex_lock(&lock);
	TAILQ_FOREACH(lookup, &lookups, link)
	{
		if (lookup->users == 0 && (base_clock_ns() - lookup->last_use_ns >= idle_ns ||
								   !dictionary_exists(lookup->source)))
		{
			TAILQ_REMOVE(&lookups, lookup, link);
			nidle--;
			break;
		}
	}
	pthread_mutex_unlock(&lock);
	if (lookup == NULL)
		return false;
	destroy(lookup);
	return true;
}
