"""Evaluate playlist models: given some songs of a withheld playlist, find the rest."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from jobs.evaluation.metrics.estimates import OVERALL, Findings
from jobs.evaluation.metrics.lists import Outcome, measure_lists, tally, tally_segments
from jobs.evaluation.splits.base import Testbed
from jobs.evaluation.splits.draws import draw, places
from jobs.models.base import Model, Parameters, Queries, Scorer
from jobs.models.ranker import rank
from jobs.models.rules import Rules
from warehouse.data.catalog import Booleans, Catalog, Floats, Integers, Matrix, Playlists
from warehouse.data.sequences import Sequences

_TYPICAL = "cues=3"  # Attacks and cost measurements use this segment's queries.


class Cases(NamedTuple):
    """The cues and withheld songs, as test playlists × songs in the training catalogue's order."""

    cues: Matrix
    withheld: Matrix


@dataclass(frozen=True)
class CompletionSplit(Testbed):
    """A testbed of training playlists, and test playlists split into cues and withheld songs."""

    unit = "playlist"

    training: Catalog
    playlists: Playlists
    segments: dict[str, Cases]  # Keyed by cue count. The segment `all` is their average.
    kinds: dict[str, Booleans]  # A mask of the test playlists for each other segment.
    # The ids of songs excluded from every list, because their absence from training leaks answers.
    unseen_songs: Integers = field(default_factory=lambda: np.empty(0, np.int64), kw_only=True)
    # The order of the cues in each segment that has one.
    orders: dict[str, Sequences] = field(default_factory=dict, kw_only=True)

    @property
    def catalog(self) -> Catalog:
        return self.training

    def queries(self, segment: str) -> Queries:
        cues, order = self.segments[segment].cues, self.orders.get(segment)
        return Queries.of_cues(cues, self.playlists.names, order)

    def _typical_queries(self) -> Queries:
        return self.queries(_TYPICAL if _TYPICAL in self.segments else next(iter(self.segments)))

    def fit(self, model: Parameters) -> Scorer:
        assert isinstance(model, Model)
        return model.fit(self.training)

    def measure(self, scorer: Scorer, k: int) -> Findings:
        songs = self.training.songs
        rules = replace(Rules.none(len(songs)), blocked=np.isin(songs.ids, self.unseen_songs))
        outcomes = {
            segment: measure_lists(
                scorer, self.queries(segment), cases.withheld, self.training, k, rules
            )
            for segment, cases in self.segments.items()
        }
        overall, ids = Outcome.mean(list(outcomes.values())), self.playlists.ids
        findings: Findings = {}
        for segment, outcome in {OVERALL: overall, **outcomes}.items():
            findings |= tally(outcome, ids, self.unit, len(self.training.songs), k, segment)
        return findings | tally_segments(overall, ids, self.unit, k, self.kinds)

    def predict(self, scorer: Scorer, k: int) -> int:
        return len(rank(scorer, self._typical_queries(), k).songs)

    def tested_queries(self) -> tuple[Integers, Queries]:
        return self.playlists.ids, self._typical_queries()

    def thinned(self, share: float, seed: int) -> Self:
        dropped = places(draw(f"{seed}/thin", self.training.playlists.keys)) >= share
        return self._trained_on(self.training.without(np.flatnonzero(dropped)))

    def with_fakes(self, profiles: Matrix, target: int, noise: Floats, kind: str) -> Self:
        return self._trained_on(self.training.with_playlists([kind] * profiles.shape[0], profiles))

    def _trained_on(self, training: Catalog) -> Self:
        order = self.training.songs.numbers_of(training.songs.ids)
        segments = {
            segment: Cases._make(matrix[:, order].sorted_indices() for matrix in cases)
            for segment, cases in self.segments.items()
        }
        orders = {name: each.renumbered(np.argsort(order)) for name, each in self.orders.items()}
        return replace(self, training=training, segments=segments, orders=orders)
