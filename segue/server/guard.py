"""What a request passes before its route: the token, the rate, and the size of its body.

The work itself runs in threads, in one of three lanes. So stored lists are served while a model
loads or a write waits.
"""

from collections.abc import Callable, Coroutine
from functools import partial
from itertools import chain
from typing import Annotated, Any, ClassVar, ParamSpec, TypeVar

import anyio
import orjson
from fastapi import Depends, HTTPException, Request, Response
from fastapi.routing import APIRoute
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from segue.api.access import Access, Service
from segue.server.errors import RETRY_SOON

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

MAX_BODY_BYTES = 11 * 10**6  # ListenBrainz allows 1,000 listens of 10,240 bytes.
MAX_DEPTH = 32
LISTENER_RATE, APPLICATION_RATE = RateLimitItemPerMinute(600), RateLimitItemPerMinute(300_000)
_SECONDS_FOR_A_BODY = 60


class Lane:
    """So many threads. A request waits `queueing` seconds for one, and `working` for its result."""

    def __init__(self, threads: int, queueing: float, working: float) -> None:
        self._turns, self._queueing, self._working = anyio.Semaphore(threads), queueing, working

    async def run(
        self, work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        with anyio.move_on_after(self._queueing) as scope:
            async with self._turns:
                scope.deadline = anyio.current_time() + self._working
                return await anyio.to_thread.run_sync(
                    partial(work, *args, **kwargs), abandon_on_cancel=True
                )
        raise HTTPException(503, "The server is busy. Try again.", RETRY_SOON)


class Shared:
    """All that the requests to one server have in common."""

    def __init__(self, service: Service) -> None:
        self.service, self.rates = service, FixedWindowRateLimiter(MemoryStorage())
        self.reading = Lane(threads=4, queueing=3, working=5)
        self.computing = Lane(threads=2, queueing=30, working=120)
        self.writing = Lane(threads=1, queueing=5, working=120)  # Imports lock each other out.


class GuardedRequest(Request):
    """A request whose body is JSON within the limits, whatever its Content-Type says."""

    access: Access | None = None

    async def body(self) -> bytes:
        if not hasattr(self, "_body"):
            too_large = HTTPException(413, f"A body may have at most {MAX_BODY_BYTES:,} bytes.")
            if int(self.headers.get("content-length", 0)) > MAX_BODY_BYTES:
                raise too_large
            received = bytearray()
            with anyio.move_on_after(_SECONDS_FOR_A_BODY) as scope:
                async for chunk in self.stream():
                    received += chunk
                    if len(received) > MAX_BODY_BYTES:
                        raise too_large
            if scope.cancelled_caught:
                raise HTTPException(408, "The body took too long to arrive.")
            self._body = bytes(received)
        return self._body

    async def json(self) -> Any:
        try:
            document = orjson.loads(await self.body())
        except orjson.JSONDecodeError as error:
            raise HTTPException(400, f"The body is not JSON: {error}.") from None
        level: list[Any] = [[document]]
        for _ in range(MAX_DEPTH + 1):
            values = chain.from_iterable(
                each.values() if isinstance(each, dict) else each for each in level
            )
            if not (level := [value for value in values if isinstance(value, dict | list)]):
                return document
        raise HTTPException(400, f"The body may be nested at most {MAX_DEPTH} levels deep.")


class GuardedRoute(APIRoute):
    """A route that looks at the token first, so that a stranger's body is never read."""

    scheme: ClassVar = "Bearer"
    too_many: ClassVar = 429

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(given: Request) -> Response:
            others = [pair for pair in given.scope["headers"] if pair[0] != b"content-type"]
            given.scope["headers"] = [*others, (b"content-type", b"application/json")]
            request = GuardedRequest(given.scope, given.receive)
            if not (token := self.token_of(request)):
                raise self.refusal(
                    f"Send a token, in the header Authorization: {self.scheme} TOKEN"
                )
            shared = await _shared(request)
            request.access = await shared.reading.run(shared.service.access, token)
            self.admit(request)
            if request.access:
                token_id, _, listener = request.access.holder
                rate = APPLICATION_RATE if listener is None else LISTENER_RATE
                if not shared.rates.hit(rate, str(token_id)):
                    message = f"This token may make {rate.amount:,} requests a minute."
                    raise HTTPException(self.too_many, message, {"Retry-After": "60"})
            return await handle(request)

        return guarded

    def token_of(self, request: Request) -> str:
        """Clients differ in the case of the scheme."""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        return token.strip() if scheme.lower() == self.scheme.lower() else ""

    def admit(self, request: GuardedRequest) -> None:
        if request.access is None:
            raise self.refusal("The token is unknown, or has been revoked.")

    def refusal(self, message: str) -> HTTPException:
        return HTTPException(401, message, {"WWW-Authenticate": self.scheme})


async def _access(request: Request) -> Access | None:
    assert isinstance(request, GuardedRequest)
    return request.access


async def _shared(request: Request) -> Shared:
    shared: Shared = request.app.state.shared
    return shared


Allowed = Annotated[Access, Depends(_access)]
MaybeAllowed = Annotated[Access | None, Depends(_access)]
Lanes = Annotated[Shared, Depends(_shared)]
