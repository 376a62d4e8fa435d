/*
 * scan.cuh
 *	  The kernels that read a stage's input and start its rows through the pipeline.
 *
 * The launch's rows are cut into tiles, which the blocks take in turn.  With a
 * GJ_LOAD_WIDTH of 4, a thread takes one row at a time and reads each value when
 * an expression needs it.  With 16, it takes a "quad" of four consecutive rows and
 * reads a column's four values at once.  It does so in two rounds: first for the
 * filter's columns, and then, if a row has passed, for those of the next step.
 * If few of a warp's rows are left for the joins, they are deferred (defer.cuh).
 *
 * Columns are numbered in the order of their first use, so the generated GjScan
 * describes those rounds with two counts:
 *
 *	  filter_columns	how many columns the filter reads
 *	  early_columns		the same, plus those of the first join's key, or of the sink
 *						if there is no join
 *	  screens			true if that key is a plain column and the join drops rows
 *						without a match, so that gj_screen() can be used
 */

/*
 * The rows of one span that a block scans, as row numbers in their batch.  Those in the block's
 * tile run from "first" to before "end".  Those in the whole launch run from "floor" to before
 * "limit", which matters for a quad that crosses the tile's edge.
 */
struct GjStretch
{
	gj_u32 columns;
	gj_u32 first;
	gj_u32 end;
	gj_u32 floor;
	gj_u32 limit;
	const gj_u32 *dead; /* as in GjSpan */
};

/* Returns the mask's word for a row.  Without a mask this costs a branch that all threads share. */
GJ_FN gj_u32
gj_dead_word(const GjStretch &stretch, gj_u32 row)
{
	return stretch.dead ? gj_read(stretch.dead + row / 32) : 0;
}

template <class P>
GJ_FN void
gj_scan_rows(GjWorker<P> &t, GjStretch stretch)
{
	GjRow<P::joins> r = {stretch.columns};

	GJ_LOOP
	for (r.row = stretch.first + gj_thread(); r.row < stretch.end; r.row += gj_threads())
		if (!(gj_dead_word(stretch, r.row) >> r.row % 32 & 1) && P::filter(t, r))
		{
			t.rows[0]++;
			gj_probe<P, 0>(t, r);
		}
}

/*
 * Loads the quads of the columns in the bit mask COLUMNS. The recursion issues every fetch
 * before the first decode waits for one, so that their latencies overlap.
 */
template <gj_u32 COLUMNS, int I = 0>
GJ_FN void
gj_load_quads(GjThread &t, const GjColumn *columns, gj_u32 first)
{
	if constexpr (COLUMNS >> I & 1)
	{
		GjColumn column = gj_read_column(columns + I);
		GjStoredQuad stored = gj_fetch_quad(column, first);

		gj_load_quads<COLUMNS, I + 1>(t, columns, first);
		t.quads[I] = gj_decode_quad(column, first, stored);
	}
	else if constexpr (COLUMNS >> I != 0)
		gj_load_quads<COLUMNS, I + 1>(t, columns, first);
}

/*
 * Returns those of the quad's rows, given as a bit mask, whose key is in the first join's
 * bitmap.  It has no branch for a row, so that the four look-ups overlap.
 */
template <class P>
GJ_FN gj_u32
gj_screen(GjWorker<P> &t, GjRow<P::joins> &r, gj_u32 first, gj_u32 rows)
{
	const GjTable &table = t.stage.tables[0];
	gj_u32 found = 0;

	if (!table.bitmap)
		return rows;
	GJ_UNROLL
	for (gj_u32 i = 0; i < GJ_QUAD_ROWS; i++)
	{
		GjKey<1> key;

		r.row = first + i;
		P::template Join<0>::key(t, r, key);

		gj_u64 place = key.words[0] - table.min_key;
		bool within = place < table.size;

		found |= (gj_read(table.bitmap + (within ? (gj_u32) place / 32 : 0)) >> place % 32 & within)
				 << i;
	}
	return rows & found;
}

/*
 * Returns the rows of the quad from "first" on that are alive, and pass the filter and the screen.
 */
template <class P>
GJ_FN gj_u32
gj_select_rows(GjWorker<P> &t, GjRow<P::joins> &r, const GjStretch &stretch, gj_u32 first)
{
	typedef GjRow<P::joins> Row;
	const GjColumn *columns = t.stage.columns + stretch.columns;
	gj_u32 rows = (1u << gj_smaller<gj_u32>(stretch.limit - first, GJ_QUAD_ROWS)) -
				  (1u << (gj_larger(stretch.floor, first) - first));
	gj_u32 dead = gj_dead_word(stretch, first);

	/* The mask is applied after these loads have been issued, so that it overlaps them. */
	gj_load_quads<gj_filter_quads<Row>>(t, columns, first);
	rows &= ~(dead >> first % 32);
	for (gj_u32 i = 0; i < GJ_QUAD_ROWS; i++)
	{
		r.row = first + i;
		if (rows >> i & 1 && !P::filter(t, r))
			rows &= ~(1u << i);
	}
	if (rows == 0)
		return 0;
	t.rows[0] += gj_count_bits(rows);

	gj_load_quads<gj_next_quads<Row>>(t, columns, first);
	if constexpr (GjScan<Row>::screens)
		rows = gj_screen(t, r, first, rows);
	return rows;
}

