"""Record each run's settings, metrics, timings and outcome."""

import json
import os
import platform
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from time import perf_counter
from typing import TYPE_CHECKING

from sqlalchemy import Connection, Table, select, update

from warehouse.db.database import SqlDatabase, add_row, add_rows
from warehouse.db.locks import discard, is_held, try_lock
from warehouse.errors import (
    DatabaseFailedError,
    LockHeldError,
    RunRejectedError,
    explain,
)
from warehouse.schema.results import fits, runs, timings

if TYPE_CHECKING:
    from warehouse.data.snapshot import Snapshot

KILLED = "It was killed, or lost its database."


@dataclass(frozen=True)
class RunRecord:
    """A handle for writing to the record of one run."""

    database: SqlDatabase
    id: int

    def describe(self, snapshot: "Snapshot") -> None:
        """Store the size and fingerprint of the data that the run uses."""
        self.update(runs, self.id, **snapshot.counts, fingerprint=snapshot.fingerprint())

    def complete(self) -> None:
        """Mark a run that publishes nothing as completed, even if it was wrongly marked killed."""
        self.update(runs, self.id, status="completed", error=None, finished_at=datetime.now(UTC))

    def add_fit(self, model: str, params: Mapping[str, object], **columns: object) -> int:
        """Add a fit, and return the id under which its lists and metrics are stored."""
        return _add(
            self.database, fits, run_id=self.id, model=model, params=json.dumps(params), **columns
        )

    def add_rows(
        self, table: Table, rows: Iterable[Mapping[str, object]], **shared: object
    ) -> None:
        with self.database.write() as connection:
            add_rows(connection, table, rows, **shared)

    def update(self, table: Table, row_id: int, **values: object) -> None:
        with self.database.write() as connection:
            connection.execute(update(table).where(table.c.id == row_id).values(values))

    def add_timing(self, stage: str, model: str | None, seconds: float) -> None:
        _add(self.database, timings, run_id=self.id, model=model, stage=stage, seconds=seconds)

    @contextmanager
    def timed(self, stage: str, model: str | None = None) -> Iterator[None]:
        """Time the `with` block, and store the duration as a stage of this run."""
        start = perf_counter()
        yield
        self.add_timing(stage, model, perf_counter() - start)


@contextmanager
def only_night(database: SqlDatabase) -> Iterator[None]:
    """Hold the lock on nightly runs, or raise `LockHeldError` if it is taken.

    Once the lock is held, any night still recorded as `running` must be dead, so it is marked
    failed.
    """
    unfinished = (runs.c.kind == "nightly") & (runs.c.status == "running")
    with try_lock(database, "run") as taken:
        if not taken:
            with database.read() as connection:
                run = connection.execute(select(runs).where(unfinished)).first()
            holder = "one that is just starting or ending"
            if run:
                holder = f"run {run.id}, process {run.process}, since {run.started_at:%F %T} UTC"
            raise LockHeldError(f"Another run holds the lock: {holder}.")
        with database.read() as connection:
            killed = connection.scalars(select(runs.c.id).where(unfinished)).all()
        _end_killed(database, killed)
        yield


def is_night_running(database: SqlDatabase) -> bool:
    """Unlike `only_night`, this cannot keep a night from starting."""
    with database.read() as connection:
        nights = select(runs.c.id).filter_by(kind="nightly", status="running")
        running = connection.scalars(nights).all()
    return any(is_held(database, _lock_of(run_id)) for run_id in running)


def find_killed_runs(database: SqlDatabase) -> list[int]:
    """Return the ids of the runs that are recorded as `running` but whose process is gone."""
    running = select(runs.c.id).where(runs.c.status == "running")
    with database.read() as connection:
        candidates = connection.scalars(running).all()
    if not (unlocked := [id_ for id_ in candidates if not is_held(database, _lock_of(id_))]):
        return []
    # Check again, because a run may have ended normally in the meantime.
    with database.read() as connection:
        return list(connection.scalars(running.where(runs.c.id.in_(unlocked))))


@contextmanager
def start_run(
    database: SqlDatabase, kind: str, settings: Mapping[str, object], **columns: object
) -> Iterator[RunRecord]:
    """Record a new run as `running`, and mark it `failed` or `rejected` if the block raises.

    Otherwise the block must end the run itself. The run holds its own lock throughout, so that
    other processes can tell whether it is still alive.
    """
    _end_killed(database, find_killed_runs(database))
    with ExitStack() as while_running:
        with database.write() as connection:
            run_id = add_row(
                connection,
                runs,
                kind=kind,
                status="running",
                started_at=datetime.now(UTC),
                version=version("segue"),
                process=f"{os.getpid()} on {platform.node()}",
                settings=json.dumps(settings),
                **columns,
            )
            while_running.callback(discard, database, _lock_of(run_id))
            while_running.enter_context(try_lock(database, _lock_of(run_id)))
        try:
            yield RunRecord(database, run_id)
        except BaseException as error:
            status = "rejected" if isinstance(error, RunRejectedError) else "failed"
            # If the database itself failed, this write fails too. Report the original error.
            with suppress(DatabaseFailedError), database.write() as connection:
                _end(connection, run_id, status, explain(error))
            raise


def _lock_of(run_id: int) -> str:
    return f"run-{run_id}"


def _end_killed(database: SqlDatabase, run_ids: Iterable[int]) -> None:
    for run_id in run_ids:
        with database.write() as connection:
            _end(connection, run_id, "failed", KILLED)
        discard(database, _lock_of(run_id))


def _end(connection: Connection, run_id: int, status: str, error: str | None) -> None:
    """Store a run's outcome, unless it has already ended."""
    connection.execute(
        update(runs)
        .where(runs.c.id == run_id, runs.c.status == "running")
        .values(status=status, error=error, finished_at=datetime.now(UTC))
    )


def _add(database: SqlDatabase, table: Table, **values: object) -> int:
    with database.write() as connection:
        return add_row(connection, table, **values)


def read_run_status(database: SqlDatabase, run_id: int) -> str:
    with database.read() as connection:
        return str(connection.scalar(select(runs.c.status).where(runs.c.id == run_id)))
