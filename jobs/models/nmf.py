"""Non-negative matrix factorisation (the paper's equations 4 and 5).

    W, H     = a minimum of ½‖X − WH‖², found by coordinate descent
    score(y) = ((x · Hᵀ) · H)[y]

The objective leaves the scale of each factor open, and the score depends on it. Ours gives each
row of H length 1, which makes Hᵀ·H nearly a projection.
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from jobs.models.base import Grid, Parts, Queries
from jobs.models.factors import FactorModel, FactorScorer
from jobs.models.kernels import Rows, kernel, rows_of
from jobs.models.parallel import map_blocks
from warehouse.catalog import Catalog, Floats, Matrix

_ROWS_PER_BLOCK = 2048  # Fixed, so that sums do not depend on the number of threads.
_TAIL_CANDIDATES = 1000
_EXPLAINED = 1e-6  # What rounding leaves of a song that the anchors span.
_NEGLIGIBLE = np.float32(1e-12)  # Smaller values would go on to denormals, which are slow.


class Nmf(FactorModel):
    factors: Annotated[int, Grid(25, 50, 200)] = Field(
        default=100, ge=1, le=1000, description="How many latent factors"
    )
    sweeps: int = Field(default=30, ge=1, description="Passes of coordinate descent")

    def song_factors(self, catalog: Catalog) -> Floats:
        return self.factorise(catalog)[1]

    def scorer(self, song_factors: Floats) -> FactorScorer:
        return NmfScorer(song_factors)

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


class NmfScorer(FactorScorer):
    def tastes(self, queries: Queries) -> Floats:
        """x · Hᵀ."""
        return queries.cues.astype(np.float32) @ self.song_factors

    def explain(self, query: Queries, song: int) -> list[Parts]:
        cues = query.cues.indices
        return [Parts("cue", cues, self.song_factors[cues] @ self.song_factors[song])]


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
