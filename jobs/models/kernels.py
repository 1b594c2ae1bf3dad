"""What all compiled code shares: a sparse row's layout, and keeping the best n of a stream.

Numba notices a change to a kernel's own file only. After editing this one, run `make clean`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numba import njit

from warehouse.catalog import NONE, Floats, Integers, Matrix

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile once per machine. Never with fastmath: lists depend on the order of each sum."""
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy")(function))


class Rows(NamedTuple):
    """Which columns each row of a sparse matrix holds. Unsigned indices need no wraparound."""

    starts: Integers
    columns: Integers


def rows_of(matrix: Matrix) -> Rows:
    return Rows(
        matrix.indptr.astype(np.int32, copy=False).view(np.uint32),
        matrix.indices.astype(np.int32, copy=False).view(np.uint32),
    )


def empty_heaps(rows: int, n: int) -> tuple[Integers, Floats]:
    """Columns and values for `offer`. A place that nothing has taken is NONE, with value 0."""
    return np.full((rows, n), NONE, np.int32), np.zeros((rows, n))


@kernel
def offer(columns: Integers, values: Floats, column: int, value: float) -> None:
    """Keep a positive value if it is among the best so far: the highest, then the lowest column.

    The arrays are a heap with the worst at the root, so `values[0]` is the bar to reach.
    """
    if _worse(values[0], columns[0], value, column):
        _sink(columns, values, len(columns), column, value)


@kernel
def sort_heap(columns: Integers, values: Floats) -> None:
    """Put what `offer` kept in order, best first."""
    for last in range(len(columns) - 1, 0, -1):
        column, value = columns[last], values[last]
        columns[last], values[last] = columns[0], values[0]
        _sink(columns, values, last, column, value)


@kernel
def _sink(columns: Integers, values: Floats, size: int, column: int, value: float) -> None:
    """Replace the root of a heap."""
    at, child = 0, 1
    while child < size:
        if child + 1 < size:
            child += _worse(values[child + 1], columns[child + 1], values[child], columns[child])
        if not _worse(values[child], columns[child], value, column):
            break
        columns[at], values[at] = columns[child], values[child]
        at, child = child, 2 * child + 1
    columns[at], values[at] = column, value


@kernel
def _worse(value: float, column: int, other_value: float, other_column: int) -> bool:
    return (value < other_value) | ((value == other_value) & (column > other_column))
