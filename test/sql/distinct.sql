-- DISTINCT in aggregates and in the select list. Each aggregate has its own set of values in each group.
\i test/lib/setup.psql

CREATE TABLE visit AS SELECT i id, nullif(i % 6, 5) site, CASE WHEN i % 6 <> 4 AND i % 11 <> 0 THEN pick(300, i) - 100 END person,
    (i % 5 - 2) * 4611686018427387903 big, (ARRAY['oak', 'oak ', 'Oak', 'ök', '', NULL])[1 + pick(6, i, 1)] tag,
    (pick(40, i, 2) * 0.25)::numeric(6, 2) price, ('{1, 1.0, 1.00, 10, 0, 0.0, NaN, NULL}'::numeric[])[1 + pick(8, i, 3)] loose,
    md5(nullif(i % 700, 0)::text)::uuid token, (ARRAY['NaN', -'NaN'::float8, '0', '-0', 'Infinity', 0.25, 1.5, NULL])[1 + pick(8, i, 4)] score
FROM generate_series(1, 4000) i;
CREATE TABLE member AS SELECT i % 150 person, 'club ' || i % 4 club FROM generate_series(1, 400) i;
ALTER TABLE visit ADD fixed char(4) GENERATED ALWAYS AS (tag) STORED;
VACUUM ANALYZE visit, member;

