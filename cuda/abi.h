/*
 * abi.h
 *	  The structures that the service hands to kernels.
 *
 * This file is compiled as C into the service, and as the first part of every
 * kernel's source, where no system header is available.  All pointers in
 * these structures are device addresses.
 */
#ifndef GPUJOIN_ABI_H
#define GPUJOIN_ABI_H

typedef unsigned char gj_u8;
typedef short gj_i16;
typedef unsigned short gj_u16;
typedef int gj_i32;
typedef unsigned int gj_u32;
typedef long long gj_i64;
typedef unsigned long long gj_u64;

/* Both limits keep GjStage within the 4 kB that a child launch can carry. */
#define GJ_MAX_JOINS 24
#define GJ_INLINE_ARGS 96

/* A group's flag word has a null bit and an escape bit for each key. */
#define GJ_MAX_GROUP_KEYS 31

/* With 16-byte loads a thread scans this many consecutive rows at a time. */
#define GJ_QUAD_ROWS 4

/* No row: the missing side of an outer join. */
#define GJ_NONE 0xffffffffu

/* CUDA's limit on the size of a block. */
#define GJ_MAX_BLOCK_THREADS 1024

/* Why a launch stopped early.  The largest reported value wins. */
enum GjStatus
{
	GJ_RUNNING = 0,
	GJ_FULL,	   /* the sink has no more room */
	GJ_SEEN_FULL,  /* nor has its table of distinct values */
	GJ_ARITHMETIC, /* PostgreSQL might raise an error for some row */
	GJ_LAUNCH_FAILED
};

/* Seen from the probing side: "right" refers to the inner side. */
enum GjJoinKind
{
	GJ_JOIN_INNER,
	GJ_JOIN_LEFT,
	GJ_JOIN_RIGHT,
	GJ_JOIN_FULL,
	GJ_JOIN_SEMI,
	GJ_JOIN_ANTI,
	GJ_JOIN_RIGHT_SEMI,
	GJ_JOIN_RIGHT_ANTI,
	GJ_JOIN_SET /* no step of the pipeline: an IN (subquery) expression reads it */
};

/* Does the join emit inner rows by themselves, once every probe is done? */
#define GJ_JOIN_TRACKS_INNER(kind)                                                                 \
	((kind) == GJ_JOIN_RIGHT || (kind) == GJ_JOIN_FULL || (kind) == GJ_JOIN_RIGHT_SEMI ||          \
	 (kind) == GJ_JOIN_RIGHT_ANTI)

/* Does it emit outer rows that found no match? */
#define GJ_JOIN_KEEPS_OUTER(kind)                                                                  \
	((kind) == GJ_JOIN_LEFT || (kind) == GJ_JOIN_FULL || (kind) == GJ_JOIN_ANTI)

/*
 * The keys of a range join, as bits; see range.cuh.  There is a key for each of the first two
 * that is set, in this order.
 */
enum GjRange
{
	GJ_RANGE_UPPER = 1 << 0,		/* the inner row's "low" key <= the outer row's upper bound */
	GJ_RANGE_LOWER = 1 << 1,		/* its "high" key >= the outer row's lower bound */
	GJ_RANGE_STRICT_UPPER = 1 << 2, /* < instead */
	GJ_RANGE_STRICT_LOWER = 1 << 3, /* > instead */
	GJ_RANGE_FLOAT_UPPER = 1 << 4,	/* the words are doubles, and not signed integers */
	GJ_RANGE_FLOAT_LOWER = 1 << 5,
	GJ_RANGE_POINT = 1 << 6 /* an outer row's two bounds are always equal */
};

#define GJ_RANGE_KEYS(range) (((GJ_RANGE_UPPER & (range)) != 0) + ((GJ_RANGE_LOWER & (range)) != 0))

/*
 * A range join's index has the rows' first keys, and then from this word on their reach.  A
 * single key is its own reach.
 */
#define GJ_RANGE_REACH(range, nrows) (GJ_RANGE_KEYS(range) == 2 ? (nrows) : 0)

