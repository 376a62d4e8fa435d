/*
 * lower.h
 *	  Lowering PostgreSQL's expressions to the IR.
 *
 * This is how the planner learns whether the device can compute something: lowering
 * yields either an IrExpr, with what it costs, or a refusal, with the reason.
 */
#ifndef GPUJOIN_LOWER_H
#define GPUJOIN_LOWER_H

#include "plan/pipeline.h"

/* Start one as zeros but for "root", and perhaps some of the next four. */
typedef struct Lowering
{
	PlannerInfo *root;
	const Aggregation *groups; /* if set, the expressions are over these groups and not rows */
	const Windowing *windows;  /* if set, the rows or groups have been through these */
	List *input_target;		   /* if set, the rows come from a CPU plan that has computed these */

	bool spares_loader; /* the caller has a better last resort than a new derived column */

	/* Each call adds to the usage.  After a refusal, all further calls fail too. */
	Usage usage;
	Refusal refusal;

	/* Private to plan/lower. */
	int depth;
	bool is_too_deep;
	int optional; /* within how many operands that may go unevaluated */
	bool backend_scalars;
	bool met_scalar;
} Lowering;

/* These return the root of a lowered tree, or NULL after a refusal. */
extern IrExpr *lower_expr(Lowering *lowering, Expr *expr);

/* Also takes a column of any type, since the device need only pass that on. */
extern IrExpr *lower_output(Lowering *lowering, Expr *expr);

/* For a value that the device is to group by, whatever SQL's equality says of it. */
extern IrExpr *lower_key(Lowering *lowering, Expr *key);

/* Can the device group by this equality function? */
extern bool lower_can_group_by(Oid equality);

/* Like lower_key(), but refuses it unless the device's equality is SQL's. */
extern IrExpr *lower_group_key(Lowering *lowering, Expr *key);

/* Likewise, but refuses it if values that the device takes as equal may differ, as 1.0 and 1.00. */
extern IrExpr *lower_exact_key(Lowering *lowering, Expr *key);

/* Likewise, and also takes a value of a type that the device lacks, as its bytes. */
extern IrExpr *lower_finer_key(Lowering *lowering, Expr *key);

/* For a column that has one value in each group, so that any type can be a key as its bytes. */
extern IrExpr *lower_dependent_key(Lowering *lowering, Var *column);

/* For an item of ORDER BY, DISTINCT ON or PARTITION BY.  Returns NULL after a refusal. */
extern SortKey *lower_sort_key(Lowering *lowering, Expr *expr, const SortGroupClause *clause);

/* Likewise for the root of a tree that is lowered already. */
extern SortKey *lower_sort_by(Lowering *lowering, IrExpr *value, const SortGroupClause *clause);

/* Lowers an aggregate's argument and FILTER.  Returns its row in the table of operations. */
extern const Operation *lower_aggregate(Lowering *lowering, Aggref *aggregate,
										IrAggregateInput *input);

/*
 * Lowers the windows and the operands of all window functions in the expressions.  Returns NULL
 * after a refusal.  "input_is_ordered" says that users may count on the order of the rows.
 */
extern Windowing *lower_windows(Lowering *lowering, List *exprs, bool input_is_ordered);

/* Is it percentile_cont or percentile_disc of one fraction, or mode? */
extern bool lower_is_percentile(const Aggref *aggregate);

/* Adds that to the windows below the groups.  Returns its value in each row of a group, or NULL. */
extern IrExpr *lower_percentile(Lowering *lowering, Windowing *windowing, const Aggref *aggregate);

/* For a percentile of a constant array, returns one Aggref for each fraction.  Otherwise NIL. */
extern List *lower_split_percentiles(const Aggref *aggregate);

/* Is it (array_agg(x ORDER BY y))[1]? */
extern bool lower_is_first_element(const Node *node);

/* Like lower_percentile(), for that and for min or max of text. */
extern IrExpr *lower_first_element(Lowering *lowering, Windowing *windowing,
								   const SubscriptingRef *element);
