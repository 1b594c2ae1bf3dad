"""Test models of ratings: predict withheld ratings, and recommend the withheld liked songs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from jobs.evaluation.metrics import segments
from jobs.evaluation.metrics.accuracy import ACCURACY, Hits
from jobs.evaluation.metrics.estimates import (
    PER_PREDICTION,
    Estimate,
    Findings,
    Key,
    Tally,
)
from jobs.evaluation.metrics.rating_errors import Confusion, ratios
from jobs.evaluation.splits.base import (
    ListTest,
    Split,
    draw_pairs,
    listeners_tests,
    measure_listeners,
    sampled,
)
from jobs.evaluation.splits.protocols import Protocol, draw, places
from jobs.models.base import Parameters, Queries, Scorer
from jobs.models.ratings.base import Predictions, Predictor, RatingModel
from warehouse.data.arrays import (
    Booleans,
    Floats,
    Integers,
    Matrix,
    binary_matrix,
    row_of_each_cell,
)
from warehouse.data.catalog import Catalog, Keyed
from warehouse.data.listening import LIKE_FROM
from warehouse.data.ratings import Rated, Ratings

_IN_EVERY_SEGMENT = ("rmse", "mae", "precision", "recall", "prediction_coverage")


@dataclass(frozen=True)
class RatingSplit(Split):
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
        findings = self.measure_estimates(scorer)
        return findings | measure_listeners(self, scorer, k, self._kinds_of_listener)

    def estimating(self, scorer: Scorer) -> tuple[Self, Predictor]:
        """Return the withheld ratings and what estimates them."""
        assert isinstance(scorer, Predictor)
        return self, scorer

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

    def list_tests(self) -> dict[str, ListTest]:
        liked = self.test.take(self._is_like(self.test.ratings))
        withheld = binary_matrix(liked.listeners, liked.songs, self.catalog.entries.shape)
        queries = Queries.of_playlists(self.catalog)
        return listeners_tests(queries, withheld, self.catalog, self.sample)


def _computations(predictions: Predictions) -> Findings:
    n, similarities = len(predictions.estimates), predictions.similarities
    combined = 0 if predictions.neighbours is None else int(predictions.neighbours.sum())
    return {
        Key("similarity_computations", None, PER_PREDICTION): Estimate(similarities, n=n),
        Key("computations", None, PER_PREDICTION): Estimate((similarities + combined) / n, n=n),
    }


RIVALS = 1000
CAVEAT = "it takes unrated songs to be irrelevant, so it understates accuracy"
_LISTENERS_PER_BLOCK = 128


@dataclass(frozen=True)
class OnePlusRandom(RatingSplit):
    """A testbed that ranks each test song among up to `RIVALS` unrated songs."""

    seed: int = 0

    def measure(self, scorer: Scorer, k: int) -> Findings:
        assert isinstance(scorer, Predictor)
        ahead = self._rivals_ahead(scorer)
        hits = Hits(ahead[:, np.newaxis] == np.arange(k), np.ones(len(ahead), int), k)
        whose = self.training.listeners.ids[self.test.listeners]
        return {
            Key(metric, k, average): Tally.of(whose, ACCURACY[metric](hits))
            for average in (PER_PREDICTION, self.unit)
            for metric in ("hit_rate", "recall", "precision", "ndcg", "reciprocal_rank")
        }

    def _rivals_ahead(self, predictor: Predictor) -> Integers:
        """Count the rivals that rank above each test song.

        Every model gets the same rivals, and ties are broken at random.
        """
        listeners, songs = self.test.listeners, self.test.songs
        pool = np.union1d(self.training.rated.songs, songs)
        random, ahead = np.random.default_rng(self.seed), np.empty(len(songs), int)
        order = np.argsort(listeners, kind="stable")
        tested, firsts = np.unique(listeners[order], return_index=True)
        cases = dict(zip(tested.tolist(), np.split(order, firsts[1:]), strict=True))
        for block in np.array_split(tested, len(tested) // _LISTENERS_PER_BLOCK + 1):
            pairs = np.repeat(block, len(pool)), np.tile(pool, len(block))
            estimates: Floats = predictor.predict(*pairs).estimates.reshape(len(block), len(pool))
            for listener, row in zip(block.tolist(), estimates, strict=True):
                rated = np.append(self.catalog.entries[[listener]].indices, songs[cases[listener]])
                unrated = row[~np.isin(pool, rated)]
                for case in cases[listener]:
                    rivals = random.choice(unrated, min(RIVALS, len(unrated)), replace=False)
                    own = row[np.searchsorted(pool, songs[case])]
                    ties = int(random.random() * ((rivals == own).sum() + 1))
                    ahead[case] = (rivals > own).sum() + ties
        return ahead


def split_ratings(
    ratings: Ratings, protocol: Protocol, like: float | None, sample: int
) -> Iterator[RatingSplit]:
    """Yield each fold that has both training ratings and test ratings."""
    rated = ratings.rated
    for withheld in protocol.tests(partial(draw_pairs, ratings.catalog), rated.times):
        if protocol.name == "one_plus_random":
            withheld &= rated.ratings == ratings.scales[rated.listeners, 1]
        # A rating without a time may be newer than the cut, so keep it out of training.
        seen = ~withheld & ~np.isnan(rated.times) if protocol.name == "time" else ~withheld
        if not (withheld.any() and seen.any()):
            continue
        training = ratings.take(seen)
        test = rated.take(withheld).moved(ratings.catalog, training.catalog)
        if protocol.name == "one_plus_random":
            yield OnePlusRandom(
                training, test, like, sample, int(draw(protocol.seed, ["rivals"])[0])
            )
        else:
            yield RatingSplit(training, test, like, sample)


def withhold(
    ratings: Ratings, given: Sequence[tuple[str, str, float]], like: float | None, sample: int
) -> RatingSplit:
    """Return a split that tests the given (listener key, song key, rating) triples.

    The ratings need not be stored, and those that are stored are removed from training. Unknown
    listeners and songs are tested like the rest.
    """
    latest = {(listener, song): value for listener, song, value in given}
    listener_keys, song_keys = zip(*latest, strict=True)
    ratings = ratings.with_placeholders(
        sorted(set(listener_keys) - set(ratings.listeners.keys)),
        sorted(set(song_keys) - set(ratings.catalog.songs.keys)),
    )
    listeners = _numbers(listener_keys, ratings.listeners, ratings.catalog.sizes)
    songs = _numbers(song_keys, ratings.catalog.songs, ratings.catalog.popularity)
    test = Rated(listeners, songs, np.array([*latest.values()]), np.full(len(songs), np.nan))

    width = len(ratings.catalog.songs)
    stored = ratings.rated.listeners.astype(np.int64) * width + ratings.rated.songs
    training = ratings.take(~np.isin(stored, listeners * width + songs))
    return RatingSplit(training, test.moved(ratings.catalog, training.catalog), like, sample)


def _numbers(keys: Sequence[str], known: Keyed, uses: Integers) -> Integers:
    """Return each key's number. If several sources share a key, pick the one with most ratings."""
    order = np.argsort(uses, kind="stable")
    number = dict(zip(known.keys[order], order.tolist(), strict=True))
    return np.array([number[key] for key in keys], np.int64)
