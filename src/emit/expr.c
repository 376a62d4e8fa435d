/*
 * expr.c
 *	  Printing numbered IR expressions as CUDA C++.
 *
 * The code only composes the functions in cuda/, and has the thread "t" and the
 * row "r" in scope.  No text of the user's gets into it: only names from the IR's
 * tables, and numbers that count arguments, columns and cells.
 *
 * A compiler recurses once for each level of nesting.  So long lists are printed as
 * balanced trees, and a long CASE as a sequence of statements.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "emit/expr.h"
#include "emit/group_value.h"

/* Lists of up to this many items are printed flat, which is easier to read. */
#define SHORT_LIST 16

static void
emit_operand_list(const Emitter *emitter, const List *operands)
{
	const ListCell *cell;

	foreach(cell, operands)
	{
		emit_text(emitter, foreach_current_index(cell) > 0 ? ", " : "");
		emit_expr(emitter, lfirst(cell));
	}
}

/* Expands the pattern in Operation.call. */
static void
emit_call(const Emitter *emitter, const IrExpr *call)
{
	const char *pattern = call->operation->call;

	for (const char *next = pattern; *next != '\0'; next++)
	{
		if (*next != '$')
			appendStringInfoChar(emitter->code, *next);
		else if (*++next == 'u')
			emit_expr(emitter, linitial(call->operands));
		else if (*next == 'T')
			emit_text(emitter, call->type->name);
		else if (*next == 'e')
			emit_text(emitter, emit_bool(GetDatabaseEncoding() == PG_UTF8));
		else if (*next == 'z' && *++next == '0')
			emit_expr(emitter, llast(call->operands));
		else
			emit_expr(emitter, ir_operand(call, *next - '1'));
	}
	if (strchr(pattern, '(') != NULL)
		return;
	emit_text(emitter, "(t, ");
	emit_operand_list(emitter, call->operands);
	emit_text(emitter, ")");
}

/* function(operands..., the operation as a function object) */
static void
emit_with_operator(const Emitter *emitter, const char *function, const IrExpr *expr)
{
	emit_format(emitter, "%s(", function);
	emit_operand_list(emitter, expr->operands);
	emit_format(emitter, ", GJ_OPERATOR(%s))", expr->operation->call);
}

static void
emit_array_test(const Emitter *emitter, const IrExpr *test)
{
	const DeviceType *value = ir_operand(test, 0)->type;
	const DeviceType *element = types_find(ir_operand(test, 1)->argument.type);

	if (test->kind != IR_IN_ARRAY)
	{
		emit_with_operator(
			emitter,
			psprintf("gj_quantified<%s, %s>", emit_bool(test->kind == IR_ANY), element->name),
			test);
		return;
	}
	emit_format(emitter, "gj_in<%s, %s>(", (value->bytes > element->bytes ? value : element)->name,
				element->name);
	emit_operand_list(emitter, test->operands);
	emit_text(emitter, ")");
}

/* Combines "count" operands by an associative function, whose second argument may be lazy. */
static void
emit_fold(const Emitter *emitter, const IrExpr *expr, const char *function, bool lazy, int first,
		  int count)
{
	int left = (count + 1) / 2;

	if (count == 1)
	{
		emit_expr(emitter, ir_operand(expr, first));
		return;
	}
	emit_format(emitter, "%s(", function);
	emit_fold(emitter, expr, function, lazy, first, left);
	emit_text(emitter, lazy ? ", GJ_LAZY(" : ", ");
	emit_fold(emitter, expr, function, lazy, first + left, count - left);
	emit_text(emitter, lazy ? "))" : ")");
}

static void
emit_case(const Emitter *emitter, const IrExpr *expr)
{
	int arms = list_length(expr->operands) / 2;
	bool nested = arms <= SHORT_LIST;

	emit_text(emitter, nested ? "(" : psprintf("[&]() -> GjVal<%s> { ", expr->type->name));
	for (int arm = 0; arm < arms; arm++)
	{
		emit_text(emitter, nested ? "gj_true(" : "if (gj_true(");
		emit_expr(emitter, ir_operand(expr, 2 * arm));
		emit_text(emitter, nested ? ") ? " : ")) return ");
		emit_expr(emitter, ir_operand(expr, 2 * arm + 1));
		emit_text(emitter, nested ? " : " : "; ");
	}
	emit_text(emitter, nested ? "" : "return ");
	emit_expr(emitter, llast(expr->operands));
	emit_text(emitter, nested ? ")" : "; }()");
}

