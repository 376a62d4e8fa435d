/*
 * ordering.c
 *	  A query level's ORDER BY, DISTINCT ON, LIMIT and OFFSET, as the device does them.
 *
 * All four are one sort of stored rows, and then a cut: the first row of each run of equal keys
 * for DISTINCT ON, and the first so many of those for LIMIT.  A plain DISTINCT over groups or
 * windows is a DISTINCT ON all its columns.
 *
 * A level that another reads on the device must be cut exactly.  At the top of a plan, PostgreSQL's
 * Unique and Limit stay above the node, so it is enough never to hold back a row that they would
 * return.  The device may then also take only the leading keys, keep all ties at the limit, and
 * leave the rest to PostgreSQL's Sort.  Such an "optional" cut costs little if the rows prove few,
 * so it also insures a LIMIT against an estimate that is far too low.  Groups that may or may not
 * be many get an optional sort: PostgreSQL's Sort is quick on rows that are in order already.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "utils/selfuncs.h"

#include "compat/compat.h"
#include "plan/aggregation.h"
#include "plan/estimate.h"
#include "plan/notes.h"
#include "plan/omission.h"
#include "plan/ordering.h"
#include "plan/relation.h"
#include "plan/set_call.h"
#include "runtime/settings.h"

/* As the planner assumes of a limit that is not a constant. */
#define UNKNOWN_LIMIT_SHARE 0.1

/* In operators on the device: to sort a row by one key, and to drop it by its rank. */
#define SORT_OPERATIONS 20
#define RANK_OPERATIONS 2

/* A sort, and each key of text, costs as much to start as this many stages. */
#define SORT_STAGES 4

/* Sorted rows are on the device twice, with 24 bytes of keys.  They may take this share of it. */
#define SORTED_BYTES(width) (4.0 * (width) + 40)
#define SORTED_SHARE 0.5

/* Fewer groups than this are sorted by PostgreSQL, which saves the device a stage. */
#define LEAST_SORTED_GROUPS 20000

#define FEW_GROUPS "there are too few groups to gain from sorting them on the device"
#define SORTED_INPUT "DISTINCT ON over a sorted subquery"
#define SORTED_INPUT_ADVICE "Move the subquery's ORDER BY to the level of DISTINCT ON."

/* Are the rows of a level's top pipeline those that its DISTINCT, if it has one, takes? */
static bool
reaches_distinct(const Pipeline *top)
{
	const Query *query = top->root->parse;

	if (top->kind == PIPELINE_WINDOW)
		return true;
	return (top->kind == PIPELINE_AGG || !aggregation_has_groups(top->root)) &&
		   !query->hasWindowFuncs &&
		   (!query->hasTargetSRFs ||
			(top->kind == PIPELINE_AGG && set_call_find(top->root) != NULL));
}

static bool
lacks_distinct(const Pipeline *top)
{
	return top->root->parse->distinctClause != NIL &&
		   (top->kind != PIPELINE_AGG || !aggregation_is_distinct(top->root));
}

bool
ordering_keeps_rows(const Pipeline *top)
{
	return reaches_distinct(top) && !lacks_distinct(top);
}

bool
ordering_drops_rows(const PlannerInfo *root)
{
	return limit_needed(root->parse) ||
		   (root->parse->distinctClause != NIL && !aggregation_is_distinct(root));
}

/* Of the lists for DISTINCT ON and ORDER BY, the parser has made one the start of the other. */
static List *
longer(List *distinct, List *sort)
{
	return list_length(distinct) < list_length(sort) ? sort : distinct;
}

/* Much SQL counts on DISTINCT ON to take the first row of a sorted subquery. */
static bool
relies_on_input_order(const Pipeline *top)
{
	return top->root->parse->hasDistinctOn && top->kind == PIPELINE_SUBQUERY &&
		   pipeline_as(SubqueryPipeline, top)->subquery->root->parse->sortClause != NIL &&
		   pipeline_as(SubqueryPipeline, top)->subquery->root != top->root;
}

