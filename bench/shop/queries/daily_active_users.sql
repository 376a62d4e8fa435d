-- Superset: a time series of distinct users over the last quarter.
SELECT DATE_TRUNC('day', occurred_at) AS occurred_at,
       COUNT(DISTINCT user_id) AS "COUNT_DISTINCT(user_id)"
FROM events
WHERE occurred_at >= TO_TIMESTAMP('2025-10-01 00:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US')
  AND occurred_at < TO_TIMESTAMP('2026-01-01 00:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US')
GROUP BY DATE_TRUNC('day', occurred_at)
ORDER BY "COUNT_DISTINCT(user_id)" DESC
LIMIT 10000;
