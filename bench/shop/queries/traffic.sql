-- Grafana: $__timeGroupAlias and $__timeFilter over 90 days, with a series for each device.
SELECT floor(extract(epoch from occurred_at)/7200)*7200 AS "time", device AS metric, count(*)
FROM events
WHERE occurred_at BETWEEN '2025-10-02T08:30:00Z' AND '2025-12-31T08:30:00Z'
GROUP BY 1, 2
ORDER BY 1, 2;
