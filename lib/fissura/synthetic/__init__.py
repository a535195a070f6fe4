"""Generators with exact truth, for the example, tests, training and benchmarks."""
