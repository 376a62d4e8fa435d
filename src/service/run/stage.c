/*
 * stage.c
 *	  One fused kernel of a query, with its arguments, its input and its sink.
 */
#include "service/run/stage.h"

/* The choices are those that the benchmark "load_width" finds faster. */
static uint32_t
choose_load_width(const Stage *stage, const ProtoQuery *settings, int child_join)
{
	const ProtoStage *spec = &stage->spec;
	bool has_loads = child_join == MODULE_NO_CHILD ? spec->ncolumns > 0
												   : stage->inners[child_join]->spec->nkeys == 0;
	bool only_groups = spec->sink == PROTO_SINK_GROUPS && spec->nkeys > 0 && spec->njoins == 0;

	if (!has_loads)
		return 4;
	if (settings->load_width != 0)
		return settings->load_width == 4 ? 4 : 16;
	return only_groups ? 4 : device_info.load_width;
}

static Program *
acquire_program(const Stage *stage, const ProtoQuery *settings, int child_join)
{
	Variant variant = {.fast_math = settings->fast_math != 0,
					   .load_width = choose_load_width(stage, settings, child_join),
					   .child_join = child_join};

	if (stage->code.may_interpret)
		return program_look_up(stage->code.source, variant, settings->jit == PROTO_JIT_AUTO);
	return program_acquire(stage->code.source, variant);
}

/*
 * The stage's own compile is the shorter wait, so only PROTO_JIT_NEVER waits for the
 * interpreter.
 */
static bool
may_interpret(const Stage *stage, const ProtoQuery *settings)
{
	Program *interpreter;

	if (settings->jit == PROTO_JIT_ALWAYS || stage->code.bytecode.length == 0 ||
		(interpreter = program_interpreter()) == NULL)
		return false;
	return program_is_finished(interpreter) ? program_is_loaded(interpreter)
											: settings->jit == PROTO_JIT_NEVER;
}

bool
stage_interprets(const Stage *stage, const ProtoQuery *settings, Program *program)
{
	return stage->code.may_interpret &&
		   (settings->jit == PROTO_JIT_NEVER || !program_is_loaded(program));
}

void
stage_start(Stage *stage, const ProtoQuery *settings)
{
	stage->arguments = arguments_create(stage->spec.nargs, stage->spec.may_share);
	stage->code.may_interpret = may_interpret(stage, settings);
	stage->code.program = acquire_program(stage, settings, MODULE_NO_CHILD);
}

Program *
stage_child_program(Stage *stage, const ProtoQuery *settings, uint32_t join)
{
	if (stage->code.children[join] == NULL)
		stage->code.children[join] = acquire_program(stage, settings, (int) join);
	return stage->code.children[join];
}

void
stage_free(Stage *stage)
{
	if (stage->code.program == NULL)
		return;
	input_release(&stage->input);
	arguments_free(&stage->arguments);
	memory_release(&stage->code.uploaded);
	program_release(stage->code.program);
	for (uint32_t i = 0; i < stage->spec.njoins; i++)
		if (stage->code.children[i] != NULL)
			program_release(stage->code.children[i]);
}
