/*
 * device.h
 *	  What the service needs of a device.
 *
 * A Device is a table of functions.  There are two real ones, for CUDA and for
 * the CPU, and two that wrap another: faults.c and watchdog.c.
 *
 * Each thread has a stream of its own.  Copies and launches join it and may
 * return before they are done; their errors are reported by wait().  Functions
 * that return false or NULL have called base_fail(), except allocate().
 */
#ifndef GPUJOIN_SERVICE_DEVICE_H
#define GPUJOIN_SERVICE_DEVICE_H

#include "service/base/base.h"
#include "service/device/primitive.h"
#include "protocol/protocol.h"

typedef struct DeviceOptions
{
	int ordinal;
	uint64_t memory_limit;			/* 0: the device chooses */
	const char *check_architecture; /* host only: also compile for this GPU, or "" */
} DeviceOptions;

typedef struct DeviceInfo
{
	char name[256];
	char compiler[512]; /* with its version, target and options: code is cached under this */
	uint64_t memory_limit;
	uint32_t multiprocessors;
	uint32_t tile_rows_per_thread; /* the most that a thread scans between checks for a cancel */
	uint32_t load_width;		   /* the one that suits most kernels */
	uint64_t launch_work;	/* the rows or pairs of rows that an untimed launch may be given */
	bool drives_display;	/* and so ends the context of a kernel that runs for seconds */
	bool reads_pinned;		/* its kernels can read pinned host memory, at the host's addresses */
	ProtoFindings findings; /* set even if the device could not be opened */
} DeviceInfo;

typedef struct DeviceSource
{
	const char *text;
	bool fast_math;
	bool launches_children;
	const _Atomic bool *stop; /* once this is true, the compiler may give up */
} DeviceSource;

typedef struct DeviceLaunch
{
	void *kernel;
	uint32_t threads;
	uint32_t blocks;
} DeviceLaunch;

/* What a kernel needs, and what a launch of it gets.  The host device sets only max_threads. */
typedef struct DeviceResources
{
	uint32_t max_threads;
	uint32_t registers;
	uint32_t shared_bytes;
	double occupancy; /* the share of the device's threads that can run at once */
} DeviceResources;

typedef struct DeviceCopy
{
	char *to;
	const char *from;
	size_t bytes;
} DeviceCopy;

typedef struct Device
{
	const char *kind;
	bool (*open)(const DeviceOptions *options, DeviceInfo *info);

	/* A thread calls this before any of the following. */
	void (*enter_thread)(void);

	bool (*compile)(const DeviceSource *source, Buffer *image);
	void *(*load)(Bytes image);
	void (*unload)(void *module);

	/*
	 * Finds a kernel, and the launch that fills the device with it.  "threads"
	 * is a wish, or 0; it is lowered to what the kernel can launch with.
	 */
	bool (*prepare)(void *module, const char *name, uint32_t threads, DeviceLaunch *launch);
	DeviceResources (*describe)(const DeviceLaunch *launch);

	void *(*allocate)(size_t bytes);
	void (*release)(void *memory);

	/* Gives the memory that has been released back to the system, for other processes. */
	void (*trim)(void);

	/* Pinned host memory is copied faster.  Copies work without it too. */
	bool (*pin)(void *host, size_t bytes);
	void (*unpin)(void *host);

	void (*upload)(void *to, const void *from, size_t bytes);
	void (*download)(void *to, const void *from, size_t bytes);
	void (*copy)(void *to, const void *from, size_t bytes);
	void (*zero)(void *memory, size_t bytes);
	void (*launch)(const DeviceLaunch *launch, const void *params, uint32_t arg);

	/* NULL unless the device has CUB.  Callers then launch plain kernels from cuda/. */
	void (*run_primitive)(DevicePrimitive *primitive);

	bool (*wait)(void);

	/* A lane is another stream, for copies that go on beside the work on the threads' own. */
	void *(*open_lane)(void);
	void (*close_lane)(void *lane);

	/* Each copy is to or from the device.  They run in any order. */
	bool (*lane_copy)(void *lane, const DeviceCopy *copies, size_t count);
	void (*await_lane)(void *lane);
} Device;

extern const Device device_host;
extern const Device device_cuda;

/* Set once, before any other thread starts. */
extern const Device *device;
extern DeviceInfo device_info;

#endif
