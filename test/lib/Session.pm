# One psql connection that stays open, for tests that interleave transactions.
package Session;

use strict;
use warnings;

use Carp qw(croak);
use IPC::Open3 qw(open3);
use Time::HiRes qw(sleep);

our $TIMEOUT = $ENV{PG_TEST_TIMEOUT_DEFAULT} // 180;
my $END_MARK = '== end of output ==';

sub new
{
	my ($class, $conninfo) = @_;
	my $pid = open3(my $in, my $out, undef, qw(psql -XAtq -d), $conninfo);
	return bless { pid => $pid, in => $in, out => $out }, $class;
}

# Sends statements without waiting for them.
sub start
{
	my ($self, $sql) = @_;
	$self->{sql} = $sql;
	local $SIG{PIPE} = 'IGNORE';
	print { $self->{in} } "$sql\n;\n\\echo $END_MARK\n";
	return $self;
}

# Their output, with messages and errors in it.
sub finish
{
	my ($self) = @_;
	my $output = '';
	local $SIG{ALRM} = sub { croak "timed out: $self->{sql}" };
	alarm $TIMEOUT;
	while (defined(my $line = readline $self->{out}))
	{
		last if $line eq "$END_MARK\n";
		$output .= $line;
	}
	alarm 0;
	chomp $output;
	return $output;
}

sub attempt
{
	my ($self, $sql) = @_;
	return $self->start($sql)->finish;
}

# Like attempt(), but any error or warning ends the test.
sub query
{
	my ($self, $sql) = @_;
	my $output = $self->attempt($sql);
	croak "$output\nfrom: $sql" if $output =~ /\b(?:ERROR|FATAL|WARNING|error):/;
	return $output;
}

# Calls a function of helpers.sql with strings as its arguments.
sub call
{
	my ($self, $function, @arguments) = @_;
	my $list = join ', ', map { "\$arg\$$_\$arg\$" } @arguments;
	return $self->query("SELECT $function($list)");
}

# What one run on the device added to the counters, and its verdict, as a hash.
sub measure
{
	my ($self, $query) = @_;
	my %result;
	@result{qw(pipelines fallbacks child_kernels compiles resident loaded streamed verdict)} =
	  split /\|/, $self->query("SELECT (used).*, verdict FROM measure(\$arg\$$query\$arg\$)"), 8;
	return \%result;
}

# Polls until a condition holds, and says whether it came to.
sub eventually
{
	my ($self, $condition) = @_;
	my $deadline = time + $TIMEOUT;
	until ($self->query("SELECT $condition") eq 't')
	{
		return 0 if time > $deadline;
		sleep 0.05;
	}
	return 1;
}

sub wait_until
{
	my ($self, $condition) = @_;
	$self->eventually($condition) or croak "timed out waiting until $condition";
	return;
}

# psql is not waited for: after a failure it may be stuck in a query until its server is stopped.
sub DESTROY
{
	my ($self) = @_;
	local $SIG{PIPE} = 'IGNORE';
	close $self->{in};
	return;
}

1;
