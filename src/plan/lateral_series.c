/*
 * lateral_series.c
 *	  generate_series() between two values of the outer row, as a range join.
 *
 *	  stay, LATERAL generate_series(arrival, departure, step) day
 *
 * becomes a join with the numbers from 1 on, where day is arrival + (number - 1) * step:
 *
 *	  stay JOIN generate_series(1, 65536) number ON number < bound AND day <= departure
 *
 * The bound is the search key, and is an upper estimate from the distance between the two ends.
 *
 * PostgreSQL adds the step again and again.  With days or months that can give other times than
 * multiplying does, as from 31 January or across a change of the clocks.  So for each number the
 * device checks that one more step leads to the next number's time, and faults if not.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/timestamp.h"

#include "plan/exprs.h"
#include "plan/lateral_series.h"
#include "plan/scan.h"

/* A longer series makes the query fall back. */
#define MOST_NUMBERS 65536

/* The column that has the number comes after those of the value and its ordinality. */
#define NUMBER_COLUMN 3

/* Changes of a zone's clocks shorten any run of days by less than this. */
#define CLOCK_CHANGE_DAYS 2

typedef struct Series
{
	Expr *start;
	Expr *stop;
	Const *step;
	Expr *number;

	/* What the functions below make of those. */
	Expr *value;
	Expr *steps; /* a bigint; the series has at most one value more */
	List *tests;
} Series;

FuncExpr *
lateral_series_call(PlannerInfo *root, const RelOptInfo *rel)
{
	static const Oid functions[] = {F_GENERATE_SERIES_INT4_INT4,
									F_GENERATE_SERIES_INT4_INT4_INT4,
									F_GENERATE_SERIES_INT8_INT8,
									F_GENERATE_SERIES_INT8_INT8_INT8,
									F_GENERATE_SERIES_TIMESTAMP_TIMESTAMP_INTERVAL,
									F_GENERATE_SERIES_TIMESTAMPTZ_TIMESTAMPTZ_INTERVAL};
	List *calls =
		rel->rtekind == RTE_FUNCTION ? planner_rt_fetch(rel->relid, root)->functions : NIL;
	Node *call = list_length(calls) == 1 ? linitial_node(RangeTblFunction, calls)->funcexpr : NULL;

	for (size_t i = 0; call != NULL && IsA(call, FuncExpr) && i < lengthof(functions); i++)
		if (((FuncExpr *) call)->funcid == functions[i])
			return (FuncExpr *) call;
	return NULL;
}

static Expr *
call1(Oid function, Expr *operand)
{
	return exprs_call(function, list_make1(operand));
}

static Expr *
call2(Oid function, Expr *left, Expr *right)
{
	return exprs_call(function, list_make2(left, right));
}

static Expr *
make_float(double value)
{
	return (Expr *) makeConst(FLOAT8OID, -1, InvalidOid, sizeof(double), Float8GetDatum(value),
							  false, true);
}

/* Returns false for a step of 0. */
static bool
describe_integers(Series *series, bool is_narrow)
{
	int64 step = series->step->consttype == INT4OID ? DatumGetInt32(series->step->constvalue)
													: DatumGetInt64(series->step->constvalue);
	Expr *start = is_narrow ? call1(F_INT8_INT4, series->start) : series->start;
	Expr *stop = is_narrow ? call1(F_INT8_INT4, series->stop) : series->stop;
	Expr *value = call2(
		F_INT8PL, start,
		call2(F_INT8MUL, call2(F_INT8MI, series->number, exprs_bigint(1)), exprs_bigint(step)));

	series->value = is_narrow ? call1(F_INT4_INT8, value) : value;
	series->steps = call2(F_INT8DIV, call2(F_INT8MI, stop, start), exprs_bigint(step));
	series->tests = list_make1(call2(step > 0 ? F_INT8LE : F_INT8GE, value, stop));
	return step != 0;
}

static Expr *
time_after(const Series *series, Oid add, Expr *steps)
{
	return call2(add, series->start,
				 call2(F_INTERVAL_MUL, &series->step->xpr, call1(F_FLOAT8_INT8, steps)));
}

