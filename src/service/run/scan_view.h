/*
 * scan_view.h
 *	  A scan's view of the resident rows, and which of them it may use.
 */
#ifndef GPUJOIN_SERVICE_SCAN_VIEW_H
#define GPUJOIN_SERVICE_SCAN_VIEW_H

#include "service/run/scan.h"

/* Holds on to what is resident now, and adds a ProtoResidency to the reply. */
extern void scan_view_take(Scan *scan, Buffer *reply);

/*
 * Takes a PROTO_SCAN_CHANGES request, and drops the segments that it says to.  False if
 * malformed.
 */
extern bool scan_view_read_changes(Scan *scan, Bytes request);

/* Sorts the scan's changes, and keeps only those in the segments that it uses.  Needs no lock. */
extern void scan_view_sort_changes(Scan *scan);

/* For a scan that reads: adds the unchanged rows to its extents, and queues work for the others. */
extern void scan_view_gather(Scan *scan);

#endif