extern IrExpr *lower_text_extreme(Lowering *lowering, Windowing *windowing,
								  const Aggref *aggregate);

/* Is it count(DISTINCT (a, b))? */
extern bool lower_counts_distinct_rows(const Aggref *aggregate);

/* Returns that as a count of distinct numbers, which a window below the groups makes; or NULL. */
extern Aggref *lower_number_rows(Lowering *lowering, Windowing *windowing, const Aggref *aggregate);

/*
 * Returns the aggregates from which the device can finish this one, if that is a variance and the
 * squares of its lowered "operand" are likely to fit.
 */
extern List *lower_variance_parts(const Aggref *aggregate, OutputKind kind, const IrExpr *operand);

/* Can a stage that reads the groups compute that column of theirs? */
extern bool lower_device_can_finish(const Aggregation *groups, const GroupColumn *column);

/* Is it a call of array_agg, string_agg, json_agg or the like? */
extern bool lower_is_list(const Node *node);

/* Adds that to the windows below the groups, after any percentiles.  NULL after a refusal. */
extern ListAggregate *lower_list_aggregate(Lowering *lowering, Windowing *windowing,
										   Aggref *aggregate, const List *group_keys);

/* Returns a window's aggregate as one without a window. */
extern Aggref *lower_window_as_aggregate(const WindowFunc *call);

/* Turns a comparison of a date with a timestamp, or the like, into one within the wider type. */
extern OpExpr *lower_widen(OpExpr *comparison);

/* If the clause is an equality whose operands can be hashed, returns it as one. */
extern OpExpr *lower_find_equality(Expr *clause, bool *nulls_match);

/* Lowers the two operands of such an equality as "outer" and "inner", in that order. */
extern JoinKey *lower_join_key(Lowering *lowering, const OpExpr *equality, bool nulls_match);

/* Returns NULL unless the clause is an inequality of values that one word puts in order. */
extern Inequality *lower_inequality(Lowering *lowering, Expr *clause);

/* Returns two comparisons that hold whenever a test such as r @> x or r && s does, or else NIL. */
extern List *lower_implied_inequalities(const Expr *clause);

/*
 * Returns the columns of a LATERAL subquery that aggregates without GROUP BY, as expressions of the
 * outer row that are yet to be lowered.  Sets "having" likewise, if it has one.  For a subquery
 * with ORDER BY ... LIMIT, returns NIL and sets the rows, keys and conditions of "lateral" instead.
 */
extern List *lower_decorrelate_lateral(Lowering *lowering, RelOptInfo *rel, Expr **having,
									   Lateral *lateral);

/*
 * For an array or a jsonb value that is a column, or that the loader can make one of.  The device
 * has it as a code.  Estimates the number of distinct values.
 */
extern IrExpr *lower_array(Lowering *lowering, Expr *array, double *distinct);

/* Describes a Var or a PlaceHolderVar. */
extern IrColumn lower_column(Expr *expr);

/* Is it the same for every row, and can the backend evaluate it before any row is read? */
extern bool lower_is_argument(PlannerInfo *root, Expr *expr);

/* Should a table's column that is only returned be read from the heap, and not be loaded? */
extern bool lower_prefers_heap(PlannerInfo *root, const IrColumn *column);

/* Returns the table's column that an operand is, through any subqueries, as one number; or 0. */
extern uint64 lower_identify_column(PlannerInfo *root, Expr *operand);

/* What the backend spends to fill a look-up table. */
extern Cost lower_lookup_cost(double entries);

/* Adds the estimated size of the dictionary that an expression's text is coded in. */
extern void lower_estimate_text(PlannerInfo *root, Expr *text, SubqueryColumn *total);

/* Of a value that is one of two, such as a column of a UNION ALL. */
extern NumericBounds lower_either_bounds(NumericBounds a, NumericBounds b);

extern Expr *lower_strip_relabel(Expr *expr);

#endif
