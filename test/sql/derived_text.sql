-- Text that is made from a row, and other expressions for which the loader is the last resort.
\i test/lib/setup.psql
SET gpujoin.jit = never;

CREATE TABLE visit (id int, person uuid, first text, last varchar(10), code char(3), ok boolean, x float8, n numeric(8, 2), day date,
    at timestamptz, until timestamptz, span interval, tags text[], days date[], doc jsonb, raw json, words tsvector, body text);
INSERT INTO visit SELECT i, md5((i % 40)::text)::uuid, (ARRAY['Ana', 'Bo', '', NULL])[1 + i % 4], (ARRAY['Ito', 'Weiß', NULL])[1 + i % 3],
    chr(97 + i % 3), nullif(i % 3, 2)::bool, nullif(i % 9, 4) / 7.0, i % 50 * 0.37, date '2023-12-20' + i % 30, at,
    CASE WHEN i % 5 > 0 THEN at + i % 7 * interval '1 day' END, (i % 30 - 3) * interval '1 day 5 hours',
    (ARRAY['{}', '{a}', '{a,b}', '{b,NULL}', NULL])[1 + i % 5]::text[], ARRAY[date '2024-02-01' + i % 3],
    jsonb_build_object('n', i % 17, 'list', jsonb_build_array(i % 2, 'x'), 'one', (ARRAY[1, 1.0, 2])[1 + i % 3]),
    json_build_object('n', i % 6, 'list', json_build_array(i % 4)), to_tsvector('simple', 'w' || i % 5 || ' all'),
    CASE WHEN i % 100 = 0 THEN '{broken' ELSE format('{"n": %s}', i % 8) END
FROM generate_series(1, 900) i, LATERAL (SELECT timestamptz '2023-12-25 00:00+00' + i * interval '197 min') t (at);
INSERT INTO visit (id) VALUES (901);
CREATE TABLE club AS SELECT i id, 'club ' || i name, i::text ref FROM generate_series(1, 1000, 7) i;
VACUUM ANALYZE visit, club;

-- The backend cannot merge distinct counts, so the device must have each value.
CREATE FUNCTION compare_keys(VARIADIC keys text[]) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT compare('GpuAgg', format('SELECT %1$s, count(DISTINCT id), count(DISTINCT %1$s), sum(id) FROM visit GROUP BY 1', k))
    FROM unnest(keys) k
$$;

SELECT compare_keys($$first || ' ' || last$$, $$concat(first, '|', last, code, ok, id % 3, NULL)$$, $$concat_ws(first, last, n)$$,
    $$format('%s: %s%%', first, n)$$, 'md5(person::text)', $$md5(coalesce(id::text, '-') || coalesce(first, '-'))$$,
    'lpad((id % 12)::text, 3, ''0'')', 'reverse(last)', '(id % 15)::varchar(1)', '(id % 9)::char(2)', 'greatest(first, last)',
    $$encode(sha256(id::text::bytea), 'hex') IS NULL$$, $$('x' || left(md5(id::text), 8))::bit(32)::int % 2$$);
SELECT compare_keys($$array_to_string(tags, ',')$$, $$array_position(tags, 'b')$$, $$cardinality(array_remove(tags, NULL))$$,
    $$doc['list'][0]::int$$, $$doc['absent']['n']::text$$, $$raw ->> 'n'$$, $$raw #>> '{list,0}'$$, $$(doc - 'list')::text$$,
    $$jsonb_path_query_first(doc, '$.list[0]')::int$$, $$to_char(n, 'FM900.0')$$, $$to_date(to_char(day, 'YYYYMM'), 'YYYYMM')$$);
SELECT compare_conditions('visit', $$id::text LIKE '1%'$$, $$doc::text LIKE '%"n": 1%'$$, $$doc @? '$.n ? (@ > 9)'$$,
    $$words @@ 'w1 | w2'$$, $$tstzrange(at, until) @> timestamptz '2024-02-01'$$, $$int4range(id, NULL, '(]') @> 7$$,
    $$(at, until) OVERLAPS (timestamptz '2024-01-10', timestamptz '2024-01-12')$$, $$hashtext(person::text) % 3 = 0$$,
    $$at + (id || ' hours')::interval < until$$);

