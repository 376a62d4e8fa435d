# Many clients take turns, can leave the queue, and leave nothing behind.
#
# GPUJOIN_TEST_QUERIES is how many queries the search for leaks runs.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Cluster;
use Test::More;

my $CLIENTS = 200;
my $CAP_KB = 32768;
my $QUERIES = $ENV{GPUJOIN_TEST_QUERIES} // 2000;

my ($cluster, $db) = Cluster->up('max_connections = 220', "gpujoin.device_memory = $CAP_KB");
$db->query(q{
	CREATE TABLE t AS SELECT i id, i % 100 k, 'name ' || i % 50 AS name FROM generate_series(1, 10000) i;
	VACUUM ANALYZE t});
my $query = 'SELECT count(*) FROM (SELECT a.name, sum(b.k) FROM t a JOIN t b USING (id) GROUP BY 1 HAVING sum(b.k) > 9000) s';
my $answer = $db->query($query);
is($db->measure($query)->{verdict}, 'same', 'the query runs on the device');

# pgbench fails if an answer is wrong, or, as fallback is off, if the device did not give it.
sub pgbench
{
	my (@options) = @_;
	my $script = "$cluster->{dir}/script";
	open my $file, '>', $script or die $!;
	print $file "$query \\gset\n\\if :count != $answer\nSELECT 1 / 0;\n\\endif\n";
	close $file or die $!;
	local $ENV{PGOPTIONS} = '-c gpujoin.enabled=on';
	return system("pgbench -n -f '$script' @options '" . $cluster->conninfo . "' >/dev/null") == 0;
}

my $base = $db->call('counters_since');
ok(pgbench("-c $CLIENTS -t 3"), "$CLIENTS clients at once get the right answer");
is($db->query("SELECT pipelines >= 3 * $CLIENTS, fallbacks FROM counters_since('$base')"), 't|0', 'from the device');
is($db->query("SELECT queue_waits > 0, memory_peak <= $CAP_KB * 1024 FROM gpujoin_stats, gpujoin_devices"),
	't|t', 'by waiting, within the cap');

# Sixteen unused buffers are kept, beside those of the sessions that are still open.
my $maps = '/proc/' . $cluster->service_pid . '/maps';
sub staging_buffers { return scalar(() = Cluster::slurp($maps) =~ /gpujoin-staging/g) }
my $deadline = time + $Session::TIMEOUT;
sleep 1 while staging_buffers() > 20 && time < $deadline;
cmp_ok(staging_buffers(), '<=', 20, 'their staging buffers are freed after they have left');

# Descriptors, and kB of private memory.
sub holdings
{
	my ($pid) = @_;
	my ($kilobytes) = Cluster::slurp("/proc/$pid/status") =~ /^RssAnon:\s+(\d+)/m;
	return (scalar(() = glob "/proc/$pid/fd/*"), $kilobytes);
}

my $worker = $cluster->session;
my %pids = (backend => $worker->query('SELECT pg_backend_pid()'), service => $cluster->service_pid);
my $repeat = "SET gpujoin.enabled = on;\n" . "$query \\g /dev/null\n" x 500;
my $device = 'SELECT memory_used FROM gpujoin_devices';
$worker->query($repeat);
$db->wait_until('memory_used - memory_resident <= 8192 FROM gpujoin_devices');
my %before = (device => $db->query($device), map { $_ => [ holdings($pids{$_}) ] } keys %pids);
$worker->query($repeat) for 1 .. $QUERIES / 500;
cmp_ok($db->query($device), '<=', $before{device}, "after $QUERIES queries, no more device memory");
for my $process (sort keys %pids)
{
	my ($descriptors, $kilobytes) = holdings($pids{$process});
	cmp_ok($descriptors, '<=', $before{$process}[0], "no more descriptors in the $process");

	# A sanitizer holds on to what is freed.
	cmp_ok($kilobytes, '<', $before{$process}[1] + 512, 'nor memory') unless $ENV{SANITIZE};
}

# The only place is taken by a query whose input waits for a lock.
$cluster->configure('gpujoin.max_running = 1');
$cluster->control('reload');
$db->wait_until("current_setting('gpujoin.max_running') = '1'");
my ($locker, $blocked) = $cluster->hold_place('t');

my ($queued, $pid) = $cluster->start_on_device('SELECT count(*) FROM t a, t b, t c WHERE a.id + b.id <> c.id * 3');
$db->query("SELECT pg_terminate_backend($pid)");
like($queued->finish, qr/FATAL:  terminating connection/, 'a query can be ended in the queue');
is($locker->query("$query; COMMIT"), $answer, 'the holder of the lock gets its turn all the same');
is($blocked->finish, 100, 'and then the other goes on');

done_testing();
