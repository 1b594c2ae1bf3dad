"""Choose where a job's work runs, locally or on a cluster, and run its long tasks there."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from threading import Lock
from time import perf_counter
from typing import TYPE_CHECKING, cast

from jobs.compute.threads import ParallelMap, Result, in_threads
from warehouse.errors import BadInputError

if TYPE_CHECKING:
    from jobs.compute.cluster import Cluster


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


def timed(task: Callable[[], Result], parallel_map: ParallelMap) -> tuple[Result, float]:
    """Return the task's result and its seconds. Without a cluster, it runs in this thread."""
    if parallel_map is in_threads:
        return _timed(task)
    [done] = parallel_map(partial(_in_its_turn, task), [None])
    return done


def on_each_worker(cluster: ParallelMap, task: Callable[[], Result]) -> dict[str, Result]:
    """Return the task's result on each of the cluster's workers, by their addresses."""
    return cast("Cluster", cluster).on_each_worker(task)


def _in_its_turn(task: Callable[[], Result], _: None) -> tuple[Result, float]:
    with _TURN:
        return _timed(task)


def _timed(task: Callable[[], Result]) -> tuple[Result, float]:
    start = perf_counter()
    return task(), perf_counter() - start
