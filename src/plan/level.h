/*
 * level.h
 *	  Recording query levels, so that the level above can take them in whole.
 */
#ifndef GPUJOIN_LEVEL_H
#define GPUJOIN_LEVEL_H

#include "plan/join.h"

/*
 * Records the levels that this one reads.  It must be called before any of its pipelines is
 * made.
 */
extern void level_prepare(PlannerInfo *root);

/* Returns NULL if the device cannot compute the level, whose paths must be complete. */
extern const Subquery *level_record(PlannerInfo *root);

/* Returns the best pipeline for a prepared level's FROM clause and groups, or NULL. */
extern const Pipeline *level_pipeline(PlannerInfo *root);

/* Returns the pipeline for a level's windows, or NULL.  All below them must have been planned. */
extern const Pipeline *level_windows(PlannerInfo *root);

/* Keeps a join of a level that is too small for the device, in case the level above is not. */
extern void level_defer_join(PlannerInfo *root, const JoinCandidate *candidate);

#endif
