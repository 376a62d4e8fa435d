-- A set-returning function in a select list runs as it would in LATERAL.
\i test/lib/setup.psql
\set ECHO none
\i test/lib/whole.sql

CREATE TYPE mood AS ENUM ('sad', 'glad', 'calm');
CREATE TABLE post (id int PRIMARY KEY, shop int, tags text[], shops int[], amounts numeric[], moods mood[], hosts inet[], title text, doc jsonb);
INSERT INTO post SELECT i, i % 50,
    CASE WHEN i % 11 > 0 THEN ARRAY(SELECT nullif('note ' || pick(12, i % 90, n), 'note 0') FROM generate_series(1, i % 5) n) END,
    ARRAY[i % 45, i % 7, i % 45], ARRAY[i % 8 + 0.25, 7.50], (enum_range(NULL::mood))[1:i % 4], ARRAY['10.0.0.0'::inet + i % 9, NULL],
    'a b' || i % 5, jsonb_build_object('kind', i % 2, 'k' || i % 3, 1, 'items',
        coalesce((SELECT jsonb_agg(jsonb_build_object('sku', 'sku ' || (i + n) % 13, 'qty', n)) FROM generate_series(1, i % 4) n), '[]'))
FROM generate_series(1, 2000) i;
CREATE TABLE dated (LIKE post) PARTITION BY RANGE (id);
CREATE TABLE dated_1 PARTITION OF dated FOR VALUES FROM (0) TO (700);
CREATE TABLE dated_2 PARTITION OF dated DEFAULT;
INSERT INTO dated TABLE post;
VACUUM ANALYZE post, dated;

\echo As a group key, with DISTINCT, and in a subquery.
SELECT call, compare_whole(format('SELECT %s, count(*), sum(id) FROM post WHERE shop > 3 GROUP BY 1', call)) grouped,
       compare_whole(format('SELECT DISTINCT %s FROM post', call)) "distinct",
       compare_whole(format('SELECT x, sum(id) FROM (SELECT id, %s x FROM post) s GROUP BY 1', call)) below
FROM unnest(ARRAY['unnest(tags)', 'unnest(shops)', 'unnest(amounts)', 'unnest(moods)', 'unnest(hosts)', 'jsonb_object_keys(doc)',
                  $$string_to_table(title, ' ')$$, 'upper(unnest(tags))', 'unnest(shops) + shop',
                  $$jsonb_array_elements(doc -> 'items') ->> 'sku'$$]) call;

\echo Equal calls are one, and go in step.
SELECT compare_whole('SELECT unnest(shops), unnest(shops) % 2, count(*) FROM post GROUP BY 1, 2');
SELECT compare_whole('SELECT count(*), sum(a * b) FROM (SELECT unnest(shops) a, unnest(shops) + 1 b FROM post) s');

-- The rest differs in its plans, and not in the kinds of kernel.
SET gpujoin.jit = never;

\echo What may be around it.
SELECT compare_whole('SELECT count(*) FROM post GROUP BY unnest(tags)');
SELECT compare_whole('SELECT count(*) FROM (SELECT id, unnest(tags) FROM post) s');
SELECT compare_whole('SELECT unnest(tags), count(DISTINCT shop), min(title) FROM post GROUP BY 1 HAVING count(*) > 300');
SELECT compare_whole('SELECT unnest(shops), count(*) FROM post GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 4 OFFSET 2');
SELECT compare_whole('SELECT DISTINCT unnest(tags), shop % 3 FROM post ORDER BY 1 DESC, 2 LIMIT 7');
SELECT compare_whole('SELECT unnest(tags), percentile_disc(0.5) WITHIN GROUP (ORDER BY id), array_agg(id ORDER BY id) FROM post GROUP BY 1');
SELECT compare_whole('SELECT town, unnest(tags), count(*) FROM shop LEFT JOIN post USING (shop) GROUP BY 1, 2');
SELECT compare_whole('SELECT unnest(tags), count(*) FROM dated WHERE id > 300 GROUP BY 1');
SELECT compare_whole('SELECT sum(n) FROM (SELECT unnest(tags) tag, count(*) n FROM post GROUP BY 1) s JOIN shop ON note = tag');
SELECT compare_whole('SELECT town, count(tag) FROM shop LEFT JOIN (SELECT shop, unnest(tags) tag FROM post) s USING (shop) GROUP BY 1');
SELECT compare_whole($$SELECT e ->> 'sku', sum((e ->> 'qty')::int) FROM (SELECT jsonb_array_elements(doc -> 'items') e FROM post) s GROUP BY 1$$);
SELECT compare_whole('SELECT unnest(shops), tag, count(*) FROM (SELECT shops, unnest(tags) tag FROM post) s GROUP BY 1, 2');
SELECT compare_whole($$WITH t AS MATERIALIZED (SELECT id, unnest(tags) tag FROM post)
    SELECT a.tag, b.tag, count(*) FROM t a JOIN t b ON a.id = b.id AND a.tag < b.tag GROUP BY 1, 2$$);
