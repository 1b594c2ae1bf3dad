"""The nightly run. `run` describes it from start to end, and is the place to start reading."""
