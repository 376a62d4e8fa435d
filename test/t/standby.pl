# A hot standby serves resident queries while it replays writes and vacuums, and after promotion.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Cluster;
use Test::More;

my ($primary, $writer) = Cluster->up;
my $query = 'SELECT count(*), sum(v), sum(id * v) FROM t';

# 200 pages of 22 rows.
$writer->query(q{
	CREATE TABLE t (id int, v int) WITH (fillfactor = 10);
	INSERT INTO t SELECT i, 1 FROM generate_series(1, 4400) i;
	VACUUM t});
my $standby = $primary->standby;
my $reader = $standby->session;

# The commit of a transaction flushes the WAL that a VACUUM leaves behind.
sub replay
{
	my ($sql) = @_;
	$writer->query("$sql; SELECT pg_logical_emit_message(true, 'flush', '')");
	my $lsn = $writer->query('SELECT pg_current_wal_flush_lsn()');
	$reader->wait_until("pg_last_wal_replay_lsn() >= '$lsn'");
	return;
}

sub reads
{
	my ($resident, $decoded, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return is($reader->call('pages', $query), "same: $resident resident, $decoded decoded", $name);
}

reads(0, 200, 'a standby loads');
reads(200, 0, 'and keeps what it loaded');
replay('UPDATE t SET v = 10 WHERE id = 1');
reads(199, 1, 'a replayed update');
replay('DELETE FROM t WHERE id = 100; VACUUM t');
reads(198, 2, 'a delete and VACUUM replayed between two reads');

$reader->query('BEGIN ISOLATION LEVEL REPEATABLE READ');
my $before = $reader->query($query);
replay('UPDATE t SET v = 20 WHERE id = 200; INSERT INTO t VALUES (0, 5)');
reads(197, 4, 'writes replayed after the snapshot');
is($reader->query("SET LOCAL gpujoin.enabled = on; $query"), $before, 'are not seen');
$reader->query('COMMIT');

replay('TRUNCATE t; INSERT INTO t SELECT i, 2 FROM generate_series(1, 4400) i; VACUUM t');
reads(0, 200, 'a replayed TRUNCATE');

replay('UPDATE t SET v = 30 WHERE id = 300; VACUUM t');
$standby->control('promote');
reads(199, 1, 'after promotion, with a change that no query saw before it');
$reader->query('UPDATE t SET v = 40 WHERE id = 400; VACUUM t');
reads(198, 2, 'a change and VACUUM on the promoted server');

done_testing();
