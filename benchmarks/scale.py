"""A night on a synthetic catalogue, and on one ten times the size: python -m benchmarks.scale."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from benchmarks.databases import Postgres, empty_databases
from benchmarks.speed import SIX_MODELS, USUAL_PLAYLISTS
from benchmarks.timing import print_table, run_module
from warehouse.db.database import Database

# The first song goes into every playlist, and the first playlist gets 10,000 songs.
EXTREMES = """
    INSERT INTO playlist_songs (playlist_id, position, song_id)
    SELECT id, 1000, 1 FROM playlists
    UNION ALL SELECT 1, 1000 + id, id FROM songs WHERE id <= 10000
"""


def main(postgres: Postgres = None, playlists: int = USUAL_PLAYLISTS) -> None:
    columns = ["Synthetic playlists", "Database", "Seconds", "GB", "Times the first"]
    print_table(columns, _rows(postgres, playlists))


def _rows(postgres: str | None, usual: int) -> Iterator[list[str]]:
    first: dict[str, float] = {}

    def night(title: str, kind: str, url: str) -> list[str]:
        cost = run_module("segue", "--db", url, "run", "--models", SIX_MODELS, "--force")
        growth = cost["seconds"] / first.setdefault(kind, cost["seconds"])
        return [title, kind, f"{cost['seconds']:.0f}", f"{cost['gigabytes']:.2f}", f"{growth:.1f}"]

    for playlists in (usual, 10 * usual):
        with TemporaryDirectory() as name, empty_databases(Path(name), postgres) as urls:
            run_module("benchmarks.data", name, playlists)
            for kind, url in urls.items():
                segue = ["segue", "--db", url]
                for what in ("songs", "playlists"):
                    run_module(*segue, "import", what, f"{name}/synthetic-{what}.csv")
                if not first:  # The first night on a machine compiles the kernels.
                    run_module(*segue, "run", "--models", SIX_MODELS)
                yield night(f"{playlists:,}", kind, url)
                if playlists == usual:
                    with Database(url).write() as connection:
                        connection.exec_driver_sql(EXTREMES)
                    yield night(f"{playlists:,}, with extremes", kind, url)


if __name__ == "__main__":
    typer.run(main)
