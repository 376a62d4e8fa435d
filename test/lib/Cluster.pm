# Throw-away servers for the TAP tests, from the programs on PATH. PostgreSQL's own test modules
# would do, but not every distribution ships them.
#
# GPUJOIN_TEST_CONFIG holds lines for every server's postgresql.conf, such as the choice of device.
package Cluster;

use strict;
use warnings;

use Carp qw(croak);
use File::Basename qw(dirname);
use File::Temp qw(tempdir);
use Session;
use Test::More ();
use Time::HiRes qw(sleep);

my $HELPERS = dirname(__FILE__) . '/helpers.sql';
my $ROOT = tempdir('tap.XXXXXX', TMPDIR => 1, CLEANUP => 1);
my @clusters;

delete @ENV{ grep { /^PG[A-Z]/ } keys %ENV };
$ENV{LC_ALL} = 'C';

# A signal must not skip the END block.
$SIG{INT} = $SIG{TERM} = sub { die "interrupted\n" };

sub slurp
{
	my ($path) = @_;
	open my $file, '<', $path or croak "$path: $!";
	local $/;
	return scalar <$file>;
}

sub run
{
	system(@_) == 0 or croak "failed: @_";
	return;
}

sub _allocate
{
	my ($class) = @_;
	my $dir = "$ROOT/" . @clusters;
	mkdir $dir or croak "$dir: $!";
	push @clusters, bless { dir => $dir, data => "$dir/data", log => "$dir/server.log" }, $class;
	return $clusters[-1];
}

# A stopped server that preloads gpujoin. Its sessions start as helpers.sql expects.
sub new
{
	my ($class, @lines) = @_;
	my $self = $class->_allocate;
	local $ENV{PGDATA} = $self->{data};
	run('initdb -N -A trust -U postgres -E UTF8 --locale=C >/dev/null');
	$self->configure(
		"listen_addresses = ''", "unix_socket_directories = '$self->{dir}'",
		'fsync = off', 'autovacuum = off', 'jit = off',
		"shared_preload_libraries = 'gpujoin'",
		$ENV{GPUJOIN_TEST_CONFIG} // '',
		'gpujoin.enabled = off', 'gpujoin.force = on', 'gpujoin.fallback = off', 'gpujoin.autoprewarm = off',
		@lines);
	return $self;
}

# A running server whose device is up, and a session on it.
sub up
{
	my ($class, @lines) = @_;
	my $self = $class->new(@lines);
	$self->start;
	$self->install;
	$self->wait_for_device;
	return ($self, $self->session);
}

# A running hot standby of this server.
sub standby
{
	my ($primary, @lines) = @_;
	my $self = ref($primary)->_allocate;

	# The backup's checkpoint recycles the current WAL file, which is a gap unless the reader has it open.
	my $session = $primary->session;
	$session->query(q{SELECT pg_logical_emit_message(true, 'flush', '')});
	$session->wait_until(q{reader_lag = 0 OR current_setting('gpujoin.debug_pause_reader')::bool FROM gpujoin_changes});
	run(qw(pg_basebackup -N -R -c fast -D), $self->{data}, '-d', $primary->conninfo);

	# A base backup leaves out the kernel cache, and the interpreter takes long to compile.
	run(qw(cp -a), $_, $self->{data}) for grep { -d } "$primary->{data}/pgsql_tmp_gpujoin";
	unlink glob "$self->{data}/pgsql_tmp_gpujoin/columns*";
	$self->configure("unix_socket_directories = '$self->{dir}'", @lines);
	$self->start;
	$self->wait_for_device;
	return $self;
}

sub configure
{
	my ($self, @lines) = @_;
	open my $file, '>>', "$self->{data}/postgresql.conf" or croak $!;
	print $file map { "$_\n" } @lines;
	close $file or croak $!;
	return;
}

sub control
{
	my ($self, @arguments) = @_;
	run(qw(pg_ctl -s -w -t), $Session::TIMEOUT, '-D', $self->{data}, '-l', $self->{log}, @arguments);
	return;
}

