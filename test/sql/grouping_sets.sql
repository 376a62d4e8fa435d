-- ROLLUP, CUBE and GROUPING SETS. A key that is NULL and a key that is left out are different groups.
\i test/lib/setup.psql

CREATE TABLE sale AS SELECT i id, (ARRAY['north', 'south', 'öst', NULL])[1 + pick(4, i, 1)] region, nullif(pick(6, i, 2), 5) shop,
    date '2023-12-20' + nullif(i % 50, 0) AS day, pick(90, i, 3) buyer, CASE WHEN i % 9 <> 0 THEN i % 70 * 0.35 END::numeric(6, 2) price
FROM generate_series(1, 3000) i;
CREATE TABLE shop AS SELECT i shop, 'owner ' || i % 3 AS owner FROM generate_series(2, 7) i;
VACUUM ANALYZE sale, shop;

-- Without input, each empty set still has its row.
SELECT compare('GpuAgg', format('SELECT region, shop, GROUPING(region, shop), count(*), count(price), sum(price), avg(price), avg(id),
    min(day), max(buyer), bool_and(id > 9), variance(buyer) FROM sale WHERE id < %s GROUP BY ROLLUP (region, shop)', below))
FROM unnest(ARRAY[5000, 2, 0]) below;
SELECT compare('GpuAgg', format('SELECT shop, region, count(*), sum(id) FROM sale WHERE id < %s
                                 GROUP BY GROUPING SETS ((), shop, (shop, region), (), (region, shop), shop)', below))
FROM unnest(ARRAY[5000, 0]) below;
SELECT compare('GpuAgg', format('SELECT region, day, count(*) FROM sale WHERE id < %s GROUP BY GROUPING SETS (region, day)', below))
FROM unnest(ARRAY[5000, 0]) below;
SELECT compare('GpuAgg', 'SELECT count(*), max(id) FROM sale GROUP BY GROUPING SETS ((), ())');

SELECT compare('GpuAgg', $$SELECT date_trunc('month', day::timestamp), buyer / 30, coalesce(region, 'none'),
    GROUPING(buyer / 30, coalesce(region, 'none')), sum(price) FILTER (WHERE shop = 1) FROM sale GROUP BY CUBE (1, 2, 3)$$);
SELECT compare('GpuAgg', 'SELECT region, shop, buyer % 2, GROUPING(shop) FROM sale
                          GROUP BY DISTINCT region, ROLLUP ((shop, buyer % 2)), ROLLUP (shop, region)');

-- An aggregate sees a key's value even in the sets that leave the key out; the select list does not.
SELECT compare('GpuAgg', 'SELECT shop, shop + 1, shop IS NULL, sum(shop), count(shop), count(*) FILTER (WHERE shop = 2)
                          FROM sale GROUP BY ROLLUP (shop)');
SELECT compare('GpuAgg', $$SELECT region, shop, count(*) FROM sale WHERE region = 'north' GROUP BY CUBE (region, shop)
                           HAVING shop IS NULL OR (GROUPING(region) = 1 AND avg(price) > 12)$$);

-- A total's distinct values are not the sum of its parts'.
SELECT compare('GpuAgg', 'SELECT region, shop, count(DISTINCT buyer), sum(DISTINCT price), count(DISTINCT shop), count(*)
                          FROM sale GROUP BY ROLLUP (region, shop)');

SELECT compare('GpuJoin GpuAgg', 'SELECT owner, region, GROUPING(owner, region), sum(price) FROM sale FULL JOIN shop USING (shop)
                                  GROUP BY CUBE (owner, region) ORDER BY 4 DESC, 3, 1, 2 LIMIT 12');
SELECT compare('GpuAgg', 'SELECT s.*, owner FROM (SELECT shop, count(*) FROM sale GROUP BY ROLLUP (shop)) s LEFT JOIN shop USING (shop)');

-- A key that WHERE fixes still has two values to be ordered by.
SELECT compare('anywhere', 'SELECT shop, count(*) FROM sale WHERE shop = 3 GROUP BY ROLLUP (shop) ORDER BY shop LIMIT 1');
