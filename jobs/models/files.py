"""Which songs have a file for each query, as arrays. That can differ between sources."""

from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from warehouse.data.arrays import Booleans, Integers
from warehouse.data.catalog import Catalog

if TYPE_CHECKING:
    from warehouse.data.playable import Playable


class Files(NamedTuple):
    """The songs with a file, for a batch of queries.

    has_file  An array of sources × songs.
    sources   Each query's row in that array.
    """

    has_file: Booleans
    sources: Integers

    @classmethod
    def of(cls, catalog: Catalog, playable: "Playable", unit: str, ids: Integers) -> Self:
        """`ids` has the id of each query's playlist or listener, as `unit` says, or NONE."""
        names = [playable.source_of(unit, each) for each in ids.tolist()]
        asking, sources = np.unique(names, return_inverse=True)
        has_file = np.zeros((len(asking), len(catalog.songs) + 1), bool)  # NONE is the last place.
        for row, source in enumerate(asking.tolist()):
            has_file[row, catalog.song_numbers(playable.songs_for(source))] = True
        return cls(has_file[:, :-1], sources)
