"""Take playlists out of a catalogue, and split each into cues and withheld songs.

The evaluation tests on such playlists, and a model that learns its weights trains on them.
"""

from typing import NamedTuple, Self

import numpy as np

from jobs.models.kernels import SparseRows, kernel, rows_of
from warehouse.data import NEAR_DUPLICATE_OVERLAP
from warehouse.data.arrays import NONE, Booleans, Integers, Matrix, binary_matrix
from warehouse.data.catalog import Catalog
from warehouse.data.sequences import Sequences


class OrderedCases(NamedTuple):
    """The cues and the withheld songs, as playlists × songs, and the cues' order if it is known."""

    cues: Matrix
    withheld: Matrix
    order: Sequences | None


class HeldOut(NamedTuple):
    """Some playlists, and the catalogue to train on without them. Songs have its numbers.

    training  The catalogue without these playlists and their near-duplicates.
    songs     Their songs in order, with repeats.
    firsts    For each element of `songs.songs`, the index of that song's first time in its row.
    """

    training: Catalog
    songs: Sequences
    firsts: Integers

    @classmethod
    def of(cls, catalog: Catalog, playlists: Integers, others: Integers | None = None) -> Self:
        """Hold out these playlists. `others` are left out of training as well."""
        unseen = with_near_duplicates(catalog, playlists)
        training = catalog.without(unseen if others is None else np.union1d(unseen, others))
        order = catalog.order or Sequences(catalog.entries.indptr, catalog.entries.indices)
        songs = order[playlists].renumbered(training.songs.numbers_of(catalog.songs.ids))
        pairs = songs.rows * len(catalog.songs) + songs.songs
        _, firsts, inverse = np.unique(pairs, return_index=True, return_inverse=True)
        return cls(training, songs, firsts[inverse])

    @property
    def sizes(self) -> Integers:
        """The number of distinct songs in each playlist."""
        return np.bincount(self.songs.rows[self._is_first], minlength=len(self.songs))

    def random_cues(self, counts: int | Integers, draws: Integers) -> OrderedCases:
        """Give the `counts` songs with the lowest draws. `draws` is parallel to `songs.songs`."""
        rows = self.songs.rows
        shuffled = np.lexsort((draws, ~self._is_first, rows))
        places = np.argsort(shuffled) - self.songs.starts[rows]
        is_cue = places[self.firsts] < np.broadcast_to(counts, len(self.songs))[rows]
        return self._cases(is_cue, ~is_cue)

    def first_cues(self, counts: Integers, withheld: int | None = None) -> OrderedCases:
        """Give all that plays before the song that would make more than `counts` distinct ones.

        Withhold so many of the new songs that follow, or else all of them.
        """
        rows, so_far = self.songs.rows, np.cumsum(self._is_first, dtype=np.int64)
        seen = so_far - so_far[self.songs.starts[rows]] + 1
        is_cue = seen <= counts[rows]
        is_near = True if withheld is None else seen <= counts[rows] + withheld
        return self._cases(is_cue, self._is_first & ~is_cue & is_near)

    @property
    def _is_first(self) -> Booleans:
        is_first: Booleans = self.firsts == np.arange(len(self.firsts))
        return is_first

    def _cases(self, is_cue: Booleans, is_withheld: Booleans) -> OrderedCases:
        rows, shape = self.songs.rows, (len(self.songs), len(self.training.songs))
        cues, withheld = (
            binary_matrix(rows[part], self.songs.songs[part], shape)
            for part in (is_cue, is_withheld)
        )
        return OrderedCases(cues, withheld, self.training.order and self.songs.where(is_cue))


def with_near_duplicates(catalog: Catalog, playlists: Integers) -> Integers:
    """Return these playlists and their near-duplicates, which would leak the answers."""
    found = np.zeros(len(catalog.playlists), bool)
    entries, postings = rows_of(catalog.entries), rows_of(catalog.postings)
    _mark_near_duplicates(playlists.astype(np.int64), entries, postings, found)
    return np.flatnonzero(found)


@kernel
def _mark_near_duplicates(
    playlists: Integers, entries: SparseRows, postings: SparseRows, found: Booleans
) -> None:
    held_by = np.full(len(postings.starts) - 1, NONE)
    compared_with = np.full(len(found), NONE)
    for playlist in playlists:
        songs = entries.columns[entries.starts[playlist] : entries.starts[playlist + 1]]
        held_by[songs] = playlist
        # A near-duplicate lacks at most m = (1 − overlap) · len(songs) of the songs, so it has one
        # of any m + 1. The last ones are the rarest, because songs are numbered by popularity.
        for song in songs[-1 - int((1 - NEAR_DUPLICATE_OVERLAP) * len(songs) + 1e-9) :]:
            for other in postings.columns[postings.starts[song] : postings.starts[song + 1]]:
                if compared_with[other] != playlist:
                    compared_with[other] = playlist
                    theirs = entries.columns[entries.starts[other] : entries.starts[other + 1]]
                    shared = 0
                    for each in theirs:
                        shared += held_by[each] == playlist
                    overlap = shared / (len(songs) + len(theirs) - shared)
                    found[other] |= overlap >= NEAR_DUPLICATE_OVERLAP
