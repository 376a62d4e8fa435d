-- Look-up tables over large dictionaries are kept for later queries, which must get their own answers.
\i test/lib/setup.psql

-- The entries that a query computes and reuses. Then its verdict, from a run that reuses them all.
CREATE FUNCTION lookups(query text) RETURNS text LANGUAGE sql AS $$
    SELECT format('%s computed, %s reused; %s', node ->> 'Look-ups Computed', node ->> 'Look-ups Reused',
                  compare('GpuAgg', query))
    FROM plan_nodes(query, 'ANALYZE') WHERE node ? 'Device'
$$;
CREATE TABLE hit AS SELECT i id, 'Page/' || i % 1000 page, 'Tag' || i % 10 tag, (i % 600)::text digits,
    (ARRAY['Shop/', 'SHÖP/', 'shop_'])[1 + i % 3] || i url FROM generate_series(1, 3000) i;
INSERT INTO hit (id) VALUES (0);
CREATE TABLE goal AS SELECT i id, 'Page/' || 2 * i page FROM generate_series(1, 700) i;
VACUUM ANALYZE hit, goal;

-- Another constant or function is another table. A small dictionary's is not kept.
SELECT lookups('SELECT count(*) FROM hit WHERE ' || test)
FROM unnest(ARRAY[$$page ~ '7$'$$, $$page ~ '7$'$$, $$page ~ '17'$$, $$page !~ '17'$$, $$digits ~ '17'$$,
                  $$id > 5 AND page ~ '7$'$$, $$tag ~ '7'$$, $$tag ~ '7'$$]) test;

-- Text results, and text that is recoded for a join, keep their codes.
SELECT lookups(query) FROM unnest(ARRAY[
    'SELECT upper(page), count(*) FROM hit GROUP BY 1',
    'SELECT lower(page), count(*) FROM hit GROUP BY 1',
    'SELECT count(*), sum(goal.id) FROM hit JOIN goal USING (page)']) query, generate_series(1, 2)
ORDER BY query;

-- New values add entries, and an eviction starts afresh, with other codes.
\set query 'SELECT upper(page), count(*) FROM hit WHERE page ~ ''7$'' GROUP BY 1'
SELECT lookups(:'query');
UPDATE hit SET page = 'new' || id WHERE id BETWEEN 1 AND 20;
SELECT lookups(:'query');
DELETE FROM hit WHERE id % 1000 BETWEEN 1 AND 50;
SELECT gpujoin_evict('hit') > 0;
SELECT lookups(:'query');

-- A kept error counts only if a row reaches it.
UPDATE hit SET digits = 'none' WHERE id = 99;
SELECT lookups('SELECT sum(digits::int) FROM hit WHERE id > 99') FROM generate_series(1, 2);
SELECT compare('anywhere', 'SELECT sum(digits::int) FROM hit');

-- Each pattern reads the same lower case.
SELECT lookups(format('SELECT count(*) FROM hit WHERE url %s', test))
FROM unnest(ARRAY[$$ILIKE 'shop%1'$$, $$ILIKE 'sHÖp/_2%'$$, $$NOT ILIKE 'SHOP\_%'$$]) test;
SELECT lookups($$SELECT count(*) FROM hit WHERE url NOT ILIKE '%1' AND url NOT ILIKE '%2'$$);

-- In a collation of a user's no table is kept, so each pattern gets a smaller one of its own.
CREATE COLLATION own FROM "C";
SELECT bool_or(line LIKE '%gj\_text(%') FROM unnest(ARRAY['"C"', 'own']) name,
    explain_lines(format($$SELECT id FROM hit WHERE url ILIKE 'a%%' COLLATE %s$$, name), 'VERBOSE') line
GROUP BY name ORDER BY name;
SELECT compare_conditions('hit', $$upper(url) LIKE '%P/1%'$$, $$lower(url) = 'shop/300'$$, $$lower(url) ILIKE upper(url)$$,
    $$lower(url) IN ('shop_101', 'Shop/300')$$, $$left(upper(url), 5) = 'SHOP_'$$, $$url ILIKE NULL$$);
SELECT compare('anywhere', $$SELECT count(*) FROM hit WHERE url ILIKE 'shop\'$$);

-- A parameter's value is part of the function. What may change between queries is not kept.
SET plan_cache_mode = force_generic_plan;
SELECT count(*) FILTER (WHERE page ~ '99$'), count(*) FILTER (WHERE page ~ '/9') FROM hit;
SET gpujoin.enabled = on;
PREPARE matching (text) AS SELECT count(*) FROM hit WHERE page ~ $1;
EXECUTE matching ('99$');
EXECUTE matching ('/9');
EXECUTE matching (NULL);
SET gpujoin.enabled = off;
SELECT lookups($$SELECT count(*) FROM hit WHERE page ~ (SELECT min(tag) FROM hit)$$) FROM generate_series(1, 2);
SELECT set_config('test.pattern', pattern, true), lookups($$SELECT count(*) FROM hit WHERE page ~ current_setting('test.pattern')$$)
FROM unnest(ARRAY['99$', '/9']) pattern;
