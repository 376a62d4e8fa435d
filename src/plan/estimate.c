/*
 * estimate.c
 *	  The rows that PostgreSQL's estimates are likely to miss.
 *
 * Four kinds of estimate are often too low by orders of magnitude:
 *
 * - Facts joined to a filtered dimension that has many more keys than they use.  A calendar of two
 *	 centuries gives "year = 2025" a two-hundredth of five years' sales, and not a fifth.
 * - A join on several columns, which are taken to be independent though together they are a key.
 * - Conditions on a subquery's columns, which have no statistics.
 * - Conditions on an expression without statistics, such as upper(name) LIKE '%A%'.
 *
 * With such an estimate the device would build its tables from the facts, and leave the sort of
 * "a few" rows to the backend.  So pipelines have estimates of their own, which are never lower.
 * PostgreSQL's stay as they are, since its plan must be the one that it makes without gpujoin.
 */
#include "postgres.h"

#include <math.h>

#include "access/stratnum.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/selfuncs.h"

#include "plan/estimate.h"
#include "plan/lower/lower.h"
#include "plan/notes.h"

/* A range of keys that the other side covers to more than this is as good as the same. */
#define MAX_PARTIAL_OVERLAP 0.5

/* What a row costs a join on the CPU, in units of cpu_tuple_cost.  It may take an index probe. */
#define MISSED_ROW_TUPLES 4

/* A table's conditions on expressions without statistics are taken to keep at least this share. */
#define LEAST_GUESSED_SHARE 0.05

static double
all_rows(const RelOptInfo *rel)
{
	return rel->rows + notes_rel(rel)->extra_rows;
}

/* Returns the table whose column the operand is, or NULL. */
static const RelOptInfo *
find_table(const PlannerInfo *root, Expr *operand)
{
	const Var *var = (const Var *) lower_strip_relabel(operand);
	const RelOptInfo *rel = IsA(var, Var) ? root->simple_rel_array[var->varno] : NULL;

	return rel != NULL && rel->rtekind == RTE_RELATION ? rel : NULL;
}

/* A condition on a table is taken to pick rows that the other side has keys for, if it can. */
static double
overlap_factor(const RelOptInfo *table, Selectivity start, Selectivity end)
{
	if (end - start > MAX_PARTIAL_OVERLAP)
		return 1;
	return Max(1 / Max(end - start, table->rows / Max(table->tuples, 1)), 1);
}

/* Takes an equality of two tables' columns.  A merge join has mostly compared their ranges. */
static double
range_factor(PlannerInfo *root, const RestrictInfo *equality, const RelOptInfo *left,
			 const RelOptInfo *right)
{
	MergeScanSelCache range;

	if (equality->scansel_cache != NIL)
		range = *(const MergeScanSelCache *) linitial(equality->scansel_cache);
	else
		mergejoinscansel(root, (Node *) equality->clause, linitial_oid(equality->mergeopfamilies),
						 BTLessStrategyNumber, false, &range.leftstartsel, &range.leftendsel,
						 &range.rightstartsel, &range.rightendsel);
	return Max(overlap_factor(left, range.leftstartsel, range.leftendsel),
			   overlap_factor(right, range.rightstartsel, range.rightendsel));
}

/* Returns the most rows that any of these base relations has before its conditions. */
static double
most_tuples(const PlannerInfo *root, Relids relids)
{
	double tuples = 1;

	for (int relid = -1; (relid = bms_next_member(relids, relid)) >= 0;)
		if (root->simple_rel_array[relid] != NULL)
			tuples = Max(tuples, root->simple_rel_array[relid]->tuples);
	return tuples;
}

/* One relation's columns have no more combinations of values than it has rows. */
static double
key_factor(PlannerInfo *root, JoinCandidate *candidate, List *equalities)
{
	Relids relids = NULL;
	double tuples;
	ListCell *cell;

	if (list_length(equalities) < 2 || candidate->type != JOIN_INNER)
		return 1;
	foreach(cell, equalities)
		relids = bms_add_members(relids, lfirst_node(RestrictInfo, cell)->clause_relids);
	if (bms_num_members(bms_intersect(relids, candidate->outer->relids)) > 1 &&
		bms_num_members(bms_intersect(relids, candidate->inner->relids)) > 1)
		return 1;
	tuples = most_tuples(root, relids);
	return 1 /
		   Max(tuples * clauselist_selectivity(root, equalities, 0, JOIN_INNER, &candidate->sjinfo),
			   1 / tuples);
}

