-- uuids order as unsigned bytes, enums by their labels' positions and not their OIDs, and domains as their base types.
\i test/lib/setup.psql

CREATE TYPE stage AS ENUM ('new', 'paid', 'sent');
ALTER TYPE stage ADD VALUE 'packed' BEFORE 'sent';
ALTER TYPE stage ADD VALUE 'draft' BEFORE 'new';
CREATE DOMAIN price AS numeric(8, 2) CHECK (VALUE >= 0);
CREATE DOMAIN small_price AS price CHECK (VALUE < 1000);
CREATE DOMAIN ticket AS uuid;
CREATE DOMAIN positive AS int CHECK (VALUE > 0);

-- Some uuids differ in a single byte, at either end of either half; some have the same halves in the other order.
CREATE TABLE customer AS SELECT i id, CASE WHEN i <= 12
    THEN overlay(repeat('0', 32) PLACING (ARRAY['01', '7f', '80'])[1 + i % 3] FROM (ARRAY[1, 15, 17, 31])[1 + i % 4])
    WHEN i = 13 THEN repeat('0', 32) WHEN i = 14 THEN repeat('f', 32) WHEN i > 15 THEN md5(i::text) END::uuid token,
    (enum_range(NULL::stage))[i % 6] stage
FROM generate_series(1, 200) i;
CREATE TABLE purchase AS SELECT i id, a.token, b.token::ticket referrer, (enum_range(NULL::stage))[i % 7] stage, b.stage earlier,
    (i % 400 * 1.25)::small_price price, (1 + i % 9)::positive items
FROM generate_series(1, 3000) i JOIN customer a ON a.id = 1 + i % 150 JOIN customer b ON b.id = 1 + i / 150;
VACUUM ANALYZE customer, purchase;

SELECT compare_conditions('purchase', 'token = referrer', 'token <> referrer', 'token < referrer', 'token >= referrer',
    'token IS DISTINCT FROM referrer', $$token > '7fffffff-ffff-ffff-ffff-ffffffffffff'$$,
    $$token <= '00000000-0000-0000-8000-000000000000'$$, $$token IN (md5('20')::uuid, '00000000-0000-0000-0000-000000000001')$$,
    $$token NOT IN ('ffffffff-ffff-ffff-ffff-ffffffffffff', NULL)$$, 'coalesce(token, referrer) = greatest(token, referrer)');
SELECT compare('GpuAgg', 'SELECT token, referrer, count(*), count(token) FROM purchase GROUP BY 1, 2');
SELECT compare('GpuJoin', 'SELECT p.id, p.token, c.token FROM purchase p FULL JOIN customer c ON p.referrer = c.token');
SELECT compare('GpuScan set', 'SELECT * FROM customer WHERE id > 3 AND token NOT IN (SELECT token FROM purchase WHERE token IS NOT NULL)');

CREATE VIEW stage_conditions AS SELECT compare_conditions('purchase', $$stage = 'packed'$$, $$stage <> 'new'$$, $$stage < 'packed'$$,
    $$stage BETWEEN 'draft' AND 'paid'$$, $$stage IN ('draft', 'sent')$$, 'stage <> earlier', $$coalesce(stage, earlier) = 'new'$$,
    $$stage::text < 'paid'$$, $$stage::text LIKE 'p%'$$);
\set labels 'SELECT earlier, stage::text, count(*) FROM purchase GROUP BY 1, 2'
TABLE stage_conditions;
SELECT compare('GpuAgg', :'labels');
SELECT compare('GpuJoin', 'SELECT p.id, p.stage, c.id FROM purchase p JOIN customer c ON p.stage = c.stage AND p.earlier < c.stage WHERE c.id < 9');
SELECT compare('GpuAgg', 'SELECT token, min(stage), max(earlier), max(stage) FILTER (WHERE id > 2000) FROM purchase GROUP BY 1');
SELECT compare('GpuScan', $$SELECT id FROM purchase WHERE id > 9 AND stage > earlier AND least(stage, earlier) = 'new'$$);

-- The type changes while its columns are resident. So many labels in one gap make PostgreSQL renumber them all.
DO $$ BEGIN FOR i IN 1..30 LOOP EXECUTE format('ALTER TYPE stage ADD VALUE %L BEFORE ''paid''', 'held ' || i); END LOOP; END $$;
ALTER TYPE stage RENAME VALUE 'packed' TO 'boxed';
ALTER TYPE stage RENAME VALUE 'held 30' TO 'packed';
UPDATE purchase SET stage = (enum_range(NULL::stage))[id] WHERE id <= 35;
TABLE stage_conditions;
SELECT compare('GpuAgg', :'labels');

-- A cast to a domain checks its constraints.
SELECT compare('GpuAgg', 'SELECT items, sum(price * items), avg(price), max(price) FROM purchase WHERE price > 10 GROUP BY 1');
SELECT compare('anywhere', 'SELECT sum((items - 1)::positive) FROM purchase');

-- Shifts wrap without an error. A count outside the width does whatever the server's processor does.
CREATE TABLE bits AS SELECT row_number() OVER ()::int id, (b >> 48)::int2 s, (b >> 32)::int i, b, n
FROM unnest('{0, 1, -1, 9223372036854775807, -9223372036854775808, 81985529216486895, -81985529216486895, NULL}'::int8[]) b,
     generate_series(-2, 66) n;
VACUUM ANALYZE bits;
SELECT compare(claim, format('SELECT id, max(s << n), max(s >> n), max(i << n), max(i >> n), max(b << n), max(b >> n),
    max(b << n + 32), max(b >> n + 32), max(i >> 4 & 15) FROM bits WHERE n BETWEEN %s AND %s GROUP BY id', low, high))
FROM (VALUES ('GpuAgg', 0, 31), ('anywhere', -2, 66)) v (claim, low, high);
