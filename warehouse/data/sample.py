"""Choose the playlists or listeners that a snapshot reads, and count what the others have.

A sample has those whose source and key have the lowest hashes. So it is the same on either
database, and changes little from night to night.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from warehouse.data.arrays import NONE, Integers
from warehouse.data.catalog import Songs
from warehouse.data.feedback import summed_feedback
from warehouse.data.plays import SAVED_SONGS
from warehouse.db.database import fetch_all, id_query
from warehouse.db.workspace import Workspace
from warehouse.units import Unit

_ID, _TEXT = "BIGINT", "VARCHAR"
_KEYED = {"id": _ID, "source": _TEXT, "key": _TEXT}
_LIBRARY_MARKS = {"name": _TEXT, "is_library": "BOOLEAN", "was_library": "BOOLEAN"}
_NO_IDS = np.empty(0, np.int64)


class Sample(NamedTuple):
    """Some of the playlists or listeners, or by default all of them.

    query                The SQL that gives their ids, or None for all.
    song_ids, unsampled  How many of the others have each of these songs.
    counts               The sizes of the whole data, under the names of `Snapshot.counts`.
    libraries            The ids of all libraries, whether or not they are in the sample.
    """

    query: str | None = None
    song_ids: Integers = _NO_IDS
    unsampled: Integers = _NO_IDS
    counts: Mapping[str, int] = {}
    libraries: Integers = _NO_IDS

    def holds(self, column: str) -> str:
        """Return the SQL condition that the id in this column is in the sample."""
        return "true" if self.query is None else f"{column} IN ({self.query})"

    def counted_in(self, songs: Songs) -> Songs:
        """Return the songs, each with the number of those outside the sample who have it."""
        numbers, unsampled = songs.numbers_of(self.song_ids), np.zeros(len(songs), np.int64)
        unsampled[numbers[numbers != NONE]] = self.unsampled[numbers != NONE]
        return replace(songs, unsampled=unsampled)


def draw_sample(workspace: Workspace, connection: Connection, unit: Unit, most: int) -> Sample:
    """Choose `most` playlists or listeners, or all if there are no more or `most` is 0."""
    if not most or (total := _number(connection, f"count(*) FROM {unit.table}")) <= most:
        return Sample()
    marks = _LIBRARY_MARKS if unit is Unit.PLAYLIST else {}
    workspace.pull_tables(connection, {unit.plural: _KEYED | marks})
    chosen = workspace.arrays(f"""
        SELECT id FROM {unit.plural} ORDER BY md5(concat(source, '/', key)), source LIMIT {most}
    """)["id"]
    count_others = _of_playlists if unit is Unit.PLAYLIST else _of_listeners
    rest = count_others(workspace, connection, chosen)
    counts = {unit.plural: total, **rest.counts}
    return rest._replace(query=id_query(connection, chosen), counts=counts)


def _of_playlists(workspace: Workspace, connection: Connection, chosen: Integers) -> Sample:
    """Libraries add nothing to a song's popularity, and nor do the entries of deleted playlists."""
    sizes = "SELECT playlist_id, count(DISTINCT song_id) FROM playlist_songs {where} GROUP BY 1"
    workspace.pull_by_id(connection, "sizes", {"playlist_id": _ID, "songs": _ID}, sizes)
    libraries = workspace.arrays("""
        SELECT id FROM playlists JOIN sizes ON playlist_id = id
        WHERE is_taken_for_library(is_library, was_library, name, songs)
    """)["id"]
    deleted = workspace.arrays(
        "SELECT playlist_id AS id FROM sizes ANTI JOIN playlists ON playlist_id = id"
    )["id"]
    [(entries,)] = workspace.stream(
        "SELECT coalesce(sum(songs), 0) FROM sizes SEMI JOIN playlists ON playlist_id = id"
    )
    left_out = np.concatenate([chosen, libraries, deleted])
    pairs = "SELECT playlist_id AS unit_id, song_id FROM playlist_songs"
    song_ids, unsampled = _counts_without(workspace, connection, pairs, left_out)
    return Sample(
        song_ids=song_ids, unsampled=unsampled, counts={"entries": entries}, libraries=libraries
    )


def _of_listeners(workspace: Workspace, connection: Connection, chosen: Integers) -> Sample:
    """A listener knows every song that they have played, rated, taken from a list or saved."""
    tables = "plays", "ratings", f"({summed_feedback(connection)}) taken", f"({SAVED_SONGS}) saved"
    known = " UNION ALL ".join(f"SELECT listener_id, song_id FROM {table}" for table in tables)
    pairs = f"SELECT id AS unit_id, song_id FROM ({known}) known JOIN listeners ON id = listener_id"
    song_ids, unsampled = _counts_without(workspace, connection, pairs, chosen)
    counts = {
        "ratings": _number(connection, "count(*) FROM ratings JOIN listeners ON id = listener_id"),
        "plays": _number(connection, "sum(plays) FROM plays"),
    }
    return Sample(song_ids=song_ids, unsampled=unsampled, counts=counts)


def _counts_without(
    workspace: Workspace, connection: Connection, pairs: str, left_out: Integers
) -> tuple[Integers, Integers]:
    """Return the ids of songs, and how many units have each, but for those that are `left_out`.

    Their counts are subtracted, since PostgreSQL is very slow at NOT IN for this many ids.
    """
    is_left_out = f"unit_id IN ({id_query(connection, left_out)})"
    for table, condition in ("of_all", "true"), ("of_left_out", is_left_out):
        query = f"""
            SELECT song_id, count(DISTINCT unit_id) FROM ({pairs}) pairs
            WHERE {condition} GROUP BY song_id
        """
        workspace.pull(connection, table, {"song_id": _ID, "units": _ID}, query)
    song_ids, counts = workspace.arrays("""
        SELECT song_id, of_all.units - coalesce(of_left_out.units, 0) AS units
        FROM of_all LEFT JOIN of_left_out USING (song_id)
    """).values()
    return song_ids, counts


def _number(connection: Connection, selected: str) -> int:
    [(number,)] = fetch_all(connection, f"SELECT {selected}")
    return int(number or 0)
