/*
 * pipeline.h
 *	  Pipeline: the best way found to produce a relation on the device.
 *
 * Pipelines are to the device what paths are to PostgreSQL, and are kept beside
 * them.  They form a tree of relational operators, whose expressions are already
 * lowered to the IR.  The one that wins becomes a StageGraph (see plan/graph).
 * A pipeline is never changed once it has been noted for its relation.
 */
#ifndef GPUJOIN_PIPELINE_H
#define GPUJOIN_PIPELINE_H

#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"

#include "ir/graph.h"

/* What lowered expressions ask of the device and the backend. */
typedef struct Usage
{
	int operations;	 /* for each row */
	int tables;		 /* one for each subquery that they read on the device */
	List *scalars;	 /* the ScalarSubquery among those */
	Cost setup;		 /* once, in the backend */
	Cost correlated; /* once, to make the tables of correlated subqueries on the device */
} Usage;

typedef enum PipelineKind
{
	PIPELINE_HEAP,
	PIPELINE_SERIES,
	PIPELINE_ELEMENTS,
	PIPELINE_INPUT,
	PIPELINE_SUBQUERY,
	PIPELINE_JOIN,
	PIPELINE_AGG,
	PIPELINE_WINDOW
} PipelineKind;

/* The first member of each of the structs below. */
typedef struct Pipeline
{
	PipelineKind kind;
	PlannerInfo *root;
	RelOptInfo *rel;
	List *target; /* what the relation must be able to return */
	double rows;
	double extra_rows;	/* of those, the ones that PostgreSQL does not expect; see estimate.c */
	double missed_rows; /* the sum of that over it and all pipelines below it */
	Cost cost;			/* without setting up, and without returning rows */
	double operations;	/* on the device, without those of the pipelines below it */
	Cost setup;			/* the backend's work on dictionaries and subqueries, likewise */
	int ntables;		/* that the kernel which goes on with its rows has read so far */
	int cpu_joins;		/* left to its CPU inputs; with gpujoin.force, fewer beats cheaper */
	List *conditions;	/* IrExpr: WHERE, or for an aggregate HAVING */
	List *cpu_quals;	/* those left to the backend; with any, it can only be the top of a plan */
	List *scalars;		/* the ScalarSubquery that its own expressions read */
} Pipeline;

#define pipeline_as(Type, pipeline) ((const Type *) (pipeline))

/* Does it stand for one of the planner's upper relations, whose paths compute a select list? */
#define pipeline_is_upper(pipeline)                                                                \
	((pipeline)->kind == PIPELINE_AGG || (pipeline)->kind == PIPELINE_WINDOW)

/* A table, with its partitions or children. */
typedef struct HeapPipeline
{
	Pipeline base;
	List *tables;	   /* OIDs of those that are read */
	List *descendants; /* OIDs of all that the planner opened below the table */
} HeapPipeline;

/* generate_series() over integers. */
typedef struct SeriesPipeline
{
	Pipeline base;
	List *bounds; /* start, stop and step */
} SeriesPipeline;

/* The elements of the distinct arrays on a join's outer side; see unnest.c. */
typedef struct ElementsPipeline
{
	Pipeline base;
	FuncExpr *call;
	Oid function; /* that takes the arrays apart */
} ElementsPipeline;

/* Rows that the backend sends: those of the relation's best path, or of a subplan. */
typedef struct InputPipeline
{
	Pipeline base;
	SubPlan *subplan;
} InputPipeline;

/* A pipeline with a select list: a query level, or one arm of a UNION ALL. */
typedef struct Select
{
	const Pipeline *pipeline;
	List *outputs;	  /* IrExpr by column, or NULL for one that nobody reads */
	Usage usage;	  /* of those */
	Refusal omission; /* why a column was left out before its readers were known */
} Select;

typedef struct SortKey
{
	Expr *expr;
	IrSortKey order;
} SortKey;

/* Are rows that are sorted by the left SortKeys in the right ones' order, as far as both go? */
static inline bool
sort_keys_agree(const List *left, const List *right)
{
	for (int i = 0; i < Min(list_length(left), list_length(right)); i++)
	{
		const SortKey *a = list_nth(left, i);
		const SortKey *b = list_nth(right, i);

		if (!equal(a->expr, b->expr) || a->order.descending != b->order.descending ||
			a->order.nulls_first != b->order.nulls_first ||
			(ir_is_coded(a->order.value) && a->order.needs_no_rank && !b->order.needs_no_rank))
			return false;
	}
	return true;
}

