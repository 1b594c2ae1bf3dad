"""Read files, tables and queries into the catalogue. docs/importing.md gives the rules.

A reader turns its input into streams of rows: `files` with its `formats`, `frames` for tables in
memory and `queries` for another database. `staging` checks the rows in DuckDB, and `saving` writes
whatever differs from the database. sql/import/README.md maps the scripts that do the work.
"""

import lazy_loader

# The names in __init__.pyi load on first use, so that reading the options does not wait for DuckDB.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
