/*
 * protocol.h
 *	  What a backend and the service say to each other.
 *
 * A connection starts with a ProtoHello from the service, which carries the
 * descriptor of a staging buffer that both then map.  After that the backend
 * sends requests and gets one reply to each that is not quiet.  A message is a
 * ProtoHeader and a sequence of parts, each padded to PROTO_ALIGN.  Column data
 * and result rows travel in the staging buffer, which is pinned if it can be.
 *
 * The backend drives.  A query is a graph of stages, each a fused kernel with a
 * source and a sink.  To run one, the backend opens its sink, runs and indexes
 * the stages that are its joins' inner sides, opens a scan, does the tasks that
 * the service hands out for it, and runs the stage over the batches so far.
 * Instead of a scan, the source may be a series or another stage's output.
 * Stages may be numbered in any order.  Several may write to one sink, and a
 * request about a sink may name any of them.  Closing the socket ends the query
 * and frees all that it held.
 */
#ifndef GPUJOIN_PROTOCOL_H
#define GPUJOIN_PROTOCOL_H

#include <stdint.h>

#include "abi.h"
#include "protocol/column_form.h"
#include "window.h"

#define PROTO_VERSION 2

/*
 * Both paths are relative to the data directory.  pg_rewind takes a socket for a
 * file and fails to copy it, unless it lies in a directory whose contents it
 * skips.  It also cannot remove a directory that holds one, so the socket gets
 * no directory of its own.  Base backups skip both places.
 */
#define PROTO_SOCKET_DIRECTORY "pg_stat_tmp"
#define PROTO_SOCKET PROTO_SOCKET_DIRECTORY "/gpujoin.socket"
#define PROTO_CACHE_DIRECTORY "pgsql_tmp_gpujoin"

/*
 * The service reports its start on this descriptor, then sends a byte at each beat,
 * and exits when it is closed.
 */
#define PROTO_SUPERVISOR_FD 3
#define PROTO_BEAT_MS 1000

/*
 * The service finds the interpreter's code for the table of operations in the first of these
 * environment variables.  If the second is set, it builds the interpreter only when a query asks.
 */
#define PROTO_OPERATIONS_VARIABLE "GPUJOIN_OPERATIONS"
#define PROTO_DEFER_VARIABLE "GPUJOIN_DEFER_INTERPRETER"

#define PROTO_STAGING_BYTES ((size_t) 2 << 20)
#define PROTO_MAX_MESSAGE ((size_t) 64 << 20)
#define PROTO_ALIGN(length) (((length) + 7) & ~(size_t) 7)
#define PROTO_TEXT_BYTES 512

/* The default of gpujoin.dictionary_memory on a host that has memory enough. */
#define PROTO_DICTIONARY_BYTES(device_memory)                                                      \
	((device_memory) >> 34 > 0 ? (device_memory) / 8 : (uint64_t) 2 << 30)

/* The device memory that resident data may take.  The rest is kept for streaming and results. */
#define PROTO_RESIDENT_BYTES(device_memory) ((device_memory) / 4 * 3)

/* A series has at most this many rows, because a sum's spare bits allow for no more. */
#define PROTO_MAX_SERIES_ROWS ((uint64_t) 1 << GJ_ROW_BITS)

/* A segment is the unit in which a table's pages become resident; see docs/residency.md. */
#define PROTO_SEGMENT_PAGES 2042

/*
 * A table's resident rows may have been read under this many snapshots.  A set of them is a
 * word.
 */
#define PROTO_MAX_SNAPSHOTS 64

/*
 * The service's report of its start.  A library of any version must be able to
 * read it, so its layout never changes.  ProtoFindings follows.
 */
typedef struct ProtoStarted
{
	uint32_t version;
	uint32_t up;
	uint64_t memory_limit;
	char text[PROTO_TEXT_BYTES]; /* the device's name, or why there is none */
} ProtoStarted;

/* The things that the cuda device needs, each of which gpujoin_check() reports on. */
typedef enum ProtoPart
{
	PROTO_PART_DRIVER,
	PROTO_PART_NVRTC,
	PROTO_PART_CARD,
	PROTO_PARTS
} ProtoPart;

typedef enum ProtoPartState
{
	PROTO_PART_UNTRIED,
	PROTO_PART_FOUND,
	PROTO_PART_LACKING
} ProtoPartState;

typedef struct ProtoFinding
{
	uint32_t state;
	char text[PROTO_TEXT_BYTES]; /* what was found, or "cause; remedy" */
} ProtoFinding;

