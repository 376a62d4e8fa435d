-- Grafana: hourly percentiles over 30 days.
SELECT floor(extract(epoch from occurred_at)/3600)*3600 AS "time",
       percentile_cont(0.5) WITHIN GROUP (ORDER BY load_ms) AS p50,
       percentile_cont(0.95) WITHIN GROUP (ORDER BY load_ms) AS p95
FROM events
WHERE occurred_at BETWEEN '2025-12-01T08:30:00Z' AND '2025-12-31T08:30:00Z' AND type = 'page_view'
GROUP BY 1
ORDER BY 1;
