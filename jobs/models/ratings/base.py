"""The base classes of rating models: parameters that `fit_ratings` turns into a predictor."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from jobs.models.base import ListenerModel, Lists, Queries, Scorer
from jobs.models.checks import check_array
from jobs.models.kernels import kernel
from jobs.models.kernels.heaps import empty_heaps, offer, sort_heap
from jobs.models.parts.renumbering import numbered_as
from warehouse.data.arrays import NONE, Booleans, Floats, Integers
from warehouse.data.listening import Listening
from warehouse.data.ratings import Ratings
from warehouse.errors import BadInputError

_PREDICTIONS_AT_ONCE = 2_000_000


class Predictions(NamedTuple):
    """Estimated ratings. Each array has one value for each pair of a listener and a song.

    estimates     The ratings. They are not clipped to the rating scale, because the best songs
                  would then tie at its maximum.
    personal      False where the model had too little data, and gave a fallback estimate.
    similarities  How many similarities the model computed in all, if it uses any.
    neighbours    How many neighbours' ratings each estimate combines, if the model uses any.
    """

    estimates: Floats
    personal: Booleans
    similarities: int = 0
    neighbours: Integers | None = None


class Predictor(Scorer):
    """A fitted rating model.

    A subclass must write `predict`, and may override `listable`. If it has its own `__init__`, that
    must call this one. `top` and `score` are derived from `predict`. They take each query's `own`
    to be the number of a listener.

        ratings     The ratings that the model was fitted on.
        candidates  `top` considers only the songs numbered below this. By default these are the
                    songs that have a rating, since songs are numbered by falling popularity.
    """

    def __init__(self, ratings: Ratings) -> None:
        self.ratings = ratings
        self.candidates = int(np.count_nonzero(ratings.catalog.popularity))

    @abstractmethod
    def predict(self, listeners: Integers, songs: Integers) -> Predictions:
        """Estimate the rating that `listeners[i]` would give to `songs[i]`, for every i."""

    def listable(self, predictions: Predictions) -> Booleans:
        """Return which predictions may be recommended. By default, the personal ones may."""
        return predictions.personal

    def on_scale(self, estimates: Floats, listeners: Integers) -> Floats:
        """Clip each estimate to its listener's rating scale."""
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
        is_new = queries.cues[:, : self.candidates].toarray() == 0
        rows, columns = np.nonzero(is_new & _has_taste(queries)[:, np.newaxis])
        predictions = self.predict(queries.own[rows], columns)
        kept, source = self.listable(predictions), f"{type(self).__name__}.predict()"
        check_array(f"The estimates from {source}", predictions.estimates, rows.shape)
        check_array(f"`personal` from {source}", kept, rows.shape, "booleans")
        songs, scores = empty_heaps(len(queries), n)
        scores -= np.inf  # An estimate may be negative.
        _keep_best(rows[kept], columns[kept], predictions.estimates[kept], songs, scores)
        return Lists(songs, self.on_scale(scores, queries.own[:, np.newaxis]), songs != NONE)


class RatingModel(ListenerModel):
    """A model that predicts listeners' ratings of songs.

    A subclass declares its parameters as fields, and must write `fit_ratings`.
    """

    @abstractmethod
    def fit_ratings(self, ratings: Ratings) -> Predictor:
        """Learn from the ratings, without modifying them, and return a predictor."""

    def fit_listening(self, listening: Listening) -> Scorer:
        if listening.catalog.is_sample:
            raise BadInputError(
                "A model of ratings makes lists only for the listeners that it was fitted on, and "
                "there are more than run.sample. Raise that setting, or set it to 0 for no limit."
            )
        ratings = listening.ratings
        return numbered_as(
            listening.catalog.songs, self.fit_ratings(ratings), ratings.catalog.songs
        )


def _has_taste(queries: Queries) -> Booleans:
    """Return which queries a model of ratings can answer.

    It knows nothing of a listener who is newer than its fit. For one who has only dislikes, the
    highest estimates would be those of the songs most like the disliked ones.
    """
    is_answered: Booleans = queries.own != NONE
    if queries.disliked is not None:
        dislikes = np.diff(queries.disliked.indptr)
        is_answered &= (dislikes == 0) | (dislikes < queries.counts)
    return is_answered


@kernel
def _keep_best(
    rows: Integers, columns: Integers, values: Floats, top_columns: Integers, top_values: Floats
) -> None:
    """Fill each row's heap with its highest values and their columns, and sort it."""
    for i in range(len(rows)):
        if values[i] >= top_values[rows[i], 0]:
            offer(top_columns[rows[i]], top_values[rows[i]], columns[i], values[i])
    for row in range(len(top_columns)):
        sort_heap(top_columns[row], top_values[row])
