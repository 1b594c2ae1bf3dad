"""Write one list as a playlist that a player or a transfer service can open.

Each writer gets the folder in which the file will lie, or None if that is not known.
"""

import logging
import re
from pathlib import Path
from urllib.parse import quote

import orjson

from warehouse.exporters.locations import as_line, as_uri, local_path
from warehouse.exporters.songs import Song, SongList
from warehouse.text import listed

log = logging.getLogger(__name__)

_LISTENBRAINZ = "https://musicbrainz.org/doc/jspf#playlist"
# A player would take such a relative path for a comment or a URL, or trim it.
_MISREAD_PATH = re.compile(r"[#\s~]|[^/]*:")


def as_m3u8(content: SongList, folder: Path | None) -> bytes:
    """Return an M3U8 playlist.

    If a song has neither a file nor a Spotify id, its name is written in place of its location, so
    that it can be matched by name.
    """
    lines = ["#EXTM3U", f"#PLAYLIST:{content.title}"]
    for song in content.songs:
        if path := local_path(song.location, folder):
            place = f"./{path}" if _MISREAD_PATH.match(path) else path
        else:
            file = song.location and as_line(song.location)
            place = file or _spotify_url(song) or quote(song.name, safe=" ")
        lines.append(f"#EXTINF:{round(song.duration or -1)},{song.name}")
        lines += [f"#EXTALB:{song.album}"] if song.album else []
        lines.append(f"./{place}" if place.startswith("#") else place)
    lines += [f"#{content.mark}"] if content.mark else []
    # A line break in a name would start an entry of its own.
    return "".join(f"{' '.join(line.splitlines())}\n" for line in lines).encode()


def as_jspf(content: SongList, folder: Path | None) -> bytes:
    return _jspf(content, track=[_track(song, folder) for song in content.songs])


def as_listenbrainz(content: SongList, folder: Path | None) -> bytes:
    """Return a private playlist in ListenBrainz's JSPF, or nothing if it would take no song.

    It refuses a track without a MusicBrainz id. The file is for uploading, so it has no locations.
    """
    if left_out := [song.name for song in content.songs if not song.mbid]:
        log.warning(
            "Left %d of %d songs out of %r, because ListenBrainz needs a MusicBrainz id: %s.",
            *(len(left_out), len(content.songs), content.title, listed(left_out, len(left_out))),
        )
    known = (song._replace(location=None, spotify_id=None, isrc=None) for song in content.songs)
    if not (tracks := [_track(song, None) for song in known if song.mbid]):
        return b""
    return _jspf(content, extension={_LISTENBRAINZ: {"public": False}}, track=tracks)


def _jspf(content: SongList, **fields: object) -> bytes:
    playlist = {"title": content.title, "creator": "Segue", **fields}
    if content.mark:
        playlist["meta"] = [{"urn:segue:mark": content.mark}]
    return orjson.dumps({"playlist": playlist}, option=orjson.OPT_INDENT_2)


def _track(song: Song, folder: Path | None) -> dict[str, object]:
    identifiers = [
        song.mbid and f"https://musicbrainz.org/recording/{song.mbid}",
        song.spotify_id and f"spotify:track:{song.spotify_id}",
        song.isrc and f"isrc:{song.isrc}",
    ]
    if path := local_path(song.location, folder):
        file: str | None = Path(path).as_uri() if Path(path).is_absolute() else quote(path)
    else:
        file = song.location and as_uri(song.location)
    track = {
        "title": song.title or song.song_key,
        "creator": song.artist,
        "album": song.album,
        "duration": song.duration and round(1000 * song.duration),
        "identifier": [*filter(None, identifiers)],
        "location": [*filter(None, [file, _spotify_url(song)])],
    }
    return {field: value for field, value in track.items() if value}


def _spotify_url(song: Song) -> str | None:
    return song.spotify_id and f"https://open.spotify.com/track/{song.spotify_id}"
