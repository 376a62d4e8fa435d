/*
 * subquery.c
 *	  Lowering the subqueries that stand in expressions.
 *
 * Their rows become a table on the device, as a join's inner side does.  Three kinds
 * qualify.  x IN (subquery), where the planner left it a subplan, as it does NOT IN,
 * probes that table.  A scalar subquery reads its one row; that is done only where the
 * subquery scans a WITH query that the device keeps, and the others are kernel arguments.
 * A correlated subquery reads the rows that have the outer row's keys; see decorrelate.c.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "plan/lower/internal.h"
#include "plan/lower/keyed.h"
#include "plan/notes.h"
#include "plan/relation.h"
#include "runtime/settings.h"

/* Each word of a key has a null flag, beside the flag for all of them. */
#define MAX_KEY_WORDS 31

typedef struct SubplanColumns
{
	const SubPlan *subplan;
	List *columns;
	bool has_other_leaves; /* the expression also has something that is not one of them */
} SubplanColumns;

/* The subplan's outputs appear in its test as Params.  This makes them columns of its rows. */
static Node *
insert_columns(Node *node, void *context)
{
	SubplanColumns *search = context;
	ListCell *cell;
	ListCell *column;

	if (node == NULL)
		return NULL;
	search->has_other_leaves |= IsA(node, Var) || IsA(node, PlaceHolderVar) || IsA(node, SubPlan);
	if (!IsA(node, Param) || ((Param *) node)->paramkind != PARAM_EXEC)
		return expression_tree_mutator(node, insert_columns, context);
	forboth(cell, search->subplan->paramIds, column, search->columns)
	{
		if (lfirst_int(cell) == ((Param *) node)->paramid)
			return lfirst(column);
	}
	return node;
}

static InputPipeline *
create_input(PlannerInfo *root, SubPlan *subplan)
{
	Plan *plan = planner_subplan_get_plan(root, subplan);
	InputPipeline *input = palloc(sizeof(InputPipeline));
	ListCell *cell;

	*input = (InputPipeline){{.kind = PIPELINE_INPUT,
							  .root = root,
							  .rows = plan->plan_rows,
							  .cost = plan->total_cost + plan->plan_rows * settings.tuple_cost},
							 subplan};
	foreach(cell, plan->targetlist)
		input->base.target =
			lappend(input->base.target, makeVarFromTargetEntry(INDEX_VAR, lfirst(cell)));
	return input;
}

/* Returns NULL unless the clause equates something of the row's with something of the set's. */
static JoinKey *
lower_set_key(Lowering *lowering, const InputPipeline *input, Expr *clause)
{
	SubplanColumns outer = {input->subplan, input->base.target, false};
	SubplanColumns inner = outer;
	bool nulls_match;
	const OpExpr *found = lower_find_equality(clause, &nulls_match);
	OpExpr equality;

	if (found == NULL || nulls_match)
		return NULL;
	equality = *found;
	equality.args = list_make2(linitial(found->args), insert_columns(lsecond(found->args), &inner));
	if (inner.has_other_leaves ||
		!equal(linitial(found->args), insert_columns(linitial(found->args), &outer)))
		return NULL;
	return lower_join_key(lowering, &equality, false);
}

static IrExpr *
lower_set(Lowering *lowering, SubPlan *subplan)
{
	SetSubquery *set = palloc0(sizeof(SetSubquery));
	IrExpr *test = ir_make(IR_IN_SET, types_find(BOOLOID), NIL);
	int words = 0;
	ListCell *cell;

	if (!argument_may_run_subquery(lowering) || lowering->groups != NULL)
		return lower_refuse(
			lowering,
			"IN with a subquery within CASE, COALESCE or HAVING, or beside a condition without columns");

	set->input = create_input(lowering->root, subplan);
	foreach(cell, make_ands_implicit((Expr *) subplan->testexpr))
	{
		JoinKey *key = lower_set_key(lowering, set->input, lfirst(cell));

		if (key == NULL || (words += key->outer.words) > MAX_KEY_WORDS)
			return lower_refuse(lowering,
								"a subquery that is not compared for equality on the device");
		set->keys = lappend(set->keys, key);
		test->operands = lappend(test->operands, key->outer.value);
	}
	if (set->keys == NIL)
		return lower_refuse(lowering, "IN with a subquery that has no columns");

	lowering->usage.tables++;
	lowering->usage.setup += set->input->base.cost;
	test->subquery.plan = set;
	return test;
}

static const Subquery *
rows_of(const ScalarSubquery *scalar)
{
	return pipeline_as(SubqueryPipeline, scalar->scan)->subquery;
}

/* Pairs an expression of the outer row with one of the table's key columns. */
static JoinKey *
lower_table_key(Lowering *lowering, const ScalarSubquery *table, int number, Expr *sought)
{
	const Select *select = linitial(rows_of(table)->arms);
	const IrExpr *output = list_nth(select->outputs, number);
	IrExpr *outer = lower_expr(lowering, sought);
	IrExpr *inner = ir_make_column(
		(IrColumn){.attnum = number + 1, .type = output->type->oid, .scale = TYPES_NO_SCALE});

	inner->bounds = output->bounds;
	return outer != NULL ? lower_key_pair(outer, inner, list_nth_int(table->nulls_match, number))
						 : NULL;
}

