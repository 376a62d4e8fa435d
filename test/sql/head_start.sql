-- The choice between the device and PostgreSQL's plan while a query runs, and rows on demand.
-- gpujoin.debug_head_start counts steps in place of time, so that each way through is certain.
\i test/lib/setup.psql
\i test/lib/choices.psql

CREATE TABLE fact AS
SELECT i id, i % 7 kind, i % 50 shop, (i % 4)::numeric * CASE i % 3 WHEN 0 THEN 1.0 ELSE 1.00 END amount,
       CASE i % 5 WHEN 0 THEN NULL WHEN 1 THEN 'NaN' WHEN 2 THEN '-0' ELSE '0' END::float8 ratio,
       repeat('n' || i % 3, CASE WHEN i % 100 = 0 THEN 3000 ELSE i % 4 * 30 END) note, ARRAY[i % 2] tags
FROM generate_series(1, 3000) i;
CREATE TABLE shop AS SELECT i shop, 'shop ' || i % 10 name FROM generate_series(0, 59) i;
CREATE INDEX ON fact (id);
CREATE INDEX ON fact (shop);
VACUUM ANALYZE fact, shop;

-- Calls tried() with each of many moments for giving PostgreSQL's plan up.
CREATE FUNCTION tried_throughout(query text) RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(min(t) FILTER (WHERE t NOT LIKE 'same%'),
                    format('%s; won: %s, lost: %s', min(split_part(t, ';', 1)),
                           bool_or(t NOT LIKE '% 0 won%'), bool_or(t NOT LIKE '% 0 lost%')))
    FROM unnest(ARRAY[0, 2, 23, 70, 900, 3100, 1e8]::int[]) steps,
         unnest(ARRAY[false, true]) read_all, tried(steps, query, read_all) t
$$;

\set groups 'SELECT kind, count(*), sum(amount) FROM fact GROUP BY kind'
\set rows 'SELECT kind, amount, ratio FROM fact WHERE kind < 6'
\set join 'SELECT name, kind, left(note, 4), tags FROM fact JOIN shop USING (shop) WHERE id % 2 = 0'

-- The plan finishes within its head start, or does not.
SELECT tried(1000000, :'groups');
SELECT tried(100, :'groups');
SELECT tried(1000000, :'rows', true);
SELECT tried(100, :'rows', true);

-- A reader that goes on after the head start gets the rest from ever longer runs on the device.
-- Many of these rows are equal, or differ only in how they print.
SELECT tried(0, :'rows');
SELECT tried(100, :'rows');
SELECT tried_throughout(query) FROM unnest(ARRAY[
    :'groups', :'rows', :'join',
    'SELECT note, name FROM fact FULL JOIN shop USING (shop)',
    'SELECT shop, count(*) FROM fact WHERE shop > 3 GROUP BY shop ORDER BY shop LIMIT 5',
    'SELECT kind, n FROM fact JOIN (SELECT shop, count(*) n FROM shop GROUP BY 1) s USING (shop)',
    'SELECT id FROM fact JOIN generate_series(0.0, 9) g ON g = kind WHERE id < 500',
    'SELECT id FROM fact WHERE id > (SELECT max(id) - 900 FROM fact) AND kind IN (SELECT shop FROM shop OFFSET 0)',
    'SELECT id FROM fact WHERE kind < 3 AND unistr(md5(id::text)) < ''8''',
    'WITH s AS MATERIALIZED (SELECT shop, unistr(md5(name)) m FROM shop) SELECT m, kind FROM fact JOIN s USING (shop)',
    'WITH s AS (SELECT shop, sum(kind) n FROM fact GROUP BY 1) SELECT name, n FROM s JOIN shop USING (shop) WHERE n > (SELECT avg(n) FROM s)',
    'WITH s AS MATERIALIZED (SELECT id, kind FROM fact WHERE id > 2000) SELECT a.id FROM s a JOIN s b ON a.id = b.id + b.kind',
    'SELECT id, kind FROM fact WHERE kind < 5 ORDER BY id DESC LIMIT 7 OFFSET 2',
    'SELECT id, shop FROM fact WHERE kind < 5 ORDER BY shop, id LIMIT 7',
    'SELECT shop FROM fact WHERE kind < 5 ORDER BY shop, random() LIMIT 7']) query;

