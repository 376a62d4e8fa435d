/*
 * groups.c
 *	  Code for a sink of groups, and the layout of those groups.
 *
 * A group is a word for each key, a word of flags and then words of state (see
 * cuda/groups.cuh).  Aggregates of the same argument share words: sum, avg and
 * count of one column take two between them.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"

#include "codegen/generator.h"

typedef struct StateFunction
{
	const char *call;	/* up to its state argument */
	const char *merges; /* an enum GjMerge for each word */
} StateFunction;

static const StateFunction count_state = {"gj_count(", "+"};
static const StateFunction sum_state = {"gj_sum(", "+"};
static const StateFunction wide_sum_state = {"gj_sum_wide(", "wh"};
static const StateFunction float_sum_state = {"gj_sum_float(t, ", "f"};
static const StateFunction zero_sign_state = {"gj_zero_sign(", ">"};
static const StateFunction min_state = {"gj_min(", ">"};
static const StateFunction max_state = {"gj_max(", ">"};

/* The states that an output is made from: its value, and what OutputSpec.other points to. */
static const StateFunction *const output_states[][2] = {
	[OUTPUT_COUNT] = {&count_state, &count_state},
	[OUTPUT_SUM] = {&sum_state, &count_state},
	[OUTPUT_SUM_WIDE] = {&wide_sum_state, &count_state},
	[OUTPUT_SUM_FLOAT] = {&float_sum_state, &zero_sign_state},
	[OUTPUT_AVG] = {&sum_state, &count_state},
	[OUTPUT_AVG_WIDE] = {&wide_sum_state, &count_state},
	[OUTPUT_AVG_FLOAT] = {&float_sum_state, &count_state},
	[OUTPUT_MIN] = {&min_state, &count_state},
	[OUTPUT_MAX] = {&max_state, &count_state},
};

/* The states of one argument under one FILTER. */
typedef struct Operand
{
	Expr *argument; /* NULL for count(*) */
	Expr *filter;
	List *functions; /* StateFunction */
	List *words;	 /* where each one's state starts */
} Operand;

static Expr *
argument_of(const Aggref *aggregate)
{
	return aggregate->args != NIL ? linitial_node(TargetEntry, aggregate->args)->expr : NULL;
}

/* The cell at which the group has that state, which is added if it is new. */
static int
state_cell(StageGen *stage, const StateFunction *function, Expr *argument, Expr *filter)
{
	int first_word = (int) stage->spec.shape.nkeys + 1;
	Operand *operand = NULL;
	ListCell *cell;

	foreach(cell, stage->operands)
		if (equal(((Operand *) lfirst(cell))->argument, argument) &&
			equal(((Operand *) lfirst(cell))->filter, filter))
			operand = lfirst(cell);
	if (operand == NULL)
	{
		operand = palloc(sizeof(Operand));
		*operand = (Operand){argument, filter, NIL, NIL};
		stage->operands = lappend(stage->operands, operand);
	}
	foreach(cell, operand->functions)
		if (lfirst(cell) == function)
			return 2 * (first_word + list_nth_int(operand->words, foreach_current_index(cell)));

	operand->functions = lappend(operand->functions, unconstify(StateFunction *, function));
	operand->words = lappend_int(operand->words, stage->merges.len);
	appendStringInfoString(&stage->merges, function->merges);
	stage->spec.shape.width = 2 * (first_word + stage->merges.len);
	return 2 * (first_word + llast_int(operand->words));
}

static int
key_number(const Pipeline *agg, const Expr *expr)
{
	ListCell *cell;

	foreach(cell, agg->group_keys)
		if (equal(lfirst(cell), expr))
			return foreach_current_index(cell);
	return -1;
}