static double
estimate_count(Expr *count, double unknown, double if_null)
{
	const Const *constant = (const Const *) count;

	if (!IsA(count, Const))
		return unknown;
	return constant->constisnull ? if_null : (double) Max(DatumGetInt64(constant->constvalue), 0);
}

static Node *
or_null(Node *count)
{
	return count != NULL ? count : (Node *) makeNullConst(INT8OID, -1, InvalidOid);
}

static void
add_distinct(Ordering *ordering, const Pipeline *top)
{
	PlannerInfo *root = top->root;
	List *clauses = root->parse->distinctClause;
	double runs;

	ordering->cut.run_keys = list_length(clauses);
	ordering->cut.rows_per_run = Max(notes_level(root)->rows_per_run, 1);
	runs = estimate_num_groups(root, get_sortgrouplist_exprs(clauses, root->processed_tlist),
							   ordering->rows, NULL, NULL);
	ordering->rows = Min(ordering->rows, runs * (double) ordering->cut.rows_per_run);
}

/* Returns false if the backend cannot evaluate LIMIT and OFFSET before the device runs. */
static bool
add_limit(Ordering *ordering, PlannerInfo *root)
{
	const Query *query = root->parse;
	List *limit = list_make2(or_null(query->limitCount), or_null(query->limitOffset));
	double rows = ordering->rows;

	if (!lower_is_argument(root, (Expr *) limit))
		return false;
	ordering->cut.limit = limit;
	ordering->cut.with_ties = query->limitOption == LIMIT_OPTION_WITH_TIES;
	ordering->cut.tie_keys = Min(list_length(query->sortClause), list_length(ordering->keys));
	ordering->offset_rows = Min(estimate_count(lsecond(limit), 0, 0), rows);
	ordering->rows =
		clamp_row_est(Min(rows, estimate_count(linitial(limit), UNKNOWN_LIMIT_SHARE * rows, rows) +
									ordering->offset_rows));
	return true;
}

/* The backend ranks a key's distinct values, or under a limit only finds the least of them. */
static Cost
ranking_cost(PlannerInfo *root, const SortKey *key, double rows, double wanted)
{
	SubqueryColumn text = {0};
	double values;

	if (!ir_is_coded(key->order.value) || key->order.needs_no_rank)
		return 0;
	lower_estimate_text(root, key->expr, &text);
	values = Min(text.entries, rows);
	return SORT_STAGES * RELATION_STAGE_SETUP_SHARE * settings.setup_cost +
		   lower_lookup_cost(values) +
		   2 * cpu_operator_cost * values * log2(Max(Min(values, 2 * wanted), 2));
}

/* "wanted" is the number of rows that a limit keeps.  Later keys matter only for about so many. */
static Cost
backend_cost(PlannerInfo *root, const List *keys, double rows, double wanted)
{
	Cost cost = SORT_STAGES * RELATION_STAGE_SETUP_SHARE * settings.setup_cost;
	const ListCell *cell;

	foreach(cell, keys)
	{
		cost += ranking_cost(root, lfirst(cell), rows, wanted);
		rows = Min(rows, 2 * wanted);
	}
	return cost;
}

Cost
ordering_sort_cost(PlannerInfo *root, const List *keys, double rows)
{
	return backend_cost(root, keys, rows, rows) +
		   rows * list_length(keys) * SORT_OPERATIONS * settings.operator_cost;
}

/* A rank is one word, so the key must be a number or a time. */
static IrRanking *
find_ranking(const Ordering *ordering)
{
	const IrSortKey *first =
		ordering->keys != NIL ? &((const SortKey *) linitial(ordering->keys))->order : NULL;
	IrRanking *ranking;

	if (first == NULL || ordering->cut.limit == NIL || ordering->cut.rows_per_run > 0 ||
		(first->value->type->form >= FORM_CODED && first->value->type->form != FORM_NUMERIC))
		return NULL;
	ranking = palloc(sizeof(IrRanking));
	*ranking = (IrRanking){first->value, first->descending, first->nulls_first};

	/* Rounding keeps the order, and only makes more ties. */
	if (first->value->type->form == FORM_NUMERIC)
		ranking->key = ir_make_internal(OP_TO_DOUBLE, FLOAT8OID, first->value);
	return ranking;
}

