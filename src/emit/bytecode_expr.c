/*
 * bytecode_expr.c
 *	  Translating numbered IR expressions into bytecode.
 *
 * A node has one natural place for its result.  The common ones on a single word are
 * computed in the accumulator, by accumulate(), and all others in slots, by compute().
 * load() and bytecode_store() move a value to the other place where that is wanted.
 *
 * An operand that PostgreSQL would skip is computed with those rows inactive, so it
 * raises no fault for them.  The code for a node leaves the active rows as it found them.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"

#include "emit/bytecode_expr.h"
#include "emit/bytecode_group.h"
#include "ir/numerics.h"

/* A device function that has an instruction of its own for integers. */
typedef struct Shortcut
{
	const char *prefix;
	enum GjOpcode opcode;
	int outcomes;
} Shortcut;

static const Shortcut shortcuts[] = {
	{"gj_eq<", GJ_OP_COMPARE, GJ_IF_EQUAL},
	{"gj_ne<", GJ_OP_COMPARE, GJ_IF_LESS | GJ_IF_GREATER},
	{"gj_lt<", GJ_OP_COMPARE, GJ_IF_LESS},
	{"gj_le<", GJ_OP_COMPARE, GJ_IF_LESS | GJ_IF_EQUAL},
	{"gj_gt<", GJ_OP_COMPARE, GJ_IF_GREATER},
	{"gj_ge<", GJ_OP_COMPARE, GJ_IF_GREATER | GJ_IF_EQUAL},
	{"gj_add<", GJ_OP_ADD, 0},
	{"gj_subtract<", GJ_OP_SUBTRACT, 0},
	{"gj_multiply<", GJ_OP_MULTIPLY, 0},
};

static void load(Assembler *assembler, const IrExpr *expr);

static bool
is_integer(const IrExpr *expr)
{
	enum GjForm form = bytecode_form(expr);

	return form == GJ_FORM_INT32 || form == GJ_FORM_UINT32 || form == GJ_FORM_INT64;
}

/* Can an instruction read the argument's words as they are? */
static bool
is_plain_argument(const IrExpr *expr)
{
	return expr->kind == IR_ARGUMENT && expr->argument.kind != ARG_PARAMETER &&
		   bytecode_form(expr) != GJ_FORM_FLOAT && expr->argument.number <= GJ_OPERAND_MASK;
}

int
bytecode_slot_of(Assembler *assembler, const IrExpr *expr)
{
	int slot;

	if (expr->kind == IR_AGGREGATE_INPUT)
		return assembler->input;
	slot = assembler_take_slots(assembler, bytecode_words(expr));
	bytecode_store(assembler, expr, slot);
	return slot;
}

static int
operand_of(Assembler *assembler, const IrExpr *expr)
{
	if (is_plain_argument(expr))
		return GJ_OPERAND_ARGUMENT | expr->argument.number;
	if (expr->kind == IR_UNIT)
		return GJ_OPERAND_NUMBER | units_number(expr->unit);
	if (expr->kind != IR_NUMBER)
		return bytecode_slot_of(assembler, expr);
	Assert(expr->number >= 0 && expr->number <= GJ_OPERAND_MASK);
	return GJ_OPERAND_NUMBER | expr->number;
}

/*
 * Is this a comparison of a stored decimal with a constant that has an exact word at the same
 * scale?  Such words are in the order of their numbers, NaN and the infinities included.
 */
static bool
compares_decimal(const IrExpr *call, int64 *word)
{
	const IrExpr *left = ir_operand(call, 0);
	const IrExpr *right = ir_operand(call, 1);

	return call->type->oid == BOOLOID && ir_is_internal(left, OP_FROM_DECIMAL) &&
		   is_plain_argument(right) && right->type != NULL && right->type->form == FORM_NUMERIC &&
		   IsA(right->argument.expr, Const) &&
		   numerics_pad_to_decimal(numerics_unpack(((Const *) right->argument.expr)->constvalue),
								   ir_operand(left, 1)->number, word);
}

