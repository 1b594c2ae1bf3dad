"""The work on one shard of playlists or listeners: making their lists, and their shelves."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from jobs.night.rests import RestKeeper
from jobs.night.sharding import ShardWork
from jobs.serving.asking import UnitQueries, ask
from jobs.serving.lists import ListMaker
from jobs.serving.shelves import ShelfMaker
from warehouse.data.arrays import Integers
from warehouse.data.catalog import Catalog
from warehouse.data.feedback import Marks
from warehouse.data.restrictions import Restrictions
from warehouse.data.unit_songs import read_unit_songs
from warehouse.db.database import SqlDatabase
from warehouse.results.lists import ListRows, insert_lists, read_listed
from warehouse.results.shards import Shard, claim, ids_in
from warehouse.results.shelves import Rests, ShelfRow, insert_rests, insert_shelves, read_rests
from warehouse.schema.results import shelf_lists
from warehouse.units import Unit


@dataclass(frozen=True)
class Everyone:
    """All playlists or listeners, whose queries it gives shard by shard.

    `held` has them all if the snapshot does. Otherwise each shard is read as a refresh would read
    it. What has changed since the snapshot is in the change log, so the next refresh makes those
    lists again.
    """

    unit: Unit
    catalog: Catalog
    restrictions: Restrictions
    held: UnitQueries | None

    def queries(self, database: SqlDatabase, shard: Shard) -> UnitQueries:
        if self.held is not None:
            start, stop = np.searchsorted(self.held.ids, shard, sorter=self._by_id)
            return self.held.take(self._by_id[start:stop])
        with database.read() as connection:
            units = read_unit_songs(connection, self.unit, ids_in(connection, self.unit, shard))
            return ask(connection, self.catalog, units, None, self.restrictions)

    @cached_property
    def _by_id(self) -> Integers:
        return np.argsort(self.catalog.units.ids)


class Listed(NamedTuple):
    """A shard's number of lists, and how many `times` they hold each of these songs."""

    lists: int
    song_ids: Integers
    times: Integers


@dataclass(frozen=True)
class ListWork(ShardWork[tuple[UnitQueries, Rests], tuple[ListRows, Rests], Listed]):
    """Makes a fit's lists, and works out which songs rest from them."""

    everyone: Everyone
    fit_id: int
    maker: ListMaker
    keeper: RestKeeper

    def read(self, database: SqlDatabase, shard: Shard) -> tuple[UnitQueries, Rests]:
        asked = self.everyone.queries(database, shard)
        return asked, self.keeper.read(database, shard, asked.ids.tolist())

    def make(self, read: tuple[UnitQueries, Rests]) -> tuple[ListRows, Rests]:
        asked, rests = read
        rows = self.maker.rows_to_store(asked.with_rests(self.everyone.catalog, rests))
        return rows, self.keeper.after(rests, rows)

    def store(self, connection: Connection, shard: Shard, made: tuple[ListRows, Rests]) -> Listed:
        (rows, rests), unit = made, self.everyone.unit
        if claim(connection, unit.lists, self.fit_id, shard):
            insert_lists(connection, unit.lists, self.fit_id, rows)
            insert_rests(connection, self.fit_id, unit, rests)
            count, song_ids = len(rows.ids), rows.listed
        else:
            count, song_ids = read_listed(connection, unit, self.fit_id, shard)
        return Listed(count, *np.unique(song_ids, return_counts=True))


@dataclass(frozen=True)
class ShelfWork(ShardWork[tuple[UnitQueries, Mapping[str, Marks]], list[ShelfRow], None]):
    """Makes the shelves of a fit whose lists are stored. They follow those of `earlier_fit_id`."""

    everyone: Everyone
    fit_id: int
    earlier_fit_id: int
    shelver: ShelfMaker

    def read(self, database: SqlDatabase, shard: Shard) -> tuple[UnitQueries, Mapping[str, Marks]]:
        asked = self.everyone.queries(database, shard)
        with database.read() as connection:
            rests = read_rests(connection, self.fit_id, asked.unit, asked.ids.tolist())
            earlier = self.shelver.read_earlier(connection, self.earlier_fit_id, asked.ids)
        return asked.with_rests(self.everyone.catalog, rests), earlier

    def make(self, read: tuple[UnitQueries, Mapping[str, Marks]]) -> list[ShelfRow]:
        return self.shelver.rows_to_store(*read)

    def store(self, connection: Connection, shard: Shard, made: list[ShelfRow]) -> None:
        if claim(connection, shelf_lists, self.fit_id, shard, unit=self.everyone.unit):
            insert_shelves(connection, self.fit_id, self.everyone.unit, made)
