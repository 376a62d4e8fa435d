/*
 * derive.h
 *	  Translating an expression to the Derivation by which the loader computes it.
 */
#ifndef GPUJOIN_DERIVE_H
#define GPUJOIN_DERIVE_H

#include "ir/derivation.h"

typedef struct Deriving
{
	Derivation derivation;
	const Var *first; /* input 0, once it has been met */
	bool could_leak;  /* it has a function that must not see a hidden row */
	bool fills_nulls; /* it may have a value where all its inputs are null */
} Deriving;

/*
 * Fills in "deriving".  False unless the expression reads a column, and the loader has all of
 * it.
 */
extern bool derive_expr(Deriving *deriving, Expr *expr);

#endif
