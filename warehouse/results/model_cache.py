"""Keep local copies of stored models' large arrays, which load faster than from the database.

A copy is a file that is named after the hash of its bytes, and is checked against that name before
each use. The database stays the record: the copies may be deleted at any time.
"""

import mmap
import os
import shutil
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from xxhash import xxh3_64_hexdigest, xxh3_128_hexdigest

from warehouse.db.database import SqlDatabase

SMALLEST = 1 << 20  # A smaller array is as quickly read from the database.
# The lack of a home folder is a RuntimeError. Without a place for copies, loading is only slower.
_NO_PLACE = OSError, RuntimeError


def cached(
    database: SqlDatabase, digest: str, size: int, read: Callable[[], bytearray]
) -> mmap.mmap | bytearray:
    """Return an array's bytes from its copy if that is sound, or else `read` and copy them."""
    if size < SMALLEST:
        return read()
    with suppress(*_NO_PLACE, ValueError), (_folder(database) / digest).open("rb") as file:
        # Numba would compile every kernel again for arrays that are read-only.
        copy = mmap.mmap(file.fileno(), size, access=mmap.ACCESS_COPY)
        if xxh3_128_hexdigest(copy) == digest:
            return copy
    whole = read()
    with suppress(*_NO_PLACE):
        (folder := _folder(database)).mkdir(0o700, parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=folder) as unfinished:
            unfinished.write(whole)
            unfinished.flush()
            (folder / digest).unlink(missing_ok=True)
            os.link(unfinished.name, folder / digest)
    return whole


def keep_copies(database: SqlDatabase, digests: Collection[str]) -> None:
    """Delete this machine's copies of all but these arrays."""
    with suppress(*_NO_PLACE):
        for path in _folder(database).iterdir():
            if path.name not in digests:
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def drop_copies(database: SqlDatabase) -> None:
    """Delete all of this user's copies that could be from this database.

    One PostgreSQL database goes by many URLs, so the copies from every server are deleted.
    """
    with suppress(*_NO_PLACE):
        own = _folder(database)
        for folder in [own] if database.file else own.parent.glob("[0-9a-f]" * len(own.name)):
            shutil.rmtree(folder, ignore_errors=True)


def _folder(database: SqlDatabase) -> Path:
    if database.file:
        return Path(f"{database.file}.models")
    caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    server = database.url.host, database.url.port, database.url.database
    return caches / "segue" / xxh3_64_hexdigest(repr(server).encode())
