"""Scores for songs that nobody has had the chance to try: new releases, and songs in no playlist.

No test can judge these, as they have no past. So their scores are not learned. Each is a chance,
like the learned scores: that the next song is such a one, times the artist's share of the query.

    score(y) = Σ over y's artists a of share(a) · (new(y) / √Σ new + 0.05 · unused(y) / √Σ unused)
    new(y)    = newness(y) / (1 + pop(y))⁵, where `parts/newness.py` defines the newness
    unused(y) = 1 if nobody has y

The sums under the roots are over a's songs, and are at least 1.
"""

from typing import ClassVar

import numpy as np

from jobs.models.base import Words
from jobs.models.blend.signals.base import Batch, shares, strongest
from jobs.models.kernels.shortlists import sums_over_traits
from jobs.models.parts.newness import newness
from jobs.models.parts.products import top_products, with_values
from warehouse.data.arrays import Floats, Integers, Matrix, row_of_each_cell
from warehouse.data.catalog import Catalog

_UNUSED_CHANCE = 0.05
_FADING = 5  # Once a song has been tried, its learned score is the better guide.


class Untried:
    words: ClassVar = {"new_release": Words("a new release", "a new release by {}", "artist")}

    def __init__(self, catalog: Catalog) -> None:
        self.artists, self.is_unused = catalog.song_artists, ~catalog.is_used
        self.new = newness(catalog) / (1.0 + catalog.popularity) ** _FADING
        songs, artist = catalog.artists.indices, row_of_each_cell(catalog.artists)
        new = self.new[songs] / np.sqrt((catalog.artists @ self.new).clip(1))[artist]
        unused = self.is_unused[songs] / np.sqrt((catalog.artists @ self.is_unused).clip(1))[artist]
        self.songs = with_values(catalog.artists, new + _UNUSED_CHANCE * unused).copy()
        self.songs.eliminate_zeros()
        self.by_song = self.songs.T.tocsr()

    def suggest(self, batch: Batch, n: int) -> Integers:
        return top_products(batch.once(self._interest), self.songs, n, batch.excluded)[0]

    def scores(self, batch: Batch, songs: Integers) -> Floats:
        return sums_over_traits(batch.once(self._interest), self.by_song, songs)

    def explain(self, batch: Batch, song: int) -> tuple[str, int]:
        own = self.artists[[song]].indices
        artist = strongest(own, batch.once(self._interest)[:, own].toarray()[0])
        return "new_release" if self.new[song] else "same_artist", artist

    def _interest(self, batch: Batch) -> Matrix:
        """Return queries × artists, with each artist's share of the query."""
        queries = batch.queries
        return shares((shares(queries.liked) + shares(batch.history.total(90))) @ self.artists)
