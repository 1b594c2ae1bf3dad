"""Scorers and helpers for scores that are a product of two sparse matrices, as most are."""

from abc import abstractmethod
from copy import copy
from functools import cached_property
from itertools import accumulate

import numpy as np
from scipy.sparse import csr_array, hstack

from jobs.models.base import Lists, Parts, Queries, Scorer
from jobs.models.checks import check_layout, check_matrix, check_numbers
from jobs.models.kernels import TINY, are_kernels_worthwhile
from jobs.models.kernels.products import read_cells, top_of_rows
from warehouse.data.arrays import (
    NONE,
    Booleans,
    Floats,
    Integers,
    Matrix,
    one_per_row,
    row_of_each_cell,
)
from warehouse.errors import BrokenModelError


class ProductScorer(Scorer):
    """A scorer for which scores = weights(queries) · matrix.

    A subclass must set `matrix` and write `weights`. Both matrices must be in SciPy's CSR format,
    and hold only finite values that are not negative. `top` leaves out songs that score 0.

        matrix    Has a column for each song. Its rows can stand for anything, such as playlists.
        binary    Set this to True if `matrix` stores only ones. `top` then skips reading them.
        rows_are  What the rows of `matrix` stand for, such as "playlist", or "cue" if they are
                  songs. If it is set, `explain` breaks a score down by row.
    """

    matrix: Matrix
    binary = False
    rows_are: str | None = None

    @abstractmethod
    def weights(self, queries: Queries) -> Matrix:
        """Return a matrix with a row for each query and a column for each row of `matrix`."""

    def top(self, queries: Queries, n: int) -> Lists:
        weights = self._checked_weights(queries)
        songs, scores = top_products(weights, self.matrix, n, queries.cues, binary=self.binary)
        return Lists(songs, scores, songs != NONE)

    def score(self, queries: Queries, candidates: Integers) -> Floats:
        return values_at(self._checked_weights(queries) @ self.matrix, candidates)

    def explain(self, query: Queries, song: int) -> list[Parts]:
        return (
            [Parts(self.rows_are, *terms(self.weights(query), self.matrix, song))]
            if self.rows_are
            else []
        )

    def _checked_weights(self, queries: Queries) -> Matrix:
        name, (rows, columns) = type(self).__name__, self._checked_matrix.shape
        if columns != queries.cues.shape[1]:
            raise BrokenModelError(
                f"{name}.matrix must have a column for each of the {queries.cues.shape[1]:,} "
                f"songs, but has {columns:,}."
            )
        return check_matrix(f"{name}.weights()", self.weights(queries), (len(queries), rows))

    @cached_property
    def _checked_matrix(self) -> Matrix:
        return check_matrix(f"{type(self).__name__}.matrix", self.matrix, (None, None))


class CellScorer(Scorer):
    """A scorer for a model that computes all its nonzero scores as one sparse matrix.

    A subclass must write `cells`. `top` leaves out songs that score 0.
    """

    @abstractmethod
    def cells(self, queries: Queries) -> Matrix:
        """Return the scores as a CSR matrix of queries × songs, finite and not negative."""

    def top(self, queries: Queries, n: int) -> Lists:
        songs, scores = top_cells(self._checked_cells(queries), n, queries.cues)
        return Lists(songs, scores, songs != NONE)

    def score(self, queries: Queries, candidates: Integers) -> Floats:
        return values_at(self._checked_cells(queries), candidates)

    def _checked_cells(self, queries: Queries) -> Matrix:
        name = type(self).__name__
        return check_matrix(f"{name}.cells()", self.cells(queries), queries.cues.shape)


def terms(weights: Matrix, matrix: Matrix, column: int) -> tuple[Integers, Floats]:
    """Split one cell of weights · matrix into its terms. `weights` must have a single row.

    Return the rows of `matrix` that have a weight, and what each adds to the cell in `column`.
    """
    cells = matrix[weights.indices][:, [column]].toarray()[:, 0]
    return weights.indices, weights.data * cells


def top_cells(matrix: Matrix, n: int, excluded: Matrix) -> tuple[Integers, Floats]:
    """Return the columns and values of each row's n highest cells, as `top_products` does."""
    rows = matrix.shape[0]
    return top_products(one_per_row(np.arange(rows), rows), matrix, n, excluded)


def top_products(
    left: Matrix,
    right: Matrix,
    n: int,
    excluded: Matrix,
    *,
    binary: bool = False,
    norms: Floats | None = None,
) -> tuple[Integers, Floats]:
    """Return the columns and values of the n highest cells in each row of left · right, best first.

    Cells that are 0, or are stored in `excluded`, are left out, and a short row is padded with
    NONE. The product is never built. Neither matrix may be negative, and each sum follows the
    stored order of `left`. Pass `binary` if `right` stores only ones.

    With `norms`, each cell is squared and divided by its column's norm. This ranks like a cosine,
    since it omits only the row's own norm, and it makes equal ratios of counts tie exactly.
    """
    check_layout("The left factor of a product", left, (excluded.shape[0], None))
    check_layout("The right factor of a product", right, (left.shape[1], excluded.shape[1]))
    n = min(n, max(right.shape[1], 1))
    if not are_kernels_worthwhile(left.shape[0]):
        return _top_of_one_row(left, right, n, excluded, binary, norms)
    return top_of_rows(left, right, n, excluded, binary, norms)


