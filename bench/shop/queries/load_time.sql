-- Grafana: the mean, spread and maximum in bins of 15 minutes, over 30 days.
SELECT date_bin('15 minutes', occurred_at, TIMESTAMPTZ '2001-01-01') AS "time",
       avg(load_ms) AS mean, stddev(load_ms) AS spread, max(load_ms) AS slowest
FROM events
WHERE occurred_at BETWEEN '2025-10-15T00:00:00Z' AND '2025-11-14T00:00:00Z' AND NOT is_bot
GROUP BY 1
ORDER BY 1;
