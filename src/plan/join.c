/*
 * join.c
 *	  Extending a pipeline by a join.
 *
 * The planner shows every way of splitting a join relation in two.  Each is
 * costed as the outer half's kernel probing a table built from the inner half,
 * and the cheapest is kept.  As building costs much more than probing, the
 * large table ends up as the source, and the most selective probe comes first.
 * The table is hashed by the join's equalities, or else sorted for its inequalities.
 */
#include "postgres.h"

#include <math.h>

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"

#include "plan/conditions.h"
#include "plan/estimate.h"
#include "plan/join.h"
#include "plan/lateral.h"
#include "plan/lateral_series.h"
#include "plan/range.h"
#include "plan/relation.h"
#include "plan/scan.h"
#include "plan/unnest.h"
#include "runtime/settings.h"

/* What a row costs, in operators on the device.  A table of over CACHED_ROWS outgrows its cache. */
#define PROBE_OPERATIONS 4
#define UNCACHED_PROBE_OPERATIONS 12
#define CACHED_ROWS 1e6

/*
 * A range join pays these for each halving of its table: once to sort a row, and for each
 * search.
 */
#define SORT_OPERATIONS 8
#define SEARCH_OPERATIONS 1

/* Each word of a key has a null flag, and all flags must fit in one cell. */
#define MAX_KEY_WORDS 30

/* Lowers the operands of a condition that is an equality, the first time that a join asks. */
static const ExprNotes *
find_equality(PlannerInfo *root, RestrictInfo *restrictinfo)
{
	ExprNotes *notes = notes_expr(restrictinfo);
	const OpExpr *equality;
	bool nulls_match;

	if (notes->key_checked)
		return notes;
	notes->key_checked = true;
	equality = lower_find_equality(restrictinfo->clause, &nulls_match);
	if (equality == NULL)
		return notes;

	notes->left =
		nulls_match ? pull_varnos(root, linitial(equality->args)) : restrictinfo->left_relids;
	notes->right =
		nulls_match ? pull_varnos(root, lsecond(equality->args)) : restrictinfo->right_relids;
	if (!bms_is_empty(notes->left) && !bms_is_empty(notes->right))
		notes->key = lower_join_key(&(Lowering){.root = root}, equality, nulls_match);
	return notes;
}

/* Returns NULL unless the condition equates something of one side with something of the other. */
static JoinKey *
make_key(const JoinPipeline *join, RestrictInfo *restrictinfo)
{
	const ExprNotes *notes = find_equality(join->base.root, restrictinfo);
	bool swapped = bms_is_subset(notes->left, join->inner->rel->relids);
	JoinKey *key;
	int words;
	ListCell *cell;

	if (notes->key == NULL ||
		!bms_is_subset(swapped ? notes->right : notes->left, join->outer->rel->relids) ||
		!bms_is_subset(swapped ? notes->left : notes->right, join->inner->rel->relids))
		return NULL;

	words = notes->key->outer.words;
	foreach(cell, join->keys)
		words += ((const JoinKey *) lfirst(cell))->outer.words;
	if (words > MAX_KEY_WORDS)
		return NULL;
	key = palloc(sizeof(JoinKey));
	*key = (JoinKey){restrictinfo->clause, swapped ? notes->key->inner : notes->key->outer,
					 swapped ? notes->key->outer : notes->key->inner, notes->key->setup};
	return key;
}

/* A split that fails is the relation's reason only as long as no other one works. */
static void
decline_split(const Pipeline *join, Refusal refusal)
{
	if (notes_rel(join->rel)->best == NULL)
		notes_decline_rel(join->rel, refusal);
}

/* Makes a range join of one without equalities, if it can.  Returns the clauses of its keys. */
static List *
add_range(JoinPipeline *join, List *on)
{
	List *key_clauses = range_choose_keys(join, on);

	/* A search's first candidate satisfies the keys, so it settles a join that asks no more. */
	join->unique = (join->kind == GJ_JOIN_SEMI || join->kind == GJ_JOIN_ANTI) &&
				   key_clauses != NIL && list_difference_ptr(on, key_clauses) == NIL;
	return key_clauses;
}

