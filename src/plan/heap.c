/*
 * heap.c
 *	  The pipeline that scans a table, with its partitions or children.
 *
 * One pipeline reads them all, under the parent's conditions, so a query compiles the
 * same kernel however many there are.  Its cost is mostly that of decoding the pages
 * that will not be resident.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "catalog/catalog.h"
#include "catalog/pg_class.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "plan/estimate.h"
#include "plan/heap.h"
#include "plan/lower/lower.h"
#include "plan/native.h"
#include "plan/notes.h"
#include "plan/relation.h"
#include "runtime/settings.h"
#include "source/heap/workers.h"

/* The assumed size of a value on the device. */
#define BYTES_PER_VALUE 4

/* A guess at what a kernel does in the time that a byte takes to come from the host tier. */
#define OPERATIONS_PER_COPIED_BYTE 2

typedef struct TableSizes
{
	double tuples;
	double extra_rows; /* that pass the conditions, beyond those that PostgreSQL expects */
	double pages;
	double streamed_pages; /* of tables that cannot be resident */
	int loaders;
} TableSizes;

/*
 * Adds the relation's heap tables, also to "heaps".  Returns what stands in the
 * way, or NULL.
 */
static const char *
add_tables(PlannerInfo *root, HeapPipeline *scan, RelOptInfo *rel, TableSizes *sizes, Relids *heaps)
{
	const RangeTblEntry *rte = planner_rt_fetch(rel->relid, root);
	const char *problem = NULL;
	Relation relation;
	ListCell *cell;

	if (rte->inh)
	{
		foreach(cell, root->append_rel_list)
		{
			const AppendRelInfo *link = lfirst(cell);
			RelOptInfo *child = root->simple_rel_array[link->child_relid];

			if (link->parent_relid != rel->relid)
				continue;
			scan->descendants =
				lappend_oid(scan->descendants, planner_rt_fetch(link->child_relid, root)->relid);
			if (problem == NULL && child != NULL && !IS_DUMMY_REL(child))
				problem = add_tables(root, scan, child, sizes, heaps);
		}
		return problem;
	}

	relation = table_open(rte->relid, NoLock);
	if (rte->tablesample != NULL)
		problem = "TABLESAMPLE";
	else if (relation->rd_tableam != GetHeapamTableAmRoutine())
		problem = "foreign tables, or access methods other than heap";
	else if (IsCatalogRelation(relation))
		problem = "reading system catalogs";
	*heaps = bms_add_member(*heaps, (int) rel->relid);
	scan->tables = lappend_oid(scan->tables, rte->relid);
	sizes->tuples += rel->tuples;
	sizes->extra_rows += estimate_extra_table_rows(root, rel);
	sizes->pages += rel->pages;
	sizes->loaders = Max(sizes->loaders, workers_allowed(relation));
	if (!settings.resident || !RelationIsPermanent(relation))
		sizes->streamed_pages += rel->pages;
	table_close(relation, NoLock);
	return problem;
}

/* A table that fits in the two tiers is costed as resident, or it would never become so. */
static void
add_reading_cost(Pipeline *scan, const TableSizes *sizes, int ncolumns)
{
	SharedDevice device = notes_device();
	uint64 device_room = PROTO_RESIDENT_BYTES(device.memory_limit);
	double bytes = Max(sizes->tuples * ncolumns * BYTES_PER_VALUE, 1);
	double resident = Min(bytes, (double) shared_resident_room(&device));
	double copying = Max(resident - (double) device_room, 0) * OPERATIONS_PER_COPIED_BYTE;
	double streamed = Max(sizes->streamed_pages / Max(sizes->pages, 1), 1 - resident / bytes);

	scan->operations += copying;
	scan->cost += copying * settings.operator_cost +
				  streamed * (sizes->pages * seq_page_cost +
							  sizes->tuples * cpu_tuple_cost / (1 + sizes->loaders));
}

/*
 * A test that the loader makes against a constant, such as tags @> '{a}', is another column for
 * each constant.  The next query is likely to have another, so it is costed as never resident.
 */
