"""A default night on synthetic data, and on ten times as much: python -m benchmarks.scale KIND.

For `plays`, each synthetic playlist becomes a listener, who has played each of its entries once to
five times.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import typer

from benchmarks.commands import USUAL_PLAYLISTS
from benchmarks.databases import Postgres, empty_databases
from benchmarks.timing import print_table, run_module
from warehouse.db.database import SqlDatabase

_WARM_UP = 2000
# The first song goes into every playlist, and the first playlist gets 10,000 songs.
EXTREMES = """
    INSERT INTO playlist_songs (playlist_id, position, song_id)
    SELECT id, 1000, 1 FROM playlists
    UNION ALL SELECT 1, 1000 + id, id FROM songs WHERE id <= 10000
"""


def main(
    kind: Literal["playlists", "plays"],
    postgres: Postgres = None,
    size: int = typer.Option(USUAL_PLAYLISTS, help="The smaller number of playlists or listeners."),
    extremes: bool = typer.Option(False, help="Also try a song and a playlist of extreme size."),
) -> None:
    list(_nights(kind, None, _WARM_UP, extremes=False))  # This compiles the kernels.
    nights = (
        _nights(kind, postgres, each, extremes and each == size) for each in (size, 10 * size)
    )
    first: dict[str, float] = {}
    rows = (
        [title, database, f"{seconds:.0f}", f"{gigabytes:.2f}", f"{growth:.1f}"]
        for some in nights
        for title, database, seconds, gigabytes in some
        for growth in [seconds / first.setdefault(database, seconds)]
    )
    units = "playlists" if kind == "playlists" else "listeners"
    print_table([f"Synthetic {units}", "Database", "Seconds", "GB", "Times the first"], rows)


def _nights(
    kind: str, postgres: str | None, size: int, extremes: bool
) -> Iterator[tuple[str, str, float, float]]:
    with TemporaryDirectory() as folder, empty_databases(Path(folder), postgres) as urls:
        run_module("benchmarks.data", folder, size, kind)
        for name, url in urls.items():
            segue = ["segue", "--db", url]
            for what in ("songs", kind):
                run_module(*segue, "import", what, f"{folder}/synthetic-{what}.csv")
            yield f"{size:,}", name, *run_module(*segue, "run").values()
            if extremes:
                with SqlDatabase(url).write() as connection:
                    connection.exec_driver_sql(EXTREMES)
                cost = run_module(*segue, "run", "--force")
                yield f"{size:,}, with extremes", name, *cost.values()


if __name__ == "__main__":
    typer.run(main)
