"""Shards, the ranges of ids whose lists a night stores together, and a worker's way to them."""

import os
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, Self

from sqlalchemy import Connection, Table, exists, select, text

from warehouse.db.database import SqlDatabase, fetch_all
from warehouse.db.location import without_password
from warehouse.db.locks import lock_until_commit
from warehouse.errors import BadInputError, DatabaseFailedError
from warehouse.results.runs import RunRecord
from warehouse.schema.results import runs
from warehouse.units import Unit

_BEYOND_ANY_ID = 2**62
_SECONDS_TO_CONNECT = 10


class Shard(NamedTuple):
    """The playlists, listeners or songs whose ids are from `start` up to, but not with, `stop`."""

    start: int
    stop: int

    def holds(self, column: str) -> str:
        """Return the SQL condition that the id in this column is in the shard."""
        return f"{column} >= {self.start} AND {column} < {self.stop}"


def shards_between(ids: Sequence[int]) -> list[Shard]:
    """Return shards that cover every possible id. Each of these ascending ones begins a shard."""
    return [*map(Shard, [-_BEYOND_ANY_ID, *ids], [*ids, _BEYOND_ANY_ID])]


def shards_of(connection: Connection, unit: Unit, size: int) -> list[Shard]:
    """Divide the playlists or listeners into shards of this size."""
    starts = [-_BEYOND_ANY_ID]
    query = f"SELECT id FROM {unit.table} WHERE id >= {{}} ORDER BY id LIMIT 1 OFFSET {size}"
    while found := fetch_all(connection, query.format(starts[-1])):
        starts.append(found[0][0])
    return shards_between(starts[1:])


def ids_in(connection: Connection, unit: Unit, shard: Shard) -> list[int]:
    query = f"SELECT id FROM {unit.table} WHERE {shard.holds('id')}"
    return [unit_id for (unit_id,) in fetch_all(connection, query)]


def claim(connection: Connection, table: Table, fit_id: int, shard: Shard, **equal: str) -> bool:
    """Return whether this transaction is to store the shard's rows of a fit in this table.

    It is not if another has stored them, as a worker may have done just before it was lost. If
    another is storing them now, this waits to see how that ends. `equal` narrows the rows.
    """
    lock_until_commit(connection, f"shard {shard.start} of fit {fit_id}")
    _, id_column, *_ = table.primary_key
    stored = select(id_column).filter_by(fit_id=fit_id, **equal)
    return not connection.scalar(select(stored.where(text(shard.holds(id_column.name))).exists()))


class RunAddress(NamedTuple):
    """What a worker on another machine needs to find a run's database. It holds no password."""

    url: str
    run_id: int
    started_at: datetime

    @classmethod
    def of(cls, run: RunRecord) -> Self:
        with run.database.read() as connection:
            started = connection.execute(select(runs.c.started_at).filter_by(id=run.id))
            return cls(without_password(run.database.url), run.id, started.scalar_one())

    def database(self, patience: int | None = None) -> SqlDatabase:
        """Return the database in this machine's `SEGUE_DB`, or else the one at the run's URL."""
        database = SqlDatabase(os.environ.get("SEGUE_DB") or self.url, patience=patience)
        if database.is_sqlite:
            raise DatabaseFailedError(f"The database {database} is not the run's.")
        return database

    def require_run(self, connection: Connection) -> None:
        """Raise unless the run is under way in this database. A worker may outlast its run."""
        this_run = (runs.c.id == self.run_id) & (runs.c.started_at == self.started_at)
        if not connection.scalar(select(exists().where(this_run, runs.c.status == "running"))):
            raise DatabaseFailedError(f"Run {self.run_id} is not under way in its database.")

    def obstacle(self) -> str | None:
        """Return what keeps this machine from storing the run's lists, if anything does."""
        try:
            with self.database(_SECONDS_TO_CONNECT).write() as connection:
                self.require_run(connection)
                connection.exec_driver_sql("INSERT INTO lists SELECT * FROM lists LIMIT 0")
        except (BadInputError, DatabaseFailedError) as error:
            return str(error)
        return None
