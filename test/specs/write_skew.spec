# SERIALIZABLE still catches write skew on a resident table. Each doctor goes off call after seeing
# that another is on. The reads run on the device alone, so that only it can take predicate locks,
# and the updates find their rows by TID, so that they take none on the other's row.

setup
{
    CREATE TABLE doctor (id int, on_call boolean) WITH (fillfactor = 10, autovacuum_enabled = off);
    INSERT INTO doctor SELECT i, i IN (1, 23) FROM generate_series(1, 220) i;

    CREATE FUNCTION on_call() RETURNS text LANGUAGE plpgsql SET gpujoin.enabled = off AS $$
    DECLARE
        before gpujoin_stats := (SELECT s FROM gpujoin_stats s);
        doctors bigint;
    BEGIN
        SET LOCAL gpujoin.enabled = on;
        SELECT count(*) INTO doctors FROM doctor WHERE on_call;
        SET LOCAL gpujoin.enabled = off;
        RETURN format('%s on call: %s resident, %s decoded', doctors, pages_resident - before.pages_resident,
                      pages_loaded - before.pages_loaded + pages_streamed - before.pages_streamed) FROM gpujoin_stats;
    END $$;
}
setup { VACUUM doctor; }
setup { DO $$ BEGIN PERFORM gpujoin_prewarm('doctor'); END $$; }

teardown
{
    DROP TABLE doctor;
    DROP FUNCTION on_call;
}

session a
setup { SET gpujoin.force = on; SET gpujoin.fallback = off; }
step a_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step a_repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step a_read { SELECT on_call(); }
step a_leave { UPDATE doctor SET on_call = false WHERE ctid = '(0,1)'; }
step a_commit { COMMIT; }

session b
setup { SET gpujoin.force = on; SET gpujoin.fallback = off; }
step b_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step b_read { SELECT on_call(); }
step b_leave { UPDATE doctor SET on_call = false WHERE ctid = '(1,1)'; }
step b_commit { COMMIT; }

# Both conflicts are found by a write that meets the reader's predicate lock.
permutation a_serializable b_serializable a_read b_read a_leave b_leave a_commit b_commit

# One is found by a read that meets the other's write.
permutation a_serializable b_serializable a_read a_leave b_read b_leave a_commit b_commit

# REPEATABLE READ allows the skew, and reads resident pages.
permutation a_repeatable b_repeatable a_read b_read a_leave b_leave a_commit b_commit
