/*
 * text.c
 *	  Lowering functions of one text column to look-up tables.
 *
 * A column of text, or of an enum, is on the device as codes of a dictionary.  When
 * the query runs, PostgreSQL evaluates a function of that column for each of the
 * dictionary's entries, so the result is exact in every collation.  bytes.c has the
 * other way, for large dictionaries.
 *
 * A dictionary also has the values of deleted and hidden rows.  So only listed
 * functions qualify, and where row security or a security barrier hides rows, only
 * leakproof ones.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_statistic.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/formatting.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "plan/lower/derive.h"
#include "plan/lower/internal.h"
#include "plan/notes.h"
#include "runtime/settings.h"

/* A column that is only returned is loaded if its distinct values take at most this. */
#define RESULT_DICTIONARY_BYTES (8.0 * 1024 * 1024)

/* One dictionary may take this share of the bytes that all may take. */
#define DICTIONARY_SHARE 0.25
#define DICTIONARY_ADVICE "Raise gpujoin.dictionary_memory."

/* What the service spends on an entry besides its text, in a dictionary and a kept table. */
#define ENTRY_HOST_BYTES 56

/* Of a number, a time or a uuid as text. */
#define PRINTED_BYTES 32

/* The backend's operators to read an entry, evaluate a function and store the result. */
#define ENTRY_OPERATIONS 8

typedef struct LookupSearch
{
	Lowering *lowering;
	bool guarded; /* the dictionary has values of rows that the user may not see */
	Expr *column; /* the one that has been found so far */
} LookupSearch;

/* Returns a constant's text, or NULL for any other operand. */
const char *
text_of_constant(Expr *operand)
{
	const Const *constant = (const Const *) lower_strip_relabel(operand);

	return IsA(constant, Const) && !constant->constisnull
			   ? TextDatumGetCString(constant->constvalue)
			   : NULL;
}

bool
text_is_deterministic(Oid collation)
{
	return OidIsValid(collation) && get_collation_isdeterministic(collation);
}

