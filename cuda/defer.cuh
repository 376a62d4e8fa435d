/*
 * defer.cuh
 *	  Collects the few rows that a warp's filters have left, so that all its lanes have work.
 *
 * A warp takes as long for one row as for one in each lane.  After a selective filter
 * it would go through the joins and the sink for every quad, with most lanes idle.
 * So those rows are "deferred": their numbers wait in shared memory until there are
 * enough.  The interpreter has a longer list of its own, since its lanes take four rows.
 */

/* Where a lane's rows come among those of its warp, in the order of the table. */
struct GjWarpPlaces
{
	gj_u32 before;
	gj_u32 total;
};

/* "rows" is a bit mask of a quad.  The whole warp must call this. */
GJ_FN GjWarpPlaces
gj_count_warp_rows(gj_u32 rows)
{
	GjWarpPlaces places = {};

	GJ_UNROLL
	for (int i = 0; i < GJ_QUAD_ROWS; i++)
	{
		gj_u32 lanes = gj_lanes_where(rows >> i & 1);

		places.before += gj_count_bits(lanes & ((1u << gj_lane()) - 1));
		places.total += gj_count_bits(lanes);
	}
	return places;
}

/* Rows are deferred if under half of a warp's are left. */
GJ_FN bool
gj_are_few(GjWarpPlaces places)
{
	return places.total < GJ_LANES * GJ_QUAD_ROWS / 2;
}

/*
 * A compiled kernel's deferred rows, of one warp.  Those that do not fit on the list yet stay in
 * their lane's bit mask, so the list needs just one cell for each thread.
 */
struct GjDeferredRows
{
	gj_u32 count = 0; /* on the list and in the masks; the same in all lanes */
	gj_u32 place = 0; /* of the first row in this lane's mask */

	GJ_FN void
	add(GjWarpPlaces places)
	{
		place = count + places.before;
		count += places.total;
	}

	/*
	 * Moves rows of the quad from "first" on to the list.  If that is full, or "is_last" and it is
	 * not empty, sets "row" to this lane's row or GJ_NONE, and returns true.
	 */
	GJ_FN bool
	take(gj_u32 first, gj_u32 &rows, bool is_last, gj_u32 &row)
	{
		GJ_SHARED gj_u32 lists[GJ_MAX_BLOCK_THREADS];

		GJ_LOOP
		for (; rows != 0 && place < GJ_LANES; rows &= rows - 1)
			lists[gj_thread() - gj_lane() + place++] = first + gj_first_bit(rows);
		if (count < (is_last ? 1 : GJ_LANES))
			return false;

		gj_warp_barrier();
		row = gj_lane() < count ? lists[gj_thread()] : GJ_NONE;
		gj_warp_barrier();
		count -= gj_smaller(count, GJ_LANES);
		place -= GJ_LANES;
		return true;
	}
};
