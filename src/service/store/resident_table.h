/*
 * resident_table.h
 *	  One table's encoded rows, which stay on the device or in the host tier for every backend.
 *
 * A table is divided into segments of PROTO_SEGMENT_PAGES heap pages.  The rows of a
 * resident segment are those of its body, which was loaded from its pages, and those
 * in the table's tails that have an address on its pages.  Tails are added by
 * refreshes, and each has rows of many segments.  An address has at most one row
 * that is not dead, and in a segment that is not resident it has none.
 *
 * A segment also has the set of snapshots under which its rows and columns were read.
 * An address is up to date for a query if the query's snapshot and all of those agree
 * about every transaction that wrote to it.  Backends work that out from the change
 * log; see docs/residency.md.
 *
 * One lock protects all of this, and the scans too.  Callers hold it.
 */
#ifndef GPUJOIN_SERVICE_RESIDENT_TABLE_H
#define GPUJOIN_SERVICE_RESIDENT_TABLE_H

#include <pthread.h>

#include "service/store/dictionary.h"
#include "service/store/fragment.h"

/* A bit for each of a table's snapshots. */
typedef uint64_t SnapshotSet;

typedef LIST_HEAD(TailLinks, TailLink) TailLinks;

typedef struct Segment
{
	Fragment *body;		   /* NULL if the segment is not resident */
	SnapshotSet snapshots; /* empty if it is not */
	uint32_t npages;	   /* that the last scan found */
	uint32_t tail_rows;	   /* that are not dead */
	bool is_loading;	   /* some scan's loader is decoding its pages */

	/*
	 * By page, the ranges that tails have on it; NULL until there is one.  A tail that has
	 * left the table stays on these lists while a scan still reads it.
	 */
	TailLinks *tails;
} Segment;

/*
 * Where the search for a column's coldest segment in a tier left off, so that evicting all of them
 * takes one walk for each heat that occurs.  A new part in that tier starts it afresh.
 */
typedef struct PartSearch
{
	Heat least;	  /* no segment is colder */
	uint32_t end; /* and those from this number on are hotter; 0 if nothing is known */
} PartSearch;

/* A column of a table, over all its fragments.  A slot with no scans and no bytes is free. */
typedef struct ResidentColumn
{
	Buffer identity; /* the backend's description of its contents */
	Buffer recipe;	 /* from which a refresher can decode more of it */
	bool is_listed;	 /* a refresher was given the recipe when it last asked */
	int32_t attnum;
	Dictionary *dictionary;
	int scans;
	uint64_t bytes[NTIERS];
	PartSearch searches[NTIERS];
	Heat heat;				/* of the queries that have read it */
	uint64_t last_reader;	/* the last of those, by the time at which it began */
	uint64_t last_use_ns;	/* on base_clock_ns(), which never goes back */
	int64_t last_use_shown; /* in microseconds since 1970 */
} ResidentColumn;

typedef struct ResidentSnapshot
{
	Buffer contents;
	int scans; /* that will add it to segments, or take it out of them */
} ResidentSnapshot;

/* See placement_spared(). */
#define RESIDENT_LOADS 4

typedef struct ResidentTable
{
	LIST_ENTRY(ResidentTable) link;
	int scans;
	ProtoRelation relation;
	Buffer path;		/* of its first file, which also tells one rewrite of it from the next */
	Buffer columns;		/* ResidentColumn, by slot */
	Buffer segments;	/* Segment */
	Buffer tails;		/* Fragment *, the oldest first */
	uint64_t refreshes; /* so far */
	uint64_t loads_ns[RESIDENT_LOADS]; /* when queries last began to load it, the latest first */
	ResidentSnapshot snapshots[PROTO_MAX_SNAPSHOTS];
} ResidentTable;

extern pthread_mutex_t resident_lock;

/* The memory of all tables.  This needs no lock. */
extern uint64_t resident_bytes(Tier tier);

/* Counts the reads that have added to any column's heat.  This needs no lock either. */
extern uint64_t resident_reads(void);

/* Drops all of a table's rows. */
extern void resident_table_clear(ResidentTable *table);
extern void resident_table_free(ResidentTable *table);