typedef struct ProtoFindings
{
	ProtoFinding parts[PROTO_PARTS];
	uint64_t dictionary_limit; /* bytes of host memory, for all dictionaries together */
	uint64_t host_limit;	   /* and for the host tier */
} ProtoFindings;

typedef struct ProtoHello
{
	uint32_t version;
} ProtoHello;

typedef struct ProtoHeader
{
	uint16_t type;	/* a ProtoRequest or a ProtoStatus */
	uint16_t quiet; /* no reply is wanted: any trouble is the answer to later requests */
	uint32_t length;
} ProtoHeader;

/* The comments give a request's parts, then its reply's. */
typedef enum ProtoRequest
{
	PROTO_QUERY_BEGIN,		 /* ProtoQuery ... -> ProtoBegun */
	PROTO_QUERY_ATTACH,		 /* uint64_t token: a loader joins in the open scan */
	PROTO_QUERY_END,		 /* -> ProtoQueryReport */
	PROTO_SINK_OPEN,		 /* ProtoSinkOpen */
	PROTO_SINK_INDEX,		 /* ProtoStageRef -> ProtoIndexed */
	PROTO_SINK_CODES,		 /* ProtoCodes -> ProtoCodeList, strings, uint32_t codes[count] */
	PROTO_SINK_RANKS,		 /* ProtoRanks, uint32_t[count] */
	PROTO_SINK_SORT,		 /* ProtoSort -> ProtoSorted */
	PROTO_SINK_WINDOW,		 /* ProtoWindow ... -> uint64_t kernel_ns */
	PROTO_SINK_FETCH,		 /* ProtoFetch ... -> ProtoFetched, strings */
	PROTO_SINK_CLOSE,		 /* ProtoStageRef */
	PROTO_ARG_APPEND,		 /* ProtoArgAppend, string */
	PROTO_ARG_STRINGS,		 /* ProtoArgStrings */
	PROTO_ARG_RECALL,		 /* ProtoArgRecall, string -> uint32_t, ProtoStrings, strings */
	PROTO_RUN,				 /* ProtoRun, uint64_t[nargs], ProtoBound[nbounds] -> ProtoRan */
	PROTO_SCAN_OPEN,		 /* ProtoScan ... -> ProtoBacklog, and perhaps ProtoResidency ... */
	PROTO_SCAN_CHANGES,		 /* ProtoChanges ... -> ProtoBacklog */
	PROTO_SCAN_BACKLOG,		 /* -> ProtoBacklog */
	PROTO_SCAN_CLOSE,		 /* -> ProtoScanReport, uint32_t gathered[ngathered] */
	PROTO_TASK_NEXT,		 /* -> ProtoTask, ProtoTids[nranges], uint8_t wanted[ncolumns] */
	PROTO_TASK_COLUMN,		 /* ProtoColumnPiece; quiet, as the next two report a lack of room */
	PROTO_TASK_SYNC,		 /* waits until the staging buffer can be used again */
	PROTO_TASK_DONE,		 /* ProtoTaskDone, ProtoTids[nranges] */
	PROTO_DICTIONARY_INTERN, /* ProtoStrings, strings -> uint32_t codes[count] */
	PROTO_DICTIONARY_READ,	 /* ProtoStrings -> ProtoStrings, strings */
	PROTO_STATUS,			 /* -> ProtoMemory */
	PROTO_RESET,			 /* the peak and the evictions of ProtoMemory */
	PROTO_RESIDENT,			 /* ProtoRelation -> ProtoResident[] */
	PROTO_RECIPES,			 /* ProtoRelation, path -> ProtoRecipes ... */
	PROTO_EVICT,			 /* ProtoRelation -> uint64_t bytes */
	PROTO_KERNELS,			 /* -> ProtoKernel[] */
	PROTO_REQUESTS
} ProtoRequest;

/*
 * The requests of a load.  Neither side spins while it waits for these, because
 * the loaders fill every core and spinning would only hold up the other side.
 */
#define PROTO_IS_TASK(request)                                                                     \
	((request) >= PROTO_TASK_NEXT && (request) <= PROTO_DICTIONARY_INTERN)

typedef enum ProtoStatus
{
	PROTO_OK,
	PROTO_NO_ROOM,	  /* the backend can go on, in smaller pieces */
	PROTO_ARITHMETIC, /* PostgreSQL's plan must decide whether this is an error */
	PROTO_TROUBLE,	  /* the reply is the reason, as text */
	PROTO_STOPPED	  /* never sent: the backend has ended the run early, of its own accord */
} ProtoStatus;

