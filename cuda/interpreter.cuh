/*
 * interpreter.cuh
 *	  The kernel that runs any stage from its bytecode, so that it need not be compiled.
 *
 * All lanes of a warp are always at the same instruction, even those without an active
 * row.  So fetching and decoding never diverge, and their cost is shared by the warp's
 * 128 rows.  Every loop around gj_execute() must therefore end for a whole warp at once.
 *
 * The instructions that most rows meet work on the accumulator, and are written out here
 * for all of a thread's rows.  The others are calls into machine_*.cuh.
 *
 * An instruction costs a warp much the same for one row as for 128.  So when the filter and
 * the first join's bitmap leave only a few, GJ_OP_DEFER puts them on a list, and the warp
 * takes them through the rest of the stage once it has enough.
 */

/* A word for each of a thread's rows, and the mask of those that are null. */
struct GjVector
{
	gj_u64 words[GJ_QUAD_ROWS];
	gj_u32 nulls;

	GJ_FN void
	fill(gj_u64 word, bool null)
	{
		GJ_UNROLL
		for (int i = 0; i < GJ_QUAD_ROWS; i++)
			words[i] = word;
		nulls = null ? GJ_ALL_ROWS : 0;
	}

	GJ_FN void
	set_booleans(gj_u32 rows)
	{
		GJ_UNROLL
		for (int i = 0; i < GJ_QUAD_ROWS; i++)
			words[i] = rows >> i & 1;
	}

	/* Returns the rows in which it is that boolean. */
	GJ_FN gj_u32
	rows_with(bool value) const
	{
		gj_u32 rows = 0;

		GJ_UNROLL
		for (int i = 0; i < GJ_QUAD_ROWS; i++)
			rows |= ((gj_u32) words[i] & 1) << i;
		return (value ? rows : ~rows) & ~nulls;
	}

	/* Each branch has its own loop, so that only one conversion is computed. */
	GJ_FN void
	widen(int form)
	{
		if (form == GJ_FORM_INT32)
			widen_from<GJ_FORM_INT32>();
		else if (form == GJ_FORM_UINT32)
			widen_from<GJ_FORM_UINT32>();
		else if (form == GJ_FORM_FLOAT)
			widen_from<GJ_FORM_FLOAT>();
	}

	template <int FORM>
	GJ_FN void
	widen_from()
	{
		GJ_UNROLL
		for (int i = 0; i < GJ_QUAD_ROWS; i++)
			words[i] = gj_widened(FORM, words[i]);
	}
};

GJ_FN GjVector
gj_load_operand(const GjThread &t, const GjMachine &m, gj_u32 operand)
{
	GjVector a;

	if (operand & GJ_OPERAND_ARGUMENT)
		a.fill(gj_arg_word(t, operand & GJ_OPERAND_MASK), false);
	else
	{
		GJ_UNROLL
		for (int i = 0; i < GJ_QUAD_ROWS; i++)
			a.words[i] = m.words[i][operand];
		a.nulls = m.masks[operand];
	}
	return a;
}

/* Returns an instruction's decimal, and checks those in "a" as gj_from_decimal() would. */
GJ_FN GjVector
gj_load_decimal(GjThread &t, GjInstruction in, gj_u32 active, const GjVector &a)
{
	GjVector b;

	GJ_UNROLL
	for (int i = 0; i < GJ_QUAD_ROWS; i++)
		t.fault |= (active & ~a.nulls) >> i & 1 && a.words[i] == GJ_DECIMAL_OF_KIND(GJ_TOO_WIDE);
	b.fill(in.a | (gj_u64) in.b << 16 | (gj_u64) in.c << 32 | (gj_u64) in.d << 48, false);
	return b;
}

