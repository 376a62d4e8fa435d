-- Three-valued logic: every operator on every mix of true, false and NULL.
\i test/lib/setup.psql

CREATE TABLE truth AS SELECT row_number() OVER ()::int id, p, q, r
FROM unnest('{t, f, NULL}'::bool[]) p, unnest('{t, f, NULL}'::bool[]) q, unnest('{t, f, NULL}'::bool[]) r;
CREATE TABLE vote AS SELECT row_number() OVER ()::int id, a, b::int8, c::int2
FROM unnest('{-1, 0, 3, NULL}'::int[]) a, unnest('{0, 3, 5, NULL}'::int[]) b, unnest('{0, 5, NULL}'::int[]) c;
VACUUM ANALYZE truth, vote;

SELECT compare_conditions('truth', 'p AND q', 'p OR q', 'NOT p', 'p AND q AND r', 'p OR q OR r',
    'p AND (q OR NOT r)', 'NOT (p AND q) OR r', 'p = q', '(p OR q) <> r');
SELECT compare_conditions('truth', 'p IS TRUE', 'p IS NOT TRUE', 'p IS FALSE', 'p IS NOT FALSE',
    '(p AND q) IS UNKNOWN', '(p OR q) IS NOT UNKNOWN', 'p IS DISTINCT FROM q', 'coalesce(p, q, r)',
    'CASE WHEN p THEN q ELSE r END');
SELECT compare_conditions('vote', 'a IS NULL', 'a + b IS NOT NULL', 'a IS DISTINCT FROM b',
    'a IS NOT DISTINCT FROM c', 'a IS DISTINCT FROM 0', 'a BETWEEN c AND b', 'a NOT BETWEEN SYMMETRIC b AND c',
    'a IN (b, c)', 'a NOT IN (b, c)');
SELECT compare_conditions('vote', 'a IN (0, 3)', 'a IN (0, NULL)', 'a NOT IN (0, 3)', 'a NOT IN (0, NULL)',
    $$a = ANY ('{}'::int[])$$, $$a <> ALL ('{}'::int[])$$, $$b > ALL ('{0, NULL}'::int[])$$,
    $$c < ANY ('{1, NULL}'::int8[])$$, $$a = ANY ('{{7, 3}, {8, 9}}'::int[])$$,
    'b IN (1, 2, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13)', 'b NOT IN (1, 2, 3, 4, 6, 7, 8, 9, 10, 11, 12, NULL)');
SELECT compare_values('vote', 'coalesce(a, b, c)', 'coalesce(a, -7)', 'nullif(a, c)', 'nullif(b, 3)',
    'greatest(a, b, c)', 'least(a, b, c)', 'least(a, NULL)', 'a + b * c', 'CASE WHEN a > b THEN c END',
    'CASE a WHEN 0 THEN b WHEN c THEN 1 ELSE c END', 'CASE a WHEN 3 THEN CASE c WHEN 5 THEN 1 ELSE 2 END WHEN 0 THEN 3 END');

-- WHERE keeps a row only for true, so NOT must not turn NULL into a match.
SELECT compare('GpuScan', 'SELECT * FROM vote WHERE NOT (a > 0 AND coalesce(b, c) > 0)');
SELECT compare('GpuScan', 'SELECT * FROM truth WHERE (p OR NOT q) AND r IS NOT TRUE');
SELECT compare('GpuAgg', 'SELECT a > 0 OR b > 0, a = c, count(*), count(b) FROM vote GROUP BY 1, 2');

-- Values and arrays that are known only at run time, NULL among them.
SELECT list, compare('GpuScan', format(
    'SELECT id FROM vote WHERE (a = ANY ((SELECT %L::int[])::int[])) IS NOT FALSE', list))
FROM unnest(ARRAY['{3}', '{3, NULL}', '{}', NULL]) list;
SELECT v, compare('GpuScan', format('SELECT id FROM vote WHERE a = (SELECT %L::int) OR b = 5', v))
FROM unnest(ARRAY[0, NULL]) v;
