"""One reader per file format. Each turns a file into `Stream`s and never uses the database."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, get_args

from warehouse.errors import BadInputError
from warehouse.importers.formats import (
    aotm,
    apple_text,
    apple_xml,
    delimited,
    exportify,
    json_lines,
    m3u,
    movielens,
    mpd,
    parquet,
    pichl,
    spotify,
    tunemymusic,
    xspf,
)
from warehouse.importers.options import ImportOptions
from warehouse.importers.parsing.files import find_files, opening, unpacked
from warehouse.importers.stream import Kind, Stream
from warehouse.text import counted, listed

Reader = Callable[[Path, Kind, ImportOptions], Iterator[Stream]]


class Format(NamedTuple):
    """A file format: its reader, how to recognise it, and the kinds of rows it can hold."""

    read: Reader
    suffixes: Collection[str]
    signature: str = ""  # A regex for the file's start, used if the suffix is ambiguous.
    kinds: Sequence[Kind] = ("playlists",)


_WITH_SONGS: list[Kind] = ["playlists", "songs"]
_CATALOGUE: list[Kind] = [*_WITH_SONGS, "ratings"]
# The keys are the values of the `format` option. A file is read in the first format that fits.
FORMATS = {
    "aotm": Format(aotm.read, [".json"], aotm.SIGNATURE),
    "apple-xml": Format(apple_xml.read, [".xml"], apple_xml.SIGNATURE, ("playlists", "ratings")),
    "jspf": Format(xspf.read_jspf, [".jspf", ".json"], xspf.JSPF_SIGNATURE),
    "m3u": Format(m3u.read, [".m3u", ".m3u8"]),
    "mpd": Format(mpd.read, [".json"], mpd.SIGNATURE),
    "spotify": Format(spotify.read_playlists, [".json"], spotify.PLAYLISTS_SIGNATURE),
    "spotify-library": Format(spotify.read_library, [".json"], spotify.LIBRARY_SIGNATURE),
    "xspf": Format(xspf.read_xspf, [".xspf", ".xml"], xspf.XSPF_SIGNATURE),
    "exportify": Format(exportify.read, delimited.SUFFIXES, exportify.SIGNATURE, _WITH_SONGS),
    "tunemymusic": Format(tunemymusic.read, delimited.SUFFIXES, tunemymusic.SIGNATURE, _WITH_SONGS),
    "apple-text": Format(apple_text.read, delimited.SUFFIXES, apple_text.SIGNATURE, _CATALOGUE),
    "pichl": Format(pichl.read, delimited.SUFFIXES, pichl.SIGNATURE, _WITH_SONGS),
    "movielens": Format(movielens.read, movielens.SUFFIXES, movielens.SIGNATURE, ["ratings"]),
    "parquet": Format(parquet.read, parquet.SUFFIXES, parquet.SIGNATURE, get_args(Kind)),
    "jsonl": Format(json_lines.read, json_lines.SUFFIXES, kinds=get_args(Kind)),
    "csv": Format(delimited.read, delimited.SUFFIXES, kinds=get_args(Kind)),
}


def read_files(kind: Kind, paths: Sequence[Path], options: ImportOptions) -> Iterator[Stream]:
    """Yield the files' streams. Read each one's rows before advancing, which closes its file."""
    formats = _candidates(kind, options.format)
    named = {path.resolve() for path in paths}
    files = movielens.without_companions(find_files(paths, _suffixes(formats)), named)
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
    """Recognise the file's format by its suffix and signature.

    If no format uses the suffix, go by the signature alone, and fall back to CSV.
    """
    suffix, text = unpacked(path).suffix.lower(), opening(path)
    fitting = [format_ for format_ in formats if re.search(format_.signature, text)]
    if suffix in _suffixes(FORMATS.values()):
        return next((format_ for format_ in fitting if suffix in format_.suffixes), None)
    return next((format_ for format_ in fitting if format_.signature), FORMATS["csv"])


def _suffixes(formats: Collection[Format]) -> list[str]:
    return sorted({suffix for format_ in formats for suffix in format_.suffixes})


def _advice(kind: Kind) -> str:
    names = [name for name, format_ in FORMATS.items() if kind in format_.kinds]
    return f"For {kind}, `format=` takes {', '.join(names)}."
