"""Shared code for models that keep a list of similar songs for each song."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array, vstack

from jobs.compute.threads import map_blocks
from jobs.models.base import Queries
from jobs.models.parts.products import ProductScorer, as_matrix, with_values
from warehouse.data.arrays import Floats, Integers, Matrix, one_per_row, row_of_each_cell

_SONGS_PER_BLOCK = 1024


class SimilarSongsScorer(ProductScorer):
    """A scorer for which score(y) is the mean of the cues' similarities to y."""

    rows_are = "cue"

    def __init__(self, similarities: Matrix) -> None:
        self.matrix = similarities

    def weights(self, queries: Queries) -> Matrix:
        return with_values(queries.cues, 1 / queries.counts[row_of_each_cell(queries.cues)])


def similarity_matrix(
    songs: int, nearest: Callable[[slice, Matrix], tuple[Integers, Floats]]
) -> Matrix:
    """Build a matrix of songs × songs from each song's most similar songs.

    `nearest` is called with a slice of songs, and a matrix that excludes each song from its own
    row. It returns columns and values, as `top_products` does.
    """

    def block(rows: slice) -> Matrix:
        themselves = one_per_row(np.arange(rows.start, rows.stop), songs)
        return as_matrix(*nearest(rows, themselves), songs)

    return csr_array(vstack(list(map_blocks(block, songs, _SONGS_PER_BLOCK))))
