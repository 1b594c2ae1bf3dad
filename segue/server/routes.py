"""The routes of Segue's own API. Each calls one method of `Access`."""

from collections.abc import Sequence
from itertools import groupby
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Body, Depends, Query, Response
from fastapi.security import HTTPBearer
from pydantic import BaseModel

from segue.server import shapes
from segue.server.guard import Allowed, GuardedRoute, Lanes

public = APIRouter()
router = APIRouter(
    prefix="/v1", route_class=GuardedRoute, dependencies=[Depends(HTTPBearer(auto_error=False))]
)

Whose = Annotated[shapes.Whose, Query()]
InSource = Annotated[shapes.InSource, Query()]
_ROWS = Body(min_length=1, max_length=shapes.MAX_ROWS)


@public.get("/health")
async def health(lanes: Lanes) -> shapes.Status:
    """Check that the server runs and that the database answers."""
    await lanes.reading.run(lanes.service.check_health)
    return shapes.Status()


@router.get("/lists", response_model=shapes.Songs)
async def lists(access: Allowed, lanes: Lanes, whose: Whose) -> Response:
    """Get the served list of a playlist or a listener, or one of their shelves."""
    if whose.shelf is not None:
        return _json(songs=[*await lanes.reading.run(access.shelves, **dict(whose))])
    return _json(
        songs=[*await lanes.reading.run(access.lists, **whose.model_dump(exclude={"shelf"}))]
    )


@router.get("/shelves", response_model=shapes.Shelves)
async def shelves(access: Allowed, lanes: Lanes, whose: Whose) -> Response:
    """Get all the shelves of a listener or a playlist, in the order of a home page."""
    songs = await lanes.reading.run(access.shelves, **dict(whose))
    by_shelf = groupby(songs, lambda song: (song.shelf, song.shelf_title))
    return _json(
        shelves=[
            {"shelf": name, "title": title, "songs": [*own]} for (name, title), own in by_shelf
        ]
    )


@router.post("/recommend", response_model=shapes.Songs)
async def recommend(access: Allowed, lanes: Lanes, wish: shapes.Wish) -> Response:
    """Make one list now: for some songs, a playlist, a listener, or a listener's radio."""
    return _json(songs=[*await lanes.computing.run(access.recommend, **dict(wish))])


@router.get("/similar", response_model=shapes.SimilarSongs | shapes.SimilarArtists)
async def similar(access: Allowed, lanes: Lanes, like: Annotated[shapes.Like, Query()]) -> Response:
    """Get the songs most like a song, or the artists most like an artist."""
    rows = [*await lanes.reading.run(access.similar, **dict(like))]
    return _json(songs=rows) if like.artist is None else _json(artists=rows)


@router.post("/events")
async def events(
    access: Allowed,
    lanes: Lanes,
    rows: Annotated[list[shapes.Event], _ROWS],
    into: InSource,
) -> shapes.Stored:
    """Store what users were shown, took or dismissed. One bad row refuses all."""
    return shapes.Stored(**await lanes.writing.run(access.import_events, _cells(rows), into.source))


@router.post("/plays")
async def plays(
    access: Allowed,
    lanes: Lanes,
    rows: Annotated[list[shapes.Play], _ROWS],
    into: InSource,
) -> shapes.Stored:
    """Store plays, under the rules of an import. One bad row refuses all."""
    return shapes.Stored(**await lanes.writing.run(access.import_plays, _cells(rows), into.source))


def _cells(rows: Sequence[BaseModel]) -> list[dict[str, Any]]:
    return [row.model_dump(exclude_none=True) for row in rows]


def _json(**fields: object) -> Response:
    """The views' rows need no validation, which would take longer than reading them."""
    return Response(orjson.dumps(fields), media_type="application/json")
