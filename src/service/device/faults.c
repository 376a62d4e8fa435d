/*
 * faults.c
 *	  Device failures on demand, for gpujoin.debug_fault.
 *
 * A wrapper around the real device counts each thread's calls, and makes the one
 * that was asked for fail.  The failure behaves as a real one does: the work is
 * left undone, no kernel runs behind it, and the next wait reports it.
 */
#include "service/device/faults.h"

static const Device *real;
static Device wrapped;

static _Thread_local uint32_t countdown;
static _Thread_local bool stream_failed;

static bool
succeeds(const char *call)
{
	if (countdown == 0 || --countdown > 0)
		return true;
	base_log("injected a fault into %s", call);
	return base_fail("a fault was injected into %s", call);
}

/* Like succeeds(), for a call whose failure only the next wait can report. */
static bool
is_queued(const char *call)
{
	bool ok = succeeds(call);

	stream_failed |= !ok;
	return ok;
}

static bool
faulty_prepare(void *module, const char *name, uint32_t threads, DeviceLaunch *launch)
{
	return succeeds("prepare") && real->prepare(module, name, threads, launch);
}

static void *
faulty_allocate(size_t bytes)
{
	return succeeds("allocate") ? real->allocate(bytes) : NULL;
}

static void
faulty_upload(void *to, const void *from, size_t bytes)
{
	if (is_queued("upload"))
		real->upload(to, from, bytes);
}

static void
faulty_download(void *to, const void *from, size_t bytes)
{
	if (is_queued("download"))
		real->download(to, from, bytes);
}

static void
faulty_copy(void *to, const void *from, size_t bytes)
{
	if (is_queued("copy"))
		real->copy(to, from, bytes);
}

static void
faulty_zero(void *memory, size_t bytes)
{
	if (is_queued("zero"))
		real->zero(memory, bytes);
}

static void
faulty_launch(const DeviceLaunch *launch, const void *params, uint32_t arg)
{
	if (is_queued("launch") && !stream_failed)
		real->launch(launch, params, arg);
}

static void
faulty_run_primitive(DevicePrimitive *primitive)
{
	if (is_queued("launch") && !stream_failed)
		real->run_primitive(primitive);
}

static bool
faulty_wait(void)
{
	bool ok = real->wait() && succeeds("wait") && !stream_failed;

	stream_failed = false;
	return ok;
}

static void *
faulty_open_lane(void)
{
	return succeeds("open_lane") ? real->open_lane() : NULL;
}

static bool
faulty_lane_copy(void *lane, const DeviceCopy *copies, size_t count)
{
	return succeeds("lane_copy") && real->lane_copy(lane, copies, count);
}

const Device *
faults_wrap(const Device *inner)
{
	real = inner;
	wrapped = *inner;
	wrapped.prepare = faulty_prepare;
	wrapped.allocate = faulty_allocate;
	wrapped.upload = faulty_upload;
	wrapped.download = faulty_download;
	wrapped.copy = faulty_copy;
	wrapped.zero = faulty_zero;
	wrapped.launch = faulty_launch;
	wrapped.run_primitive = inner->run_primitive != NULL ? faulty_run_primitive : NULL;
	wrapped.wait = faulty_wait;
	wrapped.open_lane = faulty_open_lane;
	wrapped.lane_copy = faulty_lane_copy;
	return &wrapped;
}

void
faults_arm(uint32_t nth)
{
	countdown = nth;
}
