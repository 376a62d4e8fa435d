# Tables, join tables and group tables that are larger than gpujoin.device_memory, without a host tier.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Cluster;
use Test::More;

my ($cluster, $db) = Cluster->up('gpujoin.host_memory = 0');
my $limit_kb = 16 * 1024;

# Sparse values cannot be narrowed: 24 bytes a row make "big" about twice the limit.
$db->query(q{
	CREATE TABLE big (a int8, b int8, c int8) WITH (fillfactor = 50);
	INSERT INTO big SELECT i * 1000000007::int8, i * -998244353::int8, i % 1000 * 4294967311
		FROM generate_series(1, 1400000) i;
	CREATE TABLE small AS SELECT i * 7000000049::int8 a, i n FROM generate_series(-1000, 1000) i;
	VACUUM ANALYZE big, small});
my $pages = $db->query(q{SELECT pg_relation_size('big') / 8192});
$cluster->limit_memory($limit_kb);

my $scan = 'SELECT count(*), sum(a), min(b), max(c) FROM big';

# What parallel loaders hold for a moment would decide in which run a segment finds room.
$db->query('SET gpujoin.max_loaders = 0');
my @runs = map { $db->measure($scan) } 1 .. 3;
$db->query('RESET gpujoin.max_loaders');
is($_->{verdict}, 'same', 'a table larger than the device streams through it') for @runs;
is($runs[2]{resident} + $runs[2]{loaded} + $runs[2]{streamed}, $pages, 'every page is counted once');
cmp_ok($runs[$_]{resident}, '>=', 2042, 'the part that fits stays from run to run') for 1, 2;
cmp_ok($runs[2]{streamed}, '>', 0, 'the rest is streamed');
is($runs[2]{resident}, $runs[1]{resident} + $runs[1]{loaded}, 'what was loaded is still there');
is($runs[2]{loaded}, 0, 'and nothing is loaded only to be evicted');

is($db->measure('SELECT n, b, c FROM big FULL JOIN small USING (a) WHERE coalesce(c, 0) = 0')->{verdict},
	'same', 'unmatched inner rows come out once, not once a batch');

