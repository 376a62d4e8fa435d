/*
 * eligible.c
 *	  Whether a query may use the device at all.
 */
#include "postgres.h"

#include "commands/extension.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/inval.h"

#include "compat/compat.h"
#include "plan/planning.h"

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

static bool is_volatile(PlannerInfo *root, Node *node);

/* contain_volatile_functions() does not look into subqueries that are already planned. */
static bool
has_volatile_subplan(Node *node, void *context)
{
	PlannerInfo *root = context;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, has_volatile_subplan, context, 0);
	if (IsA(node, SubPlan))
	{
		const PlannerInfo *subroot =
			list_nth(root->glob->subroots, ((SubPlan *) node)->plan_id - 1);

		if (is_volatile(root, (Node *) subroot->parse))
			return true;
	}
	return expression_tree_walker(node, has_volatile_subplan, context);
}

static bool
is_volatile(PlannerInfo *root, Node *node)
{
	return contain_volatile_functions(node) ||
		   (root->glob->subplans != NIL && has_volatile_subplan(node, root));
}

/* A fallback or another pass reads the node's input again, and must get the same rows. */
static bool
input_is_volatile(PlannerInfo *root)
{
	List *parts = list_make1(root->parse->jointree);
	ListCell *cell;

	foreach(cell, root->placeholder_list)
		parts = lappend(parts, lfirst_node(PlaceHolderInfo, cell)->ph_var);
	foreach(cell, root->parse->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);

		if (rte->tablesample != NULL && rte->tablesample->repeatable == NULL)
			return true;
		if (foreach_current_index(cell) + 1 < root->simple_rel_array_size &&
			root->simple_rel_array[foreach_current_index(cell) + 1] != NULL)
			parts = lappend(parts, list_make5(rte->subquery, rte->functions, rte->tablefunc,
											  rte->values_lists, rte->securityQuals));
	}
	return is_volatile(root, (Node *) parts);
}

/* NULL if there is none. */
const char *
eligible_level_problem(PlannerInfo *root)
{
	/* These may have to evaluate their plan again for one changed row. */
	for (const PlannerInfo *level = root; level != NULL; level = level->parent_root)
	{
		CmdType command = level->parse->commandType;

		if (command != CMD_SELECT && command != CMD_INSERT)
			return "UPDATE, DELETE or MERGE, which lock rows";
		if (level->parse->rowMarks != NIL)
			return "row locks";
	}
	if (compat_old_snapshot_threshold())
		return "old_snapshot_threshold";
	return input_is_volatile(root) ? "volatile functions" : NULL;
}
