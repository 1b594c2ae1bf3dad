"""The song is in the same corner of the catalogue as the cues, even if it never met them.

v(s) is a song's row in the 48 leading right singular vectors of X / √(|h| · (pop + 20)), scaled to
a length of 1. The taste of a query or a playlist is Σ over its songs s of v(s) · pop / (pop + 5).

    style              = the cosine of v(y) and the query's taste
    broad_style        = the same in the 16 leading dimensions
    recent_style       = `style` for the last cues, each also weighted by 0.7^age(s)
    playlists_in_style = L(the share that holds y of Σ √w(h) · exp(8 · cosine of the tastes), 0.01)

w(h) is playlist h's share of `noisy_bayes`' weight.
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from jobs.models.base import Words
from jobs.models.blend.signals.base import Batch, Signal, lift, shares
from jobs.models.kernels import SparseRows, kernel, rows_of
from jobs.models.kernels.prefetch import prefetch
from jobs.models.kernels.shortlists import ROWS_AHEAD
from jobs.models.parts.low_rank import song_vectors
from jobs.models.parts.products import top_products, with_values
from warehouse.data.arrays import NONE, Floats, Integers, Matrix
from warehouse.data.catalog import Catalog

_FACTORS, _BROAD_FACTORS, _SHARPNESS = 48, 16, 8
_NEGLIGIBLE, _FLOATS_PER_LINE = 1e-6, 16


class Style(Signal):
    title = "In the same style"
    terms: ClassVar = {
        "style": "Its style is close to that of the cues",
        "broad_style": "Its broad style is close to that of the cues",
        "recent_style": "Its style is close to that of the last cues",
        "playlists_in_style": "It is in playlists of the same style",
    }
    words: ClassVar = {"style": Words("same style")}

    def __init__(self, catalog: Catalog) -> None:
        self.entries, self.trust = catalog.entries, catalog.support / (catalog.support + 5)
        self.vectors = _unit(song_vectors(catalog, _FACTORS))
        self.broad_lengths = _lengths(self.vectors[:, :_BROAD_FACTORS])[:, 0]
        self.playlists = self._tastes(catalog.entries)

    @staticmethod
    def has_material(catalog: Catalog) -> bool:
        """With few playlists, the vectors would only repeat them."""
        return bool(np.count_nonzero(catalog.sizes) >= 2 * _FACTORS)

    def values(self, batch: Batch, songs: Integers) -> Sequence[Floats]:
        tastes, recent = batch.once(self._of_cues), self._tastes(batch.recent(0.7))
        dots = np.zeros((3, *songs.shape), np.float32)
        _dots(tastes, recent, self.vectors, songs, dots)
        dots[1] /= _lengths(tastes[:, :_BROAD_FACTORS]) * self.broad_lengths[songs]
        held = batch.held_by_similar(self.entries, songs, batch.once(self._weights).data)
        return [*dots, lift(held, 0.01)]

    def suggest(self, batch: Batch, n: int) -> Integers:
        weights = batch.once(self._weights)
        return top_products(weights, self.entries, 4 * n, batch.excluded, binary=True)[0]

    def _weights(self, batch: Batch) -> Matrix:
        similar, cosines = batch.similar, np.empty(batch.similar.nnz, np.float32)
        _dots_with_rows(batch.once(self._of_cues), self.playlists, rows_of(similar), cosines)
        return shares(similar, np.sqrt(similar.data) * np.exp(_SHARPNESS * cosines))

    def _of_cues(self, batch: Batch) -> Floats:
        return self._tastes(batch.queries.cues)

    def _tastes(self, songs: Matrix) -> Floats:
        weights = (songs.data * self.trust[songs.indices]).astype(np.float32)
        return _unit(with_values(songs, weights) @ self.vectors)


def _lengths(vectors: Floats) -> Floats:
    """Return a column of the rows' lengths. That of a zero row is infinite, for dividing by."""
    lengths = np.sqrt((vectors * vectors).sum(axis=1, keepdims=True))
    return np.where(lengths > _NEGLIGIBLE, lengths, np.inf).astype(np.float32)


def _unit(vectors: Floats) -> Floats:
    """Scale each row to a length of 1, in place."""
    vectors /= _lengths(vectors)
    return vectors


@kernel
def _dot(ones: Floats, one: int, others: Floats, other: int, start: int, stop: int) -> float:
    """Four sums side by side keep the processor busy, and their order is still fixed."""
    a = b = c = d = np.float32(0)
    for f in range(start, stop, 4):
        a += ones[one, f] * others[other, f]
        b += ones[one, f + 1] * others[other, f + 1]
        c += ones[one, f + 2] * others[other, f + 2]
        d += ones[one, f + 3] * others[other, f + 3]
    return float((a + b) + (c + d))


@kernel
def _prefetch_row(vectors: Floats, row: int) -> None:
    for first in range(0, _FACTORS, _FLOATS_PER_LINE):
        prefetch(vectors, max(row, 0) * _FACTORS + first)


@kernel
def _dots(tastes: Floats, recent: Floats, vectors: Floats, songs: Integers, dots: Floats) -> None:
    for row in range(len(songs)):
        for place in range(songs.shape[1]):
            _prefetch_row(vectors, songs[row, min(place + ROWS_AHEAD, songs.shape[1] - 1)])
            song = songs[row, place]
            if song != NONE:
                broad = _dot(tastes, row, vectors, song, 0, _BROAD_FACTORS)
                rest = _dot(tastes, row, vectors, song, _BROAD_FACTORS, _FACTORS)
                dots[0, row, place], dots[1, row, place] = broad + rest, broad
                dots[2, row, place] = _dot(recent, row, vectors, song, 0, _FACTORS)


@kernel
def _dots_with_rows(tastes: Floats, playlists: Floats, similar: SparseRows, dots: Floats) -> None:
    for row in range(len(tastes)):
        for i in range(similar.starts[row], similar.starts[row + 1]):
            _prefetch_row(playlists, similar.columns[min(i + ROWS_AHEAD, len(dots) - 1)])
            dots[i] = _dot(tastes, row, playlists, similar.columns[i], 0, _FACTORS)
