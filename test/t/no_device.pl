# Without the preload, the extension or a device, the server is stock PostgreSQL and says why.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Cluster;
use Test::More;

my $query = 'SELECT k, count(*) FROM t JOIN t u USING (k) WHERE t.id < 50 GROUP BY 1';
my $plan = "SET gpujoin.enabled = on; EXPLAIN $query";

my $cluster = Cluster->new("shared_preload_libraries = ''");
$cluster->start;
my $db = $cluster->session;
$db->query('CREATE TABLE t AS SELECT i id, i % 10 k FROM generate_series(1, 1000) i; VACUUM ANALYZE t');
my $stock_plan = $db->query($plan);
like($db->attempt('CREATE EXTENSION gpujoin'),
	qr/ERROR: .*HINT: [^\n]*shared_preload_libraries/s, 'without the preload, the hint names the setting');
$cluster->stop;

$cluster->configure("shared_preload_libraries = 'gpujoin'");
$cluster->start;
$db = $cluster->session;
$db->query('CREATE DATABASE other');
$cluster->install('other');
$cluster->session('other')->wait_until("state = 'up' FROM gpujoin_devices");
is($db->query($plan), $stock_plan, 'a database without the extension plans as stock');
$cluster->session->query('CREATE EXTENSION gpujoin');
like($db->query($plan), qr/GpuJoin/, 'CREATE EXTENSION reaches a session that is already open');
$cluster->session->query('DROP EXTENSION gpujoin');
is($db->query($plan), $stock_plan, 'and so does DROP EXTENSION');
$cluster->install;
$cluster->stop;

$cluster->configure('gpujoin.device = cuda', 'gpujoin.cuda_device = 99');
$cluster->start;
$db = $cluster->session;
$db->wait_until("state = 'down' FROM gpujoin_devices");
isnt($db->query('SELECT problem FROM gpujoin_devices'), '', 'with no such GPU, the view names the problem');
is($db->call('compare', 'cpu', $query), 'same 10 rows', 'queries run on the CPU');
is($db->query('SELECT count(*) FROM gpujoin_resident'), 0, 'nothing is resident');
like($db->attempt(q{SELECT gpujoin_prewarm('t')}), qr/ERROR: /, 'prewarm is an error');
is($db->query($plan), $stock_plan, 'plans are stock, even when forced');
$cluster->stop;
my @lines = $cluster->server_log =~ /LOG: +gpujoin: no device: \S/g;
is(scalar @lines, 1, 'the log says so once');

done_testing();
