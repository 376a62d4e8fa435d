/*
 * functions.c
 *	  The SQL functions and aggregates that can run on the device, and how.
 *
 * A device function's template argument is the type that it works in.  Its
 * operands are widened to that, as PostgreSQL's mixed-width operators do.
 */
#include "postgres.h"

#include "utils/fmgroids.h"

#include "codegen/functions.h"

/* clang-format off */
#define COMPARISONS(prefix, type) \
	{prefix##EQ, "gj_eq<" type ">", FUNCTION_EQUALITY}, \
	{prefix##NE, "gj_ne<" type ">", FUNCTION_INEQUALITY}, \
	{prefix##LT, "gj_lt<" type ">", 0}, \
	{prefix##LE, "gj_le<" type ">", 0}, \
	{prefix##GT, "gj_gt<" type ">", 0}, \
	{prefix##GE, "gj_ge<" type ">", 0}

#define NUMBERS(prefix, type) \
	COMPARISONS(prefix, type), \
	{prefix##PL, "gj_add<" type ">", 0}, \
	{prefix##MI, "gj_subtract<" type ">", 0}, \
	{prefix##MUL, "gj_multiply<" type ">", 0}, \
	{prefix##DIV, "gj_divide<" type ">", 0}

#define SIGNED(name, type) \
	NUMBERS(F_##name, type), \
	{F_##name##UM, "gj_negate<" type ">", 0}, \
	{F_##name##ABS, "gj_abs<" type ">", 0}, \
	{F_ABS_##name, "gj_abs<" type ">", 0}

#define INTEGERS(name, type) \
	SIGNED(name, type), \
	{F_##name##MOD, "gj_modulo<" type ">", 0}, \
	{F_MOD_##name##_##name, "gj_modulo<" type ">", 0}, \
	{F_##name##AND, "gj_bit_and<" type ">", 0}, \
	{F_##name##OR, "gj_bit_or<" type ">", 0}, \
	{F_##name##XOR, "gj_bit_xor<" type ">", 0}, \
	{F_##name##NOT, "gj_bit_not<" type ">", 0}

#define CASTS(to, type, a, b, c, d) \
	{F_##to##_##a, "gj_cast<" type ">", 0}, \
	{F_##to##_##b, "gj_cast<" type ">", 0}, \
	{F_##to##_##c, "gj_cast<" type ">", 0}, \
	{F_##to##_##d, "gj_cast<" type ">", 0}

static const DeviceFunction functions[] = {
	INTEGERS(INT4, "gj_i32"),
	INTEGERS(INT8, "gj_i64"),
	INTEGERS(INT2, "gj_i16"),
	NUMBERS(F_INT24, "gj_i32"),
	NUMBERS(F_INT42, "gj_i32"),
	NUMBERS(F_INT28, "gj_i64"),
	NUMBERS(F_INT82, "gj_i64"),
	NUMBERS(F_INT48, "gj_i64"),
	NUMBERS(F_INT84, "gj_i64"),

	SIGNED(FLOAT4, "float"),
	SIGNED(FLOAT8, "double"),
	NUMBERS(F_FLOAT48, "double"),
	NUMBERS(F_FLOAT84, "double"),
	{F_DSQRT, "gj_sqrt", 0},
	{F_SQRT_FLOAT8, "gj_sqrt", 0},
	{F_ROUND_FLOAT8, "gj_round<double>", 0},
	{F_FLOOR_FLOAT8, "gj_floor<double>", 0},
	{F_CEIL_FLOAT8, "gj_ceil<double>", 0},
	{F_CEILING_FLOAT8, "gj_ceil<double>", 0},
	{F_TRUNC_FLOAT8, "gj_trunc<double>", 0},

	CASTS(INT2, "gj_i16", INT4, INT8, FLOAT4, FLOAT8),
	CASTS(INT4, "gj_i32", INT2, INT8, FLOAT4, FLOAT8),
	CASTS(INT8, "gj_i64", INT2, INT4, FLOAT4, FLOAT8),
	CASTS(FLOAT4, "float", INT2, INT4, INT8, FLOAT8),
	CASTS(FLOAT8, "double", INT2, INT4, INT8, FLOAT4),
	{F_INT4_BOOL, "gj_cast<gj_i32>", 0},
	{F_BOOL_INT4, "gj_is_nonzero", 0},

	COMPARISONS(F_BOOL, "bool"),
	COMPARISONS(F_OID, "gj_u32"),
	COMPARISONS(F_DATE_, "gj_i32"),
	COMPARISONS(F_TIME_, "gj_i64"),
	COMPARISONS(F_TIMESTAMP_, "gj_i64"),
	COMPARISONS(F_TIMESTAMPTZ_, "gj_i64"),
	{F_DATE_PLI, "gj_date_add", 0},
	{F_DATE_MII, "gj_date_subtract", 0},
	{F_DATE_MI, "gj_date_difference", 0},

	{F_TEXTEQ, "gj_eq<gj_u32>", FUNCTION_ON_CODES | FUNCTION_EQUALITY},
	{F_TEXTNE, "gj_ne<gj_u32>", FUNCTION_ON_CODES | FUNCTION_INEQUALITY},
	{F_BPCHAREQ, "gj_eq<gj_u32>", FUNCTION_ON_CODES | FUNCTION_TRIMS | FUNCTION_EQUALITY},
	{F_BPCHARNE, "gj_ne<gj_u32>", FUNCTION_ON_CODES | FUNCTION_TRIMS | FUNCTION_INEQUALITY},
};

#define EXTREMES(name) {F_MIN_##name, OUTPUT_MIN}, {F_MAX_##name, OUTPUT_MAX}

static const DeviceAggregate aggregates[] = {
	{F_COUNT_, OUTPUT_COUNT}, {F_COUNT_ANY, OUTPUT_COUNT},
	{F_SUM_INT2, OUTPUT_SUM}, {F_SUM_INT4, OUTPUT_SUM}, {F_SUM_INT8, OUTPUT_SUM_WIDE},
	{F_AVG_INT2, OUTPUT_AVG}, {F_AVG_INT4, OUTPUT_AVG}, {F_AVG_INT8, OUTPUT_AVG_WIDE},
	{F_SUM_FLOAT4, OUTPUT_SUM_FLOAT}, {F_SUM_FLOAT8, OUTPUT_SUM_FLOAT},
	{F_AVG_FLOAT4, OUTPUT_AVG_FLOAT}, {F_AVG_FLOAT8, OUTPUT_AVG_FLOAT},
	EXTREMES(INT2), EXTREMES(INT4), EXTREMES(INT8), EXTREMES(FLOAT4), EXTREMES(FLOAT8),
	EXTREMES(OID), EXTREMES(DATE), EXTREMES(TIME), EXTREMES(TIMESTAMP), EXTREMES(TIMESTAMPTZ),
	{F_BOOL_AND, OUTPUT_MIN}, {F_EVERY, OUTPUT_MIN}, {F_BOOL_OR, OUTPUT_MAX},
};

/* These hold nothing but memory when they raise an error, and take time in step with their input. */
static const Oid tabulated[] = {
	F_TEXT_LT, F_TEXT_LE, F_TEXT_GT, F_TEXT_GE,
	F_BPCHARLT, F_BPCHARLE, F_BPCHARGT, F_BPCHARGE,
	F_TEXTLIKE, F_TEXTNLIKE, F_TEXTICLIKE, F_TEXTICNLIKE,
	F_BPCHARLIKE, F_BPCHARNLIKE, F_BPCHARICLIKE, F_BPCHARICNLIKE, F_LIKE_ESCAPE_TEXT_TEXT,
	F_TEXTREGEXEQ, F_TEXTREGEXNE, F_TEXTICREGEXEQ, F_TEXTICREGEXNE,
	F_BPCHARREGEXEQ, F_BPCHARREGEXNE, F_BPCHARICREGEXEQ, F_BPCHARICREGEXNE,
	F_STARTS_WITH, F_STRPOS, F_POSITION_TEXT_TEXT,
	F_LENGTH_TEXT, F_LENGTH_BPCHAR, F_CHAR_LENGTH_TEXT, F_CHAR_LENGTH_BPCHAR,
	F_OCTET_LENGTH_TEXT, F_OCTET_LENGTH_BPCHAR,
	F_TEXT_BPCHAR, F_LOWER_TEXT, F_UPPER_TEXT, F_TEXTCAT, F_LEFT, F_RIGHT, F_SPLIT_PART,
	F_BTRIM_TEXT, F_LTRIM_TEXT, F_RTRIM_TEXT,
	F_SUBSTR_TEXT_INT4, F_SUBSTR_TEXT_INT4_INT4, F_SUBSTRING_TEXT_INT4, F_SUBSTRING_TEXT_INT4_INT4,
};
/* clang-format on */

const DeviceFunction *
functions_find(Oid function)
{
	for (size_t i = 0; i < lengthof(functions); i++)
		if (functions[i].oid == function)
			return &functions[i];
	return NULL;
}

const DeviceAggregate *
functions_find_aggregate(Oid aggregate)
{
	for (size_t i = 0; i < lengthof(aggregates); i++)
		if (aggregates[i].oid == aggregate)
			return &aggregates[i];
	return NULL;
}

bool
functions_can_tabulate(Oid function)
{
	for (size_t i = 0; i < lengthof(tabulated); i++)
		if (tabulated[i] == function)
			return true;
	return functions_find(function) != NULL;
}
