-- An expression that PostgreSQL never evaluates raises no error, and causes no fallback either.
\i test/lib/setup.psql

CREATE TABLE share (id int, amount int, parts int, weight float8, label text) WITH (fillfactor = 20);
INSERT INTO share SELECT i, CASE WHEN i % 53 = 0 THEN 2147483647 ELSE i END, CASE WHEN i % 11 <> 0 THEN i % 4 END,
    i % 5 - 2, CASE WHEN i % 3 = 0 THEN 'none' ELSE i::text END FROM generate_series(1, 3000) i;
CREATE TABLE divisor AS SELECT i parts FROM generate_series(1, 3) i;
VACUUM ANALYZE share, divisor;

SELECT compare_values('share', 'CASE WHEN parts <> 0 THEN amount / parts END',
    'CASE parts WHEN 0 THEN 0 ELSE amount % parts END', 'coalesce(id, amount / parts)', 'amount / nullif(parts, 0)',
    'CASE WHEN amount > 30000 THEN 0 WHEN amount * 2 > 10 THEN amount::int2 END',
    'CASE WHEN weight <> 0 THEN 1 / weight END');
SELECT compare_conditions('share', 'parts = 0 OR amount / parts > 100', 'amount < 5000 AND amount + 1 > 7');
SELECT compare('GpuAgg', 'SELECT parts, sum(amount / parts) FROM share WHERE parts <> 0 GROUP BY 1');
SELECT compare('GpuAgg', 'SELECT sum(id / parts) FILTER (WHERE parts > 0), max(amount + 1) FILTER (WHERE id % 53 > 0) FROM share');
SELECT compare('GpuJoin GpuAgg', 'SELECT sum(amount / s.parts) FROM share s JOIN divisor USING (parts)');
SELECT compare('GpuScan', $$SELECT label::int FROM share WHERE label <> 'none' AND id < 50$$);

-- The conditions that stay on the CPU run cheapest first, wherever they are written.
CREATE FUNCTION is_divisor(bigint) RETURNS bool STABLE COST 10 LANGUAGE plpgsql AS 'BEGIN RETURN $1 <> 0; END';
CREATE FUNCTION divides_six(bigint) RETURNS bool STABLE COST 100 LANGUAGE plpgsql AS 'BEGIN RETURN 6 % $1 = 0; END';
SELECT compare('GpuScan', 'SELECT id FROM share WHERE divides_six(parts) AND id < 50 AND is_divisor(parts)');
SELECT compare('GpuJoin', $$SELECT id FROM share s JOIN divisor d USING (parts)
    WHERE divides_six(id + 1 - 2 * d.parts) AND is_divisor(id + 1 - 2 * d.parts)$$);
SELECT compare('GpuAgg', $$SELECT parts FROM share GROUP BY 1
    HAVING divides_six(max(parts)) AND is_divisor(max(parts))$$);

-- A NULL is not a zero divisor, whatever stands in its place on the device.
SELECT compare('GpuAgg', 'SELECT sum(id / parts) FROM share WHERE parts IS DISTINCT FROM 0');
SELECT compare('GpuJoin GpuAgg', 'SELECT sum(s.id / d.parts) FROM share s LEFT JOIN divisor d USING (parts)');

-- Unguarded, the error is PostgreSQL's own, from any place in a pipeline.
SELECT compare('fallback', 'SELECT count(*) FROM share WHERE id / parts > 1');
SELECT compare('fallback', 'SELECT amount + 1, count(*) FROM share GROUP BY 1');
SELECT compare('fallback', 'SELECT count(*) FROM share s JOIN divisor d ON s.amount * 2 = d.parts');
SELECT compare('fallback', 'SELECT count(*) FROM share s JOIN divisor d ON s.parts = d.parts AND s.amount + d.parts > 0');

-- Deleted rows are still on the device, in the resident copy of their page.
CREATE TABLE thinned WITH (fillfactor = 10) AS SELECT i id, i - 700 parts FROM generate_series(1, 3000) i;
VACUUM ANALYZE thinned;
SELECT compare('fallback', 'SELECT count(*) FROM thinned WHERE id / parts > 1');
SELECT gpujoin_prewarm('thinned') > 100;
DELETE FROM thinned WHERE parts = 0;
SELECT compare('GpuAgg', 'SELECT count(*) FROM thinned WHERE id / parts > 1');

-- The device meets an error that LIMIT spares PostgreSQL.
SELECT compare('fallback', 'SELECT id FROM share WHERE 10 / (id - 2900) < 1 LIMIT 5');
