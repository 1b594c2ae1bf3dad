"""Evaluate rating models: predict withheld ratings, and recommend the withheld liked songs."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from jobs.evaluation.listener_lists import draw_pairs, measure_listeners, sampled
from jobs.evaluation.metrics import segments
from jobs.evaluation.metrics.estimates import (
    PER_PREDICTION,
    Estimate,
    Findings,
    Key,
    Tally,
)
from jobs.evaluation.metrics.rating_errors import Confusion, ratios
from jobs.evaluation.splits.base import Testbed
from jobs.evaluation.splits.draws import places
from jobs.models.base import Parameters, Queries, Scorer
from jobs.models.ratings.base import Predictions, Predictor, RatingModel
from warehouse.data.catalog import (
    Booleans,
    Catalog,
    Floats,
    Integers,
    Matrix,
    binary_matrix,
    row_of_each_cell,
)
from warehouse.data.listening import LIKE_FROM
from warehouse.data.ratings import Rated, Ratings

_IN_EVERY_SEGMENT = ("rmse", "mae", "precision", "recall", "prediction_coverage")


@dataclass(frozen=True)
class RatingSplit(Testbed):
    """A testbed of training ratings and withheld test ratings."""

    unit = "listener"

    training: Ratings
    test: Rated
    like: float | None = None  # The lowest rating that is a like. None derives it from the scale.
    sample: int = 2000  # The maximum number of listeners whose lists are measured.

    @property
    def catalog(self) -> Catalog:
        return self.training.catalog

    def fit(self, model: Parameters) -> Predictor:
        assert isinstance(model, RatingModel)
        return model.fit_ratings(self.training)

    def measure(self, scorer: Scorer, k: int) -> Findings:
        assert isinstance(scorer, Predictor)
        return self.measure_estimates(scorer) | self._measure_lists(scorer, k)

    def predict(self, scorer: Scorer, k: int) -> int:
        assert isinstance(scorer, Predictor)
        return len(scorer.predict(self.test.listeners, self.test.songs).estimates)

    def tested_queries(self) -> tuple[Integers, Queries]:
        rows = sampled(self.catalog, self.test.listeners, self.sample)
        return self.training.listeners.ids[rows], Queries.of_playlists(self.catalog)[rows]

    def thinned(self, share: float, seed: int) -> Self:
        kept = places(draw_pairs(self.catalog, f"{seed}/thin")) < share
        return self._trained_on(self.training.take(kept))

    def with_fakes(self, profiles: Matrix, target: int, noise: Floats, kind: str) -> Self:
        """Add fake listeners who give the top rating to the target and to any bandwagon songs."""
        real, songs = self.training, profiles.indices
        larger = real.with_placeholders([kind] * profiles.shape[0])
        listeners = len(real.listeners) + row_of_each_cell(profiles)
        centres = np.full(len(songs), real.mean)
        if kind == "average":
            sums = np.bincount(real.rated.songs, real.rated.ratings)
            centres = sums[songs] / real.catalog.popularity[songs]
        low, high = larger.scales[listeners].T
        values = (centres + noise * real.rated.ratings.std()).clip(low, high)
        in_every_profile = np.bincount(songs)[songs] == profiles.shape[0]
        praised = (songs == target) | (in_every_profile & (kind == "bandwagon"))
        fakes = Rated(listeners, songs, np.where(praised, high, values), np.nan * values)
        rated = larger.rated.joined(fakes.moved(real.catalog, larger.catalog))
        return self._trained_on(Ratings.of(larger.catalog, rated, larger.scales))

    def _trained_on(self, training: Ratings) -> Self:
        return replace(
            self, training=training, test=self.test.moved(self.catalog, training.catalog)
        )

    def _is_like(self, values: Floats) -> Booleans:
        low, high = self.training.scales[self.test.listeners].T
        liked: Booleans = values >= (
            low + LIKE_FROM * (high - low) if self.like is None else self.like
        )
        return liked

    @cached_property
    def _kinds_of_listener(self) -> dict[str, Booleans]:
        return segments.of_listeners(self.catalog, self.training.rated.ratings)

    def measure_estimates(self, predictor: Predictor) -> Findings:
        listeners, songs, actual, _ = self.test
        predictions = predictor.predict(listeners, songs)
        estimates = predictor.on_scale(predictions.estimates, listeners)
        confusion = Confusion.of(self._is_like(actual), self._is_like(estimates))
        measured = ratios(estimates - actual, confusion, predictions.personal)

        whose, which = self.training.listeners.ids[listeners], self.catalog.songs.ids[songs]
        findings: Findings = {}
        for average, units in {PER_PREDICTION: whose, self.unit: whose, "song": which}.items():
            for metric, ratio in measured.items():
                findings[Key(metric, None, average)] = Tally.of(units, *ratio)
        for name, cell in confusion._asdict().items():
            findings[Key(name, None, PER_PREDICTION)] = Estimate(float(cell.sum()), n=len(cell))

        kinds_of_song = segments.of_songs(self.catalog) | segments.of_song_genres(self.catalog)
        members = {name: chosen[listeners] for name, chosen in self._kinds_of_listener.items()}
        members |= {name: chosen[songs] for name, chosen in kinds_of_song.items()}
        for segment, chosen in members.items():
            for metric in _IN_EVERY_SEGMENT:
                found = Tally.of(whose[chosen], *(part[chosen] for part in measured[metric]))
                for average in (PER_PREDICTION, self.unit):
                    findings[Key(metric, None, average, segment)] = found
        return findings | _computations(predictions)

    def _measure_lists(self, predictor: Predictor, k: int) -> Findings:
        liked = self.test.take(self._is_like(self.test.ratings))
        withheld = binary_matrix(liked.listeners, liked.songs, self.catalog.entries.shape)
        queries, kinds = Queries.of_playlists(self.catalog), self._kinds_of_listener
        return measure_listeners(predictor, queries, withheld, self.catalog, k, kinds, self.sample)


def _computations(predictions: Predictions) -> Findings:
    n, similarities = len(predictions.estimates), predictions.similarities
    combined = 0 if predictions.neighbours is None else int(predictions.neighbours.sum())
    return {
        Key("similarity_computations", None, PER_PREDICTION): Estimate(similarities, n=n),
        Key("computations", None, PER_PREDICTION): Estimate((similarities + combined) / n, n=n),
    }
