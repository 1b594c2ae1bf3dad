"""Read files, tables and queries into the catalogue. docs/importing.md gives the rules.

A reader turns its input into streams of rows: `formats` for files, `frames` for tables in memory
and `queries` for another database. `staging` checks the rows in DuckDB, and `saving` writes
whatever differs from the database.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from warehouse.importers.options import ImportOptions, parse_scale
from warehouse.importers.summary import Count, Summary

if TYPE_CHECKING:
    from warehouse.importers.loader import import_data, import_files, import_query
    from warehouse.importers.rating_keys import read_rating_keys

__all__ = [
    "Count",
    "ImportOptions",
    "Summary",
    "import_data",
    "import_files",
    "import_query",
    "parse_scale",
    "read_rating_keys",
]


def __getattr__(name: str) -> object:
    """Load the importers on first use, so that reading the options does not wait for DuckDB."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "rating_keys" if name == "read_rating_keys" else "loader"
    return resolve_name(f"{__name__}.{module}:{name}")
