-- LATERAL VALUES, which turns columns into rows, as a join on the device.
\i test/lib/setup.psql
\set ECHO none
\i test/lib/whole.sql

SELECT compare_whole($$SELECT kind, sum(amount), count(amount) FROM sale, LATERAL (VALUES ('net', price), ('tax', price * 0.19), ('none', NULL)) v (kind, amount)
    GROUP BY 1$$);
SELECT items, compare_whole(format('SELECT x, count(*), sum(id) FROM sale s JOIN shop t USING (shop), LATERAL (VALUES %s) v (x) GROUP BY 1', items))
FROM unnest(ARRAY['(s.note), (t.note), (town), (''other'')', '(qty), (shop), (id % 3::int8)', '(qty > 3), (NULL)', '(weight), (qty)',
                  $$(doc #>> '{os, name}'), (upper(town))$$, '(price), (price)']) items;

-- The rest differs in its plans, and not in the kinds of kernel.
SET gpujoin.jit = never;

\echo Conditions, outer joins, and what reads the rows.
SELECT compare_whole('SELECT count(*), sum(x) FROM sale, LATERAL (VALUES (1, qty), (2, shop), (3, id)) v (n, x) WHERE x > n * 4 AND x <> qty + 1');
SELECT compare_whole('SELECT n, count(*), count(x) FROM sale LEFT JOIN LATERAL (VALUES (1, qty), (2, shop)) v (n, x) ON x > 30 GROUP BY 1');
SELECT compare_whole('SELECT count(*), count(x) FROM shop FULL JOIN (sale CROSS JOIN LATERAL (VALUES (qty), (id)) v (x)) ON x = shop.shop + 5980');
SELECT compare_whole('SELECT town, count(*) FROM sale, LATERAL (VALUES (qty), (shop)) v (x), shop t WHERE t.shop = x GROUP BY 1');
SELECT compare_whole('SELECT sum(y) FROM sale, LATERAL (VALUES (qty), (shop)) v (x), LATERAL (VALUES (x), (x * id)) w (y)');
SELECT compare_whole('SELECT id, x FROM sale, LATERAL (VALUES (price), (weight::numeric(4, 1))) v (x) ORDER BY x DESC, id LIMIT 9');
SELECT compare_whole('SELECT sum(x) FROM (SELECT shop, count(*) a, sum(qty) b FROM sale GROUP BY 1) g, LATERAL (VALUES (a), (b)) v (x)');
SELECT compare_whole(format('SELECT x, count(*) FROM shop, LATERAL (VALUES %s) v (x) GROUP BY 1', string_agg(format('(shop + %s)', i), ', ')))
FROM generate_series(1, 40) i;
SELECT explain_lines('SELECT sum(x) FROM sale, LATERAL (VALUES (qty), (shop)) v (x)');

\echo PostgreSQL computes every value, also one that nobody reads.
SELECT compare('fallback', 'SELECT sum(x) FROM sale, LATERAL (VALUES (id, 1), (shop, 1 / qty)) v (x, y)');
SELECT compare_whole('SELECT sum(y) FROM sale, LATERAL (VALUES (id, 1), (shop, 10 / qty)) v (x, y) WHERE qty > 0');

\echo The CPU keeps the order of the rows, and has other types, subqueries, placeholders and whole rows.
SELECT compare('anywhere', query), EXISTS (SELECT FROM plan_nodes(query) WHERE kind = 'Values Scan') on_cpu
FROM unnest(ARRAY[
    'SELECT id, x FROM sale, LATERAL (VALUES (qty), (shop)) v (x)',
    'SELECT id, array_agg(x) FROM sale, LATERAL (VALUES (qty), (shop)) v (x) GROUP BY 1',
    $$SELECT count(x ->> 'os') FROM sale, LATERAL (VALUES (doc), ('{}')) v (x)$$,
    'SELECT sum(x) FROM shop s, LATERAL (VALUES (shop), ((SELECT max(qty) FROM sale WHERE shop = s.shop))) v (x)',
    'SELECT one, count(*) FROM sale LEFT JOIN LATERAL (SELECT x, 1 one FROM (VALUES (qty), (shop)) v (x)) w ON x > 30 GROUP BY 1',
    'SELECT count(v) FROM sale, LATERAL (VALUES (qty), (shop)) v (x)']) query;
