/*
 * hooks.c
 *	  gpujoin's hooks into PostgreSQL's planner.
 *
 * The hooks for scans and joins run before a relation's own paths are complete, and
 * a GPU node needs the best of those as its fallback.  So these hooks only note the
 * cheapest pipeline for each relation (scan.c, join.c).  A path is offered when the
 * query's last join, its grouping or its set operation is finished (offer.c), and
 * becomes a plan if it wins (create.c).
 */
#include "postgres.h"

#include "access/parallel.h"
#include "miscadmin.h"
#include "optimizer/geqo.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "plan/aggregate.h"
#include "plan/aggregation.h"
#include "plan/cte.h"
#include "plan/cursor.h"
#include "plan/eligible.h"
#include "plan/hooks.h"
#include "plan/initplans.h"
#include "plan/level.h"
#include "plan/native.h"
#include "plan/nesting.h"
#include "plan/notes.h"
#include "plan/offer.h"
#include "plan/offset.h"
#include "plan/select_list.h"
#include "plan/setop_offer.h"
#include "plan/threshold.h"
#include "plan/why/report.h"
#include "plan/window.h"
#include "runtime/settings.h"
#include "runtime/shared.h"
#include "runtime/statements.h"

static planner_hook_type next_planner;
static set_rel_pathlist_hook_type next_rel_pathlist;
static set_rel_pathlist_hook_type later_rel_pathlist; /* see go_last() */
static set_join_pathlist_hook_type next_join_pathlist;
static join_search_hook_type next_join_search;
static create_upper_paths_hook_type next_upper_paths;
static create_upper_paths_hook_type later_upper_paths; /* likewise */

/* Returns whether the device may take part in the query level, and then makes it ready for that. */
static bool
enter_level(PlannerInfo *root)
{
	if (!eligible_level(root))
		return false;
	level_prepare(root);
	return true;
}

/* May the device take part in the relation? */
static bool
is_considered(PlannerInfo *root, const RelOptInfo *rel)
{
	return notes_statement != NULL &&
		   ((notes_statement->table != NULL && notes_level(root)->has_large_relation) ||
			(IS_JOIN_REL(rel) && threshold_passed_by_join(root, rel))) &&
		   enter_level(root);
}

/* The genetic optimizer tries join orders in a memory context that it then drops. */
static bool
is_lasting(const PlannerInfo *root)
{
	return CurrentMemoryContext == root->planner_cxt;
}

/*
 * Is the relation the level's whole FROM clause, or a part of that which gets an offer of its own?
 * The planner makes a partitioned table's paths anew from its partitions', so only those get one.
 */
static bool
is_only_table(PlannerInfo *root, const RelOptInfo *rel)
{
	if (root->simple_rte_array[rel->relid]->inh &&
		(rel->rtekind != RTE_SUBQUERY || IS_OTHER_REL(rel) || root->query_pathkeys == NIL))
		return false;
	return bms_is_subset(root->all_baserels,
						 rel->top_parent_relids != NULL ? rel->top_parent_relids : rel->relids);
}

/* A scan of a WITH query looks cheap, because PostgreSQL charges for the query elsewhere. */
static bool
reads_large_cte(PlannerInfo *root, RelOptInfo *rel, const RangeTblEntry *rte)
{
	const Cte *cte =
		rte->rtekind == RTE_CTE && !IS_DUMMY_REL(rel) ? cte_note_scan(root, rel) : NULL;

	if (cte != NULL)
		return cte->plan_cost > settings.setup_cost;
	if (!notes_statement->has_ctes)
		return false;

	/* The arms of a flattened UNION ALL have been through here before it. */
	if (rte->rtekind == RTE_SUBQUERY && rte->inh)
		return notes_level(root)->has_large_relation;
	return rel->subroot != NULL && notes_level(rel->subroot)->scans_cte &&
		   notes_level(rel->subroot)->has_large_relation;
}

/* "is_finished" says that no other extension will still change the relation's paths. */
static void
consider_scan(PlannerInfo *root, RelOptInfo *rel, const RangeTblEntry *rte, bool is_finished)
{
	RelOptInfo *whole;

	CHECK_FOR_INTERRUPTS();
	if (notes_statement == NULL)
		return;
	if (!reads_large_cte(root, rel, rte) && !threshold_passed(rel))
		return;
	if (!enter_level(root))
		return;
	notes_level(root)->has_large_relation = true;
	if (!is_finished || !is_only_table(root, rel))
		return;
	whole = root->simple_rel_array[bms_singleton_member(root->all_baserels)];
	if (aggregate_is_possible(root, whole))
		return;
	if (cursor_reads_level(root))
		cursor_offer_rows(root, rel);
	else
		offer_rows(root, rel);
}