def _top_of_one_row(
    left: Matrix, right: Matrix, n: int, excluded: Matrix, binary: bool, norms: Floats | None
) -> tuple[Integers, Floats]:
    """Compute the kernel's exact result in NumPy, since one row is not worth starting Numba."""
    read = right[left.indices]
    weights = left.data.astype(np.float64).clip(TINY)[row_of_each_cell(read)]
    addends = weights if binary else (weights * read.data).clip(TINY)
    sums = np.bincount(read.indices, addends, right.shape[1])
    sums[excluded.indices] = 0
    touched = np.flatnonzero(sums > 0)
    cells = sums[touched] if norms is None else sums[touched] ** 2 / norms[touched]
    if len(cells) > n:  # Only the cells that reach the nth highest need sorting.
        reaches = cells >= np.partition(cells, -n)[-n]
        touched, cells = touched[reaches], cells[reaches]
    best = np.argsort(-cells, kind="stable")[: min(n, np.count_nonzero(cells))]
    columns, values = np.full((1, n), NONE, np.int32), np.zeros((1, n))
    columns[0, : len(best)], values[0, : len(best)] = touched[best], cells[best]
    return columns, values


def leading_songs(queries: Queries, n: int) -> Matrix:
    """Return ones at the most popular songs, enough to leave each query n that are not cues."""
    lengths = (n + queries.counts).clip(max=queries.cues.shape[1])
    starts = np.append(0, lengths.cumsum())
    songs = np.arange(starts[-1]) - np.repeat(starts[:-1], lengths)
    return csr_array((np.ones(len(songs)), songs, starts), shape=queries.cues.shape)


def as_matrix(columns: Integers, values: Floats, width: int) -> Matrix:
    """Convert the result of `top_products` to a sparse matrix, keeping each row best first."""
    taken = columns != NONE
    starts = np.append(0, taken.sum(axis=1).cumsum()).astype(np.int32)
    return csr_array((values[taken], columns[taken], starts), shape=(len(columns), width))


def side_by_side(*matrices: Matrix) -> Matrix:
    """Join matrices that have the same rows. Each row keeps the order of its cells."""
    if matrices[0].shape[0] != 1:
        return csr_array(hstack(matrices, format="csr"))
    # For a single request, SciPy's checks would take ten times as long as this.
    *offsets, width = accumulate((each.shape[1] for each in matrices), initial=0)
    columns = np.concatenate([m.indices + at for m, at in zip(matrices, offsets, strict=True)])
    values, starts = np.concatenate([m.data for m in matrices]), np.array([0, len(columns)], "i4")
    return csr_array((values, columns, starts), shape=(1, width))


def with_values(matrix: Matrix, values: Floats) -> Matrix:
    """Return a matrix with the same stored cells but these values. It shares the index arrays."""
    same = copy(matrix)  # SciPy's constructor would check the index arrays again, slowly.
    same.data = values.reshape(matrix.indices.shape)
    return same


def only_rows(matrix: Matrix, kept: Booleans) -> Matrix:
    """Return a copy in which the rows that are not marked are empty."""
    return only_cells(matrix, kept[row_of_each_cell(matrix)])


def only_cells(matrix: Matrix, kept: Booleans) -> Matrix:
    """Return a copy with only the marked ones of the stored cells."""
    masked = with_values(matrix, matrix.data * kept).copy()
    masked.eliminate_zeros()
    return masked


def values_at(matrix: Matrix, columns: Integers) -> Floats:
    """Return matrix[i, columns[i, j]] for every i and j, or 0 where the column is NONE."""
    check_layout("A matrix of scores", matrix, (len(columns), None))
    check_numbers("The columns to read", columns, matrix.shape[1])
    return read_cells(matrix, columns)


def cells_at(matrix: Matrix, rows: Integers, columns: Integers) -> Floats:
    """Return matrix[rows[i], columns[i]] for every i, or 0 where the column is NONE."""
    values, is_given = np.zeros(len(rows)), columns != NONE
    if is_given.any():
        values[is_given] = matrix.sorted_indices()[rows[is_given], columns[is_given]]
    return values


def favourites(matrix: Matrix, n: int) -> Matrix:
    """Keep the n highest cells of each row. Of equal ones, keep those of rarer songs."""
    starts = matrix.indptr
    if not len(long_rows := np.flatnonzero(np.diff(starts) > n)):
        return matrix
    kept = matrix.copy()
    for row in long_rows:
        values = kept.data[starts[row] : starts[row + 1]]
        values[np.argsort(values, kind="stable")[:-n]] = 0
    kept.eliminate_zeros()
    return kept