/* Completes an ordering that has its keys and its cut.  False if the rows are too many to store. */
static bool
finish(Ordering *ordering, const Pipeline *input, int width)
{
	double stored = input->rows;

	ordering->ranking = find_ranking(ordering);
	if (ordering->ranking != NULL)
	{
		stored = Min(stored, 2 * ordering->rows);
		ordering->cost += input->rows * RANK_OPERATIONS * settings.operator_cost;
	}
	ordering->operations = stored * list_length(ordering->keys) * SORT_OPERATIONS;
	ordering->backend_cost = backend_cost(input->root, ordering->keys, stored,
										  ordering->cut.rows_per_run > 0 ? stored : ordering->rows);
	ordering->cost += ordering->backend_cost + ordering->operations * settings.operator_cost;
	if (settings.force ||
		stored * SORTED_BYTES(width) <= SORTED_SHARE * (double) notes_device().memory_limit)
		return true;
	notes_decline_step(input->root, STEP_SORT, refusal_no_room());
	return false;
}

/* An offer for a partition has the partition's columns. */
static Expr *
translate(const Pipeline *top, Expr *expr)
{
	if (top->kind == PIPELINE_AGG || !IS_OTHER_REL(top->rel))
		return expr;
	return (Expr *) compat_translate_for_child(top->root, (Node *) expr, top->rel);
}

/* Loading so much text would not pay for telling apart a few rows at a limit. */
static bool
is_left_in_heap(const Pipeline *top, const SortKey *key)
{
	const IrExpr *value = key->order.value;

	return ir_is_coded(value) && value->kind == IR_COLUMN && value->column.placeholder == NULL &&
		   lower_prefers_heap(top->root, &value->column);
}

/* Lowers as many of the leading keys as the device can sort by. */
static void
add_leading_keys(Ordering *ordering, const Pipeline *top, const List *clauses, bool has_limit)
{
	Lowering lowering = aggregation_lowering_over(top);
	const ListCell *cell;

	foreach(cell, clauses)
	{
		Expr *expr = (Expr *) get_sortgroupclause_expr(lfirst(cell), top->root->processed_tlist);
		SortKey *key = lower_sort_key(&lowering, translate(top, expr), lfirst(cell));

		if (lowering.usage.tables > 0)
			refusal_set_feature(&lowering.refusal, "sorting by a subquery");
		if (list_length(ordering->keys) == GJ_MAX_SORT_KEYS)
			refusal_set_feature(&lowering.refusal, "this many keys");
		if (refusal_exists(lowering.refusal))
		{
			notes_decline_step(top->root, STEP_SORT, lowering.refusal);
			return;
		}
		if (has_limit && ordering->keys != NIL && is_left_in_heap(top, key))
		{
			notes_decline_step(
				top->root, STEP_SORT,
				refusal_no_gain(
					"it is left with few rows, and a later key has too much text to load"));
			return;
		}
		ordering->keys = lappend(ordering->keys, key);
		ordering->cost =
			lowering.usage.setup + top->rows * lowering.usage.operations * settings.operator_cost;
	}
}

/* Returns the entries of the select list, other than the keys, that might raise an error. */
static List *
find_fallible(const Pipeline *top)
{
	List *exprs = NIL;
	ListCell *cell;

	foreach(cell, top->root->processed_tlist)
	{
		const TargetEntry *entry = lfirst(cell);

		if (entry->ressortgroupref == 0 &&
			(!IsA(entry->expr, Aggref) || lower_is_list((Node *) entry->expr)) &&
			!omission_is_harmless((Node *) entry->expr))
			exprs = lappend(exprs, translate(top, entry->expr));
	}
	return exprs;
}

/*
 * PostgreSQL computes the select list for the rows that DISTINCT ON drops.  Returns false if that
 * might raise an error which the device cannot look for.
 */
