"""The song is like songs that were dismissed from this playlist's or listener's lists.

With d the dismissed songs by y's artists, c the cues by them, and w(h) as in `playlists.py`:

    like_dismissed = d / (d + √c + 1)
                     + ½ · the share of y's Σ w(h) that is from playlists with a dismissed song

No test withholds dismissals, so the weight is not learned.
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from jobs.models.base import Words
from jobs.models.blend.signals.base import Batch, Signal
from jobs.models.kernels.shortlists import sums_over_traits
from warehouse.data.arrays import NONE, Floats, Integers
from warehouse.data.catalog import Catalog


class Dismissals(Signal):
    title = "Like dismissed songs"
    terms: ClassVar = {
        "like_dismissed": "It shares artists or playlists with dismissed songs",
    }
    words: ClassVar = {"dismissals": Words("unlike the songs that were dismissed")}
    is_learned = False

    def __init__(self, catalog: Catalog) -> None:
        self.entries, self.artists = catalog.entries, catalog.song_artists

    def values(self, batch: Batch, songs: Integers) -> Sequence[Floats]:
        dismissed, similar = batch.queries.dismissed, batch.similar
        if dismissed is None or not dismissed.nnz:
            return [np.zeros(songs.shape, np.float32)]
        theirs, cues = (
            sums_over_traits(each @ self.artists, self.artists, songs)
            for each in (dismissed, batch.excluded)
        )
        lengths = np.diff(similar.indptr)
        is_given = np.arange(lengths.max()) < lengths[:, np.newaxis]
        playlists = np.full(is_given.shape, NONE, np.int32)
        playlists[is_given] = similar.indices
        has_one = sums_over_traits(dismissed, self.entries, playlists)[is_given] > 0
        beside, all_ = (
            batch.held_by_similar(self.entries, songs, weights)
            for weights in (similar.data * has_one, similar.data)
        )
        return [theirs / (theirs + np.sqrt(cues) + 1) + beside / np.where(all_ > 0, 2 * all_, 1)]
