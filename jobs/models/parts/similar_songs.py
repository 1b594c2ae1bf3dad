"""What models share in which each song keeps a list of similar ones."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array, vstack

from jobs.compute.threads import map_blocks
from jobs.models.base import Queries
from jobs.models.parts.products import ProductScorer, as_matrix, with_values
from warehouse.catalog import Floats, Integers, Matrix, one_per_row, row_of_each_cell

_SONGS_PER_BLOCK = 1024


class SimilarSongsScorer(ProductScorer):
    """score(y) = the mean of the cues' similarities to y."""

    rows_are = "cue"

    def __init__(self, similarities: Matrix) -> None:
        self.matrix = similarities

    def weights(self, queries: Queries) -> Matrix:
        return with_values(queries.cues, 1 / queries.counts[row_of_each_cell(queries.cues)])


def similarity_matrix(
    songs: int, nearest: Callable[[slice, Matrix], tuple[Integers, Floats]]
) -> Matrix:
    """Songs × songs. `nearest` is given a block of songs, and themselves as what to leave out."""

    def block(rows: slice) -> Matrix:
        themselves = one_per_row(np.arange(rows.start, rows.stop), songs)
        return as_matrix(*nearest(rows, themselves), songs)

    return csr_array(vstack(list(map_blocks(block, songs, _SONGS_PER_BLOCK))))
