"""Keep a folder of shelves current, without touching any file that Segue did not write.

Each file ends in a mark, which says whose shelf it is and has a digest of the file's name and
content. So a file proves by itself that it is Segue's, and a copy or an edited one does not.
"""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from warehouse.errors import BadInputError
from warehouse.exporters.selection import OwnedList, digest
from warehouse.exporters.songs import SongList
from warehouse.files.outputs import ProtectedFiles, whole_file
from warehouse.text import counted, listed
from warehouse.units import Unit

_MARKED = re.compile(r"(?s)(.*segue-shelf:(\w+:\w{12}:\w{12}:))(\w{12})(\W*)")
_UNSIGNED = "0" * 12
_MAX_BYTES = 2**24  # No shelf is this large.


def scope_of(unit: Unit, source: str | None = None, key: str | None = None) -> str:
    """Return how the marks of all such units' files start, or of one source's, or of one unit's."""
    return "".join(f"{part}:" for part in [unit, *map(digest, filter(None, [source, key]))])


def update_folder(
    folder: Path,
    shelves: Iterable[OwnedList],
    suffix: str,
    render: Callable[[SongList, Path], bytes],
    scope: str,
    protected: ProtectedFiles,
) -> None:
    """Write these shelves, and remove the files of all others in the scope.

    If other files are in the way, do everything else first, and then raise.
    """
    current, in_the_way, real_folder = set(), [], folder.resolve()
    for shelf in shelves:
        path, owner = folder / f"{shelf.file_name}{suffix}", shelf.owner
        mark = f"segue-shelf:{scope_of(owner.unit, owner.source, owner.key)}{_UNSIGNED}"
        if not (unsigned := render(shelf.content._replace(mark=mark), real_folder)):
            continue
        current.add(path.name)
        content, exists = _signed(path.name, unsigned.decode()).encode(), os.path.lexists(path)
        if exists and _written_for(path) is None:
            in_the_way.append(path.name)
        elif not exists or path.read_bytes() != content:  # A server rereads what it sees change.
            with whole_file(path, protected) as draft:
                draft.write_bytes(content)
    for path in folder.glob(f"*{suffix}"):
        if path.name not in current and (_written_for(path) or "").startswith(scope):
            path.unlink(missing_ok=True)
    if in_the_way:
        raise BadInputError(
            f"Did not replace {counted(len(in_the_way), 'file')} in {folder} that Segue did not "
            f"write, or that changed since: {listed(in_the_way)}. Rename or delete such a file to "
            "get its shelf. All other shelves are written."
        )


def _signed(name: str, text: str) -> str:
    marked = _MARKED.fullmatch(text)
    assert marked is not None
    return f"{marked[1]}{digest(name, marked[1], marked[4])}{marked[4]}"


def _written_for(path: Path) -> str | None:
    """Return the scope of the file's owner, or None unless Segue wrote it just as it is."""
    try:
        if path.is_symlink() or not path.is_file() or path.stat().st_size > _MAX_BYTES:
            return None
        text = path.read_bytes().decode()
    except (OSError, UnicodeDecodeError):
        return None
    marked = _MARKED.fullmatch(text)
    return marked[2] if marked and _signed(path.name, text) == text else None
