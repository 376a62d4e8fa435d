-- Inner hash joins: each kind of key and of join table, and stars of several tables.
\i test/lib/setup.psql

CREATE TABLE fact AS SELECT i id, CASE WHEN i % 23 <> 0 THEN i % 700 - 100 END k, (i % 300 - 50)::int2 s,
    (i % 500 - 250) * 18014398509481984 sparse, i % 2 = 0 flag, (4294967295 - i % 40)::oid o,
    date '1999-12-01' + i % 90 AS day, timestamptz '2000-01-01' + i % 60 * interval '1 s' instant,
    'code ' || i % 45 code, (i % 40 * 0.5)::float4 f
FROM generate_series(1, 5000) i;
CREATE TABLE dim AS SELECT id, k, s, sparse, flag, o, day, instant, code, f::float8 d,
    CASE WHEN id % 2 = 0 THEN id ELSE id + 4294967296 END wide FROM fact WHERE id <= 400 AND id % 3 > 0;
CREATE TABLE extreme AS SELECT n::int, v FROM unnest('{-9223372036854775808, -1, 0, 9223372036854775807,
    9223372036854775807, NULL}'::int8[]) WITH ORDINALITY u (v, n);
VACUUM ANALYZE fact, dim, extreme;

SELECT condition, compare('GpuJoin', 'SELECT f.id, d.id FROM fact f JOIN dim d ON ' || condition)
FROM unnest(ARRAY['f.k = d.k', 'f.sparse = d.sparse', 'f.s = d.k', 'f.id = d.wide', 'f.s = d.wide', 'f.f = d.d',
    'f.k = d.d', 'f.o = d.o AND f.flag = d.flag', 'f.day = d.day AND f.instant = d.instant AND f.code = d.code',
    'f.k = d.k AND f.s = d.s AND f.sparse = d.sparse', 'f.k * 2 = d.id + d.s', 'coalesce(f.k, 1) = coalesce(d.k, 1)',
    'f.k IS NOT DISTINCT FROM d.k', 'f.k IS NOT DISTINCT FROM d.k AND f.code = d.code',
    'f.s = d.s AND f.id > d.id * 9 AND (f.flag OR d.k < 0)']) condition;

-- No value is free to mean "empty slot", and the keys' range does not fit in 64 bits.
SELECT compare('GpuJoin', 'SELECT a.n, b.n FROM extreme a JOIN extreme b USING (v)');

-- A unique index lets the planner stop at the first match.
CREATE TABLE day (day date PRIMARY KEY, month int);
INSERT INTO day SELECT d, extract(month FROM d) FROM generate_series(timestamp '1999-12-10', '2000-02-10', '1 day') d;
CREATE TABLE code (code text PRIMARY KEY, region text);
INSERT INTO code SELECT 'code ' || i, 'region ' || i % 4 FROM generate_series(5, 60) i;
VACUUM ANALYZE day, code;
SELECT region, compare('GpuJoin GpuAgg', format($$
    SELECT y.month, c.region, count(*), sum(f.id - d.id) FROM fact f, day y, code c, dim d
    WHERE f.day = y.day AND f.code = c.code AND f.s = d.s AND c.region <> %L AND y.month IN (1, 12) GROUP BY 1, 2$$, region))
FROM unnest('{region 1, nowhere}'::text[]) region;

-- A snowflake, a cycle, and one key shared by three tables.
SELECT compare('GpuJoin', 'SELECT f.id, c.region FROM fact f JOIN dim d ON f.k = d.k JOIN code c ON c.code = d.code');
SELECT compare('GpuJoin', 'SELECT f.id, b.id FROM fact f JOIN dim a ON f.k = a.k JOIN dim b ON a.code = b.code AND b.o = f.o');
SELECT compare('GpuJoin GpuAgg', 'SELECT count(*), sum(f.id + a.id * b.id) FROM fact f JOIN dim a USING (s) JOIN dim b USING (s)');
SELECT compare('GpuJoin GpuAgg', 'SELECT count(*), sum(a.id + g.id) FROM fact f, dim a, dim b, dim c, dim d, dim e, dim g
    WHERE f.k = a.id AND a.k = b.id - 100 AND b.s = c.s AND f.id % 400 = d.id AND d.k = e.k AND f.s = g.id');
