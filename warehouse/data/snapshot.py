"""Read the catalogue, as it is at one moment, into sparse matrices."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from warehouse.data import WEEK
from warehouse.data.arrays import Floats, binary_matrix
from warehouse.data.catalog import Catalog, Credits, Songs, Units, if_dated
from warehouse.data.feedback import Marks, read_dismissed, summed_feedback
from warehouse.data.listening import Heard, Listening
from warehouse.data.plays import (
    RECENT_WEEKS,
    SUMS,
    as_seconds,
    start_of_latest,
    summed_plays,
    summed_sessions,
)
from warehouse.data.ratings import Rated, Ratings
from warehouse.data.restrictions import Restrictions, read_restrictions
from warehouse.data.sequences import Sequences
from warehouse.data.timeline import Timeline
from warehouse.db.database import SqlDatabase, is_sqlite
from warehouse.db.workspace import Workspace, open_workspace
from warehouse.songs.store import pull_song_artists, pull_songs, read_names, use_stored_names
from warehouse.text import in_words
from warehouse.units import Unit
from warehouse.wording import call

_NEEDED = {
    "playlists": ("playlists with songs", ["playlists"]),
    "ratings": ("ratings", ["ratings"]),
    "listeners": ("plays or ratings", ["plays", "ratings"]),
    "any": ("playlists with songs, plays or ratings", ["playlists", "plays", "ratings"]),
}
_ID, _TEXT, _NUMBER = "BIGINT", "VARCHAR", "DOUBLE"
_KEYED = {"id": _ID, "source": _TEXT, "key": _TEXT}
_CATALOGUE = {
    "playlists": {**_KEYED, "name": _TEXT, "genre": _TEXT, "modified_at": _TEXT}
    | {"is_library": "BOOLEAN", "was_library": "BOOLEAN", "avoid": _TEXT, "owner": _TEXT},
    "genres": {"id": _ID, "name": _TEXT},
    "song_genres": {"genre_id": _ID, "song_id": _ID},
}
_RATINGS = {
    "listeners": {**_KEYED, "avoid": _TEXT},
    "ratings": {"listener_id": _ID, "song_id": _ID, "rating": _NUMBER, "rated_at": _TEXT},
    "rating_scales": {"source": _TEXT, "low": _NUMBER, "high": _NUMBER},
}
_PLAYED = {"listener_id": _ID, "song_id": _ID} | dict.fromkeys(SUMS, _NUMBER)
_TAKEN = dict.fromkeys(["listener_id", "song_id", "listens", "saved"], _ID) | {"seconds": _NUMBER}


class Snapshot(NamedTuple):
    """The catalogue, what listeners did, and the restrictions on songs, all at the same moment.

    `history` is None if ratings are all that is known of listeners.
    """

    catalog: Catalog
    ratings: Ratings
    history: Listening | None
    plays: int
    restrictions: Restrictions
    dismissed: dict[Unit, Marks]

    @property
    def listening(self) -> Listening:
        return self.history or Listening.of_ratings(self.ratings, self.catalog)

    def __str__(self) -> str:
        return in_words({what: count for what, count in self.counts.items() if count})

    @property
    def counts(self) -> dict[str, int]:
        return self.catalog.counts | self.ratings.counts | {"plays": self.plays}

    def fingerprint(self) -> str:
        parts = filter(None, [self.catalog, self.ratings, self.history])
        return "".join(part.fingerprint() for part in parts)


def describe_lack(kind: str) -> str:
    """Say that there is no data of this kind to fit a model on, and how to add some."""
    what, imports = _NEEDED[kind]
    calls = " or ".join(call(f"import_{each}", ...) for each in imports)
    return f"There are no {what}. Add some with {calls}."


def take_snapshot(database: SqlDatabase) -> Catalog:
    """Read the playlists and songs from the database."""
    with open_workspace() as workspace:
        with database.read() as connection:
            has_credits = pull_songs(workspace, connection)
            _pull(workspace, connection, _CATALOGUE, has_credits)
        return _catalog(workspace, has_credits).renumbered()


def take_full_snapshot(
    database: SqlDatabase,
    latest_share: float | None = None,
    if_names_changed: Callable[[SqlDatabase], None] | None = None,
    *,
    playable: bool = False,
) -> Snapshot:
    """Read the playlists, songs, ratings and plays from the database, in one transaction.

    For a test by time, `latest_share` is the share of the plays that are to be withheld. If the
    stored artists and versions of songs are out of date, `if_names_changed` is called first. With
    `playable`, the restrictions also say which songs have a file.
    """
    with open_workspace() as workspace:
        with ExitStack() as reading:
            connection = reading.enter_context(database.read())
            if not (has_credits := pull_songs(workspace, connection)) and if_names_changed:
                reading.close()
                if_names_changed(database)
                return take_full_snapshot(database, latest_share, playable=playable)
            _pull(workspace, connection, _CATALOGUE | _RATINGS, has_credits)
            restrictions = read_restrictions(connection, playable=playable)
            dismissed = {unit: read_dismissed(connection, unit) for unit in Unit}
            cut = None if latest_share is None else start_of_latest(connection, latest_share)
            _pull_plays(workspace, connection, cut)
        by_key = _catalog(workspace, has_credits)
        catalog, (listeners, scales) = by_key.renumbered(), _listeners(workspace, by_key)
        ratings = Ratings.of(listeners, Rated(**workspace.arrays("FROM rating_cells")), scales)
        history = _history(workspace, listeners, scales, catalog, cut)
        [(plays,)] = workspace.duck.execute("SELECT sum(plays) FROM played").fetchall()
        return Snapshot(catalog, ratings, history, int(plays or 0), restrictions, dismissed)


def _catalog(workspace: Workspace, has_credits: bool) -> Catalog:
    """Build the catalogue from the copied tables, with its songs still in key order.

    `has_credits` says whether the stored artists and versions of songs are up to date.
    """
    if has_credits:
        use_stored_names(workspace)
    else:
        read_names(workspace)
    workspace.run("library_rule")
    workspace.run("extract/catalog")
    arrays = workspace.arrays
    columns = arrays("SELECT * EXCLUDE number FROM playlist_rows ORDER BY number")
    is_library, playlists = columns.pop("is_library"), Units(**columns)
    songs = Songs(**arrays("FROM song_columns ORDER BY key_order"))
    genre_names = arrays("SELECT name FROM genre_rows ORDER BY number")["name"]
    genres = arrays("FROM genre_cells")
    rows, held = arrays("SELECT row, song FROM entry_cells ORDER BY row, place").values()
    shape, in_library = (len(playlists), len(songs)), is_library[rows]
    return Catalog(
        playlists,
        songs,
        binary_matrix(rows[~in_library], held[~in_library], shape),
        binary_matrix(rows[in_library], held[in_library], shape),
        genre_names,
        binary_matrix(genres["row"], genres["song"], (len(genre_names), len(songs))),
        credits=_credits(workspace),
        order=Sequences.of(np.bincount(rows, minlength=len(playlists)), held),
        timeline=_timeline(workspace, "dated_cells", len(playlists)),
    )


def _listeners(workspace: Workspace, catalog: Catalog) -> tuple[Catalog, Floats]:
    """Return the catalogue with the listeners in place of its playlists, and their scales."""
    workspace.run("extract/ratings")
    columns = workspace.arrays("SELECT * EXCLUDE number FROM listener_rows ORDER BY number")
    scales = np.column_stack([columns.pop("low"), columns.pop("high")])
    avoid = columns.pop("avoid")
    return replace(catalog, units=replace(Units.bare(**columns), avoid=avoid)), scales


def _history(
    workspace: Workspace, listeners: Catalog, scales: Floats, catalog: Catalog, cut: float | None
) -> Listening | None:
    if not len(listeners.playlists):
        return None
    workspace.run("extract/heard")
    owned = workspace.arrays("SELECT id FROM owned_playlists")["id"]
    if not (len(owned) or workspace.count("FROM played") or workspace.count("FROM taken")):
        return None
    heard = Heard(**workspace.arrays("FROM heard_cells"))
    sessions = _timeline(workspace, "session_cells", len(listeners.units))
    others = catalog.without(catalog.units.numbers_of(owned)) if len(owned) else catalog
    return replace(Listening.of(listeners, heard, scales, others, sessions), cut=cut)


def _timeline(workspace: Workspace, view: str, rows: int) -> Timeline | None:
    return if_dated(Timeline.of(rows, **workspace.arrays(f"FROM {view}")))


def _credits(workspace: Workspace) -> Credits:
    artists = workspace.arrays("SELECT names, folded_names FROM artist_rows ORDER BY number")
    return Credits(**workspace.arrays("FROM credit_cells"), **artists)


def _pull(
    workspace: Workspace,
    connection: Connection,
    tables: dict[str, dict[str, str]],
    has_credits: bool,
) -> None:
    """Copy these tables, the songs' artists and the playlist entries into the workspace."""
    workspace.pull_tables(connection, tables)
    if has_credits:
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
    seconds = as_seconds(connection, "added_at")
    is_dated = workspace.count("FROM packed_entries WHERE last_added_at IS NOT NULL") > 0
    query = (
        f"SELECT playlist_id, song_id, {seconds} FROM playlist_songs WHERE {seconds} IS NOT NULL"
    )
    columns = {"playlist_id": _ID, "song_id": _ID, "seconds": _NUMBER}
    workspace.pull(connection, "dated_entries", columns, query if is_dated else f"{query} LIMIT 0")


def _pull_plays(workspace: Workspace, connection: Connection, cut: float | None) -> None:
    workspace.pull(connection, "played", _PLAYED, summed_plays(connection, cut=cut))
    workspace.pull(connection, "taken", _TAKEN, summed_feedback(connection))
    [(recent,)] = workspace.stream(f"""
        SELECT coalesce(sum(listens), 0) FROM (
            FROM played
            QUALIFY seconds > max(seconds) OVER (PARTITION BY listener_id) - {RECENT_WEEKS * WEEK}
        )
    """)
    query = summed_sessions(connection, int(recent))
    columns = {"listener_id": _ID, "seconds": _NUMBER, "song_ids": _TEXT}
    workspace.pull(connection, "sessions", columns, query if recent else f"{query} LIMIT 0")
