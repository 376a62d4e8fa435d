-- Superset: a table with a JSON dimension and custom metrics.
SELECT COALESCE(properties ->> 'utm_source', '(direct)') AS source,
       COUNT(*) FILTER (WHERE type = 'product_view') AS views,
       COUNT(*) FILTER (WHERE type = 'purchase') AS purchases,
       ROUND(SUM(amount) FILTER (WHERE type = 'purchase'), 2) AS revenue
FROM events
WHERE occurred_at >= TO_TIMESTAMP('2025-01-01 00:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US')
GROUP BY COALESCE(properties ->> 'utm_source', '(direct)')
ORDER BY revenue DESC
LIMIT 1000;
