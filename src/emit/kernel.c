/*
 * kernel.c
 *	  The CUDA source of one stage.
 *
 * The source defines a struct Pipeline: its filter, a Step for each join, and its
 * sink.  cuda/pipeline.cuh and cuda/scan.cuh make the kernels from that.  The text
 * depends only on the stage's form and not on its arguments, so it also serves as
 * the key of the kernel cache.
 */
#include "postgres.h"

#include "emit/kernel.h"
#include "emit/sink.h"

static const char *const join_kinds[] = {
	[GJ_JOIN_INNER] = "INNER",
	[GJ_JOIN_LEFT] = "LEFT",
	[GJ_JOIN_RIGHT] = "RIGHT",
	[GJ_JOIN_FULL] = "FULL",
	[GJ_JOIN_SEMI] = "SEMI",
	[GJ_JOIN_ANTI] = "ANTI",
	[GJ_JOIN_RIGHT_SEMI] = "RIGHT_SEMI",
	[GJ_JOIN_RIGHT_ANTI] = "RIGHT_ANTI",
};

static void
emit_join(const Emitter *emitter, const IrJoin *join)
{
	emit_format(emitter,
				"template <> struct Step<%d>\n{\n"
				"\tstatic constexpr int kind = GJ_JOIN_%s, keys = %d;\n"
				"\tstatic constexpr bool is_range = %s, unique = %s, has_match = %s;\n"
				"\tGJ_FN static void key(GjThread &t, const Row &r, GjKey<keys> &key) { ",
				join->number, join_kinds[join->kind], keys_count_words(join->keys),
				emit_bool(join->range != 0), emit_bool(join->unique),
				emit_bool(join->match != NIL));
	emit_keys(emitter, join->keys);
	emit_text(
		emitter,
		"}\n\ttemplate <class Cells> GJ_FN static bool match(GjThread &t, const Row &r, const Cells &inner) { return ");
	emit_conjunction(emitter, join->match);
	emit_text(emitter, "; }\n\tGJ_FN static bool filter(GjThread &t, const Row &r) { return ");
	emit_conjunction(emitter, join->filter);
	emit_text(emitter, "; }\n};\n");
}

/*
 * May the scan test four rows at once against the first join's bitmap?  It then reads the
 * key of rows that the filter has dropped too, so the key must be safe whatever its bits.
 */
static bool
first_join_screens(const IrStage *stage)
{
	const IrJoin *join = stage->probes != NIL ? linitial(stage->probes) : NULL;
	const IrExpr *key;

	if (join == NULL || keys_count_words(join->keys) != 1 || GJ_JOIN_KEEPS_OUTER(join->kind))
		return false;
	key = ((const IrKey *) linitial(join->keys))->value;
	return (key->kind == IR_SOURCE_COLUMN || key->kind == IR_SERIES) && !ir_is_coded(key);
}

void
emit_kernel(StringInfo code, const IrStage *stage)
{
	Emitter emitter = {code, stage};
	ListCell *cell;

	emit_format(&emitter,
				"typedef GjRow<%d> Row;\n"
				"template <> struct GjScan<Row>\n{\n"
				"\tstatic constexpr int filter_columns = %d, early_columns = %d;\n"
				"\tstatic constexpr bool screens = %s;\n};\n"
				"template <int> struct Step;\n",
				list_length(stage->probes), stage->parameters.late_columns[0],
				stage->parameters.early_columns, emit_bool(first_join_screens(stage)));
	foreach(cell, stage->probes)
		emit_join(&emitter, lfirst(cell));
	emit_sink(&emitter);
	emit_format(&emitter,
				"struct Pipeline\n{\n"
				"\tstatic constexpr int joins = %d;\n"
				"\ttemplate <int K> using Join = Step<K>;\n"
				"\ttypedef OutputSink Sink;\n"
				"\tGJ_FN static bool filter(GjThread &t, const Row &r)\n\t{\n\t\treturn ",
				list_length(stage->probes));
	emit_conjunction(&emitter, stage->filter);
	emit_text(&emitter, ";\n\t}\n};\nGJ_DEFINE_KERNELS(Pipeline)\n");
}