/* Returns false unless the step goes forward in each of its parts. */
static bool
describe_times(Series *series, bool has_zone)
{
	const Interval *step = DatumGetIntervalP(series->step->constvalue);
	Oid add = has_zone ? F_TIMESTAMPTZ_PL_INTERVAL : F_TIMESTAMP_PL_INTERVAL;
	double least_days = 28.0 * step->month + step->day;
	double least_seconds = least_days * SECS_PER_DAY + (double) step->time / USECS_PER_SEC;
	Expr *seconds = call2(
		F_DATE_PART_TEXT_INTERVAL,
		(Expr *) makeConst(TEXTOID, -1, InvalidOid, -1, CStringGetTextDatum("epoch"), false, false),
		call2(has_zone ? F_TIMESTAMPTZ_MI : F_TIMESTAMP_MI, series->stop, series->start));
	Expr *is_regular;

	seconds = call2(F_FLOAT8PL, seconds,
					make_float(least_days > 0 ? CLOCK_CHANGE_DAYS * SECS_PER_DAY : 0));
	series->value = time_after(series, add, call2(F_INT8MI, series->number, exprs_bigint(1)));
	series->steps = call1(F_INT8_FLOAT8, call2(F_FLOAT8DIV, seconds, make_float(least_seconds)));
	is_regular = call2(has_zone ? F_TIMESTAMPTZ_EQ : F_TIMESTAMP_EQ,
					   call2(add, series->value, &series->step->xpr),
					   time_after(series, add, series->number));

	/* This is true, or divides by zero.  It comes first, so that it is tested for every number. */
	series->tests = list_make2(
		call1(F_BOOL_INT4, call2(F_INT4DIV, call1(F_INT4_BOOL, exprs_bool(true)),
								 call1(F_INT4_BOOL, is_regular))),
		call2(has_zone ? F_TIMESTAMPTZ_LE : F_TIMESTAMP_LE, series->value, series->stop));
	return step->month >= 0 && step->day >= 0 && step->time >= 0 && least_seconds > 0;
}

static bool
describe(Series *series, const FuncExpr *call)
{
	Oid type = call->funcresulttype;

	series->step = list_length(call->args) > 2 ? lthird(call->args) : (void *) exprs_bigint(1);
	if (!IsA(series->step, Const) || series->step->constisnull)
		return false;
	return type == INT4OID || type == INT8OID ? describe_integers(series, type == INT4OID)
											  : describe_times(series, type == TIMESTAMPTZOID);
}

/* The cast to smallint fails if the numbers might not suffice. */
static Expr *
make_length_check(Expr *steps)
{
	StaticAssertStmt(MOST_NUMBERS == 2 * (PG_INT16_MAX + 1), "half a number must be a smallint");
	return exprs_choice(exprs_less(exprs_bigint(0), steps),
						call1(F_INT2_INT8, call2(F_INT8DIV, steps, exprs_bigint(2))), NULL);
}

List *
lateral_series_rewrite(Lowering *lowering, RelOptInfo *rel, Lateral *lateral)
{
	PlannerInfo *root = lowering->root;
	FuncExpr *call = lateral_series_call(root, rel);
	Series series = {
		.start = linitial(call->args),
		.stop = lsecond(call->args),
		.number = (Expr *) makeVar((int) rel->relid, NUMBER_COLUMN, INT8OID, -1, InvalidOid, 0)};
	ListCell *cell;

	if (!describe(&series, call))
		refusal_set_feature(&lowering->refusal, "a series for each row with this step");
	lateral->checks = list_make1(lower_expr(lowering, series.start));
	lateral->checks = lappend(lateral->checks, lower_expr(lowering, series.stop));
	if (lowering->usage.tables > 0)
		refusal_set_feature(&lowering->refusal, "a subquery within a LATERAL series");
	if (refusal_exists(lowering->refusal))
		return NIL;

	lateral->rows = scan_numbers(root, rel, MOST_NUMBERS);
	lateral->checks =
		lappend(lateral->checks, lower_expr(lowering, make_length_check(series.steps)));
	lateral->bound = make_simple_restrictinfo(
		root, exprs_less(series.number, call2(F_INT8PL, series.steps, exprs_bigint(2))));
	lateral->series = call;
	foreach(cell, series.tests)
		lateral->conditions = lappend(lateral->conditions, lower_expr(lowering, lfirst(cell)));
	return list_make2(series.value, series.number);
}
