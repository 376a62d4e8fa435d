/*
 * numeric.cuh
 *	  Arithmetic on numerics, with the same digits and display scale as PostgreSQL's.
 *
 * A GjNumeric is a 128-bit integer mantissa, a scale that says how many of its digits
 * are decimals, and a kind for NaN and the infinities.  A result that needs more than
 * 128 bits or 38 decimals gets the kind GJ_TOO_WIDE, which is a fault.  So does
 * arithmetic with an infinity.
 *
 * Most scales follow from the columns' typmods, and the compiler folds them into
 * constants once these functions are inlined.  To keep that possible, a result's
 * scale must not depend on whether the number is finite.
 */
GJ_TABLE gj_u64 gj_powers_of_ten[20] = {1ull,
										10ull,
										100ull,
										1000ull,
										10000ull,
										100000ull,
										1000000ull,
										10000000ull,
										100000000ull,
										1000000000ull,
										10000000000ull,
										100000000000ull,
										1000000000000ull,
										10000000000000ull,
										100000000000000ull,
										1000000000000000ull,
										10000000000000000ull,
										100000000000000000ull,
										1000000000000000000ull,
										10000000000000000000ull};

/* Returns 10 to the power n, for n from 0 to GJ_MAX_SCALE. */
GJ_FN gj_u128
gj_power_of_ten(int n)
{
	return n < 20 ? gj_powers_of_ten[n] : (gj_u128) gj_powers_of_ten[19] * gj_powers_of_ten[n - 19];
}

GJ_FN int
gj_bit_length(gj_u128 a)
{
	return a >> 64 ? 64 + gj_bit_length((gj_u64) (a >> 64)) : gj_bit_length((gj_u64) a);
}

GJ_FN int
gj_digit_count(gj_u128 a)
{
	int fewest = gj_bit_length(a) * 1233 >> 12; /* 1233 / 4096 is about log10(2) */

	return fewest + (a >= gj_power_of_ten(fewest));
}

GJ_RARE_FN gj_u128
gj_wide_quotient(gj_u128 a, gj_u128 b)
{
	return a / b;
}

/* Divides in 64 bits where both numbers fit, since a division in 128 bits is slow. */
GJ_FN gj_u128
gj_quotient(gj_u128 a, gj_u128 b)
{
	return (a | b) >> 64 ? gj_wide_quotient(a, b) : (gj_u64) a / (gj_u64) b;
}

struct GjProduct
{
	gj_u128 low;
	gj_u128 high;
};

/* Multiplies two 128-bit numbers into 256 bits. */
GJ_FN GjProduct
gj_full_product(gj_u128 a, gj_u128 b)
{
	gj_u128 low = (gj_u128) (gj_u64) a * (gj_u64) b;
	gj_u128 middle = (a >> 64) * (gj_u64) b + (low >> 64);
	gj_u128 other = (b >> 64) * (gj_u64) a + (gj_u64) middle;

	return {other << 64 | (gj_u64) low, (a >> 64) * (b >> 64) + (middle >> 64) + (other >> 64)};
}

GJ_FN gj_i128
gj_mantissa(GjNumeric a)
{
	return (gj_i128) ((gj_u128) a.high << 64 | a.low);
}

GJ_FN gj_u128
gj_magnitude(GjNumeric a)
{
	return a.high < 0 ? -(gj_u128) gj_mantissa(a) : gj_mantissa(a);
}

GJ_FN GjNumeric
gj_numeric(gj_i128 mantissa, int scale, int kind = GJ_FINITE)
{
	if (kind != GJ_FINITE)
		mantissa = 0;
	return {(gj_u64) mantissa, (gj_i64) (mantissa >> 64), gj_smaller(scale, GJ_MAX_SCALE),
			scale > GJ_MAX_SCALE ? GJ_TOO_WIDE : kind};
}

/*
 * Builds a numeric from a magnitude and a sign. -2^127 counts as too wide, so that every
 * mantissa can be negated.
 */
GJ_FN GjNumeric
gj_signed(gj_u128 magnitude, bool negative, int scale)
{
	return gj_numeric(negative ? -magnitude : magnitude, scale,
					  magnitude >> 127 ? GJ_TOO_WIDE : GJ_FINITE);
}

