"""Keep compiled kernels on disk, and use them only while they are current and undamaged.

Numba's own cache does not suffice. It watches only a kernel's own file, although the compiled code
includes kernels and constants from other files. It also loads a damaged file, and fails if no
folder is writable.
"""

import inspect
import logging
import os
import pickle
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile
from types import CodeType
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

log = logging.getLogger(__name__)

_CHECKSUM_BYTES = sha256().digest_size


class KernelCache(NullCache):
    """One kernel's cache, with a file for each signature.

    A file starts with a checksum of its content and of everything that it was compiled from. So an
    outdated file and a damaged one are both compiled again and replaced.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._source = function, Path(inspect.getfile(function))
        self._name = f"{self._source.stem}.{function.__name__}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Return the compiled kernel, or None if no folder has a sound copy."""
        target_context.refresh()
        for folder in _folders():
            with suppress(OSError), self._file(folder, sig, target_context).open("rb") as file:
                if _is_trusted(folder.stat()) and _is_trusted(os.fstat(file.fileno())):
                    checksum, content = file.read(_CHECKSUM_BYTES), file.read()
                    if checksum == self._checksum(content):
                        stored_signature, parts = pickle.loads(content)
                        if stored_signature == sig:
                            return CompileResult._rebuild(target_context, *parts)
        _announce_compiling()
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        """Store the compiled kernel in the first folder that takes it, if any does."""
        if cres.library.has_dynamic_globals:  # The code holds addresses in this process.
            return
        content = dumps((sig, cres._reduce()))
        for folder in _folders():
            with suppress(OSError):
                folder.mkdir(0o755, parents=True, exist_ok=True)
                if _is_trusted(folder.stat()):
                    file = self._file(folder, sig, cres.target_context)
                    _replace(file, self._checksum(content) + content)
                    return

    def _file(self, folder: Path, signature: Any, target_context: Any) -> Path:
        """Installations, processors and Python versions that share a folder get separate files."""
        machine = target_context.codegen().magic_tuple(), sys.implementation.cache_tag
        bounds_checks = os.environ.get("NUMBA_BOUNDSCHECK")
        variant = repr((str(self._source), signature, machine, bounds_checks))
        return folder / f"{self._name}.{sha256(variant.encode()).hexdigest()[:16]}"

    def _checksum(self, content: bytes) -> bytes:
        compiled_from = numba.__version__.encode(), *_ingredients(self._function, set())
        return sha256(b"".join([*compiled_from, content])).digest()


@cache
def _announce_compiling() -> None:
    log.info(
        "Compiling Segue's numerical code for this machine, which can take half a minute. "
        "The result is kept for next time."
    )


def _ingredients(function: Any, seen: set[object]) -> Iterator[bytes]:
    """Yield a function's source file, and the same for all that it uses, or a constant's value."""
    seen.add(function)
    yield Path(inspect.getfile(function)).read_bytes()
    for name in _names(function.__code__):
        value = function.__globals__.get(name)
        if inner := getattr(value, "__wrapped__", None):
            yield from () if inner in seen else _ingredients(inner, seen)
        elif not (inspect.ismodule(value) or callable(value)):
            yield pickle.dumps(value)


def _names(code: CodeType) -> list[str]:
    nested = (each for each in code.co_consts if isinstance(each, CodeType))
    return [*code.co_names, *(name for each in nested for name in _names(each))]


def _folders() -> list[Path]:
    """Return the folders that may hold compiled kernels, best first."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "segue-kernels")]
    folders = [Path(__file__).parent / "__pycache__" / "segue-kernels"]
    with suppress(RuntimeError):  # The user may have no home.
        caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
        folders.append(caches / "segue-kernels")
    return folders


def _is_trusted(status: os.stat_result) -> bool:
    """Return whether only this user and root can write to a file or folder, as it holds code."""
    if sys.platform == "win32":
        return True  # Windows reports neither owners nor these permissions.
    is_shared = status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return status.st_uid in (0, os.geteuid()) and not is_shared


def _replace(path: Path, content: bytes) -> None:
    """Write the file so that another process reads either all of it or none."""
    with NamedTemporaryFile(dir=path.parent, delete=False) as file:
        draft = Path(file.name)
    try:
        draft.write_bytes(content)
        draft.chmod(0o644)  # An image that root has warmed up is run as another user.
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
