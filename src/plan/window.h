/*
 * window.h
 *	  Ending a pipeline in its query level's windows.
 */
#ifndef GPUJOIN_PLAN_WINDOW_H
#define GPUJOIN_PLAN_WINDOW_H

#include "plan/path.h"

/*
 * "input" has the level's rows or groups.  Returns NULL if the device cannot compute the
 * windows.
 */
extern const Pipeline *window_over(const Pipeline *input);

/* Likewise for the windows that the percentiles and lists of those rows' groups need. */
extern const Pipeline *window_below_groups(const Pipeline *input, const Windowing *windowing);

/* Sets the scan tuple of a node that returns "target".  False if the device cannot supply it. */
extern bool window_find_outputs(const WindowPipeline *pipeline, List *target, GpuPath *offer);

/* Returns how such a node sorts its rows, or NULL. */
extern Ordering *window_find_ordering(const WindowPipeline *pipeline);

/* Returns the expression with a plain call in place of each window function, for EXPLAIN. */
extern Node *window_as_shown(Node *expr);

/* Does so to the scan tuples of those nodes, once the planner has set all references to them. */
extern void window_finish_nodes(const List *nodes);

#endif