/* Puts one row's values where expressions look for them.  The compiler drops the unused ones. */
template <gj_u32 COLUMNS, int I = 0>
GJ_FN void
gj_reload_row(GjThread &t, const GjColumn *columns, gj_u32 row)
{
	if constexpr (COLUMNS >> I & 1)
	{
		GjVal<gj_u64> a = gj_decode_row<gj_u64>(gj_read_column(columns + I), row);

		t.quads[I] = {{a.value, a.value, a.value, a.value}, a.null ? ~0u : 0};
	}
	if constexpr (COLUMNS >> I != 0)
		gj_reload_row<COLUMNS, I + 1>(t, columns, row);
}

/*
 * Scans a stretch by quads.  A quad that lies in two tiles is scanned whole by one of them: the
 * tile that has the first of its rows that are in the launch.  The lanes of a warp stay together,
 * and go round once more after their last quad, for the rows that are still deferred.
 */
template <class P>
GJ_FN void
gj_scan_quads(GjWorker<P> &t, GjStretch stretch)
{
	typedef GjRow<P::joins> Row;
	constexpr bool may_defer = P::joins > 0;
	gj_u32 start = stretch.first + (stretch.first == stretch.floor ? 0 : GJ_QUAD_ROWS - 1);
	Row r = {stretch.columns};
	GjDeferredRows deferred;
	bool is_last = false;

	GJ_LOOP
	for (gj_u32 quad = start / GJ_QUAD_ROWS + gj_thread(); !is_last; quad += gj_threads())
	{
		gj_u32 first = quad * GJ_QUAD_ROWS;
		gj_u32 rows = first < stretch.end ? gj_select_rows(t, r, stretch, first) : 0;
		GjWarpPlaces places = may_defer ? gj_count_warp_rows(rows) : GjWarpPlaces();
		bool defers = may_defer && gj_are_few(places);

		is_last = (quad - gj_lane()) * GJ_QUAD_ROWS >= stretch.end;
		if (defers)
			deferred.add(places);

		/* One loop serves both kinds of row, because each call of gj_probe() is inlined. */
		GJ_LOOP
		while (defers ? deferred.take(first, rows, is_last, r.row) : rows != 0)
		{
			if (!defers)
			{
				r.row = first + gj_first_bit(rows);
				rows &= rows - 1;
			}
			else if (r.row != GJ_NONE)
				gj_reload_row<gj_quad_columns<Row>>(t, t.stage.columns + stretch.columns, r.row);
			if (r.row != GJ_NONE)
				gj_probe<P, 0>(t, r);
		}
	}
}

/* Scans the block's tiles.  A tile may cover several spans, which are scanned one by one. */
template <class Worker>
GJ_FN void
gj_scan_tiles(Worker &t)
{
	const GjStage &stage = t.stage;

	for (gj_u64 position = stage.begin + (gj_u64) gj_block() * stage.tile_rows;
		 position < stage.end && !gj_warp_any(t.poll());
		 position += (gj_u64) (gj_blocks() - 1) * stage.tile_rows)
	{
		gj_u64 end = gj_smaller(position + stage.tile_rows, stage.end);
		const GjSpan *span =
			stage.spans + gj_bisect(stage.nspans, [&](gj_u32 i)
									{ return gj_read(&stage.spans[i].position) <= position; });

		for (; position < end; span++)
		{
			gj_u64 next = gj_smaller(end, span[1].position);
			auto row = [&](gj_u64 at) { return span->row + (gj_u32) (at - span->position); };
			GjStretch stretch = {span->columns,
								 row(position),
								 row(next),
								 row(gj_larger(span->position, stage.begin)),
								 row(gj_smaller(span[1].position, stage.end)),
								 span->dead};

			if constexpr (GJ_LOAD_WIDTH == 16)
				gj_scan_quads(t, stretch);
			else
				gj_scan_rows(t, stretch);
			position = next;
		}
	}
}

template <class P>
GJ_FN void
gj_run_scan(const GjStage &stage)
{
	GjWorker<P> t(stage);

	gj_scan_tiles(t);
	t.finish();
}

/*
 * Emits the inner rows that a right or full join, or a right semi or anti join, still owes.
 * The service launches this once every outer row has probed that join.  The recursion turns the
 * argument "join" into the template's constant K.
 */
template <class P, int K = 0>
GJ_FN void
gj_run_inner_rows(const GjStage &stage, gj_u32 join)
{
	if constexpr (K < P::joins)
	{
		typedef typename P::template Join<K> Join;

		if (join != K)
			return gj_run_inner_rows<P, K + 1>(stage, join);
		if constexpr (GJ_JOIN_TRACKS_INNER(Join::kind))
		{
			GjWorker<P> t(stage);
			GjRow<P::joins> r = {0, 0, K + 1};

			for (gj_u64 row = stage.begin + gj_grid_thread(); row < stage.end && !t.tick();
				 row += gj_grid_threads())
				if (stage.tables[K].matched[row] == (Join::kind == GJ_JOIN_RIGHT_SEMI))
				{
					r.inner[K] = (gj_u32) row;
					gj_emit<P, K>(t, r);
				}
			t.finish();
		}
	}
}

/* The generated source ends with this macro.  A child program takes it from fanout.cuh instead. */
#ifndef GJ_CHILD_JOIN
#define GJ_DEFINE_KERNELS(P)                                                                       \
	GJ_KERNEL(gj_scan, GjStage)                                                                    \
	{                                                                                              \
		gj_run_scan<P>(params);                                                                    \
	}                                                                                              \
	GJ_KERNEL(gj_inner_rows, GjStage)                                                              \
	{                                                                                              \
		gj_run_inner_rows<P>(params, arg);                                                         \
	}
#endif
