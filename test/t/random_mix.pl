# Writers, vacuums and readers at once, on a primary and its standby. Each reader compares gpujoin
# with PostgreSQL inside one snapshot. The seed fixes each client's choices, not their timing.
#
# For a longer run: GPUJOIN_TEST_ROUNDS=20000 GPUJOIN_TEST_SEED=7.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/../lib";
use Cluster;
use Test::More;

my $rounds = $ENV{GPUJOIN_TEST_ROUNDS} // 120;
my $seed = $ENV{GPUJOIN_TEST_SEED} // 1;

my ($primary, $db) = Cluster->up('max_standby_streaming_delay = -1');

# Three segments. A STABLE function runs both queries under its caller's snapshot.
$db->query(q{
	CREATE TABLE item WITH (fillfactor = 10) AS
		SELECT i id, i % 50 k, i v, 'tag ' || i % 7 tag, ''::char(150) pad FROM generate_series(1, 18000) i;
	CREATE TABLE kind WITH (fillfactor = 10) AS SELECT i % 50 k, i w FROM generate_series(1, 150) i;
	CREATE INDEX ON item (id);
	VACUUM ANALYZE item, kind;

	CREATE FUNCTION digest(query text) RETURNS text LANGUAGE plpgsql STABLE AS $$
	DECLARE
		r record;
		total numeric := 0;
	BEGIN
		FOR r IN EXECUTE query LOOP
			total := total + hashtextextended(r::text, 0);
		END LOOP;
		RETURN total;
	END $$;
	CREATE FUNCTION device_digest(query text) RETURNS text LANGUAGE sql STABLE SET gpujoin.enabled = on
		AS 'SELECT digest(query)';
	CREATE FUNCTION agree(choice int) RETURNS void LANGUAGE plpgsql STABLE AS $$
	DECLARE
		query text := (ARRAY[
			'SELECT count(*), sum(v) FROM item',
			'SELECT tag, sum(v::int8 * w), count(*) FROM item JOIN kind USING (k) GROUP BY 1',
			'SELECT id, v, tag FROM item WHERE k = 7'])[choice];
	BEGIN
		IF device_digest(query) <> digest(query) THEN
			RAISE 'wrong answer for %', query;
		END IF;
	END $$;
	SELECT agree(generate_series(1, 3))});
my $standby = $primary->standby;

my $random_id = '\set id random(1, 18000)';
my $random_query = '\set query random(1, 3)';
my %scripts = (
	'update@6' => [ $random_id, q{UPDATE item SET v = v + 1, tag = 'tag ' || :id % 11 WHERE id = :id;} ],
	'dimension@1' => [ '\set k random(0, 49)', 'BEGIN;', 'LOCK kind IN SHARE ROW EXCLUSIVE MODE;', 'UPDATE kind SET w = w + 1 WHERE k = :k;', 'COMMIT;' ],
	'insert@2' => [ $random_id, q{INSERT INTO item VALUES (-1, :id % 50, :id, 'new', '');} ],
	'copy@1' => [q{COPY item (k, v) FROM PROGRAM 'seq -f 7,%g 5' (FORMAT csv);}],
	'delete@2' => [ $random_id, 'DELETE FROM item WHERE id = :id;' ],
	'undo@1' => [ $random_id, $random_query, 'BEGIN;', 'UPDATE item SET v = 0 WHERE id = :id;', 'SELECT agree(:query);', 'ROLLBACK;' ],
	'vacuum@4' => ['VACUUM (SKIP_LOCKED) item, kind;'],
	'evict@1' => [ '\if random(1, 4) = 1', q{SELECT gpujoin_evict('item');}, '\endif' ],
	'read@5' => [ $random_query, 'SELECT agree(:query);' ],
	'read_repeatable@2' => [ $random_query, 'BEGIN ISOLATION LEVEL REPEATABLE READ;', ('SELECT agree(:query);') x 2, 'COMMIT;' ]);

sub start_clients
{
	my ($cluster, $clients, $transactions, @names) = @_;
	my $options = '';
	for (sort @names)
	{
		my ($name, $weight) = split /@/;
		open my $file, '>', "$cluster->{dir}/$name.sql" or die $!;
		print $file map { "$_\n" } @{ $scripts{$_} };
		close $file or die $!;
		$options .= " -f '$cluster->{dir}/$name.sql\@$weight'";
	}
	my $conninfo = $cluster->conninfo;
	open my $output, '-|',
	  "PGOPTIONS='-c client_min_messages=error' pgbench -n -c $clients -t $transactions --random-seed=$seed $options '$conninfo' 2>&1"
	  or die $!;
	return $output;
}

my @runs = (
	[ primary => $primary, start_clients($primary, 4, $rounds, keys %scripts) ],
	[ standby => $standby, start_clients($standby, 2, int($rounds / 4), grep { /^read/ } keys %scripts) ]);
for (@runs)
{
	my ($name, $cluster, $output) = @$_;
	my $errors = join '', grep { /error/i } <$output>;
	ok(close($output), "every read on the $name agrees (seed $seed)") or diag $errors;
	is($cluster->session->query('SELECT pipelines > 10, fallbacks, resident > 0, streamed > 0 FROM counters_since()'),
		't|0|t|t', 'and they ran on the device, from resident and streamed pages');
}

done_testing();
