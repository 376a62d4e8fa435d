/*
 * window.cuh
 *	  The kernels that compute one window function for all sorted rows, into a field of each.
 *
 * No thread's work grows with the length of a frame, beyond its logarithm:
 *
 * - A count or an exact sum is the difference of two running totals.  Each 32-bit cell of the
 *	 values has a 64-bit total of its own, so that one plain prefix sum serves any width.
 * - A minimum or a maximum comes from a segment tree, whose nodes name the row that wins.  Node k
 *	 has the children 2k and 2k + 1, and the nodes from "nrows" on are the rows themselves.
 *	 So does a mode, and a similar tree serves bit_and and bit_or.
 * - A sum of floats comes from a tree too, or is added up over a frame that is known to be short.
 */
GJ_FN void
gj_window_fault(const GjWindow &w)
{
	gj_atomic_max(&w.control->status, (gj_u32) GJ_ARITHMETIC);
}

GJ_FN void
gj_put_null(const GjWindow &w, gj_u32 row)
{
	gj_atomic_or(gj_window_cells(w, row, w.call.result.flags), 1u << w.call.result.bit);
}

template <class T>
GJ_FN void
gj_put_result(const GjWindow &w, gj_u32 row, T value)
{
	gj_u32 *cells = gj_window_cells(w, row, w.call.result.cell);

	GJ_UNROLL
	for (int i = 0; i < (int) sizeof(T) / 4; i++)
		if (i < GJ_SORT_CELLS(w.call.result.form))
			cells[i] = (gj_u32) (gj_word_of(value, i / 2) >> i % 2 * 32);
}

/* Makes a field of row "from" the result, which is null if that row is GJ_NONE. */
GJ_FN void
gj_copy_result(const GjWindow &w, gj_u32 row, gj_u32 from, const GjWindowField &field)
{
	if (from == GJ_NONE || !field.exists || gj_window_is_null(w, from, field))
		return gj_put_null(w, row);
	for (int i = 0; i < GJ_SORT_CELLS(field.form); i++)
		gj_window_cells(w, row, w.call.result.cell)[i] = gj_window_cells(w, from, field.cell)[i];
}

/* The first buckets have one row more than the others. */
GJ_FN gj_i32
gj_bucket(gj_u32 place, gj_u32 rows, gj_u32 buckets)
{
	gj_u32 size = rows / buckets;
	gj_u32 larger = rows % buckets;

	return 1 + (place < larger * (size + 1) ? place / (size + 1) : (place - larger) / size);
}

/* Returns the frame's row with that number from 1, or without a number its last; else GJ_NONE. */
GJ_FN gj_u32
gj_frame_row(const GjWindow &w, gj_u32 row, gj_i64 number)
{
	bool wants_last = number == 0;
	gj_u32 found = GJ_NONE;

	gj_visit_frame(w, row,
				   [&](GjRowRange part)
				   {
					   if (wants_last)
						   found = part.end - 1;
					   else if (number > 0 && number <= part.size())
						   found = part.start + (gj_u32) number - 1;
					   number -= part.size();
				   });
	return found;
}

GJ_FN void
gj_put_by_place(const GjWindow &w, gj_u32 row, gj_i64 number)
{
	const GjWindowCall &call = w.call;
	GjRowRange partition = gj_partition_of(w, row);
	gj_i64 other = call.function == GJ_WINDOW_LAG ? row - number : row + number;

	switch (call.function)
	{
		case GJ_WINDOW_ROW_NUMBER:
			return gj_put_result<gj_i64>(w, row, row - partition.start + 1);
		case GJ_WINDOW_RANK:
			return gj_put_result<gj_i64>(w, row, gj_peers_of(w, row).start - partition.start + 1);
		case GJ_WINDOW_DENSE_RANK:
			return gj_put_result<gj_i64>(
				w, row, gj_group_number(w, row) - gj_group_number(w, partition.start) + 1);
		case GJ_WINDOW_PERCENT_RANK:
			return gj_put_result(w, row,
								 (double) (gj_peers_of(w, row).start - partition.start) /
									 gj_larger(partition.size() - 1, 1u));
		case GJ_WINDOW_CUME_DIST:
			return gj_put_result(
				w, row, (double) (gj_peers_of(w, row).end - partition.start) / partition.size());
		case GJ_WINDOW_LAG:
		case GJ_WINDOW_LEAD:
			if (other < partition.start || other >= partition.end)
				return gj_copy_result(w, row, row, call.otherwise);
			return gj_copy_result(w, row, (gj_u32) other, call.value);
		default:
			if (number <= 0)
				return gj_window_fault(w);
			if (call.function == GJ_WINDOW_NTILE)
				return gj_put_result(
					w, row, gj_bucket(row - partition.start, partition.size(), (gj_u32) number));
			return gj_copy_result(
				w, row, gj_frame_row(w, row, call.function == GJ_WINDOW_LAST_VALUE ? 0 : number),
				call.value);
	}
}

