/*
 * launch.c
 *	  One launch of a stage's kernel, with the child kernels behind it.
 *
 * The stage's kernel leaves long match lists on each join's queue.  Behind it, in
 * the same stream, a dispatcher for each such join launches a child grid from the
 * device (see cuda/fanout.cuh).  The host waits once, for all of them.
 *
 * Any of these may be the interpreter's kernel instead, since both tiers use the same
 * tables, queues and sinks.  Its child kernels are launched from here, with no dispatcher.
 */
#include "service/run/launch.h"

_Static_assert(sizeof(GjStage) + sizeof(gj_u64) <= 4096, "a launch carries at most 4 kB");

/* Child kernels spread this many rows' matches over the device, and fill a block with them. */
#define MIN_SLICE_WITH_CHILDREN 1024

/* The interpreter's first launch is this many tiles a block, so a long run soon finds it is one. */
#define FIRST_INTERPRETED_TILES 32

/* A warp finishes its deferred rows at the end of each tile, so the interpreter's are longer. */
#define INTERPRETED_TILE_FACTOR 4

/* Gives a join a queue, and asks for its child kernels, if it has a long match list. */
static void
offer_queue(const Query *query, Stage *stage, uint32_t join)
{
	const ProtoQuery *settings = &query->settings;
	JoinTable *inner = stage_inner(stage, join);
	size_t entry_bytes = GJ_QUEUED_BYTES(stage->spec.nprobes);
	uint64_t entries =
		MAX(MIN(settings->fanout_queue_size, memory_available() / 32 / entry_bytes), 1);

	if (inner->table.queue == NULL && stage->spec.joins[join].walks &&
		settings->fanout_threshold >= 0 &&
		inner->longest_run >= MAX((uint32_t) settings->fanout_threshold, 1) &&
		join_table_add_queue(inner, entries, entry_bytes))
		stage_child_program(stage, settings, join);
}

/* Prepares a kernel at the size that the settings ask for, or else at the device's choice. */
static bool
prepare_untuned(const Query *query, Program *program, const char *kernel, uint32_t threads,
				DeviceLaunch *sized)
{
	if (!workspace_prepare(query->workspace, program, kernel, threads, sized))
		return false;
	if (query->settings.blocks_per_sm > 0)
		sized->blocks = query->settings.blocks_per_sm * device_info.multiprocessors;
	return true;
}

/* Prepares a program's main kernel at the size of the settings, or else of its tuning. */
static bool
prepare_tuned(const Query *query, Program *program, uint32_t threads, Trial *trial,
			  DeviceLaunch *sized)
{
	const char *kernel = program_main_kernel(program);
	LaunchSize size;
	Tuning tuning;

	if (!prepare_untuned(query, program, kernel, threads, sized))
		return false;
	if (threads > 0 || query->settings.blocks_per_sm > 0)
		return true;

	tuning = program_tuning(program, trial->inputs);
	size = tuning.best.size;
	if (trial->program == NULL && !trial->is_ruled_out && !tuning_is_settled(&tuning))
	{
		trial->program = program;
		trial->size = size = tuning_choose(&tuning);
	}
	if (size.threads != sized->threads &&
		!workspace_prepare(query->workspace, program, kernel, size.threads, sized))
		return false;
	sized->blocks = tuning_blocks(size, sized->blocks, device_info.multiprocessors);
	return true;
}

static bool
prepare_interpreter(const Query *query, Stage *stage, uint32_t threads, DeviceLaunch *sized)
{
	Program *interpreter = program_interpreter();
	StageCode *code = &stage->code;

	return prepare_untuned(query, interpreter, program_main_kernel(interpreter), threads, sized) &&
		   (code->uploaded.address != NULL || memory_upload(&code->uploaded, code->bytecode));
}

static bool
prepare_kernel(const Query *query, Stage *stage, Launch *launch)
{
	bool is_scan = stage->input.kind != PROTO_RUN_INNER_ROWS;
	uint32_t threads = query->settings.threads_per_block;
	Program *program = stage->code.program;

	launch->is_interpreted = stage_interprets(stage, &query->settings, program);
	if (launch->is_interpreted)
		return prepare_interpreter(query, stage, threads, &launch->kernel);
	return is_scan ? prepare_tuned(query, program, threads, &launch->trial, &launch->kernel)
				   : prepare_untuned(query, program, "gj_inner_rows", threads, &launch->kernel);
}