/*
 * Sorts the clauses into keys, the rest of ON, and WHERE.  Returns false if one is left
 * to the CPU that it cannot take, since it sees only the join's result.
 */
static bool
add_clauses(JoinPipeline *join, List *restrictlist, Usage *usage, List **key_clauses)
{
	Pipeline *base = &join->base;
	bool is_outer = join->kind != GJ_JOIN_INNER && join->kind != GJ_JOIN_SEMI &&
					join->kind != GJ_JOIN_RIGHT_SEMI;
	List *on = NIL;
	List *where = NIL;
	ListCell *cell;

	foreach(cell, restrictlist)
	{
		RestrictInfo *restrictinfo = lfirst(cell);

		if (is_outer && RINFO_IS_PUSHED_DOWN(restrictinfo, base->rel->relids))
			where = lappend(where, restrictinfo);
		else
			on = lappend(on, restrictinfo);
	}

	if (join->lateral != NULL)
	{
		usage_add(usage, &join->lateral->usage);
		join->match = list_copy(join->lateral->conditions);
		join->keys = join->lateral->keys;
		on = list_concat(on, join->inner->rel->baserestrictinfo);
	}
	on = conditions_split(base, on, usage);
	foreach(cell, on)
	{
		RestrictInfo *restrictinfo = lfirst(cell);
		JoinKey *key = join->lateral == NULL ? make_key(join, restrictinfo) : NULL;

		if (key != NULL)
		{
			join->keys = lappend(join->keys, key);
			usage->setup += key->setup;
			*key_clauses = lappend(*key_clauses, restrictinfo);
		}
		else
			join->match = lappend(join->match, conditions_test(restrictinfo));

		/* The planner proved the inner side unique from all the equalities together. */
		if (key == NULL && restrictinfo->mergeopfamilies != NIL)
			join->unique = false;
	}
	if (base->cpu_quals != NIL && (join->kind != GJ_JOIN_INNER || join->keys == NIL))
	{
		decline_split(base, *notes_condition(linitial(base->cpu_quals)));
		return false;
	}
	join->unique = join->unique && base->cpu_quals == NIL;
	if (join->keys == NIL && join->lateral == NULL)
		*key_clauses = add_range(join, on);
	if (join->lateral != NULL && join->lateral->series != NULL &&
		range_choose_keys(join, list_make1(join->lateral->bound)) == NIL)
		return false;

	foreach(cell, conditions_split(base, where, usage))
		base->conditions = lappend(base->conditions, conditions_test(lfirst(cell)));
	return true;
}

static double
estimate_passes(const Pipeline *inner)
{
	return relation_table_passes(inner->rows, inner->rel->reltarget->width);
}

/*
 * PostgreSQL takes two inequalities to match a ninth of all pairs.  For buckets and bands that is
 * too high by orders of magnitude, and the executor would give PostgreSQL's plan a head start to
 * match.  So a join that emits such pairs is taken to find about one partner for each row.
 */
static bool
is_band(const JoinPipeline *join)
{
	return GJ_RANGE_KEYS(join->range) == 2 && join->kind <= GJ_JOIN_FULL;
}

/* Estimates how many pairs the keys find. */
static double
estimate_pairs(const JoinPipeline *join, List *key_clauses, SpecialJoinInfo *sjinfo)
{
	double pairs = join->outer->rows * join->inner->rows;

	if (join->inner->kind == PIPELINE_ELEMENTS ||
		(join->lateral != NULL && join->lateral->series != NULL))
		return join->outer->rows * join->inner->rel->tuples;

	/* A sorted table cannot be split, so if it does not fit, the fallback may test all pairs. */
	if (join->keys == NIL || (join->range != 0 && estimate_passes(join->inner) > 1))
		return pairs;
	if (join->range != 0 && join->unique)
		return join->outer->rows;
	if (join->match == NIL && join->base.cpu_quals == NIL)
		return join->base.rows;
	if (is_band(join) || (join->range == 0 && join->kind > GJ_JOIN_FULL))
		return join->outer->rows + join->inner->rows;
	return clamp_row_est(
		pairs * clauselist_selectivity(join->base.root, key_clauses, 0, sjinfo->jointype, sjinfo));
}

