/*
 * device_cuda.c
 *	  An NVIDIA GPU, through the Driver API.
 *
 * All threads share the card's primary context and use their per-thread
 * streams.  Memory comes from a stream-ordered pool that keeps what it has
 * been given, so that a warm query allocates nothing from the driver.  A card
 * without pools, such as a virtual GPU, allocates from the driver each time.
 */
#include <cuda.h>
#include <stdio.h>

#include "service/device/device.h"
#include "service/base/library.h"
#include "service/device/cub_primitives.h"
#include "service/device/nvrtc_compiler.h"

#if CUDA_VERSION >= 13000
#define LANE_COPY(X) X(cuMemcpyBatchAsync)
#else
#define LANE_COPY(X) X(cuMemcpyAsync)
#endif

#define DRIVER_FUNCTIONS(X)                                                                        \
	X(cuInit)                                                                                      \
	X(cuDriverGetVersion)                                                                          \
	X(cuGetErrorString)                                                                            \
	X(cuDeviceGet)                                                                                 \
	X(cuDeviceGetName)                                                                             \
	X(cuDeviceGetAttribute)                                                                        \
	X(cuDevicePrimaryCtxSetFlags)                                                                  \
	X(cuDevicePrimaryCtxRetain)                                                                    \
	X(cuCtxSetCurrent)                                                                             \
	X(cuCtxGetLimit)                                                                               \
	X(cuCtxSetLimit)                                                                               \
	X(cuMemGetInfo)                                                                                \
	X(cuMemAlloc)                                                                                  \
	X(cuMemFree)                                                                                   \
	X(cuMemPoolTrimTo)                                                                             \
	X(cuMemPoolCreate)                                                                             \
	X(cuMemPoolSetAttribute)                                                                       \
	X(cuMemAllocFromPoolAsync)                                                                     \
	X(cuMemFreeAsync)                                                                              \
	X(cuMemHostRegister)                                                                           \
	X(cuMemHostUnregister)                                                                         \
	X(cuMemcpyHtoDAsync)                                                                           \
	X(cuMemcpyDtoHAsync)                                                                           \
	X(cuMemcpyDtoDAsync)                                                                           \
	LANE_COPY(X)                                                                                   \
	X(cuMemsetD8Async)                                                                             \
	X(cuModuleLoadData)                                                                            \
	X(cuModuleUnload)                                                                              \
	X(cuModuleGetFunction)                                                                         \
	X(cuFuncGetAttribute)                                                                          \
	X(cuOccupancyMaxPotentialBlockSize)                                                            \
	X(cuOccupancyMaxActiveBlocksPerMultiprocessor)                                                 \
	X(cuLaunchKernel)                                                                              \
	X(cuStreamCreate)                                                                              \
	X(cuStreamDestroy)                                                                             \
	X(cuStreamSynchronize)

#if CUDA_VERSION < 12020
#error "gpujoin needs CUDA 12.2 or later; set CUDA_HOME to such a toolkit"
#endif

#define STREAM CU_STREAM_PER_THREAD
#define OLDEST_COMPUTE_CAPABILITY (CUDA_VERSION < 13000 ? 70 : 75)
#define OLDEST_DRIVER MAX(CUDA_VERSION / 1000 * 1000, 12020) /* a pool's maxSize is new in 12.2 */
#define DEFAULT_BLOCK_LIMIT 512
#define LEAST_MEMORY ((size_t) 1 << 20)
#define POOL_GRANULE ((size_t) 32 << 20)

static struct
{
	DRIVER_FUNCTIONS(LIBRARY_POINTER)
} driver;

static CUcontext context;
static CUmemoryPool pool; /* NULL if the card has none */
static int threads_per_multiprocessor;

/* Has anything that this thread put on its stream been refused since it last waited? */
static _Thread_local bool stream_failed;

static const char *
error_text(CUresult result)
{
	const char *text = NULL;

	driver.cuGetErrorString(result, &text);
	return text != NULL ? text : "unknown error";
}

static bool
check(CUresult result, const char *action)
{
	return result == CUDA_SUCCESS || base_fail("could not %s: %s", action, error_text(result));
}

static void
check_queued(CUresult result, const char *action)
{
	stream_failed = stream_failed || !check(result, action);
}

static int
attribute(CUdevice card, CUdevice_attribute which)
{
	int value = 0;

	driver.cuDeviceGetAttribute(&value, which, card);
	return value;
}

static bool
open_nvrtc(char *found)
{
	const char *version = nvrtc_compiler_open();

	return version != NULL && snprintf(found, PROTO_TEXT_BYTES, "%s, with nvJitLink", version) > 0;
}

