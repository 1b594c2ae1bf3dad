"""The song is well known, or is being taken up now. This is no evidence about the query.

N(d) is the sum of exp(−age / d) over each playlist's or listener's first use of the song.

    strength      = L(strength(y), 0.5)
    reach         = ln(1 + the playlists and listeners that have y)
    taken_up      = L(N(45), 0.3)
    in_rotation   = L(Σ over them of ln(1 + their uses of y, each weighted exp(−age / 14)), 0.3)
    just_arrived  = exp(−the age of its first use by anyone / 21)
    rising_artist = L(N(21) over all songs of y's artists, on average, 0.5)
    artist_size   = ln(1 + the strength of all songs of y's artists, on average)
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from jobs.models.base import Words
from jobs.models.blend.signals.base import Batch, DatedSignal, lift, shares
from jobs.models.parts.products import as_matrix, top_cells, top_products
from jobs.models.parts.strength import fading_of, strength_of, uses_of
from warehouse.data.arrays import Floats, Integers, empty_matrix, one_per_row
from warehouse.data.catalog import Catalog

_RISING_SONGS = 2000


class Momentum(DatedSignal):
    title = "Popular at the moment"
    terms: ClassVar = {
        "strength": "It is much played or added",
        "reach": "Many playlists and listeners have it",
        "taken_up": "Many have taken it up lately",
        "in_rotation": "It is in heavy rotation",
        "just_arrived": "It has only just arrived",
        "rising_artist": "Its artist is on the rise",
        "artist_size": "Its artist is much played or added",
    }
    words: ClassVar = {"rising": Words("popular at the moment")}

    def __init__(self, catalog: Catalog) -> None:
        fading, uses, credit = fading_of(catalog), uses_of(catalog), shares(catalog.song_artists)
        taken_up = {days: fading.first(days).sum(axis=0) * 1.0 for days in (21, 45)}
        reach, dated = (each.sign().sum(axis=0) for each in (uses, fading.counts))
        age = np.where(reach > dated, np.inf, fading.first_ages.max(axis=0).toarray())
        by_song = [
            lift(strength := strength_of(uses), 0.5),
            np.log1p(reach),
            lift(taken_up[45], 0.3),
            lift(strength_of(fading.total(14)), 0.3),
            np.exp(-age / 21) * (dated > 0),
            lift(credit @ (catalog.artists @ taken_up[21]), 0.5),
            np.log1p(credit @ (catalog.artists @ strength)),
        ]
        self.by_song = np.array(by_song, np.float32)
        rising = csr_array(taken_up[21][np.newaxis])
        best = top_cells(rising, _RISING_SONGS, empty_matrix(rising.shape))
        self.rising = as_matrix(*best, len(catalog.songs))

    def values(self, batch: Batch, songs: Integers) -> Sequence[Floats]:
        return [term[songs] for term in self.by_song]

    def suggest(self, batch: Batch, n: int) -> Integers:
        is_dated = np.diff(batch.history.counts.indptr) > 0
        return top_products(one_per_row(is_dated - 1, 1), self.rising, 2 * n, batch.excluded)[0]
