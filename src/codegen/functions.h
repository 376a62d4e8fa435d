/*
 * functions.h
 *	  The SQL functions and aggregates that can run on the device, and how.
 */
#ifndef GPUJOIN_FUNCTIONS_H
#define GPUJOIN_FUNCTIONS_H

#include "codegen/spec.h"

typedef enum FunctionTrait
{
	FUNCTION_EQUALITY = 1,	 /* so its operands can be keys */
	FUNCTION_INEQUALITY = 2, /* the opposite of one */
	FUNCTION_ON_CODES = 4,	 /* compares dictionary codes */
	FUNCTION_TRIMS = 8		 /* of strings without their trailing blanks */
} FunctionTrait;

typedef struct DeviceFunction
{
	Oid oid;
	const char *name; /* in cuda/functions.cuh */
	int traits;
} DeviceFunction;

typedef struct DeviceAggregate
{
	Oid oid;
	OutputKind output;
} DeviceAggregate;

/* Both return NULL if there is none. */
extern const DeviceFunction *functions_find(Oid function);
extern const DeviceAggregate *functions_find_aggregate(Oid aggregate);

/* May PostgreSQL be asked for its value at each entry of a dictionary, visible or not? */
extern bool functions_can_tabulate(Oid function);

#endif
