"""Compiled kernels that find the highest cells of a sparse product, for many rows at a time."""

import numpy as np

from jobs.models.kernels import TINY, SparseRows, kernel, rows_of
from jobs.models.kernels.heaps import empty_heaps, keep_best
from jobs.models.kernels.prefetch import prefetch
from warehouse.data.arrays import Floats, Integers, Matrix

# Reading a row of the right matrix takes three loads, each of which needs the one before: where
# the row starts, its cells, and the sums that they add to. Each is prefetched so many rows ahead.
_STARTS_AHEAD, _CELLS_AHEAD, _SUMS_AHEAD = 16, 8, 2
_COLUMNS_PER_LINE, _VALUES_PER_LINE = 16, 8  # So many fit in a 64-byte line of the cache.
_CACHED_SUMS = 200_000  # So many sums fit in a core's own cache, and need no prefetching.


def top_of_rows(
    left: Matrix, right: Matrix, n: int, excluded: Matrix, binary: bool, norms: Floats | None
) -> tuple[Integers, Floats]:
    columns, values = empty_heaps(left.shape[0], n)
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


def read_cells(matrix: Matrix, columns: Integers) -> Floats:
    values = np.zeros(columns.shape)
    _values_at(rows_of(matrix), matrix.data, matrix.shape[1], columns.astype(np.int32), values)
    return values


@kernel
def _top_products(
    left: SparseRows,
    left_values: Floats,
    right: SparseRows,
    right_values: Floats | None,
    sums: Floats,
    norms: Floats | None,
    excluded: SparseRows,
    top_columns: Integers,
    top_values: Floats,
) -> None:
    values, touched = np.empty(len(sums)), np.empty(len(sums) + 1, np.uint32)
    last = int(left.starts[-1]) - 1
    for row in range(len(top_columns)):
        count = 0
        for i in range(left.starts[row], left.starts[row + 1]):
            prefetch(right.starts, left.columns[min(i + _STARTS_AHEAD, last)])
            coming = right.starts[left.columns[min(i + _CELLS_AHEAD, last)]]
            prefetch(right.columns, coming)
            prefetch(right.columns, coming + _COLUMNS_PER_LINE - 1)
            if right_values is not None:
                prefetch(right_values, coming)
                prefetch(right_values, coming + _VALUES_PER_LINE)
            if len(sums) > _CACHED_SUMS:
                soon = left.columns[min(i + _SUMS_AHEAD, last)]
                for j in range(right.starts[soon], right.starts[soon + 1]):
                    prefetch(sums, right.columns[j])

            middle, weight = left.columns[i], max(np.float64(left_values[i]), TINY)
            for j in range(right.starts[middle], right.starts[middle + 1]):
                # A sum of 0 means "untouched", so no term may underflow to 0.
                column = right.columns[j]
                touched[count] = column
                count += sums[column] == 0
                sums[column] += (
                    weight if right_values is None else max(weight * right_values[j], TINY)
                )
        for i in range(excluded.starts[row], excluded.starts[row + 1]):
            sums[excluded.columns[i]] = 0
        for i in range(count):
            column = touched[i]
            values[i] = sums[column] if norms is None else sums[column] ** 2 / norms[column]
            sums[column] = 0
        keep_best(touched[:count], values[:count], top_columns[row], top_values[row])


@kernel
def _values_at(
    matrix: SparseRows, data: Floats, width: int, columns: Integers, values: Floats
) -> None:
    dense = np.zeros(width + 1)  # NONE reads the spare place at the end.
    for row in range(len(columns)):
        cells = range(matrix.starts[row], matrix.starts[row + 1])
        for i in cells:
            dense[matrix.columns[i]] = data[i]
        for j in range(columns.shape[1]):
            values[row, j] = dense[columns[row, j]]
        for i in cells:
            dense[matrix.columns[i]] = 0
