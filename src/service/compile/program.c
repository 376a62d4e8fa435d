/*
 * program.c
 *	  The cache of compiled kernels.
 *
 * A program is a module that has been, or is being, built from one generated
 * source, with what has been learned from running it.  A query asks for all its
 * programs when it begins.  New ones get a thread each, so they compile side by
 * side while the query's data loads.
 *
 * A query that can interpret a pipeline only looks its program up.  That is then
 * compiled in the background, once it has been used or has run enough for this to pay.
 * There is no queue for such compiles: if too many are running, a later launch asks again.
 *
 * A failed program is forgotten, so that the next query tries again.  Child kernels
 * and background compiles are the exceptions: queries can do without them, and where
 * they cannot be loaded at all, as under MPS, each attempt would cost a compile.
 */
#include "service/compile/program.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>
#include <time.h>

#include "service/base/message.h"

#define MAX_PROGRAMS 512
#define CANCEL_POLL_NS 20000000

/* How long queries do without such a program after it has failed. */
#define RETRY_NS (600 * NS_PER_SECOND)

/*
 * An interpreted program is compiled once this many queries have used it, as more are then likely
 * to, or once its launches have taken a good part of the time of a compile.
 */
#define USES_TO_COMPILE 3
#define INTERPRETED_NS_TO_COMPILE (NS_PER_SECOND / 10)

/*
 * NVRTC recurses as deep as an expression is nested.  Only the pages that it touches cost
 * memory.
 */
#define COMPILER_STACK_BYTES ((size_t) 64 << 20)

/* Many queries may share a kernel, each with groups of its own. */
#define REMEMBERED_GROUPS 16

struct Program
{
	TAILQ_ENTRY(Program) link;
	Buffer pipeline; /* empty in the common program */
	uint64_t hash;
	Variant variant;
	int users;			/* queries, and the thread that compiles it */
	bool started;		/* to be built; until then it is only interpreted */
	bool in_background; /* no query waited for it when it started */
	bool finished;
	void *module; /* NULL if it failed */
	char *failure;
	uint64_t retry_ns; /* from this time on, a failed program is no longer handed out */
	CompileJob job;
	atomic_bool compiled; /* and not yet counted by a query */
	uint64_t compile_ns;
	GroupCounts groups[REMEMBERED_GROUPS]; /* the latest first */
	uint64_t slice_inputs;
	uint64_t slice_rows;
	Tunings tunings;
	uint64_t runs;
	uint64_t run_ns;
	uint64_t uses; /* by queries that would take its code, but need not wait for it */
	uint64_t interpreted_runs;
	uint64_t interpreted_ns;
};

/* Protects the list, most recently used first, and its programs' users and results. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t finished = PTHREAD_COND_INITIALIZER;
static TAILQ_HEAD(ProgramList, Program) programs = TAILQ_HEAD_INITIALIZER(programs);
static int nprograms;

static uint32_t background_places; /* for further compiles in the background */

static Program *common;

static Bytes interpreter_operations;
static pthread_once_t interpreter_once = PTHREAD_ONCE_INIT;
static Program *interpreter;

/* Returns the module, or NULL: a driver may put off loading a kernel until now, and fail then. */
static void *
start_tuning(Program *program, void *module)
{
	DeviceLaunch launch;

	if (module == NULL || program->pipeline.length == 0)
		return module;
	if (!device->prepare(module, program_main_kernel(program), 0, &launch))
	{
		device->unload(module);
		return NULL;
	}
	program->tunings = tuning_start(launch.threads, device->describe(&launch).max_threads);
	return module;
}

/* Says what a program's failure means, if queries can go on without it.  Otherwise NULL. */
static const char *
loss_without(const Program *program)
{
	if (program->variant.is_interpreter)
		return "every kernel will be compiled, as there is no interpreter";
	if (program->in_background)
		return "a kernel will stay interpreted";
	return program->variant.child_join != MODULE_NO_CHILD ? "a join will run without child kernels"
														  : NULL;
}

/*
 * The caller holds the lock.  Little can run without the common program, so its failure is
 * fatal.
 */
