"""Try the sources of genres in order of quality, storing each one's results before the next."""

import os
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from warehouse.db.database import SqlDatabase
from warehouse.errors import BadInputError
from warehouse.songs.genres.dump import Progress, read_dump
from warehouse.songs.genres.inference import infer_genres
from warehouse.songs.genres.matching import count_songs, songs_by_name
from warehouse.songs.genres.store import Outcome, open_transactions, store_findings
from warehouse.songs.genres.votes import Finding

if TYPE_CHECKING:
    from warehouse.songs.genres.client import Client

DISCOGS_URL = "https://api.discogs.com"


@dataclass
class Report:
    outcomes: list[Outcome] = field(default_factory=list)
    failed: int = 0  # This counts the songs whose API search failed.


def open_api() -> AbstractContextManager["Client"]:
    """Open a client for Discogs' API, with the token in `DISCOGS_TOKEN`."""
    from warehouse.songs.genres.client import open_client  # It needs the extra.
    from warehouse.songs.genres.pacing import Pacer

    url = os.environ.get("SEGUE_DISCOGS_URL", DISCOGS_URL)
    return open_client(url, os.environ.get("DISCOGS_TOKEN", ""), Pacer())


def add_genres(
    database: SqlDatabase,
    *,
    dump: Path | None = None,
    api: "Client | None" = None,
    limit: int | None = None,
    infer: bool = False,
    dry_run: bool = False,
    progress: Progress = lambda doing, done: None,
) -> Report:
    """Add genres from the dump, the API and inference, whichever are requested.

    A dry run stores nothing and sends no request to the API.
    """
    report = Report()
    sought, listed = _search_dump(database, dump, progress) if dump else (0, {})
    with open_transactions(database, dry_run=dry_run) as transaction:
        if dump:
            with transaction() as connection:
                changes = store_findings(connection, "discogs_dump", listed)
            found = sum(bool(each.genres) for each in listed.values())
            report.outcomes.append(Outcome("discogs_dump", sought, found, *changes))
        if api:
            from warehouse.songs.genres.top_up import pending_songs, top_up  # It needs the extra.

            with transaction() as connection:
                pending = pending_songs(connection)[:limit]
            if dry_run:
                outcome = Outcome("discogs_api", count_songs(pending), 0, 0, 0)
            else:
                outcome, report.failed = top_up(transaction, api, pending, progress)
            report.outcomes.append(outcome)
        if infer:
            with transaction() as connection:
                report.outcomes.append(infer_genres(connection))
    return report


def _search_dump(
    database: SqlDatabase, dump: Path, progress: Progress
) -> tuple[int, dict[int, Finding]]:
    """Return the number of songs searched for, and what was found by song id.

    No transaction is open while the dump is read.
    """
    with database.read() as connection:
        wanted = songs_by_name(connection)
    if not wanted:
        raise BadInputError(
            "No song has both an artist and a title to look for. Import some first."
        )
    found = read_dump(dump, wanted, progress)
    by_song = {song: each for name, each in found.items() for song in wanted[name].ids}
    return count_songs(wanted.values()), by_song
