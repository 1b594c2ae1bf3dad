"""Alternating least squares for implicit feedback (Hu, Koren and Volinsky 2008), using `implicit`.

The song factors y and the playlist factors u minimise

    Σ c · (X − u · y)² + regularisation · ‖factors‖²

where X is 1 for an entry and 0 elsewhere, and c is `confidence` for an entry and 1 elsewhere. A
query's factors are solved for as if it were one more playlist.
"""

from typing import Annotated

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from pydantic import Field
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from jobs.compute import threads
from jobs.models.base import Grid, Model, Queries
from jobs.models.parts.factors import FactorScorer
from warehouse.data.arrays import Floats
from warehouse.data.catalog import Catalog


class Als(Model):
    factors: Annotated[int, Grid(32, 128)] = Field(
        default=64, ge=1, le=1000, description="The number of latent factors"
    )
    confidence: Annotated[float, Grid(5, 80)] = Field(
        default=20,
        ge=1,
        le=1e4,
        description="The weight of a song in a playlist, relative to that of an absent one",
    )
    regularisation: Annotated[float, Grid(1, 100)] = Field(
        default=10, ge=1e-3, le=1e6, description="How strongly the factors are pulled to 0"
    )
    sweeps: int = Field(
        default=15, ge=1, description="The number of passes over playlists and songs"
    )
    seed: int = Field(default=0, ge=0, description="The seed of the starting factors")

    def fit(self, catalog: Catalog) -> FactorScorer:
        with threadpool_limits(1, "blas"):  # implicit has threads of its own.
            solver = AlternatingLeastSquares(
                factors=self.factors,
                regularization=self.regularisation,
                alpha=self.confidence,
                iterations=self.sweeps,
                random_state=self.seed,
                num_threads=threads.THREADS,
            )
            solver.fit(csr_matrix(catalog.entries), show_progress=False)
        return AlsScorer(self, solver.item_factors)


class AlsScorer(FactorScorer):
    def __init__(self, model: Als, song_factors: Floats) -> None:
        super().__init__(song_factors)
        self.confidence = model.confidence
        precise = song_factors.astype(np.float64)
        gram = precise.T @ precise + model.regularisation * np.eye(model.factors)
        self.inverse = np.linalg.inv(gram)

    def tastes(self, queries: Queries) -> Floats:
        tastes = np.zeros((len(queries), len(self.inverse)), np.float32)
        for row, cues in enumerate(np.split(queries.cues.indices, queries.cues.indptr[1:-1])):
            tastes[row] = self._solve(self.song_factors[cues].astype(np.float64))
        return tastes

    def _solve(self, cues: Floats) -> Floats:
        """Find a query's factors, with an equation per cue or per factor, whichever is fewer."""
        spread, extra = self.inverse @ cues.T, self.confidence - 1
        if len(cues) < len(spread):
            system = np.eye(len(cues)) + extra * cues @ spread
            return spread @ np.linalg.solve(system, np.full(len(cues), self.confidence))
        system = np.eye(len(spread)) + extra * spread @ cues
        return np.linalg.solve(system, self.confidence * spread.sum(axis=1))
