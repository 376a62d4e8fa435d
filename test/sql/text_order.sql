-- Text and enums of different rows are compared by their ranks in one dictionary.
\i test/lib/setup.psql
\set ECHO none
\i test/lib/whole.sql

CREATE TYPE mood AS ENUM ('sad', 'glad');
ALTER TYPE mood ADD VALUE 'calm' BEFORE 'glad';
CREATE DOMAIN label AS text;
CREATE TABLE word AS SELECT i id, i % 20 bag, w::text free, w::varchar(8) loose, w::char(6) fixed, w::bpchar bare, w::label named,
    (enum_range(NULL::mood))[1 + i % 4] mood
FROM generate_series(1, 400) i, LATERAL (SELECT (ARRAY['oak', 'oak ', 'oak   ', ' oak', 'Oak', '', 'oakum', 'ökå', 'ash', NULL])[1 + pick(10, i)]) s (w);
CREATE TABLE tag AS SELECT i id, i % 20 bag, w::text free, w::char(9) fixed, (enum_range(NULL::mood))[3 - i % 4] mood
FROM generate_series(1, 100) i, LATERAL (SELECT (ARRAY['yew', 'ökå', 'oak ', '', NULL, 'oak', 'elm'])[1 + i % 7]) s (w);
CREATE TABLE nothing (LIKE tag);
VACUUM ANALYZE word, tag, nothing;

SELECT other, a, b, compare_whole(format('SELECT %2$s < %3$s, %2$s <= %3$s, %2$s > %3$s, %2$s >= %3$s, count(*), sum(a.id * b.id)
                                          FROM word a JOIN %1$s b USING (bag) GROUP BY 1, 2, 3, 4', other, a, b))
FROM (VALUES ('word', 'a.free', 'b.free'), ('word', 'a.loose', 'b.named'), ('word', 'a.bare', 'b.bare'), ('word', 'a.mood', 'b.mood'),
             ('tag', 'a.free', 'b.free'), ('tag', 'a.fixed', 'b.fixed'), ('tag', 'a.bare', 'b.fixed'), ('tag', 'a.fixed', 'b.free'),
             ('tag', 'a.mood', 'b.mood'), ('tag', 'upper(a.free)', 'upper(b.free)'), ('tag', $$coalesce(a.free, 'pine')$$, 'b.free'),
             ('tag', $$CASE WHEN a.id > b.id THEN a.free ELSE b.free END$$, $$'oak'$$), ('nothing', 'a.free', 'b.free')) v (other, a, b);

\echo Within joins of any kind, other comparisons, groups and windows.
SELECT compare_whole('SELECT a.free, b.free, count(*) FROM word a JOIN word b ON a.bag = b.bag AND a.free < b.free GROUP BY 1, 2');
SELECT compare_whole('SELECT count(*), count(a.id), count(b.id) FROM word a FULL JOIN tag b ON a.bag = b.bag AND a.free > b.free');
SELECT compare_whole('SELECT count(*) FROM word a WHERE NOT EXISTS (SELECT FROM tag b WHERE a.bag = b.bag AND b.free < a.free)');
SELECT compare_whole('SELECT count(*) FROM word a, tag b WHERE a.free BETWEEN b.free AND b.fixed::text || ''z''');
SELECT compare_whole('SELECT count(*) FROM word a JOIN tag b USING (bag) WHERE (a.free, a.id) < (b.free, b.id)');
SELECT compare_whole('SELECT count(*) FROM (SELECT DISTINCT free, named, bag FROM word) a JOIN tag b USING (bag) WHERE a.named >= b.free');
SELECT compare_whole('SELECT count(*) FROM (SELECT free, lag(free) OVER (ORDER BY id) before FROM word) w WHERE free < before');

\echo New values shift the ranks, between queries and between the runs of one.
INSERT INTO word (id, bag, free) VALUES (0, 1, 'birch'), (0, 1, 'zelkova');
SELECT compare_whole('SELECT count(*) FROM word a JOIN word b ON a.bag = b.bag AND a.free < b.free');
CREATE TABLE note (id int, bag int, free text) PARTITION BY RANGE (id);
CREATE TABLE note_1 PARTITION OF note FOR VALUES FROM (0) TO (1000);
CREATE TABLE note_2 PARTITION OF note DEFAULT;
INSERT INTO note SELECT i, i % 20, md5(i::text) FROM generate_series(1, 70000) i;
VACUUM ANALYZE note;
SELECT compare_whole($$SELECT b.free, count(*), sum(a.id) FROM note a JOIN tag b ON a.bag = b.bag AND a.free < b.free GROUP BY 1$$);

\echo Two collations leave the order open.
SELECT compare('anywhere', 'SELECT count(*) FROM (SELECT free COLLATE "C" FROM word) a, (SELECT free COLLATE "POSIX" FROM tag) b WHERE a.free < b.free');

\echo Planning does not double with each comparison around an operand that the device lacks.
SELECT compare('anywhere', format('SELECT count(*) FROM word a JOIN tag b USING (bag) WHERE %s a.free || b.free %s = $$oak$$',
                                  repeat('CASE WHEN ', 40), repeat('< b.free THEN a.free ELSE b.free END ', 40)));
