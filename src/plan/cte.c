/*
 * cte.c
 *	  Whether a GPU node computes the WITH queries that it scans.
 *
 * All scans of a WITH query must see the same rows, down to the last digit of a float
 * sum.  A node that has every scan of it, those in scalar subqueries included, computes
 * it once.  A node that has only some may compute its own copy, if the query gives the
 * same rows every time.  Otherwise PostgreSQL's plan computes the query, and its scans
 * are CPU inputs.  Pipelines are made before all the scans are known, and take it that
 * the device has them all.  The choice is made when one is offered.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "parser/parsetree.h"

#include "plan/cte.h"
#include "plan/notes.h"
#include "plan/relation.h"
#include "runtime/settings.h"

static Cte *
find_cte(PlannerInfo *root, const RangeTblEntry *rte)
{
	ListCell *definition;
	ListCell *plan_id;

	for (Index level = 0; level < rte->ctelevelsup; level++)
		root = root->parent_root;
	forboth(definition, root->parse->cteList, plan_id, root->cte_plan_ids)
	{
		const Plan *plan;
		Cte *cte;

		if (strcmp(lfirst_node(CommonTableExpr, definition)->ctename, rte->ctename) != 0)
			continue;

		/* The planner may copy the query with its definitions, so the plan identifies the query. */
		plan = list_nth(root->glob->subplans, lfirst_int(plan_id) - 1);
		cte = notes_cte(plan);
		cte->owner = root;
		cte->definition = lfirst(definition);
		cte->plan_id = lfirst_int(plan_id);
		cte->plan_cost = plan->total_cost;
		return cte;
	}
	elog(ERROR, "could not find plan for CTE \"%s\"", rte->ctename);
}

Cte *
cte_note_scan(PlannerInfo *root, RelOptInfo *rel)
{
	const RangeTblEntry *rte = planner_rt_fetch(rel->relid, root);
	RelNotes *notes = notes_rel(rel);

	if (notes->cte != NULL || rte->self_reference)
		return notes->cte;
	notes->cte = find_cte(root, rte);
	notes->cte->readers = lappend(notes->cte->readers, rel);
	notes_statement->has_ctes = true;
	for (; root != notes->cte->owner; root = root->parent_root)
		notes_level(root)->scans_cte = true;
	return notes->cte;
}

static const Cte *
scanned_cte(const Pipeline *pipeline)
{
	return pipeline->kind == PIPELINE_SUBQUERY ? pipeline_as(SubqueryPipeline, pipeline)->cte
											   : NULL;
}

/* PostgreSQL copies a NOT MATERIALIZED query to each reader, and does not count the scans in it. */
static bool
copies_queries(const PlannerInfo *root)
{
	ListCell *cell;

	foreach(cell, root->parse->cteList)
		if (lfirst_node(CommonTableExpr, cell)->ctematerialized == CTEMaterializeNever)
			return true;
	return false;
}

static bool
is_below_owner(const PlannerInfo *root, const Cte *cte)
{
	while ((root = root->parent_root) != NULL)
		if (root == cte->owner)
			return true;
	return false;
}

/*
 * Does a node of level "root" run at most once for each run of the WITH query?  A level within
 * one of the owner's WITH queries leaves the choice to the owner as well, or a chain of such
 * queries would be planned again for each link.
 */
static bool
runs_once(const PlannerInfo *root, const Cte *cte)
{
	if (!is_below_owner(root, cte))
		return true;
	for (const PlannerInfo *level = root; level != cte->owner; level = level->parent_root)
	{
		const PlannerInfo *parent = level->parent_root;

		if (parent->plan_params != NIL || parent->hasRecursion || copies_queries(parent) ||
			list_length(parent->cte_plan_ids) < list_length(parent->parse->cteList))
			return false;
	}
	return true;
}

/* Below the level that has the WITH clause, some of the query's scans may be yet to be planned. */
static bool
has_all_scans(const PlannerInfo *root, const Cte *cte, const List *scans)
{
	return list_difference_ptr(cte->readers, scans) == NIL &&
		   (!is_below_owner(root, cte) ||
			list_length(cte->readers) == cte->definition->cterefcount);
}

/* The order in which floats are added differs from run to run, and so does their sum. */
static bool
aggregates_floats(const AggPipeline *agg)
{
	ListCell *cell;

	foreach(cell, agg->aggregation->columns)
	{
		const Aggref *call = (Aggref *) ((const GroupColumn *) lfirst(cell))->expr;

		if (IsA(call, Aggref) && (call->aggtype == FLOAT4OID || call->aggtype == FLOAT8OID))
			return true;
	}
	return false;
}

/*
 * Does the WITH query give the same rows wherever it is computed?  A CPU input might not, and nor
 * might a LIMIT or DISTINCT ON that chooses among ties.
 */
