# Queries share a join table only if each would have built the very same one.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Cluster;
use Test::More;

my ($cluster, $db) = Cluster->up('gpujoin.share_join_tables = on', 'gpujoin.refresh_interval = 0');
$db->query(q{
	CREATE TABLE dim AS SELECT i k, i % 7 v, 'name ' || i % 11 AS name FROM generate_series(1, 3000) i;
	CREATE TABLE kind AS SELECT i v, i * i square FROM generate_series(0, 5) i;
	CREATE TABLE parted (LIKE dim) PARTITION BY HASH (k);
	CREATE TABLE parted0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
	CREATE TABLE parted1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
	INSERT INTO parted TABLE dim;
	VACUUM ANALYZE;
	CREATE FUNCTION shard(n int) RETURNS TABLE (k int) LANGUAGE plpgsql STABLE ROWS 1000000 AS $$
	BEGIN
		PERFORM pg_advisory_xact_lock_shared(n);
		RETURN QUERY SELECT i * 7 % 4000 FROM generate_series(1, 500 * n) i;
	END $$});

# An unused table is soon freed. So a query on shard 1 waits for its rows, and meanwhile holds its tables.
sub hold
{
	my ($query) = @_;
	my $holder = $cluster->session;
	$db->query('SELECT pg_advisory_lock(1)');
	$holder->query('SET gpujoin.enabled = on');
	$holder->start($query =~ s/#/1/r);
	$db->wait_until(q{EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted)});
	return $holder;
}

sub release
{
	my ($holder) = @_;
	$db->query('SELECT pg_advisory_unlock(1)');
	return $holder->finish;
}

# The query's verdict on shard 2, and how many tables it found built.
sub reused
{
	my ($session, $query) = @_;
	$query =~ s/#/2/;
	my $count = $session->call('explained', 'Tables Reused', $query);
	return $session->measure($query)->{verdict} . ", $count reused";
}

my $join = q{SELECT name, count(*) FROM shard(#) JOIN dim USING (k) WHERE v < 5 AND name LIKE '%1%' GROUP BY 1 ORDER BY 1};
for my $case (
	[ 1, $join ],
	[ 1, 'SELECT count(*), sum(dim.k) FROM shard(#) s JOIN dim ON s.k = dim.v' ],
	[ 1, 'SELECT count(*) FROM shard(#) s JOIN dim ON s.k BETWEEN dim.k AND dim.k + v' ],
	[ 1, 'SELECT count(*), count(s.k) FROM shard(#) s FULL JOIN dim USING (k)' ],
	[ 2, 'SELECT sum(square) FROM shard(#) LEFT JOIN (dim JOIN kind USING (v)) USING (k)' ],
	[ 0, 'SELECT sum(v) FROM shard(#) JOIN parted USING (k)' ])
{
	my ($count, $query) = @$case;
	my $holder = hold($query);
	is(reused($db, $query), "same, $count reused", $query);
	is(release($holder), $db->query($query =~ s/#/1/r), 'the builder gets its own answer');
}

# These start at once, so some find the table still being built.
my @sessions = map { $cluster->session } 1 .. 6;
$db->query('SELECT pg_advisory_lock(1)');
$_->start(q{SELECT explained('Tables Reused', 'SELECT max(v) FROM shard(1) JOIN dim USING (k) WHERE v <> 3')}) for @sessions;
$db->wait_until(q{count(*) = 6 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted});
$db->query('SELECT pg_advisory_unlock(1)');
is(join('', sort map { $_->finish } @sessions), '011111', 'of six queries, one builds the table');
@sessions = ();

my $wanted = $db->query($join =~ s/#/1/r);
my $holder = hold($join);
is(reused($db, $join =~ s/v < 5/v < 4/r), 'same, 0 reused', 'another constant makes another table');
is(reused($db, $join =~ s/%1%/%2%/r), 'same, 0 reused', 'so does another pattern');

my $old = $cluster->session;
$old->query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM kind');
$db->query('BEGIN; DELETE FROM dim WHERE k % 100 = 56');
is(reused($db, $join), 'same, 0 reused', "and a transaction's own delete");
$db->query('COMMIT');
$db->query(q{UPDATE dim SET name = 'name 1' WHERE k % 100 = 14});
is(reused($db, $join), 'same, 0 reused', 'and a committed update');
is($old->measure($join =~ s/#/2/r)->{verdict}, 'same', 'which an older snapshot does not see');
$old->query('COMMIT');

$db->query(q{SELECT gpujoin_evict('dim')});
is(reused($db, $join), 'same, 0 reused', 'columns that are loaded again are other columns');
$db->query('SET gpujoin.share_join_tables = off');
unlike($db->query('BEGIN; SET LOCAL gpujoin.enabled = on; EXPLAIN ANALYZE ' . $join =~ s/#/2/r . '; COMMIT'),
	qr/Tables Reused/, 'a session can keep out');
$db->query('RESET gpujoin.share_join_tables');
is(release($holder), $wanted, 'through all this, the first query has kept its table');

# These snapshots differ only in where the table ends.
$db->query('CREATE TABLE tail AS SELECT generate_series(1, 3000) k; ANALYZE tail');
my $whole = 'SELECT count(*), max(k) FROM shard(#) JOIN tail USING (k)';
$holder = hold($whole);
my $deleter = $cluster->session;
$deleter->query('BEGIN; DELETE FROM tail WHERE k > 2900');
is(reused($deleter, $whole), 'same, 0 reused', 'a transaction does not get the last rows that it has deleted');
$deleter->query('ROLLBACK');
release($holder);

is($db->call('compare', 'fallback', 'SELECT count(*) FROM shard(2) JOIN dim USING (k) WHERE 1 / v > 0'),
	'same error 22012 division by zero', 'a build that fails leaves no table');
ok($db->eventually('memory_used - memory_resident <= 8192 FROM gpujoin_devices'), 'unused tables are freed');

# Together these tables are several times the device's memory.
$cluster->limit_memory(8192);
$db->query('CREATE TABLE big AS SELECT i k, i v FROM generate_series(1, 30000) i; ANALYZE big');
is($db->query(q{
	SELECT DISTINCT (measure(format('SELECT sum(v) FROM shard(2) JOIN big USING (k) WHERE v > %s', i))).verdict
	FROM generate_series(1, 40) i}), 'same', 'unused tables make room for new ones');
is($db->query('SELECT evictions FROM gpujoin_devices'), 0, 'before any column does');

done_testing();