/* A string, on the wire and in a dictionary, is a uint64_t length and then padded bytes. */

/* The values of gpujoin.jit. */
typedef enum ProtoJit
{
	PROTO_JIT_ALWAYS,
	PROTO_JIT_AUTO,
	PROTO_JIT_NEVER
} ProtoJit;

/* The ways in which a stage runs, as bits. */
typedef enum ProtoTier
{
	PROTO_TIER_INTERPRETED = 1,
	PROTO_TIER_COMPILED = 2
} ProtoTier;

/* What a query's loads may push out when there is no room.  It is never what the query has used. */
typedef enum ProtoPrecedence
{
	PROTO_PRECEDENCE_USUAL,	 /* columns that are not in regular use */
	PROTO_PRECEDENCE_YIELDS, /* nothing, and its columns are the first to be evicted */
	PROTO_PRECEDENCE_INSISTS /* any column */
} ProtoPrecedence;

/*
 * Followed by a string that names each dictionary, then by each ProtoStage, its source, and its
 * bytecode if it has any.
 */
typedef struct ProtoQuery
{
	uint32_t ndictionaries; /* an empty name makes one private to the query */
	uint32_t nstages;
	uint32_t threads_per_block;
	uint32_t child_threads_per_block;
	uint32_t blocks_per_sm;
	int32_t fanout_threshold;
	uint32_t fanout_queue_size;
	uint32_t fast_math;
	uint32_t load_width;
	uint32_t max_running;  /* 0 skips the queue, for a query within another */
	uint32_t failing_call; /* see faults_arm() */
	uint32_t jit;		   /* ProtoJit */
	uint32_t precedence;   /* ProtoPrecedence */
	uint64_t result_buffer;
} ProtoQuery;

typedef struct ProtoBegun
{
	uint64_t token; /* by which loaders attach to the query */
	uint64_t queued_ns;
	uint32_t compiling; /* some of its kernels are not ready */
} ProtoBegun;

typedef enum ProtoSinkKind
{
	PROTO_SINK_RESULT, /* rows for the backend */
	PROTO_SINK_TABLE,  /* a join's inner side; only one join may read it */
	PROTO_SINK_GROUPS, /* a hash table of groups */
	PROTO_SINK_STORED  /* rows that stay on the device, for any number of readers */
} ProtoSinkKind;

typedef struct ProtoJoin
{
	uint32_t stage; /* any that writes to the inner side's sink */
	uint8_t kind;	/* GjJoinKind */
	uint8_t unique; /* the kernel looks at one row of a key at most */
	uint8_t walks;	/* the kernel needs all rows of a key */
	uint8_t splits; /* the inner side may be built in several passes */
	uint32_t range; /* enum GjRange */

	/*
	 * Unless 0, the number plus 1 of a column that is the join's whole key, and whose rows need not
	 * be scanned if the inner side has no key that is as small or as large.
	 */
	uint32_t key_column;

	/*
	 * For a probe, its own number.  A subquery's table has that of the first probe whose passes
	 * enclose its own, or "nprobes".  Once that probe emits its inner rows, the table is gone.
	 */
	uint32_t level;
} ProtoJoin;

typedef struct ProtoStage
{
	uint32_t sink;		/* ProtoSinkKind */
	uint32_t nkeys;		/* of the table or the groups */
	uint32_t width;		/* cells in a row or a group */
	uint32_t seen_keys; /* words in a value of a DISTINCT aggregate; 0 if there is none */
	uint32_t nargs;
	uint32_t ncolumns;
	uint32_t njoins;
	uint32_t nprobes; /* the first joins; the others are of kind GJ_JOIN_SET */

	/*
	 * The stage whose sink this one writes to, usually itself.  That stage must
	 * write to its own sink, and agree with this one in the first four fields.
	 */
	uint32_t sink_stage;
	uint32_t has_bytecode;
	uint32_t may_share; /* its sink is a join table, and its source one scan of one table */
	ProtoJoin joins[GJ_MAX_JOINS];

	/* The columns from such a number on are read only for rows that count in ProtoRan.rows. */
	uint32_t late_columns[GJ_MAX_JOINS + 1];
} ProtoStage;

typedef struct ProtoQueryReport
{
	uint64_t compiles;
	uint64_t compile_ns;  /* spent waiting for the compiler */
	uint32_t was_crowded; /* other queries ran beside it, so its kernels' times include theirs */
} ProtoQueryReport;

