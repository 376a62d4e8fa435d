/*
 * arguments.c
 *	  The arguments of a stage's kernel.
 *
 * An argument is a 64-bit word.  Most come with each PROTO_RUN.  An array, a look-up
 * table or a dictionary is copied to the device first, and the word is its address.
 */
#include "service/run/arguments.h"

#include "service/device/device.h"

/* The most host memory for the copies of a stage's arguments. */
#define MAX_KEPT_BYTES ((size_t) 1 << 20)

Arguments
arguments_create(uint32_t count, bool keeps_contents)
{
	return (Arguments){.count = count,
					   .items = base_zalloc(count * sizeof(Argument)),
					   .keeps_contents = keeps_contents};
}

void
arguments_free(Arguments *arguments)
{
	for (uint32_t i = 0; i < arguments->count; i++)
	{
		memory_release(&arguments->items[i].memory);
		dictionary_release_mirror(arguments->items[i].mirror);
		kept_lookup_release(arguments->items[i].kept);
		buffer_free(&arguments->items[i].contents);
	}
	free(arguments->items);
	memory_release(&arguments->overflow);
}

/* No bytes tell of a dictionary that is private to the query, and so has no name. */
static void
keep_contents(Arguments *arguments, Argument *argument, Bytes bytes)
{
	arguments->kept_bytes += bytes.length;
	arguments->keeps_contents &= bytes.length > 0 && arguments->kept_bytes <= MAX_KEPT_BYTES;
	if (arguments->keeps_contents)
		buffer_append(&argument->contents, bytes.data, bytes.length);
}

void
arguments_clear(Arguments *arguments, uint32_t number)
{
	arguments->items[number].length = 0;
	arguments->items[number].contents.length = 0;
}

bool
arguments_append(Arguments *arguments, uint32_t number, Bytes bytes)
{
	Argument *argument = &arguments->items[number];
	size_t length = argument->length + bytes.length;

	if (length > argument->memory.bytes &&
		!memory_grow(&argument->memory, length + argument->length, argument->length))
		return false;
	device->upload((char *) argument->memory.address + argument->length, bytes.data, bytes.length);
	if (argument->kept != NULL)
		kept_lookup_extend(argument->kept, argument->length, bytes);
	argument->length = length;
	keep_contents(arguments, argument, bytes);

	/* The copy must end before the next request overwrites these bytes. */
	return device->wait();
}

bool
arguments_recall(Arguments *arguments, uint32_t number, KeptLookup *kept, uint32_t entry_bytes,
				 uint32_t *entries)
{
	Bytes known = kept_lookup_lock(kept);
	bool ok = known.length == 0 || arguments_append(arguments, number, known);

	kept_lookup_unlock(kept);
	arguments->items[number].kept = kept;
	*entries = (uint32_t) (known.length / entry_bytes);
	return ok;
}

bool
arguments_set_strings(Arguments *arguments, uint32_t number, Dictionary *dictionary)
{
	Argument *argument = &arguments->items[number];

	Assert(number + 1 < arguments->count);
	if (argument->mirror == NULL)
		keep_contents(arguments, argument, dictionary_name(dictionary));
	dictionary_release_mirror(argument->mirror);
	argument->mirror = dictionary_mirror(dictionary);
	return argument->mirror != NULL;
}

bool
arguments_bind(Arguments *arguments, const uint64_t *sent, GjStage *params)
{
	const Argument *items = arguments->items;
	uint32_t count = arguments->count;
	gj_u64 *words = count <= GJ_INLINE_ARGS ? params->args : base_zalloc(count * sizeof(gj_u64));
	bool ok;

	for (uint32_t i = 0; i < count; i++)
		words[i] = items[i].length > 0 ? (uintptr_t) items[i].memory.address : sent[i];
	for (uint32_t i = 0; i < count; i++)
		if (items[i].mirror != NULL)
		{
			words[i] = (uintptr_t) items[i].mirror->offsets.address;
			words[i + 1] = (uintptr_t) items[i].mirror->strings.address;
		}
	if (words == params->args)
		return true;

	memcpy(params->args, words, sizeof(params->args));
	ok = memory_upload(&arguments->overflow, (Bytes){(char *) (words + GJ_INLINE_ARGS),
													 (count - GJ_INLINE_ARGS) * sizeof(gj_u64)});
	ok = ok && device->wait();
	params->more_args = arguments->overflow.address;
	free(words);
	return ok;
}