static void
finish(Program *program, void *module)
{
	if (module == NULL && program->pipeline.length == 0)
		base_die(base_failure());
	program->module = module;
	program->failure = module == NULL ? strdup(base_failure()) : NULL;
	if (module == NULL && !program->job.stop && loss_without(program) != NULL)
	{
		base_log("%s: %s", loss_without(program), base_failure());
		program->retry_ns = base_clock_ns() + RETRY_NS;
	}
	background_places += program->in_background;
	program->finished = true;
	pthread_cond_broadcast(&finished);
}

/* Returns false if the compile was stopped, but a query has come to want the program since. */
static bool
try_build(Program *program)
{
	uint64_t compile_ns = 0;
	void *module =
		start_tuning(program, module_build(buffer_bytes(&program->pipeline), program->variant,
										   &program->job, &compile_ns));
	bool is_final;

	pthread_mutex_lock(&lock);
	is_final = module != NULL || !program->job.stop || program->users == 1;
	if (is_final)
	{
		program->compile_ns = compile_ns;
		program->compiled = compile_ns > 0;
		finish(program, module);
	}
	pthread_mutex_unlock(&lock);
	return is_final;
}

static void *
compile_main(void *program)
{
	device->enter_thread();
	while (!try_build(program))
		continue;
	program_release(program);
	return NULL;
}

static bool
is_obsolete(const Program *program)
{
	return program->finished && program->module == NULL && base_clock_ns() >= program->retry_ns;
}

/* A query that must have the code tries again what has failed in the background. */
static Program *
find(const Program *wanted, Bytes pipeline, bool needs_code)
{
	Program *program;

	TAILQ_FOREACH(program, &programs, link)
	{
		if (program->hash == wanted->hash && !is_obsolete(program) &&
			!(needs_code && program->in_background && program->failure != NULL) &&
			bytes_equal(buffer_bytes(&program->pipeline), pipeline))
			return program;
	}
	return NULL;
}

/* Variants of one source never have the same hash, so find() need not compare them. */
static uint64_t
hash_program(Bytes pipeline, Variant variant)
{
	return bytes_hash(pipeline) ^
		   ((uint64_t) (variant.child_join + 1) << 8 | variant.load_width << 1 | variant.fast_math);
}

/* Finds or adds a program, and counts a user.  The caller holds the lock. */
static Program *
use(const Program *wanted, Bytes pipeline, bool needs_code)
{
	Program *program = find(wanted, pipeline, needs_code);

	if (program == NULL)
	{
		program = memcpy(base_zalloc(sizeof(Program)), wanted, sizeof(Program));
		buffer_append(&program->pipeline, pipeline.data, pipeline.length);
		nprograms++;
	}
	else
		TAILQ_REMOVE(&programs, program, link);
	TAILQ_INSERT_HEAD(&programs, program, link);
	program->users++;
	if (program->started && !program->finished)
		compile_queue_set_abandoned(&program->job, false);
	return program;
}

/* The caller holds the lock. */
static void
start_building(Program *program)
{
	program->started = true;
	if (base_spawn_with_stack(compile_main, program, COMPILER_STACK_BYTES))
		program->users++;
	else
		finish(program, NULL);
}

Program *
program_acquire(Bytes pipeline, Variant variant)
{
	Program wanted = {.hash = hash_program(pipeline, variant), .variant = variant};
	Program *program;

	pthread_mutex_lock(&lock);
	program = use(&wanted, pipeline, true);
	if (!program->started)
		start_building(program);
	pthread_mutex_unlock(&lock);
	return program;
}

/* Others interpret the program while it loads, and one of them may start to build it. */
static void
load_if_stored(Program *program)
{
	void *module = module_load_stored(buffer_bytes(&program->pipeline), program->variant);
	bool is_needed;

	if (module == NULL)
		return;
	pthread_mutex_lock(&lock);
	is_needed = !program->started;
	program->started = true;
	pthread_mutex_unlock(&lock);
	if (!is_needed)
	{
		device->unload(module);
		return;
	}
	module = start_tuning(program, module);
	pthread_mutex_lock(&lock);
	finish(program, module);
	pthread_mutex_unlock(&lock);
}

Program *
program_look_up(Bytes pipeline, Variant variant, bool wants_code)
{
	Program wanted = {.hash = hash_program(pipeline, variant), .variant = variant};
	Program *program;
	bool is_first;

	pthread_mutex_lock(&lock);
	program = use(&wanted, pipeline, false);
	is_first = wants_code && program->uses++ == 0 && !program->started;
	pthread_mutex_unlock(&lock);
	if (is_first)
		load_if_stored(program);
	return program;
}

