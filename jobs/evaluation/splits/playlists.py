"""Test models of playlists: given some songs of a withheld playlist, find the rest."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from jobs.evaluation.metrics import segments
from jobs.evaluation.metrics.estimates import OVERALL, Findings
from jobs.evaluation.metrics.lists import ListMetrics, tally, tally_segments
from jobs.evaluation.splits.base import ListTest, Split
from jobs.evaluation.splits.protocols import Protocol, draw, places
from jobs.models.base import Model, Parameters, Queries, Scorer
from jobs.models.parts.cuts import cut_playlists
from jobs.models.parts.holdout import HeldOut
from jobs.models.ranker import rank
from jobs.models.rules import Rules
from warehouse.data.arrays import Booleans, Floats, Integers, Matrix, binary_matrix
from warehouse.data.catalog import Catalog, Units
from warehouse.data.sequences import Sequences

_TYPICAL = "cues=3"  # Attacks and cost measurements use this segment's queries.


class Cases(NamedTuple):
    """The cues and withheld songs, as test playlists × songs in the training catalogue's order."""

    cues: Matrix
    withheld: Matrix


@dataclass(frozen=True)
class CompletionSplit(Split):
    """A testbed of training playlists, and test playlists split into cues and withheld songs."""

    unit = "playlist"

    training: Catalog
    playlists: Units
    segments: dict[str, Cases]  # Keyed by cue count. The segment `all` is their average.
    kinds: dict[str, Booleans]  # A mask of the test playlists for each other segment.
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

    def list_tests(self) -> dict[str, ListTest]:
        rules = Rules.only(self.training.is_used)
        return {
            segment: ListTest(self.playlists, self.queries(segment), cases.withheld, rules)
            for segment, cases in self.segments.items()
        }

    def measure(self, scorer: Scorer, k: int) -> Findings:
        outcomes = {
            segment: test.measure(scorer, self.training, k)
            for segment, test in self.list_tests().items()
        }
        overall, ids = ListMetrics.mean(list(outcomes.values())), self.playlists.ids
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
        dropped &= ~np.isin(self.training.playlists.ids, self.playlists.ids)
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


class GrowthSplit(CompletionSplit):
    """The catalogue at a cut in time, and the songs that the test playlists gained next."""

    def queries(self, segment: str) -> Queries:
        return Queries.of_playlists(self.training)[self.training.unit_numbers(self.playlists.ids)]


MIN_SONGS = 10
MIN_TEST_PLAYLISTS = 5
ELIGIBLE_PER_TEST_PLAYLIST = 5  # Test at most a fifth, so that models keep most of their data.
CUE_COUNTS = (1, 2, 3, 4, 5)
CUE_PERCENT = 70
TOO_SMALL = (
    "The catalogue is too small to evaluate: that takes "
    f"{MIN_TEST_PLAYLISTS * ELIGIBLE_PER_TEST_PLAYLIST} playlists of {MIN_SONGS} songs or more."
)


def split_for_completion(
    catalog: Catalog, sample: int, seed: int | str, task: str = "completion"
) -> CompletionSplit | None:
    """Withhold up to `sample` test playlists, or return None if the catalogue is too small.

    The task "completion" gives random songs as cues, "tail" the first 70%, and "next_song" all
    but the last. The test playlists are the same for all three.
    """
    eligible = np.flatnonzero(catalog.sizes >= MIN_SONGS)
    available = len(eligible) // ELIGIBLE_PER_TEST_PLAYLIST
    if available < MIN_TEST_PLAYLISTS:
        return None
    test = _sample(catalog, eligible, min(sample, available), seed)
    return _split(catalog, test, test, seed, task)


def split_playlists(catalog: Catalog, protocol: Protocol, sample: int) -> Iterator[CompletionSplit]:
    """Yield each fold that has anything to test, testing up to `sample` withheld playlists."""
    if protocol.name in ("completion", "tail", "next_song"):
        split = split_for_completion(catalog, sample, protocol.seed, protocol.name)
        yield from filter(None, [split])
        return
    if protocol.name == "time" and (grown := _split_growth(catalog, protocol, sample)):
        yield grown
    elif protocol.name != "time" or protocol.cut is None:
        yield from _split_whole_playlists(catalog, protocol, sample)


def _split_growth(catalog: Catalog, protocol: Protocol, sample: int) -> GrowthSplit | None:
    if not catalog.timeline:
        return None
    cut, window = protocol.span(protocol.start_of_share(catalog.timeline.times))
    past, gained = cut_playlists(catalog, cut, window)
    if len(grown := np.flatnonzero(np.diff(gained.indptr))) < MIN_TEST_PLAYLISTS:
        return None
    test = _sample(past, grown, sample, protocol.seed)
    return GrowthSplit(
        past,
        past.playlists.take(test),
        {OVERALL: Cases(past.holdings[test], gained[test])},
        segments.of_playlists(past, test),
    )


def _split_whole_playlists(
    catalog: Catalog, protocol: Protocol, sample: int
) -> Iterator[CompletionSplit]:
    keys, times = catalog.playlists.keys, catalog.playlists.times
    for withheld in protocol.tests(lambda seed: draw(seed, keys), times):
        eligible = np.flatnonzero(withheld & (catalog.sizes >= MIN_SONGS))
        # A playlist without a time may be newer than the cut, so keep it out of training.
        unseen = withheld | np.isnan(times) if protocol.name == "time" else withheld
        if len(eligible) and catalog.sizes[~unseen].any():
            test = _sample(catalog, eligible, sample, protocol.seed)
            yield _split(catalog, test, np.flatnonzero(unseen), protocol.seed)


def _sample(catalog: Catalog, playlists: Integers, size: int, seed: int | str) -> Integers:
    order = np.argsort(draw(seed, catalog.playlists.keys[playlists]), kind="stable")
    return np.sort(playlists[order[:size]])


def _split(
    catalog: Catalog, test: Integers, unseen: Integers, seed: int | str, task: str = "completion"
) -> CompletionSplit:
    held = HeldOut.of(catalog, test, unseen)
    sizes, training = held.sizes, held.training
    if task == "next_song":
        by_cues = {"cues=all but the last": held.first_cues(sizes - 1)}
    elif task == "tail":
        by_cues = {f"cues=first {CUE_PERCENT}%": held.first_cues(sizes * CUE_PERCENT // 100)}
    else:
        keys = catalog.playlists.keys[test[held.songs.rows]], training.songs.keys[held.songs.songs]
        draws = draw(seed, *keys)
        by_cues = {f"cues={count}": held.random_cues(count, draws) for count in CUE_COUNTS}
        by_cues[f"cues={CUE_PERCENT}%"] = held.random_cues(sizes * CUE_PERCENT // 100, draws)
    whole = binary_matrix(held.songs.rows, held.songs.songs, (len(test), len(training.songs)))
    return CompletionSplit(
        training,
        catalog.playlists.take(test),
        {name: Cases(each.cues, each.withheld) for name, each in by_cues.items()},
        segments.of_playlists(catalog, test) | segments.of_relatives(whole, training),
        orders={name: each.order for name, each in by_cues.items() if each.order},
    )
