"""A reader per format. Each turns one file into `Stream`s and knows nothing of the database."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, get_args

from warehouse.errors import BadInputError
from warehouse.importers.files import find_files, opening, unpacked
from warehouse.importers.formats import delimited
from warehouse.importers.options import ImportOptions
from warehouse.importers.stream import Kind, Stream
from warehouse.importers.summary import counted, listed

Reader = Callable[[Path, Kind, ImportOptions], Iterator[Stream]]


class Format(NamedTuple):
    read: Reader
    suffixes: Collection[str]
    signature: str = ""  # A pattern in the file's opening, where the suffix does not say enough.
    kinds: Collection[Kind] = ("playlists",)


# By the name that `--format` takes. A file has the first format that fits it.
FORMATS = {
    "csv": Format(delimited.read, delimited.SUFFIXES, kinds=get_args(Kind)),
}


def read_files(kind: Kind, paths: Sequence[Path], options: ImportOptions) -> Iterator[Stream]:
    """The files' streams. Take each one's rows before the next, while its file is still open."""
    formats = _candidates(kind, options.format)
    named = {path.resolve() for path in paths}
    files = find_files(paths, _suffixes(formats))
    passed_over = []
    for path in files:
        is_named = path.resolve() in named
        if format_ := formats[0] if is_named and options.format else _recognise(path, formats):
            yield from format_.read(path, kind, options)
        elif is_named:
            raise BadInputError(f"The format of {path} is not recognised. {_advice(kind)}")
        else:
            passed_over.append(path.name)
    if passed_over == [path.name for path in files]:
        raise BadInputError(f"Found no {kind} in {listed(passed_over)}. {_advice(kind)}")
    if passed_over:
        note = f"Passed over {counted(len(passed_over), 'file')} with no {kind}: "
        yield Stream(
            kind, paths[0], "", ["playlist_id"], [], notes=[f"{note}{listed(passed_over)}."]
        )


def _candidates(kind: Kind, name: str | None) -> list[Format]:
    if name is None:
        return [format_ for format_ in FORMATS.values() if kind in format_.kinds]
    if name not in FORMATS or kind not in FORMATS[name].kinds:
        raise BadInputError(f"{name!r} is not a format of {kind}. {_advice(kind)}")
    return [FORMATS[name]]


def _recognise(path: Path, formats: Sequence[Format]) -> Format | None:
    """By suffix and signature. Under a suffix of no format, by signature alone, or else a table."""
    suffix, text = unpacked(path).suffix.lower(), opening(path)
    fitting = [format_ for format_ in formats if re.search(format_.signature, text)]
    if suffix in _suffixes(FORMATS.values()):
        return next((format_ for format_ in fitting if suffix in format_.suffixes), None)
    return next((format_ for format_ in fitting if format_.signature), FORMATS["csv"])


def _suffixes(formats: Collection[Format]) -> list[str]:
    return sorted({suffix for format_ in formats for suffix in format_.suffixes})


def _advice(kind: Kind) -> str:
    names = [name for name, format_ in FORMATS.items() if kind in format_.kinds]
    return f"For {kind}, --format takes {', '.join(names)}."
