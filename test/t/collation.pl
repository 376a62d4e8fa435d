# Text is ordered, matched and grouped by its collation, not by its bytes. This is a TAP test so
# that it can be skipped on a server without ICU.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Cluster;
use Test::More;

my ($cluster, $db) = Cluster->up;
plan skip_all => 'PostgreSQL was built without ICU'
  if $db->query(q{SELECT count(*) FROM pg_collation WHERE collname = 'und-x-icu'}) == 0;

$db->query(q{
	SET client_min_messages = warning;
	SET client_encoding = utf8;
	CREATE COLLATION german (provider = icu, locale = 'de');
	CREATE COLLATION swedish (provider = icu, locale = 'sv');
	CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
	CREATE TABLE name AS SELECT i id, w raw, w COLLATE german de, w COLLATE blind folded
		FROM generate_series(1, 900) i, LATERAL (SELECT
			('{anna, Anna, ÄNNA, änna, Zoe, zoe, -bo, bo, NULL}'::text[])[1 + i % 9]) s (w);
	CREATE TABLE wanted AS SELECT w COLLATE blind folded, w COLLATE german de FROM unnest('{aNNa, Zoe, none}'::text[]) w;
	VACUUM ANALYZE name, wanted});

is($db->call('compare_conditions', 'name',
		q{raw < 'b'}, q{de < 'b'}, q{de COLLATE swedish < 'b'}, q{de COLLATE "C" < 'b'},
		q{raw COLLATE german BETWEEN 'anna' AND 'bo'}, q{de ILIKE 'Ä%'}, q{raw ILIKE 'Ä%'}, q{de ~ '^[[:upper:]]'},
		q{folded = 'anna'}, q{folded NOT IN ('ZOE', 'Bo')}),
	'same 900 rows', 'one column against constants, in each collation');

for (
	[ 'GpuAgg', 'SELECT de, count(*) FROM name GROUP BY 1', 9 ],
	[ 'GpuJoin', 'SELECT id FROM name JOIN wanted USING (de)', 100 ],
	[ 'GpuJoin', 'SELECT id, w.de FROM name n JOIN wanted w ON n.de < w.de', 1500 ],
	[ 'GpuJoin', 'SELECT id, w.de FROM name n JOIN wanted w ON n.de >= w.de COLLATE swedish', 1300 ],
	[ 'GpuJoin', 'SELECT id, w.de FROM name n JOIN wanted w ON n.folded <= w.folded', 1900 ],
	[ 'GpuScan', 'SELECT min(de), max(de), max(raw) FROM name WHERE id > 0', 1 ],
	[ 'GpuScan', 'SELECT min(id), count(*) FROM name WHERE id > 0 GROUP BY folded', 5 ],
	[ 'GpuScan', 'SELECT min(id), count(*) FROM name WHERE id > 0 GROUP BY raw COLLATE blind', 5 ],
	[ 'anywhere', 'SELECT id FROM name JOIN wanted USING (folded)', 600 ],
	[ 'anywhere', 'SELECT id FROM name n JOIN wanted w ON n.de = w.de COLLATE blind', 600 ])
{
	my ($claim, $query, $rows) = @$_;
	like($db->call('compare', $claim, $query), qr/^same $rows row/, $query);
}

# An error before PostgreSQL 18, and an answer since.
like($db->call('compare', 'anywhere', q{SELECT id FROM name WHERE folded LIKE 'an%'}),
	qr/^same /, 'LIKE in a nondeterministic collation');

# With this many values, the kernel matches patterns against the lower case that PostgreSQL has made.
$db->query(q{
	CREATE TABLE street AS SELECT i id, ('{İSTANBUL, Istanbul, ıi, ΟΔΟΣ, οδος, STRAẞE, Straße, ǅ}'::text[])[1 + i % 8] || i / 8 % 2 * i word
		FROM generate_series(1, 5000) i;
	VACUUM ANALYZE street});
for my $collation (qw(und-x-icu tr-x-icu C))
{
	is($db->call('compare_conditions', 'street',
			(map { qq{word COLLATE "$collation" ILIKE '$_'} } qw(i% _stan% ı_% %οσ% %ΟΣ% stra_e% ǆ%)),
			qq{upper(word COLLATE "$collation") LIKE '%SS%'}),
		'same 5000 rows', "ILIKE in $collation");
}

done_testing();