GJ_FN void
gj_load_column(const GjThread &t, GjOrigin origin, int number, gj_u32 active, GjVector &a)
{
	if (origin.kind == GjOrigin::ONE_ROW)
	{
		GjVal<gj_u64> value = gj_column<gj_u64>(t, origin[0], number);

		return a.fill(value.value, value.null);
	}
	if (origin.kind == GjOrigin::DEFERRED)
	{
		/* An inactive row may not exist, and reads the first again so that no load has a branch. */
		a.nulls = 0;
		GJ_UNROLL
		for (int i = 0; i < GJ_QUAD_ROWS; i++)
		{
			GjVal<gj_u64> value = gj_column<gj_u64>(t, origin[active >> i & 1 ? i : 0], number);

			a.words[i] = value.value;
			a.nulls |= (gj_u32) value.null << i;
		}
		return;
	}

	GjColumn column = gj_read_column(t.stage.columns + origin.columns + number);
	GjQuad quad = gj_decode_quad(column, origin.row, gj_fetch_quad(column, origin.row));

	GJ_UNROLL
	for (int i = 0; i < GJ_QUAD_ROWS; i++)
		a.words[i] = quad.words[i];
	a.nulls = quad.nulls;
}

template <class T>
GJ_FN void
gj_load_field(const GjThread &t, const GjMachine &m, GjOrigin origin, GjInstruction in,
			  gj_u32 active, GjVector &a)
{
	a.nulls = 0;
	GJ_UNROLL
	for (int i = 0; i < GJ_QUAD_ROWS; i++)
		if (active >> i & 1)
		{
			GjVal<T> value = gj_field<T>(gj_cells_of(t, m, origin, in, i), in.a, in.b, in.c);

			a.words[i] = value.value;
			a.nulls |= (gj_u32) value.null << i;
		}
}

/* Returns the rows in which the comparison has one of the outcomes, null ones included. */
GJ_FN gj_u32
gj_compare_rows(const GjVector &a, const GjVector &b, gj_u32 outcomes)
{
	gj_u32 less = 0;
	gj_u32 equal = 0;

	GJ_UNROLL
	for (int i = 0; i < GJ_QUAD_ROWS; i++)
	{
		less |= (gj_u32) gj_less((gj_i64) a.words[i], (gj_i64) b.words[i]) << i;
		equal |= (gj_u32) gj_equal(a.words[i], b.words[i]) << i;
	}
	return (outcomes & GJ_IF_LESS ? less : 0) | (outcomes & GJ_IF_EQUAL ? equal : 0) |
		   (outcomes & GJ_IF_GREATER ? ~(less | equal) : 0);
}

/* Inactive rows count as null, so that their arbitrary values raise no fault. */
template <class T, class Operator>
GJ_FN void
gj_combine_rows(GjVector &a, const GjVector &b, gj_u32 active, Operator combine)
{
	a.nulls |= b.nulls | ~active;
	GJ_UNROLL
	for (int i = 0; i < GJ_QUAD_ROWS; i++)
		a.words[i] = gj_to_word(
			combine(GjVal<T>((T) a.words[i], a.nulls >> i & 1), GjVal<T>((T) b.words[i], false))
				.value);
}

template <class T>
GJ_FN void
gj_calculate_rows(GjThread &t, int opcode, GjVector &a, const GjVector &b, gj_u32 active)
{
	if (opcode == GJ_OP_ADD)
		gj_combine_rows<T>(a, b, active, GJ_OPERATOR(gj_add));
	else if (opcode == GJ_OP_SUBTRACT)
		gj_combine_rows<T>(a, b, active, GJ_OPERATOR(gj_subtract));
	else
		gj_combine_rows<T>(a, b, active, GJ_OPERATOR(gj_multiply));
}

GJ_FN void
gj_look_up_rows(GjThread &t, int arg, gj_u32 active, GjVector &a)
{
	gj_u32 nulls = 0;

	GJ_UNROLL
	for (int i = 0; i < GJ_QUAD_ROWS; i++)
		if (active >> i & 1)
		{
			GjBool value = gj_lookup_bool(t, arg, {(gj_u32) a.words[i], (a.nulls >> i & 1) != 0});

			a.words[i] = value.value;
			nulls |= (gj_u32) value.null << i;
		}
	a.nulls = nulls;
}

