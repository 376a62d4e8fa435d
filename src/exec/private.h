/*
 * private.h
 *	  What the planner leaves in a GPU node for the executor.
 *
 * The top node of a pipeline does all the work.  The nodes below it stand for
 * the parts that were fused into it: they never run, and only show their part
 * in EXPLAIN.  Among their children are the CPU plans that feed the device.
 * The top node's last child is the plan that it falls back to, if it has one.
 */
#ifndef GPUJOIN_PRIVATE_H
#define GPUJOIN_PRIVATE_H

#include "nodes/extensible.h"

typedef enum NodeKind
{
	NODE_IS_SCAN,
	NODE_IS_SUBQUERY, /* a GpuScan too */
	NODE_IS_JOIN,
	NODE_IS_AGG,
	NODE_IS_WINDOW
} NodeKind;

/* The entries of custom_private. */
typedef enum NodePrivate
{
	NODE_KIND,	 /* Integer: a NodeKind */
	NODE_STAGE,	 /* Integer; -1 for a part that is in no stage */
	NODE_LEVEL,	 /* Integer: see Placement */
	NODE_RELID,	 /* Integer: the least of custom_relids before the range tables were merged */
	NODE_JOIN,	 /* Integer: a GjJoinKind, or -1 */
	NODE_LABELS, /* Strings */
	NODE_SHOWN,	 /* for each label, a String, or a List of expressions with the planner's varnos */
	NODE_SPEC,	 /* only on a top node: a Const that holds the QuerySpec */
	NODE_DECLINED,	/* only on a top node: a String, empty unless the spec cannot be run */
	NODE_FUNCTIONS, /* only on a top node: OIDs, with all that the device or the loader calls */
	NODE_FALLBACK,	/* only on a top node: a Boolean, false if it has none; see nesting.c */
	NODE_FORECAST,	/* only on a top node: a Const that holds the Forecast */
} NodePrivate;

#define node_private(scan, entry) list_nth((scan)->custom_private, entry)
#define node_kind(scan) ((NodeKind) intVal(node_private(scan, NODE_KIND)))
#define node_is_upper(scan) (node_kind(scan) == NODE_IS_AGG || node_kind(scan) == NODE_IS_WINDOW)
#define node_is_top(scan) (list_length((scan)->custom_private) > NODE_SPEC)
#define node_has_fallback(scan) (node_is_top(scan) && boolVal(node_private(scan, NODE_FALLBACK)))

/*
 * A label that ends so has a list of keys.  The next has one of calls, and any other of
 * conditions.
 */
#define NODE_LIST_SUFFIX "Key"
#define NODE_FUNCTIONS_LABEL "Functions"

#endif
