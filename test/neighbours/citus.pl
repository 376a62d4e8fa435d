# gpujoin beside Citus, which insists on being loaded first. One server is both coordinator and worker.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Cluster;
use Test::More;

my $cluster = Cluster->new("shared_preload_libraries = 'citus, gpujoin'", 'max_prepared_transactions = 200',
	"citus.node_conninfo = 'sslmode=disable'", 'citus.enable_statistics_collection = off', 'citus.shard_count = 2',
	'client_min_messages = error');

# Citus reaches its own server through the Unix socket, and not through "localhost".
$cluster->configure("citus.local_hostname = '$cluster->{dir}'");
$cluster->start;
$cluster->install;
$cluster->wait_for_device;

my $db = $cluster->session;
$db->query(qq{
	CREATE EXTENSION citus;
	SELECT citus_set_coordinator_host('$cluster->{dir}', 5432);
	SELECT citus_set_node_property('$cluster->{dir}', 5432, 'shouldhaveshards', true);
	CREATE TABLE spread AS SELECT i id, i % 10 k, i % 97 v FROM generate_series(1, 500000) i;
	CREATE TABLE ordinary AS TABLE spread;
	CREATE TABLE dim AS SELECT i k, 'name ' || i % 3 AS name FROM generate_series(0, 9) i;
	VACUUM ANALYZE;
	SELECT create_distributed_table('spread', 'id'), create_reference_table('dim');
	DELETE FROM spread WHERE v = 1;
	VACUUM ANALYZE spread});

my @queries = (
	'SELECT count(*) FROM spread',
	'SELECT k, sum(v) FROM spread GROUP BY 1',
	'SELECT id FROM spread WHERE v = 7 AND k = 3',
	'SELECT v FROM spread WHERE id = 77',
	'SELECT id FROM spread ORDER BY v, id LIMIT 5',
	'SELECT name, count(*) FROM spread JOIN dim USING (k) GROUP BY 1',
	'SELECT count(*) FROM spread a JOIN spread b USING (id) WHERE a.v < 9',
	'SELECT count(*) FROM spread WHERE v IN (SELECT max(v) FROM spread GROUP BY k)',
	'SELECT count(*) FROM spread s JOIN ordinary o USING (id) WHERE o.v = 3',
	'SELECT name, count(*) FROM ordinary JOIN dim USING (k) GROUP BY 1');

# Citus's own sessions take the server's settings, which keep gpujoin off for now.
my %wanted = map { $_ => $db->query("SELECT * FROM ($_) q ORDER BY q") } @queries;
for my $force (qw(off on))
{
	$db->query("SET gpujoin.force = $force");
	like($db->call('compare', 'anywhere', $_), qr/^same \d+ rows?$/, "coordinator, force $force: $_") for @queries;
}
is($db->call('compare', 'GpuAgg', 'SELECT k, sum(v) FROM ordinary GROUP BY 1'), 'same 10 rows',
	'an ordinary table is grouped on the device');
like($db->attempt(q{BEGIN; SET LOCAL gpujoin.enabled = on; SET LOCAL gpujoin.explain_declined = on;
		SET LOCAL gpujoin.force = off; SET LOCAL client_min_messages = notice;
		SELECT k, sum(v) FROM spread GROUP BY 1 ORDER BY 2, 1 LIMIT 1; COMMIT}),
	qr/the sort stays on the CPU: it only merges the results of Citus's tasks/, "the coordinator's part is declined with a reason");

for my $force (qw(off on))
{
	$cluster->stop;
	$cluster->configure('gpujoin.enabled = on', "gpujoin.force = $force");
	$cluster->start;
	$cluster->wait_for_device;
	$db = $cluster->session;
	my $base = $db->call('counters_since');
	is($db->query("SELECT * FROM ($_) q ORDER BY q"), $wanted{$_}, "shards too, force $force: $_") for @queries;
	is($db->query("SELECT pipelines > 0, fallbacks FROM counters_since('$base')"), 't|0', 'which ran on the device');
}

done_testing();