void
program_note_interpreted(Program *program, uint64_t ns, bool may_compile)
{
	pthread_mutex_lock(&lock);
	program->interpreted_runs++;
	program->interpreted_ns += ns;
	if (may_compile && !program->started && background_places > 0 &&
		(program->uses >= USES_TO_COMPILE || program->interpreted_ns >= INTERPRETED_NS_TO_COMPILE))
	{
		background_places--;
		program->in_background = true;
		start_building(program);
	}
	pthread_mutex_unlock(&lock);
}

/* Returns the program to free now that "released" has one user less, or NULL. */
static Program *
choose_victim(Program *released)
{
	Program *program;

	if (released->users == 0 && is_obsolete(released))
		return released;
	if (nprograms > MAX_PROGRAMS)
	{
		TAILQ_FOREACH_REVERSE(program, &programs, ProgramList, link)
		{
			if (program->users == 0)
				return program;
		}
	}
	return NULL;
}

void
program_release(Program *program)
{
	Program *victim;

	pthread_mutex_lock(&lock);
	if (--program->users == 1 && program->started && !program->finished)
		compile_queue_set_abandoned(&program->job, true);
	victim = choose_victim(program);
	if (victim != NULL)
	{
		TAILQ_REMOVE(&programs, victim, link);
		nprograms--;
	}
	pthread_mutex_unlock(&lock);

	if (victim == NULL)
		return;
	if (victim->module != NULL)
		device->unload(victim->module);
	buffer_free(&victim->pipeline);
	free(victim->failure);
	free(victim);
}

bool
program_prepare(Program *program, const _Atomic bool *cancelled, const char *kernel,
				uint32_t threads, DeviceLaunch *launch)
{
	bool is_finished;

	pthread_mutex_lock(&lock);
	while (!program->finished && !*cancelled)
	{
		struct timespec deadline = base_deadline(CANCEL_POLL_NS);

		pthread_cond_clockwait(&finished, &lock, CLOCK_MONOTONIC, &deadline);
	}
	is_finished = program->finished;
	pthread_mutex_unlock(&lock);

	if (!is_finished)
		return base_fail("cancelled");
	if (program->module == NULL)
		return base_fail("%s", program->failure);
	return device->prepare(program->module, kernel, threads, launch);
}

const char *
program_main_kernel(const Program *program)
{
	if (program->variant.is_interpreter)
		return "gj_interpret";
	return program->variant.child_join == MODULE_NO_CHILD ? "gj_scan" : "gj_child";
}

Tuning
program_tuning(Program *program, uint64_t inputs)
{
	Tuning tuning;

	pthread_mutex_lock(&lock);
	tuning = *tuning_find(&program->tunings, inputs);
	pthread_mutex_unlock(&lock);
	return tuning;
}

ProtoLaunched
program_launched(const Program *program, const DeviceLaunch *launch)
{
	return (ProtoLaunched){program->hash, launch->threads,
						   launch->blocks / device_info.multiprocessors,
						   program->variant.load_width};
}

void
program_note_run(Program *program, const Trial *trial, uint64_t work, uint64_t ns)
{
	pthread_mutex_lock(&lock);
	program->runs++;
	program->run_ns += ns;
	if (trial->program == program)
		tuning_note(tuning_find(&program->tunings, trial->inputs), trial->size, work, ns);
	pthread_mutex_unlock(&lock);
}

static void
describe(const Program *program, Buffer *reply)
{
	const Tuning *latest = program->module != NULL ? &program->tunings.kept[0] : &(Tuning){0};
	LaunchSize size = latest->best.size;
	DeviceResources resources = {0};
	DeviceLaunch launch = {0};

	if (program->module != NULL)
	{
		if (!device->prepare(program->module, program_main_kernel(program), size.threads, &launch))
			return;
		launch.blocks = tuning_blocks(size, launch.blocks, device_info.multiprocessors);
		resources = device->describe(&launch);
	}
	*message_add_one(reply, ProtoKernel) = (ProtoKernel){
		.chosen = program_launched(program, &launch),
		.is_child = program->variant.child_join != MODULE_NO_CHILD,
		.fast_math = program->variant.fast_math,
		.tuned = program->module != NULL && tuning_is_settled(latest),
		.is_compiled = program->module != NULL,
		.registers = resources.registers,
		.shared_bytes = resources.shared_bytes,
		.occupancy = resources.occupancy,
		.compile_ns = program->compile_ns,
		.runs = program->runs,
		.run_ns = program->run_ns,
		.interpreted_runs = program->interpreted_runs,
		.interpreted_ns = program->interpreted_ns,
	};
}

