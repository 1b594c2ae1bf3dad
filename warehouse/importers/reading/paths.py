"""Resolve the relative paths in a playlist or a table, which start from that file's folder."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from unicodedata import normalize
from urllib.parse import unquote

from warehouse.importers.reading.amending import Occurrences, with_notes
from warehouse.importers.stream import Row, Stream
from warehouse.text import counted

# This is a root, a home folder, a drive, a scheme, or a disk in Apple's form.
_NOT_RELATIVE = re.compile(r"[/\\~]|[^/\\:]*:(?! )")


def with_resolved_paths(stream: Stream) -> Stream:
    """Return a stream in which each relative location that leads to a file is an absolute path.

    Any other stays as it is, because it may start from a folder that only a player knows.
    """
    if "location" not in stream.columns:
        return stream
    place, unresolved = 2 + [*stream.columns].index("location"), Occurrences()
    find = lru_cache(2**16)(partial(_find, str(stream.path.parent.resolve())))

    def rows() -> Iterator[Row]:
        for row in stream.rows:
            location = str(row[place] or "").strip()
            if not location or _NOT_RELATIVE.match(location):
                yield row
            elif found := find(location):
                yield [*row[:place], found, *row[place + 1 :]]
            else:
                unresolved.add(location)
                yield row

    def notes() -> Iterator[str]:
        if unresolved.count:
            yield (
                f"Found no file for {counted(unresolved.count, 'relative path')} in "
                f"{stream.path.name}, such as {unresolved.example}. Such a path is kept as it is."
            )

    return with_notes(replace(stream, rows=rows()), notes)


def _find(folder: str, location: str) -> str | None:
    """Try the path as it is written, then as Windows writes one, and then as a URI.

    macOS stores accents apart from their letters, so both Unicode forms are tried as well.
    """
    written = [location, location.replace("\\", "/"), unquote(location)]
    forms = (normalize(form, each) for each in written for form in ("NFC", "NFD"))
    for spelling in dict.fromkeys([*written, *forms]):
        path = os.path.normpath(f"{folder}/{spelling}")
        # Unlike Path.is_file, this does not raise for a name that is too long.
        if os.path.isfile(path) and path.encode(errors="replace").decode() == path:  # noqa: PTH113
            return path
    return None
