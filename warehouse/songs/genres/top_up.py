"""Ask the API about the songs that still lack a genre, storing each answer as it comes."""

import logging
from datetime import UTC, datetime

from sqlalchemy import Connection, exists, func, insert, literal, select

from warehouse.errors import SegueError
from warehouse.schema.base import Moment
from warehouse.schema.inputs import genre_lookups, playlist_songs, ratings, songs
from warehouse.songs.genres.api import look_up
from warehouse.songs.genres.client import Client, SearchFailedError
from warehouse.songs.genres.dump import Progress
from warehouse.songs.genres.matching import NAMED_SONGS, Namesakes, count_songs, songs_by_name
from warehouse.songs.genres.store import HAS_REAL_GENRE, Outcome, Transactions, store_findings

log = logging.getLogger(__name__)

_LOOKED_UP = exists().where(genre_lookups.c.song_id == songs.c.id)
_ORDINARY_SEARCH = ("Nirvana", "Lithium")


def pending_songs(connection: Connection) -> list[Namesakes]:
    """Return the songs not yet looked up that have no genre, or only an inferred one.

    The songs in the most playlists come first, with ties broken by the number of ratings.
    """
    playlists = select(func.count(playlist_songs.c.playlist_id.distinct())).where(
        playlist_songs.c.song_id == songs.c.id
    )
    raters = select(func.count()).where(ratings.c.song_id == songs.c.id)
    query = NAMED_SONGS.where(~HAS_REAL_GENRE, ~_LOOKED_UP).order_by(
        playlists.scalar_subquery().desc(), raters.scalar_subquery().desc(), songs.c.id
    )
    return list(songs_by_name(connection, query).values())


def top_up(
    transaction: Transactions, client: Client, pending: list[Namesakes], progress: Progress
) -> tuple[Outcome, int]:
    """Look up the pending songs and store their genres.

    Return the outcome and the number of songs whose search failed. Those songs stay pending.
    """
    found = added = removed = failed = 0
    for number, (artist, title, ids) in enumerate(pending):
        progress(f"Searched {number:,} of {len(pending):,}", number / len(pending))
        try:
            finding = look_up(client, artist, title)
        except SearchFailedError as error:
            _stop_if_down(client)
            log.warning("The search for %s - %s failed (%s).", artist, title, error)
            failed += len(ids)
            continue
        with transaction() as connection:
            _record_answer(connection, ids)
            more, fewer = store_findings(connection, "discogs_api", dict.fromkeys(ids, finding))
        found += len(ids) if finding.genres else 0
        added, removed = added + more, removed + fewer
    return Outcome("discogs_api", count_songs(pending), found, added, removed), failed


def _stop_if_down(client: Client) -> None:
    """Raise if a search that normally succeeds fails too, which means that Discogs is down.

    Some searches always fail. If one failure stopped the job, it would never get past those songs.
    """
    try:
        client.search(*_ORDINARY_SEARCH)
    except SearchFailedError as error:
        raise SegueError(
            f"Discogs is not answering ({error}). "
            "Its answers so far are stored; run the command again to go on."
        ) from None


def _record_answer(connection: Connection, ids: list[int]) -> None:
    now = literal(datetime.now(UTC), Moment)
    rows = select(songs.c.id, now).where(songs.c.id.in_(ids), ~_LOOKED_UP)
    connection.execute(insert(genre_lookups).from_select(["song_id", "looked_up_at"], rows))
