-- Metabase: a binned amount.
SELECT FLOOR(("events"."amount" / 50.0)) * 50.0 AS "amount", COUNT(*) AS "count"
FROM "events"
WHERE "events"."type" = CAST('add_to_cart' AS "event_type")
GROUP BY FLOOR(("events"."amount" / 50.0)) * 50.0
ORDER BY FLOOR(("events"."amount" / 50.0)) * 50.0 ASC;
