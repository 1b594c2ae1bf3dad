"""Time and peak memory beside the peers: python -m benchmarks.speed [PLAYLISTS...]."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks.databases import Postgres, empty_databases
from benchmarks.timing import medians, print_table, run_module

USUAL_PLAYLISTS = 100_000
SIX_MODELS = "noisy_bayes,bayes,prototype,item_knn,nmf,popularity"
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
_Measure = Callable[[Mapping[str, Sequence[str]]], dict[str, dict[str, float]]]


def main(
    data: Annotated[list[Path] | None, typer.Argument(help="Else a synthetic catalogue.")] = None,
    postgres: Postgres = None,
    repeats: int = 3,
    patience: Annotated[
        float, typer.Option(metavar="SECONDS", help="A contest that takes longer is not repeated.")
    ] = 180,
) -> None:
    for given in data or [None]:
        with TemporaryDirectory() as folder, empty_databases(Path(folder), postgres) as urls:
            if given is None:
                run_module("benchmarks.data", folder, USUAL_PLAYLISTS)
            path = given or Path(folder, "synthetic-playlists.csv")
            for url in urls.values():
                run_module("benchmarks.works", "prepare", folder, url, path)
                run_module("segue", "--db", url, "run", "--models", SIX_MODELS)  # Compiles.
            print(f"\n{path.name}")
            print_table(
                _COLUMNS, _rows(folder, urls, partial(medians, repeats=repeats, patience=patience))
            )


def _rows(folder: str, urls: Mapping[str, str], measure: _Measure) -> Iterator[list[str]]:
    def work(name: str) -> list[str]:
        return ["benchmarks.works", name, folder]

    contests = {
        "`item_knn` fit and rank": (
            work("item_knn"),
            {"similaripy": work("similaripy_knn"), "implicit": work("implicit_knn")},
        ),
        "`nmf` fit": (work("nmf_fit"), {"scikit-learn": work("sklearn_fit")}),
        "`nmf` rank": (work("nmf_rank"), {"implicit": work("implicit_rank")}),
    }
    for kind, url in urls.items():
        segue = ["segue", "--db", url]
        for models in ("item_knn,nmf", "item_knn"):
            contests[f"{kind} to {kind}, `{models}`"] = (
                [*segue, "run", "--no-evaluate", "--models", models],
                {"the script": ["benchmarks.script", url, models]},
            )
        contests[f"Six models with evaluation, {kind}"] = (
            [*segue, "run", "--models", SIX_MODELS],
            {},
        )
        contests[f"`segue recommend`, {kind}"] = [*segue, "recommend", "--song", "1", "2", "3"], {}
    for title, (ours, theirs) in contests.items():
        yield from _contest(title, measure({"Segue": ours, **theirs}))


def _contest(title: str, found: dict[str, dict[str, float]]) -> Iterator[list[str]]:
    ours = found.pop("Segue")
    runs = str(ours["runs"])
    if not found:
        yield [title, runs, *_cost(ours), "", "", "", "", ""]
    for peer, theirs in found.items():
        if "objective" in ours:
            title += f", objective {ours['objective'] / theirs['objective'] - 1:+.2%}"
        speed, memory = theirs["seconds"] / ours["seconds"], ours["gigabytes"] / theirs["gigabytes"]
        yield [title, runs, *_cost(ours), peer, *_cost(theirs), f"{speed:.1f}", f"{memory:.2f}"]


def _cost(figures: Mapping[str, float]) -> list[str]:
    return [f"{figures['seconds']:.2f}", f"{figures['gigabytes']:.2f}"]


if __name__ == "__main__":
    typer.run(main)
