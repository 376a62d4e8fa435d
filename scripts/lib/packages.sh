# shellcheck shell=bash
# Installs the Debian or Ubuntu packages that are missing, and uses no network when none is.

# shellcheck source=scripts/lib/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

OLDEST_POSTGRES=15

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_installed() {
	[[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

# install_packages PACKAGE...
install_packages() {
	local package missing=()
	for package; do
		is_installed "$package" || missing+=("$package")
	done
	((${#missing[@]} > 0)) || return 0

	command -v apt-get >/dev/null ||
		die "cannot install ${missing[*]} without apt-get; install PostgreSQL with its server" \
			"headers and a C and C++ compiler, then set PG_CONFIG"
	say "Installing ${missing[*]}"
	as_root apt-get -qq update &&
		as_root env DEBIAN_FRONTEND=noninteractive \
			apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

# The server package would otherwise create a cluster and start it on port 5432.
install_server_without_cluster() {
	local override=/etc/postgresql-common/createcluster.d/gpujoin.conf status=0
	as_root mkdir -p "${override%/*}"
	echo 'create_main_cluster = false' | as_root tee "$override" >/dev/null
	install_packages "$1" || status=$?
	as_root rm "$override"
	return "$status"
}

# The newest server that is installed, or else the one that the distribution offers.
packaged_postgres_version() {
	local servers
	if servers=$(compgen -G '/usr/lib/postgresql/*/bin/postgres'); then
		cut -d/ -f5 <<<"$servers" | sort -n | tail -n 1
	else
		/usr/share/postgresql-common/supported-versions | sort -n | tail -n 1
	fi
}

# Exports PG_CONFIG. Whoever sets it has brought PostgreSQL and the compilers too.
require_postgres() {
	if [[ -z ${PG_CONFIG:-} ]]; then
		local version
		# g++ is needed at run time as well: the host device compiles its kernels with it.
		install_packages build-essential libipc-run-perl postgresql-common
		version=$(packaged_postgres_version)
		((version >= OLDEST_POSTGRES)) ||
			die "this system packages PostgreSQL $version, and gpujoin needs $OLDEST_POSTGRES" \
				"or later; install a newer one and set PG_CONFIG"
		is_installed "postgresql-$version" || install_server_without_cluster "postgresql-$version"
		install_packages "postgresql-server-dev-$version"
		PG_CONFIG=/usr/lib/postgresql/$version/bin/pg_config
	fi
	command -v "$PG_CONFIG" >/dev/null || die "PG_CONFIG is \"$PG_CONFIG\", which is not a program"
	PG_CONFIG=$(realpath -s "$(command -v "$PG_CONFIG")")
	export PG_CONFIG
}
