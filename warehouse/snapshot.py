"""Read the catalogue, as it is at one moment, into sparse matrices."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from warehouse.catalog import (
    NONE,
    Blocks,
    Catalog,
    Integers,
    Matrix,
    Playlists,
    Songs,
    Texts,
    binary_matrix,
)
from warehouse.db.database import Database, is_sqlite
from warehouse.db.workspace import Workspace, open_workspace
from warehouse.ratings import Rated, Ratings
from warehouse.schema.serving import in_force
from warehouse.text.names import base_title, real_name

NO_PLAYLISTS = "There are no playlists with songs. Add some with `db.import_playlists(...)`."
NO_RATINGS = "There are no ratings. Add some with `db.import_ratings(...)`."

_ID, _TEXT, _NUMBER = "BIGINT", "VARCHAR", "DOUBLE"
_KEYED = {"id": _ID, "source": _TEXT, "key": _TEXT}
_CATALOGUE = {
    "playlists": {**_KEYED, "name": _TEXT, "genre": _TEXT, "modified_at": _TEXT}
    | {"is_library": "BOOLEAN", "was_library": "BOOLEAN"},
    "songs": {**_KEYED, "artist_id": _ID, "title": _TEXT},
    "genres": {"id": _ID, "name": _TEXT},
    "song_genres": {"genre_id": _ID, "song_id": _ID},
}
_RATINGS = {
    "listeners": _KEYED,
    "ratings": {"listener_id": _ID, "song_id": _ID, "rating": _NUMBER, "rated_at": _TEXT},
    "rating_scales": {"source": _TEXT, "low": _NUMBER, "high": _NUMBER},
}


class Snapshot(NamedTuple):
    """The catalogue and the ratings, as they were at the same moment."""

    catalog: Catalog
    ratings: Ratings

    def __str__(self) -> str:
        return ", ".join(f"{count:,} {what}" for what, count in self.counts.items() if count)

    @property
    def counts(self) -> dict[str, int]:
        return self.catalog.counts | self.ratings.counts

    def fingerprint(self) -> str:
        return self.catalog.fingerprint() + (self.ratings.fingerprint() if self.ratings else "")


def take_snapshot(database: Database) -> Catalog:
    """Read the playlists and songs from the database."""
    with open_workspace() as workspace:
        with database.read() as connection:
            _pull(workspace, connection, _CATALOGUE)
        return _catalog(workspace).renumbered()


def take_full_snapshot(database: Database) -> Snapshot:
    """Read the playlists, songs and ratings from the database, in one transaction."""
    with open_workspace() as workspace:
        with database.read() as connection:
            _pull(workspace, connection, _CATALOGUE | _RATINGS)
        catalog = _catalog(workspace)
        return Snapshot(catalog.renumbered(), _ratings(workspace, catalog))


def _catalog(workspace: Workspace) -> Catalog:
    """Build the catalogue from the copied tables, with its songs still in key order."""
    workspace.run("library_rule")
    workspace.run("extract/catalog")
    arrays = workspace.arrays

    def matrix(view: str, rows: int) -> Matrix:
        places = arrays(f"FROM {view}")
        return binary_matrix(places["row"], places["song"], (rows, len(songs)))

    playlists = Playlists(
        **arrays("SELECT * EXCLUDE (number, is_library) FROM playlist_rows ORDER BY number")
    )
    columns = arrays("FROM song_columns ORDER BY key_order")
    recordings = _recordings(columns["artist_ids"], columns.pop("titles"))
    songs = Songs(**columns, recordings=recordings)
    genre_names = arrays("SELECT name FROM genre_rows ORDER BY number")["name"]
    return Catalog(
        playlists,
        songs,
        matrix("entry_cells(false)", len(playlists)),
        matrix("entry_cells(true)", len(playlists)),
        genre_names,
        matrix("genre_cells", len(genre_names)),
        Blocks(**arrays("FROM blocked_songs")),
    )


def _ratings(workspace: Workspace, catalog: Catalog) -> Ratings:
    workspace.run("extract/ratings")
    columns = workspace.arrays("SELECT * EXCLUDE number FROM listener_rows ORDER BY number")
    scales = np.column_stack([columns.pop("low"), columns.pop("high")])
    everywhere = catalog.blocks.playlist_ids == NONE
    blocks = Blocks._make(ids[everywhere] for ids in catalog.blocks)
    listeners = replace(catalog, playlists=Playlists.bare(**columns), blocks=blocks)
    return Ratings.of(listeners, Rated(**workspace.arrays("FROM rating_cells")), scales)


def _recordings(artist_ids: Integers, titles: Texts) -> Integers:
    """Return, for each song, the index of the first song with the same artist and base title."""
    first: dict[tuple[int, str], int] = {}
    recordings = np.arange(len(titles))
    for place in np.flatnonzero(artist_ids != NONE).tolist():
        if title := real_name(titles[place]):
            recordings[place] = first.setdefault((artist_ids[place], base_title(title)), place)
    return recordings


def _pull(workspace: Workspace, connection: Connection, tables: dict[str, dict[str, str]]) -> None:
    """Copy these tables, the blocks in force and the playlist entries into the workspace."""
    for table, columns in tables.items():
        query = f"SELECT {', '.join(columns)} FROM {table}"
        if "id" in columns:
            workspace.pull_by_id(connection, table, columns, query + " {where}")
        else:
            workspace.pull(connection, table, columns, query)
    blocked = {"playlist_id": _ID, "song_id": _ID, "artist_id": _ID}
    query = f"SELECT {', '.join(blocked)} FROM blocks WHERE {in_force(connection)}"
    workspace.pull(connection, "blocks", blocked, query)
    # Reading each playlist's entries as one string is three times faster than a row per entry.
    pack = "group_concat(song_id)" if is_sqlite(connection) else "string_agg(song_id::text, ',')"
    workspace.pull_by_id(
        connection,
        "packed_entries",
        {"playlist_id": _ID, "song_ids": _TEXT, "last_added_at": _TEXT},
        f"SELECT playlist_id, {pack}, max(added_at) FROM playlist_songs {{where}} GROUP BY 1",
    )
