-- A join on inequalities sorts its inner side and searches it.
\i test/lib/setup.psql

-- The verdict, and then for each join its kind, its inner side and what it searches by.
CREATE FUNCTION searched(query text) RETURNS text LANGUAGE sql AS $$
    SELECT compare('GpuJoin', query) || string_agg(format('; %s, %s by %s', node ->> 'Join Type',
               coalesce(node #>> '{Plans, 1, Alias}', 'input'), coalesce(node ->> 'Range Cond', 'nothing')), '')
    FROM plan_nodes(query) WHERE kind = 'GpuJoin' $$;

-- The rows are in no order, and have ties and NULLs. Some intervals are empty, and a few are long.
-- The smaller table of a join is its inner side, so either table can be given each role.
CREATE FUNCTION spans(size int) RETURNS TABLE (id int, x int, lo int, hi int) LANGUAGE sql AS $$
    SELECT i, CASE WHEN i % 13 <> 0 THEN pick(400, size, i, 1) - 200 END, CASE WHEN i % 17 <> 0 THEN lo END,
           CASE WHEN i % 19 <> 0 THEN lo + pick(CASE WHEN i % 50 = 0 THEN 200 ELSE 7 END, size, i, 3) - 1 END
    FROM generate_series(1, size) i, LATERAL (SELECT pick(400, size, i, 2) - 190) s (lo) $$;
CREATE TABLE big AS SELECT * FROM spans(700);
CREATE TABLE small AS SELECT * FROM spans(150);
VACUUM ANALYZE big, small;

SELECT searched('SELECT count(*), sum(b.id * s.id) FROM big b JOIN small s ON ' || condition) FROM unnest(ARRAY[
    's.x BETWEEN b.lo AND b.hi', 'b.x BETWEEN s.lo AND s.hi', 's.lo < b.hi AND b.lo < s.hi',
    's.lo >= b.lo AND s.hi <= b.hi', 's.x < b.x', 's.x >= b.x', 's.x > b.x AND s.lo <= b.hi',
    's.id < b.id AND s.id + b.id > 99 AND b.x > s.lo * 2 AND b.x <= s.hi * 2']) condition;

-- Inner sides of no rows, and of about a power of two, which the sort takes in an odd or an even number of launches.
SELECT n, compare('GpuJoin', format('SELECT b.id, s.id FROM big b LEFT JOIN small s ON b.x >= s.id - 5 AND b.x < s.id + s.id %% 9 AND s.id <= %s', n))
FROM unnest(ARRAY[0, 1, 2, 3, 4, 5, 31, 32, 33, 64, 129]) n;

-- Every kind of join, with threads that walk their runs, and with child kernels for all runs or for those that fit.
CREATE TABLE query (query text);
INSERT INTO query VALUES
    ('SELECT b.id, s.id FROM big b LEFT JOIN small s ON s.x >= b.lo AND s.x < b.hi'),
    ('SELECT b.id, s.id FROM big b RIGHT JOIN small s ON b.x BETWEEN s.lo AND s.hi'),
    ('SELECT b.id, s.id FROM big b RIGHT JOIN small s ON s.x > b.x + 350'),
    ('SELECT id FROM big b WHERE EXISTS (SELECT FROM small s WHERE b.x > s.lo AND b.x < s.hi AND (s.id + b.id) % 3 = 0)'),
    ('SELECT id FROM big b WHERE NOT EXISTS (SELECT FROM small s WHERE s.x <= b.x AND (s.id + b.id) % 50 = 0)'),
    ('SELECT id FROM small s WHERE EXISTS (SELECT FROM big b WHERE b.x BETWEEN s.lo AND s.hi AND b.id <> s.id)'),
    ('SELECT id FROM small s WHERE NOT EXISTS (SELECT FROM big b WHERE s.x BETWEEN b.lo AND b.hi AND b.id % 7 = s.id % 5 + b.id % 2)');
SET gpujoin.fanout_threshold = -1;
SELECT searched(query) FROM query;
SET gpujoin.fanout_threshold = 2;
SELECT verdict, (used).child_kernels > 0 FROM query, measure(query);
SET gpujoin.fanout_queue_size = 5;
SET gpujoin.result_buffer = '1kB';
SELECT verdict, (used).child_kernels > 0 FROM query, measure(query);
RESET gpujoin.fanout_queue_size;
RESET gpujoin.result_buffer;

-- If the inequalities are the whole condition, the first candidate settles a semi or anti join.
SELECT searched(query), explained('Largest Fan-out', query), explained('Child Kernels', query)
FROM (VALUES ('EXISTS', 'b.x > s.lo AND b.x < s.hi'), ('NOT EXISTS', 's.x > b.x + 100')) v (test, condition),
     format('SELECT id FROM big b WHERE %s (SELECT FROM small s WHERE %s)', test, condition) query;
RESET gpujoin.fanout_threshold;

-- Between other joins, whose null-extended rows have no bounds.
SELECT compare('GpuJoin', 'SELECT count(*), count(t.id), sum(b.id + s.id * u.id) FROM big b LEFT JOIN small s ON s.id = b.x
    LEFT JOIN small t ON t.x BETWEEN s.lo AND b.hi LEFT JOIN small u ON t.lo > u.lo AND t.lo <= u.hi');

-- Edge values. The anti join looks at one candidate only, so it also shows a search that finds too many.
CREATE TABLE edge AS SELECT * FROM ROWS FROM (
    unnest('{-32768, -1, 0, 1, 32767}'::int2[]),
    unnest('{-9223372036854775808, -4294967296, -32768, -1, 0, 32767, 4294967297, 9223372036854775807}'::int8[]),
    unnest('{0, 1, 2147483648, 4294967295}'::oid[]),
    unnest('{-Infinity, -3e38, -0.1, -0, 0, 1e-45, 0.1, Infinity, NaN}'::float4[]),
    unnest('{-Infinity, -1e308, -0.1, -5e-324, -0, 0, 0.1, Infinity, NaN, -NaN}'::float8[]),
    unnest('{-9999.99, -0.01, 0, 1, 1.01, NaN}'::numeric(6, 2)[]),
    unnest('{-99999.9999, -0.0101, -0.01, 1, 1.0001, NaN}'::numeric(9, 4)[]),
    unnest('{-infinity, 1999-12-31, 2000-01-01, 2024-03-31, infinity}'::date[]),
    unnest('{-infinity, 1999-12-31 23:00Z, 2000-01-01 00:00Z, 2024-03-30 23:00Z, 2024-03-31 00:00Z, infinity}'::timestamptz[]))
    WITH ORDINALITY e (i2, i8, o, f4, f8, n2, n4, d, tz, id);
ALTER TABLE edge ALTER n2 TYPE numeric(6, 2), ALTER n4 TYPE numeric(9, 4);
CREATE TABLE triple AS SELECT a.*, b.i2 i2_end, b.i8 i8_end, b.o o_end, b.f4 f4_end, b.f8 f8_end, b.n2 n2_end, b.n4 n4_end,
    b.d d_end, b.tz tz_end, b.id id_end FROM edge a, edge b;
VACUUM ANALYZE edge, triple;
SET timezone = 'Europe/Berlin';
SELECT searched(format('SELECT e.id, t.id, t.id_end FROM triple t RIGHT JOIN edge e ON e.%1$s >= t.%2$s AND e.%1$s < t.%2$s_end', point, bound))
FROM (VALUES ('i2', 'i8'), ('i8', 'i8'), ('o', 'o'), ('f8', 'f4'), ('i2', 'n2'), ('d', 'tz')) v (point, bound);
SELECT searched(format('SELECT id, id_end FROM triple t WHERE NOT EXISTS (SELECT FROM edge e WHERE e.%1$s > t.%2$s AND e.%1$s <= t.%2$s_end)', point, bound))
FROM (VALUES ('i8', 'i8'), ('f4', 'f8'), ('n4', 'n2')) v (point, bound);
SELECT searched('SELECT e.id, t.id, t.id_end FROM triple t JOIN edge e ON e.f8 < t.f8 AND e.i8 > t.i8_end');
RESET timezone;

-- Values that no single word puts in order, and bounds with a subquery, are compared pair by pair.
SELECT searched('SELECT e.id, t.id, t.id_end FROM triple t JOIN edge e ON ' || condition) FROM unnest(ARRAY[
    'e.i8 < t.n4', $$e.i2 * interval '1 s' < t.i2 * interval '1 ms'$$, '(e.id IN (SELECT id FROM small WHERE x > 0)) < (t.id > 5)']) condition;

-- A bound that overflows, on either side, is left to PostgreSQL. It raises the error only if it gets that far.
SELECT compare('fallback', 'SELECT count(*) FROM big b JOIN small s ON s.x < b.id * 10000000');
SELECT compare('fallback', 'SELECT count(*) FROM big b JOIN small s ON b.x < s.id * 100000000');
SELECT compare('fallback', 'SELECT count(*) FROM big b LEFT JOIN small s ON b.id < 100 AND s.x < b.id * 10000000');

-- At default settings, with hundreds of millions of pairs. Buckets give each row one candidate, until one bucket spans them all.
RESET gpujoin.force;
CREATE TABLE fact AS SELECT i id, timestamptz '2024-01-01' + i * 7919::int8 % 100003 * interval '1 min' ts FROM generate_series(1, 100000) i;
CREATE INDEX ON fact (ts);
CREATE INDEX ON fact (id);
VACUUM ANALYZE fact;
CREATE TABLE bucket AS SELECT g, g + '30 min' g_end FROM generate_series(timestamptz '2024-01-02', '2024-03-01', '30 min') g;
VACUUM ANALYZE bucket;
\set buckets 'SELECT g, count(id), sum(id) FROM bucket LEFT JOIN fact ON ts >= g AND ts < g_end GROUP BY g'
SELECT searched(:'buckets'), explained('Largest Fan-out', :'buckets');
INSERT INTO bucket VALUES ('2024-01-01', '2024-01-04');
SELECT searched(:'buckets'), explained('Largest Fan-out', :'buckets');
SELECT searched($$SELECT g, count(*) FROM generate_series(timestamptz '2024-01-01', '2024-03-01', '1 hour') g
    JOIN fact ON ts >= g AND ts < g + '1 hour' GROUP BY g$$);
SELECT searched('SELECT count(*), sum(a.id - f.id) FROM fact a JOIN fact f ON f.id BETWEEN a.id * 3 AND a.id * 3 + 5 WHERE a.id % 4 > 0');

-- A test of ranges is searched by their bounds. Some ranges are empty, null, unbounded or end in an infinity.
CREATE TABLE booking AS SELECT i id, nullif(i % 60, 7) point, int4range(low, high, kind) whole, int8range(low, high, kind) wide,
    daterange(date '2024-01-01' + low, CASE i % 17 WHEN 0 THEN 'infinity' ELSE date '2024-01-01' + high END, kind) days,
    CASE WHEN i % 19 > 0 THEN tstzrange(CASE i % 23 WHEN 0 THEN '-infinity' ELSE to_timestamp(low) END, to_timestamp(high), kind) END times
FROM generate_series(1, 150) i, LATERAL (SELECT CASE WHEN i % 11 > 0 THEN i % 50 END, CASE WHEN i % 13 > 0 THEN i % 50 + i % 3 END,
    (ARRAY['[]', '[)', '(]', '()'])[1 + pick(4, i)]) s (low, high, kind);
VACUUM ANALYZE booking;
SET gpujoin.force = on;
SET gpujoin.jit = never;
SELECT test, compare('GpuJoin', query), compare('GpuJoin', format('SELECT a.id FROM booking a WHERE NOT EXISTS (SELECT FROM booking b
    WHERE %s AND b.id %% 11 > 0 AND b.id %% 13 > 0 AND b.id %% 9 = 1 AND b.id <> a.id)', test)) anti,
    (SELECT node ->> 'Range Cond' FROM plan_nodes(query) WHERE kind = 'GpuJoin')
FROM unnest(ARRAY['a.whole && b.whole', 'a.wide && b.wide', 'a.days && b.days', 'a.times && b.times', 'b.whole @> a.point',
                  'to_timestamp(b.point) <@ a.times', $$b.days @> CASE WHEN a.id < 9 THEN date 'infinity' ELSE '-infinity' END$$]) test,
    format('SELECT a.id, b.id FROM booking a LEFT JOIN booking b ON %s', test) query;
