/*
 * bytes.c
 *	  Lowering functions of text to work on its bytes, for columns with many distinct values.
 *
 * The column stays coded, and the kernel follows a code into the device's copy of
 * the dictionary.  So the cost grows with the rows that get this far, where that of
 * a look-up table grows with the dictionary.  If the device has no room for the copy,
 * the look-up table is used all the same, since it is far smaller.
 *
 * Only PostgreSQL knows how a collation changes case.  So in lower(x) LIKE p, lower(x) is a look-up
 * table, which the service keeps, and the kernel reads the bytes of its results.  Another pattern
 * then costs the backend nothing.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"

#include "plan/lower/internal.h"
#include "plan/notes.h"

/* The backend fills a look-up table this large in the time that a kernel takes to start and end. */
#define MAX_LOOKUP_ENTRIES 2000

/* A dictionary's copy may be expected to take this share of the device's memory. */
#define COPY_SHARE 0.6

/* In that copy, for a string's offset, length and padding. */
#define ENTRY_OVERHEAD_BYTES 16

/* Each call is a loop of its own, and many take long to compile. */
#define MAX_NESTING 8

static bool call_works_on_bytes(Lowering *lowering, const Expr *call, int depth, bool *pays);
static IrExpr *lower_bytes(Lowering *lowering, Expr *text);

static bool
is_text(const Expr *expr)
{
	const DeviceType *type = types_find(exprType((const Node *) expr));

	return type != NULL && type->form == FORM_CODED && type->oid != ANYENUMOID;
}

static const Operation *
find_operation(Oid function, const Expr *call)
{
	const Operation *operation = operations_find(function, WAY_BYTES);

	if (operation == NULL ||
		(GetDatabaseEncoding() != PG_UTF8 && pg_database_encoding_max_length() > 1) ||
		((operation->traits & TRAIT_COLLATES) &&
		 !text_is_deterministic(exprInputCollation((const Node *) call))))
		return NULL;
	return operation;
}

static bool
copy_fits(PlannerInfo *root, Expr *text)
{
	SubqueryColumn total = {0};

	lower_estimate_text(root, text, &total);
	return total.bytes + total.entries * ENTRY_OVERHEAD_BYTES <=
		   COPY_SHARE * (double) notes_device().memory_limit;
}

/* Returns the column of which the text is the upper or lower case, or NULL. */
static Expr *
find_recased(Lowering *lowering, Expr *text)
{
	List *args;
	Oid function = operations_called_by(text, &args);
	Expr *column = function == F_LOWER_TEXT || function == F_UPPER_TEXT
					   ? text_find_kept_lookup_column(lowering, text)
					   : NULL;

	return column != NULL && is_text(column) ? column : NULL;
}

/* Sets *pays if the text reads a column that is, or may be, too large for a look-up table. */
static bool
has_bytes(Lowering *lowering, Expr *text, int depth, bool *pays)
{
	Expr *recased;

	text = lower_strip_relabel(text);
	if ((recased = find_recased(lowering, text)) != NULL)
		text = recased;
	if (!lower_is_leaf(lowering, text))
		return argument_is_possible(lowering, text) ||
			   call_works_on_bytes(lowering, text, depth + 1, pays);
	*pays |= !IsA(text, Var) || text_estimate_entries(lowering->root, text) > MAX_LOOKUP_ENTRIES;
	return is_text(text) && copy_fits(lowering->root, text);
}

static bool
call_works_on_bytes(Lowering *lowering, const Expr *call, int depth, bool *pays)
{
	List *args;
	Oid function = operations_called_by(call, &args);
	ListCell *cell;

	if (depth > MAX_NESTING || find_operation(function, call) == NULL)
		return false;
	foreach(cell, args)
		if (is_text(lfirst(cell)) && !has_bytes(lowering, lfirst(cell), depth, pays))
			return false;
	return true;
}

static IrExpr *
lower_operand(Lowering *lowering, const Operation *operation, Expr *operand)
{
	IrExpr *bytes;

	if (!is_text(operand))
		return lower_node(lowering, operand);
	bytes = lower_bytes(lowering, operand);
	return operation->traits & TRAIT_TRIMS ? ir_make_internal(OP_UNPADDED, InvalidOid, bytes)
										   : bytes;
}

static IrExpr *
lower_call(Lowering *lowering, const Expr *call)
{
	List *args;
	const Operation *operation = operations_find(operations_called_by(call, &args), WAY_BYTES);

	return ir_make_call(operation, is_text(call) ? NULL : lower_type(lowering, call),
						call_lower_operands(lowering, operation, args, lower_operand));
}

