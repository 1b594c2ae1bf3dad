"""Rank songs for test cases and measure the lists. A case is a playlist or a listener."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from jobs.evaluation.metrics import segments
from jobs.evaluation.metrics.accuracy import ACCURACY, WITHOUT_CUTOFF, Hits
from jobs.evaluation.metrics.coverage import (
    catalogue_coverage,
    fallback_share,
    gini,
    prediction_coverage,
)
from jobs.evaluation.metrics.discovery import diversity, novelty, serendipity
from jobs.evaluation.metrics.estimates import OVERALL, Findings, Key, Tally
from jobs.models.base import Lists, Queries, Scorer
from jobs.models.parts.products import values_at
from jobs.models.ranker import rank
from jobs.models.rules import Rules
from warehouse.data.arrays import Booleans, Floats, Integers, Matrix
from warehouse.data.catalog import Catalog

_IN_EVERY_SEGMENT = ("ndcg", "recall", "hit_rate")


class ListMetrics(NamedTuple):
    """The metric values and recommended songs of some test cases, with a row per case."""

    values: dict[tuple[str, str], Floats]  # Keyed by metric and song segment.
    songs: Integers  # Each case's top k songs.

    @classmethod
    def mean(cls, parts: Sequence["ListMetrics"]) -> "ListMetrics":
        """Average each case's values over several conditions, ignoring NaN, and join its lists."""
        stacks = {name: np.array([part.values[name] for part in parts]) for name in parts[0].values}
        means = {
            name: np.ma.masked_invalid(each).mean(0).filled(np.nan) for name, each in stacks.items()
        }
        return cls(means, np.hstack([part.songs for part in parts]))


def measure_lists(
    scorer: Scorer,
    queries: Queries,
    withheld: Matrix,
    training: Catalog,
    k: int,
    rules: Rules | None = None,
) -> ListMetrics:
    """Rank songs for each query, and compute every per-list metric against its withheld songs."""
    values: dict[tuple[str, str], Floats] = {}
    songs = np.empty((len(queries), k), np.int32)
    # R-precision needs a list as long as the number of withheld songs. Cases are grouped by list
    # length (k, 4k, 16k, ...), so that one huge playlist does not lengthen every list.
    depths = k * 4 ** np.ceil(np.log2((np.diff(withheld.indptr) / k).clip(1)) / 2).astype(int)
    for depth in np.unique(depths):
        rows = np.flatnonzero(depths == depth)
        lists = rank(scorer, queries[rows], int(depth), rules)
        songs[rows] = lists.songs[:, :k]
        for name, value in _values(lists, queries[rows], withheld[rows], training, k).items():
            values.setdefault(name, np.empty(len(queries)))[rows] = value
    return ListMetrics(values, songs)


def tally(
    outcome: ListMetrics, units: Integers, unit: str, songs: int, k: int, segment: str
) -> Findings:
    """Return every metric of these lists, recorded under the given segment name."""
    findings: Findings = {
        Key(metric, None if metric in WITHOUT_CUTOFF else k, unit, segment): Tally.of(units, values)
        for (metric, within), values in outcome.values.items()
        if within == OVERALL
    }
    for measure in (catalogue_coverage, gini):
        findings[Key(measure.__name__, k, unit, segment)] = measure(outcome.songs, songs)
    return findings


def tally_segments(
    outcome: ListMetrics, units: Integers, unit: str, k: int, members: Mapping[str, Booleans]
) -> Findings:
    """Return the accuracy metrics for each segment of withheld songs and each segment of units."""
    findings: Findings = {
        Key(metric, k, unit, segment): Tally.of(units, values)
        for (metric, segment), values in outcome.values.items()
        if segment != OVERALL
    }
    for segment, chosen in members.items():
        for metric in _IN_EVERY_SEGMENT:
            values = outcome.values[metric, OVERALL]
            findings[Key(metric, k, unit, segment)] = Tally.of(units[chosen], values[chosen])
    return findings


def _values(
    lists: Lists, queries: Queries, withheld: Matrix, training: Catalog, k: int
) -> dict[tuple[str, str], Floats]:
    hits = Hits(values_at(withheld, lists.songs) > 0, np.diff(withheld.indptr), k)
    top = Lists._make(array[:, :k] for array in lists)
    overall = {metric: measure(hits) for metric, measure in ACCURACY.items()} | {
        "prediction_coverage": prediction_coverage(top),
        "fallback_share": fallback_share(top),
        "diversity": diversity(top.songs, training),
        "novelty": novelty(top.songs, training),
        "serendipity": serendipity(top.songs, hits, queries, training),
    }
    values = {(metric, OVERALL): value for metric, value in overall.items()}
    for segment, chosen in segments.of_songs(training).items():
        sought = (withheld @ chosen).astype(int)
        found = Hits(hits.in_top & chosen[top.songs], sought.clip(1), k)
        for metric in _IN_EVERY_SEGMENT:
            values[metric, segment] = np.where(sought > 0, ACCURACY[metric](found), np.nan)
    return values
