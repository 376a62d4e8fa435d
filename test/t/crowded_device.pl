# Times that are taken beside another query decide neither launch sizes nor the device's speed.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Cluster;
use Test::More;

my ($cluster, $db) = Cluster->up('gpujoin.jit = always');
$db->query('CREATE TABLE t AS SELECT i k FROM generate_series(1, 10000) i; VACUUM ANALYZE t');

# Long enough to be timed on either device.
my $rows = $db->query('SHOW gpujoin.device') eq 'cuda' ? 300_000_000 : 10_000_000;
my $long = "SELECT count(*) FROM generate_series(1, $rows) i WHERE i % 7 = 0";

# Returns how many launch sizes eight runs have used, and how many of them have measured the device.
sub observe
{
	my (%sizes, $measured);
	$db->query('SET client_min_messages = debug1');
	for (1 .. 8)
	{
		my $output = $db->query(qq{SELECT node ->> 'Threads per Block', node ->> 'Blocks per SM'
			FROM plan_nodes(\$\$$long\$\$, 'ANALYZE') WHERE node ? 'Kernel'});
		$output =~ /^(\d+\|\d+)$/m or die "the device did not run: $output";
		$sizes{$1}++;
		$measured += $output =~ /an operation on the device takes/;
	}
	$db->query('RESET client_min_messages');
	return (scalar keys %sizes, $measured);
}

my ($locker, $other) = $cluster->hold_place('t');
my ($sizes, $measured) = observe();
is($sizes, 1, 'beside another query, a kernel keeps its size');
is($measured, 0, 'and its time is not taken for the speed of the device');

$locker->query('COMMIT');
is($other->finish, 1, 'the other query ends');
($sizes, $measured) = observe();
cmp_ok($sizes, '>', 1, 'alone, the kernel tries other sizes');
is($measured, 8, 'and measures the device');

done_testing();