GJ_FN void
gj_store_decimals(GjThread &t, GjMachine &m, GjInstruction in, gj_u32 active, const GjVector &a)
{
	GJ_UNROLL
	for (int i = 0; i < GJ_QUAD_ROWS; i++)
		if (active >> i & 1)
			m.set_words(
				i, in.slot, 3,
				gj_box(gj_from_decimal(t, {(gj_i64) a.words[i], (a.nulls >> i & 1) != 0}, in.a)));
	m.set_nulls(active, in.slot, 3, a.nulls);
}

/* As gj_screen(), it has no branch for a row, so that the look-ups overlap. */
GJ_FN gj_u32
gj_screen_rows(const GjTable &table, gj_u32 active, const GjVector &keys)
{
	gj_u32 found = 0;

	if (!table.bitmap)
		return active;
	GJ_UNROLL
	for (int i = 0; i < GJ_QUAD_ROWS; i++)
	{
		gj_u64 place = keys.words[i] - table.min_key;
		bool within = place < table.size && active >> i & 1;

		found |= (gj_read(table.bitmap + (within ? (gj_u32) place / 32 : 0)) >> place % 32 & within)
				 << i;
	}
	return found;
}

GJ_FN gj_u32
gj_first_deferred()
{
	return gj_thread() / GJ_LANES * GJ_DEFERRED_ROWS;
}

/* Adds the active rows to the warp's list of "count", in their order, unless they are many. */
GJ_FN bool
gj_defer_rows(GjOrigin origin, gj_u32 active, gj_u32 &count)
{
	GjWarpPlaces places = gj_count_warp_rows(active);
	gj_u32 place = gj_first_deferred() + count + places.before;

	if (!gj_are_few(places))
		return false;
	GJ_UNROLL
	for (int i = 0; i < GJ_QUAD_ROWS; i++)
		if (active >> i & 1)
			gj_deferred[place++] = origin.row + i;
	count += places.total;
	return true;
}

/* Runs an instruction that does not use the accumulator, and returns the active rows. */
GJ_FN gj_u32
gj_delegate(GjMachine &m, GjInstruction in, gj_u32 active)
{
	if (in.opcode >= GJ_OP_STATE_COUNT)
		gj_interpret_state(m, in, active);
	else if (in.opcode == GJ_OP_CALL)
		gj_interpret_call(m, in, active);
	else if (in.opcode < GJ_OP_STEP)
		gj_interpret_value(m, in, active);
	else if (in.opcode == GJ_OP_STEP)
		return gj_interpret_step(m, in, active);
	else if (in.opcode < GJ_OP_ADMIT_ROW)
		return gj_interpret_join(m, in, active);
	else if (in.opcode == GJ_OP_GROUP)
		return gj_interpret_group(m, in, active);
	else
		return gj_interpret_sink(m, in, active);
	return active;
}

/* Returns those rows of the aligned quad from "first" on that are in the stretch, and alive. */
GJ_FN gj_u32
gj_rows_of_quad(const GjStretch &stretch, gj_u32 first)
{
	if (first >= stretch.end)
		return 0;
	return ((1u << gj_smaller<gj_u32>(stretch.end - first, GJ_QUAD_ROWS)) -
			(1u << (gj_larger(stretch.first, first) - first))) &
		   ~(gj_dead_word(stretch, first) >> first % 32);
}

/* Takes a scan's next quad, or else rows from the warp's list.  Returns false at the end. */
GJ_FN bool
gj_take_rows(const GjMachine &m, GjCursor &at, GjOrigin &origin)
{
	if (at.deferred < GJ_WARP_ROWS && (at.quad - gj_lane()) * GJ_QUAD_ROWS < m.stretch.end)
	{
		origin.row = at.quad * GJ_QUAD_ROWS;
		origin.kind = GjOrigin::QUAD;
		at.start = GJ_FIRST_ADDRESS;
		at.active = gj_rows_of_quad(m.stretch, origin.row);
		at.quad += gj_threads();
	}
	else if (at.deferred > 0)
	{
		gj_u32 taken = gj_smaller(at.deferred, GJ_WARP_ROWS);

		at.deferred -= taken;
		origin.row = gj_first_deferred() + at.deferred + gj_lane();
		origin.kind = GjOrigin::DEFERRED;
		at.start = m.code.resume;
		at.active = (1u << (taken + GJ_LANES - 1 - gj_lane()) / GJ_LANES) - 1;
	}
	else
		return false;
	at.address = at.start;
	gj_warp_barrier();
	return true;
}

