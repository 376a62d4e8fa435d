# A reader of the WAL that falls behind, loses WAL, runs out of room or is terminated costs speed only,
# and holds back neither VACUUM nor the recycling of WAL.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Cluster;
use Test::More;

my ($cluster, $db) = Cluster->up('gpujoin.change_log_size = 64kB', 'wal_init_zero = off', 'max_prepared_transactions = 1');
my $query = 'SELECT count(*), sum(v), sum(id::int8 * v) FROM t';
my $started = $db->query('SELECT pg_postmaster_start_time()');

$db->query('CREATE TABLE t AS SELECT i id, 1 v FROM generate_series(1, 50000) i');

sub changes { return $db->query("SELECT $_[0] FROM gpujoin_changes") }
sub settle { return $db->wait_until('reader_lag = 0 AND tables_behind = 0 FROM gpujoin_changes') }

sub configure
{
	my ($name, $value) = @_;
	$db->query("ALTER SYSTEM SET gpujoin.$name = $value; SELECT pg_reload_conf()");
	return $db->wait_until("setting = '$value' FROM pg_settings WHERE name = 'gpujoin.$name'");
}

# Returns once the reader has stopped: it leaves a new record unread.
sub pause_reader
{
	configure(debug_pause_reader => 'on');
	return $db->wait_until(q{reader_lag > 1000 FROM gpujoin_changes, pg_logical_emit_message(true, 'pause', repeat('x', 100))});
}

