/*
 * zone.c
 *	  A time zone as a kernel argument: a GjArray of GjZoneRule.
 *
 * The rules are PostgreSQL's own, read each time that a query runs.  A zone whose
 * clocks change every year has them only for some centuries, and outside those
 * its offset is unknown, which is a fault.
 */
#include "postgres.h"

#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/datetime.h"

#include "abi.h"
#include "compat/compat.h"
#include "exec/zone.h"

#define YEAR_START(year) (((pg_time_t) (year) -1970) * 31556952)
#define EARLIEST YEAR_START(-5000)
#define FIRST_KNOWN YEAR_START(1800)
#define LAST_KNOWN YEAR_START(2200)

typedef struct Change
{
	bool exists;
	pg_time_t at;
	long before; /* seconds east of Greenwich */
	long after;
} Change;

static Change
next_change(const pg_tz *zone, pg_time_t from)
{
	Change change = {0};
	int is_dst;
	int found = pg_next_dst_boundary(&from, &change.before, &is_dst, &change.at, &change.after,
									 &is_dst, zone);

	if (found < 0)
		elog(ERROR, "could not read the rules of a time zone");
	change.exists = found > 0;
	return change;
}

static void
add_rule(StringInfo out, TimestampTz start, int64 offset)
{
	appendBinaryStringInfo(out, (char *) &(GjZoneRule){start, offset}, sizeof(GjZoneRule));
	((GjArray *) out->data)->count++;
}

static void
add_rules(StringInfo out, const pg_tz *zone)
{
	Change change = next_change(zone, EARLIEST);

	if (change.exists && change.at <= FIRST_KNOWN)
	{
		add_rule(out, PG_INT64_MIN, GJ_UNKNOWN_OFFSET);
		change = next_change(zone, FIRST_KNOWN);
	}
	add_rule(out,
			 ((GjArray *) out->data)->count > 0 ? time_t_to_timestamptz(FIRST_KNOWN) : PG_INT64_MIN,
			 change.before * USECS_PER_SEC);
	for (; change.exists && change.at < LAST_KNOWN; change = next_change(zone, change.at))
		add_rule(out, time_t_to_timestamptz(change.at), change.after * USECS_PER_SEC);
	if (change.exists)
		add_rule(out, time_t_to_timestamptz(LAST_KNOWN), GJ_UNKNOWN_OFFSET);
}

bool
zone_write(StringInfo out, const text *name)
{
	pg_tz *zone = session_timezone;
	char spelling[TZ_STRLEN_MAX + 1];
	int offset;
	int type;

	appendBinaryStringInfo(out, (char *) &(GjArray){0}, sizeof(GjArray));
	if (name != NULL)
	{
		/* As in AT TIME ZONE, an abbreviation comes before a zone of the same name. */
		text_to_cstring_buffer(name, spelling, sizeof(spelling));
		type = compat_decode_zone_abbreviation(
			downcase_truncate_identifier(spelling, (int) strlen(spelling), false), &offset);
		if (type == TZ || type == DTZ)
		{
			add_rule(out, PG_INT64_MIN, offset * USECS_PER_SEC);
			return true;
		}
		zone = type == DYNTZ ? NULL : pg_tzset(spelling);
	}

	/* That is, without leap seconds. */
	if (zone == NULL || !pg_tz_acceptable(zone))
		return false;
	add_rules(out, zone);
	return true;
}
