/*
 * loader.h
 *	  Carries out the tasks into which the service divides the scan of a table.
 */
#ifndef GPUJOIN_LOADER_H
#define GPUJOIN_LOADER_H

#include "utils/relcache.h"
#include "utils/snapshot.h"

#include "runtime/client.h"
#include "ir/spec.h"

typedef struct Loader Loader;

/*
 * "columns" have the relation's own attribute numbers.  The loader lives in the current memory
 * context.
 */
extern Loader *loader_create(Client *client, Relation relation, Snapshot snapshot,
							 const ColumnSpec *columns, int ncolumns);

/* If set, this is called before each task.  It may raise an error or end the process. */
extern void (*loader_before_task)(void);

/* Does the next task.  Returns false if there is none for now, or if it could not be finished. */
extern bool loader_do_task(Loader *loader);

#endif