SELECT compare('GpuAgg', format('SELECT count(DISTINCT person), sum(DISTINCT person), avg(DISTINCT person) FROM visit WHERE id < %s', below))
FROM unnest(ARRAY[5000, 2, 0]) below;
SELECT groups, compare('GpuAgg', format('SELECT id %% %s, count(DISTINCT person), count(person), count(*), sum(DISTINCT big),
    avg(DISTINCT site), sum(site), count(DISTINCT person / 10), max(DISTINCT person) FROM visit GROUP BY 1', groups))
FROM unnest(ARRAY[1, 6, 1000, 4000]) groups;
SELECT compare('GpuAgg', 'SELECT site, count(DISTINCT tag), count(DISTINCT fixed), count(DISTINCT lower(tag)), count(DISTINCT token),
                                 count(DISTINCT id > 9) FROM visit GROUP BY 1');

-- 1.0 and 1.00 are one value, as are 0 and -0, and all NaNs.
SELECT groups, compare('GpuAgg', format('SELECT id %% %s, count(DISTINCT loose), trim_scale(sum(DISTINCT loose)), sum(DISTINCT price),
    avg(DISTINCT price), count(DISTINCT score), count(DISTINCT score::float4), sum(DISTINCT score) + 0 FROM visit GROUP BY 1', groups))
FROM unnest(ARRAY[1, 900]) groups;

-- A value counts if any of its rows passes the filter, and a group stays even if none does.
SELECT compare('GpuAgg', $$SELECT site, count(DISTINCT person) FILTER (WHERE tag = 'oak'), count(DISTINCT person) FILTER (WHERE id % 2 = 0),
    count(DISTINCT person), sum(DISTINCT 100 / person) FILTER (WHERE person <> 0), avg(DISTINCT price) FILTER (WHERE id < 0),
    count(*) FILTER (WHERE price > 5) FROM visit GROUP BY 1$$);
SELECT compare('GpuAgg', 'SELECT tag, site, count(DISTINCT site) FROM visit GROUP BY 1, 2 HAVING count(DISTINCT person) > 80 OR site = 4');
SELECT compare('GpuJoin GpuAgg', 'SELECT club, count(DISTINCT v.person), count(DISTINCT m.person), count(DISTINCT id), sum(DISTINCT price),
                                         sum(price) FROM visit v LEFT JOIN member m ON v.person = m.person GROUP BY 1');
SELECT compare('anywhere', $$SELECT site, count(DISTINCT (person, tag)), string_agg(DISTINCT tag, ',' ORDER BY tag) FROM visit GROUP BY 1$$);

SELECT compare('GpuAgg', format('SELECT DISTINCT site, tag, price > 5, person / 50 FROM visit WHERE id < %s', below))
FROM unnest(ARRAY[5000, 0]) below;
SELECT compare('GpuAgg', 'SELECT trim_scale(loose), score + 0 FROM (SELECT DISTINCT loose, score FROM visit) s');
SELECT compare('GpuJoin GpuAgg', 'SELECT DISTINCT club, token FROM visit JOIN member USING (person) ORDER BY token, club LIMIT 50');
SELECT compare('GpuAgg', 'SELECT DISTINCT count(*) FROM visit GROUP BY person');
SELECT compare('anywhere', 'SELECT DISTINCT ON (site, tag) site, tag, id FROM visit WHERE id > 5 ORDER BY site, tag, price DESC, id');

-- Over windows or groups, the device sorts the rows and keeps one of each kind. PostgreSQL's Unique gets only those.
CREATE FUNCTION compare_kept(query text) RETURNS text LANGUAGE sql AS $$
    SELECT compare('device', query) || ', of ' || (node ->> 'Actual Rows')::numeric::int
    FROM plan_nodes(query, 'ANALYZE') WHERE kind LIKE 'Gpu%' LIMIT 1
$$;
SELECT compare_kept('SELECT DISTINCT site, count(*) OVER (PARTITION BY site) FROM visit');
SELECT compare_kept('SELECT DISTINCT person, first_value(tag) OVER (PARTITION BY person ORDER BY id), fixed FROM visit');
SELECT compare_kept('SELECT DISTINCT tag, max(price) OVER (PARTITION BY person) + 1 FROM visit ORDER BY 2 DESC, 1 LIMIT 5 OFFSET 3');
SELECT compare_kept('SELECT DISTINCT count(*), site FROM visit GROUP BY person, site');
SELECT compare_kept('SELECT DISTINCT sum(count(*)) OVER (PARTITION BY site), 7 FROM visit GROUP BY person, site ORDER BY 1');
SELECT compare('fallback', 'SELECT DISTINCT 1 / (rank() OVER (ORDER BY id) - 77) FROM visit');

-- Beside a primary key, columns of types that the device lacks need no comparing, so a query above can read the groups.
CREATE TABLE club (name text, id int PRIMARY KEY, tags text[], doc jsonb);
INSERT INTO club SELECT 'club ' || i % 4, i, ARRAY[i % 3 || ''], ('{1, 1.0, NULL}'::jsonb[])[1 + i % 3] FROM generate_series(1, 100) i;
VACUUM ANALYZE club;
SELECT compare('GpuAgg', query), (SELECT count(*) FROM plan_nodes(query) WHERE node ? 'Regroup Key' OR kind NOT LIKE 'Gpu%') on_cpu
FROM unnest(ARRAY['SELECT count(*) FROM (SELECT DISTINCT c.doc, c.* FROM club c JOIN visit v ON v.person = c.id) s',
                  'SELECT DISTINCT c.*, site FROM visit v LEFT JOIN club c ON v.person = c.id',
                  'SELECT DISTINCT name, doc IS NULL, tags FROM club',
                  'SELECT DISTINCT a.id, b.tags FROM club a JOIN club b USING (name)']) query;
SELECT compare('GpuAgg', 'SELECT DISTINCT c.* FROM club c JOIN visit v ON v.person = c.id ORDER BY tags, id DESC LIMIT 5');
SELECT compare('GpuAgg', 'SELECT DISTINCT c.*, md5(site::text) FROM club c JOIN visit v ON v.person = c.id');
SELECT compare('GpuAgg', query), EXISTS (SELECT FROM plan_nodes(query) WHERE kind NOT LIKE 'Gpu%') on_cpu
FROM unnest(ARRAY['SELECT s.*, m.club FROM (SELECT c.*, count(*) FROM club c JOIN visit v ON v.person = c.id GROUP BY c.id) s
                       RIGHT JOIN member m ON m.person = s.id',
                  'SELECT c.*, rank() OVER (ORDER BY count(*)) FROM club c JOIN visit v ON v.person = c.id GROUP BY c.id',
                  'SELECT host, n FROM (SELECT inet ''10.0.0.1'' + site host, count(*) n FROM visit GROUP BY 1) s WHERE n > 9 OFFSET 0',
                  'SELECT count(doc) FROM (SELECT DISTINCT c.* FROM club c JOIN visit v ON v.person = c.id) s WHERE ''1'' = ANY (tags)']) query;
