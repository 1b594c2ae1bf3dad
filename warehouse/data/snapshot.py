"""Read the catalogue, as it is at one moment, into sparse matrices."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from warehouse.data import WEEK
from warehouse.data.arrays import Floats, Integers, binary_matrix
from warehouse.data.catalog import Catalog, Credits, Songs, Units, if_dated
from warehouse.data.feedback import Marks, read_dismissed, summed_feedback
from warehouse.data.listening import Heard, Listening
from warehouse.data.plays import (
    RECENT_WEEKS,
    SAVED_SONGS,
    SUMS,
    as_seconds,
    joined_by_position,
    start_of_latest,
    summed_plays,
    summed_sessions,
)
from warehouse.data.ratings import Rated, Ratings
from warehouse.data.restrictions import Restrictions, read_restrictions
from warehouse.data.sample import Sample, draw_sample
from warehouse.data.sequences import Sequences
from warehouse.data.timeline import Timeline
from warehouse.db.database import SqlDatabase
from warehouse.db.workspace import Workspace, open_workspace
from warehouse.songs.store import pull_song_artists, pull_songs, read_names, use_stored_names
from warehouse.text import in_words
from warehouse.units import Unit
from warehouse.wording import call

log = logging.getLogger(__name__)

_NEEDED = {
    "playlists": ("playlists with songs", ["playlists"]),
    "ratings": ("ratings", ["ratings"]),
    "listeners": ("plays or ratings", ["plays", "ratings"]),
    "any": ("playlists with songs, plays or ratings", ["playlists", "plays", "ratings"]),
}
_ID, _TEXT, _NUMBER = "BIGINT", "VARCHAR", "DOUBLE"
_KEYED = {"id": _ID, "source": _TEXT, "key": _TEXT}
_PLAYLISTS = {**_KEYED, "name": _TEXT, "genre": _TEXT, "modified_at": _TEXT} | {
    "is_library": "BOOLEAN",
    "was_library": "BOOLEAN",
    "avoid": _TEXT,
    "owner": _TEXT,
}
_GENRES = {"genres": {"id": _ID, "name": _TEXT}, "song_genres": {"genre_id": _ID, "song_id": _ID}}
_PAIRS = {"listener_id": _ID, "song_id": _ID}
_RATINGS = _PAIRS | {"rating": _NUMBER, "rated_at": _TEXT}
_SCALES = {"source": _TEXT, "low": _NUMBER, "high": _NUMBER}
_SEEN_SCALES = """
    SELECT source, min(rating), max(rating) FROM ratings JOIN listeners ON id = listener_id
    GROUP BY source
