/*
 * extent.c
 *	  The unit of stored rows: their columns, each with its encoding, range and place.
 */
#include "service/store/extent.h"

#include "service/device/device.h"
#include "service/store/host_memory.h"

static _Atomic uint64_t last_serial;

ExtentColumn *
extent_create_column(void)
{
	ExtentColumn *column = base_zalloc(sizeof(ExtentColumn));

	column->serial = ++last_serial;
	return column;
}

static ExtentColumn *
allocate(GjColumn encoding, ValueRange range, size_t bytes, Tier tier, uint64_t spare_since_ns)
{
	ExtentColumn *column;
	Memory memory;

	if (tier == TIER_HOST ? !host_memory_allocate(&memory, bytes)
						  : !memory_allocate_sparing(&memory, bytes, spare_since_ns))
		return NULL;
	column = extent_create_column();
	column->encoding = encoding;
	column->encoding.cells = memory.address;
	column->range = range;
	column->tier = tier;
	column->memory = memory;
	return column;
}

static void
free_column(ExtentColumn *column)
{
	if (column->tier == TIER_HOST)
		host_memory_release(&column->memory);
	else
		memory_release(&column->memory);
	free(column);
}

ExtentColumn *
extent_allocate_column(const ColumnForm *form, Tier tier, uint64_t spare_since_ns)
{
	ColumnLayout layout = column_layout(form);

	return allocate(layout.column, form->range, layout.bytes, tier, spare_since_ns);
}

void
extent_fill_column(const ExtentColumn *column, size_t offset, Bytes contents)
{
	char *to = (char *) column->memory.address + offset;

	if (column->tier == TIER_HOST)
		memcpy(to, contents.data, contents.length);
	else
		device->upload(to, contents.data, contents.length);
}

static ExtentColumn *
allocate_copy(const ExtentColumn *column, Tier tier)
{
	ExtentColumn *copy =
		allocate(column->encoding, column->range, column->memory.bytes, tier, MEMORY_SPARE_ALL);
	uint64_t period = heat_period();

	if (copy == NULL)
		return NULL;
	copy->serial = column->serial;
	heat_set(&copy->heat, heat_get(&column->heat, period), period);
	return copy;
}

/*
 * The thread may be in the middle of a query, whose work a wait() would wait for, and whose errors
 * it would clear.  So the copy goes by a lane, which resident_lock protects.
 */
ExtentColumn *
extent_copy_to_host(const ExtentColumn *column)
{
	static void *lane;
	ExtentColumn *copy = allocate_copy(column, TIER_HOST);
	DeviceCopy download;

	if (copy == NULL)
		return NULL;
	if (lane == NULL)
		lane = device->open_lane();
	download = (DeviceCopy){copy->memory.address, column->memory.address, column->memory.bytes};
	if (lane == NULL || !device->lane_copy(lane, &download, 1))
	{
		free_column(copy);
		return NULL;
	}
	device->await_lane(lane);
	return copy;
}

ExtentColumn *
extent_copy_to_device(const ExtentColumn *column)
{
	ExtentColumn *copy = allocate_copy(column, TIER_DEVICE);

	if (copy == NULL)
		return NULL;
	extent_fill_column(copy, 0, (Bytes){column->memory.address, column->memory.bytes});
	if (device->wait())
		return copy;
	free_column(copy);
	return NULL;
}

void
extent_set_column(Extent *extent, uint32_t slot, ExtentColumn *column)
{
	ExtentColumn *old = extent_column(extent, slot);

	if (column != NULL)
		column->references++;
	buffer_pad(&extent->columns, (slot + 1) * sizeof(ExtentColumn *));
	buffer_items(&extent->columns, ExtentColumn *)[slot] = column;
	extent_release_column(old);
}

uint64_t
extent_bytes(const Extent *extent)
{
	uint64_t bytes = 0;

	for (uint32_t slot = 0; slot < extent_count_slots(extent); slot++)
		if (extent_column(extent, slot) != NULL && extent_column(extent, slot)->tier == TIER_DEVICE)
			bytes += extent_column(extent, slot)->memory.bytes;
	return bytes;
}

bool
extent_is_on_device(const Extent *extent)
{
	for (uint32_t slot = 0; slot < extent_count_slots(extent); slot++)
		if (extent_column(extent, slot) != NULL && extent_column(extent, slot)->tier != TIER_DEVICE)
			return false;
	return true;
}

void
extent_clear(Extent *extent)
{
	for (uint32_t slot = 0; slot < extent_count_slots(extent); slot++)
		extent_release_column(extent_column(extent, slot));
	buffer_free(&extent->columns);
	extent->nrows = 0;
}

void
extent_release_column(ExtentColumn *column)
{
	if (column == NULL)
		return;
	Assert(column->references > 0);
	if (--column->references == 0)
		free_column(column);
}