static void
after_scan_paths(PlannerInfo *root, RelOptInfo *rel, Index rti, RangeTblEntry *rte)
{
	if (next_rel_pathlist != NULL)
		next_rel_pathlist(root, rel, rti, rte);
	consider_scan(root, rel, rte, set_rel_pathlist_hook == after_scan_paths);
}

static void
after_later_scan_hooks(PlannerInfo *root, RelOptInfo *rel, Index rti, RangeTblEntry *rte)
{
	later_rel_pathlist(root, rel, rti, rte);
	consider_scan(root, rel, rte, set_rel_pathlist_hook == after_later_scan_hooks);
}

static void
after_join_paths(PlannerInfo *root, RelOptInfo *joinrel, RelOptInfo *outer, RelOptInfo *inner,
				 JoinType type, JoinPathExtraData *extra)
{
	JoinCandidate candidate;

	if (next_join_pathlist != NULL)
		next_join_pathlist(root, joinrel, outer, inner, type, extra);
	if (notes_statement == NULL || !settings.enable_join || joinrel->reloptkind != RELOPT_JOINREL ||
		!is_lasting(root))
		return;
	CHECK_FOR_INTERRUPTS();
	candidate = (JoinCandidate){
		joinrel, outer, inner, type, extra->restrictlist, extra->inner_unique, *extra->sjinfo};
	if (is_considered(root, joinrel))
		join_consider(root, &candidate);
	else if (root->parent_root != NULL || root->parse->hasSubLinks)
		level_defer_join(root, &candidate);
}

static RelOptInfo *
search_joins(PlannerInfo *root, int levels, List *rels)
{
	RelOptInfo *rel;

	if (next_join_search != NULL)
		rel = next_join_search(root, levels, rels);
	else if (enable_geqo && levels >= geqo_threshold)
		rel = geqo(root, levels, rels);
	else
		rel = standard_join_search(root, levels, rels);

	if (bms_is_subset(root->all_baserels, rel->relids) && is_considered(root, rel) &&
		!aggregate_is_possible(root, rel))
	{
		offer_rows(root, rel);
		set_cheapest(rel);
	}
	return rel;
}

/* A table that is cheap to scan may still be expensive to group or to sort. */
static bool
is_upper_considered(PlannerInfo *root, const RelOptInfo *input, const RelOptInfo *output)
{
	return is_considered(root, input) ||
		   (IS_SIMPLE_REL(input) && threshold_passed(output) && enter_level(root));
}

static void
consider_upper(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output)
{
	if (notes_statement != NULL && stage == UPPERREL_FINAL && root->parent_root == NULL)
		notes_statement->root = root;
	if (notes_statement != NULL && stage == UPPERREL_GROUP_AGG && root->parent_root != NULL)
		nesting_note_grouped_level(root);
	if (notes_statement != NULL && stage == UPPERREL_SETOP && setop_offer_is_due(root, output) &&
		enter_level(root))
		setop_offer(root, output);
	if (notes_statement != NULL && stage == UPPERREL_FINAL && select_list_is_correlated(root) &&
		threshold_passed(output) && enter_level(root))
		select_list_offer(root, output);
	if (notes_statement != NULL && stage == UPPERREL_FINAL && root->parse->limitOffset != NULL)
		offset_push_down(root, output);
	if (notes_statement != NULL && stage == UPPERREL_WINDOW &&
		is_upper_considered(root, input, output))
		offer_windows(root, output);
	if (notes_statement == NULL || output->reloptkind != RELOPT_UPPER_REL ||
		(stage != UPPERREL_GROUP_AGG &&
		 (stage != UPPERREL_DISTINCT || !aggregation_is_distinct(root))))
		return;

	if (!is_upper_considered(root, input, output))
		return;

	/* TimescaleDB aggregates those without making rows, but would not within a fallback. */
	if (native_has_compressed_chunks(input))
		notes_decline_step(root, STEP_GROUPS, refusal_feature(NATIVE_COMPRESSED_CHUNKS, NULL));
	else
		offer_groups(root, input, output);
}

