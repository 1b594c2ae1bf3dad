"""Read the files that the user names: find them, and choose the format of each."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from warehouse.errors import BadInputError
from warehouse.files.archives import release_archive
from warehouse.files.inputs import find_files, is_file, opening, suffix_of
from warehouse.files.marks import written_for
from warehouse.files.trees import is_hidden
from warehouse.files.workbooks import is_workbook, release_workbook, sheet_names
from warehouse.importers.formats import FORMATS, Format, delimited, foreign, movielens
from warehouse.importers.options import ImportOptions
from warehouse.importers.reading.paths import with_resolved_paths
from warehouse.importers.stream import RowKind, Stream
from warehouse.text import MAX_LISTED, counted, listed
from warehouse.wording import call, option

_TABLES_AMONG_MUSIC = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet"}


def read_files(kind: RowKind, paths: Sequence[Path], options: ImportOptions) -> Iterator[Stream]:
    """Yield the files' streams. Read each one's rows before advancing, which closes its file."""
    try:
        yield from _read_files(kind, paths, options)
    finally:
        release_archive()
        release_workbook()


def passed_over_note(kind: RowKind, files: Sequence[Path]) -> str:
    names = _name_files(files, lambda path: foreign.explain(path, opening(path), by_suffix=True))
    return f"Passed over {counted(len(files), 'file')} with no {kind} that Segue reads: {names}"


def is_table_of_songs(path: Path, options: ImportOptions) -> bool:
    """Check a file that lies among music, where most are notes, logs or a player's own data."""
    with suppress(BadInputError):
        return suffix_of(path) in _TABLES_AMONG_MUSIC and _holds(path, "songs", options)
    return False


def _read_files(kind: RowKind, paths: Sequence[Path], options: ImportOptions) -> Iterator[Stream]:
    named, suffixes = {path.resolve() for path in paths}, _suffixes(_candidates(kind, options))
    files = find_files(paths, every_archive=kind == "plays")  # A play never counts twice.
    wanted = [path for path in files if suffix_of(path) in suffixes or path.resolve() in named]
    if options.sheet and not any(map(is_workbook, wanted)):
        raise BadInputError(f"{option('sheet')} applies only to a workbook that ends in .xlsx.")
    were_read: set[Path] = set()
    for path in movielens.without_companions(wanted, named):
        is_named = path.resolve() in named
        for stream in _read_file(path, kind, options, is_named=is_named):
            were_read.update([path, stream.path, *stream.other_files])
            yield with_resolved_paths(stream)
    visible = {*wanted, *(path for path in files if not is_hidden(path.name))}
    passed_over = sorted(visible - were_read)
    if not were_read:
        names = _name_files(passed_over, lambda path: _what_else(path, kind, options))
        raise BadInputError(f"Found no {kind} in {names}")
    if passed_over:
        notes = [passed_over_note(kind, passed_over)]
        yield Stream(kind, paths[0], "", ["playlist_id"], [], notes=notes)


def _read_file(
    path: Path, kind: RowKind, options: ImportOptions, *, is_named: bool
) -> Iterator[Stream]:
    if is_workbook(path):
        yield from _read_workbook(path, kind, options, is_named=is_named)
    elif format_ := (_of_named if is_named else _in_folder)(path, kind, options):
        yield from format_.read(path, kind, options)


def _read_workbook(
    path: Path, kind: RowKind, options: ImportOptions, *, is_named: bool
) -> Iterator[Stream]:
    """Read the sheet that the user chose, or else the only one that could be meant."""
    if not is_named and is_file(path.with_suffix(".csv")):
        return  # That file was saved from this one.
    sheets = {name: replace(options, sheet=name) for name in _sheets(path, options)}
    meant = [name for name, of_sheet in sheets.items() if _holds(path, kind, of_sheet)]
    if not (meant or is_named):
        return
    if len(meant := meant or [*sheets]) > 1:
        raise BadInputError(
            f"{path} has the sheets {listed(meant, limit=50)}. Choose one, as in "
            f"{option('sheet', meant[0])}."
        )
    [name] = meant
    of_sheet = sheets.pop(name)
    for stream in _of_named(path, kind, of_sheet).read(path, kind, of_sheet):
        yield replace(stream, unit="row", name=name if options.sheet else stream.name)
    if sheets:
        note = f"Read only the sheet {name!r} of {path.name}, and not {listed([*sheets])}."
        yield Stream(kind, path, "", ["playlist_id"], [], notes=[note])


def _sheets(path: Path, options: ImportOptions) -> list[str]:
    """Return the sheet that the options name, or else those that are visible and not empty."""
    names = sheet_names(path)
    if options.sheet:
        wanted = options.sheet.strip().casefold()
        if chosen := [name for name in names if name.strip().casefold() == wanted]:
            return chosen[:1]
        raise BadInputError(f"{path} has no sheet {options.sheet!r}, only {listed([*names], 50)}.")
    filled = [
        name
        for name, is_visible in names.items()
        if is_visible and delimited.opening(path, replace(options, sheet=name)).strip()
    ]
    return filled or [*names][:1]


