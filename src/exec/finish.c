/*
 * finish.c
 *	  From an aggregate's state to its SQL value.
 *
 * cuda/aggregates.cuh makes the states.  Averages of integers are divided by
 * PostgreSQL's own numeric_div(), so that they get its scale.
 */
#include "postgres.h"

#include "utils/fmgrprotos.h"
#include "utils/numeric.h"

#include "exec/finish.h"

#define SIGN_BIT (UINT64CONST(1) << 63)

/* A zero-sign state that has seen only -0. */
#define ALL_NEGATIVE_ZERO 1

static Datum
make_numeric(int64 value)
{
	return NumericGetDatum(int64_to_numeric(value));
}

static Datum
wide_numeric(uint64 low, int64 high)
{
	Datum digit_base;
	Datum sum;

	if (high == (int64) low >> 63)
		return make_numeric((int64) low);

	digit_base = make_numeric(INT64CONST(1) << 32);
	sum = make_numeric(high);
	for (int shift = 32; shift >= 0; shift -= 32)
		sum = DirectFunctionCall2(numeric_add, DirectFunctionCall2(numeric_mul, sum, digit_base),
								  make_numeric((uint32) (low >> shift)));
	return sum;
}

static Datum
make_float(const DeviceType *type, float8 value)
{
	return type->bytes == 4 ? Float4GetDatum((float4) value) : Float8GetDatum(value);
}

/* The inverse of gj_ordered(). */
static Datum
from_ordered(const DeviceType *type, uint64 ordered)
{
	if (type->form != FORM_FLOAT)
		return types_from_word(type, ordered ^ SIGN_BIT);
	return make_float(type, DatumGetFloat8(ordered & SIGN_BIT ? ordered ^ SIGN_BIT : ~ordered));
}

Datum
finish_output(const OutputSpec *output, const DeviceType *type, const uint32 *cells, bool *is_null)
{
	int cell = output->field.cell;
	uint64 word = finish_word(cells, cell);
	uint64 other = finish_word(cells, output->other);

	*is_null = other == 0 && output->kind != OUTPUT_COUNT;
	if (*is_null)
		return 0;

	switch (output->kind)
	{
		case OUTPUT_FLOAT_KEY:
		case OUTPUT_SUM_FLOAT:
			return make_float(type, other == ALL_NEGATIVE_ZERO ? -0.0 : DatumGetFloat8(word));
		case OUTPUT_SUM_WIDE:
			return wide_numeric(word, (int64) finish_word(cells, cell + 2));
		case OUTPUT_AVG:
			return DirectFunctionCall2(numeric_div, make_numeric((int64) word),
									   make_numeric((int64) other));
		case OUTPUT_AVG_WIDE:
			return DirectFunctionCall2(numeric_div,
									   wide_numeric(word, (int64) finish_word(cells, cell + 2)),
									   make_numeric((int64) other));
		case OUTPUT_AVG_FLOAT:
			return Float8GetDatum(DatumGetFloat8(word) / (float8) other);
		case OUTPUT_MIN:
			return from_ordered(type, ~word);
		case OUTPUT_MAX:
			return from_ordered(type, word);
		default:
			return Int64GetDatum((int64) word);
	}
}
