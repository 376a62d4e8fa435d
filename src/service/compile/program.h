/*
 * program.h
 *	  The cache of compiled kernels.
 */
#ifndef GPUJOIN_SERVICE_PROGRAM_H
#define GPUJOIN_SERVICE_PROGRAM_H

#include "service/device/device.h"
#include "service/compile/module.h"
#include "protocol/protocol.h"
#include "service/compile/tuning.h"

typedef struct Program Program;

/* Sets how many compiles may run at once, and starts that of the kernels that serve every query. */
extern void program_start(uint32_t compilers);
extern Program *program_common(void);

/* Provides the interpreter's table of operations, and how many compiles may run behind it. */
extern void program_set_interpreter(const char *operations, uint32_t compilers);

/* The first call starts to build the interpreter.  Returns NULL if it has not been provided. */
extern Program *program_interpreter(void);

/*
 * A generated pipeline's program, or that of one join's child kernels.  If it
 * is new, it is compiled in the background.
 */
extern Program *program_acquire(Bytes pipeline, Variant variant);

/*
 * The same for a query that can interpret the pipeline, so nothing is compiled.  With
 * "wants_code", the program is loaded if the store on disk has it, and the use counts towards
 * compiling it.
 */
extern Program *program_look_up(Bytes pipeline, Variant variant, bool wants_code);

/* Counts an interpreted launch.  With "may_compile", starts a compile if that now pays. */
extern void program_note_interpreted(Program *program, uint64_t ns, bool may_compile);

extern void program_release(Program *program);
extern bool program_is_finished(Program *program);

/* Has it finished, and not failed? */
extern bool program_is_loaded(Program *program);

/* Returns false if it has not finished within that time. */
extern bool program_await(Program *program, uint64_t ns);

/* Waits for the compiler, unless *cancelled becomes true.  Then as Device.prepare. */
extern bool program_prepare(Program *program, const _Atomic bool *cancelled, const char *kernel,
							uint32_t threads, DeviceLaunch *launch);

/*
 * The rest is for a program that has been prepared, and about its main kernel:
 * gj_scan, gj_child or gj_interpret.
 */
extern const char *program_main_kernel(const Program *program);
extern Tuning program_tuning(Program *program, uint64_t inputs);
extern ProtoLaunched program_launched(const Program *program, const DeviceLaunch *launch);

/* A launch that tries the size that tuning_choose() gave for one of its programs. */
typedef struct Trial
{
	Program *program;
	uint64_t inputs;
	LaunchSize size;
	bool is_ruled_out; /* its time would say nothing, so it takes the best size so far */
} Trial;

/* Counts a launch, and tells the tuning of it if the trial is this program's. */
extern void program_note_run(Program *program, const Trial *trial, uint64_t work, uint64_t ns);

/* Adds a ProtoKernel for each generated program. */
extern void program_list(Buffer *reply);

/* How many groups and distinct values a kernel's run found, and the estimate that it had. */
typedef struct GroupCounts
{
	uint32_t stage; /* its number in its query, which may use one kernel for several */
	uint64_t estimate;
	uint64_t groups;
	uint64_t values;
} GroupCounts;

extern void program_remember_groups(Program *program, GroupCounts groups);

/* Returns those of a recent run with the nearest estimate, within a factor of 2; or zeros. */
extern GroupCounts program_recall_groups(Program *program, uint32_t stage, uint64_t estimate);

/* The rows for one launch that were found right for such inputs (see slice.h), or 0. */
extern uint64_t program_recall_slice(Program *program, uint64_t inputs);
extern void program_remember_slice(Program *program, uint64_t inputs, uint64_t rows);

/* If the program had to be compiled, true for the first caller, whose query is charged with it. */
extern bool program_claim_compile(Program *program);

#endif
