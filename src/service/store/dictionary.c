/*
 * dictionary.c
 *	  Strings and their codes, which agree across all extents of a column.
 */
#include "service/store/dictionary.h"

#include <pthread.h>
#include <sys/queue.h>

#include "service/base/message.h"
#include "service/device/device.h"
#include "service/store/string_set.h"

/* A mirror has room for its dictionary to grow by this part of itself. */
#define MIRROR_SLACK 8

struct Dictionary
{
	/* Protected by registry_lock. */
	LIST_ENTRY(Dictionary) link;
	Buffer name;
	uint64_t serial;
	int queries;
	int columns;
	Mirror *mirror;

	StringSet *set;
};

/*
 * Protects the list, and mirrors' users.  Eviction takes it, so it is taken
 * after a dictionary's string set and resident_lock, and nothing is allocated on
 * the device while it is held.
 */
static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, Dictionary) dictionaries = LIST_HEAD_INITIALIZER(dictionaries);
static uint64_t last_serial;

static uint64_t limit_bytes;

uint64_t
dictionary_set_limit(uint64_t bytes)
{
	return limit_bytes = string_set_limit(bytes);
}

static int64_t
mirror_bytes(const Mirror *mirror)
{
	return (int64_t) (mirror->offsets.bytes + mirror->strings.bytes);
}

static void
free_mirror(Mirror *mirror)
{
	if (mirror == NULL)
		return;
	memory_release(&mirror->offsets);
	memory_release(&mirror->strings);
	free(mirror);
}

/* Takes a dictionary's mirror away, under registry_lock.  Returns it if it is to be freed. */
static Mirror *
detach_mirror(Dictionary *dictionary)
{
	Mirror *mirror = dictionary->mirror;

	if (mirror == NULL)
		return NULL;
	dictionary->mirror = NULL;
	mirror->is_current = false;
	if (mirror->users > 0)
		return NULL;
	memory_add_evictable(-mirror_bytes(mirror));
	return mirror;
}

Dictionary *
dictionary_acquire(Bytes name)
{
	Dictionary *dictionary = NULL;

	pthread_mutex_lock(&registry_lock);
	if (name.length > 0)
	{
		LIST_FOREACH(dictionary, &dictionaries, link)
		{
			if (bytes_equal(buffer_bytes(&dictionary->name), name))
				break;
		}
	}
	if (dictionary == NULL)
	{
		dictionary = base_zalloc(sizeof(Dictionary));
		buffer_append(&dictionary->name, name.data, name.length);
		dictionary->serial = ++last_serial;
		dictionary->set = string_set_create();
		LIST_INSERT_HEAD(&dictionaries, dictionary, link);
	}
	dictionary->queries++;
	pthread_mutex_unlock(&registry_lock);
	return dictionary;
}

Bytes
dictionary_name(const Dictionary *dictionary)
{
	return buffer_bytes(&dictionary->name);
}

uint64_t
dictionary_serial(const Dictionary *dictionary)
{
	return dictionary->serial;
}

bool
dictionary_exists(uint64_t serial)
{
	Dictionary *dictionary;

	pthread_mutex_lock(&registry_lock);
	LIST_FOREACH(dictionary, &dictionaries, link)
	{
		if (dictionary->serial == serial)
			break;
	}
	pthread_mutex_unlock(&registry_lock);
	return dictionary != NULL;
}

/* Lowers one of the dictionary's counts of references, and frees it if that was the last. */
static void
release(Dictionary *dictionary, int *count)
{
	Mirror *mirror = NULL;
	bool unused;

	pthread_mutex_lock(&registry_lock);
	Assert(*count > 0);
	--*count;
	unused = dictionary->queries == 0 && dictionary->columns == 0;
	if (unused)
	{
		LIST_REMOVE(dictionary, link);
		mirror = detach_mirror(dictionary);
	}
	pthread_mutex_unlock(&registry_lock);
	if (!unused)
		return;

	free_mirror(mirror);
	string_set_free(dictionary->set);
	buffer_free(&dictionary->name);
	free(dictionary);
}

void
dictionary_release(Dictionary *dictionary)
{
	release(dictionary, &dictionary->queries);
}

void
dictionary_add_column(Dictionary *dictionary)
{
	pthread_mutex_lock(&registry_lock);
	dictionary->columns++;
	pthread_mutex_unlock(&registry_lock);
}

void
dictionary_remove_column(Dictionary *dictionary)
{
	release(dictionary, &dictionary->columns);
}

bool
dictionary_is_idle(const Dictionary *dictionary)
{
	bool is_idle;

	pthread_mutex_lock(&registry_lock);
	is_idle = dictionary->queries == 0;
	pthread_mutex_unlock(&registry_lock);
	return is_idle;
}

bool
dictionary_is_small(const Dictionary *dictionary)
{
	return string_set_bytes(dictionary->set) < limit_bytes / 2;
}

ProtoStatus
dictionary_intern(Dictionary *dictionary, Bytes strings, uint32_t count, uint32_t *codes)
{
	return string_set_add(dictionary->set, strings, count, codes);
}