typedef struct ProtoStageRef
{
	uint32_t stage;
} ProtoStageRef;

typedef struct ProtoSinkOpen
{
	uint32_t stage;
	GjPass pass;
	uint32_t grow; /* enlarge the table that was full; PROTO_NO_ROOM if it cannot be */
	uint64_t expected_rows;
	uint64_t expected_values; /* of DISTINCT aggregates */
	uint64_t rows_wanted;	  /* if not 0, rows that rank after so many may be left out */
} ProtoSinkOpen;

typedef struct ProtoIndexed
{
	uint64_t nrows;
	uint64_t longest_run; /* the most rows that one key can find */
	uint64_t kernel_ns;
} ProtoIndexed;

/*
 * Asks for the distinct strings that a cell of stored rows has codes of, from place "first" of
 * their list on.  Place 0 makes the list anew.
 */
typedef struct ProtoCodes
{
	uint32_t stage;
	uint32_t dictionary;
	uint32_t cell;
	uint32_t first;
	uint64_t leading_rows;
} ProtoCodes;

typedef struct ProtoCodeList
{
	uint32_t count; /* in this reply */
	uint32_t total;
	uint32_t leading; /* the list starts with this many, which are those of the leading rows */
} ProtoCodeList;

/* Ranks for places of that list, in order.  With the last, they replace the rows' codes. */
typedef struct ProtoRanks
{
	uint32_t stage;
	uint32_t first;
	uint32_t count;
} ProtoRanks;

/* Sorts stored rows, keeps the first of each run, and then applies the offset and the limit. */
typedef struct ProtoSort
{
	uint32_t stage;
	uint32_t nkeys;
	uint32_t run_keys; /* a run is the rows that are equal on so many keys */
	uint32_t with_ties;
	uint32_t tie_keys;
	uint32_t equal_keys_cell; /* unless 0, gets the number of keys that the row before shares */
	uint64_t rows_per_run;	  /* 0 for all */
	uint64_t offset;
	uint64_t limit;
	GjSortKey keys[GJ_MAX_SORT_KEYS];
} ProtoSort;

typedef struct ProtoSorted
{
	uint64_t nrows; /* that are left */
	uint64_t kernel_ns;
} ProtoSorted;

/*
 * Fills in the results of a window's functions in sorted rows.  Followed by
 * GjWindowCall[ncalls].
 */
typedef struct ProtoWindow
{
	uint32_t stage;
	uint32_t ncalls;
	GjWindowClause clause;
} ProtoWindow;

/* Followed by ProtoCodedCell[ncoded]. */
typedef struct ProtoFetch
{
	uint32_t stage;
	uint32_t ncoded;
	uint64_t first_row;
	uint64_t shares_strings; /* if not, each cell has its own, in the order of the rows and cells */
} ProtoFetch;

/* In the fetched rows, the cell's code is replaced by its string's offset in the reply. */
typedef struct ProtoCodedCell
{
	uint32_t cell;
	uint32_t dictionary;
} ProtoCodedCell;

typedef struct ProtoFetched
{
	uint64_t nrows; /* in the staging buffer */
} ProtoFetched;

/* The argument becomes the address of all that was appended to it. */
typedef struct ProtoArgAppend
{
	uint32_t stage;
	uint32_t arg;
	uint64_t starts_afresh; /* what was appended before is dropped */
} ProtoArgAppend;

/* The argument and the next become the dictionary's strings so far: see gj_text(). */
typedef struct ProtoArgStrings
{
	uint32_t stage;
	uint32_t arg;
	uint32_t dictionary;
} ProtoArgStrings;

/*
 * Starts a look-up table with the entries that earlier queries have computed for the function that
 * the string names.  The reply has their number, and then the first strings that are left to do.
 */
typedef struct ProtoArgRecall
{
	uint32_t stage;
	uint32_t arg;
	uint32_t dictionary;
	uint32_t result_dictionary; /* or -1 */
	uint32_t entry_bytes;
} ProtoArgRecall;

typedef enum ProtoRunKind
{
	PROTO_RUN_BATCHES,	  /* what the open scan has gathered since the last run */
	PROTO_RUN_INNER_ROWS, /* the rows that join "arg" emits once all probes are done */
	PROTO_RUN_ROWS,		  /* the rows or collected groups that are now in the sink of stage "arg" */
	PROTO_RUN_SERIES,	  /* "arg" rows without columns */
	PROTO_RUN_COLLECT,	  /* pack this stage's own groups */
	PROTO_RUN_MORE		  /* continue the stage's last run */
} ProtoRunKind;

