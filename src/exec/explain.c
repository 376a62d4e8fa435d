/*
 * explain.c
 *	  What EXPLAIN shows of a GPU node.
 *
 * Each node shows the expressions that the planner left in it.  With ANALYZE, a part takes its
 * figures from those that the top node has gathered for its stage.
 */
#include "postgres.h"

#include "common/string.h"
#include "nodes/makefuncs.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/ruleutils.h"

#include "compat/compat.h"
#include "exec/explain.h"
#include "exec/private.h"
#include "runtime/settings.h"

static const char *const join_names[] = {
	[GJ_JOIN_INNER] = "Inner",
	[GJ_JOIN_LEFT] = "Left",
	[GJ_JOIN_RIGHT] = "Right",
	[GJ_JOIN_FULL] = "Full",
	[GJ_JOIN_SEMI] = "Semi",
	[GJ_JOIN_ANTI] = "Anti",
	[GJ_JOIN_RIGHT_SEMI] = "Right Semi",
	[GJ_JOIN_RIGHT_ANTI] = "Right Anti",
};

static int
private_int(const GpuState *state, NodePrivate entry)
{
	return intVal(node_private(state_plan(state), entry));
}

static const StageRows *
stage_rows(const GpuState *state)
{
	return &state->top->statistics.rows[private_int(state, NODE_STAGE)];
}

uint64
explain_rows_out(const GpuState *state)
{
	int level = private_int(state, NODE_LEVEL);

	if (private_int(state, NODE_STAGE) < 0)
		return 0;
	return level < 0 ? stage_rows(state)->groups : stage_rows(state)->rows[level];
}

/*
 * Returns by how much the planner moved this query level's relations when it merged the range
 * tables.
 */
static int
range_table_offset(const GpuState *state)
{
	const Plan *plan = state->custom.ss.ps.plan;

	/* A top aggregate or window has no relations of its own. */
	if (node_is_upper(state_plan(state)))
		plan = linitial(state_plan(state)->custom_plans);
	return bms_next_member(((const CustomScan *) plan)->custom_relids, -1) -
		   private_int(state, NODE_RELID);
}

static void
explain_expressions(const GpuState *state, List *ancestors, ExplainState *es)
{
	CustomScan *plan = state_plan(state);
	List *context = set_deparse_context_plan(es->deparse_cxt, &plan->scan.plan, ancestors);
	bool prefix = es->verbose || (plan->scan.scanrelid == 0 && list_length(es->rtable) > 1);
	ListCell *label;
	ListCell *shown;

	forboth(label, node_private(plan, NODE_LABELS), shown, node_private(plan, NODE_SHOWN))
	{
		List *exprs = copyObject((List *) lfirst(shown));
		List *keys = NIL;
		ListCell *cell;

		if (IsA(lfirst(shown), String))
		{
			ExplainPropertyText(strVal(lfirst(label)), strVal(lfirst(shown)), es);
			continue;
		}
		OffsetVarNodes((Node *) exprs, range_table_offset(state), 0);
		if (!pg_str_endswith(strVal(lfirst(label)), NODE_LIST_SUFFIX) &&
			strcmp(strVal(lfirst(label)), NODE_FUNCTIONS_LABEL) != 0)
		{
			ExplainPropertyText(
				strVal(lfirst(label)),
				deparse_expression((Node *) make_ands_explicit(exprs), context, prefix, false), es);
			continue;
		}
		foreach(cell, exprs)
			keys = lappend(keys, deparse_expression(lfirst(cell), context, prefix, true));
		ExplainPropertyList(strVal(lfirst(label)), keys, es);
	}
}

static void
explain_scan(const GpuState *state, ExplainState *es)
{
	const SourceReport *reads = &state->top->sources[private_int(state, NODE_STAGE)].report;
	const StageRows *rows = stage_rows(state);

	if (rt_fetch(state_plan(state)->scan.scanrelid, es->rtable)->inh)
		ExplainPropertyInteger("Partitions Scanned", NULL, reads->tables, es);
	ExplainPropertyUInteger("Pages Resident", NULL, reads->pages.pages_resident, es);
	ExplainPropertyUInteger("Pages Loaded", NULL, reads->pages.pages_loaded, es);
	ExplainPropertyUInteger("Pages Streamed", NULL, reads->pages.pages_streamed, es);
	ExplainPropertyInteger("Loaders", NULL, reads->loaders, es);
	if (reads->pages.rows_gathered > 0 || es->format != EXPLAIN_FORMAT_TEXT)
		ExplainPropertyUInteger("Rows Run While Loading", NULL, reads->pages.rows_gathered, es);
	if (reads->pages.rows_masked > 0 || es->format != EXPLAIN_FORMAT_TEXT)
		ExplainPropertyUInteger("Rows Masked", NULL, reads->pages.rows_masked, es);
	if (reads->pages.rows_fetched > 0 || es->format != EXPLAIN_FORMAT_TEXT)
		ExplainPropertyUInteger("Rows Fetched", NULL, reads->pages.rows_fetched, es);
	if (rows->extents_skipped > 0 || es->format != EXPLAIN_FORMAT_TEXT)
	{
		ExplainPropertyUInteger("Extents Read", NULL, rows->extents_read, es);
		ExplainPropertyUInteger("Extents Skipped", NULL, rows->extents_skipped, es);
	}
	if (rows->copied_bytes > 0 || es->format != EXPLAIN_FORMAT_TEXT)
		ExplainPropertyUInteger("Copied From Host", "kB", (rows->copied_bytes + 1023) / 1024, es);
	if (rows->in_place_bytes > 0 || es->format != EXPLAIN_FORMAT_TEXT)
		ExplainPropertyUInteger("Read In Host", "kB", (rows->in_place_bytes + 1023) / 1024, es);
}

