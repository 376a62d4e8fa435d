/*
 * graph.h
 *	  StageGraph: all that a GPU node does on the device.
 *
 * A stage is one fused kernel.  It takes rows from a source, filters them, probes
 * any number of join tables, and puts what is left into a result.  Results stay on
 * the device and are the graph's edges: a result can have several writers, such as
 * the arms of a UNION ALL, and several readers, such as the scans of a WITH query.
 * The result of the first stage goes to the backend, and so do the elements of its lists.
 */
#ifndef GPUJOIN_GRAPH_H
#define GPUJOIN_GRAPH_H

#include "ir/grouping.h"
#include "ir/refusal.h"

typedef enum IrResultKind
{
	IR_RESULT_STREAMED, /* rows that the one reader takes whenever a buffer is full */
	IR_RESULT_STORED,	/* rows that are all kept, for any number of readers */
	IR_RESULT_TABLE,	/* rows that are indexed by their keys, for a join to probe */
	IR_RESULT_GROUPS	/* groups, which are streamed to the one reader when all are complete */
} IrResultKind;

typedef struct IrSortKey
{
	IrExpr *value; /* bound only if it has a field of its own, as codes always do */
	bool descending;
	bool nulls_first;
	const DeviceType *held; /* in the row, where ranks replace any codes before the sort */
	int scale;				/* if that is a decimal */
	Field place;

	/* How the backend ranks codes; see SortKeySpec. */
	Oid type;
	Oid order;
	Oid collation;
	bool may_tie;
	bool needs_no_rank; /* equal values need only come together, as their codes do */
} IrSortKey;

/* Which of the sorted rows are kept.  All zeros keeps them all. */
typedef struct IrCut
{
	int run_keys;		/* a run is the rows that are equal on so many keys */
	int64 rows_per_run; /* unless 0, only so many of each are kept, and count towards the limit */
	List *limit;		/* LIMIT and OFFSET, or NIL */
	bool skips_offset;	/* if not, the rows before the offset are kept too */
	bool with_ties;
	int tie_keys;
	bool is_optional; /* PostgreSQL sorts and cuts again, so more rows may be kept, unsorted */
} IrCut;

/* The order that stored rows are put in, once they are complete. */
typedef struct IrSort
{
	List *keys; /* IrSortKey */
	IrCut cut;

	/* Unless 0, this cell gets the number of leading keys that a row shares with the one before. */
	int equal_keys_cell;
} IrSort;

/* A window whose functions are computed into fields of the rows, once those are sorted. */
typedef struct IrWindow
{
	GjWindowClause clause;
	Expr *offsets[2]; /* of the frame's start and end, or NULL */
	List *calls;	  /* GjWindowCall */
} IrWindow;

typedef struct IrResult
{
	IrResultKind kind;
	List *writers; /* IrStage */
	List *readers; /* IrStage; NIL if the backend reads it */
	int width;	   /* of a row or a group, in 32-bit cells */
	double expected_rows;
	IrSort *sort;  /* of stored rows, or NULL */
	List *windows; /* IrWindow */

	/*
	 * If it is empty, the node must fall back: for the groups of empty grouping sets, which no
	 * kernel makes, or to check a percentile's fraction.
	 */
	bool needs_rows;

	/* A row has its keys, a cell of null flags, and then fields with more cells of flags. */
	Field next_flag;
} IrResult;

/* A test of a partition key against a value that is known only at run time. */
typedef struct IrPrune
{
	PruneSpec spec;
	Expr *value;
} IrPrune;

typedef struct IrBound
{
	BoundSpec spec;
	int attnum;
	Expr *value;
} IrBound;

typedef struct IrSource
{
	SourceKind kind;
	union
	{
		struct
		{
			Oid relid;		   /* as the query names it */
			List *tables;	   /* OIDs of the table, or of its partitions or children */
			List *descendants; /* OIDs of all below it that must be held open */
			List *prunes;	   /* IrPrune */
			List *bounds;	   /* IrBound */
		} heap;
		struct
		{
			Oid function;
			const IrResult *rows;
			int cell;
			int dictionary;
		} elements;		  /* see SourceSpec */
		int plan;		  /* see SourceKind */
		List *bounds;	  /* of a series: start, stop and step */
		IrResult *result; /* of earlier stages */
	};
} IrSource;

