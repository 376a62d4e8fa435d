/*
 * For t/devices.pl: one library that stands in for NVIDIA's driver, NVRTC and nvJitLink, so that
 * the service's cuda device runs without a GPU.  The host device compiles and runs the kernels.
 *
 * Files in the directory $MOCK_DIRECTORY steer it:
 *
 *	  refuse-FUNCTION	the function fails
 *	  hang-FUNCTION		its next call never returns, unless it is a compile that is told to stop
 *	  refuse-children	modules with child kernels do not load, as under MPS
 *	  display			the card drives a display
 *
 * It appends the name of each function that is called to the file "calls" there.
 *
 * A thread's own stream does its work at once.  A copy on any other stream, a lane, spoils its
 * target when it is queued and arrives only when the lane is synchronized.  So a kernel that starts
 * too early, or whose input is overwritten too early, gets a wrong answer.  Breaking one of the
 * driver's other rules for such copies fails an assertion.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "service/device/host_compiler.h"

#define API __attribute__((visibility("default"))) int

#define NOT_SUPPORTED 801
#define OWN_STREAM ((void *) 2)
#define TOTAL_BYTES ((size_t) 1000 << 20)
#define FREE_BYTES ((size_t) 100 << 20)
#define COMPILER_STACK_BYTES (12 << 20)

/* The numbers of the attributes that the service asks for. */
enum
{
	MULTIPROCESSORS = 16,
	KERNEL_TIMEOUT = 17,
	THREADS_PER_MULTIPROCESSOR = 39,
	CAPABILITY_MAJOR = 75,
	READS_PINNED = 91
};

/* Precedes a shared object in place of a cubin. */
typedef struct ImageHeader
{
	size_t length;
	size_t has_children;
} ImageHeader;

/* A program of NVRTC, or a handle of the linker. */
typedef struct Job
{
	char *source;
	Buffer image;
	int (*should_stop)(void *payload, void *unused);
	void *payload;
} Job;

typedef struct LaneCopy
{
	void *lane; /* NULL once it has arrived */
	Bytes to;
	Bytes from;
} LaneCopy;

DeviceInfo device_info;

/* Protects the next two. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Buffer lane_copies; /* LaneCopy */
static Buffer pinned;	   /* Bytes; empty once unpinned */

/* Bytes: what this thread has allocated from the pool since it last waited.  No lane may use it. */
static _Thread_local Buffer unsettled;

/* Has this thread put work on its stream since it last waited? */
static _Thread_local bool has_work;

static const char *
file(const char *prefix, const char *name)
{
	static _Thread_local char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s%s", getenv("MOCK_DIRECTORY"), prefix, name);
	return path;
}

static bool
is_set(const char *prefix, const char *name)
{
	return access(file(prefix, name), F_OK) == 0;
}

static void
log_call(const char *name)
{
	int fd = open(file("", "calls"), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);

	dprintf(fd, "%s\n", name);
	close(fd);
}

/* Returns false if the call is to fail.  "job" may be NULL. */
static bool
enter(const char *function, const Job *job)
{
	log_call(function);
	if (unlink(file("hang-", function)) != 0)
		return !is_set("refuse-", function);
	while (job == NULL || job->should_stop == NULL || !job->should_stop(job->payload, NULL))
		usleep(10000);
	return false;
}

