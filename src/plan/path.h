/*
 * path.h
 *	  GpuPath: a pipeline, offered to the planner in place of one of its own paths.
 */
#ifndef GPUJOIN_PATH_H
#define GPUJOIN_PATH_H

#include "nodes/extensible.h"

#include "plan/pipeline.h"

#define GPU_PATH_NAME "GpuPath"

typedef struct GpuPath
{
	CustomPath custom;
	const Pipeline *pipeline;
	Ordering *ordering;	 /* or NULL */
	bool device_ctes;	 /* the device computes WITH queries, and the scalar subqueries on them */
	bool copies_ctes;	 /* other nodes read some of those too, and have rows of their own */
	bool is_whole_level; /* it has all the joins and conditions of its query level */
	List *outputs;		 /* the scan tuple */
	List *computed_outputs; /* IrExpr: its last columns, if those are not columns of relations */
	List *inputs;			/* InputPipeline, in the order of pipeline_flatten() */
	List *input_paths;
	Path *native;	  /* PostgreSQL's cheapest way to all of the rows */
	Path *fallback;	  /* the way that PostgreSQL would take, for the query's order and LIMIT */
	Path *fast_start; /* or NULL; see rival_find_fast_start() */
	double presorted_share; /* unless 0, that has the top rows first, and this share is needed */

	/* Private to nesting.c. */
	bool encloses_plans;
	bool is_nested;	  /* it is being planned within another path's input */
	CustomPath saved; /* "custom", while that is rewritten */
} GpuPath;

static inline bool
path_is_gpu(const Path *path)
{
	return IsA(path, CustomPath) &&
		   strcmp(((const CustomPath *) path)->methods->CustomName, GPU_PATH_NAME) == 0;
}

#endif
