"""Turn every failure into JSON of one shape, which is also that of ListenBrainz."""

import logging
from collections.abc import Mapping
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from warehouse.errors import (
    AmbiguousError,
    BadInputError,
    DatabaseFailedError,
    DiskFullError,
    ForbiddenError,
    NotFoundError,
    SchemaMismatchError,
    SegueError,
    explain,
)
from warehouse.wording import Spelling

log = logging.getLogger(__name__)

RETRY_SOON = {"Retry-After": "2"}
_STATUSES = {NotFoundError: 404, ForbiddenError: 403, AmbiguousError: 409, BadInputError: 400}
_OUTAGES = DatabaseFailedError, SchemaMismatchError, DiskFullError


class Error(BaseModel):
    code: int = Field(description="The HTTP status.")
    error: str = Field(description="The cause, in a sentence.")
    field: str | None = Field(
        description="Where the request does not fit the schema, as in 0.kind."
    )


class FieldSpelling(Spelling):
    """Messages name an option as the field of a request, and a next step as a command."""

    def option(self, name: str, value: object) -> str:
        return f"`{name}`"

    def call(self, method: str, *arguments: object, **options: object) -> str:
        return f"`segue {method.replace('_', ' ')}`"


def _answer(
    code: int, error: str, field: str | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    return JSONResponse(Error(code=code, error=error, field=field).model_dump(), code, headers)


async def _refused(_: Request, error: HTTPException) -> Response:
    return _answer(error.status_code, error.detail, headers=error.headers)


async def _invalid(_: Request, error: RequestValidationError) -> Response:
    problem = error.errors()[0]
    place, *path = problem["loc"]
    field = ".".join(map(str, path)) or place
    return _answer(400, f"{field}: {problem['msg'].removeprefix('Value error, ')}.", field)


async def _failed(request: Request, error: Exception) -> Response:
    """The cause of a failure on this side goes only to the log, as it may name hosts and files."""
    if isinstance(error, _OUTAGES):
        log.error("%s", explain(error))
        return _answer(
            503, "The database is busy or cannot be reached. Try again.", None, RETRY_SOON
        )
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return _answer(status, str(error))
    log.error("%s %s failed: %s", request.method, request.url.path, explain(error))
    return _answer(500, "The server failed. Its log has the cause.")


HANDLERS: dict[Any, Any] = {
    HTTPException: _refused,
    RequestValidationError: _invalid,
    SegueError: _failed,
    Exception: _failed,
}
RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Error, "description": "The request was refused, and changed nothing."},
    "5XX": {"model": Error, "description": "Try again. A write that is repeated counts once."},
}