"""
_PLAYED = _PAIRS | dict.fromkeys(SUMS, _NUMBER)
_TAKEN = _PAIRS | {"listens": _ID, "saved": _ID, "seconds": _NUMBER}


class Snapshot(NamedTuple):
    """The catalogue, what listeners did, and the restrictions on songs, all at the same moment.

    history    It is None if ratings are all that is known of listeners.
    counts     The sizes of the whole data, of which the rest may hold only a sample.
    libraries  The ids of all playlists that are libraries.
    """

    catalog: Catalog
    ratings: Ratings
    history: Listening | None
    counts: dict[str, int]
    libraries: Integers
    restrictions: Restrictions
    dismissed: dict[Unit, Marks]

    @property
    def listening(self) -> Listening:
        return self.history or Listening.of_ratings(self.ratings, self.catalog)

    def __str__(self) -> str:
        return in_words({what: count for what, count in self.counts.items() if count})

    def is_sample(self, unit: Unit) -> bool:
        """Return whether it leaves out some of the playlists, or some of the listeners."""
        catalog = self.catalog if unit is Unit.PLAYLIST else self.ratings.catalog
        return len(catalog.units) < self.counts[unit.plural]

    def fingerprint(self) -> str:
        parts = filter(None, [self.catalog, self.ratings, self.history])
        return "".join(part.fingerprint() for part in parts)


def describe_lack(kind: str) -> str:
    """Say that there is no data of this kind to fit a model on, and how to add some."""
    what, imports = _NEEDED[kind]
    calls = " or ".join(call(f"import_{each}", ...) for each in imports)
    return f"There are no {what}. Add some with {calls}."


def take_snapshot(database: SqlDatabase, *, sample: int = 0) -> Catalog:
    """Read the songs, and at most `sample` playlists, or all if that is 0."""
    with open_workspace() as workspace:
        with database.read() as connection:
            has_credits = pull_songs(workspace, connection)
            playlists = _pull_playlists(workspace, connection, has_credits, sample)
        return _catalog(workspace, has_credits, playlists).renumbered()


def take_full_snapshot(
    database: SqlDatabase,
    latest_share: float | None = None,
    if_names_changed: Callable[[SqlDatabase], None] | None = None,
    *,
    playable: bool = False,
    sample: int = 0,
) -> Snapshot:
    """Read the playlists, songs, ratings and plays from the database, in one transaction.

    For a test by time, `latest_share` is the share of the plays that are to be withheld. If the
    stored artists and versions of songs are out of date, `if_names_changed` is called first. With
    `playable`, the restrictions also say which songs have a file. At most `sample` playlists are
    read, and as many listeners, or all if it is 0.
    """
    with open_workspace() as workspace:
        with ExitStack() as reading:
            connection = reading.enter_context(database.read())
            if not (has_credits := pull_songs(workspace, connection)) and if_names_changed:
                reading.close()
                if_names_changed(database)
                return take_full_snapshot(database, latest_share, playable=playable, sample=sample)
            playlists = _pull_playlists(workspace, connection, has_credits, sample)
            restrictions = read_restrictions(connection, playable=playable)
            cut = None if latest_share is None else start_of_latest(connection, latest_share)
            chosen = _pull_listeners(workspace, connection, cut, sample)
            dismissed = {
                unit: read_dismissed(connection, unit, each.query)
                for unit, each in zip(Unit, (playlists, chosen), strict=True)
            }
        by_key = _catalog(workspace, has_credits, playlists)
        catalog, (listeners, scales) = by_key.renumbered(), _listeners(workspace, by_key, chosen)
        ratings = Ratings.of(listeners, Rated(**workspace.arrays("FROM rating_cells")), scales)
        history = _history(workspace, listeners, scales, catalog, cut)
        [(plays,)] = workspace.duck.execute("SELECT sum(plays) FROM played").fetchall()
    counts = catalog.counts | ratings.counts | {"plays": int(plays or 0)}
    counts |= {**playlists.counts, **chosen.counts}
    held = catalog.units.ids[np.diff(catalog.libraries.indptr) > 0]
    libraries = np.union1d(held, playlists.libraries)
    return Snapshot(catalog, ratings, history, counts, libraries, restrictions, dismissed)


def _catalog(workspace: Workspace, has_credits: bool, sample: Sample) -> Catalog:
    """Build the catalogue from the copied tables, with its songs still in key order.

    `has_credits` says whether the stored artists and versions of songs are up to date.
    """
    if has_credits:
        use_stored_names(workspace)
    else:
        read_names(workspace)
    workspace.run("extract/catalog")
    arrays = workspace.arrays
    columns = arrays("SELECT * EXCLUDE number FROM playlist_rows ORDER BY number")
    is_library, playlists = columns.pop("is_library"), Units(**columns)
    songs = sample.counted_in(Songs(**arrays("FROM song_columns ORDER BY key_order")))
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


def _listeners(workspace: Workspace, catalog: Catalog, sample: Sample) -> tuple[Catalog, Floats]:
    """Return the catalogue with the listeners in place of its playlists, and their scales."""
    workspace.run("extract/ratings")
    columns = workspace.arrays("SELECT * EXCLUDE number FROM listener_rows ORDER BY number")
    scales = np.column_stack([columns.pop("low"), columns.pop("high")])
    avoid = columns.pop("avoid")
    listeners = replace(Units.bare(**columns), avoid=avoid)
    return replace(catalog, units=listeners, songs=sample.counted_in(catalog.songs)), scales


def _history(
    workspace: Workspace, listeners: Catalog, scales: Floats, catalog: Catalog, cut: float | None
) -> Listening | None:
    if not len(listeners.playlists):
        return None
    workspace.run("extract/heard")
    owned = workspace.arrays("SELECT id FROM owned_playlists")["id"]
    has_more = any(workspace.count(f"FROM {each}") for each in ("played", "taken", "saved_songs"))
    if not (has_more or len(owned) or listeners.is_sample):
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


def _draw(workspace: Workspace, connection: Connection, unit: Unit, most: int) -> Sample:
    sample = draw_sample(workspace, connection, unit, most)
    if total := sample.counts.get(unit.plural):
        log.info(
            "Models are fitted on a sample of %s of the %s %s, as run.sample sets.",
            *(f"{most:,}", f"{total:,}", unit.plural),
        )
    return sample


def _pull_playlists(
    workspace: Workspace, connection: Connection, has_credits: bool, most: int
) -> Sample:
    """Copy the songs' genres and artists, and a sample of the playlists with their entries."""
    workspace.run("library_rule")
    sample = _draw(workspace, connection, Unit.PLAYLIST, most)
    workspace.pull_tables(connection, {"playlists": _PLAYLISTS}, sample.holds("id"))
    workspace.pull_tables(connection, _GENRES)
    if has_credits:
        pull_song_artists(workspace, connection)
    # Reading each playlist's entries as one string is three times faster than a row per entry.
    pack = joined_by_position(connection, "song_id")
    workspace.pull_by_id(
        connection,
        "packed_entries",
        {"playlist_id": _ID, "song_ids": _TEXT, "last_added_at": _TEXT},
        f"SELECT playlist_id, {pack}, max(added_at) FROM playlist_songs {{where}} GROUP BY 1",
        sample.holds("playlist_id"),
    )
    seconds = as_seconds(connection, "added_at")
    is_dated = workspace.count("FROM packed_entries WHERE last_added_at IS NOT NULL") > 0
    query = f"""
        SELECT playlist_id, song_id, {seconds} FROM playlist_songs
        WHERE {seconds} IS NOT NULL AND {sample.holds("playlist_id")}
    """
    columns = {"playlist_id": _ID, "song_id": _ID, "seconds": _NUMBER}
    workspace.pull(connection, "dated_entries", columns, query if is_dated else f"{query} LIMIT 0")
    return sample


