"""Publish a refresh: replace some lists of the published fits, all in one transaction."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import delete

from warehouse.db.database import SqlDatabase
from warehouse.db.locks import publish_lock
from warehouse.experiments import assign_units
from warehouse.results.lists import ListRows, insert_lists, recount
from warehouse.results.shelves import ShelfRow, delete_shelves, insert_shelves
from warehouse.results.stored_models import Published, advance, published_fits


class NewLists(NamedTuple):
    """A published fit's new lists, and all the shelves that their playlists or listeners have."""

    fit: Published
    lists: ListRows
    shelves: list[ShelfRow]


def publish_refreshed(
    database: SqlDatabase,
    fits: Sequence[Published],
    made: Sequence[NewLists],
    stamp: int,
    restrictions: bytes,
) -> bool:
    """Store the lists, and assign new playlists and listeners to the arms of A/B tests.

    The fits' lists then reflect the changes up to `stamp`, and obey these restrictions. Store
    nothing, and return False, if a night, a rollback or an erasure has replaced one of the fits.
    """
    with publish_lock(database) as connection:
        if {*fits} - {*published_fits(connection)}:
            return False
        for fit, rows, shelves in made:
            fit_id, unit_id = (table := fit.unit.lists).primary_key
            ids = rows.ids.tolist()
            theirs = delete(table).where(fit_id == fit.fit_id, unit_id.in_(ids))
            removed = connection.scalars(theirs.returning(table.c.song_ids)).all()
            recount(connection, fit.fit_id, fit.unit, removed, rows.listed)
            insert_lists(connection, table, fit.fit_id, rows)
            delete_shelves(connection, fit.fit_id, fit.unit, ids)
            insert_shelves(connection, fit.fit_id, fit.unit, shelves)
            assign_units(connection, fit.unit, ids)
        for fit in fits:
            advance(connection, fit, stamp, restrictions)
    return True