/* For the functions before GJ_WINDOW_MIN. */
GJ_KERNEL(gj_window_place, GjWindow)
{
	const GjWindowField &number = params.call.number;

	GJ_FOR_EACH(row, 0, params.nrows)
	{
		bool is_given = number.exists;

		if (is_given && gj_window_is_null(params, row, number))
			gj_put_null(params, row);
		else
			gj_put_by_place(params, row,
							is_given ? gj_window_value<gj_i32>(params, row, number) : 1);
	}
}

/*
 * A segment tree of the rows that have the least or the greatest "order", which GJ_NONE never
 * has.
 */
struct GjWinners
{
	typedef gj_u32 Node;

	GJ_FN static Node
	nothing()
	{
		return GJ_NONE;
	}

	GJ_FN static Node
	leaf(const GjWindow &w, gj_u32 row)
	{
		return gj_window_is_null(w, row, w.call.value) ? GJ_NONE : row;
	}

	GJ_FN static Node
	more_frequent(const GjWindow &w, Node earlier, Node later)
	{
		return gj_peers_of(w, later).size() > gj_peers_of(w, earlier).size() ? later : earlier;
	}

	/* Of equal values, such as 1.0 and 1.00, PostgreSQL keeps the later. */
	GJ_FN static Node
	combine(const GjWindow &w, Node a, Node b)
	{
		if (a == GJ_NONE || b == GJ_NONE)
			return gj_smaller(a, b);
		if (w.call.function == GJ_WINDOW_MODE)
			return more_frequent(w, gj_smaller(a, b), gj_larger(a, b));

		int order = gj_window_compare(w, a, w.call.order, b, w.call.order);

		return order == 0										   ? gj_larger(a, b)
			   : (order < 0) == (w.call.function == GJ_WINDOW_MIN) ? a
																   : b;
	}
};

/* A segment tree of sums of floats.  Adding -0 changes no value, not even the sign of a zero. */
struct GjFloatSums
{
	typedef double Node;

	GJ_FN static Node
	nothing()
	{
		return gj_from_word<double>(GJ_SIGN_BIT);
	}

	GJ_FN static Node
	leaf(const GjWindow &w, gj_u32 row)
	{
		const GjWindowField &value = w.call.value;

		return gj_window_is_null(w, row, value) ? nothing()
			   : value.form == GJ_SORT_REAL		? gj_window_value<float>(w, row, value)
												: gj_window_value<double>(w, row, value);
	}

	GJ_FN static Node
	combine(const GjWindow &, Node a, Node b)
	{
		return a + b;
	}
};

/* A segment tree of the bits that any value has, or for bit_and that any value lacks. */
struct GjBits
{
	typedef gj_u64 Node;

	GJ_FN static Node
	nothing()
	{
		return 0;
	}

	GJ_FN static Node
	flipped(const GjWindow &w, Node bits)
	{
		return w.call.function == GJ_WINDOW_BIT_AND ? ~bits : bits;
	}

	GJ_FN static Node
	leaf(const GjWindow &w, gj_u32 row)
	{
		const GjWindowField &value = w.call.value;

		if (gj_window_is_null(w, row, value))
			return nothing();
		return flipped(w, value.form == GJ_SORT_INT64 ? gj_window_value<gj_i64>(w, row, value)
													  : gj_window_value<gj_i32>(w, row, value));
	}

	GJ_FN static Node
	combine(const GjWindow &, Node a, Node b)
	{
		return a | b;
	}
};

template <class Tree>
GJ_FN typename Tree::Node
gj_tree_node(const GjWindow &w, gj_u32 node)
{
	return node >= w.nrows ? Tree::leaf(w, node - w.nrows)
						   : ((const typename Tree::Node *) w.tree)[node];
}

