-- Grafana: a bar gauge of CASE buckets, over a year.
SELECT CASE WHEN load_ms < 200 THEN 'fast'
            WHEN load_ms < 1000 THEN 'fair'
            WHEN load_ms < 3000 THEN 'slow'
            ELSE 'very slow' END AS bucket,
       count(*) AS events, stddev(scroll_depth) AS scroll_spread
FROM events
WHERE occurred_at BETWEEN '2024-12-31T08:30:00Z' AND '2025-12-31T08:30:00Z'
GROUP BY 1
ORDER BY min(load_ms);
