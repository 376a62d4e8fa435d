/*
 * bytecode.h
 *	  The form of a stage that the interpreting kernel runs.
 *
 * src/emit writes it from the same IR as a stage's CUDA source.  It is a GjBytecode,
 * then instructions, and then an enum GjMerge for each word of a group's state.  An
 * address counts instructions from the start of the GjBytecode.
 *
 * A thread takes GJ_QUAD_ROWS rows through each instruction, of which those in a mask
 * are "active".  A condition does not jump, but makes rows inactive.  Only if that
 * leaves a whole warp without rows does the warp go on at the instruction's "exit".
 *
 * Values are in the accumulator, which holds one word for each row, or in slots.  A
 * slot is a word for each row, and a mask of rows that says which of them are null.
 * A wider value takes consecutive slots.  Masks of active rows are saved in slots too.
 */
#ifndef GPUJOIN_BYTECODE_H
#define GPUJOIN_BYTECODE_H

/*
 * The driver reserves a thread's slots and totals for every thread that the card can hold, so
 * they are few.  A stage that needs more slots has no bytecode, and is always compiled.
 */
#define GJ_SLOTS 40
#define GJ_TOTAL_WORDS 48

/* The most words of state in a group, which must fit in a block's shared memory. */
#define GJ_GROUP_WORDS 2000

/* An exit to an address before the one at which the rows started, such as this, ends them. */
#define GJ_EXIT_END 0
#define GJ_NO_EXIT 0xffff

/* In place of a join: the row of an earlier stage that this one scans. */
#define GJ_SOURCE_ROW 0xff

/* How a value is stored.  In the interpreter every integer has 64 bits, and a real is a double. */
enum GjForm
{
	GJ_FORM_INT32,
	GJ_FORM_UINT32,
	GJ_FORM_FLOAT,
	GJ_FORM_INT64,
	GJ_FORM_DOUBLE,
	GJ_FORM_UINT128,
	GJ_FORM_INTERVAL,
	GJ_FORM_NUMERIC
};

#define GJ_FORM_WORDS(form) ((form) == GJ_FORM_NUMERIC ? 3 : (form) >= GJ_FORM_UINT128 ? 2 : 1)

/* An operand is a slot, or with one of these bits a kernel argument or a plain number. */
#define GJ_OPERAND_ARGUMENT 0x8000
#define GJ_OPERAND_NUMBER 0x4000
#define GJ_OPERAND_MASK 0x3fff

/* The outcomes for which GJ_OP_COMPARE is true. */
#define GJ_IF_LESS 1
#define GJ_IF_EQUAL 2
#define GJ_IF_GREATER 4

/* The comments name the fields of GjInstruction that each uses.  "Keeps" is about active rows. */
enum GjOpcode
{
	/* These set the accumulator, to a value of "form". */
	GJ_OP_COLUMN,  /* a: the column */
	GJ_OP_FIELD,   /* join; a, b, c: a Field; d: the width of a source row */
	GJ_OP_LOAD,	   /* a: an operand */
	GJ_OP_CONVERT, /* from another integer of 32 bits */
	GJ_OP_COMPARE, /* with operand a; b: the outcomes.  With an exit, it acts as GJ_OP_TEST */
	GJ_OP_COMPARE_DECIMAL, /* likewise, with the decimal in a to d, low end first; e: the outcomes
							*/
	GJ_OP_ADD,			   /* operand a */
	GJ_OP_SUBTRACT,		   /* likewise */
	GJ_OP_MULTIPLY,		   /* likewise */
	GJ_OP_LOOK_UP,		   /* a: the argument that has a table of booleans */
	GJ_OP_CONCLUDE, /* ends AND or OR, and restores the rows; slot and a as in GJ_OP_DECIDE */

	/* These read it. */
	GJ_OP_STORE,		 /* slot */
	GJ_OP_STORE_DECIMAL, /* slot, as a numeric; a: its scale */
	GJ_OP_TEST,			 /* keeps those where it is true */
	GJ_OP_BRANCH,		 /* likewise, and saves the others in "slot" */
	GJ_OP_DECIDE,		 /* keeps those where it is not a; notes nulls in slot + 1 */
	GJ_OP_SCREEN,		 /* keeps those that the bitmap of "join" does not rule out */

	GJ_OP_SAVE, /* the active rows in "slot", and none in slot + 1 */
	GJ_OP_RESTORE,
	GJ_OP_KEEP_NULLS,  /* of "slot" */
	GJ_OP_KEEP_VALUES, /* the opposite */
	GJ_OP_COUNT_ROWS,  /* a: the entry of GjControl.rows */
	GJ_OP_JUMP,
	GJ_OP_DEFER, /* jumps too, or ends few rows for now: they go on later, at GjBytecode.resume */

	/* All that follow leave the accumulator undefined. */

	/* Operation d of the table, on operands a, b and c.  "form" has their words, 2 bits each. */
	GJ_OP_CALL, /* e: the words of the result, in "slot" */

