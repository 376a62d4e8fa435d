-- Equal strings are equal however they are stored: short header, long header, compressed or out of line.
\i test/lib/setup.psql

CREATE VIEW sample AS SELECT i id, CASE i % 12
    WHEN 0 THEN NULL WHEN 1 THEN '' WHEN 2 THEN repeat('x', 126) WHEN 3 THEN repeat('x', 127)
    WHEN 4 THEN repeat('tide ', 1000) || 'ebb' WHEN 5 THEN repeat('tide ', 1000) || 'flow'
    WHEN 6 THEN CASE WHEN i < 20 THEN repeat('tide ', 50000) || 'ebb' END ELSE 'note ' || i % 5 END body
FROM generate_series(1, 360) i;
CREATE TABLE letter (id int, packed text, spilled text, after int);
ALTER TABLE letter ALTER spilled SET STORAGE EXTERNAL;
INSERT INTO letter SELECT id, body, body, -id FROM sample;
CREATE TABLE inline (id int, body text);
ALTER TABLE inline ALTER body SET STORAGE PLAIN;
INSERT INTO inline SELECT * FROM sample WHERE id <= 12 AND id <> 6;
VACUUM ANALYZE letter, inline;

SELECT compare_conditions('letter', $$packed LIKE '%ebb'$$, $$spilled LIKE 'tide%flow'$$, 'packed = spilled',
    $$spilled = repeat('tide ', 1000) || 'ebb'$$, $$packed > repeat('x', 126)$$, 'after = -id');
SELECT compare('GpuAgg', 'SELECT md5(packed), md5(spilled), sum(after) FROM letter GROUP BY packed, spilled');
SELECT compare('GpuJoin', 'SELECT l.id, i.id FROM letter l JOIN inline i ON l.packed = i.body');
SELECT compare('GpuJoin', 'SELECT l.id, i.id FROM letter l FULL JOIN inline i ON l.spilled = i.body');
SELECT compare('GpuScan', 'SELECT * FROM letter WHERE after > -30');

-- Types that the device lacks come from the heap, toasted or not.
CREATE TABLE parcel AS SELECT id, body::bytea raw, to_jsonb(body) doc, string_to_array(body, ' ') words FROM sample;
VACUUM ANALYZE parcel;
SELECT compare('GpuScan', 'SELECT * FROM parcel WHERE id < 13');
