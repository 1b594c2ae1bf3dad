"""Find the files that the user names, and open them whether or not they are packed."""

import gzip
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast
from zipfile import BadZipFile

from warehouse.errors import BadInputError
from warehouse.files import archives
from warehouse.wording import option

MAX_UNPACKED_BYTES = 4 * 10**9
_START_BYTES = 2**24  # This exceeds the longest line, JSON value or XML text that is allowed.
_OPENING_BYTES = 2**16
_URL = re.compile(r"(postgres|sqlite)[\w+]*:/")
_GZIP_MAGIC = b"\x1f\x8b"


def find_files(paths: Sequence[Path], *, every_archive: bool = False) -> list[Path]:
    """Return the named files, and those in the named folders and zip archives that are not hidden.

    An archive that lies among a folder's other files is often a copy of them, so it is opened only
    with `every_archive`. The result is sorted and has no duplicates.
    """
    found: dict[Path, Path] = {}
    for path in paths:
        if not (path.is_file() or path.is_dir()):
            hint = (
                f" To import from a database, use {option('url')}." if _URL.match(str(path)) else ""
            )
            raise BadInputError(f"{path} is not a file or a folder.{hint}")
        files = _files_in(path) if path.is_dir() else [path]
        if every_archive or all(map(archives.is_archive, files)):
            files = [member for file in files for member in _itself_or_members(file)]
        for file in files:
            found.setdefault(file.resolve(), file)
    return [found[real_path] for real_path in sorted(found)]


def is_file(path: Path) -> bool:
    """Check whether there is such a file, on disk or in an archive."""
    return path.is_file() or archives.is_member(path)


def unpacked(path: Path) -> Path:
    """Return the path without its `.gz` suffix."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def suffix_of(path: Path) -> str:
    """Return the suffix that shows the file's format, in lower case."""
    return unpacked(path).suffix.lower()


def opening(path: Path) -> str:
    """Return the ASCII characters at the file's start, which all supported encodings agree on."""
    with open_binary(path) as binary:
        return binary.read(_OPENING_BYTES).decode("ascii", "ignore").replace("\0", "")


@contextmanager
def open_binary(path: Path, limit: int | None = None) -> Iterator[IO[bytes]]:
    """Open the file as bytes, unpacking it if gzipped. A read error raises `BadInputError`."""
    try:
        with archives.open_file(path) as raw:
            is_gzipped = raw.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC
            raw.seek(0)
            if is_gzipped:
                yield cast(IO[bytes], _LimitedGzipFile(path, raw, limit))
                return
            if limit is not None and path.is_file():  # An archive was measured as a whole.
                _check_size(path, raw, limit)
                raw.seek(0)
            yield raw
    except (OSError, EOFError, zlib.error, BadZipFile, NotImplementedError) as error:
        cause = getattr(error, "strerror", None) or str(error) or "it ends too early"
        raise BadInputError(f"Cannot read {path}: {cause}.") from None


class _LimitedGzipFile(gzip.GzipFile):
    """A gzip file whose unpacked size is checked after its start has been read without error.

    The check unpacks the whole file, which takes seconds. Delaying it lets the import fail sooner
    if the start breaks another limit, such as the length of a line.
    """

    def __init__(self, path: Path, packed: IO[bytes], limit: int | None) -> None:
        super().__init__(fileobj=packed)
        self._path, self._limit = path, limit

    def read(self, size: int | None = -1) -> bytes:
        chunk = super().read(size)
        if self._limit is not None and self.tell() > min(self._limit, _START_BYTES):
            with archives.open_file(self._path) as packed, gzip.open(packed) as again:
                _check_size(self._path, again, self._limit)
            self._limit = None
        return chunk


def _check_size(path: Path, content: IO[bytes] | gzip.GzipFile, limit: int) -> None:
    content.seek(limit)
    if content.read(1):
        raise BadInputError(f"{path} holds more than {limit / 1e9:g} GB unpacked. Split it.")


def _itself_or_members(file: Path) -> list[Path]:
    is_archive = archives.is_archive(file)
    return archives.files_in_archive(file, MAX_UNPACKED_BYTES) if is_archive else [file]


def _files_in(folder: Path) -> list[Path]:
    files = [
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    if not files:
        raise BadInputError(f"The folder {folder} holds no files.")
    return files
