"""List the files in a large tree of folders, quickly and in a fixed order."""

import os
from collections.abc import Callable, Iterator
from operator import attrgetter

# Disks and file servers keep deleted files and thumbnails here.
_SYSTEM_FOLDERS = {"@eaDir", "#recycle", "#snapshot", "$RECYCLE.BIN", "lost+found"}


def walk(folder: str, on_error: Callable[[str, OSError], None]) -> Iterator[os.DirEntry[str]]:
    """Yield the files at any depth that are not hidden. `on_error` hears of what cannot be read.

    Links to folders are followed last, and no folder is entered twice.
    """
    pending, linked, entered = [folder], list[str](), set[str]()
    while pending or linked:
        current = (pending or linked).pop()
        if (real := os.path.realpath(current)) in entered:
            continue
        entered.add(real)
        try:
            with os.scandir(current) as found:
                entries = sorted(found, key=attrgetter("name"))
        except OSError as error:
            on_error(current, error)
            continue
        for entry in entries:
            if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
                continue
            try:
                if entry.is_file():
                    yield entry
                elif entry.is_dir():
                    (linked if entry.is_symlink() else pending).append(entry.path)
            except OSError as error:
                on_error(entry.path, error)
