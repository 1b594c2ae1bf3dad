"""How well lists find the withheld songs G. Each measure gives one value per case.

A short or empty list is measured like any other, so a model gains nothing by declining.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from warehouse.catalog import Booleans, Floats, Integers, count_by_row


@dataclass(frozen=True)
class Hits:
    at: Booleans  # Cases × ranks: whether the song there is in G. At least max(k, |G|) wide.
    withheld: Integers  # |G|, never 0.
    k: int

    @property
    def in_top(self) -> Booleans:
        return self.at[:, : self.k]

    @property
    def count(self) -> Integers:
        return count_by_row(self.in_top)


def precision(hits: Hits) -> Floats:
    """hits / k."""
    return hits.count / hits.k


def recall(hits: Hits) -> Floats:
    """hits / |G|."""
    return hits.count / hits.withheld


def f1(hits: Hits) -> Floats:
    """The harmonic mean of precision and recall: 2 · hits / (k + |G|)."""
    return 2 * hits.count / (hits.k + hits.withheld)


def ndcg(hits: Hits) -> Floats:
    """Σ 1 / log₂(rank + 1) over the hits, over that sum for min(k, |G|) hits at the top."""
    gains = 1 / np.log2(np.arange(2, hits.k + 2))
    shares: Floats = (hits.in_top * gains).sum(axis=1) / gains.cumsum()[
        hits.withheld.clip(max=hits.k) - 1
    ]
    return shares


def reciprocal_rank(hits: Hits) -> Floats:
    """1 / the rank of the first hit; 0 without a hit in the top k."""
    return np.where(hits.count > 0, 1 / (hits.in_top.argmax(axis=1) + 1), 0)


def r_precision(hits: Hits) -> Floats:
    """The hits in the first |G| places, / |G|. It ignores k."""
    early = np.arange(hits.at.shape[1]) < hits.withheld[:, np.newaxis]
    return count_by_row(hits.at & early) / hits.withheld


def average_precision(hits: Hits) -> Floats:
    """Σ precision at the rank of each hit, / min(k, |G|). Its mean over the cases is MAP."""
    precisions = hits.in_top.cumsum(axis=1) / np.arange(1, hits.k + 1)
    shares: Floats = (precisions * hits.in_top).sum(axis=1) / hits.withheld.clip(max=hits.k)
    return shares


def hit_rate(hits: Hits) -> Floats:
    """1 for a list with any hit, else 0."""
    return (hits.count > 0) * 1.0


ACCURACY: dict[str, Callable[[Hits], Floats]] = {
    measure.__name__: measure
    for measure in (precision, recall, f1, ndcg, reciprocal_rank, r_precision, hit_rate)
} | {"map": average_precision}
WITHOUT_CUTOFF = {"r_precision"}
