/*
 * time_bucket.c
 *	  Lowering TimescaleDB's time_bucket(), as an expression of PostgreSQL's own functions.
 *
 *	  time_bucket('1 hour', t)   becomes   date_bin('1 hour', t, '2000-01-03')
 *	  time_bucket(10, i)         becomes   i - (i modulo 10)
 *
 * Wherever time_bucket() raises an error, the expression fails too.  It also fails for a few values
 * at which the two would differ.  The query then falls back, and TimescaleDB has the last word.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/timestamp.h"

#include "plan/exprs.h"
#include "plan/lower/internal.h"
#include "plan/neighbours.h"

/* Monday, 2000-01-03. */
#define DEFAULT_ORIGIN (2 * USECS_PER_DAY)

/* The functions of one integer type. */
typedef struct Integers
{
	Oid type;
	int16 length;
	Oid plus;
	Oid minus;
	Oid remainder;
	Oid less;
	Oid at_most;
} Integers;

#define INTEGERS(name, length)                                                                     \
	{                                                                                              \
		name##OID, length, F_##name##PL, F_##name##MI, F_##name##MOD, F_##name##LT, F_##name##LE   \
	}

static const Integers smallints = INTEGERS(INT2, sizeof(int16));
static const Integers ints = INTEGERS(INT4, sizeof(int32));
static const Integers bigints = INTEGERS(INT8, sizeof(int64));

static Expr *
apply(Oid function, Expr *left, Expr *right)
{
	return exprs_call(function, right != NULL ? list_make2(left, right) : list_make1(left));
}

static Expr *
make_integer(const Integers *integers, int value)
{
	return (Expr *) makeConst(integers->type, -1, InvalidOid, integers->length,
							  Int32GetDatum(value), false, true);
}

static Expr *
make_text(const char *text)
{
	return (Expr *) makeConst(TEXTOID, -1, InvalidOid, -1, CStringGetTextDatum(text), false, false);
}

static Expr *
make_months(int months)
{
	Interval *interval = palloc0(sizeof(Interval));

	interval->month = months;
	return (Expr *) makeConst(INTERVALOID, -1, InvalidOid, sizeof(Interval),
							  IntervalPGetDatum(interval), false, false);
}

static bool
is_null_constant(const Expr *expr)
{
	return IsA(expr, Const) && ((const Const *) expr)->constisnull;
}

/* NULL unless the expression is a constant. */
static const Interval *
constant_interval(const Expr *expr)
{
	return IsA(expr, Const) && !is_null_constant(expr)
			   ? DatumGetIntervalP(((const Const *) expr)->constvalue)
			   : NULL;
}

static bool
is_whole_days(const Interval *interval)
{
	return interval != NULL && interval->month == 0 && interval->day >= 0 && interval->time >= 0 &&
		   interval->time % USECS_PER_DAY == 0 && (interval->day > 0 || interval->time > 0);
}

static bool
is_whole_months(const Interval *interval)
{
	return interval != NULL && interval->month > 0 && interval->day == 0 && interval->time == 0;
}

/* How far "value" is above a multiple of "width".  Fails unless the width is positive. */
static Expr *
make_excess(const Integers *integers, Expr *value, Expr *width)
{
	Expr *zero = make_integer(integers, 0);
	Expr *divisor = exprs_choice(apply(integers->at_most, width, zero), zero, width);
	Expr *remainder = apply(integers->remainder, value, divisor);

	return exprs_choice(apply(integers->less, remainder, zero),
						apply(integers->plus, remainder, width), remainder);
}

/* "offset" may be NULL. */
static Expr *
bucket_integer(Expr *width, Expr *value, Expr *offset)
{
	Oid type = exprType((Node *) value);
	const Integers *integers = type == INT2OID ? &smallints : type == INT4OID ? &ints : &bigints;
	Expr *shift;

	if (offset == NULL)
		return apply(integers->minus, value, make_excess(integers, value, width));
	shift = apply(integers->remainder, offset, width);
	return apply(integers->plus, bucket_integer(width, apply(integers->minus, value, shift), NULL),
				 shift);
}

static Expr *
make_part(const char *unit, Expr *time)
{
	return apply(F_INT4_FLOAT8, apply(F_DATE_PART_TEXT_TIMESTAMP, make_text(unit), time), NULL);
}

/* Counts months from the year 0.  Fails up to the month "least", as for any year BC. */
static Expr *
make_month_number(Expr *time, Expr *least)
{
	Expr *years = apply(F_INT4MUL, make_part("year", time), make_integer(&ints, MONTHS_PER_YEAR));
	Expr *number = apply(F_INT4PL, years, make_part("month", time));

	return apply(F_INT4DIV, number,
				 exprs_choice(apply(F_INT4LE, number, least), make_integer(&ints, 0),
							  make_integer(&ints, 1)));
}

/* Only the origin's month counts, and not its day. */
static Expr *
bucket_months(int months, Expr *time, Expr *origin)
{
	Expr *width = make_integer(&ints, months);
	Expr *distance =
		apply(F_INT4MI, make_month_number(time, width), make_month_number(origin, width));
	Expr *excess = apply(F_FLOAT8_INT4, make_excess(&ints, distance, width), NULL);

	return apply(F_TIMESTAMP_MI_INTERVAL,
				 apply(F_DATE_TRUNC_TEXT_TIMESTAMP, make_text("month"), time),
				 apply(F_INTERVAL_MUL, make_months(1), excess));
}

