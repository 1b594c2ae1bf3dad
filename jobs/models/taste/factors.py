"""The song suits the listener's latent factors, learned by alternating least squares.

This is the model of Hu, Koren and Volinsky (2008). The factors u and v minimise

    Σ (1 + α · x) · ([x > 0] − u · v)² + λ · ‖factors‖²

over all listeners and songs. α = 1.2 / √(the share of cells that are filled), and λ = 0.9 · α ·
(the mean songs of a listener · the mean listeners of a song)^¼, so that neither needs tuning.
`factors` and `log_factors` are u · v, made `relative`.
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from jobs.compute.threads import map_blocks
from jobs.models.base import Queries, Words
from jobs.models.blend.signals.base import Batch, Signal
from jobs.models.kernels.least_squares import dots_at, solve_rows
from jobs.models.parts.factors import FactorScorer
from jobs.models.taste.base import relative
from jobs.models.taste.crowd import Crowd
from warehouse.data.arrays import Floats, Integers, Matrix

FACTORS, _SWEEPS = 64, 8
_LEAST_CONFIDENCE, _MOST_CONFIDENCE = 2, 50
_REACH = 4096  # Suggestions come from the songs with the longest vectors, as nearly all would.
_ROWS_PER_BLOCK = 4096


class Factors(Signal):
    title = "Suits the listener's overall taste"
    terms: ClassVar = {
        "factors": "It suits that taste strongly",
        "log_factors": "It suits that taste at all",
    }
    words: ClassVar = {"similar_listeners": Words("liked by listeners with your taste")}

    def __init__(self, crowd: Crowd) -> None:
        self.scorer = _FoldIn(*fit_factors(crowd.liking[: crowd.listeners]))

    def values(self, batch: Batch, songs: Integers) -> Sequence[Floats]:
        return relative(dots_at(batch.once(self._tastes), self.scorer.song_factors, songs), songs)

    def suggest(self, batch: Batch, n: int) -> Integers:
        return self.scorer.top_of(batch.once(self._tastes), batch.excluded, 3 * n).songs

    def _tastes(self, batch: Batch) -> Floats:
        return self.scorer.tastes(batch.queries)


class _FoldIn(FactorScorer):
    """Solves for a query's factors as a sweep does. The songs' factors must be whitened."""

    def __init__(self, song_factors: Floats, confidence: float) -> None:
        super().__init__(song_factors, _REACH)
        self.confidence = confidence

    def tastes(self, queries: Queries) -> Floats:
        return solve_rows(queries.liked, self.song_factors, self.confidence)


def fit_factors(liking: Matrix) -> tuple[Floats, float]:
    """Return the songs' factors, whitened, and α."""
    by_song = liking.T.tocsr()
    per_listener, per_song = (
        liking.nnz / np.count_nonzero(np.diff(each.indptr)) for each in (liking, by_song)
    )
    filled = per_listener * per_song / liking.nnz
    confidence = float(np.clip(1.2 / np.sqrt(filled), _LEAST_CONFIDENCE, _MOST_CONFIDENCE))
    ridge = 0.9 * confidence * (per_listener * per_song) ** 0.25
    start = np.random.default_rng(0).standard_normal((liking.shape[0], FACTORS), np.float32)
    songs = _half_sweep(by_song, 0.1 * start, confidence, ridge)
    for _ in range(_SWEEPS):
        listeners = _half_sweep(liking, songs, confidence, ridge)
        songs = _half_sweep(by_song, listeners, confidence, ridge)
    return songs @ _whitening(songs, ridge), confidence


def _half_sweep(liking: Matrix, others: Floats, confidence: float, ridge: float) -> Floats:
    """Return the best factors of each row, given those of the columns."""
    whitening = _whitening(others, ridge)
    white = others @ whitening

    def block(rows: slice) -> Floats:
        return solve_rows(liking[rows], white, confidence) @ whitening

    return np.concatenate(list(map_blocks(block, liking.shape[0], _ROWS_PER_BLOCK)))


def _whitening(factors: Floats, ridge: float) -> Floats:
    """Return (FᵀF + λI)^−½. With F times that, the part that all rows' equations share is I."""
    strengths, directions = np.linalg.eigh((factors.T @ factors).astype(np.float64))
    root: Floats = (directions / np.sqrt(strengths.clip(0) + ridge)) @ directions.T
    return root.astype(np.float32)
