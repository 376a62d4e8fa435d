/*
 * dictionary.h
 *	  Strings and their codes, which agree across all extents of a column.
 *
 * A dictionary is in host memory, and only grows.  It lives while a query or a
 * resident column uses it, so a code in any extent keeps its meaning.  Kernels that
 * read the strings themselves get a copy on the device, its mirror, which is kept
 * for the next query and can be evicted.
 */
#ifndef GPUJOIN_SERVICE_DICTIONARY_H
#define GPUJOIN_SERVICE_DICTIONARY_H

#include "protocol/protocol.h"
#include "service/store/memory.h"

typedef struct Dictionary Dictionary;

/* Sets the host memory for all dictionaries together.  Returns it, lowered if it is too large. */
extern uint64_t dictionary_set_limit(uint64_t bytes);

/* A query's reference to the dictionary of that name.  The empty name gives a new one each time. */
extern Dictionary *dictionary_acquire(Bytes name);
extern void dictionary_release(Dictionary *dictionary);

/* The reference of a resident column, or of a kept look-up table that holds its codes. */
extern void dictionary_add_column(Dictionary *dictionary);
extern void dictionary_remove_column(Dictionary *dictionary);

/* The name lasts as long as the dictionary. */
extern Bytes dictionary_name(const Dictionary *dictionary);

/* Tells a dictionary from an earlier one of its name, whose codes were others. */
extern uint64_t dictionary_serial(const Dictionary *dictionary);
extern bool dictionary_exists(uint64_t serial);

/* Do only resident columns use it, so that evicting them would free it? */
extern bool dictionary_is_idle(const Dictionary *dictionary);

/* Does it hold less than half of the limit? */
extern bool dictionary_is_small(const Dictionary *dictionary);

/* Codes "count" strings of a message.  After PROTO_NO_ROOM it can be called again. */
extern ProtoStatus dictionary_intern(Dictionary *dictionary, Bytes strings, uint32_t count,
									 uint32_t *codes);

/* Returns the greatest code so far. */
extern uint32_t dictionary_count(Dictionary *dictionary);

/* Adds the strings from code "first" on to a message, up to about "bytes".  Returns how many. */
extern uint32_t dictionary_read(Dictionary *dictionary, uint32_t first, size_t bytes,
								Buffer *message);

/* Codes that are about to be read one by one are best announced, so many at a time. */
#define DICTIONARY_PREFETCH_CODES 64

/* Starts to bring their strings into the processor's cache.  "stride" counts codes. */
extern void dictionary_prefetch(Dictionary *dictionary, const uint32_t *codes, size_t stride,
								size_t count);

/* A dictionary's copy on the device, for gj_text().  A larger one replaces it when it is full. */
typedef struct Mirror
{
	Memory offsets;
	Memory strings;

	/* The rest is private to dictionary.c. */
	size_t offset_bytes; /* that have been uploaded */
	size_t string_bytes;
	int users;
	bool is_current; /* its dictionary keeps it while it has no users */
	uint64_t last_use_ns;
} Mirror;

/* Returns a reference to a mirror that has all codes so far, or NULL if there is no room. */
extern Mirror *dictionary_mirror(Dictionary *dictionary);
extern void dictionary_release_mirror(Mirror *mirror);

/* Frees the least recently used mirror that has had no user since before that time, if any. */
extern bool dictionary_evict_mirror(uint64_t spare_since_ns);

/* Frees all mirrors that have had no user for that long. */
extern void dictionary_free_idle_mirrors(uint64_t idle_ns);

#endif
