/*
 * reasons.c
 *	  Why each part of a finished plan that runs on the CPU does so.
 *
 * A part gets the first of these that holds:
 *
 * 1. What the planner refused about the part itself, or the setting that rules it out.
 * 2. A part below it has such a reason.
 * 3. It is too small, the device would gain nothing, or its GPU node lost on cost.
 * 4. It was considered only together with the part that takes its rows, and shares that one's fate.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/cost.h"

#include "plan/aggregation.h"
#include "plan/why/names.h"
#include "plan/why/reasons.h"
#include "plan/why/wording.h"
#include "runtime/settings.h"

static Refusal
switched_off(const char *setting)
{
	return refusal_rule(psprintf("%s is off", setting), psprintf("Turn %s on.", setting));
}

/* For a list of RestrictInfos or of bare clauses. */
static Refusal
find_refused_condition(const List *conditions)
{
	const ListCell *cell;

	foreach(cell, conditions)
	{
		Refusal refusal = *notes_condition(IsA(lfirst(cell), RestrictInfo)
											   ? ((RestrictInfo *) lfirst(cell))->clause
											   : lfirst(cell));

		if (refusal_is_obstacle(refusal))
			return refusal;
	}
	return (Refusal){0};
}

static Refusal
find_subquery_obstacle(const RelOptInfo *rel)
{
	const Cte *cte = notes_rel(rel)->cte;
	const PlannerInfo *level =
		cte != NULL ? list_nth(cte->owner->glob->subroots, cte->plan_id - 1) : rel->subroot;
	Refusal refusal;

	if (cte != NULL && cte->definition->cterecursive)
		return refusal_feature("WITH RECURSIVE", NULL);
	if (level == NULL || notes_rel(rel)->subquery != NULL)
		return (Refusal){0};
	refusal = notes_level(level)->attempts[STEP_RESULT].refusal;
	if (cte != NULL)
		refusal_set(&refusal, refusal_no_gain("a part of its WITH query runs on the CPU"));
	return refusal;
}

static Attempt
examine_relation(const RelOptInfo *rel)
{
	Attempt attempt = notes_rel(rel)->attempt;
	Refusal obstacle = find_refused_condition(rel->baserestrictinfo);

	refusal_set(&obstacle, find_subquery_obstacle(rel));
	if (rel->rtekind == RTE_TABLEFUNC && !bms_is_empty(rel->lateral_relids))
		refusal_set_feature(&obstacle, "JSON_TABLE or XMLTABLE over another table's columns");
	if (!refusal_is_obstacle(attempt.refusal) && refusal_exists(obstacle))
		attempt.refusal = obstacle;
	return attempt;
}

/* A partition is considered by itself, or together with its table. */
static Attempt
examine_scan(const Part *part)
{
	RelOptInfo *rel = part->place.rel;
	Attempt own = examine_relation(rel);
	Attempt whole = examine_relation(place_find_parent(part->place.root, rel));

	if (rel->rtekind == RTE_RELATION || rel->rtekind == RTE_FUNCTION)
	{
		if (!settings.enable_scan)
			return (Attempt){.refusal = switched_off("gpujoin.enable_scan")};
		if (!enable_seqscan && !settings.force && rel->rtekind == RTE_RELATION)
			return (Attempt){.refusal = switched_off("enable_seqscan")};
	}
	if (part->plan != NULL && IsA(part->plan, CustomScan) && !refusal_is_obstacle(own.refusal) &&
		!refusal_is_obstacle(whole.refusal))
		return (Attempt){.refusal = refusal_no_gain(PARTS_ELSEWHERE)};
	if (refusal_is_obstacle(own.refusal) ||
		(!refusal_is_obstacle(whole.refusal) && (own.was_costed || refusal_exists(own.refusal))))
		return own;
	return whole;
}

/* Returns why the device may not take the rows of one of the part's inputs from the CPU. */
static Refusal
find_barred_input(const Part *part)
{
	const PlannerInfo *root = part->place.root;
	Refusal refusal = {0};

	for (int relid = -1; (relid = bms_next_member(part->place.relids, relid)) >= 0;)
		if (root->simple_rel_array[relid] != NULL)
			refusal_set(&refusal, notes_rel(root->simple_rel_array[relid])->not_as_input);
	return refusal;
}

