/*
 * arguments.h
 *	  A stage's kernel arguments: constants, parameters, arrays and look-up tables.
 */
#ifndef GPUJOIN_ARGUMENTS_H
#define GPUJOIN_ARGUMENTS_H

#include "exec/lookup.h"
#include "ir/spec.h"
#include "runtime/client.h"

typedef struct Arguments Arguments;

/* Evaluates nothing yet.  What it evaluates later lasts as long as the current memory context. */
extern Arguments *arguments_create(Client *client, const Evaluator *evaluator,
								   const QuerySpec *spec, int stage, LookupCounts *counts);

/* Brings them up to date before a run, since the dictionaries may have grown since the last. */
extern ProtoStatus arguments_prepare(Arguments *arguments);

/* Prepares them for good.  False if that fails, or if any must follow a growing dictionary. */
extern bool arguments_settle(Arguments *arguments);

/* Adds them to a PROTO_RUN request. */
extern void arguments_add_words(const Arguments *arguments);

#endif