static const Shortcut *
find_shortcut(const IrExpr *expr)
{
	int64 word;

	if (expr->kind != IR_CALL || list_length(expr->operands) != 2 || expr->type == NULL ||
		expr->type->oid == INT2OID ||
		!((is_integer(ir_operand(expr, 0)) && is_integer(ir_operand(expr, 1))) ||
		  compares_decimal(expr, &word)))
		return NULL;
	for (size_t i = 0; i < lengthof(shortcuts); i++)
		if (strncmp(expr->operation->call, shortcuts[i].prefix, strlen(shortcuts[i].prefix)) == 0)
			return &shortcuts[i];
	return NULL;
}

/* A comparison with an exit keeps the rows in which it is true, and leaves the accumulator. */
static void
take_shortcut(Assembler *assembler, const IrExpr *expr, int exit)
{
	const Shortcut *shortcut = find_shortcut(expr);
	int64 word;
	int right;

	if (compares_decimal(expr, &word))
	{
		load(assembler, ir_operand(ir_operand(expr, 0), 0));
		assemble(assembler, GJ_OP_COMPARE_DECIMAL, .exit = exit, .a = (uint16) word,
				 .b = (uint16) (word >> 16), .c = (uint16) (word >> 32), .d = (uint16) (word >> 48),
				 .e = shortcut->outcomes);
		return;
	}

	/* The right operand first is quicker, but takes a slot for each link of a long chain. */
	if (assembler->slots < GJ_SLOTS / 2 || is_plain_argument(ir_operand(expr, 1)))
	{
		right = operand_of(assembler, ir_operand(expr, 1));
		load(assembler, ir_operand(expr, 0));
	}
	else
	{
		int left;

		load(assembler, ir_operand(expr, 0));
		left = assembler_take_slots(assembler, 1);
		assemble(assembler, GJ_OP_STORE, .slot = left);
		right = operand_of(assembler, ir_operand(expr, 1));
		assemble(assembler, GJ_OP_LOAD, .a = left);
	}
	assemble(assembler, shortcut->opcode, .form = bytecode_form(expr), .exit = exit, .a = right,
			 .b = shortcut->outcomes);
}

/* Is the column still in the accumulator, as it is for the second half of a BETWEEN? */
static bool
holds_column(const Assembler *assembler, int column, enum GjForm form)
{
	int count = list_length(assembler->instructions);
	const Instruction *test = count >= 2 ? llast(assembler->instructions) : NULL;
	const Instruction *read = count >= 2 ? list_nth(assembler->instructions, count - 2) : NULL;

	return test != NULL &&
		   (test->opcode == GJ_OP_COMPARE || test->opcode == GJ_OP_COMPARE_DECIMAL) &&
		   test->exit != LABEL_NONE && read->opcode == GJ_OP_COLUMN && read->a == column &&
		   read->form == (int) form;
}

/* A row stays active until an operand has the value that decides the AND or the OR. */
static void
accumulate_logic(Assembler *assembler, const IrExpr *expr)
{
	int saved = assembler_take_slots(assembler, 2);
	int end = assembler_new_label(assembler);
	const ListCell *cell;

	assemble(assembler, GJ_OP_SAVE, .slot = saved);
	foreach(cell, expr->operands)
	{
		load(assembler, lfirst(cell));
		assemble(assembler, GJ_OP_DECIDE, .slot = saved, .exit = end, .a = expr->kind == IR_OR);
	}
	assembler_place(assembler, end);
	assemble(assembler, GJ_OP_CONCLUDE, .slot = saved, .a = expr->kind == IR_OR);
}