GJ_FN GjVal<GjNumeric>
gj_numeric_result(GjThread &t, GjNumeric a, bool null)
{
	return t.checked(a, null, a.kind == GJ_TOO_WIDE);
}

/* Arithmetic with NaN gives NaN. With an infinity it is a fault, and so is left to PostgreSQL. */
GJ_FN int
gj_kind_of_result(GjNumeric a, GjNumeric b)
{
	return a.kind == GJ_NAN || b.kind == GJ_NAN ? GJ_NAN
		   : a.kind | b.kind					? GJ_TOO_WIDE
												: GJ_FINITE;
}

GJ_RARE_FN GjNumeric
gj_wide_times(GjNumeric a, GjNumeric b)
{
	GjProduct product = gj_full_product(gj_magnitude(a), gj_magnitude(b));

	return gj_signed(product.high ? ~(gj_u128) 0 : product.low, (a.high ^ b.high) < 0, 0);
}

/*
 * Multiplies the mantissas, and labels the product with the given scale.  The result has a's
 * kind, or GJ_TOO_WIDE if it overflows.
 */
GJ_FN GjNumeric
gj_times(GjNumeric a, GjNumeric b, int scale)
{
	GjNumeric product = a.high == (gj_i64) a.low >> 63 && b.high == (gj_i64) b.low >> 63
							? gj_numeric((gj_i128) (gj_i64) a.low * (gj_i64) b.low, 0)
							: gj_wide_times(a, b);

	return gj_numeric(gj_mantissa(product), scale, a.kind | product.kind);
}

/* Appends zeros to a number until it has at least "scale" decimals. */
GJ_FN GjNumeric
gj_padded(GjNumeric a, int scale)
{
	if (scale <= a.scale)
		return a;
	return gj_times(a, gj_numeric(gj_power_of_ten(gj_smaller(scale - a.scale, GJ_MAX_SCALE)), 0),
					scale);
}

GJ_FN int
gj_compare(GjNumeric a, GjNumeric b)
{
	if (a.kind | b.kind)
		return a.kind - b.kind;

	GjNumeric x = gj_padded(a, b.scale);
	GjNumeric y = gj_padded(b, a.scale);

	/*
	 * If padding made one of them overflow, that one is the further from zero, so its sign
	 * decides.
	 */
	if (x.kind | y.kind)
		return (x.kind ? a.high < 0 : b.high >= 0) ? -1 : 1;
	return (gj_mantissa(x) > gj_mantissa(y)) - (gj_mantissa(x) < gj_mantissa(y));
}

GJ_FN bool
gj_equal(GjNumeric a, GjNumeric b)
{
	return gj_compare(a, b) == 0;
}

GJ_FN bool
gj_less(GjNumeric a, GjNumeric b)
{
	return gj_compare(a, b) < 0;
}

GJ_FN GjVal<GjNumeric>
gj_numeric_negate(GjThread &, GjVal<GjNumeric> a)
{
	int kind = a.value.kind;

	return {gj_numeric(-gj_mantissa(a.value), a.value.scale, kind < GJ_NAN ? -kind : kind), a.null};
}

GJ_FN GjVal<GjNumeric>
gj_numeric_abs(GjThread &, GjVal<GjNumeric> a)
{
	return {
		gj_numeric(gj_magnitude(a.value), a.value.scale, gj_larger(a.value.kind, -a.value.kind)),
		a.null};
}

GJ_FN GjVal<GjNumeric>
gj_numeric_sign(GjThread &, GjVal<GjNumeric> a)
{
	int kind = a.value.kind;
	int sign = kind ? kind : (gj_mantissa(a.value) > 0) - (a.value.high < 0);

	return {gj_numeric(sign, 0, kind < GJ_NAN ? GJ_FINITE : kind), a.null};
}

GJ_FN GjVal<GjNumeric>
gj_numeric_add(GjThread &t, GjVal<GjNumeric> a, GjVal<GjNumeric> b)
{
	GjNumeric x = gj_padded(a.value, b.value.scale);
	GjNumeric y = gj_padded(b.value, a.value.scale);
	gj_u128 sum = (gj_u128) gj_mantissa(x) + (gj_u128) gj_mantissa(y);
	gj_i64 high = (gj_i64) (sum >> 64);
	bool overflow = ((high ^ x.high) & (high ^ y.high)) < 0 || sum == (gj_u128) 1 << 127;

	return gj_numeric_result(t,
							 gj_numeric(sum, gj_larger(a.value.scale, b.value.scale),
										overflow ? GJ_TOO_WIDE : gj_kind_of_result(x, y)),
							 a.null || b.null);
}

