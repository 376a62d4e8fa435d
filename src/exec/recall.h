/*
 * recall.h
 *	  The names by which the service finds the look-up tables of earlier queries.
 */
#ifndef GPUJOIN_RECALL_H
#define GPUJOIN_RECALL_H

#include "nodes/params.h"

#include "ir/spec.h"
#include "runtime/client.h"

/* Each adds a string to a request.  It is empty if the thing must end with the query. */
extern void recall_add_dictionary(Client *client, const QuerySpec *spec, ParamListInfo params,
								  int dictionary);
extern void recall_add_function(Client *client, const QuerySpec *spec, ParamListInfo params,
								const ArgSpec *arg);

#endif