-- A range and a value from elsewhere are compared through the range's bounds.
CREATE TABLE term AS SELECT i id, r, numrange(lower(r), upper(r), (ARRAY['[]', '()', '(]'])[1 + i % 3]) amounts
FROM unnest('{"[3,9)", "(,4]", "[890,)", "(,)", empty, NULL, "[5,6)", "[1,7)"}'::int4range[]) WITH ORDINALITY u (r, i);
SELECT compare('GpuJoin GpuAgg', format('SELECT t.id, %s, count(DISTINCT v.id) FROM visit v, term t GROUP BY 1, 2', test))
FROM unnest(ARRAY['r @> nullif(v.id, 8)', 'round(n) <@ amounts', 'daterange(day, day + v.id % 20) @> date ''2024-01-01'' + t.id::int',
                  'tstzrange(at, until) @> now()']) test;

-- As the keys of joins and grouping sets.
SELECT compare('GpuJoin GpuAgg', 'SELECT c.name, count(*) FROM visit v JOIN club c ON c.ref = v.id::text GROUP BY 1');
SELECT compare('GpuAgg', $$SELECT to_char(at, 'YYYY'), first || last, count(*) FROM visit GROUP BY ROLLUP (1, 2)$$);

-- Choices and logic.  An arm that is not taken raises no error.
SELECT compare_keys($$md5(CASE WHEN x > 0 THEN (1 / x)::int::text WHEN x IS NULL THEN 'none' END)$$,
    $$concat(CASE id % 3 WHEN 0 THEN CASE WHEN ok THEN first ELSE last END WHEN 1 THEN 'one' ELSE NULL END, '.')$$,
    $$concat(ok AND x > 0.5, '/', ok OR x > 0.5, '/', NOT ok, '/', first IS NOT NULL)$$);
SELECT compare('GpuAgg', $$SELECT sum((body::jsonb ->> 'n')::int) FROM visit WHERE id % 100 > 0$$);
SELECT compare('fallback', $$SELECT sum((body::jsonb ->> 'n')::int) FROM visit$$);
SELECT compare('fallback', 'SELECT count(*) FROM visit WHERE NOT isempty(tstzrange(until, at))');
SET gpujoin.fallback = on;
SELECT compare('fallback', $$SELECT count(DISTINCT length(lpad(first, id * 10, '.'))) FROM visit$$);
SELECT compare('fallback', 'SELECT count(DISTINCT length(id::char(9000))) FROM visit');
SELECT compare('fallback', 'SELECT count(DISTINCT (id % 2)::text::bit(9000)::bit(8)::int) FROM visit');
SET gpujoin.fallback = off;

-- PostgreSQL reports some bad values as faults of the statement.  They too count only in rows that need them.
SELECT compare('GpuAgg', format('SELECT count(DISTINCT %s) FROM visit WHERE id %% 100 = 2 AND id < 900', k))
FROM unnest(ARRAY[$$lower(int4range(id, 999, CASE WHEN id % 100 = 2 THEN '[]' ELSE 'open' END))$$,
                  $$CASE WHEN id = 1 THEN to_char(n, '9.9.9') END$$,
                  $$jsonb_path_exists(doc, '$.list[0] ? (@ == 1) ? (@ > $absent)')$$]) k;

-- The range is null, but PostgreSQL computes the value all the same.
SELECT compare('fallback', 'SELECT count(*) FROM visit v, term t WHERE t.id = 6 AND (r @> 1 / (v.id - 9)) IS TRUE');

