"""The data of a benchmark, imported as a user would.

python -m benchmarks.data FOLDER PLAYLISTS writes a synthetic catalogue with half as many songs.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from jobs.evaluation.synthetic import write_catalogue
from warehouse.db.database import Database
from warehouse.db.migrations import open_database
from warehouse.importers import ImportOptions, import_files


def load(database: Database, path: Path) -> None:
    """From a file of playlists, or a folder with `songs.*` and `playlists.*`."""
    if songs := sorted(path.glob("songs.*")):
        import_files(database, "songs", songs, ImportOptions())
    import_files(database, "playlists", sorted(path.glob("playlists.*")) or [path], ImportOptions())


@contextmanager
def scratch_database(path: Path) -> Iterator[Database]:
    with TemporaryDirectory() as folder:
        database = open_database(f"sqlite:///{folder}/benchmark.db")
        load(database, path)
        yield database


if __name__ == "__main__":
    write_catalogue(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[2]) // 2)
