-- Plans that PostgreSQL expects to stop early get a GPU node, in case that guess is wrong.
\i test/lib/setup.psql
\i test/lib/choices.psql

RESET gpujoin.force;
SET gpujoin.fallback = on;
SET max_parallel_workers_per_gather = 0;

-- Only the last fiftieth of the tickets are open, and the desk of each is that of its region.
CREATE TABLE ticket AS
SELECT i id, i / 10 batch, i % 500 agent, i > 196000 is_open, i % 3 desk, i % 3 region FROM generate_series(1, 200000) i;
CREATE TABLE agent AS SELECT i agent, 'agent ' || i name FROM generate_series(0, 499) i;
ALTER TABLE ticket ADD PRIMARY KEY (id);
ALTER TABLE agent ADD PRIMARY KEY (agent);
CREATE INDEX ON ticket (batch);
VACUUM ANALYZE ticket, agent;
SELECT gpujoin_prewarm('ticket') > 0, gpujoin_prewarm('agent') > 0;

SELECT query, tried(1000, query) short_head_start, tried(10000000, query) long_head_start
FROM unnest(ARRAY[
    'SELECT id, agent FROM ticket WHERE is_open ORDER BY id LIMIT 5',
    'SELECT id, agent FROM ticket WHERE is_open ORDER BY batch, id LIMIT 5 OFFSET 3',
    'SELECT id, name FROM ticket JOIN agent USING (agent) WHERE is_open ORDER BY id LIMIT 5',
    'SELECT batch, count(*) FROM ticket WHERE is_open GROUP BY batch ORDER BY batch LIMIT 5',
    'SELECT sum(id) FROM (SELECT id FROM ticket WHERE is_open ORDER BY id LIMIT 5) first',
    'SELECT min(id), max(id) FROM ticket WHERE desk = 1 AND region = 2',
    'SELECT min(id) FROM ticket WHERE is_open',
    'SELECT id FROM ticket WHERE desk = 1 AND region = 2 LIMIT 5',
    'SELECT EXISTS (SELECT FROM ticket JOIN agent USING (agent) WHERE desk = 1 AND region = 2)']) query \gx

-- The fallback is the plan that stops early.
SET gpujoin.debug_head_start = 1000;
SELECT n ->> 'Plan Chosen', n -> 'Plans' -> -1 ->> 'Index Name', (n -> 'Plans' -> -1 ->> 'Actual Rows')::numeric::int
FROM top_node('SELECT id FROM ticket WHERE is_open ORDER BY id DESC LIMIT 5') n;

-- So it is for DISTINCT ON.
SELECT tried(900, 'SELECT DISTINCT ON (batch) batch, id FROM ticket WHERE agent < 25 ORDER BY batch, id LIMIT 2');

-- A WITH query that writes stops at its LIMIT, also if nothing reads it.
CREATE TABLE sample (id int);
SELECT tried(100, 'WITH unread AS (INSERT INTO sample SELECT id FROM ticket WHERE desk = 1 LIMIT 5) SELECT 1');

-- A subquery stops early within another node's fallback too.
\set near 'SELECT count(*) FROM (%s) first JOIN ticket t ON t.id > first.id AND t.id < first.id + 3'
SELECT tried(200, format(:'near', 'SELECT id FROM ticket JOIN agent USING (agent) WHERE desk = 1 LIMIT 5'));
SELECT tried(900, format(:'near', 'SELECT id FROM ticket WHERE agent = 3 ORDER BY batch, (point(id, id))[0] LIMIT 1'));

-- If the device cannot sort, the select list is still not computed for rows past the limit.
SELECT tried(10, 'SELECT id, 1 / (id - 199999), random() < 2 FROM ticket WHERE is_open AND agent > 496 ORDER BY id LIMIT 1');

-- It is parallel where PostgreSQL's own plan is.
BEGIN;
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL min_parallel_index_scan_size = 0;
SET LOCAL parallel_setup_cost = 10;
SET LOCAL parallel_tuple_cost = 0;
\set parallel 'SELECT id, agent FROM ticket WHERE is_open ORDER BY batch, id LIMIT 300'
SET LOCAL gpujoin.debug_head_start = 10000000;
SELECT string_agg(kind, ', ') FROM plan_nodes(:'parallel', 'ANALYZE');
SELECT tried(10, :'parallel', true);
COMMIT;

-- There is no node where the guess is safe, in a loop, or if the node could not choose.
SELECT compare('cpu', 'SELECT id FROM ticket WHERE id > 500 ORDER BY id LIMIT 5');
SELECT compare('cpu', 'SELECT id FROM ticket WHERE NOT is_open ORDER BY id LIMIT 5');
SELECT compare('cpu', 'SELECT (SELECT min(id) FROM ticket t WHERE desk = 1 AND t.id > a.agent) FROM agent a WHERE agent < 3');
SET gpujoin.adaptive = off;
SELECT compare('cpu', 'SELECT id FROM ticket WHERE is_open ORDER BY id LIMIT 5');
RESET gpujoin.adaptive;

-- A client's statement gets the node, and a function's does not.
RESET gpujoin.debug_head_start;
SET gpujoin.enabled = on;
SELECT head_starts_won + head_starts_lost AS before FROM gpujoin_choices() \gset
SELECT id FROM ticket WHERE is_open ORDER BY id DESC LIMIT 1;
DO $$ BEGIN PERFORM id FROM ticket WHERE is_open ORDER BY id DESC LIMIT 2; END $$;
SELECT head_starts_won + head_starts_lost - :before FROM gpujoin_choices();
SELECT part, on_device FROM gpujoin_advise('SELECT id FROM ticket WHERE is_open ORDER BY id DESC LIMIT 1');