typedef struct ProtoRun
{
	uint32_t stage;
	uint32_t kind;
	uint64_t arg;
	uint32_t nbounds;
} ProtoRun;

/* In a PROTO_RUN_BATCHES, rows need not be scanned unless a column's word is in this range. */
typedef struct ProtoBound
{
	uint32_t column;
	ValueRange range;
} ProtoBound;

/* What runs have done with their extents. */
typedef struct ProtoReads
{
	uint64_t extents_read;
	uint64_t extents_skipped;
	uint64_t copied_bytes;	 /* from the host tier */
	uint64_t copy_ns;		 /* spent waiting for those, which is not kernel time */
	uint64_t in_place_bytes; /* of the columns there that were read without a copy */
} ProtoReads;

/* How a kernel was launched. */
typedef struct ProtoLaunched
{
	uint64_t program;
	uint32_t threads_per_block; /* 0 if nothing was launched */
	uint32_t blocks_per_sm;
	uint32_t load_width;
} ProtoLaunched;

typedef struct ProtoRan
{
	uint64_t nrows;		 /* to be fetched before the next run */
	uint64_t sink_rows;	 /* in a PROTO_SINK_STORED or PROTO_SINK_TABLE, from all runs so far */
	uint32_t more;		 /* the input is not finished: send PROTO_RUN_MORE */
	uint32_t tiers;		 /* ProtoTier bits, of its launches and their child kernels */
	uint64_t was_shared; /* nothing was launched, as another query had built the join table */
	ProtoLaunched launched;
	ProtoReads reads;
	uint64_t kernel_ns;
	uint64_t rows[GJ_MAX_JOINS + 1]; /* that left the scan, and each join */
	uint32_t children[GJ_MAX_JOINS]; /* child grids launched, by join */
} ProtoRan;

typedef struct ProtoRelation
{
	uint32_t database;
	uint32_t relation;
} ProtoRelation;

/* Consecutive tuple addresses on one heap page. */
typedef struct ProtoTids
{
	uint32_t block;
	uint16_t first; /* offset number */
	uint16_t count;
} ProtoTids;

typedef enum ProtoScanMode
{
	PROTO_SCAN_READ,   /* gather the table's rows for a stage, and keep nothing */
	PROTO_SCAN_LOAD,   /* make resident what is missing */
	PROTO_SCAN_REFRESH /* bring what is resident up to the scan's snapshot */
} ProtoScanMode;

/*
 * Followed by the path of the table's file, which is empty if nothing may be
 * resident; each ProtoScanColumn, the string that identifies its contents and its
 * recipe; and, unless the mode is PROTO_SCAN_READ, the scan's snapshot as a string.
 * The service keeps recipes and snapshots for backends, and does not look into them.
 *
 * A scan of no pages and no path takes batches that the backend sends unasked,
 * such as the rows of a CPU plan.
 */
typedef struct ProtoScan
{
	ProtoRelation relation;
	uint32_t npages;
	uint32_t ncolumns;
	uint32_t mode;
	uint32_t gathers; /* a load also gathers each segment that it decodes whole, for a stage */
} ProtoScan;

typedef struct ProtoScanColumn
{
	int32_t attnum;
	int32_t dictionary; /* or -1 */
} ProtoScanColumn;

/*
 * What a scan that reads or refreshes has found resident, and now holds on to.
 * Followed by ProtoSegment[nsegments], and a string for each member of "snapshots".
 * The scan does nothing more until PROTO_SCAN_CHANGES.
 */
typedef struct ProtoResidency
{
	uint64_t snapshots;		/* those of all segments */
	uint64_t nrows;			/* that are not dead */
	uint64_t missing_pages; /* of the segments that lack one of the scan's columns */
	uint32_t nsegments;
	uint32_t is_complete; /* every page and every column of the scan is resident */
} ProtoResidency;

typedef struct ProtoSegment
{
	uint64_t snapshots;	   /* under which its rows were read; empty if it is not resident */
	uint32_t nrows;		   /* when it was loaded */
	uint32_t changed_rows; /* of those the dead ones, plus its rows in tails */
} ProtoSegment;

