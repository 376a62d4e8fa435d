/*
 * text.c
 *	  Text on the device: dictionary codes, and look-up tables over them.
 *
 * The device never sees a string.  A column is coded in a dictionary of its
 * own.  Any function of one such column is evaluated by PostgreSQL for each of
 * the dictionary's entries, when the query runs, so it is exact in every
 * collation.  Text that is computed, or that is compared across columns, is
 * recoded in the query's common dictionary by such a table.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "codegen/generator.h"
#include "settings.h"

/* Estimated bytes of a column's distinct values: up to where coding it pays, and where it is
 * possible. */
#define RESULT_DICTIONARY_BYTES (8.0 * 1024 * 1024)
#define MAX_DICTIONARY_BYTES (512.0 * 1024 * 1024)

/* To read an entry from the service, evaluate a function and store the result. */
#define ENTRY_OPERATIONS 8

/* "owner" tells the columns of CPU plans apart. */
typedef struct DictionaryKey
{
	DictionarySpec spec; /* must be first */
	const void *owner;
	int varno;
} DictionaryKey;

typedef struct LookupSearch
{
	const ExprGen *gen;
	Var *column;
} LookupSearch;

Expr *
text_strip(Expr *expr)
{
	while (IsA(expr, RelabelType))
		expr = ((RelabelType *) expr)->arg;
	return expr;
}

bool
text_is_coded(Expr *expr)
{
	return types_carrier(exprType((Node *) expr))->form == FORM_CODED;
}

/* "var" is NULL for the common dictionary, which is the first to be asked for. */
int
text_column_dictionary(QueryGen *query, const Pipeline *source, const Var *var)
{
	DictionaryKey *key = palloc0(sizeof(DictionaryKey));
	ListCell *cell;

	if (var != NULL && source->kind == PIPELINE_SUBQUERY)
	{
		var = castNode(Var, text_strip(leaf_subquery_output(source, var)));
		return text_column_dictionary(query, leaf_source(source->outer->outer, var->varno), var);
	}
	if (var != NULL && source->kind == PIPELINE_SCAN)
		key->spec =
			(DictionarySpec){planner_rt_fetch(var->varno, source->root)->relid, var->varattno};
	else if (var != NULL)
		*key = (DictionaryKey){{InvalidOid, var->varattno}, source, var->varno};

	foreach(cell, query->dictionaries)
	{
		const DictionaryKey *known = lfirst(cell);

		if (known->spec.relid == key->spec.relid && known->spec.attnum == key->spec.attnum &&
			known->owner == key->owner && known->varno == key->varno)
			return foreach_current_index(cell);
	}
	query->dictionaries = lappend(query->dictionaries, key);
	return list_length(query->dictionaries) - 1;
}

/* The dictionary in which expr_code() codes the expression. */
int
text_dictionary(ExprGen *gen, Expr *expr)
{
	const Pipeline *pipeline;
	Var *var = (Var *) text_strip(expr);

	if (!text_is_coded(expr))
		return SPEC_NO_DICTIONARY;
	if (!IsA(var, Var))
		return SPEC_COMMON_DICTIONARY;
	if (gen->stage == NULL)
		return SPEC_COMMON_DICTIONARY + 1;
	pipeline = gen->over != NULL ? gen->over->outer : gen->stage->top;
	return text_column_dictionary(gen->stage->query, leaf_source(pipeline, var->varno), var);
}

/* The estimated number of distinct values, and their bytes. */
static double
estimate_dictionary(PlannerInfo *root, Var *var, double *bytes)
{
	VariableStatData statistics;
	RangeTblEntry *rte;
	bool unknown;
	double entries;
	int32 width = 0;

	*bytes = 0;
	if (IS_SPECIAL_VARNO(var->varno))
		return 0;
	examine_variable(root, (Node *) var, 0, &statistics);
	entries = get_variable_numdistinct(&statistics, &unknown);
	if (unknown && statistics.rel != NULL)
		entries = statistics.rel->tuples;
	ReleaseVariableStats(statistics);

	rte = planner_rt_fetch(var->varno, root);
	if (rte->rtekind == RTE_RELATION)
		width = get_attavgwidth(rte->relid, var->varattno);
	*bytes = entries * (width > 0 ? width : get_typavgwidth(var->vartype, var->vartypmod));
	return entries;
}

void
text_check_column(ExprGen *gen, Var *var)
{
	double bytes;

	if (gen->stage != NULL)
		return;
	gen->verdict.setup +=
		estimate_dictionary(gen->root, var, &bytes) * ENTRY_OPERATIONS * cpu_operator_cost;
	if (bytes > MAX_DICTIONARY_BYTES && !settings.force)
		expr_decline(gen, "text with this many distinct values");
}

/* Should a table's column that is only returned be read from the heap instead? */
bool
text_prefers_heap(PlannerInfo *root, Var *var)
{
	const DeviceType *type = types_find(var->vartype);
	double bytes = 0;

	if (type != NULL && type->form == FORM_CODED)
		estimate_dictionary(root, var, &bytes);
	return type == NULL || bytes > RESULT_DICTIONARY_BYTES;
}

