-- The planner's choices at default costs: large work goes to the device, and small work does not.
\i test/lib/setup.psql

RESET gpujoin.force;
CREATE TABLE fact AS SELECT i id, i % 1000 part, i % 365 AS day, i % 50 qty FROM generate_series(1, 1500000) i;
CREATE TABLE part AS SELECT i part, 'brand ' || i % 25 brand FROM generate_series(0, 999) i;
CREATE TABLE day AS SELECT i AS day, i / 31 AS month FROM generate_series(0, 364) i;
CREATE INDEX ON fact (id);
VACUUM ANALYZE fact, part, day;
\set star 'SELECT brand, month, sum(qty) FROM fact JOIN part USING (part) JOIN day USING (day) WHERE qty < 40 GROUP BY 1, 2'

SELECT compare('GpuScan GpuJoin GpuAgg', :'star');
SELECT compare('GpuAgg', 'SELECT qty, count(*) FROM fact GROUP BY 1');
SELECT compare('GpuScan', 'SELECT id FROM fact WHERE part = 7 AND day = 7');

SELECT compare('cpu', 'SELECT * FROM fact WHERE id = 77');
SELECT compare('cpu', 'SELECT brand, sum(qty) FROM fact JOIN part USING (part) WHERE id BETWEEN 100 AND 120 GROUP BY 1');
SELECT compare('cpu', 'SELECT max(id) FROM fact');
SELECT compare('cpu', 'SELECT count(*) FROM (SELECT id FROM fact WHERE qty < 40 LIMIT 1) s');
SELECT compare('cpu', 'SELECT month, count(*) FROM day JOIN part ON part = day GROUP BY 1');
SELECT compare('cpu', 'SELECT count(*) FROM (SELECT brand FROM fact JOIN part USING (part) WHERE qty < 40 LIMIT 10) s');
SELECT compare('cpu', 'SELECT id, brand FROM fact JOIN part USING (part) WHERE qty < 40 ORDER BY id LIMIT 10');
SELECT compare('cpu', 'SELECT qty, count(*) FROM fact WHERE id < 2000 GROUP BY 1');
SELECT compare('cpu', 'SELECT EXISTS (SELECT FROM fact JOIN day USING (day) WHERE qty = month)');

CREATE FUNCTION gpu_nodes(query text) RETURNS text[] LANGUAGE sql AS $$
    SELECT ARRAY(SELECT DISTINCT kind FROM plan_nodes(query) WHERE kind LIKE 'Gpu%' ORDER BY 1) $$;

-- The device sorts many rows or groups, but not few, and not where an index has the order or an aggregate needs none.
SELECT gpu_nodes(q), EXISTS (SELECT FROM plan_nodes(q) WHERE kind LIKE 'Gpu%' AND node ? 'Sort Key'), q FROM unnest(ARRAY[
    'SELECT id FROM fact ORDER BY part, day',
    'SELECT id, count(*) FROM fact GROUP BY 1 ORDER BY 2',
    'SELECT count(*) FROM (SELECT DISTINCT ON (part) qty FROM fact ORDER BY part, day) s WHERE qty > 9',
    'SELECT l.id FROM day d, LATERAL (SELECT id FROM fact WHERE day = d.day ORDER BY qty LIMIT 2) l',
    'SELECT part, day, count(*) FROM fact GROUP BY 1, 2 ORDER BY 1, 2',
    'SELECT max(qty) FROM fact',
    'SELECT l.id FROM day d, LATERAL (SELECT id FROM fact WHERE id = d.day ORDER BY qty LIMIT 2) l WHERE d.month = 1',
    'SELECT * FROM fact ORDER BY id LIMIT 100',
    'SELECT * FROM part ORDER BY brand']) q;

-- Small partitions add up, and a table that is cheap to scan may be dear to group.
CREATE TABLE piece (id int, at timestamp) PARTITION BY HASH (id);
SELECT format('CREATE TABLE piece%1$s PARTITION OF piece FOR VALUES WITH (MODULUS 3, REMAINDER %1$s)', i) FROM generate_series(0, 2) i \gexec
INSERT INTO piece SELECT i, timestamp '2020-01-01' + i * interval '1 min' FROM generate_series(1, 450000) i;
VACUUM ANALYZE piece;
SELECT compare('GpuAgg', format('SELECT at::date, count(*) FROM %s GROUP BY 1', name)) FROM unnest(ARRAY['piece', 'piece0']) name;

