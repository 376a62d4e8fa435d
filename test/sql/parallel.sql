-- Where PostgreSQL's own plan is parallel: no row is counted once per worker, and a fallback runs
-- its Gather.
\i test/lib/setup.psql

CREATE TABLE beat WITH (parallel_workers = 2) AS
    SELECT i id, nullif(i % 900, 5) bed, i % 110 rate, i % 300 * 0.07 dose FROM generate_series(1, 20000) i;
CREATE TABLE bed WITH (parallel_workers = 2) AS SELECT i + 600 bed, i % 3 wing FROM generate_series(1, 700) i;
VACUUM ANALYZE beat, bed;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET max_parallel_workers_per_gather = 2;

-- A cursor, as in rows_of(), never gets a parallel plan.
CREATE FUNCTION in_parallel(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN RETURN QUERY EXECUTE format('SELECT r::text FROM (%s) r', query); END $$;

SELECT compare(claim, format('SELECT in_parallel(%L)', query)) FROM (VALUES
    ('device', 'SELECT id, dose FROM beat WHERE rate = 3'),
    ('device', 'SELECT bed % 4, count(*), avg(rate) FROM beat GROUP BY 1'),
    ('device', 'SELECT bed % 4, sum(dose), var_pop(rate) FROM beat WHERE rate > 9 GROUP BY 1'),
    ('device', 'SELECT wing, count(*), count(id) FROM beat FULL JOIN bed USING (bed) GROUP BY 1'),
    ('device', 'SELECT bed FROM bed b WHERE NOT EXISTS (SELECT FROM beat t WHERE t.bed = b.bed)'),
    ('device', 'SELECT count(*) FROM beat WHERE rate > (SELECT max(wing) FROM bed) UNION ALL SELECT count(*) FROM bed'),
    ('device', 'SELECT count(*) FROM beat t JOIN (SELECT DISTINCT dose, rate FROM beat) d USING (rate)'),
    ('fallback', 'SELECT sum(id / (id - 19000)) FROM beat')
    ) v (claim, query);

-- A query in a function that parallel workers call.
CREATE FUNCTION beats(b int) RETURNS bigint LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN RETURN (SELECT count(*) FROM beat WHERE bed = b); END $$;
SET parallel_leader_participation = off;
SELECT compare('anywhere', $$SELECT in_parallel('SELECT bed, beats(bed) FROM bed b WHERE b IS NOT NULL AND bed < 610')$$);
