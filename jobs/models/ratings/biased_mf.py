"""Matrix factorisation with biases, by alternating least squares on the known ratings.

estimate(u, s) = the mean rating + bias(u) + bias(s) + p(u) · q(s)
loss           = Σ error² + regularisation · Σ (‖p‖² + ‖q‖²) + damping · Σ bias²
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from jobs.compute.threads import map_blocks
from jobs.models.base import Grid
from jobs.models.kernels import SparseRows, kernel, rows_of
from jobs.models.ratings.base import Predictions, Predictor, RatingModel
from warehouse.data.arrays import Floats, Integers, Matrix
from warehouse.data.ratings import Ratings

_ROWS_PER_BLOCK = 256


class BiasedMf(RatingModel):
    factors: int = Field(default=32, ge=1, le=500, description="The number of latent factors")
    regularisation: Annotated[float, Grid(6, 9, 16, 24)] = Field(
        default=12, gt=0, description="How strongly the factors are pulled to 0"
    )
    damping: Annotated[float, Grid(1, 12)] = Field(
        default=4, gt=0, description="How strongly the biases are pulled to 0"
    )
    sweeps: int = Field(
        default=10, ge=1, description="The number of passes over listeners and songs"
    )
    seed: int = Field(default=0, ge=0, description="The seed of the songs' starting factors")

    def fit_ratings(self, ratings: Ratings) -> Predictor:
        return BiasedMfPredictor(self, ratings)


class BiasedMfPredictor(Predictor):
    """Column 0 of a listener's or a song's row is its bias, and the rest are its factors."""

    def __init__(self, model: BiasedMf, ratings: Ratings) -> None:
        super().__init__(ratings)
        # Divide by the standard deviation, so that the same penalties suit any rating scale.
        self.spread = float(ratings.rated.ratings.std()) or 1
        by_listener = ratings.matrix((ratings.rated.ratings - ratings.mean) / self.spread)
        by_song = by_listener.T.tocsr()
        penalties = np.array([model.damping, *[model.regularisation] * model.factors], float)
        random = np.random.default_rng(model.seed)
        self.songs: Floats = random.normal(0, 0.1, (by_song.shape[0], len(penalties)))
        for _ in range(model.sweeps):
            self.listeners = _best_rows(by_listener, self.songs, penalties)
            self.songs = _best_rows(by_song, self.listeners, penalties)

    def predict(self, listeners: Integers, songs: Integers) -> Predictions:
        catalog = self.ratings.catalog
        offsets = _offsets(self.listeners, self.songs, listeners, songs)
        return Predictions(
            self.ratings.mean + self.spread * offsets,
            (catalog.sizes[listeners] > 0) & (catalog.popularity[songs] > 0),
        )


def _best_rows(matrix: Matrix, fixed: Floats, penalties: Floats) -> Floats:
    """Solve a ridge regression for each row's bias and factors, with the other side held fixed."""
    starts, columns = rows_of(matrix)

    def block(rows: slice) -> Floats:
        own = SparseRows(starts[rows.start : rows.stop + 1], columns)
        grams, moments = _normal_equations(own, matrix.data, fixed)
        return np.linalg.solve(grams + np.diag(penalties), moments[..., np.newaxis])[..., 0]

    return np.vstack(list(map_blocks(block, matrix.shape[0], _ROWS_PER_BLOCK)))


@kernel
def _normal_equations(matrix: SparseRows, values: Floats, fixed: Floats) -> tuple[Floats, Floats]:
    rows, width = len(matrix.starts) - 1, fixed.shape[1]
    grams, moments = np.zeros((rows, width, width)), np.zeros((rows, width))
    other = np.empty(width)
    for row in range(rows):
        for i in range(matrix.starts[row], matrix.starts[row + 1]):
            other[:] = fixed[matrix.columns[i]]
            left, other[0] = values[i] - other[0], 1
            for f in range(width):
                moments[row, f] += left * other[f]
                for g in range(width):
                    grams[row, f, g] += other[f] * other[g]
    return grams, moments


@kernel
def _offsets(left: Floats, right: Floats, rows: Integers, columns: Integers) -> Floats:
    """Return the two biases plus the dot product of the factors, for each pair of rows."""
    offsets = np.empty(len(rows))
    for i in range(len(rows)):
        total = left[rows[i], 0] + right[columns[i], 0]
        for f in range(1, left.shape[1]):
            total += left[rows[i], f] * right[columns[i], f]
        offsets[i] = total
    return offsets
