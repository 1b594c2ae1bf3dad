"""Keep count of how many of a fit's lists hold each song, so that reports need not read them."""

import json
from collections import Counter
from collections.abc import Iterable

import numpy as np
from sqlalchemy import Connection, exists, select

from warehouse.data.catalog import Integers
from warehouse.db.database import driver, is_sqlite
from warehouse.results.lists import stored_ids
from warehouse.schema.results import listed_songs


def add_counts(connection: Connection, fit_id: int, song_ids: Integers, times: Integers) -> None:
    """Add to each of these songs' counts. They travel as one JSON object."""
    changed = np.flatnonzero(times)
    changed = changed[np.argsort(song_ids[changed])]
    counts = json.dumps(dict(zip(song_ids[changed].tolist(), times[changed].tolist(), strict=True)))
    pairs = "json_each(?)" if is_sqlite(connection) else "json_each_text(%s)"
    statement = f"""
        INSERT INTO listed_songs
        SELECT {fit_id}, CAST(key AS INTEGER), CAST(value AS INTEGER) FROM {pairs} WHERE true
        ON CONFLICT (fit_id, song_id) DO UPDATE SET times = listed_songs.times + excluded.times
    """
    driver(connection).execute(statement, [counts])


def recount(
    connection: Connection, fit_id: int, removed: Iterable[str | list[int]], added: Integers
) -> None:
    """Account for replaced lists. `removed` holds the old ones' arrays, as they were stored."""
    if not connection.scalar(select(exists().where(listed_songs.c.fit_id == fit_id))):
        return
    change = Counter(added.tolist())
    for song_ids in removed:
        change.subtract(stored_ids(song_ids))
    add_counts(connection, fit_id, np.array([*change], int), np.array([*change.values()], int))