GJ_FN GjVal<GjNumeric>
gj_numeric_subtract(GjThread &t, GjVal<GjNumeric> a, GjVal<GjNumeric> b)
{
	return gj_numeric_add(t, a, gj_numeric_negate(t, b));
}

GJ_FN GjVal<GjNumeric>
gj_numeric_multiply(GjThread &t, GjVal<GjNumeric> a, GjVal<GjNumeric> b)
{
	a.value.kind = gj_kind_of_result(a.value, b.value);
	return gj_numeric_result(t, gj_times(a.value, b.value, a.value.scale + b.value.scale),
							 a.null || b.null);
}

/*
 * PostgreSQL stores a numeric in groups of four digits, and chooses a quotient's scale by each
 * operand's first group that is not 0.  This is that group, and its power of 10,000.
 */
struct GjLeadingGroup
{
	int weight;
	gj_u32 value;
};

GJ_FN GjLeadingGroup
gj_leading_group(GjNumeric a)
{
	gj_u128 magnitude = gj_magnitude(a);
	int weight = magnitude == 0 ? 0 : (gj_digit_count(magnitude) - 1 - a.scale) >> 2;
	int behind = a.scale + 4 * weight;

	return {weight, (gj_u32) (behind < 0 ? magnitude * gj_powers_of_ten[-behind]
										 : gj_quotient(magnitude, gj_power_of_ten(behind)))};
}

/*
 * Divides, rounding halves away from zero.  The scale is the one that PostgreSQL chooses:
 * enough for 16 significant digits by its estimate, and no less than either operand's.
 */
GJ_RARE_FN GjNumeric
gj_divided(GjNumeric a, GjNumeric b)
{
	GjNumeric too_wide = gj_numeric(0, 0, GJ_TOO_WIDE);
	gj_u128 divisor = gj_magnitude(b);
	int room = GJ_MAX_SCALE - gj_digit_count(divisor);

	if (a.kind | b.kind)
		return gj_numeric(0, 0, gj_kind_of_result(a, b));
	if (divisor == 0 || room <= 0)
		return too_wide;

	GjLeadingGroup x = gj_leading_group(a);
	GjLeadingGroup y = gj_leading_group(b);
	int scale = gj_larger(16 - 4 * (x.weight - y.weight - (x.value <= y.value)),
						  gj_larger(a.scale, b.scale));
	gj_u128 rest = gj_magnitude(a);
	gj_u128 quotient = 0;

	/*
	 * This is long division, which brings down as many zeros at a time as 128 bits have room
	 * for.
	 */
	for (int zeros = scale - a.scale + b.scale; zeros > 0 || rest >= divisor;)
	{
		int step = gj_smaller(zeros, gj_larger(GJ_MAX_SCALE - gj_digit_count(rest), 0));
		GjProduct shifted = gj_full_product(quotient, gj_power_of_ten(step));

		rest *= gj_power_of_ten(step);
		quotient = gj_quotient(rest, divisor);
		rest -= quotient * divisor;
		quotient += shifted.low;
		if (shifted.high || (shifted.low | quotient) >> 127)
			return too_wide;
		zeros -= step;
	}
	return gj_signed(quotient + (2 * rest >= divisor), (a.high ^ b.high) < 0, scale);
}

GJ_FN GjVal<GjNumeric>
gj_numeric_divide(GjThread &t, GjVal<GjNumeric> a, GjVal<GjNumeric> b)
{
	return gj_numeric_result(t, gj_divided(a.value, b.value), a.null || b.null);
}

/* Computes div() if WHOLE is true, and otherwise mod(). */
template <bool WHOLE>
GJ_FN GjVal<GjNumeric>
gj_numeric_divide_whole(GjThread &t, GjVal<GjNumeric> a, GjVal<GjNumeric> b)
{
	GjNumeric x = gj_padded(a.value, b.value.scale);
	GjNumeric y = gj_padded(b.value, a.value.scale);
	gj_u128 quotient = gj_quotient(gj_magnitude(x), gj_larger(gj_magnitude(y), (gj_u128) 1));
	GjNumeric result =
		WHOLE ? gj_signed(quotient, (x.high ^ y.high) < 0, 0)
			  : gj_signed(gj_magnitude(x) - quotient * gj_magnitude(y), x.high < 0, x.scale);
	int kind = gj_kind_of_result(x, y);

	return gj_numeric_result(
		t,
		gj_numeric(gj_mantissa(result), result.scale, kind || gj_magnitude(y) ? kind : GJ_TOO_WIDE),
		a.null || b.null);
}