-- Another run might give other rows than these, so the node keeps to PostgreSQL's plan.
SELECT tried(200, query) FROM unnest(ARRAY[
    'SELECT id FROM fact WHERE kind = 1 OR shop IN (SELECT shop FROM shop ORDER BY name || shop LIMIT 60)',
    'SELECT t FROM fact LEFT JOIN (SELECT shop, statement_timestamp() t FROM shop) s USING (shop)',
    'SELECT t FROM (SELECT shop, statement_timestamp() t FROM fact OFFSET 0) f JOIN shop USING (shop)',
    'SELECT t FROM (SELECT shop, statement_timestamp() t FROM fact UNION ALL SELECT shop, NULL FROM shop) f JOIN shop USING (shop)',
    'SELECT t FROM fact JOIN (VALUES (1, statement_timestamp()), (2, NULL)) v (kind, t) USING (kind)']) query;

-- With no memory to record more rows, the rest of a large result comes from PostgreSQL's plan.
SET work_mem = '64kB';
SELECT tried(0, 'SELECT a.id, b.id FROM fact a JOIN fact b USING (shop) WHERE a.id < 2000');
SELECT tried(100000000, 'SELECT id, note FROM fact WHERE kind < 6', true);
RESET work_mem;

-- An error is raised if the reader gets that far, whichever source it had until then.
SELECT tried_throughout('SELECT id FROM fact WHERE 10 / (id - 2900) < 5');
SELECT tried(1000000, 'SELECT count(*) FROM (SELECT id FROM fact WHERE 10 / (id - 100) < 5 LIMIT 99) q');

-- Rescans choose again. After a loss, head starts become rarer.
\set loop 'SELECT s.shop, (SELECT count(*) FROM fact WHERE shop = s.shop % 50 AND id > s.shop * 50) FROM shop s'
SELECT tried_throughout(:'loop');
SELECT tried_throughout('SELECT s.shop, q.id FROM shop s, LATERAL (
    SELECT id FROM fact WHERE kind < 6 ORDER BY id LIMIT s.shop % 4) q');
SELECT tried_throughout('SELECT s.shop, (SELECT count(*) FROM (
    SELECT FROM fact WHERE kind < 6 LIMIT 40 * s.shop) q) FROM shop s WHERE shop < 8');