/* If a join's child kernels cannot be had, it loses its queue, and threads walk its long lists. */
static void
prepare_children(const Query *query, Stage *stage, uint32_t join, Launch *launch)
{
	Program *program = stage->code.children[join];
	uint32_t threads = query->settings.child_threads_per_block;

	if (stage_interprets(stage, &query->settings, program)
			? prepare_interpreter(query, stage, threads, &launch->children[join])
			: workspace_prepare(query->workspace, program, "gj_dispatch", 0,
								&launch->dispatchers[join]) &&
				  prepare_tuned(query, program, threads, &launch->trial, &launch->children[join]))
		return;
	launch->children[join].kernel = NULL;
	launch->dispatchers[join].kernel = NULL;
	join_table_drop_queue(stage_inner(stage, join));
}

/* The same for runs whose source and inner sides have as many rows, to within a factor of 2. */
static uint64_t
digest_inputs(const Stage *stage)
{
	uint8_t magnitudes[GJ_MAX_JOINS + 1] = {__builtin_clzll(stage->input.end | 1)};

	for (uint32_t i = 0; i < stage->spec.njoins; i++)
		magnitudes[i + 1] = __builtin_clzll(stage_inner(stage, i)->table.nrows | 1);
	return bytes_hash((Bytes){(const char *) magnitudes, sizeof(magnitudes)});
}

static bool
interprets_children(const Launch *launch, uint32_t join)
{
	return launch->children[join].kernel != NULL && launch->dispatchers[join].kernel == NULL;
}

static bool
interprets_any(const Launch *launch)
{
	bool any = launch->is_interpreted;

	for (uint32_t i = 0; i < GJ_MAX_JOINS; i++)
		any |= interprets_children(launch, i);
	return any;
}

/* What a program remembers of slices holds only for like inputs, fan-out and tiers. */
static uint64_t
slice_inputs(const Launch *launch)
{
	return launch->trial.inputs + 2 * (uint64_t) __builtin_clzll(launch->slice.least) +
		   interprets_any(launch);
}

static void
choose_slice(const Stage *stage, Launch *launch)
{
	uint64_t least = (uint64_t) launch->kernel.blocks * launch->kernel.threads;
	uint64_t first_work = least * device_info.tile_rows_per_thread * FIRST_INTERPRETED_TILES;
	double fanout = 1;
	uint64_t remembered;

	for (uint32_t i = launch_first_join(&stage->input); i < stage->spec.nprobes; i++)
	{
		if (stage->spec.joins[i].walks)
			fanout *= MAX(stage_inner(stage, i)->longest_run, 1);
		if (launch->children[i].kernel != NULL)
			least = MIN_SLICE_WITH_CHILDREN;
	}
	launch->slice = interprets_any(launch) ? slice_start_interpreted(fanout, first_work, least)
										   : slice_start(fanout, device_info.launch_work, least);
	if (stage->input.end > launch->slice.least &&
		(remembered = program_recall_slice(stage->code.program, slice_inputs(launch))) > 0)
		launch->slice.rows = MAX(remembered, launch->slice.least);
}

bool
launch_prepare(const Query *query, Stage *stage, const uint64_t *args, Launch *launch)
{
	const Input *input = &stage->input;
	GjStage *params = &launch->params;

	memset(launch, 0, sizeof(Launch));
	launch->trial.inputs = digest_inputs(stage);

	/* Reads of host memory and other queries' kernels hide what a size does to the time. */
	launch->trial.is_ruled_out =
		input->sparsity.mode != SPARSE_COPY_ALL || query->workspace->summary.was_crowded;

	/* All child programs are asked for first, so that they compile side by side. */
	for (uint32_t i = launch_first_join(input); i < stage->spec.nprobes; i++)
		offer_queue(query, stage, i);
	if (!prepare_kernel(query, stage, launch))
		return false;
	launch->launched = program_launched(stage->code.program, &launch->kernel);
	if (launch->is_interpreted)
		launch->launched.load_width = 16;
	for (uint32_t i = launch_first_join(input); i < stage->spec.nprobes; i++)
		if (stage_inner(stage, i)->table.queue != NULL)
			prepare_children(query, stage, i, launch);
	if (query->workspace->cancelled)
		return base_fail("cancelled");
	choose_slice(stage, launch);

	params->control = query->workspace->control.address;
	params->fanout_threshold = (gj_u32) MAX(query->settings.fanout_threshold, 0);
	params->bytecode = stage->code.uploaded.address;
	input_bind(input, params);
	if (input->kind == PROTO_RUN_ROWS)
		params->source = query->stages[input->arg].sink->rows.memory.address;
	for (uint32_t i = 0; i < stage->spec.njoins; i++)
		params->tables[i] = stage_inner(stage, i)->table;
	return arguments_bind(&stage->arguments, args, params);
}

