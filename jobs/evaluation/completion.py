"""Measure a fitted model on a `completion` split."""

from typing import NamedTuple

import numpy as np

from jobs.evaluation.accuracy import ACCURACY, WITHOUT_CUTOFF, Hits
from jobs.evaluation.coverage import catalogue_coverage, fallback_share, prediction_coverage
from jobs.evaluation.measurement import Measurement, mean_share
from jobs.evaluation.splits import Cases, CompletionSplit
from jobs.models.base import Lists, Queries, Scorer
from jobs.models.products import values_at
from jobs.models.ranker import rank
from warehouse.catalog import Floats, Integers

PROTOCOL = "completion"
OVERALL = "all"


class Outcome(NamedTuple):
    """One segment's results, a row per test playlist."""

    values: dict[str, Floats]  # By metric.
    songs: Integers  # The top k.


def complete(scorer: Scorer, split: CompletionSplit, k: int) -> dict[str, Outcome]:
    """Each segment's outcome. Segment `all` averages the others within each playlist."""
    outcomes = {segment: _complete(scorer, cases, k) for segment, cases in split.segments.items()}
    parts = list(outcomes.values())
    overall = Outcome(
        {name: np.mean([part.values[name] for part in parts], axis=0) for name in parts[0].values},
        np.hstack([part.songs for part in parts]),
    )
    return {OVERALL: overall, **outcomes}


def summarise(outcomes: dict[str, Outcome], catalogue_size: int, k: int) -> list[Measurement]:
    measurements = []
    for segment, outcome in outcomes.items():
        estimates = {metric: mean_share(values) for metric, values in outcome.values.items()}
        estimates["catalogue_coverage"] = catalogue_coverage(outcome.songs, catalogue_size)
        for metric, estimate in estimates.items():
            cutoff = None if metric in WITHOUT_CUTOFF else k
            measurements.append(
                Measurement(PROTOCOL, metric, cutoff, "playlist", segment, estimate)
            )
    return measurements


def _complete(scorer: Scorer, cases: Cases, k: int) -> Outcome:
    queries, withheld = Queries.of_cues(cases.cues), np.diff(cases.withheld.indptr)
    values: dict[str, Floats] = {}
    songs = np.empty((len(queries), k), np.int32)
    # R-precision reads |G| places. Cases are ranked in classes of depth k, 4k, 16k, ... so that one
    # huge playlist does not deepen every list.
    depths = k * 4 ** np.ceil(np.log2((withheld / k).clip(1)) / 2).astype(int)
    for depth in np.unique(depths):
        rows = np.flatnonzero(depths == depth)
        lists = rank(scorer, queries[rows], int(depth))
        hits = Hits(values_at(cases.withheld[rows], lists.songs) > 0, withheld[rows], k)
        top = Lists._make(array[:, :k] for array in lists)
        songs[rows] = top.songs
        measured = {metric: measure(hits) for metric, measure in ACCURACY.items()}
        measured |= {each.__name__: each(top) for each in (prediction_coverage, fallback_share)}
        for metric, value in measured.items():
            values.setdefault(metric, np.empty(len(queries)))[rows] = value
    return Outcome(values, songs)
