"""Expected errors. Each carries one message for the user and the exit code that goes with it."""


class SegueError(Exception):
    """A job could not be done."""

    exit_code = 1


class BadInputError(SegueError):
    """A file, option or setting is wrong. Nothing was changed."""

    exit_code = 2


class SchemaMismatchError(BadInputError):
    """The database's schema is not the one that this version of Segue works with."""


class DatabaseFailedError(SegueError):
    """The database could not be reached, or refused an operation."""


class ClusterFailedError(SegueError):
    """The Dask cluster could not be reached, or has no workers left."""


class RunRejectedError(SegueError):
    """The gate kept a night's lists from being published."""


class ModelsFailedError(SegueError):
    """The night was published, but some of its models failed and keep their old lists."""


class LockHeldError(SegueError):
    """Another run is under way."""

    exit_code = 3


def explain(error: BaseException) -> str:
    """One line on what went wrong, for a log or a table."""
    if isinstance(error, KeyboardInterrupt):
        return "Interrupted."
    return str(error) if isinstance(error, SegueError) else f"{type(error).__name__}: {error}"
