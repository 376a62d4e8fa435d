/*
 * resident.c
 *	  The tables that have resident rows.
 */
#include "service/store/resident.h"

#include <errno.h>
#include <sys/stat.h>

#include "service/base/message.h"

static LIST_HEAD(, ResidentTable) tables = LIST_HEAD_INITIALIZER(tables);

/* Returns the bytes that were resident.  Frees the table too, unless it is being scanned. */
static uint64_t
empty_table(ResidentTable *table)
{
	uint64_t before = resident_bytes(TIER_DEVICE) + resident_bytes(TIER_HOST);

	resident_table_clear(table);
	if (table->scans == 0)
	{
		LIST_REMOVE(table, link);
		resident_table_free(table);
	}
	return before - resident_bytes(TIER_DEVICE) - resident_bytes(TIER_HOST);
}

static bool
same_relation(ProtoRelation a, ProtoRelation b)
{
	return a.database == b.database && a.relation == b.relation;
}

static ResidentTable *
find_table(ProtoRelation relation, Bytes path)
{
	ResidentTable *table;

	LIST_FOREACH(table, &tables, link)
	{
		if (same_relation(table->relation, relation) &&
			bytes_equal(buffer_bytes(&table->path), path))
			break;
	}
	return table;
}

ResidentTable *
resident_open_table(ProtoRelation relation, Bytes path, uint32_t nsegments)
{
	ResidentTable *table = find_table(relation, path);

	if (table == NULL)
	{
		table = base_zalloc(sizeof(ResidentTable));
		table->relation = relation;
		buffer_printf(&table->path, "%.*s", (int) path.length, path.data);
		LIST_INSERT_HEAD(&tables, table, link);
	}

	/* With no other scan about, fewer segments than before can only mean a truncation. */
	for (uint32_t number = nsegments; table->scans == 0 && number < resident_count_segments(table);
		 number++)
		resident_drop_segment(table, number);
	buffer_pad(&table->segments, nsegments * sizeof(Segment));
	return resident_retain_table(table);
}

ResidentTable *
resident_retain_table(ResidentTable *table)
{
	table->scans++;
	return table;
}

void
resident_close_table(ResidentTable *table)
{
	Assert(table->scans > 0);
	table->scans--;
}

ResidentTable *
resident_first_table(void)
{
	return LIST_FIRST(&tables);
}

/*
 * Whatever drops, truncates or rewrites a table, on a primary or a standby,
 * ends by emptying or removing its file.  Watching for that needs no hook.
 */
uint64_t
resident_evict_dropped(void)
{
	uint64_t freed = 0;
	Buffer paths = {0};
	ResidentTable *table;
	Bytes path;

	pthread_mutex_lock(&resident_lock);
	LIST_FOREACH(table, &tables, link)
	{
		message_add_string(&paths, (Bytes){table->path.data, table->path.length + 1});
	}
	pthread_mutex_unlock(&resident_lock);

	/* The lock is not held here, so that a slow file system does not hold up queries. */
	for (Bytes rest = buffer_bytes(&paths); message_take_string(&rest, &path);)
	{
		struct stat status;

		if (stat(path.data, &status) == 0 ? status.st_size > 0 : errno != ENOENT)
			continue;
		pthread_mutex_lock(&resident_lock);
		LIST_FOREACH(table, &tables, link)
		{
			if (strcmp(table->path.data, path.data) == 0)
				break;
		}
		if (table != NULL)
			freed += empty_table(table);
		pthread_mutex_unlock(&resident_lock);
	}
	buffer_free(&paths);
	return freed;
}

uint64_t
resident_evict(ProtoRelation relation)
{
	uint64_t freed = 0;
	ResidentTable *next;

	pthread_mutex_lock(&resident_lock);
	for (ResidentTable *table = LIST_FIRST(&tables); table != NULL; table = next)
	{
		next = LIST_NEXT(table, link);
		if (same_relation(table->relation, relation))
			freed += empty_table(table);
	}
	pthread_mutex_unlock(&resident_lock);
	return freed;
}

static bool
describe_fragment(const Fragment *fragment, uint32_t slot, ProtoResident *entry)
{
	if (fragment == NULL || extent_column(&fragment->extent, slot) == NULL)
		return false;
	entry->rows += fragment->extent.nrows;
	entry->live_rows += fragment_live_rows(fragment);
	return true;
}

static void
describe_column(const ResidentTable *table, uint32_t slot, ProtoResident *entry)
{
	const ResidentColumn *column = resident_column(table, slot);

	*entry = (ProtoResident){.relation = table->relation.relation,
							 .attnum = column->attnum,
							 .bytes = column->bytes[TIER_DEVICE],
							 .host_bytes = column->bytes[TIER_HOST],
							 .last_use = column->last_use_shown};
	for (uint32_t number = 0; number < resident_count_segments(table); number++)
		if (describe_fragment(resident_segment(table, number)->body, slot, entry))
			entry->pages += resident_segment(table, number)->npages;
	for (uint32_t i = 0; i < resident_count_tails(table); i++)
		describe_fragment(resident_tail(table, i), slot, entry);
}

void
resident_list(uint32_t database, Buffer *message)
{
	const ResidentTable *table;

	pthread_mutex_lock(&resident_lock);
	LIST_FOREACH(table, &tables, link)
	{
		for (uint32_t slot = 0;
			 table->relation.database == database && slot < resident_count_slots(table); slot++)
			if (resident_has_parts(resident_column(table, slot)))
				describe_column(table, slot, message_add_one(message, ProtoResident));
	}
	pthread_mutex_unlock(&resident_lock);
}

void
resident_list_recipes(ProtoRelation relation, Bytes path, Buffer *message)
{
	size_t start = message->length;
	ProtoRecipes recipes = {0};
	const ResidentTable *table;

	message_add_one(message, ProtoRecipes);
	pthread_mutex_lock(&resident_lock);
	table = find_table(relation, path);
	recipes.is_resident = table != NULL && resident_snapshots_in_use(table) != 0;
	for (uint32_t slot = 0; recipes.is_resident && slot < resident_count_slots(table); slot++)
	{
		ResidentColumn *column = resident_column(table, slot);

		column->is_listed = resident_has_parts(column);
		if (!column->is_listed)
			continue;
		message_add_string(message, buffer_bytes(&column->recipe));
		message_add_string(message, column->dictionary != NULL ? dictionary_name(column->dictionary)
															   : (Bytes){0});
		recipes.ncolumns++;
	}
	pthread_mutex_unlock(&resident_lock);
	memcpy(message->data + start, &recipes, sizeof(recipes));
}
