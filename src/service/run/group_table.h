/*
 * group_table.h
 *	  The hash tables of a sink's groups and of its DISTINCT aggregates' values.
 */
#ifndef GPUJOIN_SERVICE_GROUP_TABLE_H
#define GPUJOIN_SERVICE_GROUP_TABLE_H

#include "service/run/row_buffer.h"
#include "service/run/workspace.h"

typedef struct HashTable
{
	Memory memory;
	uint64_t slots;	  /* a power of two */
	uint64_t entries; /* that have been counted so far */
	bool was_full;
} HashTable;

typedef struct GroupTable
{
	HashTable groups;
	HashTable distinct; /* the values that DISTINCT aggregates have seen */
	uint32_t nkeys;
	Program *program; /* remembers the sizes that were found, for the next query */
	uint32_t stage;
	uint64_t estimate; /* the backend's, of the entries of both tables */
} GroupTable;

/*
 * "previous" is the table that was too small, if the request is to grow it;
 * only its sizes are used.  PROTO_NO_ROOM means that it cannot be any larger.
 */
extern ProtoStatus group_table_open(GroupTable *table, const ProtoStage *spec, Program *program,
									const ProtoSinkOpen *request, const GroupTable *previous);
extern void group_table_free(GroupTable *table);

/* Replaces "rows" by the groups in as many slots from *slot on as fit, and advances *slot. */
extern bool group_table_collect(GroupTable *table, uint64_t *slot, RowBuffer *rows,
								Workspace *workspace);

#endif