/* How the rows of a query level are sorted and cut; see ordering.c. */
typedef struct Ordering
{
	List *keys; /* SortKey */
	IrCut cut;
	IrRanking *ranking; /* by the first key, if that can drop most rows before they are stored */
	List *checks;		/* IrExpr: outputs whose errors count also in the rows that are dropped */
	double rows;		/* that are kept */
	double offset_rows;
	double operations;
	Cost cost;
	Cost backend_cost; /* the part of that for ranking text, and for starting the sort */

	/* At the top of a plan. */
	List *pathkeys;		  /* NIL if PostgreSQL's Sort must stay above the node */
	bool may_skip_offset; /* see offset.c */
} Ordering;

/* What is known of a subquery's column, over all its arms. */
typedef struct SubqueryColumn
{
	NumericBounds bounds;
	double entries; /* of its dictionary, if it is text */
	double bytes;
	uint64 table_column; /* whose dictionary that is, or 0; see lower_identify_column() */
} SubqueryColumn;

/* The rows of a subquery, a view, a WITH query or a UNION ALL, as the device computes them. */
typedef struct Subquery
{
	PlannerInfo *root;		  /* of its arms */
	List *arms;				  /* Select */
	const Ordering *ordering; /* if it returns only some rows of its one arm; else NULL */
	SubqueryColumn *columns;
	int ncolumns;
	double rows;
	double extra_rows; /* these two are as in a Pipeline */
	double missed_rows;
	Cost cost;
	List *scalars;	 /* the ScalarSubquery that its select lists read */
	int output_size; /* the most nodes in one output, with those of the subqueries fused into it */
	bool hides_rows; /* row security or a security barrier applies somewhere in it */
	bool ordered;	 /* PostgreSQL would return the rows in an order that users count on */
	bool has_elements; /* that order is in part that of arrays' elements */
} Subquery;

/* A WITH query that PostgreSQL does not inline. */
typedef struct Cte
{
	const Subquery *subquery; /* NULL if the device cannot compute it */
	PlannerInfo *owner;		  /* the level that has the WITH clause */
	const CommonTableExpr *definition;
	int plan_id; /* of PostgreSQL's plan, which does not run if the device has all the scans */
	Cost plan_cost;
	List *readers; /* the RelOptInfo of each of its scans that has been planned so far */
} Cte;

/* How a subquery's rows get to the stage that reads them. */
typedef enum Delivery
{
	DELIVERY_FUSED,	   /* they are computed within that stage's kernel */
	DELIVERY_STREAMED, /* through a buffer on the device */
	DELIVERY_STORED	   /* they are all kept on the device */
} Delivery;

typedef struct SubqueryPipeline
{
	Pipeline base;
	const Subquery *subquery;
	Delivery delivery;
	const Cte *cte; /* if it scans one */
} SubqueryPipeline;

/*
 * Rows of which an expression reads one.  They are those of an uncorrelated scalar subquery, in
 * place of its initplan, or one of the tables that a correlated subquery has become.
 */
typedef struct ScalarSubquery
{
	const Pipeline *scan; /* of its rows; it has no query level and no relation */
	SubPlan *initplan;	  /* NULL if it is correlated */
	Cost plan_cost;
	List *nulls_match; /* for each of the first columns, which are the table's keys; see IrKey */
	int depth;		   /* 1 if it is correlated, and more if it reads such tables in turn */
	double passes;	   /* in which its table is expected to be built */
	bool is_large;	   /* it may well need more than one */
} ScalarSubquery;

/* What an IR_SCALAR reads. */
typedef struct ScalarRead
{
	const ScalarSubquery *subquery;
	int column;		/* from 0 */
	List *keys;		/* JoinKey */
	List *sought;	/* the SQL expressions of their outer sides */
	bool may_split; /* the table is to allow for passes, unless a join's own condition reads it */
} ScalarRead;

