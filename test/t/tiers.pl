# Under gpujoin.jit = auto a new shape is interpreted, and compiled only once that pays.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Cluster;
use Test::More;

my ($cluster, $db) = Cluster->up('gpujoin.jit = auto');

sub tier
{
	my ($query) = @_;
	return $db->query("SELECT node ->> 'Tier' FROM plan_nodes(\$q\$$query\$q\$, 'ANALYZE') WHERE node ? 'Tier'");
}

sub becomes_compiled
{
	my ($query) = @_;
	return $db->eventually("node ->> 'Tier' = 'compiled' FROM plan_nodes(\$q\$$query\$q\$, 'ANALYZE') WHERE node ? 'Tier'");
}

sub with_jit
{
	my ($mode, $action) = @_;
	$db->query("SET gpujoin.jit = $mode");
	my $result = $action->();
	$db->query('RESET gpujoin.jit');
	return $result;
}

$db->query(q{
	CREATE TABLE t AS SELECT i id, i % 4 k FROM generate_series(1, 1000) i;
	CREATE TABLE typed AS
	SELECT 'text ' || i AS text, ('text ' || i)::char(9) bpchar, true bool, 2::int2 int2, 2 int4, 2::int8 int8, 2::oid oid,
		2::float4 float4, 2::float8 float8, 2.5 AS numeric, date '2001-02-03' date, time '04:05' AS time,
		timestamp '2001-02-03' AS timestamp, timestamptz '2001-02-03' timestamptz, interval '1 day' AS interval,
		md5('')::uuid uuid
	FROM generate_series(1, 2100) i;
	VACUUM ANALYZE});

# A row of the table of operations that lists the wrong operands would quietly be compiled.
is( with_jit('never', sub { $db->query(q{
	WITH call AS MATERIALIZED (
		SELECT function, format(CASE prorettype WHEN 'text'::regtype THEN 'length(%s)' ELSE '%s' END, format('pg_catalog.%I(%s)', proname, (
			SELECT string_agg(CASE
				WHEN typname = 'name' THEN 'current_user'
				WHEN typname <> 'text' OR way = 'bytes' OR proname ~ '^(text|name)' THEN quote_ident(typname)
				WHEN n > 1 OR proname = 'timezone' THEN $$'Asia/Tokyo'$$
				WHEN 'time'::regtype = ANY (proargtypes) THEN $$'hour'$$ ELSE $$'year'$$ END, ', ' ORDER BY n)
			FROM unnest(proargtypes) WITH ORDINALITY a (type, n) JOIN pg_type t ON t.oid = type))) sql
		FROM gpujoin_functions JOIN pg_proc p ON p.oid = function
		WHERE way IN ('kernel', 'bytes') AND proname !~ '^enum')
	SELECT count(*) > 300, string_agg(function::text, ' ') FILTER (WHERE node ->> 'Tier' IS DISTINCT FROM 'interpreted')
	FROM call LEFT JOIN plan_nodes(format('SELECT count(%s) FROM typed', sql), 'ANALYZE') ON kind = 'GpuAgg'}) }),
	't|', 'every function can be interpreted');
is($db->query('SELECT compiles FROM gpujoin_stats'), 0, 'and "never" compiles nothing');

my $query = 'SELECT k, sum(id) FROM t GROUP BY k';
my $name = $db->query("SELECT node ->> 'Kernel' FROM plan_nodes('$query', 'ANALYZE') WHERE node ->> 'Tier' = 'interpreted'");
my $kernel = "FROM gpujoin_kernels WHERE kernel = '$name'";
like($name, qr/^\w+$/, 'a new shape is interpreted');
is($db->query("SELECT tier, interpreted_runs, interpreted_time > 0, runs, threads_per_block IS NULL $kernel"),
	'interpreted|1|t|0|t', 'as the view shows');