/*
 * "origin" may be NULL.  date_bin() fails if a width that is no constant turns out to have
 * months.
 */
static Expr *
bucket_timestamp(Expr *width, Expr *time, Expr *origin)
{
	if (origin == NULL)
		origin = (Expr *) makeConst(TIMESTAMPOID, -1, InvalidOid, sizeof(Timestamp),
									TimestampGetDatum(DEFAULT_ORIGIN), false, true);
	if (is_whole_months(constant_interval(width)))
		return bucket_months(constant_interval(width)->month, time, origin);
	return exprs_call(F_DATE_BIN_INTERVAL_TIMESTAMP_TIMESTAMP, list_make3(width, time, origin));
}

static Expr *
relabel(Expr *time, Oid type)
{
	return (Expr *) makeRelabelType(time, type, -1, InvalidOid, COERCE_IMPLICIT_CAST);
}

/* A date is taken at midnight, and a timestamptz in UTC.  "time" may be NULL. */
static Expr *
as_timestamp(Expr *time)
{
	if (time == NULL)
		return NULL;
	return exprType((Node *) time) == DATEOID ? apply(F_TIMESTAMP_DATE, time, NULL)
											  : relabel(time, TIMESTAMPOID);
}

/* These return NULL if the arguments are not supported. */
static Expr *
bucket_time(Expr *width, Expr *time, Expr *origin)
{
	Oid type = exprType((Node *) time);
	Expr *bucket = bucket_timestamp(width, as_timestamp(time), as_timestamp(origin));

	if (type != DATEOID)
		return relabel(bucket, type);
	return is_whole_days(constant_interval(width)) || is_whole_months(constant_interval(width))
			   ? apply(F_DATE_TIMESTAMP, bucket, NULL)
			   : NULL;
}

static Expr *
bucket_with_offset(Expr *width, Expr *time, Expr *offset)
{
	Oid type = exprType((Node *) time);
	Expr *bucket;

	if (type == TIMESTAMPOID)
		return apply(F_TIMESTAMP_PL_INTERVAL,
					 bucket_time(width, apply(F_TIMESTAMP_MI_INTERVAL, time, offset), NULL),
					 offset);
	if (type == TIMESTAMPTZOID)
		return apply(F_TIMESTAMPTZ_PL_INTERVAL,
					 bucket_time(width, apply(F_TIMESTAMPTZ_MI_INTERVAL, time, offset), NULL),
					 offset);
	bucket = bucket_time(
		width, apply(F_DATE_TIMESTAMP, apply(F_DATE_MI_INTERVAL, time, offset), NULL), NULL);
	return bucket != NULL && is_whole_days(constant_interval(offset))
			   ? apply(F_DATE_TIMESTAMP, apply(F_DATE_PL_INTERVAL, bucket, offset), NULL)
			   : NULL;
}

/*
 * Versions of TimescaleDB differ in how they apply an offset here, and in what they do when clocks
 * are set back and a bucket would start after its time.  A width of 0 makes that case fail.  A null
 * origin stands for the default, so the origin must be a constant.
 */
static Expr *
bucket_in_zone(Expr *width, Expr *time, Expr *zone, Expr *origin, Expr *offset)
{
	Expr *local_origin =
		is_null_constant(origin) ? NULL : apply(F_TIMEZONE_TEXT_TIMESTAMPTZ, zone, origin);
	Expr *bucket = apply(
		F_TIMEZONE_TEXT_TIMESTAMP, zone,
		bucket_timestamp(width, apply(F_TIMEZONE_TEXT_TIMESTAMPTZ, zone, time), local_origin));

	if (!IsA(origin, Const) || !is_null_constant(offset))
		return NULL;
	return exprs_choice(apply(F_TIMESTAMPTZ_GT, bucket, time),
						bucket_time(make_months(0), time, NULL), bucket);
}

IrExpr *
time_bucket_try(Lowering *lowering, const FuncExpr *call)
{
	const List *args = call->args;
	Expr *third = list_length(args) > 2 ? lthird(args) : NULL;
	Expr *bucket;

	switch (neighbours_find_function(call->funcid))
	{
		case NEIGHBOUR_INTEGER_BUCKET:
			bucket = bucket_integer(linitial(args), lsecond(args), third);
			break;
		case NEIGHBOUR_TIME_BUCKET:
			bucket = bucket_time(linitial(args), lsecond(args), third);
			break;
		case NEIGHBOUR_OFFSET_BUCKET:
			bucket = bucket_with_offset(linitial(args), lsecond(args), third);
			break;
		case NEIGHBOUR_ZONE_BUCKET:
			bucket =
				bucket_in_zone(linitial(args), lsecond(args), third, lfourth(args), llast(args));
			break;
		default:
			return NULL;
	}
	return bucket != NULL ? lower_node(lowering, bucket)
						  : lower_refuse(lowering, "time_bucket with these arguments");
}