/* What a scan is to do about a resident segment. */
typedef enum ProtoVerdict
{
	PROTO_VERDICT_USE,	  /* its changed addresses are all listed */
	PROTO_VERDICT_SKIP,	  /* leave it as it is; a scan that reads streams its pages */
	PROTO_VERDICT_DROP,	  /* likewise, but it also stops being resident */
	PROTO_VERDICT_RELOAD, /* only in a refresh: replace it */
	PROTO_VERDICT_DONE	  /* only in a read: the stage has had its rows, from the load */
} ProtoVerdict;

/*
 * Followed by a uint8_t ProtoVerdict for each segment, and by ProtoTids[nranges]:
 * the addresses at which the scan's snapshot may see something else than the
 * resident rows.  They are in any order, and may overlap.
 */
typedef struct ProtoChanges
{
	uint32_t nranges;
	uint32_t keeps_old_rows; /* a fault, for tests: the rows at those addresses stay in use */
} ProtoChanges;

typedef struct ProtoBacklog
{
	uint64_t decode_pages; /* roughly, in tasks not yet handed out */
	uint64_t nrows;		   /* in the batches so far, without the masked ones */
	uint32_t tasks_left;
	uint32_t must_run; /* no task is handed out before the batches so far are run */
} ProtoBacklog;

typedef struct ProtoScanReport
{
	uint64_t pages_resident;
	uint64_t pages_loaded;
	uint64_t pages_streamed;
	uint64_t rows_masked;
	uint64_t rows_fetched;
	uint64_t is_full;		/* there was no room for something to stay resident */
	uint64_t rows_gathered; /* by a load */
	uint64_t ngathered;		/* the segments that those are of */
} ProtoScanReport;

/* Each kind decodes only tuples that the scan's snapshot sees. */
typedef enum ProtoTaskKind
{
	PROTO_TASK_NONE,
	PROTO_TASK_STREAM, /* whole pages */
	PROTO_TASK_LOAD,   /* whole pages; the rows' addresses are sent back */
	PROTO_TASK_FETCH,  /* the listed addresses */
	PROTO_TASK_TAIL,   /* the listed addresses; those of the rows are sent back */
	PROTO_TASK_EXTEND  /* a row for each listed address, with gaps where nothing is seen */
} ProtoTaskKind;

/* A task has either pages or addresses.  Addresses are in order here and in ProtoTaskDone. */
typedef struct ProtoTask
{
	uint32_t kind;
	uint32_t first_page;
	uint32_t npages;
	uint32_t nranges;
} ProtoTask;

/* A piece of a column's cells, in the staging buffer. */
typedef struct ProtoColumnPiece
{
	uint32_t column;
	ColumnForm form;
	uint64_t offset;
	uint64_t bytes;
	uint64_t staged_at;
} ProtoColumnPiece;

typedef struct ProtoTaskDone
{
	uint32_t nrows; /* if a streamed batch has none, its columns need not be sent */
	uint32_t nranges;
} ProtoTaskDone;

/* Codes start at 1.  A read returns some of the strings from "first" on. */
typedef struct ProtoStrings
{
	uint32_t dictionary;
	uint32_t first;
	uint32_t count;
	uint32_t more;
} ProtoStrings;

typedef struct ProtoMemory
{
	uint64_t used;
	uint64_t peak;
	uint64_t resident;
	uint64_t evictions;
	uint64_t host_used; /* by the host tier */
	uint64_t host_resident;
} ProtoMemory;

typedef struct ProtoResident
{
	uint32_t relation;
	int32_t attnum;
	uint64_t bytes; /* on the device */
	uint64_t host_bytes;
	uint64_t pages;
	uint64_t rows;
	uint64_t live_rows;
	int64_t last_use; /* microseconds since 1970 */
} ProtoResident;

/* Followed by two strings for each resident column: its recipe and its dictionary's name. */
typedef struct ProtoRecipes
{
	uint32_t is_resident; /* a table can be so without columns */
	uint32_t ncolumns;
} ProtoRecipes;

/* A generated program, and the scan or child kernel in it. */
typedef struct ProtoKernel
{
	ProtoLaunched chosen; /* when no setting overrides that */
	uint8_t is_child;
	uint8_t fast_math;
	uint8_t tuned;
	uint8_t is_compiled; /* if not, only the interpreter has run it, and it has no launch size */
	uint32_t registers;	 /* 0 on the host device, which also lacks the next two */
	uint32_t shared_bytes;
	double occupancy;
	uint64_t compile_ns; /* 0 if it came from the disk */
	uint64_t runs;
	uint64_t run_ns;
	uint64_t interpreted_runs;
	uint64_t interpreted_ns;
} ProtoKernel;

#endif /* GPUJOIN_PROTOCOL_H */
