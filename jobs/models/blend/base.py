"""What `blend` and `next_song` have in common: their parameters, and how they are fitted."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import ClassVar

import numpy as np
from pydantic import Field
from threadpoolctl import threadpool_limits

from jobs.models.base import Model, Scorer, Weight
from jobs.models.blend import training
from jobs.models.blend.scorer import BlendScorer
from jobs.models.blend.shortlist import Shortlister, signals_for
from jobs.models.blend.weighing import RIDGE, Shipped, weigh
from jobs.models.parts.cuts import is_tended
from jobs.models.parts.holdout import HeldOut, OrderedCases
from warehouse.data.catalog import Catalog

_SMALL_CATALOGUE = 2000  # Up to so many playlists, a long shortlist costs little and finds more.
_SHORT, _LONG = 20, 60
_FEW_PLAYLISTS = (
    350  # With fewer, the weights would overfit, and so stay closer to the shipped ones.
)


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
        return self.fit_with_weights(catalog, ())

    def fit_with_weights(self, catalog: Catalog, learned: Sequence[Weight]) -> Scorer:
        """The weights are kept if they were learned, and for the same signals as these."""
        if catalog.timeline and not ("dated" in self.shipped and is_tended(catalog)):
            catalog = replace(catalog, timeline=None)
        terms = {term for signal in signals_for(catalog) for term in signal.terms}
        are_usable = terms == {each.term for each in learned if each.importance is not None}
        with threadpool_limits(1, "blas"):  # Its sums would depend on the number of its threads.
            weights = learned if are_usable else self._weights(catalog)
            return BlendScorer(self._shortlister(catalog, catalog), weights)

    def _shortlister(self, catalog: Catalog, whole: Catalog) -> Shortlister:
        is_small = len(whole.playlists) <= _SMALL_CATALOGUE
        each = self.shortlist or (_LONG if is_small else _SHORT)
        return Shortlister(catalog, *_lengths(each))

    def _weights(self, catalog: Catalog) -> list[Weight]:
        signals = signals_for(catalog)
        terms = [term for signal in signals for term in signal.terms]
        shortlister = partial(self._shortlister, whole=catalog)
        examples = chain(
            training.held_out_examples(catalog, shortlister, self.tasks, terms),
            training.dated_examples(catalog, shortlister, terms),
        )
        # The likeliest songs are the same few for many short queries, which would narrow the lists.
        added = {("popular", "few_cues"): -self.discovery}
        found = training.joined(examples) if self.learn else None
        ridge = RIDGE * max(1, _FEW_PLAYLISTS / max(int((catalog.sizes > 0).sum()), 1)) ** 2
        has_dates = catalog.timeline is not None
        return weigh(signals, self.shipped, found, added, knows_dates=has_dates, ridge=ridge)


def for_single_songs(scorer: Scorer) -> Scorer:
    """Return the scorer with a short shortlist, which finds as much from one song as a long one."""
    if not isinstance(scorer, BlendScorer) or scorer.stage.others <= _SHORT:
        return scorer
    stage = copy(scorer.stage)
    stage.length, stage.others = _lengths(_SHORT)
    return BlendScorer(stage, scorer.learned)


def _lengths(each: int) -> tuple[int, int]:
    """Return how many songs `noisy_bayes` suggests, and how many each of the other signals."""
    return 5 * each // 2, each
