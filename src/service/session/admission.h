/*
 * admission.h
 *	  The queue in which queries wait for their turn on the device.
 */
#ifndef GPUJOIN_SERVICE_ADMISSION_H
#define GPUJOIN_SERVICE_ADMISSION_H

#include <pthread.h>
#include <sys/queue.h>

#include "service/base/base.h"

/* A query's place in the queue.  It starts as zeros. */
typedef struct Ticket
{
	TAILQ_ENTRY(Ticket) link;
	pthread_cond_t turn; /* exists only while it waits */
	bool is_waiting;
	bool counts;		/* against the limit */
	uint64_t expiry_ns; /* when it stops counting */
} Ticket;

/*
 * Waits until fewer than "limit" queries run and all earlier ones have entered.
 * Fails if *cancelled is true first; whoever sets that calls admission_wake().
 */
extern bool admission_enter(Ticket *ticket, uint32_t limit, const _Atomic bool *cancelled,
							uint64_t *waited_ns);
extern void admission_wake(Ticket *ticket);

/* Gives up the place.  Harmless if the ticket never entered. */
extern void admission_leave(Ticket *ticket);

/* Do several queries have a place now? */
extern bool admission_is_crowded(void);

#endif
