"""How a job says where it is."""

from collections.abc import Callable

Progress = Callable[[str, float], None]  # What is being done, and the share of it that is done.


def no_progress(doing: str, done: float) -> None:
    """For callers that show none."""
