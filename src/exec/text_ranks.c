/*
 * text_ranks.c
 *	  Ranks text that the device has as codes, for a sort or a comparison.
 *
 * The service lists the distinct values that the rows have, and PostgreSQL sorts them with the
 * key's own operator and collation.  Values that compare equal share a rank.
 *
 * Under a LIMIT of n rows, most values need no exact rank.  The rows after the first n tie on all
 * earlier keys, so of the values that only they have, no more than the least n can be returned.
 * A bounded sort finds those, and the others share the last rank.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/sortsupport.h"
#include "utils/tuplesort.h"
#include "utils/typcache.h"

#include "exec/text_ranks.h"
#include "source/coder.h"

#define RANKS_PER_REQUEST (1 << 20)

/* The columns of the tuples that are sorted. */
#define VALUE_COLUMN 1
#define PLACE_COLUMN 2

typedef struct Ranker
{
	Client *client;
	int stage;
	const SortKeySpec *key;
	TupleDesc desc;
	Tuplesortstate *exact;
	Tuplesortstate *least; /* the bounded sort, or NULL */
	uint32 total;
} Ranker;

static Tuplesortstate *
begin_sort(const Ranker *ranker, int options)
{
	Oid order = ranker->key->order;
	Oid collation = ranker->key->collation;

	return tuplesort_begin_heap(ranker->desc, 1, &(AttrNumber){VALUE_COLUMN}, &order, &collation,
								&(bool){false}, work_mem, NULL, options);
}

static Ranker
start_ranking(Client *client, int stage, const SortKeySpec *key)
{
	Ranker ranker = {client, stage, key, CreateTemplateTupleDesc(PLACE_COLUMN), NULL, NULL, 0};

	TupleDescInitEntry(ranker.desc, VALUE_COLUMN, NULL, key->type, -1, 0);
	TupleDescInitEntry(ranker.desc, PLACE_COLUMN, NULL, OIDOID, -1, 0);
	ranker.exact = begin_sort(&ranker, TUPLESORT_NONE);
	return ranker;
}

/* Moves the next string of the service's reply into a sort. */
static void
take_value(const Ranker *ranker, Tuplesortstate *sort, TupleTableSlot *slot, uint32 place)
{
	uint64 length = *client_take_one(ranker->client, uint64);

	CHECK_FOR_INTERRUPTS();
	ExecClearTuple(slot);
	slot->tts_values[VALUE_COLUMN - 1] =
		coder_value(client_take(ranker->client, length), TupleDescAttr(ranker->desc, 0)->attbyval);
	slot->tts_values[PLACE_COLUMN - 1] = UInt32GetDatum(place);
	memset(slot->tts_isnull, false, PLACE_COLUMN);
	tuplesort_puttupleslot(sort, ExecStoreVirtualTuple(slot));
}

static ProtoStatus
read_values(Ranker *ranker, uint64 wanted)
{
	Client *client = ranker->client;
	TupleTableSlot *slot = MakeSingleTupleTableSlot(ranker->desc, &TTSOpsVirtual);
	ProtoCodes request = {ranker->stage, ranker->key->dictionary, ranker->key->field.cell, 0,
						  wanted};

	do
	{
		ProtoCodeList list;
		ProtoStatus status;

		client_add_bytes(client, &request, sizeof(request));
		if ((status = client_call(client, PROTO_SINK_CODES)) != PROTO_OK)
			return status;
		list = *client_take_one(client, ProtoCodeList);
		ranker->total = list.total;
		for (uint32 end = request.first + list.count; request.first < end; request.first++)
			take_value(ranker,
					   request.first >= list.leading && ranker->least != NULL ? ranker->least
																			  : ranker->exact,
					   slot, request.first);
	} while (request.first < ranker->total);
	return PROTO_OK;
}

static void
take_least(const Ranker *ranker, uint64 wanted)
{
	TupleTableSlot *slot = MakeSingleTupleTableSlot(ranker->desc, &TTSOpsMinimalTuple);

	tuplesort_performsort(ranker->least);
	for (uint64 i = 0; i < wanted && tuplesort_gettupleslot(ranker->least, true, false, slot, NULL);
		 i++)
		tuplesort_puttupleslot(ranker->exact, slot);
}