/* What a thread takes of each tile, such that all blocks get about the same number of tiles. */
static uint64_t
rows_per_thread(const Launch *launch, uint64_t nrows)
{
	uint64_t all = howmany(nrows, (uint64_t) launch->kernel.blocks * launch->kernel.threads);
	uint64_t most = (uint64_t) device_info.tile_rows_per_thread *
					(launch->is_interpreted ? INTERPRETED_TILE_FACTOR : 1);
	uint64_t rows = howmany(all, howmany(all, most));

	return launch->launched.load_width == 16 ? roundup(rows, GJ_QUAD_ROWS) : rows;
}

bool
launch_is_outdated(const Query *query, const Stage *stage, const Launch *launch)
{
	for (uint32_t i = 0; i < stage->spec.nprobes; i++)
		if (interprets_children(launch, i) &&
			!stage_interprets(stage, &query->settings, stage->code.children[i]))
			return true;
	return launch->is_interpreted &&
		   !stage_interprets(stage, &query->settings, stage->code.program);
}

uint32_t
launch_tiers(const Stage *stage, const Launch *launch, const GjControl *report)
{
	uint32_t tiers = launch->is_interpreted ? PROTO_TIER_INTERPRETED : PROTO_TIER_COMPILED;

	for (uint32_t i = 0; i < stage->spec.nprobes; i++)
		if (report->children[i] > 0)
			tiers |= interprets_children(launch, i) ? PROTO_TIER_INTERPRETED : PROTO_TIER_COMPILED;
	return tiers;
}

/* Kernels are timed together, so the time says nothing about a size if any was interpreted. */
static void
note_run(const Query *query, const Stage *stage, const Launch *launch, uint64_t ns)
{
	const GjControl *report = query->workspace->report;
	bool is_telling = launch_tiers(stage, launch, report) == PROTO_TIER_COMPILED;
	const Trial *trial = is_telling ? &launch->trial : &(Trial){0};
	bool may_compile = query->settings.jit == PROTO_JIT_AUTO;
	uint64_t work = launch->params.end - launch->params.begin;

	for (uint32_t i = 0; i <= stage->spec.nprobes; i++)
		work += report->rows[i];
	if (launch->is_interpreted)
		program_note_interpreted(stage->code.program, ns, may_compile);
	else
		program_note_run(stage->code.program, trial, work, ns);
	for (uint32_t i = 0; i < stage->spec.nprobes; i++)
	{
		if (report->children[i] > 0 && interprets_children(launch, i))
			program_note_interpreted(stage->code.children[i], ns, may_compile);
		else if (report->children[i] > 0)
			program_note_run(stage->code.children[i], trial, work, ns);
	}
}

static uint32_t
kernel_arg(const Input *input, const Launch *launch)
{
	if (!launch->is_interpreted)
		return input->arg;
	return input->kind == PROTO_RUN_INNER_ROWS ? GJ_JOB_ARG(GJ_JOB_INNER_ROWS, input->arg)
											   : GJ_JOB_SCAN;
}

static void
launch_children(const Stage *stage, Launch *launch, uint32_t join)
{
	GjStage *params = &launch->params;

	params->child_threads = launch->children[join].threads;
	params->child_blocks = launch->children[join].blocks;
	if (!interprets_children(launch, join))
	{
		device->launch(&(DeviceLaunch){launch->dispatchers[join].kernel, 1, 1}, params, 0);
		return;
	}
	device->launch(&launch->children[join], params, GJ_JOB_ARG(GJ_CHILD_PAIRS, join));
	if (GJ_JOIN_KEEPS_OUTER(stage->spec.joins[join].kind))
		device->launch(&launch->children[join], params, GJ_JOB_ARG(GJ_CHILD_LEFTOVERS, join));
}

bool
launch_run(const Query *query, const Stage *stage, Launch *launch, uint64_t length)
{
	const Workspace *workspace = query->workspace;
	GjStage *params = &launch->params;
	uint64_t per_thread = rows_per_thread(launch, length);
	uint64_t start = base_clock_ns();
	uint64_t ns;
	bool complete;
	bool ok;

	params->begin = stage->input.position;
	params->end = params->begin + length;
	params->sink = sink_for_launch(stage->sink);
	params->tile_rows = launch->kernel.threads * (gj_u32) per_thread;

	workspace_reset_report(workspace);
	workspace_launch(&launch->kernel, howmany(length, per_thread), params,
					 kernel_arg(&stage->input, launch));
	for (uint32_t i = 0; i < stage->spec.nprobes; i++)
		if (launch->children[i].kernel != NULL)
			launch_children(stage, launch, i);
	ok = workspace_await_report(workspace);

	ns = base_clock_ns() - start;
	complete = ok && workspace->report->status == GJ_RUNNING;
	if (complete)
		note_run(query, stage, launch, ns);
	if (stage->input.end > launch->slice.least)
	{
		slice_note(&launch->slice, length, ns, complete);
		program_remember_slice(stage->code.program, slice_inputs(launch), launch->slice.rows);
	}
	return ok;
}
