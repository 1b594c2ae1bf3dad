"""Write lists as a CSV or Parquet table with one row per song."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from warehouse.exporters.selection import Entries
from warehouse.files import spreadsheets


def write_csv(entries: Entries, path: Path) -> None:
    write_rows(entries.columns, entries.rows(), path)


def write_rows(columns: Sequence[str], rows: Iterable[Iterable[object]], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        spreadsheets.write_csv(file, chain([columns], rows))


def write_parquet(entries: Entries, path: Path) -> None:
    query = f"SELECT * REPLACE (score::FLOAT AS score) FROM ({entries.query})"
    entries.workspace.duck.sql(query).write_parquet(str(path))
