/*
 * recall.c
 *	  The names by which the service finds the look-up tables of earlier queries.
 *
 * A table's function is named by its Derivation, which says all that its values depend on.  A table
 * of text holds codes, so the dictionary of those must outlive the query too.  It does if nothing
 * but such tables adds to it, and is then named by their functions and the dictionaries they read.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "exec/recall.h"
#include "source/coder.h"

/* A name repeats those of all the dictionaries that it is made from. */
#define MAX_NAME_BYTES 16384

typedef struct Naming
{
	const QuerySpec *spec;
	ParamListInfo params;
	StringInfoData name;
} Naming;

static bool write_dictionary(Naming *naming, int dictionary);

static void
write_number(Naming *naming, uint32 number)
{
	appendBinaryStringInfo(&naming->name, (const char *) &number, sizeof(number));
}

/* These functions return false for a thing that has no name. */
static bool
write_function(Naming *naming, const ArgSpec *arg)
{
	Derivation function = {0};

	if (arg->function.count > 0)
		function = *spec_items(naming->spec, arg->function, Derivation);
	else if (arg->kind != ARG_RECODE)
		return false;
	write_number(naming, arg->type);
	if (!derivation_bind(&function, naming->params))
		return false;
	write_number(naming, function.length);
	appendBinaryStringInfo(&naming->name, function.steps, function.length);
	return true;
}

static bool
write_tables_of_stage(Naming *naming, const StageSpec *stage, int dictionary)
{
	const ColumnSpec *columns = spec_items(naming->spec, stage->source.columns, ColumnSpec);
	const ArgSpec *args = spec_items(naming->spec, stage->args, ArgSpec);

	for (int i = 0; i < stage->source.columns.count; i++)
		if (columns[i].dictionary == dictionary)
			return false;
	for (int i = 0; i < stage->args.count; i++)
		if (args[i].result_dictionary == dictionary &&
			!(write_function(naming, &args[i]) && write_dictionary(naming, args[i].dictionary)))
			return false;
	return true;
}

static bool
write_dictionary(Naming *naming, int dictionary)
{
	const QuerySpec *spec = naming->spec;
	const DictionarySpec *own = &spec_items(spec, spec->dictionaries, DictionarySpec)[dictionary];
	int tables_start;

	check_stack_depth();
	coder_write_name(&naming->name, own);
	if (OidIsValid(own->relid))
		return true;
	tables_start = naming->name.len;
	for (int i = 0; i < spec->stages.count; i++)
		if (naming->name.len > MAX_NAME_BYTES ||
			!write_tables_of_stage(naming, spec_stage(spec, i), dictionary))
			return false;

	/* No table's type is 0, so this tells where they end. */
	write_number(naming, InvalidOid);
	return naming->name.len > tables_start + (int) sizeof(uint32);
}

static void
add_name(Client *client, Naming *naming, bool exists)
{
	client_add_string(client, naming->name.data, exists ? naming->name.len : 0);
	pfree(naming->name.data);
}

void
recall_add_dictionary(Client *client, const QuerySpec *spec, ParamListInfo params, int dictionary)
{
	Naming naming = {spec, params, {0}};

	initStringInfo(&naming.name);
	add_name(client, &naming, write_dictionary(&naming, dictionary));
}

void
recall_add_function(Client *client, const QuerySpec *spec, ParamListInfo params, const ArgSpec *arg)
{
	Naming naming = {spec, params, {0}};

	initStringInfo(&naming.name);
	add_name(client, &naming, write_function(&naming, arg));
}
