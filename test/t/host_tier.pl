# Columns that do not fit on the device stay in host memory, and queries read them from there.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Cluster;
use Test::More;

my ($cluster, $db) = Cluster->up('gpujoin.device_memory = 8MB', 'gpujoin.host_memory = 64MB');

# Hashes cannot be narrowed, so "big" takes 21 MB, in 10 extents.
$db->query(q{
	CREATE TABLE big (n int, a int8, b int8, c int8) WITH (fillfactor = 30);
	INSERT INTO big SELECT i, hashint8extended(i, 0), hashint8extended(i, 1), nullif(hashint8extended(i % 999, 2), 5)
		FROM generate_series(1, 900000) i;
	CREATE TABLE keys AS SELECT i k FROM generate_series(880000, 890000) i;
	VACUUM ANALYZE big, keys});
my $pages = $db->query(q{SELECT pg_relation_size('big') / 8192});
my $scan = 'SELECT count(*), sum(n), sum(a), min(b), max(c) FROM big';
my $all_resident = "same: $pages resident, 0 decoded";

sub copied { return $db->call('explained', 'Copied From Host', $_[0]) }

is($db->measure($scan)->{verdict}, 'same', 'a first query loads a table of several times the device');
is($db->call('pages', $scan), $all_resident, 'and the second decodes nothing');
is($db->query(q{SELECT bool_and(tier IN ('host', 'both')) FROM gpujoin_resident}), 't', 'gpujoin_resident shows the tiers');
is($db->query(q{SELECT sum(host_bytes) = (SELECT host_resident FROM gpujoin_devices) FROM gpujoin_resident}), 't', 'and their bytes');
cmp_ok(copied($scan), '>', 16 * 1024, 'EXPLAIN shows what was copied');
is($db->query('SELECT memory_peak <= memory_limit AND host_used <= host_limit FROM gpujoin_devices'), 't', 'both limits hold');

$db->query('SET gpujoin.jit = always');
is($db->call('pages', $scan), $all_resident, 'generated kernels read the host tier too');
$db->query(q{RESET gpujoin.jit; SET gpujoin.result_buffer = '64kB'});
is($db->call('pages', 'SELECT a, b, c FROM big WHERE n % 20 = 0'), $all_resident, 'rows are fetched in the midst of a wave');
$db->query('RESET gpujoin.result_buffer');
is($db->call('compare', 'GpuScan', 'SELECT count(*) FROM (SELECT a FROM big WHERE b > 0 LIMIT 5) s'), 'same 1 row', 'a run may end early');
cmp_ok(copied($_), '<', 3 * 1024, 'skipped extents are not copied')
  for "$scan WHERE n > 899000", "$scan JOIN keys ON k = n";

# Only the filter's or the join's column is copied if few rows get further, and all once many do.
for ([ always => 'WHERE n % 5000 = 7' ], [ never => 'JOIN keys ON k = n * 100 % 899993 AND k % 50 = 0' ])
{
	my ($jit, $rows) = @$_;
	my $query = "SELECT sum(a), min(b), max(c) FROM big $rows";
	$db->query("SET gpujoin.jit = $jit");
	like($db->call('pages', $query), qr/^same: /, "sparse rows, with jit = $jit");
	cmp_ok(copied($query), '<', 3 * 1024, 'are not copied');
	cmp_ok($db->call('explained', 'Read In Host', $query), '>', 12 * 1024, 'but read in place');
}
$db->query('RESET gpujoin.jit');
my $late = "$scan WHERE n % 5000 = 7 OR n > 100000";
is($db->call('pages', $late), $all_resident, 'rows that are sparse only at first');
cmp_ok(copied($late), '>', 8 * 1024, 'are copied later');

for my $query ('SELECT count(*), sum(x.b) FROM big x JOIN big y ON x.a = y.c',
	'SELECT count(*), max(s) FROM (SELECT a, sum(n) s FROM big GROUP BY 1) g')
{
	my $run = $db->measure($query);
	is("$run->{verdict}, $run->{loaded} loaded, $run->{streamed} streamed", 'same, 0 loaded, 0 streamed', 'passes do not read the heap');
	cmp_ok($run->{resident}, '>', 2 * $pages, 'though there are several');
}

