/*
 * aggregates.cuh
 *	  The state of aggregates: a few words, each with a way of being combined.
 *
 * A row contributes a state of its own, which is then merged into a register,
 * shared or global one.  All zeros is the state of no rows, so a table is
 * cleared by memset and a word that is zero need not be merged.
 * src/exec/finish.c turns states into SQL values.
 *
 * The generated Output::merge(word) names each word's way:
 */
enum GjMerge : char
{
	GJ_MERGE_ADD = '+',
	GJ_MERGE_ADD_WIDE = 'w', /* the low half of a 128-bit sum */
	GJ_MERGE_HIGH = 'h',	 /* its high half, merged with the low one */
	GJ_MERGE_ADD_FLOAT = 'f',
	GJ_MERGE_MAX = '>'
};

template <class T>
GJ_FN void
gj_count(gj_u64 *state, GjVal<T> a)
{
	state[0] = !a.null;
}

/* PostgreSQL sums the narrow integers in 64 bits, unchecked, as this does. */
GJ_FN void
gj_sum(gj_u64 *state, GjVal<gj_i64> a)
{
	state[0] = a.null ? 0 : a.value;
}

GJ_FN void
gj_sum_wide(gj_u64 *state, GjVal<gj_i64> a)
{
	state[0] = a.null ? 0 : a.value;
	state[1] = a.null ? 0 : a.value >> 63;
}

/*
 * Whether PostgreSQL's running sum (for avg, of squares) overflows depends on
 * the order of the rows.  It cannot while all values are far from the limit.
 */
template <class T>
GJ_FN void
gj_sum_float(GjThread &t, gj_u64 *state, GjVal<T> a)
{
	double limit = sizeof(T) == 4 ? 1e25 : 1e130;

	t.checked(a.value, a.null, fabs((double) a.value) > limit && !gj_is_infinite(a.value));
	state[0] = a.null ? 0 : gj_to_word((double) a.value);
}

/* 1 if all values are -0, which their sum or their group's key then is; 2 if some are not. */
GJ_FN void
gj_zero_sign(gj_u64 *state, GjVal<double> a)
{
	state[0] = a.null ? 0 : gj_to_word(a.value) == GJ_SIGN_BIT ? 1 : 2;
}

template <class T>
GJ_FN void
gj_max(gj_u64 *state, GjVal<T> a)
{
	state[0] = a.null ? 0 : gj_ordered(a.value);
}

template <class T>
GJ_FN void
gj_min(gj_u64 *state, GjVal<T> a)
{
	state[0] = a.null ? 0 : ~gj_ordered(a.value);
}

/* Merges a state into one that no other thread touches. */
template <class Output>
GJ_FN void
gj_merge_private(gj_u64 *into, const gj_u64 *from)
{
	GJ_UNROLL
	for (int i = 0; i < Output::words; i++)
		switch (Output::merge(i))
		{
			case GJ_MERGE_ADD:
			case GJ_MERGE_ADD_WIDE:
				into[i] += from[i];
				break;
			case GJ_MERGE_HIGH:
				into[i] += from[i] + (into[i - (i > 0)] < from[i - (i > 0)]);
				break;
			case GJ_MERGE_ADD_FLOAT:
				into[i] = gj_to_word(gj_from_word<double>(into[i]) + gj_from_word<double>(from[i]));
				break;
			case GJ_MERGE_MAX:
				into[i] = gj_larger(into[i], from[i]);
				break;
		}
}

/* Adds a number of WORDS words, digit by digit.  Carries commute, so no lock is needed. */
template <class Digit, int WORDS>
GJ_FN void
gj_atomic_add_digits(gj_u64 *into, const gj_u64 *from)
{
	constexpr int per_word = 8 / sizeof(Digit);
	bool carry = false;

	GJ_UNROLL
	for (int i = 0; i < WORDS * per_word; i++)
	{
		Digit digit = (Digit) (from[i / per_word] >> i % per_word * 32) + carry;

		/* If adding the carry made the digit 0, the carry goes on. */
		if (digit != 0)
			carry = (Digit) (gj_atomic_add((Digit *) into + i, digit) + digit) < digit;
	}
}

/* Digit is the widest integer that the memory adds natively: shared memory's is 32 bits. */
template <class Output, class Digit>
GJ_FN void
gj_merge_atomic(gj_u64 *into, const gj_u64 *from)
{
	GJ_UNROLL
	for (int i = 0; i < Output::words; i++)
		switch (Output::merge(i))
		{
			case GJ_MERGE_ADD:
				gj_atomic_add_digits<Digit, 1>(into + i, from + i);
				break;
			case GJ_MERGE_ADD_WIDE:
				gj_atomic_add_digits<Digit, 2>(into + i, from + i);
				break;
			case GJ_MERGE_ADD_FLOAT:
				if (from[i] != 0)
					gj_atomic_add((double *) into + i, gj_from_word<double>(from[i]));
				break;
			case GJ_MERGE_MAX:
				if (from[i] > gj_atomic_load(into + i))
					gj_atomic_max(into + i, from[i]);
				break;
		}
}

/* Reading a finished state on the device, for a grouped subquery that feeds a join. */
template <class Cells>
GJ_FN GjVal<gj_i64>
gj_final_count(const Cells &group, int cell)
{
	return {(gj_i64) gj_cell_pair(group, cell), false};
}

template <class Cells>
GJ_FN GjVal<gj_i64>
gj_final_sum(const Cells &group, int cell, int count)
{
	return {(gj_i64) gj_cell_pair(group, cell), gj_cell_pair(group, count) == 0};
}

template <class T, class Cells>
GJ_FN GjVal<T>
gj_final_max(const Cells &group, int cell, int count)
{
	return {gj_from_ordered<T>(gj_cell_pair(group, cell)), gj_cell_pair(group, count) == 0};
}

template <class T, class Cells>
GJ_FN GjVal<T>
gj_final_min(const Cells &group, int cell, int count)
{
	return {gj_from_ordered<T>(~gj_cell_pair(group, cell)), gj_cell_pair(group, count) == 0};
}
