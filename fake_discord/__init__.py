"""An in-memory Discord for benchmarks and process tests."""