/* Returns by how much the selectivity of the equalities among a join's clauses is too low. */
static double
selectivity_factor(PlannerInfo *root, JoinCandidate *candidate)
{
	double factor = 1;
	List *equalities = NIL;
	ListCell *cell;

	foreach(cell, candidate->restrictlist)
	{
		const RestrictInfo *equality = lfirst(cell);
		const RelOptInfo *left;
		const RelOptInfo *right;

		if (equality->mergeopfamilies == NIL)
			continue;
		equalities = lappend(equalities, lfirst(cell));
		left = find_table(root, linitial(castNode(OpExpr, equality->clause)->args));
		right = find_table(root, lsecond(castNode(OpExpr, equality->clause)->args));
		if (left != NULL && right != NULL &&
			(left->baserestrictinfo != NIL || right->baserestrictinfo != NIL))
			factor = Max(factor, range_factor(root, equality, left, right));
	}
	return Max(factor, key_factor(root, candidate, equalities));
}

static double
join_rows(PlannerInfo *root, JoinCandidate *candidate)
{
	double expected = candidate->joinrel->rows;
	double outer = all_rows(candidate->outer);
	double inner = all_rows(candidate->inner);
	double outer_factor = outer / Max(candidate->outer->rows, 1);
	double inner_factor = inner / Max(candidate->inner->rows, 1);
	double factor;

	if (candidate->type == JOIN_FULL)
		return expected * Max(outer_factor, inner_factor);
	if (candidate->type == JOIN_LEFT || candidate->type == JOIN_ANTI)
		return expected * outer_factor;

	factor = selectivity_factor(root, candidate);
	if (candidate->type == JOIN_SEMI)
		return Min(expected * outer_factor * inner_factor * factor, outer);

	/* PostgreSQL rounds up to one row, which the factors must not multiply. */
	if (expected <= 1 && outer_factor * inner_factor * factor > 1)
		expected = candidate->outer->rows * candidate->inner->rows *
				   clauselist_selectivity(root, candidate->restrictlist, 0, JOIN_INNER,
										  &candidate->sjinfo);

	/* The factors may stand for the same cause, so they make no join larger than its inputs. */
	return Min(expected * outer_factor * inner_factor * factor, Max(outer, inner));
}

/* As PostgreSQL does, this goes by the first way of splitting the relation. */
void
estimate_join(PlannerInfo *root, JoinCandidate *candidate)
{
	RelNotes *notes = notes_rel(candidate->joinrel);

	if (!notes->is_estimated)
		notes->extra_rows = Max(rint(join_rows(root, candidate)) - candidate->joinrel->rows, 0);
	notes->is_estimated = true;
}

/* An index on it is a sign that it tells rows apart. */
static bool
is_indexed(const RelOptInfo *table, Expr *operand)
{
	ListCell *index;
	ListCell *key;

	foreach(index, table->indexlist)
		foreach(key, lfirst_node(IndexOptInfo, index)->indexprs)
			if (equal(lower_strip_relabel(lfirst(key)), lower_strip_relabel(operand)))
				return true;
	return false;
}

static bool
lacks_statistics(PlannerInfo *root, const RelOptInfo *table, Expr *operand)
{
	VariableStatData statistics;
	bool lacks;

	if (IsA(lower_strip_relabel(operand), Var) || !contain_var_clause((Node *) operand) ||
		is_indexed(table, operand))
		return false;
	examine_variable(root, (Node *) operand, (int) table->relid, &statistics);
	lacks = !HeapTupleIsValid(statistics.statsTuple);
	ReleaseVariableStats(statistics);
	return lacks;
}

static bool
is_guessed(PlannerInfo *root, const RelOptInfo *table, Expr *condition)
{
	List *args = NIL;
	ListCell *cell;

	check_stack_depth();
	if (IsA(condition, NullTest))
		return lacks_statistics(root, table, ((NullTest *) condition)->arg);
	if (IsA(condition, ScalarArrayOpExpr))
		args = ((ScalarArrayOpExpr *) condition)->args;
	else if (IsA(condition, OpExpr))
		args = ((OpExpr *) condition)->args;
	else if (IsA(condition, BoolExpr))
		args = ((BoolExpr *) condition)->args;
	foreach(cell, args)
		if ((IsA(condition, BoolExpr) ? is_guessed : lacks_statistics)(root, table, lfirst(cell)))
			return true;
	return false;
}

