"""Write output files completely or not at all, and never over a file that Segue depends on."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from glob import escape
from pathlib import Path
from typing import NamedTuple

from warehouse.errors import BadInputError
from warehouse.files.scratch import scratch_folder


class _Files(NamedTuple):
    folder: Path
    pattern: str
    role: str


@dataclass(frozen=True)
class ProtectedFiles:
    """The files that no output may replace, whether or not they exist yet."""

    _files: tuple[_Files, ...] = ()

    def including(self, role: str, paths: Iterable[Path], *suffixes: str) -> "ProtectedFiles":
        """Return a copy that also protects these paths, and each with any of these suffixes.

        `role` says in messages what the files are. A suffix may hold the wildcard `*`.
        """
        added = (
            _Files(path.parent, escape(path.name) + suffix, role)
            for path in map(_real, paths)
            for suffix in ("", *suffixes)
        )
        return self | ProtectedFiles(tuple(added))

    def __or__(self, other: "ProtectedFiles") -> "ProtectedFiles":
        return ProtectedFiles(self._files + other._files)

    def check(self, output: Path) -> None:
        """Raise if `output` is a protected file, even under another path or through a link."""
        real = _real(output)
        for folder, pattern, role in self._files:
            by_name = real.parent == folder and fnmatchcase(real.name, pattern)
            if by_name or (real.exists() and any(map(real.samefile, _present(folder, pattern)))):
                raise BadInputError(f"Cannot write {output}: it is {role}. Name another file.")


@contextmanager
def whole_file(path: Path, protected: ProtectedFiles) -> Iterator[Path]:
    """Yield a temporary path, whose content replaces that of `path` if the block succeeds.

    A file that is replaced keeps its mode, and a link stays a link.
    """
    protected.check(path)
    target = _real(path)
    # Renaming would separate a file from its other hard links, and destroy a pipe or a device.
    in_place = path.exists() and (not path.is_file() or path.stat().st_nlink > 1)
    if path.is_dir() or not (in_place or target.parent.is_dir()):
        raise BadInputError(f"Cannot write {path}: name a file in a folder that exists.")
    try:
        with scratch_folder(None if in_place else target.parent) as folder:
            yield (draft := folder / "draft")
            if not in_place:
                _replace(target, draft)
                return
            with draft.open("rb") as content, path.open("wb") as file:
                shutil.copyfileobj(content, file)
    except PermissionError as error:
        raise BadInputError(f"Cannot write {path}: {error.strerror}.") from None


def make_folder(path: Path, protected: ProtectedFiles) -> None:
    """Create a folder for outputs, with its parents, unless it exists."""
    for folder in (path, *path.parents):
        if not folder.is_dir():  # An output may lie within a folder that is an input.
            protected.check(folder)
    try:
        path.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise BadInputError(f"Cannot make the folder {path}: {error.strerror}.") from None


def _replace(target: Path, draft: Path) -> None:
    if target.exists():
        # Changing a file's owner usually needs privileges, and Windows has no `chown`.
        with suppress(PermissionError, AttributeError):
            os.chown(draft, target.stat().st_uid, target.stat().st_gid)
        shutil.copymode(target, draft)
    draft.replace(target)


def _real(path: Path) -> Path:
    """Resolve a path like `Path.resolve`, but without raising on a symlink loop."""
    return Path(os.path.realpath(path))


def _present(folder: Path, pattern: str) -> Iterator[Path]:
    return filter(Path.exists, folder.glob(pattern))