static void
explain_join(const GpuState *state, ExplainState *es)
{
	int join = private_int(state, NODE_LEVEL) - 1;
	uint32 inner =
		spec_stage(state->top->spec, private_int(state, NODE_STAGE))->layout.joins[join].stage;

	ExplainPropertyUInteger("Rows In", NULL, stage_rows(state)->rows[join], es);
	ExplainPropertyUInteger("Rows Out", NULL, stage_rows(state)->rows[join + 1], es);
	ExplainPropertyUInteger("Largest Fan-out", NULL, state->top->statistics.rows[inner].longest_run,
							es);
	ExplainPropertyUInteger("Child Kernels", NULL, stage_rows(state)->children[join], es);
	if (settings.share_join_tables)
		ExplainPropertyUInteger("Tables Reused", NULL,
								state->top->statistics.rows[inner].shared_tables, es);
}

static void
explain_launch(const ProtoLaunched *launched, ExplainState *es)
{
	ExplainPropertyText("Kernel", client_program_name(launched), es);
	ExplainPropertyInteger("Threads per Block", NULL, launched->threads_per_block, es);
	ExplainPropertyInteger("Blocks per SM", NULL, launched->blocks_per_sm, es);
	ExplainPropertyInteger("Load Width", "bytes", launched->load_width, es);
}

/* The reason is that of the last run. */
static void
explain_choice(const GpuState *state, ExplainState *es)
{
	RunCounts runs = state_runs(state);

	ExplainPropertyText("Plan Chosen",
						runs.postgres == 0 ? "device"
						: runs.device == 0 ? "PostgreSQL"
										   : "both",
						es);
	if (state_choice_reason(state) != NULL)
		ExplainPropertyText("Reason", state_choice_reason(state), es);
	if (es->timing && state->choice.losses > 0)
		ExplainPropertyFloat("Head Start Time", "ms", state->choice.lost_ms, 3, es);
}

static void
explain_run(const GpuState *state, ExplainState *es)
{
	const Statistics *statistics = &state->statistics;

	if (state->choice.runs > 0 && state->fallback_reason == NULL)
		explain_choice(state, es);
	if (statistics->device[0] != '\0')
	{
		ExplainPropertyText("Device", statistics->device, es);
		if (es->timing)
		{
			if (statistics->queue_ms > 0 || es->format != EXPLAIN_FORMAT_TEXT)
				ExplainPropertyFloat("Queue Time", "ms", statistics->queue_ms, 3, es);
			ExplainPropertyFloat("Compile Time", "ms", statistics->compile_ms, 3, es);
			ExplainPropertyFloat("Load Time", "ms", statistics->load_ms, 3, es);
			if (statistics->copy_ms > 0 || es->format != EXPLAIN_FORMAT_TEXT)
				ExplainPropertyFloat("Copy Time", "ms", statistics->copy_ms, 3, es);
			ExplainPropertyFloat("Kernel Time", "ms", statistics->kernel_ms, 3, es);
		}
		if (statistics->tiers != 0)
			ExplainPropertyText("Tier", client_tier_name(statistics->tiers), es);
		if (statistics->launched.threads_per_block > 0)
			explain_launch(&statistics->launched, es);
		ExplainPropertyInteger("Passes", NULL, 1 + statistics->splits, es);
		if (statistics->lookups.computed + statistics->lookups.reused > 0 ||
			es->format != EXPLAIN_FORMAT_TEXT)
		{
			ExplainPropertyUInteger("Look-ups Computed", NULL, statistics->lookups.computed, es);
			ExplainPropertyUInteger("Look-ups Reused", NULL, statistics->lookups.reused, es);
		}
		if (node_kind(state_plan(state)) == NODE_IS_AGG)
			ExplainPropertyUInteger("Groups Returned", NULL, statistics->fetched_rows, es);
	}
	if (state->fallback_reason != NULL)
		ExplainPropertyText("Fallback", state->fallback_reason, es);
}

static void
explain_source(const QuerySpec *spec, ExplainState *es)
{
	StringInfoData source;

	initStringInfo(&source);
	for (int i = 0; i < spec->stages.count; i++)
		appendStringInfo(&source, "\n// stage %d\n%s", i,
						 spec_items(spec, spec_stage(spec, i)->kernel, char));
	ExplainPropertyText("Kernel Source", source.data, es);
}

void
explain_gpu_node(CustomScanState *node, List *ancestors, ExplainState *es)
{
	const GpuState *state = (const GpuState *) node;
	NodeKind kind = node_kind(state_plan(state));
	bool ran = es->analyze && private_int(state, NODE_STAGE) >= 0;

	if (kind == NODE_IS_JOIN)
		ExplainPropertyText("Join Type", join_names[private_int(state, NODE_JOIN)], es);
	explain_expressions(state, ancestors, es);
	if (ran && kind == NODE_IS_SCAN && state_plan(state)->scan.scanrelid > 0)
		explain_scan(state, es);
	if (ran && kind == NODE_IS_JOIN)
		explain_join(state, es);
	if (es->analyze && state->top == state)
		explain_run(state, es);
	if (es->verbose && state->top == state)
		explain_source(state->spec, es);
}