static Attempt
examine_join(const Part *part)
{
	const RelOptInfo *rel = place_find_join(part->place);
	const Pipeline *best = rel != NULL ? notes_rel(rel)->best : NULL;
	Attempt attempt = rel != NULL ? notes_rel(rel)->attempt : (Attempt){0};

	if (!settings.enable_join)
		return (Attempt){.refusal = switched_off("gpujoin.enable_join")};
	if (best != NULL && best->cpu_quals != NIL)
		attempt.refusal = find_refused_condition(best->cpu_quals);
	if (best == NULL)
		refusal_set(&attempt.refusal, find_barred_input(part));

	/* Before version 17, the planner does not show such a join to extensions. */
	if (best == NULL && part->place.root->hasPseudoConstantQuals)
		refusal_set_feature(&attempt.refusal, "this join beside a condition without columns");
	return attempt;
}

static Attempt
examine_step(const Part *part)
{
	const PlannerInfo *root = part->place.root;
	LevelStep step = part->step;
	Attempt attempt;

	/* The device groups for a plain DISTINCT over a scan or a join, and sorts for any other. */
	if (step == STEP_DISTINCT)
		step = aggregation_is_distinct(root) ? STEP_GROUPS : STEP_SORT;
	if (step != STEP_SORT && !settings.enable_agg)
		return (Attempt){.refusal = switched_off("gpujoin.enable_agg")};
	attempt = notes_level(root)->attempts[step];
	if (step < STEP_WINDOWS && !attempt.was_costed)
		refusal_set(&attempt.refusal, find_barred_input(part));
	return attempt;
}

static Attempt
examine_correlation(const Part *part)
{
	Attempt attempt = {0};
	ListCell *cell;

	foreach(cell, notes_level(part->place.root)->decorrelations)
		refusal_set(&attempt.refusal, ((const Decorrelation *) lfirst(cell))->refusal);
	if (part->place.root->parent_root != NULL)
		refusal_set(&attempt.refusal,
					notes_level(part->place.root->parent_root)->attempts[STEP_RESULT].refusal);
	return attempt;
}

/* Returns what the planner has noted about the part itself. */
static Attempt
examine(const Part *part)
{
	const PlannerInfo *root = part->place.root;

	if (part->kind == PART_OTHER)
		return (Attempt){.refusal = part->reason};
	if (root == NULL)
		return (Attempt){0};
	if (part->kind == PART_CONDITION)
		return (Attempt){.refusal = *notes_condition(part->condition)};
	if (part->kind == PART_CORRELATION)
		return examine_correlation(part);
	if (!notes_level(root)->eligible)
		return (Attempt){.refusal =
							 part->is_optional ? (Refusal){0} : notes_level(root)->ineligibility};
	if (part->kind == PART_SCAN)
		return examine_scan(part);
	return part->kind == PART_JOIN ? examine_join(part) : examine_step(part);
}

/* A window that was never costed may have been ruled out by the input of a GPU node below it. */
static const Part *
find_cause_below(const Part *part, bool through_device)
{
	const Part *cause = NULL;
	ListCell *cell;

	check_stack_depth();
	foreach(cell, part->children)
	{
		const Part *child = lfirst(cell);

		if (cause == NULL && !child->is_subplan)
			cause =
				child->on_device && through_device ? find_cause_below(child, true) : child->cause;
	}
	return cause;
}

/* Gives parts their own reasons, and returns those that are worth listing. */
static List *
find_obstacles(List *parts)
{
	List *kept = NIL;
	ListCell *cell;
	ListCell *child;

	check_stack_depth();
	foreach(cell, parts)
	{
		Part *part = lfirst(cell);
		Attempt attempt = part->on_device ? (Attempt){0} : examine(part);

		CHECK_FOR_INTERRUPTS();
		part->children = find_obstacles(part->children);
		if (part->is_optional && !refusal_is_obstacle(attempt.refusal))
		{
			foreach(child, part->children)
				((Part *) lfirst(child))->is_subplan |= part->is_subplan;
			kept = list_concat(kept, part->children);
			continue;
		}
		kept = lappend(kept, part);
		part->name = names_part(part);
		if (refusal_exists(attempt.refusal))
			part->reason = wording_resolve(attempt.refusal);

		/* A node that is cheaper for all rows may lose to a plan that has the first sooner. */
		if (attempt.was_costed && attempt.device_cost >= attempt.native_cost &&
			!refusal_is_obstacle(attempt.refusal))
			part->costs =
				psprintf("The estimated costs are %.0f on the device and %.0f on the CPU.",
						 attempt.device_cost, attempt.native_cost);
		if (refusal_is_obstacle(attempt.refusal))
			part->cause = part;
		else if (!part->on_device)
			part->cause = find_cause_below(
				part, part->kind == PART_STEP && part->step == STEP_WINDOWS && !attempt.was_costed);
	}
	return kept;
}

