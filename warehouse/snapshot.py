"""Read the catalogue, as it is at one moment, into sparse matrices."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from warehouse.blocking import BlocksInForce, read_blocks
from warehouse.catalog import (
    Catalog,
    Credits,
    Playlists,
    Songs,
    binary_matrix,
)
from warehouse.credits import pull_song_artists, pull_songs, read_names, use_stored_names
from warehouse.db.database import Database, is_sqlite
from warehouse.db.workspace import Workspace, open_workspace
from warehouse.ratings import Rated, Ratings
from warehouse.sequences import Sequences

NO_PLAYLISTS = "There are no playlists with songs. Add some with `db.import_playlists(...)`."
NO_RATINGS = "There are no ratings. Add some with `db.import_ratings(...)`."

_ID, _TEXT, _NUMBER = "BIGINT", "VARCHAR", "DOUBLE"
_KEYED = {"id": _ID, "source": _TEXT, "key": _TEXT}
_CATALOGUE = {
    "playlists": {**_KEYED, "name": _TEXT, "genre": _TEXT, "modified_at": _TEXT}
    | {"is_library": "BOOLEAN", "was_library": "BOOLEAN", "avoid": _TEXT},
    "genres": {"id": _ID, "name": _TEXT},
    "song_genres": {"genre_id": _ID, "song_id": _ID},
}
_RATINGS = {
    "listeners": {**_KEYED, "avoid": _TEXT},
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


class _Pulled(NamedTuple):
    blocks: BlocksInForce
    has_credits: bool  # Whether the stored artists and versions of songs are up to date.


def take_snapshot(database: Database) -> Catalog:
    """Read the playlists and songs from the database."""
    with open_workspace() as workspace:
        with database.read() as connection:
            pulled = _pull(workspace, connection, _CATALOGUE)
        return _catalog(workspace, pulled).renumbered()


def take_full_snapshot(database: Database) -> Snapshot:
    """Read the playlists, songs and ratings from the database, in one transaction."""
    with open_workspace() as workspace:
        with database.read() as connection:
            pulled = _pull(workspace, connection, _CATALOGUE | _RATINGS)
        catalog = _catalog(workspace, pulled)
        return Snapshot(catalog.renumbered(), _ratings(workspace, catalog))


def _catalog(workspace: Workspace, pulled: _Pulled) -> Catalog:
    """Build the catalogue from the copied tables, with its songs still in key order."""
    if pulled.has_credits:
        use_stored_names(workspace)
    else:
        read_names(workspace)
    workspace.run("library_rule")
    workspace.run("extract/catalog")
    arrays = workspace.arrays
    columns = arrays("SELECT * EXCLUDE number FROM playlist_rows ORDER BY number")
    is_library, playlists = columns.pop("is_library"), Playlists(**columns)
    songs = Songs(**arrays("FROM song_columns ORDER BY key_order"))
    genre_names = arrays("SELECT name FROM genre_rows ORDER BY number")["name"]
    genres = arrays("FROM genre_cells")
    rows, held = arrays("SELECT row, song FROM entry_cells ORDER BY row, place").values()
    shape, in_library = (len(playlists), len(songs)), is_library[rows]
    catalog = Catalog(
        playlists,
        songs,
        binary_matrix(rows[~in_library], held[~in_library], shape),
        binary_matrix(rows[in_library], held[in_library], shape),
        genre_names,
        binary_matrix(genres["row"], genres["song"], (len(genre_names), len(songs))),
        credits=_credits(workspace),
        order=Sequences.of(np.bincount(rows, minlength=len(playlists)), held),
    )
    return pulled.blocks.applied_to(catalog)


def _ratings(workspace: Workspace, catalog: Catalog) -> Ratings:
    workspace.run("extract/ratings")
    columns = workspace.arrays("SELECT * EXCLUDE number FROM listener_rows ORDER BY number")
    scales = np.column_stack([columns.pop("low"), columns.pop("high")])
    avoid = columns.pop("avoid")
    holders = replace(Playlists.bare(**columns), avoid=avoid)
    listeners = replace(catalog, playlists=holders, blocks=catalog.blocks.everywhere())
    return Ratings.of(listeners, Rated(**workspace.arrays("FROM rating_cells")), scales)


def _credits(workspace: Workspace) -> Credits:
    artists = workspace.arrays("SELECT names, folded_names FROM artist_rows ORDER BY number")
    return Credits(**workspace.arrays("FROM credit_cells"), **artists)


def _pull(
    workspace: Workspace, connection: Connection, tables: dict[str, dict[str, str]]
) -> _Pulled:
    """Copy these tables, the songs and the playlist entries into the workspace."""
    workspace.pull_tables(connection, tables)
    if has_credits := pull_songs(workspace, connection):
        pull_song_artists(workspace, connection)
    # Reading each playlist's entries as one string is three times faster than a row per entry.
    # SQLite reads the table in the order of its primary key, and so joins the songs by position.
    pack = "string_agg(song_id::text, ',' ORDER BY position)"
    if is_sqlite(connection):
        pack = "group_concat(song_id)"
    workspace.pull_by_id(
        connection,
        "packed_entries",
        {"playlist_id": _ID, "song_ids": _TEXT, "last_added_at": _TEXT},
        f"SELECT playlist_id, {pack}, max(added_at) FROM playlist_songs {{where}} GROUP BY 1",
    )
    return _Pulled(read_blocks(connection), has_credits)
