"""What a model of ratings is: parameters that `fit_ratings` turns into a predictor."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from jobs.models.base import Lists, Parameters, Queries, Scorer
from jobs.models.checks import check_array
from jobs.models.kernels import kernel
from jobs.models.kernels.heaps import empty_heaps, offer, sort_heap
from warehouse.catalog import NONE, Booleans, Floats, Integers
from warehouse.ratings import Ratings

_PREDICTIONS_AT_ONCE = 2_000_000


class Predictions(NamedTuple):
    estimates: Floats  # Not cut to the scale, so that the best songs do not tie at its top.
    personal: Booleans  # False where the model declined, and the estimate is its fallback.
    similarities: int = 0  # How many it computed.
    neighbours: Integers | None = None  # How many ratings each estimate combines.


class Predictor(Scorer):
    """A fitted model of ratings. As a scorer, it answers queries whose `own` is a listener."""

    def __init__(self, ratings: Ratings) -> None:
        self.ratings = ratings
        self.candidates = int(np.count_nonzero(ratings.catalog.popularity))  # Songs 0, 1, 2, ...

    @abstractmethod
    def predict(self, listeners: Integers, songs: Integers) -> Predictions:
        """An estimate for each pair of a listener and a song."""

    def listable(self, predictions: Predictions) -> Booleans:
        return predictions.personal

    def on_scale(self, estimates: Floats, listeners: Integers) -> Floats:
        scales = self.ratings.scales[listeners]
        return estimates.clip(scales[..., 0], scales[..., 1])

    def score(self, queries: Queries, candidates: Integers) -> Floats:
        listeners = np.repeat(queries.own, candidates.shape[1])
        return self.predict(listeners, candidates.ravel()).estimates.reshape(candidates.shape)

    def top(self, queries: Queries, n: int) -> Lists:
        step = max(_PREDICTIONS_AT_ONCE // self.candidates, 1)
        parts = (queries[start : start + step] for start in range(0, len(queries), step))
        return Lists.joined(self._top(part, n) for part in parts)

    def _top(self, queries: Queries, n: int) -> Lists:
        rows, columns = np.nonzero(queries.cues[:, : self.candidates].toarray() == 0)
        predictions = self.predict(queries.own[rows], columns)
        kept, source = self.listable(predictions), f"{type(self).__name__}.predict()"
        check_array(f"The estimates from {source}", predictions.estimates, rows.shape)
        check_array(f"`personal` from {source}", kept, rows.shape, "booleans")
        songs, scores = empty_heaps(len(queries), n)
        scores -= np.inf  # An estimate may be negative.
        _keep_best(rows[kept], columns[kept], predictions.estimates[kept], songs, scores)
        return Lists(songs, self.on_scale(scores, queries.own[:, np.newaxis]), songs != NONE)


class RatingModel(Parameters, ABC):
    """A model for listeners."""

    @abstractmethod
    def fit_ratings(self, ratings: Ratings) -> Predictor: ...


@kernel
def _keep_best(
    rows: Integers, columns: Integers, values: Floats, top_columns: Integers, top_values: Floats
) -> None:
    for i in range(len(rows)):
        if values[i] >= top_values[rows[i], 0]:
            offer(top_columns[rows[i]], top_values[rows[i]], columns[i], values[i])
    for row in range(len(top_columns)):
        sort_heap(top_columns[row], top_values[row])
