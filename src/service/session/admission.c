/*
 * admission.c
 *	  The queue in which queries wait for their turn on the device.
 *
 * A few queries fill the device, and more would only divide its memory.  The
 * rest wait, first come first served.
 *
 * A query that has entered may run for hours, or wait in a CPU input for a lock
 * that a queued one holds, which no deadlock detector would see.  So it stops
 * counting against the limit after a while.
 */
#include "service/session/admission.h"

#define LEASE_NS (2 * NS_PER_SECOND)

typedef TAILQ_HEAD(TicketList, Ticket) TicketList;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TicketList waiting = TAILQ_HEAD_INITIALIZER(waiting);
static TicketList running = TAILQ_HEAD_INITIALIZER(running); /* oldest first */
static _Atomic uint32_t nrunning;

static void
stop_counting(Ticket *ticket)
{
	TAILQ_REMOVE(&running, ticket, link);
	ticket->counts = false;
	nrunning--;
}

static void
wake_first(void)
{
	if (!TAILQ_EMPTY(&waiting))
		pthread_cond_signal(&TAILQ_FIRST(&waiting)->turn);
}

/*
 * Sleeps until the ticket's turn may have come.  The first in the queue also ends expired
 * leases.
 */
static void
await_place(Ticket *ticket)
{
	Ticket *oldest = TAILQ_FIRST(&running);
	uint64_t now = base_clock_ns();
	struct timespec expiry;

	if (TAILQ_FIRST(&waiting) != ticket)
		pthread_cond_wait(&ticket->turn, &lock);
	else if (oldest->expiry_ns <= now)
		stop_counting(oldest);
	else
	{
		expiry = base_deadline(oldest->expiry_ns - now);
		pthread_cond_clockwait(&ticket->turn, &lock, CLOCK_MONOTONIC, &expiry);
	}
}

bool
admission_enter(Ticket *ticket, uint32_t limit, const _Atomic bool *cancelled, uint64_t *waited_ns)
{
	uint64_t start = base_clock_ns();
	bool waited = false;
	bool entered;

	pthread_cond_init(&ticket->turn, NULL);
	pthread_mutex_lock(&lock);
	TAILQ_INSERT_TAIL(&waiting, ticket, link);
	ticket->is_waiting = true;
	for (; !*cancelled && (TAILQ_FIRST(&waiting) != ticket || nrunning >= MAX(limit, 1));
		 waited = true)
		await_place(ticket);
	TAILQ_REMOVE(&waiting, ticket, link);
	ticket->is_waiting = false;

	entered = !*cancelled;
	if (entered)
	{
		TAILQ_INSERT_TAIL(&running, ticket, link);
		ticket->expiry_ns = base_clock_ns() + LEASE_NS;
		ticket->counts = true;
		nrunning++;
	}
	wake_first();
	pthread_mutex_unlock(&lock);
	pthread_cond_destroy(&ticket->turn);
	*waited_ns = waited ? base_clock_ns() - start : 0;
	return entered || base_fail("cancelled");
}

void
admission_wake(Ticket *ticket)
{
	pthread_mutex_lock(&lock);
	if (ticket->is_waiting)
		pthread_cond_signal(&ticket->turn);
	pthread_mutex_unlock(&lock);
}

void
admission_leave(Ticket *ticket)
{
	pthread_mutex_lock(&lock);
	if (ticket->counts)
		stop_counting(ticket);
	wake_first();
	pthread_mutex_unlock(&lock);
}

bool
admission_is_crowded(void)
{
	return nrunning > 1;
}
