/*
 * program.h
 *	  The cache of compiled kernels.
 */
#ifndef GPUJOIN_SERVICE_PROGRAM_H
#define GPUJOIN_SERVICE_PROGRAM_H

#include "device.h"

typedef struct Program Program;

/* In place of a join's number: the program with the stage's own kernels. */
#define PROGRAM_NO_CHILD (-1)

/* Starts to compile the kernels that serve every query. */
extern void program_start(void);
extern Program *program_common(void);

/*
 * A generated pipeline's program, or that of one join's child kernels.  If it
 * is new, it is compiled in the background.
 */
extern Program *program_acquire(Bytes pipeline, bool fast_math, int child_join);
extern void program_release(Program *program);

/* Waits for the compiler, unless *cancelled becomes true.  Then as Device.prepare. */
extern bool program_prepare(Program *program, const _Atomic bool *cancelled, const char *kernel,
							uint32_t threads, DeviceLaunch *launch);

/* How many groups and distinct values a kernel's last run found, and the estimate that it had. */
typedef struct Outcome
{
	uint64_t estimate;
	uint64_t groups;
	uint64_t values;
} Outcome;

extern void program_remember(Program *program, Outcome outcome);
extern Outcome program_recall(Program *program);

/* True for one caller, if the program had to be compiled. */
extern bool program_claim_compile(Program *program);

#endif
