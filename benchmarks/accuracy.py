"""Our lists beside implicit's and LensKit's: python -m benchmarks.accuracy PLAYLISTS.

A contestant with several settings tries them on a validation split inside the training data, keeps
the best for each task, and is then fitted again and measured on the test playlists.
"""

import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer
from threadpoolctl import threadpool_limits

from benchmarks.contestants import BASELINE, DEFAULT, OURS, Contestant, K, Recommender, paired_ratio
from benchmarks.data import scratch_database
from benchmarks.timing import print_table
from jobs.evaluation.metrics.accuracy import Hits, ndcg
from jobs.evaluation.metrics.discovery import novelty
from jobs.evaluation.metrics.estimates import margin_of_mean
from jobs.evaluation.splits.playlists import split_for_completion
from jobs.models.base import Queries
from jobs.models.parts.products import values_at
from warehouse.data.arrays import Floats, Matrix, empty_matrix
from warehouse.data.catalog import Catalog
from warehouse.data.snapshot import take_snapshot


class Split(NamedTuple):
    training: Catalog
    tasks: dict[str, tuple[Queries, Matrix]]  # Each task's queries and withheld songs.


class Result(NamedTuple):
    ndcg: Floats  # By test playlist.
    coverage: float
    novelty: float


def main(
    path: Path,
    playlists: int = typer.Option(2000, help="Test playlists, at most. Half as many validate."),
    seed: int = 0,
    splits: int = typer.Option(1, help="Pool so many splits, with the seeds from --seed up."),
    peers: bool = typer.Option(True, help="Whether to run the peers, which takes far longer."),
) -> None:
    contestants = list(OURS)
    if peers:
        from benchmarks.accuracy_peers import PEERS

        contestants += PEERS
    warnings.filterwarnings("ignore", "Method expects CSR")  # implicit's, on a matrix of its own.
    with scratch_database(path) as database:
        catalog = take_snapshot(database)
    contestants = [each for each in contestants if len(catalog.playlists) <= each.max_playlists]
    results: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for each in range(seed, seed + splits):
        test = _split(catalog, playlists, each)
        validation = _split(test.training, playlists // 2, f"{each}/validation")
        for contestant in contestants:
            with threadpool_limits(1, "blas"):  # As implicit asks: it has threads of its own.
                for task, result in _compete(contestant, test, validation).items():
                    results[task][contestant.name].append(result)
    columns = ["Model", f"NDCG@{K}", "Ratio, 95%", "Default's lead, 95%", "Coverage", "Novelty"]
    for task, by_name in results.items():
        pooled = {name: _pooled(parts) for name, parts in by_name.items()}
        print(f"\n{path.name}, {task}, {len(pooled[DEFAULT].ndcg):,} test playlists")
        print_table(columns, _rows(pooled))


def _split(catalog: Catalog, playlists: int, seed: int | str) -> Split:
    tasks = {}
    for task, protocol, segment in [
        ("3 songs", "completion", "cues=3"),
        ("70% given", "completion", "cues=70%"),
        ("the tail", "tail", None),
        ("the next song", "next_song", None),
    ]:
        if not (split := split_for_completion(catalog, playlists, seed, protocol)):
            raise typer.BadParameter("There are too few playlists to test and to validate on.")
        segment = segment or next(iter(split.segments))
        tasks[task] = split.queries(segment), split.segments[segment].withheld
    queries, withheld = tasks["3 songs"]
    if any(queries.names):
        named = Queries.of_cues(empty_matrix(withheld.shape), queries.names)
        tasks["a name alone"] = named, queries.cues + withheld
    return Split(split.training, tasks)


def _compete(contestant: Contestant, test: Split, validation: Split) -> dict[str, Result]:
    tasks = [task for task in test.tasks if task in (contestant.tasks or test.tasks)]
    winners = [0] * len(tasks)
    if len(contestant.settings) > 1:
        fits = (contestant.fit(validation.training, **each) for each in contestant.settings)
        trials = [[_measure(fit, validation, task).ndcg.mean() for task in tasks] for fit in fits]
        winners = np.argmax(trials, axis=0).tolist()
    fitted = {at: contestant.fit(test.training, **contestant.settings[at]) for at in set(winners)}
    print(contestant.name, *(contestant.settings[at] for at in winners), file=sys.stderr)
    return {task: _measure(fitted[at], test, task) for task, at in zip(tasks, winners, strict=True)}


def _measure(recommender: Recommender, split: Split, task: str) -> Result:
    queries, withheld = split.tasks[task]
    songs = recommender(queries)
    hits = Hits(values_at(withheld, songs) > 0, np.diff(withheld.indptr), K)
    coverage = len(np.unique(songs)) / withheld.shape[1]
    return Result(ndcg(hits), coverage, novelty(songs, split.training).mean())


def _pooled(parts: Sequence[Result]) -> Result:
    ndcgs, coverages, novelties = zip(*parts, strict=True)
    return Result(np.concatenate(ndcgs), np.mean(coverages), np.mean(novelties))


def _rows(results: dict[str, Result]) -> Iterator[list[str]]:
    """The ratio is to the baseline."""
    ours, base = results[DEFAULT].ndcg, results[BASELINE].ndcg
    for name, result in sorted(results.items(), key=lambda item: -item[1].ndcg.mean()):
        lead = ours - result.ndcg
        yield [
            name,
            f"{result.ndcg.mean():.4f}",
            paired_ratio(result.ndcg, base, 3) if name != BASELINE else "",
            f"{lead.mean():+.4f} ± {margin_of_mean(lead):.4f}" if name != DEFAULT else "",
            f"{result.coverage:.1%}",
            f"{result.novelty:.1f}",
        ]


if __name__ == "__main__":
    typer.run(main)
