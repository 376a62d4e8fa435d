/*
 * attempt.c
 *	  One attempt to run a GPU node's pipeline on the device.
 *
 * Whatever goes wrong in it, errors included, becomes a "trouble" after which PostgreSQL's plan can
 * still run.
 */
#include "postgres.h"

#include "exec/attempt.h"
#include "exec/bivariate.h"
#include "exec/explain.h"
#include "exec/guard.h"
#include "exec/spooled.h"
#include "runtime/client.h"
#include "runtime/clock.h"
#include "runtime/counters.h"

/* Parts never run, so their rows are entered for them.  Their totals so far were "before". */
static void
instrument_parts(const GpuState *state, const uint64 *before)
{
	ListCell *cell;

	foreach(cell, state->parts)
	{
		Instrumentation *instrument = ((PlanState *) lfirst(cell))->instrument;

		InstrStartNode(instrument);
		InstrStopNode(instrument, (double) (explain_rows_out(lfirst(cell)) -
											before[foreach_current_index(cell)]));
		InstrEndLoop(instrument);
	}
}

static void
run_on_device(void *argument)
{
	Attempt *attempt = argument;
	GpuState *state = attempt->state;
	PlanState *node = &state->custom.ss.ps;
	uint64 *before = palloc(list_length(state->parts) * sizeof(uint64));
	Execution execution = {
		.spec = state->spec,
		.host = {.inputs = state->inputs, .inputs_read = &state->inputs_read},
		.evaluator = state_evaluator(state),
		.sources = state->sources,
		.spool = state->spool,
		.lists = state->lists,
		.statistics = &state->statistics,
		.max_rows = attempt->max_rows,
		.may_decode = attempt->may_decode,
		.argument = attempt->argument,
	};
	ListCell *cell;

	foreach(cell, state->parts)
		before[foreach_current_index(cell)] = explain_rows_out(lfirst(cell));
	attempt->trouble = execution_run(&execution);
	if (attempt->trouble == NULL && execution.end != EXECUTION_NOT_RESIDENT &&
		node->instrument != NULL)
		instrument_parts(state, before);
	pfree(before);
	attempt->expected = execution.arithmetic;
	attempt->end = execution.end;
	attempt->rows = execution.rows;
	attempt->was_crowded = execution.was_crowded;
	if (attempt->trouble == NULL && execution.end == EXECUTION_COMPLETE)
	{
		attempt->trouble = bivariate_check(state->spec, state->spool);
		attempt->expected = attempt->trouble != NULL;
	}
}

/* A node without a fallback leaves its errors to the node whose input it is in. */
static void
run_guarded(Attempt *attempt)
{
	GpuState *state = attempt->state;
	const ErrorData *error = NULL;

	if (node_has_fallback(state_plan(state)))
		error = guard_run(&state->custom.ss.ps, state->inputs, run_on_device, attempt);
	else
		run_on_device(attempt);
	if (error == NULL)
		return;
	attempt->trouble = guard_gave_up(error) ? error->message : "an expression may raise an error";
	attempt->expected = true;
}

static uint64
decoded_pages(void)
{
	return counters_own(COUNTER_PAGES_LOADED) + counters_own(COUNTER_PAGES_STREAMED);
}

static uint64
count_cold_events(void)
{
	return client_connections() + counters_own(COUNTER_PAGES_LOADED);
}

void
attempt_run(Attempt *attempt)
{
	GpuState *state = attempt->state;
	const Statistics *now = &state->statistics;
	Statistics before = *now;
	uint64 decoded = decoded_pages();
	uint64 cold_events = count_cold_events();
	double start = clock_ms();

	spooled_drop(state);
	state->spool = spool_create(spec_stage(state->spec, 0)->layout.width);
	run_guarded(attempt);
	if (attempt->trouble != NULL || attempt->end == EXECUTION_NOT_RESIDENT)
		return;

	counters_add(COUNTER_PIPELINES, 1);
	attempt->was_cold = count_cold_events() > cold_events;
	attempt->resident_ms = clock_ms() - start - (now->queue_ms - before.queue_ms) -
						   (now->compile_ms - before.compile_ms);

	/* The time of loading includes that of the CPU inputs, which every run has. */
	if (decoded_pages() > decoded)
		attempt->resident_ms -= Max(now->load_ms - before.load_ms - state->forecast->input_ms, 0);

	/*
	 * PostgreSQL's time is estimated for an idle machine, so the device's must be too.  Otherwise
	 * many clients would lengthen each other's head starts, which then take up all the cores.
	 */
	if (attempt->end == EXECUTION_COMPLETE && !attempt->was_crowded)
		outcomes_note_kernels(state->forecast->operations, now->kernel_ms - before.kernel_ms);
}

double
attempt_estimate_decoding(GpuState *state)
{
	return execution_estimate_decoding(&(Execution){
		.spec = state->spec, .evaluator = state_evaluator(state), .sources = state->sources});
}
