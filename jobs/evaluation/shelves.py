"""Test three kinds of shelf on what came next, each against the simplest rule for its job.

    Kind          Finds the songs                           Its rule ranks by
    on_repeat     played again within 7 days                plays in the last 28 days
    rediscover    idle for 60 days, and played within 28    plays ever
    new_releases  that nobody had, taken up within 28 days  Σ exp(−age / 180) of their artists

Both sides have the cap per artist. Songs that nobody had at the cut are in the catalogue mostly
because someone takes them up later, so they are ranked only among themselves.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from jobs.evaluation.datasets import Dataset, ListenerData
from jobs.evaluation.metrics.estimates import Findings, Key, Tally
from jobs.evaluation.splits.base import Split, sampled
from jobs.evaluation.splits.listening import ListeningSplit
from jobs.models.base import Queries
from jobs.models.parts.cuts import WINDOW, added_after, heard_after, known_songs
from jobs.models.parts.newness import NEW_FOR
from jobs.models.parts.products import only_cells, values_at
from jobs.models.rules import Rules
from jobs.models.shelves.base import Kind, Offer, ShelfBatch, kind_named
from jobs.models.shelves.rediscover import IDLE_DAYS
from jobs.models.shelves.stock import Stock
from warehouse.data import DAY, WEEK
from warehouse.data.arrays import Booleans, Floats, Integers, Matrix, binary_matrix
from warehouse.data.catalog import Catalog
from warehouse.data.listening import Listening
from warehouse.data.timeline import Fading


class Trial(NamedTuple):
    """One kind's precision and its rule's, for each of the `rows` that have a song to find."""

    kind: str
    rows: Integers
    own: Floats
    rule: Floats


def judge_shelves(data: Dataset, test: Split) -> Findings:
    """Return the findings at the night's cut, if it has one. A kind's name is their segment."""
    settings, findings = data.settings, Findings()
    if (cut := data.usual_protocol.cut) is None:
        return findings
    tester = ShelfTester(
        cut, settings.evaluation.k, settings.rules.per_artist, settings.evaluation.playlists
    )
    if isinstance(data, ListenerData) and isinstance(test, ListeningSplit):
        trials = tester.for_listeners(data.listening, test.training)
    else:
        trials = tester.for_playlists(data.catalog, test.catalog)
    for kind, rows, own, rule in trials:
        for metric, values in {
            "shelf_precision": own,
            "rule_precision": rule,
            "shelf_lead": own - rule,
        }.items():
            findings[Key(metric, tester.k, data.unit, kind)] = Tally.of(
                test.catalog.units.ids[rows], values
            )
    return findings


@dataclass(frozen=True)
class ShelfTester:
    """Measures the precision at `k`, for at most `most` playlists or listeners."""

    cut: float
    k: int
    per_artist: int | Literal["auto"]
    most: int

    def for_playlists(self, catalog: Catalog, past: Catalog) -> Iterator[Trial]:
        new = self._new(past, past.is_used)
        if stock := Stock.of_playlists(past, new * 1.0):
            added = added_after(catalog, past, self.cut, WINDOW)
            yield from self._trial(
                "new_releases",
                past,
                Queries.of_playlists(past),
                stock,
                only_cells(added, new[added.indices]),
                _own_artists,
            )

    def for_listeners(self, listening: Listening, past: Listening) -> Iterator[Trial]:
        catalog, queries = past.catalog, Queries.of_listeners(past)
        new = self._new(catalog, known_songs(past))
        stock = Stock.of_listeners(past, new * 1.0)

        def played(window: float) -> Matrix:
            later = heard_after(listening, past, self.cut, window)
            later = later.take(later.listens > 0)
            return binary_matrix(later.listeners, later.songs, catalog.entries.shape)

        month = played(WINDOW)
        for kind, answers, rule in [
            ("on_repeat", played(WEEK).multiply(queries.cues), self._most_played_lately),
            ("rediscover", month.multiply(past.idle >= IDLE_DAYS), _most_played_ever),
            ("new_releases", only_cells(month, new[month.indices]), _own_artists),
        ]:
            yield from self._trial(kind, catalog, queries, stock, answers.tocsr(), rule)

    def _new(self, past: Catalog, is_known: Booleans) -> Booleans:
        return ~is_known & ~(past.songs.released < self.cut - NEW_FOR)

    def _trial(
        self,
        name: str,
        past: Catalog,
        queries: Queries,
        stock: Stock,
        answers: Matrix,
        rule: Callable[[ShelfBatch], Matrix],
    ) -> Iterator[Trial]:
        has_both = np.diff(answers.indptr) * queries.counts > 0
        if not len(rows := sampled(past, np.flatnonzero(has_both), self.most)):
            return
        batch, kind = ShelfBatch(queries[rows], stock), kind_named(name, self.k)
        rules = Rules.of(past, per_artist=self.per_artist, spread=True)
        ruled = (_RuleOfRepeats if kind.repeats else _Rule)(name, self.k, rule(batch))
        lists = (each.fill(batch, rules).lists for each in (kind, ruled))
        yield Trial(
            name,
            rows,
            *(values_at(answers[rows], songs).sum(axis=1) / self.k for songs, *_ in lists),
        )

    def _most_played_lately(self, batch: ShelfBatch) -> Matrix:
        events, songs = batch.queries.events, batch.queries.cues.shape[1]
        return Fading(events.where(events.times >= self.cut - 28 * DAY), songs).counts


def _most_played_ever(batch: ShelfBatch) -> Matrix:
    assert batch.queries.idle is not None
    return batch.history.counts.multiply(batch.queries.idle >= IDLE_DAYS).tocsr()


def _own_artists(batch: ShelfBatch) -> Matrix:
    return batch.history.total(180) @ batch.stock.artists @ batch.stock.new


@dataclass(frozen=True)
class _Rule(Kind):
    scores: Matrix

    title, least = "", 0

    def offer(self, batch: ShelfBatch) -> Offer:
        return Offer({"": self.scores})


class _RuleOfRepeats(_Rule):
    repeats = True
