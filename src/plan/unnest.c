/*
 * unnest.c
 *	  unnest(), jsonb_each() and the like of a column, as the inner side of a join.
 *
 *	  post p, LATERAL unnest(p.tags) WITH ORDINALITY u (tag, n)
 *
 * The device holds p.tags as codes of a dictionary, like text.  The rows of the outer side are
 * stored, and the backend takes apart each distinct array among them; see source/elements.  That
 * makes a table of (tag, n, the array's code), and the rest is an ordinary join on the code.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "plan/lower/lower.h"
#include "plan/notes.h"
#include "plan/relation.h"
#include "plan/unnest.h"
#include "runtime/settings.h"

/* In operators of the backend's: to take an element out of its array, and to code it. */
#define ELEMENT_OPERATIONS 4

/* To store an outer row, note its array and read it again, in operators on the device. */
#define STORE_OPERATIONS 15

/* The outer rows may be expected to take this share of the device's memory. */
#define STORED_SHARE 0.25

/* An array is only its code there, and any other value has at most a few words. */
#define STORED_BYTES(columns) (12.0 * (columns) + 8)

/* With "maker", the function returns the elements of the array that this makes of its arguments. */
typedef struct Unnesting
{
	Oid function;
	Oid maker;
	Oid reader;
} Unnesting;

static const Unnesting unnestings[] = {
	{.function = F_UNNEST_ANYARRAY},
	{.function = F_JSONB_ARRAY_ELEMENTS},
	{.function = F_JSONB_ARRAY_ELEMENTS_TEXT},
	{.function = F_JSONB_OBJECT_KEYS},
	{.function = F_JSONB_EACH},
	{.function = F_JSONB_EACH_TEXT},
	{F_STRING_TO_TABLE_TEXT_TEXT, F_STRING_TO_ARRAY_TEXT_TEXT, F_UNNEST_ANYARRAY},
	{F_REGEXP_SPLIT_TO_TABLE_TEXT_TEXT, F_REGEXP_SPLIT_TO_ARRAY_TEXT_TEXT, F_UNNEST_ANYARRAY},
	{F_JSONB_PATH_QUERY, F_JSONB_PATH_QUERY_ARRAY, F_JSONB_ARRAY_ELEMENTS},
};

static const Unnesting *
find_unnesting(const FuncExpr *call)
{
	for (size_t i = 0; i < lengthof(unnestings); i++)
		if (unnestings[i].function == call->funcid)
			return &unnestings[i];
	return NULL;
}

static Expr *
find_array(const FuncExpr *call)
{
	Oid maker = find_unnesting(call)->maker;

	if (!OidIsValid(maker))
		return linitial(call->args);
	return (Expr *) makeFuncExpr(maker, get_func_rettype(maker), call->args, call->funccollid,
								 call->inputcollid, COERCE_EXPLICIT_CALL);
}

/* A placeholder may also refer to the outer row, which the elements' table does not have. */
static bool
has_only_own_columns(const RelOptInfo *rel)
{
	List *exprs =
		list_concat(extract_actual_clauses(rel->baserestrictinfo, false), rel->reltarget->exprs);
	ListCell *cell;

	foreach(cell, pull_var_clause((Node *) exprs, PVC_RECURSE_PLACEHOLDERS))
		if (lfirst_node(Var, cell)->varno != (int) rel->relid ||
			lfirst_node(Var, cell)->varattno <= 0)
			return false;
	return true;
}

Refusal
unnest_check_call(const FuncExpr *call)
{
	Refusal refusal = {0};

	if (find_unnesting(call) == NULL)
		refusal_set_object(&refusal, REFUSAL_FUNCTION, call->funcid);
	else if (call->funcid == F_UNNEST_ANYARRAY && type_is_rowtype(call->funcresulttype))
		refusal_set_feature(&refusal, "arrays of a composite type");
	return refusal;
}

/* Returns the relation's call, or NULL after a refusal. */
static FuncExpr *
find_call(PlannerInfo *root, const RelOptInfo *rel, Refusal *refusal)
{
	List *functions = planner_rt_fetch(rel->relid, root)->functions;
	FuncExpr *call = (FuncExpr *) linitial_node(RangeTblFunction, functions)->funcexpr;

	if (list_length(functions) > 1)
		refusal_set_feature(refusal, "several functions or arrays side by side");
	else if (!IsA(call, FuncExpr))
		refusal_set_feature(refusal, "an expression in FROM that is not a call of a function");
	else
		refusal_set(refusal, unnest_check_call(call));
	if (!has_only_own_columns(rel))
		refusal_set_feature(refusal, "a whole-row reference, or a column that a subquery computes");
	return refusal_exists(*refusal) ? NULL : call;
}

