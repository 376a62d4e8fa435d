-- Types that the device does not compute with are carried through GPU nodes unharmed: numeric keeps
-- its digits and scale, and equal numerics of different scale remain one key.
\i test/lib/setup.psql

CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TYPE mood AS ENUM ('low', 'high');
ALTER TYPE mood ADD VALUE 'middling' BEFORE 'high';
CREATE TABLE bill AS SELECT i id, i % 7 till, (i * 37 % 1001 - 500) * 0.01 + (i % 400 / 399) * 1e20 price,
    ('{1.5, 1.50, 1.5000, -0.0003, 70000, NaN, NULL}'::numeric[])[1 + i % 7] loose,
    jsonb_build_object('n', i % 3) doc, md5(i::text)::uuid token, ARRAY[i, NULL] list,
    (1 + i % 9)::positive size, (enum_range(NULL::mood))[1 + i % 3] mood
FROM generate_series(1, 2000) i;
CREATE TABLE till AS SELECT i till, i * 0.750 rate, point(i, i) place FROM generate_series(2, 9) i;
VACUUM ANALYZE bill, till;

SELECT compare('GpuScan', 'SELECT * FROM bill WHERE id % 57 < 2');
SELECT compare('GpuScan', 'SELECT till, sum(price), avg(price), min(price), sum(loose), avg(loose) FROM bill WHERE id > 3 GROUP BY 1');
SELECT compare('GpuScan', 'SELECT min(id), count(*) FROM bill WHERE id > 3 GROUP BY loose');
SELECT compare('GpuScan', $$SELECT id, price / 3 FROM bill WHERE till < 5 AND price > 4.49999999999999999999 AND doc @> '{"n": 1}'$$);
SELECT compare('GpuScan', $$SELECT id FROM bill WHERE till = 1 AND id < 100.5 AND mood < 'high' AND size > 4$$);
SELECT compare('GpuJoin', 'SELECT b.id, b.price * t.rate, b.token, t.place FROM bill b FULL JOIN till t USING (till)');
SELECT compare('GpuJoin', 'SELECT b.id, t.rate FROM bill b JOIN till t ON b.till = t.till AND b.price > t.rate');

-- An ON condition that only the CPU can evaluate must not become a filter above the join.
SELECT compare('anywhere', 'SELECT b.id, t.rate FROM bill b LEFT JOIN till t ON b.till = t.till AND b.price > t.rate');
SELECT compare('anywhere', 'SELECT id FROM bill b WHERE NOT EXISTS (SELECT FROM till t WHERE b.till = t.till AND b.price > t.rate)');
SELECT compare('anywhere', 'SELECT b.id, t.till FROM bill b LEFT JOIN till t ON b.till = t.till AND t.rate > 3');
SELECT compare('anywhere', 'SELECT b.id, t.till FROM bill b JOIN till t ON b.loose = t.rate');
SELECT compare('anywhere', 'SELECT count(*), sum(id) FROM bill WHERE price > 1');

-- An operator is known by its function, not by its name.
CREATE FUNCTION near(int, int) RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN abs($1 - $2) < 3; END';
CREATE OPERATOR = (LEFTARG = int, RIGHTARG = int, FUNCTION = near);
CREATE AGGREGATE sum(int) (SFUNC = int4xor, STYPE = int);
SELECT compare('GpuScan', 'SELECT scratch.sum(id) FROM bill WHERE till < 9 AND id OPERATOR(scratch.=) 50');
