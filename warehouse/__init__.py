"""Storage: the schema, imports, the snapshot, and the results of runs."""