static void
emit_argument(const Emitter *emitter, const IrExpr *expr)
{
	if (expr->type == NULL)
		emit_format(emitter, "gj_array(t, %d)", expr->argument.number);
	else
		emit_format(emitter, "gj_%s<%s>(t, %d)",
					expr->argument.kind == ARG_CONSTANT ? "constant" : "parameter",
					expr->type->name, expr->argument.number);
}

/* For IR_LOOKUP and IR_TEXT_BYTES, which take a dictionary code to a table in an argument. */
static void
emit_code_user(const Emitter *emitter, const IrExpr *expr)
{
	if (expr->kind == IR_TEXT_BYTES)
		emit_text(emitter, "gj_text");
	else if (expr->type->oid == BOOLOID)
		emit_text(emitter, "gj_lookup_bool");
	else
		emit_format(emitter, "gj_lookup<%s>", expr->type->name);
	emit_format(emitter, "(t, %d, ", expr->argument.number);
	emit_expr(emitter, ir_operand(expr, 0));
	emit_text(emitter, ")");
}

static char *
source_row(const Emitter *emitter)
{
	Assert(emitter->stage->source.kind == SOURCE_STAGES);
	return psprintf("gj_source_row(t, r, %d)", emitter->stage->source.result->width);
}

static void
emit_field(const Emitter *emitter, const IrExpr *expr)
{
	const IrField *field = &expr->field;
	const char *row = field->row == IR_ROW_SOURCE ? source_row(emitter)
					  : field->row == IR_ROW_CANDIDATE
						  ? "inner"
						  : psprintf("gj_inner_row(t, r, %d)", field->join);

	emit_format(emitter, "gj_field<%s>(%s, %d, %d, %d)", expr->type->name, row, field->place.cell,
				field->place.flags, field->place.bit);
}

/* A row that starts at the inner side of join k has level k + 1; see GjRow. */
static void
emit_null_extend(const Emitter *emitter, const IrExpr *expr)
{
	if (expr->null_extend.inner_side)
		emit_format(emitter, "(r.inner[%d] == GJ_NONE", expr->null_extend.join);
	else
		emit_format(emitter, "(r.level > %d", expr->null_extend.join);
	emit_format(emitter, " ? gj_null<%s>() : ", expr->type->name);
	emit_expr(emitter, ir_operand(expr, 0));
	emit_text(emitter, ")");
}

/* The first argument of GROUPING() is the highest bit. */
static void
emit_grouping(const Emitter *emitter, const List *absent_in)
{
	const ListCell *cell;

	emit_text(emitter, "GjVal<gj_i32>((gj_i32) (0");
	foreach(cell, absent_in)
		emit_format(emitter, " | (" UINT64_FORMAT "ull >> set & 1) << %d",
					*(const uint64 *) lfirst(cell),
					list_length(absent_in) - 1 - foreach_current_index(cell));
	emit_text(emitter, "), false)");
}

static void
emit_subquery(const Emitter *emitter, const IrExpr *expr)
{
	const IrJoin *table = expr->subquery.table;
	Field place = expr->subquery.place;

	if (expr->kind == IR_SCALAR)
		emit_format(emitter, "gj_scalar<%s, %d>(t, %d, %d, %d, %d, ", expr->type->name,
					keys_count_words(table->keys), table->number, place.cell, place.flags,
					place.bit);
	else
		emit_format(emitter, "%s<%d>(t, %d, ",
					expr->kind == IR_IN_SET ? "gj_in_set" : "gj_table_has_pass",
					keys_count_words(table->keys), table->number);
	emit_text(emitter, "[&](auto &key) { ");
	emit_keys(emitter, graph_sought_keys(expr));
	emit_text(emitter, "})");
}