/* A correlated subquery as an expression over tables; see lower/decorrelate.c. */
typedef struct Decorrelation
{
	Expr *value;
	Refusal refusal;
	const ScalarSubquery *table; /* the first */

	/* If it needs a domain, it holds only for the subplan with these arguments in this level. */
	const PlannerInfo *root;
	List *args;
} Decorrelation;

/* A LATERAL item, as expressions of the outer side or as rows to join; see lateral.c, unnest.c. */
typedef struct Lateral
{
	const Pipeline *rows; /* NULL if it has at most one row */
	List *keys;			  /* JoinKey, by which those are found */
	List *outputs;		  /* IrExpr by column, unless "rows" has the columns */
	List *checks;		  /* IrExpr: what PostgreSQL computes for each outer row, and may fail */
	List *conditions;	  /* IrExpr: whether it has any row */
	Usage usage;
	int output_size; /* as in a Subquery */

	/* See lateral_series.c. */
	FuncExpr *series;
	RestrictInfo *bound; /* by which a range join searches "rows" */
} Lateral;

typedef struct JoinKey
{
	Expr *clause;
	IrKey outer;
	IrKey inner;
	Cost setup; /* to bring the text of both sides into one dictionary */
} JoinKey;

/* A comparison by <, <=, > or >= whose operands can be the keys of a range join. */
typedef struct Inequality
{
	Expr *operands[2];
	IrKey keys[2]; /* of one word each */
	int scale;	   /* of those, if they are decimals */
	int lesser;	   /* the operand that must be the lesser */
	bool is_strict;
} Inequality;

/* x IN (subquery), where the planner left that a subplan. */
typedef struct SetSubquery
{
	const InputPipeline *input;
	List *keys; /* JoinKey */
} SetSubquery;

/* One way of making a join relation from two halves, as the planner shows it. */
typedef struct JoinCandidate
{
	RelOptInfo *joinrel;
	RelOptInfo *outer;
	RelOptInfo *inner;
	JoinType type;
	List *restrictlist;
	bool inner_unique;
	SpecialJoinInfo sjinfo;
} JoinCandidate;

/* The outer side's kernel probes a table that another kernel builds from the inner side. */
typedef struct JoinPipeline
{
	Pipeline base;
	const Pipeline *outer;
	const Pipeline *inner;
	enum GjJoinKind kind;
	List *keys;	 /* JoinKey */
	int range;	 /* enum GjRange, if the keys are inequalities */
	List *match; /* IrExpr: the rest of the ON clause, or for a range join all of it */
	bool unique; /* the first inner row that the keys find is the only one that matters */
	const Lateral *lateral; /* if the inner side stands for that */
} JoinPipeline;

/* A key, an aggregate or a sample that each group has. */
typedef struct GroupColumn
{
	Expr *expr;
	IrGroupValue value;
} GroupColumn;

/* An array_agg or a string_agg; see lower/list.c. */
typedef struct ListAggregate
{
	Aggref *aggref;
	const struct Window *window;
	IrExpr *place;	/* of a row that is an element */
	IrExpr *filter; /* whether it is one, or NULL if all are */
	SortKey *by_place;
	List *outputs;			/* the values of an element's row */
	List *computed_outputs; /* IrExpr: the last of those, which are not columns of relations */
	List *arguments;		/* the aggregate's, over those values; see ListSpec */
	bool may_fail;			/* in the backend */
} ListAggregate;

/* A query level's GROUP BY and aggregates, or its DISTINCT, whatever rows they are over. */
typedef struct Aggregation
{
	const IrGrouping *grouping;
	List *columns; /* GroupColumn */
	List *keys;	   /* the expressions that the device groups by; each GROUPING() is one too */
	List *sets;	   /* the grouping sets, each a list of sortgrouprefs */
	List *lists;   /* ListAggregate */
	struct Windowing *windows; /* below it, for percentiles and lists; or NULL */
	bool grouped;			   /* it has GROUP BY or DISTINCT */
	Usage usage;

	/* If the device groups by other keys than the query, the backend merges groups by these. */
	List *merge_keys;
	List *merge_orders;		   /* the OIDs of their "<" operators */
	bool has_set_for_extremes; /* a second grouping set, whose states are not to be merged */
} Aggregation;

