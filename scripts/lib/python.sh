# shellcheck shell=bash
# Runs a module of bench/ in a sandbox with a freshly built gpujoin.

# shellcheck source=scripts/lib/packages.sh
. "$(dirname "${BASH_SOURCE[0]}")/packages.sh"
# shellcheck source=scripts/lib/cluster.sh
. "$(dirname "${BASH_SOURCE[0]}")/cluster.sh"

# run_python MODULE [ARGUMENT...]
run_python() {
	command -v python3 >/dev/null || install_packages python3
	PYTHONPATH=$SOURCE_DIR python3 -B -m "$@"
}

# run_python_in_sandbox MODULE [COMMAND...]: the commands put more into the sandbox first.
run_python_in_sandbox() {
	local command
	require_postgres
	sandbox_create
	for command in "${@:2}"; do
		"$command"
	done
	stage_extension
	choose_device
	use_quick_programs initdb
	run_python "$1"
}
