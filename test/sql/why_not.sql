-- Each part of a plan is on the device or has a reason, in the user's terms.
\i test/lib/setup.psql

CREATE FUNCTION own(i bigint) RETURNS bigint LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS 'BEGIN RETURN i; END';
CREATE FUNCTION own_text(t text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN t; END';
CREATE FUNCTION fickle() RETURNS integer LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
CREATE TYPE pair AS (a integer, b integer);
CREATE TABLE shop AS SELECT i shop, 'region ' || i % 5 region FROM generate_series(1, 100) i;
CREATE TABLE sale AS
SELECT i id, 1 + i % 100 shop, 'note ' || i % 9 note, point(i, i) place, (i, 1)::pair pair, ARRAY[i] tags, i::bit(8) flags
FROM generate_series(1, 3000) i;
CREATE TABLE parted (id integer, k integer) PARTITION BY HASH (id);
CREATE TABLE parted_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parted SELECT id, shop FROM sale;
ANALYZE shop, sale, parted;

CREATE FUNCTION parts(query text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT repeat('  ', depth) || part || ': ' || coalesce(reason, 'device')
    FROM gpujoin_advise(query)
$$;
CREATE FUNCTION cause(query text) RETURNS text LANGUAGE sql AS $$
    SELECT concat_ws(' | ', reason, detail, advice) FROM gpujoin_advise(query) WHERE NOT on_device ORDER BY depth DESC LIMIT 1
$$;

-- The culprit is named as it was written, wherever it is in the expression.
SELECT cause('SELECT * FROM sale WHERE ' || c) FROM unnest(ARRAY[
    'own(id) > 5', $$own_text(note) LIKE 'a%'$$, $$own_text(note) IN ('a', 'b')$$, 'CASE WHEN id > 5 THEN own(id) END IS NULL',
    'flags::bigint > 5', $$note::macaddr IS NULL$$, $$place <-> point '(1,1)' < 5$$, '(pair).a = 5', $$tags[1:2] = '{1}'$$,
    'cardinality(ARRAY[id, shop]) = 2', 'note IS NORMALIZED', 'id > fickle()', 'id > random()', 'sale IS NULL',
    $$ctid > '(5,1)'$$]) c;
SELECT cause('SELECT * FROM sale JOIN shop USING (shop) WHERE starts_with(note, region)');
SELECT cause($$SELECT * FROM sale JOIN shop USING (shop) WHERE upper(note || region) LIKE 'A%'$$);
SELECT cause($$SELECT (SELECT max(id) FROM parted WHERE md5(id::text) || k ~ h.region) FROM shop h$$);

-- Row security is the reason where the same condition runs without it.
CREATE ROLE why_not_reader;
GRANT USAGE ON SCHEMA scratch TO why_not_reader;
CREATE VIEW fenced WITH (security_barrier) AS SELECT * FROM shop WHERE shop > 5;
GRANT SELECT ON sale, fenced TO why_not_reader;
ALTER TABLE sale ENABLE ROW LEVEL SECURITY;
CREATE POLICY some_shops ON sale USING (shop < 50);
SELECT parts($$SELECT count(*) FROM sale WHERE note LIKE '%5'$$);
SET ROLE why_not_reader;
SELECT parts($$SELECT count(*) FROM sale WHERE note LIKE '%5'$$);
SELECT cause($$SELECT * FROM sale WHERE upper(note) IN ('A', 'B')$$);
SELECT cause($$SELECT count(*) FROM fenced WHERE region NOT ILIKE '%5'$$);
SELECT cause($$SELECT * FROM sale WHERE own_text(note) LIKE '%5'$$);
RESET ROLE;
DROP OWNED BY why_not_reader;
DROP ROLE why_not_reader;

-- Each kind of part, in each kind of query level.
SELECT parts('SELECT region, count(*) FROM sale JOIN shop USING (shop) GROUP BY 1 ORDER BY 2');
SELECT parts('SELECT count(*) FROM sale s LEFT JOIN shop h ON s.shop = h.shop AND own(id + h.shop) > 5');
SELECT parts('SELECT shop FROM sale GROUP BY 1 HAVING own(count(*)) > 5');
SELECT parts('SELECT max(n) FROM (SELECT own(count(*)) n FROM sale GROUP BY shop) g');
SELECT parts('SELECT sum(n) FROM (SELECT bit_xor(id) n FROM sale GROUP BY shop) g');
SELECT parts('SELECT bit_xor(n) FROM (SELECT count(*) n FROM sale GROUP BY shop) g');
SELECT parts('SELECT sum(own(id)) OVER (PARTITION BY shop), rank() OVER (ORDER BY id) FROM sale');
SELECT parts('SELECT DISTINCT count(*) FROM sale GROUP BY shop');
SELECT parts('SELECT DISTINCT ON (shop) id FROM sale ORDER BY shop, id');
SELECT parts('SELECT DISTINCT ON (own(shop)) id FROM sale');
SELECT parts('SELECT id FROM sale ORDER BY own(id)');
SELECT parts('SELECT count(*) FROM (SELECT flags FROM sale EXCEPT SELECT flags FROM sale) e');
SELECT parts('WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 9) SELECT count(*) FROM r JOIN sale ON id = n');
SELECT parts('WITH w AS MATERIALIZED (SELECT bit_xor(id) n FROM sale GROUP BY shop) SELECT sum(n) FROM w');
SELECT parts('SELECT count(*) FROM sale WHERE id > (SELECT bit_xor(shop) FROM shop)');
SELECT parts('SELECT (SELECT max(id) FROM sale s WHERE s.shop = h.shop) FROM shop h');
SELECT parts('SELECT (SELECT id FROM sale s WHERE s.shop = h.shop OFFSET 29) FROM shop h');
SELECT parts('SELECT (SELECT max(id) FROM sale s WHERE s.shop = h.shop AND own(id) > 5) FROM shop h');
SELECT parts('SELECT generate_series(1, shop) FROM shop');
SELECT parts('SELECT * FROM sale JOIN shop USING (shop) FOR UPDATE');
SELECT parts('DECLARE c CURSOR FOR SELECT id FROM sale WHERE id > 5 UNION ALL SELECT shop FROM shop WHERE shop > 5');
SELECT parts('INSERT INTO shop SELECT count(*) FROM sale');
SELECT parts('SELECT bit_xor(k) FROM parted TABLESAMPLE SYSTEM (50) REPEATABLE (1)');
SELECT parts('SELECT id FROM parted WHERE own(k) > 5 AND own_text(k::text) > ''5''');

-- A parallel plan has each part once, and so has a table with partitions.
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
RESET gpujoin.force;
SELECT count(*) FROM plan_nodes('SELECT k, count(*) FROM parted GROUP BY 1') WHERE kind = 'Aggregate';
SELECT parts('SELECT k, count(*) FROM parted GROUP BY 1');

-- Whether forced or not, the parts are those that EXPLAIN shows.
CREATE FUNCTION counts_agree(query text) RETURNS boolean LANGUAGE sql AS $$
    SELECT (SELECT ROW(count(*) FILTER (WHERE kind = 'GpuJoin'), count(*) FILTER (WHERE kind ~ ' Join|Nested Loop'),
                       count(*) FILTER (WHERE kind = 'GpuAgg'), count(*) FILTER (WHERE kind = 'Seq Scan'))
            FROM plan_nodes(query)) =
           (SELECT ROW(count(*) FILTER (WHERE part ~ '^join' AND on_device), count(*) FILTER (WHERE part ~ '^join' AND NOT on_device),
                       count(*) FILTER (WHERE part ~ '^aggregation' AND on_device), count(*) FILTER (WHERE part ~ '^scan' AND NOT on_device))
            FROM gpujoin_advise(query) HAVING bool_and(on_device = (reason IS NULL)))
$$;
CREATE VIEW agreement AS
SELECT count(*) FILTER (WHERE counts_agree(format(shape, a, b))) agreeing, count(*) queries
FROM unnest(ARRAY[
         'SELECT count(*) FROM sale s JOIN shop h ON s.shop = h.shop AND %s JOIN shop i ON i.shop = s.id AND %s',
         'SELECT region, sum(id) FROM sale s LEFT JOIN shop h ON s.shop = h.shop AND %s WHERE %s GROUP BY 1 ORDER BY 2',
         'SELECT id FROM sale s WHERE %s AND EXISTS (SELECT FROM shop h WHERE h.shop = s.shop AND %s)',
         'SELECT max(n) FROM (SELECT s.shop, count(*) n FROM sale s WHERE %s GROUP BY 1) s JOIN shop h USING (shop) WHERE %s']) shape,
     unnest(ARRAY['s.shop > 5', 'own(s.shop) > 5']) a, unnest(ARRAY['h.shop > 5', 'own(h.shop + s.shop) > 5']) b;
SET gpujoin.setup_cost = 10;
TABLE agreement;
SET gpujoin.force = on;
TABLE agreement;