/*
 * Returns the square root of a * b, rounded to the nearest integer, and finds it bit by bit.  It
 * is nearer to r + 1 than to r if the product exceeds r * (r + 1).
 */
GJ_RARE_FN gj_u128
gj_root_of_product(gj_u128 a, gj_u128 b)
{
	GjProduct square = gj_full_product(a, b);
	auto is_below = [&](GjProduct other)
	{ return other.high != square.high ? other.high < square.high : other.low < square.low; };
	gj_u128 root = 0;

	GJ_LOOP
	for (int bit = (gj_bit_length(a) + gj_bit_length(b)) / 2; bit >= 0; bit--)
		if (gj_u128 trial = root | (gj_u128) 1 << bit; is_below(gj_full_product(trial, trial - 1)))
			root = trial;
	return root;
}

/*
 * Returns a standard deviation, which has as many decimals as the variance that it is the root
 * of.
 */
GJ_FN GjVal<GjNumeric>
gj_numeric_root(GjVal<GjNumeric> a)
{
	if (a.null || a.value.kind)
		return a;
	return {gj_signed(gj_root_of_product(gj_magnitude(a.value), gj_power_of_ten(a.value.scale)),
					  false, a.value.scale),
			false};
}

enum GjRounding
{
	GJ_NEAREST, /* halves away from zero */
	GJ_INWARDS,
	GJ_DOWNWARDS, /* this and the next serve floor() and ceil(), so only 0 decimals */
	GJ_UPWARDS
};

/* Rounds to that many decimals.  A negative number rounds to tens, hundreds and so on. */
GJ_FN GjNumeric
gj_rounded(GjNumeric a, gj_i32 decimals, GjRounding rounding)
{
	if (decimals >= a.scale)
		return gj_padded(a, decimals);
	if (decimals < a.scale - GJ_MAX_SCALE)
		return gj_numeric(0, 0, a.kind);

	gj_u128 unit = gj_power_of_ten(a.scale - decimals);
	gj_u128 units = gj_quotient(gj_magnitude(a), unit);
	gj_u128 rest = gj_magnitude(a) - units * unit;
	bool negative = a.high < 0;

	units += rounding == GJ_NEAREST
				 ? 2 * rest >= unit
				 : rest > 0 && rounding == (negative ? GJ_DOWNWARDS : GJ_UPWARDS);

	GjNumeric result = gj_signed(decimals < 0 ? units * gj_power_of_ten(-decimals) : units,
								 negative, gj_larger(decimals, 0));

	result.kind |= a.kind;
	return result;
}

template <GjRounding ROUNDING>
GJ_FN GjVal<GjNumeric>
gj_numeric_round(GjThread &t, GjVal<GjNumeric> a, GjVal<gj_i32> decimals = {0, false})
{
	return gj_numeric_result(t, gj_rounded(a.value, decimals.value, ROUNDING),
							 a.null || decimals.null);
}

/*
 * Casts to numeric(precision, scale), both of which PostgreSQL packs into the typmod.  A value
 * with too many digits before the point is a fault.
 */
GJ_FN GjVal<GjNumeric>
gj_numeric_fit(GjThread &t, GjVal<GjNumeric> a, GjVal<gj_i32> typmod)
{
	int precision = (typmod.value - 4) >> 16;
	int scale = ((typmod.value - 4 & 0x7ff) ^ 1024) - 1024;

	if (typmod.value < 4)
		return {a.value, a.null || typmod.null};

	GjNumeric result = gj_rounded(a.value, scale, GJ_NEAREST);
	gj_u128 magnitude = gj_magnitude(result);

	return t.checked(
		result, a.null || typmod.null,
		(result.kind != GJ_FINITE && result.kind != GJ_NAN) ||
			(magnitude > 0 && gj_digit_count(magnitude) - result.scale > precision - scale));
}
