"""Scores that are a product of two sparse matrices, as nearly every model's are."""

from abc import abstractmethod

import numpy as np
from scipy.sparse import csr_array, eye_array

from jobs.models.base import Kind, Lists, Parts, Queries, Scorer
from jobs.models.kernels import Rows, empty_heaps, keep_best, kernel, rows_of
from jobs.models.prefetch import prefetch
from warehouse.catalog import NONE, Floats, Integers, Matrix

_TINY = float(np.finfo(np.float64).tiny)
_ROWS_AHEAD = 4
_CACHED_SUMS = 200_000  # About as many as a core's own cache holds.


class ProductScorer(Scorer):
    """score = weights(queries) · matrix, where `matrix` has a column per song."""

    matrix: Matrix
    binary = False  # Whether `matrix` holds only ones, which then need not be read.
    rows_are: Kind | None = None  # What the rows of `matrix` stand for, in an explanation.

    @abstractmethod
    def weights(self, queries: Queries) -> Matrix: ...

    def top(self, queries: Queries, n: int) -> Lists:
        weights = self.weights(queries)
        songs, scores = top_products(weights, self.matrix, n, queries.cues, binary=self.binary)
        return Lists(songs, scores, songs != NONE)

    def score(self, queries: Queries, candidates: Integers) -> Floats:
        return values_at(self.weights(queries) @ self.matrix, candidates)

    def explain(self, query: Queries, song: int) -> list[Parts]:
        return (
            [Parts(self.rows_are, *terms(self.weights(query), self.matrix, song))]
            if self.rows_are
            else []
        )


class CellScorer(Scorer):
    """For a model that works out every score that is not 0."""

    @abstractmethod
    def cells(self, queries: Queries) -> Matrix:
        """Queries × songs."""

    def top(self, queries: Queries, n: int) -> Lists:
        songs, scores = top_cells(self.cells(queries), n, queries.cues)
        return Lists(songs, scores, songs != NONE)

    def score(self, queries: Queries, candidates: Integers) -> Floats:
        return values_at(self.cells(queries), candidates)


def terms(weights: Matrix, matrix: Matrix, column: int) -> tuple[Integers, Floats]:
    """For one cell of a product, the rows of `matrix` that it reads, and what each adds."""
    cells = matrix[weights.indices][:, [column]].toarray()[:, 0]
    return weights.indices, weights.data * cells


def top_cells(matrix: Matrix, n: int, excluded: Matrix) -> tuple[Integers, Floats]:
    return top_products(eye_array(matrix.shape[0], format="csr"), matrix, n, excluded)


def top_products(
    left: Matrix,
    right: Matrix,
    n: int,
    excluded: Matrix,
    *,
    binary: bool = False,
    norms: Floats | None = None,
) -> tuple[Integers, Floats]:
    """The columns and values of the n highest cells in each row of left · right, best first.

    The product is never built. Neither matrix may be negative, and each sum follows the stored
    order of `left`. With `norms`, a cell is squared and divided by its column's norm: a cosine,
    less the row's own norm, in a form where equal ratios of counts tie exactly.
    """
    columns, values = empty_heaps(left.shape[0], min(n, max(right.shape[1], 1)))
    _top_products(
        rows_of(left),
        left.data,
        rows_of(right),
        None if binary else right.data,
        np.zeros(right.shape[1]),  # NumPy asks for huge pages, and Numba would not.
        norms,
        rows_of(excluded),
        columns,
        values,
    )
    return columns, values


def leading_songs(queries: Queries, n: int) -> Matrix:
    """Ones at each query's most popular songs: enough that n are left without the cues."""
    lengths = (n + queries.counts).clip(max=queries.cues.shape[1])
    starts = np.append(0, lengths.cumsum())
    songs = np.arange(starts[-1]) - np.repeat(starts[:-1], lengths)
    return csr_array((np.ones(len(songs)), songs, starts), shape=queries.cues.shape)


def as_matrix(columns: Integers, values: Floats, width: int) -> Matrix:
    """What `top_products` gave, as a sparse matrix whose rows stay in that order."""
    taken = columns != NONE
    starts = np.append(0, taken.sum(axis=1).cumsum()).astype(np.int32)
    return csr_array((values[taken], columns[taken], starts), shape=(len(columns), width))


def with_values(matrix: Matrix, values: Floats) -> Matrix:
    """The same cells, with other values."""
    return csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def values_at(matrix: Matrix, columns: Integers) -> Floats:
    """matrix[i, columns[i, j]] for every i and j; 0 at NONE."""
    values = np.zeros(columns.shape)
    _values_at(rows_of(matrix), matrix.data, matrix.shape[1], columns.astype(np.int32), values)
    return values


@kernel
def _top_products(
    left: Rows,
    left_values: Floats,
    right: Rows,
    right_values: Floats | None,
    sums: Floats,
    norms: Floats | None,
    excluded: Rows,
    top_columns: Integers,
    top_values: Floats,
) -> None:
    values, touched = np.empty(len(sums)), np.empty(len(sums) + 1, np.uint32)
    last = int(left.starts[-1]) - 1
    for row in range(len(top_columns)):
        count = 0
        for i in range(left.starts[row], left.starts[row + 1]):
            # The rows to read are scattered over memory. Each step of reaching one is begun early.
            prefetch(right.starts, left.columns[min(i + 4 * _ROWS_AHEAD, last)])
            coming = right.starts[left.columns[min(i + 2 * _ROWS_AHEAD, last)]]
            prefetch(right.columns, coming)
            prefetch(right.columns, coming + 15)
            if right_values is not None:
                prefetch(right_values, coming)
                prefetch(right_values, coming + 8)
            if len(sums) > _CACHED_SUMS:
                soon = left.columns[min(i + _ROWS_AHEAD // 2, last)]
                for j in range(right.starts[soon], right.starts[soon + 1]):
                    prefetch(sums, right.columns[j])

            middle, weight = left.columns[i], max(left_values[i], _TINY)
            for j in range(right.starts[middle], right.starts[middle + 1]):
                # A sum of 0 means "untouched", so no term may underflow to 0.
                column = right.columns[j]
                touched[count] = column
                count += sums[column] == 0
                sums[column] += (
                    weight if right_values is None else max(weight * right_values[j], _TINY)
                )
        for i in range(excluded.starts[row], excluded.starts[row + 1]):
            sums[excluded.columns[i]] = 0
        for i in range(count):
            column = touched[i]
            values[i] = sums[column] if norms is None else sums[column] ** 2 / norms[column]
            sums[column] = 0
        keep_best(touched[:count], values[:count], top_columns[row], top_values[row])


@kernel
def _values_at(matrix: Rows, data: Floats, width: int, columns: Integers, values: Floats) -> None:
    dense = np.zeros(width + 1)  # NONE reads the spare place at the end.
    for row in range(len(columns)):
        cells = range(matrix.starts[row], matrix.starts[row + 1])
        for i in cells:
            dense[matrix.columns[i]] = data[i]
        for j in range(columns.shape[1]):
            values[row, j] = dense[columns[row, j]]
        for i in cells:
            dense[matrix.columns[i]] = 0
