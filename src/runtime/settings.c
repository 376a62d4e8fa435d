/*
 * settings.c
 *	  The gpujoin.* settings.
 */
#include "postgres.h"

#include <float.h>
#include <limits.h>

#include "miscadmin.h"
#include "utils/guc.h"

#include "protocol/protocol.h"
#include "runtime/settings.h"
#include "runtime/table_list.h"

#define WARP_THREADS 32

/*
 * A queue's count of entries must fit its bits of GjControl.queued, even after
 * every thread of a grid has added one to a queue that was full.
 */
#define MAX_QUEUE_SIZE (1 << 22)

#define MIN_DEVICE_MEMORY_KB 1024

/* Half of this must be well above the time that the service gives one launch. */
#define MIN_DEVICE_TIMEOUT_MS 1000

#define HELD_WORK_MEMS 4
#define MAX_HELD_KB ((size_t) 256 * 1024)

Settings settings;

static const struct config_enum_entry devices[] = {
	{"cuda", false, false}, {"host", true, false}, {NULL, 0, false}};

static const struct config_enum_entry jit_modes[] = {{"auto", PROTO_JIT_AUTO, false},
													 {"always", PROTO_JIT_ALWAYS, false},
													 {"never", PROTO_JIT_NEVER, false},
													 {NULL, 0, false}};

static const struct config_enum_entry faults[] = {{"none", FAULT_NONE, false},
												  {"call", FAULT_CALL, false},
												  {"compile", FAULT_COMPILE, false},
												  {"address", FAULT_ADDRESS, false},
												  {"log", FAULT_LOG, false},
												  {"mask", FAULT_MASK, false},
												  {"refresher", FAULT_REFRESHER, false},
												  {NULL, 0, false}};

static bool
check_block_size(int *threads, void **extra, GucSource source)
{
	if (*threads % WARP_THREADS == 0)
		return true;
	GUC_check_errdetail("The number of threads must be a multiple of %d.", WARP_THREADS);
	return false;
}

static bool
check_load_width(int *bytes, void **extra, GucSource source)
{
	if (*bytes == 0 || *bytes == 4 || *bytes == 16)
		return true;
	GUC_check_errdetail("The width must be 0, 4 or 16.");
	return false;
}

static bool
check_memory_limit(int *kilobytes, void **extra, GucSource source)
{
	if (*kilobytes == 0 || *kilobytes >= MIN_DEVICE_MEMORY_KB)
		return true;
	GUC_check_errdetail("The limit must be 0 or at least %d kB.", MIN_DEVICE_MEMORY_KB);
	return false;
}

static bool
check_device_timeout(int *milliseconds, void **extra, GucSource source)
{
	if (*milliseconds == 0 || *milliseconds >= MIN_DEVICE_TIMEOUT_MS)
		return true;
	GUC_check_errdetail("The timeout must be 0 or at least %d ms.", MIN_DEVICE_TIMEOUT_MS);
	return false;
}

static void
define_switch(const char *name, bool *value, bool initial, const char *description)
{
	DefineCustomBoolVariable(name, description, NULL, value, initial, PGC_USERSET, GUC_EXPLAIN,
							 NULL, NULL, NULL);
}

static void
define_cost(const char *name, double *value, double initial, const char *description)
{
	DefineCustomRealVariable(name, description, NULL, value, initial, 0, DBL_MAX, PGC_USERSET,
							 GUC_EXPLAIN, NULL, NULL, NULL);
}

static void
define_planner_settings(void)
{
	define_switch("gpujoin.enabled", &settings.enabled, true,
				  "Runs scans, joins and aggregates on the device.");
	define_switch("gpujoin.enable_scan", &settings.enable_scan, true,
				  "Enables the planner's use of GpuScan nodes.");
	define_switch("gpujoin.enable_join", &settings.enable_join, true,
				  "Enables the planner's use of GpuJoin nodes.");
	define_switch("gpujoin.enable_agg", &settings.enable_agg, true,
				  "Enables the planner's use of GpuAgg and GpuWindow nodes.");
	define_switch("gpujoin.force", &settings.force, false,
				  "Takes every possible GPU plan, whatever it costs.");
	define_switch("gpujoin.explain_declined", &settings.explain_declined, false,
				  "Reports each thing that is left on the CPU, with the reason.");
	define_cost("gpujoin.setup_cost", &settings.setup_cost, 500,
				"Sets the planner's estimate of the cost of starting a GPU node.");
	define_cost("gpujoin.tuple_cost", &settings.tuple_cost, 0.02,
				"Sets the planner's estimate of the cost of passing a row to or from the device.");
	define_cost("gpujoin.operator_cost", &settings.operator_cost, 0.0000025,
				"Sets the planner's estimate of the cost of an operator on the device.");
	DefineCustomIntVariable(
		"gpujoin.advise_memory", "Sets the device memory that gpujoin_advise plans for.",
		"0 means that of the GPU, or without one 64GB.", &settings.advise_memory, 0, 0,
		MAX_KILOBYTES, PGC_USERSET, GUC_UNIT_KB, check_memory_limit, NULL, NULL);
}