GJ_FN GjInstruction
gj_instruction(const GjBytecode &code, gj_u32 address)
{
	return gj_bit_cast<GjInstruction>(gj_read((const GjFourCells *) &code + address));
}

/*
 * Runs the instructions on the accumulator, and takes further rows whenever the present ones end.
 * Returns true at an instruction for gj_delegate(), and false once there are no rows left.
 *
 * This function must call no other.  What is live across a call would be kept in local memory,
 * and writing to that takes longer than all the instructions here.
 */
GJ_RARE_FN bool
gj_advance(GjMachine &m)
{
	const GjStage &stage = m.stage;
	const GjBytecode &code = m.code;
	GjThread t(stage);
	GjOrigin origin = m.origin;
	GjCursor at = m.cursor;
	gj_u32 &active = at.active;
	gj_u32 &address = at.address;
	gj_u32 scanned = 0;
	GjVector a = {};

	GJ_LOOP
	while (address >= at.start || gj_take_rows(m, at, origin))
	{
		GjInstruction in = gj_instruction(code, address);

		if (in.opcode >= GJ_OP_CALL)
			break;
		address++;
		switch (in.opcode)
		{
			case GJ_OP_COLUMN:
				if (active)
					gj_load_column(t, origin, in.a, active, a);
				a.widen(in.form);
				continue;
			case GJ_OP_FIELD:
				if (in.form < GJ_FORM_INT64)
					gj_load_field<gj_u32>(t, m, origin, in, active, a);
				else
					gj_load_field<gj_u64>(t, m, origin, in, active, a);
				a.widen(in.form);
				continue;
			case GJ_OP_LOAD:
				a = gj_load_operand(t, m, in.a);
				continue;
			case GJ_OP_CONVERT:
				a.widen(in.form);
				continue;
			case GJ_OP_COMPARE:
			case GJ_OP_COMPARE_DECIMAL:
			{
				bool is_decimal = in.opcode == GJ_OP_COMPARE_DECIMAL;
				GjVector b =
					is_decimal ? gj_load_decimal(t, in, active, a) : gj_load_operand(t, m, in.a);
				gj_u32 rows = gj_compare_rows(a, b, is_decimal ? in.e : in.b);

				if (in.exit != GJ_NO_EXIT)
				{
					active &= rows & ~(a.nulls | b.nulls);
					break;
				}
				a.set_booleans(rows);
				a.nulls |= b.nulls;
				continue;
			}
			case GJ_OP_ADD:
			case GJ_OP_SUBTRACT:
			case GJ_OP_MULTIPLY:
			{
				GjVector b = gj_load_operand(t, m, in.a);

				if (in.form == GJ_FORM_INT32)
					gj_calculate_rows<gj_i32>(t, in.opcode, a, b, active);
				else
					gj_calculate_rows<gj_i64>(t, in.opcode, a, b, active);
				continue;
			}
			case GJ_OP_LOOK_UP:
				gj_look_up_rows(t, in.a, active, a);
				continue;
			case GJ_OP_CONCLUDE:
				a.set_booleans(in.a ? ~active : active);
				a.nulls = m.masks[in.slot + 1] & active;
				active = m.masks[in.slot];
				continue;
			case GJ_OP_STORE:
				GJ_UNROLL
				for (int i = 0; i < GJ_QUAD_ROWS; i++)
					if (active >> i & 1)
						m.words[i][in.slot] = a.words[i];
				m.set_nulls(active, in.slot, 1, a.nulls);
				continue;
			case GJ_OP_STORE_DECIMAL:
				gj_store_decimals(t, m, in, active, a);
				continue;
			case GJ_OP_BRANCH:
				m.masks[in.slot] = active & ~a.rows_with(true);
				active &= a.rows_with(true);
				break;
			case GJ_OP_TEST:
				active &= a.rows_with(true);
				break;
			case GJ_OP_DECIDE:
				m.masks[in.slot + 1] |= active & a.nulls;
				active &= ~a.rows_with(in.a);
				break;
			case GJ_OP_SCREEN:
				active = gj_screen_rows(stage.tables[in.join], active, a);
				break;
			case GJ_OP_SAVE:
				m.masks[in.slot] = active;
				m.masks[in.slot + 1] = 0;
				continue;
			case GJ_OP_RESTORE:
				active = m.masks[in.slot];
				break;
			case GJ_OP_KEEP_NULLS:
				active &= m.masks[in.slot];
				break;
			case GJ_OP_KEEP_VALUES:
				active &= ~m.masks[in.slot];
				break;
			case GJ_OP_COUNT_ROWS:
				if (in.a == 0)
					scanned += gj_count_bits(active);
				else if (active)
					m.rows[in.a] += gj_count_bits(active);
				continue;
			case GJ_OP_JUMP:
				address = in.exit;
				continue;
			case GJ_OP_DEFER:
				address = gj_defer_rows(origin, active, at.deferred) ? GJ_EXIT_END : in.exit;
				continue;
		}
		if (in.exit != GJ_NO_EXIT && !gj_warp_any(active != 0))
			address = in.exit;
	}
	m.origin = origin;
	m.cursor = at;
	if (scanned > 0)
		m.rows[0] += scanned;
	if (t.fault)
		m.fault = true;
	return address >= at.start;
}

