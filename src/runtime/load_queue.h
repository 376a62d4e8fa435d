/*
 * load_queue.h
 *	  The requests to load a table's columns in the background, and the worker that serves them.
 */
#ifndef GPUJOIN_LOAD_QUEUE_H
#define GPUJOIN_LOAD_QUEUE_H

#include "storage/lwlock.h"

/* shared.c provides the memory. */
extern size_t load_queue_size(void);
extern void load_queue_attach(void *memory, bool is_new, LWLock *lock);

/*
 * Queues a request for a database, and sees to it that a worker runs.  The request is dropped
 * if it is there already or there is no room.  The queue does not look into it.
 */
extern void load_queue_add(Oid database, const void *request, size_t size);

/* Tries again to start a worker, if requests wait for one. */
extern void load_queue_wake(void);

/* Counts the requests of all databases, with the one that is being served. */
extern int load_queue_length(void);

/* The rest is for the worker.  Returns its database, or InvalidOid if it is not wanted any more. */
extern Oid load_queue_claim(Datum argument);

/* Removes the request that it returned before, and returns a copy of the next one or NULL. */
extern void *load_queue_next(void);

/*
 * Asks queries to add nothing for a while, since that would only push other columns off the
 * device.
 */
extern void load_queue_pause(void);
extern bool load_queue_is_paused(void);

#endif
