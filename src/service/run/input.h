/*
 * input.h
 *	  What one run of a stage reads, and how far it has come.
 *
 * Whatever a run reads, its items are numbered from 0; those numbers are called
 * positions.  A launch covers a range of them.  When a run's output must be fetched
 * before it can go on, PROTO_RUN_MORE continues from the same Input.
 */
#ifndef GPUJOIN_SERVICE_INPUT_H
#define GPUJOIN_SERVICE_INPUT_H

#include "service/run/waves.h"

typedef struct Input
{
	ProtoRunKind kind;
	uint32_t arg;	   /* the join or the stage that ProtoRun.arg named */
	uint64_t position; /* of the next launch */
	uint64_t end;
	uint64_t step;		/* the most positions whose output is expected to fit in the sink */
	ExtentList extents; /* what the positions stand for, unless they are inner rows or slots */
	Memory layout;		/* its GjSpans and then its GjColumns, on the device */
	uint32_t ncolumns;	/* of each extent */
	Sparsity sparsity;
	Waves waves;
} Input;

/* Begins a run over positions 0 to "end", and drops the one before. */
extern void input_start(Input *input, const ProtoRun *run, uint64_t end);

/* Like input_start(), over rows of extents, which the input takes over. */
extern void input_start_extents(Input *input, const ProtoRun *run, ExtentList extents,
								const ProtoStage *stage);

/* Like input_start(), over rows that have no columns: a series, or the rows of a sink. */
extern void input_start_rows(Input *input, const ProtoRun *run, uint64_t nrows);

/* Must precede any launch.  A run that finds its table already built asks nothing of the device. */
extern bool input_prepare(Input *input);

/*
 * Waits until a launch can start at the current position, and sets *end to how far it may go.
 * Binds its parameters anew if need be.  Adds what it has brought from the host tier to "reads".
 */
extern bool input_await(Input *input, uint64_t *end, GjStage *params, ProtoReads *reads);

/* Tells a launch where the rows are. */
extern void input_bind(const Input *input, GjStage *params);

/* Ends the run, and lets go of what it read. */
extern void input_release(Input *input);

static inline bool
input_has_more(const Input *input)
{
	return input->position < input->end;
}

#endif
