/*
 * setop.c
 *	  Pipelines for UNION, INTERSECT and EXCEPT.
 *
 * The arms stream their rows into one buffer, and that is all of a UNION ALL.  The other
 * operations group those rows by all columns, which takes nulls to be equal, as they must:
 *
 *	  SELECT x FROM a EXCEPT SELECT x FROM b
 *
 * becomes
 *
 *	  SELECT x FROM (SELECT x, true is_left FROM a UNION ALL SELECT x, false FROM b) arms
 *	  GROUP BY x HAVING count(*) FILTER (WHERE NOT is_left) < 1
 *
 * With ALL, the two counts say how often a group is repeated; see repeat.c.  PostgreSQL has no
 * relations for the results in between, so they are made up.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/tlist.h"
#include "parser/parse_coerce.h"
#include "utils/fmgroids.h"
#include "utils/selfuncs.h"

#include "plan/aggregate.h"
#include "plan/aggregation.h"
#include "plan/estimate.h"
#include "plan/exprs.h"
#include "plan/notes.h"
#include "plan/relation.h"
#include "plan/repeat.h"
#include "plan/setop.h"
#include "plan/subquery.h"
#include "runtime/settings.h"

/* One operand of an operation, which may consist of several arms. */
typedef struct Side
{
	PlannerInfo *root;
	Expr *is_left; /* the extra column of its arms, or NULL in a UNION */
	List *arms;	   /* Select */
	double rows;
	double groups; /* at most */
} Side;

static const char *const names[][2] = {[SETOP_UNION] = {"UNION", "UNION ALL"},
									   [SETOP_INTERSECT] = {"INTERSECT", "INTERSECT ALL"},
									   [SETOP_EXCEPT] = {"EXCEPT", "EXCEPT ALL"}};

static List *
own_columns(const SetOperationStmt *operation, const List *columns)
{
	return list_truncate(list_copy(columns), list_length(operation->colTypes));
}

/* An arm is cast to the types of each operation above it.  "outer" has those, the nearest first. */
static bool
add_arm(Side *side, const Pipeline *pipeline, List *columns, List *outer)
{
	List *exprs = own_columns(linitial(outer), columns);
	Select *arm;
	ListCell *value;
	ListCell *cell;

	if (pipeline == NULL)
		return false;
	foreach(value, exprs)
		foreach(cell, outer)
			lfirst(value) =
				coerce_to_common_type(NULL, lfirst(value),
									  list_nth_oid(lfirst_node(SetOperationStmt, cell)->colTypes,
												   foreach_current_index(value)),
									  "UNION");
	if (side->is_left != NULL)
		exprs = lappend(exprs, side->is_left);
	if ((arm = subquery_select(pipeline, exprs, false)) == NULL)
		return false;
	side->arms = lappend(side->arms, arm);
	side->rows += pipeline->rows;
	return true;
}

static double
estimate_distinct(PlannerInfo *level, double rows)
{
	const Query *query = level->parse;

	if (query->setOperations != NULL || query->distinctClause != NIL || query->hasTargetSRFs ||
		aggregation_has_groups(level))
		return rows;
	return estimate_num_groups(level, get_tlist_exprs(query->targetList, false), rows, NULL, NULL);
}

/* A SELECT is a CPU input if the device cannot compute it, or if an index does that for less. */
static bool
add_select(Side *side, RelOptInfo *rel, List *outer)
{
	const Subquery *subquery = notes_rel(rel)->subquery;
	const Pipeline *input = relation_cpu_input(side->root, rel, NULL);
	List *columns = NIL;
	ListCell *cell;

	if (subquery != NULL)
		estimate_subquery_scan(rel, subquery, false);
	side->groups += estimate_distinct(rel->subroot, rel->rows + notes_rel(rel)->extra_rows);
	foreach(cell, rel->subroot->processed_tlist)
		columns = lappend(columns, makeVarFromTargetEntry((int) rel->relid, lfirst(cell)));
	if (subquery != NULL &&
		(input == NULL || settings.force ||
		 subquery->cost <= input->cost + estimate_missed_cost(subquery->missed_rows)) &&
		add_arm(side, &subquery_scan(side->root, rel, subquery, NULL)->base, columns, outer))
		return true;
	return input != NULL && add_arm(side, input, input->target, outer);
}

/* A UNION need not remove duplicates if an operation above removes the same ones. */
static bool
only_appends(const SetOperationStmt *operation, const List *outer)
{
	const ListCell *cell;

	if (operation->op != SETOP_UNION || operation->all)
		return operation->op == SETOP_UNION;
	foreach(cell, outer)
		if (!equal(lfirst_node(SetOperationStmt, cell)->colTypes, operation->colTypes) ||
			!equal(lfirst_node(SetOperationStmt, cell)->colCollations, operation->colCollations))
			return false;
	return !llast_node(SetOperationStmt, outer)->all;
}

static bool
add_operand(Side *side, Node *tree, List *outer)
{
	SetOperationStmt *operation = (SetOperationStmt *) tree;
	const Pipeline *nested;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (IsA(tree, RangeTblRef))
		return add_select(side, side->root->simple_rel_array[((RangeTblRef *) tree)->rtindex],
						  outer);
	if (only_appends(operation, outer))
	{
		outer = lcons(operation, list_copy(outer));
		return add_operand(side, operation->larg, outer) &&
			   add_operand(side, operation->rarg, outer);
	}
	if ((nested = setop_pipeline(side->root, operation)) == NULL)
		return false;
	side->groups += nested->rows;
	return add_arm(side, nested, nested->target, outer);
}

