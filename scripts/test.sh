#!/bin/bash
# Builds gpujoin and runs the SQL tests, the isolation specs and the TAP tests, several at a time.
# Each gets a throw-away cluster of its own, because the tests read cluster-wide counters.
#
#	TESTS="name ..."     only these, named as their files without the suffix
#	DEVICE=cuda|host     default: cuda if there is a GPU
#	JIT=never|always|auto  gpujoin.jit, for the tests that do not set it; default: never
#	JOBS=N               tests at a time
#	CHECK_ARCH=sm_90     also compile the kernels of SQL tests and specs with NVRTC, for that GPU
#	LOAD_WIDTH=4|16      on the host device; default: 16, the code that a GPU mostly runs
#	SERVICE_WRAPPER=...  run the service under this command, such as compute-sanitizer
#	SANITIZE=...         address,undefined for extension and service, or thread for the service
#	OBJECT_CACHE=DIR     keep the host device's compiled kernels there, for the next run
#
# The output and server log of each test are left in results/.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# shellcheck source=scripts/lib/packages.sh
. scripts/lib/packages.sh
# shellcheck source=scripts/lib/cluster.sh
. scripts/lib/cluster.sh

RESULTS=$PWD/results

# Every cluster on a GPU has a CUDA context of its own, of about half a gigabyte.
MAX_DEFAULT_JOBS=10

# A sanitizer's objection, in a server's log.
export GPUJOIN_TEST_FINDING='ERROR SUMMARY: [1-9]|^=+ (Invalid|Error|Warning: Race)|Sanitizer:|runtime error:'

test_name() {
	basename "${1%.*}"
}

