"""A reader per format. Each turns one file into `Stream`s and knows nothing of the database."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from warehouse.importers.files import find_files, unpacked
from warehouse.importers.formats import delimited
from warehouse.importers.options import ImportOptions
from warehouse.importers.stream import Kind, Stream

Reader = Callable[[Path, Kind, ImportOptions], Iterator[Stream]]

READERS: dict[str, Reader] = dict.fromkeys(delimited.SUFFIXES, delimited.read)


def read_files(kind: Kind, paths: Sequence[Path], options: ImportOptions) -> Iterator[Stream]:
    """The files' streams. Take each one's rows before the next, while its file is still open."""
    for path in find_files(paths, READERS):
        read = READERS.get(unpacked(path).suffix.lower(), delimited.read)
        yield from read(path, kind, options)
