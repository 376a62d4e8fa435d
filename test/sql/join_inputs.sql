-- Whatever can feed a join: other GPU nodes, and any plan on the CPU.
\i test/lib/setup.psql

CREATE TABLE trip AS SELECT i id, nullif(i % 120, 7) route, i % 37 driver, i % 50 fare, 'zone ' || i % 9 zone
FROM generate_series(1, 6000) i;
CREATE TABLE route AS SELECT i id, i % 15 depot, 'zone ' || i % 12 zone, i * 1.10 toll FROM generate_series(1, 100) i;
CREATE TABLE depot AS SELECT i id, i % 4 city FROM generate_series(1, 12) i;
CREATE INDEX ON route (id);
CREATE MATERIALIZED VIEW kept AS TABLE route;
VACUUM ANALYZE trip, route, depot, kept;

-- Bushy trees. The outer joins leave the planner no other shape.
SELECT compare('GpuJoin GpuAgg', 'SELECT d.city, count(*), sum(t.fare) FROM trip t
    LEFT JOIN (route r JOIN depot d ON d.id = r.depot) ON r.id = t.route GROUP BY 1');
SELECT compare('GpuJoin', 'SELECT t.id, d.id, r.toll, e.id FROM (trip t JOIN depot d ON d.id = t.driver)
    FULL JOIN (route r LEFT JOIN depot e ON e.id = r.depot) ON r.id = t.route');
SELECT compare('GpuJoin GpuAgg', 'SELECT t.id, g.n FROM trip t
    JOIN (SELECT route, count(*) n, max(fare) top FROM trip GROUP BY 1) g ON g.route = t.route AND t.fare = g.top');
SELECT compare('GpuJoin GpuAgg', 'SELECT t.id, g.* FROM trip t
    LEFT JOIN (SELECT zone, avg(depot), sum(id::int8) FROM route GROUP BY 1) g USING (zone) WHERE t.id < 99');
SELECT compare('GpuAgg', 'SELECT n, count(*), sum(s) FROM (SELECT route, driver, count(*) n, sum(fare) s FROM trip GROUP BY 1, 2) g GROUP BY 1');

CREATE FUNCTION routes() RETURNS SETOF route LANGUAGE plpgsql STABLE AS 'BEGIN RETURN QUERY TABLE route; END';
SELECT compare('GpuJoin', format('WITH cte AS MATERIALIZED (TABLE route) SELECT t.id, r.zone FROM trip t JOIN %s r ON r.id = t.route', input))
FROM unnest(ARRAY['cte', 'routes()', 'kept', '(SELECT * FROM route ORDER BY id LIMIT 20)',
    $$(SELECT i id, 'z' || i zone FROM generate_series(1, 50) i)$$,
    $$(SELECT * FROM (VALUES (1, 'a'), (1, NULL), (NULL, 'c')) v (id, zone))$$,
    '(SELECT rank() OVER (ORDER BY depot)::int id, zone FROM route)',
    '(SELECT id, zone FROM route EXCEPT SELECT depot, zone FROM route)',
    $$(SELECT id, zone FROM route UNION ALL SELECT city, 'depot' FROM depot)$$,
    '(SELECT * FROM route TABLESAMPLE BERNOULLI (100) REPEATABLE (1))']) input;

-- Text keys and values that only the CPU understands, from a CPU plan on either side or both.
SELECT compare('GpuJoin', 'SELECT t.id, r.toll FROM trip t FULL JOIN routes() r ON r.zone = t.zone AND r.id = t.route');
SELECT compare('GpuJoin GpuAgg', 'SELECT r.zone, sum(i) FROM generate_series(1, 100000) i JOIN route r ON r.id = i % 128 GROUP BY 1');
SELECT compare('anywhere', 'SELECT count(*) FROM generate_series(1, 1000) a JOIN generate_series(500, 2000) b ON a = b');
SELECT compare('anywhere', 'WITH RECURSIVE walk (id) AS (SELECT 100 UNION SELECT r.depot FROM walk w JOIN route r USING (id)) TABLE walk');

SET enable_seqscan = off;
SELECT compare('GpuJoin', 'SELECT t.id, r.zone FROM trip t JOIN route r ON r.id = t.route WHERE r.id BETWEEN 3 AND 9');
RESET enable_seqscan;

CREATE EXTENSION file_fdw;
CREATE SERVER programs FOREIGN DATA WRAPPER file_fdw;
CREATE FOREIGN TABLE outside (id int) SERVER programs OPTIONS (program 'seq 5 40');
SELECT compare('GpuJoin GpuAgg', 'SELECT o.id, count(*) FROM trip t JOIN outside o ON o.id = t.route GROUP BY 1');
