/*
 * prune.h
 *	  Leaving out partitions that the values of parameters rule out.
 */
#ifndef GPUJOIN_PRUNE_H
#define GPUJOIN_PRUNE_H

#include "exec/execution.h"

/* The OIDs of those of the stage's tables that must be read. */
extern List *prune_tables(Execution *execution, const StageSpec *stage);

#endif
