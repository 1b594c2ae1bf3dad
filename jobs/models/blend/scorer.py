"""The second stage: weigh the signals of each shortlisted song.

A song's score is the softmax of its weighted sum within the shortlist. Past the shortlist, a long
list goes on in the order of `noisy_bayes`, with scores below those of the shortlist.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from jobs.models.base import Lists, Parts, Queries, Scorer, Weight, Words
from jobs.models.blend.shortlist import CONTEXTS, Shortlister, Shortlists
from jobs.models.kernels.shortlists import best_of, values_of
from jobs.models.parts.products import top_products
from warehouse.data.catalog import NONE, Booleans, Floats, Integers, binary_matrix

_LOWEST = -60  # A score of e^this still fits a stored list's single precision.


class BlendScorer(Scorer):
    def __init__(self, stage: Shortlister, learned: Sequence[Weight]) -> None:
        self.stage, self.learned = stage, learned
        self.weights = as_array(learned, stage.terms)
        links = {term: least for signal in stage.signals for term, least in signal.links.items()}
        self.is_link = np.array([term in links for term in stage.terms])
        self.least = np.array([links[term] for term in stage.terms if term in links], np.float32)
        self.is_era = np.array([term == "their_era" for term in stage.terms])

    @property
    def words(self) -> Mapping[str, Words]:
        return {kind: each for signal in self.stage.signals for kind, each in signal.words.items()}

    def top(self, queries: Queries, n: int) -> Lists:
        lists = self.stage.shortlists(queries)
        songs, scores, is_linked = lists.songs, self._scores(lists), self._is_linked(lists)
        if n > self.stage.length:
            more, their_scores = self._after_the_shortlist(lists, scores, n)
            songs, scores = np.hstack([songs, more]), np.hstack([scores, their_scores])
            is_linked = np.hstack([is_linked, more != NONE])
        width = queries.cues.shape[1]
        best, best_scores = best_of(songs, scores, min(n, max(width, 1)))
        return Lists(best, best_scores, values_of(best, songs, is_linked * 1.0, width) > 0)

    def score(self, queries: Queries, candidates: Integers) -> Floats:
        return self._scores_of(self.stage.shortlists(queries), candidates)

    def explain(self, query: Queries, song: int) -> list[Parts]:
        return self.explain_all(query, [song])[0]

    def explain_all(self, query: Queries, songs: Sequence[int]) -> list[list[Parts]]:
        lists = self.stage.shortlists(query)
        scores = self._scores_of(lists, np.array([songs], int))[0]
        return [self._explain(lists, song, scores[[at]]) for at, song in enumerate(songs)]

    def _explain(self, lists: Shortlists, song: int, score: Floats) -> list[Parts]:
        """Split the score among the signals that speak for the song, by what each adds to its sum.

        A signal that counts against the song has no share.
        """
        if song not in lists.songs[0]:
            kind, which = self.stage.signals[0].explain(lists.batch, song)
            return [Parts(kind, np.array([which]), score)]
        place = lists.songs[0].tolist().index(song)
        added = self._by_query(lists)[0] * lists.values[:, 0, place]
        amounts = np.array([added[terms].sum() for terms in self.stage.groups], float).clip(0)
        if not amounts.any():
            return [Parts("popular", np.array([NONE]), score)]
        return [
            Parts(kind, np.array([which]), score * amount / amounts.sum())
            for signal, amount in zip(self.stage.signals, amounts, strict=True)
            if amount
            for kind, which in [signal.explain(lists.batch, song)]
        ]

    def _by_query(self, lists: Shortlists) -> Floats:
        """Return queries × terms. BLAS is avoided, as its sums depend on the size of the batch."""
        weights: Floats = (lists.contexts[:, np.newaxis] * self.weights).sum(axis=2)
        return weights.astype(np.float32)

    def _scores(self, lists: Shortlists) -> Floats:
        """A query about which no signal knows anything gets no scores."""
        sums = np.zeros(lists.songs.shape, np.float32)
        for weights, values in zip(self._by_query(lists).T, lists.values, strict=True):
            sums += weights[:, np.newaxis] * values
        is_known = lists.values[self.is_link | self.is_era].any(axis=0) & (lists.songs != NONE)
        counts = (lists.songs != NONE) & is_known.any(axis=1, keepdims=True)
        highest = sums.max(axis=1, keepdims=True, where=counts, initial=-np.inf)
        odds = np.where(counts, np.exp((sums - highest).clip(_LOWEST, 0), dtype=np.float64), 0)
        scores: Floats = odds / odds.sum(axis=1, keepdims=True).clip(1)
        return scores

    def _scores_of(self, lists: Shortlists, candidates: Integers) -> Floats:
        """Return the scores of any songs, whether or not they are in the shortlists."""
        queries, candidates = lists.batch.queries, candidates.astype(np.int32)
        scores = self._scores(lists)
        listed = values_of(candidates, lists.songs, scores, queries.cues.shape[1])
        first = self.stage.first.score(queries, candidates)
        return np.where(listed > 0, listed, first * _below(scores))

    def _is_linked(self, lists: Shortlists) -> Booleans:
        is_enough = lists.values[self.is_link] > self.least[:, np.newaxis, np.newaxis]
        is_linked: Booleans = np.asarray(is_enough.any(axis=0))
        return is_linked

    def _after_the_shortlist(
        self, lists: Shortlists, scores: Floats, n: int
    ) -> tuple[Integers, Floats]:
        cues, first = lists.batch.excluded, self.stage.first
        rows, places = np.nonzero(lists.songs != NONE)
        taken = cues + binary_matrix(rows, lists.songs[rows, places], cues.shape)
        more, values = top_products(lists.first_weights, first.matrix, n, taken)
        return more, values * _below(scores)


def as_array(weights: Sequence[Weight], terms: Sequence[str]) -> Floats:
    """Return the weights as terms × contexts. One that is not given is 0."""
    given = {(each.term, each.context): each.weight for each in weights}
    return np.array([[given.get((term, each), 0.0) for each in CONTEXTS] for term in terms])


def _below(scores: Floats) -> Floats:
    """Return half of each row's lowest score. No score of `noisy_bayes` is above 1."""
    lowest: Floats = scores.min(axis=1, keepdims=True, where=scores > 0, initial=1)
    return lowest / 2
