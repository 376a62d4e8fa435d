# shellcheck shell=bash
# Throw-away clusters with a freshly built gpujoin. Typical use, under "set -euo pipefail":
#
#	require_postgres            # from packages.sh
#	sandbox_create
#	stage_extension
#	choose_device
#	cluster_up main "work_mem = '64MB'"
#	psql -c ...
#
# Everything lives in one temporary directory, $SANDBOX: a private copy of the PostgreSQL
# installation with gpujoin added, the data directories and their sockets. So neither an installed
# gpujoin nor a running server is touched, and the server's user need not read the checkout.
# All state is in exported variables, so a child process may source this file and carry on.

# shellcheck source=scripts/lib/build.sh
. "$(dirname "${BASH_SOURCE[0]}")/build.sh"

# PostgreSQL refuses to run as root.
UNPRIVILEGED_USER=nobody

# as_server_user COMMAND...: runs in $SANDBOX, as the user that owns the clusters.
as_server_user() {
	if ((EUID == 0)); then
		env -C "$SANDBOX" HOME="$SANDBOX" TMPDIR="$SANDBOX" USER=$UNPRIVILEGED_USER \
			setpriv --reuid $UNPRIVILEGED_USER --regid "$(id -g $UNPRIVILEGED_USER)" --init-groups "$@"
	else
		env -C "$SANDBOX" "$@"
	fi
}

# give_to_server_user PATH...: for files that were put into $SANDBOX.
give_to_server_user() {
	((EUID != 0)) || chown -hR $UNPRIVILEGED_USER: "$@"
}

# Stops every server in the sandbox, those that tests started included.
sandbox_remove() {
	local pid_file
	while IFS= read -r -d '' pid_file; do
		as_server_user pg_ctl stop -s -m immediate -D "${pid_file%/*}" || true
	done < <(find "$SANDBOX" -name postmaster.pid -print0)
	rm -rf "$SANDBOX"
}

# Makes $SANDBOX, to be removed on exit, and puts the private installation, $PG_BINDIR, on PATH.
sandbox_create() {
	# No inherited setting may lead a client to somebody's real server.
	unset PGHOST PGHOSTADDR PGPORT PGDATABASE PGUSER PGSERVICE PGOPTIONS PGDATA

	SANDBOX=$(mktemp -d -t gpujoin.XXXXXX)
	trap sandbox_remove EXIT
	trap 'exit 130' INT
	trap 'exit 143' TERM HUP
	PG_BINDIR=$SANDBOX/install$("$PG_CONFIG" --bindir)
	export SANDBOX PG_BINDIR PATH=$PG_BINDIR:$PATH
	mirror_installation "$SANDBOX/install"
	give_to_server_user "$SANDBOX"
}

# mirror_installation ROOT: links to PostgreSQL's files under ROOT, less an installed gpujoin.
mirror_installation() {
	local root=$1 bindir pkglibdir sharedir dir program
	bindir=$("$PG_CONFIG" --bindir)
	pkglibdir=$("$PG_CONFIG" --pkglibdir)
	sharedir=$("$PG_CONFIG" --sharedir)
	for dir in "$bindir" "$pkglibdir" "$sharedir"; do
		mkdir -p "$root$dir"
		cp -rsf "$dir/." "$root$dir"
	done
	find "$root$pkglibdir" "$root$sharedir" -mindepth 1 -name 'gpujoin*' -prune -exec rm -r {} +

	# These find their files relative to their real location, so they must be copies. conda's
	# builds instead hold absolute paths, followed by padding that leaves room to move them.
	for program in postgres initdb pg_ctl; do
		cp --remove-destination "$bindir/$program" "$root$bindir"
		ROOT=$root LIB=$pkglibdir SHARE=$sharedir perl -0777 -pi -e '
			my $room = length $ENV{ROOT};
			s/(\Q$ENV{LIB}\E|\Q$ENV{SHARE}\E)\0{$room}(?=\0{64})/$ENV{ROOT}$1/g
		' "$root$bindir/$program"
	done
}

# Builds gpujoin and installs it in the private installation.
stage_extension() {
	say "Building gpujoin for $("$PG_CONFIG" --version)"
	build all
	build install DESTDIR="$SANDBOX/install"
	give_to_server_user "$SANDBOX/install"
}

