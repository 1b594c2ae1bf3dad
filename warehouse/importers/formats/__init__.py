"""One reader per file format. Each turns a file into `Stream`s and never uses the database.

To add a format, write a reader that yields rows under the column names in `stream.py`, and list it
in `FORMATS`. All formats share the code that checks, identifies and writes the rows.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, get_args

from warehouse.errors import BadInputError
from warehouse.files.archives import release_archive
from warehouse.files.inputs import find_files, opening, suffix_of
from warehouse.files.marks import written_for
from warehouse.importers.formats import (
    aotm,
    apple_text,
    apple_xml,
    delimited,
    exportify,
    foreign,
    json_array,
    json_lines,
    lastfm,
    listenbrainz,
    m3u,
    movielens,
    mpd,
    parquet,
    pichl,
    pls,
    spotify,
    spotify_history,
    takeout,
    tunemymusic,
    xspf,
)
from warehouse.importers.options import ImportOptions
from warehouse.importers.reading.paths import with_resolved_paths
from warehouse.importers.stream import RowKind, Stream
from warehouse.text import counted
from warehouse.wording import option

Reader = Callable[[Path, RowKind, ImportOptions], Iterator[Stream]]
Check = Callable[[Path, RowKind, ImportOptions], bool]


class Format(NamedTuple):
    """A file format: its reader, how to recognise it, and the kinds of rows it can hold."""

    read: Reader
    suffixes: Collection[str]
    signature: str = ""  # A regex for the file's start, used if the suffix is ambiguous.
    kinds: Sequence[RowKind] = ("playlists",)
    check: Check | None = None  # A further test, for what a signature cannot express.


_WITH_SONGS: list[RowKind] = ["playlists", "songs"]
_CATALOGUE: list[RowKind] = [*_WITH_SONGS, "ratings"]
# A listener's list leaves out their own playlists' songs, so these are read along with the plays.
_WITH_PLAYS: list[RowKind] = ["playlists", "plays"]
# The keys are the values of the `format` option. A file is read in the first format that fits.
FORMATS = {
    "aotm": Format(aotm.read, [".json"], aotm.SIGNATURE),
    "apple-xml": Format(apple_xml.read, [".xml"], apple_xml.SIGNATURE, ("playlists", "ratings")),
    "jspf": Format(xspf.read_jspf, [".jspf", ".json"], xspf.JSPF_SIGNATURE),
    "m3u": Format(m3u.read, [".m3u", ".m3u8"]),
    "mpd": Format(mpd.read, [".json"], mpd.SIGNATURE),
    "pls": Format(pls.read, [".pls"]),
    "spotify": Format(spotify.read_playlists, [".json"], spotify.PLAYLISTS_SIGNATURE, _WITH_PLAYS),
    "spotify-library": Format(
        spotify.read_library, [".json"], spotify.LIBRARY_SIGNATURE, _WITH_PLAYS
    ),
    "xspf": Format(xspf.read_xspf, [".xspf", ".xml"], xspf.XSPF_SIGNATURE),
    "exportify": Format(
        exportify.read, delimited.SUFFIXES, kinds=_WITH_SONGS, check=exportify.recognise
    ),
    "tunemymusic": Format(tunemymusic.read, delimited.SUFFIXES, tunemymusic.SIGNATURE, _WITH_SONGS),
    "apple-text": Format(apple_text.read, delimited.SUFFIXES, apple_text.SIGNATURE, _CATALOGUE),
    "pichl": Format(pichl.read, delimited.SUFFIXES, pichl.SIGNATURE, _WITH_SONGS),
    "takeout": Format(takeout.read, delimited.SUFFIXES, takeout.SIGNATURE, _WITH_SONGS),
    "movielens": Format(movielens.read, movielens.SUFFIXES, movielens.SIGNATURE, ["ratings"]),
    "spotify-history": Format(
        spotify_history.read_short, [".json"], spotify_history.SHORT_SIGNATURE, ["plays"]
    ),
    "spotify-extended": Format(
        spotify_history.read_extended, [".json"], spotify_history.EXTENDED_SIGNATURE, ["plays"]
    ),
    "listenbrainz": Format(
        listenbrainz.read, listenbrainz.SUFFIXES, listenbrainz.SIGNATURE, ["plays"]
    ),
    "lastfm-json": Format(lastfm.read_json, [".json"], lastfm.JSON_SIGNATURE, ["plays"]),
    "lastfm": Format(lastfm.read_csv, delimited.SUFFIXES, kinds=["plays"], check=lastfm.is_csv),
    "parquet": Format(parquet.read, parquet.SUFFIXES, parquet.SIGNATURE, get_args(RowKind)),
    "json": Format(
        json_array.read, [".json"], kinds=get_args(RowKind), check=json_array.is_flat_array
    ),
    "jsonl": Format(json_lines.read, json_lines.SUFFIXES, kinds=get_args(RowKind)),
    "csv": Format(delimited.read, delimited.SUFFIXES, kinds=get_args(RowKind)),
}
_TABLES_AMONG_MUSIC = {".csv", ".tsv", ".json", *json_lines.SUFFIXES, *parquet.SUFFIXES}


def read_files(kind: RowKind, paths: Sequence[Path], options: ImportOptions) -> Iterator[Stream]:
    """Yield the files' streams. Read each one's rows before advancing, which closes its file."""
    try:
        yield from _read_files(kind, paths, options)
    finally:
        release_archive()


def _read_files(kind: RowKind, paths: Sequence[Path], options: ImportOptions) -> Iterator[Stream]:
    formats = _candidates(kind, options.format)
    named = {path.resolve() for path in paths}
    files = find_files(paths, every_archive=kind == "plays")  # A play never counts twice.
    suffixes = _suffixes(formats)
    wanted = [path for path in files if suffix_of(path) in suffixes or path.resolve() in named]
    were_read: set[Path] = set()
    for path in movielens.without_companions(wanted, named):
        format_: Format | None
        if path.resolve() in named:
            format_ = formats[0] if options.format else _of_named(path, kind, options, formats)
        elif not (format_ := _in_folder(path, kind, options, formats)):
            continue
        for stream in format_.read(path, kind, options):
            were_read.update([stream.path, *stream.other_files])
            yield with_resolved_paths(stream)
        were_read.add(path)
    passed_over = [path for path in files if path not in were_read]
    if not were_read:
        raise BadInputError(f"Found no {kind} in {foreign.name_files(passed_over)} {_advice(kind)}")
    if passed_over:
        notes = [passed_over_note(kind, passed_over)]
        yield Stream(kind, paths[0], "", ["playlist_id"], [], notes=notes)


def passed_over_note(kind: RowKind, files: Sequence[Path]) -> str:
    return (
        f"Passed over {counted(len(files), 'file')} with no {kind} that Segue reads: "
        f"{foreign.name_files(files)}"
    )


def is_table_of_songs(path: Path, options: ImportOptions) -> bool:
    """Check a file that lies among music, where most are notes, logs or a player's own data."""
    if suffix_of(path) not in _TABLES_AMONG_MUSIC:
        return False
    with suppress(BadInputError):
        format_ = _in_folder(path, "songs", options, _candidates("songs", None))
        for name, table in (("csv", delimited), ("jsonl", json_lines)):
            if format_ is FORMATS[name]:
                return bool(table.has_columns(path, "songs", options))
        return format_ is not None
    return False


