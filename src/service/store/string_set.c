/*
 * string_set.c
 *	  A set of strings with consecutive codes, to which many threads can add at once.
 *
 * Every loader of a text column adds to the same set, and with mostly distinct values that is
 * much of the load's work.  So the hash table is divided into shards, each with its own lock.  A
 * thread sorts its strings by shard, and in each shard reserves codes and room for all the new ones
 * in one step.  Hashing, searching and copying then run in parallel.
 *
 * The strings of all shards are in one array, which is copied to the device as it is.
 */
#include "service/store/string_set.h"

#include <pthread.h>
#include <stdatomic.h>

#include "service/base/message.h"

/* Offsets have 32 bits, and count words. */
#define MAX_BYTES ((uint64_t) UINT32_MAX * sizeof(uint64_t))

#define SHARD_BITS 6
#define SHARDS (1 << SHARD_BITS)

/* A slot is fetched into the cache this many strings ahead of its use. */
#define PREFETCH_DISTANCE 8

typedef struct Slot
{
	uint32_t code; /* 0 if empty */
	uint32_t hash;
} Slot;

/* A hash table with open addressing. */
typedef struct Shard
{
	pthread_mutex_t lock;
	Slot *slots;
	size_t nslots; /* 0 or a power of two, and at least twice "used" */
	size_t used;
} Shard;

/*
 * A thread that reads or writes strings holds "layout" shared, which it takes after the shard's
 * lock.  Holding it exclusively keeps the arrays from being used, so that they can be moved, and
 * means that every string for which room has been reserved is complete.
 */
struct StringSet
{
	pthread_rwlock_t layout;
	pthread_mutex_t reserving; /* protects the arrays' lengths while "layout" is shared */
	Buffer offsets;
	Buffer strings;
	_Atomic uint64_t bytes;
	Shard shards[SHARDS];
};

/* One of the strings that a thread is adding. */
typedef struct Item
{
	Bytes string;
	uint32_t hash;
	uint32_t shard;
	uint32_t *code;
} Item;

/* Where a thread may write its new strings. */
typedef struct Reservation
{
	uint32_t code;
	size_t offset;
} Reservation;

static uint64_t limit_bytes;
static _Atomic uint64_t total_bytes;

uint64_t
string_set_limit(uint64_t bytes)
{
	return limit_bytes = MIN(bytes, MAX_BYTES);
}

StringSet *
string_set_create(void)
{
	StringSet *set = base_zalloc(sizeof(StringSet));

	/* Busy loaders would otherwise keep a writer waiting for ever. */
	set->layout = (pthread_rwlock_t) PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
	pthread_mutex_init(&set->reserving, NULL);
	for (int i = 0; i < SHARDS; i++)
		pthread_mutex_init(&set->shards[i].lock, NULL);
	return set;
}

void
string_set_free(StringSet *set)
{
	string_set_refund(set->bytes);
	for (int i = 0; i < SHARDS; i++)
	{
		pthread_mutex_destroy(&set->shards[i].lock);
		free(set->shards[i].slots);
	}
	pthread_mutex_destroy(&set->reserving);
	pthread_rwlock_destroy(&set->layout);
	buffer_free(&set->offsets);
	buffer_free(&set->strings);
	free(set);
}

uint64_t
string_set_bytes(const StringSet *set)
{
	return set->bytes;
}

StringTable
string_set_lock(StringSet *set)
{
	pthread_rwlock_wrlock(&set->layout);
	return (StringTable){buffer_bytes(&set->offsets), buffer_bytes(&set->strings)};
}

void
string_set_unlock(StringSet *set)
{
	pthread_rwlock_unlock(&set->layout);
}

bool
string_set_borrow(uint64_t bytes)
{
	if (atomic_fetch_add(&total_bytes, bytes) + bytes <= limit_bytes)
		return true;
	string_set_refund(bytes);
	return false;
}

void
string_set_refund(uint64_t bytes)
{
	total_bytes -= bytes;
}

static bool
charge(StringSet *set, uint64_t bytes)
{
	if (!string_set_borrow(bytes))
		return false;
	set->bytes += bytes;
	return true;
}

static size_t
stored_bytes(Bytes string)
{
	return sizeof(uint64_t) + PROTO_ALIGN(string.length);
}

/* Returns the slot that has the string, or the empty one in which it belongs. */
static Slot *
find_slot(const StringSet *set, const Shard *shard, const Item *item)
{
	/* Other threads change the lengths, which are not needed here. */
	StringTable table = {{set->offsets.data, 0}, {set->strings.data, 0}};

	for (size_t place = item->hash;; place++)
	{
		Slot *slot = &shard->slots[place & (shard->nslots - 1)];

		if (slot->code == 0 || (slot->hash == item->hash &&
								bytes_equal(string_table_get(table, slot->code), item->string)))
			return slot;
	}
}

/* Codes the items that the shard has.  Moves the others to the front, and returns their number. */
static size_t
code_known(StringSet *set, const Shard *shard, Item *items, size_t count)
{
	size_t missing = 0;

	if (shard->used == 0)
		return count;
	pthread_rwlock_rdlock(&set->layout);
	for (size_t i = 0; i < count; i++)
	{
		if (i + PREFETCH_DISTANCE < count)
			__builtin_prefetch(
				&shard->slots[items[i + PREFETCH_DISTANCE].hash & (shard->nslots - 1)]);
		if ((*items[i].code = find_slot(set, shard, &items[i])->code) == 0)
			items[missing++] = items[i];
	}
	pthread_rwlock_unlock(&set->layout);
	return missing;
}

