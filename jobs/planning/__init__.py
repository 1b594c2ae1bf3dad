"""Decide from the settings and the data whom a job serves and how its models are tested."""
