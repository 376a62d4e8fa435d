/*
 * arguments.c
 *	  A stage's kernel arguments: constants, parameters, arrays and look-up tables.
 *
 * They are evaluated only when there are rows to run on, and a look-up table
 * marks the entries that raise an error instead of failing, since no visible
 * row may have that value.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/memutils.h"

#include "codegen/types.h"
#include "exec/arguments.h"
#include "exec/evaluate.h"
#include "load/coder.h"

typedef struct Lookup
{
	ExprState *function;
	uint32 entries; /* so far; entry 0 is for null */
} Lookup;

typedef struct Arguments
{
	int64 *words;
	Lookup *lookups; /* by ArgSpec */
} Arguments;

static void
append(Client *client, int stage, const ArgSpec *arg, const void *data, size_t bytes)
{
	*client_add_one(client, ProtoArgAppend) = (ProtoArgAppend){stage, arg->arg};
	client_add_string(client, data, bytes);
	client_post(client, PROTO_ARG_APPEND);
}

static int
compare_words(const void *a, const void *b)
{
	return (*(const int64 *) a > *(const int64 *) b) - (*(const int64 *) a < *(const int64 *) b);
}

static void
send_array(Client *client, int stage, const ArgSpec *arg, Datum value, bool is_null)
{
	const DeviceType *type = types_find(arg->type);
	ArrayType *array = is_null ? NULL : DatumGetArrayTypeP(value);
	int count = is_null ? 0 : ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	GjArray *header = palloc0(sizeof(GjArray) + count * sizeof(int64));
	int64 *words = (int64 *) (header + 1);

	header->is_null = is_null;
	if (count > 0)
	{
		ArrayIterator elements = array_create_iterator(array, 0, NULL);

		while (array_iterate(elements, &value, &is_null))
		{
			header->has_null |= is_null;
			if (!is_null)
				words[header->count++] = types_to_word(type, value);
		}
	}
	qsort(words, header->count, sizeof(int64), compare_words);
	append(client, stage, arg, header, sizeof(GjArray) + header->count * sizeof(int64));
}

static int64
scalar_word(Client *client, const ArgSpec *arg, Datum value)
{
	const DeviceType *type = types_find(arg->type);
	const uint32 *codes;
	Coder *coder;

	if (type->form != FORM_CODED)
		return types_to_word(type, value);
	coder = coder_create(client, SPEC_COMMON_DICTIONARY, arg->type);
	coder_add(coder, value);
	codes = coder_resolve(coder);
	return codes != NULL ? codes[0] : 0;
}

static ProtoStatus
evaluate_arguments(Execution *execution, int number)
{
	const StageSpec *stage = spec_stage(execution->spec, number);
	Arguments *arguments = palloc(sizeof(Arguments));

	*arguments = (Arguments){palloc0(stage->shape.nargs * sizeof(int64)),
							 palloc0(stage->args.count * sizeof(Lookup))};
	execution->arguments[number] = arguments;
	for (int i = 0; i < stage->args.count; i++)
	{
		const ArgSpec *arg = &spec_items(execution->spec, stage->args, ArgSpec)[i];
		Expr *expr = list_nth(execution->exprs, arg->expr);
		Datum value;
		bool is_null;

		if (arg->kind == ARG_LOOKUP)
			arguments->lookups[i].function = evaluate_prepare(execution->node, expr);
		else if (!evaluate_once(execution->node, expr, &value, &is_null))
			return PROTO_ARITHMETIC;
		else if (arg->kind == ARG_ARRAY)
			send_array(execution->client, number, arg, value, is_null);
		else if (is_null)
			arguments->words[arg->arg + 1] = true;
		else
			arguments->words[arg->arg] = scalar_word(execution->client, arg, value);
	}
	return PROTO_OK;
}

/* "string" is NULL for null.  Text is left with a provisional code. */
static GjLookupEntry
tabulate_entry(ExprContext *context, const Lookup *lookup, const DeviceType *type, Coder *coder,
			   const char *string)
{
	GjLookupEntry entry = {0};
	Datum value;
	bool is_null;

	CHECK_FOR_INTERRUPTS();
	ResetExprContext(context);
	context->caseValue_datum = PointerGetDatum(string);
	context->caseValue_isNull = string == NULL;
	if (!evaluate(lookup->function, context, &value, &is_null))
		entry.state = GJ_LOOKUP_ERROR;
	else if (is_null)
		entry.state = GJ_LOOKUP_NULL;
	else
	{
		entry.word = coder != NULL ? coder_add(coder, value) : types_to_word(type, value);
		entry.state = type->oid == BOOLOID && !entry.word ? GJ_LOOKUP_FALSE : GJ_LOOKUP_TRUE;
	}
	return entry;
}

