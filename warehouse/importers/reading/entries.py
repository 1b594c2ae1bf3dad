"""Work out the names of the songs in a player's playlist, which lists files and links.

A song's names come from its label, which is "Artist - Title" or a title alone. Without a label, the
file's name is used as one. If the label names no artist, a tag or the file's folders may.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from warehouse.files.inputs import unpacked
from warehouse.importers.reading import labels
from warehouse.importers.reading.amending import Occurrences, with_notes
from warehouse.importers.reading.folders import folder_artist, names_an_artist
from warehouse.importers.reading.records import Cells, as_rows
from warehouse.importers.stream import Stream
from warehouse.links import without_credentials
from warehouse.songs.names import normalise
from warehouse.text import counted
from warehouse.wording import option

_COLUMNS = [
    *("playlist_name", "spotify_id", "isrc", "mbid", "artist", "title"),
    *("album", "duration", "genres", "location", "link_name", "skip"),
]
_SAMPLE_ENTRIES = 1_000
_TRACK_NUMBER = re.compile(r"(?:\d-)?([0-3]\d)[ .]+(?=\S)")
# Every album has such a title, so with an artist it would merge different songs.
_NO_TITLE = re.compile(r"(?:(?:audio ?)?track ?)?\d\d?", re.IGNORECASE)


@dataclass
class PlayerEntry:
    """What a playlist file says about one song."""

    playlist: str
    line: int = 0
    location: str = ""
    label: str = ""
    artist: str = ""  # A tag gives it, and it may be the album's artist.
    album: str = ""
    genre: str = ""
    seconds: str = ""
    fault: str | None = None

    @property
    def raw_label(self) -> str:
        """The label or else the end of the location, even if that is a link that names no song."""
        if self.label or labels.identify(self.location):
            return self.label
        return labels.file_label(self.location)

    @property
    def song_label(self) -> str:
        """The text that names the song. It is empty if the entry has only a link to a page."""
        return self.label or labels.location_label(self.location)

    @property
    def file(self) -> str:
        """The location, unless it is a service's id or a label that stands in for a file."""
        if labels.identify(self.location):
            return ""
        is_label = unquote(self.location).removeprefix("./") == self.raw_label
        return "" if is_label and not labels.is_web_link(self.location) else self.location

    @property
    def folder(self) -> str:
        return self.location[: max(self.location.rfind("/"), self.location.rfind("\\"), 0)]


def entry_stream(
    path: Path, entries: Callable[[], Iterator[PlayerEntry]], title_first: bool | None
) -> Stream:
    """Return the stream of a file's entries. `entries` is called twice, and starts afresh."""
    namer = _Namer(path, list(islice(map(_safe, entries()), _SAMPLE_ENTRIES)), title_first)
    rows = as_rows(_COLUMNS, ((entry.line, namer.cells(entry)) for entry in map(_safe, entries())))
    stream = Stream(
        "playlists", path, unpacked(path).stem, _COLUMNS, rows, has_whole_playlists=True
    )
    return with_notes(stream, namer.notes)


def label_as_location(entry: PlayerEntry) -> PlayerEntry:
    """Read a label that is a path or a link as a location, so that no folder becomes a name."""
    artist = labels.label_parts(entry.label)[0]
    title = entry.label[len(f"{artist} - ") :]
    is_whole_path = labels.as_path(title).anchor or title.startswith("file:")
    if is_whole_path and labels.is_location(title) and not labels.is_location(artist):
        entry = replace(entry, label=title, artist=entry.artist or artist)  # "Artist - PATH"
    elif not labels.is_location(entry.label, entry.location):
        return entry
    entry = _safe(entry)
    if (
        not entry.location
        or labels.as_path(entry.location).name == labels.as_path(entry.label).name
    ):
        return replace(entry, location=entry.location or entry.label, label="")
    return replace(entry, label=labels.location_label(entry.label))


def _safe(entry: PlayerEntry) -> PlayerEntry:
    """Remove credentials before names are cut from a link, as a part no longer looks like one."""
    location, label = map(without_credentials, (entry.location, entry.label))
    is_safe = (location, label) == (entry.location, entry.label)
    return entry if is_safe else replace(entry, location=location, label=label)


