"""Describe the files of a folder that were not read."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from warehouse.errors import BadInputError
from warehouse.files.inputs import suffix_of
from warehouse.importers.formats import foreign
from warehouse.text import MAX_LISTED, listed


def name_files(files: Sequence[Path]) -> str:
    """List the files with the rarer suffixes first, so that a playlist is not lost among songs.

    If one of those that are listed has a well-known format, add how to export one that is read.
    """
    counts = Counter(map(suffix_of, files))
    files = sorted(files, key=lambda path: (counts[suffix_of(path)], path))
    names = f"{listed([path.name for path in files])}."
    for path in files[:MAX_LISTED]:
        with suppress(BadInputError):  # A file that is not imported need not be readable.
            if suffix_of(path) in foreign.SUFFIXES and (advice := foreign.explain(path)):
                return f"{names} {advice}"
    return names
