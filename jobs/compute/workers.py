"""Choose where a job's work runs: locally, or on the cluster that `run.dask` names."""

from contextlib import AbstractContextManager, nullcontext

from jobs.compute.threads import ParallelMap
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
