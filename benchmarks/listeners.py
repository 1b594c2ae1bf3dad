"""Listeners' lists beside implicit's and LensKit's: python -m benchmarks.listeners KIND PATH.

KIND is plays or ratings. Each split withholds a random fifth of the pairs of a listener and a song.
Every peer tries the same number of settings, on a validation split inside the first split's
training data. Segue's served model is not tuned.
"""

import sys
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
import typer
from threadpoolctl import threadpool_limits

from benchmarks.contestants import Contestant, K, paired_ratio
from benchmarks.listener_peers import PEERS
from benchmarks.timing import print_table
from jobs.evaluation.metrics.accuracy import Hits, ndcg
from jobs.evaluation.splits.listening import ListeningSplit, split_listening
from jobs.evaluation.splits.protocols import Protocol
from jobs.models.base import Queries
from jobs.models.parts.products import values_at
from jobs.models.ranker import rank
from jobs.models.rules import Rules
from jobs.settings import Settings
from warehouse.data.arrays import Floats, Integers, binary_matrix
from warehouse.data.listening import Listening
from warehouse.data.snapshot import take_full_snapshot
from warehouse.db.migrations import open_database
from warehouse.importers import ImportOptions, import_files

SERVED = Settings().run.listener_model


def main(
    kind: Literal["plays", "ratings"],
    path: Path,
    splits: int = typer.Option(3, help="The number of random splits."),
    peers: str = typer.Option("implicit,LensKit", help="The libraries to compare with."),
) -> None:
    warnings.filterwarnings("ignore", "Method expects CSR")  # implicit's, on a matrix of its own.
    with TemporaryDirectory() as folder:
        database = open_database(f"sqlite:///{folder}/benchmark.db")
        import_files(database, kind, [path], ImportOptions())
        listening = take_full_snapshot(database).listening
    tests = [_split(listening, seed) for seed in range(splits)]
    validation = _split(tests[0].training, "validation")
    ours = [SERVED, "listener_popularity", *(["biased_mf", "residual_knn"] * (kind == "ratings"))]
    contestants = [Contestant(name, partial(_ours, name)) for name in ours]
    contestants += [each for each in PEERS if each.name.split()[0] in peers.split(",")]
    with threadpool_limits(1, "blas"):  # As implicit asks: it has threads of its own.
        results = {each.name: _compete(each, tests, validation) for each in contestants}
    print(f"\n{path.name}, {splits} splits")
    columns = ["Model", f"NDCG@{K}", "By split", f"{SERVED} over it, 95%", "Coverage"]
    print_table(columns, _rows(results, len(listening.catalog.songs)))


def _split(listening: Listening, seed: int | str) -> ListeningSplit:
    return next(split_listening(listening, Protocol(seed=seed), None, len(listening.listeners)))


def _ours(name: str, listening: Listening) -> Integers:
    """Return the lists as a night would serve them, under the default rules."""
    config = Settings()
    rules = Rules.of(listening.catalog, per_artist="auto", nameless=False)
    rules.blocked[listening.catalog.popularity == 0] = True  # Only withheld songs are such.
    scorer = config.registry.get_for("listeners", name).fit_listening(listening)
    return rank(scorer, Queries.of_listeners(listening), K, rules).songs


def _compete(
    contestant: Contestant, tests: list[ListeningSplit], validation: ListeningSplit
) -> list[tuple[Floats, int]]:
    def measured(split: ListeningSplit, setting: dict[str, Any]) -> tuple[Floats, int]:
        return _measure(contestant.fit(split.training, **setting), split)

    best = contestant.settings[0]
    if len(contestant.settings) > 1:
        best = max(contestant.settings, key=lambda each: np.nanmean(measured(validation, each)[0]))
    print(contestant.name, best, file=sys.stderr)
    return [measured(test, best) for test in tests]


def _measure(songs: Integers, split: ListeningSplit) -> tuple[Floats, int]:
    """Return each listener's NDCG, or NaN if they have nothing to find, and the songs listed."""
    sought = split.test.take(split.test.enjoyed(split.training.scales))
    withheld = binary_matrix(sought.listeners, sought.songs, split.catalog.entries.shape)
    counts = np.diff(withheld.indptr)
    values = ndcg(Hits(values_at(withheld, songs) > 0, counts.clip(1), K))
    return np.where(counts > 0, values, np.nan), len(np.unique(songs))


def _rows(results: dict[str, list[tuple[Floats, int]]], songs: int) -> Iterator[list[str]]:
    """The splits share their listeners, so the interval is paired by listener, over all splits."""
    by_listener = {
        name: np.ma.masked_invalid([values for values, _ in splits]).mean(axis=0).compressed()
        for name, splits in results.items()
    }
    ours = by_listener[SERVED]
    for name, theirs in sorted(by_listener.items(), key=lambda item: -item[1].mean()):
        yield [
            name,
            f"{theirs.mean():.4f}",
            ", ".join(f"{np.nanmean(values):.3f}" for values, _ in results[name]),
            paired_ratio(ours, theirs, 3) if name != SERVED else "",
            f"{np.mean([listed for _, listed in results[name]]) / songs:.1%}",
        ]


if __name__ == "__main__":
    typer.run(main)
