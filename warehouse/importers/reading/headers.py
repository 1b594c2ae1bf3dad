"""Map the headers of a table to the canonical columns."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, get_args

from warehouse.errors import BadInputError
from warehouse.importers.stream import CatalogueKind, RowKind
from warehouse.songs.names import normalise
from warehouse.wording import option

# Each column lists its other headers, preferred first. Case, spacing and punctuation are ignored.
_SONG = {
    "song_id": ["song_key", "item_id", "movie_id"],
    "track_id": [],
    "spotify_id": ["spotify_track_id", "spotify_uri", "spotify_url", "track_uri"],
    "isrc": [],
    "mbid": ["musicbrainz_id", "recording_mbid"],
    "artist": ["artist_name", "track_artist"],
    "title": ["song_title", "track_title", "song_name", "track_name", "song", "track"],
    "genres": ["genre"],
    "location": [],
    "album": ["album_name", "album_title", "track_album_name", "track_album"],
    "year": ["release_year", "album_year", "album_release_year"],
    "released": ["release_date", "album_release_date", "track_album_release_date"],
    "duration": ["duration_s", "duration_sec", "duration_seconds", "track_duration"],
    "duration_ms": ["track_duration_ms"],
    "flags": [],
    "explicit": ["is_explicit"],
}
_LISTENER = {
    "listener_id": ["listener_key", "user_id", "listener", "user"],
    "username": [
        *("listener_name", "account", "account_name", "account_id", "profile", "profile_name"),
        *("member", "member_id", "customer_id", "person", "person_id", "rater", "reviewer"),
    ],
}
HEADERS: dict[RowKind, dict[str, list[str]]] = {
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
        "avoid": [],
    },
    "ratings": {
        **_LISTENER,
        **_SONG,
        "rating": ["stars"],
        "rated_at": ["timestamp", "date"],
        "time_of_day": [],
        "avoid": [],
    },
    # The longest of these are Spotify's, for a history that someone has turned into a table.
    "plays": {
        **_LISTENER,
        **_SONG,
        "spotify_id": [*_SONG["spotify_id"], "spotify_track_uri"],
        "artist": [*_SONG["artist"], "master_metadata_album_artist_name"],
        "title": [*_SONG["title"], "master_metadata_track_name"],
        "album": [*_SONG["album"], "master_metadata_album_album_name"],
        "played_at": [
            *("listened_at", "timestamp", "ts", "uts", "started_at", "start_time"),
            *("ended_at", "end_time", "datetime", "utc_time", "date", "time"),
        ],
        "time_of_day": [],
        "plays": ["play_count", "listen_count", "listens", "scrobbles", "count"],
        "ms_played": ["played_ms"],
        "skipped": ["is_skipped", "skip"],
        **{name: [] for name in ("reason_end", "incognito_mode", "offline", "offline_timestamp")},
        "liked": ["is_liked", "like", "loved"],
        "avoid": [],
    },
    "responses": {
        "study": ["study_name", "study_id"],
        "participant": ["participant_id", "subject", "prolific_pid", "worker_id"],
        "trial": ["trial_id"],
        "cues": ["cue_count", "n_cues"],
        "song_key": ["song_id", "song"],
        "chosen": ["selected"],
        **{name: [] for name in ("level", "model", "rank", "rating", "position")},
        "simulated": [],
        "excluded": [],
    },
    "events": {
        "event_id": ["id"],
        "listener_id": ["listener_key", "user_id", "listener", "user"],
        "playlist_id": ["playlist_key", "playlist"],
        "kind": ["event_type", "event", "type"],
        "song_id": ["song_key", "item_id", "song"],
        "artist": ["artist_name"],
        "title": ["track_name"],
        "value": ["amount"],
        "occurred_at": ["timestamp", "date", "time"],
        "shelf": ["shelf_name"],
        "rank": ["position"],
    },
}
SONG_IDS = {"song_id", "track_id", "spotify_id", "isrc", "mbid"}
# A table must have at least one column from each group.
_REQUIRED: dict[RowKind, list[list[str]]] = {
    "ratings": [["rating"]],
    "responses": [["study"], ["participant"], ["trial"], ["chosen", "rating"]],
    "events": [["listener_id", "playlist_id"], ["kind"]],
}
_OF_A_PLAY = {*_LISTENER, "played_at", "plays", "ms_played", "skipped", "liked"}


class KnownHeaders(NamedTuple):
    """The headers that are accepted for each canonical column of one kind of table."""

    kind: RowKind
    headers: Mapping[str, Sequence[str]]  # Each column's normalised headers, preferred first.
    chosen: Mapping[str, str]  # The headers that the user chose, which the table must have.
    is_closed: bool  # If true, a format has named all the columns that may be read.


def vocabulary(
    kind: RowKind,
    chosen: Mapping[str, str],
    of_format: Mapping[str, Sequence[str]] | None = None,
    *,
    is_closed: bool = False,
) -> KnownHeaders:
    """Combine the usual headers, a format's own headers and those that the user chose.

    A header that the user chose for one column is not accepted for any other. An empty one means
    that the column is not to be read.
    """
    usual = {column: [column, *others] for column, others in HEADERS[kind].items()}
    if is_closed:
        usual = {column: [] for column in usual}
    for column, names in (of_format or {}).items():
        usual[column] = [*names, *usual.get(column, [])]
    if unknown := [column for column in chosen if column not in usual]:
        raise BadInputError(
            f"{option('columns')} names {unknown[0]!r}, which is unknown. Name Segue's column "
            f"first, and then your header. The columns of {kind} are {', '.join(usual)}."
        )
    taken = set(map(plain, chosen.values()))
    headers = {
        column: [name for name in map(plain, names) if name not in taken]
        for column, names in usual.items()
    }
    headers |= {column: [plain(name)] if name else [] for column, name in chosen.items()}
    return KnownHeaders(kind, headers, chosen, is_closed)


def signature(*names: str) -> str:
    """Build a regex for a line that has all these headers, in any order, case and punctuation."""
    phrases = (r"[\W_]{0,2}".join(re.findall(r"\w+", name)) for name in names)
    on_the_line = "".join(rf"(?=[^\r\n]*(?<![a-z_]){phrase}(?![a-z]))" for phrase in phrases)
    return rf"(?i:(?<![^\r\n]){on_the_line})"


def recognise(known: KnownHeaders, header: Sequence[str]) -> dict[str, list[int]]:
    """Map each column found in `header` to its positions. A repeated header gives several."""
    found = [plain(cell) for cell in header]
    places = {}
    for column, names in known.headers.items():
        if name := next((name for name in names if name in found), None):
            places[column] = [place for place, cell in enumerate(found) if cell == name]
    if "listener_id" in places or known.chosen.get("listener_id") == "":
        places.pop("username", None)
    return places


def names_a_song(columns: Collection[str]) -> bool:
    """Check whether these columns identify a song, by an id or by both artist and title."""
    return not SONG_IDS.isdisjoint(columns) or ("artist" in columns and "title" in columns)


def missing(kind: RowKind, columns: Collection[str]) -> list[str]:
    """Describe the required columns that a table of this kind lacks."""
    groups = _REQUIRED.get(kind, [])
    needs = [" or ".join(group) for group in groups if set(group).isdisjoint(columns)]
    if kind in get_args(CatalogueKind) and not names_a_song(columns):
        needs.append("song_id (or spotify_id, isrc or mbid, or both artist and title)")
    return needs


def suffice(kind: RowKind, columns: Collection[str]) -> bool:
    """Check whether a table with these columns, which nobody named, holds rows of this kind.

    Any list of songs has the columns that plays require, so these must have one more.
    """
    return not missing(kind, columns) and (kind != "plays" or not _OF_A_PLAY.isdisjoint(columns))


def plain(header: str) -> str:
    """Reduce a header to its letters and digits. Keep it whole if it has none, as with "#"."""
    return re.sub(r"[\W_]", "", normalise(header)) or header.strip()