static bool
open_driver(char *found)
{
	static const char *const symbols[] = {DRIVER_FUNCTIONS(LIBRARY_SYMBOL) NULL};
	int version = 0;

	if (!library_open(
			"libcuda.so.1", symbols, &driver,
			"install the NVIDIA driver, or set gpujoin.device = host to try gpujoin without a GPU"))
		return false;
	driver.cuDriverGetVersion(&version);
	snprintf(found, PROTO_TEXT_BYTES, "the NVIDIA driver supports CUDA %d.%d", version / 1000,
			 version % 1000 / 10);
	return version >= OLDEST_DRIVER ||
		   base_fail("%s, but this build of gpujoin needs %d.%d; upgrade the driver", found,
					 OLDEST_DRIVER / 1000, OLDEST_DRIVER % 1000 / 10);
}

static bool
find_card(int ordinal, CUdevice *card)
{
	CUresult result;

	/* Streams that share a hardware queue hold each other up, which would delay a cancel. */
	setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
	result = driver.cuInit(0);
	if (result == CUDA_SUCCESS)
		result = driver.cuDeviceGet(card, ordinal);
	if (result == CUDA_SUCCESS)
		return true;
	return base_fail(
		"could not open GPU %d: %s; check that nvidia-smi lists it for the server's user, "
		"and check gpujoin.cuda_device",
		ordinal, error_text(result));
}

/*
 * The default leaves alone what other processes hold, and a fifth of the rest for loaded
 * kernels.
 */
static bool
choose_memory_limit(uint64_t wanted, uint64_t *limit)
{
	size_t unused = 0;
	size_t total = 0;

	if (!check(driver.cuMemGetInfo(&unused, &total), "read the GPU's memory size"))
		return false;
	*limit = wanted > 0 ? MIN(wanted, total) : unused / 5 * 4;
	return *limit >= LEAST_MEMORY ||
		   base_fail("the GPU has no free memory; see with nvidia-smi which processes hold it");
}

static void
create_pool(int ordinal, uint64_t limit)
{
	CUmemPoolProps properties = {
		.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
		.location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = ordinal},
		.maxSize = roundup(limit, POOL_GRANULE),
	};
	cuuint64_t keep = UINT64_MAX;

	if (check(driver.cuMemPoolCreate(&pool, &properties), "create a memory pool") &&
		check(driver.cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep),
			  "configure the memory pool"))
		return;
	pool = NULL;
	base_log("%s; queries will be slower", base_failure());
}

