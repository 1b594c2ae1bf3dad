"""Rank each withheld top-rated song among random songs that its listener never rated."""

from dataclasses import dataclass

import numpy as np

from jobs.evaluation.metrics.accuracy import ACCURACY, Hits
from jobs.evaluation.metrics.estimates import PER_PREDICTION, Findings, Key, Tally
from jobs.evaluation.prediction import RatingSplit
from jobs.models.base import Scorer
from jobs.models.ratings.base import Predictor
from warehouse.data.catalog import Floats, Integers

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
