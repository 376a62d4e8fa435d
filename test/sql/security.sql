-- Resident columns are shared by all users, and privileges and row security hold all the same.
\i test/lib/setup.psql

CREATE ROLE regress_gpujoin_clerk;
GRANT USAGE ON SCHEMA scratch TO regress_gpujoin_clerk;
CREATE TABLE account AS SELECT i id, i % 3 branch, CASE WHEN i % 3 = 0 THEN 0 ELSE i END balance,
    CASE WHEN i % 3 = 0 THEN 'secret' ELSE 'holder ' || i % 7 END holder FROM generate_series(1, 900) i;
CREATE TABLE vault AS TABLE account;
CREATE VIEW open_vault WITH (security_barrier) AS SELECT * FROM vault WHERE branch <> 0;
ALTER TABLE account ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON account USING (branch <> 0);
GRANT SELECT ON account, open_vault TO regress_gpujoin_clerk;
GRANT SELECT (id) ON vault TO regress_gpujoin_clerk;
CREATE FUNCTION peek(text) RETURNS boolean LANGUAGE plpgsql IMMUTABLE COST 0.001 AS $$
BEGIN IF $1 = 'secret' THEN RAISE 'leaked'; END IF; RETURN true; END $$;
VACUUM ANALYZE account, vault;
SELECT gpujoin_prewarm('account') > 0, gpujoin_prewarm('vault') > 0;

SET ROLE regress_gpujoin_clerk;
SELECT compare('GpuAgg', 'SELECT holder, sum(balance) FROM account GROUP BY 1');
SELECT compare('GpuJoin', 'SELECT a.id, b.holder FROM account a LEFT JOIN account b ON a.id = b.id + 1');

-- Hidden rows would divide by zero, or give themselves away.
SELECT t, condition, compare('GpuScan', format('SELECT id FROM %s WHERE %s', t, condition))
FROM unnest('{account, open_vault}'::text[]) t, unnest(ARRAY['1000 / balance > 1', 'peek(holder)', $$holder ~ '1$'$$]) condition
ORDER BY 1, 2;

SELECT compare('GpuAgg', 'SELECT sum(id) FROM vault');
SELECT compare('cpu', 'SELECT sum(id) FROM vault WHERE balance > 0');
SELECT compare('cpu', 'SELECT count(*) FROM account JOIN vault USING (holder)');

\set VERBOSITY sqlstate
SELECT gpujoin_prewarm('vault');
SELECT gpujoin_evict('account');
RESET ROLE;
DROP OWNED BY regress_gpujoin_clerk;
DROP ROLE regress_gpujoin_clerk;
