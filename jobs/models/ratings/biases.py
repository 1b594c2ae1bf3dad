"""The baseline for ratings: estimate(u, s) = the mean rating + bias(u) + bias(s).

Each bias is the sum of the residuals that the other terms leave, divided by the number of ratings
plus a damping constant.
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from jobs.models.base import Grid
from jobs.models.ratings.base import Predictions, Predictor, RatingModel
from warehouse.data.arrays import Floats, Integers
from warehouse.data.ratings import Ratings


class Biases(RatingModel):
    passes: int = Field(default=10, ge=1, le=1000, description="The number of alternating passes")
    listener_damping: Annotated[float, Grid(2, 5)] = Field(
        default=15, ge=0, description="How strongly a listener's bias is pulled to 0"
    )
    song_damping: Annotated[float, Grid(2, 5, 25)] = Field(
        default=10, ge=0, description="How strongly a song's bias is pulled to 0"
    )

    def fit_ratings(self, ratings: Ratings) -> "BiasesPredictor":
        return BiasesPredictor(self, ratings)


class BiasesPredictor(Predictor):
    def __init__(self, model: Biases, ratings: Ratings) -> None:
        super().__init__(ratings)
        listeners, songs, values, _ = ratings.rated
        sizes, popularity = ratings.catalog.sizes, ratings.catalog.popularity
        self.listener_bias: Floats = np.zeros(len(sizes))
        for _pass in range(model.passes):
            left = values - ratings.mean - self.listener_bias[listeners]
            self.song_bias = _damped_means(songs, left, popularity, model.song_damping)
            left = values - ratings.mean - self.song_bias[songs]
            self.listener_bias = _damped_means(listeners, left, sizes, model.listener_damping)

    def predict(self, listeners: Integers, songs: Integers) -> Predictions:
        catalog = self.ratings.catalog
        return Predictions(
            self.ratings.mean + self.listener_bias[listeners] + self.song_bias[songs],
            (catalog.sizes[listeners] > 0) & (catalog.popularity[songs] > 0),
        )


def _damped_means(groups: Integers, values: Floats, sizes: Integers, damping: float) -> Floats:
    means: Floats = np.bincount(groups, values, len(sizes)) / (sizes + damping).clip(1)
    return means
