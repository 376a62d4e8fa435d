/*
 * attempt.h
 *	  One attempt to run a GPU node's pipeline on the device.
 */
#ifndef GPUJOIN_ATTEMPT_H
#define GPUJOIN_ATTEMPT_H

#include "exec/state.h"

typedef struct Attempt
{
	GpuState *state;
	uint64 max_rows; /* after so many it stops; 0 for no limit */

	/* As in Execution. */
	bool (*may_decode)(void *argument, double ms);
	void *argument;

	/* The results. */
	const char *trouble; /* NULL if the node's spool has the rows */
	bool expected;		 /* the trouble is not one for gpujoin.fallback = off to report */
	ExecutionEnd end;
	uint64 rows;
	double resident_ms; /* its time, less that for waiting, compiling and decoding pages */
	bool was_crowded;	/* other queries ran on the device meanwhile */
	bool was_cold;		/* it had to connect to the service, or to make columns resident */
} Attempt;

/* Replaces the node's spool. */
extern void attempt_run(Attempt *attempt);

/* Returns how many milliseconds an attempt would spend on decoding pages. */
extern double attempt_estimate_decoding(GpuState *state);

#endif
