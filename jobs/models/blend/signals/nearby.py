"""In playlists like the query, the song stands near the cues, or soon after the last ones.

The sums are over the 24 playlists h with the highest shares w(h) of `noisy_bayes`' weight, and each
cue s that stands d places from y in them.

    near_cues   = L(Σ w(h) · 0.85^(d − 1) / Σ over h's places of the same, 0.001)
    after_cues  = L(Σ w(h) · 0.85^(d − 1) · 0.8^age(s), for s before y, 0.01)
    right_after = L(Σ w(h) · 0.5^(d − 1) · 0.5^age(s), for s before y, 0.003)
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from jobs.models.base import Words
from jobs.models.blend.signals.base import Batch, Signal, lift
from jobs.models.kernels import SparseRows, kernel, rows_of
from warehouse.data.arrays import NONE, Floats, Integers
from warehouse.data.catalog import Catalog

_SLOW, _FAST, _SLOW_AGE, _FAST_AGE = 0.85, 0.5, 0.8, 0.5
_PLAYLISTS = 24
_FADED = 1e-30  # Adding this keeps a fading sum from reaching the slow, subnormal numbers.


class Nearby(Signal):
    title = "Near these songs in similar playlists"
    terms: ClassVar = {
        "near_cues": "It stands near the cues",
        "after_cues": "It stands soon after the last cues",
        "right_after": "It stands right after the very last cues",
    }
    words: ClassVar = {"near": Words("stands near your songs in other playlists")}

    def __init__(self, catalog: Catalog) -> None:
        assert catalog.order is not None
        self.order = SparseRows(catalog.order.starts.view("u4"), catalog.order.songs.view("u4"))
        self.longest = int(catalog.order.lengths.max(initial=0))

    @staticmethod
    def has_material(catalog: Catalog) -> bool:
        return catalog.order is not None

    def values(self, batch: Batch, songs: Integers) -> Sequence[Floats]:
        values = np.zeros((len(self.terms), *songs.shape), np.float32)
        slow, fast = batch.recent(_SLOW_AGE), batch.recent(_FAST_AGE)
        _spread(
            rows_of(batch.similar),
            batch.similar.data,
            self.order,
            rows_of(batch.queries.cues),
            rows_of(slow),
            np.column_stack([slow.data, fast.data]),
            np.zeros((slow.shape[1] + 1, 4), np.float32),
            np.empty(self.longest),
            songs,
            values,
        )
        return [lift(values[0], 0.001), lift(values[1], 0.01), lift(values[2], 0.003)]


@kernel
def _spread(
    similar: SparseRows,
    weights: Floats,
    order: SparseRows,
    cues: SparseRows,
    recent: SparseRows,
    recency: Floats,
    marks: Floats,
    near: Floats,
    songs: Integers,
    values: Floats,
) -> None:
    """`marks` has for each song: 1 if it is a cue, its two recencies, and its place plus 1."""
    for row in range(len(songs)):
        for i in range(cues.starts[row], cues.starts[row + 1]):
            marks[cues.columns[i], 0] = 1
        for i in range(recent.starts[row], recent.starts[row + 1]):
            marks[recent.columns[i], 1] += recency[i, 0]
            marks[recent.columns[i], 2] += recency[i, 1]
        for place in range(songs.shape[1]):
            marks[songs[row, place], 3] = place + 1
        first = similar.starts[row]
        for i in range(first, min(first + _PLAYLISTS, similar.starts[row + 1])):
            playlist, weight = similar.columns[i], weights[i]
            held = order.columns[order.starts[playlist] : order.starts[playlist + 1]]
            ahead = behind = slow = fast = cues_held = 0.0
            total = _FADED
            for at in range(len(held) - 1, -1, -1):
                near[at] = ahead
                total += ahead
                cues_held += marks[held[at], 0]
                ahead = _SLOW * ahead + (np.float64(marks[held[at], 0]) + _FADED)
            if not cues_held:
                continue
            for at in range(len(held)):
                near[at] += behind
                total += behind
                behind = _SLOW * behind + (np.float64(marks[held[at], 0]) + _FADED)
            for at in range(len(held)):
                song = held[at]
                place = int(marks[song, 3]) - 1
                if place != NONE:
                    values[0, row, place] += weight * near[at] / total
                    values[1, row, place] += weight * slow
                    values[2, row, place] += weight * fast
                slow = _SLOW * slow + (np.float64(marks[song, 1]) + _FADED)
                fast = _FAST * fast + (np.float64(marks[song, 2]) + _FADED)
        for i in range(cues.starts[row], cues.starts[row + 1]):
            marks[cues.columns[i]] = 0
        for place in range(songs.shape[1]):
            marks[songs[row, place], 3] = 0
