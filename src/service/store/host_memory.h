/*
 * host_memory.h
 *	  The memory of the host tier, within gpujoin.host_memory.
 */
#ifndef GPUJOIN_SERVICE_HOST_MEMORY_H
#define GPUJOIN_SERVICE_HOST_MEMORY_H

#include "service/store/memory.h"

extern void host_memory_set_limit(uint64_t bytes);

/* Evicts nothing.  Two allocations that touch can be copied as one. */
extern bool host_memory_allocate(Memory *memory, size_t bytes);
extern void host_memory_release(Memory *memory);

/* Has all of it been pinned, so far? */
extern bool host_memory_is_pinned(void);

/* Could so much be allocated, but for fragmentation? */
extern bool host_memory_has_room(size_t bytes);

/* Gives what is unused back to the system. */
extern void host_memory_trim(void);

/* How much the system needs back, since other processes have grown. */
extern uint64_t host_memory_shortage(void);

/* What has been taken from the system. */
extern uint64_t host_memory_used(void);

#endif
