"""The Python API. Users import its names from `segue`.

Each method imports its job when it is called. That keeps `import segue` and `segue --help` quick,
and a small query never waits for NumPy, DuckDB or Numba to load.
"""
