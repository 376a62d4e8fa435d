/*
 * arguments.h
 *	  The arguments of a stage's kernel.
 */
#ifndef GPUJOIN_SERVICE_ARGUMENTS_H
#define GPUJOIN_SERVICE_ARGUMENTS_H

#include "abi.h"
#include "service/store/kept_lookup.h"

typedef struct Argument
{
	size_t length;	  /* of what has been appended to the argument */
	Memory memory;	  /* the start of that */
	Buffer unsent;	  /* and its end, which goes up before the next launch */
	KeptLookup *kept; /* which gets that too; or NULL */
	Mirror *mirror;	  /* or the dictionary whose addresses this argument and the next are */
	Buffer contents;  /* a copy of either: the bytes, or the dictionary's name */
} Argument;

typedef struct Arguments
{
	uint32_t count;
	Argument *items;
	Memory overflow;	 /* the words that do not fit in GjStage.args */
	bool keeps_contents; /* for sharing.c; false once an argument's cannot be kept */
	size_t kept_bytes;
} Arguments;

extern Arguments arguments_create(uint32_t count, bool keeps_contents);
extern void arguments_free(Arguments *arguments);

/* These answer PROTO_ARG_APPEND and PROTO_ARG_STRINGS. */
extern void arguments_clear(Arguments *arguments, uint32_t number);
extern bool arguments_append(Arguments *arguments, uint32_t number, Bytes bytes);
extern bool arguments_set_strings(Arguments *arguments, uint32_t number, Dictionary *dictionary);

/*
 * Starts an empty argument with the entries of a kept table, and takes over that reference.  Sets
 * *entries to their number.
 */
extern bool arguments_recall(Arguments *arguments, uint32_t number, KeptLookup *kept,
							 uint32_t entry_bytes, uint32_t *entries);

/* Puts the backend's words into a launch's parameters, and addresses in place of some. */
extern bool arguments_bind(Arguments *arguments, const uint64_t *sent, GjStage *params);

#endif
