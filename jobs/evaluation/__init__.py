"""Offline evaluation: data splits, metrics and statistics, all computed from in-memory arrays."""
