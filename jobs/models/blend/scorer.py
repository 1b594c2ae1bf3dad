"""The second stage: weigh the signals of each shortlisted song.

A song's score is the softmax of its weighted sum within the shortlist. A new release, or a song
that nobody has, gets its score from `untried` if that is higher. A song that nothing links to the
query comes after all those that something does. Past the shortlist, a long list goes on in the
order of `noisy_bayes`.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from jobs.models.base import Lists, Parts, Queries, Scorer, Weight, Words
from jobs.models.blend.shortlist import CONTEXTS, Shortlister, Shortlists
from jobs.models.kernels.shortlists import best_of, values_of
from jobs.models.parts.products import top_products
from warehouse.data.arrays import NONE, Booleans, Floats, Integers, binary_matrix

_TINY = 1e-30
_LOWEST = -25  # Scores of e^this, even twice over, still fit a stored list's single precision.


class BlendScorer(Scorer):
    def __init__(self, stage: Shortlister, learned: Sequence[Weight]) -> None:
        self.stage, self.learned = stage, learned
        self.weights = as_array(learned, stage.terms)
        links = [
            (stage.terms.index(term), least, signal.most_cues_to_link)
            for signal in stage.signals
            for term, least in signal.links.items()
        ]
        self.link_terms, self.least, self.most_cues = map(np.array, zip(*links, strict=True))
        self.is_era = np.array([term == "their_era" for term in stage.terms])

    @property
    def words(self) -> Mapping[str, Words]:
        sources = [self.stage.untried.words, *(signal.words for signal in self.stage.signals)]
        return {kind: each for words in sources for kind, each in words.items()}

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
        if lists.untried[0, place] >= score[0] > 0:
            kind, which = self.stage.untried.explain(lists.batch, song)
            return [Parts(kind, np.array([which]), score)]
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
        is_listed, is_linked = lists.songs != NONE, self._is_linked(lists)
        is_known = is_listed & (is_linked | lists.values[self.is_era].any(axis=0))
        counts = is_listed & is_known.any(axis=1, keepdims=True)
        counts &= ~self.stage.untried.is_unused[lists.songs]
        highest = sums.max(axis=1, keepdims=True, where=counts, initial=-np.inf)
        odds = np.where(counts, np.exp((sums - highest).clip(_LOWEST, 0), dtype=np.float64), 0)
        scores = np.maximum(odds / odds.sum(axis=1, keepdims=True).clip(1), lists.untried)
        highest = scores.max(axis=1, keepdims=True, where=~is_linked, initial=_TINY)
        lowering = (_below(scores * is_linked) / highest).clip(max=1)
        # If the first stage has more songs than were shortlisted, those go before any unlinked one.
        lowering[lists.has_more] = 0
        ordered: Floats = np.where(is_linked, scores, scores * lowering)
        return ordered

    def _scores_of(self, lists: Shortlists, candidates: Integers) -> Floats:
        """Return the scores of any songs, whether or not they are in the shortlists."""
        queries, candidates = lists.batch.queries, candidates.astype(np.int32)
        scores = self._scores(lists)
        listed = values_of(candidates, lists.songs, scores, queries.cues.shape[1])
        first = self.stage.first.score(queries, candidates)
        return np.where(listed > 0, listed, first * _below(scores))

    def _is_linked(self, lists: Shortlists) -> Booleans:
        applies = lists.batch.queries.counts <= self.most_cues[:, np.newaxis]
        least = np.where(applies, self.least[:, np.newaxis], np.inf).astype(np.float32)
        is_enough = lists.values[self.link_terms] > least[:, :, np.newaxis]
        is_linked: Booleans = is_enough.any(axis=0) | (lists.untried > 0)
        is_linked &= lists.songs != NONE
        return is_linked

    def _after_the_shortlist(
        self, lists: Shortlists, scores: Floats, n: int
    ) -> tuple[Integers, Floats]:
        cues, first = lists.batch.excluded, self.stage.first
        rows, places = np.nonzero(scores)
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