SELECT compare_whole('SELECT unnest(tags) FROM post EXCEPT SELECT note FROM shop WHERE shop < 5');
SELECT explain_lines('SELECT unnest(tags) tag, count(*) FROM post GROUP BY 1', 'COSTS OFF, VERBOSE OFF');

\echo The fallback raises the errors.
SELECT compare('fallback', 'SELECT jsonb_array_elements_text(doc), count(*) FROM post GROUP BY 1');
SELECT compare('fallback', 'SELECT count(*) FROM (SELECT 1 / unnest(shops) FROM post) s');

\echo The other entries are computed also for a row without elements, but not the arguments of aggregates.
SELECT compare('fallback', query)
FROM unnest(ARRAY['SELECT 1 / (id % 5), unnest(tags), count(*) FROM post GROUP BY 1, 2',
                  'SELECT DISTINCT 1 / (id % 5), unnest(tags) FROM post',
                  'SELECT DISTINCT ln(id % 5), unnest(tags) FROM post',
                  'SELECT count(tag) FROM (SELECT unnest(tags) tag, 1 / (id % 5) n FROM post) s WHERE n IS NOT NULL OR tag > $$a$$']) query;
SELECT compare_whole('SELECT 9 / (id % 5), upper(title), unnest(tags), count(*) FROM post WHERE id % 5 > 0 GROUP BY 1, 2, 3');
SELECT compare_whole('SELECT unnest(tags), sum(1 / (id % 5)) FROM post GROUP BY 1');
SELECT compare('anywhere', 'SELECT DISTINCT unnest(tags), (SELECT 1 / (count(*) * (post.id % 5)) FROM shop WHERE shop = post.shop % 40 + 1) FROM post');

\echo These are not joins with the elements, or depend on their order.
SELECT compare('anywhere', query), EXISTS (SELECT FROM plan_nodes(query) WHERE kind = 'ProjectSet') on_cpu
FROM unnest(ARRAY[
    'SELECT unnest(tags), unnest(shops), count(*) FROM post GROUP BY 1, 2',
    'SELECT unnest(tags), count(*) FROM post GROUP BY tags',
    'SELECT unnest(ARRAY[count(*), sum(id)]) FROM post',
    'SELECT unnest(tags), count(*) FROM post GROUP BY ROLLUP (1)',
    'SELECT sum(n) FROM (SELECT unnest(tags), count(*) OVER () n FROM post) s',
    'SELECT sum(x) FROM (SELECT unnest(shops) x FROM post ORDER BY id LIMIT 100) s',
    'SELECT count(*) FROM (SELECT DISTINCT ON (id) unnest(shops) x FROM post) s',
    'SELECT id, array_agg(x) FROM (SELECT id, unnest(shops) x FROM post WHERE id = 9) s GROUP BY 1',
    'SELECT x FROM (SELECT unnest(shops) x FROM post WHERE id = 9) s WHERE x > 0 LIMIT 2',
    'SELECT count(*) FROM (SELECT jsonb_each(doc) FROM post) s',
    'SELECT unnest(ARRAY[1, 2]), count(*) FROM post GROUP BY 1',
    'SELECT count(*) FROM (SELECT generate_series(1, shop) FROM post) s']) query;

\echo The backend cannot merge groups by such a call.
SELECT compare('anywhere', query)
FROM unnest(ARRAY[$$SELECT jsonb_array_elements(doc -> 'items'), count(*) FROM post GROUP BY 1$$,
                  'SELECT md5(unnest(shops)::text) || title, count(*) FROM post GROUP BY 1']) query;

\echo A reason does not blame a call that the device has, or advise storing its value.
SELECT reason, advice FROM gpujoin_advise('SELECT unnest(tags) || title, count(*) FROM post GROUP BY 1') WHERE part = 'aggregation';