def _candidates(kind: RowKind, name: str | None) -> list[Format]:
    if name is None:
        return [format_ for format_ in FORMATS.values() if kind in format_.kinds]
    if name not in FORMATS or kind not in FORMATS[name].kinds:
        raise BadInputError(f"{name!r} is not a format of {kind}. {_advice(kind)}")
    return [FORMATS[name]]


def _of_named(
    path: Path, kind: RowKind, options: ImportOptions, formats: Sequence[Format]
) -> Format:
    """Return the format of a file that the user named, or refuse the file."""
    format_ = _recognise(path, kind, options, formats)
    is_unknown = format_ is None or (format_ is FORMATS["csv"] and not options.columns)
    if is_unknown and (explanation := foreign.explain(path)):
        raise BadInputError(explanation)
    if format_ is None:
        raise BadInputError(f"The format of {path} is not recognised. {_advice(kind)}")
    return format_


def _in_folder(
    path: Path, kind: RowKind, options: ImportOptions, formats: Sequence[Format]
) -> Format | None:
    """Return the format of a file that was found in a folder, or None to pass it over.

    A JSON array or a .txt file may hold anything, so it is read only if its columns are known.
    For plays that holds of all tables in text, because downloads have others beside the history.
    Segue's own shelves are no evidence of what goes together, so they are not read back.
    """
    if written_for(path):
        return None
    format_ = _recognise(path, kind, options, formats)
    if format_ is FORMATS["json"] and not json_array.has_columns(path, kind, options):
        return None
    if kind == "plays":
        for name, table in (("csv", delimited), ("jsonl", json_lines)):
            if format_ is FORMATS[name] and not table.has_columns(path, kind, options):
                return None
    if format_ is FORMATS["csv"]:
        is_prose = suffix_of(path) == ".txt" and not delimited.is_table(path, kind, options)
        if is_prose or (not options.columns and foreign.explain(path)):
            return None
    return format_


def _recognise(
    path: Path, kind: RowKind, options: ImportOptions, formats: Sequence[Format]
) -> Format | None:
    """Recognise the file's format by its suffix and its content.

    If no format uses the suffix, go by the content alone, and fall back to CSV.
    """
    suffix, text = suffix_of(path), opening(path)
    fallback = None
    if suffix in _suffixes(FORMATS.values()):
        formats = [format_ for format_ in formats if suffix in format_.suffixes]
    else:
        formats = [format_ for format_ in formats if format_.signature or format_.check]
        fallback = FORMATS["csv"]
    for format_ in formats:
        fits = re.search(format_.signature, text)
        if fits and (not format_.check or format_.check(path, kind, options)):
            return format_
    return fallback


def _suffixes(formats: Collection[Format]) -> list[str]:
    return sorted({suffix for format_ in formats for suffix in format_.suffixes})


def _advice(kind: RowKind) -> str:
    names = [name for name, format_ in FORMATS.items() if kind in format_.kinds]
    return f"For {kind}, {option('format')} takes {', '.join(names)}."
