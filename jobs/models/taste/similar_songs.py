"""The song goes with songs that the listener likes, or with songs that they keep skipping.

    sim(s, y) = Σ over the listeners and playlists h of x(h, s) · x(h, y) / |h|^0.7,
                divided by (Σ x(h, s)² + 2)^0.7 · (Σ x(h, y)² + 2)^0.4

Each song keeps its 100 most similar. `similar_songs` and `log_similar_songs` are
Σ x(s) · sim(s, y), made `relative`. With k(s) how firmly the listener skips s:

    like_skipped   = Σ k(s) · sim(s, y) / (that + Σ x(s) · sim(s, y))
    skipped_artist = Σ k(s) over the songs of y's artists / (that + the same sum of x(s) + 1)
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from jobs.models.base import Words
from jobs.models.blend.signals.base import Batch, Signal, strongest
from jobs.models.kernels.shortlists import products_at, sums_over_traits
from jobs.models.parts.products import terms, top_products, with_values
from jobs.models.parts.similar_songs import similarity_matrix
from jobs.models.taste.base import relative
from jobs.models.taste.crowd import Crowd
from warehouse.data.arrays import Floats, Integers, Matrix, row_of_each_cell

_KEPT = 100


class SimilarSongs(Signal):
    title = "Goes with songs that the listener likes"
    terms: ClassVar = {
        "similar_songs": "It goes strongly with liked songs",
        "log_similar_songs": "It goes with liked songs at all",
    }
    words: ClassVar = {
        "similar_song": Words("goes with songs that you like", "goes with {}", "cue")
    }
    links: ClassVar = {"similar_songs": 0}

    def __init__(self, crowd: Crowd) -> None:
        liking, sizes = crowd.liking, crowd.catalog.sizes[row_of_each_cell(crowd.liking)]
        norms = np.bincount(liking.indices, liking.data**2, liking.shape[1])[liking.indices] + 2
        by_song = with_values(liking, liking.data * (sizes * norms) ** -0.7).T.tocsr()
        by_row = with_values(liking, liking.data * norms**-0.4)

        def nearest(rows: slice, themselves: Matrix) -> tuple[Integers, Floats]:
            songs, values = top_products(by_song[rows], by_row, _KEPT, themselves)
            return songs, values.astype(np.float32)

        self.similar = similarity_matrix(liking.shape[1], nearest)

    def values(self, batch: Batch, songs: Integers) -> Sequence[Floats]:
        return relative(products_at(batch.queries.liked, self.similar, songs)[0], songs)

    def suggest(self, batch: Batch, n: int) -> Integers:
        return top_products(batch.queries.liked, self.similar, 2 * n, batch.excluded)[0]

    def explain(self, batch: Batch, song: int) -> tuple[str, int]:
        return self.kind(), strongest(*terms(batch.queries.liked, self.similar, song))


class Skips(Signal):
    """A holdout shows what listeners went on to play, not what they wished to be spared."""

    title = "Like songs that the listener skips"
    terms: ClassVar = {
        "like_skipped": "It goes with skipped songs",
        "skipped_artist": "Its artist is often skipped",
    }
    words: ClassVar = {"skips": Words("unlike the songs that you skip")}
    is_learned = False

    def __init__(self, crowd: Crowd, songs: SimilarSongs) -> None:
        self.songs, self.artists = songs, crowd.catalog.artists.T.tocsr()

    def values(self, batch: Batch, songs: Integers) -> Sequence[Floats]:
        skipping = batch.queries.skipping
        if skipping is None or not skipping.nnz:
            return [np.zeros(songs.shape, np.float32)] * 2
        both = skipping, batch.queries.liked
        skipped, liked = (products_at(each, self.songs.similar, songs)[0] for each in both)
        theirs, played = (sums_over_traits(m @ self.artists, self.artists, songs) for m in both)
        return [skipped / np.where(skipped > 0, skipped + liked, 1), theirs / (theirs + played + 1)]
