"""Synthetic speech and noise, for tests, benchmarks and training."""
