"""What every signal has in common. A signal is one kind of evidence that a song fits a query."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from scipy.sparse import csr_array

from jobs.models.base import Queries, Words
from jobs.models.kernels import kernel, total_of
from jobs.models.kernels.shortlists import places_in_rows, sums_by_place
from jobs.models.parts.products import with_values
from warehouse.data.arrays import NONE, Floats, Integers, Matrix, empty_matrix
from warehouse.data.catalog import Catalog
from warehouse.data.timeline import Fading

Result = TypeVar("Result")

RECENT_CUES = 12  # Cues before these have no weight in a signal that follows the order.


@dataclass(frozen=True)
class QueryBatch:
    """Some queries, which keep what has been worked out about them."""

    queries: Queries
    _results: dict[object, Any] = field(default_factory=dict, kw_only=True)

    def once(self, work: Callable[[Self], Result]) -> Result:
        """Return `work(self)`, which is called only the first time."""
        if work not in self._results:
            self._results[work] = work(self)
        result: Result = self._results[work]
        return result

    @cached_property
    def history(self) -> Fading:
        return self.queries.history


@dataclass(frozen=True)
class Batch(QueryBatch):
    """Some queries, with what several signals need to know about them.

    similar  A matrix of queries × playlists: each playlist's share of `noisy_bayes`' weight.
    known    The songs not to suggest, if there are more of them than the cues.
    """

    similar: Matrix
    known: Matrix | None = None

    @property
    def excluded(self) -> Matrix:
        return self.queries.cues if self.known is None else self.known

    def held_by_similar(self, entries: Matrix, songs: Integers, weights: Floats) -> Floats:
        """Return, for each shortlisted song, the sum of the weights of the playlists that hold it.

        `weights` is parallel to `similar.data`. The playlists are read only on the first call.
        """
        if "places" not in self._results:
            self._results["places"] = places_in_rows(self.similar, entries, songs)
        return sums_by_place(self.similar, self._results["places"], weights, songs.shape[1])

    @cached_property
    def cue_shares(self) -> Matrix:
        """A matrix of queries × songs, with 1 / n at each of a query's n cues."""
        return shares(self.queries.cues)

    def recent(self, decay: float) -> Matrix:
        """Return queries × songs, with decay^age at the last cues. The last one has age 0."""
        return with_values(self._ages, decay**self._ages.data)

    @cached_property
    def _ages(self) -> Matrix:
        order, shape = self.queries.order, self.queries.cues.shape
        if order is None:
            return empty_matrix(shape)
        last = order.where(order.ages < RECENT_CUES)
        return csr_array((last.ages.astype(float), last.songs, last.starts), shape=shape)


class Signal(ABC):
    """A signal, fitted on a catalogue. It has one or more terms, each with a weight of its own.

    A term is 0 where there is no evidence. It must not depend on the songs that are in no playlist,
    because in a test those are the withheld ones.
    """

    title: ClassVar[str]  # This says in a few words what kind of evidence it is.
    terms: ClassVar[Mapping[str, str]]  # Each term's name, with what a high value says of a song.
    # These are the kinds of reason that it gives. The first is its name.
    words: ClassVar[Mapping[str, Words]]
    # A song is linked to the query if one of these terms is above its value. Else it is a fallback.
    links: ClassVar[Mapping[str, float]] = {}
    most_cues_to_link: ClassVar[float] = np.inf  # For a query with more, its terms link no song.
    is_learned: ClassVar[bool] = True  # If not, its terms keep their shipped weights.

    @abstractmethod
    def __init__(self, catalog: Catalog) -> None: ...

    @classmethod
    def kind(cls) -> str:
        return next(iter(cls.words))

    @staticmethod
    def has_material(catalog: Catalog) -> bool:
        """Return whether the catalogue has what this signal needs. If not, it is left out."""
        return True

    @abstractmethod
    def values(self, batch: Batch, songs: Integers) -> Sequence[Floats]:
        """Return an array like `songs` for each term. `songs` has a shortlist for each query."""

    def suggest(self, batch: Batch, n: int) -> Integers | None:
        """Return n songs for each query's shortlist, or None if this signal suggests none."""
        return None

    def explain(self, batch: Batch, song: int) -> tuple[str, int]:
        """Return the kind of reason for a batch of one query, and what it names, or NONE."""
        return self.kind(), NONE


class DatedSignal(Signal):
    """A signal that needs to know when songs were added or played."""

    @staticmethod
    def has_material(catalog: Catalog) -> bool:
        return catalog.timeline is not None


def lift(values: Floats, typical: float) -> Floats:
    """Return ln(1 + values / typical), which the formulas write as L(values, typical)."""
    lifted: Floats = values * np.float32(1 / typical)
    lifted += 1  # log1p is ten times as slow.
    np.log(lifted, out=lifted)
    return lifted


def strongest(numbers: Integers, values: Floats) -> int:
    """Return the number that has the highest value, or NONE if none is positive."""
    return int(numbers[np.argmax(values)]) if (values > 0).any() else NONE


def shares(matrix: Matrix, values: Floats | None = None) -> Matrix:
    """Scale each row of the matrix, or of the matrix with these values, to add up to 1."""
    scaled = (matrix.data if values is None else values).astype(np.float64)
    _divide_by_totals(matrix.indptr, scaled)
    return with_values(matrix, scaled)


@kernel
def _divide_by_totals(starts: Integers, values: Floats) -> None:
    for row in range(len(starts) - 1):
        own = values[starts[row] : starts[row + 1]]
        total = total_of(own)
        for i in range(len(own) if total > 0 else 0):
            own[i] /= total


def unit_rows(matrix: Matrix) -> Matrix:
    """Scale each row of the matrix to a length of 1."""
    return with_values(matrix, np.sqrt(shares(matrix, matrix.data**2).data))
