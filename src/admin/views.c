/*
 * views.c
 *	  The functions behind the extension's views.
 *
 * Each reads shared memory or asks the service.  Without a service they return
 * nulls or no rows, and raise no error.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_proc.h"
#include "funcapi.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "compat/compat.h"
#include "ir/operations.h"
#include "runtime/client.h"
#include "runtime/counters.h"
#include "runtime/load_queue.h"
#include "runtime/progress.h"
#include "runtime/settings.h"
#include "runtime/shared.h"
#include "runtime/statements.h"
#include "source/changes/change_log.h"

PG_FUNCTION_INFO_V1(gpujoin_require_preload);
PG_FUNCTION_INFO_V1(gpujoin_devices);
PG_FUNCTION_INFO_V1(gpujoin_resident);
PG_FUNCTION_INFO_V1(gpujoin_resident_tiers);
PG_FUNCTION_INFO_V1(gpujoin_kernels);
PG_FUNCTION_INFO_V1(gpujoin_kernel_tiers);
PG_FUNCTION_INFO_V1(gpujoin_functions);
PG_FUNCTION_INFO_V1(gpujoin_stats);
PG_FUNCTION_INFO_V1(gpujoin_changes);
PG_FUNCTION_INFO_V1(gpujoin_choices);
PG_FUNCTION_INFO_V1(gpujoin_fallbacks);
PG_FUNCTION_INFO_V1(gpujoin_statements);
PG_FUNCTION_INFO_V1(gpujoin_statements_reset);
PG_FUNCTION_INFO_V1(gpujoin_stats_reset);
PG_FUNCTION_INFO_V1(gpujoin_progress);

Datum
gpujoin_require_preload(PG_FUNCTION_ARGS)
{
	shared_require();
	PG_RETURN_VOID();
}

/* Requires the preload, and sets up the tuplestore that the function returns. */
static ReturnSetInfo *
views_start(FunctionCallInfo fcinfo)
{
	shared_require();
	InitMaterializedSRF(fcinfo, 0);
	return (ReturnSetInfo *) fcinfo->resultinfo;
}

/* For a function that has replaced another of the extension's, and has that one's privileges. */
static void
require_privilege_of(FunctionCallInfo fcinfo, const char *name)
{
	Oid function = GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
								   PointerGetDatum(buildoidvector(NULL, 0)),
								   ObjectIdGetDatum(get_func_namespace(fcinfo->flinfo->fn_oid)));

	if (compat_function_aclcheck(function, GetUserId(), ACL_EXECUTE) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FUNCTION, name);
}

static void
ask_memory(Client *client, void *memory)
{
	if (client_call(client, PROTO_STATUS) == PROTO_OK)
		*(ProtoMemory *) memory = *client_take_one(client, ProtoMemory);
}

Datum
gpujoin_devices(PG_FUNCTION_ARGS)
{
	static const char *const states[] = {
		[DEVICE_STARTING] = "starting", [DEVICE_UP] = "up", [DEVICE_DOWN] = "down"};
	ReturnSetInfo *rows = views_start(fcinfo);
	SharedDevice device = shared_device();
	bool down = device.state != DEVICE_UP;
	ProtoMemory memory = {0};
	bool silent = down || !has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS) ||
				  client_with(ask_memory, &memory) != NULL;
	Datum values[] = {
		CStringGetTextDatum(settings_device_name()),
		CStringGetTextDatum(device.text),
		CStringGetTextDatum(states[device.state]),
		CStringGetTextDatum(device.text),
		Int32GetDatum(device.pid),
		Int64GetDatum((int64) device.memory_limit),
		Int64GetDatum((int64) memory.used),
		Int64GetDatum((int64) memory.peak),
		Int64GetDatum((int64) memory.resident),
		Int64GetDatum((int64) memory.evictions),
		Int64GetDatum((int64) device.host_limit),
		Int64GetDatum((int64) memory.host_used),
		Int64GetDatum((int64) memory.host_resident),
	};
	bool nulls[] = {false,	down,	false,	device.state != DEVICE_DOWN,
					down,	down,	silent, silent,
					silent, silent, down,	silent,
					silent};

	tuplestore_putvalues(rows->setResult, rows->setDesc, values, nulls);
	return 0;
}

static void
list_resident(Client *client, void *argument)
{
	const ReturnSetInfo *rows = argument;

	client_add_one(client, ProtoRelation)->database = MyDatabaseId;
	if (client_call(client, PROTO_RESIDENT) != PROTO_OK)
		return;
	while (client->reply.cursor < client->reply.len)
	{
		const ProtoResident *column = client_take_one(client, ProtoResident);
		Datum values[] = {
			ObjectIdGetDatum(column->relation),
			Int32GetDatum(column->attnum),
			Int64GetDatum((int64) column->bytes),
			Int64GetDatum((int64) column->pages),
			Float8GetDatum(column->rows > 0 ? (float8) column->live_rows / (float8) column->rows
											: 1),
			TimestampTzGetDatum(time_t_to_timestamptz(0) + column->last_use),
			Int64GetDatum((int64) column->host_bytes),
		};
		bool nulls[lengthof(values)] = {0};

		tuplestore_putvalues(rows->setResult, rows->setDesc, values, nulls);
	}
}

