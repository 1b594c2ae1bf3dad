"""Files or a query in, catalogue rows out. docs/importing.md gives the rules.

A reader in `formats` turns a file into streams of rows, as `queries` does a query. `staging` checks
them in DuckDB, and `songs`, `playlists`, `ratings` and `syncing` write to a `Store` whatever
differs from the database.
"""

from warehouse.importers.loader import import_files, import_query
from warehouse.importers.options import ImportOptions
from warehouse.importers.rating_keys import read_rating_keys
from warehouse.importers.saving.scales import parse_scale
from warehouse.importers.summary import Count, Summary

__all__ = [
    "Count",
    "ImportOptions",
    "Summary",
    "import_files",
    "import_query",
    "parse_scale",
    "read_rating_keys",
]
