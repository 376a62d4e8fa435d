/*
 * shared.c
 *	  The state in shared memory: whether there is a device, and the counters.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/atomics.h"
#include "storage/ipc.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "storage/spin.h"

#include "shared.h"

typedef struct Shared
{
	slock_t lock; /* protects "device" */
	SharedDevice device;
	pg_atomic_uint32 up; /* its state again, for the planner to read without the lock */
	pg_atomic_uint64 counters[COUNTERS];
} Shared;

static Shared *shared;

static shmem_request_hook_type next_request;
static shmem_startup_hook_type next_startup;

static void
request_memory(void)
{
	if (next_request != NULL)
		next_request();
	RequestAddinShmemSpace(sizeof(Shared));
}

static void
attach_memory(void)
{
	bool found;

	if (next_startup != NULL)
		next_startup();
	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	shared = ShmemInitStruct("gpujoin", sizeof(Shared), &found);
	if (!found)
	{
		SpinLockInit(&shared->lock);
		shared->device = (SharedDevice){.state = DEVICE_STARTING};
		pg_atomic_init_u32(&shared->up, false);
		for (int i = 0; i < COUNTERS; i++)
			pg_atomic_init_u64(&shared->counters[i], 0);
	}
	LWLockRelease(AddinShmemInitLock);
}

void
shared_install_hooks(void)
{
	next_request = shmem_request_hook;
	shmem_request_hook = request_memory;
	next_startup = shmem_startup_hook;
	shmem_startup_hook = attach_memory;
}

void
shared_require(void)
{
	if (shared == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("gpujoin must be loaded when the server starts"),
				errhint("Add gpujoin to shared_preload_libraries and restart the server."));
}

bool
shared_device_is_up(void)
{
	return pg_atomic_read_u32(&shared->up);
}

SharedDevice
shared_device(void)
{
	SharedDevice device;

	SpinLockAcquire(&shared->lock);
	device = shared->device;
	SpinLockRelease(&shared->lock);
	return device;
}

void
shared_set_device(const SharedDevice *device)
{
	SpinLockAcquire(&shared->lock);
	shared->device = *device;
	pg_atomic_write_u32(&shared->up, device->state == DEVICE_UP);
	SpinLockRelease(&shared->lock);
}

void
shared_count(Counter counter, uint64 amount)
{
	if (amount > 0)
		pg_atomic_fetch_add_u64(&shared->counters[counter], (int64) amount);
}

uint64
shared_counter(Counter counter)
{
	return pg_atomic_read_u64(&shared->counters[counter]);
}