def _candidates(kind: RowKind, options: ImportOptions) -> list[Format]:
    names = [name for name, format_ in FORMATS.items() if kind in format_.kinds]
    if options.format and options.format not in names:
        raise BadInputError(
            f"{options.format!r} is not a format of {kind}. For {kind}, {option('format')} takes "
            f"{', '.join(names)}."
        )
    return [FORMATS[name] for name in ([options.format] if options.format else names)]


def _of_named(path: Path, kind: RowKind, options: ImportOptions) -> Format:
    """Return the format of a file that the user named, or say what else the file is."""
    formats = _candidates(kind, options)
    if options.format:
        return formats[0]
    format_ = _recognise(path, kind, options, formats)
    if format_ and (options.columns or _holds(path, kind, options)):
        return format_
    if explanation := _what_else(path, kind, options):
        raise BadInputError(explanation)
    if format_ is None:
        raise BadInputError(
            f"The format of {path} is not recognised. Segue reads {kind} from a table with a "
            "header, in CSV, Excel, Parquet or flat JSON, and from the exports of "
            f"{', '.join(name for name, each in FORMATS.items() if _is_export(each, kind))}."
        )
    return format_


def _in_folder(path: Path, kind: RowKind, options: ImportOptions) -> Format | None:
    """Return the format of a file that was found in a folder, or None to pass it over.

    A JSON array or a .txt file may hold anything, so it is read only if its columns are known.
    For plays that holds of all tables in text, because downloads have others beside the history.
    Segue's own shelves are no evidence of what goes together, so they are not read back.
    """
    format_ = _recognise(path, kind, options, _candidates(kind, options))
    if format_ is None or suffix_of(path) not in format_.suffixes or written_for(path):
        return None
    if is_hidden(path.name) and not (format_.signature or format_.check):
        return None
    if _holds(path, kind, options):
        return format_
    is_prose = suffix_of(path) == ".txt" and not delimited.is_table(path, kind, options)
    if is_prose or kind == "plays" or format_ is FORMATS["json"]:
        return None
    return None if _what_else(path, kind, options) else format_  # Its reader says what it lacks.


def _holds(path: Path, kind: RowKind, options: ImportOptions) -> bool:
    """Check whether the file is an export with rows of this kind, or a table with their columns."""
    format_ = _recognise(path, kind, options, _candidates(kind, options))
    if format_ is None or format_.has_columns is None:
        return format_ is not None
    is_foreign = not options.columns and foreign.explain(path, delimited.opening(path, options))
    return not is_foreign and format_.has_columns(path, kind, options)


def _what_else(path: Path, kind: RowKind, options: ImportOptions) -> str | None:
    """Say what to do with an export that another import reads, or with a well-known other file."""
    for name, format_ in FORMATS.items():
        other = format_.kinds[0]
        if kind not in format_.kinds and _recognise(path, other, options, [format_]) is format_:
            return (
                f"{path} holds {other} in the format {name!r}, not {kind}. Import it with "
                f"{call(f'import_{other}')}."
            )
    return foreign.explain(path, delimited.opening(path, options))


def _name_files(files: Sequence[Path], advise: Callable[[Path], str | None]) -> str:
    """List the files with the rarer suffixes first, so that a playlist is not lost among songs.

    Add the first advice that there is for one of those that are listed.
    """
    counts = Counter(map(suffix_of, files))
    files = sorted(files, key=lambda path: (counts[suffix_of(path)], path))
    names = f"{listed([path.name for path in files])}."
    for path in files[:MAX_LISTED]:
        with suppress(BadInputError):  # A file that is not imported need not be readable.
            if advice := advise(path):
                return f"{names} {advice}"
    return names


def _is_export(format_: Format, kind: RowKind) -> bool:
    return kind in format_.kinds and "events" not in format_.kinds


def _recognise(
    path: Path, kind: RowKind, options: ImportOptions, formats: Sequence[Format]
) -> Format | None:
    """Recognise the file's format by its suffix and its content.

    If no format uses the suffix, go by the content alone, and fall back to CSV.
    """
    suffix, text = suffix_of(path), delimited.opening(path, options)
    fallback = None
    if suffix in _suffixes(FORMATS.values()) - {".log"}:  # A log may be any text.
        formats = [format_ for format_ in formats if suffix in format_.suffixes]
    else:
        formats = [format_ for format_ in formats if format_.signature or format_.check]
        fallback = FORMATS["csv"]
    for format_ in formats:
        fits = re.search(format_.signature, text)
        if fits and (not format_.check or format_.check(path, kind, options)):
            return format_
    return fallback


def _suffixes(formats: Collection[Format]) -> set[str]:
    return {suffix for format_ in formats for suffix in format_.suffixes}
