-- A subquery with inequalities is joined with the outer values. Those may come from a table within other subqueries.
\i test/lib/setup.psql
\set ECHO none
\i test/lib/whole.sql

DELETE FROM sale WHERE id > 400;
DELETE FROM refund WHERE id > 400;
CREATE VIEW guarded WITH (security_barrier) AS SELECT shop, id FROM sale WHERE qty > 3;
VACUUM ANALYZE sale, refund;
CREATE FUNCTION followed(source text) RETURNS text LANGUAGE sql AS $$
    SELECT format('SELECT (SELECT count(*) FROM refund r WHERE r.shop IS NOT DISTINCT FROM f.shop AND r.id > f.id AND r.id <= f.id + 200), count(*)
                   FROM (%s) f (shop, id) GROUP BY 1', source)
$$;

SELECT compare_whole(followed(source))
FROM unnest(ARRAY['SELECT shop, id FROM (SELECT *, row_number() OVER (PARTITION BY shop ORDER BY price, id) n FROM sale WHERE qty > 1) s WHERE n = 1',
                  'SELECT DISTINCT ON (shop) shop, id FROM sale ORDER BY shop, qty, id',
                  'SELECT shop, qty FROM sale GROUP BY 1, 2 HAVING count(*) > 1',
                  'SELECT s.shop, s.id FROM (SELECT * FROM sale ORDER BY id DESC LIMIT 70) s LEFT JOIN shop USING (note) OFFSET 0']) source;

\echo No one table has these values, or may show them.
SELECT compare('anywhere', followed(source)), EXISTS (SELECT FROM plan_nodes(followed(source)) WHERE node ->> 'Parent Relationship' = 'SubPlan') on_cpu
FROM unnest(ARRAY['SELECT shop, min(id) FROM sale GROUP BY 1',
                  'SELECT shop, id + 1 FROM sale OFFSET 0',
                  'SELECT shop, qty FROM sale WHERE shop > 0 GROUP BY ROLLUP (1, 2)',
                  'SELECT s.shop, s.id FROM shop LEFT JOIN sale s ON s.id = shop.shop * 20 OFFSET 0',
                  'SELECT shop.shop, s.id FROM shop JOIN sale s USING (note) OFFSET 0',
                  'SELECT shop, id FROM sale UNION SELECT shop, shop FROM shop',
                  'TABLE guarded']) source;

\echo A band is not searched for all the values of a table on behalf of a few of its rows.
CREATE TABLE reading AS SELECT i id, i % 500 sensor FROM generate_series(1, 20000) i;
VACUUM ANALYZE reading;
SET gpujoin.force = off;
SET gpujoin.setup_cost = 1;
SET max_parallel_workers_per_gather = 0;
SELECT source, condition, EXISTS (SELECT FROM plan_nodes(format(
    'SELECT sum((SELECT count(*) FROM reading r WHERE r.id > f.id AND %s)) FROM (%s) f', condition, source))
    WHERE node ->> 'Parent Relationship' = 'SubPlan') on_cpu
FROM (VALUES ('TABLE reading ORDER BY id LIMIT 20', 'r.id < f.id + 5000'),
             ('TABLE reading ORDER BY id LIMIT 20', 'r.sensor = f.sensor'),
             ('TABLE reading ORDER BY id LIMIT 5000', 'r.id < f.id + 5000'),
             ('SELECT sensor id FROM reading GROUP BY 1', 'r.id < f.id + 5000')) v (source, condition);