-- A new fallback must not take over what the subplans computed for the last one's parameters.
SELECT tried_throughout(format('SELECT s.shop, (SELECT sum(a.kind) FROM (%s) a JOIN shop b USING (shop))
    FROM shop s WHERE shop < 12', input))
FROM unnest(ARRAY[
    'WITH w AS MATERIALIZED (SELECT * FROM fact WHERE id < 9 * s.shop) SELECT * FROM w OFFSET 0',
    'SELECT * FROM fact WHERE id < (SELECT id FROM fact WHERE kind < 6 AND id > 9 * s.shop ORDER BY id + 0 LIMIT 1) OFFSET 0']) input;

-- The fallback shares hashed subplans with the node's filter and inputs, and each has its own table.
SELECT tried_throughout(format('SELECT s.shop, (%s) FROM shop s WHERE shop < 6', format(query,
    'NOT IN (SELECT ARRAY[shop] FROM shop WHERE shop < s.shop)')))
FROM unnest(ARRAY[
    'SELECT count(*) FROM fact WHERE id < 900 AND ARRAY[kind] %s',
    'SELECT count(*) FROM shop JOIN (SELECT shop FROM (SELECT * FROM fact ORDER BY id LIMIT 500) f WHERE ARRAY[kind] %s) q USING (shop)']) query;

-- The first head start may come only in a later loop, after an input has run the same initplan.
SET gpujoin.enabled = on;
BEGIN;
DECLARE c CURSOR FOR SELECT s.shop, (SELECT count(*) FROM shop JOIN (
    SELECT shop FROM (SELECT * FROM fact WHERE id <= (SELECT max(g) FROM generate_series(1.0, 9 * s.shop) g) OFFSET 0) q
    ORDER BY unistr(md5(note)) LIMIT 1000) f USING (shop)) = 9 * s.shop
FROM shop s WHERE shop < 4;
FETCH 2 FROM c;
SET LOCAL gpujoin.debug_head_start = 100000000;
FETCH ALL FROM c;
COMMIT;
SET gpujoin.enabled = off;

-- An abandoned plan's parallel workers are stopped.
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT tried(steps, 'SELECT name, count(*) FROM fact JOIN shop USING (shop) GROUP BY name', true)
FROM unnest(ARRAY[0, 1, 100000000]) steps;
RESET parallel_setup_cost;
RESET parallel_tuple_cost;
RESET min_parallel_table_scan_size;

-- A volatile function is called once for each row, so such a plan is never abandoned.
CREATE SEQUENCE calls;
SET gpujoin.debug_head_start = 3005;
SET gpujoin.enabled = on;
SELECT count(n) FROM (SELECT kind, nextval('calls') n FROM fact GROUP BY kind) q;
SELECT count(n) FROM (SELECT kind, (SELECT nextval('calls') + kind) n FROM fact GROUP BY kind) q;
SET gpujoin.enabled = off;
SELECT last_value FROM calls;

-- The device makes only about as many rows as are read, of a join that has nine million.
SET gpujoin.debug_head_start = 0;
\set pairs 'FROM fact a JOIN fact b ON a.id / 10000 = b.id / 10000'
SELECT n ->> 'Plan Chosen', n ->> 'Reason', (n ->> 'Rows Out')::int < 100000
FROM unnest(ARRAY['SELECT a.id, b.id ' || :'pairs' || ' LIMIT 3', 'SELECT EXISTS (SELECT ' || :'pairs' || ')']) query,
     top_node(query) n;
SET temp_file_limit = '1MB';
SET gpujoin.enabled = on;
BEGIN;
DECLARE c CURSOR FOR SELECT a.id, b.id :pairs;
MOVE 1000 IN c;
\echo :ROW_COUNT
COMMIT;
SET gpujoin.enabled = off;
RESET temp_file_limit;

-- For ORDER BY ... LIMIT, the fallback is the index scan that PostgreSQL would stop early.
SET gpujoin.debug_head_start = 50;
SELECT n ->> 'Plan Chosen', n ->> 'Reason', n -> 'Plans' -> -1 ->> 'Node Type',
       (n -> 'Plans' -> -1 ->> 'Actual Rows')::numeric::int
FROM top_node('SELECT id FROM fact WHERE kind < 5 ORDER BY id LIMIT 7') n;

-- A slow run says nothing about a statement with other constants in its subquery.
\set recent 'SELECT sum(kind) FROM fact WHERE id > (SELECT 2990 - count(*) FROM generate_series(1.0, %s))'
SET gpujoin.debug_head_start = 100000000;
SELECT DISTINCT node ->> 'Plan Chosen' FROM plan_nodes(format(:'recent', 50000), 'ANALYZE') WHERE node ? 'Plan Chosen';
SET gpujoin.debug_head_start = -1;
SET gpujoin.force = off;
SET gpujoin.fallback = on;
SET gpujoin.setup_cost = 0;
SELECT top_node(format(:'recent', 1)) ->> 'Reason' NOT LIKE '%earlier run';
RESET gpujoin.setup_cost;
SET gpujoin.force = on;
SET gpujoin.fallback = off;

-- These settings insist on the device.
SET gpujoin.adaptive = off;
SELECT tried(1000000, :'groups');
RESET gpujoin.adaptive;
SELECT tried(-1, :'groups');