void
emit_expr(const Emitter *emitter, const IrExpr *expr)
{
	int count = list_length(expr->operands);

	check_stack_depth();
	switch (expr->kind)
	{
		case IR_NULL:
			emit_format(emitter, "gj_null<%s>()", expr->type->name);
			break;
		case IR_NUMBER:
			emit_format(emitter, "%d", expr->number);
			break;
		case IR_UNIT:
			emit_text(emitter, expr->unit->name);
			break;
		case IR_ARGUMENT:
			emit_argument(emitter, expr);
			break;
		case IR_GROUP_VALUE:
			emit_text(emitter, emit_group_value(&expr->group_value.output, source_row(emitter)));
			break;
		case IR_GROUPING:
			emit_grouping(emitter, expr->absent_in);
			break;
		case IR_AGGREGATE_INPUT:
			emit_text(emitter, "a");
			break;
		case IR_COLUMN:
		case IR_WINDOW_VALUE:
			elog(ERROR, "gpujoin cannot generate code for a column that is not bound");
			break;
		case IR_SOURCE_COLUMN:
			emit_format(emitter, "gj_%scolumn<%s>(t, r, %d)",
						types_words(expr->type) > 1 ? "wide_" : "", expr->type->name,
						expr->source_column.number);
			break;
		case IR_SERIES:
			emit_format(emitter, "gj_series<%s>(t, r, %d, %d)", expr->type->name,
						ir_operand(expr, 0)->argument.number, ir_operand(expr, 1)->argument.number);
			break;
		case IR_FIELD:
			emit_field(emitter, expr);
			break;
		case IR_NULL_EXTEND:
			emit_null_extend(emitter, expr);
			break;
		case IR_CALL:
			emit_call(emitter, expr);
			break;
		case IR_DISTINCT:
			emit_with_operator(emitter, "gj_distinct", expr);
			break;
		case IR_NULLIF:
			emit_with_operator(emitter, "gj_nullif", expr);
			break;
		case IR_IN_ARRAY:
		case IR_ANY:
		case IR_ALL:
			emit_array_test(emitter, expr);
			break;
		case IR_GREATEST:
			emit_fold(emitter, expr, "gj_greatest", false, 0, count);
			break;
		case IR_LEAST:
			emit_fold(emitter, expr, "gj_least", false, 0, count);
			break;
		case IR_AND:
			emit_fold(emitter, expr, "gj_and", true, 0, count);
			break;
		case IR_OR:
			emit_fold(emitter, expr, "gj_or", true, 0, count);
			break;
		case IR_COALESCE:
			emit_fold(emitter, expr, "gj_coalesce", true, 0, count);
			break;
		case IR_CASE:
			emit_case(emitter, expr);
			break;
		case IR_LOOKUP:
		case IR_TEXT_BYTES:
			emit_code_user(emitter, expr);
			break;
		case IR_IN_SET:
		case IR_SCALAR:
		case IR_IN_PASS:
			emit_subquery(emitter, expr);
			break;
	}
}

static void
emit_tests(const Emitter *emitter, const List *tests, int first, int count)
{
	if (count > SHORT_LIST)
	{
		emit_text(emitter, "(");
		emit_tests(emitter, tests, first, count / 2);
		emit_text(emitter, ") &&\n\t\t\t(");
		emit_tests(emitter, tests, first + count / 2, count - count / 2);
		emit_text(emitter, ")");
		return;
	}
	for (int i = 0; i < count; i++)
	{
		emit_text(emitter, i > 0 ? " &&\n\t\t\tgj_true(" : "gj_true(");
		emit_expr(emitter, list_nth(tests, first + i));
		emit_text(emitter, ")");
	}
}

void
emit_conjunction(const Emitter *emitter, const List *tests)
{
	if (tests == NIL)
		emit_text(emitter, "true");
	emit_tests(emitter, tests, 0, list_length(tests));
}

void
emit_keys(const Emitter *emitter, const List *keys)
{
	int word = 0;
	const ListCell *cell;

	foreach(cell, keys)
	{
		const IrKey *key = lfirst(cell);

		emit_format(emitter, "key.%s(%d, ", key->nulls_match ? "set_nullable" : "set", word);
		emit_expr(emitter, key->value);
		emit_text(emitter, "); ");
		word += key->words;
	}
}
