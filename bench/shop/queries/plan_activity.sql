-- Django: annotate(month=TruncMonth(...)).values("month", "user__plan") with a filtered Count.
SELECT DATE_TRUNC('month', "events"."occurred_at" AT TIME ZONE 'Europe/Berlin') AS "month",
       "users"."plan" AS "user__plan",
       COUNT("events"."id") AS "events",
       COUNT("events"."id") FILTER (WHERE "events"."type" = 'purchase') AS "purchases"
FROM "events"
INNER JOIN "users" ON ("events"."user_id" = "users"."id")
WHERE ("events"."occurred_at" >= '2025-01-01 00:00:00+01:00'::timestamptz AND "users"."newsletter")
GROUP BY 1, 2
ORDER BY 1 ASC, 2 ASC;
