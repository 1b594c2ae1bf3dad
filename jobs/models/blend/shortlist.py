"""The first stage: choose some songs for each query, and work out every signal for them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from jobs.compute.threads import in_threads
from jobs.models.base import Queries
from jobs.models.blend.signals import SIGNALS
from jobs.models.blend.signals.base import Batch, Signal, shares
from jobs.models.blend.untried import Untried
from jobs.models.kernels.shortlists import merged
from jobs.models.noisy_bayes import NoisyBayes, NoisyBayesScorer
from jobs.models.parts.products import favourites, only_rows, top_products
from warehouse.data.arrays import NONE, Booleans, Floats, Integers, Matrix, row_of_each_cell
from warehouse.data.catalog import Catalog

# A term's weight is a sum over these properties of the query, each times a learned number. A query
# with a history of dated songs has only the last, and so has weights of its own.
CONTEXT_WORDS = {
    "cues": "With any songs",
    "few_cues": "Extra with few songs",
    "no_cues": "With only a name",
    "one_playlist": "Extra if one stored playlist explains the songs",
    "dated": "With a dated history",
}
CONTEXTS = tuple(CONTEXT_WORDS)
_LEAST_DAYS, _LEAST_DATED_SHARE = 7, 0.2  # A history spans so many days, and so many of the songs.
CUES = 50  # The signals that know no dates take so many of a long history's songs as their cues.


class Shortlists(NamedTuple):
    """The shortlists of a batch of queries.

    songs     An array of queries × places, padded with NONE.
    values    An array of terms × queries × places.
    contexts  An array of queries × `CONTEXTS`.
    untried   An array like `songs`, with the scores of `Untried`.
    has_more  For each query, whether the first stage filled all of its places.
    """

    songs: Integers
    values: Floats
    contexts: Floats
    untried: Floats
    has_more: Booleans
    batch: Batch
    first_weights: Matrix  # What `first` multiplies its matrix by, for these queries.


class Shortlister:
    """Takes `length` songs from `noisy_bayes`, and `others` from each signal that suggests some."""

    def __init__(
        self, catalog: Catalog, length: int, others: int, further: Sequence[Signal] = ()
    ) -> None:
        self.length, self.others = length, others
        # Names have a signal of their own, which asks for more than one shared word.
        self.first = NoisyBayesScorer(NoisyBayes(name_evidence=0), catalog)
        self.signals = [*in_threads(lambda kind: kind(catalog), signals_for(catalog)), *further]
        self.terms = [term for signal in self.signals for term in signal.terms]
        self.groups = groups_of(self.signals)
        self.untried, self.knows_dates = Untried(catalog), catalog.timeline is not None

    def shortlists(self, queries: Queries) -> Shortlists:
        known, first = queries.cues, self.first
        queries, is_dated = self._dated(queries)
        queries = self._narrowed(queries, is_dated)
        weights = first.weights(queries)
        batch = Batch(queries, shares(_leading_columns(weights, first.playlists)), known)
        sources = [top_products(weights, first.matrix, self.length, known, binary=first.binary)[0]]
        suggested = (signal.suggest(batch, self.others) for signal in self.signals)
        sources += [songs for songs in suggested if songs is not None]
        if has_untried := self.untried.songs.nnz:
            sources.append(self.untried.suggest(batch, self.others))
        songs = merged(np.hstack(sources), known.shape[1])
        terms = [term for signal in self.signals for term in signal.values(batch, songs)]
        untried = self.untried.scores(batch, songs) if has_untried else np.zeros(songs.shape)
        values, contexts = np.array(terms, np.float32), _contexts(batch, is_dated)
        has_more = sources[0][:, -1] != NONE
        return Shortlists(songs, values, contexts, untried, has_more, batch, weights)

    def _dated(self, queries: Queries) -> tuple[Queries, Booleans]:
        """Return the queries without the dates that make no history, and which ones have one."""
        if not (self.knows_dates and queries.timeline):
            return replace(queries, timeline=None), np.zeros(len(queries), bool)
        ages = queries.history.first_ages
        is_dated = ages.max(axis=1).toarray() >= _LEAST_DAYS
        is_dated &= np.diff(ages.indptr) >= _LEAST_DATED_SHARE * queries.counts
        timeline = queries.timeline.where(is_dated[queries.timeline.rows])
        return replace(queries, timeline=timeline), is_dated

    def _narrowed(self, queries: Queries, is_dated: Booleans) -> Queries:
        """Give each query that has a history only its latest songs as cues."""
        if not is_dated.any():
            return queries
        latest = favourites(queries.history.total(30), CUES).sign()
        others = only_rows(queries.cues, ~is_dated)
        return replace(queries, cues=latest + others)


def signals_for(catalog: Catalog) -> list[type[Signal]]:
    return [kind for kind in SIGNALS if kind.has_material(catalog)]


def groups_of(signals: Sequence[Signal | type[Signal]]) -> list[slice]:
    """Return where each signal's terms stand among the terms of all."""
    ends = accumulate((len(signal.terms) for signal in signals), initial=0)
    return [slice(start, stop) for start, stop in pairwise(ends)]


def _leading_columns(matrix: Matrix, width: int) -> Matrix:
    """Unlike slicing, this promises to keep the order of each row's cells: the heaviest first."""
    kept = matrix.indices < width
    starts = np.append(0, kept.cumsum())[matrix.indptr].astype(np.int32)
    return csr_array((matrix.data[kept], matrix.indices[kept], starts), (matrix.shape[0], width))


def _contexts(batch: Batch, is_dated: Booleans) -> Floats:
    """Return whether there are cues, 1 / √n, whether there are none, √(Σ w(h)²), and `is_dated`."""
    cues, similar = batch.queries.counts, batch.similar
    focus = np.bincount(row_of_each_cell(similar), similar.data**2, len(cues))
    undated = [cues > 0, (cues > 0) / np.sqrt(cues.clip(1)), cues == 0, np.sqrt(focus)]
    return np.column_stack([*(each * ~is_dated for each in undated), is_dated]).astype(float)
