# gpujoin.explain_declined gives a notice with the reason for what stays on the CPU.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Cluster;
use Test::More;

my ($cluster, $db) = Cluster->up;

$db->query(q{
	CREATE TABLE t AS SELECT i id, i::text AS name FROM generate_series(1, 1000) i;
	VACUUM ANALYZE t;
	SET gpujoin.enabled = on});

my %reasons = (
	q{SELECT id FROM t WHERE id > 1 AND unistr(name) = 'x'} => qr/unistr/,
	'SELECT id FROM t WHERE id > 1 FOR UPDATE' => qr/lock|FOR UPDATE|row mark/i,
	'SELECT id FROM t WHERE id > random()' => qr/volatile/i,
	'DECLARE c CURSOR FOR SELECT * FROM (SELECT id FROM t WHERE id > 1 OFFSET 0) s WHERE id < 9' => qr/cursors/,
	'SELECT t FROM t WHERE id > 1' => qr/whole.row/i,
	'SELECT ' . join(', ', map { "stddev(id + $_.5)" } 1 .. 30) . ' FROM t' => qr/this many/,
	q{SELECT count(*) FROM t, unnest(parse_ident(name))} => qr/LATERAL .* parse_ident/,
	q{SELECT count(*) FROM t, generate_series(1, 9, id)} => qr/LATERAL .* generate_series/,
	q{SELECT count(x) FROM t, LATERAL (VALUES (ARRAY[id]), (ARRAY[-id])) v (x)} => qr/LATERAL scan of VALUES .* ARRAY/,
	q{SELECT * FROM t, unnest(regexp_match(name, '(.)(.)'))} => qr/LATERAL function or VALUES in their order/,
	q{SELECT bit_xor(id) FROM t} => qr/bit_xor/,
	q{SELECT array_agg(id) FROM (SELECT id FROM t ORDER BY name) s} => qr/order from its input/,
	q{SELECT array_agg(id) FROM t GROUP BY ROLLUP (name)} => qr/of grouping sets/,
	q{SELECT count(*) FROM t WHERE name::macaddr IS NULL} => qr/cast from text to macaddr/);

unlike($db->query("EXPLAIN $_"), qr/NOTICE/, "silent by default: $_") for sort keys %reasons;

$db->query('SET gpujoin.explain_declined = on');
for my $query (sort keys %reasons)
{
	my $notices = join "\n", $db->query("EXPLAIN $query") =~ /^(?:NOTICE|DETAIL): .*/mg;
	like($notices, $reasons{$query}, "gives the reason: $query");
}
unlike($db->query('EXPLAIN SELECT sum(id) FROM t WHERE id > 1'), qr/NOTICE/, 'silent when nothing is declined');

sub notices
{
	my ($query) = @_;
	return join "\n", $db->attempt("EXPLAIN $query") =~ /^(?:NOTICE|DETAIL|HINT): .*/mg;
}

$db->query(q{
	CREATE FUNCTION own(i integer) RETURNS integer LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN i; END';
	CREATE TABLE large AS SELECT i id FROM generate_series(1, 100000) i;
	ANALYZE large});
is(notices('SELECT count(*) FROM t a WHERE own(id + 1) > 5'), <<'END' =~ s/\n$//r, 'the cause comes first, with its expression');
NOTICE:  gpujoin: a condition stays on the CPU: the device does not support function own(integer)
DETAIL:  The expression is own((a.id + 1)).
HINT:  Write it as an SQL function that PostgreSQL can inline, or keep its value in a stored generated column.
NOTICE:  gpujoin: the aggregation stays on the CPU: it depends on a condition, which the device cannot run
END
is(notices('SELECT own(id), count(*) FROM t GROUP BY 1'), '', 'a way that failed is not reported if another worked');
is(notices('SELECT 1'), '', 'a statement without tables has nothing to report');

$db->query('SET gpujoin.force = off');
like(notices('SELECT count(*) FROM t JOIN t u USING (id)'),
	qr/\ANOTICE: .*aggregation.* too small.*\nDETAIL: +The same goes for the join of t and u; the scan of t.*\nHINT: .*setup_cost.*\z/,
	'parts with one reason share a notice');
is(notices('SELECT count(*) FROM large'), '', 'a large table goes to the device unforced');
like(notices('SELECT * FROM large WHERE id > 5'),
	qr/scan of large .* plan is estimated to be cheaper\nDETAIL: +The estimated costs are \d+ on the device and \d+ on the CPU/,
	'a plan that loses has both costs');

my $chain = join ', ', 'w0 AS MATERIALIZED (SELECT own(id) id FROM large WHERE own(id) > 0)',
  map { "w$_ AS MATERIALIZED (SELECT id FROM w" . ($_ - 1) . ')' } 1 .. 600;
like(notices("(COSTS OFF) WITH $chain TABLE w600"), qr/nested too deeply/, 'a plan is explained down to a limit');

for my $setting (qw(gpujoin.enabled gpujoin.enable_scan gpujoin.enable_join gpujoin.enable_agg enable_seqscan))
{
	$db->query("SET $setting = off");
	like(notices('SELECT count(*) FROM large JOIN large u USING (id)'), qr/: \Q$setting\E is off/, "$setting is named");
	$db->query("SET $setting = on");
}

$db->query('CREATE ROLE visitor; SET ROLE visitor');
is(notices('SELECT * FROM large WHERE id > 5'), '', 'estimates need the privileges that EXPLAIN needs');
$db->query('RESET ROLE; DROP EXTENSION gpujoin CASCADE');
like(notices('SELECT count(*) FROM large'), qr/does not have the extension/, 'a missing extension is named');

done_testing();
