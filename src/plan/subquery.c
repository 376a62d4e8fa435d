/*
 * subquery.c
 *	  Pipelines that read the rows of a subquery, a WITH query or a UNION ALL.
 *
 * The rows never leave the device, and get to their reader in one of three ways:
 *
 * - A plain subquery or view is fused: its scans and joins become the first steps of
 *	 the reader's own kernel, so it costs nothing by itself.
 * - Each arm of a UNION ALL is a kernel of its own, and streams its rows to the reader
 *	 through a buffer of bounded size.  So does a subquery that is too large to fuse.
 * - A WITH query that PostgreSQL does not inline is computed once and stored.  So is a
 *	 subquery that must be sorted, for its LIMIT or DISTINCT ON.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"

#include "plan/aggregation.h"
#include "plan/estimate.h"
#include "plan/notes.h"
#include "plan/omission.h"
#include "plan/relation.h"
#include "plan/subquery.h"
#include "plan/unnest.h"
#include "runtime/settings.h"

/*
 * Fusing copies an output's expression to each place that reads it, so over many levels
 * a kernel could grow exponentially.  It also leaves fewer tables to the reader's joins.
 */
#define MAX_FUSED_OUTPUT_SIZE 200
#define MAX_FUSED_TABLES (GJ_MAX_JOINS / 2)

/* To write a row to a buffer and read it again, in operators on the device. */
#define BUFFER_OPERATIONS 10

/* Stored rows may be expected to take this share of the device's memory. */
#define STORED_SHARE 0.25

/* A row's values may be wider on the device than in PostgreSQL, and it has null flags too. */
#define STORED_BYTES(width) (2.0 * (width) + 8)

static Lowering
lowering_over(const Pipeline *pipeline)
{
	Lowering lowering = aggregation_lowering_over(pipeline);

	if (pipeline->kind == PIPELINE_INPUT)
		lowering.input_target = pipeline->target;
	return lowering;
}

/*
 * An arm of a set operation is a relation of its level, and any other select list is a level's
 * own.
 */
static void
decline_select(const Pipeline *pipeline, Refusal refusal)
{
	if (pipeline->root->parse->setOperations != NULL)
		notes_decline_step(pipeline->root, STEP_SET_OPERATION, refusal);
	if (pipeline->rel != NULL && IS_OTHER_REL(pipeline->rel) && !pipeline_is_upper(pipeline))
		notes_decline_rel(pipeline->rel, refusal);
	else
		notes_decline_step(pipeline->root, STEP_RESULT, refusal);
}

Select *
subquery_select(const Pipeline *pipeline, List *exprs, bool may_omit)
{
	Lowering lowering = lowering_over(pipeline);
	Select *select = palloc0(sizeof(Select));
	ListCell *cell;

	if (pipeline->cpu_quals != NIL)
		return NULL;
	foreach(cell, exprs)
	{
		Lowering trial = lowering;
		IrExpr *output = lfirst(cell) != NULL ? lower_output(&trial, lfirst(cell)) : NULL;

		refusal_set(&trial.refusal, omission_find(pipeline, lfirst(cell)));
		if (!refusal_exists(trial.refusal))
			lowering = trial;
		else if (may_omit && omission_is_harmless(lfirst(cell)))
		{
			output = NULL;
			notes_statement->has_omissions = true;
			refusal_set(&select->omission, trial.refusal);
		}
		else
		{
			decline_select(pipeline, trial.refusal);
			return NULL;
		}
		select->outputs = lappend(select->outputs, output);
	}
	select->pipeline = pipeline;
	select->usage = lowering.usage;
	if (pipeline->ntables + lowering.usage.tables <= GJ_MAX_JOINS)
		return select;
	decline_select(pipeline, refusal_feature("this many joins", NULL));
	return NULL;
}

