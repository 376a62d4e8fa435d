/*
 * zone.h
 *	  A time zone as a kernel argument: a GjArray of GjZoneRule.
 */
#ifndef GPUJOIN_ZONE_H
#define GPUJOIN_ZONE_H

#include "lib/stringinfo.h"

/*
 * "name" is NULL for the session's zone.  False if it is none, or one that the
 * device cannot follow.
 */
extern bool zone_write(StringInfo out, const text *name);

#endif
