"""Find the files that the user names, and open them whether or not they are packed."""

import gzip
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import filterfalse
from pathlib import Path
from typing import IO, cast
from zipfile import BadZipFile, ZipFile, is_zipfile

from warehouse.errors import BadInputError
from warehouse.files import archives
from warehouse.files.trees import is_hidden
from warehouse.wording import option

MAX_UNPACKED_BYTES = 4 * 10**9
# Real tables and histories shrink to a tenth or so. Without a limit on the ratio, a tiny file could
# take many seconds just to be measured.
MAX_PACKING_RATIO = 200
_ANY_RATIO_BYTES = 250 * 10**6
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_START_BYTES = 2**24  # This exceeds the longest line, JSON value or XML text that is allowed.
_OPENING_BYTES = 2**16
_URL = re.compile(r"(postgres|sqlite)[\w+]*:/")
_GZIP_MAGIC = b"\x1f\x8b"
_APPLE_DOUBLE_MAGIC = "\x05\x16\x07"


def find_files(paths: Sequence[Path], *, every_archive: bool = False) -> list[Path]:
    """Return the named files, and those in the named folders and zip archives.

    Hidden folders are left out. An archive that lies among a folder's other files is often a copy
    of them, so it is opened only with `every_archive`. The result is sorted and has no duplicates.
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
def open_binary(path: Path, *, is_limited: bool = False) -> Iterator[IO[bytes]]:
    """Open the file as bytes, unpacking it if gzipped. A read error raises `BadInputError`.

    With `is_limited`, so does a file that holds more than an import accepts.
    """
    try:
        is_limited = is_limited and path.is_file()  # An archive was measured as a whole.
        with archives.open_file(path) as raw:
            is_gzipped = raw.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC
            raw.seek(0)
            if is_gzipped:
                yield cast(IO[bytes], _LimitedGzipFile(path, raw, is_limited=is_limited))
                return
            if is_limited and path.stat().st_size > MAX_UNPACKED_BYTES:
                raise BadInputError(
                    f"{path} holds more than {MAX_UNPACKED_BYTES / 1e9:g} GB. Split it."
                )
            yield raw
    except (OSError, EOFError, zlib.error, BadZipFile, NotImplementedError) as error:
        cause = getattr(error, "strerror", None) or str(error) or "it ends too early"
        raise BadInputError(f"Cannot read {path}: {cause}.") from None


class _LimitedGzipFile(gzip.GzipFile):
    """A gzip file whose unpacked size is checked after its start has been read without error.

    The check unpacks the whole file, which takes seconds. Delaying it lets the import fail sooner
    if the start breaks another limit, such as the length of a line.
    """

    def __init__(self, path: Path, packed: IO[bytes], *, is_limited: bool) -> None:
        super().__init__(fileobj=packed)
        self._path, self._room = path, _room_in(path) if is_limited else None

    def read(self, size: int | None = -1) -> bytes:
        chunk = super().read(size)
        if self._room is not None and self.tell() > min(self._room, _START_BYTES):
            if _unpacked_size(self._path, self._room) > self._room:
                raise _too_large(self._path, "Unpack it, and split it if need be.")
            self._room = None
        return chunk


def _room_in(packed: Path) -> int:
    """Return how many bytes a zip or a gzip file may unpack to."""
    return min(MAX_UNPACKED_BYTES, max(_ANY_RATIO_BYTES, MAX_PACKING_RATIO * packed.stat().st_size))


def _too_large(packed: Path, remedy: str) -> BadInputError:
    return BadInputError(
        f"{packed} holds more than {_room_in(packed) / 1e9:.3g} GB unpacked. The limit is "
        f"{MAX_UNPACKED_BYTES / 1e9:g} GB, and less for a file that unpacks to over "
        f"{MAX_PACKING_RATIO} times its size. {remedy}"
    )


def _unpacked_size(path: Path, room: int) -> int:
    """Measure what a gzip file or a workbook holds, but stop past `room`. Other files give 0."""
    with open_binary(path) as content:
        if isinstance(content, gzip.GzipFile):
            return content.seek(room + 1)
        if path.suffix.lower() in WORKBOOK_SUFFIXES and is_zipfile(content):
            return sum(part.file_size for part in ZipFile(content).infolist())
    return 0


def _itself_or_members(file: Path) -> list[Path]:
    """The limit on an archive covers what its files hold if they are packed in turn."""
    if not archives.is_archive(file):
        return [file]
    sizes = archives.files_in_archive(file)
    room = _room_in(file) - sum(sizes.values())
    for member in sizes:
        if room >= 0:
            with suppress(BadInputError):  # A file that is passed over need not be readable.
                room -= max(0, _unpacked_size(member, room + sizes[member]) - sizes[member])
    if room < 0:
        raise _too_large(file, archives.UNZIP_IT)
    return [*filterfalse(_is_litter, sizes)]


def _files_in(folder: Path) -> list[Path]:
    files = [
        path
        for path in folder.rglob("*")
        if not any(map(is_hidden, path.relative_to(folder).parts[:-1]))
        and path.is_file()
        and not _is_litter(path)
    ]
    if not files:
        raise BadInputError(f"The folder {folder} holds no files.")
    return files


def _is_litter(path: Path) -> bool:
    """Check for the notes that macOS leaves beside files. A playlist's name may start with "._"."""
    is_note = path.name.startswith("._") and opening(path).startswith(_APPLE_DOUBLE_MAGIC)
    return is_note or path.name == ".DS_Store"
