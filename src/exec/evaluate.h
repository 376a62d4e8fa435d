/*
 * evaluate.h
 *	  Evaluating an expression that PostgreSQL's own plan might never have reached.
 */
#ifndef GPUJOIN_EVALUATE_H
#define GPUJOIN_EVALUATE_H

#include "nodes/execnodes.h"

/* Also runs any subqueries whose results the expression has as parameters. */
extern ExprState *evaluate_prepare(PlanState *node, Expr *expr);

/*
 * False if that raises an error about the data, which is then dropped unseen.
 * The code generator admits only functions for which that is safe.
 */
extern bool evaluate(ExprState *state, ExprContext *context, Datum *value, bool *is_null);

/* Both at once.  The value lasts until the node's per-tuple memory is reset. */
extern bool evaluate_once(PlanState *node, Expr *expr, Datum *value, bool *is_null);

#endif
