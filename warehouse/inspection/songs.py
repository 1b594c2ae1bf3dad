"""A song as the page and the dashboard show it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from sqlalchemy import Connection, text

from warehouse.db.database import id_list
from warehouse.files.resources import read_sql
from warehouse.lookup import name_songs


class Song(NamedTuple):
    """A song in a list, with its place there and any remark on it. `url` is at the `service`."""

    song_id: int
    song_source: str
    song_key: str
    artist: str | None
    title: str | None
    year: int | None = None
    duration: float | None = None
    service: str | None = None
    url: str | None = None
    rank: int | None = None
    score: float | None = None
    origin: str = "model"
    note: str = ""
    reasons: Sequence[Any] = ()


def named(
    connection: Connection, ids: Sequence[int], notes: Mapping[int, str] | None = None
) -> list[Song]:
    """Return these songs in their order, less those that are gone."""
    songs, notes = songs_by_id(connection, ids), notes or {}
    return [songs[each]._replace(note=notes.get(each, "")) for each in ids if each in songs]


def ranked(connection: Connection, rows: Sequence[Any]) -> list[Song]:
    """Return a song for each of a view's rows, with those of its columns that a `Song` has."""
    songs = songs_by_id(connection, [row.song_id for row in rows])
    return [
        songs[row.song_id]._replace(**{k: v for k, v in row._asdict().items() if k in Song._fields})
        for row in rows
    ]


def songs_by_id(connection: Connection, ids: Iterable[int]) -> dict[int, Song]:
    if not (names := name_songs(connection, [*{*ids}])):
        return {}
    rows = connection.exec_driver_sql(
        f"{read_sql('export/songs')} WHERE s.id IN ({id_list(names)})"
    )
    return {
        song_id: Song(song_id, *names[song_id], year, duration, *_at_a_service(spotify_id, mbid))
        for song_id, _, _, _, _, spotify_id, _, mbid, _, _, year, duration, _, _ in rows
    }


def _at_a_service(spotify_id: str | None, mbid: str | None) -> tuple[str | None, str | None]:
    if spotify_id:
        return "Spotify", f"https://open.spotify.com/track/{quote(spotify_id, safe='')}"
    if mbid:
        return "MusicBrainz", f"https://musicbrainz.org/recording/{quote(mbid, safe='')}"
    return None, None


def fame_of(song_id: str) -> str:
    """Return SQL for the number of playlists and listeners that have the song with this id."""
    return f"({playlists_with(song_id)} + {listeners_with(song_id)})"


def playlists_with(song_id: str) -> str:
    return f"(SELECT count(DISTINCT playlist_id) FROM playlist_songs WHERE song_id = {song_id})"


def listeners_with(song_id: str) -> str:
    return f"""(
        (SELECT count(*) FROM ratings WHERE song_id = {song_id})
        + (SELECT count(DISTINCT listener_id) FROM plays p WHERE p.song_id = {song_id}
           AND NOT EXISTS (
               SELECT 1 FROM ratings r WHERE r.listener_id = p.listener_id AND r.song_id = p.song_id
           ))
    )"""


def select(connection: Connection, query: str, **values: object) -> Sequence[Any]:
    return connection.execute(text(query), values).all()
