"""Non-negative matrix factorisation (the paper's equations 4 and 5).

    W, H     = a minimum of ½‖X − WH‖², found by coordinate descent
    score(y) = ((x · Hᵀ) · H)[y]

X is the matrix of playlists × songs, and x is a query's row of cues. The objective does not fix
the scale of each factor, but the score depends on it. Here each row of H is scaled to length 1,
which makes Hᵀ·H nearly a projection.
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from jobs.compute.threads import map_blocks
from jobs.models.base import Grid, Model, Parts, Queries, Scorer
from jobs.models.kernels import SparseRows, kernel, rows_of
from jobs.models.kernels.prefetch import prefetch
from jobs.models.parts.factors import FactorScorer
from warehouse.data.arrays import Floats, Matrix
from warehouse.data.catalog import Catalog

_ROWS_PER_BLOCK = 2048  # Fixed, so that sums do not depend on the number of threads.
_TAIL_CANDIDATES = 1000
_ENTRIES_AHEAD, _FLOATS_PER_LINE = 6, 16
_EXPLAINED = 1e-6  # A song with no more residual than this is already spanned by the anchors.
# Over-relaxation: any multiple below 2 lowers the objective, and 1.5 needs fewer sweeps than 1.
_OVERSHOOT = np.float32(1.5)
_NEGLIGIBLE = np.float32(1e-12)  # Smaller values would decay into denormals, which are slow.


class Nmf(Model):
    factors: Annotated[int, Grid(25, 50, 200)] = Field(
        default=100, ge=1, le=1000, description="The number of latent factors"
    )
    sweeps: int = Field(default=30, ge=1, description="The most passes of coordinate descent")
    tolerance: float = Field(
        default=2e-5,
        ge=0,
        lt=1,
        description="Stop when a pass improves the objective by less than this fraction",
    )

    def fit(self, catalog: Catalog) -> Scorer:
        return NmfScorer(self.factorise(catalog)[1])

    def factorise(self, catalog: Catalog) -> tuple[Floats, Floats]:
        """Return W and Hᵀ, which have a row of factors for each playlist and for each song."""
        playlists = np.zeros((len(catalog.playlists), self.factors), np.float32)
        songs = np.zeros((len(catalog.songs), self.factors), np.float32)
        anchors = _anchors(catalog, self.factors)
        songs[anchors, np.arange(len(anchors))] = 1
        gram = np.diag(songs.sum(axis=0))
        objective = catalog.entries.nnz / 2
        for _ in range(self.sweeps):
            gram, by_playlists = _sweep(catalog.entries, playlists, songs, gram)
            gram, by_songs = _sweep(catalog.postings, songs, playlists, gram)
            objective -= (gain := by_playlists + by_songs)
            if gain < self.tolerance * objective:
                break
        lengths = np.sqrt(gram.diagonal()).clip(_NEGLIGIBLE)
        return playlists * lengths, songs / lengths


class NmfScorer(FactorScorer):
    def tastes(self, queries: Queries) -> Floats:
        """Return x · Hᵀ, the sum of the factors of each query's cues."""
        return queries.cues.astype(np.float32) @ self.song_factors

    def explain(self, query: Queries, song: int) -> list[Parts]:
        cues = query.cues.indices
        return [Parts("cue", cues, self.song_factors[cues] @ self.song_factors[song])]


def _anchors(catalog: Catalog, factors: int) -> list[int]:
    """Choose a song to initialise each factor, greedily taking the one that explains most residual.

    The choice is among the most popular songs and an even sample of the rest, in which each song is
    weighted to stand for those skipped before it. This is much cheaper than starting from an SVD.
    """
    entries = catalog.support.cumsum()
    tail = np.searchsorted(entries, np.linspace(0, entries[-1], _TAIL_CANDIDATES))
    songs = np.union1d(np.arange(min(3 * factors, len(entries))), tail)
    stands_for = np.diff(songs, prepend=-1)
    gram = (catalog.postings[songs] @ catalog.postings[songs].T).toarray()
    # The residual, gram − takenᵀ · taken, is never built. `own` is its diagonal, and `squares` has
    # its rows' weighted sums of squares. Unlike BLAS, einsum always sums in the same order.
    own, squares = gram.diagonal().copy(), np.einsum("ij,ij,j->i", gram, gram, stands_for * 1.0)
    taken = np.empty((0, len(songs)))
    anchors: list[int] = []
    while len(anchors) < factors and own.max() > _EXPLAINED:
        explained = (squares - (stands_for - 1) * own**2).clip(_EXPLAINED)
        best = (explained / np.where(own > _EXPLAINED, own, np.inf)).argmax()
        anchors.append(int(songs[best]))
        row = (gram[best] - np.einsum("ai,a->i", taken, taken[:, best])) / np.sqrt(own[best])
        weighted = row * stands_for
        product = np.einsum("ij,j->i", gram, weighted)
        product -= np.einsum("ai,a->i", taken, np.einsum("aj,j->a", taken, weighted))
        squares += row * (row * (row * weighted).sum() - 2 * product)
        own -= row**2
        taken = np.vstack([taken, row])
    return anchors


def _sweep(
    matrix: Matrix, factors: Floats, fixed: Floats, fixed_gram: Floats
) -> tuple[Floats, float]:
    """Improve `factors` in place, so that matrix ≈ factors · fixedᵀ.

    Returns factorsᵀ · factors, and how much the objective fell.
    """
    starts, columns = rows_of(matrix)

    def block(rows: slice) -> tuple[Floats, float]:
        own = SparseRows(starts[rows.start : rows.stop + 1], columns)
        return _descend(own, factors[rows], fixed, fixed_gram)

    gram, gain = np.zeros_like(fixed_gram), 0.0
    for its_gram, its_gain in map_blocks(block, len(factors), _ROWS_PER_BLOCK):
        gram, gain = gram + its_gram, gain + its_gain
    return gram, gain


@kernel
def _descend(
    matrix: SparseRows, factors: Floats, fixed: Floats, fixed_gram: Floats
) -> tuple[Floats, float]:
    """Take a coordinate descent step for each factor of each row, skipping the many that stay 0."""
    width = factors.shape[1]
    gram = np.zeros((width, width), np.float32)
    gradient, gain = np.empty(width, np.float32), 0.0
    for row in range(len(factors)):
        for g in range(width):
            gradient[g] = 0
        for i in range(matrix.starts[row], matrix.starts[row + 1]):
            coming = matrix.columns[min(i + _ENTRIES_AHEAD, len(matrix.columns) - 1)]
            for g in range(0, width + _FLOATS_PER_LINE - 1, _FLOATS_PER_LINE):
                prefetch(fixed, coming * width + g)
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
            new = old - _OVERSHOOT * gradient[f] / fixed_gram[f, f]
            if new < _NEGLIGIBLE or fixed_gram[f, f] == 0:  # The factor is all 0 in `fixed`.
                new = np.float32(0)
            factors[row, f] = new
            gain -= (new - old) * (gradient[f] + np.float64((new - old) * fixed_gram[f, f]) / 2)
            for g in range(width):
                gradient[g] += (new - old) * fixed_gram[f, g]
        for f in range(width):
            value = factors[row, f]
            if value != 0:
                for g in range(width):
                    gram[f, g] += value * factors[row, g]
    return gram, gain