/* Returns the estimated number of distinct values, and sets their bytes. */
static double
estimate_dictionary(PlannerInfo *root, Expr *column, double *bytes)
{
	Var *var = (Var *) column;
	const SubqueryColumn *passed_on;
	VariableStatData statistics;
	RangeTblEntry *rte;
	bool unknown;
	double entries;
	int32 width = 0;

	*bytes = 0;
	if (!IsA(column, Var))
		return DEFAULT_NUM_DISTINCT;
	if (IS_SPECIAL_VARNO(var->varno))
		return 0;
	if ((passed_on = notes_find_subquery_column(root, var)) != NULL)
	{
		*bytes = passed_on->bytes;
		return passed_on->entries;
	}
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

typedef struct TextEstimate
{
	PlannerInfo *root;
	double entries;
	double bytes;
	List *concatenated;	 /* the Vars that stand side by side in the text */
	double combinations; /* of their values */

	/* Of the node that is being visited. */
	bool is_printed; /* it is an operand of a cast to text, or the like */
	bool is_concatenated;
} TextEstimate;

/* Is the text as varied as the operands?  That of a time is so only if it has days and minutes. */
static bool
prints_operands(Oid function, List *args)
{
	const char *format;

	if (function != F_TO_CHAR_TIMESTAMP_TEXT && function != F_TO_CHAR_TIMESTAMPTZ_TEXT)
		return operations_has_trait(function, TRAIT_PRINTS | TRAIT_LAST_RESORT);
	format = text_of_constant(lsecond(args));
	format = format != NULL ? asc_toupper(format, strlen(format)) : "";
	return strstr(format, "DD") != NULL && strstr(format, "MI") != NULL;
}

static void
estimate_column(TextEstimate *estimate, Var *column)
{
	const DeviceType *type = types_find(column->vartype);
	const RelOptInfo *rel =
		IS_SPECIAL_VARNO(column->varno) ? NULL : estimate->root->simple_rel_array[column->varno];
	double entries = DEFAULT_NUM_DISTINCT;
	double bytes = 0;

	if (estimate->is_printed || (type != NULL && type->form == FORM_CODED))
		entries = estimate_dictionary(estimate->root, &column->xpr, &bytes);
	if (estimate->is_concatenated && rel != NULL && !list_member(estimate->concatenated, column))
	{
		estimate->concatenated = lappend(estimate->concatenated, column);
		estimate->combinations *= Max(entries, 1);
		entries = Max(entries, Min(estimate->combinations, rel->tuples));
	}
	if (estimate->is_printed || list_length(estimate->concatenated) > 1)
		bytes = Max(bytes, entries * PRINTED_BYTES);
	estimate->entries = Max(estimate->entries, entries);
	estimate->bytes = Max(estimate->bytes, bytes);
}

static bool
estimate_computed(Node *node, void *context)
{
	TextEstimate *estimate = context;
	TextEstimate outside = *estimate;
	Oid function;
	List *args;

	if (node == NULL)
		return false;
	if (IsA(node, Var))
	{
		estimate_column(estimate, (Var *) node);
		return false;
	}
	function = operations_called_by((Expr *) node, &args);
	estimate->is_printed = IsA(node, CoerceViaIO) || prints_operands(function, args) ||
						   (outside.is_printed && (IsA(node, List) || IsA(node, CoalesceExpr)));
	estimate->is_concatenated |=
		function == F_TEXTCAT || operations_has_trait(function, TRAIT_PRINTS);
	expression_tree_walker(node, estimate_computed, context);
	estimate->is_printed = outside.is_printed;
	estimate->is_concatenated = outside.is_concatenated;
	return false;
}

/*
 * Computed text has about as many values as the column with the most that it has in it, or as the
 * columns that it concatenates have combinations.  A column that first goes through another
 * function, as a time does through date_trunc(), gives it few.
 */
void
lower_estimate_text(PlannerInfo *root, Expr *text, SubqueryColumn *total)
{
	TextEstimate estimate = {.root = root, .entries = 1, .combinations = 1};

	estimate_computed((Node *) text, &estimate);
	total->entries += estimate.entries;
	total->bytes += estimate.bytes;
}

double
text_estimate_entries(PlannerInfo *root, Expr *text)
{
	SubqueryColumn total = {0};

	lower_estimate_text(root, text, &total);
	return total.entries;
}

Cost
lower_lookup_cost(double entries)
{
	return entries * ENTRY_OPERATIONS * cpu_operator_cost;
}

static bool
is_too_large(double bytes)
{
	return !settings.force && bytes > DICTIONARY_SHARE * (double) notes_device().dictionary_limit;
}

void
text_check_column(Lowering *lowering, Expr *column)
{
	double bytes;

	estimate_dictionary(lowering->root, column, &bytes);
	if (is_too_large(bytes))
		refusal_set(&lowering->refusal,
					refusal_feature("a column with this many distinct values", DICTIONARY_ADVICE));
}

/* Would the dictionary of a derived column have room for this text? */
bool
text_fits(PlannerInfo *root, Expr *computed)
{
	SubqueryColumn total = {0};

	lower_estimate_text(root, computed, &total);
	return !is_too_large(total.bytes);
}

/*
 * Like text_check_column(), for a value of any type, which the loader may compute.  Returns its
 * distinct values.  Without statistics of its own, it is taken to be as varied and as large as its
 * columns are.
 */
double
text_check_derived(Lowering *lowering, Expr *expr)
{
	VariableStatData statistics;
	double entries = 1;
	double bytes = 0;
	ListCell *cell;

	examine_variable(lowering->root, (Node *) expr, 0, &statistics);
	if (HeapTupleIsValid(statistics.statsTuple))
	{
		entries = get_variable_numdistinct(&statistics, &(bool){false});
		bytes = entries * ((Form_pg_statistic) GETSTRUCT(statistics.statsTuple))->stawidth;
	}
	else
		foreach(cell, pull_var_clause((Node *) expr, PVC_RECURSE_PLACEHOLDERS))
		{
			double column_bytes;

			entries *= Max(estimate_dictionary(lowering->root, lfirst(cell), &column_bytes), 1);
			bytes += column_bytes;
		}
	ReleaseVariableStats(statistics);
	if (is_too_large(bytes))
		refusal_set(&lowering->refusal,
					refusal_feature("a column with this many distinct values", DICTIONARY_ADVICE));
	return entries;
}

bool
lower_prefers_heap(PlannerInfo *root, const IrColumn *column)
{
	const DeviceType *type = types_find(column->type);
	double bytes = 0;

	if (type != NULL && type->form == FORM_CODED)
		estimate_dictionary(root,
							(Expr *) makeVar(column->relid, (AttrNumber) column->attnum,
											 column->type, -1, InvalidOid, 0),
							&bytes);

	/* A numeric without a small declared precision may be too wide for the device. */
	return type == NULL || bytes > RESULT_DICTIONARY_BYTES ||
		   (type->form == FORM_NUMERIC && column->scale == TYPES_NO_SCALE);
}

static bool
cannot_tabulate_function(Oid function, void *search)
{
	return !operations_can_tabulate(function) ||
		   (((LookupSearch *) search)->guarded && !get_func_leakproof(function));
}

/* Whether these evaluate or return an operand would tell something about a hidden entry. */
static bool
skips_operands(const Node *node)
{
	return IsA(node, CaseExpr) || IsA(node, CoalesceExpr) ||
		   (IsA(node, BoolExpr) && !is_notclause(node));
}

/* concat() calls its operands' output functions, which for other types might be anyone's code. */
static bool
prints_unknown_type(const Node *node)
{
	const FuncExpr *call = (const FuncExpr *) node;
	ListCell *cell;

	if (!IsA(node, FuncExpr) || (call->funcid != F_CONCAT && call->funcid != F_CONCAT_WS))
		return false;
	foreach(cell, call->args)
		if (exprType(lfirst(cell)) != UNKNOWNOID && types_find(exprType(lfirst(cell))) == NULL)
			return true;
	return false;
}

/* Above an outer join, a column has other nulling marks than below it. */
static bool
is_same_leaf(PlannerInfo *root, Expr *a, Expr *b)
{
	IrColumn first;
	IrColumn second;

	if (!column_find(root, a, &first) || !column_find(root, b, &second))
		return equal(a, b);
	return ir_same_column(&first, &second);
}

static bool
cannot_tabulate(Node *node, void *context)
{
	LookupSearch *search = context;
	Lowering *lowering = search->lowering;
	bool is_choice;
	bool cannot;

	if (node == NULL)
		return false;
	if (lower_is_leaf(lowering, (Expr *) node))
	{
		const DeviceType *type = types_find(exprType(node));

		if (search->column == NULL)
			search->column = (Expr *) node;
		return type == NULL || type->form != FORM_CODED ||
			   !is_same_leaf(lowering->root, search->column, (Expr *) node);
	}

	/* What cannot be tabulated may still be a part that is the same for every entry. */
	if (search->guarded && skips_operands(node))
		return !argument_is_possible(lowering, (Expr *) node);
	switch (nodeTag(node))
	{
		case T_CaseExpr:
			/* Its own CaseTestExpr would clash with the one that stands for the entry. */
			if (((CaseExpr *) node)->arg != NULL)
				return true;
			break;
		case T_FuncExpr:
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
		case T_ScalarArrayOpExpr:
		case T_CoerceViaIO:
			if (check_functions_in_node(node, cannot_tabulate_function, search) ||
				prints_unknown_type(node))
				return !argument_is_possible(lowering, (Expr *) node);
			break;
		case T_List:
		case T_CaseWhen:
		case T_CoalesceExpr:
		case T_RelabelType:
		case T_BoolExpr:
		case T_NullTest:
		case T_BooleanTest:
			break;
		default:
			return !argument_is_possible(lowering, (Expr *) node);
	}

	is_choice = IsA(node, CaseExpr) || IsA(node, CoalesceExpr);
	lowering->optional += is_choice;
	cannot = expression_tree_walker(node, cannot_tabulate, search);
	lowering->optional -= is_choice;
	return cannot;
}

/* Replaces the column by a CaseTestExpr, which the executor sets to each entry in turn. */
static Node *
insert_entry(Node *node, void *lowering)
{
	CaseTestExpr *entry;

	if (node == NULL || !lower_is_leaf(lowering, (Expr *) node))
		return expression_tree_mutator(node, insert_entry, lowering);
	entry = makeNode(CaseTestExpr);
	entry->typeId = exprType(node);
	entry->typeMod = exprTypmod(node);
	entry->collation = exprCollation(node);
	return (Node *) entry;
}

/* Likewise by a Var, which is the input of a Derivation. */
static Node *
insert_input(Node *node, void *lowering)
{
	if (node == NULL || !lower_is_leaf(lowering, (Expr *) node))
		return expression_tree_mutator(node, insert_input, lowering);
	return (Node *) makeVar(1, 1, exprType(node), exprTypmod(node), exprCollation(node), 0);
}

/* Returns NULL unless the function of an entry will have the same values in later queries. */
static const Derivation *
find_lasting_function(Lowering *lowering, Expr *expr)
{
	Deriving *deriving = palloc(sizeof(Deriving));

	if (!derive_expr(deriving, (Expr *) insert_input((Node *) expr, lowering)) ||
		derivation_has_step(&deriving->derivation, DERIVE_SETTINGS))
		return NULL;
	return &deriving->derivation;
}

/* A subquery that runs on the device passes on codes of its tables' dictionaries. */
static bool
comes_from_guarded_subquery(PlannerInfo *root, Expr *column)
{
	Relids guarded = notes_level(root)->guarded_relids;

	/* The dictionary of a subplan's column has only the values that the subplan returned. */
	if (IsA(column, Var) && IS_SPECIAL_VARNO(((Var *) column)->varno))
		return false;
	return guarded != NULL && bms_overlap(pull_varnos(root, (Node *) column), guarded);
}

/* Returns the column over whose dictionary the expression can be a look-up table, or NULL. */
static Expr *
find_lookup_column(Lowering *lowering, Expr *expr)
{
	LookupSearch search = {lowering, lowering->root->qual_security_level > 0, NULL};
	Expr *bare = lower_strip_relabel(IsA(expr, NullTest) ? ((NullTest *) expr)->arg : expr);

	if (lower_is_leaf(lowering, bare) || cannot_tabulate((Node *) expr, &search) ||
		search.column == NULL)
		return NULL;
	if (comes_from_guarded_subquery(lowering->root, search.column) &&
		cannot_tabulate((Node *) expr, &(LookupSearch){lowering, true, NULL}))
		return NULL;
	return search.column;
}

/* Likewise for a table of text that the service can keep, and has ample room for. */
Expr *
text_find_kept_lookup_column(Lowering *lowering, Expr *expr)
{
	Expr *column = find_lookup_column(lowering, expr);
	SubqueryColumn total = {0};

	if (column == NULL || find_lasting_function(lowering, expr) == NULL)
		return NULL;
	lower_estimate_text(lowering->root, column, &total);
	return 2 * (total.bytes + total.entries * ENTRY_HOST_BYTES) <=
				   DICTIONARY_SHARE * (double) notes_device().dictionary_limit
			   ? column
			   : NULL;
}

IrExpr *
text_try_lookup(Lowering *lowering, Expr *expr)
{
	Expr *column = find_lookup_column(lowering, expr);
	IrExpr *lookup;

	if (column == NULL)
		return NULL;
	lookup =
		ir_make(IR_LOOKUP, lower_type(lowering, expr), list_make1(lower_node(lowering, column)));
	lookup->argument = (IrArgument){.kind = ARG_LOOKUP,
									.expr = (Expr *) insert_entry((Node *) expr, lowering),
									.type = lookup->type->oid,
									.scale = TYPES_NO_SCALE};
	lookup->argument.function = find_lasting_function(lowering, expr);
	lowering->usage.setup += lower_lookup_cost(text_estimate_entries(lowering->root, column));
	return lookup;
}

/* Returns an operand in a form whose bytes are equal exactly when the comparison says so. */
Expr *
text_comparable(Lowering *lowering, const OpExpr *comparison, Expr *operand)
{
	int traits = operations_find(comparison->opfuncid, WAY_KERNEL)->traits;

	if ((traits & TRAIT_COLLATES) && !text_is_deterministic(comparison->inputcollid))
		lower_refuse(lowering, "comparing text columns in a nondeterministic collation");
	if (!(traits & TRAIT_TRIMS))
		return operand;
	return (Expr *) makeFuncExpr(F_TEXT_BPCHAR, TEXTOID, list_make1(operand),
								 comparison->inputcollid, comparison->inputcollid,
								 COERCE_IMPLICIT_CAST);
}