static bool
open_card(const DeviceOptions *options, DeviceInfo *info, char *found)
{
	CUdevice card = 0;
	char architecture[16];
	int capability;

	if (!find_card(options->ordinal, &card) ||
		!check(driver.cuDeviceGetName(info->name, sizeof(info->name), card), "read the GPU's name"))
		return false;

	capability = 10 * attribute(card, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
				 attribute(card, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
	if (capability < OLDEST_COMPUTE_CAPABILITY)
		return base_fail("%s is too old for CUDA %d; use a GPU of compute capability %.1f or later",
						 info->name, CUDA_VERSION / 1000, OLDEST_COMPUTE_CAPABILITY / 10.0);
	if (!nvrtc_compiler_knows(capability))
		return base_fail(
			"%s is too new for this NVRTC; install a later CUDA toolkit, and build gpujoin with it",
			info->name);
	snprintf(architecture, sizeof(architecture), "sm_%d", capability);
	nvrtc_compiler_target(architecture, info->compiler, sizeof(info->compiler));
	snprintf(found, PROTO_TEXT_BYTES, "%s, of compute capability %.1f", info->name,
			 capability / 10.0);
	info->multiprocessors = (uint32_t) attribute(card, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
	info->drives_display = attribute(card, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0;
	info->reads_pinned =
		attribute(card, CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM) != 0;
	info->tile_rows_per_thread = 32;
	info->load_width = 16;
	info->launch_work = (uint64_t) info->multiprocessors << 26;
	threads_per_multiprocessor =
		attribute(card, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);

	/* Waiting threads yield, because there may be more of them than cores. */
	if (!check(driver.cuDevicePrimaryCtxSetFlags(card, CU_CTX_SCHED_YIELD),
			   "configure a context") ||
		!check(driver.cuDevicePrimaryCtxRetain(&context, card), "create a context") ||
		!check(driver.cuCtxSetCurrent(context), "use the context") ||
		!choose_memory_limit(options->memory_limit, &info->memory_limit))
		return false;
	create_pool(options->ordinal, info->memory_limit);
	return true;
}

static bool
note_finding(ProtoFinding *finding, bool found)
{
	finding->state = found ? PROTO_PART_FOUND : PROTO_PART_LACKING;
	if (!found)
		snprintf(finding->text, sizeof(finding->text), "%s", base_failure());
	return found;
}

/* The last failure is the one that is reported, so the driver, which matters more, comes second. */
static bool
cuda_open(const DeviceOptions *options, DeviceInfo *info)
{
	ProtoFinding *parts = info->findings.parts;
	bool has_nvrtc =
		note_finding(&parts[PROTO_PART_NVRTC], open_nvrtc(parts[PROTO_PART_NVRTC].text));

	return note_finding(&parts[PROTO_PART_DRIVER], open_driver(parts[PROTO_PART_DRIVER].text)) &&
		   has_nvrtc &&
		   note_finding(&parts[PROTO_PART_CARD],
						open_card(options, info, parts[PROTO_PART_CARD].text));
}

static void
cuda_enter_thread(void)
{
	check_queued(driver.cuCtxSetCurrent(context), "use the context");
}

static void *
cuda_load(Bytes image)
{
	CUmodule module = NULL;

	return check(driver.cuModuleLoadData(&module, image.data), "load a kernel") ? module : NULL;
}

static void
cuda_unload(void *module)
{
	driver.cuModuleUnload(module);
}

static uint32_t
kernel_attribute(void *kernel, CUfunction_attribute which)
{
	int value = 0;

	driver.cuFuncGetAttribute(&value, which, kernel);
	return (uint32_t) value;
}

/*
 * The driver holds a stack for every thread that the card can run.  It would enlarge them at the
 * kernel's first launch, at some query's expense, and fail then if the card had filled up.
 */
static CUresult
reserve_stacks(CUfunction kernel)
{
	size_t needed = kernel_attribute(kernel, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
	size_t reserved = 0;
	CUresult result = driver.cuCtxGetLimit(&reserved, CU_LIMIT_STACK_SIZE);

	return needed > reserved ? driver.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, needed) : result;
}

static bool
cuda_prepare(void *module, const char *name, uint32_t wish, DeviceLaunch *launch)
{
	CUfunction kernel = NULL;
	int threads = 0;
	int blocks = 0;
	CUresult result = driver.cuModuleGetFunction(&kernel, module, name);

	if (result == CUDA_SUCCESS)
		result = reserve_stacks(kernel);
	if (result == CUDA_SUCCESS && wish == 0)
		result = driver.cuOccupancyMaxPotentialBlockSize(&blocks, &threads, kernel, NULL, 0,
														 DEFAULT_BLOCK_LIMIT);
	else if (result == CUDA_SUCCESS)
	{
		result =
			driver.cuFuncGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel);
		threads = MIN(threads, (int) wish) / 32 * 32;
		if (result == CUDA_SUCCESS)
			result =
				driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, 0);
		blocks *= (int) device_info.multiprocessors;
	}
	*launch = (DeviceLaunch){kernel, (uint32_t) threads, (uint32_t) blocks};
	return check(result, "prepare a kernel");
}

static DeviceResources
cuda_describe(const DeviceLaunch *launch)
{
	int at_once = 0;

	driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(&at_once, launch->kernel,
													   (int) launch->threads, 0);
	return (DeviceResources){
		kernel_attribute(launch->kernel, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) / 32 * 32,
		kernel_attribute(launch->kernel, CU_FUNC_ATTRIBUTE_NUM_REGS),
		kernel_attribute(launch->kernel, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
		MIN((uint32_t) at_once, launch->blocks / device_info.multiprocessors) * launch->threads /
			(double) threads_per_multiprocessor};
}

/* An error that surfaces here has ended the context, and only a new process gets another. */
static void
synchronize(void *stream)
{
	if (!check(driver.cuStreamSynchronize(stream), "run a kernel"))
		base_die(base_failure());
}

static void *
cuda_allocate(size_t bytes)
{
	CUdeviceptr memory = 0;
	CUresult result = pool != NULL ? driver.cuMemAllocFromPoolAsync(&memory, bytes, pool, STREAM)
								   : driver.cuMemAlloc(&memory, bytes);

	return result == CUDA_SUCCESS ? (void *) memory : NULL;
}

static void
cuda_release(void *memory)
{
	if (pool != NULL)
		check_queued(driver.cuMemFreeAsync((CUdeviceptr) memory, STREAM), "free device memory");
	else
	{
		/* cuMemFree() does not promise to wait for the work that still uses the memory. */
		synchronize(STREAM);
		check_queued(driver.cuMemFree((CUdeviceptr) memory), "free device memory");
	}
}

static void
cuda_trim(void)
{
	if (pool == NULL)
		return;

	/* The pool counts memory as free only once the host has seen the stream pass its release. */
	synchronize(STREAM);
	driver.cuMemPoolTrimTo(pool, 0);
}

static bool
cuda_pin(void *host, size_t bytes)
{
	return check(driver.cuMemHostRegister(host, bytes, 0), "pin host memory");
}

static void
cuda_unpin(void *host)
{
	/* The driver would go on using these pages for whatever is mapped at this address next. */
	if (!check(driver.cuMemHostUnregister(host), "unpin host memory"))
		base_die(base_failure());
}

static void
cuda_upload(void *to, const void *from, size_t bytes)
{
	check_queued(driver.cuMemcpyHtoDAsync((CUdeviceptr) to, from, bytes, STREAM),
				 "copy to the device");
}

static void
cuda_download(void *to, const void *from, size_t bytes)
{
	check_queued(driver.cuMemcpyDtoHAsync(to, (CUdeviceptr) from, bytes, STREAM),
				 "copy from the device");
}

static void
cuda_copy(void *to, const void *from, size_t bytes)
{
	check_queued(driver.cuMemcpyDtoDAsync((CUdeviceptr) to, (CUdeviceptr) from, bytes, STREAM),
				 "copy on the device");
}

static void
cuda_zero(void *memory, size_t bytes)
{
	check_queued(driver.cuMemsetD8Async((CUdeviceptr) memory, 0, bytes, STREAM),
				 "clear device memory");
}

static void
cuda_launch(const DeviceLaunch *launch, const void *params, uint32_t arg)
{
	void *arguments[] = {(void *) params, &arg};

	/* A kernel must not run on input that never arrived. */
	if (!stream_failed)
		check_queued(driver.cuLaunchKernel(launch->kernel, launch->blocks, 1, 1, launch->threads, 1,
										   1, 0, STREAM, arguments, NULL),
					 "launch a kernel");
}

#ifdef GPUJOIN_CUB
static void
cuda_run_primitive(DevicePrimitive *primitive)
{
	const char *error = stream_failed ? NULL : cub_run_primitive(primitive);

	if (error != NULL)
		stream_failed = !base_fail("could not sort or scan: %s", error);
}
#endif

static bool
cuda_wait(void)
{
	bool ok = !stream_failed;

	synchronize(STREAM);
	stream_failed = false;
	return ok;
}

static void *
cuda_open_lane(void)
{
	CUstream stream = NULL;

	return check(driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "create a stream") ? stream
																							: NULL;
}

static void
cuda_close_lane(void *lane)
{
	driver.cuStreamDestroy(lane);
}

/* A batch keeps the link busy, whereas it rests between small copies that are queued one by one. */
static bool
cuda_lane_copy(void *lane, const DeviceCopy *copies, size_t count)
{
	CUresult result = CUDA_SUCCESS;

#if CUDA_VERSION >= 13000
	CUmemcpyAttributes attributes = {.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
	CUdeviceptr *to = base_zalloc(2 * count * sizeof(CUdeviceptr));
	CUdeviceptr *from = to + count;
	size_t *sizes = base_zalloc(count * sizeof(size_t));

	for (size_t i = 0; i < count; i++)
	{
		to[i] = (CUdeviceptr) copies[i].to;
		from[i] = (CUdeviceptr) copies[i].from;
		sizes[i] = copies[i].bytes;
	}
	if (count > 0)
		result =
			driver.cuMemcpyBatchAsync(to, from, sizes, count, &attributes, &(size_t){0}, 1, lane);
	free(to);
	free(sizes);
#else
	for (size_t i = 0; i < count && result == CUDA_SUCCESS; i++)
		result = driver.cuMemcpyAsync((CUdeviceptr) copies[i].to, (CUdeviceptr) copies[i].from,
									  copies[i].bytes, lane);
#endif
	return check(result, "copy between the device and the host tier");
}

const Device device_cuda = {
	.kind = "cuda",
	.open = cuda_open,
	.enter_thread = cuda_enter_thread,
	.compile = nvrtc_compiler_compile,
	.load = cuda_load,
	.unload = cuda_unload,
	.prepare = cuda_prepare,
	.describe = cuda_describe,
	.allocate = cuda_allocate,
	.release = cuda_release,
	.trim = cuda_trim,
	.pin = cuda_pin,
	.unpin = cuda_unpin,
	.upload = cuda_upload,
	.download = cuda_download,
	.copy = cuda_copy,
	.zero = cuda_zero,
	.launch = cuda_launch,
#ifdef GPUJOIN_CUB
	.run_primitive = cuda_run_primitive,
#endif
	.wait = cuda_wait,
	.open_lane = cuda_open_lane,
	.close_lane = cuda_close_lane,
	.lane_copy = cuda_lane_copy,
	.await_lane = synchronize,
};