/* A table that a stage reads: a join's inner side, or the rows of a subquery in an expression. */
typedef struct IrJoin
{
	enum GjJoinKind kind;
	IrResult *inner;
	List *keys;		/* IrKey, of the outer row */
	List *match;	/* the rest of the ON clause */
	List *filter;	/* for matched and null-extended rows alike */
	int range;		/* enum GjRange, if the keys are bounds */
	bool unique;	/* the first inner row that the keys find is the only one that matters */
	bool is_scalar; /* it is read by IR_SCALAR, for which two rows of one key are a fault */
	bool splits;	/* the table may be built in several passes */
	int number;		/* among the stage's tables, once numbered */
	int key_column; /* this and the next are set then too; see ProtoJoin */
	int level;
} IrJoin;

typedef struct IrRowValue
{
	IrExpr *value;
	Field place;
} IrRowValue;

/* For ORDER BY ... LIMIT: a row's last two cells are a rank that follows this key. */
typedef struct IrRanking
{
	IrExpr *key;
	bool descending;
	bool nulls_first;
} IrRanking;

/* What a stage writes, unless that is groups. */
typedef struct IrRowSink
{
	List *keys;			  /* IrKey, for a table */
	bool keeps_null_keys; /* the join needs rows that can match nothing */
	bool is_set;		  /* it is read by IR_IN_SET, which must know which keys are null */
	bool copies_source;	  /* in place of values, the cells of the source row as they are */
	List *values;		  /* IrRowValue */
	IrRanking *ranking;
} IrRowSink;

/* The places of a stage's inputs among its kernel's parameters. */
typedef struct IrParameters
{
	List *columns;	   /* ColumnSpec, one for each word, in the order of their first use */
	int early_columns; /* see cuda/scan.cuh */
	int late_columns[GJ_MAX_JOINS + 1]; /* as in ProtoStage */
	List *arguments;					/* the IrExpr that first uses each */
	int argument_words;
} IrParameters;

typedef struct IrStage
{
	int number;
	IrSource source;
	List *filter;
	List *probes;	  /* IrJoin, in the order in which a row meets them */
	List *subqueries; /* IrJoin of kind GJ_JOIN_SET */

	IrResult *result;
	IrGrouping *grouping; /* if the result is groups */
	IrRowSink rows;		  /* otherwise */
	double input_rows;	  /* that are expected to reach the grouping */

	IrParameters parameters; /* once numbered */
} IrStage;

/* How the backend makes the node's tuples from the first stage's rows or groups. */
typedef struct IrOutput
{
	List *columns;			   /* OutputSpec */
	List *fetches;			   /* FetchSpec */
	int empty_groups;		   /* how many groups exist even without any rows */
	const uint32 *empty_group; /* the cells of each */
	List *merge_keys;		   /* expressions by which the backend merges groups, if it must */
	List *merge_orders;		   /* the OIDs of their "<" operators */
	int set_cell;			   /* see QuerySpec */
	const IrGrouping *grouping;
} IrOutput;

/* See ListSpec. */
typedef struct IrList
{
	const IrStage *stage;
	Oid function;
	List *arguments;
	IrOutput elements; /* only its columns and fetches */
} IrList;

typedef struct StageGraph
{
	List *stages;		/* IrStage */
	List *dictionaries; /* DictionarySpec; the first is SPEC_COMMON_DICTIONARY */
	IrOutput output;
	List *lists; /* IrList */

	/* Parts that each passed may be too much together.  The node must then always fall back. */
	Refusal refusal;
} StageGraph;

extern StageGraph *graph_create(void);
extern IrResult *graph_add_result(IrResultKind kind, double expected_rows);

/* Adds a stage that writes to "result", and so far reads nothing. */
extern IrStage *graph_add_stage(StageGraph *graph, IrResult *result);
extern void graph_read_result(IrStage *stage, IrResult *result);

/* Lays out the keys of a table's rows, which must come before any field. */
extern void graph_set_keys(IrStage *stage, List *keys);

/* Makes room in a result's rows for a value of the type in which it is held. */
extern Field graph_add_field(IrResult *result, const DeviceType *held);

/* Returns a table column's dictionary, or for a spec without a table a new one. */
extern int graph_add_dictionary(StageGraph *graph, const DictionarySpec *spec);

/* Returns the tests for the rows that have been through the stage's first "level" probes. */
extern List **graph_filter_at(IrStage *stage, int level);

/* May an outer row need more than one of the inner rows that have its key? */
extern bool graph_join_walks(const IrJoin *join);

/* Returns the IrKeys that a bound IR_IN_SET, IR_SCALAR or IR_IN_PASS looks for. */
extern List *graph_sought_keys(const IrExpr *subquery);

/* Numbers the columns, arguments and tables of all stages, which are then complete. */
extern void graph_finish(StageGraph *graph);

#endif
