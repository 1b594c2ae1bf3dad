"""Storage: the schema, imports, the snapshot, and the results of runs."""

from warehouse.moves import keep_old_paths

keep_old_paths()
