/*
 * lookup.c
 *	  Tables on the device that have a value for each entry of a dictionary.
 *
 * The backend reads the dictionary from the service and evaluates the function for each entry.
 * An entry that raises an error is only marked, since no visible row may have that value.  A
 * table that recodes text needs no function: the entries are added to the other dictionary.
 * One of ranks lets a kernel tell which of two entries sorts first.
 *
 * The service keeps large tables, and starts the same table of a later query with their entries.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "exec/lookup.h"
#include "exec/recall.h"
#include "exec/text_ranks.h"
#include "ir/types.h"
#include "source/coder.h"

#define RANKS_PER_REQUEST (1 << 16)

struct Lookup
{
	Client *client;
	const QuerySpec *spec;
	int stage;
	const ArgSpec *arg;
	const DeviceType *type; /* of the results */
	ExprState *function;	/* of an ARG_LOOKUP, or else NULL */
	const Const *order;		/* likewise of an ARG_RANKS */
	ExprContext *context;
	bool by_value;	/* the dictionary's entries are enums */
	uint32 entries; /* so far; entry 0 is for null */
};

Lookup *
lookup_create(Client *client, const Evaluator *evaluator, const QuerySpec *spec, int stage,
			  const ArgSpec *arg)
{
	const DictionarySpec *dictionaries = spec_items(spec, spec->dictionaries, DictionarySpec);
	Lookup *lookup = palloc(sizeof(Lookup));

	Assert(arg->dictionary != SPEC_COMMON_DICTIONARY && arg->dictionary != arg->result_dictionary);
	*lookup = (Lookup){
		.client = client,
		.spec = spec,
		.stage = stage,
		.arg = arg,
		.type = types_find(arg->type),
		.function = arg->kind == ARG_LOOKUP ? evaluate_prepare(evaluator, arg->expr) : NULL,
		.order = arg->kind == ARG_RANKS ? list_nth(evaluator->exprs, arg->expr) : NULL,
		.context = evaluator->node->ps_ExprContext,
		.by_value = OidIsValid(dictionaries[arg->dictionary].enum_type),
	};
	return lookup;
}

static size_t
entry_bytes(const Lookup *lookup)
{
	return lookup->type->oid == BOOLOID ? 1 : (1 + types_words(lookup->type)) * sizeof(int64);
}

static void
append(const Lookup *lookup, const void *data, size_t bytes)
{
	if (bytes == 0)
		return;
	*client_add_one(lookup->client, ProtoArgAppend) =
		(ProtoArgAppend){lookup->stage, lookup->arg->arg, false};
	client_add_string(lookup->client, data, bytes);
	client_post(lookup->client, PROTO_ARG_APPEND);
}

/* Returns the entry's state.  Text is left with a provisional code. */
static enum GjLookupState
evaluate_entry(const Lookup *lookup, Coder *coder, int64 *words)
{
	Datum value;
	bool is_null;

	CHECK_FOR_INTERRUPTS();
	ResetExprContext(lookup->context);
	if (!evaluate(lookup->function, lookup->context, &value, &is_null))
		return GJ_LOOKUP_ERROR;
	if (is_null)
		return GJ_LOOKUP_NULL;
	if (coder != NULL)
		words[0] = coder_add(coder, value);
	else if (!types_to_words(lookup->type, TYPES_NO_SCALE, value, words))
		return GJ_LOOKUP_ERROR;
	return lookup->type->oid == BOOLOID && !words[0] ? GJ_LOOKUP_FALSE : GJ_LOOKUP_TRUE;
}

/* Adds entries for "count" strings of a message. */
static void
tabulate(Lookup *lookup, const char *strings, uint32 count)
{
	ExprContext *context = lookup->context;
	Coder *coder =
		lookup->type->form == FORM_CODED
			? coder_create(lookup->client, lookup->arg->result_dictionary, lookup->arg->type)
			: NULL;
	size_t total = count + (lookup->entries == 0);
	size_t width = 1 + types_words(lookup->type);
	int64 *entries = palloc0(total * width * sizeof(int64));
	uint8 *states = palloc0(total);
	size_t coded = 0;

	for (size_t i = 0; i < total && lookup->client->trouble[0] == '\0'; i++, lookup->entries++)
	{
		context->caseValue_isNull = lookup->entries == 0;
		if (lookup->entries > 0)
		{
			context->caseValue_datum = coder_value(strings + sizeof(uint64), lookup->by_value);
			strings += sizeof(uint64) + PROTO_ALIGN(*(const uint64 *) strings);
		}
		states[i] = evaluate_entry(lookup, coder, entries + i * width + 1);
		entries[i * width] = states[i];
		if (coder != NULL && (coder_is_full(coder) || i + 1 == total))
		{
			const uint32 *codes = coder_resolve(coder);

			for (; coded <= i; coded++)
				if (codes != NULL && states[coded] == GJ_LOOKUP_TRUE)
					entries[coded * width + 1] = codes[entries[coded * width + 1]];
		}
	}
	append(lookup, lookup->type->oid == BOOLOID ? (void *) states : entries,
		   total * entry_bytes(lookup));
}