	/* These set "slot", to a value of "form". */
	GJ_OP_NULL,
	GJ_OP_NUMBER,	   /* a, b: the low and high half */
	GJ_OP_COPY,		   /* a: the slot to copy */
	GJ_OP_CONSTANT,	   /* a: the argument */
	GJ_OP_PARAMETER,   /* likewise */
	GJ_OP_WIDE_COLUMN, /* as GJ_OP_COLUMN */
	GJ_OP_WIDE_FIELD,  /* as GJ_OP_FIELD */
	GJ_OP_SERIES,	   /* a, b: the arguments */
	GJ_OP_LOOK_UP_ANY, /* a: the argument; b: the slot of the code */
	GJ_OP_TEXT,		   /* likewise */
	GJ_OP_SCALAR,	   /* join; a, b, c: a Field; d: the slot of the first key; e: their words */
	GJ_OP_IN_SET,	   /* join; a: the slot of the first key; b: their words */
	GJ_OP_IN_PASS,	   /* likewise */
	GJ_OP_IN_ARRAY,	   /* a: the argument; b: the value's slot; c: the elements' form */
	GJ_OP_ANY,		   /* likewise; d: the operation; e: the value's words */
	GJ_OP_ALL,		   /* likewise */
	GJ_OP_DISTINCT,	   /* a, b: the slots of the values; c: that of their equality */
	GJ_OP_NULLIF,	   /* of itself; c as above */
	GJ_OP_GREATEST,	   /* of itself and slot a */
	GJ_OP_LEAST,	   /* likewise */
	GJ_OP_KEY,		   /* of itself; a: whether its null flag becomes one more word */

	/* As gj_final_count() and so on.  a, b: cells; c: a scale; d: the group's width; e: words. */
	GJ_OP_FINAL_COUNT,
	GJ_OP_FINAL_SUM,
	GJ_OP_FINAL_WIDE_SUM,
	GJ_OP_FINAL_FLOAT,
	GJ_OP_FINAL_FLOAT_AVG,
	GJ_OP_FINAL_NUMERIC_KEY,
	GJ_OP_FINAL_NUMERIC_SUM,
	GJ_OP_FINAL_BIT_AND, /* GJ_OP_FINAL_SUM serves for bit_or */
	GJ_OP_FINAL_MAX,
	GJ_OP_FINAL_MIN,
	GJ_OP_FINAL_FLOATING, /* unpacks itself */

	/* These are about "join".  a: the slot of the first key. */
	GJ_OP_STEP,		  /* keeps those with a candidate; or, without a match to test, settles too */
	GJ_OP_SETTLE,	  /* makes those active that a step emits */
	GJ_OP_WALK,		  /* finds the match lists, and queues the long ones */
	GJ_OP_NEXT,		  /* makes those active that have another candidate */
	GJ_OP_ACCEPT,	  /* keeps the matches that are emitted */
	GJ_OP_UNMATCHED,  /* makes those active that had no match */
	GJ_OP_HAS_INNER,  /* keeps those with an inner row */
	GJ_OP_HAS_OUTER,  /* keeps those that started before the join */
	GJ_OP_HAS_VALUES, /* keeps all, unless the set is empty */

	/* The sink.  "slot" has the place of the row or the group, and a is the slot to read. */
	GJ_OP_ADMIT_ROW,  /* keeps those whose key is wanted; b: keeps_null_keys; c: is_set */
	GJ_OP_RANK,		  /* replaces the value by its rank; b: descending; c: nulls_first */
	GJ_OP_PLACE_ROW,  /* b: the slot of the rank, or GJ_SLOTS; c: is_set */
	GJ_OP_PUT,		  /* b, c, d: a Field */
	GJ_OP_PUT_SOURCE, /* d: the width of the source row */
	GJ_OP_GROUP,	  /* b, c: the halves of a mask of the words at which keys start */
	GJ_OP_KEEP_NEW,	  /* for DISTINCT; b: the number of the aggregates' input */

	/* As the functions in aggregates.cuh.  b: the state's first word; c: a scale; e: words. */
	GJ_OP_STATE_COUNT,
	GJ_OP_STATE_SUM,
	GJ_OP_STATE_SUM_NUMERIC,
	GJ_OP_STATE_MARKS,
	GJ_OP_STATE_ZERO_SIGN,
	GJ_OP_STATE_INTERVAL_SPELLING,
	GJ_OP_STATE_SUM_FLOAT,
	GJ_OP_STATE_SUM_EXACTLY,
	GJ_OP_STATE_SUM_INTERVAL,
	GJ_OP_STATE_SQUARES,
	GJ_OP_STATE_FLOAT_SQUARES,
	GJ_OP_STATE_FLOAT_PRODUCTS,
	GJ_OP_STATE_SET_BITS,
	GJ_OP_STATE_CLEAR_BITS,
	GJ_OP_STATE_MIN,
	GJ_OP_STATE_MAX
};

typedef struct GjInstruction
{
	gj_u8 opcode;
	gj_u8 form;
	gj_u8 slot;
	gj_u8 join;
	gj_u16 exit;
	gj_u16 a;
	gj_u16 b;
	gj_u16 c;
	gj_u16 d;
	gj_u16 e;
} GjInstruction;

typedef struct GjJoinCode
{
	gj_u8 kind;
	gj_u8 keys;
	gj_u8 has_match;
	gj_u8 slot;	 /* this one and the next are the join's own */
	gj_u16 next; /* the address of a walk's GJ_OP_NEXT */
	gj_u16 emit; /* the address at which the rows that the join produces go on */
} GjJoinCode;

typedef struct GjBytecode
{
	gj_u16 njoins;
	gj_u16 has_groups;
	gj_u16 keys;
	gj_u16 width; /* cells in a row, or words of a group's state */
	gj_u16 seen_keys;
	gj_u16 merges; /* their address */
	gj_u32 resume; /* the address after GJ_OP_DEFER, where no slot is in use */
	GjJoinCode joins[GJ_MAX_JOINS];
} GjBytecode;

#define GJ_FIRST_ADDRESS ((gj_u32) (sizeof(GjBytecode) / sizeof(GjInstruction)))

#endif /* GPUJOIN_BYTECODE_H */