uint32_t
dictionary_count(Dictionary *dictionary)
{
	uint32_t count = string_table_count(string_set_lock(dictionary->set));

	string_set_unlock(dictionary->set);
	return count;
}

uint32_t
dictionary_read(Dictionary *dictionary, uint32_t first, size_t bytes, Buffer *message)
{
	StringTable table = string_set_lock(dictionary->set);
	size_t end = message->length + bytes;
	uint32_t code = first;

	for (; code >= 1 && code <= string_table_count(table) && message->length < end; code++)
		message_add_string(message, string_table_get(table, code));
	string_set_unlock(dictionary->set);
	return code - first;
}

void
dictionary_prefetch(Dictionary *dictionary, const uint32_t *codes, size_t stride, size_t count)
{
	StringTable table = string_set_lock(dictionary->set);

	for (size_t i = 0; i < MIN(count, DICTIONARY_PREFETCH_CODES); i++)
		if (codes[i * stride] - 1 < string_table_count(table))
			__builtin_prefetch(string_table_find(table, codes[i * stride]));
	string_set_unlock(dictionary->set);
}

void
dictionary_release_mirror(Mirror *mirror)
{
	bool unused;

	if (mirror == NULL)
		return;
	pthread_mutex_lock(&registry_lock);
	Assert(mirror->users > 0);
	mirror->last_use_ns = base_clock_ns();
	if (--mirror->users == 0 && mirror->is_current)
		memory_add_evictable(mirror_bytes(mirror));
	unused = mirror->users == 0 && !mirror->is_current;
	pthread_mutex_unlock(&registry_lock);
	if (unused)
		free_mirror(mirror);
}

/* Returns a reference to the current mirror.  One that is too small is left to its users. */
static Mirror *
use_current_mirror(Dictionary *dictionary, StringTable table)
{
	Mirror *outgrown = NULL;
	Mirror *mirror;

	pthread_mutex_lock(&registry_lock);
	mirror = dictionary->mirror;
	if (mirror != NULL && (mirror->offsets.bytes < table.offsets.length ||
						   mirror->strings.bytes < table.strings.length))
		outgrown = detach_mirror(dictionary);
	mirror = dictionary->mirror;
	if (mirror != NULL && mirror->users++ == 0)
		memory_add_evictable(-mirror_bytes(mirror));
	pthread_mutex_unlock(&registry_lock);
	free_mirror(outgrown);
	return mirror;
}

static Mirror *
use_new_mirror(Dictionary *dictionary, StringTable table)
{
	Mirror *mirror = base_zalloc(sizeof(Mirror));

	if (!memory_allocate(&mirror->offsets,
						 table.offsets.length + table.offsets.length / MIRROR_SLACK) ||
		!memory_allocate(&mirror->strings,
						 table.strings.length + table.strings.length / MIRROR_SLACK))
	{
		free_mirror(mirror);
		return NULL;
	}
	mirror->users = 1;
	mirror->is_current = true;
	pthread_mutex_lock(&registry_lock);
	Assert(dictionary->mirror == NULL);
	dictionary->mirror = mirror;
	pthread_mutex_unlock(&registry_lock);
	return mirror;
}

/* Uploads only what is new, because other threads' kernels may be reading the rest. */
static bool
upload_rest(const Memory *to, size_t *uploaded, Bytes from)
{
	if (*uploaded == from.length)
		return true;
	device->upload((char *) to->address + *uploaded, from.data + *uploaded,
				   from.length - *uploaded);
	if (!device->wait())
		return false;
	*uploaded = from.length;
	return true;
}

Mirror *
dictionary_mirror(Dictionary *dictionary)
{
	StringTable table = string_set_lock(dictionary->set);
	Mirror *mirror = use_current_mirror(dictionary, table);

	if (mirror == NULL)
		mirror = use_new_mirror(dictionary, table);
	if (mirror != NULL && !(upload_rest(&mirror->offsets, &mirror->offset_bytes, table.offsets) &&
							upload_rest(&mirror->strings, &mirror->string_bytes, table.strings)))
	{
		dictionary_release_mirror(mirror);
		mirror = NULL;
	}
	string_set_unlock(dictionary->set);
	return mirror;
}

bool
dictionary_evict_mirror(uint64_t spare_since_ns)
{
	Dictionary *victim = NULL;
	Dictionary *dictionary;
	Mirror *mirror;

	pthread_mutex_lock(&registry_lock);
	LIST_FOREACH(dictionary, &dictionaries, link)
	{
		mirror = dictionary->mirror;
		if (mirror != NULL && mirror->users == 0 && mirror->last_use_ns < spare_since_ns)
		{
			victim = dictionary;
			spare_since_ns = mirror->last_use_ns;
		}
	}
	mirror = victim != NULL ? detach_mirror(victim) : NULL;
	pthread_mutex_unlock(&registry_lock);
	free_mirror(mirror);
	return victim != NULL;
}

void
dictionary_free_idle_mirrors(uint64_t idle_ns)
{
	uint64_t now = base_clock_ns();

	while (now > idle_ns && dictionary_evict_mirror(now - idle_ns))
		continue;
}
