/*
 * coder.h
 *	  Dictionary encoding: turns text and enum values into integer codes.
 */
#ifndef GPUJOIN_CODER_H
#define GPUJOIN_CODER_H

#include "runtime/client.h"
#include "ir/spec.h"

typedef struct Coder Coder;

/*
 * The values may be of any type.  The dictionary holds a varlena in its detoasted
 * form, and any other value as its bytes.
 */
extern Coder *coder_create(Client *client, int dictionary, Oid type);

/* Returns the value's provisional code.  Those count up from 0. */
extern uint32 coder_add(Coder *coder, Datum value);

/* Should coder_resolve() be called before more is added? */
extern bool coder_is_full(const Coder *coder);

/*
 * Returns the dictionary's codes, indexed by provisional code, and starts a new
 * collection.  The array lasts until the client's next call.  Returns NULL if no
 * value has been added, or if the service is in trouble.
 */
extern const uint32 *coder_resolve(Coder *coder);

/* Turns an entry of a dictionary back into a value, which may point into the entry. */
extern Datum coder_value(const char *string, bool by_value);

/* Add the name of a column's dictionary to a buffer, and to a request. */
extern void coder_write_name(StringInfo name, const DictionarySpec *dictionary);
extern void coder_add_name(Client *client, const DictionarySpec *dictionary);

#endif
