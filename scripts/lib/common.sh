# shellcheck shell=bash
# What every script needs: the checkout's location and two ways to speak.

# shellcheck disable=SC2034 # read by the scripts that source this file
SOURCE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

say() {
	printf '%s\n' "$*" >&2
}

die() {
	say "error: $*"
	exit 1
}
