/*
 * A device for tests that are linked with the service's modules.  It has the host's memory, and
 * compiles nothing.
 */
#include "fake_device.h"

#include "service/compile/program.h"
#include "service/store/placement.h"

const char embedded_common_kernels[] = "";
const char embedded_pipeline_library[] = "";
const char embedded_fanout_library[] = "";
const char embedded_interpreter[] = "";

static bool
compile(const DeviceSource *source, Buffer *image)
{
	return true;
}

static void *
load(Bytes image)
{
	return malloc(1);
}

static bool
prepare(void *module, const char *name, uint32_t threads, DeviceLaunch *launch)
{
	*launch = (DeviceLaunch){(void *) name, 1, 2};
	return true;
}

static DeviceResources
describe(const DeviceLaunch *launch)
{
	return (DeviceResources){.max_threads = 1};
}

static void *
allocate(size_t bytes)
{
	return calloc(1, bytes);
}

static void
copy(void *to, const void *from, size_t bytes)
{
	memcpy(to, from, bytes);
}

static void
zero(void *memory, size_t bytes)
{
	memset(memory, 0, bytes);
}

static void
do_nothing(void)
{
}

static bool
wait_for_nothing(void)
{
	return true;
}

static bool
pin(void *host, size_t bytes)
{
	return true;
}

static void
ignore(void *unused)
{
}

static void *
open_lane(void)
{
	return &device_info;
}

static bool
lane_copy(void *lane, const DeviceCopy *copies, size_t count)
{
	for (size_t i = 0; i < count; i++)
		memcpy(copies[i].to, copies[i].from, copies[i].bytes);
	return true;
}

const Device *device = &(Device){.enter_thread = do_nothing,
								 .trim = do_nothing,
								 .compile = compile,
								 .load = load,
								 .unload = free,
								 .prepare = prepare,
								 .describe = describe,
								 .allocate = allocate,
								 .release = free,
								 .upload = copy,
								 .download = copy,
								 .copy = copy,
								 .zero = zero,
								 .launch = fake_device_launch,
								 .wait = wait_for_nothing,
								 .pin = pin,
								 .unpin = ignore,
								 .open_lane = open_lane,
								 .close_lane = ignore,
								 .lane_copy = lane_copy,
								 .await_lane = ignore};
DeviceInfo device_info = {
	.memory_limit = 64 << 20, .multiprocessors = 2, .tile_rows_per_thread = 8, .load_width = 4};

void
fake_device_start(void)
{
	dictionary_set_limit(1 << 20);
	placement_start();
	program_start(2);
}