/* The columns of one table that an expression reads share the table. */
static void
use_table(Usage *usage, ScalarSubquery *table)
{
	const Subquery *rows = rows_of(table);
	Usage added = {.tables = 1,
				   .scalars = list_make1(table),
				   .correlated = table->passes * (table->scan->cost + RELATION_STAGE_SETUP_SHARE *
																		  settings.setup_cost) +
								 rows->rows * RELATION_BUILD_OPERATIONS * settings.operator_cost};

	/* Keys of text have to be brought into one dictionary. */
	for (int i = 0; i < list_length(table->nulls_match); i++)
		added.setup += lower_lookup_cost(rows->columns[i].entries);
	if (!list_member_ptr(usage->scalars, table))
		usage_add(usage, &added);
}

static IrExpr *
make_read(const DeviceType *type, List *operands, ScalarRead read)
{
	IrExpr *value = ir_make(IR_SCALAR, type, operands);

	value->subquery.plan = memcpy(palloc(sizeof(read)), &read, sizeof(read));
	return value;
}

static IrExpr *
lower_table_column(Lowering *lowering, SubPlan *node, ScalarSubquery *table, int column)
{
	ScalarRead read = {table, column, NIL, node->args, table->is_large && node->args != NIL};
	List *operands = NIL;
	int words = 0;
	ListCell *cell;

	foreach(cell, node->args)
	{
		JoinKey *key = lower_table_key(lowering, table, foreach_current_index(cell), lfirst(cell));

		if (key == NULL || (words += key->outer.words) > MAX_KEY_WORDS)
			return lower_refuse(lowering, "a correlated subquery with this many keys");
		read.keys = lappend(read.keys, key);
		operands = lappend(operands, key->outer.value);

		/* A pass also tests the keys of rows that would never get to the subquery. */
		read.may_split &= !ir_can_fail(key->outer.value);
	}
	if (table->passes > 1 && !read.may_split && !settings.force)
	{
		refusal_set(&lowering->refusal, refusal_no_room());
		return NULL;
	}

	/* Whoever reads the text would not know that its dictionary has the values of hidden rows. */
	if (rows_of(table)->hides_rows && lower_type(lowering, &node->xpr)->form == FORM_CODED)
		return lower_refuse(lowering, "text from a correlated subquery that has hidden rows");
	use_table(&lowering->usage, table);
	return make_read(lower_type(lowering, &node->xpr), operands, read);
}

static bool
is_uncorrelated_in(const SubPlan *subplan)
{
	bool nulls_match;

	return subplan->subLinkType == ANY_SUBLINK && subplan->parParam == NIL &&
		   (!IsA(subplan->testexpr, OpExpr) ||
			lower_find_equality((Expr *) subplan->testexpr, &nulls_match) != NULL);
}

IrExpr *
subquery_lower(Lowering *lowering, Expr *expr)
{
	/* The first of PostgreSQL's alternatives for an EXISTS is the subquery as it was written. */
	SubPlan *subplan = IsA(expr, SubPlan) ? (SubPlan *) expr
										  : linitial(castNode(AlternativeSubPlan, expr)->subplans);
	int column;
	ScalarSubquery *table = keyed_find_column(subplan, &column);

	if (table != NULL)
		return lower_table_column(lowering, subplan, table, column);
	if (is_uncorrelated_in(subplan))
		return lower_set(lowering, subplan);
	refusal_set(&lowering->refusal, decorrelate_subplan(lowering->root, subplan));
	return lower_node(lowering, decorrelate_value(lowering->root, subplan));
}

NumericBounds
subquery_bounds(PlannerInfo *root, const SubPlan *subplan, NumericBounds unknown)
{
	int column;
	const ScalarSubquery *table = keyed_find_column(subplan, &column);
	const Expr *value;

	if (table != NULL)
		return rows_of(table)->columns[column].bounds;
	value = decorrelate_value(root, subplan);
	return value != NULL ? bounds_of(root, value) : unknown;
}

/* Returns the subquery that a Param stands for, if the device is to compute that. */
ScalarSubquery *
subquery_find_scalar(Lowering *lowering, const Expr *expr)
{
	ScalarSubquery *scalar;

	if (!IsA(expr, Param) || ((const Param *) expr)->paramkind != PARAM_EXEC ||
		lowering->backend_scalars || !argument_may_run_subquery(lowering))
		return NULL;
	scalar = notes_find_scalar(((const Param *) expr)->paramid);
	lowering->met_scalar |= scalar != NULL;
	return scalar;
}

/* Its operand is the Param as an argument, for a plan in which the initplan runs after all. */
IrExpr *
subquery_try_scalar(Lowering *lowering, Expr *expr)
{
	ScalarSubquery *scalar = subquery_find_scalar(lowering, expr);
	const DeviceType *type;

	if (scalar == NULL)
		return NULL;
	type = lower_type(lowering, expr);
	usage_add(&lowering->usage, &(Usage){.tables = 1, .scalars = list_make1(scalar)});
	return make_read(type,
					 list_make1(ir_make_argument(ARG_PARAMETER, type->oid, TYPES_NO_SCALE, expr)),
					 (ScalarRead){.subquery = scalar});
}
