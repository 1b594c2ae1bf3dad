"""Turn a song's stored location into one that a player can open."""

import os
import re
from pathlib import Path, PurePosixPath, PureWindowsPath
from urllib.parse import quote, unquote, urlsplit

# Apple's text export writes a path as "Disk:Folder:File.mp3", in which "/" is part of a name.
_APPLE_PATH = re.compile(
    r"(?![A-Za-z]:|[a-z]+:track:|[^:]*/)[^:\\]+(?::[^:\\/][^:\\]*){2,}\.\w{2,4}"
)
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")
_URI_CHARACTERS = "/:@!$&'()*+,;=%"


def local_path(location: str | None, folder: Path | None) -> str | None:
    """Return the path by which a playlist in `folder` reaches a file of this machine, or None.

    It is relative if both lie under one top folder, so that it holds wherever that is mounted.
    """
    # Unlike Path.is_file, this does not raise for a folder that may not be read.
    if not (location and Path(location).is_absolute() and os.path.isfile(location)):  # noqa: PTH113
        return None
    if folder is None or folder.parts[:2] != Path(location).parts[:2]:
        return location
    return Path(os.path.relpath(location, folder)).as_posix()


def as_playable(location: str) -> str:
    """Return the location as it is, except that Apple's form becomes a path on macOS.

    >>> as_playable("Macintosh HD:Users:me:Music:AC/DC.mp3")
    '/Volumes/Macintosh HD/Users/me/Music/AC:DC.mp3'
    """
    if _APPLE_PATH.fullmatch(location):
        return "/Volumes/" + location.translate(str.maketrans(":/", "/:"))
    return location


def as_uri(location: str) -> str:
    """Return the location as a URI, percent-encoded once.

    A location that has escapes and no spaces came from a URI, and is encoded already.

    >>> as_uri("Amber Kite/100% Pier.mp3"), as_uri("Amber%20Kite/Pier.mp3")
    ('Amber%20Kite/100%25%20Pier.mp3', 'Amber%20Kite/Pier.mp3')
    """
    location = as_playable(location)
    if _is_encoded(location) and not urlsplit(location.partition("/")[0]).scheme:
        return ("file://" if location.startswith("/") else "") + quote(location, _URI_CHARACTERS)
    for path in (PureWindowsPath(location), PurePosixPath(location)):
        if path.is_absolute():
            return path.as_uri()
    return location if urlsplit(location.partition("/")[0]).scheme else quote(location)


def as_line(location: str) -> str:
    """Return the location as M3U takes it: a URL, or a path without escapes."""
    is_url = urlsplit(location.partition("/")[0]).scheme
    return unquote(location) if _is_encoded(location) and not is_url else as_playable(location)


def _is_encoded(location: str) -> bool:
    return bool(_ESCAPE.search(location)) and " " not in location and "\\" not in location
