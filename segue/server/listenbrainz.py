"""The two routes of ListenBrainz's protocol that a scrobbler needs."""

from typing import Annotated, Any, ClassVar, Literal, Self

import orjson
from fastapi import APIRouter, Depends, Request
from fastapi.security import APIKeyHeader
from pydantic import BaseModel, Field, StringConstraints, model_validator

from segue.server.guard import Allowed, GuardedRequest, GuardedRoute, Lanes, MaybeAllowed
from segue.server.shapes import Status

MAX_LISTENS, MAX_LISTEN_BYTES = 1000, 10_240
_NEEDS_A_LISTENER = (
    "Scrobbles need a listener's token, from `segue token create NAME --listener KEY`."
)

_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _ScrobbleRoute(GuardedRoute):
    scheme: ClassVar = "Token"
    too_many: ClassVar = 503  # Navidrome keeps a listen for later only after a 500 or a 503.

    def admit(self, request: GuardedRequest) -> None:
        super().admit(request)
        if request.access and request.access.holder.listener is None:
            raise self.refusal(_NEEDS_A_LISTENER)


class _ValidationRoute(_ScrobbleRoute):
    def token_of(self, request: Request) -> str:
        """Older clients put it in the query."""
        return super().token_of(request) or request.query_params.get("token", "")

    def admit(self, request: GuardedRequest) -> None:
        """The answer itself says whether the token is valid."""


class TrackMetadata(BaseModel):
    artist_name: _Name
    track_name: _Name
    release_name: str | None = None
    additional_info: dict[str, Any] | None = None


class Listen(BaseModel):
    listened_at: int | None = Field(
        default=None, ge=0, strict=True, description="Its start, in seconds since 1970."
    )
    track_metadata: TrackMetadata

    @model_validator(mode="before")
    @classmethod
    def _is_small_enough(cls, listen: object) -> object:
        if len(orjson.dumps(listen)) > MAX_LISTEN_BYTES:
            raise ValueError(f"a listen may have at most {MAX_LISTEN_BYTES:,} bytes")
        return listen


class Submission(BaseModel):
    listen_type: Literal["single", "import", "playing_now"]
    payload: list[Listen] = Field(min_length=1, max_length=MAX_LISTENS)

    @model_validator(mode="after")
    def _has_times(self) -> Self:
        if self.listen_type != "playing_now" and any(x.listened_at is None for x in self.payload):
            raise ValueError("each listen needs listened_at, unless its type is playing_now")
        return self


class Validity(BaseModel):
    code: Literal[200] = 200
    message: str
    valid: bool
    user_name: str | None = None


async def validate_token(access: MaybeAllowed) -> Validity:
    """Say whether a token can scrobble, and for which listener."""
    if access is None:
        return Validity(message="Token invalid.", valid=False)
    if access.holder.listener is None:
        return Validity(message=_NEEDS_A_LISTENER, valid=False)
    return Validity(message="Token valid.", valid=True, user_name=access.holder.listener)


async def submit_listens(access: Allowed, lanes: Lanes, submission: Submission) -> Status:
    """Store listens as plays of the token's listener. What is playing now is no play."""
    if submission.listen_type != "playing_now":
        await lanes.writing.run(access.import_listens, submission.model_dump()["payload"])
    return Status()


_header = APIKeyHeader(
    name="Authorization", scheme_name="Token", description="Token TOKEN", auto_error=False
)
router = APIRouter(prefix="/1", dependencies=[Depends(_header)])
router.add_api_route(
    "/validate-token",
    validate_token,
    route_class_override=_ValidationRoute,
    response_model_exclude_none=True,
)
router.add_api_route(
    "/submit-listens", submit_listens, methods=["POST"], route_class_override=_ScrobbleRoute
)