/* Defines a function that does something, unless it is steered to fail or hang. */
#define MOCK(name, parameters, ...)                                                                \
	API name parameters                                                                            \
	{                                                                                              \
		if (!enter(#name, NULL))                                                                   \
			return NOT_SUPPORTED;                                                                  \
		__VA_ARGS__;                                                                               \
		return 0;                                                                                  \
	}

static bool
overlap(Bytes a, Bytes b)
{
	return a.data < b.data + b.length && b.data < a.data + a.length;
}

static void
copy(void *to, const void *from, size_t bytes, void *stream)
{
	LaneCopy queued = {stream, {to, bytes}, {from, bytes}};

	if (stream == OWN_STREAM)
	{
		has_work = true;
		memcpy(to, from, bytes);
		return;
	}
	for (size_t i = 0; i < buffer_count(&unsettled, Bytes); i++)
		Assert(!overlap(buffer_items(&unsettled, Bytes)[i], queued.to));
	memset(to, 0xa5, bytes);
	pthread_mutex_lock(&lock);
	*buffer_push(&lane_copies, LaneCopy) = queued;
	pthread_mutex_unlock(&lock);
}

/* The host's side of a copy must lie within one pinned range, or outside all. */
static void
check_host_side(const char *data, size_t bytes)
{
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < buffer_count(&pinned, Bytes); i++)
	{
		Bytes range = buffer_items(&pinned, Bytes)[i];

		Assert(!overlap(range, (Bytes){data, bytes}) ||
			   (data >= range.data && data + bytes <= range.data + range.length));
	}
	pthread_mutex_unlock(&lock);
}

static void
copy_batch(void **to, void **from, const size_t *sizes, size_t count, void *stream)
{
	Assert(count > 0);
	for (size_t i = 0; i < count; i++)
	{
		check_host_side(to[i], sizes[i]);
		check_host_side(from[i], sizes[i]);
		copy(to[i], from[i], sizes[i], stream);
	}
}

static void
synchronize(void *stream)
{
	if (stream == OWN_STREAM)
	{
		has_work = false;
		buffer_free(&unsettled);
	}
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < buffer_count(&lane_copies, LaneCopy); i++)
	{
		LaneCopy *queued = &buffer_items(&lane_copies, LaneCopy)[i];

		if (queued->lane != stream)
			continue;
		memcpy((char *) queued->to.data, queued->from.data, queued->to.length);
		*queued = (LaneCopy){0};
	}
	pthread_mutex_unlock(&lock);
}

/* The caller holds the lock. */
static void
check_no_lane_uses(Bytes memory)
{
	for (size_t i = 0; i < buffer_count(&lane_copies, LaneCopy); i++)
		Assert(!overlap(memory, buffer_items(&lane_copies, LaneCopy)[i].to) &&
			   !overlap(memory, buffer_items(&lane_copies, LaneCopy)[i].from));
}

static void *
allocate_from_pool(size_t bytes)
{
	void *memory = malloc(bytes);

	*buffer_push(&unsettled, Bytes) = (Bytes){memory, bytes};
	return memory;
}

static void
release(void *memory)
{
	Bytes range = {memory, malloc_usable_size(memory)};

	for (size_t i = 0; i < buffer_count(&unsettled, Bytes); i++)
		if (buffer_items(&unsettled, Bytes)[i].data == memory)
			buffer_items(&unsettled, Bytes)[i] = (Bytes){0};
	pthread_mutex_lock(&lock);
	check_no_lane_uses(range);
	pthread_mutex_unlock(&lock);
	free(memory);
}

static void
pin(void *memory, size_t bytes)
{
	pthread_mutex_lock(&lock);
	*buffer_push(&pinned, Bytes) = (Bytes){memory, bytes};
	pthread_mutex_unlock(&lock);
}

static void
unpin(void *memory)
{
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < buffer_count(&pinned, Bytes); i++)
	{
		Bytes *range = &buffer_items(&pinned, Bytes)[i];

		if (range->data != memory)
			continue;
		check_no_lane_uses(*range);
		*range = (Bytes){0};
	}
	pthread_mutex_unlock(&lock);
}

static int
attribute(int which)
{
	switch (which)
	{
		case MULTIPROCESSORS:
			return 2;
		case KERNEL_TIMEOUT:
			return is_set("", "display");
		case READS_PINNED:
			return true;
		case THREADS_PER_MULTIPROCESSOR:
			return 128;
		default:
			return which == CAPABILITY_MAJOR ? 9 : 0;
	}
}