/* How to get one of the aggregate's keys or aggregates from a group. */
OutputSpec
groups_output(StageGen *stage, Expr *expr)
{
	OutputSpec output = {.type = exprType((Node *) expr), .dictionary = SPEC_NO_DICTIONARY};
	int key = key_number(stage->agg, expr);
	const Aggref *aggregate = (const Aggref *) expr;

	if (key >= 0)
	{
		ExprGen gen = stage_context(stage, (int) stage->spec.shape.nprobes);

		output.field = (Field){2 * key, 2 * (int) stage->spec.shape.nkeys, key};
		output.dictionary = text_dictionary(&gen, expr);
		output.kind =
			types_carrier(output.type)->form == FORM_FLOAT ? OUTPUT_FLOAT_KEY : OUTPUT_FIELD;
		if (output.kind == OUTPUT_FLOAT_KEY)
			output.other = state_cell(stage, &zero_sign_state, expr, NULL);
		return output;
	}
	output.kind = functions_find_aggregate(aggregate->aggfnoid)->output;
	output.field.cell = state_cell(stage, output_states[output.kind][0], argument_of(aggregate),
								   aggregate->aggfilter);
	output.other = state_cell(stage, output_states[output.kind][1], argument_of(aggregate),
							  aggregate->aggfilter);
	return output;
}

StageGen *
groups_create_stage(QueryGen *query, const Pipeline *agg)
{
	StageGen *stage = stage_create(query, agg->outer, PROTO_SINK_GROUPS);
	ListCell *cell;

	stage->agg = agg;
	stage->spec.expected_rows = agg->groups;
	stage->spec.shape.nkeys = agg->grouped ? Max(list_length(agg->group_keys), 1) : 0;
	stage->spec.shape.width = 2 * (stage->spec.shape.nkeys + 1);
	initStringInfo(&stage->merges);
	stage_place(stage, agg, -1);

	/* The layout is complete before anything reads it. */
	foreach(cell, list_concat_copy(agg->group_keys, agg->aggregates))
		groups_output(stage, lfirst(cell));
	return stage;
}

static char *
operand_value(ExprGen *gen, Expr *argument, Expr *filter)
{
	char *condition = filter != NULL ? expr_code(gen, filter) : NULL;
	char *value = "gj_bool(true)";

	gen->optional += filter != NULL;
	if (argument != NULL)
		value = expr_code(gen, argument);
	gen->optional -= filter != NULL;
	if (condition == NULL)
		return value;
	return psprintf("gj_true(%s) ? %s : %s", condition, value,
					expr_null(argument != NULL ? exprType((Node *) argument) : BOOLOID));
}

char *
groups_sink(StageGen *stage)
{
	ExprGen gen = stage_context(stage, (int) stage->spec.shape.nprobes);
	StringInfoData code;
	ListCell *cell;

	initStringInfo(&code);
	appendStringInfo(
		&code,
		"struct Output\n{\n"
		"\tstatic constexpr int keys = %u, words = %d;\n"
		"\tGJ_FN static constexpr char merge(int word) { return \"%s\"[word]; }\n"
		"\tGJ_FN static void key(GjThread &t, const Row &r, GjGroupKey<keys> &key)\n\t{\n",
		stage->spec.shape.nkeys, stage->merges.len, stage->merges.data);
	foreach(cell, stage->agg->group_keys)
		appendStringInfo(&code, "\t\tkey.set(%d, %s);\n", foreach_current_index(cell),
						 expr_code(&gen, lfirst(cell)));

	/* Grouping by constants gives one group, or none if there are no rows. */
	if (stage->agg->grouped && stage->agg->group_keys == NIL)
		appendStringInfoString(&code, "\t\tkey.set(0, gj_bool(true));\n");

	appendStringInfoString(
		&code, "\t}\n\tGJ_FN static void state(GjThread &t, const Row &r, gj_u64 *state)\n\t{\n");
	foreach(cell, stage->operands)
	{
		const Operand *operand = lfirst(cell);
		int number = foreach_current_index(cell);

		gen.verdict.operations = 0;
		appendStringInfo(&code, "\t\tauto a%d = %s;\n", number,
						 operand_value(&gen, operand->argument, operand->filter));
		for (int i = 0; i < list_length(operand->functions); i++)
			appendStringInfo(&code, "\t\t%sstate + %d, a%d);\n",
							 ((const StateFunction *) list_nth(operand->functions, i))->call,
							 list_nth_int(operand->words, i), number);
	}
	appendStringInfo(&code, "\t}\n};\ntypedef %s<Output> OutputSink;\n",
					 stage->agg->grouped ? "GjGroupSink" : "GjTotalSink");
	stage_note_verdict(&gen);
	return code.data;
}