/* For text of which has_bytes() holds. */
static IrExpr *
lower_bytes(Lowering *lowering, Expr *text)
{
	IrExpr *bytes;

	text = lower_strip_relabel(text);
	lowering->usage.operations++;
	if (lower_is_leaf(lowering, text) || find_recased(lowering, text) != NULL)
	{
		bytes = ir_make(IR_TEXT_BYTES, NULL, list_make1(lower_node(lowering, text)));
		bytes->argument.kind = ARG_STRINGS;
		return bytes;
	}
	if (!argument_is_possible(lowering, text))
		return lower_call(lowering, text);
	return ir_make_internal(OP_ARGUMENT_BYTES, InvalidOid,
							ir_make_argument(ARG_TEXT, InvalidOid, TYPES_NO_SCALE, text));
}

static IrExpr *
try_list(Lowering *lowering, ScalarArrayOpExpr *list)
{
	const Operation *operation;
	bool pays = false;
	IrExpr *value;
	IrExpr *texts;
	IrExpr *test;

	set_sa_opfuncid(list);
	operation = find_operation(list->opfuncid, &list->xpr);
	if (operation == NULL ||
		!(operation->traits & (list->useOr ? TRAIT_EQUALITY : TRAIT_INEQUALITY)) ||
		!has_bytes(lowering, linitial(list->args), 0, &pays) || !pays ||
		!argument_is_possible(lowering, lsecond(list->args)))
		return NULL;

	value = lower_operand(lowering, operation, linitial(list->args));
	texts = ir_make_argument(ARG_TEXTS, operation->traits & TRAIT_TRIMS ? BPCHAROID : TEXTOID,
							 TYPES_NO_SCALE, lsecond(list->args));
	test = ir_make_call(operations_internal(OP_BYTES_IN), types_find(BOOLOID),
						list_make2(value, texts));
	return list->useOr ? test : ir_make_internal(OP_NOT, BOOLOID, test);
}

static Expr *
make_call(Oid function, Oid type, List *args, Oid collation)
{
	return (Expr *) makeFuncExpr(function, type, args, type == TEXTOID ? collation : InvalidOid,
								 collation, COERCE_EXPLICIT_CALL);
}

/* In UTF-8, PostgreSQL's ILIKE is LIKE on the lower case of both.  Returns others as they are. */
static Expr *
without_ilike(Expr *expr)
{
	List *args;
	Oid function = operations_called_by(expr, &args);
	Oid collation = exprInputCollation((Node *) expr);

	if ((function != F_TEXTICLIKE && function != F_TEXTICNLIKE) || GetDatabaseEncoding() != PG_UTF8)
		return expr;
	return make_call(
		function == F_TEXTICLIKE ? F_TEXTLIKE : F_TEXTNLIKE, BOOLOID,
		list_make2(make_call(F_LOWER_TEXT, TEXTOID, list_make1(linitial(args)), collation),
				   make_call(F_LOWER_TEXT, TEXTOID, list_make1(lsecond(args)), collation)),
		collation);
}

/* Applies where the expression makes something other than text from bytes, and that pays. */
IrExpr *
bytes_try_test(Lowering *lowering, Expr *expr)
{
	bool pays = false;

	if (IsA(expr, ScalarArrayOpExpr))
		return try_list(lowering, (ScalarArrayOpExpr *) expr);
	expr = without_ilike(expr);
	if (is_text(expr) || !call_works_on_bytes(lowering, expr, 0, &pays) || !pays)
		return NULL;
	return lower_call(lowering, expr);
}

/* Applies where the key is a substring short enough to be held as its own bytes, and that pays. */
IrExpr *
bytes_try_short_key(Lowering *lowering, Expr *key)
{
	Expr *call = lower_strip_relabel(key);
	List *args;
	Oid function = operations_called_by(call, &args);
	const Const *count;
	bool pays = false;

	if (function != F_LEFT && function != F_SUBSTR_TEXT_INT4_INT4 &&
		function != F_SUBSTRING_TEXT_INT4_INT4)
		return NULL;
	count = llast(args);
	if (!IsA(count, Const) || count->constisnull || DatumGetInt32(count->constvalue) < 0 ||
		DatumGetInt32(count->constvalue) > GJ_SHORT_TEXT_BYTES / pg_database_encoding_max_length())
		return NULL;
	if (lower_is_leaf(lowering, key) || !call_works_on_bytes(lowering, call, 0, &pays) || !pays)
		return NULL;
	return ir_make_internal(OP_SHORT_TEXT, InvalidOid, lower_bytes(lowering, call));
}
