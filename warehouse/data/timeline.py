"""When each playlist gained its songs, or each listener played them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from warehouse.data import DAY
from warehouse.data.arrays import Floats, Integers, Matrix

_STRAY_SHARE = 0.001


@dataclass(frozen=True)
class Timeline:
    """Dated events for each row. Row i has those from `starts[i]` up to `starts[i + 1]`.

    songs   The number of each event's song.
    times   When it happened, in seconds since 1970.
    counts  How often: 1 for a playlist's entry, or a listener's plays of the song in one week.

    Indexing with a slice or an array of rows gives those rows.
    """

    starts: Integers
    songs: Integers
    times: Floats
    counts: Floats

    @classmethod
    def of(
        cls,
        height: int,
        rows: Integers,
        songs: Integers,
        times: Floats,
        counts: Floats | int = 1,
    ) -> Self:
        """Build `height` rows from events that are sorted by row. Undated ones are left out."""
        kept = ~np.isnan(times)
        starts = np.append(0, np.bincount(rows[kept], minlength=height).cumsum())
        counts = np.broadcast_to(counts, len(songs))[kept].astype(np.float32)
        return cls(starts, songs[kept].astype(np.int32), times[kept], counts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __bool__(self) -> bool:
        """It is true even without rows, so that `timeline and ...` tests only for None."""
        return True

    def __getitem__(self, rows: slice | Integers) -> Self:
        firsts = self.starts[:-1][rows]
        lengths = self.starts[1:][rows] - firsts
        starts = np.append(0, lengths.cumsum())
        events = np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], lengths)
        return type(self)(starts, self.songs[events], self.times[events], self.counts[events])

    @property
    def rows(self) -> Integers:
        """The row of each event."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    @property
    def end(self) -> float:
        """The time of the latest event, but for a few stray ones, whose dates may be mistyped."""
        return float(np.quantile(self.times, 1 - _STRAY_SHARE, method="lower"))

    def where(self, kept: NDArray[np.bool_]) -> Self:
        """Return a copy with only the marked events."""
        events = self.rows[kept], self.songs[kept], self.times[kept], self.counts[kept]
        return self.of(len(self), *events)

    def by_time(self, songs: int) -> tuple[Matrix, Integers]:
        """Group each row's events by their time, for a timeline that is sorted so.

        Return a binary matrix of groups × songs, and the place of each group's first event.
        """
        is_first = (np.diff(self.rows, prepend=-1) != 0) | (np.diff(self.times, prepend=0) != 0)
        firsts = np.flatnonzero(is_first)
        starts = np.append(firsts, len(self.songs)).astype(np.int32)
        groups = csr_array((np.ones(starts[-1]), self.songs, starts), shape=(len(firsts), songs))
        return groups.sorted_indices(), firsts

    def renumbered(self, numbers: Integers) -> Self:
        """Return a copy in which song s has become `numbers[s]`."""
        return replace(self, songs=numbers[self.songs].astype(np.int32))

    def padded(self, rows: int) -> Self:
        """Return a copy with so many empty rows appended."""
        return replace(self, starts=np.pad(self.starts, (0, rows), "edge"))

    def above(self, other: "Timeline") -> Self:
        """Return a copy with the other's rows appended."""
        starts = np.append(self.starts, self.starts[-1] + other.starts[1:])
        songs, times = np.append(self.songs, other.songs), np.append(self.times, other.times)
        return type(self)(starts, songs, times, np.append(self.counts, other.counts))


class Fading:
    """A timeline as matrices of rows × songs, in which an event counts less the older it is.

    An event's age is in days before `now`. Without that, it counts from its own row's latest event,
    so that an old export or a dormant playlist is read as of its own last day.
    """

    def __init__(self, timeline: Timeline, songs: int, now: float | None = None) -> None:
        rows, height = timeline.rows, len(timeline)
        latest = np.full(height, -np.inf if now is None else now)
        if now is None:
            np.maximum.at(latest, rows, timeline.times)
        self._ages = (latest[rows] - timeline.times).clip(0) / DAY
        self._counts, self._shape = timeline.counts, (height, songs)
        cells, self._cell_of = np.unique(rows * songs + timeline.songs, return_inverse=True)
        self._columns = (cells % songs).astype(np.int32)
        self._starts = np.searchsorted(cells, np.arange(height + 1) * songs).astype(np.int32)

    @cached_property
    def counts(self) -> Matrix:
        """The total count of each row's events with each song."""
        return self._matrix(np.bincount(self._cell_of, self._counts, len(self._columns)))

    @cached_property
    def first_ages(self) -> Matrix:
        """The age of each row's first event with each song. Zeros stay stored."""
        ages = np.zeros(len(self._columns))
        np.maximum.at(ages, self._cell_of, self._ages)
        return self._matrix(ages)

    def total(self, days: float) -> Matrix:
        """Return the sum of count · exp(−age / days) over each row's events with each song."""
        weights = self._counts * _faded(self._ages, days)
        return self._matrix(np.bincount(self._cell_of, weights, len(self._columns)))

    def first(self, days: float) -> Matrix:
        """Return exp(−age / days) for each row's first event with each song."""
        return self._matrix(_faded(self.first_ages.data, days))

    def _matrix(self, values: Floats | Integers) -> Matrix:
        return csr_array((values * 1.0, self._columns, self._starts), shape=self._shape)


def _faded(ages: Floats, days: float) -> Floats:
    """The weight stops falling before it would be too small for single precision."""
    weights: Floats = np.exp(-(ages / days).clip(max=30))
    return weights
