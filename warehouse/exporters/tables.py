"""Write lists as a CSV or Parquet table with one row per song."""

import csv
from collections.abc import Iterable
from pathlib import Path

from warehouse.exporters.entries import Entries, Entry
from warehouse.text import spreadsheet_text

_INTERNAL = "playlist_id"  # It is left out, because readers would mistake it for the key.


def write_csv(entries: Iterable[Entry], path: Path) -> None:
    columns = [name for name in Entry._fields if name != _INTERNAL]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([spreadsheet_text(getattr(e, name)) for name in columns] for e in entries)


def write_parquet(entries: Entries, path: Path) -> None:
    query = f"SELECT * EXCLUDE {_INTERNAL} REPLACE (score::FLOAT AS score) FROM entries"
    entries.workspace.duck.sql(query).write_parquet(str(path))