/* Without a service nothing is resident, so trouble is no error. */
Datum
gpujoin_resident(PG_FUNCTION_ARGS)
{
	client_with(list_resident, views_start(fcinfo));
	return 0;
}

Datum
gpujoin_resident_tiers(PG_FUNCTION_ARGS)
{
	require_privilege_of(fcinfo, "gpujoin_resident");
	return gpujoin_resident(fcinfo);
}

static void
list_kernels(Client *client, void *argument)
{
	const ReturnSetInfo *rows = argument;

	if (client_call(client, PROTO_KERNELS) != PROTO_OK)
		return;
	while (client->reply.cursor < client->reply.len)
	{
		const ProtoKernel *kernel = client_take_one(client, ProtoKernel);
		bool on_host = kernel->registers == 0;
		Datum values[] = {
			CStringGetTextDatum(client_program_name(&kernel->chosen)),
			CStringGetTextDatum(kernel->is_child ? "child" : "pipeline"),
			Int32GetDatum((int32) kernel->chosen.load_width),
			BoolGetDatum(kernel->fast_math),
			Int32GetDatum((int32) kernel->registers),
			Int32GetDatum((int32) kernel->shared_bytes),
			Float8GetDatum(kernel->occupancy),
			Int32GetDatum((int32) kernel->chosen.threads_per_block),
			Int32GetDatum((int32) kernel->chosen.blocks_per_sm),
			BoolGetDatum(kernel->tuned),
			Float8GetDatum((float8) kernel->compile_ns / 1e6),
			Int64GetDatum((int64) kernel->runs),
			Float8GetDatum((float8) kernel->run_ns / 1e6),
			CStringGetTextDatum(kernel->is_compiled ? "compiled" : "interpreted"),
			Int64GetDatum((int64) kernel->interpreted_runs),
			Float8GetDatum((float8) kernel->interpreted_ns / 1e6),
		};
		bool nulls[lengthof(values)] = {[4] = on_host,
										on_host,
										on_host,
										!kernel->is_compiled,
										!kernel->is_compiled,
										[10] = kernel->compile_ns == 0};

		/* The function of version 1.0 takes as many of these as it has columns. */
		tuplestore_putvalues(rows->setResult, rows->setDesc, values, nulls);
	}
}

Datum
gpujoin_kernels(PG_FUNCTION_ARGS)
{
	client_with(list_kernels, views_start(fcinfo));
	return 0;
}

Datum
gpujoin_kernel_tiers(PG_FUNCTION_ARGS)
{
	require_privilege_of(fcinfo, "gpujoin_kernels");
	return gpujoin_kernels(fcinfo);
}

static void
add_function(Oid function, const char *way, void *argument)
{
	const ReturnSetInfo *rows = argument;
	Datum values[] = {ObjectIdGetDatum(function), CStringGetTextDatum(way)};
	bool nulls[lengthof(values)] = {0};

	tuplestore_putvalues(rows->setResult, rows->setDesc, values, nulls);
}

Datum
gpujoin_functions(PG_FUNCTION_ARGS)
{
	operations_list(add_function, views_start(fcinfo));
	return 0;
}

Datum
gpujoin_stats(PG_FUNCTION_ARGS)
{
	const ReturnSetInfo *rows = views_start(fcinfo);
	CountersCopy counters;
	Datum values[COUNTERS_IN_STATS + 1];
	bool nulls[lengthof(values)] = {0};

	counters_read(&counters);
	for (int i = 0; i < COUNTERS_IN_STATS; i++)
		values[i] = Int64GetDatum((int64) counters.values[i]);
	values[COUNTERS_IN_STATS] = TimestampTzGetDatum(counters.since);
	tuplestore_putvalues(rows->setResult, rows->setDesc, values, nulls);
	return 0;
}

static void
put_changes(const ReturnSetInfo *rows, const LogStatus *log, const CountersCopy *counters)
{
	XLogRecPtr end = wal_end();
	Datum values[] = {
		Int32GetDatum(log->reader),
		Int64GetDatum((int64) (end - Min(log->examined, end))),
		Int64GetDatum((int64) log->bytes),
		Int64GetDatum((int64) log->limit),
		Int32GetDatum(log->followed),
		Int32GetDatum(log->behind),
		Int64GetDatum((int64) counters->values[COUNTER_REFRESHES]),
		Int64GetDatum((int64) counters->values[COUNTER_COMPACTIONS]),
		Int64GetDatum((int64) counters->values[COUNTER_ROWS_MASKED]),
		Int64GetDatum((int64) counters->values[COUNTER_ROWS_FETCHED]),
		Int64GetDatum((int64) log->gaps),
		CStringGetTextDatum(log->gaps > 0 ? log->last_gap : ""),
		TimestampTzGetDatum(log->last_gap_time),
	};
	bool nulls[lengthof(values)] = {log->reader == 0, [11] = log->gaps == 0, log->gaps == 0};

	tuplestore_putvalues(rows->setResult, rows->setDesc, values, nulls);
}

