"""Item-based collaborative filtering (the paper's equation 3).

similarity(s, y) = the number of playlists that hold both / √(pop(s) · pop(y))
score(y)         = the mean of y's similarities to the n cues, or of the `neighbours` highest
"""

from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from jobs.models.base import Grid, Model, Parts, Queries, Scorer
from jobs.models.kernels import SparseRows, kernel, rows_of, total_of
from jobs.models.parts.products import (
    CellScorer,
    ProductScorer,
    top_products,
    with_values,
)
from jobs.models.parts.reuse import reusable
from jobs.models.parts.similar_songs import SimilarSongsScorer, similarity_matrix
from warehouse.data.arrays import Floats, Integers, Matrix, row_of_each_cell
from warehouse.data.catalog import Catalog


class ItemKnn(Model):
    keep: Annotated[int, Grid(20, 500)] = Field(
        default=100, ge=0, description="How many similar songs are kept for each cue, or 0 for all"
    )
    neighbours: Annotated[int, Grid(2)] = Field(
        default=0, ge=0, description="How many of a song's closest cues count; 0 for all"
    )

    def fit(self, catalog: Catalog) -> Scorer:
        kept = _most_similar(catalog, self.keep) if self.keep else None
        if self.neighbours:
            return ClosestCuesScorer(catalog, kept, self.neighbours)
        return AllSimilaritiesScorer(catalog) if kept is None else SimilarSongsScorer(kept)


class AllSimilaritiesScorer(ProductScorer):
    """A scorer that goes through the cues' playlists, to avoid storing all similarities."""

    rows_are = "playlist"

    def __init__(self, catalog: Catalog) -> None:
        entries = catalog.entries
        self.matrix = with_values(entries, 1 / np.sqrt(catalog.support[entries.indices]))
        self.postings = self.matrix.T.tocsr()

    def weights(self, queries: Queries) -> Matrix:
        sums = queries.cues @ self.postings
        return with_values(sums, sums.data / queries.counts[row_of_each_cell(sums)])


class ClosestCuesScorer(CellScorer):
    """A scorer that averages only a song's `neighbours` highest similarities to the cues."""

    def __init__(self, catalog: Catalog, kept: Matrix | None, neighbours: int) -> None:
        self.catalog = catalog
        self.kept = kept
        self.neighbours = neighbours

    def cells(self, queries: Queries) -> Matrix:
        cues, asked = np.unique(queries.cues.indices, return_inverse=True)
        similar = self._similar_to(cues)
        starts = queries.cues.indptr
        sums = _sum_highest(
            SparseRows(starts, asked),
            rows_of(similar),
            similar.data,
            similar.shape[1],
            min(self.neighbours, int(queries.counts.max(initial=1))),
        )
        cells = csr_array(sums, shape=queries.cues.shape)
        counted = queries.counts.clip(max=self.neighbours)[row_of_each_cell(cells)]
        return with_values(cells, cells.data / counted)

    def explain(self, query: Queries, song: int) -> list[Parts]:
        cues = query.cues.indices
        similarities = self._similar_to(cues)[:, [song]].toarray()[:, 0]
        closest = np.argsort(-similarities, kind="stable")[: self.neighbours]
        return [Parts("cue", cues[closest], similarities[closest] / len(closest))]

    def _similar_to(self, cues: Integers) -> Matrix:
        return _similarities(self.catalog, cues) if self.kept is None else self.kept[cues]


def _similarities(catalog: Catalog, songs: Integers) -> Matrix:
    """Return the similarities of these songs to all songs."""
    together = catalog.postings[songs] @ catalog.entries
    norms = catalog.support[songs[row_of_each_cell(together)]]
    return with_values(
        together, np.sqrt(together.data**2 / catalog.support[together.indices] / norms)
    )


@reusable
def _most_similar(catalog: Catalog, keep: int) -> Matrix:
    """Return a matrix of songs × songs with each song's `keep` highest similarities."""
    postings, norms = catalog.postings, catalog.support.clip(1).astype(np.float64)

    def nearest(rows: slice, themselves: Matrix) -> tuple[Integers, Floats]:
        similar, squares = top_products(
            postings[rows], catalog.entries, keep, themselves, binary=True, norms=norms
        )
        return similar, np.sqrt(squares / norms[rows, np.newaxis])

    return similarity_matrix(len(catalog.songs), nearest)


@kernel
def _sum_highest(
    cues: SparseRows, similar: SparseRows, values: Floats, width: int, k: int
) -> tuple[Floats, Integers, Integers]:
    """Sum each song's k highest similarities to each query's cues. Return a CSR matrix's arrays."""
    highest = np.zeros((width, k))
    songs, sums, starts = [0][:0], [0.0][:0], np.zeros(len(cues.starts), np.int64)
    for row in range(len(starts) - 1):
        for cue in cues.columns[cues.starts[row] : cues.starts[row + 1]]:
            for i in range(similar.starts[cue], similar.starts[cue + 1]):
                song, value = np.int64(similar.columns[i]).item(), values[i]
                if highest[song, 0] == 0:
                    songs.append(song)
                for place in range(k):
                    if value > highest[song, place]:
                        value, highest[song, place] = highest[song, place], value
        for song in songs[starts[row] :]:
            sums.append(total_of(highest[song]))
            highest[song] = 0
        starts[row + 1] = len(songs)
    return np.array(sums), np.array(songs), starts
