-- Metabase: count of events by day.
SELECT CAST("events"."occurred_at" AS date) AS "occurred_at", COUNT(*) AS "count"
FROM "events"
GROUP BY CAST("events"."occurred_at" AS date)
ORDER BY CAST("events"."occurred_at" AS date) ASC;
