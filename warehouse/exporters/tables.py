"""Write lists as a CSV or Parquet table with one row per song."""

import csv
from collections.abc import Iterable
from pathlib import Path

from warehouse.db.workspace import open_workspace
from warehouse.exporters.entries import Entry
from warehouse.text import spreadsheet_text

_TYPES = dict.fromkeys(Entry._fields, "VARCHAR") | {
    "run_id": "INTEGER",
    "playlist_id": "INTEGER",
    "rank": "INTEGER",
    "score": "FLOAT",
    "year": "INTEGER",
    "duration": "DOUBLE",
}
_INTERNAL = "playlist_id"  # It is left out, because readers would mistake it for the key.


def write_csv(entries: Iterable[Entry], path: Path) -> None:
    columns = [name for name in Entry._fields if name != _INTERNAL]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([spreadsheet_text(getattr(e, name)) for name in columns] for e in entries)


def write_parquet(entries: Iterable[Entry], path: Path) -> None:
    with open_workspace() as workspace:
        workspace.load("entries", _TYPES, entries)
        workspace.duck.sql(f"SELECT * EXCLUDE {_INTERNAL} FROM entries").write_parquet(str(path))
