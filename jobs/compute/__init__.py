"""Run work in parallel, in threads or on a Dask cluster, and report its progress."""

from collections.abc import Callable

Progress = Callable[[str, float], None]  # Takes the current step and its completed fraction.


def no_progress(doing: str, done: float) -> None:
    """Ignore a progress report, for callers that do not show progress."""