# Both sides are large, so either is too large to build.
$db->query('CREATE TABLE third (LIKE big) WITH (fillfactor = 50);
	INSERT INTO third SELECT * FROM big LIMIT 450000; VACUUM ANALYZE third');
my %several_passes = (
	'inner join' => 'SELECT count(*), sum(x.b), sum(y.c) FROM third x JOIN third y ON x.a = y.a * 2',
	'full join' => 'SELECT count(*), count(x.b), count(y.c) FROM third x FULL JOIN third y ON x.a = nullif(y.a * 2, 2000000014)',
	'anti join' => 'SELECT count(*), sum(b) FROM third x WHERE NOT EXISTS (SELECT FROM third y WHERE x.a = y.a * 2)',
	'group table' => 'SELECT count(*), sum(s), max(n) FROM (SELECT a / 2000000014, sum(b) s, count(*) n FROM third GROUP BY 1 OFFSET 0) g');
for my $name (sort keys %several_passes)
{
	my $query = $several_passes{$name};
	is($db->measure($query)->{verdict}, 'same', "$name larger than the device");
	cmp_ok($db->query("SELECT max((node ->> 'Passes')::int) FROM plan_nodes(\$\$$query\$\$, 'ANALYZE')"),
		'>', 1, 'takes several passes');
}

is($db->measure('SELECT a, b FROM big ORDER BY c DESC, b LIMIT 5')->{verdict},
	'same', 'the top rows of a table larger than the device');
$db->query('SET gpujoin.fallback = on');
is($db->call('compare', 'fallback', 'SELECT sum(a) FROM (SELECT a FROM big ORDER BY c, b OFFSET 9) s'),
	'same 1 row', 'a sort that does not fit falls back');
is($db->call('compare', 'fallback', 'SELECT sum(n) FROM (SELECT rank() OVER (ORDER BY b) n FROM big) s'),
	'same 1 row', 'and so does a window');
is($db->call('compare', 'fallback', 'SELECT md5(array_agg(a ORDER BY b)::text) FROM big'),
	'same 1 row', 'and so does a list');
$db->query('SET gpujoin.fallback = off');

# PostgreSQL needs the work_mem to hash the list. Its one NULL is in one pass, and decides them all.
$db->query(q{SET work_mem = '256MB'});
is($db->measure("SELECT count(*) FROM third WHERE a NOT IN (SELECT nullif(a * 2, $_) FROM third)")->{verdict},
	'same', "NOT IN larger than the device, with $_ made NULL")
  for '5000000000', '2000000014000';
$db->query('RESET work_mem');

$db->query('CREATE TABLE lists AS SELECT ARRAY(SELECT generate_series(i, i + 999)) list FROM generate_series(1, 600) i;
	VACUUM ANALYZE lists');
my $unnested = 'SELECT count(*), sum(x::int8 * n) FROM lists, unnest(list) WITH ORDINALITY u (x, n)';
is($db->measure($unnested)->{verdict}, 'same', 'more elements of arrays than the device holds');
cmp_ok($db->query("SELECT max((node ->> 'Passes')::int) FROM plan_nodes('$unnested', 'ANALYZE')"),
	'>', 1, 'take several passes');

my @sessions = map { $cluster->session->start("SET gpujoin.enabled = on; SET gpujoin.fallback = on; $scan") } 1 .. 3;
my $wanted = $db->query($scan);
is($_->finish, $wanted, 'queries that compete for the memory are right') for @sessions;

is($db->query('SELECT memory_peak BETWEEN memory_limit / 2 AND memory_limit FROM gpujoin_devices'),
	't', 'the limit was used and never exceeded');

# A table that is in use takes the place of one that no longer is.
$db->query('CREATE TABLE newer (LIKE big) WITH (fillfactor = 50);
	INSERT INTO newer SELECT * FROM big LIMIT 300000; VACUUM newer');
my $newer = $scan =~ s/big/newer/r;
my $newer_pages = $db->query(q{SELECT pg_relation_size('newer') / 8192});
ok($db->eventually("pages('$newer') = 'same: $newer_pages resident, 0 decoded'"), 'a newer table becomes resident');
cmp_ok($db->query('SELECT evictions FROM gpujoin_devices'), '>', 0, 'by evicting the older');

# Each of its partitions nearly fills the memory for resident data.
$db->query(q{
	CREATE TABLE parted (LIKE big) PARTITION BY HASH (a);
	SELECT format('CREATE TABLE part%s PARTITION OF parted FOR VALUES WITH (MODULUS 3, REMAINDER %1$s)
		WITH (fillfactor = 50)', i) FROM generate_series(0, 2) i \gexec
	INSERT INTO parted TABLE big; VACUUM ANALYZE parted;
	SELECT gpujoin_evict(relation) FROM gpujoin_resident; SET gpujoin.max_loaders = 0});
@runs = map { $db->measure($scan =~ s/big/parted/r) } 1 .. 3;
$db->query('RESET gpujoin.max_loaders');
is($runs[2]{verdict}, 'same', 'a partitioned table larger than the device');
cmp_ok($runs[$_]{resident}, '>=', 2042, 'keeps a part too') for 1, 2;
is($runs[2]{loaded}, 0, 'and its partitions do not evict each other');

my $service = $cluster->service_pid;
$cluster->configure("gpujoin.dictionary_memory = '1MB'");
$cluster->control('reload');
$cluster->wait_for_new_service($service);
$db->query(q{
	CREATE TABLE words AS SELECT 'w' || i % 9 few, repeat('x', 100) || i many FROM generate_series(1, 20000) i;
	VACUUM ANALYZE words; SELECT gpujoin_prewarm('words', '{few}')});
like($db->attempt(q{SELECT gpujoin_prewarm('words', '{many}')}), qr/too many distinct text values/,
	'gpujoin.dictionary_memory limits dictionaries');
is($db->query(q{SELECT column_name FROM gpujoin_resident}), 'few', 'and other text columns stay');

# The values take over half of that memory, so there is no room for their lower case too.
$db->query(q{
	CREATE TABLE names AS SELECT 'Name ' || i AS name FROM generate_series(1, 12000) i;
	VACUUM ANALYZE names});
is($db->call('compare', 'GpuAgg', qq{SELECT count(*) FROM names WHERE name ILIKE 'name $_%'}), 'same 1 row',
	'ILIKE needs no second dictionary') for 1, 2;

# No number of passes splits a single key.
$cluster->limit_memory(1024);
my $one_key = 'SELECT count(*), sum(y.b) FROM big x JOIN newer y ON x.a = y.a * 0 + 1000000007';
$db->query('SET gpujoin.fallback = on');
is($db->call('compare', 'anywhere', $_), 'same 1 row', 'the smallest limit costs only speed') for $scan, $one_key;
is($db->query('SELECT memory_peak <= memory_limit FROM gpujoin_devices'), 't', 'and is not exceeded either');

done_testing();
