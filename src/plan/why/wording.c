/*
 * wording.c
 *	  A refusal in the user's terms.
 *
 * Lowering gives up at the outermost call that it has no way to compute, which need not be the one
 * to blame.  Each of these is refused for the function behind LIKE:
 *
 *	  checksum(name) LIKE 'a%'		the device has LIKE, but not checksum()
 *	  name LIKE 'a%'				under row security, since LIKE is not leakproof
 *
 * So the refused expression is searched for the cause, and that is named as SQL spells it.  No
 * reason has a constant of the query in it, since other roles may get to see reasons.
 *
 * Nothing may be lowered or estimated here: finishing the plan has renumbered the levels' links
 * between parents and children in place.
 */
#include "postgres.h"

#include "access/transam.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/formatting.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"

#include "ir/operations.h"
#include "plan/eligible.h"
#include "plan/lower/lower.h"
#include "plan/notes.h"
#include "plan/why/deparse.h"
#include "plan/why/wording.h"

#define STORE_ADVICE "Keep its value in a stored generated column, and query that."

typedef struct Search
{
	PlannerInfo *root;
	bool (*is_culprit)(Node *node);
	Node *found;
} Search;

/* The operators and functions that the parser makes of SQL's own syntax. */
static const struct
{
	const char *name;
	const char *syntax;
} spellings[] = {{"~~", "LIKE"},
				 {"!~~", "NOT LIKE"},
				 {"~~*", "ILIKE"},
				 {"!~~*", "NOT ILIKE"},
				 {"like_escape", "LIKE with ESCAPE"},
				 {"similar_to_escape", "SIMILAR TO"},
				 {"timezone", "AT TIME ZONE"},
				 {"btrim", "TRIM"},
				 {"ltrim", "TRIM"},
				 {"rtrim", "TRIM"},
				 {"is_normalized", "IS NORMALIZED"},
				 {"pg_collation_for", "COLLATION FOR"}};

static const char *
find_spelling(const char *name)
{
	for (size_t i = 0; i < lengthof(spellings); i++)
		if (strcmp(spellings[i].name, name) == 0)
			return spellings[i].syntax;
	return NULL;
}

static char *
name_type(const void *expr)
{
	return format_type_be(exprType((const Node *) lower_strip_relabel((Expr *) expr)));
}

static const char *
name_cast(const Node *cast, const void *operand)
{
	return psprintf("the cast from %s to %s", name_type(operand),
					exprTypmod(cast) >= 0
						? format_type_with_typemod(exprType(cast), exprTypmod(cast))
						: format_type_be(exprType(cast)));
}

static const char *
name_operator(Oid opno, const List *args, const char *quantifier)
{
	const char *name = get_opname(opno);

	if (opno < FirstGenbkiObjectId && find_spelling(name) != NULL)
		return psprintf("%s%s", find_spelling(name), quantifier);
	if (list_length(args) == 1)
		return psprintf("operator %s %s", name, name_type(linitial(args)));
	return psprintf("operator %s %s%s %s", name_type(linitial(args)), name, quantifier,
					name_type(lsecond(args)));
}

static const char *
name_function(const FuncExpr *call)
{
	const char *name = get_func_name(call->funcid);
	StringInfoData types;
	ListCell *cell;

	if (call->funcformat == COERCE_EXPLICIT_CAST || call->funcformat == COERCE_IMPLICIT_CAST)
		return name_cast((const Node *) call, linitial(call->args));
	if (call->funcformat == COERCE_SQL_SYNTAX)
		return find_spelling(name) != NULL ? find_spelling(name) : asc_toupper(name, strlen(name));
	if (call->funcid < FirstGenbkiObjectId && strstr(name, "_escape") != NULL &&
		find_spelling(name) != NULL)
		return find_spelling(name);

	initStringInfo(&types);
	foreach(cell, call->args)
		appendStringInfo(&types, "%s%s", types.len > 0 ? ", " : "", name_type(lfirst(cell)));
	return psprintf("function %s(%s)", quote_identifier(name), types.data);
}