# Sets $files. The TAP tests take longest, so they start first.
select_tests() {
	local all=(test/t/*.pl test/sql/*.sql test/specs/*.spec) name file before
	if [[ -z ${TESTS:-} ]]; then
		files=("${all[@]}")
		return
	fi
	files=()
	for name in $TESTS; do
		before=${#files[@]}
		for file in "${all[@]}"; do
			[[ $(test_name "$file") != "$name" ]] || files+=("$file")
		done
		((${#files[@]} > before)) || die "there is no test named \"$name\""
	done
}

server_settings() {
	local wrapper=${SERVICE_WRAPPER:-}
	echo "gpujoin.device = '$DEVICE'"
	echo "gpujoin.jit = '$JIT'"
	echo "gpujoin.device_memory = '2GB'"
	[[ $DEVICE == cuda ]] || echo "gpujoin.load_width = ${LOAD_WIDTH:-16}"
	[[ -z $wrapper ]] || echo "gpujoin.device_timeout = 0"
	echo "gpujoin.service_wrapper = '${wrapper//\'/\'\'}'"
}

prepare_sanitizers() {
	# gcc's runtimes misjudge the size of a loaded kernel's thread-local storage.
	export TSAN_OPTIONS=intercept_tls_get_addr=0
	if [[ $SANITIZE == thread ]]; then
		TSAN_OPTIONS+=:suppressions=$SANDBOX/test/lib/tsan.supp
		return
	fi

	# PostgreSQL frees little before it exits, and measures its stack by the addresses of variables.
	export ASAN_OPTIONS=$TSAN_OPTIONS:detect_leaks=0:detect_stack_use_after_return=0:verify_asan_link_order=0

	# The extension can be loaded only by a program that started with their runtimes. first.so starts
	# ASan's before the constructors of other libraries, one of which would deadlock Debian's server.
	install_packages patchelf
	cc -shared -fPIC -fsanitize=address -Wl,-z,initfirst -x c -o "$SANDBOX/first.so" - <<<'int first;'
	patchelf --add-needed "$SANDBOX/first.so" --add-needed "$(realpath "$(cc -print-file-name=libasan.so)")" \
		--add-needed "$(realpath "$(cc -print-file-name=libubsan.so)")" "$PG_BINDIR/postgres"
}

# Compiles the interpreter once, into a kernel cache with which bin/initdb starts every cluster.
prepare_kernel_cache() {
	say "Compiling the interpreter"
	cluster_up seed "$GPUJOIN_TEST_CONFIG" "gpujoin.check_architecture = '${CHECK_ARCH:-}'"
	psql -Xq -v ON_ERROR_STOP=1 -o /dev/null -c 'SET gpujoin.force = on; SET gpujoin.jit = never' \
		-c 'SELECT i % 2, count(*) FROM generate_series(1, 10) i GROUP BY 1'
	cluster_stop fast
	share_kernel_cache
	rm -rf "$PGHOST"
}

# run_regress NAME DRIVER: a test of pg_regress or pg_isolation_regress.
run_regress() {
	local name=$1 driver status=0
	driver=$(dirname "$("$PG_CONFIG" --pgxs)")/../test/$2

	# An autovacuum worker's snapshot would keep a test's VACUUM from marking pages all-visible.
	cluster_up "$name" "autovacuum = off" "$GPUJOIN_TEST_CONFIG" "gpujoin.check_architecture = '${CHECK_ARCH:-}'"
	as_server_user ln -s "$SANDBOX/expected" "$PGHOST/expected"
	as_server_user timeout "$TEST_TIMEOUT" "$driver" --bindir="$PG_BINDIR" --inputdir=test \
		--outputdir="$PGHOST" --load-extension=gpujoin "$name" >"$PGHOST/driver.log" 2>&1 || status=$?
	cluster_stop fast || status=1

	cp "$CLUSTER_LOG" "$RESULTS/$name.server.log"
	[[ ! -e $PGHOST/results/$name.out ]] || cp "$PGHOST/results/$name.out" "$RESULTS"
	if ((status != 0)); then
		diff -U2 "expected/$name.out" "$RESULTS/$name.out" && cat "$PGHOST/driver.log"
	fi
	# A test can get the right answers from a service that crashed or that a sanitizer objects to.
	if grep -E -A12 "$GPUJOIN_TEST_FINDING|terminated by signal" "$CLUSTER_LOG"; then
		status=1
	fi
	rm -rf "$PGHOST"
	return "$status"
}

run_test() {
	case $1 in
	*.sql) run_regress "$(test_name "$1")" regress/pg_regress ;;
	*.spec) run_regress "$(test_name "$1")" isolation/pg_isolation_regress ;;
	*.pl) as_server_user timeout "$TEST_TIMEOUT" perl "$1" ;;
	esac
}

# Runs one test and prints a line about it. A failure is recorded as results/NAME.failed.
report_test() {
	local name log started=$SECONDS verdict=ok
	name=$(test_name "$1")
	log=$RESULTS/$name.log

	# As a job rather than a condition, so that "set -e" holds inside it.
	run_test "$1" >"$log" 2>&1 &
	if ! wait $!; then
		verdict=FAILED
		mv "$log" "$RESULTS/$name.failed"
	elif grep -q '^1\.\.0 # SKIP' "$log"; then
		verdict=skipped
	fi
	printf '%-8s%-36s%4d s\n' "$verdict" "$1" $((SECONDS - started)) | tee -a "$RESULTS/summary"
}

run_all() {
	local file running=0
	for file in "${files[@]}"; do
		if ((running == JOBS)); then
			wait -n || true
		else
			running=$((running + 1))
		fi
		report_test "$file" &
	done
	wait
}

# A test that left no line in the summary counts as failed.
summarize() {
	local log passed skipped failed
	for log in "$RESULTS"/*.failed; do
		[[ -e $log ]] || continue
		printf '\n==== %s ====\n' "$(test_name "$log")"
		grep -v '^ok ' "$log" | sed -n 1,150p || true
	done
	passed=$(grep -c '^ok' "$RESULTS/summary") || true
	skipped=$(grep -c '^skipped' "$RESULTS/summary") || true
	failed=$((${#files[@]} - passed - skipped))
	printf '\n%d passed, %d failed\n' "$passed" "$failed"
	((failed == 0))
}

: "${JIT:=never}"
[[ $JIT =~ ^(never|always|auto)$ ]] || die "JIT must be never, always or auto, not \"$JIT\""

select_tests
require_postgres
sandbox_create
stage_extension
[[ -z ${SANITIZE:-} ]] || prepare_sanitizers
choose_device
prepare_for_tests

: "${JOBS:=$(($(nproc) < MAX_DEFAULT_JOBS ? $(nproc) : MAX_DEFAULT_JOBS))}" "${TEST_TIMEOUT:=1800}"
GPUJOIN_TEST_CONFIG=$(server_settings)
export GPUJOIN_TEST_CONFIG

# The server's user may not be able to read the checkout.
cp -r README.md Makefile gpujoin*.control gpujoin*--*.sql scripts test expected docs examples src cuda "$SANDBOX"
give_to_server_user "$SANDBOX/test" "$SANDBOX/expected"
rm -rf "$RESULTS"
mkdir "$RESULTS"

[[ $JIT == always ]] || (prepare_kernel_cache)
say "Running ${#files[@]} tests on the $DEVICE device with gpujoin.jit = $JIT, $JOBS at a time"
run_all
summarize