static bool
is_too_small(const Part *part, Cost total)
{
	const PlannerInfo *root = part->place.root;

	if (settings.force || root == NULL)
		return false;
	if (total <= settings.setup_cost)
		return true;
	if (part->kind == PART_CORRELATION)
		return root->parent_root != NULL && !notes_level(root->parent_root)->eligibility_checked;
	return !notes_level(root)->eligibility_checked ||
		   (part->plan != NULL && part->plan->total_cost <= settings.setup_cost &&
			(part->user == NULL || part->user->on_device || part->is_subplan));
}

static Refusal
with_advice(const char *reason, const char *advice)
{
	return (Refusal){.kind = REFUSAL_NO_GAIN, .text = reason, .advice = advice};
}

/* Returns the first of the part's inputs, or with "on_cpu" of those that run there; or NULL. */
static const Part *
find_input(const Part *part, bool on_cpu)
{
	ListCell *cell;

	foreach(cell, part->children)
	{
		const Part *child = lfirst(cell);

		if (!child->is_subplan && !(on_cpu && child->on_device))
			return child;
	}
	return NULL;
}

/* For a part that the device has not refused.  "total" is the cost of the whole statement. */
static Refusal
find_circumstance(const Part *part, Cost total)
{
	const Part *user =
		part->user != NULL && !part->user->on_device && part->costs == NULL ? part->user : NULL;
	const Part *input = find_input(part, true);

	if (part->cause != NULL)
		return refusal_no_gain(
			psprintf("it depends on %s, which the device cannot run", part->cause->name));
	if (part->kind != PART_OTHER && input != NULL && input->kind == PART_OTHER)
		return refusal_no_gain(psprintf("it takes its rows from %s", input->name));
	if (part->kind != PART_OTHER && is_too_small(part, total))
		return with_advice("it is too small to repay the start of a GPU node",
						   "If the tables are larger than PostgreSQL thinks, ANALYZE them. "
						   "gpujoin.setup_cost sets the threshold.");
	if (refusal_exists(part->reason))
		return part->reason;
	if (part->kind != PART_SCAN && part->kind != PART_CORRELATION &&
		find_input(part, false) == NULL)
		return refusal_no_gain("it reads no table");
	if (user != NULL && user->kind == PART_CORRELATION)
		return refusal_no_gain("it runs for each outer row");
	if (user != NULL && (user->cause != NULL || settings.force))
		return refusal_no_gain(psprintf("it feeds %s, which runs on the CPU", user->name));
	if (!settings.force)
		return with_advice("PostgreSQL's plan is estimated to be cheaper",
						   "To compare the two, run it with gpujoin.force on.");
	if (part->kind == PART_CORRELATION)
		return refusal_no_gain("the expression that has it is computed on the CPU");
	if (input != NULL)
		return refusal_no_gain(psprintf("it depends on %s, which runs on the CPU", input->name));
	return refusal_no_gain("no GPU node fits into this place of the plan");
}

static List *
add_in_order(List *all, const List *parts, Part *user, Cost total)
{
	const ListCell *cell;

	check_stack_depth();
	foreach(cell, parts)
	{
		Part *part = lfirst(cell);

		part->user = user;
		part->depth = user != NULL ? user->depth + 1 : 0;
		if (!part->on_device && part->cause != part)
			part->reason = find_circumstance(part, total);
		all = add_in_order(lappend(all, part), part->children, part, total);
	}
	return all;
}

List *
reasons_give(Parts parts)
{
	return add_in_order(NIL, find_obstacles(parts.tops), NULL, parts.total_cost);
}
