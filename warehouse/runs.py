"""The record of a run: what it was given, what it measured, how long it took and how it ended."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from time import perf_counter

from sqlalchemy import Connection, Table, insert, update

from warehouse.catalog import Catalog
from warehouse.database import Database
from warehouse.errors import DatabaseFailedError, explain
from warehouse.schema.results import fits, metrics, runs, timings


@dataclass(frozen=True)
class Run:
    database: Database
    id: int

    def describe(self, catalog: Catalog) -> None:
        facts = {
            "playlists": len(catalog.playlists),
            "songs": len(catalog.songs),
            "entries": catalog.entries.nnz,
            "fingerprint": catalog.fingerprint(),
        }
        with self.database.write() as connection:
            connection.execute(update(runs).where(runs.c.id == self.id).values(facts))

    def add_fit(self, model: str, params: Mapping[str, object]) -> int:
        """The id under which this model's lists and metrics are stored."""
        return _add(self.database, fits, run_id=self.id, model=model, params=json.dumps(params))

    def add_metrics(self, fit_id: int, rows: Iterable[Mapping[str, object]]) -> None:
        with self.database.write() as connection:
            connection.execute(insert(metrics), [{"fit_id": fit_id, **row} for row in rows])

    def add_timing(self, stage: str, model: str | None, seconds: float) -> None:
        _add(self.database, timings, run_id=self.id, model=model, stage=stage, seconds=seconds)

    @contextmanager
    def timed(self, stage: str, model: str | None = None) -> Iterator[None]:
        start = perf_counter()
        yield
        self.add_timing(stage, model, perf_counter() - start)


@contextmanager
def start_run(
    database: Database, kind: str, seed: int, settings: Mapping[str, object]
) -> Iterator[Run]:
    """A run that is `running` until its block ends it, or `failed` if the block raises."""
    run_id = _add(
        database,
        runs,
        kind=kind,
        status="running",
        started_at=datetime.now(UTC),
        version=version("segue"),
        seed=seed,
        settings=json.dumps(settings),
    )
    try:
        yield Run(database, run_id)
    except BaseException as error:
        # The database may be what failed, and then the first error is the one to show.
        with suppress(DatabaseFailedError), database.write() as connection:
            end_run(connection, run_id, "failed", explain(error))
        raise


def end_run(connection: Connection, run_id: int, status: str, error: str | None = None) -> None:
    """Give a running run its outcome."""
    connection.execute(
        update(runs)
        .where(runs.c.id == run_id, runs.c.status == "running")
        .values(status=status, error=error, finished_at=datetime.now(UTC))
    )


def _add(database: Database, table: Table, **values: object) -> int:
    with database.write() as connection:
        return int(
            connection.execute(insert(table).values(values).returning(table.c.id)).scalar_one()
        )