# Checks the answer, and returns whether all pages were resident.
sub is_resident
{
	my ($name, $session) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $run = ($session // $db)->measure($query);
	is($run->{verdict}, 'same', "$name: the answer is right");
	return $run->{resident} > 0 && $run->{loaded} + $run->{streamed} == 0;
}

sub recovers
{
	my ($name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	settle();
	is_resident("$name, first run");
	$db->query('UPDATE t SET v = v + 1 WHERE id = 7');
	return ok(is_resident("$name, after a write"), 'and the table is resident');
}

# The refresher has a snapshot for a moment at a time, so VACUUM may have to try again.
sub vacuum_is_not_held_back
{
	my ($name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	$db->query('INSERT INTO t SELECT -i, 1 FROM generate_series(1, 500) i');
	is_resident($name);
	$db->query('DELETE FROM t WHERE id < 0');
	my $deadline = time + $Session::TIMEOUT;
	my $is_clean;
	$is_clean = $db->query('VACUUM VERBOSE t') =~ /, 0 are dead but not yet removable/ until $is_clean || time > $deadline;
	ok($is_clean, 'VACUUM removes the rows that were just deleted');
	is_resident("$name, after VACUUM");
	return;
}

recovers('at the start');

pause_reader();
$db->query('UPDATE t SET v = v + 1 WHERE id % 1000 = 0');
ok(is_resident('a reader a little behind'), 'and the query reads the rest of the WAL itself');
$db->query(q{UPDATE t SET v = v + 1 WHERE id = 1; SELECT count(pg_logical_emit_message(true, 'far', repeat('x', 1000000))) FROM generate_series(1, 40)});
ok(!is_resident('a reader far behind'), 'and the query streams instead of waiting');
cmp_ok(changes('reader_lag'), '>', 40_000_000, 'the view shows the lag');
configure(debug_pause_reader => 'off');
recovers('the reader has caught up');
is(changes('gaps'), 0, 'being behind is no gap');

# The old snapshot outlives the gap, and must not be served from what is loaded afterwards.
my $old = $cluster->session;
$old->query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
pause_reader();
my $file = $db->query('SELECT pg_walfile_name(pg_current_wal_insert_lsn())');
$db->query('DELETE FROM t WHERE id % 1000 = 1; SELECT pg_switch_wal(); CHECKPOINT') for 1 .. 3;
is($db->query("SELECT count(*) FROM pg_ls_waldir() WHERE name = '$file'"), 0, 'WAL that the reader has yet to read is recycled');
is_resident('before the reader has seen the gap');
configure(debug_pause_reader => 'off');
ok($db->eventually('gaps > 0 AND last_gap IS NOT NULL FROM gpujoin_changes'), 'the gap is counted');
like($cluster->server_log, qr/could not read the WAL.*HINT: +A checkpoint has removed the file/s, 'and the log names its cause');
recovers('after the gap');
is_resident('a snapshot from before the gap', $old);
$old->query('COMMIT');

# These transactions' first writes are lost in the gap, and they commit after it.
my $open = $cluster->session;
pause_reader();
my $gaps = changes('gaps');
$open->query(q{BEGIN; DELETE FROM t WHERE id = 20; PREPARE TRANSACTION 'lost'; BEGIN; SAVEPOINT s; DELETE FROM t WHERE id = 21});
$db->query('UPDATE t SET v = v + 1 WHERE id = 1; SELECT pg_switch_wal(); CHECKPOINT') for 1 .. 3;
configure(debug_pause_reader => 'off');
$db->wait_until("gaps > $gaps AND reader_lag = 0 FROM gpujoin_changes");
is_resident('while transactions from before a gap are open') for 1, 2;
is_resident('within one of them', $open);
$open->query('COMMIT');
is_resident('after its commit') for 1, 2;
$open->query(q{COMMIT PREPARED 'lost'});
is_resident('after the commit of the prepared one');
recovers('after both');

$gaps = changes('gaps');
$old->query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
$open->query('BEGIN; UPDATE t SET v = v + 1 WHERE id % 5 = 0');
ok($db->eventually("gaps > $gaps FROM gpujoin_changes, pg_logical_emit_message(true, 'flush', '')"), 'a change log that overflows is a gap');
is(changes('log_limit, log_bytes <= log_limit'), '65536|t', 'it keeps to its cap');
is_resident('while the writer that filled it is open') for 1, 2;
is_resident('within that writer', $open);
$open->query('COMMIT');
recovers('after the overflow');
is_resident('a snapshot from before the overflow', $old);
$old->query('COMMIT');

$gaps = changes('gaps');
my $pid = changes('reader_pid');
$db->query("SELECT pg_terminate_backend($pid, 60000); DELETE FROM t WHERE id = 30");
ok(is_resident('without a reader'), 'and the table stays resident');
ok($db->eventually("reader_pid <> $pid FROM gpujoin_changes"), 'a new reader starts');
recovers('with the new reader');

# An open writer keeps the table behind, and so the refresher running.
my $refreshers = q{FROM pg_stat_activity WHERE backend_type = 'gpujoin refresher'};
$open->query('BEGIN; DELETE FROM t WHERE id = 31');
$db->query('DELETE FROM t WHERE id = 32');
$db->wait_until("bool_or(pg_terminate_backend(pid, 60000)) $refreshers");
$open->query('COMMIT');
is_resident('without a refresher');
recovers('with a new refresher');
is(changes('gaps'), $gaps, 'neither termination is a gap');

vacuum_is_not_held_back('with the reader running');
recovers('after VACUUM');
pause_reader();
vacuum_is_not_held_back('with the reader paused');
configure(debug_pause_reader => 'off');
recovers('at the end');

is($db->query('SELECT count(*) FROM pg_replication_slots'), 0, 'there is no replication slot');
is($db->query('SELECT pg_postmaster_start_time()'), $started, 'and the server has not restarted');

# A transaction that was prepared before the server started wrote before the reader's first record.
$db->query(q{BEGIN; UPDATE t SET v = 0 WHERE id = 40; PREPARE TRANSACTION 'early'});
$cluster->configure('wal_level = minimal', 'max_wal_senders = 0', 'wal_skip_threshold = 0');
$cluster->control('restart');
$cluster->wait_for_device;
$db = $cluster->session;
is_resident('with a transaction prepared before the start') for 1, 2;
$db->query(q{COMMIT PREPARED 'early'});
is_resident('after its commit');
recovers('at wal_level = minimal');

# These rows never reach the WAL.
$old = $cluster->session;
$old->query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
$db->query('BEGIN; TRUNCATE t; INSERT INTO t SELECT i, 2 FROM generate_series(1, 5000) i');
is_resident('in the transaction that made the file') for 1, 2;
$db->query('UPDATE t SET v = 3 WHERE id < 10');
is_resident('after a write that is not logged');
$db->query('COMMIT');
recovers('after its commit');
is_resident('a snapshot from before it', $old);
$db->query(q{SELECT gpujoin_evict('t')});
is_resident('that snapshot on an empty device', $old);
is_resident('a new snapshot after that');

done_testing();
