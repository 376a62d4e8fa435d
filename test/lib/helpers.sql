-- What the SQL and TAP tests share: run a query on PostgreSQL alone and with gpujoin, compare the
-- answers, and check where it ran.
--
-- Test sessions keep gpujoin.enabled off, so that their own bookkeeping stays off the device, and
-- only the query under test is run with it on. The counters in gpujoin_stats are cluster-wide:
-- nothing else may use the device meanwhile.

CREATE TYPE answer AS (rows text[], error text);

CREATE TYPE counters AS (
    pipelines bigint, fallbacks bigint, child_kernels bigint, compiles bigint,
    resident bigint, loaded bigint, streamed bigint);

CREATE FUNCTION counters_since(base counters DEFAULT (0, 0, 0, 0, 0, 0, 0)) RETURNS counters
LANGUAGE sql SECURITY DEFINER SET gpujoin.enabled = off AS $$
    SELECT s.pipelines - base.pipelines, s.fallbacks - base.fallbacks,
           s.child_kernels - base.child_kernels, s.compiles - base.compiles,
           s.pages_resident - base.resident, s.pages_loaded - base.loaded,
           s.pages_streamed - base.streamed
    FROM gpujoin_stats s
$$;

-- The query is not wrapped in another, which would change its plan. The SET clause undoes set_config.
CREATE FUNCTION rows_of(query text, enabled boolean) RETURNS SETOF text
LANGUAGE plpgsql SET gpujoin.enabled = off AS $$
DECLARE
    r record;
BEGIN
    PERFORM set_config('gpujoin.enabled', enabled::text, true);
    FOR r IN EXECUTE query LOOP
        RETURN NEXT r::text;
    END LOOP;
END $$;

CREATE FUNCTION answer_of(query text, enabled boolean) RETURNS answer
LANGUAGE plpgsql SET gpujoin.enabled = off AS $$
BEGIN
    -- Functions that the query calls would otherwise keep the plans of the other setting.
    DISCARD PLANS;
    RETURN (ARRAY(SELECT r FROM rows_of(query, enabled) r ORDER BY r COLLATE "C"), NULL::text);
EXCEPTION WHEN OTHERS THEN
    RETURN (NULL::text[], SQLSTATE || ' ' || SQLERRM);
END $$;

CREATE FUNCTION describe(a answer) RETURNS text LANGUAGE sql AS $$
    SELECT coalesce('error ' || a.error,
                    cardinality(a.rows) || CASE cardinality(a.rows) WHEN 1 THEN ' row' ELSE ' rows' END)
$$;

CREATE FUNCTION only_in(a answer, b answer) RETURNS text[] LANGUAGE sql AS $$
    SELECT ARRAY(SELECT left(r, 200) FROM (SELECT unnest(a.rows) EXCEPT ALL SELECT unnest(b.rows)) d (r)
                 ORDER BY 1 LIMIT 3)
$$;

-- NULL if the two agree.
CREATE FUNCTION difference(wanted answer, got answer) RETURNS text
LANGUAGE sql SET gpujoin.enabled = off AS $$
    SELECT format('WRONG: %s instead of %s; missing %s; extra %s',
                  describe(got), describe(wanted), only_in(wanted, got), only_in(got, wanted))
    WHERE got IS DISTINCT FROM wanted
$$;

CREATE FUNCTION explain_lines(query text, options text DEFAULT 'COSTS OFF') RETURNS SETOF text
LANGUAGE plpgsql SET gpujoin.enabled = on AS $$
DECLARE
    line text;
BEGIN
    FOR line IN EXECUTE format('EXPLAIN (%s) %s', options, query) LOOP
        RETURN NEXT line;
    END LOOP;
END $$;

