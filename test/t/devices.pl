# Cards and drivers that lack something, or hang, cost speed only. The service's cuda device runs
# against lib/mock_driver.c, on any machine.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Cluster;
use Test::More;
use Time::HiRes qw(sleep);

my $root = "$FindBin::Bin/../..";
my $cluster = Cluster->new('gpujoin.device = cuda', 'gpujoin.device_memory = 0', 'gpujoin.jit = always');
my $mock = $cluster->{dir};
my $db;

sub write_file
{
	my ($name, $text) = @_;
	open my $file, '>', "$mock/$name" or die $!;
	print $file $text // '';
	close $file or die $!;
	return;
}

# How often functions were called since the last time that this was asked.
sub calls
{
	my %count;
	rename "$mock/calls", "$mock/counted" or return {};
	$count{$_}++ for split /\n/, Cluster::slurp("$mock/counted");
	return \%count;
}

# Any change of these settings restarts the service.
sub restart_service
{
	my (@lines) = @_;
	my $service = $cluster->service_pid;
	$cluster->configure(@lines);
	$cluster->control('reload');
	$cluster->wait_for_new_service($service);
	return;
}

# A preloaded library is found by its name, ahead of the real one.
Cluster::run(
	qw(cc -shared -fPIC -pthread -D_GNU_SOURCE -fvisibility=hidden), '-Wl,-soname,libcuda.so.1',
	"-I$root/src", "-I$root/cuda", '-o', "$mock/libcuda.so.1", "$root/test/lib/mock_driver.c",
	map { "$root/src/service/$_.c" } qw(base/base base/host_limits device/device_host device/host_compiler));
my @others = map { ("libnvrtc.so.$_", "libnvJitLink.so.$_") } 12, 13;
Cluster::run(qw(cc -shared -o), "$mock/$_", "-Wl,-soname,$_,--no-as-needed", "$mock/libcuda.so.1") for @others;
my $libraries = join ':', map { "$mock/$_" } 'libcuda.so.1', @others;

# Threads get 2 MB of stack by default, as under "ulimit -s unlimited". The mock compiler needs more.
write_file('wrapper', qq{ulimit -S -s 2048\nMOCK_DIRECTORY='$mock' LD_PRELOAD='$libraries' exec "\$@"\n});
$cluster->configure("gpujoin.service_wrapper = 'sh $mock/wrapper'");
$cluster->start;
$cluster->install;
$db = $cluster->session;
$db->wait_until("state <> 'starting' FROM gpujoin_devices");
plan skip_all => 'built without the CUDA toolkit' if $db->query('SELECT problem FROM gpujoin_devices') =~ /without the CUDA/;

$db->query(q{
	CREATE TABLE t AS SELECT i id, i % 4 k FROM generate_series(1, 1000) i;
	CREATE TABLE endless AS SELECT i FROM generate_series(1, 30000) i;
	VACUUM ANALYZE});
my $scan = 'SELECT sum(id) FROM t';
my $join = 'SELECT count(*), sum(a.id * b.id) FROM t a JOIN t b USING (k)';

is($db->query('SELECT name, memory_limit >> 20 FROM gpujoin_devices'),
	'Mock|80', 'the default cap is 80% of the 100 MB that other processes have left');
is($db->measure($scan)->{verdict}, 'same', 'a kernel compiles, though the limit on stacks is low');
cmp_ok($db->measure($join)->{child_kernels}, '>', 0, 'a join launches child kernels');
calls();
$db->measure($scan);
is(calls()->{cuLaunchKernel}, 1, 'a short scan is one launch');
$db->query("SELECT gpujoin_evict('t')");
is(calls()->{cuMemPoolTrimTo}, 1, 'gpujoin_evict gives the memory back to the system');

