/*
 * lookup.h
 *	  Tables on the device that have a value for each entry of a dictionary.
 */
#ifndef GPUJOIN_LOOKUP_H
#define GPUJOIN_LOOKUP_H

#include "exec/evaluate.h"
#include "ir/spec.h"
#include "runtime/client.h"

typedef struct Lookup Lookup;

/* Entries of dictionaries, by where their values have come from. */
typedef struct LookupCounts
{
	uint64 computed;
	uint64 reused; /* from earlier queries */
} LookupCounts;

/* For an ARG_LOOKUP, an ARG_RECODE or an ARG_RANKS of the stage. */
extern Lookup *lookup_create(Client *client, const Evaluator *evaluator, const QuerySpec *spec,
							 int stage, const ArgSpec *arg);

/* Adds the entries that the dictionary has got since the last call. */
extern ProtoStatus lookup_extend(Lookup *lookup, LookupCounts *counts);

/* For an ARG_RANKS: makes the whole table anew, if the dictionary has got any. */
extern ProtoStatus lookup_rank(Lookup *lookup);

#endif