/* Returns the size to which a column of the pipeline may grow when it is bound. */
static int
column_size(const Pipeline *pipeline, const IrColumn *column)
{
	const SubqueryPipeline *scan;

	/* A placeholder may be made from any of the relations. */
	if (column->placeholder != NULL && pipeline->kind == PIPELINE_JOIN)
		return Max(column_size(pipeline_as(JoinPipeline, pipeline)->outer, column),
				   column_size(pipeline_as(JoinPipeline, pipeline)->inner, column));
	scan = pipeline_as(SubqueryPipeline, pipeline_find_relation(pipeline, column->relid));
	if (scan->base.kind == PIPELINE_SERIES && notes_rel(scan->base.rel)->lateral != NULL)
		return notes_rel(scan->base.rel)->lateral->output_size;
	if (scan->base.kind != PIPELINE_SUBQUERY || scan->delivery != DELIVERY_FUSED)
		return 1;
	return scan->subquery->output_size * (column->placeholder != NULL ? 2 : 1);
}

static int
output_size(const Select *arm, IrExpr *output)
{
	int size = ir_size(output, MAX_FUSED_OUTPUT_SIZE);
	ListCell *cell;

	foreach(cell, ir_find_all(list_make1(output), IR_COLUMN))
		size += column_size(arm->pipeline, &((IrExpr *) lfirst(cell))->column) - 1;
	return size;
}

/* Arms that pass on the same column of a table share its dictionary. */
static void
add_text(SubqueryColumn *column, PlannerInfo *root, Expr *text)
{
	uint64 table_column = lower_identify_column(root, text);

	if (table_column != 0 && table_column == column->table_column)
		return;
	column->table_column = column->entries == 0 ? table_column : 0;
	lower_estimate_text(root, text, column);
}

static SubqueryColumn
describe_column(Subquery *subquery, int number)
{
	SubqueryColumn column = {.bounds = {NUMERIC_UNBOUNDED, NUMERIC_UNBOUNDED, false, false}};
	bool has_bounds = false;
	ListCell *cell;

	foreach(cell, subquery->arms)
	{
		const Select *arm = lfirst(cell);
		IrExpr *output = list_nth(arm->outputs, number);

		if (output == NULL || output->kind == IR_NULL)
			continue;
		subquery->output_size = Max(subquery->output_size, output_size(arm, output));
		if (ir_is_coded(output))
			add_text(&column, subquery->root, output->origin);
		else if (output->type->form == FORM_NUMERIC)
		{
			column.bounds =
				has_bounds ? lower_either_bounds(column.bounds, output->bounds) : output->bounds;
			has_bounds = true;
		}
	}
	return column;
}

bool
subquery_is_ordered(const Pipeline *pipeline)
{
	return pipeline->kind == PIPELINE_SERIES || pipeline->kind == PIPELINE_INPUT ||
		   unnest_sets_order(pipeline) ||
		   (pipeline->kind == PIPELINE_SUBQUERY &&
			pipeline_as(SubqueryPipeline, pipeline)->subquery->ordered);
}

Subquery *
subquery_create(PlannerInfo *root, List *arms)
{
	Subquery *subquery = palloc0(sizeof(Subquery));
	ListCell *cell;

	subquery->root = root;
	subquery->arms = arms;
	subquery->ordered = list_length(arms) > 1;
	subquery->output_size = 1;
	foreach(cell, arms)
	{
		const Select *arm = lfirst(cell);

		subquery->rows += arm->pipeline->rows;
		subquery->extra_rows += arm->pipeline->rows * (1 - estimate_expected_share(arm->pipeline));
		subquery->missed_rows += arm->pipeline->missed_rows;
		subquery->cost += arm->pipeline->cost + usage_startup_cost(&arm->usage) +
						  arm->pipeline->rows * arm->usage.operations * settings.operator_cost;
		subquery->scalars = list_concat(subquery->scalars, arm->usage.scalars);
		subquery->ordered |= subquery_is_ordered(arm->pipeline);
		subquery->has_elements |= unnest_sets_order(arm->pipeline);
	}

	subquery->ncolumns = list_length(((const Select *) linitial(arms))->outputs);
	subquery->columns = palloc(subquery->ncolumns * sizeof(SubqueryColumn));
	for (int i = 0; i < subquery->ncolumns; i++)
		subquery->columns[i] = describe_column(subquery, i);
	return subquery;
}