-- Every node of the plan, parents first. "kind" is GpuScan, GpuJoin, GpuAgg, GpuWindow or PostgreSQL's node type.
CREATE FUNCTION plan_nodes(query text, options text DEFAULT 'COSTS OFF')
RETURNS TABLE (kind text, node jsonb) LANGUAGE sql SET gpujoin.enabled = off AS $$
    SELECT coalesce(n ->> 'Custom Plan Provider', n ->> 'Node Type'), n
    FROM explain_lines(query, options || ', FORMAT JSON') plan,
         jsonb_path_query(plan::jsonb, 'strict $.** ? (exists(@."Node Type"))') n
$$;

-- The sum of a numeric property over the nodes of EXPLAIN ANALYZE.
CREATE FUNCTION explained(property text, query text) RETURNS numeric
LANGUAGE sql SET gpujoin.enabled = off AS $$
    SELECT sum((node ->> property)::numeric) FROM plan_nodes(query, 'ANALYZE')
$$;

-- NULL if the query ran as claimed. A claim is a list of these words:
--   GpuScan, GpuJoin, GpuAgg  the plan has that node, it ran on the device, and nothing fell back;
--                             GpuJoin also says that no join or subplan is left on the CPU ...
--   mixed                     ... unless this is added
--   set                       with one of those: no subplan is left on the CPU
--   device                    something ran on the device, such as a query inside a function
--   fallback                  a GPU node gave up and ran PostgreSQL's plan
--   cpu                       the device was not used
--   anywhere                  only the answer matters
--   streamed                  with a GPU node or "device": its tables cannot be resident (see compare)
CREATE FUNCTION unmet_claim(claim text, query text, used counters) RETURNS text
LANGUAGE plpgsql SET gpujoin.enabled = off AS $$
DECLARE
    words text[] := string_to_array(claim, ' ');
    nodes text[] := ARRAY(SELECT w FROM unnest(words) w WHERE w LIKE 'Gpu%');
    kinds text[];
BEGIN
    IF claim = 'anywhere' THEN
        RETURN NULL;
    ELSIF claim = 'cpu' THEN
        RETURN CASE WHEN used.pipelines + used.fallbacks > 0 THEN 'it used the device' END;
    ELSIF claim = 'fallback' THEN
        RETURN CASE WHEN used.fallbacks = 0 THEN 'it did not fall back' END;
    ELSIF used.fallbacks > 0 THEN
        RETURN 'it fell back';
    ELSIF used.pipelines = 0 THEN
        RETURN 'it did not run on the device';
    ELSIF claim IN ('device', 'device streamed') THEN
        RETURN NULL;
    END IF;

    ASSERT nodes <> '{}', 'unknown claim';
    kinds := ARRAY(SELECT CASE node ->> 'Parent Relationship' WHEN 'SubPlan' THEN 'SubPlan' ELSE kind END
                   FROM plan_nodes(query));
    IF NOT kinds @> nodes OR ('GpuJoin' = ANY (words) AND 'mixed' <> ALL (words) AND
                              kinds && '{Hash Join, Merge Join, Nested Loop, SubPlan}') OR
       ('set' = ANY (words) AND 'SubPlan' = ANY (kinds)) THEN
        RETURN 'the plan is ' || array_to_string(kinds, ', ');
    END IF;
    RETURN NULL;
END $$;

-- NULL if a query's second run on the device read resident pages, or read no table. Some tables are
-- decoded again instead, such as temporary ones, which would leave the reading of resident data untested.
CREATE FUNCTION unmet_residency(claim text, used counters) RETURNS text LANGUAGE sql AS $$
    SELECT 'it read no resident page: add "streamed" to the claim if its tables cannot have any'
    WHERE used.resident = 0 AND used.loaded + used.streamed > 0
      AND NOT string_to_array(claim, ' ') && '{anywhere, fallback, streamed}'
$$;

-- "same 12 rows" or "same error ...", or else what went wrong. The query runs twice with gpujoin:
-- the first run decodes pages, and the second must find some of them resident. If the WAL reader
-- lags behind a test's writes, they become resident later, so there may be up to three more runs.
CREATE FUNCTION compare(claim text, query text) RETURNS text
LANGUAGE plpgsql SET gpujoin.enabled = off AS $$
DECLARE
    wanted answer := answer_of(query, false);
    base counters;
    used counters;
    problem text;
