"""Read Exportify's CSV, which holds one playlist that is named after the file."""

import re
from collections.abc import Iterator
from pathlib import Path

from warehouse.importers.formats import delimited
from warehouse.importers.options import ImportOptions
from warehouse.importers.parsing.headers import signature
from warehouse.importers.parsing.rewriting import Cells, rewritten
from warehouse.importers.stream import Kind, Stream

SIGNATURE = "|".join(
    [signature("Track Name", "Artist Name(s)"), signature("Track Name", "Artist Name", "Added By")]
)
_DIALECT = delimited.Dialect(
    headers={
        "artist": ["Artist Name(s)"],
        "artist_ids": ["Artist URI(s)", "Artist IDs"],
        "genres": ["Genres", "Artist Genres"],
    }
)
# "Earth, Wind & Fire" and "40,000 Lanterns" are one artist each.
_TIGHT_COMMA = re.compile(r"(?<![\d\\]),(?!\s)|(?<=\d),(?![\s\d])")
_UNESCAPED_COMMA = re.compile(r"(?<!\\),\s")


def read(path: Path, kind: Kind, options: ImportOptions) -> Iterator[Stream]:
    for stream in delimited.read(path, kind, options, _DIALECT):
        yield rewritten(stream, _song, adds=["credit", "skip"])


def _song(cells: Cells) -> Cells:
    if cells.get("spotify_id", "").startswith("spotify:episode:"):
        return {"skip": "podcast episode"}
    artists = _artists(cells.get("artist", ""), count=cells.get("artist_ids", "").count(",") + 1)
    genres = cells.get("genres", "").replace(",", "|")
    return cells | {"artist": artists[0], "credit": ", ".join(artists), "genres": genres}


def _artists(credit: str, count: int) -> list[str]:
    """Split a credit into artists.

    A comma followed by a space separates artists only if the row has more artist ids than the other
    commas account for.
    """
    names = _TIGHT_COMMA.split(credit)
    if len(names) < count:
        names = _UNESCAPED_COMMA.split(credit)
    return [name.replace("\\,", ",") for name in names]
