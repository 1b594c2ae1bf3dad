"""In all playlists, the song often plays next to the cues, or just after the last ones.

after(s, y) is Σ 0.6^(d − 1) over the times that y plays d ≤ 5 places after s, divided by 3 plus
the times that s plays. beside(s, y) counts both directions. Each s keeps its 50 highest.

    beside_cues  = L(Σ over the cues s of beside(s, y) / √n, 0.02)
    follows_cues = L(Σ over the last cues s of 0.8^age(s) · after(s, y), 0.02)
    follows_last = L(Σ over the last cues s of 0.3^age(s) · after(s, y), 0.01)
"""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array, vstack

from jobs.compute.threads import map_blocks
from jobs.models.base import Words
from jobs.models.blend.signals.base import Batch, Signal, lift, strongest
from jobs.models.kernels import SparseRows, kernel
from jobs.models.kernels.heaps import empty_heaps, keep_best
from jobs.models.kernels.shortlists import products_at
from jobs.models.parts.products import as_matrix, terms, top_products
from warehouse.data.arrays import NONE, Floats, Integers, Matrix, one_per_row
from warehouse.data.catalog import Catalog
from warehouse.data.sequences import Sequences

_WINDOW, _DECAY, _SHRINKAGE, _KEPT = 5, 0.6, 3, 50
_SONGS_PER_BLOCK = 16_384


class Follows(Signal):
    title = "Often played next to these songs"
    terms: ClassVar = {
        "beside_cues": "It often plays next to the cues",
        "follows_cues": "It often follows the last few cues",
        "follows_last": "It often follows the very last cue",
    }
    words: ClassVar = {
        "follows": Words("often follows these songs", "often follows {}", "cue"),
        "precedes": Words("often plays next to these songs", "often plays just before {}", "cue"),
    }
    links: ClassVar = {"beside_cues": 0, "follows_cues": 0}

    def __init__(self, catalog: Catalog) -> None:
        assert catalog.order is not None
        played = catalog.order[np.flatnonzero(catalog.sizes)]
        self.after, self.beside = _windows(played, len(catalog.songs))

    @staticmethod
    def has_material(catalog: Catalog) -> bool:
        return catalog.order is not None

    def values(self, batch: Batch, songs: Integers) -> Sequence[Floats]:
        cues, slow, fast = batch.queries.cues, batch.recent(0.8), batch.recent(0.3)
        [beside] = products_at(cues, self.beside, songs, np.sqrt(batch.cue_shares.data))
        lately, last = products_at(slow, self.after, songs, slow.data, fast.data)
        return [lift(beside, 0.02), lift(lately, 0.02), lift(last, 0.01)]

    def suggest(self, batch: Batch, n: int) -> Integers:
        return top_products(batch.recent(0.6), self.after, n, batch.excluded)[0]

    def explain(self, batch: Batch, song: int) -> tuple[str, int]:
        cue = strongest(*terms(batch.queries.cues, self.after, song))
        if cue != NONE:
            return "follows", cue
        return "precedes", strongest(*terms(batch.queries.cues, self.beside, song))


def _windows(played: Sequences, songs: int) -> list[Matrix]:
    times = one_per_row(played.songs, songs).T.tocsr()
    places = SparseRows(times.indptr.view("u4"), times.indices.view("u4"))
    rows = played.rows.astype(np.int32)

    def block(first: int, some: slice) -> Matrix:
        weights = np.array([_DECAY ** (abs(d) - 1.0) for d in range(first, _WINDOW + 1)])
        columns, values = empty_heaps(some.stop - some.start, _KEPT)
        _count(places, played.songs, rows, first, weights, some.start, columns, values)
        return as_matrix(columns, values, songs)

    return [
        csr_array(vstack([*map_blocks(partial(block, first), songs, _SONGS_PER_BLOCK)]))
        for first in (1, -_WINDOW)
    ]


@kernel
def _count(
    places: SparseRows,
    played: Integers,
    rows: Integers,
    first: int,
    weights: Floats,
    first_song: int,
    columns: Integers,
    values: Floats,
) -> None:
    """Count what plays from `first` to `_WINDOW` places after each song from `first_song` on."""
    songs = len(places.starts) - 1
    sums, found, touched = np.zeros(songs), np.empty(songs), np.empty(songs + 1, np.uint32)
    for row in range(len(columns)):
        song, count = first_song + row, 0
        for i in range(places.starts[song], places.starts[song + 1]):
            place = int(np.int64(places.columns[i]))
            for at in range(max(place + first, 0), min(place + _WINDOW + 1, len(played))):
                other = played[at]
                if rows[at] == rows[place] and other != song:
                    touched[count] = other
                    count += sums[other] == 0
                    sums[other] += weights[at - place - first]
        times = places.starts[song + 1] - places.starts[song]
        for j in range(count):
            found[j] = sums[touched[j]] / (times + _SHRINKAGE)
            sums[touched[j]] = 0
        keep_best(touched[:count], found[:count], columns[row], values[row])
