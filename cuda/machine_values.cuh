/*
 * machine_values.cuh
 *	  The interpreter's instructions that compute a value from slots, into a slot.
 *
 * Each calls the function that generated code would, row by row.  They are not inlined,
 * so that the loop in interpreter.cuh stays small.
 */

/* One copy of all operations serves both of their callers. */
GJ_RARE_FN GjBox
gj_operate_on(GjThread &t, int operation, GjBox a, GjBox b, GjBox c)
{
	return gj_operate(t, operation, a, b, c);
}

GJ_RARE_FN void
gj_interpret_call(GjMachine &m, GjInstruction in, gj_u32 active)
{
	gj_u32 nulls = 0;

	GJ_FOR_ROWS(row, active)
	{
		GjBox result =
			gj_operate_on(m, in.d, m.get(row, in.a, in.form & 3),
						  m.get(row, in.b, in.form >> 2 & 3), m.get(row, in.c, in.form >> 4));

		m.set_words(row, in.slot, in.e, result);
		nulls |= (gj_u32) result.null << row;
	}
	m.set_nulls(active, in.slot, in.e, nulls);
}

/* Calls read() with a value of a type that has the size of "form", and boxes what it returns. */
template <class Read>
GJ_FN GjBox
gj_read_form(int form, Read read)
{
	if (form == GJ_FORM_NUMERIC)
		return gj_box(read(GjNumeric()));
	if (form >= GJ_FORM_UINT128)
		return gj_box(read(gj_u128()));
	if (form >= GJ_FORM_INT64)
		return gj_box(read(gj_u64()));

	GjVal<gj_u32> narrow = read(gj_u32());

	return {{gj_widened(form, narrow.value)}, narrow.null};
}

/* Likewise, with a type that compares as the interpreter's values of "form" do. */
template <class Compare>
GJ_FN GjBox
gj_compare_form(int form, Compare compare)
{
	return form == GJ_FORM_NUMERIC	  ? gj_box(compare(GjNumeric()))
		   : form == GJ_FORM_INTERVAL ? gj_box(compare(GjInterval()))
		   : form == GJ_FORM_UINT128  ? gj_box(compare(gj_u128()))
		   : gj_is_float_form(form)	  ? gj_box(compare(double()))
									  : gj_box(compare(gj_i64()));
}

GJ_FN GjBox
gj_interpret_in_array(const GjMachine &m, GjInstruction in, gj_u32 row)
{
	const GjArray *array = gj_array(m, in.a);

	if (in.c == GJ_FORM_FLOAT)
		return gj_box(gj_in<double, float>(m.get<double>(row, in.b), array));
	return gj_compare_form(in.c, [&](auto type)
						   { return gj_in(m.get<decltype(type)>(row, in.b), array); });
}

/* gj_quantified() is given the elements' words, and the operation takes them as its own type. */
template <bool ANY>
GJ_FN GjBox
gj_interpret_quantified(GjMachine &m, GjInstruction in, gj_u32 row)
{
	GjBox value = m.get(row, in.b, in.e);
	auto compare = [&](GjBool, auto element)
	{
		GjBox other = gj_box(element);

		other.words[0] = gj_widened(in.c, other.words[0]);
		return gj_unbox<bool>(gj_operate_on(m, in.d, value, other, other));
	};
	GjBool a = {false, value.null};
	const GjArray *array = gj_array(m, in.a);

	return gj_box(in.c == GJ_FORM_NUMERIC	? gj_quantified<ANY, GjNumeric>(a, array, compare)
				  : in.c >= GJ_FORM_UINT128 ? gj_quantified<ANY, gj_u128>(a, array, compare)
											: gj_quantified<ANY, gj_u64>(a, array, compare));
}

/* Makes the words of a key as GjKey does, where they are not simply those of the value. */
GJ_FN GjBox
gj_interpret_key(GjMachine &m, GjInstruction in, gj_u32 row)
{
	int count = GJ_FORM_WORDS(in.form);
	GjBox key = m.get(row, in.slot, count);

	if (gj_is_float_form(in.form))
		key.words[0] = gj_key_word(gj_unbox<double>(key).value, 0);
	if (!in.a)
		return key;
	m.words[row][in.slot + count] = key.null;
	m.set_nulls(1u << row, in.slot + count, 1, 0);
	return key.null ? GjBox{} : key;
}

GJ_FN GjBox
gj_interpret_final(GjMachine &m, GjInstruction in, gj_u32 row)
{
	GjCells group = gj_source_row(m, m.origin[row], in.d);
	bool is_float = gj_is_float_form(in.form);

	switch (in.opcode)
	{
		case GJ_OP_FINAL_COUNT:
			return gj_box(gj_final_count(group, in.a));
		case GJ_OP_FINAL_SUM:
			return gj_box(gj_final_sum(group, in.a, in.b));
		case GJ_OP_FINAL_WIDE_SUM:
			return gj_box(gj_final_wide_sum(group, in.a, in.b));
		case GJ_OP_FINAL_FLOAT:
			return in.form == GJ_FORM_FLOAT ? gj_box(gj_final_float<float>(group, in.a, in.b))
											: gj_box(gj_final_float<double>(group, in.a, in.b));
		case GJ_OP_FINAL_FLOAT_AVG:
			return gj_box(gj_final_float_avg(group, in.a, in.b));
		case GJ_OP_FINAL_NUMERIC_KEY:
			return gj_box(gj_final_numeric_key(m.get<GjNumeric>(row, in.slot), group, in.b));
		case GJ_OP_FINAL_NUMERIC_SUM:
			return gj_box(in.e == 3 ? gj_final_numeric_sum<3, 0>(m, group, in.a, in.b, in.c)
									: gj_final_numeric_sum<4, 0>(m, group, in.a, in.b, in.c));
		case GJ_OP_FINAL_BIT_AND:
			return gj_box(gj_final_bit_and<gj_i64>(group, in.a, in.b));
		case GJ_OP_FINAL_MAX:
			return is_float ? gj_box(gj_final_max<double>(group, in.a, in.b))
							: gj_box(gj_final_max<gj_i64>(group, in.a, in.b));
		case GJ_OP_FINAL_MIN:
			return is_float ? gj_box(gj_final_min<double>(group, in.a, in.b))
							: gj_box(gj_final_min<gj_i64>(group, in.a, in.b));
		default:
			return gj_box(gj_from_floating(m.get<gj_i64>(row, in.slot)));
	}
}