typedef struct AggPipeline
{
	Pipeline base;
	const Pipeline *input;
	const Aggregation *aggregation;
	double groups;			   /* before HAVING */
	bool has_many_groups;	   /* so many that it pays to drop some of them on the device */
	bool may_have_many_groups; /* that would be so if it had more rows than estimated */
} AggPipeline;

/* A function that the device computes into a field of each row; see GjWindowCall. */
typedef struct WindowCall
{
	WindowFunc *expr;
	int number; /* among the level's calls, as an IR_WINDOW_VALUE names it */
	enum GjWindowFunction function;

	/* Any of these may be NULL. */
	IrExpr *value;
	IrExpr *count; /* or a percentile's fraction */
	IrExpr *otherwise;
	SortKey
		*ranked; /* the text of a min or a max, which the rows are also sorted by, for its ranks */

	int scale; /* at which "value" and "otherwise" are held, if they are decimals */
} WindowCall;

typedef struct Window
{
	const WindowClause *clause;
	List *keys; /* SortKey: those of PARTITION BY, and then those of ORDER BY */
	int partition_keys;
	GjFrame frame;	  /* so far without fields and offsets */
	Expr *offsets[2]; /* of its start and its end, or NULL */
	IrExpr *range_key;
	IrExpr *bounds[2];
	List *calls; /* WindowCall */
} Window;

/* A query level's windows, or those that stand for the percentiles and lists of its groups. */
typedef struct Windowing
{
	List *windows;		/* Window */
	List *calls;		/* WindowCall */
	Usage usage;		/* of the keys and the operands */
	bool is_repeatable; /* no value depends on the order of peers, or of additions */
	bool needs_rows;	/* see IrResult */
} Windowing;

/* Stores and sorts its input's rows, and computes the windows that this one order serves. */
typedef struct WindowPipeline
{
	Pipeline base;
	const Pipeline *input; /* which may be the level's next such pipeline */
	const Windowing *windowing;
	List *windows; /* Window; the keys of the first start with those of each other */
	List *keys;	   /* SortKey: those of the first, and then any that are only to be ranked */
} WindowPipeline;

/* Returns the pipeline below a level's windows; any other is its own. */
static inline const Pipeline *
pipeline_below_windows(const Pipeline *pipeline)
{
	while (pipeline->kind == PIPELINE_WINDOW)
		pipeline = pipeline_as(WindowPipeline, pipeline)->input;
	return pipeline;
}

/*
 * Returns the pipelines whose rows this one reads, in the order in which EXPLAIN shows
 * them.  A walk passes the same "seen" to each call, and so meets a WITH query or a scalar
 * subquery once, however often it is read.  "with_scalars" is about the uncorrelated ones.
 */
extern List *pipeline_children(const Pipeline *pipeline, bool with_scalars, List **seen);

/* Returns a pipeline and all below it, each before its children. */
extern List *pipeline_flatten(const Pipeline *top, bool with_scalars);

/* Returns the part of a join that has the base relation; any other pipeline is its own. */
extern const Pipeline *pipeline_find_relation(const Pipeline *pipeline, int relid);

/*
 * If a column is a table's own, seen through any number of views, returns that table's
 * scan and changes the column to the table's.  Otherwise returns NULL.  Columns with equal
 * "route" come from the same tuple.
 */
extern const HeapPipeline *pipeline_find_heap_column(const Pipeline *pipeline, IrColumn *column,
													 List **route);

/* Returns the position, from 1, at which a CPU input returns the column; else 0. */
extern int pipeline_find_input_column(const Pipeline *input, const IrColumn *column);

/* Returns how the subquery that a pipeline scans is sorted and cut, or NULL. */
static inline const Ordering *
pipeline_scanned_ordering(const Pipeline *pipeline)
{
	return pipeline->kind == PIPELINE_SUBQUERY
			   ? pipeline_as(SubqueryPipeline, pipeline)->subquery->ordering
			   : NULL;
}

extern void usage_add(Usage *total, const Usage *part);

/* Returns what the expressions cost once, however many rows there are. */
static inline Cost
usage_startup_cost(const Usage *usage)
{
	return usage->setup + usage->correlated;
}

#endif
