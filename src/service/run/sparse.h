/*
 * sparse.h
 *	  Which columns in the host tier a run reads for so few rows that copying them would not pay.
 */
#ifndef GPUJOIN_SERVICE_SPARSE_H
#define GPUJOIN_SERVICE_SPARSE_H

#include "service/store/extent_list.h"

typedef enum SparseMode
{
	SPARSE_COPY_ALL,
	SPARSE_SAMPLE, /* nothing is copied until some rows have been counted */
	SPARSE_BY_SHARES,
	SPARSE_COPY_NOTHING
} SparseMode;

/* The arrays are indexed as ProtoRan.rows is. */
typedef struct Sparsity
{
	SparseMode mode;
	const ProtoStage *stage;
	double shares[GJ_MAX_JOINS + 1]; /* of the scanned rows, that are expected to get so far */

	/* Since the last review. */
	uint64_t scanned;
	uint64_t rows[GJ_MAX_JOINS + 1];
} Sparsity;

/* "last" is that of the stage's run before, as over another partition; or all zeros. */
extern Sparsity sparse_start(const ProtoStage *stage, const ExtentList *extents, Sparsity last);

/* For a run that has no room for copies.  False if kernels cannot read the host tier. */
extern bool sparse_stop_copying(Sparsity *sparsity);

/* Is a column of the host tier read in place?  It is the stage's "number", in so many rows. */
extern bool sparse_stays(const Sparsity *sparsity, const ExtentColumn *column, uint32_t number,
						 uint64_t nrows);

/* Takes the rows of a launch over so many positions. */
extern void sparse_count(Sparsity *sparsity, uint64_t length, const GjControl *report);

/* Raises the shares that the rows since the last review have far exceeded.  False if none. */
extern bool sparse_review(Sparsity *sparsity);

#endif
