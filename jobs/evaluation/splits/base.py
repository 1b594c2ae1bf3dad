"""What every split offers, and what the splits of listeners share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple, Self

import numpy as np

from jobs.evaluation.metrics.estimates import OVERALL, Estimate, Findings, Key
from jobs.evaluation.metrics.lists import ListMetrics, measure_lists, tally, tally_segments
from jobs.evaluation.splits.protocols import combine, draw
from jobs.models.base import Parameters, Queries, Scorer, Weight
from jobs.models.rules import Rules
from warehouse.data.arrays import Booleans, Floats, Integers, Matrix, row_of_each_cell
from warehouse.data.catalog import Catalog, Units


class ListTest(NamedTuple):
    """Test cases that each get a list. The first three fields have a row for each case."""

    units: Units
    queries: Queries
    withheld: Matrix
    rules: Rules | None

    def measure(self, scorer: Scorer, training: Catalog, k: int) -> ListMetrics:
        return measure_lists(scorer, self.queries, self.withheld, training, k, self.rules)


class Judged(NamedTuple):
    """What a test found of a model, and the weights that the model learned for it, if any."""

    findings: Findings
    learned: Sequence[Weight] = ()


class Split(ABC):
    unit: ClassVar[str]  # What intervals and paired tests treat as one independent observation.

    @property
    @abstractmethod
    def catalog(self) -> Catalog:
        """The training data, which is all that models may learn from."""

    @abstractmethod
    def fit(self, model: Parameters) -> Scorer: ...

    @abstractmethod
    def measure(self, scorer: Scorer, k: int) -> Findings: ...

    @abstractmethod
    def list_tests(self) -> dict[str, ListTest]:
        """Return the cases whose lists are measured, by segment."""

    def judge(self, model: Parameters, k: int) -> Judged:
        """Fit the model on the training data, and measure it."""
        scorer = self.fit(model)
        return Judged(self.measure(scorer, k), scorer.learned)

    @abstractmethod
    def predict(self, scorer: Scorer, k: int) -> int:
        """Do the work whose cost is measured, and return how many predictions it made."""

    @abstractmethod
    def tested_queries(self) -> tuple[Integers, Queries]:
        """Return the ids of the tested playlists or listeners, and a query for each."""

    @abstractmethod
    def thinned(self, share: float, seed: int) -> Self:
        """Return a copy with only this share of the training data.

        For the same seed, a smaller share is a subset of a larger one.
        """

    @abstractmethod
    def with_fakes(self, profiles: Matrix, target: int, noise: Floats, kind: str) -> Self:
        """Return a copy with an attack's fake playlists or listeners added to the training data.

        `noise` has a standard normal draw for each stored cell of `profiles`.
        """


UNIT = "listener"


def draw_pairs(catalog: Catalog, seed: int | str) -> Integers:
    """Return a repeatable random number for each entry, from its listener's and song's keys."""
    entries = catalog.entries
    by_listener = draw(f"{seed}/listener", catalog.units.keys)[row_of_each_cell(entries)]
    return combine(by_listener, draw(seed, catalog.songs.keys)[entries.indices])


def sampled(catalog: Catalog, listeners: Integers, most: int) -> Integers:
    """Return at most so many of these listeners, each once. The choice follows from their keys."""
    distinct = np.unique(listeners)
    order = np.argsort(draw("lists", catalog.units.keys[distinct]), kind="stable")
    return np.sort(distinct[order[:most]])


def listeners_tests(
    queries: Queries, withheld: Matrix, training: Catalog, most: int, rules: Rules | None = None
) -> dict[str, ListTest]:
    """Return the test of at most `most` listeners who have a withheld song, if anyone has.

    `queries` and `withheld` each have a row for every listener.
    """
    if not len(rows := sampled(training, np.flatnonzero(np.diff(withheld.indptr)), most)):
        return {}
    return {OVERALL: ListTest(training.units.take(rows), queries[rows], withheld[rows], rules)}


def measure_listeners(
    split: Split, scorer: Scorer, k: int, kinds: Mapping[str, Booleans]
) -> Findings:
    """Measure the tested listeners' lists. Each mask in `kinds` has a row for every listener."""
    if not (test := split.list_tests().get(OVERALL)):
        return {Key("ndcg", k, UNIT): Estimate(None, n=0, reason="no like is withheld")}
    training, ids = split.catalog, test.units.ids
    outcome, rows = test.measure(scorer, training, k), training.units.numbers_of(ids)
    findings = tally(outcome, ids, UNIT, len(training.songs), k, OVERALL)
    members = {name: kinds[name][rows] for name in kinds}
    return findings | tally_segments(outcome, ids, UNIT, k, members)
