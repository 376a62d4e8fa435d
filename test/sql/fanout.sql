-- Long match lists go to child kernels. No threshold, queue or buffer may lose or repeat a row.
\i test/lib/setup.psql

-- Key 1 has 1025 matches in "hot", key 2 has 64, key 3 has 63, and the rest have one or none.
-- The statistics are taken before the skew arrives.
CREATE TABLE probe (id int, k int, j int) WITH (autovacuum_enabled = off);
CREATE TABLE hot (id int, k int, j int) WITH (autovacuum_enabled = off);
CREATE TABLE next AS SELECT i id, CASE WHEN i <= 70 THEN 0 ELSE i - 70 END j FROM generate_series(1, 90) i;
INSERT INTO probe SELECT i, CASE WHEN i % 500 < 3 THEN i % 500 + 1 WHEN i % 7 > 0 THEN i END, i % 97 FROM generate_series(4, 8193) i;
INSERT INTO hot SELECT i, 8000 + i, i % 97 FROM generate_series(1, 400) i;
ANALYZE probe, hot, next;
INSERT INTO hot SELECT 400 + i, CASE WHEN i <= 1025 THEN 1 WHEN i <= 1089 THEN 2 ELSE 3 END, i % 97 FROM generate_series(1, 1152) i;
VACUUM probe, hot, next;

CREATE TABLE query (name text, query text);
INSERT INTO query VALUES
    ('sum', 'SELECT count(*), sum(p.id * h.id) FROM probe p JOIN hot h USING (k)'),
    ('groups', 'SELECT h.id, count(*), sum(p.id) FROM probe p JOIN hot h ON p.k = h.k AND p.j < h.j GROUP BY 1'),
    ('rows', 'SELECT p.id, h.id FROM probe p JOIN hot h USING (k)'),
    ('left', 'SELECT p.id, h.id FROM probe p LEFT JOIN hot h ON p.k = h.k AND h.id = p.id / 4'),
    ('full', 'SELECT p.id, h.id FROM probe p FULL JOIN hot h ON p.k = h.k AND h.j > p.j + 70'),
    ('semi', 'SELECT id FROM probe p WHERE EXISTS (SELECT FROM hot h WHERE p.k = h.k AND h.id > p.id / 4)'),
    ('anti', 'SELECT id FROM probe p WHERE NOT EXISTS (SELECT FROM hot h WHERE p.k = h.k AND h.id > p.id / 4)'),
    ('two deep', 'SELECT count(*), count(n.id), sum(p.id + h.id * n.id) FROM probe p LEFT JOIN hot h USING (k) LEFT JOIN next n ON n.j = h.j'),
    ('two deep rows', 'SELECT p.id, h.id, n.id FROM probe p LEFT JOIN hot h ON p.k = h.k AND p.id < 1100
                       FULL JOIN next n ON n.j = h.j AND n.id > p.j');
CREATE VIEW verdicts AS SELECT name, compare('GpuJoin', query) FROM query;

SET gpujoin.fanout_threshold = -1;
TABLE verdicts;
SET gpujoin.fanout_threshold = 64;
TABLE verdicts;
SET gpujoin.fanout_threshold = 1;
TABLE verdicts;
SET gpujoin.fanout_queue_size = 1;
TABLE verdicts;
SET gpujoin.fanout_threshold = 2;
SET gpujoin.fanout_queue_size = 7;
SET gpujoin.result_buffer = '1kB';
TABLE verdicts;
RESET gpujoin.fanout_queue_size;
RESET gpujoin.result_buffer;

-- A list of exactly the threshold's length qualifies.
SELECT query AS sum FROM query WHERE name = 'sum' \gset
SELECT set_config('gpujoin.fanout_threshold', t::text, false), ((measure(:'sum')).used).child_kernels > 0
FROM unnest(ARRAY[-1, 1025, 1026]) t;

-- One child serves a join's whole fan-out, however many rows are hot, at each depth.
SET gpujoin.fanout_threshold = 64;
SELECT node ->> 'Rows Out', node ->> 'Largest Fan-out', node ->> 'Child Kernels'
FROM plan_nodes(:'sum', 'ANALYZE') WHERE kind = 'GpuJoin';
SELECT count(*), bool_and((node ->> 'Child Kernels')::int > 0)
FROM query, plan_nodes(query, 'ANALYZE') WHERE name = 'two deep' AND kind = 'GpuJoin';

-- An error in a child kernel is noticed like any other.
SELECT compare('fallback', 'SELECT sum(p.id / (h.id - 1400)) FROM probe p JOIN hot h USING (k)');

-- A table that is nearly all one key, at the default threshold.
RESET gpujoin.fanout_threshold;
CREATE TABLE wide AS SELECT i id, CASE WHEN i % 50000 = 0 THEN 0 ELSE i END k FROM generate_series(1, 250000) i;
CREATE TABLE single AS SELECT i id, CASE WHEN i > 10 THEN 0 ELSE i END k FROM generate_series(1, 100000) i;
VACUUM ANALYZE wide, single;
SELECT verdict, (used).child_kernels > 0 FROM measure('SELECT count(*), sum(w.id + s.id) FROM wide w JOIN single s USING (k)');
