/*
 * definition.c
 *	  The request that begins a query on the service: its settings, dictionaries and stages.
 */
#include "postgres.h"

#include "exec/definition.h"
#include "exec/recall.h"
#include "runtime/settings.h"

/* A limited run's result buffer has at least this many rows, as earlier stages get its size. */
#define MIN_BUFFER_ROWS 16384

/* For gpujoin.debug_fault. */
#define ILLEGAL_KERNEL "GJ_KERNEL(gj_scan, GjStage) { *(volatile gj_u64 *) (64ull + arg) = 1; }\n"

/* A launch stops when the buffer is full, so a small one keeps it from doing needless work. */
static uint64
result_buffer_bytes(const QuerySpec *spec, uint64 max_rows)
{
	uint64 bytes = (uint64) settings.result_buffer * 1024;
	uint64 rows = Min(Max(2 * max_rows, MIN_BUFFER_ROWS), bytes);

	if (max_rows == 0)
		return bytes;
	return Min(rows * spec_stage(spec, 0)->layout.width * sizeof(uint32), bytes);
}

static void
add_dictionaries(Client *client, const QuerySpec *spec, ParamListInfo params)
{
	for (int i = 0; i < spec->dictionaries.count; i++)
		recall_add_dictionary(client, spec, params, i);
}

void
definition_add(Client *client, const QuerySpec *spec, ParamListInfo params, uint64 max_rows)
{
	*client_add_one(client, ProtoQuery) = (ProtoQuery){
		.ndictionaries = spec->dictionaries.count,
		.nstages = spec->stages.count,
		.threads_per_block = settings.threads_per_block,
		.child_threads_per_block = settings.child_threads_per_block,
		.blocks_per_sm = settings.blocks_per_sm,
		.fanout_threshold = settings.fanout_threshold,
		.fanout_queue_size = settings.fanout_queue_size,
		.fast_math = settings.fast_math,
		.load_width = settings.load_width,
		.max_running = client->nested ? 0 : settings.max_running,
		.failing_call = settings.debug_fault == FAULT_CALL ? settings.debug_fault_call : 0,
		.jit = settings.jit,
		.result_buffer = result_buffer_bytes(spec, max_rows),
	};
	add_dictionaries(client, spec, params);
	for (int i = 0; i < spec->stages.count; i++)
	{
		const StageSpec *stage = spec_stage(spec, i);
		const char *kernel = settings.debug_fault == FAULT_COMPILE ? "#error injected\n"
							 : settings.debug_fault == FAULT_ADDRESS
								 ? ILLEGAL_KERNEL
								 : spec_items(spec, stage->kernel, char);
		ProtoStage layout = stage->layout;

		layout.has_bytecode = stage->bytecode.count > 0 && settings.debug_fault != FAULT_ADDRESS;
		layout.may_share = settings.share_join_tables && layout.sink == PROTO_SINK_TABLE &&
						   stage->source.kind == SOURCE_HEAP && stage->source.tables.count == 1;
		client_add_bytes(client, &layout, sizeof(ProtoStage));
		client_add_string(client, kernel, strlen(kernel));
		if (layout.has_bytecode)
			client_add_string(client, spec_items(spec, stage->bytecode, char),
							  stage->bytecode.count);
	}
}

void
definition_add_without_stages(Client *client, const QuerySpec *spec, ParamListInfo params)
{
	client_add_one(client, ProtoQuery)->ndictionaries = spec->dictionaries.count;
	add_dictionaries(client, spec, params);
}