-- Finer groups must be fewer than the rows.
SELECT gpu_nodes(format('SELECT md5(%s::text), count(*) FROM fact WHERE qty = 1 GROUP BY 1', key)) FROM unnest(ARRAY['day', 'id']) key;

CREATE STATISTICS next_id ON (id + 1) FROM fact;
ANALYZE fact;
SELECT gpu_nodes('SELECT md5((id + 1)::text), count(*) FROM fact WHERE qty = 1 GROUP BY 1');

-- A subquery that runs for each row comes after all the joins that make those rows few.
SELECT array_agg(kind) FROM plan_nodes($$SELECT f.id FROM part p JOIN fact f USING (part) JOIN day d USING (day)
    WHERE brand = 'brand 1' AND month = 1 AND qty = (SELECT o.qty FROM fact o WHERE o.id = p.part + 1)$$) WHERE kind ~ 'Join|Loop';

-- It is not moved to where it would run for more.
CREATE INDEX ON fact (part, day);
SELECT explained('Actual Loops', $$SELECT count(*) FROM part p JOIN fact f USING (part)
    WHERE brand = 'brand 1' AND p.part < 200 AND qty < (SELECT max(qty) + 1 FROM fact o WHERE o.id = f.id)$$) < 100000;

-- Small tables go to the device only for a huge join, and not on a guess at their size.
CREATE TABLE few AS SELECT i FROM generate_series(1, 3) i;
CREATE TABLE many AS SELECT i FROM generate_series(1, 5000) i;
ANALYZE many;
SELECT gpu_nodes(format('SELECT count(*) FROM %1$s a JOIN %1$s b ON a.%2$s < b.%2$s', name, key))
FROM (VALUES ('few', 'i'), ('day', 'day'), ('many', 'i')) v (name, key);
SET enable_nestloop = off;
SELECT gpu_nodes('SELECT count(*) FROM day a JOIN day b ON a.day < b.day');
RESET enable_nestloop;

-- A table of 50,000 rows is large enough. Text keys that are all distinct must first be given common codes.
CREATE TABLE login AS SELECT i id, md5(i::text) token, md5((i % 10)::text) app FROM generate_series(1, 50000) i;
CREATE TABLE logout AS TABLE login;
VACUUM ANALYZE login, logout;
SELECT compare('GpuAgg', 'SELECT app, count(*) FROM login GROUP BY 1');
SELECT 'GpuJoin' = ANY (gpu_nodes(format('SELECT count(*) FROM login a JOIN %s b USING (%s)', name, key)))
FROM (VALUES ('logout', 'id'), ('logout', 'token'), ('login', 'token')) v (name, key);

-- PostgreSQL expects a year of a long calendar to have a hundredth of the facts. The device does not build its table from them.
CREATE TABLE calendar AS SELECT i AS day, i / 365 AS year FROM generate_series(0, 36499) i;
CREATE TABLE item AS SELECT i id, i % 7 colour FROM generate_series(1, 100000) i;
VACUUM ANALYZE calendar, item;
\set yearly 'SELECT colour, count(*) FROM fact f JOIN calendar USING (day) JOIN item i ON i.id = f.id % 100000 WHERE year = 0 GROUP BY 1'
SELECT compare('GpuJoin GpuAgg', :'yearly');
SELECT kind, node ->> 'Relation Name' relation FROM plan_nodes(:'yearly');

-- PostgreSQL expects a few groups of these conditions, and gets thousands. They do not all come back for a LIMIT.
\set underestimated 'SELECT f.id % 5000 k, max(day) FROM fact f JOIN part USING (part) WHERE qty + 0 = qty AND day + 0 = day GROUP BY 1 ORDER BY 1 LIMIT 10'
SELECT compare('GpuAgg', :'underestimated');
SELECT (node ->> 'Plan Rows')::numeric < 100, (node ->> 'Actual Rows')::numeric < 100
FROM plan_nodes(:'underestimated', 'ANALYZE') WHERE node ? 'Device';

