/*
 * coder.c
 *	  Dictionary encoding: turns text and enum values into integer codes.
 *
 * The service owns the dictionaries, and asking it about each value would cost a
 * round trip.  So a coder collects the distinct values in a hash table of its
 * own, and gives each a provisional code: its number in that collection.
 * coder_resolve() then sends them all at once and gets the dictionary's codes,
 * with which the caller replaces the provisional ones.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "compat/compat.h"
#include "source/coder.h"

/* With this many bytes of distinct values collected, it is time to resolve them. */
#define FULL_BYTES (1024 * 1024)

/* The bytes of a value, without a varlena header. */
typedef struct Payload
{
	const char *data; /* set only in a key that is being looked up */
	uint32 offset;	  /* in a stored key: its place in the coder's strings, which may move */
	uint32 length;
} Payload;

typedef struct Entry
{
	Payload key;
	uint32 hash;
	uint32 code; /* provisional */
	char status;
} Entry;

struct Coder
{
	Client *client;
	int dictionary;
	int16 length; /* the typlen of the values */
	bool by_value;
	struct entries_hash *entries;
	StringInfoData strings; /* the distinct values, in the form of a request */
	uint32 count;			/* of distinct values */
};

#define SH_PREFIX entries
#define SH_ELEMENT_TYPE Entry
#define SH_KEY_TYPE Payload
#define SH_KEY key
#define SH_HASH_KEY(table, key) hash_bytes((const unsigned char *) (key).data, (int) (key).length)
#define SH_EQUAL(table, known, new)                                                                \
	((known).length == (new).length &&                                                             \
	 memcmp(((Coder *) (table)->private_data)->strings.data + (known).offset, (new).data,          \
			(new).length) == 0)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) ((entry)->hash)
#define SH_SCOPE static inline pg_attribute_unused()
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

Coder *
coder_create(Client *client, int dictionary, Oid type)
{
	Coder *coder = palloc0(sizeof(Coder));

	coder->client = client;
	coder->dictionary = dictionary;
	get_typlenbyval(type, &coder->length, &coder->by_value);
	coder->entries = entries_create(CurrentMemoryContext, 32, coder);
	initStringInfo(&coder->strings);
	return coder;
}

/* Returns the value's provisional code.  A varlena is stored with a four-byte header. */
static uint32
add_payload(Coder *coder, const char *data, size_t length)
{
	StringInfo strings = &coder->strings;
	size_t header = coder->length == -1 ? VARHDRSZ : 0;
	size_t bytes = sizeof(uint64) + PROTO_ALIGN(header + length);
	Entry *entry;
	char *string;
	bool found;

	if (length > PROTO_MAX_MESSAGE / 2)
	{
		client_fail(coder->client, "a value is too large for the device");
		return 0;
	}
	entry = entries_insert(coder->entries, (Payload){data, 0, (uint32) length}, &found);
	if (found)
		return entry->code;

	enlargeStringInfo(strings, (int) bytes);
	string = memset(strings->data + strings->len, 0, bytes);
	*(uint64 *) string = header + length;
	string += sizeof(uint64);
	if (header > 0)
		SET_VARSIZE(string, header + length);
	memcpy(string + header, data, length);
	strings->len += (int) bytes;

	entry->key = (Payload){NULL, (uint32) (string + header - strings->data), (uint32) length};
	entry->code = coder->count++;
	return entry->code;
}

uint32
coder_add(Coder *coder, Datum value)
{
	struct varlena *stored = (struct varlena *) DatumGetPointer(value);
	struct varlena *whole;
	uint32 code;

	if (coder->by_value)
		return add_payload(coder, (const char *) &value, sizeof(value));
	if (coder->length != -1)
		return add_payload(coder, (const char *) stored,
						   coder->length > 0 ? (size_t) coder->length
											 : strlen((const char *) stored) + 1);
	if (!VARATT_IS_EXTERNAL(stored) && !VARATT_IS_COMPRESSED(stored))
		return add_payload(coder, VARDATA_ANY(stored), VARSIZE_ANY_EXHDR(stored));

	CHECK_FOR_INTERRUPTS();
	whole = pg_detoast_datum_packed(stored);
	code = add_payload(coder, VARDATA_ANY(whole), VARSIZE_ANY_EXHDR(whole));
	pfree(whole);
	return code;
}

bool
coder_is_full(const Coder *coder)
{
	return coder->strings.len >= FULL_BYTES;
}

const uint32 *
coder_resolve(Coder *coder)
{
	Client *client = coder->client;
	uint32 count = coder->count;

	Assert(count == coder->entries->members);
	if (count == 0)
		return NULL;
	*client_add_one(client, ProtoStrings) =
		(ProtoStrings){.dictionary = coder->dictionary, .count = count};
	client_add_bytes(client, coder->strings.data, coder->strings.len);
	entries_reset(coder->entries);
	resetStringInfo(&coder->strings);
	coder->count = 0;
	return client_call(client, PROTO_DICTIONARY_INTERN) == PROTO_OK
			   ? client_take(client, count * sizeof(uint32))
			   : NULL;
}

Datum
coder_value(const char *string, bool by_value)
{
	return by_value ? *(const Datum *) string : PointerGetDatum(string);
}

void
coder_write_name(StringInfo name, const DictionarySpec *dictionary)
{
	size_t bytes = offsetof(DictionarySpec, derivation.steps) + dictionary->derivation.length;

	appendBinaryStringInfo(name, (const char *) &MyDatabaseId, sizeof(Oid));
	appendBinaryStringInfo(name, (const char *) dictionary, (int) bytes);
}

void
coder_add_name(Client *client, const DictionarySpec *dictionary)
{
	StringInfoData name;

	initStringInfo(&name);
	if (OidIsValid(dictionary->relid))
		coder_write_name(&name, dictionary);
	client_add_string(client, name.data, name.len);
	pfree(name.data);
}
