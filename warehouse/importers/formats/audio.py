"""Read the tags of audio files, through tinytag."""

import re
from collections.abc import Iterator

from tinytag import TinyTag, TinyTagException

from warehouse.importers.reading.cells import ARTIST_COLUMNS, artist_cells
from warehouse.importers.reading.folders import names_an_artist
from warehouse.importers.reading.labels import is_location
from warehouse.importers.stream import ARTIST_SEPARATOR, COLUMNS, MAX_TEXT_LENGTH
from warehouse.songs.names import MAX_KEY_LENGTH, real_name

SUFFIXES = (".mp3", ".flac", ".m4a", ".ogg", ".oga", ".opus", ".wav")
TAG_COLUMNS = [
    *ARTIST_COLUMNS,
    *("other_credits", "title", "album", "released", "genres", "duration_ms", "mbid", "isrc"),
]

# MusicBrainz Picard calls the recording's id a track id. In ID3 it is the frame UFID.
_RECORDING_IDS = ("musicbrainz_trackid", "musicbrainz track id", "ufid")
_MUSICBRAINZ = "http://musicbrainz.org\0"
_ORIGINAL_DATES = ("originaldate", "tdor", "originalyear", "tory")
# Players and servers join several artists in these ways when they report a play.
_JOINERS = (", ", "; ", " • ", " / ", "/")
_RIPPERS_TITLE = re.compile(r"(?:audio ?)?track ?\d\d?", re.IGNORECASE)
_MP3_START = re.compile(rb"\0*(?:ID3|RIFF|\xff[\xe0-\xff])")


class DamagedFileError(Exception):
    """A file cannot be read as audio. The message says why."""


def read_tags(path: str, encoding: str | None = None) -> dict[str, str]:
    """Return the cells of `TAG_COLUMNS`. A tag that the file lacks is empty.

    `encoding` is that of old ID3 tags, which the standard takes to be Latin-1.
    """
    tag = _parse(path, encoding)
    title = next(_values(tag, "title"), "")
    is_title = real_name(title) and not (_RIPPERS_TITLE.fullmatch(title) or is_location(title))
    genres = (genre.strip() for value in _values(tag, "genre") for genre in value.split(";"))
    cells = {
        **_artists(tag),
        "title": title if is_title else "",
        "album": next(_values(tag, "album"), ""),
        "released": _released(tag),
        "genres": "|".join(genre for genre in genres if 0 < len(genre) <= MAX_KEY_LENGTH),
        "duration_ms": str(round(1000 * (tag.duration or 0))),
        "mbid": _recording_id(tag),
        "isrc": re.split("[/;]", next(_values(tag, "isrc"), ""))[0],
    }
    for column, cell in cells.items():
        if len(cell) > COLUMNS[column]:
            raise DamagedFileError(f"its {column} is longer than {COLUMNS[column]:,} characters")
    return cells


def _parse(path: str, encoding: str | None) -> TinyTag:
    with open(path, "rb") as file:  # noqa: PTH123 (A Path for each file would slow a scan.)
        # Any bytes hold something that looks like a frame of MP3, if one searches long enough.
        if path.lower().endswith(".mp3") and not _MP3_START.match(file.read(4096)):
            raise DamagedFileError("it holds no audio")
        file.seek(0)
        try:
            tag = TinyTag.get(path, file, encoding=encoding)
        except TinyTagException as error:
            if isinstance(cause := error.__cause__, OSError):
                raise cause from None
            raise DamagedFileError("its header or its tags are damaged") from None
    if not (tag.samplerate or tag.duration):
        raise DamagedFileError("it holds no audio")
    return tag


def _values(tag: TinyTag, *fields: str) -> Iterator[str]:
    """Yield all values of these fields. ID3 separates them by NULs, each with a byte-order mark."""
    for field in fields:
        for text in filter(None, [getattr(tag, field, None), *tag.other.get(field, ())]):
            yield from filter(None, (part.strip("\ufeff").strip() for part in text.split("\0")))


def _artists(tag: TinyTag) -> dict[str, str]:
    """Tell the credit from its artists, as tinytag gives the tags ARTIST and ARTISTS together."""
    names = [*dict.fromkeys(filter(real_name, _values(tag, "artist")))]
    names = names or [*filter(names_an_artist, _values(tag, "albumartist"))][:1]
    if len(names) == 2 and all(part in names[0] for part in names[1].split("/")):
        names[1:] = names[1].split("/")  # ID3v2.3 has no lists, so ARTISTS is joined by slashes.
        if len(names) == 2:
            del names[1]
    credit = max(names, key=len, default="")
    artists = [name for name in names if name != credit]
    if len(artists) == 1 or not all(name in credit for name in artists):
        credit, artists = "", names
    artists = [part for name in artists or [credit] for part in name.split(";") if part.strip()]
    if len(artists) < 2:
        return {"artist": credit}
    cells = artist_cells(artists)
    joined = (joiner.join(map(str.strip, artists)) for joiner in _JOINERS)
    others = ARTIST_SEPARATOR.join([credit] if credit else joined)
    return cells | {
        "credit": credit or cells["credit"],
        "other_credits": others if len(others) <= MAX_TEXT_LENGTH else "",
    }


def _released(tag: TinyTag) -> str:
    """Prefer an earlier original date, so that a reissue does not count as a new release."""
    date = next(_values(tag, "year"), "")
    if len(date) == 4 and len(day := next(_values(tag, "tdat"), "")) == 4:  # ID3v2.3 has DDMM.
        date = f"{date}-{day[2:]}-{day[:2]}"
    original = next(_values(tag, *_ORIGINAL_DATES), "")
    return original if "1000" <= original[:4] < (date[:4] or "3000") else date


def _recording_id(tag: TinyTag) -> str:
    """Return MusicBrainz's id. The frame UFID may hold that of any other service."""
    *named, frame = (tag.other.get(field, []) for field in _RECORDING_IDS)
    ours = [text.removeprefix(_MUSICBRAINZ) for text in frame if text.startswith(_MUSICBRAINZ)]
    return next((text.partition("\0")[0] for texts in (*named, ours) for text in texts), "")
