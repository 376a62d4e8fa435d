/*
 * workspace.h
 *	  What a connection needs to launch kernels and to read their reports.
 */
#ifndef GPUJOIN_SERVICE_WORKSPACE_H
#define GPUJOIN_SERVICE_WORKSPACE_H

#include "service/compile/program.h"
#include "service/store/memory.h"

/* A connection keeps its workspace from one query to the next. */
typedef struct Workspace
{
	char *staging;			  /* PROTO_STAGING_BYTES, shared with the backend */
	GjControl *report;		  /* the host's copy of "control", behind the staging buffer */
	Memory control;			  /* the GjControl that kernels poll and report in */
	_Atomic bool cancelled;	  /* set by another thread, and never cleared */
	_Atomic bool timed_out;	  /* the cause of that was a launch that took too long */
	ProtoQueryReport summary; /* of the current query */
} Workspace;

/* Like program_prepare(), and adds the wait for the compiler to workspace->summary. */
extern bool workspace_prepare(Workspace *workspace, Program *program, const char *kernel,
							  uint32_t threads, DeviceLaunch *launch);

/* A clock that stands still while the query waits for the compiler. */
extern uint64_t workspace_clock_ns(const Workspace *workspace);

/* Launches go between these two calls.  workspace->report then has what they reported. */
extern void workspace_reset_report(const Workspace *workspace);
extern bool workspace_await_report(const Workspace *workspace);

/* Launches a kernel that strides over "items", with no more blocks than those need. */
extern void workspace_launch(const DeviceLaunch *launch, uint64_t items, const void *params,
							 uint32_t arg);

/* Runs one of the device's primitives, in working memory that it allocates.  False without room. */
extern bool workspace_run_primitive(DevicePrimitive *primitive);

#endif