static void
cost_join(JoinPipeline *join, double pairs, const Usage *usage)
{
	const Pipeline *inner = join->inner;
	double probes = join->outer->rows *
					(inner->rows > CACHED_ROWS ? UNCACHED_PROBE_OPERATIONS : PROBE_OPERATIONS);
	double operations =
		inner->rows * RELATION_BUILD_OPERATIONS + probes + pairs * (1 + usage->operations);

	if (join->range != 0)
		operations += log2(Max(inner->rows, 1)) *
					  (inner->rows * SORT_OPERATIONS + join->outer->rows * SEARCH_OPERATIONS);
	join->base.operations = operations;
	join->base.setup = usage->setup;
	join->base.cost = estimate_passes(inner) * (join->outer->cost + inner->cost +
												RELATION_STAGE_SETUP_SHARE * settings.setup_cost) +
					  usage_startup_cost(usage) + operations * settings.operator_cost;
}

static bool
is_better(const Pipeline *a, const Pipeline *b)
{
	if (b == NULL)
		return true;
	if (settings.force && a->cpu_joins != b->cpu_joins)
		return a->cpu_joins < b->cpu_joins;
	if (settings.force && (a->cpu_quals == NIL) != (b->cpu_quals == NIL))
		return a->cpu_quals == NIL;

	/* A pipeline with conditions for the CPU must end here, and so pays for a node of its own. */
	return (a->cpu_quals == NIL ? a->cost : relation_cost_as_node(a)) <
		   (b->cpu_quals == NIL ? b->cost : relation_cost_as_node(b));
}

/* A pass takes some of the rows, and cannot take only some of one row's candidates. */
static bool
match_needs_passes(const JoinPipeline *join)
{
	ListCell *cell;

	foreach(cell, ir_find_all(join->match, IR_SCALAR))
		if (((const ScalarRead *) ((const IrExpr *) lfirst(cell))->subquery.plan)
				->subquery->passes > 1)
			return true;
	return false;
}

static void
try_join(JoinPipeline join, JoinCandidate *candidate)
{
	Pipeline *base = &join.base;
	RelNotes *notes = notes_rel(base->rel);
	Usage usage = {0};
	List *key_clauses = NIL;
	double pairs;

	/* Most splits lose on the cost of their halves alone. */
	base->cpu_joins = join.outer->cpu_joins + join.inner->cpu_joins;
	base->cost = join.outer->cost + join.inner->cost +
				 join.inner->rows * RELATION_BUILD_OPERATIONS * settings.operator_cost;
	if (!is_better(base, notes->best) ||
		!add_clauses(&join, candidate->restrictlist, &usage, &key_clauses) ||
		!conditions_check_target(base, &usage))
		return;

	base->ntables = join.outer->ntables + 1 + usage.tables;
	if (base->ntables > GJ_MAX_JOINS)
	{
		decline_split(base, refusal_feature("this many joins", NULL));
		return;
	}
	if (usage.scalars != NIL && !settings.force && match_needs_passes(&join))
	{
		decline_split(base, refusal_no_room());
		return;
	}
	pairs = estimate_pairs(&join, key_clauses, &candidate->sjinfo);
	base->missed_rows += join.outer->missed_rows + join.inner->missed_rows;
	if (base->cpu_quals != NIL)
		base->rows = Max(base->rows, pairs);
	if (is_band(&join))
		base->rows = Min(base->rows, pairs);
	cost_join(&join, pairs, &usage);
	base->scalars = usage.scalars;
	notes->attempt.refusal = (Refusal){0};
	if (is_better(base, notes->best))
		notes->best = memcpy(palloc(sizeof(join)), &join, sizeof(join));
}

/*
 * A later join may compare with a semi-join's right side, of which a right
 * semi-join keeps no row.
 */
static bool
returns_columns_of(const Pipeline *join, const RelOptInfo *side)
{
	return bms_overlap(pull_varnos(join->root, (Node *) join->target), side->relids);
}

