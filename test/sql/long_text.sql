-- Text with nearly a value a row: characters of one to four bytes, wildcards as data, and toasted values.
\i test/lib/setup.psql

CREATE TABLE page (id int, url text, title varchar(40), code char(12), body text, spilled text);
ALTER TABLE page ALTER spilled SET STORAGE EXTERNAL;
INSERT INTO page SELECT i, word || '/' || i || tail, tail || i % 6000 || word, left(word, 4) || i % 6500, body, body
FROM generate_series(1, 7000) i, LATERAL (SELECT
    (ARRAY['shop', 'Shop', 'shöp', '商店', '🛒', 'a_b', 'a%b', 'a\b', 'aab', 'aaab', '', ' ', NULL])[1 + i % 13],
    (ARRAY['', ' ', 'é', 'ab', '%', E'\n', '語🛒'])[1 + i % 7],
    CASE WHEN i % 500 = 0 THEN repeat('flöde ', 2000) ELSE repeat('x', i % 4 * 42) END || i) s (word, tail, body);
INSERT INTO page VALUES (0, '', '', '', '', ''), (-1, 'é', ' ', ' é', 'é', 'e');
CREATE TABLE visit AS SELECT id, url || repeat(' ', id % 2) url, code::char(20), spilled body FROM page WHERE id % 5 = 0;
VACUUM ANALYZE page, visit;

SELECT compare_conditions('page', $$url = '商店/3ab'$$, $$url <> 'Shop/1'$$, $$url = 'Shop/1 '$$, $$url = ''$$, $$title = 'é2shöp'$$,
    $$code = 'shöp2  '$$, $$code = ''$$, $$url IN ('é', '🛒/4%', 'absent')$$, $$title NOT IN (' ', NULL)$$,
    $$code IN ('商店3', ' é ')$$, 'body = spilled', 'url <> title', $$spilled = repeat('flöde ', 2000) || 500$$,
    $$starts_with(url, 'shö')$$, $$starts_with(title, '')$$, $$url ^@ 'a%'$$, $$starts_with(body, 'flöde f')$$);

-- The pattern is an argument of the kernel. char(n) matches with its padding.
SELECT pattern, compare_conditions('page', format('url LIKE %L', pattern), format('title NOT LIKE %L', pattern),
    format('code LIKE %L', pattern), format('body LIKE %L', pattern), format('spilled NOT LIKE %L', pattern))
FROM unnest(ARRAY['', '%', '_', '%%_%', 'sh_p%', '__/%', '%語_', '%é', '% ', '____________', 'a\_b%', '%\%', '%\\%', '\a\a%', '%aab%ab',
                  '%1%1%1', '%1_', '%_1__2%', '%öde 1_00', 'Shop/1 ']) pattern;
SELECT compare_conditions('page', $$url LIKE 'a#%b%' ESCAPE '#'$$, $$url LIKE 'a\b%' ESCAPE ''$$, $$url LIKE 'aé_%' ESCAPE 'é'$$,
    $$left(url, 2) = '商店'$$, $$substring(url FROM 3 FOR 2) IN ('öp', 'op')$$, $$substring(title, 2) LIKE '1%ö_'$$,
    $$left(url, -1) = 'shöp/2'$$, $$left(code, 11) = 'shöp2'$$, $$substring(spilled, 11995) = 'flöde 1000'$$,
    'length(url) > length(title)', 'left(url, 1) = left(code, 1)');
SELECT compare('anywhere', $$SELECT count(*) FROM page WHERE url LIKE 'shop\'$$);

-- Positions count characters, and may lie outside the string.
SELECT compare_values('page', 'length(url)', 'char_length(title)', 'length(code)', 'length(body)', 'length(spilled)',
    'length(left(url, 6))', 'length(left(url, -6))', 'length(substring(url, -2, 5))', 'length(substring(title, 7))',
    'length(substring(url, 2, 2147483647))', 'length(substring(code, 5, 0))');
SELECT start, count, compare('GpuAgg', format('SELECT substring(url, %s, %s), count(*), sum(id) FROM page GROUP BY 1', start, count))
FROM (VALUES (1, 2), (3, 3), (0, 2), (-5, 3), (9, 100), (1, 0)) v (start, count);
SELECT count, compare('GpuAgg', format('SELECT left(title, %1$s), left(code, %1$s), length(body), count(*) FROM page GROUP BY 1, 2, 3', count))
FROM unnest(ARRAY[1, 12, -3]) count;
SELECT compare('anywhere', 'SELECT substring(url, 2, -1), count(*) FROM page GROUP BY 1');

SELECT compare('GpuAgg', 'SELECT code, md5(spilled), count(*) FROM page GROUP BY code, spilled');
SELECT compare('GpuJoin', 'SELECT p.id, v.id, v.url FROM page p FULL JOIN visit v ON p.url = v.url');
SELECT compare('GpuJoin', 'SELECT p.id, p.code, v.code FROM page p JOIN visit v ON p.code = v.code AND p.body = v.body');

-- Values that arrive, and go, after the column became resident.
\set query 'SELECT id, url FROM page WHERE url LIKE ''%ö_/2%'''
SELECT compare('GpuScan', :'query');
UPDATE page SET url = CASE WHEN url LIKE 'shö%' THEN 'gone' ELSE repeat('ö', 3000) || '語/2' END WHERE id < 30;
SELECT compare('GpuScan', :'query');

-- Calls that are nested deeply become one look-up.
SELECT depth, bool_or(line LIKE '%gj\_text(%') FROM unnest(ARRAY[3, 300]) depth,
    explain_lines('SELECT id FROM page WHERE ' || repeat('left(', depth) || 'url' || repeat(', 9)', depth) || $$ = 'a'$$, 'VERBOSE') line
GROUP BY 1 ORDER BY 1;
