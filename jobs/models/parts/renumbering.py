"""Use a scorer that numbers the songs in another order than its caller does."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from jobs.models.base import Lists, Parts, Queries, Scorer, Words
from warehouse.data.arrays import NONE, Floats, Integers, Matrix
from warehouse.data.catalog import Songs


class Renumbered(Scorer):
    def __init__(self, inner: Scorer, inward: Integers) -> None:
        """`inward` has the inner scorer's number for each of the caller's songs."""
        self.inner, self.learned = inner, inner.learned
        # NONE reads the last place, and so stays NONE.
        self.inward, self.outward = (
            np.append(numbers, NONE).astype(np.int32) for numbers in (inward, np.argsort(inward))
        )

    @property
    def words(self) -> Mapping[str, Words]:
        return self.inner.words

    def top(self, queries: Queries, n: int) -> Lists:
        lists = self.inner.top(renumbered_queries(queries, self.inward), n)
        return lists._replace(songs=self.outward[lists.songs])

    def score(self, queries: Queries, candidates: Integers) -> Floats:
        return self.inner.score(renumbered_queries(queries, self.inward), self.inward[candidates])

    def explain(self, query: Queries, song: int) -> list[Parts]:
        return self.explain_all(query, [song])[0]

    def explain_all(self, query: Queries, songs: Sequence[int]) -> list[list[Parts]]:
        asked = renumbered_queries(query, self.inward), self.inward[[*songs]].tolist()
        return [[*map(self._outward, parts)] for parts in self.inner.explain_all(*asked)]

    def _outward(self, parts: Parts) -> Parts:
        words = self.words.get(parts.kind)
        if (words.subject if words else parts.kind) != "cue":
            return parts
        return parts._replace(which=self.outward[parts.which.astype(int)])


def numbered_as(songs: Songs, scorer: Scorer, own: Songs) -> Scorer:
    """Return a scorer that takes the numbers of `songs`, for one that takes those of `own`."""
    is_same = np.array_equal(songs.ids, own.ids)
    return scorer if is_same else Renumbered(scorer, own.numbers_of(songs.ids))


def renumbered_queries(queries: Queries, numbers: Integers) -> Queries:
    """Return the same queries, in which song s has become `numbers[s]`."""
    changed: dict[str, Any] = {
        name: renumbered_columns(matrix, numbers)
        for name, matrix in vars(queries).items()
        if isinstance(matrix, csr_array)
    }
    order, timeline = queries.order, queries.timeline
    changed["order"] = order and order.renumbered(numbers)
    changed["timeline"] = timeline and timeline.renumbered(numbers)
    return replace(queries, **changed)


def renumbered_columns(matrix: Matrix, numbers: Integers) -> Matrix:
    columns = numbers[matrix.indices].astype(matrix.indptr.dtype)
    return csr_array((matrix.data, columns, matrix.indptr), shape=matrix.shape).sorted_indices()
