"""What all kernels share: the decorator that compiles them, and their view of a sparse matrix.

Starting Numba takes half a second, and compiling many seconds. So a process runs its kernels as
plain Python for as long as they have next to nothing to do, as with a tiny catalogue or one query.

A kernel must give the same bits either way. So it sums with `total_of`, and passes a value of
single precision through `np.float64` before it meets a Python float. A test compares them.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from threading import RLock
from time import perf_counter
from types import FunctionType
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from warehouse.data.arrays import Floats, Integers, Matrix

Function = TypeVar("Function", bound=Callable[..., Any])

TINY = float(np.finfo(np.float64).tiny)  # Smaller terms of a sum are raised to this.
_FEW_ROWS = 200  # Arrays of up to so many rows are next to nothing, and so is a query of such cues.
_HAS_ONE_QUERY = ContextVar("has one query", default=False)
_LINKING = RLock()


class Kernel:
    """A function that Numba compiles, and caches on disk, once that is worthwhile."""

    seconds_left = 0.4  # For so long in all, this process may still run kernels as plain Python.

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        self.__wrapped__, self.__doc__, self._options = function, function.__doc__, options

    def __call__(self, *arguments: Any) -> Any:
        is_brief = _may_interpret() and (_HAS_ONE_QUERY.get() or _are_short(arguments))
        if not (is_brief and self.is_exact):
            with _LINKING:
                compiled = self.compiled
            return compiled(*arguments)
        start = perf_counter()
        with np.errstate(all="ignore"):
            result = self.plain(*arguments)
        Kernel.seconds_left -= perf_counter() - start
        return result

    @cached_property
    def is_exact(self) -> bool:
        """Whether plain Python gives the same result, which it cannot where sums are reordered."""
        return "fastmath" not in self._options and all(k.is_exact for k in self._called.values())

    @cached_property
    def plain(self) -> Callable[..., Any]:
        return self._calling({name: each.plain for name, each in self._called.items()})

    @cached_property
    def compiled(self) -> Any:
        from numba import njit

        from jobs.models.kernels.cache import KernelCache

        function = self._calling({name: each.compiled for name, each in self._called.items()})
        options: dict[str, Any] = {"nogil": True, "no_cfunc_wrapper": True} | self._options
        compiled: Any = njit(**options)(function)
        compiled._cache = KernelCache(self.__wrapped__)  # This is where Numba keeps its own cache.
        return compiled

    @property
    def _called(self) -> dict[str, "Kernel"]:
        known = self.__wrapped__.__globals__
        names = self.__wrapped__.__code__.co_names
        return {name: known[name] for name in names if isinstance(known.get(name), Kernel)}

    def _calling(self, others: dict[str, Any]) -> Callable[..., Any]:
        """Return a copy of the function that calls these in place of the kernels of their names."""
        return FunctionType(self.__wrapped__.__code__, self.__wrapped__.__globals__ | others)


def kernel(function: Function) -> Function:
    """Make a function a `Kernel`. Fastmath stays off, as lists depend on the order of sums."""
    return cast(Function, Kernel(function, error_model="numpy"))


def vector_kernel(function: Function) -> Function:
    """Like `kernel`, but a sum may be split over the processor's lanes.

    Its order then depends on the kind of processor, as in BLAS, but not on the batch or the thread.
    """
    return cast(Function, Kernel(function, fastmath={"reassoc"}))


@kernel
def total_of(values: Floats) -> float:
    """Add up the values in their order, which NumPy's `sum` does not keep."""
    total = 0.0
    for value in values.flat:
        total += float(value)
    return total


@contextmanager
def one_query(cues: int) -> Iterator[None]:
    """Tell kernels that they work for a single query, however large the model's arrays are."""
    token = _HAS_ONE_QUERY.set(cues <= _FEW_ROWS)
    try:
        yield
    finally:
        _HAS_ONE_QUERY.reset(token)


@contextmanager
def starting_numba(songs: int) -> Iterator[None]:
    """Start Numba in another thread during the block, unless so few songs can do without it."""
    with ThreadPoolExecutor(1) as pool:
        first_call = pool.submit(total_of, np.zeros(min(songs, _FEW_ROWS + 1)))
        yield
    first_call.result()


def expect_much_work() -> None:
    """Use only compiled kernels from now on, as suits a process that answers many requests."""
    Kernel.seconds_left = 0


def are_kernels_worthwhile(rows: int) -> bool:
    """A single row is not worth starting Numba for, but a kernel is quicker once it has started."""
    return rows != 1 or not _may_interpret()


def _may_interpret() -> bool:
    return Kernel.seconds_left > 0 and "numba" not in sys.modules


def _are_short(values: Iterable[Any]) -> bool:
    return all(
        _are_short(value) if isinstance(value, tuple) else len(value) <= _FEW_ROWS
        for value in values
        if isinstance(value, tuple | np.ndarray)
    )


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
