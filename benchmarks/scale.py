"""A night on a synthetic catalogue, and on one ten times the size: python -m benchmarks.scale."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from benchmarks.databases import Postgres, empty_databases
from benchmarks.speed import SIX_MODELS, USUAL_PLAYLISTS
from benchmarks.timing import print_table, run_module


def main(postgres: Postgres = None, playlists: int = USUAL_PLAYLISTS) -> None:
    columns = [
        "Synthetic playlists",
        "Database",
        "Import, s",
        "GB",
        "Night, s",
        "GB",
        "Times the first",
    ]
    print_table(columns, _rows(postgres, playlists))


def _rows(postgres: str | None, usual: int) -> Iterator[list[str]]:
    first: dict[str, float] = {}
    for playlists in (usual, 10 * usual):
        with TemporaryDirectory() as name, empty_databases(Path(name), postgres) as urls:
            run_module("benchmarks.data", name, playlists)
            for kind, url in urls.items():
                segue = ["jobs.cli", "--db", url]
                run_module(*segue, "import", "songs", f"{name}/synthetic-songs.csv")
                loading = run_module(
                    *segue, "import", "playlists", f"{name}/synthetic-playlists.csv"
                )
                if not first:  # The first night on a machine compiles the kernels.
                    run_module(*segue, "run", "--models", SIX_MODELS)
                night = run_module(*segue, "run", "--models", SIX_MODELS)
                growth = night["seconds"] / first.setdefault(kind, night["seconds"])
                figures = (
                    f"{run['seconds']:.0f} | {run['gigabytes']:.2f}" for run in (loading, night)
                )
                yield [f"{playlists:,}", kind, *figures, f"{growth:.1f}"]


if __name__ == "__main__":
    typer.run(main)