void
program_list(Buffer *reply)
{
	const Program *program;

	pthread_mutex_lock(&lock);
	TAILQ_FOREACH(program, &programs, link)
	{
		if ((program->module != NULL || program->interpreted_runs > 0) &&
			program->pipeline.length > 0 && !program->variant.is_interpreter)
			describe(program, reply);
	}
	pthread_mutex_unlock(&lock);
}

void
program_remember_groups(Program *program, GroupCounts groups)
{
	GroupCounts *known = program->groups;
	int replaced = 0;

	pthread_mutex_lock(&lock);
	while (replaced < REMEMBERED_GROUPS - 1 &&
		   (known[replaced].stage != groups.stage || known[replaced].estimate != groups.estimate))
		replaced++;
	memmove(known + 1, known, replaced * sizeof(GroupCounts));
	known[0] = groups;
	pthread_mutex_unlock(&lock);
}

GroupCounts
program_recall_groups(Program *program, uint32_t stage, uint64_t estimate)
{
	GroupCounts nearest = {0};
	double least_factor = 2;

	pthread_mutex_lock(&lock);
	for (int i = 0; i < REMEMBERED_GROUPS && program->groups[i].estimate > 0; i++)
	{
		const GroupCounts *known = &program->groups[i];
		double factor =
			(double) MAX(known->estimate, estimate) / (double) MIN(known->estimate, estimate);

		if (known->stage == stage && factor < least_factor)
		{
			nearest = *known;
			least_factor = factor;
		}
	}
	pthread_mutex_unlock(&lock);
	return nearest;
}

uint64_t
program_recall_slice(Program *program, uint64_t inputs)
{
	uint64_t rows;

	pthread_mutex_lock(&lock);
	rows = program->slice_inputs == inputs ? program->slice_rows : 0;
	pthread_mutex_unlock(&lock);
	return rows;
}

void
program_remember_slice(Program *program, uint64_t inputs, uint64_t rows)
{
	pthread_mutex_lock(&lock);
	program->slice_inputs = inputs;
	program->slice_rows = rows;
	pthread_mutex_unlock(&lock);
}

bool
program_is_finished(Program *program)
{
	bool is_finished;

	pthread_mutex_lock(&lock);
	is_finished = program->finished;
	pthread_mutex_unlock(&lock);
	return is_finished;
}

bool
program_is_loaded(Program *program)
{
	return program_is_finished(program) && program->module != NULL;
}

bool
program_await(Program *program, uint64_t ns)
{
	struct timespec deadline = base_deadline(ns);
	bool is_finished;

	pthread_mutex_lock(&lock);
	while (!program->finished &&
		   pthread_cond_clockwait(&finished, &lock, CLOCK_MONOTONIC, &deadline) == 0)
		continue;
	is_finished = program->finished;
	pthread_mutex_unlock(&lock);
	return is_finished;
}

bool
program_claim_compile(Program *program)
{
	return program != common && !program->variant.is_interpreter &&
		   atomic_exchange(&program->compiled, false);
}

void
program_start(uint32_t compilers)
{
	compile_queue_start(compilers);
	common = program_acquire((Bytes){0}, (Variant){.load_width = 4, .child_join = MODULE_NO_CHILD});
}

Program *
program_common(void)
{
	return common;
}

void
program_set_interpreter(const char *operations, uint32_t compilers)
{
	interpreter_operations = (Bytes){operations, strlen(operations)};
	background_places = compilers;
}

/* It loads quads by its own means, and so needs none of what a width of 16 adds. */
static void
start_interpreter(void)
{
	if (interpreter_operations.length > 0)
		interpreter = program_acquire(
			interpreter_operations,
			(Variant){.load_width = 4, .child_join = MODULE_NO_CHILD, .is_interpreter = true});
}

Program *
program_interpreter(void)
{
	pthread_once(&interpreter_once, start_interpreter);
	return interpreter;
}