/*
 * An entry of a look-up table over a dictionary: a byte for a boolean, else a word
 * and the value.
 */
enum GjLookupState
{
	GJ_LOOKUP_FALSE,
	GJ_LOOKUP_TRUE, /* or any value that is not a boolean */
	GJ_LOOKUP_NULL,
	GJ_LOOKUP_ERROR
};

/* Up to GJ_NAN, in the order in which they sort. */
enum GjNumericKind
{
	GJ_MINUS_INFINITY = -1,
	GJ_FINITE,
	GJ_INFINITY,
	GJ_NAN,
	GJ_TOO_WIDE /* a fault, for whoever meets it */
};

#define GJ_MAX_SCALE 38

/* A 128-bit mantissa, which is 0 unless the number is finite, and its display scale. */
typedef struct GjNumeric
{
	gj_u64 low;
	gj_i64 high;
	gj_i32 scale;
	gj_i32 kind;
} GjNumeric;

/* A "decimal" is a numeric of known scale in one word: its mantissa, or else one of these. */
#define GJ_DECIMAL_END 0x7ffffffffffffffcll
#define GJ_DECIMAL_OF_KIND(kind) ((kind) < 0 ? -0x7fffffffffffffffll - 1 : GJ_DECIMAL_END + (kind))
#define GJ_DECIMAL_KIND(word)                                                                      \
	((word) > GJ_DECIMAL_END ? (int) ((word) -GJ_DECIMAL_END) : -((word) < -GJ_DECIMAL_END))

/*
 * A "floating" numeric is one of any scale in a word that sorts as it does: an
 * exponent, this many digits and the display scale, all negated if it is negative.
 */
#define GJ_FLOATING_DIGITS 15
#define GJ_FLOATING_EXPONENT_BIT 56
#define GJ_FLOATING_DIGITS_BIT 6
#define GJ_FLOATING_BIAS 64

/* A word of "marks" has a bit for each display scale that was seen, and one for each other kind. */
#define GJ_KIND_MARK(kind) (1ull << (61 + (kind)))
#define GJ_SCALE_MARKS ((2ull << GJ_MAX_SCALE) - 1)

/* A sum of wide values has room for this many bits of rows. */
#define GJ_ROW_BITS 41

/* Floats are summed exactly, for a variance, as integers with this many bits behind the point. */
#define GJ_FRACTION_BITS 128

typedef struct GjInterval
{
	gj_i64 time;
	gj_i32 days;
	gj_i32 months;
} GjInterval;

/*
 * For min and max, an interval is its length in microseconds above two bits that
 * say how it is written.
 */
enum GjIntervalForm
{
	GJ_IN_HOURS,
	GJ_IN_DAYS,
	GJ_IN_MONTHS
};

/* A time zone is a GjArray of these, the first of which starts before all time. */
typedef struct GjZoneRule
{
	gj_i64 start;
	gj_i64 offset; /* microseconds east of Greenwich */
} GjZoneRule;

#define GJ_UNKNOWN_OFFSET 0x1000000000000ll

/* A group key of at most this many bytes of text is held as those, and their number. */
#define GJ_SHORT_TEXT_BYTES 15

/* The header of an array argument; its sorted non-null elements follow. */
typedef struct GjArray
{
	gj_u32 count;
	gj_u8 is_null;
	gj_u8 has_null;
	gj_u8 unused[2];
} GjArray;

/*
 * One column of a batch.  Every value is a 64-bit word, stored as its distance from "base".  One
 * decoder reads all forms, so batches of different forms need no kernel of their own.
 *
 * The cells start with the distances, packed end to end from the lowest bit up.  The other parts
 * begin at the cells that their fields name, which are 0 for a part that the column lacks:
 *
 *	  nulls		a bit for each row, set if it is null
 *	  high		a cell for each row, with the 32 bits of its distance above the packed ones
 *	  runs		two cells for each 32 rows: a bit for each row that starts a run of equal values,
 *				and the number of the last run that starts before them.  Only one distance is then
 *				packed for each run.
 */
