/*
 * device_host.c
 *	  The CPU as a device, so that the real kernels can be tested anywhere.
 *
 * A block is one thread (see simt.cuh).  A launch is done when it returns: the
 * launching thread and a pool of helpers take the grid's blocks in turn.
 */
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <unistd.h>

#include "abi.h"
#include "service/base/host_limits.h"
#include "service/device/device.h"
#include "service/device/host_compiler.h"
#include "service/device/nvrtc_compiler.h"

#define BLOCKS_PER_CORE 4

typedef struct HostModule
{
	int fd; /* kept open: dlopen() knows the object by this descriptor's path */
	void *library;
} HostModule;

typedef struct TailLaunch
{
	GjHostKernel kernel;
	uint32_t blocks;
	uint32_t arg;
} TailLaunch;

typedef struct Grid
{
	TAILQ_ENTRY(Grid) link; /* in "waiting" while it has blocks that nobody took */
	TailLaunch launch;
	const void *params;
	uint32_t started;
	uint32_t finished;
	Buffer *tail; /* of TailLaunch */
} Grid;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work_arrived = PTHREAD_COND_INITIALIZER;
static pthread_cond_t grid_finished = PTHREAD_COND_INITIALIZER;
static TAILQ_HEAD(, Grid) waiting = TAILQ_HEAD_INITIALIZER(waiting);

#ifdef GPUJOIN_DEVICE_RUNTIME
static bool checks_architecture;
#endif

static void
tail_launch(void *grid, GjHostKernel kernel, uint32_t blocks, uint32_t arg)
{
	pthread_mutex_lock(&lock);
	*buffer_push(((Grid *) grid)->tail, TailLaunch) = (TailLaunch){kernel, blocks, arg};
	pthread_mutex_unlock(&lock);
}

/* Runs the grid's next block.  The caller holds the lock, which is let go while the block runs. */
static void
run_block(Grid *grid)
{
	GjHostBlock block = {grid->started++, grid->launch.blocks, grid, tail_launch};

	if (grid->started == block.count)
		TAILQ_REMOVE(&waiting, grid, link);
	pthread_mutex_unlock(&lock);
	grid->launch.kernel(grid->params, grid->launch.arg, &block);
	pthread_mutex_lock(&lock);
	if (++grid->finished == block.count)
		pthread_cond_broadcast(&grid_finished);
}

static void *
helper_main(void *unused)
{
	pthread_mutex_lock(&lock);
	for (;;)
	{
		if (TAILQ_EMPTY(&waiting))
			pthread_cond_wait(&work_arrived, &lock);
		else
			run_block(TAILQ_FIRST(&waiting));
	}
	return NULL;
}

static void
host_launch(const DeviceLaunch *launch, const void *params, uint32_t arg)
{
	Buffer launches = {0};

	*buffer_push(&launches, TailLaunch) =
		(TailLaunch){(GjHostKernel) launch->kernel, launch->blocks, arg};
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < buffer_count(&launches, TailLaunch); i++)
	{
		Grid grid = {
			.launch = buffer_items(&launches, TailLaunch)[i], .params = params, .tail = &launches};

		TAILQ_INSERT_TAIL(&waiting, &grid, link);
		if (grid.launch.blocks > 1)
			pthread_cond_broadcast(&work_arrived);
		while (grid.started < grid.launch.blocks)
			run_block(&grid);
		while (grid.finished < grid.launch.blocks)
			pthread_cond_wait(&grid_finished, &lock);
	}
	pthread_mutex_unlock(&lock);
	buffer_free(&launches);
}

static bool
open_architecture_check(const char *architecture, char *identity, size_t size)
{
#ifdef GPUJOIN_DEVICE_RUNTIME
	checks_architecture = true;
	if (nvrtc_compiler_open() == NULL)
		return false;
	nvrtc_compiler_target(architecture, identity, size);
	return true;
#else
	return base_fail(
		"gpujoin was built without the CUDA toolkit; unset gpujoin.check_architecture");
#endif
}

