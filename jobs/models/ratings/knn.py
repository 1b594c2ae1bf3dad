"""Nearest-neighbour models of ratings.

An estimate is a baseline (the anchor) plus the weighted mean of how far the neighbours' ratings lie
from their own anchors.

    user_knn      The neighbours are listeners. The anchor is a listener's mean, if centred.
    residual_knn  The neighbours are songs that the listener rated. The anchor is the estimate
                  of the `biases` model.

Only positive similarities count. With too few neighbours, a model gives a fallback estimate.
"""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from jobs.models.base import Grid
from jobs.models.kernels.neighbourhood import Neighbourhood, Similarity
from jobs.models.parts.reuse import reusable
from jobs.models.ratings.base import Predictions, Predictor, RatingModel
from jobs.models.ratings.biases import Biases
from warehouse.data.arrays import Booleans, Integers
from warehouse.data.ratings import Ratings

# A song needs this many neighbours to be recommended. Otherwise, single top ratings would fill a
# list with songs that nobody else knows.
_NEIGHBOURS_TO_BE_LISTED = 10
_LISTENERS_PER_NEIGHBOUR = 20  # A small data set requires only one neighbour per 20 listeners.


class Knn(RatingModel):
    neighbours: Annotated[int, Grid(10, 20, 80, 160)] = Field(
        default=40, ge=1, description="How many neighbours count"
    )
    min_neighbours: int = Field(
        default=1, ge=1, description="With fewer neighbours than this, the model gives its fallback"
    )


class UserKnn(Knn):
    similarity: Annotated[Similarity, Grid("cosine", "msd")] = Field(
        default="pearson",
        description="How two listeners are compared, over the songs that both rated",
    )
    centre: Annotated[bool, Grid(False)] = Field(
        default=True, description="Take each listener's mean off their ratings"
    )
    shrinkage: Annotated[float, Grid(50)] = Field(
        default=0, ge=0, description="How much a similarity shrinks when few songs support it"
    )
    among: Literal["raters", "all"] = Field(
        default="raters",
        description="Whether neighbours are chosen among each song's raters, or once among all",
    )

    def fit_ratings(self, ratings: Ratings) -> Predictor:
        return UserKnnPredictor(self, ratings)


class ResidualKnn(Knn):
    shrinkage: Annotated[float, Grid(25, 400)] = Field(
        default=100, ge=0, description="How much a similarity shrinks when few listeners support it"
    )

    def fit_ratings(self, ratings: Ratings) -> Predictor:
        return ResidualKnnPredictor(self, ratings)


class KnnPredictor(Predictor):
    def __init__(self, model: Knn, ratings: Ratings) -> None:
        super().__init__(ratings)
        self.least = model.min_neighbours
        available = len(ratings.listeners) // _LISTENERS_PER_NEIGHBOUR
        self.least_listed = min(_NEIGHBOURS_TO_BE_LISTED, available, model.neighbours // 2)

    def listable(self, predictions: Predictions) -> Booleans:
        assert predictions.neighbours is not None
        return predictions.personal & (predictions.neighbours >= self.least_listed)


class UserKnnPredictor(KnnPredictor):
    """A predictor that falls back on the anchor, or on the overall mean for an unrated song."""

    def __init__(self, model: UserKnn, ratings: Ratings) -> None:
        super().__init__(model, ratings)
        listeners, _, values, _ = ratings.rated
        means = ratings.listener_means
        self.anchors = means if model.centre else np.full(len(means), ratings.mean)
        self.neighbourhood = Neighbourhood(
            ratings.matrix(values),
            ratings.matrix(values - self.anchors[listeners]),
            model.similarity,
            model.shrinkage,
            model.neighbours,
            among_all=model.among == "all",
        )

    def predict(self, listeners: Integers, songs: Integers) -> Predictions:
        offsets, neighbours, similarities = self.neighbourhood.means(listeners, songs)
        personal = neighbours >= self.least
        rated = self.ratings.catalog.popularity[songs] > 0
        estimates = np.where(rated, self.anchors[listeners], self.ratings.mean) + offsets * personal
        return Predictions(estimates, personal, similarities, neighbours)


class ResidualKnnPredictor(KnnPredictor):
    """A predictor that compares residuals. They are centred, so cosine is Pearson's correlation."""

    def __init__(self, model: ResidualKnn, ratings: Ratings) -> None:
        super().__init__(model, ratings)
        listeners, songs, values, _ = ratings.rated
        self.baseline = _baseline(ratings)
        left = values - self.baseline.predict(listeners, songs).estimates
        residuals = ratings.matrix(left).T.tocsr()
        self.neighbourhood = Neighbourhood(
            residuals, residuals, "cosine", model.shrinkage, model.neighbours
        )

    def predict(self, listeners: Integers, songs: Integers) -> Predictions:
        offsets, neighbours, similarities = self.neighbourhood.means(songs, listeners)
        personal = neighbours >= self.least
        estimates = self.baseline.predict(listeners, songs).estimates + offsets * personal
        return Predictions(estimates, personal, similarities, neighbours)


@reusable
def _baseline(ratings: Ratings) -> Predictor:
    return Biases().fit_ratings(ratings)