static Cost
deriving_cost(const TableSizes *sizes, const List *conditions)
{
	int tests = 0;
	ListCell *cell;

	foreach(cell, ir_find_all(conditions, IR_COLUMN))
	{
		const IrColumn *column = &((const IrExpr *) lfirst(cell))->column;

		if (column->derivation == NULL || column->derivation->reports_failure ||
			column->type != BOOLOID)
			continue;
		tests += derivation_has_step(column->derivation, DERIVE_CONSTANT) ||
				 derivation_has_step(column->derivation, DERIVE_PARAMETER);
	}
	return sizes->tuples * ((tests > 0) * cpu_tuple_cost + tests * cpu_operator_cost) /
		   (1 + sizes->loaders);
}

const Pipeline *
heap_create_pipeline(PlannerInfo *root, RelOptInfo *rel)
{
	HeapPipeline *scan = palloc0(sizeof(HeapPipeline));
	TableSizes sizes = {0};
	Relids heaps = NULL;
	Bitmapset *columns = NULL;
	const char *problem;
	ListCell *cell;

	problem = add_tables(root, scan, rel, &sizes, &heaps);
	notes_rel(rel)->extra_rows = sizes.extra_rows;
	scan->base = relation_start(PIPELINE_HEAP, root, rel);
	if (problem == NULL && !native_reads_heaps(rel, heaps))
		problem = native_has_compressed_chunks(rel)
					  ? NATIVE_COMPRESSED_CHUNKS
					  : "a table that another extension reads in its own way";
	if (problem == NULL && !relation_add_conditions(&scan->base, sizes.tuples))
		return NULL;

	pull_varattnos((Node *) scan->base.target, rel->relid, &columns);
	foreach(cell, scan->base.conditions)
		pull_varattnos((Node *) ((IrExpr *) lfirst(cell))->origin, rel->relid, &columns);
	if (problem == NULL && bms_num_members(columns) > RELATION_MAX_COLUMNS)
		problem = "this many columns of one table";
	if (problem != NULL)
	{
		notes_decline_rel(rel, refusal_feature(problem, NULL));
		return NULL;
	}
	add_reading_cost(&scan->base, &sizes, bms_num_members(columns));
	scan->base.cost += deriving_cost(&sizes, scan->base.conditions);
	return &scan->base;
}

/* Is the condition "column op value", with a value that the planner could not prune by? */
static bool
make_prune(PlannerInfo *root, Expr *condition, IrPrune *prune)
{
	PruneSpec *spec = &prune->spec;
	List *operands;
	Expr *column;
	bool swapped;

	if (IsA(condition, OpExpr))
	{
		const OpExpr *call = (OpExpr *) condition;

		*spec = (PruneSpec){.operator= call->opno, .collation = call->inputcollid};
		operands = call->args;
	}
	else if (IsA(condition, ScalarArrayOpExpr) && ((ScalarArrayOpExpr *) condition)->useOr)
	{
		const ScalarArrayOpExpr *any = (ScalarArrayOpExpr *) condition;

		*spec =
			(PruneSpec){.operator= any->opno, .collation = any->inputcollid, .any_of_array = true};
		operands = any->args;
	}
	else
		return false;

	swapped = !spec->any_of_array && !IsA(lower_strip_relabel(linitial(operands)), Var);
	column = lower_strip_relabel(swapped ? llast(operands) : linitial(operands));
	prune->value = swapped ? linitial(operands) : llast(operands);
	if (swapped)
		spec->operator= get_commutator(spec->operator);
	if (!IsA(column, Var) || IsA(prune->value, Const) || !OidIsValid(spec->operator) ||
		!lower_is_argument(root, prune->value))
		return false;
	spec->attnum = ((Var *) column)->varattno;
	return true;
}

List *
heap_find_prunes(const HeapPipeline *scan)
{
	PlannerInfo *root = scan->base.root;
	List *prunes = NIL;
	ListCell *cell;

	if (planner_rt_fetch(scan->base.rel->relid, root)->relkind != RELKIND_PARTITIONED_TABLE)
		return NIL;
	foreach(cell, scan->base.conditions)
	{
		IrPrune prune;

		if (make_prune(root, ((IrExpr *) lfirst(cell))->origin, &prune))
			prunes = lappend(prunes, memcpy(palloc(sizeof(prune)), &prune, sizeof(prune)));
	}
	return prunes;
}