/* Goes on from the machine's cursor until no rows are left.  The whole warp must call this. */
GJ_RARE_FN void
gj_execute(GjMachine &m)
{
	GjCursor &at = m.cursor;

	GJ_LOOP
	while (gj_advance(m))
	{
		GjInstruction in;

		GJ_LOOP
		while (at.address >= at.start &&
			   (in = gj_instruction(m.code, at.address)).opcode >= GJ_OP_CALL)
		{
			gj_u32 exit = in.exit;

			at.active = gj_delegate(m, in, at.active);
			at.address = exit != GJ_NO_EXIT && !gj_warp_any(at.active != 0) ? exit : at.address + 1;
		}
	}
}

/* For the jobs other than the scan, which have no stretch and start after GJ_OP_DEFER. */
GJ_FN void
gj_execute_from(GjMachine &m, GjOrigin origin, gj_u32 start, gj_u32 active)
{
	m.origin = origin;
	m.cursor = {start, start, active, gj_lane(), 0};
	gj_execute(m);
}

/* Stands for a GjWorker in gj_scan_tiles(). */
struct GjScanner
{
	const GjStage &stage;
	GjMachine &machine;

	GJ_FN bool
	poll()
	{
		return machine.poll();
	}
};

GJ_FN void
gj_scan_rows(GjScanner &scanner, GjStretch stretch)
{
	GjMachine &m = scanner.machine;

	m.stretch = stretch;
	m.origin.columns = stretch.columns;
	m.cursor = {GJ_EXIT_END, GJ_FIRST_ADDRESS, 0, stretch.first / GJ_QUAD_ROWS + gj_thread(), 0};
	gj_execute(m);
}

/* As gj_run_inner_rows().  A thread takes one row at a time. */
GJ_RARE_FN void
gj_interpret_inner_rows(GjMachine &m, gj_u32 number)
{
	const GjStage &stage = m.stage;
	GjJoinCode join = m.code.joins[number];

	m.level = number + 1;
	for (gj_u32 k = 0; k < number; k++)
		m.inner[0][k] = 0;
	for (gj_u64 row = stage.begin + gj_grid_thread();
		 row - gj_lane() < stage.end && !gj_warp_any(m.tick()); row += gj_grid_threads())
	{
		m.inner[0][number] = (gj_u32) row;
		gj_execute_from(m, {}, join.emit,
						row < stage.end &&
							stage.tables[number].matched[row] == (join.kind == GJ_JOIN_RIGHT_SEMI));
	}
}

