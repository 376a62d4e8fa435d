/*
 * dictionary.h
 *	  Strings and their codes, which agree across all batches of a column.
 *
 * A dictionary only grows.  It lives while a query or a resident column uses
 * it, so a code in any batch keeps its meaning.
 */
#ifndef GPUJOIN_SERVICE_DICTIONARY_H
#define GPUJOIN_SERVICE_DICTIONARY_H

#include "base.h"

typedef struct Dictionary Dictionary;

/* The dictionary of that name.  The empty name gives a new one each time. */
extern Dictionary *dictionary_acquire(Bytes name);
extern Dictionary *dictionary_retain(Dictionary *dictionary);
extern void dictionary_release(Dictionary *dictionary);

/* Codes "count" strings of a message.  Fails if dictionaries have grown too large. */
extern bool dictionary_intern(Dictionary *dictionary, Bytes strings, uint32_t count,
							  uint32_t *codes);

/* Adds the strings from code "first" on to a message, up to about "bytes".  Returns how many. */
extern uint32_t dictionary_read(Dictionary *dictionary, uint32_t first, size_t bytes,
								Buffer *message);

#endif
