"""The errors that Segue expects. Each has a message for the user, and an exit code.

A message names options and next steps through `warehouse.wording`.
"""

import errno
import re
from collections.abc import Iterator

from warehouse.text import hide_passwords

# How threads, shared libraries, DuckDB and LLVM say that they were refused memory.
_NO_MEMORY = re.compile(
    r"can't start new thread|failed to map segment|cannot map zero-fill|bad_alloc"
    r"|Out of Memory Error|Cannot allocate memory",
    re.IGNORECASE,
)


class SegueError(Exception):
    """A job could not be done."""

    exit_code = 1

    def __init__(self, *args: object, run_id: int | None = None) -> None:
        """A message may quote what the user typed, and that may be a URL with a password."""
        self.run_id = run_id  # The stored run that the error is about, if there is one.
        super().__init__(
            *(hide_passwords(each) if isinstance(each, str) else each for each in args)
        )


class BadInputError(SegueError):
    """A file, option or setting is wrong. Nothing was changed."""

    exit_code = 2


class NotFoundError(BadInputError):
    """A playlist, listener, song or other thing that was named does not exist."""


class ForbiddenError(BadInputError):
    """A token does not allow what was asked for."""


class AmbiguousError(BadInputError):
    """A key or a name fits several things, usually in different sources."""


class SchemaMismatchError(BadInputError):
    """The database's schema is not the one that this version of Segue works with."""


class DatabaseFailedError(SegueError):
    """The database could not be reached, or refused an operation."""


class DiskFullError(SegueError):
    """A scratch file or an output could not be written, for lack of space."""


class BrokenModelError(SegueError):
    """A model returned something of the wrong shape, format or type."""


class ClusterFailedError(SegueError):
    """The Dask cluster could not be reached, or has no workers left."""


class RunRejectedError(SegueError):
    """A run was much worse than the last one, so its lists were not published."""


class ModelsFailedError(SegueError):
    """The night was published, but some of its models failed and keep their old lists."""


class NightNeededError(SegueError):
    """A refresh could neither load a served model nor fit it again."""


class LockHeldError(SegueError):
    """Another run is under way."""

    exit_code = 3


def explain(error: BaseException) -> str:
    """One line on what went wrong, for a log or a table."""
    if is_interruption(error):
        return "Interrupted."
    if _is_lack_of_memory(error):
        return (
            "Segue ran out of memory. Give it more, check `ulimit -v`, "
            "or set NUMBA_NUM_THREADS to use fewer threads."
        )
    if isinstance(error, SegueError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return hide_passwords(": ".join(map(str, filter(None, [error.filename, error.strerror]))))
    return hide_passwords(f"{type(error).__name__}: {error}")


def is_expected(error: BaseException) -> bool:
    """Whether `explain` says all there is to say, so that a traceback would help nobody."""
    is_environmental = isinstance(error, OSError) or _is_lack_of_memory(error)
    return isinstance(error, SegueError) or is_interruption(error) or is_environmental


def is_interruption(error: BaseException | None) -> bool:
    """Whether Ctrl-C or SIGTERM is behind the error.

    SQLite and DuckDB replace the `KeyboardInterrupt` with an error of their own, and other
    libraries wrap it in one.
    """
    return any(
        isinstance(link, KeyboardInterrupt)
        or getattr(link, "sqlite_errorname", None) == "SQLITE_INTERRUPT"
        or (type(link), link.args) == (RuntimeError, ("Query interrupted",))
        for link in _chain(error)
    )


def _is_lack_of_memory(error: BaseException) -> bool:
    return any(
        isinstance(link, MemoryError)
        or getattr(link, "errno", None) == errno.ENOMEM
        or (not isinstance(link, SegueError) and _NO_MEMORY.search(str(link)))
        for link in _chain(error)
    )


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    """The error, and those that were being handled when it was raised."""
    while error is not None:
        yield error
        error = error.__context__
