/*
 * input.c
 *	  What one run of a stage reads, and how far it has come.
 */
#include "service/run/input.h"

void
input_start(Input *input, const ProtoRun *run, uint64_t end)
{
	input_release(input);
	*input = (Input){.kind = run->kind, .arg = (uint32_t) run->arg, .end = end, .step = UINT64_MAX};
}

/* Plans the waves from the current position on, and tells the device where the columns will be. */
static bool
lay_out(Input *input)
{
	ExtentList *extents = &input->extents;
	WaveInput rest = {extents, input->ncolumns, &input->sparsity, input->position};
	Buffer layout = {0};
	GjColumn *columns;
	size_t span_bytes;
	bool ok;

	/* A last span marks the end.  The columns go up behind the spans, in the same copy. */
	buffer_append(&layout, extents->spans.data, extents->spans.length);
	*buffer_push(&layout, GjSpan) = (GjSpan){.position = extents->nrows};
	span_bytes = layout.length;
	for (size_t i = 0; i < extent_list_count_columns(extents); i++)
		*buffer_push(&layout, GjColumn) = extent_list_column(extents, i)->encoding;

	waves_free(&input->waves);
	columns = (GjColumn *) (layout.data + span_bytes);
	ok = (waves_plan(&input->waves, &rest, columns) ||
		  (sparse_stop_copying(&input->sparsity) && waves_plan(&input->waves, &rest, columns))) &&
		 memory_upload(&input->layout, buffer_bytes(&layout));
	buffer_free(&layout);
	return ok;
}

void
input_start_extents(Input *input, const ProtoRun *run, ExtentList extents, const ProtoStage *stage)
{
	Sparsity last = input->sparsity;

	input_start(input, run, extents.nrows);
	input->extents = extents;
	input->ncolumns = stage->ncolumns;
	input->sparsity = sparse_start(stage, &extents, last);
}

void
input_start_rows(Input *input, const ProtoRun *run, uint64_t nrows)
{
	ExtentList rows = {0};

	for (uint32_t span = 0; rows.nrows < nrows; span++)
		extent_list_add_rows(&rows, span, 0,
							 (uint32_t) MIN(nrows - rows.nrows, 1u << GJ_SERIES_BATCH_BITS), NULL);
	input_start(input, run, nrows);
	input->extents = rows;
}

bool
input_prepare(Input *input)
{
	return input->extents.nrows == 0 || input->layout.address != NULL || lay_out(input);
}

/* Do the rows so far call for other waves than those that have been planned? */
static bool
is_outdated(Input *input)
{
	Sparsity planned = input->sparsity;
	WaveInput before = {&input->extents, input->ncolumns, &planned, input->position};
	WaveInput after = {&input->extents, input->ncolumns, &input->sparsity, input->position};

	return sparse_review(&input->sparsity) &&
		   (planned.mode == SPARSE_SAMPLE ||
			waves_bytes_to_copy(&after) > waves_bytes_to_copy(&before));
}

bool
input_await(Input *input, uint64_t *end, GjStage *params, ProtoReads *reads)
{
	if (waves_is_at_end_of_one(&input->waves, input->position) && is_outdated(input))
	{
		if (!lay_out(input))
			return false;
		input_bind(input, params);
	}
	*end = input->end;
	return waves_await(&input->waves, input->position, end, reads);
}

void
input_bind(const Input *input, GjStage *params)
{
	if (input->layout.address == NULL)
		return;
	params->spans = input->layout.address;
	params->nspans = (gj_u32) buffer_count(&input->extents.spans, GjSpan);
	params->columns = (const GjColumn *) (params->spans + params->nspans + 1);
}

void
input_release(Input *input)
{
	waves_free(&input->waves);
	memory_release(&input->layout);
	extent_list_free(&input->extents);
	input->position = input->end;
}