$db->query('UPDATE big SET a = n WHERE n % 1000 = 0; DELETE FROM big WHERE n % 1001 = 0');
like($db->call('pages', $scan), qr/^same: \d+ resident, \d decoded/, 'the host tier stays exact under writes');
ok($db->eventually("pages_and_rows('$scan') LIKE 'same:%, 0 fetched'"), 'and is refreshed');

$db->query('SET gpujoin.fallback = on; SET gpujoin.debug_fault = call');
is(join(' ', grep { $db->query("SET gpujoin.debug_fault_call = $_; SELECT compare('anywhere', '$scan WHERE n > 500000')") ne 'same 1 row' } 1 .. 22),
	'', 'a failure of any call of the device costs only speed');
$db->query('RESET gpujoin.debug_fault; SET gpujoin.fallback = off');
ok($db->eventually('memory_used - memory_resident <= 4096 FROM gpujoin_devices'), 'and leaks no buffer');

# A dashboard reads the last extent of a table, again and again.
my $recent = "$scan WHERE n > 899000";
$db->query(q{VACUUM FULL big; CREATE TABLE other WITH (fillfactor = 20) AS SELECT a, b FROM big LIMIT 600000; ANALYZE other});
$db->call('pages', $scan);
cmp_ok(copied($recent), '>', 0, 'the end of a large table starts in the host tier');
ok($db->eventually("explained('Copied From Host', '$recent') = 0"), 'and moves to the device once it is read often');
like($db->call('pages', 'SELECT min(a), max(b) FROM other'), qr/^same/, 'another large scan');
is(copied($recent), 0, 'leaves it there');

my $service = $cluster->service_pid;
$cluster->configure('gpujoin.host_memory = 8MB');
$cluster->control('reload');
$cluster->wait_for_new_service($service);
my @runs = map { $db->measure($scan) } 1, 2;
is($_->{verdict}, 'same', 'a table larger than both tiers') for @runs;
ok($runs[1]{streamed} > 0 && copied($scan) > 0, 'is partly copied and partly streamed');

# "dense" is a single extent of 7 MB, which does not fit on the device beside the join's table.
$db->query(q{
	SELECT gpujoin_evict('big');
	CREATE TABLE dense AS SELECT hashint8extended(i, 0) a, hashint8extended(i, 1) b, hashint8extended(i, 2) c
		FROM generate_series(1, 310000) i;
	CREATE TABLE few AS SELECT a k FROM dense LIMIT 30000;
	VACUUM ANALYZE dense, few});
is($db->call('compare', 'GpuJoin', 'SELECT count(*), min(b), max(c) FROM dense LEFT JOIN few ON a = k WHERE k IS NULL OR k > 0'),
	'same 1 row', 'an extent that cannot be copied whole is streamed');

# The distinct values take 10 MB.
$db->query(q{
	CREATE TABLE remarks AS SELECT repeat(md5(i::text), 4) remark FROM generate_series(1, 80000) i;
	VACUUM ANALYZE remarks});
is($db->call('compare', 'GpuAgg', q{SELECT count(*) FROM remarks WHERE remark LIKE '%be%ef%'}),
	'same 1 row', 'a dictionary that is larger than the device is not copied to it');

$db->query('DROP TABLE big, other, keys, dense, few, remarks');
ok($db->eventually('host_used = 0 FROM gpujoin_devices'), 'host memory is given back');

$service = $cluster->service_pid;
$cluster->configure('gpujoin.host_memory = -1');
$cluster->control('reload');
$cluster->wait_for_new_service($service);
my ($total_kb) = Cluster::slurp('/proc/meminfo') =~ /^MemTotal: +(\d+)/;
is($db->query("SELECT host_limit BETWEEN 1 AND $total_kb * 256::int8 FROM gpujoin_devices"), 't', 'the default is at most a quarter of the memory');

done_testing();
