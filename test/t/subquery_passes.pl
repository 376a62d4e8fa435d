# Subqueries in expressions whose tables are larger than gpujoin.device_memory.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Cluster;
use Test::More;

my ($cluster, $db) = Cluster->up;

# Some sales have no lines, some have no key, and some shops have no sales.
$db->query(q{
	CREATE TABLE sale AS SELECT nullif(i, i / 1000 * 1000) id, 'S' || i % 50 code, i % 40 shop, i % 23 total
		FROM generate_series(1, 50000) i;
	CREATE TABLE line AS SELECT nullif(i % 45000, 7) sale, nullif('S' || i % 100, 'S9') code, i % 11 qty
		FROM generate_series(1, 90000) i;
	CREATE TABLE shop AS SELECT i id, i % 3 region FROM generate_series(10, 60) i;
	CREATE INDEX ON line (sale);
	VACUUM ANALYZE});
$cluster->limit_memory(4096);

my $sum = '(SELECT sum(qty) FROM line l WHERE l.sale = s.id)';
my $count = '(SELECT count(*) FROM line l WHERE l.sale = s.id)';
my $large = "(SELECT * FROM sale s WHERE total > $sum) s";
my %queries = (
	'a condition' => "SELECT count(*), sum(id) FROM sale s WHERE total > $sum",
	'rows' => "SELECT id, code FROM sale s WHERE total = 22 + $sum",
	'an empty group' => "SELECT count(*), count(id) FROM sale s WHERE $count = 0",
	'a subquery that not all rows reach' => "SELECT count(*), sum(id) FROM sale s WHERE shop = 3 OR total > $sum",
	'a divisor' => "SELECT sum(total / $count) FROM sale s WHERE id BETWEEN 8 AND 44999",
	"an aggregate's operand" => "SELECT shop, count(*), sum($sum) FROM sale s GROUP BY 1",
	'two keys, one of them text' =>
	  'SELECT count(*) FROM sale s WHERE total > (SELECT max(qty) FROM line l WHERE l.sale = s.id AND l.code = s.code)',
	'two subqueries' => "SELECT count(*), sum(id) FROM sale s WHERE total > $sum OR total = $count",
	'HAVING' => "SELECT count(*) FROM (SELECT id FROM sale s GROUP BY id HAVING max(total) > $sum) g",
	'LATERAL' => 'SELECT count(*), sum(n), count(q) FROM sale s,'
	  . ' LATERAL (SELECT count(*) n, min(qty) q FROM line l WHERE l.sale = s.id) l',
	'a left join above' => "SELECT region, count(*) FROM $large LEFT JOIN shop p ON p.id = shop GROUP BY 1",
	'a right join above' =>
	  "SELECT p.id, count(*), count(shop) FROM $large RIGHT JOIN shop p ON p.id = shop GROUP BY 1",
	'a full join above' => "SELECT p.id, shop, count(*) FROM $large FULL JOIN shop p ON p.id = shop GROUP BY 1, 2",
	'a semi join above' => "SELECT * FROM shop WHERE id IN (SELECT shop FROM $large)",
	'an anti join above' => "SELECT * FROM shop p WHERE NOT EXISTS (SELECT FROM $large WHERE shop = p.id)",
	'a full join below' =>
	  "SELECT p.id, count(*), sum($count) FROM sale s FULL JOIN shop p ON p.id = shop GROUP BY 1",
	'NOT IN below a right join' => 'SELECT p.id, count(*), count(shop) FROM shop p LEFT JOIN sale s ON p.id = shop'
	  . ' AND s.id NOT IN (SELECT sale * 2 + qty FROM line WHERE sale > 0) GROUP BY 1');

for my $name (sort keys %queries)
{
	my $query = $queries{$name};
	is($db->measure($query)->{verdict}, 'same', $name);
	cmp_ok($db->query("SELECT max((node ->> 'Passes')::int) FROM plan_nodes(\$\$$query\$\$, 'ANALYZE')"),
		'>', 1, 'takes several passes');
}

$db->query('SET gpujoin.jit = always');
is($db->measure($queries{'a full join above'})->{verdict}, 'same', 'a compiled kernel does the same');
$db->query('RESET gpujoin.jit');

$db->query('SET gpujoin.fallback = on');
is( $db->call(
		'compare', 'fallback',
		'SELECT count(*) FROM sale s WHERE id < 30 AND total > (SELECT sum(qty) FROM line l WHERE l.sale = s.id / s.shop)'),
	'same 1 row',
	'a key that may fail allows no passes');

$db->query('SET gpujoin.force = off');
for my $query (
	'SELECT count(*) FROM sale s WHERE total > (SELECT sum(qty) FROM line l WHERE l.sale = s.id + 1)',
	"SELECT count(region) FROM sale s LEFT JOIN shop p ON p.id = shop AND region < $sum")
{
	is($db->call('compare', 'cpu', $query), 'same 1 row', 'a table that is too large and cannot be split is not planned');
}

done_testing();
