/*
 * unnest.c
 *	  The stages of a join with the elements of its outer side's arrays.
 *
 * A table is built before the rows that probe it are read, but only those rows tell which arrays
 * there are.  So the outer side is a stage of its own, whose stored rows have two readers: the
 * source of the elements, and the stage that joins.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "plan/graph/internal.h"

/* Sets the two sides of a join's step.  Returns the JoinKeys, whose outer values are bound. */
List *
unnest_add_sides(Step *step)
{
	const JoinPipeline *join = pipeline_as(JoinPipeline, step->pipeline);
	JoinKey *key = memcpy(palloc(sizeof(JoinKey)), linitial(join->keys), sizeof(JoinKey));
	Step *outer = palloc(sizeof(Step));
	IrSource *source;
	RowField array;
	ListCell *cell;

	*outer = (Step){.builder = step->builder,
					.stage = step->stage,
					.pipeline = join->outer,
					.rows = build_rows(step->builder, IR_RESULT_STORED, join->outer),
					.is_stored = true};
	graph_read_result(step->stage, outer->rows->result);
	array = bind_computed_field(outer->rows, key->outer.value, TYPES_NO_SCALE);
	step->below = outer;

	/* As the stage's first filter, a check also sees the rows that have no elements. */
	foreach(cell, join->lateral->checks)
		build_error_check(outer, lfirst(cell));

	step->rows = build_rows(step->builder, IR_RESULT_TABLE, join->inner);
	source = &((const Writer *) linitial(step->rows->writers))->top->stage->source;
	source->elements.rows = outer->rows->result;
	source->elements.cell = array.place.cell;
	source->elements.dictionary = array.dictionary;

	/* Both sides have the code as a plain number, so that neither is recoded. */
	key->outer.value = ir_make(IR_FIELD, types_find(OIDOID), NIL);
	key->outer.value->field = (IrField){.row = IR_ROW_SOURCE, .place = array.place};
	return list_make1(key);
}