/* ARRAY[...], ROW(...), XMLELEMENT(...), JSON_VALUE(...) and the like start with their names. */
static const char *
name_by_keyword(PlannerInfo *root, Node *node)
{
	const char *sql = deparse_planned(root, node);
	size_t length = strspn(sql, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");

	if (length == 0)
		return psprintf("this expression of type %s", name_type(node));
	return psprintf("%.*s%s", (int) length, sql, sql[length] == '[' ? "[...]" : "(...)");
}

static const char *
name_node(PlannerInfo *root, Node *node)
{
	const OpExpr *call = (const OpExpr *) node;
	const ScalarArrayOpExpr *quantified = (const ScalarArrayOpExpr *) node;
	const SubscriptingRef *element = (const SubscriptingRef *) node;

	switch (nodeTag(node))
	{
		case T_FuncExpr:
			return name_function((const FuncExpr *) node);
		case T_OpExpr:
			return name_operator(call->opno, call->args, "");
		case T_ScalarArrayOpExpr:
			return name_operator(quantified->opno, quantified->args,
								 quantified->useOr ? " ANY" : " ALL");
		case T_DistinctExpr:
			return psprintf("IS DISTINCT FROM on type %s", name_type(linitial(call->args)));
		case T_NullIfExpr:
			return psprintf("NULLIF on type %s", name_type(linitial(call->args)));
		case T_CoerceViaIO:
			return name_cast(node, ((const CoerceViaIO *) node)->arg);
		case T_ArrayCoerceExpr:
			return name_cast(node, ((const ArrayCoerceExpr *) node)->arg);
		case T_ConvertRowtypeExpr:
			return name_cast(node, ((const ConvertRowtypeExpr *) node)->arg);
		case T_CoerceToDomain:
			return name_cast(node, ((const CoerceToDomain *) node)->arg);
		case T_FieldSelect:
			return psprintf("a field of type %s", name_type(((const FieldSelect *) node)->arg));
		case T_RowExpr:
			return "ROW(...)";
		case T_SubscriptingRef:
			return psprintf("%s of type %s",
							element->reflowerindexpr != NIL ? "a slice" : "a subscript",
							name_type(element->refexpr));
		default:
			return name_by_keyword(root, node);
	}
}

/* Its value is read, and not computed, by the expression that it stands in. */
static bool
is_operand(const Node *node)
{
	return IsA(node, Var) || IsA(node, PlaceHolderVar) || IsA(node, Const) || IsA(node, Param) ||
		   IsA(node, CaseTestExpr) || IsA(node, Aggref) || IsA(node, GroupingFunc) ||
		   IsA(node, WindowFunc) || IsA(node, SubPlan) || IsA(node, AlternativeSubPlan);
}

static bool
search_node(Node *node, void *context)
{
	Search *search = context;

	if (node == NULL || is_operand(node) || lower_is_argument(search->root, (Expr *) node) ||
		equal(node, notes_level(search->root)->set_call))
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, search_node, search, 0);
	if (!search->is_culprit(node))
		return expression_tree_walker(node, search_node, search);
	search->found = node;
	return true;
}

/* Returns the outermost such node among those that would be computed for each row, or NULL. */
static Node *
find_culprit(Refusal refusal, bool (*is_culprit)(Node *node))
{
	Search search = {refusal.level, is_culprit, NULL};

	search_node(refusal.expr, &search);
	return search.found;
}

static bool
is_unlisted_function(Oid function, void *unused)
{
	return !operations_can_derive(function) && !operations_can_tabulate(function);
}

/* Is it something that the device has for no operands at all? */
static bool
is_unknown(Node *node)
{
	switch (nodeTag(node))
	{
		case T_FuncExpr:
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
		case T_ScalarArrayOpExpr:
		case T_CoerceViaIO:
			return check_functions_in_node(node, is_unlisted_function, NULL);
		case T_SubscriptingRef:
			return ((SubscriptingRef *) node)->reflowerindexpr != NIL;
		case T_List:
		case T_BoolExpr:
		case T_BooleanTest:
		case T_CaseExpr:
		case T_CaseWhen:
		case T_CoalesceExpr:
		case T_MinMaxExpr:
		case T_NullTest:
		case T_RelabelType:
		case T_RowCompareExpr:
			return false;
		default:
			return true;
	}
}

/* A kernel sees only the rows that the user may see, but dictionaries and the loader see all. */
static bool
could_leak_function(Oid function, void *unused)
{
	return operations_find(function, WAY_KERNEL) == NULL &&
		   !operations_has_trait(function, TRAIT_CANNOT_FAIL) && !get_func_leakproof(function);
}

static bool
could_leak(Node *node)
{
	return check_functions_in_node(node, could_leak_function, NULL);
}

static bool
is_volatile(Node *node)
{
	return check_functions_in_node(node, eligible_is_volatile_function, NULL);
}

static bool
is_users_function(const Node *node)
{
	return IsA(node, FuncExpr) && ((const FuncExpr *) node)->funcid >= FirstNormalObjectId;
}

static bool
has_outside_value(Node *node, void *unused)
{
	return node != NULL && (IsA(node, Param) || IsA(node, SubPlan) ||
							expression_tree_walker(node, has_outside_value, NULL));
}

static bool
reads_one_table(PlannerInfo *root, Node *expr)
{
	int relid = 0;
	ListCell *cell;

	if (has_outside_value(expr, NULL))
		return false;
	foreach(cell, pull_var_clause(expr, PVC_INCLUDE_AGGREGATES | PVC_INCLUDE_WINDOWFUNCS |
											PVC_INCLUDE_PLACEHOLDERS))
	{
		const Var *var = lfirst(cell);

		if (!IsA(var, Var) || IS_SPECIAL_VARNO(var->varno) || (relid != 0 && var->varno != relid))
			return false;
		relid = var->varno;
	}
	return relid != 0 && planner_rt_fetch(relid, root)->rtekind == RTE_RELATION;
}

