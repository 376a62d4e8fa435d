/*
 * table.cuh
 *	  Finds a key in a join's inner side, by the index that index.cuh has built.
 *
 * A single key whose values lie close together is looked up in a bitmap, which
 * mostly stays in cache, and then in an array.  Other keys are in a hash table
 * with linear probing.  Rows with equal keys are stored together, so either way
 * the answer is a "run" of consecutive rows.
 *
 * A "Key" is a GjKey, or the interpreter's key with the same members.
 */

/* A null key counts as having the hash 0, so that exactly one pass handles its row. */
template <class Key>
GJ_FN bool
gj_key_in_pass(const Key &key, GjPass pass)
{
	return pass.mask == 0 || gj_in_pass(pass, key.nulls ? 0 : gj_hash(key.words, key.count));
}

template <int KEYS>
struct GjKey
{
	static constexpr int count = KEYS;

	gj_u64 words[KEYS > 0 ? KEYS : 1] = {};
	gj_u32 nulls = 0; /* a bit for each word; a key with a null matches nothing */

	template <class T>
	GJ_FN void
	set(int key, GjVal<T> a)
	{
		GJ_UNROLL
		for (int i = 0; i < gj_words<T>; i++)
		{
			words[key + i] = a.null ? 0 : gj_key_word(a.value, i);
			nulls |= (gj_u32) a.null << (key + i);
		}
	}

	/*
	 * Sets a key of IS NOT DISTINCT FROM. Its null flag becomes one more word, so null matches
	 * null.
	 */
	template <class T>
	GJ_FN void
	set_nullable(int key, GjVal<T> a)
	{
		set(key, GjVal<T>(a.null ? T() : a.value, false));
		words[key + gj_words<T>] = a.null;
	}

	GJ_FN bool
	in_pass(GjPass pass) const
	{
		return gj_key_in_pass(*this, pass);
	}
};

struct GjMatches
{
	gj_u32 first;
	gj_u32 count;
};

/* Reads a run with one load.  GjRun.first counts from 1, so an empty slot gives GJ_NONE. */
GJ_FN GjMatches
gj_run_matches(const GjTable &table, const GjRun *run)
{
	gj_u64 both = gj_read((const gj_u64 *) run);

	return {(gj_u32) both - 1, table.has_duplicates ? (gj_u32) (both >> 32) : 1};
}

/*
 * Returns whether any inner row has the key, and sets "matches" to them.  Without keys, all
 * match.
 */
template <class Key>
GJ_FN bool
gj_find(const GjTable &table, const Key &key, GjMatches &matches)
{
	if (key.count == 0)
	{
		matches = {0, table.nrows};
		return table.nrows > 0;
	}
	if (key.nulls)
		return false;
	if (key.count == 1 && table.bitmap)
	{
		gj_u64 place = key.words[0] - table.min_key;

		if (place >= table.size || !(gj_read(table.bitmap + (gj_u32) place / 32) >> place % 32 & 1))
			return false;
		matches = gj_run_matches(table, (const GjRun *) table.index + (gj_u32) place);
		return true;
	}

	gj_u64 hash = gj_hash(key.words, key.count);

	GJ_LOOP
	for (gj_u32 place = (gj_u32) hash;; place++)
	{
		const GjSlot *slot = (const GjSlot *) table.index + (place & (gj_u32) (table.size - 1));
		bool same = gj_read(&slot->tag) == (key.count == 1 ? key.words[0] : hash);

		matches = gj_run_matches(table, &slot->run);
		if (matches.first == GJ_NONE)
			return false;
		if (key.count > 1)
		{
			GJ_UNROLL
			for (int i = 0; i < key.count; i++)
				same =
					same && gj_cell_pair(gj_table_row(table, matches.first), 2 * i) == key.words[i];
		}
		if (same)
			return true;
	}
}

/*
 * Evaluates "(keys) IN (subquery)", unless the subquery is empty.  Without an exact
 * match, the result is null if some row differs from the keys only where one of the two is
 * null, and otherwise false.  For several keys that takes a search of all rows, as it does in
 * PostgreSQL. Bit i + 1 of a row's flags says that its key i is null.
 */
template <class Key>
GJ_FN GjBool
gj_search_set(GjThread &t, const GjTable &table, const Key &key)
{
	GjMatches matches;

	if (!key.in_pass(table.pass))
		return gj_null<bool>();
	if (gj_find(table, key, matches))
		return gj_bool(true);
	if (!key.nulls && !table.has_nulls)
		return gj_bool(false);
	if (key.count == 1)
		return gj_null<bool>();

	for (gj_u32 row = 0; row < table.nrows && !t.tick(); row++)
	{
		GjCells cells = gj_table_row(table, row);
		gj_u32 unknown = key.nulls | cells[2 * key.count] >> 1;
		bool possible = true;

		GJ_UNROLL
		for (int i = 0; i < key.count; i++)
			possible = possible && (unknown >> i & 1 || gj_cell_pair(cells, 2 * i) == key.words[i]);
		if (possible)
			return gj_null<bool>();
	}
	return gj_bool(false);
}

/* For an empty subquery PostgreSQL does not evaluate the keys, so they must not raise a fault. */
GJ_FN bool
gj_set_is_empty(const GjTable &table)
{
	return table.nrows == 0 && table.pass.mask == 0;
}

/* The callback "fill" computes the keys. */
template <int KEYS, class Fill>
GJ_FN GjBool
gj_in_set(GjThread &t, int join, Fill fill)
{
	const GjTable &table = t.stage.tables[join];
	GjKey<KEYS> key;

	if (gj_set_is_empty(table))
		return gj_bool(false);
	fill(key);
	return gj_search_set(t, table, key);
}

/* Do the keys belong to the part of the table that is built? */
template <int KEYS, class Fill>
GJ_FN GjBool
gj_table_has_pass(GjThread &t, int join, Fill fill)
{
	GjKey<KEYS> key;

	fill(key);
	return gj_bool(key.in_pass(t.stage.tables[join].pass));
}

/* Returns the row that has the key, or GJ_NONE.  Two such rows are a fault. */
template <class Key>
GJ_FN gj_u32
gj_find_only_row(GjThread &t, const GjTable &table, const Key &key)
{
	GjMatches matches;

	if (!gj_find(table, key, matches))
		return GJ_NONE;
	return t.checked(matches.first, false, matches.count > 1).value;
}

template <class T>
GJ_FN GjVal<T>
gj_scalar_field(const GjTable &table, gj_u32 row, int cell, int flags, int bit)
{
	return row == GJ_NONE ? gj_null<T>() : gj_field<T>(gj_table_row(table, row), cell, flags, bit);
}

/* The value of a scalar subquery.  "fill" computes the keys, which only a correlated one has. */
template <class T, int KEYS, class Fill>
GJ_FN GjVal<T>
gj_scalar(GjThread &t, int join, int cell, int flags, int bit, Fill fill)
{
	const GjTable &table = t.stage.tables[join];
	GjKey<KEYS> key;

	fill(key);
	return gj_scalar_field<T>(table, gj_find_only_row(t, table, key), cell, flags, bit);
}
