-- Superset: a weekly time series, limited to the five largest series.
SELECT DATE_TRUNC('week', occurred_at) AS occurred_at, country AS country, COUNT(*) AS count
FROM events
JOIN (SELECT country AS country__, COUNT(*) AS mme_inner__
      FROM events
      WHERE occurred_at >= TO_TIMESTAMP('2025-01-01 00:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US')
      GROUP BY country
      ORDER BY mme_inner__ DESC
      LIMIT 5) AS series_limit ON country = country__
WHERE occurred_at >= TO_TIMESTAMP('2025-01-01 00:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US')
GROUP BY DATE_TRUNC('week', occurred_at), country
ORDER BY count DESC
LIMIT 10000;
