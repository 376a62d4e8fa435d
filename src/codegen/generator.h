/*
 * generator.h
 *	  What the parts of the code generator share.
 *
 * Functions that return code return it as a palloc'd string.  No text of the
 * user's gets into it: only names from this directory's tables, and numbers
 * that count arguments, columns and cells.
 */
#ifndef GPUJOIN_GENERATOR_H
#define GPUJOIN_GENERATOR_H

#include "lib/stringinfo.h"

#include "codegen/codegen.h"
#include "codegen/functions.h"
#include "codegen/types.h"

typedef struct QueryGen
{
	StringInfoData spec;
	List *stages;		/* StageGen */
	List *dictionaries; /* DictionaryKey */
	List *inputs;
	Generated result;
} QueryGen;

typedef struct StageField
{
	Expr *expr;
	Field field;
} StageField;

typedef struct StageGen
{
	StageSpec spec; /* must be first */
	QueryGen *query;
	int number;
	const Pipeline *top; /* the pipeline whose rows reach the sink */
	const Pipeline *source;
	const Pipeline *joins[GJ_MAX_JOINS];
	struct StageGen *inner[GJ_MAX_JOINS];
	struct StageGen *groups; /* if the source is a PIPELINE_SUBQUERY */
	StringInfoData args;	 /* ArgSpec */
	StringInfoData columns;	 /* ColumnSpec */

	/* A sink of rows.  Fields are added as the stage that reads them asks. */
	List *keys; /* JoinKey, whose inner side is this stage's to compute */
	List *key_dictionaries;
	bool keeps_null_keys;
	bool is_set;
	List *fields;
	Field next_flag;

	/* A sink of groups. */
	const Pipeline *agg;
	List *operands;
	StringInfoData merges; /* a character for each word of state */
} StageGen;

/* The context of one expression. */
typedef struct ExprGen
{
	PlannerInfo *root;
	StageGen *stage;	  /* NULL while only checking */
	int level;			  /* how many of the stage's joins the row has been through */
	bool matching;		  /* it is held against a row of the next one */
	const Pipeline *over; /* if set, leaves are this aggregate's keys and results */
	int optional;		  /* within how many operands that may go unevaluated */
	const Expr *qual;	  /* a row that this is not true of is dropped */
	int depth;
	Verdict verdict;
} ExprGen;

/* expr.c */
extern char *expr_code(ExprGen *gen, Expr *expr);
extern char *expr_decline(ExprGen *gen, const char *format, ...) pg_attribute_printf(2, 3);
extern const DeviceType *expr_type(ExprGen *gen, Expr *expr);
extern char *expr_null(Oid type);
extern char *expr_conjunction(ExprGen *gen, List *quals);

/* conditional.c */
extern char *conditional_code(ExprGen *gen, Expr *expr);

/* text.c */
extern Expr *text_strip(Expr *expr);
extern bool text_is_coded(Expr *expr);
extern int text_dictionary(ExprGen *gen, Expr *expr);
extern int text_column_dictionary(QueryGen *query, const Pipeline *source, const Var *var);
extern char *text_try_lookup(ExprGen *gen, Expr *expr);
extern char *text_in_dictionary(ExprGen *gen, Expr *expr, int dictionary);
extern Expr *text_comparable(ExprGen *gen, const OpExpr *comparison, Expr *operand);
extern int text_meeting_place(ExprGen *left_gen, Expr *left, ExprGen *right_gen, Expr *right);
extern bool text_prefers_heap(PlannerInfo *root, Var *var);
extern void text_check_column(ExprGen *gen, Var *var);

/* operand.c */
extern bool operand_may_run_subquery(const ExprGen *gen);
extern bool operand_is_evaluable(const ExprGen *gen, Expr *expr);
extern int operand_add(ExprGen *gen, ArgKind kind, Expr *expr, Oid type, int dictionary);
extern char *operand_code(ExprGen *gen, Expr *expr);

/* leaf.c */
extern char *leaf_code(ExprGen *gen, Expr *leaf);
extern const Pipeline *leaf_source(const Pipeline *pipeline, int relid);
extern Expr *leaf_subquery_output(const Pipeline *subquery, const Var *var);

/* set.c */
extern char *set_code(ExprGen *gen, SubPlan *subplan);

/* stage.c */
extern StageGen *stage_create(QueryGen *query, const Pipeline *top, ProtoSinkKind sink);
extern StageGen *stage_add_table(StageGen *stage, const Pipeline *join);
extern ExprGen stage_context(StageGen *stage, int level);
extern void stage_note_verdict(const ExprGen *gen);
extern void stage_place(StageGen *stage, const Pipeline *pipeline, int level);
extern void stage_finish(StageGen *stage);
extern SpecArray stage_store(QueryGen *query, const void *items, size_t item_size, size_t bytes);

/* rows.c */
extern Field rows_field(StageGen *stage, Expr *expr);
extern char *rows_key_code(ExprGen *gen, const StageGen *table, bool inner_side);
extern char *rows_sink(StageGen *stage);

/* groups.c */
extern StageGen *groups_create_stage(QueryGen *query, const Pipeline *agg);
extern OutputSpec groups_output(StageGen *stage, Expr *expr);
extern char *groups_try_read(ExprGen *gen, Expr *expr);
extern char *groups_expr_code(ExprGen *gen, Expr *expr);
extern char *groups_sink(StageGen *stage);

#endif
