"""Run work on a Dask cluster."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from errno import ETIMEDOUT
from typing import Any, cast

from distributed import Client, Future, KilledWorker, Scheduler, WorkerPlugin, get_worker
from distributed.client import FutureCancelledError

from jobs.compute.threads import AHEAD, Item, Result, started_ahead
from warehouse.errors import ClusterFailedError, DatabaseFailedError, explain

SECONDS_TO_CONNECT = 10
SECONDS_WITHOUT_WORKERS = 60
_PREFIX = "segue/"


class Cluster:
    """A `ParallelMap` that runs on a Dask cluster."""

    def __init__(self, client: Client, address: str) -> None:
        self.client, self.address = client, address
        self.name = f"{_PREFIX}{client.id}"

    def __call__(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Yield each item's result, in order.

        `work`, which holds the model, is sent once to each worker, including any that joins later.
        It is sent as a plugin, because scattered data would be lost with the workers that hold it.
        """
        with _talking_to(self.address):
            self.client.register_plugin(_Holder(work), self.name)
            ahead = AHEAD * max(sum(self.client.nthreads().values()), 1)
            futures = (self.client.submit(_work_on, self.name, item, pure=False) for item in items)
            for future in started_ahead(futures, ahead):
                yield self._result(future)

    def on_each_worker(self, work: Callable[[], Result]) -> dict[str, Result]:
        with _talking_to(self.address):
            return dict(self.client.run(work))

    def _result(self, future: "Future[bytes]") -> Any:
        """Wait for a result for as long as the cluster has workers."""
        while True:
            with suppress(TimeoutError):
                return pickle.loads(future.result(SECONDS_WITHOUT_WORKERS / 10))
            _wait_for_a_worker(self.client)


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """Connect to the scheduler, remove models left by killed runs, and wait for a worker."""
    with _talking_to(address):
        client = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    with client:
        cluster = Cluster(client, address)
        with _talking_to(address):
            for name in client.run_on_scheduler(_abandoned):
                client.unregister_worker_plugin(name)
            _wait_for_a_worker(client)
        try:
            yield cluster
        finally:
            with suppress(Exception):  # If this fails, the next run removes the plugin.
                client.unregister_worker_plugin(cluster.name)


def _wait_for_a_worker(client: Client) -> None:
    try:
        client.wait_for_workers(1, SECONDS_WITHOUT_WORKERS)
    except TimeoutError:
        cause = f"it has had no worker for {SECONDS_WITHOUT_WORKERS} seconds"
        raise TimeoutError(ETIMEDOUT, cause) from None


@contextmanager
def _talking_to(address: str) -> Iterator[None]:
    """Turn connection and worker failures into a `ClusterFailedError`."""
    try:
        yield
    except (OSError, KilledWorker, FutureCancelledError) as error:
        raise ClusterFailedError(
            f"The Dask cluster at {address} failed: {explain(error)}. "
            "Check its scheduler and workers, or run without it."
        ) from None


class _Holder(WorkerPlugin):
    def __init__(self, work: Callable[[Any], object]) -> None:
        self.work = work


def _work_on(name: str, item: object) -> bytes:
    """Process one item. Pickle the result, since Dask sends a dict's named tuples as tuples."""
    worker = get_worker()
    try:
        return pickle.dumps(cast(_Holder, worker.plugins[name]).work(item))
    except DatabaseFailedError as error:
        raise DatabaseFailedError(f"The worker at {worker.address} says: {error}") from None


def _abandoned(dask_scheduler: Scheduler) -> list[str]:
    """Return the names of the plugins, each holding a model, that killed runs left behind."""
    ours = (name for name in dask_scheduler.worker_plugins if name.startswith(_PREFIX))
    return [name for name in ours if name.removeprefix(_PREFIX) not in dask_scheduler.clients]
