"""Write one list as a playlist that a player or a transfer service can open."""

from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

import orjson

from warehouse.exporters.entries import Entry
from warehouse.exporters.locations import as_line, as_uri


def write_m3u8(entries: Iterable[Entry], path: Path) -> None:
    """Write an M3U8 playlist.

    If a song has neither a file nor a Spotify id, its name is written in place of its location, so
    that it can be matched by name.
    """
    songs = list(entries)
    lines = ["#EXTM3U", f"#PLAYLIST:{_title(songs[0])}"]
    for song in songs:
        name = " - ".join(filter(None, [song.artist, song.title])) or song.song_key
        file = song.location and as_line(song.location)
        place = file or _spotify_url(song) or quote(name, safe=" ")
        lines.append(f"#EXTINF:{round(song.duration or -1)},{name}")
        lines += [f"#EXTALB:{song.album}"] if song.album else []
        lines.append(f"./{place}" if place.startswith("#") else place)
    # A line break in a name would start an entry of its own.
    path.write_text("".join(f"{' '.join(line.splitlines())}\n" for line in lines), encoding="utf-8")


def write_jspf(entries: Iterable[Entry], path: Path) -> None:
    songs = list(entries)
    playlist = {"title": _title(songs[0]), "creator": "Segue", "track": [*map(_track, songs)]}
    path.write_bytes(orjson.dumps({"playlist": playlist}, option=orjson.OPT_INDENT_2))


def _track(song: Entry) -> dict[str, object]:
    identifiers = [
        song.mbid and f"https://musicbrainz.org/recording/{song.mbid}",
        song.spotify_id and f"spotify:track:{song.spotify_id}",
        song.isrc and f"isrc:{song.isrc}",
    ]
    locations = [song.location and as_uri(song.location), _spotify_url(song)]
    track = {
        "title": song.title or song.song_key,
        "creator": song.artist,
        "album": song.album,
        "duration": song.duration and round(1000 * song.duration),
        "identifier": [*filter(None, identifiers)],
        "location": [*filter(None, locations)],
    }
    return {field: value for field, value in track.items() if value}


def _title(entry: Entry) -> str:
    """Return the exported playlist's title.

    It differs from the original's name, so that a player or an import does not overwrite the
    original.
    """
    return f"Songs for {entry.playlist_name or entry.playlist_key}"


def _spotify_url(song: Entry) -> str | None:
    return song.spotify_id and f"https://open.spotify.com/track/{song.spotify_id}"
