/*
 * refresh.h
 *	  Moving a table's resident rows forward to a later snapshot.
 */
#ifndef GPUJOIN_SERVICE_REFRESH_H
#define GPUJOIN_SERVICE_REFRESH_H

#include "service/run/scan.h"

/* Queues the work that follows from the scan's changes and verdicts. */
extern void refresh_start(Scan *scan);

/*
 * Replaces the rows at the scan's changed addresses by those of "tail", which may be
 * NULL, and whose columns are "decoded".  The caller holds resident_lock.
 */
extern void refresh_apply(Scan *scan, Fragment *tail, Extent *decoded);

/*
 * May the scan replace that segment by its own load of it?  Not if a query has replaced it or is
 * adding columns to it, or if that would lose columns which came after the refresher chose its own.
 * The next turn then tries again.  The caller holds resident_lock.
 */
extern bool refresh_may_compact(const Scan *scan, uint32_t number);

#endif
