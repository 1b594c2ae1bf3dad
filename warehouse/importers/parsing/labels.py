"""Extract a song's names and ids from labels and links, for playlists that lack such fields."""

import re
from pathlib import PureWindowsPath
from urllib.parse import unquote

from warehouse.importers.parsing.records import Cells

_DASH = re.compile(r" [-–—] ")
# A track number has a leading zero, or at most two digits followed by punctuation. This keeps
# artist names such as 50 Cent and 311 intact.
_TRACK_NUMBER = re.compile(r"^(?:\d-)?(?:\d\d?(?:\. | - )|0\d )")
_SPOTIFY = r"(?:spotify:|https?://open\.spotify\.com/(?:[\w-]+/)?)"
_LINKS = {
    "spotify_id": re.compile(_SPOTIFY + r"track[:/](\w+)"),
    "isrc": re.compile(r"(?:urn:)?isrc:([\w-]+)|https?://musicbrainz\.org/isrc/(\w+)", re.I),
    "mbid": re.compile(r"https?://(?:\w+\.)?musicbrainz\.org/recording/([\w-]+)"),
}
_EPISODE = re.compile(_SPOTIFY + "episode[:/]")


def split_label(label: str, *, title_first: bool = False) -> Cells:
    """Split "Artist - Title", or the reverse, into names. Any further dash is part of the title."""
    parts = _DASH.split(label)
    if len(parts) == 1:
        return {"title": label}
    if title_first:
        return {"artist": parts[-1], "title": label[: -len(f" - {parts[-1]}")]}
    return {"artist": parts[0], "title": label[len(f"{parts[0]} - ") :]}


def as_path(location: str) -> PureWindowsPath:
    """Parse a location as a Windows path, because that accepts both kinds of slash."""
    return PureWindowsPath(unquote(location) if "://" in location else location)


def file_label(location: str) -> str:
    """Return the file's name without its track number and extension."""
    name = re.sub(r"\.[^\W\d_]\w{1,3}$", "", as_path(location).name)
    return _TRACK_NUMBER.sub("", name)


def identify(link: str) -> Cells:
    """Return the Spotify id, ISRC or MBID in a link, if any. Mark a podcast episode as skipped."""
    if _EPISODE.match(link):
        return {"skip": "podcast episode"}
    found = {column: pattern.match(link) for column, pattern in _LINKS.items()}
    return {column: match[match.lastindex or 0] for column, match in found.items() if match}
