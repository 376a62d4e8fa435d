-- Grafana: the query behind a dashboard's variable.
SELECT DISTINCT country FROM events WHERE device IN ('mobile','tablet') ORDER BY 1;