typedef struct __attribute__((aligned(16))) GjColumn
{
	const gj_u32 *cells;
	gj_i64 base;
	gj_u32 bits; /* of a packed distance: at most 32, and 0 if all values are equal */
	gj_u32 nulls;
	gj_u32 high;
	gj_u32 runs;
} GjColumn;

/*
 * Consecutive rows of a batch.  A launch numbers the rows of all its spans
 * from 0; a last span marks the end.  Rows that have changed for this query are
 * in no span.  Rows that are dead for all queries are in "dead", once there are a few.
 */
typedef struct __attribute__((aligned(16))) GjSpan
{
	gj_u64 position;
	gj_u32 row;
	gj_u32 columns;		/* the batch's first entry in GjStage.columns */
	const gj_u32 *dead; /* a bit for each row of the batch, set if it must be skipped; or NULL */
} GjSpan;

/* A series has no columns: its spans have this many bits of rows, and "columns" counts them. */
#define GJ_SERIES_BATCH_BITS 30

/* Work is split into passes by key: this one has (hash & mask) == value. */
typedef struct GjPass
{
	gj_u32 mask;
	gj_u32 value;
} GjPass;

/* The inner rows that share a key. */
typedef struct __attribute__((aligned(8))) GjRun
{
	gj_u32 first; /* row number plus 1; 0 in an empty hash slot */
	gj_u32 count; /* only valid if the table has duplicates */
} GjRun;

typedef struct __attribute__((aligned(16))) GjSlot
{
	GjRun run;
	gj_u64 tag; /* a single key itself, or the hash of several */
} GjSlot;

/*
 * A join's inner side.  A row is a number of 32-bit cells: two for each key,
 * one of flags whose lowest bit says that a key is null, then its values.
 */
typedef struct GjTable
{
	const gj_u32 *cells;
	void *index;	/* GjRun[size] if there is a bitmap, words if a range, else GjSlot[size] */
	gj_u32 *bitmap; /* dense keys: which of min_key ... min_key + size - 1 exist */
	gj_u8 *matched; /* by row, if GJ_JOIN_TRACKS_INNER */
	void *queue;	/* of long match lists; NULL if no list is long */
	gj_i64 min_key;
	gj_u64 size;
	gj_u32 nrows;
	gj_u32 width;		/* cells in a row */
	gj_u32 row_stride;	/* cells from one row to the next */
	gj_u32 cell_stride; /* and from one cell of a row to the next */
	GjPass pass;
	gj_u32 queue_size;
	gj_u8 has_duplicates;
	gj_u8 has_nulls; /* in any key or value */
	gj_u8 range;	 /* enum GjRange; 0 if the keys are tested for equality */
	gj_u8 unused;
} GjTable;

/* What a child kernel does with a join's queue; see fanout.cuh. */
enum GjChildJob
{
	GJ_CHILD_PAIRS,
	GJ_CHILD_LEFTOVERS
};

/* The interpreter has one kernel, whose "arg" names its job, which is one of those or of these. */
#define GJ_JOB_SCAN 2
#define GJ_JOB_INNER_ROWS 3
#define GJ_JOBS 4
#define GJ_JOB_ARG(job, join) ((job) + GJ_JOBS * (join))

/* The size of GjQueued, whose row has an entry for each of the stage's joins. */
#define GJ_QUEUED_BYTES(joins) ((32 + 4 * (joins) + 7) / 8 * 8)

/*
 * What a launch reports.  All but "cancel" is zeroed before it.  Kernels poll that
 * and "status" as one word.
 */
