/*
 * fetch.c
 *	  Sending a sink's rows to the backend.
 */
#include "service/run/fetch.h"

#include "service/base/message.h"

/* A fetch stops at the row that takes its strings past this. */
#define FETCH_STRING_BYTES ((size_t) 1 << 20)

/* Rows may share a string that has been sent, as far as a table of this size remembers it. */
#define SENT_SLOTS 1024

typedef struct Sent
{
	uint32_t dictionary;
	uint32_t code; /* 0 if the slot is empty */
	uint32_t offset;
} Sent;

typedef struct Decoder
{
	const Query *query;
	const ProtoCodedCell *coded;
	uint32_t ncoded;
	bool shares;
	Buffer *reply;
	size_t start; /* of the strings in the reply */
	Sent sent[SENT_SLOTS];
} Decoder;

/* Replaces a row's codes by the offsets of their strings.  Code 0, a null, stays. */
static bool
decode_row(Decoder *decoder, gj_u32 *row)
{
	for (uint32_t i = 0; i < decoder->ncoded; i++)
	{
		ProtoCodedCell coded = decoder->coded[i];
		gj_u32 code = row[coded.cell];
		Sent *sent = &decoder->sent[(code + coded.dictionary * (SENT_SLOTS / 5)) % SENT_SLOTS];

		if (code == 0)
			continue;
		if (!decoder->shares || sent->code != code || sent->dictionary != coded.dictionary)
		{
			*sent = (Sent){coded.dictionary, code, decoder->reply->length - decoder->start};
			if (dictionary_read(decoder->query->dictionaries[coded.dictionary], code, 1,
								decoder->reply) != 1)
				return base_fail("a result has a code that its dictionary lacks");
		}
		row[coded.cell] = sent->offset;
	}
	return true;
}

/* Lowers *nrows if their strings are too many for one reply. */
static bool
decode_rows(Decoder *decoder, gj_u32 *cells, uint32_t width, uint64_t *nrows)
{
	for (uint64_t row = 0; decoder->ncoded > 0 && row < *nrows; row++, cells += width)
	{
		for (uint32_t i = 0; row % DICTIONARY_PREFETCH_CODES == 0 && i < decoder->ncoded; i++)
			dictionary_prefetch(decoder->query->dictionaries[decoder->coded[i].dictionary],
								cells + decoder->coded[i].cell, width, *nrows - row);
		if (!decode_row(decoder, cells))
			return false;
		if (decoder->reply->length - decoder->start > FETCH_STRING_BYTES)
			*nrows = row + 1;
	}
	return true;
}

ProtoStatus
fetch_rows(const Query *query, Bytes request, Buffer *reply)
{
	const ProtoFetch *fetch = message_take_one(&request, ProtoFetch);
	const ProtoCodedCell *coded = message_take(&request, fetch->ncoded * sizeof(ProtoCodedCell));
	const Stage *stage = coded != NULL ? query_stage(query, fetch->stage) : NULL;
	char *staging = query->workspace->staging;
	const RowBuffer *rows;
	uint64_t nrows;
	size_t start;

	if (stage == NULL || fetch->first_row >= stage->sink->rows.count)
		return message_malformed();
	rows = &stage->sink->rows;
	for (uint32_t i = 0; i < fetch->ncoded; i++)
		if (coded[i].cell >= rows->width || query_dictionary(query, coded[i].dictionary) == NULL)
			return message_malformed();

	nrows = MIN(rows->count - fetch->first_row, PROTO_STAGING_BYTES / row_buffer_bytes(rows, 1));
	device->download(staging, row_buffer_at(rows, fetch->first_row), row_buffer_bytes(rows, nrows));
	if (!device->wait())
		return PROTO_TROUBLE;

	message_add_one(reply, ProtoFetched);
	start = reply->length;
	if (!decode_rows(
			&(Decoder){query, coded, fetch->ncoded, fetch->shares_strings, reply, start, {{0}}},
			(gj_u32 *) staging, rows->width, &nrows))
		return PROTO_TROUBLE;
	((ProtoFetched *) (reply->data + start))[-1].nrows = nrows;
	return PROTO_OK;
}
