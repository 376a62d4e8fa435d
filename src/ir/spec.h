/*
 * spec.h
 *	  QuerySpec: a StageGraph in the form that a plan carries to the executor.
 *
 * A QuerySpec is one varlena without pointers, so that a plan can hold it as a
 * constant.  Its arrays lie behind it.  The expressions that the backend evaluates
 * are kept in a list beside it, and named by their place there.
 */
#ifndef GPUJOIN_SPEC_H
#define GPUJOIN_SPEC_H

#include "ir/derivation.h"
#include "ir/types.h"
#include "protocol/protocol.h"

typedef struct SpecArray
{
	uint32 offset;
	int count;
} SpecArray;

#define spec_items(spec, array, Type) ((const Type *) ((const char *) (spec) + (array).offset))

/*
 * Text from different dictionaries is recoded in this one to be compared.  No look-up
 * table is made over it, since filling that table could add entries without end.
 */
#define SPEC_COMMON_DICTIONARY 0
#define SPEC_NO_DICTIONARY (-1)

#define SPEC_NO_EXPR (-1)

/* In place of the stage that reads another's rows. */
#define SPEC_BACKEND (-1)

/*
 * The dictionary of a table's column, or with relid 0 one that the query fills.  The types
 * are part of its name, as a column can be retyped and the old entries must not be read as text.
 */
typedef struct DictionarySpec
{
	Oid relid;
	int32 attnum;
	Oid enum_type;	  /* if the column has one */
	Oid carried_type; /* the column's type, if the device lacks it */
	Derivation derivation;
} DictionarySpec;

/*
 * From ARG_ZONE on, equal arguments of one stage are shared.  From ARG_LOOKUP on, they read a
 * dictionary.
 */
typedef enum ArgKind
{
	ARG_CONSTANT,  /* a value that is never null */
	ARG_PARAMETER, /* a value, and then a word that says whether it is null */
	ARG_ARRAY,	   /* a GjArray */
	ARG_TEXT,	   /* text as bytes, in an array that is empty for null */
	ARG_TEXTS,	   /* an array of text as bytes, without trailing blanks if the type is bpchar */
	ARG_ZONE,	   /* the time zone that the expression names, or without one the session's */
	ARG_LOOKUP,	   /* the expression's value for each entry of a dictionary */
	ARG_RECODE,	   /* each entry's code in another dictionary, laid out as ARG_LOOKUP is */
	ARG_RANKS,	   /* likewise its rank; the expression is a null with the type and the collation */
	ARG_STRINGS	   /* two words that lead to a dictionary's bytes; see gj_text() */
} ArgKind;

typedef struct ArgSpec
{
	ArgKind kind;
	int arg; /* its first word among the kernel's arguments */
	int expr;
	Oid type; /* of the value, the elements or the results */
	int scale;
	int dictionary;		   /* whose entries it is about */
	int result_dictionary; /* in which its text is coded */
	SpecArray function;	   /* of an ARG_LOOKUP that may be kept: one Derivation */
} ArgSpec;

typedef struct ColumnSpec
{
	int attnum; /* in the table that the query names, or in a CPU plan's rows */
	Oid type;
	int scale;
	int part; /* each word of a wide value is a column, and they follow each other */
	int dictionary;
	Derivation derivation;
} ColumnSpec;

/* Returns the dictionary of a coded column.  "relid" is the table that the query names, if any. */
static inline DictionarySpec
spec_column_dictionary(Oid relid, const ColumnSpec *column)
{
	return (DictionarySpec){relid, column->attnum, types_enum(column->type),
							types_find(column->type) == NULL ? column->type : InvalidOid,
							column->derivation};
}

/* A condition that may rule out partitions: "attnum" compared with a value known at run time. */
typedef struct PruneSpec
{
	int attnum;
	Oid operator;
	Oid collation;
	bool any_of_array;
	int expr;
} PruneSpec;

/* A condition that may rule out extents: a column compared with a value known at run time. */
typedef struct BoundSpec
{
	int column; /* among the source's */
	int expr;
	bool is_lower; /* the column must be at least the value, or an array's least element */
	bool is_upper;
	bool is_array;
	int64 margin; /* by which the bound lies beyond the value; -1 if it excludes that */
} BoundSpec;

