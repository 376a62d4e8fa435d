/*
 * definition.h
 *	  The request that begins a query on the service: its settings, dictionaries and stages.
 */
#ifndef GPUJOIN_EXEC_DEFINITION_H
#define GPUJOIN_EXEC_DEFINITION_H

#include "ir/spec.h"
#include "runtime/client.h"

/* Both add the parts of a PROTO_QUERY_BEGIN.  "max_rows" is 0 unless the run is limited. */
extern void definition_add(Client *client, const QuerySpec *spec, ParamListInfo params,
						   uint64 max_rows);
extern void definition_add_without_stages(Client *client, const QuerySpec *spec,
										  ParamListInfo params);

#endif
