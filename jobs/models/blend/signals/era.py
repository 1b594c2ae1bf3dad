"""The song came out at about the same time as the cues.

With t = ln(years before the catalogue's newest + 0.7), so that old years lie closer together,
alike(s, y) = exp(−|t(s) − t(y)| / 0.2). Means are over the songs that have a year.

    same_era  = L(the mean of alike(s, y) over the cues, 0.03)
    their_era = ln((Σ alike(s, y) / usual(y) + 1) / (the number of cues + 1))

usual(y) is the mean of alike(s, y) over the entries of all playlists. A song without a year gets
the `same_era` of an average song, so that it is not held against it.
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from jobs.models.base import Words
from jobs.models.blend.signals.base import Batch, Signal, lift
from jobs.models.parts.products import as_matrix, top_cells, top_products
from warehouse.data.arrays import NONE, Floats, Integers, empty_matrix, one_per_row
from warehouse.data.catalog import Catalog

_WIDTH, _HITS_PER_YEAR = 0.2, 50


class Era(Signal):
    title = "From the same era"
    terms: ClassVar = {
        "same_era": "It came out at about the same time as the cues",
        "their_era": "The cues favour its era more than most playlists do",
    }
    words: ClassVar = {"era": Words("same era")}

    def __init__(self, catalog: Catalog) -> None:
        known = ~np.isnan(catalog.songs.years)
        years = np.unique(catalog.songs.years[known])
        self.year_of = np.where(known, np.searchsorted(years, catalog.songs.years), NONE)
        self.years = one_per_row(self.year_of, len(years))
        entries = catalog.popularity @ self.years
        self.mix = entries / entries.sum()
        # A few songs with a mistyped, later year must not shift all the others.
        newest = years[np.searchsorted(self.mix.cumsum(), 0.99)]
        times = np.log((newest - years).clip(0) + 0.7)
        self.alike = np.exp(-np.abs(times - times[:, np.newaxis]) / _WIDTH)
        self.usual = (self.alike * self.mix).sum(axis=1)
        by_year = self.years.T.tocsr()
        by_year.data = catalog.popularity[by_year.indices] * 1.0
        by_year.eliminate_zeros()
        hits = top_cells(by_year, _HITS_PER_YEAR, empty_matrix(by_year.shape))
        self.hits = as_matrix(*hits, by_year.shape[1])

    @staticmethod
    def has_material(catalog: Catalog) -> bool:
        return bool(catalog.popularity[~np.isnan(catalog.songs.years)].any())

    def values(self, batch: Batch, songs: Integers) -> Sequence[Floats]:
        by_year = batch.queries.cues @ self.years
        sums, cues = by_year @ self.alike, by_year.sum(axis=1)[:, np.newaxis]
        same = lift(sums / cues.clip(1), 0.03)
        theirs = np.log((sums / self.usual + 1) / (cues + 1))
        # The year NONE reads the last column.
        tables = [
            np.column_stack([same, (same * self.mix).sum(axis=1)]),
            np.column_stack([theirs, np.zeros(len(songs))]),
        ]
        return [np.take_along_axis(table, self.year_of[songs], axis=1) for table in tables]

    def suggest(self, batch: Batch, n: int) -> Integers:
        """Suggest the most popular songs of the cues' years."""
        return top_products(batch.queries.cues @ self.years, self.hits, n, batch.excluded)[0]
