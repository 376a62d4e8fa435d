"""The Star Schema Benchmark: its generator, schema and queries."""
