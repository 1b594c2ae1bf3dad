"""Offline evaluation. `evaluate` and `tune` are the jobs, and `datasets` is what they split."""
