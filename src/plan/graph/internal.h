/*
 * internal.h
 *	  What the files of plan/graph share.
 *
 * They call each other as the pipelines nest: a stage binds its expressions, an expression
 * asks for a field of another stage's rows, and that stage binds the field's value.
 */
#ifndef GPUJOIN_GRAPH_INTERNAL_H
#define GPUJOIN_GRAPH_INTERNAL_H

#include "plan/path.h"

typedef struct Builder
{
	const GpuPath *path;
	StageGraph *graph;
	List *placements;
	List *buffered;		/* the Rows of each subquery that is streamed or stored */
	List *read_lookups; /* IrExpr: look-ups of text whose bytes a kernel reads */
} Builder;

/*
 * A pipeline, as a part of one stage.  The steps of a stage form a chain from its sink down
 * to its source, through its joins and the subqueries that are fused into it.  An expression
 * is bound at the step whose rows it is about.
 */
typedef struct Step
{
	Builder *builder;
	IrStage *stage;
	const Pipeline *pipeline;
	struct Step *below; /* a join's outer side, or a fused subquery's own pipeline */
	struct Rows *rows;	/* a join's inner side, or a subquery's or a window's own rows */
	bool is_stored;		/* an earlier stage has the pipeline, and this one reads its "rows" */
	int join;			/* a join's place among the stage's probes */
	int probes_passed;	/* how many of those its rows have been through */
	List *columns;		/* ColumnSpec: a source's coded columns that have been read */
	const IrGrouping *grouping; /* an aggregate's, once bound */
	List *scalar_tables;		/* ScalarTable */
	List *stored_values;		/* a window's; see window.c */
} Step;

/* A stage that writes rows. */
typedef struct Writer
{
	Step *top;
	const Select *select; /* if the rows have a subquery's columns, and not those of "top" */
} Writer;

/* A result that consists of rows.  It gets a field when a reader first asks for that column. */
typedef struct Rows
{
	IrResult *result;
	const Subquery *subquery; /* whose rows they are, or NULL */
	List *writers;			  /* Writer */
	List *fields;			  /* RowField */
} Rows;

typedef struct RowField
{
	IrColumn column;
	Field place;
	int dictionary;
} RowField;

/* The table of a ScalarSubquery, which all of a step's reads with the same keys share. */
typedef struct ScalarTable
{
	const ScalarRead *read; /* the first */
	bool in_match;
	Rows *rows;
	IrJoin *join;
} ScalarTable;

/* build.c */
extern Rows *build_rows(Builder *builder, IrResultKind kind, const Pipeline *pipeline);
extern void build_error_check(Step *step, IrExpr *output);
extern Step *build_groups(Builder *builder, const AggPipeline *agg);
extern IrJoin *build_table(Step *step, bool in_match, enum GjJoinKind kind, Rows *inner,
						   List *keys);

/* list.c */
extern IrList *build_list(const Step *input, const ListAggregate *list);

/* sort.c */
extern IrSort *build_sort(Rows *rows, const List *keys);
extern int build_equal_keys(Rows *rows);

/* unnest.c */
extern List *unnest_add_sides(Step *step);

/* window.c */
extern void window_add_rows(Step *step);
extern const RowField *window_find_field(Step *step, const IrExpr *leaf);

/* bind.c */
extern IrExpr *bind_expr(Step *step, const IrExpr *expr);
extern IrExpr *bind_in(Step *step, const IrExpr *expr, bool in_match);
extern List *bind_list(Step *step, const List *exprs, bool in_match);
extern IrGrouping *bind_grouping(Step *step, const IrGrouping *grouping);
extern const RowField *bind_field(Rows *rows, const IrColumn *column);
extern RowField bind_computed_field(Rows *rows, const IrExpr *lowered, int scale);
extern Field bind_add_field(Rows *rows, IrExpr *bound, int scale);
extern int bind_choose_dictionary(Builder *builder, const List *values);

#endif