/* Makes the level of inner nodes that starts at "first", a power of two, from the level below. */
template <class Tree>
GJ_FN void
gj_tree_build(const GjWindow &w, gj_u32 first)
{
	GJ_FOR_EACH(node, first, gj_smaller(2 * first, w.nrows))
	((typename Tree::Node *) w.tree)[node] =
		Tree::combine(w, gj_tree_node<Tree>(w, 2 * node), gj_tree_node<Tree>(w, 2 * node + 1));
}

template <class Tree>
GJ_FN typename Tree::Node
gj_tree_over_frame(const GjWindow &w, gj_u32 row)
{
	typename Tree::Node result = Tree::nothing();

	gj_visit_frame(w, row,
				   [&](GjRowRange part)
				   {
					   gj_u32 start = part.start + w.nrows;
					   gj_u32 end = part.end + w.nrows;

					   for (; start < end; start /= 2, end /= 2)
					   {
						   if (start % 2 == 1)
							   result = Tree::combine(w, result, gj_tree_node<Tree>(w, start++));
						   if (end % 2 == 1)
							   result = Tree::combine(w, result, gj_tree_node<Tree>(w, --end));
					   }
				   });
	return result;
}

GJ_KERNEL(gj_window_winners, GjWindow)
{
	gj_tree_build<GjWinners>(params, arg);
}

GJ_KERNEL(gj_window_float_sums, GjWindow)
{
	gj_tree_build<GjFloatSums>(params, arg);
}

GJ_KERNEL(gj_window_bits, GjWindow)
{
	gj_tree_build<GjBits>(params, arg);
}

/* For min, max and mode. */
GJ_KERNEL(gj_window_extreme, GjWindow)
{
	GJ_FOR_EACH(row, 0, params.nrows)
	gj_copy_result(params, row, gj_tree_over_frame<GjWinners>(params, row), params.call.value);
}

/* The functions on intervals take a thread, though they use nothing of it but its fault. */
GJ_TABLE GjStage gj_no_stage = {};

/* Puts the value at that share of the way from a row's to the next row's. */
GJ_FN void
gj_put_between(const GjWindow &w, gj_u32 row, gj_u32 lower, double share)
{
	if (w.call.value.form == GJ_SORT_DOUBLE)
	{
		double low = gj_window_value<double>(w, lower, w.call.value);
		double high = gj_window_value<double>(w, lower + 1, w.call.value);

		return gj_put_result(w, row, low + share * (high - low));
	}

	GjThread t(gj_no_stage);
	GjVal<GjInterval> low = {gj_window_value<GjInterval>(w, lower, w.call.value), false};
	GjVal<GjInterval> high = {gj_window_value<GjInterval>(w, lower + 1, w.call.value), false};
	GjVal<GjInterval> step =
		gj_interval_scale<false>(t, gj_interval_add<-1>(t, high, low), {share, false});

	gj_put_result(w, row, gj_interval_add<1>(t, step, low).value);
	if (t.fault)
		gj_window_fault(w);
}

GJ_FN void
gj_put_percentile(const GjWindow &w, gj_u32 row, double fraction)
{
	GjRowRange values = gj_partition_of(w, row);

	if (gj_window_is_null(w, values.end - 1, w.call.value))
		values.end = gj_peers_of(w, values.end - 1).start;
	if (!(fraction >= 0 && fraction <= 1))
		return gj_window_fault(w);
	if (values.size() == 0)
		return gj_put_null(w, row);

	double place = w.call.function == GJ_WINDOW_PERCENTILE_CONT
					   ? fraction * (values.size() - 1)
					   : gj_larger(ceil(fraction * values.size()), 1.0) - 1;

	if (place == floor(place))
		gj_copy_result(w, row, values.start + (gj_u32) place, w.call.value);
	else
		gj_put_between(w, row, values.start + (gj_u32) place, place - floor(place));
}

GJ_KERNEL(gj_window_percentile, GjWindow)
{
	GJ_FOR_EACH(row, 0, params.nrows)
	{
		if (gj_window_is_null(params, row, params.call.number))
			gj_put_null(params, row);
		else
			gj_put_percentile(params, row,
							  gj_window_value<double>(params, row, params.call.number));
	}
}

/*
 * Numerics of any scale are summed at the largest scale of all rows.  For them "order" is the
 * scale, so that the tree has it at its root.
 */
