"""Listeners and playlists in one catalogue, so that each can make up for a lack of the other."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from jobs.models.parts.products import favourites, with_values
from jobs.models.parts.renumbering import renumbered_columns
from warehouse.data.arrays import Matrix, empty_matrix
from warehouse.data.catalog import Catalog, Units
from warehouse.data.listening import Listening
from warehouse.data.timeline import Timeline

MOST_SONGS = 500  # A listener counts with this many favourites, which bounds the work on each.


class Crowd(NamedTuple):
    """What the signals of `taste` are fitted on.

    catalog    Has a playlist for each listener, followed by the playlists that no listener owns.
    liking     Its entries with their strengths. A playlist's songs each have 1.
    listeners  The number of listeners.
    sessions   Those of `Listening`, in this catalogue's numbers.

    The catalogue has a timeline only if the listeners have one. It has all their dated songs.
    """

    catalog: Catalog
    liking: Matrix
    listeners: int
    sessions: Timeline | None

    @classmethod
    def of(cls, listening: Listening) -> Self:
        own, others = listening.catalog, listening.playlists
        as_own = own.songs.numbers_of(others.songs.ids)
        theirs = renumbered_columns(others.entries, as_own)
        rows = [favourites(listening.liking, MOST_SONGS), theirs.astype(np.float32)]
        liking = csr_array(vstack(rows, format="csr"))
        ids, sources, keys = (
            np.append(getattr(own.units, name), getattr(others.units, name))
            for name in ("ids", "sources", "keys")
        )
        timeline = own.timeline and own.timeline.padded(len(others.units))
        if own.timeline and others.timeline:
            timeline = own.timeline.above(others.timeline.renumbered(as_own))
        catalog = replace(
            own,
            units=Units.bare(ids, sources, keys),
            entries=with_values(liking, np.ones(liking.nnz)),
            timeline=timeline,
            libraries=empty_matrix(liking.shape),
        ).renumbered()
        numbers = catalog.songs.numbers_of(own.songs.ids)
        sessions = listening.sessions and listening.sessions.renumbered(numbers)
        return cls(catalog, renumbered_columns(liking, numbers), len(own.units), sessions)