/* The relation's "tuples" is the planner's guess at the length of an array. */
static ElementsPipeline *
create_elements(PlannerInfo *root, RelOptInfo *rel, FuncExpr *call, const Pipeline *outer,
				double arrays)
{
	ElementsPipeline *elements = palloc(sizeof(ElementsPipeline));
	Pipeline *base = &elements->base;
	Oid reader = find_unnesting(call)->reader;

	*elements = (ElementsPipeline){relation_start(PIPELINE_ELEMENTS, root, rel), call,
								   OidIsValid(reader) ? reader : call->funcid};
	base->rows = clamp_row_est(arrays * rel->tuples);
	base->setup = lower_lookup_cost(arrays) + base->rows * (relation_row_cost(rel->reltarget) +
															ELEMENT_OPERATIONS * cpu_operator_cost);
	base->operations = outer->rows * STORE_OPERATIONS;
	base->cost = base->setup + base->operations * settings.operator_cost +
				 2 * RELATION_STAGE_SETUP_SHARE * settings.setup_cost;
	return relation_check_target(base) ? elements : NULL;
}

static JoinKey *
make_key(const RelOptInfo *rel, IrExpr *array)
{
	JoinKey *key = palloc0(sizeof(JoinKey));

	key->clause = array->origin;
	key->outer = (IrKey){.value = array, .words = 1};
	key->inner = (IrKey){.value = ir_make_column((IrColumn){.relid = (int) rel->relid,
															.attnum = ELEMENT_ARRAY,
															.type = OIDOID,
															.scale = TYPES_NO_SCALE}),
						 .words = 1};
	return key;
}

Lateral *
unnest_create(RelOptInfo *rel, FuncExpr *call, const Pipeline *outer)
{
	PlannerInfo *root = outer->root;
	Lowering lowering = {.root = root};
	double arrays = 0;
	IrExpr *array = lower_array(&lowering, find_array(call), &arrays);
	const ElementsPipeline *elements;
	Lateral *lateral;

	if (!settings.force && outer->rows * STORED_BYTES(list_length(outer->target)) >
							   STORED_SHARE * (double) notes_device().memory_limit)
		refusal_set(&lowering.refusal, refusal_no_room());
	if (array == NULL || refusal_exists(lowering.refusal))
	{
		notes_decline_rel(rel, lowering.refusal);
		return NULL;
	}
	if ((elements = create_elements(root, rel, call, outer, Min(arrays, outer->rows))) == NULL)
		return NULL;

	lateral = palloc(sizeof(Lateral));
	*lateral = (Lateral){
		.rows = &elements->base, .keys = list_make1(make_key(rel, array)), .usage = lowering.usage};
	return lateral;
}

const Lateral *
unnest_find(PlannerInfo *root, RelOptInfo *rel, const Pipeline *outer)
{
	Refusal refusal = {0};
	FuncExpr *call;

	if (rel->reloptkind != RELOPT_BASEREL || rel->rtekind != RTE_FUNCTION || IS_DUMMY_REL(rel) ||
		!settings.enable_scan || bms_is_empty(rel->lateral_relids) ||
		!bms_is_subset(rel->lateral_relids, outer->rel->relids))
		return NULL;
	call = find_call(root, rel, &refusal);
	notes_decline_rel(rel, refusal);
	return call != NULL ? unnest_create(rel, call, outer) : NULL;
}

bool
unnest_sets_order(const Pipeline *pipeline)
{
	const JoinPipeline *join = pipeline_as(JoinPipeline, pipeline);

	check_stack_depth();
	if (pipeline->kind == PIPELINE_JOIN)
		return (join->lateral != NULL && join->inner->rel->rtekind != RTE_SUBQUERY) ||
			   unnest_sets_order(join->outer) || unnest_sets_order(join->inner);
	if (pipeline->kind == PIPELINE_SUBQUERY)
		return pipeline_as(SubqueryPipeline, pipeline)->subquery->has_elements;
	return pipeline->kind == PIPELINE_ELEMENTS;
}

/* PostgreSQL's order depends on its plan as soon as there is any other join. */
static bool
has_other_join(const Pipeline *pipeline)
{
	const JoinPipeline *join = pipeline_as(JoinPipeline, pipeline);

	return pipeline->kind == PIPELINE_JOIN &&
		   (join->lateral == NULL || has_other_join(join->outer));
}

/* An aggregate or a window on the CPU, such as jsonb_agg(), may take its order from the rows. */
bool
unnest_allows_rows(const Pipeline *pipeline)
{
	const Query *query = pipeline->root->parse;

	if (!unnest_sets_order(pipeline) || (!query->hasAggs && !query->hasWindowFuncs &&
										 (query->sortClause != NIL || has_other_join(pipeline))))
		return true;
	notes_decline(pipeline, refusal_feature(
								"returning the rows of a LATERAL function or VALUES in their order",
								"Add ORDER BY."));
	return false;
}