GJ_FN int
gj_summed_scale(const GjWindow &w)
{
	if (w.call.value.form != GJ_SORT_NUMERIC)
		return gj_larger(w.call.scale, 0);

	gj_u32 row = gj_tree_node<GjWinners>(w, 1);

	return row == GJ_NONE ? 0 : gj_window_value<gj_i32>(w, row, w.call.order);
}

/* What one row, or a frame, adds to each running total. */
struct GjSumParts
{
	gj_u64 counts; /* of NaNs above that of all values */
	gj_i64 cells[GJ_NUMERIC_SCALE_CELL];
};

/* Of the "count" cells of a signed integer, only the highest has a sign. */
GJ_FN GjSumParts
gj_integer_parts(gj_i128 value, int count)
{
	GjSumParts parts = {1, {}};

	GJ_UNROLL
	for (int i = 0; i < GJ_NUMERIC_SCALE_CELL; i++)
		parts.cells[i] = i == count - 1 ? (gj_i64) (gj_i32) (value >> 32 * i)
										: (gj_i64) (gj_u32) (value >> 32 * i);
	return parts;
}

GJ_FN GjSumParts
gj_unusual_parts(const GjWindow &w, int kind)
{
	if (kind != GJ_NAN)
		gj_window_fault(w);
	return {1ull << 32 | 1, {}};
}

GJ_FN GjSumParts
gj_parts_of_value(const GjWindow &w, gj_u32 row)
{
	const GjWindowField &field = w.call.value;

	if (w.call.function < GJ_WINDOW_SUM)
		return {1, {}};
	if (field.form == GJ_SORT_INT32)
		return gj_integer_parts(gj_window_value<gj_i32>(w, row, field), 1);
	if (field.form == GJ_SORT_INT64)
	{
		gj_i64 word = gj_window_value<gj_i64>(w, row, field);
		int kind = w.call.scale >= 0 ? GJ_DECIMAL_KIND(word) : GJ_FINITE;

		return kind != GJ_FINITE ? gj_unusual_parts(w, kind) : gj_integer_parts(word, 2);
	}
	if (field.form == GJ_SORT_NUMERIC)
	{
		GjNumeric value = gj_window_value<GjNumeric>(w, row, field);

		if (value.kind == GJ_FINITE)
			value = gj_padded(value, gj_summed_scale(w));
		return value.kind != GJ_FINITE ? gj_unusual_parts(w, value.kind)
									   : gj_integer_parts(gj_mantissa(value), 4);
	}
	if (field.form == GJ_SORT_INTERVAL)
	{
		GjInterval value = gj_window_value<GjInterval>(w, row, field);

		if (gj_may_be_infinite(value))
			gj_window_fault(w);
		return {1, {(gj_u32) value.time, value.time >> 32, value.days, value.months}};
	}

	/* Below these limits, no sum of floats or of their squares makes PostgreSQL raise an error. */
	double value = GjFloatSums::leaf(w, row);

	if (fabs(value) > (field.form == GJ_SORT_REAL ? 1e25 : 1e130) && !gj_is_infinite(value))
		gj_window_fault(w);
	return {1, {}};
}

/*
 * Writes what each row adds to the totals.  One prefix sum then runs through all the parts, since
 * whatever an earlier part adds to a later one's totals drops out of their differences.
 */
GJ_KERNEL(gj_window_terms, GjWindow)
{
	GJ_FOR_EACH(row, 0, params.nrows)
	{
		GjSumParts parts = gj_window_is_null(params, row, params.call.value)
							   ? GjSumParts{}
							   : gj_parts_of_value(params, row);

		if (row == 0)
			params.totals[0] = 0;
		params.totals[1 + row] = parts.counts;
		GJ_UNROLL
		for (int i = 0; i < GJ_NUMERIC_SCALE_CELL; i++)
			if (1 + i < GJ_SUM_PARTS(params.call))
				params.totals[1 + (1ull + i) * params.nrows + row] = parts.cells[i];
	}
}

GJ_FN GjSumParts
gj_parts_of_frame(const GjWindow &w, gj_u32 row)
{
	GjSumParts parts = {};

	gj_visit_frame(w, row,
				   [&](GjRowRange part)
				   {
					   parts.counts += w.totals[part.end] - w.totals[part.start];
					   GJ_UNROLL
					   for (int i = 0; i < GJ_NUMERIC_SCALE_CELL; i++)
					   {
						   gj_u64 first = (1ull + i) * w.nrows;

						   if (1 + i < GJ_SUM_PARTS(w.call))
							   parts.cells[i] += (gj_i64) (w.totals[first + part.end] -
														   w.totals[first + part.start]);
					   }
				   });
	return parts;
}

