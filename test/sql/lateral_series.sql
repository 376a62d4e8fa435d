-- generate_series() between two values of the outer row, as a range join on the device.
\i test/lib/setup.psql
\set ECHO none
\i test/lib/whole.sql

-- Some stays end before they begin, and some cross both of a year's changes of the clocks.
SET timezone = 'Europe/Berlin';
CREATE TABLE stay AS SELECT i id, nullif(i % 9 - 2, 5) nights, i % 5 - 2 low, i * 3000000000 big, arrival, nullif(arrival + i % 11 * 30 - 20, '2024-02-21') departure,
    arrival + time '12:30' + i * interval '1 ms' AS at
FROM generate_series(1, 200) i, LATERAL (SELECT date '2024-01-01' + i * 3) d (arrival);
VACUUM ANALYZE stay;

-- Compiling all these kernels would take long, and the next ones are of the same kind.
SET gpujoin.jit = never;
SELECT ends, compare_whole(format('SELECT id, x, n FROM stay LEFT JOIN generate_series(%s) WITH ORDINALITY g (x, n) ON true ORDER BY 1, 3', ends))
FROM unnest(ARRAY['0, nights - 1', 'low, nights, 3', 'nights, low, -1', 'id, low, -70', 'big, big + nights', 'low, big, 100000000000',
                  '2147483640, 2147483641 + nights', $$arrival, departure, '1 day'$$, $$arrival::timestamp, departure, '1 week 6 hours'$$,
                  $$date_trunc('month', arrival), departure, '1 month'$$, $$date_trunc('year', at), at, '3 months'$$,
                  $$at, at + interval '3 hours', '15 minutes'$$, $$at::timestamptz, at + nights * interval '1 day', '24 hours'$$,
                  $$at::timestamptz, departure + time '12:30:00.1', '2 days'$$, $$at, at + nights * interval '1 us', '1 us'$$]) ends;
RESET gpujoin.jit;

\echo Conditions, and what reads the rows.
SELECT compare_whole('SELECT arrival + n, count(*) FROM stay, generate_series(0, nights - 1) n GROUP BY 1');
SELECT compare_whole('SELECT count(*), sum(n) FROM stay, generate_series(low, id) n WHERE n % 3 = 1 AND n <> nights');
SELECT compare_whole('SELECT count(*), count(n) FROM stay LEFT JOIN generate_series(1, nights) n ON n > low + 2');
SELECT compare_whole('SELECT town, count(*) FROM stay, generate_series(1, nights) n, shop WHERE shop = n GROUP BY 1');
SELECT compare_whole('SELECT sum(m) FROM stay, generate_series(1, nights) n, generate_series(n, 4) m');
SELECT compare_whole('SELECT sum(n) FROM (SELECT shop, count(*) sales FROM sale GROUP BY 1) s, generate_series(1, sales) n');
SELECT compare_whole('SELECT count(*), max(n) FROM stay, generate_series(1, id + 65535) n WHERE id = 1');
SELECT explain_lines('SELECT sum(n) FROM stay, generate_series(1, nights) n WHERE n > low');

\echo Too long a series, steps that do not add up, and errors.
SET gpujoin.jit = never;
SELECT ends, compare('fallback', format('SELECT count(*), max(x), count(DISTINCT x) FROM stay, generate_series(%s) x WHERE id < 40', ends))
FROM unnest(ARRAY['1, CASE id WHEN 7 THEN 65537 END', $$arrival, departure, '1 month'$$, $$(arrival + time '02:30')::timestamptz, departure, '1 day'$$,
                  '1 / low, NULLIF(id, id)']) ends;

\echo The CPU keeps the order of the rows, and has the other steps.
SELECT compare('anywhere', query), EXISTS (SELECT FROM plan_nodes(query) WHERE kind = 'Function Scan') on_cpu
FROM unnest(ARRAY['SELECT id, n FROM stay, generate_series(1, nights) n',
                  'SELECT id, array_agg(n) FROM stay, generate_series(1, nights) n GROUP BY 1',
                  'SELECT sum(n) FROM stay, generate_series(1, 9, id) n',
                  'SELECT sum(n) FROM stay, generate_series(1, id, 0) n',
                  $$SELECT max(x) FROM stay, generate_series(departure, arrival, '-1 day') x$$,
                  $$SELECT max(x) FROM stay, generate_series(arrival, departure, '1 month -1 day') x$$,
                  'SELECT sum(n) FROM stay, generate_series(0.5, nights) n']) query;
