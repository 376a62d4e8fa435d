/*
 * extent.h
 *	  The unit of stored rows: their columns, each with its encoding, range and place.
 *
 * Whatever a loader sends in one task becomes an extent, whether the rows then stay
 * resident or are streamed for one query.  Its owner decides what the
 * slots mean: a resident table numbers its columns, and so does a scan.
 *
 * Columns are loaded and evicted one by one, so extents share them by counted
 * references.  The counts of a column that another thread can reach are protected
 * by resident_lock.
 */
#ifndef GPUJOIN_SERVICE_EXTENT_H
#define GPUJOIN_SERVICE_EXTENT_H

#include "protocol/protocol.h"
#include "service/store/heat.h"
#include "service/store/memory.h"

typedef enum Tier
{
	TIER_DEVICE,
	TIER_HOST, /* a run copies what it reads from there, or reads it in place */
	NTIERS
} Tier;

/* One column of an extent's rows.  Only its heat changes once it has been filled. */
typedef struct ExtentColumn
{
	int references;
	uint64_t serial;   /* no column with other contents has had it */
	GjColumn encoding; /* how kernels decode the values; its cells are in "memory" */
	ValueRange range;
	Tier tier;
	Memory memory;
	Heat heat;
} ExtentColumn;

/* An empty one is all zeros. */
typedef struct Extent
{
	uint32_t nrows;
	Buffer columns; /* by slot, a reference to an ExtentColumn, or NULL */
} Extent;

/* Returns a column without memory or references. */
extern ExtentColumn *extent_create_column(void);

/*
 * Returns a column of that form, without references, to be filled.  NULL if the tier has no room.
 * Only on the device is anything evicted for it; see memory_allocate_sparing().
 */
extern ExtentColumn *extent_allocate_column(const ColumnForm *form, Tier tier,
											uint64_t spare_since_ns);

/* Fills a part of such a column.  On the device that is done once the thread's stream is. */
extern void extent_fill_column(const ExtentColumn *column, size_t offset, Bytes contents);

/*
 * Each returns a copy in the other tier, without references; or NULL.  No column is evicted.
 * The caller of the first holds resident_lock, and that of the second must not.
 */
extern ExtentColumn *extent_copy_to_host(const ExtentColumn *column);
extern ExtentColumn *extent_copy_to_device(const ExtentColumn *column);

/* Puts another extent's column in a slot, or with NULL empties the slot. */
extern void extent_set_column(Extent *extent, uint32_t slot, ExtentColumn *column);

/* Lets go of all columns. */
extern void extent_clear(Extent *extent);

/* Frees the column if that was its last reference.  "column" may be NULL. */
extern void extent_release_column(ExtentColumn *column);

/* The memory of its columns on the device. */
extern uint64_t extent_bytes(const Extent *extent);
extern bool extent_is_on_device(const Extent *extent);

static inline uint32_t
extent_count_slots(const Extent *extent)
{
	return (uint32_t) buffer_count(&extent->columns, ExtentColumn *);
}

/* NULL if the extent lacks it. */
static inline ExtentColumn *
extent_column(const Extent *extent, uint32_t slot)
{
	return slot < extent_count_slots(extent) ? buffer_items(&extent->columns, ExtentColumn *)[slot]
											 : NULL;
}

#endif