/* A numeric sum has as many decimals as the value in the frame that has the most. */
GJ_FN void
gj_put_numeric_sum(const GjWindow &w, gj_u32 row, const GjSumParts &parts)
{
	gj_i128 low = parts.cells[0] + parts.cells[1] * ((gj_i128) 1 << 32);
	gj_i128 high = (low >> 64) + parts.cells[2] + parts.cells[3] * ((gj_i128) 1 << 32);
	gj_u128 mantissa = (gj_u128) high << 64 | (gj_u64) low;
	gj_u128 magnitude = high < 0 ? -mantissa : mantissa;
	int scale = gj_summed_scale(w);
	int zeros = 0;

	if (parts.counts >> 32 != 0)
		return gj_put_result(w, row, gj_numeric(0, 0, GJ_NAN));
	if (high != (gj_i64) high || magnitude >> 127)
		return gj_window_fault(w);
	if (w.call.value.form == GJ_SORT_NUMERIC)
		zeros =
			scale - gj_window_value<gj_i32>(w, gj_tree_over_frame<GjWinners>(w, row), w.call.order);
	if (zeros > 0)
		magnitude = gj_quotient(magnitude, gj_power_of_ten(gj_smaller(zeros, GJ_MAX_SCALE)));
	gj_put_result(w, row, gj_signed(magnitude, high < 0, scale - zeros));
}

GJ_FN void
gj_put_interval_sum(const GjWindow &w, gj_u32 row, const GjSumParts &parts)
{
	gj_i128 time = parts.cells[0] + parts.cells[1] * ((gj_i128) 1 << 32);
	GjInterval sum = {(gj_i64) time, (gj_i32) parts.cells[2], (gj_i32) parts.cells[3]};

	if (sum.time != time || sum.days != parts.cells[2] || sum.months != parts.cells[3] ||
		gj_may_be_infinite(sum))
		gj_window_fault(w);
	gj_put_result(w, row, sum);
}

template <class T>
GJ_FN T
gj_float_sum(const GjWindow &w, gj_u32 row)
{
	T sum = (T) GjFloatSums::nothing();

	if (w.call.function == GJ_WINDOW_SUM)
		return (T) gj_tree_over_frame<GjFloatSums>(w, row);
	gj_visit_frame(w, row,
				   [&](GjRowRange part)
				   {
					   if (part.size() > GJ_SHORT_FRAME_ROWS)
						   return gj_window_fault(w);
					   for (gj_u32 other = part.start; other < part.end; other++)
						   sum += (T) GjFloatSums::leaf(w, other);
				   });
	return sum;
}

/* For the functions from GJ_WINDOW_COUNT on.  A count of rows has no value, and needs no totals. */
GJ_KERNEL(gj_window_sum, GjWindow)
{
	gj_u32 form = params.call.value.form;

	GJ_FOR_EACH(row, 0, params.nrows)
	{
		GjSumParts parts = {};

		if (!params.call.value.exists)
			gj_visit_frame(params, row, [&](GjRowRange part) { parts.counts += part.size(); });
		else
			parts = gj_parts_of_frame(params, row);

		if (params.call.function == GJ_WINDOW_COUNT)
			gj_put_result(params, row, parts.counts);
		else if (parts.counts == 0)
			gj_put_null(params, row);
		else if (params.call.function < GJ_WINDOW_SUM)
			gj_put_result(params, row,
						  GjBits::flipped(params, gj_tree_over_frame<GjBits>(params, row)));
		else if (form == GJ_SORT_INT32)
			gj_put_result(params, row, parts.cells[0]);
		else if (form == GJ_SORT_REAL)
			gj_put_result(params, row, gj_float_sum<float>(params, row));
		else if (form == GJ_SORT_DOUBLE)
			gj_put_result(params, row, gj_float_sum<double>(params, row));
		else if (form == GJ_SORT_INTERVAL)
			gj_put_interval_sum(params, row, parts);
		else
			gj_put_numeric_sum(params, row, parts);
	}
}
