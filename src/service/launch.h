/*
 * launch.h
 *	  One launch of a stage's kernel, with the child kernels behind it.
 */
#ifndef GPUJOIN_SERVICE_LAUNCH_H
#define GPUJOIN_SERVICE_LAUNCH_H

#include "query.h"

typedef struct Launch
{
	GjStage params;
	uint32_t arg;
	DeviceLaunch kernel;
	DeviceLaunch dispatchers[GJ_MAX_JOINS]; /* of the joins that have a queue */
	DeviceLaunch children[GJ_MAX_JOINS];
} Launch;

/* For the run that stage->progress describes.  Waits for the compiler. */
extern bool launch_prepare(Query *query, Stage *stage, const uint64_t *args, Launch *launch);

/* Runs the positions from "begin" to "end" into the sink, and waits for the report. */
extern bool launch_range(const Query *query, const Stage *stage, Launch *launch, uint64_t begin,
						 uint64_t end);

#endif
