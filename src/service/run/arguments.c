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

/*
 * An argument's last bytes wait for a launch, up to this many.  That saves waiting for their copy,
 * and a stage whose table another query has built never launches.
 */
#define MAX_UNSENT_BYTES ((size_t) 64 << 10)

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
		buffer_free(&arguments->items[i].unsent);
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
	arguments->items[number].unsent.length = 0;
	arguments->items[number].contents.length = 0;
}

/* The bytes are the argument's last. */
static bool
upload_end(Argument *argument, Bytes bytes)
{
	size_t start = argument->length - bytes.length;

	if (bytes.length == 0)
		return true;
	if (argument->length > argument->memory.bytes &&
		!memory_grow(&argument->memory, argument->length + start, start))
		return false;
	device->upload((char *) argument->memory.address + start, bytes.data, bytes.length);
	return true;
}

/* The caller must wait for the device before it appends more. */
static bool
upload_unsent(Argument *argument)
{
	Bytes unsent = buffer_bytes(&argument->unsent);

	argument->unsent.length = 0;
	return upload_end(argument, unsent);
}

bool
arguments_append(Arguments *arguments, uint32_t number, Bytes bytes)
{
	Argument *argument = &arguments->items[number];
	bool stays_unsent = argument->unsent.length + bytes.length <= MAX_UNSENT_BYTES;

	if (!stays_unsent && !upload_unsent(argument))
		return false;
	if (argument->kept != NULL)
		kept_lookup_extend(argument->kept, argument->length, bytes);
	keep_contents(arguments, argument, bytes);
	argument->length += bytes.length;
	if (stays_unsent)
		buffer_append(&argument->unsent, bytes.data, bytes.length);

	/* The copy must end before the next request overwrites these bytes. */
	return stays_unsent || (upload_end(argument, bytes) && device->wait());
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
	Argument *items = arguments->items;
	uint32_t count = arguments->count;
	gj_u64 *words;
	bool ok;

	for (uint32_t i = 0; i < count; i++)
		if (!upload_unsent(&items[i]))
			return false;

	words = count <= GJ_INLINE_ARGS ? params->args : base_zalloc(count * sizeof(gj_u64));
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
