"""Read a JSON array as a table. Each object is a row, and the objects' keys are the headers."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from warehouse.files.inputs import opening
from warehouse.importers.formats.json_lines import Objects, as_object, object_stream
from warehouse.importers.options import ImportOptions
from warehouse.importers.reading import headers
from warehouse.importers.reading.documents import records
from warehouse.importers.stream import RowKind, Stream

SIGNATURE = r"\A\s*\[\s*(?=\{)"
# A listening history also has an artist and a title in each object, but it is no playlist.
_HISTORY_KEYS = {"msplayed", "listenedat", "playedat"}
_HISTORY_FILE = re.compile(r"streaming_?history|endsong", re.IGNORECASE)


def is_flat_array(path: Path, kind: RowKind, options: ImportOptions) -> bool:
    """Check whether the file is an array of objects, other than a listening history."""
    has_plays = not _HISTORY_KEYS.isdisjoint(map(headers.plain, _first_object(path)))
    return kind != "playlists" or not (has_plays or _HISTORY_FILE.match(path.name))


def has_columns(path: Path, kind: RowKind, options: ImportOptions) -> bool:
    """Check whether the array's first object has the columns that a row of this kind needs."""
    keys = [
        "artist" if headers.plain(key) == "artists" and isinstance(value, list) else key
        for key, value in _first_object(path).items()
        if not isinstance(value, dict)
    ]
    return headers.suffice(kind, headers.recognise(headers.vocabulary(kind, options.columns), keys))


def read(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    def objects() -> Objects:
        return enumerate(map(as_object, records(path, options.encoding, "item", kind)), start=1)

    yield object_stream(path, kind, options, objects, unit="entry")


def _first_object(path: Path) -> dict[str, Any]:
    """Return nothing if the object is broken or very large, and leave the cause to the reader."""
    text = opening(path)
    with suppress(ValueError, RecursionError):
        if start := re.match(SIGNATURE, text):
            return dict(json.JSONDecoder().raw_decode(text, start.end())[0])
    return {}
