/*
 * expr.h
 *	  IrExpr: an expression that the device can compute.
 *
 * Every node has a device type and yields a value with a null flag.  A tree goes
 * through three states:
 *
 * 1. Lowered (plan/lower).  Its leaves name columns as the query does.  The
 *    planner keeps one such tree for each condition, whatever the join order.
 * 2. Bound (plan/graph).  A copy belongs to one stage.  Its leaves say where that
 *    stage finds each value, and each node of text has a dictionary.
 * 3. Numbered (ir/graph.c).  Its columns and arguments have their places in the
 *    kernel's parameters.
 *
 * Nodes may be shared between trees, so only numbering changes one in place.
 */
#ifndef GPUJOIN_EXPR_H
#define GPUJOIN_EXPR_H

#include "ir/operations.h"
#include "ir/types.h"
#include "ir/units.h"

typedef enum IrKind
{
	/* Leaves in every state. */
	IR_NULL,
	IR_NUMBER,			/* a plain integer that an internal operation takes, such as a scale */
	IR_UNIT,			/* of time */
	IR_ARGUMENT,		/* the backend computes it before the launch */
	IR_GROUP_VALUE,		/* a key or an aggregate of the group that the stage reads */
	IR_GROUPING,		/* GROUPING(), which follows from the number of the grouping set */
	IR_AGGREGATE_INPUT, /* the value that is being added to a group's state */

	/* Leaves that binding replaces. */
	IR_COLUMN,
	IR_WINDOW_VALUE, /* the result of the query level's window function "number" */

	/* What binding replaces them with. */
	IR_SOURCE_COLUMN, /* of the batch that the stage scans */
	IR_SERIES,		  /* operands: the first value and the step */
	IR_FIELD,		  /* of a row that an earlier stage made */
	IR_NULL_EXTEND,	  /* its operand, or null if an outer join left the row without it */

	/* Nodes that evaluate all their operands. */
	IR_CALL,
	IR_DISTINCT, /* "operation" is the equality, as in the next four */
	IR_NULLIF,
	IR_IN_ARRAY, /* searches a sorted array */
	IR_ANY,		 /* compares with each element of an array */
	IR_ALL,
	IR_GREATEST,
	IR_LEAST,

	/* Nodes that evaluate operands only as far as needed. */
	IR_AND,
	IR_OR,
	IR_COALESCE,
	IR_CASE, /* operands: conditions and results by turns, and then the default */

	/* Nodes whose one operand is a dictionary code. */
	IR_LOOKUP,	   /* any function of it, from a table that the backend fills */
	IR_TEXT_BYTES, /* the bytes of its entry */

	/* Nodes that read a subquery's rows from a table on the device. */
	IR_IN_SET, /* operands: the keys to look for */
	IR_SCALAR, /* likewise; a column of the one row that has them, or null if there is none */
	IR_IN_PASS /* likewise, once bound; are they in the pass that the table is built for? */
} IrKind;

/*
 * What is known of a numeric expression's finite values.  The bounds decide how few
 * words hold a key or a state.  A value that exceeds them makes the query fall back,
 * so they can never cause a wrong answer.
 */
typedef struct NumericBounds
{
	int digits;		  /* before the point, at most */
	int scale;		  /* at most */
	bool exact_scale; /* every value has just that scale */
	bool is_quotient; /* most values have 16 digits or more */
} NumericBounds;

/* Larger than any real bound. */
#define NUMERIC_UNBOUNDED 1000

/* What an IrColumn reads of its column. */
typedef enum IrColumnAspect
{
	IR_COLUMN_VALUE,
	IR_COLUMN_ADDRESS, /* the address of the heap tuple that has the value */
	IR_COLUMN_TABLE	   /* the OID of that tuple's table */
} IrColumnAspect;

typedef struct IrColumn
{
	int relid; /* in its query level; INDEX_VAR if "attnum" is a position in a CPU plan's rows */
	int attnum;
	struct PlaceHolderVar *placeholder; /* or NULL; if it is one, relid is 0 and attnum its id */
	const Derivation *derivation;		/* what the loader makes of the column, or NULL */
	IrColumnAspect aspect;
	Oid type;  /* of what is read */
	int scale; /* at which a numeric is held in one word, or TYPES_NO_SCALE */
} IrColumn;

