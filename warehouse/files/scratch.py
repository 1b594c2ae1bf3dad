"""Scratch folders that are removed even if the process that made them is killed."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from filelock import FileLock

from warehouse.errors import DiskFullError

_PREFIX = ".segue-"
# The owner takes the lock before it creates the marker file. So a marked folder whose lock is free
# was abandoned, and an unrelated folder with a similar name is never touched.
_LOCK, _MARK = "owner.lock", "segue-scratch"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yield a new folder in `parent`, or else under TMPDIR, and remove it when the block ends."""
    place = (parent or Path(gettempdir())).absolute()
    _remove_abandoned(place)
    try:
        with (
            TemporaryDirectory(prefix=_PREFIX, dir=place) as folder,
            FileLock(Path(folder, _LOCK)),
        ):
            Path(folder, _MARK).touch()
            yield Path(folder)
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        remedy = "Free some space" + ("." if parent else ", or set TMPDIR to another disk.")
        raise DiskFullError(
            f"Cannot write in {place}, because its disk is full ({error.strerror}). {remedy}"
        ) from None


def describe_free_space(folder: Path) -> str:
    return f"{folder} has {shutil.disk_usage(folder).free / 1e6:,.0f} MB free"


@cache  # Clean each folder only once, because an export may write thousands of files to it.
def _remove_abandoned(place: Path) -> None:
    for folder in place.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # Skip a folder that is in use or belongs to another user.
            if (folder / _MARK).exists() and not folder.is_symlink():
                with FileLock(folder / _LOCK, blocking=False):
                    shutil.rmtree(folder)
