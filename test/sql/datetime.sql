-- Dates and times as filters, keys and aggregates.
\i test/lib/setup.psql

CREATE TABLE shift AS SELECT i id,
    CASE i % 97 WHEN 0 THEN 'infinity' WHEN 1 THEN '-infinity' WHEN 2 THEN '0300-02-28 BC' WHEN 3 THEN NULL
        ELSE date '1999-12-01' + i % 120 END AS day,
    time '22:00' + i % 50 * interval '7 min 0.5 s' clock,
    timestamp '1999-12-31 23:00' + i % 200 * interval '61.000001 s' wall,
    timestamptz '2019-03-30 00:00+00' + i * interval '97 s' instant,
    ('{1 day, 24:00, 1 mon, 30 days, NULL}'::interval[])[1 + i % 5] span
FROM generate_series(1, 3000) i;
CREATE TABLE holiday AS SELECT DISTINCT ON (day) day, clock, wall, instant FROM shift WHERE id % 7 = 0 ORDER BY day, id;
VACUUM ANALYZE shift, holiday;

SELECT compare('GpuAgg', 'SELECT id % 5, min(day), max(day), min(clock), max(clock), min(wall), max(wall),
                                 min(instant), max(instant) FROM shift GROUP BY 1');
SELECT compare('GpuAgg', 'SELECT day, clock, wall, count(*) FROM shift GROUP BY 1, 2, 3');
SELECT compare('GpuScan', $$SELECT * FROM shift WHERE day + 60 IN ('2000-02-29', 'infinity') OR wall = '1999-12-31 23:01:01.000001'$$);
SELECT compare('GpuJoin', 'SELECT s.id FROM shift s JOIN holiday h ON s.day - 1 = h.day');
SELECT compare('GpuJoin', 'SELECT s.id, h.instant FROM shift s JOIN holiday h USING (clock, wall)');

-- The night on which Berlin's clocks went forward.
SET timezone = 'Europe/Berlin';
SELECT compare('GpuAgg', $$SELECT count(*), min(instant) FROM shift WHERE instant BETWEEN '2019-03-31 01:30' AND '2019-03-31 03:30'$$);
SELECT compare('GpuScan', $$SELECT instant::date, extract(hour FROM instant), count(*) FROM shift WHERE id > 5 GROUP BY 1, 2$$);
SELECT compare('GpuScan', $$SELECT id FROM shift WHERE id > 5 AND instant < date '2019-03-31' AND day < wall$$);
SELECT compare('GpuScan', $$SELECT id FROM shift WHERE id > 5 AND instant + span < instant + interval '24 h'$$);
SELECT compare('GpuScan', $$SELECT id FROM shift WHERE id > 5 AND day + interval '1 mon' = '2000-02-29'$$);

-- Equal values with different bits: a day and 24 hours, a date and its midnight.
SELECT compare('GpuAgg', 'SELECT min(id), count(*) FROM shift WHERE id > 5 GROUP BY span');
SELECT compare('GpuJoin GpuAgg', $$SELECT count(*) FROM shift s JOIN holiday h ON date_trunc('day', s.wall) = h.day$$);