/* Likewise for a table that recodes. */
static void
recode(Lookup *lookup, const char *strings, size_t bytes, uint32 count)
{
	Client *client = lookup->client;
	int64(*entries)[2] = palloc(count * sizeof(*entries));
	const uint32 *codes;

	if (lookup->entries == 0)
		append(lookup, (int64[]){GJ_LOOKUP_NULL, 0}, sizeof(*entries));
	lookup->entries = Max(lookup->entries, 1) + count;
	if (count == 0)
		return;

	*client_add_one(client, ProtoStrings) =
		(ProtoStrings){.dictionary = lookup->arg->result_dictionary, .count = count};
	client_add_bytes(client, strings, bytes);
	if (client_call(client, PROTO_DICTIONARY_INTERN) != PROTO_OK)
		return;
	codes = client_take(client, count * sizeof(uint32));
	for (uint32 i = 0; i < count; i++)
	{
		entries[i][0] = GJ_LOOKUP_TRUE;
		entries[i][1] = codes[i];
	}
	append(lookup, entries, count * sizeof(*entries));
}

/* Asks for the next strings that have no entries.  The reply goes on with a ProtoStrings. */
static ProtoStatus
read_strings(Lookup *lookup, LookupCounts *counts)
{
	const ArgSpec *arg = lookup->arg;
	Client *client = lookup->client;
	ProtoStatus status;

	if (lookup->entries > 0)
	{
		*client_add_one(client, ProtoStrings) =
			(ProtoStrings){.dictionary = arg->dictionary, .first = lookup->entries};
		return client_call(client, PROTO_DICTIONARY_READ);
	}
	*client_add_one(client, ProtoArgRecall) = (ProtoArgRecall){
		lookup->stage, arg->arg, arg->dictionary, arg->result_dictionary, entry_bytes(lookup)};
	recall_add_function(client, lookup->spec, lookup->context->ecxt_param_list_info, arg);
	if ((status = client_call(client, PROTO_ARG_RECALL)) != PROTO_OK)
		return status;
	lookup->entries = *client_take_one(client, uint32);
	counts->reused += Max(lookup->entries, 1) - 1;
	return PROTO_OK;
}

ProtoStatus
lookup_extend(Lookup *lookup, LookupCounts *counts)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "gpujoin look-up", ALLOCSET_DEFAULT_SIZES);
	MemoryContext previous = MemoryContextSwitchTo(scratch);
	Client *client = lookup->client;
	ProtoStrings read = {.more = true};
	ProtoStatus status = PROTO_OK;

	while (read.more && status == PROTO_OK)
	{
		status = read_strings(lookup, counts);
		if (status == PROTO_OK)
		{
			size_t bytes;
			const char *strings;

			/* Coding text results takes more calls, whose replies take the place of this one. */
			read = *client_take_one(client, ProtoStrings);
			counts->computed += read.count;
			bytes = client->reply.len - client->reply.cursor;
			strings = memcpy(palloc(bytes), client_take(client, bytes), bytes);
			if (lookup->function != NULL)
				tabulate(lookup, strings, read.count);
			else
				recode(lookup, strings, bytes, read.count);
		}
		MemoryContextReset(scratch);
	}
	MemoryContextDelete(MemoryContextSwitchTo(previous));
	return status;
}

static void
send_ranks(const Lookup *lookup, const uint32 *ranks)
{
	int64(*entries)[2] = palloc(Min(lookup->entries, RANKS_PER_REQUEST) * sizeof(*entries));

	for (uint32 first = 0; first < lookup->entries; first += RANKS_PER_REQUEST)
	{
		uint32 count = Min(lookup->entries - first, RANKS_PER_REQUEST);

		for (uint32 i = 0; i < count; i++)
		{
			entries[i][0] = first + i > 0 ? GJ_LOOKUP_TRUE : GJ_LOOKUP_NULL;
			entries[i][1] = first + i > 0 ? ranks[first + i - 1] : 0;
		}
		*client_add_one(lookup->client, ProtoArgAppend) =
			(ProtoArgAppend){lookup->stage, lookup->arg->arg, first == 0};
		client_add_string(lookup->client, entries, count * sizeof(*entries));
		client_post(lookup->client, PROTO_ARG_APPEND);
	}
}

ProtoStatus
lookup_rank(Lookup *lookup)
{
	Client *client = lookup->client;
	MemoryContext previous;
	ProtoStatus status;
	uint32 *ranks;
	uint32 count;

	if (lookup->entries > 0)
	{
		*client_add_one(client, ProtoStrings) =
			(ProtoStrings){.dictionary = lookup->arg->dictionary, .first = lookup->entries};
		status = client_call(client, PROTO_DICTIONARY_READ);
		if (status != PROTO_OK || client_take_one(client, ProtoStrings)->count == 0)
			return status;
	}
	previous = MemoryContextSwitchTo(
		AllocSetContextCreate(CurrentMemoryContext, "gpujoin ranks", ALLOCSET_DEFAULT_SIZES));
	status = text_ranks_of_dictionary(client, lookup->arg->dictionary, lookup->order->consttype,
									  lookup->order->constcollid, &ranks, &count);
	if (status == PROTO_OK)
	{
		lookup->entries = count + 1;
		send_ranks(lookup, ranks);
	}
	MemoryContextDelete(MemoryContextSwitchTo(previous));
	return status;
}
