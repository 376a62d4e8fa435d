/*
 * sparse.c
 *	  Which columns in the host tier a run reads for so few rows that copying them would not pay.
 *
 * A kernel can read pinned host memory in place, and then only what it touches crosses the link.
 * The columns after a selective filter or join are best read so.  How selective those are is
 * counted on the stage's first extent.  If later rows get further, more columns are copied from
 * then on; never fewer, since each change wastes the copies that are under way.
 */
#include "service/run/sparse.h"

#include "service/device/device.h"
#include "service/store/host_memory.h"

/* The link copies so many bytes in the time that it takes for one scattered read, on an H100. */
#define BYTES_PER_READ 64

/* Less than this is copied in about the time that a sample takes. */
#define MIN_SAVED_BYTES ((uint64_t) 4 << 20)

/* A share counts as exceeded by this factor. */
#define TOLERANCE 1.5

static bool
can_read_in_place(void)
{
	return device_info.reads_pinned && host_memory_is_pinned();
}

static bool
is_worth_sampling(const ProtoStage *stage, const ExtentList *extents)
{
	uint64_t late_bytes = 0;

	if (stage->nprobes == 0 && stage->late_columns[0] == 0)
		return false;
	for (size_t i = 0; i < extent_list_count_columns(extents); i++)
		if (i % stage->ncolumns >= stage->late_columns[0] &&
			extent_list_column(extents, i)->tier == TIER_HOST)
			late_bytes += extent_list_column(extents, i)->memory.bytes;
	return late_bytes >= MIN_SAVED_BYTES;
}

Sparsity
sparse_start(const ProtoStage *stage, const ExtentList *extents, Sparsity last)
{
	sparse_review(&last);
	if (!can_read_in_place())
		return (Sparsity){.mode = SPARSE_COPY_ALL};
	if (last.mode == SPARSE_BY_SHARES)
		return last;
	return (Sparsity){.mode = is_worth_sampling(stage, extents) ? SPARSE_SAMPLE : SPARSE_COPY_ALL,
					  .stage = stage};
}

bool
sparse_stop_copying(Sparsity *sparsity)
{
	sparsity->mode = can_read_in_place() ? SPARSE_COPY_NOTHING : SPARSE_COPY_ALL;
	return sparsity->mode == SPARSE_COPY_NOTHING;
}

bool
sparse_stays(const Sparsity *sparsity, const ExtentColumn *column, uint32_t number, uint64_t nrows)
{
	const GjColumn *form = &column->encoding;
	int reads = 1 + (form->nulls != 0) + (form->high != 0) + (form->runs != 0);
	const ProtoStage *stage = sparsity->stage;
	double share = 1;

	if (sparsity->mode != SPARSE_BY_SHARES)
		return sparsity->mode != SPARSE_COPY_ALL;
	for (uint32_t step = 0; step <= stage->nprobes && stage->late_columns[step] <= number; step++)
		share = sparsity->shares[step];
	return share * (double) (nrows * reads * BYTES_PER_READ) < (double) column->memory.bytes;
}

void
sparse_count(Sparsity *sparsity, uint64_t length, const GjControl *report)
{
	sparsity->scanned += length;
	for (int step = 0; step <= GJ_MAX_JOINS; step++)
		sparsity->rows[step] += report->rows[step];
}

bool
sparse_review(Sparsity *sparsity)
{
	bool has_changed = sparsity->mode == SPARSE_SAMPLE;

	if ((sparsity->mode != SPARSE_SAMPLE && sparsity->mode != SPARSE_BY_SHARES) ||
		sparsity->scanned == 0)
		return false;
	for (uint32_t step = 0; step <= sparsity->stage->nprobes; step++)
	{
		double share = (double) sparsity->rows[step] / (double) sparsity->scanned;

		if (share > TOLERANCE * sparsity->shares[step])
		{
			sparsity->shares[step] = share;
			has_changed = true;
		}
		sparsity->rows[step] = 0;
	}
	sparsity->scanned = 0;
	sparsity->mode = SPARSE_BY_SHARES;
	return has_changed;
}
