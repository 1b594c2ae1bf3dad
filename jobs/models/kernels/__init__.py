"""What all kernels share: the decorator that compiles them, and their view of a sparse matrix."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from warehouse.data.arrays import Integers, Matrix

Function = TypeVar("Function", bound=Callable[..., Any])

TINY = float(np.finfo(np.float64).tiny)  # Smaller terms of a sum are raised to this.


def kernel(function: Function) -> Function:
    """Compile with Numba, and cache on disk. Fastmath stays off, as lists depend on sum order."""
    return _compile(function, error_model="numpy")


def are_kernels_worthwhile(rows: int) -> bool:
    """A single row is not worth starting Numba for, but a kernel is quicker once it has started."""
    return rows != 1 or "numba" in sys.modules


def vector_kernel(function: Function) -> Function:
    """Like `kernel`, but a sum may be split over the processor's lanes.

    Its order then depends on the kind of processor, as in BLAS, but not on the batch or the thread.
    """
    return _compile(function, fastmath={"reassoc"})


def _compile(function: Function, **options: Any) -> Function:
    from numba import njit  # Imported late: one list from `noisy_bayes` needs no kernel.

    from jobs.models.kernels.cache import KernelCache

    compiled = njit(nogil=True, **options)(function)
    compiled._cache = KernelCache(function)  # This is where Numba keeps its own cache.
    return cast(Function, compiled)


class SparseRows(NamedTuple):
    """The index arrays of a CSR matrix: row i holds `columns[starts[i] : starts[i + 1]]`.

    Unsigned indices spare Numba its check for negative ones.
    """

    starts: Integers
    columns: Integers


def rows_of(matrix: Matrix) -> SparseRows:
    """Return the matrix's index arrays as unsigned 32-bit integers."""
    return SparseRows(
        matrix.indptr.astype(np.int32, copy=False).view(np.uint32),
        matrix.indices.astype(np.int32, copy=False).view(np.uint32),
    )