/* What it costs to pass the rows through a buffer. */
static Cost
buffer_cost(const Subquery *subquery)
{
	Cost cost = list_length(subquery->arms) * RELATION_STAGE_SETUP_SHARE * settings.setup_cost +
				subquery->rows * BUFFER_OPERATIONS * settings.operator_cost;

	/* The arms' text may have to be brought into one dictionary. */
	for (int i = 0; i < subquery->ncolumns && list_length(subquery->arms) > 1; i++)
		if (subquery->columns[i].table_column == 0)
			cost += lower_lookup_cost(subquery->columns[i].entries);
	return cost;
}

/*
 * With several readers, the alternative is to pass all rows through the backend.  That takes so
 * much longer than a run that falls back for lack of memory, that the lower estimate counts.
 */
static bool
fits_on_device(const Cte *cte, const Subquery *subquery, const RelOptInfo *rel)
{
	double rows =
		cte->definition->cterefcount > 1 ? estimate_likely_result(subquery) : subquery->rows;

	return rows * STORED_BYTES(rel->reltarget->width) <=
		   STORED_SHARE * (double) notes_device().memory_limit;
}

SubqueryPipeline *
subquery_scan(PlannerInfo *root, RelOptInfo *rel, const Subquery *subquery, const Cte *cte)
{
	const Select *first = linitial(subquery->arms);
	int tables = first->pipeline->ntables + first->usage.tables;
	SubqueryPipeline *scan = palloc0(sizeof(SubqueryPipeline));

	scan->base = rel != NULL
					 ? relation_start(PIPELINE_SUBQUERY, root, rel)
					 : (Pipeline){.kind = PIPELINE_SUBQUERY, .root = root, .rows = subquery->rows};
	scan->base.scalars = subquery->scalars;
	scan->subquery = subquery;
	scan->cte = cte;

	/* A WITH query with one reader is computed once even if it is not stored. */
	if (subquery->ordering != NULL ||
		(cte != NULL && rel != NULL && fits_on_device(cte, subquery, rel)))
		scan->delivery = DELIVERY_STORED;
	else if (cte != NULL && cte->definition->cterefcount > 1)
	{
		notes_decline_rel(rel, refusal_no_room());
		return NULL;
	}
	else if (list_length(subquery->arms) > 1 || subquery->output_size > MAX_FUSED_OUTPUT_SIZE ||
			 tables > MAX_FUSED_TABLES)
		scan->delivery = DELIVERY_STREAMED;
	else
	{
		scan->delivery = DELIVERY_FUSED;
		scan->base.ntables = tables;
	}

	/* As PostgreSQL does, cte.c charges for a WITH query once, and not for each scan. */
	if (cte == NULL)
	{
		scan->base.cost = subquery->cost;
		scan->base.missed_rows += subquery->missed_rows;
	}
	if (scan->delivery == DELIVERY_STREAMED)
		scan->base.cost += buffer_cost(subquery);
	return scan;
}

const Pipeline *
subquery_make_up(PlannerInfo *root, const char *name, List *arms, List *entries)
{
	const Subquery *subquery = subquery_create(root, arms);
	LevelNotes *level = notes_level(root);
	List *names = NIL;
	RelOptInfo *rel;
	ListCell *cell;

	foreach(cell, entries)
		names = lappend(names, makeString(lfirst_node(TargetEntry, cell)->resname));
	rel = relation_make_up(root, name, names);
	foreach(cell, entries)
	{
		lfirst_node(TargetEntry, cell)->resno = (AttrNumber) (foreach_current_index(cell) + 1);
		add_column_to_pathtarget(
			rel->reltarget, (Expr *) makeVarFromTargetEntry((int) rel->relid, lfirst(cell)), 0);
	}
	set_pathtarget_cost_width(root, rel->reltarget);
	rel->rows = rel->tuples = clamp_row_est(subquery->rows - subquery->extra_rows);
	estimate_subquery_scan(rel, subquery, true);
	notes_rel(rel)->subquery = subquery;
	if (level->guarded_relids != NULL)
		level->guarded_relids = bms_union(level->guarded_relids, rel->relids);
	return &subquery_scan(root, rel, subquery, NULL)->base;
}
