/*
 * string_set.h
 *	  A set of strings with consecutive codes, to which many threads can add at once.
 */
#ifndef GPUJOIN_SERVICE_STRING_SET_H
#define GPUJOIN_SERVICE_STRING_SET_H

#include "protocol/protocol.h"
#include "service/base/base.h"

typedef struct StringSet StringSet;

/* The strings of a set that is held still, in the layout that gj_text() reads. */
typedef struct StringTable
{
	Bytes offsets; /* of each string, as a uint32_t that counts words; by code - 1 */
	Bytes strings; /* as in a message */
} StringTable;

/* Sets the host memory for all sets together.  Returns it, lowered if it is too large. */
extern uint64_t string_set_limit(uint64_t bytes);

/* Counts that much memory towards the limit, unless it would pass it. */
extern bool string_set_borrow(uint64_t bytes);
extern void string_set_refund(uint64_t bytes);

extern StringSet *string_set_create(void);
extern void string_set_free(StringSet *set);
extern uint64_t string_set_bytes(const StringSet *set);

/* Codes "count" strings of a message.  After PROTO_NO_ROOM it can be called again. */
extern ProtoStatus string_set_add(StringSet *set, Bytes strings, uint32_t count, uint32_t *codes);

/* Keeps all other threads away from the set, until string_set_unlock(). */
extern StringTable string_set_lock(StringSet *set);
extern void string_set_unlock(StringSet *set);

static inline uint32_t
string_table_count(StringTable table)
{
	return (uint32_t) (table.offsets.length / sizeof(uint32_t));
}

/* Returns the place of a string's length, which its bytes follow. */
static inline const uint64_t *
string_table_find(StringTable table, uint32_t code)
{
	return (const uint64_t *) table.strings.data +
		   ((const uint32_t *) table.offsets.data)[code - 1];
}

static inline Bytes
string_table_get(StringTable table, uint32_t code)
{
	const uint64_t *length = string_table_find(table, code);

	return (Bytes){(const char *) (length + 1), *length};
}

#endif
