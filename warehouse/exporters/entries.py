"""Read the songs of published lists, with the details that a player needs to find them."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

from sqlalchemy import text

from warehouse.db.database import Database
from warehouse.db.lookup import find_playlist
from warehouse.errors import BadInputError
from warehouse.files.resources import read_sql
from warehouse.results.publishing import require_lists


class Entry(NamedTuple):
    """One song of a published list."""

    run_id: int
    model: str
    playlist_id: int
    playlist_source: str
    playlist_key: str
    playlist_name: str | None
    rank: int
    song_source: str
    song_key: str
    artist: str | None
    title: str | None
    score: float | None
    origin: str
    spotify_id: str | None
    isrc: str | None
    mbid: str | None
    location: str | None
    album: str | None
    year: int | None
    duration: float | None
    flags: str | None


@contextmanager
def read_entries(
    database: Database, playlist: str | None, source: str | None, model: str | None
) -> Iterator[Iterator[Entry]]:
    """Stream the entries one list after another, from a single snapshot of the database."""
    with database.read() as connection:
        require_lists(connection, model)
        wanted = {
            "model": model,
            "playlist_id": None
            if playlist is None
            else find_playlist(connection, playlist, source),
            "playlist_source": source,
        }
        query = read_sql("export/entries").format(
            view="served_recommendations" if model is None else "current_recommendations",
            filters="".join(f" AND {c} = :{c}" for c, value in wanted.items() if value is not None),
        )
        rows = connection.execution_options(yield_per=10_000).execute(text(query), wanted)
        if (first := rows.fetchone()) is None:
            raise BadInputError("There is nothing to export: no such list has any songs.")
        yield map(Entry._make, chain([first], rows))
