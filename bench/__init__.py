"""Benchmarks of gpujoin against PostgreSQL and DuckDB; scripts/bench.sh runs them."""
