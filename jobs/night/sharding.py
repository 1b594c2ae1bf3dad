"""Read, make and store a night's lists shard by shard, here or on a cluster."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil
from time import perf_counter
from typing import Generic, NamedTuple, Self, TypeVar

from sqlalchemy import Connection

from jobs.compute import threads
from jobs.compute.threads import ParallelMap
from jobs.compute.workers import on_each_worker
from jobs.models import ranker
from warehouse.db.database import SqlDatabase
from warehouse.results.runs import RunRecord
from warehouse.results.shards import RunAddress, Shard

log = logging.getLogger(__name__)

Read = TypeVar("Read")
Made = TypeVar("Made")
Stored = TypeVar("Stored")

# A shard reads or writes about so many songs at most, so that its transaction is short.
SONGS_PER_SHARD = 400_000
_SHARDS_PER_THREAD = 6  # A smaller catalogue still gets so many, which keeps every thread busy.


class ShardWork(ABC, Generic[Read, Made, Stored]):
    """The three steps that a shard goes through. It is sent to a cluster, so it holds no URL."""

    @abstractmethod
    def read(self, database: SqlDatabase, shard: Shard) -> Read:
        """Return all that `make` needs to know of the shard."""

    @abstractmethod
    def make(self, read: Read) -> Made:
        """Compute the shard's rows, in this thread and without the database."""

    @abstractmethod
    def store(self, connection: Connection, shard: Shard, made: Made) -> Stored:
        """Store the rows, unless the shard is stored already, and sum up what it has now."""


class _Done(NamedTuple, Generic[Stored]):
    """A stored shard. Whoever wrote it was `busy` for so many seconds, some of them `writing`."""

    stored: Stored
    busy: float
    writing: float


@dataclass(frozen=True)
class Sharding:
    """Works through shards. With `address`, the workers read and store their own."""

    database: SqlDatabase
    parallel_map: ParallelMap
    address: RunAddress | None = None

    @classmethod
    def of(cls, run: RunRecord, parallel_map: ParallelMap) -> Self:
        """Leave the database to a cluster's workers, if all of them can write to it."""
        if parallel_map is threads.in_threads:
            return cls(run.database, parallel_map)
        if run.database.is_sqlite:
            log.info("The workers only rank. On SQLite, this process reads and writes all lists.")
            return cls(run.database, parallel_map)
        address = RunAddress.of(run)
        for worker, obstacle in on_each_worker(parallel_map, address.obstacle).items():
            if obstacle:
                log.warning(
                    "This process reads and writes all lists, because a worker cannot. To change "
                    "that, set SEGUE_DB for every worker. The worker at %s says: %s",
                    worker,
                    obstacle,
                )
                return cls(run.database, parallel_map)
        log.info("The workers read and write their own shards.")
        return cls(run.database, parallel_map, address)

    def work_through(
        self,
        work: ShardWork[Read, Made, Stored],
        shards: Sequence[Shard],
        progress: Callable[[float], None],
        collect: Callable[[Stored], None] = lambda stored: None,
    ) -> float:
        """Store every shard, and return the share of the time that went into writing.

        `progress` gets the share of the shards that is done, and `collect` each result of `store`.
        """
        busy = writing = 0.0
        if self.address:
            results = self.parallel_map(partial(_on_a_worker, self.address, work), shards)
        else:
            results = self._from_here(work, shards)
        for count, done in enumerate(results, 1):
            busy, writing = busy + done.busy, writing + done.writing
            collect(done.stored)
            progress(count / len(shards))
        return writing / busy

    def _from_here(
        self, work: ShardWork[Read, Made, Stored], shards: Sequence[Shard]
    ) -> Iterator[_Done[Stored]]:
        """Read and store in this thread, while threads or workers make the next shards."""
        start, read = perf_counter(), (work.read(self.database, shard) for shard in shards)
        for shard, made in zip(shards, self.parallel_map(work.make, read), strict=True):
            ready = perf_counter()
            with self.database.write_unseen() as connection:
                stored = work.store(connection, shard, made)
            end = perf_counter()
            yield _Done(stored, end - start, end - ready)
            start = end


def shard_size(count: int, songs_each: float) -> int:
    """Return how many of `count` lists make a shard, if each reads or writes so many songs."""
    for_all_threads = ceil(count / (_SHARDS_PER_THREAD * threads.THREADS))
    return min(max(for_all_threads, ranker.QUERIES_PER_BLOCK), ceil(SONGS_PER_SHARD / songs_each))


def _on_a_worker(
    address: RunAddress, work: ShardWork[Read, Made, Stored], shard: Shard
) -> _Done[Stored]:
    start, database = perf_counter(), address.database()
    made = work.make(work.read(database, shard))
    ready = perf_counter()
    with database.write_unseen() as connection:
        address.require_run(connection)
        stored = work.store(connection, shard, made)
    end = perf_counter()
    return _Done(stored, end - start, end - ready)
