/*
 * kept_lookup.h
 *	  Look-up tables that are kept in host memory for later queries.
 */
#ifndef GPUJOIN_SERVICE_KEPT_LOOKUP_H
#define GPUJOIN_SERVICE_KEPT_LOOKUP_H

#include "service/store/dictionary.h"

typedef struct KeptLookup KeptLookup;

/*
 * Returns a reference to the table of a function over a dictionary's entries, which is empty if it
 * is new; or NULL if such a table is not kept.  "results" codes its values, if they are text.
 */
extern KeptLookup *kept_lookup_acquire(Bytes function, Dictionary *source, Dictionary *results);
extern void kept_lookup_release(KeptLookup *lookup);

/* The table's bytes stay as they are until it is unlocked. */
extern Bytes kept_lookup_lock(KeptLookup *lookup);
extern void kept_lookup_unlock(KeptLookup *lookup);

/* Takes the bytes that a query has computed from that offset on, if they are new and fit. */
extern void kept_lookup_extend(KeptLookup *lookup, size_t offset, Bytes bytes);

/* Frees a table that has been idle for that long, or whose dictionary is gone.  False if none. */
extern bool kept_lookup_evict(uint64_t idle_ns);

#endif
