/*
 * zone.c
 *	  Writes a time zone as a kernel argument: a GjArray of GjZoneRule.
 *
 * A rule is an offset from UTC and the instant from which it holds.  The rules
 * are PostgreSQL's own, found each time that a query runs by stepping from one
 * change of the clocks to the next.  A zone whose clocks change every year would
 * have rules without end, so only those from 1800 to 2200 are listed.  Outside
 * those years its offset is GJ_UNKNOWN_OFFSET, and a row that needs it makes the
 * query fall back.
 *
 * PostgreSQL reads a zone in two ways: pg_localtime() turns an instant into a
 * wall time, and pg_next_dst_boundary() serves the opposite direction.  The
 * device has one list for both, so the two are checked against each other.
 */
#include "postgres.h"

#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/datetime.h"

#include "abi.h"
#include "compat/compat.h"
#include "exec/zone.h"

/* This is a mean Gregorian year in seconds, so the result may be off by a day. */
#define YEAR_START(year) (((pg_time_t) (year) -1970) * 31556952)
#define EARLIEST YEAR_START(-5000)
#define FIRST_KNOWN YEAR_START(1800)
#define LAST_KNOWN YEAR_START(2200)

/* The next change of the clocks.  Offsets are in seconds east of Greenwich. */
typedef struct Change
{
	bool exists; /* if not, "before" holds for ever and the other fields are 0 */
	pg_time_t at;
	long before;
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

static bool
has_offset(const pg_tz *zone, pg_time_t instant, long offset)
{
	const struct pg_tm *wall = pg_localtime(&instant, zone);

	return wall != NULL && wall->tm_gmtoff == offset;
}

/*
 * Does PostgreSQL use the offset change.before all the way from "from" to that change?  It may not
 * in a POSIX zone whose summer time ends after the next year's has begun: its list of changes is
 * then out of order, and what a search finds in it depends on where the search looks first.
 */
static bool
is_steady(const pg_tz *zone, pg_time_t from, Change change)
{
	if (!change.exists)
		return has_offset(zone, from, change.before);
	return change.at > from && next_change(zone, change.at - 1).at == change.at &&
		   has_offset(zone, from, change.before) && has_offset(zone, change.at - 1, change.before);
}

/* Returns false if no list of rules would give PostgreSQL's results. */
static bool
add_rules(StringInfo out, const pg_tz *zone)
{
	pg_time_t from = EARLIEST;
	Change change = next_change(zone, from);

	if (change.exists && change.at <= FIRST_KNOWN)
	{
		from = FIRST_KNOWN;
		change = next_change(zone, from);
		add_rule(out, PG_INT64_MIN, GJ_UNKNOWN_OFFSET);
		add_rule(out, time_t_to_timestamptz(from), change.before * USECS_PER_SEC);
	}
	else
		add_rule(out, PG_INT64_MIN, change.before * USECS_PER_SEC);

	while (is_steady(zone, from, change))
	{
		long announced = change.after;

		if (!change.exists)
			return true;
		if (change.at >= LAST_KNOWN)
		{
			add_rule(out, time_t_to_timestamptz(LAST_KNOWN), GJ_UNKNOWN_OFFSET);
			return true;
		}
		from = change.at;
		change = next_change(zone, from);
		add_rule(out, time_t_to_timestamptz(from), announced * USECS_PER_SEC);

		/*
		 * Two changes can fall on one instant, as when summer time ends just as the next year's
		 * begins.  PostgreSQL announces only the first, and reads the wall times of the next day
		 * by it, while instants get the second.  The device does the same with two rules.
		 */
		if (change.before != announced)
			add_rule(out, time_t_to_timestamptz(from), change.before * USECS_PER_SEC);
	}
	return false;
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

		/*
		 * An abbreviation such as MSK, whose offset has changed over time, is left to
		 * PostgreSQL.
		 */
		zone = type == DYNTZ ? NULL : pg_tzset(spelling);
	}

	/* pg_tz_acceptable() refuses a zone with leap seconds, which the device does not count. */
	return zone != NULL && pg_tz_acceptable(zone) && add_rules(out, zone);
}
