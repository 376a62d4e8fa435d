/*
 * ordering.h
 *	  A query level's ORDER BY, DISTINCT ON, LIMIT and OFFSET, as the device does them.
 */
#ifndef GPUJOIN_ORDERING_H
#define GPUJOIN_ORDERING_H

#include "plan/pipeline.h"

/*
 * For the top of a plan.  Returns NULL if the device can do none of it, or that would not pay.  It
 * always pays if "is_rival_sorted", since that path has no Sort above it.
 */
extern Ordering *ordering_find(const Pipeline *top, bool is_rival_sorted);

/* The planner tries min() and max() as ORDER BY ... LIMIT 1, in case an index has that order. */
extern bool ordering_stands_for_min_max(const PlannerInfo *root);

/*
 * Likewise for a level without ORDER BY or without LIMIT, whose rows are to keep the order that
 * "place" numbers.
 */
extern Ordering *ordering_by_place(const Pipeline *top, SortKey *place);

/* Does the level return only some of the rows that its pipeline makes? */
extern bool ordering_drops_rows(const PlannerInfo *root);

/* For such a level, which another reads on the device.  Returns NULL after a refusal. */
extern const Ordering *ordering_of_level(const Select *select, int width);

/* Do the rows of a level's top pipeline go straight to its ORDER BY and LIMIT? */
extern bool ordering_keeps_rows(const Pipeline *top);

/* Returns how many rows a node will return, if offset.c has it skip those that it may. */
static inline double
ordering_returned_rows(const Ordering *ordering)
{
	return ordering->rows - (ordering->may_skip_offset ? ordering->offset_rows : 0);
}

/* What it costs to sort so many rows by a list of SortKeys. */
extern Cost ordering_sort_cost(PlannerInfo *root, const List *keys, double rows);

#endif