write_file("refuse-$_") for qw(cuMemPoolCreate cuMemHostRegister_v2 children);
restart_service('gpujoin.max_compilers = 1');
is_deeply([@{ $db->measure($join) }{qw(verdict child_kernels)}], ['same', 0], 'without pools, pinning and child kernels');
cmp_ok(calls()->{cuMemFree_v2}, '>', 0, 'memory comes straight from the driver');
is($db->measure($join)->{verdict}, 'same', 'and again');
is(calls()->{nvrtcCompileProgram}, undef, 'without another compile');
like($db->query(q{SELECT state, detail FROM gpujoin_check() WHERE precondition = 'kernel'}),
	qr/^ok\|.*without child kernels/, 'gpujoin_check says so');
like($cluster->server_log, $_, 'and so does the log')
  for qr/could not create a memory pool/, qr/could not pin/, qr/without child kernels: could not load/;

# Four extents of 350 kB. Two are loaded to the device, and must leave it for the buffers of the waves.
$db->query('CREATE TABLE large WITH (fillfactor = 10) AS SELECT hashint8extended(i, 0) h FROM generate_series(1, 179000) i');
for my $case (['1MB', 'without pools and pinning'], ['1032kB', 'with them'])
{
	restart_service("gpujoin.device_memory = $case->[0]");
	is($db->call('compare', 'GpuAgg', 'SELECT sum(h) FROM large'), 'same 1 row', "the host tier works $case->[1]");
	calls();
	cmp_ok($db->call('explained', 'Copied From Host', 'SELECT sum(h) FROM large'), '>', 1300, 'all extents are copied');
	is(calls()->{cuStreamCreate}, 2, 'on two lanes');
	unlink glob "$mock/refuse-*";
}
write_file('refuse-cuStreamCreate');
is($db->call('compare', 'GpuAgg', 'SELECT sum(h) FROM large'), 'same 1 row', 'without the means to copy');
cmp_ok($db->call('explained', 'Read In Host', 'SELECT sum(h) FROM large'), '>', 1300, 'kernels read the host tier in place');
unlink glob "$mock/refuse-*";
like($cluster->session->attempt('SET gpujoin.enabled = on; SELECT sum(1 / (h % 1000)) FROM large'),
	qr/may raise an error|division by zero/, 'a run ends while a wave is on its way');
$db->query('DROP TABLE large');
ok($db->eventually('host_used = 0 FROM gpujoin_devices'), 'the host tier is unpinned and given back');
restart_service('gpujoin.device_memory = 0');

# The only compiler is taken for good by a query that is then cancelled.
write_file('hang-nvrtcCompileProgram');
my ($session, $backend) = $cluster->start_on_device('SELECT min(id) FROM t');
sleep 0.05 while -e "$mock/hang-nvrtcCompileProgram";
$db->query("SELECT pg_cancel_backend($backend)");
like($session->finish, qr/canceling statement/, 'a query is cancelled during its compile');
is($db->measure('SELECT max(id) FROM t')->{verdict}, 'same', 'and the next does not wait for that');

# One row alone has 900 million combinations, so no division into launches helps.
my $endless = 'SET gpujoin.enabled = on; SELECT count(*) FROM endless a, endless b, endless c WHERE a.i + b.i <> c.i * 3';
write_file('display');
restart_service("gpujoin.device_timeout = '1h'");
my $service = $cluster->service_pid;
like($cluster->session->attempt($endless), qr/a kernel ran for too long/, 'a card with a display stops a long kernel');
is($cluster->service_pid, $service, 'before its watchdog would end the service');
unlink "$mock/display";

restart_service("gpujoin.device_timeout = '3s'", 'gpujoin.fallback = on');
for my $function (qw(cuLaunchKernel cuStreamSynchronize))
{
	$service = $cluster->service_pid;
	write_file("hang-$function");
	is($cluster->session->query("SET gpujoin.enabled = on; $scan"), 500500, "a query is answered though $function hangs");
	$cluster->wait_for_new_service($service);
	is($db->measure($scan)->{verdict}, 'same', 'and a new service takes over');
}
like($cluster->server_log, qr/did not return from "launch".*did not return from "wait"/s, 'the log names the calls');

done_testing();
