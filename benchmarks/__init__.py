"""Segue beside its peers. docs/benchmarks.md has the figures and how to run each."""
