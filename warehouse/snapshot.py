"""Read the catalogue, as it is at one moment, into sparse matrices."""

from typing import Any

from sqlalchemy import Connection

from warehouse.catalog import Catalog, Keyed, Matrix, Songs, binary_matrix
from warehouse.database import Database, is_sqlite
from warehouse.errors import BadInputError
from warehouse.workspace import Workspace, open_workspace

_ID, _TEXT = "BIGINT", "VARCHAR"
_TABLES = {
    "playlists": {"id": _ID, "source": _TEXT, "key": _TEXT},
    "songs": {"id": _ID, "source": _TEXT, "key": _TEXT, "artist_id": _ID},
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

        playlists = Keyed(**arrays("SELECT * EXCLUDE number FROM playlist_rows ORDER BY number"))
        songs = Songs(**arrays("FROM song_columns ORDER BY key_order"))
        genre_names = arrays("SELECT name FROM genre_rows ORDER BY number")["name"]
        entries = matrix("entry_cells", len(playlists))
        genres = matrix("genre_cells", len(genre_names))
    if not entries.nnz:
        raise BadInputError(
            f"The database {database} has no playlists with songs. "
            "Add some with: segue import playlists FILE"
        )
    return Catalog(playlists, songs, entries, genre_names, genres).renumbered()


def _pull(workspace: Workspace, connection: Connection) -> None:
    for table, columns in _TABLES.items():
        workspace.pull(connection, table, columns, f"SELECT {', '.join(columns)} FROM {table}")
    # Packed in SQL, the entries arrive three times faster than a row apiece.
    pack = "group_concat(song_id)" if is_sqlite(connection) else "string_agg(song_id::text, ',')"
    workspace.pull(
        connection,
        "packed_entries",
        {"playlist_id": _ID, "song_ids": _TEXT},
        f"SELECT playlist_id, {pack} FROM playlist_songs GROUP BY playlist_id",
    )