class _Namer:
    """Names the songs of one file, following the habits that its first entries show."""

    def __init__(self, path: Path, sample: Sequence[PlayerEntry], title_first: bool | None) -> None:
        self._path = path
        self._splits_every_dash = title_first is not None
        if title_first is None:
            title_first = _in_artist_folders(sample, True) > _in_artist_folders(sample, False)
        self._title_first = title_first
        files = [entry for entry in sample if not entry.label]
        # A folder's count is positive if most of its files are named by a title alone.
        self._bare_titles = Counter[str]()
        for entry in files:
            is_bare = len(labels.label_parts(entry.raw_label)) == 1
            self._bare_titles[entry.folder] += 1 if is_bare else -1
        names = (labels.as_path(entry.location).name for entry in files)
        numbers = [found[1] for found in map(_TRACK_NUMBER.match, names) if found]
        self._numbers_files = 2 * len(numbers) > len(files) and min(numbers) < "10"
        self._first_split: Cells | None = None
        self._from_folders, self._nameless = Occurrences(), Occurrences()

    def cells(self, entry: PlayerEntry) -> Cells:
        ids, names = labels.identify(entry.location), self._names(entry)
        if entry.location and not ids and not names["title"]:
            self._nameless.add(entry.location)
        return {
            "fault": entry.fault,
            "playlist_name": entry.playlist,
            "album": entry.album,
            "duration": entry.seconds,
            "genres": entry.genre,
            "location": entry.file,
            "link_name": "" if entry.label else labels.link_name(entry.location),
            **names,
            **ids,
        }

    def notes(self) -> Iterator[str]:
        name = self._path.name
        if song := self._first_split:
            order = "Title - Artist" if self._title_first else "Artist - Title"
            yield (
                f'Read {name} as "{order}": {song["title"]!r} is by {song["artist"]!r}. '
                "If that is the wrong way round, use "
                f"{option('title_first', not self._title_first)}."
            )
        if self._from_folders.count:
            yield (
                f"Took the artist of {counted(self._from_folders.count, 'song')} in {name} from "
                f"an Artist/Album/ folder, such as {self._from_folders.example}."
            )
        yield from labels.nameless_notes(name, self._nameless)

    def _names(self, entry: PlayerEntry) -> Cells:
        label = entry.song_label
        if label and not _NO_TITLE.fullmatch(label):
            is_tagged = names_an_artist(entry.artist)
            artist = entry.artist if is_tagged else folder_artist(entry.file)
            if artist and self._is_title(entry, artist):
                if not is_tagged:
                    self._from_folders.add(artist)
                return {"artist": artist, "title": self._title(entry)}
        names = labels.split_label(label, title_first=self._title_first)
        if names.get("artist") and not self._first_split:
            self._first_split = names
        return names

    def _is_title(self, entry: PlayerEntry, artist: str) -> bool:
        """Check whether the whole label is the title of a song by this artist."""
        first, *rest = labels.label_parts(entry.song_label)
        if not rest:
            return True
        ends = (normalise(first), normalise(rest[-1]))
        if self._splits_every_dash or any(normalise(artist) in end for end in ends):
            return False
        is_among_titles = not entry.label and self._bare_titles[entry.folder] > 0
        return is_among_titles or all(map(labels.is_version, rest))

    def _title(self, entry: PlayerEntry) -> str:
        """Drop the 12 of "12 Pier.mp3" if the other files' names show it to be a track number."""
        label = entry.song_label
        if self._numbers_files and not entry.label:
            is_uncut = labels.as_path(entry.location).name.startswith(label)
            if is_uncut and (number := _TRACK_NUMBER.match(label)):
                return label[number.end() :]
        return label


class FileNamer:
    """Names the audio files of one folder from their paths, as if a playlist listed them all."""

    def __init__(self, paths: Sequence[str], title_first: bool | None) -> None:
        sample = [PlayerEntry("", location=path) for path in paths[:_SAMPLE_ENTRIES]]
        self._namer = _Namer(Path(), sample, title_first)

    def names(self, path: str, artist: str, title: str) -> tuple[str, str]:
        """Return the artist and the title. Those that are given, as from tags, come first."""
        cells = self._namer.cells(PlayerEntry("", location=path, artist=artist))
        if title:
            return cells.get("artist") or folder_artist(path) or "", title
        found = cells.get("title") or ""
        is_nameless = _NO_TITLE.fullmatch(found)
        return "" if is_nameless else artist or cells.get("artist") or "", found


def _in_artist_folders(entries: Sequence[PlayerEntry], title_first: bool) -> int:
    """Count the songs whose artist, read in this order, matches their Artist/Album/ folder.

    Apple Music stores files in that layout.
    """
    return sum(
        normalise(artist) == normalise(labels.as_path(entry.location).parent.parent.name)
        for entry in entries
        if (artist := labels.split_label(entry.raw_label, title_first=title_first).get("artist"))
    )
