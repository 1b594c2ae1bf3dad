"""Read a few playlists or listeners as they are now, without a snapshot of the whole catalogue."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, func, select

from warehouse.data.arrays import NONE, Floats, Integers, Texts
from warehouse.data.feedback import Marks, read_dismissed, summed_feedback
from warehouse.data.listening import Heard
from warehouse.data.plays import SAVED_SONGS, as_seconds, joined_by_position, summed_plays
from warehouse.data.timeline import Timeline
from warehouse.db.database import fetch_all, id_list, is_sqlite
from warehouse.schema.inputs import listeners, rating_scales, ratings
from warehouse.songs.folding import fold_artist
from warehouse.units import Unit

_TYPES = np.float32, np.float32, bool, bool, float, float


class UnitSongs(NamedTuple):
    """Some playlists or listeners, and their songs. The songs are given by their database ids.

    ids, names, avoid  Each has a value for each unit.
    rows, song_ids     The unit `rows[i]` has the song `song_ids[i]`. A playlist's are in order.
    timeline           When they gained or played them. Its `songs` are places in `song_ids`.
    heard, scales      For listeners, what they did with each of those songs, and their scales.
    idle               For listeners, `Heard.idle_days` of each of those songs.
    dismissed          The songs that they have dismissed.
    """

    unit: Unit
    ids: Integers
    names: Texts
    avoid: Texts
    rows: Integers
    song_ids: Integers
    timeline: Timeline | None = None
    heard: Heard | None = None
    scales: Floats | None = None
    idle: Floats | None = None
    dismissed: Marks = Marks.none()

    @classmethod
    def newcomer(cls) -> "UnitSongs":
        """Return one listener who is not in the database."""
        return cls.new_playlist("", np.empty(0, np.int64))._replace(unit=Unit.LISTENER)

    @classmethod
    def new_playlist(cls, name: str, song_ids: Integers) -> "UnitSongs":
        """Return one playlist that is not in the database."""
        texts = np.array([name], object), np.array([""], object)
        return cls(Unit.PLAYLIST, np.array([NONE]), *texts, np.zeros(len(song_ids), int), song_ids)


class NewSong(NamedTuple):
    """The ids of a song's versions, and the folded names of its artists, the first one first."""

    versions: list[int]
    artists: list[str]


def read_unit_songs(connection: Connection, unit: Unit, ids: Sequence[int]) -> UnitSongs:
    """Read those of these playlists or listeners that exist."""
    songs = (_playlists if unit is Unit.PLAYLIST else _listeners)(connection, id_list(ids))
    return songs._replace(dismissed=read_dismissed(connection, unit, id_list(ids)))


def read_new_songs(connection: Connection, song_ids: Collection[int]) -> dict[int, NewSong]:
    """Read what links each of these songs to others, by its id."""
    found: dict[int, NewSong] = defaultdict(lambda: NewSong([], []))
    theirs = f"WHERE s.id IN ({id_list(song_ids)})"
    versions = f"SELECT s.id, other.id FROM songs s JOIN songs other USING (version_group) {theirs}"
    for song_id, other in fetch_all(connection, versions):
        found[song_id].versions.append(other)
    # A song that was inserted by SQL has no credits until the next import or night.
    artists = f"""
        SELECT s.id, coalesce(credit.name, a.name) FROM songs s
        LEFT JOIN artists a ON a.id = s.artist_id
        LEFT JOIN song_artists credit ON credit.song_id = s.id {theirs} ORDER BY position
    """
    for song_id, name in fetch_all(connection, artists):
        found[song_id].artists.extend([fold_artist(name)] if name else [])
    return found


