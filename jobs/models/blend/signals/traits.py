"""The song shares an album, or genres, with the cues.

same_album = ln(1 + the number of cues on y's album)
same_genre = the mean over the cues of the cosine of their genres and y's
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from jobs.models.base import Words
from jobs.models.blend.signals.base import Batch, Signal, unit_rows
from jobs.models.kernels.shortlists import sums_over_traits
from warehouse.data.arrays import NONE, Floats, Integers, one_per_row
from warehouse.data.catalog import Catalog


class Album(Signal):
    title = "On the same album"
    terms: ClassVar = {
        "same_album": "It is on an album with some of the cues",
    }
    words: ClassVar = {"album": Words("same album")}
    links: ClassVar = {"same_album": 0}

    def __init__(self, catalog: Catalog) -> None:
        self.albums = one_per_row(catalog.songs.albums, int(catalog.songs.albums.max()) + 1)

    @staticmethod
    def has_material(catalog: Catalog) -> bool:
        return bool((catalog.songs.albums != NONE).any())

    def values(self, batch: Batch, songs: Integers) -> Sequence[Floats]:
        return [np.log1p(sums_over_traits(batch.queries.cues @ self.albums, self.albums, songs))]


class Genre(Signal):
    title = "In the same genres"
    terms: ClassVar = {
        "same_genre": "It shares genres with the cues",
    }
    words: ClassVar = {"same_genre": Words("same genre")}

    def __init__(self, catalog: Catalog) -> None:
        self.genres = unit_rows(catalog.genres.T.tocsr())

    @staticmethod
    def has_material(catalog: Catalog) -> bool:
        return bool(catalog.genres.nnz)

    def values(self, batch: Batch, songs: Integers) -> Sequence[Floats]:
        return [sums_over_traits(batch.cue_shares @ self.genres, self.genres, songs)]
