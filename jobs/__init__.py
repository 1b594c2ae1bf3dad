"""Computation: models, their evaluation, and the jobs that run them."""