/* Returns the column's slot.  The column is pinned, safe from eviction, until it is closed. */
extern uint32_t resident_open_column(ResidentTable *table, Bytes identity, Bytes recipe,
									 int32_t attnum, Dictionary *dictionary);
extern void resident_close_column(ResidentTable *table, uint32_t slot);

/* Notes that a query uses the column, which puts off its eviction. */
extern void resident_touch_column(ResidentTable *table, uint32_t slot);

/* Adds a read to the column's heat.  False if that query's has been added already. */
extern bool resident_heat_column(ResidentTable *table, uint32_t slot, uint64_t query_begun_ns);

/* Makes a column that is new count as used before all others. */
extern void resident_rank_last(ResidentTable *table, uint32_t slot);

/* Gives a resident fragment a column, or with NULL takes it away. */
extern void resident_put_column(ResidentTable *table, Fragment *fragment, uint32_t slot,
								ExtentColumn *data);

/* Like resident_put_column() with NULL, but a segment ends with its last column. */
extern void resident_drop_column(ResidentTable *table, Fragment *fragment, uint32_t slot);

/* Gives a resident fragment a mask, which also covers the first "count" of its unmasked rows. */
extern void resident_put_mask(Fragment *fragment, ExtentColumn *mask, uint32_t count);

/*
 * Returns the set of just that snapshot, pinned; or an empty set if the table has too
 * many.  Some places are kept for refreshes, which make all the others free again.
 */
extern SnapshotSet resident_add_snapshot(ResidentTable *table, Bytes contents, bool refreshes);

/* Adds 1 or -1 to the pins that keep the places of these snapshots from being used again. */
extern void resident_pin_snapshots(ResidentTable *table, SnapshotSet set, int change);
extern SnapshotSet resident_snapshots_in_use(const ResidentTable *table);

/* These take a reference to the fragment, which has no columns yet. */
extern void resident_add_segment(ResidentTable *table, uint32_t number, Fragment *body,
								 SnapshotSet snapshots);
extern void resident_add_tail(ResidentTable *table, Fragment *tail);

/* Drops a segment's body, if it has one, and its rows in tails. */
extern void resident_drop_segment(ResidentTable *table, uint32_t number);

/* Marks the rows at those addresses as dead.  Their segment must be resident. */
extern void resident_kill(ResidentTable *table, ProtoTids tids);

/* Drops the tails whose rows are all dead. */
extern void resident_drop_dead_tails(ResidentTable *table);

/* Returns the first of the tails' ranges on a page, or NULL.  LIST_NEXT() leads to the others. */
extern TailLink *resident_tail_links(const ResidentTable *table, uint32_t block);

static inline uint32_t
resident_link_range(const TailLink *link)
{
	return (uint32_t) (link - link->tail->links);
}

static inline uint32_t
resident_count_slots(const ResidentTable *table)
{
	return (uint32_t) buffer_count(&table->columns, ResidentColumn);
}

static inline ResidentColumn *
resident_column(const ResidentTable *table, uint32_t slot)
{
	return &buffer_items(&table->columns, ResidentColumn)[slot];
}

static inline uint32_t
resident_count_segments(const ResidentTable *table)
{
	return (uint32_t) buffer_count(&table->segments, Segment);
}

static inline Segment *
resident_segment(const ResidentTable *table, uint32_t number)
{
	return &buffer_items(&table->segments, Segment)[number];
}

static inline uint32_t
resident_count_tails(const ResidentTable *table)
{
	return (uint32_t) buffer_count(&table->tails, Fragment *);
}

static inline Fragment *
resident_tail(const ResidentTable *table, uint32_t index)
{
	return buffer_items(&table->tails, Fragment *)[index];
}

static inline uint32_t
resident_count_fragments(const ResidentTable *table)
{
	return resident_count_segments(table) + resident_count_tails(table);
}

/* The segments' bodies come first, and may be NULL.  The tails follow. */
static inline Fragment *
resident_fragment(const ResidentTable *table, uint32_t index)
{
	return index < resident_count_segments(table)
			   ? resident_segment(table, index)->body
			   : resident_tail(table, index - resident_count_segments(table));
}

static inline bool
resident_has_parts(const ResidentColumn *column)
{
	return column->bytes[TIER_DEVICE] + column->bytes[TIER_HOST] > 0;
}

#endif
