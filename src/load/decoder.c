/*
 * decoder.c
 *	  From heap tuples to a batch's columns.
 *
 * This is where a load spends its time, so it does not use heap_deform_tuple().
 * For a tuple without nulls, fixed-width attributes between two variable ones
 * mostly lie at known distances, and those that nobody wants cost nothing.
 * Tuples with nulls, or from before a column was added, are walked in full.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/sysattr.h"
#include "catalog/pg_type.h"

#include "compat/compat.h"
#include "load/decoder.h"

/* How an attribute's bytes become a word. */
typedef enum Reading
{
	READ_NOTHING,
	READ_BOOL,
	READ_INT16,
	READ_INT32,
	READ_UINT32,
	READ_INT64,
	READ_CODED
} Reading;

typedef struct Step
{
	Reading reading;
	BatchColumn *column;
	uint32 skip;	   /* bytes before it, ahead of its own alignment */
	uint32 align_mask; /* its alignment, less 1 */
	int length;		   /* -1 for a varlena */
	Datum missing;
	bool missing_is_null;
} Step;

struct Decoder
{
	Relation relation;
	const ColumnSpec *columns;
	Batch *batch;
	BatchColumn *tid;
	BatchColumn *table;
	Step *attributes; /* all, up to the last that is wanted */
	int nattributes;
	Step *shortcut; /* the same without the fixed-width ones that can be skipped */
	int nshortcut;
};

Decoder *
decoder_create(Relation relation, const ColumnSpec *columns, Batch *batch)
{
	Decoder *decoder = palloc(sizeof(Decoder));
	size_t bytes = RelationGetNumberOfAttributes(relation) * sizeof(Step);

	*decoder = (Decoder){.relation = relation,
						 .columns = columns,
						 .batch = batch,
						 .attributes = palloc(bytes),
						 .shortcut = palloc(bytes)};
	return decoder;
}

static Reading
reading_of(const DeviceType *type)
{
	if (type->form == FORM_CODED)
		return READ_CODED;
	if (type->bytes == 4)
		return type->form == FORM_SIGNED ? READ_INT32 : READ_UINT32;
	return type->bytes == 8 ? READ_INT64 : type->bytes == 2 ? READ_INT16 : READ_BOOL;
}

static Step
describe_attribute(TupleDesc descriptor, int index)
{
	Form_pg_attribute attribute = TupleDescAttr(descriptor, index);
	Step step = {.length = attribute->attlen,
				 .align_mask = (uint32) att_align_nominal(1, attribute->attalign) - 1};

	step.missing = getmissingattr(descriptor, index + 1, &step.missing_is_null);
	return step;
}

static void
find_shortcut(Decoder *decoder)
{
	uint32 base_mask = MAXIMUM_ALIGNOF - 1; /* "distance" counts from a place aligned so */
	uint32 distance = 0;
	uint32 skip = 0;

	decoder->nshortcut = 0;
	for (int i = 0; i < decoder->nattributes; i++)
	{
		Step step = decoder->attributes[i];
		bool predictable = step.length > 0 && step.align_mask <= base_mask;
		uint32 padding = predictable ? -distance & step.align_mask : 0;

		if (predictable)
			distance += padding + step.length;
		else
		{
			base_mask = step.length > 0 ? step.align_mask : 0;
			distance = Max(step.length, 0);
		}
		if (predictable && step.reading == READ_NOTHING)
			skip += padding + step.length;
		else
		{
			step.skip = skip;
			decoder->shortcut[decoder->nshortcut++] = step;
			skip = 0;
		}
	}
}

void
decoder_prepare(Decoder *decoder)
{
	decoder->tid = NULL;
	decoder->table = NULL;
	decoder->nattributes = 0;
	for (int i = 0; i < decoder->batch->ncolumns; i++)
	{
		BatchColumn *column = &decoder->batch->columns[i];
		int attnum = decoder->columns[i].attnum;

		if (!column->wanted)
			continue;
		if (attnum == SelfItemPointerAttributeNumber)
			decoder->tid = column;
		else if (attnum == TableOidAttributeNumber)
			decoder->table = column;
		else
		{
			for (; decoder->nattributes < attnum; decoder->nattributes++)
				decoder->attributes[decoder->nattributes] =
					describe_attribute(RelationGetDescr(decoder->relation), decoder->nattributes);
			decoder->attributes[attnum - 1].column = column;
			decoder->attributes[attnum - 1].reading = reading_of(column->type);
		}
	}
	find_shortcut(decoder);
}

/* Reads the attribute that follows "offset", and returns its end. */
static pg_attribute_always_inline uint32
take_step(const Step *step, const char *data, uint32 offset, uint32 row)
{
	const char *value;

	/* A varlena with a one-byte header is not aligned, and never starts with the padding's 0. */
	if (step->length > 0 || data[offset] == 0)
		offset = (offset + step->align_mask) & ~step->align_mask;
	value = data + offset;

	if (step->reading == READ_INT32)
		step->column->words[row] = *(const int32 *) value;
	else if (step->reading == READ_INT64)
		step->column->words[row] = *(const int64 *) value;
	else if (step->reading == READ_UINT32)
		step->column->words[row] = *(const uint32 *) value;
	else if (step->reading == READ_INT16)
		step->column->words[row] = *(const int16 *) value;
	else if (step->reading == READ_BOOL)
		step->column->words[row] = *value != 0;
	else if (step->reading == READ_CODED)
		batch_put_coded(step->column, row, PointerGetDatum(value));
	return offset + (step->length > 0 ? (uint32) step->length : (uint32) VARSIZE_ANY(value));
}

static void
decode_in_full(const Decoder *decoder, const HeapTupleHeaderData *tuple, uint32 row)
{
	int stored = HeapTupleHeaderGetNatts(tuple);
	uint32 offset = 0;

	for (int i = 0; i < decoder->nattributes; i++)
	{
		const Step *step = &decoder->attributes[i];

		if (i < stored && !((tuple->t_infomask & HEAP_HASNULL) && att_isnull(i, tuple->t_bits)))
			offset = take_step(step, (const char *) tuple + tuple->t_hoff, offset, row);
		else if (step->column != NULL)
			batch_put(step->column, row, step->missing, i < stored || step->missing_is_null);
	}
}

void
decoder_add_tuples(Decoder *decoder, Page page, BlockNumber block, const OffsetNumber *offsets,
				   int count)
{
	const Step *end = decoder->shortcut + decoder->nshortcut;
	uint32 first = decoder->batch->nrows;

	batch_reserve(decoder->batch, count);
	for (int i = 0; i < count && decoder->nattributes > 0; i++)
	{
		const HeapTupleHeaderData *tuple =
			(HeapTupleHeader) PageGetItem(page, PageGetItemId(page, offsets[i]));
		const char *data = (const char *) tuple + tuple->t_hoff;
		uint32 offset = 0;

		if (unlikely((tuple->t_infomask & HEAP_HASNULL) ||
					 (int) HeapTupleHeaderGetNatts(tuple) < decoder->nattributes))
			decode_in_full(decoder, tuple, first + i);
		else
			for (const Step *step = decoder->shortcut; step < end; step++)
				offset = take_step(step, data, offset + step->skip, first + i);
	}
	for (int i = 0; i < count && decoder->tid != NULL; i++)
		decoder->tid->words[first + i] = (int64) block << SPEC_TID_OFFSET_BITS | offsets[i];
	for (int i = 0; i < count && decoder->table != NULL; i++)
		decoder->table->words[first + i] = RelationGetRelid(decoder->relation);
	decoder->batch->nrows += count;
}
