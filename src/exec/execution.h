/*
 * execution.h
 *	  One run of a GPU node's QuerySpec on the device.
 */
#ifndef GPUJOIN_EXECUTION_H
#define GPUJOIN_EXECUTION_H

#include "exec/evaluate.h"
#include "exec/lists.h"
#include "exec/lookup.h"
#include "exec/spool.h"
#include "source/source.h"

/* What a stage has done.  An attempt that is given up for more room does not count. */
typedef struct StageRows
{
	uint64 rows[GJ_MAX_JOINS + 1];
	uint64 children[GJ_MAX_JOINS];
	uint64 groups;
	uint64 longest_run;	  /* of the table that it builds */
	uint64 shared_tables; /* how often another run had built that already */
	uint64 extents_read;
	uint64 extents_skipped;
	uint64 copied_bytes; /* from the host tier */
	uint64 in_place_bytes;
} StageRows;

/* For EXPLAIN ANALYZE, summed over the node's runs. */
typedef struct Statistics
{
	StageRows *rows; /* by stage */
	double queue_ms;
	double compile_ms;
	double load_ms;
	double copy_ms; /* spent waiting for the host tier */
	double kernel_ms;
	LookupCounts lookups;
	uint32 tiers;			/* ProtoTier bits */
	ProtoLaunched launched; /* for the run that took longest */
	uint64 longest_ns;
	int splits;			 /* each adds a pass */
	uint64 fetched_rows; /* or groups, of the result */
	char device[PROTO_TEXT_BYTES];
} Statistics;

typedef enum ExecutionEnd
{
	EXECUTION_COMPLETE,
	EXECUTION_LIMITED,	   /* at "max_rows" */
	EXECUTION_NOT_RESIDENT /* by "may_decode"; the spool is of no use */
} ExecutionEnd;

typedef struct Execution
{
	SourceHost host; /* must be first; the caller sets its inputs */
	const QuerySpec *spec;
	Evaluator evaluator;
	Source *sources; /* by stage */
	Spool *spool;
	Lists *lists; /* NULL if the spec has none */
	Statistics *statistics;
	uint64 max_rows; /* or 0 */

	/*
	 * Is asked at most once, with the time that decoding all missing pages will take.  May be
	 * NULL.
	 */
	bool (*may_decode)(void *argument, double ms);
	void *argument;

	/* The results. */
	ExecutionEnd end;
	uint64 rows;
	bool arithmetic;  /* the trouble is one that PostgreSQL's plan may share */
	bool was_crowded; /* other queries ran on the device meanwhile */

	/* Private to execution.c. */
	MemoryContext context;
	struct StageRun *stages;
	double decoding_ms;
	double callback_ms; /* that sources have spent in the callbacks of "host" */
} Execution;

/* Fills the spool.  Returns why it could not, or NULL. */
extern char *execution_run(Execution *execution);

/* Runs nothing, and returns how long a run would spend on decoding pages; 0 on trouble. */
extern double execution_estimate_decoding(Execution *execution);

#endif
