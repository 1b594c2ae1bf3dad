"""Publish a refresh: replace some lists of the published fits, all in one transaction."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import delete

from warehouse.catalog import Booleans, Floats, Integers
from warehouse.db.database import Database
from warehouse.results.experiments import assign_units
from warehouse.results.lists import insert_lists
from warehouse.results.publishing import holding_pointers
from warehouse.results.song_counts import recount
from warehouse.results.stored_models import Published, advance, published_fit
from warehouse.schema.results import listener_lists, lists

_LISTS_AT_ONCE = 10_000


class NewLists(NamedTuple):
    """A fit's new lists. Each array has a row for each playlist or listener in `ids`."""

    fit: Published
    ids: Integers
    song_ids: Integers
    scores: Floats
    from_model: Booleans


def publish_refreshed(database: Database, made: Sequence[NewLists], stamp: int) -> bool:
    """Store the lists, which reflect the changes up to `stamp`, and assign new units to A/B arms.

    Store nothing, and return False, if a night, a rollback or an erasure has replaced a fit.
    """
    with holding_pointers(database) as connection:
        if any(published_fit(connection, fit.unit, fit.model) != fit for fit, *_ in made):
            return False
        for fit, ids, songs, scores, from_model in made:
            table = lists if fit.unit == "playlist" else listener_lists
            fit_id, holder = table.primary_key
            for start in range(0, len(ids), _LISTS_AT_ONCE):
                rows = slice(start, start + _LISTS_AT_ONCE)
                some = ids[rows].tolist()
                theirs = delete(table).where(fit_id == fit.fit_id, holder.in_(some))
                removed = connection.scalars(theirs.returning(table.c.song_ids)).all()
                if table is lists:
                    recount(connection, fit.fit_id, removed, songs[rows])
                values = ids[rows], songs[rows], scores[rows], from_model[rows]
                insert_lists(connection, table, fit.fit_id, *values)
                assign_units(connection, fit.unit, some)
            advance(connection, fit, stamp)
    return True
