"""Read a zip archive as if it were a folder, without unpacking it to disk.

A file in an archive has the path `download.zip/folder/file.json`, which is what messages show.
"""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from warehouse.errors import BadInputError
from warehouse.files.trees import is_hidden

MAX_MEMBERS = 50_000
UNZIP_IT = "Unzip it, and name its folder."
_ENCRYPTED, _NAMED_IN_UTF_8 = 0x1, 0x800  # These are bits of a member's flags.


class _Archive(NamedTuple):
    file: ZipFile
    members: dict[Path, ZipInfo]


def is_archive(path: Path) -> bool:
    """Go by the suffix, because workbooks and many other files are zip archives inside."""
    return path.suffix.lower() == ".zip" and path.is_file()


def files_in_archive(path: Path) -> dict[Path, int]:
    """Return the path and the size of each of the archive's files that is in no hidden folder.

    The sizes that an archive declares can be trusted, because `zipfile` never unpacks more.
    """
    members = _open(path).members
    if not members:
        raise BadInputError(f"The archive {path} holds no files.")
    return {file: member.file_size for file, member in members.items()}


def is_member(path: Path) -> bool:
    """Check whether the path names a file in an archive."""
    archive = _archive_around(path)
    return archive is not None and path in _open(archive).members


def open_file(path: Path) -> IO[bytes]:
    """Open a file for reading, whether it is on disk or in an archive."""
    if (around := _archive_around(path)) is None:
        return path.open("rb")
    archive = _open(around)
    member = archive.members[path]
    if member.flag_bits & _ENCRYPTED:
        raise BadInputError(f"{around} is protected by a password. {UNZIP_IT}")
    # With other methods, `zipfile` puts no bound on the memory that one read may take.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BadInputError(f"{around} is packed by a method other than Deflate. {UNZIP_IT}")
    return archive.file.open(member)


def file_on_disk(path: Path) -> Path:
    """Return the archive that holds this file, or the file itself if it is in none."""
    return _archive_around(path) or path


def release_archive() -> None:
    """Let go of the archive that was last read, which closes it."""
    _open_version.cache_clear()


def _archive_around(path: Path) -> Path | None:
    return next(filter(is_archive, path.parents), None)


def _open(path: Path) -> _Archive:
    try:
        status = path.stat()
        return _open_version(path, (status.st_ino, status.st_mtime_ns, status.st_size))
    except OSError as error:
        raise BadInputError(f"Cannot read {path}: {error.strerror}.") from None
    except (BadZipFile, NotImplementedError, UnicodeError):
        raise BadInputError(
            f"{path} is not a whole zip archive. If it is a download, fetch it again."
        ) from None


@lru_cache(maxsize=1)  # Otherwise the list of all members would be parsed again for each of them.
def _open_version(path: Path, version: tuple[int, ...]) -> _Archive:
    file = ZipFile(path)
    if len(file.infolist()) > MAX_MEMBERS:
        raise BadInputError(f"{path} holds more than {MAX_MEMBERS:,} files. {UNZIP_IT}")
    members: dict[Path, ZipInfo] = {}
    for member in file.infolist():
        name = _name_of(member)
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if not parts or name.endswith("/") or ".." in parts or any(map(is_hidden, parts[:-1])):
            continue
        if members.setdefault(Path(f"{path}/{'/'.join(parts)}"), member) is not member:
            raise BadInputError(f"{path} holds two files named {name!r}. {UNZIP_IT}")
    return _Archive(file, members)


def _name_of(member: ZipInfo) -> str:
    """Some Windows programs write backslashes, and macOS writes UTF-8 without saying so."""
    name = member.filename.replace("\\", "/")
    if not member.flag_bits & _NAMED_IN_UTF_8:
        with suppress(UnicodeError):
            return name.encode("cp437").decode()
    return name
