"""The song usually stands in the part of a playlist that the query lacks, such as the end.

Each time that a song plays, its place goes from −½ at a playlist's start to ½ at its end. late(s)
is the sum of those places, divided by 5 plus the times that s plays.

    late_song     = 5 · late(y)
    missing_part  = −25 · late(y) · Σ over the cues s of late(s) / √n
    closing_song  = L(the times that y ends a playlist / (5 + the times that it plays), 0.03)
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from jobs.models.base import Words
from jobs.models.blend.signals.base import Batch, Signal, lift
from warehouse.data.arrays import Floats, Integers
from warehouse.data.catalog import Catalog


class Place(Signal):
    title = "Suits this point of a playlist"
    terms: ClassVar = {
        "late_song": "It usually stands late in a playlist",
        "missing_part": "It belongs in the part that the cues lack",
        "closing_song": "It often ends a playlist",
    }
    words: ClassVar = {"place": Words("suits this point of a playlist")}

    def __init__(self, catalog: Catalog) -> None:
        assert catalog.order is not None
        played, songs = catalog.order[np.flatnonzero(catalog.sizes)], len(catalog.songs)
        ages, times = played.ages, np.bincount(played.songs, minlength=songs) + 5
        places = 0.5 - (ages + 0.5) / played.lengths[played.rows]
        self.late = (5 * np.bincount(played.songs, places, songs) / times).astype(np.float32)
        closes = np.bincount(played.songs[ages == 0], minlength=songs) / times
        self.closing = lift(closes.astype(np.float32), 0.03)

    @staticmethod
    def has_material(catalog: Catalog) -> bool:
        return catalog.order is not None

    def values(self, batch: Batch, songs: Integers) -> Sequence[Floats]:
        queries, late = batch.queries, self.late[songs]
        held = (queries.cues @ self.late / np.sqrt(queries.counts.clip(1))).astype(np.float32)
        return [late, late * -held[:, np.newaxis], self.closing[songs]]
