"""Run work in parallel, in threads or on a Dask cluster, and report its progress."""