my $repeated = 'SELECT min(id) FROM t';
ok(becomes_compiled($repeated), 'a shape that is repeated gets compiled');
is($db->measure($repeated)->{verdict}, 'same', 'and gives the same answer');
is($db->query("SELECT tier $kernel"), 'interpreted', 'while the one that ran once does not');
is(with_jit('never', sub { tier($repeated) }), 'interpreted', '"never" passes over a compiled kernel');
is(with_jit('always', sub { tier($query) }), 'compiled', '"always" waits for the compiler');
is(tier($query), 'compiled', 'whose kernel then serves "auto"');

my %large = (
	'more totals than a thread holds' => join(', ', 'count(DISTINCT k)', map { "sum(id::int8 - 50 * $_)" } 1 .. 17),
	'a long sum of integers' => 'max(' . join(' - ', map { "id * $_" } 1 .. 60) . ')',
	'a long sum of numerics' => 'max(' . join(' - ', map { "id * $_.5" } 1 .. 30) . ')');
for my $what (sort keys %large)
{
	my $sql = "SELECT $large{$what} FROM t";
	is(with_jit('never', sub { tier($sql) . ' ' . $db->measure($sql)->{verdict} }), 'interpreted same', $what);
}

# Each level holds a numeric in the interpreter's slots.
my $deep = 'SELECT max(' . 'id::numeric - (' x 15 . 'k' . ')' x 15 . ') FROM t';
is(with_jit('never', sub { tier($deep) . ' ' . $db->measure($deep)->{verdict} }),
	'compiled same', 'what the interpreter cannot run is compiled');

my $join = 'SELECT count(*), sum(a.id * b.id) FROM t a LEFT JOIN t b ON a.k = b.k AND a.id > b.id + 500';
with_jit('always', sub { $db->query("SET gpujoin.fanout_threshold = -1; SELECT rows_of('$join', true); RESET gpujoin.fanout_threshold") });
is(tier($join), 'mixed', 'a compiled kernel has its new child kernels interpreted');
is($db->measure($join)->{verdict}, 'same', 'on the same queue');
ok(becomes_compiled($join), 'until they are compiled too');

# Each try is a new shape and is longer, until one outlasts its compile. ORDER BY would add a stage that they all share.
my $both = 'SELECT count(*) FROM gpujoin_kernels WHERE runs > 0 AND interpreted_runs > 0';
my $before = $db->query($both);
my @wrong;
for (my ($rows, $terms) = (8_000_000, ''); $db->query($both) == $before && $rows < 1e12; $rows *= 4, $terms .= ' + 0')
{
	my $half = $rows / 2;
	my $answer = $db->query("SET gpujoin.enabled = on;
		SELECT i % 2, count(*), max(i$terms) FROM generate_series(1::int8, $rows) i GROUP BY 1; RESET gpujoin.enabled");
	push @wrong, $answer if join(' ', sort split /\n/, $answer) ne "0|$half|$rows 1|$half|" . ($rows - 1);
}
is($db->query($both), $before + 1, 'a long query switches over between launches');
is_deeply(\@wrong, [], 'into the same groups');

$db->query('SET gpujoin.debug_fault = compile');
$db->eventually("count(rows_of) = 4 AND pg_read_file('$cluster->{log}') ~ 'a kernel will stay interpreted' FROM rows_of('$query', true)");
like($cluster->server_log, qr/a kernel will stay interpreted: could not compile/, 'a compile that fails');
is($db->measure($query)->{verdict}, 'same', 'leaves the shape interpreted') for 1 .. 3;
is(scalar(() = $cluster->server_log =~ /will stay interpreted: /g), 1, 'and is not tried again at once');
$db->query('RESET gpujoin.debug_fault');

$cluster->control('restart');
$cluster->wait_for_device;
$db = $cluster->session;
is(tier($repeated), 'compiled', 'after a restart, a kernel comes from the cache on disk');
is(tier('SELECT max(id) FROM t'), 'interpreted', 'and the interpreter is ready with the device');

done_testing();