static void
define_executor_settings(void)
{
	define_switch(
		"gpujoin.fallback", &settings.fallback, true,
		"Runs PostgreSQL's own plan, instead of raising an error, on trouble with the device.");
	define_switch("gpujoin.adaptive", &settings.adaptive, true,
				  "Chooses between the device and PostgreSQL's own plan while a query runs.");
	define_switch("gpujoin.resident", &settings.resident, true,
				  "Keeps the columns that queries read on the device.");

	/* Citus is always loaded first, so its settings exist by now. */
	define_switch("gpujoin.share_join_tables", &settings.share_join_tables,
				  GetConfigOption("citus.cluster_name", true, false) != NULL,
				  "Lets queries use a join table that another has just built from the same rows.");
	define_switch("gpujoin.fast_math", &settings.fast_math, false,
				  "Allows approximate float division and square root, and fused multiply-add.");
	DefineCustomEnumVariable(
		"gpujoin.jit", "Sets when a query's kernels are compiled rather than interpreted.",
		"auto interprets a new kernel, and compiles it in the background once that pays.",
		&settings.jit, PROTO_JIT_AUTO, jit_modes, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomIntVariable("gpujoin.max_loaders",
							"Sets the most parallel workers that decode a table.",
							"-1 means max_parallel_workers.", &settings.max_loaders, -1, -1, 1024,
							PGC_USERSET, 0, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"gpujoin.threads_per_block", "Sets the threads in a block of a pipeline's kernel.",
		"0 means a size chosen for each kernel.", &settings.threads_per_block, 0, 0,
		GJ_MAX_BLOCK_THREADS, PGC_USERSET, GUC_EXPLAIN, check_block_size, NULL, NULL);
	DefineCustomIntVariable(
		"gpujoin.child_threads_per_block", "Sets the threads in a block of a child kernel.",
		"0 means a size chosen for each kernel.", &settings.child_threads_per_block, 0, 0,
		GJ_MAX_BLOCK_THREADS, PGC_USERSET, GUC_EXPLAIN, check_block_size, NULL, NULL);
	DefineCustomIntVariable("gpujoin.blocks_per_sm",
							"Sets the blocks launched for each multiprocessor.",
							"0 means a number chosen for each kernel.", &settings.blocks_per_sm, 0,
							0, 1024, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomIntVariable("gpujoin.load_width", "Sets the bytes that a thread loads at once.",
							"0 means a width chosen for each kind of kernel.", &settings.load_width,
							0, 0, 16, PGC_USERSET, GUC_EXPLAIN, check_load_width, NULL, NULL);
	DefineCustomIntVariable("gpujoin.fanout_threshold",
							"Sets the number of matches from which a child kernel takes over.",
							"-1 means never.", &settings.fanout_threshold, 128, -1, INT_MAX,
							PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomIntVariable("gpujoin.fanout_queue_size",
							"Sets the most rows that wait for a join's child kernel.", NULL,
							&settings.fanout_queue_size, MAX_QUEUE_SIZE, 1, MAX_QUEUE_SIZE,
							PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomIntVariable("gpujoin.result_buffer",
							"Sets the device memory for result rows that wait to be fetched.", NULL,
							&settings.result_buffer, 128 * 1024, 1, MAX_KILOBYTES, PGC_USERSET,
							GUC_UNIT_KB | GUC_EXPLAIN, NULL, NULL, NULL);
}

static void
define_service_settings(void)
{
	DefineCustomEnumVariable("gpujoin.device", "Selects the device that runs kernels.",
							 "The host device runs them on the CPU, for tests.",
							 &settings.device_is_host, false, devices, PGC_POSTMASTER, 0, NULL,
							 NULL, NULL);
	DefineCustomIntVariable("gpujoin.cuda_device", "Selects the GPU, by its number.", NULL,
							&settings.cuda_device, 0, 0, INT_MAX, PGC_POSTMASTER, 0, NULL, NULL,
							NULL);
	DefineCustomIntVariable(
		"gpujoin.device_memory", "Sets the most device memory that gpujoin allocates.",
		"0 means 80% of what is free on the GPU. A change restarts the service.",
		&settings.device_memory, 0, 0, MAX_KILOBYTES, PGC_SIGHUP, GUC_UNIT_KB, check_memory_limit,
		NULL, NULL);
	DefineCustomIntVariable(
		"gpujoin.host_memory",
		"Sets the most host memory for columns that do not fit on the device.",
		"-1 means a quarter of the memory that is not the server's shared memory. A change restarts the service.",
		&settings.host_memory, -1, -1, MAX_KILOBYTES, PGC_SIGHUP, GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"gpujoin.dictionary_memory",
		"Sets the most host memory for the dictionaries of text columns.",
		"0 means an amount that suits the machine. A change restarts the service.",
		&settings.dictionary_memory, 0, 0, MAX_KILOBYTES, PGC_SIGHUP, GUC_UNIT_KB,
		check_memory_limit, NULL, NULL);
	DefineCustomIntVariable(
		"gpujoin.max_compilers", "Sets the most kernels that are compiled at once.",
		"0 means a number that suits the machine. A change restarts the service.",
		&settings.max_compilers, 0, 0, 1024, PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"gpujoin.device_timeout",
		"Sets the time after which a call of the GPU's driver is taken to hang.",
		"A kernel is stopped after half of it. 0 means never. A change restarts the service.",
		&settings.device_timeout, 20000, 0, INT_MAX, PGC_SIGHUP, GUC_UNIT_MS, check_device_timeout,
		NULL, NULL);
	DefineCustomIntVariable("gpujoin.max_running",
							"Sets the most queries that use the device at once.",
							"Others wait for their turn.", &settings.max_running, 8, 1, INT_MAX,
							PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"gpujoin.max_statements", "Sets the most statements that gpujoin_statements keeps.", NULL,
		&settings.max_statements, 5000, 100, 1000000, PGC_POSTMASTER, 0, NULL, NULL, NULL);
	DefineCustomStringVariable(
		"gpujoin.prewarm", "Lists the tables to prewarm whenever the device comes up.",
		"Each name has the form database.schema.table, and may have the wildcards * and ?.",
		&settings.prewarm, "", PGC_SIGHUP, GUC_LIST_INPUT | GUC_SUPERUSER_ONLY, table_list_check,
		NULL, NULL);
	DefineCustomBoolVariable(
		"gpujoin.autoprewarm",
		"Loads the columns that were in use again, after a restart or a promotion.",
		"Turning it off forgets them.", &settings.autoprewarm, true, PGC_SIGHUP, 0, NULL, NULL,
		NULL);
}

static void
define_change_settings(void)
{
	DefineCustomIntVariable("gpujoin.change_log_size",
							"Sets the shared memory for the addresses of recently written rows.",
							NULL, &settings.change_log_size, 128 * 1024, 64, MAX_KILOBYTES,
							PGC_POSTMASTER, GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"gpujoin.refresh_interval",
		"Sets the time between two refreshes of a resident table that is written to.",
		"0 means never.", &settings.refresh_interval, 10, 0, 1000, PGC_SIGHUP, GUC_UNIT_MS, NULL,
		NULL, NULL);
	DefineCustomRealVariable(
		"gpujoin.compaction_threshold",
		"Sets the share of dead and added rows at which a segment is loaded again.", NULL,
		&settings.compaction_threshold, 0.25, 0, 100, PGC_SIGHUP, 0, NULL, NULL, NULL);
}

static void
define_test_settings(void)
{
	DefineCustomBoolVariable(
		"gpujoin.debug_pause_reader", "Stops the reading of the WAL, for tests.", NULL,
		&settings.debug_pause_reader, false, PGC_SIGHUP, GUC_NOT_IN_SAMPLE, NULL, NULL, NULL);
	DefineCustomEnumVariable(
		"gpujoin.debug_fault", "Makes queries meet a fault, for tests.",
		"An illegal address ends the service. Faults in the log, the mask and the refresher make answers wrong.",
		&settings.debug_fault, FAULT_NONE, faults, PGC_SUSET, GUC_NOT_IN_SAMPLE, NULL, NULL, NULL);
	DefineCustomIntVariable("gpujoin.debug_fault_call",
							"Selects which of a query's device calls fails, if one is to.", NULL,
							&settings.debug_fault_call, 1, 1, INT_MAX, PGC_SUSET, GUC_NOT_IN_SAMPLE,
							NULL, NULL, NULL);
	DefineCustomIntVariable("gpujoin.debug_head_start",
							"Gives PostgreSQL's plan a head start of so many steps, for tests.",
							"-1 leaves that to the clock.", &settings.debug_head_start, -1, -1,
							INT_MAX, PGC_USERSET, GUC_NOT_IN_SAMPLE, NULL, NULL, NULL);
	DefineCustomStringVariable(
		"gpujoin.check_architecture",
		"Makes the host device compile each kernel for this GPU architecture too.", NULL,
		&settings.check_architecture, "", PGC_POSTMASTER, GUC_SUPERUSER_ONLY, NULL, NULL, NULL);
	DefineCustomStringVariable("gpujoin.service_wrapper",
							   "Sets a program, with arguments, under which the service is run.",
							   "Words are separated by spaces; no shell is involved.",
							   &settings.service_wrapper, "", PGC_POSTMASTER, GUC_SUPERUSER_ONLY,
							   NULL, NULL, NULL);
}

void
settings_define_for_session(void)
{
	define_planner_settings();
	define_executor_settings();
}

void
settings_define(void)
{
	settings_define_for_session();
	define_service_settings();
	define_change_settings();
	define_test_settings();
	MarkGUCPrefixReserved("gpujoin");
}

const char *
settings_device_name(void)
{
	return devices[settings.device_is_host].name;
}

int
settings_max_loaders(void)
{
	return settings.max_loaders < 0 ? max_parallel_workers
									: Min(settings.max_loaders, max_parallel_workers);
}

size_t
settings_held_bytes(void)
{
	return Min((size_t) work_mem * HELD_WORK_MEMS, MAX_HELD_KB) * 1024;
}