GJ_FN GjBox
gj_interpret_row(GjMachine &m, GjInstruction in, gj_u32 row)
{
	auto equals = [&](GjBool, GjBool) { return m.get<bool>(row, in.c); };

	switch (in.opcode)
	{
		case GJ_OP_NULL:
			return {{}, true};
		case GJ_OP_NUMBER:
			return {{in.a | (gj_u64) in.b << 16}, false};
		case GJ_OP_COPY:
			return m.get(row, in.a, GJ_FORM_WORDS(in.form));
		case GJ_OP_CONSTANT:
			return gj_read_form(in.form,
								[&](auto type) { return gj_constant<decltype(type)>(m, in.a); });
		case GJ_OP_PARAMETER:
			return gj_read_form(in.form,
								[&](auto type) { return gj_parameter<decltype(type)>(m, in.a); });
		case GJ_OP_WIDE_COLUMN:
			return in.form == GJ_FORM_NUMERIC
					   ? gj_box(gj_wide_column<GjNumeric>(m, m.origin[row], in.a))
					   : gj_box(gj_wide_column<gj_u128>(m, m.origin[row], in.a));
		case GJ_OP_WIDE_FIELD:
			return gj_read_form(in.form,
								[&](auto type) {
									return gj_field<decltype(type)>(
										gj_cells_of(m, m, m.origin, in, row), in.a, in.b, in.c);
								});
		case GJ_OP_SERIES:
			return {{gj_widened(in.form, gj_series<gj_u64>(m, m.origin[row], in.a, in.b).value)},
					false};
		case GJ_OP_LOOK_UP_ANY:
			return gj_read_form(
				in.form, [&](auto type)
				{ return gj_lookup<decltype(type)>(m, in.a, m.get<gj_u32>(row, in.b)); });
		case GJ_OP_TEXT:
			return gj_box(gj_text(m, in.a, m.get<gj_u32>(row, in.b)));
		case GJ_OP_SCALAR:
		{
			gj_u32 found = gj_find_only_row(m, m.stage.tables[in.join], m.key(row, in.d, in.e));

			return gj_read_form(in.form,
								[&](auto type) {
									return gj_scalar_field<decltype(type)>(m.stage.tables[in.join],
																		   found, in.a, in.b, in.c);
								});
		}
		case GJ_OP_IN_SET:
			return gj_box(gj_search_set(m, m.stage.tables[in.join], m.key(row, in.a, in.b)));
		case GJ_OP_IN_PASS:
			return gj_box(gj_bool(m.key(row, in.a, in.b).in_pass(m.stage.tables[in.join].pass)));
		case GJ_OP_IN_ARRAY:
			return gj_interpret_in_array(m, in, row);
		case GJ_OP_ANY:
			return gj_interpret_quantified<true>(m, in, row);
		case GJ_OP_ALL:
			return gj_interpret_quantified<false>(m, in, row);
		case GJ_OP_DISTINCT:
			return gj_box(gj_distinct(m.get<bool>(row, in.a), m.get<bool>(row, in.b), equals));
		case GJ_OP_NULLIF:
		{
			GjBox value = m.get(row, in.slot, GJ_FORM_WORDS(in.form));

			value.null = gj_nullif(gj_unbox<bool>(value), gj_null<bool>(), equals).null;
			return value;
		}
		case GJ_OP_GREATEST:
		case GJ_OP_LEAST:
			return gj_compare_form(in.form,
								   [&](auto type)
								   {
									   auto a = m.get<decltype(type)>(row, in.slot);
									   auto b = m.get<decltype(type)>(row, in.a);

									   return in.opcode == GJ_OP_LEAST ? gj_least(a, b)
																	   : gj_greatest(a, b);
								   });
		case GJ_OP_KEY:
			return gj_interpret_key(m, in, row);
		default:
			return gj_interpret_final(m, in, row);
	}
}

GJ_RARE_FN void
gj_interpret_value(GjMachine &m, GjInstruction in, gj_u32 active)
{
	gj_u32 nulls = 0;

	GJ_FOR_ROWS(row, active)
	{
		GjBox result = gj_interpret_row(m, in, row);

		m.set_words(row, in.slot, GJ_FORM_WORDS(in.form), result);
		nulls |= (gj_u32) result.null << row;
	}
	m.set_nulls(active, in.slot, GJ_FORM_WORDS(in.form), nulls);
}
