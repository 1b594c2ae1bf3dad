"""Keep a folder of shelves current, without touching any file that Segue did not write."""

import logging
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from warehouse.errors import BadInputError
from warehouse.exporters.selection import OwnedList
from warehouse.exporters.songs import SongList
from warehouse.files.marks import blank_mark, scope_of, signed, written_for
from warehouse.files.outputs import ProtectedFiles, whole_file
from warehouse.text import counted, listed

log = logging.getLogger(__name__)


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
    without_file: set[str] = set()
    for shelf in shelves:
        path, owner = folder / f"{shelf.file_name}{suffix}", shelf.owner
        mark = blank_mark(scope_of(owner.unit, owner.source, owner.key))
        if not (unsigned := render(shelf.content._replace(mark=mark), real_folder)):
            continue
        current.add(path.name)
        without_file.update(song.name for song in shelf.content.songs if not song.location)
        content, exists = signed(path.name, unsigned.decode()).encode(), os.path.lexists(path)
        if exists and written_for(path) is None:
            in_the_way.append(path.name)
        elif not exists or path.read_bytes() != content:  # A server rereads what it sees change.
            with whole_file(path, protected) as draft:
                draft.write_bytes(content)
    for path in folder.glob(f"*{suffix}"):
        if path.name not in current and (written_for(path) or "").startswith(scope):
            path.unlink(missing_ok=True)
    if without_file and suffix == ".m3u8":
        log.warning(
            "The shelves have %s with no file for a music server to play: %s. To leave such songs "
            "out from the next night on, set rules.playable = true.",
            *(counted(len(without_file), "song"), listed(sorted(without_file))),
        )
    if in_the_way:
        raise BadInputError(
            f"Did not replace {counted(len(in_the_way), 'file')} in {folder} that Segue did not "
            f"write, or that changed since: {listed(in_the_way)}. Rename or delete such a file to "
            "get its shelf. All other shelves are written."
        )