/* A generated column may not refer to a system column, or to the whole row. */
static bool
has_special_column(Node *node, void *unused)
{
	return node != NULL &&
		   (IsA(node, Var) ? ((const Var *) node)->varattno <= 0
						   : expression_tree_walker(node, has_special_column, NULL));
}

static const char *
advise_on(PlannerInfo *root, Node *culprit)
{
	bool can_store = reads_one_table(root, culprit) && !contain_mutable_functions(culprit) &&
					 !has_special_column(culprit, NULL) && !expression_returns_set(culprit);

	if (!is_users_function(culprit))
		return can_store ? STORE_ADVICE : NULL;
	return can_store ? "Write it as an SQL function that PostgreSQL can inline, or keep its value "
					   "in a stored generated column."
					 : "Write it as an SQL function that PostgreSQL can inline.";
}

static Refusal
blame(Refusal refusal, Node *culprit, const char *reason, const char *advice)
{
	Refusal resolved = refusal_rule(reason, advice);

	resolved.expr = culprit;
	resolved.level = refusal.level;
	return resolved;
}

static Refusal
unsupported(Refusal refusal, Node *culprit, const char *what, const char *advice)
{
	return blame(refusal, culprit, psprintf("the device does not support %s", what), advice);
}

static Refusal
resolve_hidden_rows(Refusal refusal, Node *culprit)
{
	return blame(
		refusal, culprit,
		psprintf("%s hides rows, and %s is not leakproof",
				 refusal.level->qual_security_level > 0
					 ? "row security"
					 : "row security or a security barrier in a view",
				 name_node(refusal.level, culprit)),
		"Use leakproof operators such as = and <, if need be on a stored generated column.");
}

static Refusal
resolve_expression(Refusal refusal)
{
	PlannerInfo *root = refusal.level;
	Node *culprit = find_culprit(refusal, is_unknown);

	if (culprit != NULL)
		return unsupported(refusal, culprit, name_node(root, culprit), advise_on(root, culprit));
	if ((root->qual_security_level > 0 || notes_level(root)->guarded_relids != NULL) &&
		(culprit = find_culprit(refusal, could_leak)) != NULL)
		return resolve_hidden_rows(refusal, culprit);
	if (refusal.kind == REFUSAL_TYPE)
		return unsupported(refusal, refusal.expr,
						   psprintf("type %s", format_type_be(refusal.object)), NULL);
	return unsupported(
		refusal, refusal.expr, psprintf("%s with these operands", name_node(root, refusal.expr)),
		reads_one_table(root, refusal.expr)
			? advise_on(root, refusal.expr)
			: "Apply it to the columns of a single table, before joining or grouping.");
}

static Refusal
resolve_volatile(Refusal refusal)
{
	Node *culprit = refusal.expr != NULL ? find_culprit(refusal, is_volatile) : NULL;

	if (culprit == NULL)
		return refusal_rule("a subquery in it calls a volatile function", NULL);
	return blame(
		refusal, NULL, psprintf("%s is volatile", name_node(refusal.level, culprit)),
		is_users_function(culprit)
			? "Declare the function STABLE or IMMUTABLE, if it is."
			: "Call it outside of a MATERIALIZED WITH query that does the rest. For random "
			  "numbers, use gpujoin_random().");
}

const char *
wording_feature(Refusal refusal)
{
	switch (refusal.kind)
	{
		case REFUSAL_TYPE:
			return psprintf("type %s", format_type_be(refusal.object));
		case REFUSAL_FUNCTION:
			return psprintf("function %s", get_func_name(refusal.object));
		case REFUSAL_UNIT:
			return psprintf("%s with this unit", get_func_name(refusal.object));
		case REFUSAL_AGGREGATE:
			return psprintf("aggregate %s", format_procedure(refusal.object));
		case REFUSAL_NONE:
			return "";
		case REFUSAL_FEATURE:
			return refusal.text;
		default:
			return "an expression of this query";
	}
}

Refusal
wording_resolve(Refusal refusal)
{
	if (refusal.kind == REFUSAL_VOLATILE)
		refusal = resolve_volatile(refusal);
	if (refusal.kind == REFUSAL_RULE || refusal.kind == REFUSAL_NO_GAIN)
		return refusal;
	if (refusal.kind == REFUSAL_EXPRESSION ||
		((refusal.kind == REFUSAL_FUNCTION || refusal.kind == REFUSAL_TYPE) &&
		 refusal.expr != NULL && !is_operand(refusal.expr)))
		return resolve_expression(refusal);
	return unsupported(refusal, refusal.expr, wording_feature(refusal), refusal.advice);
}