/* Describes the operation's columns for subquery_make_up(), and one more if it has a name. */
static List *
describe_columns(const PlannerInfo *root, const SetOperationStmt *operation, const char *extra_name,
				 Oid extra_type)
{
	List *entries = NIL;

	for (int i = 0; i < list_length(operation->colTypes); i++)
		entries =
			lappend(entries,
					makeTargetEntry(
						(Expr *) makeNullConst(list_nth_oid(operation->colTypes, i),
											   list_nth_int(operation->colTypmods, i),
											   list_nth_oid(operation->colCollations, i)),
						0, list_nth_node(TargetEntry, root->parse->targetList, i)->resname, false));
	if (extra_name != NULL)
		entries =
			lappend(entries, makeTargetEntry((Expr *) makeNullConst(extra_type, -1, InvalidOid), 0,
											 pstrdup(extra_name), false));
	return entries;
}

/*
 * Returns a scan of those columns of the pipeline, which may be NULL, as the operation's result. An
 * extra column has a count of copies.
 */
static const Pipeline *
scan_result(const SetOperationStmt *operation, const char *name, const Pipeline *pipeline,
			List *columns)
{
	Select *select = pipeline != NULL ? subquery_select(pipeline, columns, false) : NULL;

	if (select == NULL)
		return NULL;
	return subquery_make_up(
		pipeline->root, name, list_make1(select),
		describe_columns(pipeline->root, operation,
						 list_length(columns) > list_length(operation->colTypes) ? "copies" : NULL,
						 INT8OID));
}

static Expr *
count_rows(Expr *filter)
{
	Aggref *count = exprs_aggregate(F_COUNT_, NULL);

	count->aggfilter = filter;
	return &count->xpr;
}

/* Returns how often ALL repeats a group.  The casts make a count that is too large a fault. */
static Expr *
count_copies(const SetOperationStmt *operation, List *counts)
{
	MinMaxExpr *least = makeNode(MinMaxExpr);
	Expr *copies = operation->op == SETOP_EXCEPT ? exprs_call(F_INT8MI, counts) : &least->xpr;

	least->minmaxtype = INT8OID;
	least->op = IS_LEAST;
	least->args = counts;
	return exprs_call(F_INT8_INT4, list_make1(exprs_call(F_INT4_INT8, list_make1(copies))));
}

/* Returns the conditions on a group's counts of left and right rows under which it is kept. */
static List *
make_having(const SetOperationStmt *operation, Expr *left, Expr *right)
{
	if (operation->op == SETOP_INTERSECT)
		return list_make2(exprs_less(exprs_bigint(0), left), exprs_less(exprs_bigint(0), right));
	return list_make1(exprs_less(right, operation->all ? left : exprs_bigint(1)));
}

static const Pipeline *
group_union(SetOperationStmt *operation, const Pipeline *arms, double groups)
{
	const Aggregation *aggregation =
		aggregation_lower_keys(arms->root, arms->target, operation->groupClauses, NIL, NULL);

	return scan_result(operation, names[SETOP_UNION][false],
					   aggregate_by_keys(arms, aggregation, groups, NIL, groups), arms->target);
}

/* For INTERSECT and EXCEPT.  Of equal values, such as 1.0 and 1.00, the left side's is shown. */
static const Pipeline *
compare_sides(SetOperationStmt *operation, const Pipeline *arms, const Side *left,
			  const Side *right)
{
	const char *name = names[operation->op][operation->all];
	bool intersects = operation->op == SETOP_INTERSECT;
	List *keys = own_columns(operation, arms->target);
	Expr *is_left = llast(arms->target);
	List *counts = list_make2(count_rows(is_left), count_rows(make_notclause(is_left)));
	const Pipeline *groups = aggregate_by_keys(
		arms, aggregation_lower_keys(arms->root, keys, operation->groupClauses, counts, is_left),
		left->groups + right->groups, make_having(operation, linitial(counts), lsecond(counts)),
		intersects ? Min(left->groups, right->groups) : left->groups);

	if (!operation->all)
		return scan_result(operation, name, groups, keys);

	groups = scan_result(operation, "counted", groups,
						 lappend(list_copy(keys), count_copies(operation, counts)));
	if (groups == NULL)
		return NULL;
	return scan_result(operation, name,
					   repeat_rows(groups, llast(groups->target),
								   intersects ? Min(left->rows, right->rows) : left->rows),
					   own_columns(operation, groups->target));
}

const Pipeline *
setop_pipeline(PlannerInfo *root, SetOperationStmt *operation)
{
	bool is_union = operation->op == SETOP_UNION;
	Side left = {.root = root, .is_left = is_union ? NULL : exprs_bool(true)};
	Side right = {.root = root, .is_left = is_union ? NULL : exprs_bool(false)};
	const Pipeline *arms;

	if (!add_operand(&left, operation->larg, list_make1(operation)) ||
		!add_operand(&right, operation->rarg, list_make1(operation)))
		return NULL;
	arms =
		subquery_make_up(root, "arms", list_concat_copy(left.arms, right.arms),
						 describe_columns(root, operation, is_union ? NULL : "is_left", BOOLOID));
	if (!is_union)
		return compare_sides(operation, arms, &left, &right);
	return operation->all ? arms : group_union(operation, arms, left.groups + right.groups);
}
