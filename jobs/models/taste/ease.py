"""The song is what a linear model of all other songs predicts: EASE (Steck 2019).

With X the listeners' likings and C = Xᵀ · (X · Xᵀ + λI)⁻¹ · X, the score of a new song y is
(x · C)[y] / (1 − C[y, y]). `ease` and `log_ease` are that score, made `relative`.

This dual form is dense in the listeners and not in the songs, so only a small service has it.
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from jobs.compute.threads import map_blocks
from jobs.models.base import Words
from jobs.models.blend.signals.base import Batch, Signal
from jobs.models.kernels.shortlists import sums_over_traits
from jobs.models.taste.base import relative
from jobs.models.taste.crowd import Crowd
from warehouse.data.arrays import Floats, Integers

MOST_LISTENERS = 3000
RIDGE = 100
_SONGS_PER_BLOCK = 1024


class Ease(Signal):
    title = "Predicted from the listener's other songs"
    terms: ClassVar = {
        "ease": "The other songs predict it strongly",
        "log_ease": "The other songs predict it at all",
    }
    words: ClassVar = {"similar_listeners": Words("liked by listeners with your taste")}

    def __init__(self, crowd: Crowd) -> None:
        liking = crowd.liking[: crowd.listeners].astype(np.float64)
        self.by_song = liking.T.tocsr()
        # In double precision, BLAS's rounding is too small to make a list depend on its batch.
        gram = (liking @ self.by_song).toarray() + RIDGE * np.eye(crowd.listeners)
        self.inverse = np.linalg.inv(gram)

        def own_part(rows: slice) -> Floats:
            songs = self.by_song[rows]
            return np.asarray(songs.multiply(songs @ self.inverse).sum(axis=1))

        blocks = map_blocks(own_part, self.by_song.shape[0], _SONGS_PER_BLOCK)
        self.rest = 1 - np.concatenate(list(blocks))

    def values(self, batch: Batch, songs: Integers) -> Sequence[Floats]:
        weights = (batch.queries.liked @ self.by_song).toarray() @ self.inverse
        sums = sums_over_traits(csr_array(weights), self.by_song, songs)
        return relative(sums / self.rest[songs], songs)