static bool
add_error_checks(Ordering *ordering, const Pipeline *top)
{
	Lowering lowering = aggregation_lowering_over(top);
	List *checks = NIL;
	ListCell *cell;

	foreach(cell, find_fallible(top))
		checks = lappend(checks, lower_expr(&lowering, lfirst(cell)));
	if (refusal_exists(lowering.refusal) || lowering.usage.tables > 0)
		return false;
	ordering->checks = checks;
	ordering->cost += lowering.usage.setup;
	return true;
}

/* Nothing but the name of its column marks such a level. */
bool
ordering_stands_for_min_max(const PlannerInfo *root)
{
	const TargetEntry *entry =
		list_length(root->parse->targetList) == 1 ? linitial(root->parse->targetList) : NULL;

	return root->parent_root != NULL && entry != NULL && entry->resname != NULL &&
		   strcmp(entry->resname, "agg_target") == 0;
}

static bool
is_renamed(const Pipeline *top)
{
	return top->kind == PIPELINE_SUBQUERY && relation_is_made_up(top->root, top->rel);
}

/* Returns why PostgreSQL's Sort must stay above the node, or NULL. */
static const char *
why_keep_sort(const Pipeline *top)
{
	const PlannerInfo *root = top->root;

	/* The backend adds the groups of empty grouping sets. */
	if (top->kind == PIPELINE_AGG && pipeline_as(AggPipeline, top)->aggregation->sets != NIL)
		return "sorting grouping sets";

	/* A select list is offered below a Sort that has been chosen already; see select_list.c. */
	if (is_renamed(top) && root->parse->setOperations == NULL)
		return "sorting beside a correlated subquery in the select list";

	/* A cursor that is declared neither way can go backwards only if its plan can, as a Sort. */
	if (root->parent_root == NULL &&
		(notes_statement->cursor_options &
		 (CURSOR_OPT_FAST_PLAN | CURSOR_OPT_SCROLL | CURSOR_OPT_NO_SCROLL)) == CURSOR_OPT_FAST_PLAN)
		return "sorting for a cursor that is declared neither SCROLL nor NO SCROLL";
	return NULL;
}

/*
 * A set operation is offered before the planner has made its pathkeys, and in columns of its
 * own.
 */
static List *
find_pathkeys(const Pipeline *top, bool is_distinct)
{
	PlannerInfo *root = top->root;

	if (root->parse->setOperations != NULL)
		return make_pathkeys_for_sortclauses(root, root->parse->sortClause, root->processed_tlist);
	return longer(is_distinct ? root->distinct_pathkeys : NIL, root->sort_pathkeys);
}

/* Is it cheaper than to return all rows, and have PostgreSQL sort them? */
static bool
pays(const Ordering *ordering, const Pipeline *top)
{
	const PathTarget *target = top->rel->reltarget;
	Path sort = {.type = T_Path};

	if (top->kind == PIPELINE_AGG && !pipeline_as(AggPipeline, top)->has_many_groups)
		return false;
	if (ordering->keys != NIL)
		compat_cost_sort(&sort, top->root, top->rows, target->width,
						 ordering->cut.rows_per_run > 0 ? -1 : ordering->rows);
	return ordering->cost < sort.total_cost + (top->rows - ordering_returned_rows(ordering)) *
												  relation_row_cost(target);
}

/* "sorts" says whether the level has keys to sort by. */
static bool
is_worth_trying(const AggPipeline *agg, bool sorts, bool has_limit)
{
	if (agg->aggregation->merge_keys != NIL)
		return false;
	if (sorts && has_limit)
		return agg->may_have_many_groups;
	return agg->has_many_groups && agg->aggregation->sets == NIL &&
		   (has_limit || settings.force || agg->base.rows >= LEAST_SORTED_GROUPS);
}

static void
make_optional(Ordering *ordering, Cost keys_cost)
{
	ordering->pathkeys = NIL;
	ordering->may_skip_offset = false;
	ordering->backend_cost = RELATION_STAGE_SETUP_SHARE * settings.setup_cost;
	ordering->cost = keys_cost + ordering->backend_cost;
}

/*
 * Makes a sort that does not pay for the estimated rows into an optional cut, at "cost".  Returns
 * false if that is too dear as well, or if the rows are those of one table, which are well known.
 */
