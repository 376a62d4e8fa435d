-- generate_series as a source, and gpujoin_random, which is the same on the CPU and the device.
\i test/lib/setup.psql

CREATE TABLE draw AS SELECT row_number() OVER ()::int id, seed, n
FROM unnest('{0, 1, -1, 4294967296, 9223372036854775807, -9223372036854775808, NULL}'::int8[]) seed,
     unnest('{0, 1, 2, 3, 4, -1, 4294967295, 4294967296, 9223372036854775807, -9223372036854775808, NULL}'::int8[]) n;
VACUUM ANALYZE draw;

SELECT compare_values('draw', 'gpujoin_random(seed, n)', 'gpujoin_random(42, n)', 'gpujoin_random(seed, id)');

-- Every bit of both arguments matters, the values lie in [0, 1), and they are uniform enough to find pi.
SELECT count(DISTINCT r), min(r) >= 0, max(r) < 1 FROM draw, gpujoin_random(seed, n) r;
SELECT compare('GpuAgg', 'SELECT floor(gpujoin_random(7, i) * 10), count(*), min(gpujoin_random(7, i)) FROM generate_series(1, 5000) i GROUP BY 1');
SELECT compare('GpuAgg', 'SELECT count(*) FROM generate_series(1, 100000::int8) i
    WHERE gpujoin_random(1, i) * gpujoin_random(1, i) + gpujoin_random(2, i) * gpujoin_random(2, i) < 1
    HAVING count(*) * 0.00004 BETWEEN 3.11 AND 3.17');

-- A series may end at its type's limit, and span more than the type can hold.
\set series 'SELECT count(*), sum(i), min(i), max(i) FROM generate_series(%2$L::%1$s, %3$L::%1$s, %4$L::%1$s) i'
SELECT first, last, step, compare('GpuAgg', format(:'series', 'int', first, last, step))
FROM (VALUES (1, 70001, 1), (-10, 10, 3), (10, -10, -7), (5, 5, -1), (1, 2, 100), (2147483640, 2147483647, 1),
    (2147483640, 2147483647, 5), (-2147483640, -2147483648, -4), (-2147483648, 2147483647, 2147483647),
    (2147483647, -2147483648, -2147483648)) v (first, last, step);
SELECT first, last, step, compare('GpuAgg', format(:'series', 'int8', first, last, step))
FROM (VALUES (4294967290, 4294967300, 1), (9223372036854775800, 9223372036854775807, 1),
    (-9223372036854775800, -9223372036854775808, -3), (-9223372036854775808, 9223372036854775807, 72057594037927936),
    (9223372036854775807, -9223372036854775808, -9223372036854775808)) v (first, last, step);
-- Without a row, the device need not be asked.
SELECT first, last, step, compare('anywhere', format(:'series', 'int', first, last, step))
FROM (VALUES (2, 1, 1), (2, 1, 5), (1, 2, -5), (NULL, 5, 1), (1, 5, NULL), (1, 5, 0)) v (first, last, step);

-- The rows of a series by itself keep their order.
SELECT compare('cpu', 'SELECT array_agg(i) FROM generate_series(3000, 1, -1) i WHERE i % 7 = 0');
SELECT compare('GpuScan', 'SELECT i, i * 2 FROM generate_series(3000, 1, -1) i WHERE i % 7 = 0 ORDER BY gpujoin_random(1, i) LIMIT 5');

SELECT compare('fallback', 'SELECT sum(i * 1000000) FROM generate_series(1, 3000) i');
SELECT compare('GpuJoin GpuAgg', 'SELECT i, count(id) FROM generate_series(-3, 9) i LEFT JOIN draw ON n = i GROUP BY 1');
SELECT compare('GpuJoin GpuAgg', 'SELECT count(*), sum(a * b) FROM generate_series(1, 300) a JOIN generate_series(500, 1, -3) b ON a % 10 = b % 7');
SELECT compare('anywhere', 'SELECT sum(i * place) FROM generate_series(9, 1, -2) WITH ORDINALITY s (i, place)');
SELECT compare('anywhere', 'SELECT id, sum(i) FROM draw, generate_series(1, id) i GROUP BY 1');

-- Bounds that change from one execution of a plan to the next.
SET plan_cache_mode = force_generic_plan;
CREATE FUNCTION highest(seed bigint, last int, step int) RETURNS float8 LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT count(*) + max(gpujoin_random(seed, i)) FROM generate_series(1, last, step) i);
END $$;
SELECT compare('device', 'SELECT highest(1, 10, 1), highest(2, 5000, 7), highest(1, -50, -1), highest(1, 0, 1), highest(NULL, 9, 1)');
SELECT compare('device', 'SELECT last, (SELECT sum(i) FROM generate_series(1, last) i) FROM unnest(ARRAY[3, 900, 0, NULL, 3]) last');
