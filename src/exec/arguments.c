/*
 * arguments.c
 *	  A stage's kernel arguments: constants, parameters, arrays and look-up tables.
 *
 * A plain value is a few words that go with each launch.  Anything larger is sent to the
 * service once, which puts its address in the argument's word.  Nothing is evaluated before
 * the stage has rows to run on, or a large load is about to bring some.
 */
#include "postgres.h"

#include "exec/arguments.h"
#include "exec/arrays.h"
#include "exec/zone.h"
#include "ir/types.h"
#include "source/coder.h"

struct Arguments
{
	Client *client;
	const Evaluator *evaluator;
	const QuerySpec *spec;
	int stage;
	LookupCounts *counts;
	MemoryContext context;
	int64 *words;
	Lookup **lookups;		/* by ArgSpec; NULL until they have been evaluated */
	ProtoStatus evaluation; /* how that ended */
};

Arguments *
arguments_create(Client *client, const Evaluator *evaluator, const QuerySpec *spec, int stage,
				 LookupCounts *counts)
{
	Arguments *arguments = palloc(sizeof(Arguments));

	*arguments = (Arguments){client,
							 evaluator,
							 spec,
							 stage,
							 counts,
							 CurrentMemoryContext,
							 palloc0(spec_stage(spec, stage)->layout.nargs * sizeof(int64)),
							 NULL,
							 PROTO_OK};
	return arguments;
}

/* False for a numeric that is too wide for the device. */
static bool
set_scalar(Client *client, const ArgSpec *arg, Datum value, bool is_null, int64 *words)
{
	const DeviceType *type = types_held(arg->type, arg->scale);
	const uint32 *codes;
	Coder *coder;

	if (is_null)
		words[types_words(type)] = true;
	else if (type->form != FORM_CODED)
		return types_to_words(type, arg->scale, value, words);
	else
	{
		coder = coder_create(client, arg->result_dictionary, arg->type);
		coder_add(coder, value);
		codes = coder_resolve(coder);
		words[0] = codes != NULL ? codes[0] : 0;
	}
	return true;
}

/* False if PostgreSQL's own plan must take it from here. */
static bool
evaluate_argument(Arguments *arguments, const ArgSpec *arg)
{
	const Const *value =
		arg->expr != SPEC_NO_EXPR ? evaluate_once(arguments->evaluator, arg->expr) : &(Const){0};
	Client *client = arguments->client;
	StringInfoData array;

	if (value == NULL)
		return false;
	if (arg->kind <= ARG_PARAMETER)
		return set_scalar(client, arg, value->constvalue, value->constisnull,
						  arguments->words + arg->arg);

	initStringInfo(&array);
	if (arg->kind == ARG_ZONE
			? value->constisnull ||
				  !zone_write(&array, (const text *) DatumGetPointer(value->constvalue))
			: !arrays_write(&array, arg, value->constvalue, value->constisnull))
		return false;
	*client_add_one(client, ProtoArgAppend) = (ProtoArgAppend){arguments->stage, arg->arg, false};
	client_add_string(client, array.data, array.len);
	client_post(client, PROTO_ARG_APPEND);
	return true;
}

static ProtoStatus
evaluate_arguments(Arguments *arguments, const ArgSpec *args, int count)
{
	arguments->lookups = palloc0(count * sizeof(Lookup *));
	for (int i = 0; i < count; i++)
	{
		if (args[i].kind >= ARG_LOOKUP && args[i].kind <= ARG_RANKS)
			arguments->lookups[i] = lookup_create(arguments->client, arguments->evaluator,
												  arguments->spec, arguments->stage, &args[i]);
		else if (args[i].kind != ARG_STRINGS && !evaluate_argument(arguments, &args[i]))
			return PROTO_ARITHMETIC;
	}
	return PROTO_OK;
}

ProtoStatus
arguments_prepare(Arguments *arguments)
{
	SpecArray array = spec_stage(arguments->spec, arguments->stage)->args;
	const ArgSpec *args = spec_items(arguments->spec, array, ArgSpec);
	MemoryContext previous = MemoryContextSwitchTo(arguments->context);
	ProtoStatus status;

	if (arguments->lookups == NULL)
		arguments->evaluation = evaluate_arguments(arguments, args, array.count);
	status = arguments->evaluation;

	/* In this order, a table that adds to a dictionary comes before any that is made from that. */
	for (int i = 0; status == PROTO_OK && i < array.count; i++)
	{
		if (args[i].kind == ARG_LOOKUP || args[i].kind == ARG_RECODE)
			status = lookup_extend(arguments->lookups[i], arguments->counts);
		else if (args[i].kind == ARG_STRINGS)
		{
			*client_add_one(arguments->client, ProtoArgStrings) =
				(ProtoArgStrings){arguments->stage, args[i].arg, args[i].dictionary};
			client_post(arguments->client, PROTO_ARG_STRINGS);
		}
	}

	/* Ranks come last, as a table of them serves two operands, which both add to its dictionary. */
	for (int i = 0; status == PROTO_OK && i < array.count; i++)
		if (args[i].kind == ARG_RANKS)
			status = lookup_rank(arguments->lookups[i]);
	MemoryContextSwitchTo(previous);
	return status;
}

bool
arguments_settle(Arguments *arguments)
{
	SpecArray array = spec_stage(arguments->spec, arguments->stage)->args;
	const ArgSpec *args = spec_items(arguments->spec, array, ArgSpec);

	for (int i = 0; i < array.count; i++)
		if (args[i].kind >= ARG_LOOKUP)
			return false;
	return arguments_prepare(arguments) == PROTO_OK;
}

void
arguments_add_words(const Arguments *arguments)
{
	client_add_bytes(arguments->client, arguments->words,
					 spec_stage(arguments->spec, arguments->stage)->layout.nargs * sizeof(int64));
}