static bool
make_insurance(Ordering *ordering, const Pipeline *top, Cost cost)
{
	Cost stage = RELATION_STAGE_SETUP_SHARE * settings.setup_cost;

	if (ordering->keys == NIL || ordering->cut.limit == NIL || ordering->cut.rows_per_run > 0 ||
		top->kind == PIPELINE_HEAP || top->kind == PIPELINE_SERIES || cost > SORT_STAGES * stage ||
		is_left_in_heap(top, linitial(ordering->keys)))
		return false;
	make_optional(ordering, cost);
	return true;
}

static Ordering *
decline(const Pipeline *top, Refusal refusal)
{
	notes_decline_step(top->root, STEP_SORT, refusal);
	return NULL;
}

Ordering *
ordering_find(const Pipeline *top, bool is_rival_sorted)
{
	PlannerInfo *root = top->root;
	const Query *query = root->parse;
	const AggPipeline *agg = top->kind == PIPELINE_AGG ? pipeline_as(AggPipeline, top) : NULL;
	bool is_distinct = lacks_distinct(top);
	List *clauses = longer(is_distinct ? query->distinctClause : NIL, query->sortClause);
	List *pathkeys = find_pathkeys(top, is_distinct);
	bool may_cut = top->cpu_quals == NIL;
	bool has_limit = may_cut && query->limitCount != NULL &&
					 estimate_count((Expr *) query->limitCount, 0, -1) >= 0;
	Ordering ordering = {.rows = top->rows};
	Cost keys_cost;

	/*
	 * Without an order, only groups gain from a limit: any other node stops when it is reached.
	 * For min() and max() without an index, the device does better to aggregate.
	 */
	if ((pathkeys == NIL && (agg == NULL || !has_limit || clauses != NIL)) ||
		!reaches_distinct(top) || (is_distinct && aggregation_is_distinct(root)) ||
		(ordering_stands_for_min_max(root) && !is_rival_sorted))
		return NULL;
	if (relies_on_input_order(top))
		return decline(top, refusal_feature(SORTED_INPUT, SORTED_INPUT_ADVICE));
	if (contain_volatile_functions((Node *) root->processed_tlist))
		return decline(top, refusal_volatile(root, root->processed_tlist));
	if (agg != NULL && !is_worth_trying(agg, clauses != NIL, has_limit))
		return decline(top, refusal_no_gain(agg->aggregation->merge_keys != NIL ||
													agg->aggregation->sets != NIL
												? "the groups that it sorts are finished on the CPU"
												: FEW_GROUPS));

	add_leading_keys(&ordering, top, clauses, has_limit && !is_distinct);
	keys_cost = ordering.cost;
	if (why_keep_sort(top) != NULL)
		decline(top, refusal_feature(why_keep_sort(top), NULL));
	if (list_length(ordering.keys) == list_length(clauses) && why_keep_sort(top) == NULL)
		ordering.pathkeys = pathkeys;
	else if (ordering.keys == NIL || is_distinct || !has_limit)
		return NULL;

	if (is_distinct && may_cut && add_error_checks(&ordering, top))
		add_distinct(&ordering, top);
	if (may_cut && limit_needed(root->parse) && (!is_distinct || ordering.cut.rows_per_run > 0))
		add_limit(&ordering, root);
	if (ordering.pathkeys == NIL && ordering.cut.limit == NIL)
		return NULL;

	/*
	 * The select list is computed above the node, and so would not be for the rows that it
	 * skips.
	 */
	ordering.may_skip_offset = ordering.offset_rows > 0 && ordering.cut.limit != NIL &&
							   !is_distinct && ordering.pathkeys != NIL &&
							   (agg != NULL || !IS_OTHER_REL(top->rel)) && !is_renamed(top) &&
							   find_fallible(top) == NIL;

	if (!finish(&ordering, top, top->rel->reltarget->width) ||
		(!settings.force && !is_rival_sorted && !pays(&ordering, top) &&
		 !make_insurance(&ordering, top, keys_cost)))
		return NULL;
	if (agg != NULL && !has_limit && !settings.force &&
		estimate_likely_rows(top) <= SPEC_FEW_SORTED_ROWS)
	{
		if (ordering.cut.limit != NIL || ordering.cut.rows_per_run > 0)
			return decline(top, refusal_no_gain(FEW_GROUPS));
		make_optional(&ordering, keys_cost);
	}
	ordering.cut.is_optional = ordering.pathkeys == NIL && clauses != NIL;
	ordering.cut.with_ties |= ordering.cut.is_optional;
	return memcpy(palloc(sizeof(Ordering)), &ordering, sizeof(Ordering));
}