def _pull_listeners(
    workspace: Workspace, connection: Connection, cut: float | None, most: int
) -> Sample:
    """Copy a sample of the listeners, and all that they have done."""
    sample = _draw(workspace, connection, Unit.LISTENER, most)
    theirs = sample.holds("listener_id")
    workspace.pull_tables(connection, {"listeners": {**_KEYED, "avoid": _TEXT}}, sample.holds("id"))
    workspace.pull_tables(connection, {"ratings": _RATINGS}, theirs)
    workspace.pull_tables(connection, {"rating_scales": _SCALES})
    workspace.pull(connection, "seen_scales", _SCALES, _SEEN_SCALES)
    workspace.pull(connection, "saved_songs", _PAIRS, f"{SAVED_SONGS} AND {sample.holds('l.id')}")
    workspace.pull(connection, "played", _PLAYED, summed_plays(connection, theirs, cut))
    workspace.pull(connection, "taken", _TAKEN, summed_feedback(connection, theirs))
    [(recent,)] = workspace.stream(f"""
        SELECT coalesce(sum(listens), 0) FROM (
            FROM played
            QUALIFY seconds > max(seconds) OVER (PARTITION BY listener_id) - {RECENT_WEEKS * WEEK}
        )
    """)
    query = summed_sessions(connection, int(recent), theirs)
    columns = {"listener_id": _ID, "seconds": _NUMBER, "song_ids": _TEXT}
    workspace.pull(connection, "sessions", columns, query if recent else f"{query} LIMIT 0")
    return sample
