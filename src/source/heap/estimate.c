/*
 * estimate.c
 *	  How long it takes to decode a table's pages, and how long PostgreSQL takes to scan them.
 *
 * The two times are mostly compared with each other, and both are spent on the same cores and
 * pages.  So the constants need only be right relative to each other.
 */
#include "postgres.h"

#include <sys/sysinfo.h>

#include "access/htup_details.h"
#include "catalog/pg_statistic.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "ir/operations.h"
#include "ir/types.h"
#include "source/heap/estimate.h"
#include "source/heap/workers.h"

/* Nanoseconds for each row. */
#define SCAN_NS 50
#define DECODE_ROW_NS 12
#define DECODE_WORD_NS 4
#define DECODE_NUMERIC_NS 15
#define DECODE_KNOWN_TEXT_NS 25
#define DECODE_NEW_TEXT_NS 500

/* Nanoseconds for each call in a derivation. */
#define CALL_NS 50
#define EXTRACTION_NS 150
#define PRINTING_NS 300
#define SLOW_CALL_NS 2000

/* Nanoseconds for each page that is in the operating system's cache, or not even there. */
#define CACHED_PAGE_NS 2000
#define DISK_PAGE_NS 20000

#define ANY_WORKERS_MS 3.0
#define WORKER_MS 0.3

/* A worker that loads also connects to the service, which pins a buffer for it. */
#define CONNECTION_MS 0.5

/* A loader looks each value up in the service once a segment, which has about this many rows. */
#define SEGMENT_ROWS 100000

/* Of a table that has never been vacuumed or analyzed. */
#define GUESSED_ROWS_PER_PAGE 60

static double
page_ns(double table_pages)
{
	if (table_pages <= NBuffers)
		return 0;
	return table_pages <= effective_cache_size ? CACHED_PAGE_NS : DISK_PAGE_NS;
}

static double
shared_ms(double ns, int processes)
{
	static int cores;

	if (cores == 0)
		cores = get_nprocs();
	return ns / 1e6 / Min(processes, cores);
}

double
estimate_workers_ms(int workers)
{
	return workers > 0 ? ANY_WORKERS_MS + workers * WORKER_MS : 0;
}

double
estimate_scan_ms(double pages, double rows, int processes)
{
	return shared_ms(pages * page_ns(pages) + rows * SCAN_NS, processes);
}

double
estimate_distinct(Relation relation, AttrNumber attnum)
{
	HeapTuple statistics = SearchSysCache3(
		STATRELATTINH, ObjectIdGetDatum(RelationGetRelid(relation)), Int16GetDatum(attnum),
		BoolGetDatum(relation->rd_rel->relkind == RELKIND_PARTITIONED_TABLE));
	double distinct = 0;

	if (HeapTupleIsValid(statistics))
	{
		distinct = ((Form_pg_statistic) GETSTRUCT(statistics))->stadistinct;
		ReleaseSysCache(statistics);
	}
	return distinct < 0 ? -distinct * relation->rd_rel->reltuples : distinct;
}

/* A column that reports failures is as a rule computed together with the values. */
static double
derivation_ns(const Derivation *derivation)
{
	double ns = 0;
	ListCell *cell;

	foreach(cell, derivation->reports_failure ? NIL : derivation_steps(derivation))
	{
		const DerivationStep *step = lfirst(cell);

		if (operations_has_trait(step->function, TRAIT_SUPERLINEAR | TRAIT_INEXACT))
			ns += SLOW_CALL_NS;
		else if (operations_has_trait(step->function, TRAIT_LAST_RESORT))
			ns += PRINTING_NS;
		else if (step->op >= DERIVE_CALL)
			ns += operations_has_trait(step->function, TRAIT_CANNOT_FAIL) ? EXTRACTION_NS : CALL_NS;
	}
	return ns;
}

static double
column_ns(Relation relation, const ColumnSpec *column)
{
	double ns = derivation_ns(&column->derivation);
	double distinct;

	if (column->dictionary == SPEC_NO_DICTIONARY)
		return ns + (column->type == NUMERICOID ? DECODE_NUMERIC_NS : DECODE_WORD_NS);
	distinct = ns > 0 ? 0 : estimate_distinct(relation, (AttrNumber) column->attnum);
	return ns + DECODE_KNOWN_TEXT_NS + DECODE_NEW_TEXT_NS * Min(distinct / SEGMENT_ROWS, 1);
}

double
estimate_decoding_ms(Relation relation, const ColumnSpec *columns, int ncolumns, uint64 pages)
{
	const FormData_pg_class *table = relation->rd_rel;
	double rows = table->relpages > 0 && table->reltuples > 0
					  ? table->reltuples / (double) table->relpages
					  : GUESSED_ROWS_PER_PAGE;
	double row_ns = DECODE_ROW_NS;
	int workers = workers_wanted(relation, pages);

	for (int i = 0; i < ncolumns; i++)
		row_ns += column_ns(relation, &columns[i]);
	return estimate_workers_ms(workers) + workers * CONNECTION_MS +
		   shared_ms((double) pages * (page_ns(table->relpages) + rows * row_ns), 1 + workers);
}
