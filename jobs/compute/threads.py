"""Spread work over threads, or over whatever else can run it. The kernels release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
THREADS = int(os.environ.get("NUMBA_NUM_THREADS") or _CORES or 1)
AHEAD = 16  # Items per thread: enough to keep them busy while the consumer writes.


class ParallelMap(Protocol):
    """Like `map`: each item's result, in order, wherever it was worked out."""

    def __call__(
        self, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]: ...


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    pool = ThreadPoolExecutor(THREADS)
    try:
        for future in started_ahead((pool.submit(work, item) for item in items), AHEAD * THREADS):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def started_ahead(futures: Iterable[Item], ahead: int) -> Iterator[Item]:
    """Draws only so far ahead of its consumer, so that few results wait in memory at a time."""
    pending: deque[Item] = deque()
    for future in futures:
        pending.append(future)
        if len(pending) > ahead:
            yield pending.popleft()
    yield from pending


def map_blocks(
    work: Callable[[slice], Result], rows: int, size: int, parallel_map: ParallelMap = in_threads
) -> Iterator[Result]:
    return parallel_map(
        work, (slice(start, min(start + size, rows)) for start in range(0, rows, size))
    )