/* The service believes in blocks of 32 threads, but the host device's have one. */
static void
launch(void *kernel, unsigned blocks, void **arguments)
{
	const void *params = arguments[0];
	GjStage stage;
	Dl_info symbol;

	if (dladdr(kernel, &symbol) && strcmp(symbol.dli_sname, "gj_dispatch") == 0)
	{
		stage = *(const GjStage *) params;
		stage.child_threads = 1;
		params = &stage;
	}
	has_work = true;
	device_host.launch(&(DeviceLaunch){kernel, 1, blocks}, params, *(uint32_t *) arguments[1]);
}

API
cuModuleLoadData(void **module, const ImageHeader *image)
{
	if (!enter(__func__, NULL) || (image->has_children && is_set("refuse-", "children")))
		return NOT_SUPPORTED;
	*module = device_host.load((Bytes){(const char *) (image + 1), image->length});
	return *module == NULL;
}

API
cuModuleGetFunction(void **kernel, void *module, const char *name)
{
	DeviceLaunch found;
	bool ok = device_host.prepare(module, name, 0, &found);

	*kernel = found.kernel;
	return !ok;
}

/* Like the real one, it needs much stack. */
API
nvrtcCompileProgram(Job *job)
{
	volatile char stack[COMPILER_STACK_BYTES];
	Buffer object = {0};
	bool ok;

	for (size_t depth = sizeof(stack); depth > 0; depth -= 4096)
		stack[depth - 1] = 0;
	ok = enter(__func__, job) && host_compiler_compile(&(DeviceSource){job->source}, &object);
	*buffer_push(&job->image, ImageHeader) = (ImageHeader){object.length};
	buffer_append(&job->image, object.data, object.length);
	buffer_free(&object);
	return !ok;
}

static void
free_job(Job *job)
{
	free(job->source);
	buffer_free(&job->image);
	free(job);
}

/* The first input is the kernel's, and the second the device runtime. */
static void
link_input(Job *job, const void *data, size_t bytes)
{
	if (job->image.length == 0)
		buffer_append(&job->image, data, bytes);
	buffer_items(&job->image, ImageHeader)->has_children = true;
}

/* clang-format off */
MOCK(cuInit, (void), )
MOCK(cuDriverGetVersion, (int *version), *version = 99000)
MOCK(cuGetErrorString, (int error, const char **text), *text = "operation not supported")
MOCK(cuDeviceGet, (void), )
MOCK(cuDeviceGetName, (char *name), strcpy(name, "Mock"))
MOCK(cuDeviceGetAttribute, (int *value, int which), *value = attribute(which))
MOCK(cuDevicePrimaryCtxSetFlags_v2, (void), )
MOCK(cuDevicePrimaryCtxRetain, (void), )
MOCK(cuCtxSetCurrent, (void), )
MOCK(cuMemGetInfo_v2, (size_t *unused, size_t *total), *unused = FREE_BYTES, *total = TOTAL_BYTES)
MOCK(cuMemAlloc_v2, (void **memory, size_t bytes), *memory = malloc(bytes))
MOCK(cuMemFree_v2, (void *memory), Assert(!has_work), release(memory))
MOCK(cuMemPoolCreate, (void **pool), *pool = &device_info)
MOCK(cuMemPoolSetAttribute, (void), )
MOCK(cuMemPoolTrimTo, (void *pool), Assert(pool != NULL && !has_work))
MOCK(cuMemAllocFromPoolAsync, (void **memory, size_t bytes, void *pool), Assert(pool != NULL), *memory = allocate_from_pool(bytes))
MOCK(cuMemFreeAsync, (void *memory), has_work = true, release(memory))
MOCK(cuMemHostRegister_v2, (void *memory, size_t bytes), pin(memory, bytes))
MOCK(cuMemHostUnregister, (void *memory), unpin(memory))
MOCK(cuMemcpyHtoDAsync_v2, (void *to, void *from, size_t bytes, void *stream), check_host_side(from, bytes), copy(to, from, bytes, stream))
MOCK(cuMemcpyDtoHAsync_v2, (void *to, void *from, size_t bytes, void *stream), check_host_side(to, bytes), copy(to, from, bytes, stream))
MOCK(cuMemcpyDtoDAsync_v2, (void *to, void *from, size_t bytes, void *stream), copy(to, from, bytes, stream))
MOCK(cuMemcpyAsync, (void *to, void *from, size_t bytes, void *stream), copy_batch(&to, &from, &bytes, 1, stream))
MOCK(cuMemcpyBatchAsync_v2, (void **to, void **from, size_t *sizes, size_t count, void *attributes, void *indexes,
							 size_t nattributes, void *stream), copy_batch(to, from, sizes, count, stream))
