"""Item-based collaborative filtering (the paper's equation 3).

similarity(s, y) = playlists that hold both / √(pop(s) · pop(y))
score(y)         = the mean of y's similarities to the n cues, or of the `neighbours` highest
"""

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array, vstack

from jobs.models.base import Model, Queries, Scorer
from jobs.models.kernels import Rows, kernel, rows_of
from jobs.models.parallel import map_blocks
from jobs.models.products import (
    CellScorer,
    ProductScorer,
    as_matrix,
    row_of_each_cell,
    top_products,
    with_values,
)
from warehouse.catalog import Catalog, Floats, Integers, Matrix, binary_matrix

_SONGS_PER_BLOCK = 512


class ItemKnn(Model):
    neighbours: int = Field(
        default=0, ge=0, description="How many of a song's closest cues count; 0 for all"
    )
    keep: int = Field(default=100, ge=0, description="Similar songs kept per cue; 0 for all")

    def fit(self, catalog: Catalog) -> Scorer:
        kept = _most_similar(catalog, self.keep) if self.keep else None
        if self.neighbours:
            return ClosestCuesScorer(catalog, kept, self.neighbours)
        return AllSimilaritiesScorer(catalog) if kept is None else KeptSimilaritiesScorer(kept)


class KeptSimilaritiesScorer(ProductScorer):
    def __init__(self, kept: Matrix) -> None:
        self.matrix = kept

    def weights(self, queries: Queries) -> Matrix:
        return with_values(queries.cues, 1 / queries.counts[row_of_each_cell(queries.cues)])


class AllSimilaritiesScorer(ProductScorer):
    """Goes from the cues through their playlists, as all similarities would not fit in memory."""

    def __init__(self, catalog: Catalog) -> None:
        entries = catalog.entries
        self.matrix = with_values(entries, 1 / np.sqrt(catalog.popularity[entries.indices]))
        self.postings = self.matrix.T.tocsr()

    def weights(self, queries: Queries) -> Matrix:
        sums = queries.cues @ self.postings
        return with_values(sums, sums.data / queries.counts[row_of_each_cell(sums)])


class ClosestCuesScorer(CellScorer):
    def __init__(self, catalog: Catalog, kept: Matrix | None, neighbours: int) -> None:
        self.catalog = catalog
        self.kept = kept
        self.neighbours = neighbours

    def cells(self, queries: Queries) -> Matrix:
        rows = np.split(queries.cues.indices, queries.cues.indptr[1:-1])
        return csr_array(vstack([self._mean_of_closest(cues) for cues in rows]))

    def _mean_of_closest(self, cues: Integers) -> Matrix:
        similar = _similarities(self.catalog, cues) if self.kept is None else self.kept[cues]
        by_song = similar.T.tocsr()
        sums = _sum_highest(rows_of(by_song), by_song.data, self.neighbours)
        return csr_array(sums[np.newaxis] / max(min(self.neighbours, len(cues)), 1))


def _similarities(catalog: Catalog, songs: Integers) -> Matrix:
    """These songs' similarities to all songs."""
    together = catalog.postings[songs] @ catalog.entries
    norms = catalog.popularity[songs[row_of_each_cell(together)]]
    return with_values(
        together, np.sqrt(together.data**2 / catalog.popularity[together.indices] / norms)
    )


def _most_similar(catalog: Catalog, keep: int) -> Matrix:
    songs, postings = len(catalog.songs), catalog.postings
    norms = catalog.popularity.clip(1).astype(np.float64)

    def block(rows: slice) -> Matrix:
        numbers = np.arange(rows.start, rows.stop)
        themselves = binary_matrix(numbers - rows.start, numbers, (len(numbers), songs))
        similar, squares = top_products(
            postings[rows], catalog.entries, keep, themselves, binary=True, norms=norms
        )
        return as_matrix(similar, np.sqrt(squares / norms[rows, np.newaxis]), songs)

    return csr_array(vstack(list(map_blocks(block, songs, _SONGS_PER_BLOCK))))


@kernel
def _sum_highest(matrix: Rows, values: Floats, k: int) -> Floats:
    """The sum of each row's k highest values, which it uses up."""
    sums = np.zeros(len(matrix.starts) - 1)
    for row in range(len(sums)):
        start, stop = matrix.starts[row], matrix.starts[row + 1]
        for _ in range(min(k, stop - start)):
            highest = start + values[start:stop].argmax()
            sums[row] += values[highest]
            values[highest] = 0
    return sums