/* Makes all of a thread's rows the outer row of a queue's entry. */
GJ_FN GjOrigin
gj_resume(GjMachine &m, GjEntry *entry)
{
	m.entry = entry;
	m.level = entry->row.level;
	GJ_LOOP
	for (gj_u32 k = 0; k < m.child_join; k++)
		for (int i = 0; i < GJ_QUAD_ROWS; i++)
			m.inner[i][k] = entry->row.inner[k];
	return {entry->row.columns, entry->row.row, GjOrigin::ONE_ROW};
}

/* Takes an entry's pairs from "from" to before "to" through the rest of the pipeline. */
GJ_FN void
gj_interpret_pairs(GjMachine &m, GjJoinCode join, GjEntry *entry, gj_u32 from, gj_u32 to)
{
	gj_u32 rows = 0;

	for (gj_u32 i = 0; i < GJ_QUAD_ROWS; i++)
	{
		gj_u64 pair = (gj_u64) from + i * GJ_LANES + gj_lane();

		if (pair >= to)
			break;
		m.words[i][join.slot] = gj_bit_cast<gj_u64>(GjMatches{
			entry->matches.first + (gj_u32) pair, (gj_u32) (to - pair - 1) / GJ_CHILD_STRIDE + 1});
		rows |= 1u << i;
	}
	m.masks[join.slot] = rows;
	m.masks[join.slot + 1] = 0;
	gj_execute_from(m, gj_resume(m, entry), join.next, rows);
}

GJ_FN void
gj_interpret_leftovers(GjMachine &m, GjJoinCode join, gj_u32 entries)
{
	for (gj_u64 i = gj_grid_thread(); i - gj_lane() < entries && !gj_warp_any(m.tick());
		 i += gj_grid_threads())
	{
		GjEntry *entry = gj_entry(m, m.child_join, (gj_u32) gj_smaller<gj_u64>(i, entries - 1));
		GjOrigin origin = gj_resume(m, entry);

		m.inner[0][m.child_join] = GJ_NONE;
		gj_execute_from(m, origin, join.emit, i < entries && !entry->matched);
	}
}

/*
 * Works off a join's queue, as gj_child in fanout.cuh does.  But the service launches this job
 * itself, with a grid that fills the device, so that the interpreter needs no device runtime.
 */
GJ_RARE_FN void
gj_interpret_child(GjMachine &m, gj_u32 job, gj_u32 number)
{
	GjScanner scanner = {m.stage, m};
	GjJoinCode join = m.code.joins[number];
	gj_u32 entries = gj_queued_entries(m.stage, number);

	if (entries == 0 || (job == GJ_CHILD_LEFTOVERS && !gj_has_leftovers(join)))
		return;
	if (gj_grid_thread() == 0)
		m.stage.control->children[number]++;
	m.child_join = number;
	if (job == GJ_CHILD_LEFTOVERS)
		gj_interpret_leftovers(m, join, entries);
	else
		gj_share_pairs(
			scanner, entries, [&](gj_u32 i) { return gj_entry(m, number, i); },
			[&](GjEntry *entry, gj_u32 from, gj_u32 to)
			{ gj_interpret_pairs(m, join, entry, from, to); });
}

/* One kernel does all jobs, because the compiler would build every function again for each. */
GJ_KERNEL(gj_interpret, GjStage)
{
	GjMachine m(params);
	GjScanner scanner = {params, m};

	gj_open_machine(m);
	if (arg % GJ_JOBS == GJ_JOB_SCAN)
		gj_scan_tiles(scanner);
	else if (arg % GJ_JOBS == GJ_JOB_INNER_ROWS)
		gj_interpret_inner_rows(m, arg / GJ_JOBS);
	else
		gj_interpret_child(m, arg % GJ_JOBS, arg / GJ_JOBS);
	gj_close_machine(m);
}
