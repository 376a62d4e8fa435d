#!/bin/bash
# "make bench": gpujoin against PostgreSQL and DuckDB on a throw-away cluster. Variables:
#
#	SUITE      any of ssb (the default), tuning, clients, overhead, kernels, live, joins, scaling,
#	           text, disk, tpch, tpcds, shop, windows, tiers, citus, indexed, writes and capacity,
#	           separated by commas
#	CASES      only these cases of those suites
#	QUERIES    only these queries of tpch (q1 to q22), tpcds (q1 to q99), shop (see bench/shop/queries),
#	           windows, strengths (see bench/indexed/queries.sql) and random (1 to 2000)
#	PEERS      postgres, duckdb, both (the default) or none; only the SQL suites (tpch, tpcds,
#	           shop and windows) can omit postgres
#	SCALE      the scale factor (1); the goals are for 10
#	RUNS       how often to repeat a timed query (3)
#	TIMEOUT    seconds after which a measured query in PostgreSQL or gpujoin fails (none); in
#	           those, PostgreSQL then counts with that time if DuckDB checks the answer. The cases
#	           strengths (10), random (2), buckets (60) and new_shapes (120) always have a limit
#	PG_TIMEOUT  in the SQL suites, a shorter limit for timing PostgreSQL, such as 0.25 (TIMEOUT).
#	           It has until TIMEOUT to decide where gpujoin and DuckDB disagree
#	INDEXES    0 leaves out the indexes on the foreign keys of the Star Schema Benchmark (1)
#	WRITE_SECONDS  how long the steady writer of the suite "writes" runs (180)
#	CASE_TIMEOUT   seconds after which a case of "writes" fails, not counting those, and
#	           after which random starts no further block of queries (none)
#	CITUS      for the suite "citus": the source folder of Citus, unless it is installed
#	WORKERS    how many workers that suite starts (2)
#	JSON       a file for the results
#	CHARTS     a directory for the charts of ssb, sweep and the SQL suites, as SVG (results)
#	PLANS      a directory for each query's EXPLAIN (ANALYZE), and the server's log
#	KEEP       1 keeps the loaded cluster of a SQL suite or indexed running, and says how to connect
#	DEVICE     cuda or host (cuda if there is a GPU)
#	DUCKDB     DuckDB's command-line program (duckdb, if it is on PATH)
#	TPCHGEN    the generator of TPC-H's data (tpchgen-cli; "pip install tpchgen-cli")
#	TPCGEN     the generator of TPC-DS's data (tpcgen-cli; "pip install tpcgen-cli")
#	TPCDS      a directory with TPC-DS's schema and queries (build/tpcds). If it is missing, they
#	           are fetched from conda-forge, with micromamba
#	PG_CONFIG  the PostgreSQL to use (the distribution's, installed if need be)
#	TMPDIR     where the cluster goes
set -euo pipefail
# shellcheck source=scripts/lib/python.sh
. "$(dirname "$0")/lib/python.sh"
# shellcheck source=scripts/lib/conda.sh
. "$(dirname "$0")/lib/conda.sh"
# shellcheck source=scripts/lib/citus.sh
. "$(dirname "$0")/lib/citus.sh"

if [[ ${SUITE:-} == *tpcds* && ! -d ${TPCDS:=build/tpcds} ]]; then
	python=$(conda_environment tpcds python-duckdb=1.1.3)/bin/python
	"$python" -I "$SOURCE_DIR/bench/tpcds/export.py" "$TPCDS"
fi
run_python bench --check-options
if [[ ${SUITE:-} == *citus* ]]; then
	run_python_in_sandbox bench stage_citus
else
	run_python_in_sandbox bench
fi
