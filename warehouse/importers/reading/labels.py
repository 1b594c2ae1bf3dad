"""Extract a song's names and ids from labels and links, for playlists that lack such fields."""

import re
from collections.abc import Iterator
from pathlib import PureWindowsPath
from urllib.parse import unquote

from warehouse.importers.reading.amending import Occurrences
from warehouse.importers.reading.records import Cells
from warehouse.links import without_credentials
from warehouse.songs.names import normalise, real_name
from warehouse.text import counted

_DASH = re.compile(r"[ \xa0][-–—][ \xa0]")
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
_WEB_LINK = re.compile(r"(?:https?|rtsp|rtmp|mms|plugin)://|(?:www\.)?youtu[\w.]{3,6}/", re.I)
_MEDIA_FILE = re.compile(
    r"\.(?:mp[234c]|m4[abpv]|aac|flac|og[agv]|opus|wav|wma|wv|aiff?|ape|ds[fd]|mk[av]|webm)$", re.I
)
# No name starts like this: a scheme, a drive, a share, a home or relative folder, or two folders.
_LOCATION = re.compile(
    r"[a-z][\w+.-]+://\S|file:/|[a-z]:(?:\\.*[\\.]|/.*[/.])|\\\\\w|(?:~|\.\.?)[/\\]\w"
    r"|(?:[/\\]\w(?:(?! - )[^/\\])*){2}[/\\]",
    re.IGNORECASE,
)
# Services add these to a title after a dash. "Live Forever" is a title, so all must match.
_VERSION = re.compile(
    r"(?:\d{4} )?(?:digital(?:ly)? )?re-?master(?:ed)?(?: \d{4})?(?: version)?"
    r"|live(?: (?:at|in|from|on) .*|,? \d{4}| ?[/;] .*)?"
    r"|(?:[^()\[\]]* )?(?:remix|mix|edit|version)"
    r"|acoustic|unplugged|instrumental|demo|mono|stereo|reprise|bonus track"
    r"|(?:part|pt\.?) [\divx]+",
    re.IGNORECASE,
)


def label_parts(label: str) -> list[str]:
    """Split a label at each dash that has a space on both sides."""
    return _DASH.split(label)


def is_version(part: str) -> bool:
    """Check whether the text after a dash describes a version, as "2011 Remaster" does."""
    return bool(_VERSION.fullmatch(part.strip()))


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


def is_web_link(location: str) -> bool:
    """Check whether the location is on the web, where folders and names need not mean anything."""
    return bool(_WEB_LINK.match(location))


def is_location(label: str, location: str = "") -> bool:
    """Check whether a label or a title is a path or a link. `location` is the song's, if known.

    A slash alone shows nothing, because names have them too.

    >>> is_location("/home/ann/Music/Ferry"), is_location("AC/DC - Love/Hate")
    (True, False)
    """
    if _LOCATION.match(label) or is_web_link(label) or identify(label):
        return True
    if not _MEDIA_FILE.search(label):
        return label == location and label.startswith(("/", "\\"))
    path = as_path(label)
    if len(path.parts) > 2 or path.anchor or "\\" in label:
        return True
    if location:
        return as_path(location).parts[-len(path.parts) :] == path.parts
    return len(path.parts) > 1


def title_as_location(cells: Cells) -> dict[str, str]:
    """Return the cells to change if a song's title is a path or a link, as for an untagged file.

    Titles are shared with everybody, so the folders must not become part of one.
    """
    title, location = (cells.get(column) or "" for column in ("title", "location"))
    if not is_location(title := title.strip(), location):
        return {}
    title = without_credentials(title)
    ids, label = identify(title), location_label(title)
    names = split_label(label)
    if artist := real_name(cells.get("artist")):
        is_theirs = normalise(names.get("artist") or "") == normalise(artist)
        names = {"title": names["title"] if is_theirs else label}
    place = ids or {"location": location or title, "link_name": link_name(title)}
    return {column: cell or "" for column, cell in {**names, **place}.items()}


def location_label(location: str) -> str:
    """Return the label in a song's path or link, or "" for a link to a page or a stream."""
    if identify(location):
        return ""
    if not is_web_link(location):
        return file_label(location)
    address = location.partition("?")[0]
    label = file_label(address)
    return label if _MEDIA_FILE.search(address) or _DASH.search(label) else ""


def link_name(location: str) -> str:
    """Return the end of a link to the web, which tells apart songs that lack an id and names."""
    return file_label(location) if is_web_link(location) and not identify(location) else ""


def nameless_notes(file_name: str, links: Occurrences) -> Iterator[str]:
    """Yield a note about the entries that have nothing but a link, if there are any."""
    if links.count:
        yield (
            f"Found no artist or title for {counted(links.count, 'song')} in {file_name}, only a "
            f"link such as {links.example}."
        )


def identify(link: str) -> Cells:
    """Return the Spotify id, ISRC or MBID in a link, if any. Mark a podcast episode as skipped."""
    if _EPISODE.match(link):
        return {"skip": "podcast episode"}
    found = {column: pattern.match(link) for column, pattern in _LINKS.items()}
    return {column: match[match.lastindex or 0] for column, match in found.items() if match}
