"""The data of a benchmark, imported as a user would.

python -m benchmarks.data FOLDER PLAYLISTS [plays] writes a synthetic catalogue with half as many
songs, or `--songs`, and on request the plays of as many listeners.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

import duckdb
import typer

from jobs.evaluation.synthetic import write_catalogue
from warehouse.db.database import SqlDatabase
from warehouse.db.migrations import open_database
from warehouse.importers import ImportOptions, import_files


def load(database: SqlDatabase, path: Path) -> None:
    """From a file of playlists, or a folder with `songs.*` and `playlists.*`."""
    if songs := sorted(path.glob("songs.*")):
        import_files(database, "songs", songs, ImportOptions())
    import_files(database, "playlists", sorted(path.glob("playlists.*")) or [path], ImportOptions())


@contextmanager
def scratch_database(path: Path) -> Iterator[SqlDatabase]:
    with TemporaryDirectory() as folder:
        database = open_database(f"sqlite:///{folder}/benchmark.db")
        load(database, path)
        yield database


def _write_plays(playlists: Path) -> None:
    duckdb.sql(f"""
        SELECT playlist_id AS listener_id, song_id, sum(1 + hash(playlist_id, song_id) % 5) AS plays
        FROM '{playlists}' GROUP BY ALL ORDER BY ALL
    """).write_csv(str(playlists.with_name("synthetic-plays.csv")))


def main(
    folder: Path,
    playlists: int,
    kind: Annotated[Literal["playlists", "plays"], typer.Argument()] = "playlists",
    songs: int = 0,
) -> None:
    _, written = write_catalogue(folder, playlists, songs or playlists // 2)
    if kind == "plays":
        _write_plays(written)


if __name__ == "__main__":
    typer.run(main)
