"""Songs in the order in which they play."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from warehouse.data.arrays import Integers


@dataclass(frozen=True)
class Sequences:
    """A sequence of song numbers for each row: row i is `songs[starts[i] : starts[i + 1]]`.

    Unlike a row of a matrix, a sequence has an order, and may repeat a song. Indexing with a slice
    or an array of rows gives those rows.
    """

    starts: Integers
    songs: Integers

    @classmethod
    def of(cls, lengths: Integers, songs: Integers) -> Self:
        """Cut `songs` into sequences of these lengths."""
        return cls(np.append(0, lengths.cumsum()).astype(np.int32), songs.astype(np.int32))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __bool__(self) -> bool:
        """It is true even without rows, so that `order and ...` tests only for None."""
        return True

    def __getitem__(self, rows: slice | Integers) -> Self:
        firsts = self.starts[:-1][rows]
        lengths = self.starts[1:][rows] - firsts
        shifts = np.repeat(firsts - (lengths.cumsum() - lengths), lengths)
        return self.of(lengths, self.songs[np.arange(len(shifts)) + shifts])

    @property
    def lengths(self) -> Integers:
        return np.diff(self.starts)

    @property
    def rows(self) -> Integers:
        """The row of each element of `songs`."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @property
    def ages(self) -> Integers:
        """How many songs follow each element of `songs` in its row."""
        return np.repeat(self.starts[1:], self.lengths) - 1 - np.arange(len(self.songs))

    def where(self, kept: NDArray[np.bool_]) -> Self:
        """Return a copy with only the marked elements of `songs`."""
        return self.of(np.bincount(self.rows[kept], minlength=len(self)), self.songs[kept])

    def renumbered(self, numbers: Integers) -> Self:
        """Return a copy in which song s has become `numbers[s]`."""
        return type(self)(self.starts, numbers[self.songs].astype(np.int32))
