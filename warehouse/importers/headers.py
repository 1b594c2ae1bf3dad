"""Which canonical column each header of a table stands for."""

import re
from collections.abc import Collection, Mapping, Sequence

from warehouse.errors import BadInputError
from warehouse.importers.stream import Kind
from warehouse.importers.summary import listed

# Each column's other headers, most trusted first. Case, spacing and punctuation do not count.
_SONG = {
    "song_id": ["song_key", "item_id"],
    "track_id": [],
    "spotify_id": ["spotify_track_id", "spotify_uri", "spotify_url", "track_uri"],
    "isrc": [],
    "mbid": ["musicbrainz_id", "recording_mbid"],
    "artist": ["artist_name", "track_artist"],
    "title": ["song_title", "track_title", "song_name", "track_name", "song", "track"],
    "genres": ["genre"],
    "location": [],
}
HEADERS: dict[Kind, dict[str, list[str]]] = {
    "songs": _SONG,
    "playlists": {
        "playlist_id": ["playlist_key"],
        "playlist_name": ["playlist_title", "playlist"],
        "owner": ["playlist_owner", "user_id", "user"],
        "playlist_genre": [],
        "modified_at": ["playlist_modified_at"],
        **_SONG,
        "position": ["pos"],
        "added_at": ["date_added"],
    },
    "ratings": {
        "listener_id": ["listener_key", "user_id", "listener", "user"],
        **_SONG,
        "rating": ["stars"],
        "rated_at": ["timestamp", "date"],
    },
}
_SONG_IDS = {"song_id", "track_id", "spotify_id", "isrc", "mbid"}


def recognise(kind: Kind, header: Sequence[str]) -> dict[str, list[int]]:
    """The columns that `header` holds, each with its place: several, if its header is repeated."""
    found = [_plain(cell) for cell in header]
    places = {}
    for column, others in HEADERS[kind].items():
        if name := next((name for name in map(_plain, [column, *others]) if name in found), None):
            places[column] = [place for place, cell in enumerate(found) if cell == name]
    return places


def locate(kind: Kind, header: Sequence[str], where: str) -> dict[str, int]:
    """Each column's one place. A header that lacks a column, or repeats one, is refused."""
    places = recognise(kind, header)
    if needs := _missing(kind, places):
        found = listed([cell.strip()[:40] for cell in header]) or "(none)"
        raise BadInputError(
            f"{where}: found the columns {found}, but {kind} also need {' and '.join(needs)}."
        )
    for column, its_places in places.items():
        if len(its_places) > 1:
            raise BadInputError(f"{where}: {column} heads two columns.")
    return {column: place for column, [place] in places.items()}


def unread(header: Sequence[str], places: Mapping[str, int]) -> list[str]:
    """The headers that stand for no column."""
    others = (cell.strip() for place, cell in enumerate(header) if place not in places.values())
    return [cell for cell in others if cell]


def _missing(kind: Kind, columns: Collection[str]) -> list[str]:
    """What a table of this kind still needs, in words."""
    required = ["listener_id", "rating"] if kind == "ratings" else []
    needs = [column for column in required if column not in columns]
    if _SONG_IDS.isdisjoint(columns) and not ("artist" in columns and "title" in columns):
        needs.append("song_id (or spotify_id, isrc or mbid, or both artist and title)")
    return needs


def _plain(header: str) -> str:
    return re.sub(r"[\W_]", "", header).casefold()
