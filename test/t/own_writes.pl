# A transaction sees its own writes over resident pages, and its cursors and savepoints do not.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Cluster;
use Test::More;

my ($cluster, $db) = Cluster->up;
my $query = 'SELECT count(*), sum(amount) FROM ledger';

# 200 pages of 22 rows, so that an update stays on its page and an insert starts a new one.
sub fresh_ledger
{
	$db->query(q{
		SET client_min_messages = warning;
		DROP TABLE IF EXISTS ledger;
		CREATE TABLE ledger (id int, amount int) WITH (fillfactor = 10);
		INSERT INTO ledger SELECT i, 1 FROM generate_series(1, 4400) i;
		VACUUM ledger});
	$db->call('pages', $query) eq 'same: 0 resident, 200 decoded' or die 'the ledger did not load';
	return;
}

sub after
{
	my ($sql, $resident, $decoded) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	$db->query($sql);
	return is($db->call('pages', $query), "same: $resident resident, $decoded decoded", $sql);
}

fresh_ledger();
after('BEGIN', 200, 0);
after('UPDATE ledger SET amount = 10 WHERE id = 1', 199, 1);
after('SAVEPOINT s; DELETE FROM ledger WHERE id = 100', 198, 2);
after('INSERT INTO ledger VALUES (0, 100)', 198, 3);
is($cluster->session->call('pages', $query), 'same: 198 resident, 3 decoded', 'another session sees none of it');
after('ROLLBACK TO s', 198, 3);
after('UPDATE ledger SET amount = 20 WHERE id = 1; RELEASE s', 198, 3);
after('ROLLBACK', 198, 3);

fresh_ledger();
$db->query(qq{
	BEGIN;
	SET LOCAL gpujoin.enabled = on;
	DECLARE before CURSOR FOR $query;
	UPDATE ledger SET amount = 10 WHERE id = 1;
	DECLARE between_writes CURSOR FOR $query;
	DELETE FROM ledger WHERE id = 100;
	SET LOCAL gpujoin.enabled = off});
my $base = $db->call('counters_since');
is($db->query('FETCH before'), '4400|4400', 'a cursor opened before both writes sees neither');
is($db->query('FETCH between_writes'), '4400|4409', 'a cursor opened between them sees the first');
is($db->query("SELECT pipelines, resident, streamed FROM counters_since('$base')"),
	'2|396|4', 'both ran on resident pages, but for the two that changed');
after('COMMIT', 198, 2);

# Changed pages are all-visible again, round after round, and the map's bits never look different.
fresh_ledger();
for my $round (1 .. 3)
{
	$db->query("UPDATE ledger SET amount = amount + $round WHERE id = 1; VACUUM ledger");
	is($db->call('pages', $query), 'same: 199 resident, 1 decoded', "change and VACUUM, round $round");
}

# A page that was changed at one read and all-visible at the next must not come back to life.
fresh_ledger();
after('DELETE FROM ledger WHERE id = 50', 199, 1);
after('UPDATE ledger SET amount = 5 WHERE id = 500; VACUUM ledger', 198, 2);

# A row lock moves the page's LSN and leaves it all-visible, so the page may or may not be kept.
fresh_ledger();
$db->query('SELECT FROM ledger WHERE id = 1 FOR UPDATE');
like($db->call('pages', $query), qr/^same: (200 resident, 0|199 resident, 1) decoded/, 'a row lock');

# A column that is loaded later must line up with those already there.
fresh_ledger();
$db->query('DELETE FROM ledger WHERE id IN (2, 3000); VACUUM ledger');
like($db->call('compare', 'GpuAgg', 'SELECT id, sum(amount) FROM ledger GROUP BY 1'),
	qr/^same 4398 rows/, 'a column added to a segment after its pages changed');

fresh_ledger();
after('UPDATE ledger SET amount = 2', 0, 200);

after('VACUUM ledger', 0, 200);
is($db->call('pages', $query), 'same: 200 resident, 0 decoded', 'a segment that is mostly dead is loaded again');

done_testing();