static bool
is_repeatable(const Pipeline *scan)
{
	ListCell *cell;

	foreach(cell, pipeline_flatten(scan, true))
	{
		const Pipeline *pipeline = lfirst(cell);

		if (pipeline->kind == PIPELINE_INPUT || pipeline_scanned_ordering(pipeline) != NULL ||
			(pipeline->kind == PIPELINE_WINDOW &&
			 !pipeline_as(WindowPipeline, pipeline)->windowing->is_repeatable) ||
			(pipeline->kind == PIPELINE_AGG &&
			 aggregates_floats(pipeline_as(AggPipeline, pipeline))))
			return false;
	}
	return true;
}

/*
 * Can the pipeline's WITH queries and scalar subqueries run in it?  If so, sets what that
 * changes in the statement's cost, and whether any is a copy.
 */
static bool
can_compute_ctes(const Pipeline *top, Cost *cost, bool *copies)
{
	List *ctes = NIL;
	List *first_scans = NIL;
	List *scans = NIL;
	List *scalars = NIL;
	Cost saved = 0;
	ListCell *cell;

	foreach(cell, pipeline_flatten(top, true))
	{
		const Pipeline *pipeline = lfirst(cell);

		scalars = list_concat_unique_ptr(scalars, pipeline->scalars);
		if (scanned_cte(pipeline) == NULL)
			continue;
		scans = lappend(scans, pipeline->rel);
		if (list_member_ptr(ctes, scanned_cte(pipeline)))
			continue;
		ctes = lappend(ctes, unconstify(Cte *, scanned_cte(pipeline)));
		first_scans = lappend(first_scans, lfirst(cell));
	}
	foreach(cell, first_scans)
	{
		const Cte *cte = scanned_cte(lfirst(cell));
		bool is_copy = !has_all_scans(top->root, cte, scans);

		if (!runs_once(top->root, cte) || (is_copy && !is_repeatable(lfirst(cell))))
			return false;
		*copies |= is_copy;
		*cost += cte->subquery->cost;
		saved += cte->plan_cost;
	}

	/* PostgreSQL's plan for a copied query may still run, and with it those that it reads. */
	if (!*copies)
		*cost -= saved;
	foreach(cell, scalars)
	{
		const ScalarSubquery *scalar = lfirst(cell);

		if (scalar->initplan != NULL)
			*cost += scalar->scan->cost - scalar->plan_cost;
	}
	return ctes != NIL;
}

static bool
scans_any_cte(const Pipeline *top)
{
	ListCell *cell;

	foreach(cell, pipeline_flatten(top, false))
		if (scanned_cte(lfirst(cell)) != NULL)
			return true;
	return false;
}

/* Returns the pipeline with a CPU input for each relation that scans a WITH query, or NULL. */
static const Pipeline *
without_ctes(const Pipeline *pipeline)
{
	const Pipeline *below;
	JoinPipeline *join;
	AggPipeline *agg;
	ListCell *cell;

	check_stack_depth();
	if (!scans_any_cte(pipeline))
		return pipeline;
	if (pipeline->kind == PIPELINE_SUBQUERY)
		return relation_cpu_input(pipeline->root, pipeline->rel, NULL);

	/* The table of a correlated subquery has no plan of PostgreSQL's that could stand in. */
	foreach(cell, pipeline->scalars)
	{
		const ScalarSubquery *scalar = lfirst(cell);

		if (scalar->initplan == NULL && scans_any_cte(scalar->scan))
			return NULL;
	}

	/* The windows were lowered for the device's own rows. */
	if (pipeline->kind == PIPELINE_WINDOW)
		return NULL;
	if (pipeline->kind == PIPELINE_AGG)
	{
		agg = memcpy(palloc(sizeof(AggPipeline)), pipeline, sizeof(AggPipeline));
		below = agg->input;

		/*
		 * A plan that is the whole input has already computed the keys; see
		 * aggregate_over_plan().
		 */
		if (below->kind != PIPELINE_JOIN || (agg->input = without_ctes(below)) == NULL)
			return NULL;
		agg->base.cost += agg->input->cost - below->cost;
		return &agg->base;
	}

	join = memcpy(palloc(sizeof(JoinPipeline)), pipeline, sizeof(JoinPipeline));
	join->base.cost -= join->outer->cost + join->inner->cost;
	if ((join->outer = without_ctes(join->outer)) == NULL ||
		(join->inner = without_ctes(join->inner)) == NULL)
		return NULL;
	join->base.cost += join->outer->cost + join->inner->cost;
	return &join->base;
}

bool
cte_choose(GpuPath *path, const Pipeline *pipeline, Cost *cost)
{
	const Pipeline *plain;
	bool copies = false;

	*cost = 0;
	path->pipeline = pipeline;
	if (!notes_statement->has_ctes)
		return true;
	path->device_ctes = can_compute_ctes(pipeline, cost, &copies);
	if (path->device_ctes && !copies)
		return true;

	plain = without_ctes(pipeline);
	if (plain != NULL && plain->kind == PIPELINE_INPUT)
		plain = NULL;
	path->copies_ctes = path->device_ctes =
		path->device_ctes &&
		(plain == NULL || settings.force || pipeline->cost + *cost < plain->cost);
	if (path->copies_ctes)
		return true;
	*cost = 0;
	path->pipeline = plain;
	return plain != NULL;
}
