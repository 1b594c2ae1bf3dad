"""Find a song's artist in its path, if the file is stored as Artist/Album/Song."""

import re

from warehouse.importers.reading.labels import as_path, is_version, is_web_link, label_parts
from warehouse.songs.names import normalise

# These folders hold a whole collection, so their subfolders are often artists.
_COLLECTIONS = {
    "music", "my music", "musik", "musique", "música", "musica", "muziek", "музыка", "itunes",
    "itunes music", "itunes media", "media.localized", "apple music", "music library", "library",
    "artists", "albums", "audio", "songs", "tracks", "mp3", "mp3s", "flac", "lossless",
}  # fmt: skip
# The subfolders of these are people or disks.
_HOMES = {"home", "users", "documents and settings", "volumes", "mnt", "media", "storage"}
_PLACES = _COLLECTIONS | _HOMES | {
    "download", "downloads", "desktop", "documents", "my documents", "public", "shared", "share",
    "sdcard", "emulated", "data", "files", "tmp", "temp", "var", "srv", "nas", "backup", "dropbox",
    "onedrive", "google drive", "playlist", "playlists", "podcasts", "audiobooks", "videos",
    "incoming", "unsorted", "new folder", "stuff",
}  # fmt: skip
# These may be the name of an album's folder, but not of an artist's.
_GROUPINGS = {
    "various", "various artists", "va", "v.a.", "compilations", "unknown", "unknown artist",
    "soundtrack", "soundtracks", "ost", "singles", "mixes", "misc", "other", "new", "old",
    "favorites", "favourites", "party", "christmas", "oldies", "alternative", "ambient", "blues",
    "classical", "country", "dance", "disco", "electronic", "folk", "funk", "hip hop", "hip-hop",
    "house", "indie", "jazz", "latin", "metal", "pop", "punk", "r&b", "rap", "reggae", "rock",
    "soul", "techno", "trance", "world",
}  # fmt: skip
# This matches a single character, "..", a year, a date, a decade, or a name such as "volume1".
_NO_NAME = re.compile(r".?|\.+|(?:19|20)\d\d(?:-\d\d){0,2}|\d{1,3}0'?s|(?:volume|dis[ck]|usb)\d+")
_DISC = re.compile(r"(?:cd|dis[ck]) ?\d+", re.IGNORECASE)
_NUMBERED = re.compile(r"(?:\d-)?\d\d?[ ._-]")


def names_an_artist(name: str) -> bool:
    """Check that the name is not "Various Artists" or another stand-in for an artist."""
    return normalise(name) not in {"", "various", "various artists", "va", "v.a.", "unknown artist"}


def folder_artist(location: str) -> str | None:
    """Return the name of the artist's folder, or None if the path does not look like Artist/Album/.

    >>> folder_artist("Music/Mara/Tides/CD 1/01 Help.mp3"), folder_artist("Music/Downloads/a.mp3")
    ('Mara', None)
    """
    if is_web_link(location):
        return None
    path = as_path(re.sub(r"^\w+://[^/]*", "file://", location))
    folders = [part for part in path.parent.parts if part not in (path.anchor, "file:", "..")]
    if folders and _DISC.fullmatch(folders[-1]):
        folders.pop()
    if len(folders) < 2:
        return None
    *above, artist, album = map(normalise, folders)
    if artist in _PLACES or artist in _GROUPINGS or _NO_NAME.fullmatch(artist) or album in _PLACES:
        return None
    if (above and above[-1] in _HOMES) or _names_another_artist(album, artist):
        return None
    is_at_the_top = above[-1] in _COLLECTIONS if above else not path.anchor
    return folders[-2] if is_at_the_top or _NUMBERED.match(path.name) else None


def _names_another_artist(album: str, artist: str) -> bool:
    """Check for a folder named "Artist - Album", whose parent is then no artist's folder."""
    first, *rest = label_parts(album)
    is_year = first.strip("()[]").isdecimal()
    return not (first == artist or is_year or all(map(is_version, rest)))