/* Computes a node in the accumulator.  Returns false, and adds nothing, if it belongs in slots. */
static bool
accumulate(Assembler *assembler, const IrExpr *expr)
{
	enum GjForm form = bytecode_form(expr);

	if (GJ_FORM_WORDS(form) > 1)
		return false;
	if (expr->kind == IR_SOURCE_COLUMN)
	{
		if (!holds_column(assembler, expr->source_column.number, form))
			assemble(assembler, GJ_OP_COLUMN, .form = form, .a = expr->source_column.number);
	}
	else if (expr->kind == IR_FIELD)
		bytecode_read_field(assembler, GJ_OP_FIELD, form, expr->field, 0);
	else if (is_plain_argument(expr) || expr->kind == IR_AGGREGATE_INPUT)
		assemble(assembler, GJ_OP_LOAD, .a = operand_of(assembler, expr));
	else if (expr->kind == IR_AND || expr->kind == IR_OR)
		accumulate_logic(assembler, expr);
	else if (find_shortcut(expr) != NULL)
		take_shortcut(assembler, expr, LABEL_NONE);
	else if (expr->kind == IR_LOOKUP && expr->type->oid == BOOLOID)
	{
		load(assembler, ir_operand(expr, 0));
		assemble(assembler, GJ_OP_LOOK_UP, .a = expr->argument.number);
	}
	else if (ir_is_internal(expr, OP_RELABEL) && is_integer(expr) && expr->type->bytes == 4 &&
			 ir_operand(expr, 0)->type->bytes == 4)
	{
		assembler->unfit |= !is_integer(ir_operand(expr, 0));
		load(assembler, ir_operand(expr, 0));
		assemble(assembler, GJ_OP_CONVERT, .form = form);
	}
	else
		return false;
	return true;
}

static void
compute_case(Assembler *assembler, const IrExpr *expr, int slot)
{
	int saved = assembler_take_slots(assembler, 2);
	int end = assembler_new_label(assembler);

	assemble(assembler, GJ_OP_SAVE, .slot = saved);
	for (int i = 0; i + 1 < list_length(expr->operands); i += 2)
	{
		int next = assembler_new_label(assembler);

		load(assembler, ir_operand(expr, i));
		assemble(assembler, GJ_OP_BRANCH, .slot = saved + 1, .exit = next);
		bytecode_store(assembler, ir_operand(expr, i + 1), slot);
		assembler_place(assembler, next);
		assemble(assembler, GJ_OP_RESTORE, .slot = saved + 1, .exit = end);
	}
	bytecode_store(assembler, llast(expr->operands), slot);
	assembler_place(assembler, end);
	assemble(assembler, GJ_OP_RESTORE, .slot = saved);
}

/* For the nodes that start with a value, and replace it in the rows that an instruction keeps. */
static void
compute_replacing(Assembler *assembler, const IrExpr *expr, int slot)
{
	int saved = assembler_take_slots(assembler, 2);
	int end = assembler_new_label(assembler);

	assemble(assembler, GJ_OP_SAVE, .slot = saved);
	if (expr->kind == IR_COALESCE)
	{
		for (int i = 0; i < list_length(expr->operands); i++)
		{
			if (i > 0)
				assemble(assembler, GJ_OP_KEEP_NULLS, .slot = slot, .exit = end);
			bytecode_store(assembler, ir_operand(expr, i), slot);
		}
	}
	else if (expr->kind == IR_NULL_EXTEND)
	{
		assemble(assembler, GJ_OP_NULL, .form = bytecode_form(expr), .slot = slot);
		assemble(assembler, expr->null_extend.inner_side ? GJ_OP_HAS_INNER : GJ_OP_HAS_OUTER,
				 .join = expr->null_extend.join, .exit = end);
		bytecode_store(assembler, ir_operand(expr, 0), slot);
	}
	else
	{
		const IrJoin *table = expr->subquery.table;

		assemble(assembler, GJ_OP_NUMBER, .slot = slot);
		assemble(assembler, GJ_OP_HAS_VALUES, .join = table->number, .exit = end);
		assemble(assembler, GJ_OP_IN_SET, .slot = slot, .join = table->number,
				 .a = bytecode_keys(assembler, table->keys), .b = keys_count_words(table->keys));
	}
	assembler_place(assembler, end);
	assemble(assembler, GJ_OP_RESTORE, .slot = saved);
}

