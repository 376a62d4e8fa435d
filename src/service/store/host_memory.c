/*
 * host_memory.c
 *	  The memory of the host tier, within gpujoin.host_memory.
 *
 * Pinning is slow, so memory is taken from the system in chunks, and handed out first fit.  Pinned
 * pages cannot be swapped out, so they would push the server's own pages out instead.  Whatever the
 * limit, no chunk is therefore taken while the system is short of memory.
 */
#include "service/store/host_memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "service/base/host_limits.h"
#include "service/device/device.h"

#define CHUNK_BYTES ((size_t) 32 << 20)

/* The system must keep one part in so many of its memory available. */
#define RESERVE_PARTS 10

/* With less than this available, the host tier shrinks. */
#define SHORTAGE_PARTS 20

typedef struct Chunk
{
	Memory mapped;
	bool is_pinned;
} Chunk;

/* Protects the next three.  It is not held while a chunk is made or freed. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Buffer chunks; /* Chunk */
static Buffer vacant; /* Memory, by address; no two touch */
static uint64_t vacant_bytes;

static _Atomic uint64_t mapped_bytes;
static _Atomic uint64_t retry_ns; /* after a shortage, no chunk is made before this time */
static _Atomic bool has_failed_to_pin;
static uint64_t limit;

void
host_memory_set_limit(uint64_t bytes)
{
	limit = bytes;
}

/* The driver cannot copy across two chunks at once, so the end of each is left out. */
static size_t
usable_bytes(size_t chunk_bytes)
{
	return chunk_bytes - MIN(chunk_bytes, MEMORY_GRANULE);
}

static char *
end_of(Memory memory)
{
	return (char *) memory.address + memory.bytes;
}

static void
remove_item(Buffer *buffer, size_t index, size_t size)
{
	buffer->length -= size;
	memmove(buffer->data + index * size, buffer->data + (index + 1) * size,
			buffer->length - index * size);
}