typedef struct GjControl
{
	gj_u32 cancel; /* set once, when the backend has gone */
	gj_u32 status;
	gj_u64 nrows;	/* appended to the sink */
	gj_u64 max_key; /* of those rows, as gj_ordered() */
	gj_u64 min_key; /* likewise, and complemented */
	gj_u32 has_nulls;
	gj_u32 has_duplicates;
	gj_u32 longest_run;
	gj_u32 placed_rows;
	gj_u64 sightings;			   /* of values that DISTINCT aggregates had not seen */
	gj_u64 rows[GJ_MAX_JOINS + 1]; /* that left the scan, and each join */
	gj_u64 queued[GJ_MAX_JOINS];   /* entries and chunks: see pipeline.cuh */
	gj_u32 children[GJ_MAX_JOINS];
} GjControl;

/* How a word of an aggregate's state is combined with another's. */
enum GjMerge
{
	GJ_MERGE_ADD = '+',
	GJ_MERGE_CARRY = 'c', /* the next word of a wider sum */
	GJ_MERGE_ADD_FLOAT = 'f',
	GJ_MERGE_MAX = '>',
	GJ_MERGE_OR = '|'
};

/* Where a stage's rows or groups go. */
typedef struct GjSink
{
	void *data;
	gj_u64 capacity; /* rows, or slots (a power of two) */
	GjPass pass;
	gj_u64 *seen; /* the values that DISTINCT aggregates have had */
	gj_u64 seen_capacity;
	gj_u64 last_rank; /* for ORDER BY ... LIMIT: a row that ranks after this is not needed */
} GjSink;

/* The parameter of every generated kernel. */
typedef struct GjStage
{
	GjControl *control;
	const GjSpan *spans;
	const GjColumn *columns;
	const gj_u32 *source; /* the rows of an earlier stage, read instead of columns */
	gj_u64 begin;		  /* the positions that this launch covers */
	gj_u64 end;
	gj_u32 nspans;
	gj_u32 tile_rows; /* what a block takes at a time: whole quads for each thread */
	gj_u32 fanout_threshold;
	gj_u32 child_threads;
	gj_u32 child_blocks; /* at most */
	gj_u32 unused;
	GjSink sink;
	GjTable tables[GJ_MAX_JOINS];
	const gj_u64 *more_args;
	gj_u64 args[GJ_INLINE_ARGS];
	const void *bytecode; /* for the interpreter; see bytecode.h */
} GjStage;

/* The parameter of the kernels in index.cuh. */
typedef struct GjBuild
{
	GjControl *control;
	GjTable table;
	gj_u32 nkeys;
	gj_u32 *slots;	/* by row: its place in the index */
	gj_u32 *ranks;	/* by row: its place in its run */
	gj_u32 *sorted; /* the cells, run by run and column by column */
} GjBuild;

/* Sort keys, and the number of the row that each stands for. */
typedef struct GjKeyedRows
{
	gj_u64 *keys;
	gj_u32 *rows;
} GjKeyedRows;

/* The parameter of the kernel in sort.cuh. */
typedef struct GjMergeSort
{
	GjKeyedRows from;
	GjKeyedRows to;
	gj_u64 count;
} GjMergeSort;

/* The parameter of the kernels in range_index.cuh. */
typedef struct GjRangeBuild
{
	GjControl *control;
	GjTable table;
	GjKeyedRows order; /* its keys are the start of the table's index */
	gj_u32 *sorted;	   /* the cells, in that order and column by column */
	gj_u64 *reach;
	gj_u64 *wider_reach; /* what gj_range_reach makes of that */
} GjRangeBuild;

/* The parameter of the kernel in collect.cuh. */
typedef struct GjCollect
{
	GjControl *control;
	const gj_u64 *slots;
	gj_u64 *groups;
	gj_u64 begin;
	gj_u64 end;
	gj_u32 nkeys;
	gj_u32 words; /* in a slot */
} GjCollect;

#define GJ_RANK_DIGIT_BITS 8
#define GJ_RANK_DIGITS (1 << GJ_RANK_DIGIT_BITS)

/* What the kernels in top.cuh have found so far; zeros at first. */
typedef struct GjSelection
{
	gj_u64 rank;   /* the leading digits of the last rank that is kept */
	gj_u64 before; /* rows whose leading digits are less */
	gj_u32 counts[GJ_RANK_DIGITS];
} GjSelection;