/* For IS DISTINCT FROM and NULLIF, whose result is the first operand. */
static void
compute_with_equality(Assembler *assembler, const IrExpr *expr, int slot)
{
	int places[OPERATION_MAX_OPERANDS] = {slot};
	int equal;

	if (expr->kind == IR_NULLIF)
		bytecode_store(assembler, ir_operand(expr, 0), slot);
	else
		places[0] = bytecode_slot_of(assembler, ir_operand(expr, 0));
	places[1] = bytecode_slot_of(assembler, ir_operand(expr, 1));
	equal = assembler_take_slots(assembler, 1);
	bytecode_call(assembler, expr->operation, expr->operands, places, equal, 1);
	assemble(assembler, expr->kind == IR_NULLIF ? GJ_OP_NULLIF : GJ_OP_DISTINCT,
			 .form = bytecode_form(expr), .slot = slot, .a = places[0], .b = places[1], .c = equal);
}

static void
compute_array_test(Assembler *assembler, const IrExpr *expr, int slot)
{
	IrExpr *value = ir_operand(expr, 0);
	const IrArgument *array = &ir_operand(expr, 1)->argument;
	IrExpr *element = bytecode_placeholder(array->type);

	assemble(assembler,
			 expr->kind == IR_IN_ARRAY ? GJ_OP_IN_ARRAY
			 : expr->kind == IR_ANY	   ? GJ_OP_ANY
									   : GJ_OP_ALL,
			 .slot = slot, .a = array->number, .b = bytecode_slot_of(assembler, value),
			 .c = bytecode_form(element),
			 .d = bytecode_checked_case(assembler, expr->operation, list_make2(value, element)),
			 .e = bytecode_words(value));
}

static void
compute_extreme(Assembler *assembler, const IrExpr *expr, int slot)
{
	int other = assembler_take_slots(assembler, bytecode_words(expr));

	bytecode_store(assembler, ir_operand(expr, 0), slot);
	for (int i = 1; i < list_length(expr->operands); i++)
	{
		bytecode_store(assembler, ir_operand(expr, i), other);
		assemble(assembler, expr->kind == IR_LEAST ? GJ_OP_LEAST : GJ_OP_GREATEST,
				 .form = bytecode_form(expr), .slot = slot, .a = other);
	}
}

/* The first argument of GROUPING() is the highest bit. */
static void
compute_grouping(Assembler *assembler, const List *absent_in, int slot)
{
	uint32 bits = 0;
	const ListCell *cell;

	foreach(cell, absent_in)
		bits = bits << 1 | (*(const uint64 *) lfirst(cell) >> assembler->set & 1);
	assemble(assembler, GJ_OP_NUMBER, .slot = slot, .a = (int) (bits & 0xffff),
			 .b = (int) (bits >> 16));
}

static void
compute_call(Assembler *assembler, const IrExpr *expr, int slot)
{
	int places[OPERATION_MAX_OPERANDS] = {slot};

	if (ir_is_internal(expr, OP_FROM_DECIMAL))
	{
		load(assembler, ir_operand(expr, 0));
		assemble(assembler, GJ_OP_STORE_DECIMAL, .slot = slot, .a = ir_operand(expr, 1)->number);
		return;
	}
	for (int i = 0; i < Min(list_length(expr->operands), OPERATION_MAX_OPERANDS); i++)
	{
		const IrExpr *operand = ir_operand(expr, i);

		/*
		 * The result replaces the first operand, so a long chain takes no more slots than one
		 * call.
		 */
		if (i == 0 && operand->operands != NIL && bytecode_words(operand) <= bytecode_words(expr))
			bytecode_store(assembler, operand, slot);
		else
			places[i] = operand_of(assembler, operand);
	}
	bytecode_call(assembler, expr->operation, expr->operands, places, slot, bytecode_words(expr));
}

