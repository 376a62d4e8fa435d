# The workers stay out of other sessions' way, and survive errors and switches of WAL files.
# A snapshot may outlive recovery.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Cluster;
use Test::More;

my ($cluster, $db) = Cluster->up('wal_writer_delay = 10s');
my $query = 'SELECT count(*), sum(v), sum(id::int8 * v) FROM t';
my $refresher = q{FROM pg_stat_activity WHERE backend_type = 'gpujoin refresher'};
my $create = 'CREATE TABLE t AS SELECT i id, 1 v FROM generate_series(1, 5000) i';

sub configure
{
	my ($name, $value) = @_;
	$db->query("ALTER SYSTEM SET gpujoin.$name = $value; SELECT pg_reload_conf()");
	return $db->wait_until("setting = '$value' FROM pg_settings WHERE name = 'gpujoin.$name'");
}

{
	$db->query($create);
	my $standby = $cluster->standby;
	my ($exporter, $importer) = ($standby->session, $standby->session);
	is($importer->measure($query)->{verdict}, 'same', 'a standby loads the table');
	my $id = $exporter->query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_export_snapshot()');
	$standby->control('promote');
	$importer->query('CHECKPOINT');
	$importer->query("BEGIN ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT '$id'; UPDATE t SET v = 9 WHERE id = 7");
	is($importer->measure($query)->{verdict}, 'same', 'a snapshot from before a promotion sees its own writes');
	$standby->stop('immediate');
}

{
	$db->query('CREATE ROLE tenant LOGIN; CREATE DATABASE rented OWNER tenant');
	$cluster->install('rented');
	my $admin = $cluster->session('rented');
	$admin->query("$create; ALTER TABLE t OWNER TO tenant");
	$admin->measure($query);
	my $writer = Session->new($cluster->conninfo('rented') . ' user=tenant');
	$writer->query('BEGIN; UPDATE t SET v = 2 WHERE id = 1');
	$admin->query('UPDATE t SET v = 2 WHERE id = 2');
	$admin->attempt('SELECT pg_terminate_backend(pg_backend_pid())');
	$db->wait_until("count(*) = 1 $refresher AND datname = 'rented'");
	$db->wait_until(q{count(*) = 2 FROM pg_stat_activity WHERE datname = 'rented'});
	sleep 1;
	is(Session->new($cluster->conninfo . ' user=tenant')->attempt('DROP DATABASE rented WITH (FORCE)'),
		'', 'the owner of a database can drop it by force while it has a refresher');
	$db->attempt('DROP DATABASE IF EXISTS rented WITH (FORCE)');
}

{
	configure(refresh_interval => 0);
	$db->query(q{CREATE TABLE wide (id int, s text); ALTER TABLE wide ALTER s SET STORAGE EXTERNAL;
				 INSERT INTO wide SELECT i, repeat(i::text, 5000) FROM generate_series(1, 20) i});
	my $wide = q{SELECT count(*) FROM wide WHERE s <> 'x'};
	is($db->measure($wide)->{verdict}, 'same', 'a table with TOAST is loaded');
	$db->query(q{UPDATE wide SET s = repeat('y', 5000) WHERE id = 1});
	my $ddl = $cluster->session;
	$ddl->query('BEGIN; REINDEX TABLE wide');
	configure(refresh_interval => 10);
	$db->wait_until("count(*) > 0 $refresher");

	# A waiter looks for a deadlock only once, after deadlock_timeout.
	sleep 2;
	is($ddl->attempt('ALTER TABLE wide ADD c int; COMMIT'), '', 'DDL does not deadlock with the refresher');
	is($db->measure($wide)->{verdict}, 'same', 'and the answer is right');
}

# Two refreshers may run, with the default of max_worker_processes. An open write keeps each one busy.
# The reader learns that the databases were created only after their tables are loaded.
{
	my @sessions;
	configure(debug_pause_reader => 'on');
	for my $database (qw(one two three))
	{
		$db->query("CREATE DATABASE $database");
		my ($writer, $other) = map { $cluster->session($database) } 1 .. 2;
		$writer->query("CREATE EXTENSION gpujoin; $create; SELECT gpujoin_prewarm('t'); BEGIN; DELETE FROM t WHERE id = 1");
		$other->query('DELETE FROM t WHERE id = 2');
		push @sessions, [ $writer, $other ];
	}
	configure(debug_pause_reader => 'off');
	ok($_->[1]->eventually('bool_and(good_share < 1) FROM gpujoin_resident'), 'busy databases take turns') for @sessions;
	cmp_ok($db->query("SELECT count(*) $refresher"), '<=', 2, 'with a share of the workers');
	$_->[0]->query('ROLLBACK') for @sessions;
}

# A table that cannot be read must not end the refresher. Here its TOAST table loses its file.
{
	$db->query(q{SELECT gpujoin_prewarm('wide'), gpujoin_prewarm('t')});
	configure(refresh_interval => 0);
	$db->wait_until("count(*) = 0 $refresher");
	$db->query(q{
		INSERT INTO wide VALUES (0, repeat('z', 9000));
		DELETE FROM t WHERE id = 1;
		UPDATE pg_class SET relfilenode = relfilenode::int + 100000
		WHERE oid = (SELECT reltoastrelid FROM pg_class WHERE relname = 'wide')});
	configure(refresh_interval => 10);
	ok($db->eventually('reader_lag = 0 AND tables_behind = 0 FROM gpujoin_changes'), 'a broken table is given up');
	like($cluster->server_log, qr/ERROR: +could not open file/, 'with its error in the log');
	like($db->call('pages_and_rows', $query), qr/ 1 masked, 0 fetched$/, 'and the other is refreshed');
}

# A base backup starts so, and the old file is then gone before an idle reader wakes.
$db->measure($query);
$db->query('CHECKPOINT; SELECT gpujoin_stats_reset()');
for (1 .. 3)
{
	$db->wait_until('reader_lag = 0 FROM gpujoin_changes');
	$db->query('SELECT pg_sleep(0.3); SELECT pg_switch_wal(); CHECKPOINT');
}
$db->wait_until('reader_lag = 0 FROM gpujoin_changes');
is($db->query('SELECT gaps FROM gpujoin_changes'), 0, 'a switch of WAL files and a checkpoint leave no gap');
is($db->measure($query)->{loaded}, 0, 'and the table stays resident');

done_testing();
