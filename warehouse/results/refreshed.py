"""Publish a refresh: replace some lists of the published fits, all in one transaction."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import delete

from warehouse.db.database import Database
from warehouse.experiments import assign_units
from warehouse.results.lists import ListRows, insert_lists
from warehouse.results.publishing import holding_pointers
from warehouse.results.song_counts import recount
from warehouse.results.stored_models import Published, advance, published_fits
from warehouse.schema.results import lists, lists_of


class NewLists(NamedTuple):
    """A published fit's new lists, in batches."""

    fit: Published
    batches: list[ListRows]


def publish_refreshed(
    database: Database, made: Sequence[NewLists], stamp: int, restrictions: bytes
) -> bool:
    """Store the lists, and assign new playlists and listeners to the arms of A/B tests.

    The lists reflect the changes up to `stamp`, and obey these restrictions. Store nothing, and
    return False, if a night, a rollback or an erasure has replaced one of the fits.
    """
    with holding_pointers(database) as connection:
        if {fit for fit, _ in made} - {*published_fits(connection)}:
            return False
        for fit, batches in made:
            fit_id, holder = (table := lists_of[fit.unit]).primary_key
            for rows in batches:
                theirs = delete(table).where(fit_id == fit.fit_id, holder.in_(rows.ids.tolist()))
                removed = connection.scalars(theirs.returning(table.c.song_ids)).all()
                if table is lists:
                    recount(connection, fit.fit_id, removed, rows.listed)
                insert_lists(connection, table, fit.fit_id, rows)
                assign_units(connection, fit.unit, rows.ids.tolist())
            advance(connection, fit, stamp, restrictions)
    return True
