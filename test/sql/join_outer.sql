-- Outer joins keep each unmatched row once, keep ON apart from WHERE, and null the whole missing side.
\i test/lib/setup.psql

CREATE TABLE pupil AS SELECT i id, CASE WHEN i % 13 <> 0 THEN i % 400 END class, i % 90 mark FROM generate_series(1, 2000) i;
CREATE TABLE class AS SELECT i id, CASE WHEN i % 31 <> 0 THEN 250 + i % 230 END class, i % 9 wing, 'room ' || i % 6 room
FROM generate_series(1, 300) i;
ALTER TABLE class ALTER room SET NOT NULL;
CREATE TABLE wing AS SELECT i id, 5 + i % 7 wing FROM generate_series(1, 10) i;
VACUUM ANALYZE pupil, class, wing;

SELECT kind, rest, compare('GpuJoin', format('SELECT p.id, c.id, c.room FROM pupil p %s JOIN class c ON p.class = c.class %s', kind, rest))
FROM unnest('{LEFT, RIGHT, FULL}'::text[]) kind,
     unnest(ARRAY['', 'AND p.mark > 40 AND c.wing < 5 AND p.mark <> c.id % 90',
                  'AND p.mark > c.wing * 9 WHERE coalesce(p.mark, 0) + coalesce(c.wing, 0) < 50']) rest ORDER BY 1, 2;
SELECT compare('GpuJoin', 'SELECT p.id FROM pupil p LEFT JOIN class c USING (class) WHERE c.room IS NULL');
SELECT compare('GpuJoin', $$SELECT p.id, c.id FROM pupil p LEFT JOIN class c USING (class) WHERE c.room LIKE '%1' OR p.mark = 3$$);
SELECT compare('GpuJoin', 'SELECT p.id, c.id FROM pupil p LEFT JOIN class c ON p.class IS NOT DISTINCT FROM c.class');
SELECT compare('GpuJoin GpuAgg', 'SELECT class, c.room, count(*), count(p.id), sum(c.wing) FROM pupil p FULL JOIN class c USING (class) GROUP BY 1, 2');

-- Rows that one join adds go on through the next.
SELECT first, second, compare('GpuJoin', format(
    'SELECT p.id, c.id, w.id FROM pupil p %s JOIN class c USING (class) %s JOIN wing w ON w.wing = c.wing', first, second))
FROM (VALUES ('LEFT', 'LEFT'), ('FULL', 'LEFT'), ('RIGHT', 'INNER'), ('LEFT', 'FULL'), ('FULL', 'FULL')) k (first, second);
SELECT compare('GpuJoin', 'SELECT p.id, c.id, w.id FROM pupil p LEFT JOIN class c USING (class) JOIN wing w ON w.wing = coalesce(c.wing, 5)');
SELECT compare('GpuJoin', 'SELECT p.id, c.id, w.id FROM pupil p LEFT JOIN (class c JOIN wing w USING (wing)) USING (class)');

-- A constant or COALESCE below the join is NULL for an unmatched row, though it never is by itself.
SELECT compare('device', $$SELECT p.id, c.* FROM pupil p
    LEFT JOIN (SELECT class, 1 one, 'here'::text here, coalesce(wing, 0) + 1 safe FROM class) c USING (class)$$);
SELECT compare('device', 'SELECT c.one, count(*), sum(c.safe) FROM pupil p
    FULL JOIN (SELECT class, 1 one, coalesce(wing, 0) + 1 safe FROM class) c USING (class) GROUP BY 1');

-- Conditions that mention neither side.
SELECT compare('anywhere', 'SELECT p.id, c.id FROM pupil p LEFT JOIN class c ON p.class = c.class AND (SELECT false)');
SELECT compare('anywhere', 'SELECT p.id, c.id FROM pupil p FULL JOIN class c USING (class) WHERE (SELECT false)');
SELECT compare('anywhere', 'SELECT c.id, w.id FROM class c FULL JOIN wing w ON false');
