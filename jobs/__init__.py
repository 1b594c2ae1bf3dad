"""Computation: models, their evaluation, the jobs that run them, and the command line."""