typedef enum SourceKind
{
	SOURCE_HEAP,
	SOURCE_PLAN,	/* "input" counts the CPU plans below the node, depth first */
	SOURCE_SUBPLAN, /* "input" is a plan_id */
	SOURCE_SERIES,	/* "input" is the first of three expressions: start, stop and step */
	SOURCE_STAGES,
	SOURCE_ELEMENTS /* of the distinct arrays in another stage's stored rows */
} SourceKind;

/*
 * A SOURCE_ELEMENTS has the columns of the query's function, which are at most a key, a value and
 * the ordinality.  This one follows them, with the code of the element's array as an oid.
 */
#define ELEMENT_ARRAY 4

typedef struct SourceSpec
{
	SourceKind kind;
	int input;
	SpecArray columns; /* ColumnSpec */

	/* For SOURCE_HEAP. */
	Oid relid;
	SpecArray tables;	   /* Oid */
	SpecArray descendants; /* Oid */
	SpecArray prunes;	   /* PruneSpec */
	SpecArray bounds;	   /* BoundSpec */

	/* For SOURCE_STAGES and SOURCE_ELEMENTS. */
	SpecArray writers; /* int: stages that share one sink */

	/* For SOURCE_ELEMENTS. */
	Oid function; /* that the query takes the arrays apart with */
	int cell;	  /* of the writer's rows that has their codes */
	int dictionary;
} SourceSpec;

typedef struct SortKeySpec
{
	GjSortKey field;
	int dictionary; /* if it has one, the backend ranks its entries by the rest */
	Oid type;
	Oid order; /* the "<" operator, or if it descends the ">" */
	Oid collation;
	bool may_tie; /* two entries may compare equal */
} SortKeySpec;

/* Without a limit, PostgreSQL sorts so many rows in the time that the device takes to start. */
#define SPEC_FEW_SORTED_ROWS 3000

/* An IrSort, whose members are explained there. */
typedef struct SortSpec
{
	bool exists;
	bool is_ranked; /* the stage's rows end in a rank; see IrRanking */
	bool skips_offset;
	bool with_ties;
	bool is_optional;
	int tie_keys;
	int run_keys;
	int64 rows_per_run;
	int limit; /* the first of two expressions, LIMIT and OFFSET; or SPEC_NO_EXPR */
	int equal_keys_cell;
	SpecArray keys; /* SortKeySpec */
} SortSpec;

/* An IrWindow. */
typedef struct WindowSpec
{
	GjWindowClause clause;
	int offsets[2];	 /* or SPEC_NO_EXPR */
	SpecArray calls; /* GjWindowCall */
} WindowSpec;

typedef struct StageSpec
{
	ProtoStage layout;
	uint8 nesting[GJ_MAX_JOINS]; /* its tables; each is built anew in each pass of the next */
	SpecArray kernel;			 /* char, with a terminator */
	SpecArray bytecode;			 /* char; empty if the interpreter cannot run the stage */
	SpecArray args;				 /* ArgSpec */
	SourceSpec source;
	SortSpec sort;
	SpecArray windows; /* WindowSpec */
	bool needs_rows;   /* see IrResult */
	int reader;		   /* the stage that its rows or groups stream to, or SPEC_BACKEND */
	double expected_rows;
	double expected_values; /* of DISTINCT aggregates */
} StageSpec;

/* How a value is made from the cells of a row or a group. */
typedef enum OutputKind
{
	OUTPUT_FIELD,
	OUTPUT_HEAP,		 /* attribute "field.cell" of the tuple that "fetch" finds */
	OUTPUT_ADDRESS,		 /* the ctid of a scan's row */
	OUTPUT_FLOAT_KEY,	 /* a normalized key; its marks have the sign of a zero */
	OUTPUT_NUMERIC_KEY,	 /* likewise, with the display scale */
	OUTPUT_INTERVAL_KEY, /* likewise, with the days and months */
	OUTPUT_TEXT_KEY,	 /* see GJ_SHORT_TEXT_BYTES */
	OUTPUT_ARRAY,		 /* of the "words" outputs before it; null if they are */
	OUTPUT_COUNT,		 /* from here on, it is made from an aggregate's states alone */
	OUTPUT_SUM,
	OUTPUT_AVG,
	OUTPUT_MIN,
	OUTPUT_MAX,
	OUTPUT_BIT_AND,
	OUTPUT_BIT_OR,
	OUTPUT_LIST, /* its states are those of the least of its elements' places */
	OUTPUT_VAR_POP,
	OUTPUT_VAR_SAMP,
	OUTPUT_STDDEV_POP,
	OUTPUT_STDDEV_SAMP,
	OUTPUT_AVG_X, /* from here on, the aggregate has two arguments */
	OUTPUT_AVG_Y,
	OUTPUT_SXX,
	OUTPUT_SYY,
	OUTPUT_SXY,
	OUTPUT_COVAR_POP,
	OUTPUT_COVAR_SAMP,
	OUTPUT_SLOPE, /* from here on, it is null if x is constant */
	OUTPUT_INTERCEPT,
	OUTPUT_R2, /* from here on, it also matters whether y is */
	OUTPUT_CORR
} OutputKind;

