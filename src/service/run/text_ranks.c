/*
 * text_ranks.c
 *	  Replacing a sort key's dictionary codes by ranks that the backend finds.
 *
 * Only PostgreSQL knows a collation's order.  A dictionary may be far larger than a result, and has
 * the values of hidden rows too, so the backend is sent only the entries that occur in the rows.
 */
#include "service/run/text_ranks.h"

#include "service/base/message.h"

/* A reply stops at the string that takes it past this. */
#define REPLY_BYTES ((size_t) 1 << 20)

void
text_ranks_free(TextRanks *ranks)
{
	memory_release(&ranks->memory);
	buffer_free(&ranks->codes);
	*ranks = (TextRanks){0};
}

/* Runs a kernel over some of the rows, and waits for it. */
static bool
run(const TextRanks *ranks, const RowBuffer *rows, const char *kernel, uint64_t begin, uint64_t end,
	Workspace *workspace)
{
	GjCodeRanks params = ranks->params;
	DeviceLaunch launch;

	if (!workspace_prepare(workspace, program_common(), kernel, 0, &launch))
		return false;
	params.cells = (gj_u32 *) rows->memory.address + ranks->cell;
	params.begin = begin;
	params.end = end;
	workspace_launch(&launch, end - begin, &params, 0);
	return workspace_await_report(workspace);
}

static ProtoStatus
find_codes(TextRanks *ranks, const RowBuffer *rows, const ProtoCodes *request, uint32_t ncodes,
		   Workspace *workspace)
{
	uint64_t leading = MIN(request->leading_rows, rows->count);
	size_t bytes;

	text_ranks_free(ranks);
	if (!memory_allocate(&ranks->memory, (ncodes + MIN(ncodes, rows->count)) * sizeof(gj_u32)))
		return PROTO_NO_ROOM;
	ranks->cell = request->cell;
	ranks->params = (GjCodeRanks){.control = workspace->control.address,
								  .places = ranks->memory.address,
								  .list = (gj_u32 *) ranks->memory.address + ncodes,
								  .ncodes = ncodes,
								  .width = rows->width};
	device->zero(ranks->params.places, ncodes * sizeof(gj_u32));

	workspace_reset_report(workspace);
	if (!run(ranks, rows, "gj_order_list_codes", 0, leading, workspace))
		return PROTO_TROUBLE;
	ranks->leading = (uint32_t) workspace->report->nrows;
	if (leading < rows->count &&
		!run(ranks, rows, "gj_order_list_codes", leading, rows->count, workspace))
		return PROTO_TROUBLE;
	bytes = workspace->report->nrows * sizeof(gj_u32);
	if (bytes > 0)
		device->download(buffer_extend(&ranks->codes, bytes), ranks->params.list, bytes);
	return device->wait() ? PROTO_OK : PROTO_TROUBLE;
}

ProtoStatus
text_ranks_list(TextRanks *ranks, const RowBuffer *rows, const ProtoCodes *request,
				Dictionary *dictionary, Workspace *workspace, Buffer *reply)
{
	ProtoStatus status = PROTO_OK;
	size_t start = reply->length;
	ProtoCodeList list = {0};

	if (request->cell >= rows->width)
		return message_malformed();
	if (request->first == 0)
		status = find_codes(ranks, rows, request, dictionary_count(dictionary) + 1, workspace);
	if (status != PROTO_OK)
		return status;

	list.total = (uint32_t) buffer_count(&ranks->codes, gj_u32);
	list.leading = ranks->leading;
	message_add_one(reply, ProtoCodeList);
	for (uint32_t i = request->first; i < list.total && reply->length - start < REPLY_BYTES;
		 i++, list.count++)
	{
		const gj_u32 *code = buffer_items(&ranks->codes, gj_u32) + i;

		if (list.count % DICTIONARY_PREFETCH_CODES == 0)
			dictionary_prefetch(dictionary, code, 1, list.total - i);
		if (dictionary_read(dictionary, *code, 1, reply) != 1)
			return message_malformed();
	}
	if (list.count > 0)
		memcpy(message_add(reply, list.count * sizeof(gj_u32)),
			   buffer_items(&ranks->codes, gj_u32) + request->first, list.count * sizeof(gj_u32));
	memcpy(reply->data + start, &list, sizeof(list));
	return PROTO_OK;
}

ProtoStatus
text_ranks_put(TextRanks *ranks, const RowBuffer *rows, Bytes request, Workspace *workspace)
{
	const ProtoRanks *piece = message_take_one(&request, ProtoRanks);
	const uint32_t *values = message_take(&request, piece->count * sizeof(uint32_t));
	uint64_t end = (uint64_t) piece->first + piece->count;
	uint64_t total = buffer_count(&ranks->codes, gj_u32);
	bool ok;

	if (values == NULL || piece->count == 0 || end > total)
		return message_malformed();
	device->upload(ranks->params.list + piece->first, values, piece->count * sizeof(uint32_t));
	if (end < total)
		return device->wait() ? PROTO_OK : PROTO_TROUBLE;

	ok = run(ranks, rows, "gj_order_put_ranks", 0, rows->count, workspace);
	text_ranks_free(ranks);
	return ok ? PROTO_OK : PROTO_TROUBLE;
}
