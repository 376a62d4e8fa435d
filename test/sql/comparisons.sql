-- Every comparison operator, for every pair of device types that has one, on the types' edge values.
\i test/lib/setup.psql

CREATE FUNCTION all_operators(VARIADIC pairs text[]) RETURNS text[] LANGUAGE sql AS $$
    SELECT array_agg(replace(p, '?', o)) FROM unnest(pairs) p, unnest('{=, <>, <, <=, >, >=}'::text[]) o $$;

CREATE TABLE whole (s int2, i int4, b int8);
INSERT INTO whole VALUES (-32768, -2147483648, -9223372036854775808), (-32767, -32768, -2147483648),
    (-1, -1, -1), (0, 0, 0), (1, 65537, 4294967297), (255, 1, 1), (32767, 32767, 2147483647),
    (32767, 2147483647, 9223372036854775807), (NULL, NULL, NULL);
CREATE TABLE wholes AS SELECT row_number() OVER ()::int id, x.*, y.s s2, y.i i2, y.b b2 FROM whole x, whole y;
VACUUM ANALYZE wholes;
SELECT compare_conditions('wholes', VARIADIC all_operators('s ? s2', 'i ? i2'));
SELECT compare_conditions('wholes', VARIADIC all_operators('b ? b2', 's ? i2'));
SELECT compare_conditions('wholes', VARIADIC all_operators('s ? b2', 'i ? s2'));
SELECT compare_conditions('wholes', VARIADIC all_operators('i ? b2', 'b ? s2'));
SELECT compare_conditions('wholes', VARIADIC all_operators('b ? i2', 's ? 65537'));

-- Constants that the column's type, or its narrowed form on the device, cannot hold.
SELECT c, compare('GpuScan', format('SELECT id FROM wholes WHERE i < %L::int8 AND s2 <> %1$L::int8', c))
FROM unnest('{-9223372036854775808, -2147483648, -2147483647, 0, 65536, 2147483648, 4294967296}'::int8[]) c;

CREATE TABLE real_number AS SELECT v::float4 f, v::float8 d
FROM unnest('{NaN, -Infinity, -3e38, -1, -0, 0, 1e-40, 0.1, 16777217, Infinity, NULL}'::text[]) v;
CREATE TABLE reals AS SELECT row_number() OVER ()::int id, x.*, y.f f2, y.d d2 FROM real_number x, real_number y;
VACUUM ANALYZE reals;
SELECT compare_conditions('reals', VARIADIC all_operators('f ? f2', 'd ? d2'));
SELECT compare_conditions('reals', VARIADIC all_operators('f ? d2', 'd ? f2'));
SELECT compare_conditions('reals', 'f = 0.1', 'f = 0.1::float4', 'd > id', 'f = 16777217', $$d < 'NaN'$$,
    $$f IN ('NaN', 0, -1)$$, $$d >= ALL ('{Infinity, 3}'::float8[])$$, 'd IS DISTINCT FROM d2');

-- An oid is unsigned.
CREATE TABLE other (o oid, flag boolean, day date, clock time, wall timestamp, instant timestamptz);
INSERT INTO other VALUES (0, false, '-infinity', '00:00', '-infinity', '-infinity'),
    (1, true, '4713-01-01 BC', '00:00:00.000001', '1999-12-31 23:59:59.999999', '2000-01-01 01:00+01'),
    (2147483647, false, '1999-12-31', '12:00', '2000-01-01', '2000-01-01 00:00+00'),
    (2147483648, true, '2000-01-01', '23:59:59.999999', '294276-12-31', '1901-01-01 00:00+00'),
    (4294967295, true, 'infinity', '24:00', 'infinity', 'infinity'), (NULL, NULL, NULL, NULL, NULL, NULL);
CREATE TABLE others AS SELECT row_number() OVER ()::int id, x.*, y.o o2, y.flag flag2, y.day day2,
    y.clock clock2, y.wall wall2, y.instant instant2 FROM other x, other y;
VACUUM ANALYZE others;
SELECT compare_conditions('others', VARIADIC all_operators('o ? o2', 'flag ? flag2'));
SELECT compare_conditions('others', VARIADIC all_operators('day ? day2', 'clock ? clock2'));
SELECT compare_conditions('others', VARIADIC all_operators('wall ? wall2', 'instant ? instant2'));
