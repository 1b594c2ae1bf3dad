"""Run work in threads, or with another parallel map. Threads help, as kernels release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar

from jobs.compute.cores import keep_blas_within_quota, usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS = int(os.environ.get("NUMBA_NUM_THREADS") or usable_cores())
AHEAD = 3  # Items queued per thread, which keeps the threads busy while the consumer writes.

keep_blas_within_quota()


class ParallelMap(Protocol):
    """A function like `map`, which may work in parallel but yields the results in order."""

    def __call__(
        self, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]: ...


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yield each item's result in order, computing them in a pool of threads."""
    pool = ThreadPoolExecutor(THREADS)
    try:
        for future in started_ahead((pool.submit(work, item) for item in items), AHEAD * THREADS):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def in_turn(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yield each item's result, computing it in this thread."""
    return map(work, items)


def started_ahead(futures: Iterable[Item], ahead: int) -> Iterator[Item]:
    """Yield the futures in order, starting at most `ahead` early to limit results in memory."""
    pending: deque[Item] = deque()
    for future in futures:
        pending.append(future)
        if len(pending) > ahead:
            yield pending.popleft()
    yield from pending


def map_blocks(
    work: Callable[[slice], Result], rows: int, size: int, parallel_map: ParallelMap = in_threads
) -> Iterator[Result]:
    """Call `work` on consecutive slices of up to `size` rows, and yield the results in order."""
    return parallel_map(
        work, (slice(start, min(start + size, rows)) for start in range(0, rows, size))
    )
