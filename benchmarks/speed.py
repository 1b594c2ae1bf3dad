"""The kernels' time and peak memory beside the peers: python -m benchmarks.speed [PLAYLISTS...]."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks.commands import USUAL_PLAYLISTS
from benchmarks.timing import medians, print_table, run_module

_COLUMNS = [
    "Work",
    "Runs",
    "Segue, s",
    "GB",
    "Peer",
    "Its s",
    "GB",
    "Times as fast",
    "Memory ratio",
]
# The values are names in `works.WORKS`.
_CONTESTS = {
    "`item_knn` fit and rank": {
        "Segue": "item_knn",
        "similaripy": "similaripy_knn",
        "implicit": "implicit_knn",
    },
    "`nmf` fit": {"Segue": "nmf_fit", "scikit-learn": "sklearn_fit"},
    "`nmf` rank": {"Segue": "nmf_rank", "implicit": "implicit_rank"},
}


def main(
    data: Annotated[list[Path] | None, typer.Argument(help="Else a synthetic catalogue.")] = None,
    repeats: int = 3,
    patience: Annotated[
        float, typer.Option(metavar="SECONDS", help="A contest that takes longer is not repeated.")
    ] = 180,
) -> None:
    for given in data or [None]:
        with TemporaryDirectory() as folder:
            if given is None:
                run_module("benchmarks.data", folder, USUAL_PLAYLISTS)
            path = given or Path(folder, "synthetic-playlists.csv")
            run_module("benchmarks.works", "prepare", folder, f"sqlite:///{folder}/data.db", path)
            print(f"\n{path.name}")
            print_table(_COLUMNS, _rows(folder, repeats, patience))


def _rows(folder: str, repeats: int, patience: float) -> Iterator[list[str]]:
    for title, works in _CONTESTS.items():
        commands = {who: ["benchmarks.works", work, folder] for who, work in works.items()}
        found = medians(commands, repeats, patience)
        ours = found.pop("Segue")
        for peer, theirs in found.items():
            if "objective" in ours:
                title += f", objective {ours['objective'] / theirs['objective'] - 1:+.2%}"
            speed = theirs["seconds"] / ours["seconds"]
            memory = ours["gigabytes"] / theirs["gigabytes"]
            costs = [*_cost(ours), peer, *_cost(theirs)]
            yield [title, str(ours["runs"]), *costs, f"{speed:.1f}", f"{memory:.2f}"]


def _cost(figures: Mapping[str, float]) -> list[str]:
    return [f"{figures['seconds']:.2f}", f"{figures['gigabytes']:.2f}"]


if __name__ == "__main__":
    typer.run(main)
