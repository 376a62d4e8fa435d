#!/bin/bash
# "make demo": shows a plan and times the Star Schema Benchmark with gpujoin off and on.
# Variables: SCALE (1), DEVICE (cuda if there is a GPU, else host), PG_CONFIG.
set -euo pipefail
# shellcheck source=scripts/lib/python.sh
. "$(dirname "$0")/lib/python.sh"

export RUNS=${RUNS:-2}
run_python_in_sandbox bench.demo