/* Computes a node that accumulate() has turned down. */
static void
compute(Assembler *assembler, const IrExpr *expr, int slot)
{
	enum GjForm form = bytecode_form(expr);

	switch (expr->kind)
	{
		case IR_NULL:
			assemble(assembler, GJ_OP_NULL, .form = form, .slot = slot);
			break;
		case IR_ARGUMENT:
			assemble(assembler,
					 expr->argument.kind == ARG_PARAMETER ? GJ_OP_PARAMETER : GJ_OP_CONSTANT,
					 .form = form, .slot = slot, .a = expr->argument.number);
			break;
		case IR_GROUP_VALUE:
			bytecode_group_value(assembler, &expr->group_value.output, slot);
			break;
		case IR_GROUPING:
			compute_grouping(assembler, expr->absent_in, slot);
			break;
		case IR_AGGREGATE_INPUT:
			assemble(assembler, GJ_OP_COPY, .form = form, .slot = slot, .a = assembler->input);
			break;
		case IR_SOURCE_COLUMN:
			assemble(assembler, GJ_OP_WIDE_COLUMN, .form = form, .slot = slot,
					 .a = expr->source_column.number);
			break;
		case IR_SERIES:
			assemble(assembler, GJ_OP_SERIES, .form = form, .slot = slot,
					 .a = ir_operand(expr, 0)->argument.number,
					 .b = ir_operand(expr, 1)->argument.number);
			break;
		case IR_FIELD:
			bytecode_read_field(assembler, GJ_OP_WIDE_FIELD, form, expr->field, slot);
			break;
		case IR_CALL:
			compute_call(assembler, expr, slot);
			break;
		case IR_DISTINCT:
		case IR_NULLIF:
			compute_with_equality(assembler, expr, slot);
			break;
		case IR_IN_ARRAY:
		case IR_ANY:
		case IR_ALL:
			compute_array_test(assembler, expr, slot);
			break;
		case IR_GREATEST:
		case IR_LEAST:
			compute_extreme(assembler, expr, slot);
			break;
		case IR_CASE:
			compute_case(assembler, expr, slot);
			break;
		case IR_COALESCE:
		case IR_NULL_EXTEND:
		case IR_IN_SET:
			compute_replacing(assembler, expr, slot);
			break;
		case IR_LOOKUP:
		case IR_TEXT_BYTES:
			assemble(assembler, expr->kind == IR_LOOKUP ? GJ_OP_LOOK_UP_ANY : GJ_OP_TEXT,
					 .form = form, .slot = slot, .a = expr->argument.number,
					 .b = operand_of(assembler, ir_operand(expr, 0)));
			break;
		case IR_SCALAR:
			assemble(assembler, GJ_OP_SCALAR, .form = form, .slot = slot,
					 .join = expr->subquery.table->number, .a = expr->subquery.place.cell,
					 .b = expr->subquery.place.flags, .c = expr->subquery.place.bit,
					 .d = bytecode_keys(assembler, graph_sought_keys(expr)),
					 .e = keys_count_words(expr->subquery.table->keys));
			break;
		case IR_IN_PASS:
			assemble(assembler, GJ_OP_IN_PASS, .slot = slot, .join = expr->subquery.table->number,
					 .a = bytecode_keys(assembler, graph_sought_keys(expr)),
					 .b = keys_count_words(expr->subquery.table->keys));
			break;
		case IR_NUMBER:
		case IR_UNIT:
		case IR_COLUMN:
		case IR_WINDOW_VALUE:
		case IR_AND:
		case IR_OR:
			elog(ERROR, "gpujoin cannot compute a node of kind %d in a slot", (int) expr->kind);
	}
}