typedef struct IrArgument
{
	ArgKind kind;
	Expr *expr;					/* what the backend evaluates, if anything */
	const Derivation *function; /* that of an ARG_LOOKUP, if it is the same in later queries */
	Oid type;
	int scale;
	int number; /* its first word among the kernel's arguments, once numbered */
} IrArgument;

typedef struct IrSourceColumn
{
	ColumnSpec *spec;
	int number; /* among the stage's columns, once numbered */
} IrSourceColumn;

typedef enum IrRow
{
	IR_ROW_SOURCE,	  /* the row that the stage started with */
	IR_ROW_CANDIDATE, /* the inner row that a join's condition is being tested on */
	IR_ROW_MATCHED	  /* the inner row that an earlier join matched */
} IrRow;

typedef struct IrField
{
	IrRow row;
	int join; /* for IR_ROW_MATCHED */
	Field place;
} IrField;

typedef struct IrNullExtend
{
	int join;
	bool inner_side; /* the operand comes from the join's inner side, and not from before it */
} IrNullExtend;

typedef struct IrGroupValue
{
	OutputSpec output;
	int key; /* which of the group's keys has it, or -1 for a state */
} IrGroupValue;

typedef struct IrSubquery
{
	void *plan;			  /* once lowered: what the planner needs to build the table */
	struct IrJoin *table; /* once bound */
	Field place;		  /* of an IR_SCALAR's value in the table's row */
} IrSubquery;

typedef struct IrExpr
{
	IrKind kind;
	const DeviceType *type; /* NULL where that is no SQL type, as of bytes and time zones */
	bool nullable;			/* false only if no row can make it null */
	int dictionary;			/* that its codes belong to, once bound; else SPEC_NO_DICTIONARY */
	List *operands;

	/* Only the root of a lowered tree has these. */
	Expr *origin; /* the SQL expression, for EXPLAIN and to recognise it again */
	NumericBounds bounds;

	union
	{
		int number;
		const Unit *unit;
		const Operation *operation;
		IrArgument argument; /* also of IR_LOOKUP and IR_TEXT_BYTES */
		IrColumn column;
		IrSourceColumn source_column;
		IrField field;
		IrNullExtend null_extend;
		IrGroupValue group_value;
		IrSubquery subquery;
		List *absent_in; /* IR_GROUPING: for each argument, a uint64 as in IrGroupKey */
	};
} IrExpr;

/* A new node is nullable unless its kind and its operands rule that out. */
extern IrExpr *ir_make(IrKind kind, const DeviceType *type, List *operands);
extern IrExpr *ir_make_call(const Operation *operation, const DeviceType *type, List *operands);
extern IrExpr *ir_make_internal(InternalOperation id, Oid type, IrExpr *operand);
extern IrExpr *ir_make_argument(ArgKind kind, Oid type, int scale, Expr *expr);
extern IrExpr *ir_make_column(IrColumn column);

/* Copies one node, and gives the copy other operands. */
extern IrExpr *ir_with_operands(const IrExpr *expr, List *operands);

static inline IrExpr *
ir_operand(const IrExpr *expr, int number)
{
	return list_nth(expr->operands, number);
}

static inline bool
ir_is_coded(const IrExpr *expr)
{
	return expr->type != NULL && expr->type->form == FORM_CODED;
}

extern bool ir_is_internal(const IrExpr *expr, InternalOperation id);
extern bool ir_same_column(const IrColumn *a, const IrColumn *b);

/* Counts the nodes of a tree, but stops once it has more than "limit". */
extern int ir_size(const IrExpr *expr, int limit);

/* Might PostgreSQL raise an error for the lowered expression, in some row? */
extern bool ir_can_fail(const IrExpr *expr);

/* Returns the nodes of that kind in a list of trees. */
extern List *ir_find_all(const List *exprs, IrKind kind);

/*
 * Convert between a value that can be computed with and the form in which a column
 * or a row holds it, which for a numeric with a scale is one word.
 */
extern IrExpr *ir_pack(IrExpr *value, int scale);
extern IrExpr *ir_unpack(IrExpr *held, int scale);

/* Returns a bound expression with its result in that dictionary.  Other types pass unchanged. */
extern IrExpr *ir_in_dictionary(IrExpr *expr, int dictionary);

/* Brings two bound expressions into one dictionary, so that their codes can be compared. */
extern void ir_share_dictionary(IrExpr **left, IrExpr **right);

#endif