static void
resize_shard(Shard *shard, size_t nslots)
{
	Slot *slots = base_zalloc(nslots * sizeof(Slot));

	for (size_t i = 0; i < shard->nslots; i++)
	{
		size_t place = shard->slots[i].hash;

		if (shard->slots[i].code == 0)
			continue;
		while (slots[place & (nslots - 1)].code != 0)
			place++;
		slots[place & (nslots - 1)] = shard->slots[i];
	}
	free(shard->slots);
	shard->slots = slots;
	shard->nslots = nslots;
}

static bool
has_room(const Buffer *buffer, size_t bytes)
{
	return buffer->length + bytes <= buffer->capacity;
}

/* Returns with "layout" held: shared, unless the arrays had to grow. */
static Reservation
reserve(StringSet *set, size_t count, size_t bytes)
{
	Reservation start;

	pthread_rwlock_rdlock(&set->layout);
	pthread_mutex_lock(&set->reserving);
	if (!has_room(&set->offsets, count * sizeof(uint32_t)) || !has_room(&set->strings, bytes))
	{
		pthread_mutex_unlock(&set->reserving);
		pthread_rwlock_unlock(&set->layout);
		pthread_rwlock_wrlock(&set->layout);
		pthread_mutex_lock(&set->reserving);
	}
	start =
		(Reservation){(uint32_t) buffer_count(&set->offsets, uint32_t) + 1, set->strings.length};
	buffer_extend(&set->offsets, count * sizeof(uint32_t));
	buffer_extend(&set->strings, bytes);
	pthread_mutex_unlock(&set->reserving);
	return start;
}

/* Adds items that the shard does not have.  Returns false if there is no room. */
static bool
add_missing(StringSet *set, Shard *shard, const Item *items, size_t count)
{
	size_t nslots = MAX(shard->nslots, 2);
	size_t bytes = 0;
	Reservation next;

	while (nslots < 2 * (shard->used + count))
		nslots *= 2;
	for (size_t i = 0; i < count; i++)
		bytes += stored_bytes(items[i].string);
	if (!charge(set, bytes + count * sizeof(uint32_t) + (nslots - shard->nslots) * sizeof(Slot)))
		return false;
	if (nslots > shard->nslots)
		resize_shard(shard, nslots);

	next = reserve(set, count, bytes);
	for (size_t i = 0; i < count; i++, next.code++)
	{
		Slot *slot = find_slot(set, shard, &items[i]);

		/* The item is still in its message, with its length before it and its padding behind. */
		memcpy(set->strings.data + next.offset, items[i].string.data - sizeof(uint64_t),
			   stored_bytes(items[i].string));
		buffer_items(&set->offsets, uint32_t)[next.code - 1] =
			(uint32_t) (next.offset / sizeof(uint64_t));
		next.offset += stored_bytes(items[i].string);

		/* If a message has a new string twice, the second copy's code is never given out. */
		if (slot->code == 0)
			*slot = (Slot){next.code, items[i].hash};
		*items[i].code = slot->code;
	}
	shard->used += count;
	pthread_rwlock_unlock(&set->layout);
	return true;
}

/*
 * Fills "sorted" with a message's strings by shard, and "ends" with where each shard's end.
 * Returns false if the message is too short.
 */
static bool
sort_by_shard(Bytes strings, uint32_t count, uint32_t *codes, Item *sorted, size_t *ends)
{
	Item *items = base_zalloc(count * sizeof(Item));
	size_t start = 0;
	uint32_t taken = 0;

	for (; taken < count && message_take_string(&strings, &items[taken].string); taken++)
	{
		uint64_t hash = bytes_hash(items[taken].string);

		items[taken].hash = (uint32_t) hash;
		items[taken].shard = (uint32_t) (hash >> (64 - SHARD_BITS));
		items[taken].code = &codes[taken];
		ends[items[taken].shard]++;
	}
	for (int shard = 0; shard < SHARDS; shard++)
	{
		size_t size = ends[shard];

		ends[shard] = start;
		start += size;
	}
	for (uint32_t i = 0; i < taken; i++)
		sorted[ends[items[i].shard]++] = items[i];
	free(items);
	return taken == count;
}

ProtoStatus
string_set_add(StringSet *set, Bytes strings, uint32_t count, uint32_t *codes)
{
	Item *items = base_zalloc(count * sizeof(Item));
	size_t ends[SHARDS] = {0};
	ProtoStatus status =
		sort_by_shard(strings, count, codes, items, ends) ? PROTO_OK : message_malformed();

	/* Threads start at different shards, or they would queue behind each other all the way. */
	uint32_t first = count > 0 ? items[0].hash % SHARDS : 0;

	for (uint32_t turn = 0; turn < SHARDS && status == PROTO_OK; turn++)
	{
		uint32_t number = (first + turn) % SHARDS;
		size_t start = number > 0 ? ends[number - 1] : 0;
		Shard *shard = &set->shards[number];
		size_t missing;

		if (start == ends[number])
			continue;
		pthread_mutex_lock(&shard->lock);
		missing = code_known(set, shard, items + start, ends[number] - start);
		if (missing > 0 && !add_missing(set, shard, items + start, missing))
			status = PROTO_NO_ROOM;
		pthread_mutex_unlock(&shard->lock);
	}
	free(items);
	return status;
}
