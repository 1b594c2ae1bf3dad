"""Metrics of how well a ranked list finds G, the set of songs withheld from a test case.

Each metric returns one value per case. In the formulas, "hits" is the number of songs of G in the
top k, and ranks start at 1. A short or empty list is measured like any other, so a model gains
nothing by declining to recommend.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from warehouse.data.arrays import Booleans, Floats, Integers, count_by_row


@dataclass(frozen=True)
class Hits:
    """The ranks at which each case's list has a withheld song."""

    at: Booleans  # Cases × ranks, True where the song is in G. It has at least max(k, |G|) ranks.
    withheld: Integers  # |G| for each case, which is never 0.
    k: int

    @property
    def in_top(self) -> Booleans:
        """The first k columns of `at`."""
        return self.at[:, : self.k]

    @property
    def count(self) -> Integers:
        """The number of hits in each case's top k."""
        return count_by_row(self.in_top)


def precision(hits: Hits) -> Floats:
    """Return hits / k. The denominator is k even if the list is shorter.

    >>> hits = Hits(np.array([[False, True, False, True]]), withheld=np.array([3]), k=4)
    >>> precision(hits).tolist()  # 2 / 4
    [0.5]
    """
    return hits.count / hits.k


def recall(hits: Hits) -> Floats:
    """Return hits / |G|. It cannot reach 1 if more than k songs are withheld.

    >>> hits = Hits(np.array([[False, True, False, True]]), withheld=np.array([3]), k=4)
    >>> recall(hits).round(3).tolist()  # 2 / 3
    [0.667]
    """
    return hits.count / hits.withheld


def f1(hits: Hits) -> Floats:
    """Return 2 · hits / (k + |G|), the harmonic mean of precision and recall, or 0 without a hit.

    >>> hits = Hits(np.array([[False, True, False, True]]), withheld=np.array([3]), k=4)
    >>> f1(hits).round(3).tolist()  # 2 · 2 / (4 + 3)
    [0.571]
    """
    return 2 * hits.count / (hits.k + hits.withheld)


def ndcg(hits: Hits) -> Floats:
    """Return the normalised discounted cumulative gain, DCG / ideal DCG.

    DCG is Σ 1 / log₂(rank + 1) over the hits. The ideal list starts with min(k, |G|) hits, so a
    list can score 1 even if more than k songs are withheld. A list without a hit scores 0.

    >>> hits = Hits(np.array([[False, True, False, True]]), withheld=np.array([3]), k=4)
    >>> ndcg(hits).round(3).tolist()  # (1/log₂3 + 1/log₂5) / (1 + 1/log₂3 + 1/log₂4)
    [0.498]
    """
    gains = 1 / np.log2(np.arange(2, hits.k + 2))
    shares: Floats = (hits.in_top * gains).sum(axis=1) / gains.cumsum()[
        hits.withheld.clip(max=hits.k) - 1
    ]
    return shares


def reciprocal_rank(hits: Hits) -> Floats:
    """Return 1 / the rank of the first hit, or 0 if the top k has no hit.

    >>> hits = Hits(np.array([[False, True, True], [False, False, True]]), np.array([2, 1]), k=2)
    >>> reciprocal_rank(hits).tolist()
    [0.5, 0.0]
    """
    return np.where(hits.count > 0, 1 / (hits.in_top.argmax(axis=1) + 1), 0)


def r_precision(hits: Hits) -> Floats:
    """Return the number of withheld songs in the first |G| ranks, divided by |G|. It ignores k.

    >>> hits = Hits(np.array([[False, True, False, True]]), withheld=np.array([3]), k=4)
    >>> r_precision(hits).round(3).tolist()  # One of the first three songs is in G.
    [0.333]
    """
    early = np.arange(hits.at.shape[1]) < hits.withheld[:, np.newaxis]
    return count_by_row(hits.at & early) / hits.withheld


def average_precision(hits: Hits) -> Floats:
    """Return (Σ precision at the rank of each hit) / min(k, |G|), or 0 without a hit.

    Its mean over the cases is the mean average precision (MAP).

    >>> hits = Hits(np.array([[False, True, False, True]]), withheld=np.array([3]), k=4)
    >>> average_precision(hits).round(3).tolist()  # (1/2 + 2/4) / 3
    [0.333]
    """
    precisions = hits.in_top.cumsum(axis=1) / np.arange(1, hits.k + 1)
    shares: Floats = (precisions * hits.in_top).sum(axis=1) / hits.withheld.clip(max=hits.k)
    return shares


def hit_rate(hits: Hits) -> Floats:
    """Return 1 for a list with a hit in its top k, and 0 otherwise.

    >>> hits = Hits(np.array([[False, True, True], [False, False, True]]), np.array([2, 1]), k=2)
    >>> hit_rate(hits).tolist()
    [1.0, 0.0]
    """
    return (hits.count > 0) * 1.0


ACCURACY: dict[str, Callable[[Hits], Floats]] = {
    measure.__name__: measure
    for measure in (precision, recall, f1, ndcg, reciprocal_rank, r_precision, hit_rate)
} | {"map": average_precision}
WITHOUT_CUTOFF = {"r_precision"}