def _playlists(connection: Connection, ids: str) -> UnitSongs:
    # A text for each playlist is several times as quick to read as a row for each entry.
    songs, times = (
        joined_by_position(connection, each)
        for each in ("song_id", f"coalesce({as_seconds(connection, 'added_at')}, 'NaN')")
    )
    query = f"""
        SELECT id, coalesce(name, ''), coalesce(avoid, ''), coalesce(size, 0), song_ids, times
        FROM playlists LEFT JOIN (
            SELECT playlist_id, count(*) AS size, {songs} AS song_ids, {times} AS times
            FROM playlist_songs WHERE playlist_id IN ({ids}) {_of_existing_songs(connection)}
            GROUP BY playlist_id
        ) entries ON playlist_id = id
        WHERE id IN ({ids}) ORDER BY id
    """
    found, names, avoid, sizes, held, added = _columns(fetch_all(connection, query), 6)
    song_ids = np.fromstring(",".join(filter(None, held)), np.int64, sep=",")
    seconds = np.fromstring(",".join(filter(None, added)), np.float64, sep=",")
    rows = np.repeat(np.arange(len(found)), sizes.astype(np.int64))
    timeline = Timeline.of(len(found), rows, np.arange(len(rows)), seconds)
    return UnitSongs(Unit.PLAYLIST, found.astype(np.int64), names, avoid, rows, song_ids, timeline)


def _of_existing_songs(connection: Connection) -> str:
    """A SQLite client with foreign keys off can leave the rows of a deleted song behind."""
    return "AND +song_id IN (SELECT id FROM songs)" if is_sqlite(connection) else ""


def _listeners(connection: Connection, ids: str) -> UnitSongs:
    query = f"SELECT id, source, coalesce(avoid, '') FROM listeners WHERE id IN ({ids}) ORDER BY id"
    found, sources, avoid = _columns(fetch_all(connection, query), 3)
    found, (unit_ids, songs, *values) = found.astype(np.int64), _what_was_heard(connection, ids)
    rows, values = np.searchsorted(found, unit_ids), [*map(np.ndarray.astype, values, _TYPES)]
    periods = Heard(rows, songs.astype(np.int64), *values).sorted()
    heard, scales = periods.summed(), np.zeros((len(found), 2))
    for source in set(sources[heard.rated.listeners]):
        scales[sources == source] = _scale(connection, source)
    names, timeline = np.full(len(found), "", object), periods._replace(songs=periods.pairs)
    songs_of = heard.listeners, heard.songs, timeline.timeline(scales)
    return UnitSongs(
        Unit.LISTENER, found, names, avoid, *songs_of, heard, scales, periods.idle_days()
    )


def _scale(connection: Connection, source: str) -> tuple[float, float]:
    """Where a source has no stored scale, its ratings show it."""
    stored = select(rating_scales.c.low, rating_scales.c.high).filter_by(source=source)
    seen = select(func.min(ratings.c.rating), func.max(ratings.c.rating)).join(listeners)
    seen = seen.where(listeners.c.source == source)
    low, high = connection.execute(stored).first() or connection.execute(seen).one()
    return low, high


def _what_was_heard(connection: Connection, ids: str) -> Floats:
    """Return the columns of `Heard`, with the ids of listeners and songs."""
    theirs = f"listener_id IN (SELECT id FROM listeners WHERE id IN ({ids}))"
    theirs += f" {_of_existing_songs(connection)}"
    played = fetch_all(connection, summed_plays(connection, theirs))
    rated = f"SELECT listener_id, song_id, rating FROM ratings WHERE {theirs}"
    saved = f"SELECT * FROM ({SAVED_SONGS}) saved WHERE {theirs}"
    rows: list[tuple[Any, ...]] = [
        (who, song, *sums, False, None, time) for who, song, _, *sums, time in played
    ]
    rows += [(*row[:2], 0, 0, False, False, row[2], None) for row in fetch_all(connection, rated)]
    rows += [(*row, 0, 0, False, True, None, None) for row in fetch_all(connection, saved)]
    rows += [
        (who, song, clicked, 0, False, is_saved, None, time)
        for who, song, clicked, is_saved, time in fetch_all(
            connection, summed_feedback(connection, theirs)
        )
    ]
    return np.array(rows, float).reshape(-1, len(Heard._fields)).T


def _columns(rows: Sequence[Sequence[Any]], width: int) -> list[NDArray[Any]]:
    return list(np.array(rows, object).reshape(-1, width).T)