/* A dictionary has the values of rows that the user may not see, too. */
static bool
cannot_tabulate_function(Oid function, void *root)
{
	return !functions_can_tabulate(function) ||
		   (((PlannerInfo *) root)->qual_security_level > 0 && !get_func_leakproof(function));
}

static bool
cannot_tabulate(Node *node, void *context)
{
	LookupSearch *search = context;
	ExprGen within = *search->gen;

	if (node == NULL)
		return false;
	switch (nodeTag(node))
	{
		case T_Var:
			if (search->column == NULL)
				search->column = (Var *) node;
			return types_find(exprType(node)) == NULL || !text_is_coded((Expr *) node) ||
				   search->column->varno != ((Var *) node)->varno ||
				   search->column->varattno != ((Var *) node)->varattno;
		case T_CaseExpr:
		case T_CoalesceExpr:
			if (IsA(node, CaseExpr) && ((CaseExpr *) node)->arg != NULL)
				return true;
			within.optional++;
			break;
		case T_FuncExpr:
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
		case T_ScalarArrayOpExpr:
			if (check_functions_in_node(node, cannot_tabulate_function, within.root))
				return !operand_is_evaluable(&within, (Expr *) node);
			break;
		case T_List:
		case T_CaseWhen:
		case T_RelabelType:
		case T_BoolExpr:
		case T_NullTest:
		case T_BooleanTest:
			break;
		default:
			return !operand_is_evaluable(&within, (Expr *) node);
	}

	{
		LookupSearch below = {&within, search->column};
		bool cannot = expression_tree_walker(node, cannot_tabulate, &below);

		search->column = below.column;
		return cannot;
	}
}

/* The executor sets the placeholder to each entry in turn. */
static Node *
insert_placeholder(Node *node, void *unused)
{
	CaseTestExpr *placeholder;

	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, insert_placeholder, unused);
	placeholder = makeNode(CaseTestExpr);
	placeholder->typeId = exprType(node);
	placeholder->typeMod = exprTypmod(node);
	placeholder->collation = exprCollation(node);
	return (Node *) placeholder;
}

static char *
lookup_code(ExprGen *gen, Expr *expr, Var *column)
{
	const DeviceType *type = expr_type(gen, expr);
	char *code = expr_code(gen, (Expr *) column);
	int arg = 0;

	if (gen->stage != NULL)
		arg = operand_add(gen, ARG_LOOKUP, (Expr *) insert_placeholder((Node *) expr, NULL),
						  type->oid, text_dictionary(gen, (Expr *) column));
	if (type->oid == BOOLOID)
		return psprintf("gj_lookup_bool(t, %d, %s)", arg, code);
	return psprintf("gj_lookup<%s>(t, %d, %s)", type->name, arg, code);
}

/* NULL unless the expression is a function of one text column. */
char *
text_try_lookup(ExprGen *gen, Expr *expr)
{
	LookupSearch search = {gen, NULL};
	Expr *bare = text_strip(IsA(expr, NullTest) ? ((NullTest *) expr)->arg : expr);

	if (IsA(bare, Var) || cannot_tabulate((Node *) expr, &search) || search.column == NULL)
		return NULL;
	if (gen->over != NULL && !list_member(gen->over->group_keys, search.column))
		return NULL;
	return lookup_code(gen, expr, search.column);
}

/* "dictionary" is the expression's own or the common one.  Other types pass unchanged. */
char *
text_in_dictionary(ExprGen *gen, Expr *expr, int dictionary)
{
	int own = text_dictionary(gen, expr);

	if (own == SPEC_NO_DICTIONARY || own == dictionary)
		return expr_code(gen, expr);
	return lookup_code(gen, expr, castNode(Var, text_strip(expr)));
}

/* The operand in a form whose bytes are equal exactly when the comparison says so. */
Expr *
text_comparable(ExprGen *gen, const OpExpr *comparison, Expr *operand)
{
	int traits = functions_find(comparison->opfuncid)->traits;

	if (!(traits & FUNCTION_ON_CODES))
		return operand;
	if (!OidIsValid(comparison->inputcollid) ||
		!get_collation_isdeterministic(comparison->inputcollid))
		expr_decline(gen, "comparing text columns in a nondeterministic collation");
	if (!(traits & FUNCTION_TRIMS))
		return operand;
	return (Expr *) makeFuncExpr(F_TEXT_BPCHAR, TEXTOID, list_make1(operand),
								 comparison->inputcollid, comparison->inputcollid,
								 COERCE_IMPLICIT_CAST);
}

/* The dictionary in which two expressions' codes can be compared. */
int
text_meeting_place(ExprGen *left_gen, Expr *left, ExprGen *right_gen, Expr *right)
{
	int dictionary = text_dictionary(left_gen, left);

	return dictionary == text_dictionary(right_gen, right) ? dictionary : SPEC_COMMON_DICTIONARY;
}
