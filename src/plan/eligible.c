/*
 * eligible.c
 *	  Whether a query may use the device at all, and whether a plan may feed it.
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "commands/extension.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"

#include "compat/compat.h"
#include "plan/eligible.h"
#include "plan/neighbours.h"
#include "plan/notes.h"

#define LOCKING_ADVICE "Move the costly reading into a MATERIALIZED WITH query."

static bool extension_known;
static bool extension_exists;

/* Creating or dropping the extension creates or drops its views. */
static void
forget_extension(Datum unused, Oid relid)
{
	extension_known = false;
}

bool
eligible_extension_exists(void)
{
	static bool registered;

	if (!registered)
		CacheRegisterRelcacheCallback(forget_extension, 0);
	registered = true;
	while (!extension_known)
	{
		extension_known = true;
		extension_exists = false;
		extension_exists = OidIsValid(get_extension_oid("gpujoin", true));
	}
	return extension_exists;
}

static PlannerInfo *
subplan_root(const PlannerInfo *root, const SubPlan *subplan)
{
	return list_nth(root->glob->subroots, subplan->plan_id - 1);
}

/*
 * A planned subquery is examined once.  Its initplans have left its query for a list of their
 * own.
 */
static bool
subplan_is_volatile(PlannerInfo *subroot)
{
	LevelNotes *notes = notes_level(subroot);

	if (!notes->volatility_checked)
		notes->is_volatile =
			eligible_is_volatile(subroot, (Node *) list_make2(subroot->parse, subroot->init_plans));
	notes->volatility_checked = true;
	return notes->is_volatile;
}

/* Citus marks the reading of an intermediate result volatile, but the file does not change. */
bool
eligible_is_volatile_function(Oid function, void *unused)
{
	return func_volatile(function) == PROVOLATILE_VOLATILE &&
		   neighbours_find_function(function) != NEIGHBOUR_READ_RESULT;
}

static bool
has_volatile_call(Node *node, void *context)
{
	PlannerInfo *root = context;

	if (node == NULL)
		return false;
	CHECK_FOR_INTERRUPTS();
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, has_volatile_call, context, 0);
	if (IsA(node, NextValueExpr) ||
		check_functions_in_node(node, eligible_is_volatile_function, NULL) ||
		(IsA(node, SubPlan) && subplan_is_volatile(subplan_root(root, (SubPlan *) node))))
		return true;
	return expression_tree_walker(node, has_volatile_call, context);
}

bool
eligible_is_volatile(PlannerInfo *root, Node *node)
{
	return has_volatile_call(node, root);
}

/* Only the field of the entry's own kind is read: Citus keeps its own data in the others. */
static Node *
entry_contents(const RangeTblEntry *rte)
{
	switch (rte->rtekind)
	{
		case RTE_SUBQUERY:
			return (Node *) rte->subquery;
		case RTE_FUNCTION:
			return (Node *) rte->functions;
		case RTE_TABLEFUNC:
			return (Node *) rte->tablefunc;
		case RTE_VALUES:
			return (Node *) rte->values_lists;
		default:
			return NULL;
	}
}

/* A fallback or another pass reads the node's input again, and must get the same rows. */
static Refusal
check_input_is_stable(PlannerInfo *root)
{
	List *parts = list_make1(root->parse->jointree);
	ListCell *cell;

	foreach(cell, root->placeholder_list)
		parts = lappend(parts, lfirst_node(PlaceHolderInfo, cell)->ph_var);
	foreach(cell, root->parse->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);

		if (rte->tablesample != NULL && rte->tablesample->repeatable == NULL)
			return refusal_feature("TABLESAMPLE without REPEATABLE", "Add REPEATABLE.");
		if (foreach_current_index(cell) + 1 < root->simple_rel_array_size &&
			root->simple_rel_array[foreach_current_index(cell) + 1] != NULL)
			parts = lappend(parts, list_make2(entry_contents(rte), rte->securityQuals));
	}
	return eligible_is_volatile(root, (Node *) parts) ? refusal_volatile(root, parts)
													  : (Refusal){0};
}

typedef struct Calls
{
	const PlannerInfo *root;
	List *functions;
} Calls;

static bool
note_call(Oid function, void *context)
{
	Calls *calls = context;

	calls->functions = list_append_unique_oid(calls->functions, function);
	return false;
}

static bool
find_calls(Node *node, void *context)
{
	if (node == NULL)
		return false;
	CHECK_FOR_INTERRUPTS();
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, find_calls, context, 0);
	if (IsA(node, SubPlan))
	{
		Calls *calls = context;
		const PlannerInfo *subroot = subplan_root(calls->root, (SubPlan *) node);

		calls->functions = list_concat_unique_oid(calls->functions, eligible_functions(subroot));
		find_calls((Node *) subroot->init_plans, context);
	}
	check_functions_in_node(node, note_call, context);
	return expression_tree_walker(node, find_calls, context);
}

/*
 * A subquery in FROM that has not been flattened is a level of its own, and is asked by itself.
 * Walking it from each level above would take quadratic time.  A LATERAL one is walked all the
 * same, since it may read this level's values.
 */
static void
find_own_calls(Query *query, Calls *calls)
{
	ListCell *cell;

	query_tree_walker(query, find_calls, calls, QTW_IGNORE_RT_SUBQUERIES);
	foreach(cell, query->rtable)
	{
		const RangeTblEntry *rte = lfirst(cell);

		if (rte->rtekind == RTE_SUBQUERY && rte->lateral)
			find_calls((Node *) rte->subquery, calls);
	}
}

