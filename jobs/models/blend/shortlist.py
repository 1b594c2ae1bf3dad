"""The first stage: choose some songs for each query, and work out every signal for them."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from jobs.models.base import Queries
from jobs.models.blend.signals import SIGNALS
from jobs.models.blend.signals.base import Batch, Signal, shares
from jobs.models.kernels.shortlists import merged
from jobs.models.noisy_bayes import NoisyBayes, NoisyBayesScorer
from jobs.models.parts.products import top_products
from warehouse.data.catalog import Catalog, Floats, Integers, Matrix, row_of_each_cell

# A term's weight is a sum over these properties of the query, each times a learned number.
CONTEXTS = ("cues", "few_cues", "no_cues", "one_playlist")


class Shortlists(NamedTuple):
    """The shortlists of a batch of queries.

    songs     An array of queries × places, padded with NONE.
    values    An array of terms × queries × places.
    contexts  An array of queries × `CONTEXTS`.
    """

    songs: Integers
    values: Floats
    contexts: Floats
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
        self.signals = [*(kind(catalog) for kind in signals_for(catalog)), *further]
        self.terms = [term for signal in self.signals for term in signal.terms]
        self.groups = groups_of(self.signals)

    def shortlists(self, queries: Queries) -> Shortlists:
        return self._shortlists(queries, queries.cues)

    def _shortlists(self, queries: Queries, known: Matrix) -> Shortlists:
        first = self.first
        weights = first.weights(queries)
        batch = Batch(queries, shares(_leading_columns(weights, first.playlists)), known)
        sources = [top_products(weights, first.matrix, self.length, known, binary=first.binary)[0]]
        suggested = (signal.suggest(batch, self.others) for signal in self.signals)
        sources += [songs for songs in suggested if songs is not None]
        songs = merged(np.hstack(sources), known.shape[1])
        terms = [term for signal in self.signals for term in signal.values(batch, songs)]
        return Shortlists(songs, np.array(terms, np.float32), _contexts(batch), batch, weights)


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


def _contexts(batch: Batch) -> Floats:
    """Return whether there are cues, 1 / √n, whether there are none, and √(Σ w(h)²)."""
    cues, similar = batch.queries.counts, batch.similar
    focus = np.bincount(row_of_each_cell(similar), similar.data**2, len(cues))
    return np.column_stack(
        [cues > 0, (cues > 0) / np.sqrt(cues.clip(1)), cues == 0, np.sqrt(focus)]
    )
