-- Metabase: count of events by day of the week and hour of the day.
SELECT (CAST(extract(dow from "events"."occurred_at") AS integer) + 1) AS "occurred_at",
       CAST(extract(hour from "events"."occurred_at") AS integer) AS "occurred_at_2",
       COUNT(*) AS "count"
FROM "events"
WHERE "events"."is_bot" = FALSE
GROUP BY (CAST(extract(dow from "events"."occurred_at") AS integer) + 1),
         CAST(extract(hour from "events"."occurred_at") AS integer)
ORDER BY 1 ASC, 2 ASC;
