-- Superset: a table of the most visited paths.
SELECT path AS path, COUNT(*) AS count, AVG(load_ms) AS "AVG(load_ms)",
       AVG(scroll_depth) AS "AVG(scroll_depth)"
FROM events
WHERE occurred_at >= TO_TIMESTAMP('2025-01-01 00:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US')
  AND is_bot IS false
GROUP BY path
ORDER BY count DESC, path ASC
LIMIT 100;
