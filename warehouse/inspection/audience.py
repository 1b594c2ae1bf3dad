"""Find out who is served some songs right now, by asking the served views."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from warehouse.db.database import id_list, is_sqlite
from warehouse.inspection.songs import select
from warehouse.units import Unit

_FEW_SONGS = 10  # For so many, a search in a list's text is faster than parsing it.


class Place(NamedTuple):
    """A place in a served list. It has no `model` if the list is the newcomers' popular songs."""

    rank: int
    unit_id: int
    unit: Unit
    model: str | None


class Times(NamedTuple):
    """How many places some songs have in a published model's lists for playlists or listeners.

    `served` counts those in the served view. `stored` counts those in all of the model's lists as
    they were written, and is known only for playlists. Newcomers have a row without a `model`.
    """

    unit: str
    model: str | None
    served: int
    stored: int | None


def served_places(connection: Connection, song_ids: Collection[int]) -> list[Place]:
    """Return every place that these songs have in a served list, the highest first."""
    places = []
    for unit in Unit:
        # The view would apply the rules to every list, so it is asked only about the likely ones.
        listed, newcomers = _candidates(connection, unit, song_ids)
        query = f"""
            SELECT rank, {unit}_id, model FROM {unit.view(served=True)}
            WHERE {unit}_id IN ({id_list(listed | newcomers)}) AND song_id IN ({id_list(song_ids)})
        """
        places += [
            Place(rank, unit_id, unit, None if unit_id in newcomers else model)
            for rank, unit_id, model in (select(connection, query) if listed or newcomers else ())
        ]
    return sorted(places, key=lambda place: (place.rank, place.unit_id))


def count_times(
    connection: Connection, song_ids: Collection[int], places: Sequence[Place]
) -> list[Times]:
    served = Counter((place.unit, place.model) for place in places)
    query = f"""
        SELECT model, sum(times) FROM times_recommended WHERE song_id IN ({id_list(song_ids)})
        GROUP BY model
    """
    stored = {model: int(times) for model, times in select(connection, query)}
    rows = []
    for unit in Unit:
        fitted = f"published p JOIN fits f ON f.id = p.fit_id WHERE f.for_{unit}s"
        for (model,) in select(connection, f"SELECT p.model FROM {fitted} ORDER BY 1"):
            written = stored.get(model, 0) if unit is Unit.PLAYLIST else None
            rows.append(Times(unit, model, served[unit, model], written))
        if served[unit, None]:
            rows.append(Times(unit, None, served[unit, None], None))
    return sorted(rows, key=lambda row: (row.unit != Unit.PLAYLIST, -row.served))


def _candidates(
    connection: Connection, unit: Unit, song_ids: Collection[int]
) -> tuple[set[int], set[int]]:
    """Return who has one of the songs in a stored list, and who may get one as a newcomer."""
    served_fits = f"""
        SELECT fit_id FROM published WHERE {unit.is_served.name} OR model IN (
            SELECT model FROM arms JOIN experiments e ON e.id = experiment_id
            WHERE e.unit = '{unit}' AND e.stopped_at IS NULL
        )
    """
    holds = (_holds(connection, column, song_ids) for column in ("song_ids", "spare_song_ids"))
    listed = f"""
        SELECT {unit}_id FROM {unit.lists}
        WHERE fit_id IN ({served_fits}) AND ({" OR ".join(holds)})
    """
    popular = f"""
        SELECT 1 FROM popular_songs WHERE unit = '{unit}' AND song_id IN ({id_list(song_ids)})
    """
    without_a_list = f"""
        SELECT m.{unit}_id FROM {unit}_models m JOIN published p ON p.model = m.model
        WHERE NOT EXISTS (
            SELECT 1 FROM {unit.lists} l WHERE l.fit_id = p.fit_id AND l.{unit}_id = m.{unit}_id
        )
    """
    newcomers = select(connection, without_a_list) if select(connection, popular) else ()
    return {each for (each,) in select(connection, listed)}, {each for (each,) in newcomers}


def _holds(connection: Connection, column: str, song_ids: Collection[int]) -> str:
    """Return the SQL condition that a stored array has one of these songs."""
    if not is_sqlite(connection):
        return f"{column} && ARRAY[{id_list(song_ids)}]"
    exactly = f"EXISTS (SELECT 1 FROM json_each({column}) WHERE value IN ({id_list(song_ids)}))"
    if len(song_ids) > _FEW_SONGS:
        return exactly
    roughly = " OR ".join(f"instr({column}, '{int(each)}')" for each in song_ids)
    return f"({roughly}) AND {exactly}"