/* Adds entries for "count" strings of a message. */
static void
tabulate(Execution *execution, int stage, const ArgSpec *arg, Lookup *lookup, const char *strings,
		 uint32 count)
{
	const DeviceType *type = types_find(arg->type);
	Coder *coder = type->form == FORM_CODED
					   ? coder_create(execution->client, SPEC_COMMON_DICTIONARY, arg->type)
					   : NULL;
	uint32 total = count + (lookup->entries == 0);
	GjLookupEntry *entries = palloc(total * sizeof(GjLookupEntry));
	uint8 *states = palloc(total);
	uint32 coded = 0;

	for (uint32 i = 0; i < total; i++, lookup->entries++)
	{
		const char *string = lookup->entries > 0 ? strings + sizeof(uint64) : NULL;

		entries[i] = tabulate_entry(execution->node->ps_ExprContext, lookup, type, coder, string);
		states[i] = (uint8) entries[i].state;
		if (string != NULL)
			strings = string + PROTO_ALIGN(*(const uint64 *) strings);
		if (coder != NULL && (coder_is_full(coder) || i + 1 == total))
		{
			const uint32 *codes = coder_resolve(coder);

			for (; coded <= i; coded++)
				if (codes != NULL && entries[coded].state == GJ_LOOKUP_TRUE)
					entries[coded].word = codes[entries[coded].word];
		}
	}
	if (total > 0 && type->oid == BOOLOID)
		append(execution->client, stage, arg, states, total);
	else if (total > 0)
		append(execution->client, stage, arg, entries, total * sizeof(GjLookupEntry));
}

static ProtoStatus
extend_lookup(Execution *execution, int stage, const ArgSpec *arg, Lookup *lookup)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "gpujoin look-up", ALLOCSET_DEFAULT_SIZES);
	MemoryContext previous = MemoryContextSwitchTo(scratch);
	Client *client = execution->client;
	ProtoStrings read = {.more = true};
	ProtoStatus status = PROTO_OK;

	while (read.more && status == PROTO_OK)
	{
		*client_add_one(client, ProtoStrings) =
			(ProtoStrings){.dictionary = arg->dictionary, .first = Max(lookup->entries, 1)};
		status = client_call(client, PROTO_DICTIONARY_READ);
		if (status == PROTO_OK)
		{
			size_t bytes;

			/* Coding text results takes more calls, and so the reply's place. */
			read = *client_take_one(client, ProtoStrings);
			bytes = client->reply.len - client->reply.cursor;
			tabulate(execution, stage, arg, lookup,
					 memcpy(palloc(bytes), client_take(client, bytes), bytes), read.count);
		}
		MemoryContextReset(scratch);
	}
	MemoryContextDelete(MemoryContextSwitchTo(previous));
	return status;
}

ProtoStatus
arguments_prepare(Execution *execution, int number)
{
	const StageSpec *stage = spec_stage(execution->spec, number);
	const ArgSpec *args = spec_items(execution->spec, stage->args, ArgSpec);
	MemoryContext previous = MemoryContextSwitchTo(execution->context);
	ProtoStatus status =
		execution->arguments[number] == NULL ? evaluate_arguments(execution, number) : PROTO_OK;

	for (int i = 0; status == PROTO_OK && i < stage->args.count; i++)
		if (args[i].kind == ARG_LOOKUP)
			status = extend_lookup(execution, number, &args[i],
								   &execution->arguments[number]->lookups[i]);
	MemoryContextSwitchTo(previous);
	return status;
}

void
arguments_add_words(Execution *execution, int stage)
{
	size_t bytes = spec_stage(execution->spec, stage)->shape.nargs * sizeof(int64);
	void *words = client_add(execution->client, bytes);

	if (execution->arguments[stage] != NULL)
		memcpy(words, execution->arguments[stage]->words, bytes);
}