Datum
gpujoin_changes(PG_FUNCTION_ARGS)
{
	const ReturnSetInfo *rows = views_start(fcinfo);
	CountersCopy counters;
	LogStatus log;

	change_log_start();
	log = change_log_status();
	counters_read(&counters);
	put_changes(rows, &log, &counters);
	return 0;
}

Datum
gpujoin_choices(PG_FUNCTION_ARGS)
{
	const ReturnSetInfo *rows = views_start(fcinfo);
	CountersCopy counters;
	Datum values[4];
	bool nulls[lengthof(values)] = {0};

	counters_read(&counters);
	values[0] = Int64GetDatum((int64) counters.values[COUNTER_HEAD_STARTS_WON]);
	values[1] = Int64GetDatum((int64) counters.values[COUNTER_HEAD_STARTS_LOST]);
	values[2] = Int64GetDatum((int64) counters.values[COUNTER_BACKGROUND_LOADS]);
	values[3] = Int32GetDatum(load_queue_length());
	tuplestore_putvalues(rows->setResult, rows->setDesc, values, nulls);
	return 0;
}

Datum
gpujoin_fallbacks(PG_FUNCTION_ARGS)
{
	const ReturnSetInfo *rows = views_start(fcinfo);
	CountersCopy counters;

	counters_read(&counters);
	for (int i = 0; i < counters.nreasons; i++)
	{
		const Reason *reason = &counters.reasons[i];
		Datum values[] = {CStringGetTextDatum(reason->text), Int64GetDatum(reason->count),
						  TimestampTzGetDatum(reason->last)};
		bool nulls[lengthof(values)] = {0};

		tuplestore_putvalues(rows->setResult, rows->setDesc, values, nulls);
	}
	return 0;
}

/* A conversion from another database's encoding could fail, and hide all rows. */
static Datum
reason_text(StatementStats *stats)
{
	for (char *at = stats->last_reason; stats->encoding != GetDatabaseEncoding() && *at != '\0';
		 at++)
		if (IS_HIGHBIT_SET(*at))
			*at = '?';
	return CStringGetTextDatum(stats->last_reason);
}

static void
put_statement(const ReturnSetInfo *rows, StatementStats *stats, bool is_hidden)
{
	bool has_reason = stats->last_reason_time != 0;
	Datum values[] = {
		ObjectIdGetDatum(stats->key.user),
		ObjectIdGetDatum(stats->key.database),
		Int64GetDatum(stats->key.query_id),
		Int64GetDatum(stats->counts[STATEMENT_DEVICE_RUNS]),
		Int64GetDatum(stats->counts[STATEMENT_POSTGRES_RUNS]),
		Int64GetDatum(stats->counts[STATEMENT_FALLBACKS]),
		Int64GetDatum(stats->counts[STATEMENT_DECLINED_PLANS]),
		CStringGetTextDatum(stats->tiers != 0 ? client_tier_name(stats->tiers) : ""),
		TimestampTzGetDatum(stats->last_device_run),
		reason_text(stats),
		TimestampTzGetDatum(stats->last_reason_time),
	};
	bool nulls[lengthof(values)] = {[2] = is_hidden,
									[7] = stats->tiers == 0,
									stats->last_device_run == 0,
									!has_reason || is_hidden,
									!has_reason};

	tuplestore_putvalues(rows->setResult, rows->setDesc, values, nulls);
}

/* As in pg_stat_statements, what tells which statement another role has run is for few to see. */
Datum
gpujoin_statements(PG_FUNCTION_ARGS)
{
	const ReturnSetInfo *rows = views_start(fcinfo);
	bool sees_all = has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS);
	int count;
	StatementStats *all = statements_read(&count);

	for (int i = 0; i < count; i++)
		put_statement(rows, &all[i], !sees_all && all[i].key.user != GetUserId());
	return 0;
}

Datum
gpujoin_statements_reset(PG_FUNCTION_ARGS)
{
	shared_require();
	statements_reset();
	PG_RETURN_VOID();
}

static void
reset_service(Client *client, void *unused)
{
	client_call(client, PROTO_RESET);
}

/* The next service starts with counters of its own, so trouble with this one is no error. */
Datum
gpujoin_stats_reset(PG_FUNCTION_ARGS)
{
	shared_require();
	client_with(reset_service, NULL);
	counters_reset();
	statements_reset();
	change_log_reset_gaps();
	PG_RETURN_VOID();
}

Datum
gpujoin_progress(PG_FUNCTION_ARGS)
{
	const ReturnSetInfo *rows = views_start(fcinfo);

	for (int i = 0; i < MaxBackends; i++)
	{
		Progress progress = progress_read(i);
		Datum values[] = {Int32GetDatum(progress.pid), ObjectIdGetDatum(progress.relation),
						  Int64GetDatum((int64) progress.pages_total),
						  Int64GetDatum((int64) progress.pages_done)};
		bool nulls[lengthof(values)] = {0};

		if (progress.pid != 0 && progress.database == MyDatabaseId)
			tuplestore_putvalues(rows->setResult, rows->setDesc, values, nulls);
	}
	return 0;
}
