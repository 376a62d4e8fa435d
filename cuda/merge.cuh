/*
 * merge.cuh
 *	  Combining the states of aggregates, word by word.
 *
 * A row contributes a state of its own, which is then merged into a register,
 * shared or global one.  All zeros is the state of no rows, so a table is
 * cleared by memset and a word that is zero need not be merged.  The generated
 * Output::merge(word) gives each word's GjMerge.
 */

/* Into a state that no other thread touches. */
template <class Output>
GJ_FN void
gj_merge_private(gj_u64 *into, const gj_u64 *from)
{
	gj_u128 sum = 0;

	GJ_UNROLL
	for (int i = 0; i < Output::words; i++)
		switch (Output::merge(i))
		{
			case GJ_MERGE_ADD:
			case GJ_MERGE_CARRY:
				sum = (Output::merge(i) == GJ_MERGE_CARRY ? sum >> 64 : 0) + into[i] + from[i];
				into[i] = (gj_u64) sum;
				break;
			case GJ_MERGE_ADD_FLOAT:
				into[i] = gj_to_word(gj_from_word<double>(into[i]) + gj_from_word<double>(from[i]));
				break;
			case GJ_MERGE_MAX:
				into[i] = gj_larger(into[i], from[i]);
				break;
			case GJ_MERGE_OR:
				into[i] |= from[i];
				break;
		}
}

/* Adds a word, digit by digit, and returns the carry.  Carries commute, so no lock is needed. */
template <class Digit>
GJ_FN bool
gj_atomic_add_digits(gj_u64 *into, gj_u64 from, bool carry)
{
	GJ_UNROLL
	for (int i = 0; i < 8 / (int) sizeof(Digit); i++)
	{
		Digit digit = (Digit) (from >> i * 32) + carry;

		/* If adding the carry made the digit 0, the carry goes on. */
		if (digit != 0)
			carry = (Digit) (gj_atomic_add((Digit *) into + i, digit) + digit) < digit;
	}
	return carry;
}

/* Digit is the widest integer that the memory adds natively: shared memory's is 32 bits. */
template <class Output, class Digit>
GJ_FN void
gj_merge_atomic(gj_u64 *into, const gj_u64 *from)
{
	bool carry = false;

	GJ_UNROLL
	for (int i = 0; i < Output::words; i++)
		switch (Output::merge(i))
		{
			case GJ_MERGE_ADD:
			case GJ_MERGE_CARRY:
				carry = gj_atomic_add_digits<Digit>(into + i, from[i],
													carry && Output::merge(i) == GJ_MERGE_CARRY);
				break;
			case GJ_MERGE_ADD_FLOAT:
				if (from[i] != 0)
					gj_atomic_add((double *) into + i, gj_from_word<double>(from[i]));
				break;
			case GJ_MERGE_MAX:
				if (from[i] > gj_atomic_load(into + i))
					gj_atomic_max(into + i, from[i]);
				break;
			case GJ_MERGE_OR:
				if (from[i] & ~gj_atomic_load(into + i))
					gj_atomic_or(into + i, from[i]);
				break;
		}
}
