"""Benchmarks. Each runs as `python -m scripts.benchmark.NAME DATA_DIR`."""