sub start { return $_[0]->control('start') }
sub stop { return $_[0]->control('stop', '-m', $_[1] // 'fast') }
sub server_log { return slurp($_[0]{log}) }
sub conninfo { return "host=$_[0]{dir} user=postgres dbname=" . ($_[1] // 'postgres') }
sub session { return Session->new($_[0]->conninfo($_[1])) }

sub install
{
	my ($self, $database) = @_;
	$self->session($database)->query("CREATE EXTENSION gpujoin;\n\\i '$HELPERS'");
	return;
}

sub wait_for_device
{
	my ($self) = @_;
	my $session = $self->session;
	$session->wait_until("state <> 'starting' FROM gpujoin_devices");
	my $problem = $session->query("SELECT state, problem FROM gpujoin_devices WHERE state <> 'up'");
	croak "the device is $problem" if $problem;
	return;
}

sub wait_for_log
{
	my ($self, $pattern, $offset) = @_;
	my $deadline = time + $Session::TIMEOUT;
	until (substr($self->server_log, $offset // 0) =~ $pattern)
	{
		croak "timed out waiting for $pattern in the log" if time > $deadline;
		sleep 0.05;
	}
	return;
}

sub service_pid
{
	my ($self) = @_;
	my $pid = $self->session->query(q{SELECT pid FROM gpujoin_devices WHERE state = 'up'});
	return $pid =~ /^[1-9]\d*$/ ? $pid : croak 'the service has no pid';
}

sub wait_for_new_service
{
	my ($self, $old) = @_;
	return $self->session->wait_until("state = 'up' AND pid <> $old FROM gpujoin_devices");
}

# A new session with gpujoin on, and its pid, once its query waits for the service.
sub start_on_device
{
	my ($self, $query, @statements) = @_;
	my $session = $self->session;
	my $pid = $session->query(join '; ', @statements, 'SET gpujoin.enabled = on; SELECT pg_backend_pid()');
	$session->start($query);
	$self->session->wait_until("wait_event_type = 'Extension' FROM pg_stat_activity WHERE pid = $pid");
	return ($session, $pid);
}

# Starts a query that keeps its place on the device while its input waits for a lock.  It counts the
# table's rows with k = 1.  Returns the session whose transaction holds the lock, and the query's.
sub hold_place
{
	my ($self, $table) = @_;
	my ($locker, $blocked) = ($self->session, $self->session);
	$locker->query(q{
		CREATE TABLE gate AS SELECT 1 k;
		CREATE FUNCTION through_gate() RETURNS SETOF int LANGUAGE plpgsql STABLE SET gpujoin.enabled = off
			AS 'BEGIN RETURN QUERY TABLE gate; END'});
	$locker->query('SET gpujoin.enabled = on; BEGIN; LOCK gate');
	$blocked->start("SET gpujoin.enabled = on; SELECT count(*) FROM $table JOIN through_gate() g (k) USING (k)");
	$self->session->wait_until('EXISTS (SELECT FROM pg_locks WHERE NOT granted)');
	return ($locker, $blocked);
}

# Restarts the service with this much device memory.
sub limit_memory
{
	my ($self, $kilobytes) = @_;
	$self->configure("gpujoin.device_memory = $kilobytes");
	$self->control('reload');
	$self->session->wait_until("state = 'up' AND memory_limit = $kilobytes * 1024::int8 FROM gpujoin_devices");
	return;
}

END
{
	my $status = $?;
	my $failed = $status != 0 || !Test::More->builder->is_passing;
	for my $cluster (@clusters)
	{
		system(qw(pg_ctl stop -s -m immediate -D), $cluster->{data}) if -e "$cluster->{data}/postmaster.pid";
		next unless -e $cluster->{log};
		Test::More::diag(`tail -n 25 '$cluster->{log}'`) if $failed;
		Test::More::diag($1) if $failed && $cluster->server_log =~ /^(TRAP: .*(?:\n.*){0,15})/m;

		# The answers can be right though a sanitizer around the service objects.
		if ($ENV{GPUJOIN_TEST_FINDING} && $cluster->server_log =~ /((?:$ENV{GPUJOIN_TEST_FINDING}).*(?:\n.*){0,30})/m)
		{
			Test::More::diag($1);
			$status ||= 1;
		}
	}
	$? = $status;
}

1;
