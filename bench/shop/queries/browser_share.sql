-- Metabase: an unfolded JSON field, a "contains" filter and a share, over the last six months.
SELECT ("events"."properties" #>> array['browser']::text[])::text AS "properties → browser",
       COUNT(*) AS "count",
       CAST(SUM(CASE WHEN "events"."load_ms" > 1000 THEN 1 ELSE 0.0 END) AS float)
           / NULLIF(COUNT(*), 0) AS "slow share"
FROM "events"
WHERE (LOWER("events"."path") LIKE '%products%')
  AND ("events"."occurred_at" >= DATE_TRUNC('month',
       (timestamp with time zone '2026-01-01 09:30:00+01:00' + INTERVAL '-6 month')))
GROUP BY "properties → browser"
ORDER BY "properties → browser" ASC;
