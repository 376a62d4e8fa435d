-- Metabase: sum of purchases by week, with weeks that start on Sunday.
SELECT CAST((DATE_TRUNC('week', ("events"."occurred_at" + INTERVAL '1 day'))
             + INTERVAL '-1 day') AS date) AS "occurred_at",
       SUM("events"."amount") AS "sum"
FROM "events"
WHERE "events"."type" = CAST('purchase' AS "event_type")
GROUP BY CAST((DATE_TRUNC('week', ("events"."occurred_at" + INTERVAL '1 day'))
               + INTERVAL '-1 day') AS date)
ORDER BY CAST((DATE_TRUNC('week', ("events"."occurred_at" + INTERVAL '1 day'))
               + INTERVAL '-1 day') AS date) ASC;
