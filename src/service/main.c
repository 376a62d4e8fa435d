/*
 * main.c
 *	  gpujoin-service: the one process of a cluster that talks to the GPU.
 *
 * The server's background worker starts it in the data directory:
 *
 *	  gpujoin-service DEVICE ORDINAL MEMORY_BYTES DICTIONARY_BYTES HOST_BYTES
 *		  SHARED_BYTES COMPILERS TIMEOUT_MS CHECK_ARCHITECTURE
 *
 * The arguments are the settings, where 0 leaves a limit to the service; for HOST_BYTES
 * a negative number does.  SHARED_BYTES is the size of the server's shared memory.
 *
 * It includes no PostgreSQL header and maps none of the server's memory, so it
 * may use threads, and its crash is not the server's.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "service/base/host_limits.h"
#include "service/compile/program.h"
#include "service/device/faults.h"
#include "service/device/watchdog.h"
#include "service/session/connection.h"
#include "service/session/staging.h"
#include "service/store/host_memory.h"
#include "service/store/kept_lookup.h"
#include "service/store/placement.h"
#include "service/store/rebalance.h"
#include "service/store/shared_table.h"

/* Version 1.0 left its socket here, where it makes pg_rewind fail. */
#define OLD_SOCKET PROTO_CACHE_DIRECTORY "/socket"

/* By default, one compiler may run for each such amount of the host's memory. */
#define BYTES_PER_COMPILER ((uint64_t) 1 << 30)

/* By default, the host tier may take one part in so many of the memory that is not the server's. */
#define HOST_TIER_PARTS 4

/* Kernels that can be interpreted meanwhile are compiled on one thread for each so many cores. */
#define CORES_PER_BACKGROUND_COMPILER 4

/*
 * Queries stay on the CPU until the service reports its start, which waits this long for the
 * interpreter.  After that they compile their kernels until it is ready.
 */
#define INTERPRETER_WAIT_NS (45 * NS_PER_SECOND)

/* A dictionary's copy on the device is freed when no query has used it for this long. */
#define MIRROR_IDLE_NS (300 * NS_PER_SECOND)

/* Likewise for a shared join table.  This only has to bridge the time between two shards' tasks. */
#define SHARED_TABLE_IDLE_NS NS_PER_SECOND

/* A look-up table takes only host memory, and is kept for a dashboard's next refresh. */
#define LOOKUP_IDLE_NS (3600 * NS_PER_SECOND)

enum
{
	ARG_DEVICE = 1,
	ARG_ORDINAL,
	ARG_MEMORY,
	ARG_DICTIONARY_MEMORY,
	ARG_HOST_MEMORY,
	ARG_SHARED_MEMORY,
	ARG_COMPILERS,
	ARG_TIMEOUT,
	ARG_CHECK_ARCHITECTURE,
	ARGS
};

const Device *device;
DeviceInfo device_info;

static uint64_t
number(const char *argument)
{
	return strtoull(argument, NULL, 10);
}

static bool
open_device(char **argv)
{
	DeviceOptions options = {(int) number(argv[ARG_ORDINAL]), number(argv[ARG_MEMORY]),
							 argv[ARG_CHECK_ARCHITECTURE]};

	if (strcmp(argv[ARG_DEVICE], device_host.kind) == 0)
		device = &device_host;
	else
	{
#ifdef GPUJOIN_DEVICE_RUNTIME
		device = &device_cuda;
		if (number(argv[ARG_TIMEOUT]) > 0)
			device = watchdog_wrap(device, (uint32_t) number(argv[ARG_TIMEOUT]));
#else
		return base_fail(
			"gpujoin was built without the CUDA toolkit; install that and build again, "
			"or set gpujoin.device = host to try gpujoin without a GPU");
#endif
	}
	device = faults_wrap(device);
	return device->open(&options, &device_info);
}

static uint64_t
choose_host_limit(char **argv, HostLimits host)
{
	return argv[ARG_HOST_MEMORY][0] != '-'
			   ? number(argv[ARG_HOST_MEMORY])
			   : (host.memory - MIN(number(argv[ARG_SHARED_MEMORY]), host.memory)) /
					 HOST_TIER_PARTS;
}

/* Starts the store and the compilers, within what the host, or the container, has. */
static void
start_modules(char **argv)
{
	HostLimits host = host_limits();
	uint64_t dictionary_bytes = number(argv[ARG_DICTIONARY_MEMORY]);
	uint64_t compilers = number(argv[ARG_COMPILERS]);
	const char *operations = getenv(PROTO_OPERATIONS_VARIABLE);

	if (dictionary_bytes == 0)
		dictionary_bytes = MIN(PROTO_DICTIONARY_BYTES(device_info.memory_limit), host.memory / 4);
	if (compilers == 0)
		compilers = MAX(MIN(host.cores, host.memory / BYTES_PER_COMPILER), 1);
	device_info.findings.dictionary_limit = dictionary_set_limit(dictionary_bytes);
	device_info.findings.host_limit = choose_host_limit(argv, host);
	host_memory_set_limit(device_info.findings.host_limit);
	placement_start();
	program_start((uint32_t) compilers);
	if (operations == NULL)
		return;
	program_set_interpreter(
		operations, (uint32_t) MIN(compilers, MAX(host.cores / CORES_PER_BACKGROUND_COMPILER, 1)));
	if (getenv(PROTO_DEFER_VARIABLE) == NULL)
		program_await(program_interpreter(), INTERPRETER_WAIT_NS);
}

