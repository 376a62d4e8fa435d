/*
 * spec.h
 *	  All that the executor needs to run a GPU node, made when it is planned.
 *
 * A QuerySpec is one varlena without pointers, so that a plan can carry it as
 * a constant.  Its arrays lie behind it.  Expressions, which the planner must
 * see, are kept in the node's custom_exprs and named by their place there.
 */
#ifndef GPUJOIN_SPEC_H
#define GPUJOIN_SPEC_H

#include "protocol/protocol.h"

typedef struct SpecArray
{
	uint32 offset;
	int count;
} SpecArray;

#define spec_items(spec, array, Type) ((const Type *) ((const char *) (spec) + (array).offset))

/* Holds text constants and computed text, and is where text from different columns meets. */
#define SPEC_COMMON_DICTIONARY 0
#define SPEC_NO_DICTIONARY (-1)

/* A table's column, or with relid 0 a dictionary that ends with the query. */
typedef struct DictionarySpec
{
	Oid relid;
	int32 attnum;
} DictionarySpec;

typedef enum ArgKind
{
	ARG_CONSTANT,  /* never null */
	ARG_PARAMETER, /* followed by a word that says whether it is null */
	ARG_ARRAY,
	ARG_LOOKUP /* the expression's value for each entry of a dictionary */
} ArgKind;

typedef struct ArgSpec
{
	ArgKind kind;
	int arg;
	int expr;
	Oid type;		/* of the value, the elements or the results */
	int dictionary; /* that a look-up is over */
} ArgSpec;

typedef struct ColumnSpec
{
	int attnum; /* in the table that the query names, or in an input's rows */
	Oid type;
	int dictionary;
} ColumnSpec;

/* A qual that may rule out partitions: "attnum" compared with a value known at run time. */
typedef struct PruneSpec
{
	int attnum;
	Oid operator;
	Oid collation;
	bool any_of_array;
	int expr;
} PruneSpec;

typedef enum SourceKind
{
	SOURCE_TABLES,
	SOURCE_PLAN,	/* "input" counts the CPU plans below the node, depth first */
	SOURCE_SUBPLAN, /* "input" is a plan_id */
	SOURCE_GROUPS	/* "input" is a stage */
} SourceKind;

typedef struct StageSpec
{
	ProtoStage shape;
	SpecArray kernel; /* char, and a terminator */
	SpecArray args;
	double expected_rows;

	SourceKind source;
	int input;
	Oid relid;
	SpecArray tables; /* Oid */
	SpecArray prunes;
	SpecArray columns;
} StageSpec;

/* How a value is made from the cells of a row or a group. */
typedef enum OutputKind
{
	OUTPUT_FIELD,
	OUTPUT_HEAP,	  /* attribute "cell" of the tuple that fetch "other" names */
	OUTPUT_FLOAT_KEY, /* "other" has the sign of a zero */
	OUTPUT_COUNT,
	OUTPUT_SUM, /* for these, the word at "other" is 0 if there were no values */
	OUTPUT_SUM_WIDE,
	OUTPUT_SUM_FLOAT,
	OUTPUT_AVG, /* and for these three it is their number */
	OUTPUT_AVG_WIDE,
	OUTPUT_AVG_FLOAT,
	OUTPUT_MIN,
	OUTPUT_MAX
} OutputKind;

/* A value in a row: null if bit "bit" of cell "flags" is set. */
typedef struct Field
{
	int cell;
	int flags;
	int bit;
} Field;

typedef struct OutputSpec
{
	OutputKind kind;
	Oid type;
	Field field;
	int other;
	int dictionary;
} OutputSpec;

/* A heap tuple's address is a word: its block above this many bits of offset. */
#define SPEC_TID_OFFSET_BITS 11

/* Columns that the device does not hold are read from the heap, for result rows only. */
typedef struct FetchSpec
{
	Oid relid;
	Field tid;
	bool inherited; /* then "table" is the OID of the table that has the tuple */
	Field table;
} FetchSpec;

typedef struct QuerySpec
{
	int32 vl_len_;
	SpecArray stages; /* the first is the node's own */
	SpecArray dictionaries;
	SpecArray outputs; /* by column of the node's scan tuple */
	SpecArray fetches;
} QuerySpec;

static inline const StageSpec *
spec_stage(const QuerySpec *spec, int number)
{
	return &spec_items(spec, spec->stages, StageSpec)[number];
}

#endif