static void
after_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output,
				  void *extra)
{
	if (next_upper_paths != NULL)
		next_upper_paths(root, stage, input, output, extra);
	if (later_upper_paths == NULL)
		consider_upper(root, stage, input, output);
}

static void
after_later_upper_hooks(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
						RelOptInfo *output, void *extra)
{
	later_upper_paths(root, stage, input, output, extra);
	consider_upper(root, stage, input, output);
}

/*
 * An extension that was loaded after gpujoin may change a relation's paths after it has called our
 * hook.  TimescaleDB replaces all those of an aggregate.  So for the time of planning, second hooks
 * are put around all others.  Returns whether that was done.
 */
static bool
go_last(void)
{
	bool for_scans = set_rel_pathlist_hook != after_scan_paths && later_rel_pathlist == NULL;
	bool for_upper = create_upper_paths_hook != after_upper_paths && later_upper_paths == NULL;

	if (for_scans)
	{
		later_rel_pathlist = set_rel_pathlist_hook;
		set_rel_pathlist_hook = after_later_scan_hooks;
	}
	if (for_upper)
	{
		later_upper_paths = create_upper_paths_hook;
		create_upper_paths_hook = after_later_upper_hooks;
	}
	return for_scans || for_upper;
}

/* If a library that was loaded meanwhile now calls a second hook, that has to stay for good. */
static void
step_back(void)
{
	if (set_rel_pathlist_hook == after_later_scan_hooks)
	{
		set_rel_pathlist_hook = later_rel_pathlist;
		later_rel_pathlist = NULL;
	}
	if (create_upper_paths_hook == after_later_upper_hooks)
	{
		create_upper_paths_hook = later_upper_paths;
		later_upper_paths = NULL;
	}
}

/*
 * A subquery that feeds a GPU node is in the plan twice, and the planner then
 * moves its parent-child links twice.  EXPLAIN would follow them out of the
 * range table; it can do without them, and nothing else reads them.
 */
static void
drop_links_moved_twice(PlannedStmt *statement)
{
	List *seen = NIL;
	List *twice = NIL;
	ListCell *cell;

	foreach(cell, statement->appendRelations)
	{
		if (list_member_ptr(seen, lfirst(cell)))
			twice = lappend(twice, lfirst(cell));
		seen = lappend(seen, lfirst(cell));
	}
	statement->appendRelations = list_difference_ptr(seen, twice);
}

static bool
has_device(void)
{
	return settings.enabled && !IsParallelWorker() && shared_device_is_up();
}

static PlannedStmt *
plan_query(Query *query, const char *text, int cursor_options, ParamListInfo params)
{
	Advice *advice = report_advice != NULL && report_advice->text == text ? report_advice : NULL;
	StatementNotes *volatile outer = notes_statement;
	StatementNotes this = {.cursor_options = cursor_options, .context = CurrentMemoryContext};
	PlannedStmt *volatile result = NULL;
	volatile bool went_last;

	if (advice != NULL)
		this.assumed_device = advice->device;
	notes_statement = (advice != NULL ? advice->device != NULL : has_device()) ? &this : NULL;
	went_last = notes_statement != NULL && go_last();
	PG_TRY();
	{
		result = (next_planner != NULL ? next_planner : standard_planner)(query, text,
																		  cursor_options, params);
		report_plan(result, advice);
	}
	PG_FINALLY();
	{
		notes_statement = outer;
		if (went_last)
			step_back();
	}
	PG_END_TRY();
	if (this.planned_twice)
		drop_links_moved_twice(result);
	initplans_finish(result, this.replacements);
	window_finish_nodes(this.window_nodes);
	if (notes_first_reason(&this) != NULL)
		statements_note_reason((int64) result->queryId, GetUserId(), STATEMENT_DECLINED_PLANS,
							   notes_first_reason(&this));
	hash_destroy(this.table);
	return result;
}

void
hooks_install(void)
{
	next_planner = planner_hook;
	planner_hook = plan_query;
	next_rel_pathlist = set_rel_pathlist_hook;
	set_rel_pathlist_hook = after_scan_paths;
	next_join_pathlist = set_join_pathlist_hook;
	set_join_pathlist_hook = after_join_paths;
	next_join_search = join_search_hook;
	join_search_hook = search_joins;
	next_upper_paths = create_upper_paths_hook;
	create_upper_paths_hook = after_upper_paths;
}
