"""Find the files that the user names, and open them whether or not they are packed."""

import codecs
import gzip
import io
import math
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, TextIO, cast
from zipfile import BadZipFile

import charset_normalizer

from warehouse.errors import BadInputError
from warehouse.files import archives
from warehouse.wording import option

MAX_UNPACKED_BYTES = 4 * 10**9
_START_BYTES = 2**24  # This exceeds the longest line, JSON value or XML text that is allowed.
_SAMPLE_BYTES = 2**20
_OPENING_BYTES = 2**16
_URL = re.compile(r"(postgres|sqlite)[\w+]*:/")
_GZIP_MAGIC = b"\x1f\x8b"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # The first that fits is taken.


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


def recognised_encoding(path: Path) -> str:
    """Return the encoding that `open_text` uses for this file if it is given none."""
    with open_binary(path) as binary:
        return _recognise_encoding(path, binary)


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


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[TextIO]:
    """Open the file as text, keeping its line endings. A read error raises `BadInputError`."""
    with open_binary(path, MAX_UNPACKED_BYTES) as binary:
        encoding = codecs.lookup(encoding or _recognise_encoding(path, binary)).name
        binary.seek(0)
        codec = "utf-8-sig" if encoding == "utf-8" else encoding
        try:
            with io.TextIOWrapper(binary, codec, newline="") as text:
                yield text
        except UnicodeError:
            raise BadInputError(
                f"{path} is not {encoding} text throughout. "
                f"Name its encoding with {option('encoding')}, such as cp1252 or utf-8."
            ) from None


class _LimitedGzipFile(gzip.GzipFile):
    """A gzip file whose unpacked size is checked after its start has been read without error.

    The check unpacks the whole file, which takes seconds. Delaying it lets the import fail sooner
    if the start breaks another limit, such as the length of a line.
    """

    def __init__(self, path: Path, packed: IO[bytes], limit: int | None) -> None:
        super().__init__(fileobj=packed)
        self._path, self._limit = path, limit

    def read(self, size: int | None = -1) -> bytes:
        return self._counted(super().read(size))

    def read1(self, size: int = -1) -> bytes:
        return self._counted(super().read1(size))

    def _counted(self, chunk: bytes) -> bytes:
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


def _recognise_encoding(path: Path, binary: IO[bytes]) -> str:
    sample = binary.read(_SAMPLE_BYTES)
    end = len(sample)
    if end == _SAMPLE_BYTES:
        # Cut the sample after two ASCII bytes, which never splits a character. A split character
        # would rule out the true encoding.
        while not sample[end - 2 : end].isascii():
            end -= 2
    if not (encoding := _encoding_of(sample[:end])):
        raise BadInputError(
            f"{path} is not UTF-8, UTF-16 or Windows-1252 text. "
            f"Save it as CSV, or name its encoding with {option('encoding')}."
        )
    return encoding


@lru_cache(maxsize=1)  # A file is opened several times in a row.
def _encoding_of(sample: bytes) -> str | None:
    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=_ENCODINGS, preemptive_behaviour=False, threshold=math.inf
    )
    # Avoid `best()`: it scores text as prose, and so mistakes "LöKii" in UTF-8 for Windows-1252.
    return min((match.encoding for match in matches), key=_ENCODINGS.index, default=None)
