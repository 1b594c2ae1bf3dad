"""List the files in a large tree of folders, quickly and in a fixed order."""

import os
import re
from collections.abc import Callable, Iterator
from operator import attrgetter

# Systems keep deleted files, thumbnails and notes of their own under these names.
_OF_SYSTEMS = {"@eaDir", "#recycle", "#snapshot", "$RECYCLE.BIN", "lost+found", "__MACOSX"}
_HIDDEN = re.compile(r"\.[A-Za-z_~#]|~\$")


def is_hidden(name: str) -> bool:
    """Check whether a program meant to hide this file or folder. Titles start with dots too.

    >>> [*map(is_hidden, [".git", "._a.mp3", "~$a.xlsx", "...and chill.csv", ".38 Ropes"])]
    [True, True, True, False, False]
    """
    return name in _OF_SYSTEMS or bool(_HIDDEN.match(name))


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
            if is_hidden(entry.name):
                continue
            try:
                if entry.is_file():
                    yield entry
                elif entry.is_dir():
                    (linked if entry.is_symlink() else pending).append(entry.path)
            except OSError as error:
                on_error(entry.path, error)
