"""The types of arrays that jobs compute on, and small helpers for sparse matrices."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Integers: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Booleans: TypeAlias = NDArray[np.bool_]
Texts: TypeAlias = NDArray[np.object_]
Matrix: TypeAlias = csr_array[Any, tuple[int, int]]

NONE = -1  # Stands for a missing song, artist or playlist, in place of its number or id.


def binary_matrix(rows: Integers, columns: Integers, shape: tuple[int, int]) -> Matrix:
    """Return a matrix with a one at each (row, column) pair, even if the pair is repeated."""
    if not len(rows):  # This and the next case spare a single request SciPy's conversions.
        return empty_matrix(shape)
    if shape[0] == 1 and 0 <= columns.min() <= columns.max() < shape[1]:
        held = np.unique(columns).astype(np.int32)
        return csr_array((np.ones(len(held)), held, np.array([0, len(held)], np.int32)), shape)
    places = rows.astype(np.int32), columns.astype(np.int32)
    matrix = csr_array((np.ones(len(rows)), places), shape=shape)
    matrix.data[:] = 1
    return matrix


def one_per_row(columns: Integers, width: int) -> Matrix:
    """Return a matrix with a one at `columns[i]` in row i, or an empty row where that is NONE."""
    given = columns != NONE
    starts = np.append(0, given.cumsum()).astype(np.int32)
    cells = np.ones(starts[-1]), columns[given].astype(np.int32), starts
    return csr_array(cells, shape=(len(columns), width))


def matrix_of_sets(sets: Iterable[Integers], width: int) -> Matrix:
    """Return a binary matrix with a row for each set of column numbers."""
    members = list(sets)
    rows = np.repeat(np.arange(len(members)), [len(each) for each in members])
    return binary_matrix(rows, np.concatenate(members), (len(members), width))


def empty_matrix(shape: tuple[int, int]) -> Matrix:
    return csr_array(shape)


def row_of_each_cell(matrix: Matrix) -> Integers:
    """Return the row of each stored cell, as an array parallel to `matrix.data`."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def count_by_row(marks: Booleans) -> Integers:
    """Return the number of true values in each row."""
    counts: Integers = np.count_nonzero(marks, axis=1)
    return counts
