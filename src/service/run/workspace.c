/*
 * workspace.c
 *	  What a connection needs to launch kernels and to read their reports.
 */
#include "service/run/workspace.h"

/* The report is all of GjControl but the flag for cancelling, which another thread writes. */
#define REPORTED(control) ((char *) (control) + offsetof(GjControl, status))
#define REPORTED_BYTES (sizeof(GjControl) - offsetof(GjControl, status))

bool
workspace_prepare(Workspace *workspace, Program *program, const char *kernel, uint32_t threads,
				  DeviceLaunch *launch)
{
	uint64_t start = base_clock_ns();
	bool ok = program_prepare(program, &workspace->cancelled, kernel, threads, launch);

	workspace->summary.compile_ns += base_clock_ns() - start;
	workspace->summary.compiles += program_claim_compile(program);
	return ok;
}

uint64_t
workspace_clock_ns(const Workspace *workspace)
{
	return base_clock_ns() - workspace->summary.compile_ns;
}

void
workspace_reset_report(const Workspace *workspace)
{
	device->zero(REPORTED(workspace->control.address), REPORTED_BYTES);
}

bool
workspace_await_report(const Workspace *workspace)
{
	device->download(REPORTED(workspace->report), REPORTED(workspace->control.address),
					 REPORTED_BYTES);
	if (!device->wait())
		return false;

	/* A kernel that was told to stop reports nothing of it, but its output is incomplete. */
	return !workspace->cancelled ||
		   base_fail(workspace->timed_out ? "a kernel ran for too long" : "cancelled");
}

void
workspace_launch(const DeviceLaunch *launch, uint64_t items, const void *params, uint32_t arg)
{
	DeviceLaunch sized = *launch;

	sized.blocks = (uint32_t) MIN(launch->blocks, MAX(howmany(items, launch->threads), 1));
	device->launch(&sized, params, arg);
}

bool
workspace_run_primitive(DevicePrimitive *primitive)
{
	Memory working;

	device->run_primitive(primitive);
	if (!memory_allocate(&working, MAX(primitive->working_bytes, 1)))
		return false;
	primitive->working = working.address;
	device->run_primitive(primitive);
	memory_release(&working);
	return true;
}
