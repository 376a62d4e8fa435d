/*
 * text_ranks.h
 *	  Ranks text that the device has as codes, for a sort or a comparison.
 */
#ifndef GPUJOIN_TEXT_RANKS_H
#define GPUJOIN_TEXT_RANKS_H

#include "ir/spec.h"
#include "runtime/client.h"

/*
 * Replaces the key's codes in a stage's stored rows.  Only the first "wanted" rows need come out in
 * the right order.  If there are more, they must all tie with the last of those on the earlier
 * keys.
 */
extern ProtoStatus text_ranks_find(Client *client, int stage, const SortKeySpec *key,
								   uint64 wanted);

/* Ranks all the entries that a dictionary has now.  The first rank is that of code 1. */
extern ProtoStatus text_ranks_of_dictionary(Client *client, int dictionary, Oid type, Oid collation,
											uint32 **ranks, uint32 *count);

#endif