# Exports DEVICE, cuda or host, unless the caller has chosen. Call it after stage_extension.
choose_device() {
	local service
	service=$SANDBOX/install$("$PG_CONFIG" --pkglibdir)/gpujoin-service
	if [[ -n ${DEVICE:-} ]]; then
		[[ $DEVICE == cuda || $DEVICE == host ]] || die "DEVICE must be cuda or host, not \"$DEVICE\""
	elif [[ $(nvidia-smi --list-gpus 2>/dev/null) != GPU* ]]; then
		say "No NVIDIA GPU found: using the host device, which runs the same kernels on the CPU"
		DEVICE=host
	elif ! grep -qF libcuda.so "$service"; then
		say "Built without a CUDA toolkit: using the host device, which runs the same kernels on the CPU"
		DEVICE=host
	else
		DEVICE=cuda
	fi
	export DEVICE
}

# use_quick_programs PROGRAM...: puts these of bin/ on PATH, ahead of the real ones.
use_quick_programs() {
	mkdir -p "$SANDBOX/quick"
	env -C "$SOURCE_DIR/scripts/lib/bin" cp "$@" "$SANDBOX/quick"
	export PATH=$SANDBOX/quick:$PATH
}

# Makes bin/initdb start every later cluster with this one's kernel cache.
share_kernel_cache() {
	cp -a "$PGDATA/pgsql_tmp_gpujoin" "$SANDBOX"
}

# Makes starts and compiles cheap: CUDA's usual number of work queues, and the programs in bin/.
prepare_for_tests() {
	export CUDA_DEVICE_MAX_CONNECTIONS=8
	export OBJECT_CACHE=${OBJECT_CACHE:-$SANDBOX/objects}
	use_quick_programs c++ initdb
	mkdir -p "$OBJECT_CACHE"
	give_to_server_user "$OBJECT_CACHE"
}

# cluster_use NAME: points the clients and the functions below at that cluster.
cluster_use() {
	export PGHOST=$SANDBOX/$1 PGDATA=$SANDBOX/$1/data PGPORT=5432 PGUSER=postgres PGDATABASE=postgres
	export CLUSTER_LOG=$SANDBOX/$1/server.log
}

# cluster_create NAME [LINE...]: a stock cluster with the lines added to its postgresql.conf.
cluster_create() {
	cluster_use "$1"
	shift
	as_server_user mkdir -m 700 "$PGHOST"
	as_server_user initdb --no-sync --auth=trust --username="$PGUSER" --encoding=UTF8 --locale=C \
		--no-instructions >/dev/null
	printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '$PGHOST'" "fsync = off" "$@" \
		>>"$PGDATA/postgresql.conf"
}

cluster_start() {
	if ! as_server_user pg_ctl start -s -w -l "$CLUSTER_LOG"; then
		tail -n 20 "$CLUSTER_LOG" >&2
		die "the server did not start"
	fi
}

# cluster_stop [MODE]
cluster_stop() {
	as_server_user pg_ctl stop -s -w -t 600 -m "${1:-fast}"
}

cluster_remove() {
	cluster_stop immediate
	rm -rf "$PGHOST"
}

cluster_query() {
	psql -XAtq -v ON_ERROR_STOP=1 -c "$1"
}

# cluster_psql NAME PSQL_ARGUMENT...: for output that people read.
cluster_psql() {
	cluster_use "$1"
	psql -Xq -v ON_ERROR_STOP=1 -P pager=off "${@:2}"
}

wait_for_device() {
	local deadline=$((SECONDS + 60)) state
	while state=$(cluster_query 'SELECT state FROM gpujoin_devices') && [[ $state != up ]]; do
		[[ $state != down ]] ||
			die "the $DEVICE device is down: $(cluster_query 'SELECT problem FROM gpujoin_devices')"
		((SECONDS < deadline)) || die "the $DEVICE device is still \"$state\" after a minute"
		sleep 0.1
	done
	[[ $state == up ]]
}

# cluster_up NAME [LINE...]: a running cluster whose database "postgres" has gpujoin, on $DEVICE.
cluster_up() {
	cluster_create "$1" "shared_preload_libraries = 'gpujoin'" "gpujoin.device = '$DEVICE'" "${@:2}"
	cluster_start
	cluster_query 'CREATE EXTENSION gpujoin'
	wait_for_device
}
