"""What `blend` and `next_song` have in common: their parameters, and how they are fitted."""

from abc import abstractmethod
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import ClassVar

import numpy as np
from pydantic import Field
from threadpoolctl import threadpool_limits

from jobs.models.base import Model, Scorer, Weight
from jobs.models.blend import training
from jobs.models.blend.scorer import BlendScorer
from jobs.models.blend.shortlist import Shortlister, signals_for
from jobs.models.blend.weighing import Shipped, weigh
from jobs.models.parts.holdout import HeldOut, OrderedCases
from warehouse.data.catalog import Catalog

_SMALL_CATALOGUE = 2000  # Up to so many playlists, a long shortlist costs little and finds more.
_SHORT, _LONG = 20, 60
# The signals are fitted twice: for learning, and for use. Doing both at once is quicker, but would
# take 7 GB for a million playlists.
_MOST_ENTRIES_AT_ONCE = 4_000_000


class Blended(Model):
    """A subclass says which tasks to learn from, and which weights to start with."""

    learn: bool = Field(default=True, description="Whether to learn weights, or use shipped ones")
    shortlist: int = Field(
        default=0,
        ge=0,
        le=500,
        description="How many songs a signal suggests, or 0 to go by the catalogue's size",
    )
    discovery: float = Field(
        default=0.15, ge=0, le=10, description="How strongly less popular songs are preferred"
    )

    shipped: ClassVar[Shipped]

    @abstractmethod
    def tasks(self, held: HeldOut, random: np.random.Generator) -> Iterator[OrderedCases]:
        """Yield ways to split the held-out playlists into cues and withheld songs."""

    def fit(self, catalog: Catalog) -> Scorer:
        if catalog.entries.nnz > _MOST_ENTRIES_AT_ONCE:
            with threadpool_limits(1, "blas"):
                weights = self._weights(catalog)
                return BlendScorer(self._shortlister(catalog, catalog), weights)
        # The sums of BLAS would depend on the number of its threads.
        with threadpool_limits(1, "blas"), ThreadPoolExecutor(1) as pool:
            stage = pool.submit(self._shortlister, catalog, catalog)
            weights = self._weights(catalog)
            return BlendScorer(stage.result(), weights)

    def _shortlister(self, catalog: Catalog, whole: Catalog) -> Shortlister:
        is_small = len(whole.playlists) <= _SMALL_CATALOGUE
        each = self.shortlist or (_LONG if is_small else _SHORT)
        return Shortlister(catalog, 5 * each // 2, each)

    def _weights(self, catalog: Catalog) -> list[Weight]:
        signals = signals_for(catalog)
        terms = [term for signal in signals for term in signal.terms]
        examples = None
        if self.learn and training.can_learn(catalog):
            examples = training.examples(
                catalog, lambda part: self._shortlister(part, catalog), self.tasks, terms
            )
        # The likeliest songs are the same few for many short queries, which would narrow the lists.
        return weigh(signals, self.shipped, examples, {("popular", "few_cues"): -self.discovery})
