"""Read the catalogue, as it is at one moment, into sparse matrices."""

from typing import Any

import numpy as np
from sqlalchemy import Connection

from warehouse.blocks import in_force
from warehouse.catalog import (
    NONE,
    Blocks,
    Catalog,
    Integers,
    Keyed,
    Matrix,
    Songs,
    Texts,
    binary_matrix,
)
from warehouse.database import Database, is_sqlite
from warehouse.names import base_title, real_name
from warehouse.workspace import Workspace, open_workspace

NO_PLAYLISTS = "There are no playlists with songs. Add some with: segue import playlists FILE"

_ID, _TEXT = "BIGINT", "VARCHAR"
_TABLES = {
    "playlists": {"id": _ID, "source": _TEXT, "key": _TEXT, "is_library": "BOOLEAN"},
    "songs": {"id": _ID, "source": _TEXT, "key": _TEXT, "artist_id": _ID, "title": _TEXT},
    "genres": {"id": _ID, "name": _TEXT},
    "song_genres": {"genre_id": _ID, "song_id": _ID},
}


def take_snapshot(database: Database) -> Catalog:
    with open_workspace() as workspace:
        with database.read() as connection:
            _pull(workspace, connection)
        workspace.run("extract/catalog")

        def arrays(query: str) -> dict[str, Any]:
            return workspace.duck.execute(query).fetchnumpy()

        def matrix(view: str, rows: int) -> Matrix:
            places = arrays(f"FROM {view}")
            return binary_matrix(places["row"], places["song"], (rows, len(songs)))

        playlists = Keyed(**arrays("SELECT ids, sources, keys FROM playlist_rows ORDER BY number"))
        columns = arrays("FROM song_columns ORDER BY key_order")
        recordings = _recordings(columns["artist_ids"], columns.pop("titles"))
        songs = Songs(**columns, recordings=recordings)
        blocks = Blocks(**arrays("FROM blocked_songs"))
        genre_names = arrays("SELECT name FROM genre_rows ORDER BY number")["name"]
        entries = matrix("entry_cells(false)", len(playlists))
        libraries = matrix("entry_cells(true)", len(playlists))
        genres = matrix("genre_cells", len(genre_names))
    return Catalog(playlists, songs, entries, libraries, genre_names, genres, blocks).renumbered()


def _recordings(artist_ids: Integers, titles: Texts) -> Integers:
    """For each song, the place of the first song that is a release of the same recording."""
    first: dict[tuple[int, str], int] = {}
    recordings = np.arange(len(titles))
    for place in np.flatnonzero(artist_ids != NONE).tolist():
        if title := real_name(titles[place]):
            recordings[place] = first.setdefault((artist_ids[place], base_title(title)), place)
    return recordings


def _pull(workspace: Workspace, connection: Connection) -> None:
    for table, columns in _TABLES.items():
        workspace.pull(connection, table, columns, f"SELECT {', '.join(columns)} FROM {table}")
    blocked = {"playlist_id": _ID, "song_id": _ID, "artist_id": _ID}
    query = f"SELECT {', '.join(blocked)} FROM blocks WHERE {in_force(connection)}"
    workspace.pull(connection, "blocks", blocked, query)
    # Packed in SQL, the entries arrive three times faster than a row apiece.
    pack = "group_concat(song_id)" if is_sqlite(connection) else "string_agg(song_id::text, ',')"
    workspace.pull(
        connection,
        "packed_entries",
        {"playlist_id": _ID, "song_ids": _TEXT},
        f"SELECT playlist_id, {pack} FROM playlist_songs GROUP BY playlist_id",
    )