Ordering *
ordering_by_place(const Pipeline *top, SortKey *place)
{
	Ordering ordering = {.keys = list_make1(place), .rows = top->rows};

	if (top->root->parse->limitCount != NULL)
		add_limit(&ordering, top->root);
	if (!finish(&ordering, top, top->rel->reltarget->width))
		return NULL;
	return memcpy(palloc(sizeof(Ordering)), &ordering, sizeof(Ordering));
}

static Refusal
add_output_keys(Ordering *ordering, const Select *select, const List *clauses)
{
	Lowering lowering = {.root = select->pipeline->root};
	const ListCell *cell;

	if (list_length(clauses) > GJ_MAX_SORT_KEYS)
		refusal_set_feature(&lowering.refusal, "this many keys");
	foreach(cell, clauses)
	{
		const TargetEntry *entry =
			get_sortgroupclause_tle(lfirst(cell), lowering.root->parse->targetList);
		IrExpr *output = list_nth(select->outputs, entry->resno - 1);

		if (output == NULL)
			return select->omission;
		ordering->keys = lappend(ordering->keys, lower_sort_by(&lowering, output, lfirst(cell)));
	}
	return lowering.refusal;
}

/* An output may be computed three times, also as a key and as a rank, each with its own tables. */
static Refusal
check_level(const Select *select, const List *clauses)
{
	const Pipeline *top = select->pipeline;
	Refusal refusal = {0};

	if (clauses == NIL && top->kind != PIPELINE_AGG)
		refusal_set_feature(&refusal, "LIMIT or OFFSET without an order within a subquery");
	else if (relies_on_input_order(top))
		refusal = refusal_feature(SORTED_INPUT, SORTED_INPUT_ADVICE);
	else if (top->ntables + 3 * select->usage.tables > GJ_MAX_JOINS)
		refusal_set_feature(&refusal, "this many joins");
	return refusal;
}

const Ordering *
ordering_of_level(const Select *select, int width)
{
	const Pipeline *top = select->pipeline;
	PlannerInfo *root = top->root;
	bool is_distinct = lacks_distinct(top);
	List *clauses =
		longer(is_distinct ? root->parse->distinctClause : NIL, root->parse->sortClause);
	Ordering ordering = {.rows = top->rows, .cut.skips_offset = true};
	Refusal refusal = check_level(select, clauses);

	if (!refusal_exists(refusal))
		refusal = add_output_keys(&ordering, select, clauses);
	if (!refusal_exists(refusal) && is_distinct)
		add_distinct(&ordering, top);
	if (!refusal_exists(refusal) && limit_needed(root->parse) && !add_limit(&ordering, root))
		refusal_set_feature(&refusal, "this LIMIT or OFFSET");
	if (refusal_exists(refusal))
	{
		notes_decline_step(root, STEP_RESULT, refusal);
		return NULL;
	}

	/* The readers see no order, so without a limit that of the runs does not matter. */
	for (int i = 0; i < ordering.cut.run_keys && ordering.cut.limit == NIL; i++)
	{
		IrSortKey *key = &((SortKey *) list_nth(ordering.keys, i))->order;

		key->needs_no_rank = !key->may_tie;
	}
	if (!finish(&ordering, top, width))
		return NULL;
	ordering.rows = clamp_row_est(ordering.rows - ordering.offset_rows);
	return memcpy(palloc(sizeof(Ordering)), &ordering, sizeof(Ordering));
}