/*
 * The OIDs of the functions and aggregates that a query level calls, with those in its
 * expressions' subqueries.  They are found once, unless the level is still inlining functions.
 */
List *
eligible_functions(const PlannerInfo *root)
{
	LevelNotes *notes = notes_level(root);
	Calls calls = {root, NIL};
	bool is_preprocessed = root->simple_rel_array != NULL;

	if (!notes->functions_found || (is_preprocessed && notes->functions_early))
	{
		ListCell *cell;

		/* The select lists of a flattened UNION ALL are outside the query by now. */
		if (is_preprocessed)
			find_own_calls(root->parse, &calls);
		else
			find_calls((Node *) root->parse, &calls);
		foreach(cell, root->append_rel_list)
			if (!OidIsValid(lfirst_node(AppendRelInfo, cell)->parent_reloid))
				find_calls(lfirst(cell), &calls);
		notes->functions = list_concat_unique_oid(calls.functions, notes->functions);
		notes->functions_found = true;
		notes->functions_early = !is_preprocessed;
	}
	return notes->functions;
}

/* A value that has been on the device is no longer compressed, TOASTed or packed as it was. */
static bool
inspects_storage(const PlannerInfo *root)
{
	ListCell *cell;

	foreach(cell, eligible_functions(root))
		if (lfirst_oid(cell) == F_PG_COLUMN_SIZE || lfirst_oid(cell) == F_PG_COLUMN_COMPRESSION ||
			compat_is_toast_chunk_id(lfirst_oid(cell)))
			return true;
	return false;
}

static bool
merges_task_results(const PlannerInfo *root)
{
	ListCell *cell;

	foreach(cell, root->parse->rtable)
	{
		const RangeTblEntry *rte = lfirst(cell);

		if (rte->rtekind == RTE_FUNCTION && rte->functions != NIL &&
			neighbours_find_scanned(rte->functions) == NEIGHBOUR_TASK_RESULTS)
			return true;
	}
	return false;
}

/* Returns what keeps the whole query level on the CPU, if anything does. */
static Refusal
find_level_problem(PlannerInfo *root)
{
	CmdType command = root->parse->commandType;

	/*
	 * These two may have to evaluate their scans and joins again for one changed row.  The levels
	 * below them have no row marks: such a recheck takes the subquery's row that it had before, or
	 * runs a subplan as usual, under the statement's snapshot.
	 */
	if (command != CMD_SELECT && command != CMD_INSERT)
		return refusal_feature("UPDATE, DELETE or MERGE, which lock rows", LOCKING_ADVICE);
	if (root->parse->rowMarks != NIL)
		return refusal_feature("FOR UPDATE or FOR SHARE, which lock rows", LOCKING_ADVICE);
	for (const PlannerInfo *level = root; level != NULL; level = level->parent_root)
		if (inspects_storage(level))
			return refusal_feature(
				"functions that tell how a value is stored, such as pg_column_size", NULL);
	if (compat_old_snapshot_threshold())
		return refusal_rule("old_snapshot_threshold is set", "Set it to -1.");
	if (merges_task_results(root))
		return refusal_no_gain(
			"it only merges the results of Citus's tasks, which the workers plan for themselves");
	return check_input_is_stable(root);
}

bool
eligible_level(PlannerInfo *root)
{
	LevelNotes *notes = notes_level(root);

	if (notes->eligibility_checked)
		return notes->eligible;
	notes->eligibility_checked = true;
	if (notes_statement->assumed_device == NULL && !eligible_extension_exists())
		return false;
	notes->ineligibility = find_level_problem(root);
	notes->eligible = !refusal_exists(notes->ineligibility);
	notes_statement->has_obstacles |= refusal_is_obstacle(notes->ineligibility);
	return notes->eligible;
}

/* "levels" is how far the walk is below the outermost query. */
static bool
has_shared_state(Node *node, void *levels)
{
	Index below = *(Index *) levels + 1;

	if (node == NULL)
		return false;
	if (IsA(node, RangeTblEntry))
	{
		const RangeTblEntry *rte = (RangeTblEntry *) node;

		return rte->rtekind == RTE_CTE &&
			   (rte->self_reference || rte->ctelevelsup != *(Index *) levels);
	}
	if (IsA(node, Query))
		return ((Query *) node)->rowMarks != NIL ||
			   query_tree_walker((Query *) node, has_shared_state, &below, QTW_EXAMINE_RTES_BEFORE);
	return expression_tree_walker(node, has_shared_state, levels);
}

/*
 * An input is planned twice and may run twice, the second time within the
 * fallback.  Row marks cannot be planned twice.  All scans of a recursive
 * query's work table share one position, and a WITH query below the outermost
 * level may have to forget its rows when a parameter changes.
 *
 * An input is also read before any condition is tested, so it must not be one
 * that a condition without columns is there to guard.
 */
bool
eligible_as_input(PlannerInfo *root, const RelOptInfo *rel)
{
	Index levels = root->query_level - 1;

	for (int relid = -1; (relid = bms_next_member(rel->relids, relid)) >= 0;)
		if (range_table_entry_walker(planner_rt_fetch(relid, root), has_shared_state, &levels,
									 QTW_EXAMINE_RTES_BEFORE))
			return false;
	return !root->hasPseudoConstantQuals;
}
