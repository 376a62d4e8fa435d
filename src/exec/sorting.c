/*
 * sorting.c
 *	  Has the device sort a stage's stored rows, and keep those that the query asks for.
 *
 * Text and enums are codes, which have no order, so each such key gets ranks first (text_ranks.c).
 * That takes the backend far longer for a value than the device takes for a row.  Under a LIMIT,
 * the rows are therefore first cut down by the keys before it, to those up to the last wanted one
 * and its ties.  If PostgreSQL sorts the rows again anyway, the work stops once few are left.
 */
#include "postgres.h"

#include "exec/sorting.h"
#include "exec/text_ranks.h"

/* To return so many needless rows takes about as long as to rank one more key. */
#define FEW_SPARE_ROWS 500

bool
sorting_find_limit(const Evaluator *evaluator, const SortSpec *sort, RowLimit *limit)
{
	uint64 *numbers[] = {&limit->count, &limit->offset};

	*limit = (RowLimit){0, SORTING_ALL_ROWS};
	for (int i = 0; i < 2 && sort->limit != SPEC_NO_EXPR; i++)
	{
		const Const *value = evaluate_once(evaluator, sort->limit + i);

		if (value == NULL || (!value->constisnull && DatumGetInt64(value->constvalue) < 0))
			return false;
		if (!value->constisnull)
			*numbers[i] = DatumGetInt64(value->constvalue);
	}
	if (!sort->skips_offset)
		*limit = (RowLimit){0, sorting_limit_end(*limit)};
	return true;
}

static ProtoStatus
call_sort(Client *client, const ProtoSort *request, ProtoSorted *total)
{
	const ProtoSorted *sorted;
	ProtoStatus status;

	client_add_bytes(client, request, sizeof(ProtoSort));
	if ((status = client_call(client, PROTO_SINK_SORT)) != PROTO_OK)
		return status;
	sorted = client_take_one(client, ProtoSorted);
	total->nrows = sorted->nrows;
	total->kernel_ns += sorted->kernel_ns;
	return PROTO_OK;
}

static bool
are_few(uint64 rows, uint64 wanted)
{
	return wanted == SORTING_ALL_ROWS ? rows <= SPEC_FEW_SORTED_ROWS
									  : rows - Min(wanted, rows) <= FEW_SPARE_ROWS;
}

ProtoStatus
sorting_run(Client *client, const QuerySpec *spec, int stage, RowLimit limit, ProtoSorted *sorted)
{
	const SortSpec *sort = &spec_stage(spec, stage)->sort;
	const SortKeySpec *keys = spec_items(spec, sort->keys, SortKeySpec);
	uint64 wanted = sort->rows_per_run > 0 ? SORTING_ALL_ROWS : sorting_limit_end(limit);
	ProtoSort request = {.stage = stage, .with_ties = true};
	ProtoStatus status = PROTO_OK;

	for (int i = 0; i < sort->keys.count && status == PROTO_OK; i++)
	{
		bool is_coded = keys[i].dictionary != SPEC_NO_DICTIONARY;

		if (i == 0 ? sort->is_optional : is_coded && wanted != SORTING_ALL_ROWS)
		{
			/* Without keys, this only counts the rows. */
			request.limit = i > 0 ? wanted : SORTING_ALL_ROWS;
			status = call_sort(client, &request, sorted);
			if (sort->is_optional && are_few(sorted->nrows, wanted))
				return status;
		}
		if (is_coded && status == PROTO_OK)
			status = text_ranks_find(client, stage, &keys[i], wanted);
		request.keys[i] = keys[i].field;
		request.nkeys = request.tie_keys = i + 1;
	}
	request.run_keys = sort->run_keys;
	request.rows_per_run = sort->rows_per_run;
	request.with_ties = sort->with_ties;
	request.tie_keys = sort->tie_keys;
	request.equal_keys_cell = sort->equal_keys_cell;
	request.offset = limit.offset;
	request.limit = limit.count;
	return status == PROTO_OK ? call_sort(client, &request, sorted) : status;
}