/* The umask leaves the socket to the server's user alone. */
static bool
open_socket(int *listener)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = PROTO_SOCKET};

	unlink(PROTO_SOCKET);
	*listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	return (*listener >= 0 && (mkdir(PROTO_SOCKET_DIRECTORY, S_IRWXU) == 0 || errno == EEXIST) &&
			bind(*listener, (struct sockaddr *) &address, sizeof(address)) == 0 &&
			listen(*listener, SOMAXCONN) == 0) ||
		   base_fail(
			   "could not listen on \"%s\": %m; check the data directory's permissions and free space",
			   PROTO_SOCKET);
}

/* Nothing resident may outlive the worker: a crash can undo commits, and empties the change log. */
static void *
await_supervisor(void *unused)
{
	char byte;

	while (read(PROTO_SUPERVISOR_FD, &byte, 1) < 0 && errno == EINTR)
		continue;
	unlink(PROTO_SOCKET);
	_exit(0);
}

/* Tells the supervisor that the process is alive.  watchdog.c sees to the driver. */
static void *
beat(void *unused)
{
	for (;;)
	{
		usleep(PROTO_BEAT_MS * 1000);
		send(PROTO_SUPERVISOR_FD, "", 1, MSG_DONTWAIT);
	}
	return NULL;
}

/*
 * Frees what is no longer needed, and moves columns between the tiers.  If the socket has been
 * deleted, the next service makes it again.
 */
static void *
keep_house(void *unused)
{
	device->enter_thread();
	for (;;)
	{
		sleep(1);
		if (access(PROTO_SOCKET, F_OK) != 0)
			base_die("its socket has been removed");
		if (resident_evict_dropped() > 0)
			device->trim();
		dictionary_free_idle_mirrors(MIRROR_IDLE_NS);
		while (shared_table_evict(SHARED_TABLE_IDLE_NS) || kept_lookup_evict(LOOKUP_IDLE_NS))
			continue;
		if (host_memory_used() > 0)
			placement_free_host(host_memory_shortage());
		rebalance_tiers();
		host_memory_trim();
		staging_free_unused();
		device->wait();
	}
	return NULL;
}

static void
watch(int poller, int fd, uint32_t events, Connection *connection)
{
	struct epoll_event event = {.events = events, .data.ptr = connection};

	if (epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event) != 0)
		base_die("could not watch a socket");
}

static void
accept_connection(int poller, int listener)
{
	int socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	Connection *connection = socket >= 0 ? connection_start(socket) : NULL;

	if (connection != NULL)
		watch(poller, socket, EPOLLRDHUP, connection);
	else if (socket < 0 && (errno == EMFILE || errno == ENFILE))
		base_die("out of file descriptors");
}

static _Noreturn void
serve(int listener)
{
	int poller = epoll_create1(EPOLL_CLOEXEC);

	watch(poller, listener, EPOLLIN, NULL);
	for (;;)
	{
		struct epoll_event event;

		if (epoll_wait(poller, &event, 1, -1) != 1)
			continue;
		if (event.data.ptr == NULL)
			accept_connection(poller, listener);
		else
		{
			epoll_ctl(poller, EPOLL_CTL_DEL, connection_socket(event.data.ptr), NULL);
			connection_hang_up(event.data.ptr);
		}
	}
}

int
main(int argc, char **argv)
{
	ProtoStarted started = {.version = PROTO_VERSION};
	struct rlimit files;
	int listener = -1;

	if (argc != ARGS || fcntl(PROTO_SUPERVISOR_FD, F_SETFD, FD_CLOEXEC) != 0)
		base_die(
			"this program is started by PostgreSQL, when gpujoin is in shared_preload_libraries");

	signal(SIGPIPE, SIG_IGN);
	umask(S_IRWXG | S_IRWXO);
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
	{
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}

	unlink(OLD_SOCKET);
	started.up = base_spawn(await_supervisor, NULL) && open_device(argv) &&
				 open_socket(&listener) && base_spawn(keep_house, NULL);
	started.memory_limit = device_info.memory_limit;
	snprintf(started.text, sizeof(started.text), "%s",
			 started.up ? device_info.name : base_failure());
	if (started.up)
		start_modules(argv);
	if (!bytes_write((Bytes){(const char *) &started, sizeof(started)}, PROTO_SUPERVISOR_FD) ||
		!bytes_write((Bytes){(const char *) &device_info.findings, sizeof(ProtoFindings)},
					 PROTO_SUPERVISOR_FD) ||
		!started.up || !base_spawn(beat, NULL))
		_exit(1);
	serve(listener);
}
