"""Work on blocks of rows in threads. The kernels release the GIL."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from numba.core import config

Result = TypeVar("Result")

THREADS: int = vars(config)["NUMBA_NUM_THREADS"]  # Every core, unless that variable is set.
_BLOCKS_AHEAD = 8  # Per thread: enough to keep them busy while the consumer writes.


def map_blocks(work: Callable[[slice], Result], rows: int, size: int) -> Iterator[Result]:
    """Each block's result, in order. Only a few results wait in memory at a time."""
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(THREADS)
    try:
        for start in range(0, rows, size):
            pending.append(pool.submit(work, slice(start, min(start + size, rows))))
            if len(pending) > _BLOCKS_AHEAD * THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