MOCK(cuMemsetD8Async, (void *to, char value, size_t bytes), has_work = true, memset(to, value, bytes))
MOCK(cuModuleUnload, (void *module), device_host.unload(module))
MOCK(cuCtxGetLimit, (size_t *bytes), *bytes = 1024)
MOCK(cuCtxSetLimit, (void), )
MOCK(cuFuncGetAttribute, (int *value), *value = 32)
MOCK(cuOccupancyMaxPotentialBlockSize, (int *blocks, int *threads), *blocks = 8, *threads = 32)
MOCK(cuOccupancyMaxActiveBlocksPerMultiprocessor, (int *blocks), *blocks = 4)
MOCK(cuLaunchKernel, (void *kernel, unsigned blocks, unsigned y, unsigned z, unsigned threads, unsigned ty,
					  unsigned tz, unsigned shared, void *stream, void **arguments), launch(kernel, blocks, arguments))
MOCK(cuStreamCreate, (void **stream), *stream = malloc(1))
MOCK(cuStreamDestroy_v2, (void *stream), free(stream))
MOCK(cuStreamSynchronize, (void *stream), synchronize(stream))

MOCK(nvrtcVersion, (int *major, int *minor), *major = 99, *minor = 99)
MOCK(nvrtcGetNumSupportedArchs, (int *count), *count = 1)
MOCK(nvrtcGetSupportedArchs, (int *architectures), architectures[0] = 90)
MOCK(nvrtcCreateProgram, (Job **job, const char *source), *job = base_zalloc(sizeof(Job)), (*job)->source = strdup(source))
MOCK(nvrtcSetFlowCallback, (Job *job, void *function, void *payload), job->should_stop = function, job->payload = payload)
MOCK(nvrtcDestroyProgram, (Job **job), free_job(*job))
MOCK(nvrtcGetProgramLogSize, (Job *job, size_t *size), *size = 0)
MOCK(nvrtcGetProgramLog, (void), )
MOCK(nvrtcGetCUBINSize, (Job *job, size_t *size), *size = job->image.length)
MOCK(nvrtcGetCUBIN, (Job *job, void *to), memcpy(to, job->image.data, job->image.length))

/* A build with CUDA 12 looks the linker's functions up by versioned names. */
#define LINKER(name, ...) MOCK(name, __VA_ARGS__) MOCK(__##name##_12_0, __VA_ARGS__)
LINKER(nvJitLinkCreate, (Job **job), *job = base_zalloc(sizeof(Job)))
LINKER(nvJitLinkDestroy, (Job **job), free_job(*job))
LINKER(nvJitLinkAddData, (Job *job, int kind, void *data, size_t bytes), link_input(job, data, bytes))
LINKER(nvJitLinkComplete, (void), )
LINKER(nvJitLinkGetErrorLogSize, (Job *job, size_t *size), *size = 0)
LINKER(nvJitLinkGetErrorLog, (void), )
LINKER(nvJitLinkGetLinkedCubinSize, (Job *job, size_t *size), *size = job->image.length)
LINKER(nvJitLinkGetLinkedCubin, (Job *job, void *to), memcpy(to, job->image.data, job->image.length))

__attribute__((visibility("default"))) const char *nvrtcGetErrorString(void) { return "mock error"; }
/* clang-format on */
