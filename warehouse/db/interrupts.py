"""Let a signal reach work that Python's `KeyboardInterrupt` cannot stop by itself."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

_cancellers: list[Callable[[], object]] = []


@contextmanager
def cancellable_by(cancel: Callable[[], object]) -> Iterator[None]:
    """Register `cancel` to be called by `cancel_work` for the duration of the block."""
    _cancellers.append(cancel)
    try:
        yield
    finally:
        _cancellers.remove(cancel)


def cancel_work() -> None:
    for cancel in _cancellers.copy():
        cancel()