/* And their parameter.  A row's last two cells are its rank. */
typedef struct GjSelect
{
	GjControl *control;
	GjSelection *selection;
	const gj_u32 *rows;
	gj_u32 *kept;
	gj_u64 nrows;
	gj_u64 wanted;
	gj_u32 width;
} GjSelect;

#define GJ_MAX_SORT_KEYS 32

/* How a row holds a sort key; see order.cuh. */
enum GjSortForm
{
	GJ_SORT_UINT32,
	GJ_SORT_INT32,
	GJ_SORT_REAL,
	GJ_SORT_INT64,
	GJ_SORT_DOUBLE,
	GJ_SORT_UINT128,
	GJ_SORT_INTERVAL,
	GJ_SORT_NUMERIC,
	GJ_SORT_SCALE /* only within the service: a numeric's display scale */
};

#define GJ_SORT_CELLS(form)                                                                        \
	((form) <= GJ_SORT_REAL ? 1 : (form) <= GJ_SORT_DOUBLE ? 2 : (form) <= GJ_SORT_INTERVAL ? 4 : 6)

#define GJ_MAX_SORT_PARTS 7
#define GJ_SORT_PARTS(form)                                                                        \
	((form) == GJ_SORT_NUMERIC ? GJ_MAX_SORT_PARTS : GJ_SORT_CELLS(form) == 4 ? 3 : 2)

typedef struct GjSortKey
{
	gj_u32 cell;
	gj_u32 flags; /* it is null if bit "bit" of this cell is set */
	gj_u8 bit;
	gj_u8 form; /* enum GjSortForm */
	gj_u8 descending;
	gj_u8 nulls_first;
	gj_u8 scale; /* at which numerics are compared; the service finds it */
	gj_u8 unused[3];
} GjSortKey;

/* The least value is complemented, so that both start at 0 and only grow. */
typedef struct GjPartRange
{
	gj_u64 greatest;
	gj_u64 not_least;
} GjPartRange;

/* What a part of a key adds to a word: its distance from "least", moved left by "shift" bits. */
typedef struct GjSortPiece
{
	gj_u64 least;
	gj_i32 shift;
	gj_u8 key;
	gj_u8 part;
} GjSortPiece;

/* The parameter of the kernels in order.cuh that sort. */
typedef struct GjOrder
{
	GjControl *control;
	const gj_u32 *rows;
	gj_u32 *moved;
	GjPartRange *ranges; /* GJ_MAX_SORT_PARTS for each key */
	GjKeyedRows sorted;
	gj_u64 count;
	gj_u64 reach; /* a number of rows, or a cell; each kernel that uses it says which */
	gj_u32 width;
	gj_u32 npieces;
	GjSortKey keys[GJ_MAX_SORT_KEYS];
	GjSortPiece pieces[64];
} GjOrder;

/* And of those that replace codes by ranks. */
typedef struct GjCodeRanks
{
	GjControl *control;
	gj_u32 *cells;	/* the first row's cell that has the code */
	gj_u32 *places; /* by code: its place in the list plus 1, or 0 */
	gj_u32 *list;
	gj_u64 begin;
	gj_u64 end;
	gj_u32 ncodes;
	gj_u32 width;
} GjCodeRanks;

#define GJ_PREFIX_CHUNK 32

/* The parameter of the kernels in prefix.cuh. */
typedef struct GjPrefix
{
	void *items;
	void *totals; /* one for each chunk */
	gj_u64 count;
} GjPrefix;

/* On the host device, a kernel is a function that runs one block. */
typedef struct GjHostBlock GjHostBlock;
typedef void (*GjHostKernel)(const void *params, gj_u32 arg, const GjHostBlock *block);

struct GjHostBlock
{
	gj_u32 index;
	gj_u32 count;
	void *grid;
	void (*tail_launch)(void *grid, GjHostKernel kernel, gj_u32 blocks, gj_u32 arg);
};

#endif /* GPUJOIN_ABI_H */
