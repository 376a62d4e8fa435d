"""The join benchmarks: their generator, schema and queries."""
