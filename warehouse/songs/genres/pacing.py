"""Keep within Discogs' rate limit, which is a number of requests in any 60 seconds."""

import time
from collections.abc import Callable, Mapping
from http import HTTPStatus

WINDOW_SECONDS = 60
_USUAL_LIMIT = 60
_SPARE_REQUESTS = 2  # Stay below the limit, because reaching it forces a pause.
_LONGEST_PAUSE_SECONDS = 600


class Pacer:
    """A rate limiter that spaces requests evenly, and pauses if others have used up the limit."""

    def __init__(
        self,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self.sleep = sleep
        self._clock = clock
        self._limit = _USUAL_LIMIT
        self._next_turn = clock()

    def wait(self) -> None:
        """Return when the next request may be sent."""
        if (early := self._next_turn - self._clock()) > 0:
            self.sleep(early)
        self._next_turn = self._clock() + WINDOW_SECONDS / max(self._limit - _SPARE_REQUESTS, 1)

    def observe(self, status: int, headers: Mapping[str, str]) -> None:
        """Update the limit and the next request's time from a response's status and headers."""
        self._limit = _number(headers, "X-Discogs-Ratelimit") or self._limit
        remaining = _number(headers, "X-Discogs-Ratelimit-Remaining")
        exhausted = status == HTTPStatus.TOO_MANY_REQUESTS or remaining == 0
        pause = _number(headers, "Retry-After") or (WINDOW_SECONDS if exhausted else 0)
        self._next_turn = max(self._next_turn, self._clock() + min(pause, _LONGEST_PAUSE_SECONDS))


def _number(headers: Mapping[str, str], name: str) -> int | None:
    value = headers.get(name, "")
    return int(value) if value.isdecimal() else None