/* Within an expression over groups: NULL unless this is one of their keys or aggregates. */
char *
groups_try_read(ExprGen *gen, Expr *expr)
{
	const DeviceType *type = expr_type(gen, expr);
	bool is_key = key_number(gen->over, expr) >= 0;
	OutputKind kind = OUTPUT_FIELD;
	OutputSpec output;
	char *group;

	if (!is_key && (IsA(expr, Var) || IsA(expr, PlaceHolderVar)))
		return expr_decline(gen, "a column that is not a group's key");
	if (!is_key && !IsA(expr, Aggref))
		return NULL;
	if (!is_key)
		kind = functions_find_aggregate(((Aggref *) expr)->aggfnoid)->output;
	if (is_key
			? type->form == FORM_FLOAT || (type->form == FORM_CODED && !IsA(text_strip(expr), Var))
			: kind != OUTPUT_COUNT && kind != OUTPUT_SUM && kind != OUTPUT_MIN &&
				  kind != OUTPUT_MAX)
		return expr_decline(gen, "a key or an aggregate that the backend must finish");
	if (gen->stage == NULL)
		return "";

	output = groups_output(gen->stage->groups, expr);
	group = psprintf("gj_source_row(t, r, %u)", gen->stage->groups->spec.shape.width);
	if (is_key)
		return psprintf("gj_field<%s>(%s, %d, %d, %d)", type->name, group, output.field.cell,
						output.field.flags, output.field.bit);
	if (kind == OUTPUT_COUNT)
		return psprintf("gj_final_count(%s, %d)", group, output.field.cell);
	if (kind == OUTPUT_SUM)
		return psprintf("gj_final_sum(%s, %d, %d)", group, output.field.cell, output.other);
	return psprintf("gj_final_%s<%s>(%s, %d, %d)", kind == OUTPUT_MIN ? "min" : "max", type->name,
					group, output.field.cell, output.other);
}

/* For an expression of the subquery that is the stage's source. */
char *
groups_expr_code(ExprGen *gen, Expr *expr)
{
	const Pipeline *agg = gen->stage->source->outer;
	ExprGen below = {.root = agg->root, .stage = gen->stage, .over = agg};
	char *code = expr_code(&below, expr);

	stage_note_verdict(&below);
	return code;
}

bool
codegen_check_over_groups(const Pipeline *agg, Expr *expr, Verdict *verdict)
{
	ExprGen gen = {.root = agg->root, .over = agg, .verdict = *verdict};

	expr_code(&gen, expr);
	if (text_is_coded(expr) && !IsA(text_strip(expr), Var))
		expr_decline(&gen, "text that a subquery computes");
	*verdict = gen.verdict;
	return verdict->declined == NULL;
}

bool
codegen_check_group_key(PlannerInfo *root, Expr *key, Verdict *verdict)
{
	Oid collation = exprCollation((Node *) key);
	int32 length = exprTypmod((Node *) key);
	Oid type = getBaseTypeAndTypmod(exprType((Node *) key), &length);

	/* Groups are told apart by their bytes; char(n) pads all its values alike. */
	if (codegen_check_expr(root, key, verdict) && text_is_coded(key))
	{
		if (!OidIsValid(collation) || !get_collation_isdeterministic(collation))
			verdict->declined = "grouping in a nondeterministic collation";
		else if (type == BPCHAROID && length < 0)
			verdict->declined = "grouping by a character type without a length";
	}
	return verdict->declined == NULL;
}

bool
codegen_check_aggregate(PlannerInfo *root, Aggref *aggregate, Verdict *verdict)
{
	ExprGen gen = {.root = root, .verdict = *verdict};

	if (aggregate->aggdistinct != NIL || aggregate->aggorder != NIL)
		expr_decline(&gen, "an aggregate with DISTINCT or ORDER BY");
	else if (functions_find_aggregate(aggregate->aggfnoid) == NULL)
		expr_decline(&gen, "aggregate %s", format_procedure(aggregate->aggfnoid));
	else
		operand_value(&gen, argument_of(aggregate), aggregate->aggfilter);
	*verdict = gen.verdict;
	return verdict->declined == NULL;
}
