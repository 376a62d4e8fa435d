# Aggregation whose groups or distinct values outgrow their tables, and then gpujoin.device_memory.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Cluster;
use Test::More;

my ($cluster, $db) = Cluster->up;

# The statistics promise a few values where there will be many.
$db->query(q{
	CREATE TABLE sale (id int, shop int, token uuid, amount numeric, note text) WITH (autovacuum_enabled = off);
	INSERT INTO sale SELECT i, i % 3, md5((i % 5)::text)::uuid, 1, 'note ' || i FROM generate_series(1, 3000) i;
	ANALYZE sale;
	INSERT INTO sale SELECT i, i % 20000, md5((i % 30000)::text)::uuid, round(i / 7.0, i % 4), repeat('x', 200) || i
		FROM generate_series(3001, 60000) i;
	VACUUM sale});

my %queries = (
	'distinct values' => 'SELECT id % 50, count(DISTINCT token), count(DISTINCT amount) FROM sale GROUP BY 1',
	'groups with distinct values' => 'SELECT shop, count(DISTINCT token), sum(amount) FROM sale GROUP BY 1',
	'grouping sets' => 'SELECT shop, token, count(*), sum(amount) FROM sale GROUP BY ROLLUP (shop, token)',
	'top groups' => 'SELECT token, sum(amount) FROM sale GROUP BY 1 HAVING count(*) > 1 ORDER BY 2 DESC, 1 LIMIT 9',
	'finer groups' => 'SELECT left(md5(token::text), 2), avg(amount) FROM sale GROUP BY 1');
is($db->measure($queries{$_})->{verdict}, 'same', "$_ outgrow the estimate") for sort keys %queries;

# One kernel serves both arms, whose groups outgrow their estimates by different factors. Each
# fresh start builds the join's table again, which shows as one more run of a kernel.
$db->query(q{
	CREATE TABLE spread AS SELECT i % 10 k FROM generate_series(1, 40000) i;
	CREATE TABLE wider AS SELECT i % 50 k FROM generate_series(1, 160000) i;
	CREATE TABLE parity AS SELECT generate_series(0, 1) odd;
	ANALYZE spread, wider, parity;
	UPDATE spread SET k = (ctid::text::point)[0] * 100 + (ctid::text::point)[1];
	UPDATE wider SET k = (ctid::text::point)[0] * 300 + (ctid::text::point)[1]});
my $arms = sprintf 'SELECT max(n) FROM (%s UNION ALL %s) u',
  map { "SELECT count(*) n FROM $_ JOIN parity ON odd = k % 2 GROUP BY k" } qw(wider spread);
my @launches = map {
	my $launched = 'SELECT coalesce(sum(runs + interpreted_runs), 0) FROM gpujoin_kernels';
	my $before = $db->query($launched);
	is($db->measure($_)->{verdict}, 'same', 'groups of two arms');
	$db->query($launched) - $before;
} ($arms) x 2;
cmp_ok($launches[0], '>', $launches[1], 'the first run starts again');
is($launches[1], 8, 'and the next runs only the four stages of each arm');

$cluster->limit_memory(4096);
for my $name (sort keys %queries)
{
	my $query = $queries{$name};
	is($db->measure($query)->{verdict}, 'same', "$name larger than the device");
	cmp_ok($db->query("SELECT max((node ->> 'Passes')::int) FROM plan_nodes(\$\$$query\$\$, 'ANALYZE')"),
		'>', 1, 'take several passes');
}

$db->query('SET gpujoin.fallback = on');
is($db->call('compare', 'fallback', 'SELECT count(DISTINCT token), count(DISTINCT amount) FROM sale'),
	'same 1 row', 'without keys, no pass divides the distinct values');
is($db->call('compare', 'fallback', q{SELECT count(*) FROM sale WHERE note LIKE '%x4____'}),
	'same 1 row', 'nor a dictionary that is read as bytes');
is($db->query('SELECT memory_peak <= memory_limit FROM gpujoin_devices'), 't', 'the limit was never exceeded');

done_testing();
