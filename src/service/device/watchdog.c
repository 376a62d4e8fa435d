/*
 * watchdog.c
 *	  Ending kernels that run too long, and the service when a driver call hangs.
 *
 * Each thread notes which call of the device it is in, and a thread that calls none
 * looks at those notes ten times a second.  Launches are sized to end in a fraction
 * of a second (see run/slice.c), so a call that lasts is one of two things.
 *
 * After half of the timeout it is taken for a kernel with unexpectedly much work.
 * That kernel is told to stop, and its query falls back.  After the whole timeout
 * it is taken for a hang, which only a new process can get out of.
 *
 * Time is counted in the watchdog's own ticks, so that a call is not blamed for the
 * time in which the whole process was stopped.
 */
#include "service/device/watchdog.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>
#include <unistd.h>

#define TICK_MS 100

/* The strictest watchdog of a display, that of Windows under WSL, allows two seconds. */
#define DISPLAY_KERNEL_MS 1500

/* What one thread is doing with the device. */
typedef struct Watch
{
	LIST_ENTRY(Watch) link;
	const char *_Atomic call; /* NULL between calls */
	_Atomic uint64_t ncalls;
	_Atomic bool has_launched; /* since it last waited */
	void (*stop)(void *argument);
	void *argument;

	/* Only the watchdog's thread uses these. */
	uint64_t seen_ncalls;
	uint64_t waited_ms;
} Watch;

static const Device *real;
static Device wrapped;
static uint32_t call_limit_ms;

/* Protects the list, and its watches' "stop" and "argument". */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, Watch) watches = LIST_HEAD_INITIALIZER(watches);

/* Holds each thread's Watch, and frees it when the thread ends. */
static pthread_key_t own_key;

static void
forget_watch(void *watch)
{
	pthread_mutex_lock(&lock);
	LIST_REMOVE((Watch *) watch, link);
	pthread_mutex_unlock(&lock);
	free(watch);
}

static Watch *
own_watch(void)
{
	Watch *watch = pthread_getspecific(own_key);

	if (watch != NULL)
		return watch;
	watch = base_zalloc(sizeof(Watch));
	pthread_setspecific(own_key, watch);
	pthread_mutex_lock(&lock);
	LIST_INSERT_HEAD(&watches, watch, link);
	pthread_mutex_unlock(&lock);
	return watch;
}

static void
begin_call(const char *name)
{
	Watch *watch = own_watch();

	watch->ncalls++;
	watch->call = name;
}

static void
end_call(void)
{
	own_watch()->call = NULL;
}

/* The caller holds the lock. */
static void
inspect(Watch *watch)
{
	const char *call = watch->call;
	uint64_t ncalls = watch->ncalls;
	uint32_t kernel_limit_ms =
		device_info.drives_display ? MIN(call_limit_ms / 2, DISPLAY_KERNEL_MS) : call_limit_ms / 2;

	watch->waited_ms =
		call != NULL && ncalls == watch->seen_ncalls ? watch->waited_ms + TICK_MS : 0;
	watch->seen_ncalls = ncalls;
	if (watch->waited_ms >= call_limit_ms)
	{
		base_fail("the driver did not return from \"%s\" within gpujoin.device_timeout", call);
		base_die(base_failure());
	}
	if (watch->waited_ms >= kernel_limit_ms && watch->has_launched && watch->stop != NULL)
	{
		watch->stop(watch->argument);
		watch->stop = NULL;
	}
}

static void *
watchdog_main(void *unused)
{
	for (;;)
	{
		Watch *watch;

		usleep(TICK_MS * 1000);
		pthread_mutex_lock(&lock);
		LIST_FOREACH(watch, &watches, link)
		{
			inspect(watch);
		}
		pthread_mutex_unlock(&lock);
	}
	return NULL;
}

static void
watched_enter_thread(void)
{
	begin_call("enter_thread");
	real->enter_thread();
	end_call();
}

static void *
watched_load(Bytes image)
{
	void *result;

	begin_call("load");
	result = real->load(image);
	end_call();
	return result;
}

static void
watched_unload(void *module)
{
	begin_call("unload");
	real->unload(module);
	end_call();
}

static bool
watched_prepare(void *module, const char *name, uint32_t threads, DeviceLaunch *launch)
{
	bool result;

	begin_call("prepare");
	result = real->prepare(module, name, threads, launch);
	end_call();
	return result;
}

