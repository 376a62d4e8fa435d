-- Partitioned and inherited tables on either side of a join, with pruning at plan time and run time.
\i test/lib/setup.psql

CREATE TABLE visit (id int, month int, site int, page text, cost numeric) PARTITION BY RANGE (month);
CREATE TABLE visit_early PARTITION OF visit FOR VALUES FROM (0) TO (3);
CREATE TABLE visit_reordered (cost numeric, page text, gone int8, site int, month int, id int);
ALTER TABLE visit_reordered DROP gone;
ALTER TABLE visit ATTACH PARTITION visit_reordered FOR VALUES FROM (3) TO (6);
CREATE TABLE visit_late PARTITION OF visit FOR VALUES FROM (6) TO (9) PARTITION BY LIST (site);
CREATE TABLE visit_late_few PARTITION OF visit_late FOR VALUES IN (0, 1);
CREATE TABLE visit_late_most PARTITION OF visit_late DEFAULT;
CREATE TABLE visit_empty PARTITION OF visit FOR VALUES FROM (50) TO (60);
CREATE TABLE visit_other PARTITION OF visit DEFAULT;
INSERT INTO visit SELECT i, nullif(i % 13, 12), i % 10, 'page ' || i % 13 + i % 5, i * 0.10 FROM generate_series(1, 4000) i;
CREATE TABLE site (site int, page text);
CREATE TABLE site_mirror (note text) INHERITS (site);
INSERT INTO site SELECT i, 'page ' || i FROM generate_series(4, 8) i;
INSERT INTO site_mirror SELECT i, 'page ' || 20 - i, 'x' FROM generate_series(7, 14) i;
CREATE TABLE hit AS SELECT i id, i % 5000 visit FROM generate_series(1, 30000) i;
CREATE TABLE childless (id int) PARTITION BY HASH (id);
VACUUM ANALYZE visit, site, site_mirror, hit;

SELECT compare('GpuScan', 'SELECT * FROM visit WHERE id % 9 = 0');
SELECT compare('GpuAgg', 'SELECT page, count(month), sum(id) FROM visit GROUP BY 1');
SELECT compare('GpuJoin', 'SELECT v.id, v.cost, s.site FROM visit v FULL JOIN site s USING (page)');
SELECT compare('GpuJoin GpuAgg', 'SELECT count(*), count(s.site) FROM visit v LEFT JOIN ONLY site s USING (site)');
SELECT compare('GpuJoin', 'SELECT site FROM site s WHERE NOT EXISTS (SELECT FROM visit v WHERE v.site = s.site AND v.month > 7)');

-- All partitions make one join table.
\set built 'SELECT v.month, count(*) FROM hit h JOIN visit v ON v.id = h.visit GROUP BY 1'
SELECT compare('GpuJoin GpuAgg', :'built');
SELECT count(*) FROM plan_nodes(:'built') WHERE kind = 'GpuJoin';

SELECT months, compare('GpuAgg', query), explained('Partitions Scanned', query)
FROM unnest(ARRAY['2 AND 3', '4 AND 7', '(SELECT 2) AND (SELECT 3)', '(SELECT 4) AND (SELECT 4)']) months,
     concat('SELECT count(*), sum(id) FROM visit WHERE month BETWEEN ', months) query;
SELECT compare('GpuAgg', 'SELECT count(*), sum(id) FROM visit WHERE month IS NULL');
SELECT compare('anywhere', 'SELECT count(*), sum(id) FROM visit WHERE month = (SELECT NULL::int)');
SELECT compare('anywhere', 'SELECT count(*), sum(id) FROM childless');

-- A generic plan prunes when it starts, and again when a subquery's parameter changes.
CREATE FUNCTION in_month(m int) RETURNS bigint LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
BEGIN RETURN (SELECT sum(id) FROM visit WHERE month = m); END $$;
SELECT compare('device', 'SELECT m, in_month(m) FROM unnest(ARRAY[1, 4, 7, 55, 11, NULL, 1]) m');
SELECT compare('device', 'SELECT m, (SELECT sum(id) FROM visit WHERE month = m) FROM unnest(ARRAY[1, 4, 7, 55, 11, NULL, 1]) m');

SELECT compare('anywhere', 'SELECT tableoid::regclass, count(*) FROM visit WHERE site < 5 GROUP BY 1');
SELECT compare('anywhere', 'SELECT v FROM visit v WHERE id < 30');

SET enable_partitionwise_join = on;
SET enable_partitionwise_aggregate = on;
SELECT compare('device', 'SELECT a.month, count(*), sum(b.site) FROM visit a JOIN visit b USING (month, id) GROUP BY 1');
RESET enable_partitionwise_join;
RESET enable_partitionwise_aggregate;

ALTER TABLE visit DETACH PARTITION visit_early;
UPDATE visit SET month = 55 WHERE id % 100 = 0;
SELECT compare('GpuJoin GpuAgg', :'built');

-- A partition that is no heap.
CREATE EXTENSION file_fdw;
CREATE SERVER programs FOREIGN DATA WRAPPER file_fdw;
CREATE FOREIGN TABLE visit_remote PARTITION OF visit FOR VALUES FROM (70) TO (80)
    SERVER programs OPTIONS (program 'echo 4500,70,1,far,1.0', format 'csv');
SELECT compare('anywhere', :'built');
