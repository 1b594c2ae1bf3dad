"""Test models for listeners: recommend the withheld songs that they enjoyed.

A pair of a listener and a song is withheld whole, with all its plays and its rating.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from jobs.evaluation.metrics import segments
from jobs.evaluation.metrics.estimates import Estimate, Findings, Key
from jobs.evaluation.splits.base import (
    Judged,
    ListTest,
    Split,
    draw_pairs,
    listeners_tests,
    measure_listeners,
    sampled,
)
from jobs.evaluation.splits.protocols import Protocol, places
from jobs.evaluation.splits.ratings import RatingSplit
from jobs.models.base import ListenerModel, Parameters, Queries, Scorer
from jobs.models.parts.cuts import heard_after, known_songs
from jobs.models.parts.renumbering import Renumbered
from jobs.models.ranker import rank
from jobs.models.ratings.base import Predictor, RatingModel
from jobs.models.rules import Rules
from warehouse.data.arrays import (
    Booleans,
    Floats,
    Integers,
    Matrix,
    binary_matrix,
    row_of_each_cell,
)
from warehouse.data.catalog import Catalog
from warehouse.data.listening import Heard, Listening


@dataclass(frozen=True)
class ListeningSplit(Split):
    """A testbed in which all that some listeners did with some songs is withheld."""

    unit = "listener"

    training: Listening
    test: Heard
    like: float | None = None  # The lowest rating that is a like. None derives it from the scale.
    sample: int = 2000  # The maximum number of listeners whose lists are measured.

    @property
    def catalog(self) -> Catalog:
        return self.training.catalog

    def fit(self, model: Parameters) -> Scorer:
        assert isinstance(model, ListenerModel)
        return model.fit_listening(self.training)

    def judge(self, model: Parameters, k: int) -> Judged:
        if isinstance(model, RatingModel) and not self.training.ratings:
            reason = "all ratings are withheld"
            return Judged({Key("ndcg", k, self.unit): Estimate(None, n=0, reason=reason)})
        return super().judge(model, k)

    def measure(self, scorer: Scorer, k: int) -> Findings:
        """A model of ratings has its estimates measured too."""
        findings: Findings = {}
        if found := self.estimating(scorer):
            ratings, predictor = found
            findings = ratings.measure_estimates(predictor)
        return findings | measure_listeners(self, scorer, k, self._kinds_of_listener)

    def estimating(self, scorer: Scorer) -> tuple[RatingSplit, Predictor] | None:
        """Return the withheld ratings and what estimates them, if there are both."""
        inner = scorer.inner if isinstance(scorer, Renumbered) else scorer
        if isinstance(inner, Predictor) and len(self._ratings.test.songs):
            return self._ratings, inner
        return None

    def predict(self, scorer: Scorer, k: int) -> int:
        return len(rank(scorer, self.tested_queries()[1], k).songs)

    def tested_queries(self) -> tuple[Integers, Queries]:
        rows = sampled(self.catalog, self.test.listeners, self.sample)
        return self.training.listeners.ids[rows], Queries.of_listeners(self.training)[rows]

    def thinned(self, share: float, seed: int) -> Self:
        kept = places(draw_pairs(self.catalog, f"{seed}/thin")) < share
        return self._trained_on(self.training.take(kept))

    def with_fakes(self, profiles: Matrix, target: int, noise: Floats, kind: str) -> Self:
        """Add fake listeners who have played each of their songs once, and like the target."""
        fakes = Heard.once(row_of_each_cell(profiles), profiles.indices)
        fakes = fakes._replace(liked=fakes.songs == target)
        return self._trained_on(self.training.with_listeners([kind] * profiles.shape[0], fakes))

    def _trained_on(self, training: Listening) -> Self:
        test = self.test.moved(self.catalog, training.catalog)
        return replace(self, training=training, test=test)

    def list_tests(self) -> dict[str, ListTest]:
        sought = self.test.take(self.test.enjoyed(self.training.scales, self.like))
        withheld = binary_matrix(sought.listeners, sought.songs, self.catalog.entries.shape)
        queries = Queries.of_listeners(self.training)
        return listeners_tests(queries, withheld, self.catalog, self.sample, self._only_used_songs)

    @cached_property
    def _ratings(self) -> RatingSplit:
        ratings = self.training.ratings
        test = self.test.rated.moved(self.catalog, ratings.catalog)
        return RatingSplit(ratings, test, self.like, self.sample)

    @cached_property
    def _kinds_of_listener(self) -> dict[str, Booleans]:
        heard = self.training.heard
        values = heard.ratings
        if np.isnan(values).any():
            values = self.training.liking[heard.listeners, heard.songs].astype(np.float64)
        return segments.of_listeners(self.catalog, values)

    @cached_property
    def _only_used_songs(self) -> Rules:
        return Rules.only(known_songs(self.training))


MIN_NIGHTLY_PAIRS = 25


def split_listening(
    listening: Listening, protocol: Protocol, like: float | None, sample: int
) -> Iterator[ListeningSplit]:
    """Yield each fold that has both training data and test data."""
    times = listening.heard.times
    if protocol.name == "time":
        yield from filter(None, [_split_in_time(listening, protocol, like, sample)])
        return
    for withheld in protocol.tests(partial(draw_pairs, listening.catalog), times):
        if withheld.any() and not withheld.all():
            training = listening.take(~withheld)
            test = listening.heard.take(withheld).moved(listening.catalog, training.catalog)
            yield ListeningSplit(training, test, like, sample)


def _split_in_time(
    listening: Listening, protocol: Protocol, like: float | None, sample: int
) -> ListeningSplit | None:
    """Withhold the songs that listeners first met after the cut, and that someone already had."""
    cut, window = protocol.span(listening.cut or protocol.start_of_share(listening.heard.times))
    if not (training := listening.before(cut)):
        return None
    later, entries = heard_after(listening, training, cut, window), training.catalog.entries
    if not len(later.songs):
        return None
    is_new = entries[later.listeners, later.songs] == 0
    can_be_found = known_songs(training)[later.songs] & (
        training.catalog.sizes[later.listeners] > 0
    )
    test = later.take(is_new & can_be_found)
    return ListeningSplit(training, test, like, sample) if len(test.songs) else None