double
estimate_extra_table_rows(PlannerInfo *root, const RelOptInfo *table)
{
	List *guessed = NIL;
	List *known = NIL;
	double rows;
	ListCell *cell;

	foreach(cell, table->baserestrictinfo)
	{
		RestrictInfo *condition = lfirst(cell);
		List **list = is_guessed(root, table, condition->clause) ? &guessed : &known;

		*list = lappend(*list, condition);
	}
	if (guessed == NIL)
		return 0;
	rows = table->tuples * clauselist_selectivity(root, known, 0, JOIN_INNER, NULL);
	return Max(rint(rows * LEAST_GUESSED_SHARE) - table->rows, 0);
}

void
estimate_subquery_scan(const RelOptInfo *rel, const Subquery *subquery, bool is_union)
{
	double rows = rel->rows * subquery->rows / Max(subquery->rows - subquery->extra_rows, 1);

	/* The arms of a UNION ALL have its conditions, and may have statistics for them. */
	if (rel->baserestrictinfo != NIL && !is_union)
		rows = sqrt(rows * subquery->rows);
	notes_rel(rel)->extra_rows = Max(rint(Min(rows, subquery->rows)) - rel->rows, 0);
}

/* There are no fewer groups than one key has values.  This is the geometric mean of the two. */
double
estimate_likely_rows(const Pipeline *pipeline)
{
	double least = 1;
	ListCell *cell;

	if (pipeline->kind == PIPELINE_WINDOW)
		return Min(estimate_likely_rows(pipeline_as(WindowPipeline, pipeline)->input),
				   pipeline->rows);
	if (pipeline->kind == PIPELINE_SUBQUERY && pipeline_as(SubqueryPipeline, pipeline)->cte == NULL)
		return Min(estimate_likely_result(pipeline_as(SubqueryPipeline, pipeline)->subquery),
				   pipeline->rows);
	if (pipeline->kind != PIPELINE_AGG)
		return pipeline->rows;
	foreach(cell, pipeline_as(AggPipeline, pipeline)->aggregation->keys)
		if (!IsA(lfirst(cell), GroupingFunc) && !IsA(lfirst(cell), WindowFunc))
			least = Max(least, estimate_num_groups(pipeline->root, list_make1(lfirst(cell)),
												   pipeline->rows, NULL, NULL));
	return sqrt(least * pipeline->rows);
}

double
estimate_likely_result(const Subquery *subquery)
{
	double rows = 0;
	ListCell *cell;

	check_stack_depth();
	foreach(cell, subquery->arms)
		rows += estimate_likely_rows(((const Select *) lfirst(cell))->pipeline);
	return Min(rows, subquery->rows);
}

Cost
estimate_missed_cost(double missed_rows)
{
	return missed_rows * MISSED_ROW_TUPLES * cpu_tuple_cost;
}

/* Returns the one input of a path that sorts, groups, gathers or projects; else NULL. */
static const Path *
only_input(const Path *path)
{
	switch (nodeTag(path))
	{
		case T_ProjectionPath:
			return ((const ProjectionPath *) path)->subpath;
		case T_SortPath:
		case T_IncrementalSortPath:
			return ((const SortPath *) path)->subpath;
		case T_AggPath:
			return ((const AggPath *) path)->subpath;
		case T_GroupPath:
			return ((const GroupPath *) path)->subpath;
		case T_GroupingSetsPath:
			return ((const GroupingSetsPath *) path)->subpath;
		case T_WindowAggPath:
			return ((const WindowAggPath *) path)->subpath;
		case T_UpperUniquePath:
			return ((const UpperUniquePath *) path)->subpath;
		case T_UniquePath:
			return ((const UniquePath *) path)->subpath;
		case T_MaterialPath:
			return ((const MaterialPath *) path)->subpath;
		case T_GatherPath:
			return ((const GatherPath *) path)->subpath;
		case T_GatherMergePath:
			return ((const GatherMergePath *) path)->subpath;
		default:
			return NULL;
	}
}

Cost
estimate_missed_loops(const Path *path)
{
	const JoinPath *join = (const JoinPath *) path;
	const Path *outer;
	const Path *inner;
	Cost cost;

	check_stack_depth();
	if (!IsA(path, NestPath) && !IsA(path, HashPath) && !IsA(path, MergePath))
		return only_input(path) != NULL ? estimate_missed_loops(only_input(path)) : 0;
	outer = join->outerjoinpath;
	inner = join->innerjoinpath;
	cost = estimate_missed_loops(outer) + estimate_missed_loops(inner);
	if (!IsA(path, NestPath))
		return cost;
	return cost + outer->rows * notes_rel(outer->parent)->extra_rows / Max(outer->parent->rows, 1) *
					  (ExecMaterializesOutput(inner->pathtype) ? inner->rows * cpu_tuple_cost
															   : inner->total_cost);
}