-- A condition without statistics may keep many rows, for each of which a nested loop would search an index.
CREATE TABLE sold AS SELECT i % 1000 part, i % 50 qty FROM generate_series(1, 200000) i;
CREATE INDEX ON sold (part);
CREATE INDEX ON part (lower(brand || part));
VACUUM ANALYZE sold, part;
\set guessed 'SELECT sum(qty) FROM part JOIN sold USING (part) WHERE %s'
SELECT compare('GpuAgg', format(:'guessed', $$upper(brand) LIKE '%AND 1%'$$));
SELECT compare('cpu', format(:'guessed', known))
FROM unnest(ARRAY[$$upper(brand) LIKE '%AND 1%' AND part = 1$$, $$lower(brand || part) = 'brand 11'$$]) known;
DROP INDEX part_lower_idx;

-- Keys with few values each may make many groups, or few. The device sorts them if they prove many.
\set presorted 'SELECT a.brand, b.brand, qty, count(*) FROM fact JOIN part a ON a.part = id %% 991 JOIN part b ON b.part = id %% 997 WHERE (qty + 0 < %s) IS NOT FALSE GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3'
SELECT compare('GpuAgg', q), node ->> 'Presort Key'
FROM unnest(ARRAY[format(:'presorted', 50), format(:'presorted', 1)]) q, plan_nodes(q) WHERE node ? 'Presort Key';

-- The readers of a WITH query look cheap. A sorted UNION ALL of them is one node, which computes it once.
\set twice 'WITH total AS (SELECT id % 9000 k, sum(qty) n FROM fact GROUP BY 1) SELECT * FROM (SELECT k, max(n) FROM total GROUP BY 1 UNION ALL SELECT k / 2, min(n) FROM total GROUP BY 1) u ORDER BY 2, 1 LIMIT 5'
SELECT verdict, (used).pipelines FROM measure(:'twice');

-- So it is if PostgreSQL expects so few rows that the whole UNION ALL costs next to nothing.
\set few 'WITH sale AS (SELECT day, qty FROM fact JOIN calendar USING (day) WHERE year = 0 AND part < 200) SELECT * FROM (SELECT day, max(qty) FROM sale GROUP BY 1 UNION ALL SELECT NULL, min(qty) FROM sale) u ORDER BY 2, 1 LIMIT 5'
SELECT compare('GpuJoin GpuAgg', :'few'), count(*) FROM plan_nodes(:'few') WHERE kind IN ('CTE Scan', 'Append');

-- A WITH query's groups are stored, though they would not fit if all its keys were independent.
CREATE TABLE label AS SELECT i part, ('label ' || i % 25)::char(300) label FROM generate_series(0, 999) i;
VACUUM ANALYZE label;
\set wide 'WITH total AS (SELECT part, day, qty, label FROM fact JOIN label USING (part) GROUP BY 1, 2, 3, 4) SELECT count(DISTINCT x.label), count(DISTINCT y.label) FROM total x JOIN total y USING (part, day)'
SELECT compare('GpuJoin GpuAgg', :'wide'), count(*) FROM plan_nodes(:'wide') WHERE kind = 'CTE Scan';

-- Wide rows are dearer to return than narrow ones.
CREATE TABLE letter AS SELECT i id, i % 3 kind, repeat(md5((i % 10)::text), 30) body FROM generate_series(1, 60000) i;
VACUUM ANALYZE letter;
SELECT gpu_nodes(format('SELECT %s FROM letter WHERE kind > 0', list)) FROM unnest(ARRAY['id', 'id, body']) list;

-- Copying every row to the device and back gains nothing.
SELECT gpu_nodes('SELECT * FROM fact');

SET gpujoin.setup_cost = 1e9;
SELECT gpu_nodes(:'star');
RESET gpujoin.setup_cost;
SET gpujoin.tuple_cost = 1000;
SELECT gpu_nodes(:'star');
RESET gpujoin.tuple_cost;
SET gpujoin.operator_cost = 1000;
SELECT gpu_nodes(:'star');
SET gpujoin.force = on;
SELECT gpu_nodes(:'star');