/* The form in which an aggregate's state holds its sum, minimum or maximum. */
typedef enum StateForm
{
	STATE_INTEGER, /* for a minimum or maximum, any other type that fits in a word */
	STATE_FLOAT,
	STATE_NUMERIC, /* a minimum or maximum is a decimal, or without a scale a floating numeric */
	STATE_INTERVAL
} StateForm;

/* The place of a value in a row.  It is null if bit "bit" of cell "flags" is set. */
typedef struct Field
{
	int cell;
	int flags;
	int bit;
} Field;

/* The arguments of corr() and the like, in their order. */
typedef enum Axis
{
	AXIS_Y,
	AXIS_X
} Axis;

/* The cells of such an argument's states, or 0 for those that are not needed. */
typedef struct AxisSpec
{
	int sum;
	int marks;
	int squares;
	int least;
	int most;
} AxisSpec;

typedef struct OutputSpec
{
	OutputKind kind;
	Oid type;
	int scale;
	Field field;
	int fetch;
	int list; /* which of the query's has its elements */
	int dictionary;

	StateForm form;
	int words; /* of a sum */
	int count; /* these three are cells of state, or 0 if there is none */
	int marks;
	int squares;
	int squares_scale; /* of the values that were squared */
	AxisSpec axes[2];
	int products;

	/* If a key stands in for min (-1) or max (1) of itself, which the backend finds by merging. */
	int extreme;
} OutputSpec;

/* One of the query's own keys, if the device groups by other keys and the backend merges. */
typedef struct MergeKeySpec
{
	int expr;  /* over the scan tuple */
	Oid order; /* its "<" operator */
} MergeKeySpec;

/* A heap tuple's address is one word: its block, above this many bits of offset. */
#define SPEC_TID_OFFSET_BITS 11

/* How to find the heap tuple that has the columns of a result row that the device does not hold. */
typedef struct FetchSpec
{
	Oid relid;
	Field tid;
	bool inherited; /* then "table" is the OID of the partition or child that has the tuple */
	Field table;
} FetchSpec;

/*
 * In an argument of a list, a Param of this kind stands for the output of the element's row that it
 * numbers, from 1.  The planner leaves such a Param alone, and no plan has one of its own.
 */
#define SPEC_ELEMENT_PARAM PARAM_SUBLINK

/* The elements of an array_agg or a string_agg, for all groups. */
typedef struct ListSpec
{
	int stage; /* whose stored rows they are */
	Oid function;
	int arguments;	   /* the first of their expressions */
	SpecArray outputs; /* OutputSpec */
	SpecArray fetches; /* FetchSpec */
} ListSpec;

typedef struct QuerySpec
{
	int32 vl_len_;
	SpecArray stages;		/* StageSpec; the backend reads the first one's result */
	SpecArray dictionaries; /* DictionarySpec */
	SpecArray outputs;		/* OutputSpec, by column of the node's scan tuple */
	SpecArray fetches;		/* FetchSpec */
	SpecArray lists;		/* ListSpec */
	int empty_groups;		/* how many rows the result has if it would have none */
	SpecArray empty_group;	/* the first cells of each */
	SpecArray merge_keys;	/* MergeKeySpec */
	SpecArray merges;		/* char: an enum GjMerge for each word of a group's state */
	int set_cell;			/* unless 0, a group's state is merged only if this cell of it is 0 */
} QuerySpec;

static inline const StageSpec *
spec_stage(const QuerySpec *spec, int number)
{
	Assert(number >= 0 && number < spec->stages.count);
	return &spec_items(spec, spec->stages, StageSpec)[number];
}

#endif