void
join_consider(PlannerInfo *root, JoinCandidate *candidate)
{
	JoinPipeline join = {0};
	enum GjJoinKind mirrored = GJ_JOIN_INNER;

	/*
	 * The planner shows inner and full joins both ways round.  Which others it turns depends
	 * on its version, so they are all turned here.
	 */
	switch (candidate->type)
	{
		case JOIN_INNER:
			join.kind = GJ_JOIN_INNER;
			break;
		case JOIN_FULL:
			join.kind = GJ_JOIN_FULL;
			break;
		case JOIN_LEFT:
			join.kind = GJ_JOIN_LEFT;
			mirrored = GJ_JOIN_RIGHT;
			break;
		case JOIN_SEMI:
			join.kind = GJ_JOIN_SEMI;
			mirrored = GJ_JOIN_RIGHT_SEMI;
			break;
		case JOIN_ANTI:
			join.kind = GJ_JOIN_ANTI;
			mirrored = GJ_JOIN_RIGHT_ANTI;
			break;
		case JOIN_UNIQUE_INNER:
			/* PostgreSQL removes a semi-join's duplicates first; the device may read its rows. */
			scan_as_input(root, candidate->outer);
			scan_as_input(root, candidate->inner);
			estimate_join(root, candidate);
			return;
		default:
			return;
	}

	join.outer = scan_as_input(root, candidate->outer);
	join.inner = scan_as_input(root, candidate->inner);
	estimate_join(root, candidate);
	join.base = relation_start(PIPELINE_JOIN, root, candidate->joinrel);
	if (join.outer == NULL || !bms_is_empty(candidate->joinrel->lateral_relids))
		return;
	if (join.inner == NULL && join.kind != GJ_JOIN_FULL)
		join.lateral = candidate->inner->rtekind == RTE_FUNCTION &&
							   lateral_series_call(root, candidate->inner) == NULL
						   ? unnest_find(root, candidate->inner, join.outer)
						   : lateral_find(root, candidate->inner, candidate->outer);
	if (join.lateral != NULL)
		join.inner = join.lateral->rows != NULL ? join.lateral->rows
												: scan_numbers(root, candidate->inner, 1);

	/* A semi or anti join might stop before it has checked a series' earlier values. */
	if (join.inner == NULL ||
		(join.lateral != NULL && join.lateral->series != NULL && join.kind > GJ_JOIN_FULL))
		return;
	join.unique = join.lateral != NULL ? join.lateral->rows == NULL : candidate->inner_unique;
	try_join(join, candidate);
	if (mirrored == GJ_JOIN_INNER || join.lateral != NULL ||
		(mirrored == GJ_JOIN_RIGHT_SEMI && returns_columns_of(&join.base, candidate->inner)))
		return;

	join.kind = mirrored;
	join.outer = join.inner;
	join.inner = scan_as_input(root, candidate->outer);
	join.unique = false;
	try_join(join, candidate);
}

const Pipeline *
join_made_up(const Pipeline *outer, const Lateral *lateral)
{
	const RelOptInfo *inner = lateral->rows->rel;
	RelOptInfo *rel = makeNode(RelOptInfo);
	JoinPipeline join = {
		.outer = outer, .inner = lateral->rows, .kind = GJ_JOIN_INNER, .lateral = lateral};

	rel->reloptkind = RELOPT_JOINREL;
	rel->relids = bms_union(outer->rel->relids, inner->relids);
	rel->reltarget = create_empty_pathtarget();
	rel->reltarget->exprs = list_concat_copy(outer->target, inner->reltarget->exprs);
	rel->reltarget->width = outer->rel->reltarget->width + inner->reltarget->width;
	rel->rows = clamp_row_est(outer->rel->rows * inner->rows);
	notes_rel(rel)->extra_rows = outer->extra_rows * inner->rows;
	join.base = relation_start(PIPELINE_JOIN, outer->root, rel);
	try_join(join, &(JoinCandidate){0});
	return notes_rel(rel)->best;
}