-- A column has the settings under which it was made, also for a plan that is older than they are.
\set printed 'SELECT to_char(at, ''YYYY-MM-DD HH24''), concat(at, day, span, x), array_to_string(days, ''/''), extract(hour FROM at)::text,'
\set printed :printed ' (''-1 '' || id % 9 || '':00'')::interval, count(DISTINCT id) FROM visit GROUP BY 1, 2, 3, 4, 5'
SET gpujoin.enabled = on;
PREPARE printed AS :printed;
SELECT count(*) > 0 FROM plan_nodes('EXECUTE printed') WHERE kind = 'GpuAgg';
SET gpujoin.enabled = off;
CREATE FUNCTION with_setting(name text, value text, query text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config(name, value, true);
    RETURN coalesce(difference(answer_of(query, false), (ARRAY(SELECT r FROM rows_of('EXECUTE printed', true) r ORDER BY r COLLATE "C"), NULL)),
                    compare('GpuAgg', query));
END $$;
SELECT with_setting(name, value, :'printed')
FROM (VALUES ('timezone', 'Asia/Kathmandu'), ('timezone', '-7'), ('datestyle', 'sql, dmy'), ('datestyle', 'sql, mdy'),
             ('intervalstyle', 'sql_standard'), ('extra_float_digits', '-3')) s (name, value);
DEALLOCATE printed;

-- A setting can even change between DECLARE and FETCH.
SET gpujoin.enabled = on;
SET gpujoin.fallback = on;
BEGIN;
DECLARE hours CURSOR FOR SELECT to_char(at, 'HH24:MI SS'), count(DISTINCT id) FROM visit WHERE id = 1 GROUP BY 1;
SET LOCAL timezone = 'Asia/Tokyo';
FETCH hours;
COMMIT;
SET gpujoin.enabled = off;
SET gpujoin.fallback = off;

-- New rows get their values under the column's settings, whoever wrote them.
SET timezone = 'America/St_Johns';
SELECT compare('GpuAgg', :'printed');
UPDATE visit SET at = at + '50 min', span = -span WHERE id % 9 = 0;
SELECT compare('GpuAgg', :'printed');
SET timezone = utc;

-- What depends on anything else is no column.
CREATE TYPE mood AS ENUM ('glad');
ALTER TABLE visit ADD mood mood DEFAULT 'glad', ADD price money DEFAULT 3;
SELECT k, EXISTS (SELECT FROM plan_nodes(format('SELECT count(DISTINCT %s) FROM visit', k)) WHERE kind = 'GpuAgg')
FROM unnest(ARRAY[$$to_char(at, 'tmMonth')$$, $$to_char(n, '9G999')$$, 'to_char(at, first)', $$format('%I', first)$$, 'concat(id, price)',
    'concat(id, mood)', 'concat(VARIADIC tags)', $$(first || last)::date$$, $$(at AT TIME ZONE 'EST')::text$$,
    $$(at AT TIME ZONE 'Asia/Tokyo')::text$$, $$doc @? '$.n.datetime("TMMonth")'$$, $$doc @? '$.datetime'$$]) k;

-- A function that fills in nulls does not see the rows that an outer join adds.
SELECT compare('anywhere', format('SELECT %s, count(DISTINCT v.id) FROM visit v LEFT JOIN club c USING (id) GROUP BY 1', k))
FROM unnest(ARRAY['concat(c.id, c.name)', 'md5((c.id IS NULL)::text)', $$md5(CASE WHEN c.id > 9 THEN 'a' ELSE 'b' END)$$, 'c.id || c.name']) k;

-- Arrays and documents are grouped by their bytes, and the backend merges those that are equal all the same.
SELECT compare('GpuAgg', query) FROM unnest(ARRAY[
    'SELECT tags, days, count(*), min(first) FROM visit GROUP BY 1, 2',
    $$SELECT count(*), sum(id) FROM visit GROUP BY doc -> 'one'$$,
    $$SELECT doc['list'], avg(n) FROM visit GROUP BY 1$$]) query;

-- The backend's work on a dictionary counts against a plan, so the planner must foresee a large one.
CREATE TABLE tick AS SELECT i % 199 a, i % 211 b, timestamp '2024-01-01' + i * interval '61 s' AS at FROM generate_series(1, 30000) i;
ANALYZE tick;
RESET gpujoin.force;
SET gpujoin.setup_cost = 1;
SELECT query, EXISTS (SELECT FROM plan_nodes(query) WHERE kind = 'GpuAgg')
FROM unnest(ARRAY[$$to_char(at, 'YYYY-MM')$$, $$to_char(at, 'YYYY-MM-DD HH24:MI')$$, 'md5(a::text)', $$md5(a || '-' || b)$$]) k,
     format('SELECT count(*) FROM tick WHERE %s = %L', k, 'x') query;

-- Ranges of two tables overlap or not, with bounds of every kind.
CREATE TABLE stay AS SELECT row_number() OVER () id, numrange(low, high, kind) r, int4range(low, high, kind) whole, low, high
FROM unnest('{NULL, 1, 2}'::int[]) low, unnest('{2, 3, NULL}'::int[]) high, unnest('{"[]", "[)", "(]", "()"}'::text[]) kind;
INSERT INTO stay (id) VALUES (0);
VACUUM ANALYZE stay;
SELECT test, compare('GpuAgg GpuJoin', format('SELECT a.id, b.id, %s FROM stay a, stay b GROUP BY 1, 2, 3', test))
FROM unnest(ARRAY['a.r && b.r', 'a.whole && b.whole', 'int8range(a.low, a.high) && int8range(b.low + 1, b.high + 1)',
                  $$tstzrange(now(), NULL) && tstzrange(NULL, to_timestamp(a.high * 4e9))$$]) test;
SELECT compare('fallback', 'SELECT count(*) FROM stay a JOIN stay b ON a.whole && int4range(b.high, b.low)');

-- Planning does not double with each test that is nested in another's operand.
SELECT compare('anywhere', format('SELECT count(*) FROM stay a, stay b WHERE %s b.low %s = 1',
                                  repeat('CASE WHEN a.whole @> ', 40), repeat(' THEN 1 ELSE b.high END', 40)));