BEGIN
    FOR run IN 1..5 LOOP
        base := counters_since();
        problem := difference(wanted, answer_of(query, true));
        used := counters_since(base);
        IF problem IS NULL THEN
            problem := 'MISPLACED: right answer, but ' || coalesce(
                unmet_claim(claim, query, used), CASE run WHEN 5 THEN unmet_residency(claim, used) END);
        END IF;
        IF problem IS NOT NULL THEN
            RETURN format('%s (run %s)', problem, run);
        END IF;
        CONTINUE WHEN run = 1;
        EXIT WHEN unmet_residency(claim, used) IS NULL;
        PERFORM pg_sleep(0.2);
    END LOOP;
    RETURN 'same ' || describe(wanted);
END $$;

-- Compares expressions row by row. They are made aggregate arguments, because a plain select list
-- may be computed on the CPU. The table needs a unique column "id".
CREATE FUNCTION compare_values(source text, VARIADIC expressions text[]) RETURNS text LANGUAGE sql AS $$
    SELECT compare('GpuAgg', format('SELECT id, %s FROM %s GROUP BY id',
                                    string_agg(format('max(%s)', e), ', '), source))
    FROM unnest(expressions) e
$$;

-- The same through sum, which on the device keeps more digits of a numeric than max, and any interval.
CREATE FUNCTION compare_sums(source text, VARIADIC expressions text[]) RETURNS text LANGUAGE sql AS $$
    SELECT compare('GpuAgg', format('SELECT id, %s FROM %s GROUP BY id',
                                    string_agg(format('sum(%s)', e), ', '), source))
    FROM unnest(expressions) e
$$;

-- The same for conditions, telling true, false and NULL apart.
CREATE FUNCTION compare_conditions(source text, VARIADIC conditions text[]) RETURNS text LANGUAGE sql AS $$
    SELECT compare_values(source, VARIADIC array_agg(
               format('CASE WHEN %1$s THEN 1 WHEN (%1$s) IS NULL THEN 2 END', c)))
    FROM unnest(conditions) c
$$;

-- One run with gpujoin: whether it was right and on the device, and what it added to the counters.
CREATE FUNCTION measure(query text, OUT verdict text, OUT used counters)
LANGUAGE plpgsql SET gpujoin.enabled = off AS $$
DECLARE
    base counters := counters_since();
    got answer := answer_of(query, true);
BEGIN
    used := counters_since(base);
    verdict := coalesce(difference(answer_of(query, false), got),
                        'FAILED: ' || got.error,
                        'MISPLACED: right answer, but ' || unmet_claim('device', query, used),
                        'same');
END $$;

-- "same: 99 resident, 1 decoded": the pages that the device had, and those it had to be sent.
CREATE FUNCTION pages(query text) RETURNS text LANGUAGE sql AS $$
    SELECT format('%s: %s resident, %s decoded', verdict, (used).resident, (used).loaded + (used).streamed)
    FROM measure(query)
$$;

-- "same: 100 resident, 0 decoded, 2 masked, 1 fetched": the same, and the rows that had changed.
-- Those last two depend on the refresher's timing, unless gpujoin.refresh_interval is 0.
CREATE FUNCTION pages_and_rows(query text) RETURNS text LANGUAGE plpgsql SET gpujoin.enabled = off AS $$
DECLARE
    base record;
    counted text;
BEGIN
    SELECT rows_masked, rows_fetched INTO base FROM gpujoin_changes;
    counted := pages(query);
    RETURN (SELECT format('%s, %s masked, %s fetched', counted, rows_masked - base.rows_masked,
                          rows_fetched - base.rows_fetched) FROM gpujoin_changes);
END $$;

-- A repeatable stand-in for random(): a number below "bound" that depends on its keys alone.
CREATE FUNCTION pick(bound int, VARIADIC keys int[]) RETURNS int LANGUAGE sql IMMUTABLE AS $$
    SELECT ('x' || left(md5(keys::text), 7))::bit(28)::int % bound
$$;
