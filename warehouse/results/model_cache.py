"""Keep local copies of stored models' large arrays, so that a command need not read them whole.

A copy is mapped into memory, and the system then reads only the pages that a list needs. The
database stays the record: the copies may be deleted at any time.
"""

import hashlib
import mmap
import os
import shutil
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from warehouse.db.database import Database

SMALLEST = 1 << 20  # A smaller array is as quickly read from the database.


def cached(
    database: Database, run_id: int, digest: str, size: int, read: Callable[[], bytearray]
) -> mmap.mmap | bytearray:
    """Return an array's bytes from its copy, or else `read` them and try to keep a copy."""
    if size < SMALLEST:
        return read()
    path = _folder(database) / str(run_id) / digest
    with suppress(OSError, ValueError), path.open("rb") as file:
        # Numba would compile every kernel again for arrays that are read-only.
        return mmap.mmap(file.fileno(), size, access=mmap.ACCESS_COPY)
    whole = read()
    with suppress(OSError):  # A read-only or full disk only makes the next command slower.
        _folder(database).mkdir(0o700, parents=True, exist_ok=True)
        path.parent.mkdir(exist_ok=True)
        with NamedTemporaryFile(dir=path.parent) as unfinished:
            unfinished.write(whole)
            unfinished.flush()
            os.link(unfinished.name, path)
    return whole


def drop_copies(database: Database, but: Collection[int] = ()) -> None:
    """Delete this machine's copies, except those of these runs."""
    with suppress(OSError):
        for run in _folder(database).iterdir():
            if run.name not in map(str, but):
                shutil.rmtree(run, ignore_errors=True)
        _folder(database).rmdir()


def _folder(database: Database) -> Path:
    if database.file:
        return Path(f"{database.file}.models")
    caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    server = database.url.host, database.url.port, database.url.database
    return caches / "segue" / hashlib.sha256(repr(server).encode()).hexdigest()[:16]
