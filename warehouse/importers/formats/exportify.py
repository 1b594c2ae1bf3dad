"""Read Exportify's CSV, which holds one playlist that is named after the file."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from warehouse.errors import BadInputError
from warehouse.importers.formats import delimited, exportify_artists
from warehouse.importers.formats.exportify_headers import ENGLISH, TRANSLATIONS
from warehouse.importers.options import ImportOptions
from warehouse.importers.reading.amending import Cells, Occurrences, rewritten, with_notes
from warehouse.importers.reading.cells import ARTIST_COLUMNS, unless_unknown
from warehouse.importers.reading.headers import plain, signature
from warehouse.importers.stream import RowKind, Stream
from warehouse.text import counted

_ENGLISH_SIGNATURE = "|".join(
    [signature("Track Name", "Artist Name(s)"), signature("Track Name", "Artist Name", "Added By")]
)
# The title and artist alone would also match other people's tables in that language.
_TRANSLATED_SIGNATURES = {
    language: {plain(headers[column]) for column in ("spotify_id", "title", "artist")}
    for language, headers in TRANSLATIONS.items()
}
_ADDED_COLUMNS = [*ARTIST_COLUMNS, "skip"]
_NO_VALUE = ("undefined", "null")  # JavaScript writes these where Spotify gave nothing.


def recognise(path: Path, kind: RowKind, options: ImportOptions) -> bool:
    """Check whether the file has Exportify's header, in any language."""
    is_english = re.search(_ENGLISH_SIGNATURE, delimited.opening(path, options))
    return bool(is_english or _language(path, options))


def read(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    translated = TRANSLATIONS.get(_language(path, options) or "", {})
    headers = ENGLISH | {
        column: [header, *ENGLISH.get(column, [])] for column, header in translated.items()
    }
    dialect = delimited.Dialect(headers, has_stray_quotes=True, has_whole_playlists=True)
    semicolons = False
    for stream in delimited.read(path, kind, options, dialect):
        if "artist_ids" not in stream.columns:
            semicolons = exportify_artists.joins_with_semicolons(stream)
    for stream in delimited.read(path, kind, options, dialect):
        doubtful = Occurrences()
        song = partial(_song, semicolons=semicolons, doubtful=doubtful)
        songs = rewritten(stream, song, adds=_ADDED_COLUMNS)
        yield with_notes(songs, partial(_notes, path, doubtful, semicolons=semicolons))


def _language(path: Path, options: ImportOptions) -> str | None:
    """Return the language of a translated header. It is not ASCII, so the text must be decoded."""
    with suppress(BadInputError):  # The reader reports a file that cannot be read.
        for line in delimited.top_lines(path, options):
            cells = set(map(plain, re.split("[,;\t|]", line, maxsplit=100)))
            for language, headers in _TRANSLATED_SIGNATURES.items():
                if headers <= cells:
                    return language
    return None


def _song(cells: Cells, *, semicolons: bool, doubtful: Occurrences) -> Cells:
    if cells.get("spotify_id", "").startswith("spotify:episode:"):
        return {"skip": "podcast episode"}
    for column in ("spotify_id", "track_id", "released", "duration_ms", "explicit"):
        if cells.get(column) in _NO_VALUE:
            cells[column] = ""
    credit, title, ids = (cells.get(column, "") for column in ("artist", "title", "artist_ids"))
    has_id = cells.get("spotify_id") or cells.get("track_id")
    if not has_id and title == "undefined" and credit in ("undefined", ""):
        return {"skip": "unavailable song"}
    if not ids and exportify_artists.TIGHT_COMMA.search(credit):
        doubtful.add(credit)
    cells |= exportify_artists.split_credit(credit, ids, semicolons=semicolons)
    cells |= {
        column: unless_unknown(cells.get(column, "")) for column in ("released", "duration_ms")
    }
    genres = cells.get("genres", "").replace(",", "|")
    return cells | {"genres": genres}


def _notes(path: Path, doubtful: Occurrences, *, semicolons: bool) -> Iterator[str]:
    if doubtful.count:
        meaning, age = ("part of a name", "newer") if semicolons else ("a separator", "older")
        yield (
            f"Took a comma for {meaning} in the artists of {counted(doubtful.count, 'row')} of "
            f"{path.name}, as in {doubtful.example}, because it looks like one of Exportify's "
            f"{age} files."
        )
