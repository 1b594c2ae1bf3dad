"""Choose where a job's work runs, locally or on a cluster, and run its long tasks there."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from threading import Lock
from time import perf_counter
from typing import Any

from jobs.compute.threads import ParallelMap, in_threads
from warehouse.errors import BadInputError


def workers(address: str | None, here: ParallelMap) -> AbstractContextManager[ParallelMap]:
    """Return a context manager that gives the cluster at `address`, or `here` if there is none."""
    if not address:
        return nullcontext(here)
    try:
        from jobs.compute.cluster import connect
    except ImportError:
        raise BadInputError("A cluster needs Dask: pip install '.[dask]'") from None
    return connect(address)


# Each task uses every core, and sets BLAS's threads for the whole process, so a worker does one at
# a time.
_TURN = Lock()


def timed_tasks(
    tasks: Sequence[Callable[[], Any]], parallel_map: ParallelMap
) -> Iterator[tuple[Any, float]]:
    """Yield each task's result and its seconds. Without a cluster, they run in this thread."""
    if parallel_map is in_threads:
        return map(_timed, tasks)
    return parallel_map(partial(_in_its_turn, tasks), range(len(tasks)))


def _in_its_turn(tasks: Sequence[Callable[[], Any]], number: int) -> tuple[Any, float]:
    with _TURN:
        return _timed(tasks[number])


def _timed(task: Callable[[], Any]) -> tuple[Any, float]:
    start = perf_counter()
    return task(), perf_counter() - start
