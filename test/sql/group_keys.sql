-- What may stand in a grouped query's select list beside its keys and aggregates.
\i test/lib/setup.psql

CREATE TABLE a (id int PRIMARY KEY, k int, x int, t text);
INSERT INTO a SELECT i, nullif(i % 7, 3), nullif(i % 11, 5), repeat('ab', i % 4) || i % 3 FROM generate_series(1, 60) i;
CREATE TABLE parent (id int PRIMARY KEY, v int);
CREATE TABLE child () INHERITS (parent);
INSERT INTO parent VALUES (1, 1);
INSERT INTO child VALUES (1, 2);
VACUUM ANALYZE a, parent, child;

-- Only a column that follows from a primary key can be made one more key.
SELECT compare('GpuAgg', 'SELECT id, t, x, count(*) FROM a GROUP BY id');
SELECT compare('anywhere', 'SELECT NOT (k < x), count(*) FROM a GROUP BY k < x');
SELECT compare('anywhere', 'SELECT id, v * 0, count(*) FROM parent GROUP BY id');
SELECT compare('anywhere', 'SELECT generate_series(1, 3), count(*) FROM a GROUP BY 1');

-- A subquery's groups have its keys, and not the columns that those were computed from.
SELECT compare('GpuAgg', 'SELECT max(l) FROM (SELECT length(t) + 1 l FROM a GROUP BY length(t)) s');
SELECT compare('GpuAgg', 'SELECT count(*) FROM (SELECT FROM a GROUP BY length(t) HAVING length(t) > 2 OR count(*) > 20) s');
SELECT compare('GpuAgg', 'SELECT max(l) FROM (SELECT length(t) + count(*) l FROM a GROUP BY t) s');
SELECT trim(line) FROM explain_lines('SELECT * FROM generate_series(1, 2), (SELECT n, count(*)
    FROM (SELECT k, x, count(*) n FROM a GROUP BY k, x) s GROUP BY n OFFSET 0) z LIMIT 100', 'VERBOSE') line
WHERE line ~ 'Group Key';
