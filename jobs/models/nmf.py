"""Non-negative matrix factorisation (the paper's equations 4 and 5).

    W, H     = a minimum of ½‖X − WH‖², found by coordinate descent
    score(y) = ((x · Hᵀ) · H)[y]

The objective leaves the scale of each factor open, and the score depends on it. Ours gives each
row of H length 1, which makes Hᵀ·H nearly a projection.
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from jobs.models.base import Grid, Lists, Model, Queries, Scorer
from jobs.models.kernels import Rows, empty_heaps, kernel, offer, rows_of, sort_heap
from jobs.models.parallel import map_blocks
from warehouse.catalog import NONE, Catalog, Floats, Integers, Matrix

_ROWS_PER_BLOCK = 2048  # Fixed, so that sums do not depend on the number of threads.
_SONGS_PER_CHUNK = 128
_TAIL_CANDIDATES = 1000
_EXPLAINED = 1e-6  # What rounding leaves of a song that the anchors span.
_NEGLIGIBLE = np.float32(1e-12)  # Smaller values would go on to denormals, which are slow.
_ROUNDING = 1 + 1e-4  # Slack on a bound, for the rounding of float32 sums.


class Nmf(Model):
    factors: Annotated[int, Grid(25, 50, 200)] = Field(
        default=100, ge=1, le=1000, description="How many latent factors"
    )
    sweeps: int = Field(default=30, ge=1, description="Passes of coordinate descent")

    def fit(self, catalog: Catalog) -> Scorer:
        return NmfScorer(self.factorise(catalog)[1])

    def factorise(self, catalog: Catalog) -> tuple[Floats, Floats]:
        """W and Hᵀ: a row of factors per playlist, and a row per song."""
        playlists = np.zeros((len(catalog.playlists), self.factors), np.float32)
        songs = np.zeros((len(catalog.songs), self.factors), np.float32)
        anchors = _anchors(catalog, self.factors)
        songs[anchors, np.arange(len(anchors))] = 1
        gram = np.diag(songs.sum(axis=0))
        for _ in range(self.sweeps):
            gram = _sweep(catalog.entries, playlists, songs, gram)
            gram = _sweep(catalog.postings, songs, playlists, gram)
        lengths = np.sqrt(gram.diagonal()).clip(_NEGLIGIBLE)
        return playlists * lengths, songs / lengths


class NmfScorer(Scorer):
    """Reads songs by falling norm, in chunks, until no song that is left can reach the list."""

    def __init__(self, song_factors: Floats) -> None:
        self.song_factors = song_factors
        norms = np.linalg.norm(song_factors, axis=1)
        self.order = np.argsort(-norms, kind="stable")
        padded = np.pad(song_factors[self.order], ((0, -len(norms) % _SONGS_PER_CHUNK), (0, 0)))
        chunks = padded.reshape(-1, _SONGS_PER_CHUNK, song_factors.shape[1])
        self.chunks = chunks.transpose(0, 2, 1).copy()
        self.highest_norm = norms[self.order][::_SONGS_PER_CHUNK].copy()
        self.highest_factors = chunks.max(axis=1)

    def top(self, queries: Queries, n: int) -> Lists:
        songs, scores = empty_heaps(len(queries), n)
        _top_dots(
            self._tastes(queries),
            self.chunks,
            self.highest_norm,
            self.highest_factors,
            self.order,
            rows_of(queries.cues),
            songs,
            scores,
        )
        return Lists(songs, scores, songs != NONE)

    def score(self, queries: Queries, candidates: Integers) -> Floats:
        factors = self.song_factors[candidates]
        scores: Floats = np.einsum("qf,qcf->qc", self._tastes(queries), factors, dtype=np.float64)
        return scores

    def _tastes(self, queries: Queries) -> Floats:
        """x · Hᵀ."""
        return queries.cues.astype(np.float32) @ self.song_factors


def _anchors(catalog: Catalog, factors: int) -> list[int]:
    """A song to start each factor from: in turn, the one that explains most of what is left.

    The choice is among the most popular songs and an even sample of the tail, in which each song
    also stands for those skipped before it. It costs a fraction of a start from the SVD.
    """
    entries = catalog.popularity.cumsum()
    tail = np.searchsorted(entries, np.linspace(0, entries[-1], _TAIL_CANDIDATES))
    songs = np.union1d(np.arange(min(3 * factors, len(entries))), tail)
    stands_for = np.diff(songs, prepend=-1)
    left = (catalog.postings[songs] @ catalog.postings[songs].T).toarray()
    anchors: list[int] = []
    while len(anchors) < factors and left.diagonal().max() > _EXPLAINED:
        own = left.diagonal()
        explained = (
            np.einsum("ij,ij,j->i", left, left, stands_for * 1.0) - (stands_for - 1) * own**2
        )
        best = (explained / np.where(own > _EXPLAINED, own, np.inf)).argmax()
        anchors.append(int(songs[best]))
        left -= np.outer(left[best], left[best] / own[best])
    return anchors


def _sweep(matrix: Matrix, factors: Floats, fixed: Floats, fixed_gram: Floats) -> Floats:
    """Improve `factors` in place, so that matrix ≈ factors · fixedᵀ. Returns factorsᵀ · factors."""
    starts, columns = rows_of(matrix)

    def block(rows: slice) -> Floats:
        own = Rows(starts[rows.start : rows.stop + 1], columns)
        return _descend(own, factors[rows], fixed, fixed_gram)

    return sum(map_blocks(block, len(factors), _ROWS_PER_BLOCK), np.zeros_like(fixed_gram))


@kernel
def _descend(matrix: Rows, factors: Floats, fixed: Floats, fixed_gram: Floats) -> Floats:
    """Minimise over each factor of each row in turn. Most factors are and stay 0, at no cost."""
    width = factors.shape[1]
    gram = np.zeros((width, width), np.float32)
    gradient = np.empty(width, np.float32)
    for row in range(len(factors)):
        for g in range(width):
            gradient[g] = 0
        for i in range(matrix.starts[row], matrix.starts[row + 1]):
            column = matrix.columns[i]
            for g in range(width):
                gradient[g] -= fixed[column, g]
        for f in range(width):
            value = factors[row, f]
            if value != 0:
                for g in range(width):
                    gradient[g] += value * fixed_gram[f, g]
        for f in range(width):
            old = factors[row, f]
            if old == 0 and gradient[f] >= 0:
                continue
            new = old - gradient[f] / fixed_gram[f, f]
            if new < _NEGLIGIBLE or fixed_gram[f, f] == 0:  # The other side has dropped the factor.
                new = np.float32(0)
            factors[row, f] = new
            for g in range(width):
                gradient[g] += (new - old) * fixed_gram[f, g]
        for f in range(width):
            value = factors[row, f]
            if value != 0:
                for g in range(width):
                    gram[f, g] += value * factors[row, g]
    return gram


@kernel
def _top_dots(
    tastes: Floats,
    chunks: Floats,
    highest_norm: Floats,
    highest_factors: Floats,
    order: Integers,
    cues: Rows,
    top_songs: Integers,
    top_scores: Floats,
) -> None:
    cue_of = np.full(len(order), NONE)
    dots = np.empty(_SONGS_PER_CHUNK, np.float32)
    for row in range(len(tastes)):
        songs, scores, taste = top_songs[row], top_scores[row], tastes[row]
        for i in range(cues.starts[row], cues.starts[row + 1]):
            cue_of[cues.columns[i]] = row
        norm = np.float64(0)
        for value in taste:
            norm += np.float64(value) ** 2
        for chunk in range(len(chunks)):
            if np.sqrt(norm) * highest_norm[chunk] * _ROUNDING <= scores[0]:
                break
            bound = 0.0
            for f in range(len(taste)):
                bound += taste[f] * highest_factors[chunk, f]
            if bound * _ROUNDING <= scores[0]:
                continue
            for j in range(_SONGS_PER_CHUNK):
                dots[j] = 0
            for f in range(len(taste)):
                value = taste[f]
                if value != 0:
                    for j in range(_SONGS_PER_CHUNK):
                        dots[j] += value * chunks[chunk, f, j]
            for j in range(_SONGS_PER_CHUNK):
                if dots[j] > 0 and dots[j] >= scores[0]:
                    song = order[chunk * _SONGS_PER_CHUNK + j]
                    if cue_of[song] != row:
                        offer(songs, scores, song, np.float64(dots[j]))
        sort_heap(songs, scores)
