"""Let the candidates in tuning share the expensive parts of their fits."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_LAST: ContextVar[dict[object, tuple[object, object, object]] | None] = ContextVar(
    "last results", default=None
)


@contextmanager
def reusing_fits() -> Iterator[None]:
    """Turn on caching for `reusable` functions. It is otherwise off, to save memory in a night."""
    token = _LAST.set({})
    try:
        yield
    finally:
        _LAST.reset(token)


def reusable(function: Function) -> Function:
    """Cache the last result of `function(data, *params)` while `reusing_fits` is active.

    The result is reused if `data` is the same object and the parameters are equal.
    """

    @wraps(function)
    def remembering(data: object, *params: object) -> object:
        if (last := _LAST.get()) is None:
            return function(data, *params)
        if function not in last or last[function][0] is not data or last[function][1] != params:
            last[function] = data, params, function(data, *params)
        return last[function][2]

    return cast(Function, remembering)