void
bytecode_store(Assembler *assembler, const IrExpr *expr, int slot)
{
	int in_use = assembler->slots;

	check_stack_depth();
	if (accumulate(assembler, expr))
		assemble(assembler, GJ_OP_STORE, .slot = slot);
	else
		compute(assembler, expr, slot);
	assembler->slots = in_use;
}

/* Computes a value of one word in the accumulator. */
static void
load(Assembler *assembler, const IrExpr *expr)
{
	int in_use = assembler->slots;

	check_stack_depth();
	Assert(bytecode_words(expr) == 1);
	if (!accumulate(assembler, expr))
	{
		compute(assembler, expr, assembler_take_slots(assembler, 1));
		assemble(assembler, GJ_OP_LOAD, .a = in_use);
	}
	assembler->slots = in_use;
}

void
bytecode_filter(Assembler *assembler, const List *tests, int exit)
{
	int in_use = assembler->slots;
	const ListCell *cell;

	foreach(cell, tests)
	{
		if (find_shortcut(lfirst(cell)) != NULL)
			take_shortcut(assembler, lfirst(cell), exit);
		else
		{
			load(assembler, lfirst(cell));
			assemble(assembler, GJ_OP_TEST, .exit = exit);
		}
		assembler->slots = in_use;
	}
}

void
bytecode_store_key(Assembler *assembler, const IrExpr *expr, bool nulls_match, int slot)
{
	bytecode_store(assembler, expr, slot);
	if (nulls_match || (expr->type != NULL && expr->type->form == FORM_FLOAT))
		assemble(assembler, GJ_OP_KEY, .form = bytecode_form(expr), .slot = slot, .a = nulls_match);
}

/* The mask of a key's null words has 32 bits. */
int
bytecode_keys(Assembler *assembler, const List *keys)
{
	int first = assembler_take_slots(assembler, keys_count_words(keys));
	int slot = first;
	const ListCell *cell;

	assembler->unfit |= keys_count_words(keys) > 32;
	foreach(cell, keys)
	{
		const IrKey *key = lfirst(cell);

		Assert(key->words == bytecode_words(key->value) + key->nulls_match);
		bytecode_store_key(assembler, key->value, key->nulls_match, slot);
		slot += key->words;
	}
	return first;
}

/* Rows that are deferred lose the accumulator, and so load "kept" again, unless that is NULL. */
static void
defer(Assembler *assembler, const IrExpr *kept)
{
	int onward = assembler_new_label(assembler);

	assemble(assembler, GJ_OP_DEFER, .exit = onward);
	assembler->resume = assembler_address(assembler);
	if (kept != NULL)
		load(assembler, kept);
	assembler_place(assembler, onward);
}

static bool
is_screened(const IrJoin *join)
{
	return keys_count_words(join->keys) == 1 &&
		   is_integer(((const IrKey *) linitial(join->keys))->value) &&
		   !GJ_JOIN_KEEPS_OUTER(join->kind);
}

void
bytecode_defer_filtered(Assembler *assembler)
{
	const IrStage *stage = assembler->stage;

	if (stage->filter != NIL && (stage->probes == NIL || !is_screened(linitial(stage->probes))))
		defer(assembler, NULL);
}

int
bytecode_probe_keys(Assembler *assembler, const IrJoin *join, int exit)
{
	const IrExpr *key;
	int slot;

	if (!is_screened(join))
		return bytecode_keys(assembler, join->keys);
	key = ((const IrKey *) linitial(join->keys))->value;
	slot = assembler_take_slots(assembler, 1);
	load(assembler, key);
	assemble(assembler, GJ_OP_SCREEN, .join = join->number, .exit = exit);
	if (join == linitial(assembler->stage->probes))
		defer(assembler, key);
	assemble(assembler, GJ_OP_STORE, .slot = slot);
	return slot;
}