/* Returns the ranks by place in the list.  They ascend also if the key's order descends. */
static uint32 *
assign_ranks(const Ranker *ranker)
{
	const SortKeySpec *key = ranker->key;
	uint32 *ranks = MemoryContextAllocHuge(CurrentMemoryContext, ranker->total * sizeof(uint32));
	TupleTableSlot *slots[] = {MakeSingleTupleTableSlot(ranker->desc, &TTSOpsMinimalTuple),
							   MakeSingleTupleTableSlot(ranker->desc, &TTSOpsMinimalTuple)};
	SortSupportData support = {.ssup_cxt = CurrentMemoryContext, .ssup_collation = key->collation};
	uint32 rank = 0;

	PrepareSortSupportFromOrderingOp(key->order, &support);
	for (uint32 i = 0; i < ranker->total; i++)
		ranks[i] = key->field.descending ? 0 : ranker->total + 1;
	tuplesort_performsort(ranker->exact);
	for (int i = 0; tuplesort_gettupleslot(ranker->exact, true, key->may_tie, slots[i], NULL);
		 i = !i)
	{
		const TupleTableSlot *previous = slots[!i];

		CHECK_FOR_INTERRUPTS();
		slot_getallattrs(slots[i]);
		rank += rank == 0 || !key->may_tie ||
				ApplySortComparator(previous->tts_values[VALUE_COLUMN - 1], false,
									slots[i]->tts_values[VALUE_COLUMN - 1], false, &support) != 0;
		ranks[DatumGetUInt32(slots[i]->tts_values[PLACE_COLUMN - 1])] =
			key->field.descending ? ranker->total + 1 - rank : rank;
	}
	return ranks;
}

static ProtoStatus
send_ranks(const Ranker *ranker, const uint32 *ranks)
{
	ProtoStatus status = PROTO_OK;

	for (uint32 first = 0; first < ranker->total && status == PROTO_OK; first += RANKS_PER_REQUEST)
	{
		uint32 count = Min(ranker->total - first, RANKS_PER_REQUEST);

		*client_add_one(ranker->client, ProtoRanks) = (ProtoRanks){ranker->stage, first, count};
		client_add_bytes(ranker->client, ranks + first, count * sizeof(uint32));
		status = client_call(ranker->client, PROTO_SINK_RANKS);
	}
	return status;
}

ProtoStatus
text_ranks_find(Client *client, int stage, const SortKeySpec *key, uint64 wanted)
{
	MemoryContext previous = MemoryContextSwitchTo(
		AllocSetContextCreate(CurrentMemoryContext, "gpujoin ranks", ALLOCSET_DEFAULT_SIZES));
	Ranker ranker = start_ranking(client, stage, key);
	ProtoStatus status;

	/* A bounded sort would part values that are equal but not the same. */
	if (wanted > 0 && wanted < PG_INT32_MAX && !key->may_tie)
	{
		ranker.least = begin_sort(&ranker, TUPLESORT_ALLOWBOUNDED);
		tuplesort_set_bound(ranker.least, (int64) wanted);
	}
	status = read_values(&ranker, wanted);
	if (status == PROTO_OK && ranker.least != NULL)
		take_least(&ranker, wanted);
	if (status == PROTO_OK)
		status = send_ranks(&ranker, assign_ranks(&ranker));

	if (ranker.least != NULL)
		tuplesort_end(ranker.least);
	tuplesort_end(ranker.exact);
	MemoryContextDelete(MemoryContextSwitchTo(previous));
	return status;
}

ProtoStatus
text_ranks_of_dictionary(Client *client, int dictionary, Oid type, Oid collation, uint32 **ranks,
						 uint32 *count)
{
	SortKeySpec key = {.type = type,
					   .order = lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr,
					   .collation = collation,
					   .may_tie = true};
	Ranker ranker = start_ranking(client, 0, &key);
	TupleTableSlot *slot = MakeSingleTupleTableSlot(ranker.desc, &TTSOpsVirtual);
	ProtoStrings read = {.more = true};
	ProtoStatus status = PROTO_OK;

	while (read.more)
	{
		*client_add_one(client, ProtoStrings) =
			(ProtoStrings){.dictionary = dictionary, .first = ranker.total + 1};
		if ((status = client_call(client, PROTO_DICTIONARY_READ)) != PROTO_OK)
			break;
		read = *client_take_one(client, ProtoStrings);
		for (uint32 i = 0; i < read.count; i++)
			take_value(&ranker, ranker.exact, slot, ranker.total++);
	}
	*ranks = assign_ranks(&ranker);
	*count = ranker.total;
	tuplesort_end(ranker.exact);
	return status;
}
