"""Work out which of a published fit's lists a refresh has to make again."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select

from warehouse.data.restrictions import Restrictions
from warehouse.results.change_log import changed_since
from warehouse.results.lists import stored_ids
from warehouse.results.stored_models import Published, read_column
from warehouse.schema.results import shelf_lists
from warehouse.text import split_flags

_LISTS_AT_ONCE = 10_000


class Outdated(NamedTuple):
    """The playlists or listeners whose lists are out of date, by their ids.

    certain   Those that have changed, or whose lists hold a song that may be ruled out now.
    possible  Those that may be given one of the `freed` songs, which were ruled out before. Any
              such list that does not gain one of these songs stays as it is.
    """

    certain: set[int]
    possible: set[int]
    freed: set[int]


def find_outdated(
    connection: Connection, fit: Published, now: Restrictions, avoid: Sequence[str]
) -> Outdated:
    """Compare what the fit's lists reflect with the log of changes and the present restrictions.

    `avoid` has the flags that everyone avoids.
    """
    table = fit.unit.table
    if (stored := read_column(connection, fit, "restrictions")) is None:
        return Outdated({*connection.scalars(select(table.c.id))}, set(), set())
    difference = now.since(Restrictions.from_bytes(stored))
    certain = {*changed_since(connection, fit.unit, fit.stamp or 0)}
    certain |= {unit_id for unit, unit_id in difference.units if unit == fit.unit}
    if difference.tightened:
        certain.update(_lists_holding(connection, fit, difference.tightened))
    unflagged, possible = difference.unflagged.keys(), set()
    if difference.unblocked or unflagged & split_flags(*avoid):
        possible = {*connection.scalars(select(table.c.id))}
    elif unflagged:
        avoiding = connection.execute(select(table.c.id, table.c.avoid).where(table.c.avoid != ""))
        possible = {unit_id for unit_id, own in avoiding if unflagged & split_flags(own)}
    return Outdated(certain, possible, difference.unblocked.union(*difference.unflagged.values()))


def _lists_holding(connection: Connection, fit: Published, song_ids: set[int]) -> Iterator[int]:
    """Yield the ids of those whose lists or shelves hold one of these songs, even as a spare."""
    fit_id, unit_id = (table := fit.unit.lists).primary_key
    for query in (
        select(unit_id, *table.c["song_ids", "spare_song_ids"]).where(fit_id == fit.fit_id),
        select(*shelf_lists.c["unit_id", "song_ids"]).filter_by(fit_id=fit.fit_id, unit=fit.unit),
    ):
        rows = connection.execute(query.execution_options(yield_per=_LISTS_AT_ONCE))
        for own_id, *arrays in rows:
            if any(not song_ids.isdisjoint(stored_ids(array)) for array in arrays if array):
                yield own_id
