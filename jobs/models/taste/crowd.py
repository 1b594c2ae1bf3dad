"""Listeners and playlists in one catalogue, so that each can make up for a lack of the other."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from jobs.models.parts.products import with_values
from jobs.models.parts.renumbering import renumbered_columns
from warehouse.data.catalog import Catalog, Matrix, Units, empty_matrix
from warehouse.data.listening import Listening

MOST_SONGS = 500  # A listener counts with this many favourites, which bounds the work on each.


class Crowd(NamedTuple):
    """What the signals of `taste` are fitted on.

    catalog    Has a playlist for each listener, followed by the playlists that no listener owns.
    liking     Its entries with their strengths. A playlist's songs each have 1.
    listeners  The number of listeners.
    """

    catalog: Catalog
    liking: Matrix
    listeners: int

    @classmethod
    def of(cls, listening: Listening) -> Self:
        own, others = listening.catalog, listening.playlists
        theirs = renumbered_columns(others.entries, own.songs.numbers_of(others.songs.ids))
        rows = [favourites(listening.liking, MOST_SONGS), theirs.astype(np.float32)]
        liking = csr_array(vstack(rows, format="csr"))
        ids, sources, keys = (
            np.append(getattr(own.units, name), getattr(others.units, name))
            for name in ("ids", "sources", "keys")
        )
        catalog = replace(
            own,
            units=Units.bare(ids, sources, keys),
            entries=with_values(liking, np.ones(liking.nnz)),
            libraries=empty_matrix(liking.shape),
        ).renumbered()
        numbers = catalog.songs.numbers_of(own.songs.ids)
        return cls(catalog, renumbered_columns(liking, numbers), len(own.units))


def favourites(liking: Matrix, n: int) -> Matrix:
    """Keep the n highest cells of each row. Of equal ones, keep those of the rarer songs."""
    starts = liking.indptr
    if not len(long_rows := np.flatnonzero(np.diff(starts) > n)):
        return liking
    kept = liking.copy()
    for row in long_rows:
        values = kept.data[starts[row] : starts[row + 1]]
        values[np.argsort(values, kind="stable")[:-n]] = 0
    kept.eliminate_zeros()
    return kept
