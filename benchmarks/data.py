"""The data of a benchmark, imported as a user would.

python -m benchmarks.data FOLDER PLAYLISTS [plays] writes a synthetic catalogue with half as many
songs, and on request the plays of as many listeners.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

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


if __name__ == "__main__":
    folder, size, *kinds = sys.argv[1:]
    _, written = write_catalogue(Path(folder), int(size), int(size) // 2)
    if "plays" in kinds:
        _write_plays(written)