static bool
host_open(const DeviceOptions *options, DeviceInfo *info)
{
	HostLimits host = host_limits();
	char compiler[255];
	char checker[256] = "";

	if (!host_compiler_open(compiler, sizeof(compiler)) ||
		(options->check_architecture[0] != '\0' &&
		 !open_architecture_check(options->check_architecture, checker, sizeof(checker))))
		return false;

	snprintf(info->name, sizeof(info->name), "host");
	snprintf(info->compiler, sizeof(info->compiler), "%s %s", compiler, checker);
	info->multiprocessors = host.cores;
	info->memory_limit = options->memory_limit > 0 ? options->memory_limit : host.memory / 4;
	info->reads_pinned = true;
	info->tile_rows_per_thread = 8192;
	info->load_width = 4;
	info->launch_work = UINT64_C(1) << 33;

	for (uint32_t i = 1; i < info->multiprocessors; i++)
		if (!base_spawn(helper_main, NULL))
			return false;
	return true;
}

static bool
host_compile(const DeviceSource *source, Buffer *image)
{
#ifdef GPUJOIN_DEVICE_RUNTIME
	Buffer cubin = {0};
	bool ok = !checks_architecture || nvrtc_compiler_compile(source, &cubin);

	buffer_free(&cubin);
	if (!ok)
		return false;
#endif
	return host_compiler_compile(source, image);
}

static void
host_unload(void *handle)
{
	HostModule *module = handle;

	if (module->library != NULL)
		dlclose(module->library);
	close(module->fd);
	free(module);
}

static void *
host_load(Bytes image)
{
	HostModule *module = base_zalloc(sizeof(HostModule));
	char path[32];

	module->fd = memfd_create("gpujoin-kernel", MFD_CLOEXEC);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", module->fd);
	if (module->fd < 0 || !bytes_write(image, module->fd))
		base_fail("could not load a kernel: %m");
	else if ((module->library = dlopen(path, RTLD_NOW)) == NULL)
		base_fail("could not load a kernel: %s", dlerror());
	else
		return module;
	host_unload(module);
	return NULL;
}

static bool
host_prepare(void *module, const char *name, uint32_t threads, DeviceLaunch *launch)
{
	*launch = (DeviceLaunch){dlsym(((HostModule *) module)->library, name), 1,
							 BLOCKS_PER_CORE * device_info.multiprocessors};
	return launch->kernel != NULL || base_fail("could not prepare a kernel: %s", dlerror());
}

static DeviceResources
host_describe(const DeviceLaunch *launch)
{
	return (DeviceResources){.max_threads = 1};
}

static void
host_copy(void *to, const void *from, size_t bytes)
{
	memcpy(to, from, bytes);
}

static void
host_zero(void *memory, size_t bytes)
{
	memset(memory, 0, bytes);
}

static void
host_trim(void)
{
	malloc_trim(0);
}

/* Threads need no set-up, memory no pinning, and nothing is left to wait for. */
static void
host_enter_thread(void)
{
}

static bool
host_pin(void *host, size_t bytes)
{
	return true;
}

static void
host_ignore(void *unused)
{
}

static bool
host_wait(void)
{
	return true;
}

static void *
host_open_lane(void)
{
	static char lane;

	return &lane;
}

static bool
host_lane_copy(void *lane, const DeviceCopy *copies, size_t count)
{
	for (size_t i = 0; i < count; i++)
		memcpy(copies[i].to, copies[i].from, copies[i].bytes);
	return true;
}

const Device device_host = {
	.kind = "host",
	.open = host_open,
	.enter_thread = host_enter_thread,
	.compile = host_compile,
	.load = host_load,
	.unload = host_unload,
	.prepare = host_prepare,
	.describe = host_describe,
	.allocate = malloc,
	.release = free,
	.trim = host_trim,
	.pin = host_pin,
	.unpin = host_ignore,
	.upload = host_copy,
	.download = host_copy,
	.copy = host_copy,
	.zero = host_zero,
	.launch = host_launch,
	.wait = host_wait,
	.open_lane = host_open_lane,
	.close_lane = host_ignore,
	.lane_copy = host_lane_copy,
	.await_lane = host_ignore,
};
