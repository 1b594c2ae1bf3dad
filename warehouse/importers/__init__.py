"""Files in, catalogue rows out. docs/importing.md gives the rules.

A reader in `formats` turns a file into streams of rows. `staging` checks them in DuckDB, and
`songs`, `playlists` and `ratings` write to a `Store` whatever differs from the database.
"""

from warehouse.importers.loader import import_files
from warehouse.importers.options import ImportOptions
from warehouse.importers.summary import Count, Summary

__all__ = ["Count", "ImportOptions", "Summary", "import_files"]
