"""What all compiled code shares: how it is compiled, and the layout of a sparse row."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from warehouse.catalog import Integers, Matrix

Function = TypeVar("Function", bound=Callable[..., Any])

TINY = float(np.finfo(np.float64).tiny)  # The least that a term of a sum counts for.


def kernel(function: Function) -> Function:
    """Compile once per machine. Never with fastmath: lists depend on the order of each sum."""
    from numba import njit  # Late, since one list of the default model needs no kernel.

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