static DeviceResources
watched_describe(const DeviceLaunch *launch)
{
	DeviceResources result;

	begin_call("describe");
	result = real->describe(launch);
	end_call();
	return result;
}

static void *
watched_allocate(size_t bytes)
{
	void *result;

	begin_call("allocate");
	result = real->allocate(bytes);
	end_call();
	return result;
}

static void
watched_release(void *memory)
{
	begin_call("release");
	real->release(memory);
	end_call();
}

static void
watched_trim(void)
{
	begin_call("trim");
	real->trim();
	end_call();
}

static bool
watched_pin(void *host, size_t bytes)
{
	bool result;

	begin_call("pin");
	result = real->pin(host, bytes);
	end_call();
	return result;
}

static void
watched_unpin(void *host)
{
	begin_call("unpin");
	real->unpin(host);
	end_call();
}

static void
watched_upload(void *to, const void *from, size_t bytes)
{
	begin_call("upload");
	real->upload(to, from, bytes);
	end_call();
}

static void
watched_download(void *to, const void *from, size_t bytes)
{
	begin_call("download");
	real->download(to, from, bytes);
	end_call();
}

static void
watched_copy(void *to, const void *from, size_t bytes)
{
	begin_call("copy");
	real->copy(to, from, bytes);
	end_call();
}

static void
watched_zero(void *memory, size_t bytes)
{
	begin_call("zero");
	real->zero(memory, bytes);
	end_call();
}

static void
watched_launch(const DeviceLaunch *launch, const void *params, uint32_t arg)
{
	own_watch()->has_launched = true;
	begin_call("launch");
	real->launch(launch, params, arg);
	end_call();
}

static void
watched_run_primitive(DevicePrimitive *primitive)
{
	own_watch()->has_launched = true;
	begin_call("launch");
	real->run_primitive(primitive);
	end_call();
}

static bool
watched_wait(void)
{
	bool result;

	begin_call("wait");
	result = real->wait();
	end_call();
	own_watch()->has_launched = false;
	return result;
}

static void *
watched_open_lane(void)
{
	void *result;

	begin_call("open_lane");
	result = real->open_lane();
	end_call();
	return result;
}

static void
watched_close_lane(void *lane)
{
	begin_call("close_lane");
	real->close_lane(lane);
	end_call();
}

static bool
watched_lane_copy(void *lane, const DeviceCopy *copies, size_t count)
{
	bool result;

	begin_call("lane_copy");
	result = real->lane_copy(lane, copies, count);
	end_call();
	return result;
}

static void
watched_await_lane(void *lane)
{
	begin_call("await_lane");
	real->await_lane(lane);
	end_call();
}

const Device *
watchdog_wrap(const Device *inner, uint32_t timeout_ms)
{
	if (pthread_key_create(&own_key, forget_watch) != 0 || !base_spawn(watchdog_main, NULL))
		base_die("could not start the watchdog");
	call_limit_ms = timeout_ms;
	real = inner;
	wrapped = *inner;
	wrapped.enter_thread = watched_enter_thread;
	wrapped.load = watched_load;
	wrapped.unload = watched_unload;
	wrapped.prepare = watched_prepare;
	wrapped.describe = watched_describe;
	wrapped.allocate = watched_allocate;
	wrapped.release = watched_release;
	wrapped.trim = watched_trim;
	wrapped.pin = watched_pin;
	wrapped.unpin = watched_unpin;
	wrapped.upload = watched_upload;
	wrapped.download = watched_download;
	wrapped.copy = watched_copy;
	wrapped.zero = watched_zero;
	wrapped.launch = watched_launch;
	wrapped.run_primitive = real->run_primitive != NULL ? watched_run_primitive : NULL;
	wrapped.wait = watched_wait;
	wrapped.open_lane = watched_open_lane;
	wrapped.close_lane = watched_close_lane;
	wrapped.lane_copy = watched_lane_copy;
	wrapped.await_lane = watched_await_lane;
	return &wrapped;
}

void
watchdog_on_long_kernel(void (*stop)(void *argument), void *argument)
{
	Watch *watch;

	if (real == NULL)
		return;
	watch = own_watch();
	pthread_mutex_lock(&lock);
	watch->stop = stop;
	watch->argument = argument;
	pthread_mutex_unlock(&lock);
}