/* Returns the number of vacant ranges that start before the address. */
static size_t
count_vacant_before(const void *address)
{
	size_t low = 0;
	size_t high = buffer_count(&vacant, Memory);

	while (low < high)
	{
		size_t middle = low + (high - low) / 2;

		if ((uintptr_t) buffer_items(&vacant, Memory)[middle].address < (uintptr_t) address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void
add_vacant(Memory range)
{
	size_t index = count_vacant_before(range.address);
	size_t count = buffer_count(&vacant, Memory);
	Memory *ranges;

	vacant_bytes += range.bytes;
	buffer_push(&vacant, Memory);
	ranges = buffer_items(&vacant, Memory);
	memmove(ranges + index + 1, ranges + index, (count - index) * sizeof(Memory));
	ranges[index] = range;
	for (size_t i = MIN(index + 1, count); i >= MAX(index, 1); i--)
		if (end_of(ranges[i - 1]) == ranges[i].address)
		{
			ranges[i - 1].bytes += ranges[i].bytes;
			remove_item(&vacant, i, sizeof(Memory));
		}
}

static Memory
take_vacant(size_t index, size_t bytes)
{
	Memory *range = &buffer_items(&vacant, Memory)[index];
	Memory taken = {range->address, bytes};

	vacant_bytes -= bytes;
	*range = (Memory){end_of(taken), range->bytes - bytes};
	if (range->bytes == 0)
		remove_item(&vacant, index, sizeof(Memory));
	return taken;
}

/* Returns the size of the next chunk, or 0 if there can be none now. */
static size_t
next_chunk_bytes(void)
{
	return base_clock_ns() < retry_ns
			   ? 0
			   : MIN(limit - mapped_bytes, CHUNK_BYTES) / MEMORY_GRANULE * MEMORY_GRANULE;
}

static bool
map_chunk(Chunk *chunk)
{
	HostLimits host = host_limits();

	if (host.available < chunk->mapped.bytes + host.memory / RESERVE_PARTS)
		return false;
	chunk->mapped.address = mmap(NULL, chunk->mapped.bytes, PROT_READ | PROT_WRITE,
								 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (chunk->mapped.address == MAP_FAILED)
		return false;
	chunk->is_pinned = device->pin(chunk->mapped.address, chunk->mapped.bytes);
	if (!chunk->is_pinned && !atomic_exchange(&has_failed_to_pin, true))
		base_log("%s; the host tier will be slower", base_failure());
	return true;
}

static bool
take_first_fit(Memory *memory, size_t bytes)
{
	pthread_mutex_lock(&lock);
	for (size_t i = 0; memory->address == NULL && i < buffer_count(&vacant, Memory); i++)
		if (buffer_items(&vacant, Memory)[i].bytes >= bytes)
			*memory = take_vacant(i, bytes);
	pthread_mutex_unlock(&lock);
	return memory->address != NULL;
}

/* Adds a chunk that has room for so much. */
static bool
grow(size_t bytes)
{
	Chunk chunk = {.mapped.bytes = next_chunk_bytes()};

	if (usable_bytes(chunk.mapped.bytes) < bytes)
		return false;
	if (!map_chunk(&chunk))
	{
		retry_ns = base_clock_ns() + NS_PER_SECOND;
		return false;
	}
	pthread_mutex_lock(&lock);
	*buffer_push(&chunks, Chunk) = chunk;
	add_vacant((Memory){chunk.mapped.address, usable_bytes(chunk.mapped.bytes)});
	mapped_bytes += chunk.mapped.bytes;
	pthread_mutex_unlock(&lock);
	return true;
}

/* Chunks are made one at a time, since the one that another thread is making will do. */
bool
host_memory_allocate(Memory *memory, size_t bytes)
{
	static pthread_mutex_t growth_lock = PTHREAD_MUTEX_INITIALIZER;

	bytes = roundup(MAX(bytes, 1), MEMORY_GRANULE);
	*memory = (Memory){0};
	if (take_first_fit(memory, bytes))
		return true;
	pthread_mutex_lock(&growth_lock);
	while (!take_first_fit(memory, bytes) && grow(bytes))
		continue;
	pthread_mutex_unlock(&growth_lock);
	return memory->address != NULL;
}

void
host_memory_release(Memory *memory)
{
	pthread_mutex_lock(&lock);
	add_vacant(*memory);
	pthread_mutex_unlock(&lock);
	*memory = (Memory){0};
}

bool
host_memory_is_pinned(void)
{
	return !has_failed_to_pin;
}

bool
host_memory_has_room(size_t bytes)
{
	bool has_room;

	pthread_mutex_lock(&lock);
	has_room = bytes <= vacant_bytes + usable_bytes(next_chunk_bytes());
	pthread_mutex_unlock(&lock);
	return has_room;
}

/* Takes a chunk of which nothing is in use off the lists.  False if there is none. */
static bool
take_unused_chunk(Chunk *unused)
{
	bool found = false;

	pthread_mutex_lock(&lock);
	for (size_t i = 0; !found && i < buffer_count(&chunks, Chunk); i++)
	{
		Memory mapped = (*unused = buffer_items(&chunks, Chunk)[i]).mapped;
		size_t index = count_vacant_before(mapped.address);
		const Memory *range = buffer_items(&vacant, Memory) + index;

		found = index < buffer_count(&vacant, Memory) && range->address == mapped.address &&
				range->bytes == usable_bytes(mapped.bytes);
		if (!found)
			continue;
		take_vacant(index, range->bytes);
		remove_item(&chunks, i, sizeof(Chunk));
		mapped_bytes -= mapped.bytes;
	}
	pthread_mutex_unlock(&lock);
	return found;
}

void
host_memory_trim(void)
{
	for (Chunk chunk; take_unused_chunk(&chunk);)
	{
		if (chunk.is_pinned)
			device->unpin(chunk.mapped.address);
		munmap(chunk.mapped.address, chunk.mapped.bytes);
	}
}

uint64_t
host_memory_shortage(void)
{
	HostLimits host = host_limits();

	return host.memory / SHORTAGE_PARTS - MIN(host.available, host.memory / SHORTAGE_PARTS);
}

uint64_t
host_memory_used(void)
{
	return mapped_bytes;
}
