/*
 * arguments.h
 *	  A stage's kernel arguments: constants, parameters, arrays and look-up tables.
 */
#ifndef GPUJOIN_ARGUMENTS_H
#define GPUJOIN_ARGUMENTS_H

#include "exec/execution.h"

/*
 * Evaluates them the first time, and each time extends the look-up tables to their
 * dictionaries' ends.
 */
extern ProtoStatus arguments_prepare(Execution *execution, int number);

/* Adds the stage's words to a request. */
extern void arguments_add_words(Execution *execution, int stage);

#endif
