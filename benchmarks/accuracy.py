"""Our lists beside implicit's and LensKit's: python -m benchmarks.accuracy PLAYLISTS.

Each contestant tries its settings on a validation split inside the training data, keeps the best
for each number of cues, and is then fitted again and measured on the test playlists.
"""

import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer
from threadpoolctl import threadpool_limits

from benchmarks.contestants import CONTESTANTS, DEFAULT, Contestant, K, Recommender
from benchmarks.data import scratch_database
from benchmarks.timing import print_table
from jobs.evaluation.completion import CompletionSplit
from jobs.evaluation.metrics.accuracy import Hits, ndcg
from jobs.evaluation.metrics.discovery import novelty
from jobs.evaluation.metrics.estimates import margin_of_mean
from jobs.evaluation.splitting.playlists import split_for_completion
from jobs.models.parts.products import values_at
from warehouse.catalog import Floats
from warehouse.snapshot import take_snapshot

SEGMENTS = ("cues=3", "cues=70%")


class Result(NamedTuple):
    ndcg: Floats  # By test playlist.
    coverage: float
    novelty: float


def main(
    path: Path,
    playlists: int = typer.Option(2000, help="Test playlists, at most. Half as many validate."),
    seed: int = 0,
) -> None:
    warnings.filterwarnings("ignore", "Method expects CSR")  # implicit's, on a matrix of its own.
    with scratch_database(path) as database:
        test = split_for_completion(take_snapshot(database), playlists, seed)
    validation = test and split_for_completion(test.training, playlists // 2, f"{seed}/validation")
    if not validation:
        raise typer.BadParameter("There are too few playlists for a test and a validation split.")
    with threadpool_limits(1, "blas"):  # As implicit asks: it has threads of its own.
        results = {each.name: _compete(each, test, validation) for each in CONTESTANTS}
    columns = ["Model", f"NDCG@{K}", "Default's lead, 95%", "Ratio", "Coverage", "Novelty"]
    for segment in SEGMENTS:
        print(f"\n{path.name}, {segment}, {len(test.playlists):,} test playlists")
        print_table(columns, _rows({name: own[segment] for name, own in results.items()}))


def _compete(
    contestant: Contestant, test: CompletionSplit, validation: CompletionSplit
) -> dict[str, Result]:
    trials = []
    for setting in contestant.settings:
        recommender = contestant.fit(validation.training, **setting)
        trials.append([_measure(recommender, validation, each).ndcg.mean() for each in SEGMENTS])
    winners = np.argmax(trials, axis=0).tolist()
    fitted = {at: contestant.fit(test.training, **contestant.settings[at]) for at in set(winners)}
    print(contestant.name, *(contestant.settings[at] for at in winners), file=sys.stderr)
    return {
        segment: _measure(fitted[at], test, segment)
        for segment, at in zip(SEGMENTS, winners, strict=True)
    }


def _measure(recommender: Recommender, split: CompletionSplit, segment: str) -> Result:
    songs, withheld = recommender(split.queries(segment)), split.segments[segment].withheld
    hits = Hits(values_at(withheld, songs) > 0, np.diff(withheld.indptr), K)
    coverage = len(np.unique(songs)) / withheld.shape[1]
    return Result(ndcg(hits), coverage, novelty(songs, split.training).mean())


def _rows(results: dict[str, Result]) -> Iterator[list[str]]:
    ours = results[DEFAULT.name].ndcg
    for name, result in sorted(results.items(), key=lambda item: -item[1].ndcg.mean()):
        lead, margin = (ours - result.ndcg).mean(), margin_of_mean(ours - result.ndcg)
        yield [
            name,
            f"{result.ndcg.mean():.4f}",
            f"{lead:+.4f} ± {margin:.4f}" if name != DEFAULT.name else "",
            f"{ours.mean() / result.ndcg.mean():.2f}",
            f"{result.coverage:.1%}",
            f"{result.novelty:.1f}",
        ]


if __name__ == "__main__":
    typer.run(main)
