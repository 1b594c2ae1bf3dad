"""Store each song's artists and versions, and the splits of credits that a user corrects."""

import json
import logging
from collections.abc import Sequence

from sqlalchemy import Connection, delete, insert, select, text

from warehouse.credits import digest, pull_song_artists, pull_songs, read_names
from warehouse.db.database import Database
from warehouse.db.query import Rows
from warehouse.db.store import Store, open_store
from warehouse.db.workspace import open_workspace
from warehouse.errors import BadInputError, NotFoundError
from warehouse.schema.inputs import artists, credit_splits, names_digest, song_artists, songs
from warehouse.songs.folding import fold_artist, fold_credit, fold_words
from warehouse.songs.names import MAX_KEY_LENGTH, real_name
from warehouse.text import listed

log = logging.getLogger(__name__)

_SPLIT_CREDITS = """
    SELECT coalesce(s.credit, own.name) AS credit, c.position, c.name AS artist, c.role,
           count(*) AS songs
    FROM songs s
    JOIN artists own ON own.id = s.artist_id
    JOIN song_artists c ON c.song_id = s.id
    WHERE s.whole_credit IS NULL AND s.id IN (SELECT song_id FROM song_artists WHERE position = 2)
    GROUP BY 1, 2, 3, 4
    ORDER BY 1, 2, 3
"""


def update_credits(store: Store) -> None:
    """Bring the stored artists and versions in line with the songs' names."""
    workspace, connection = store.workspace, store.connection
    if pull_songs(workspace, connection):
        return
    pull_song_artists(workspace, connection)
    read_names(workspace)
    _fold_artists(store)
    workspace.run("import/song_artists")
    store.delete(song_artists, "FROM dropped_song_artists")
    store.insert(song_artists, "FROM new_song_artists")
    store.update(songs, "FROM reread_songs")
    connection.execute(delete(names_digest))
    connection.execute(insert(names_digest).values(digest=digest(workspace)))


def update_credits_on(connection: Connection) -> None:
    """Do `update_credits` in a transaction that already excludes other writers."""
    if connection.scalar(select(songs.c.id).limit(1)) is not None:
        with open_workspace() as workspace:
            update_credits(Store(connection, workspace))


def store_credits(database: Database) -> None:
    """Do `update_credits` in a transaction of its own."""
    with open_workspace() as workspace, open_store(database, workspace, dry_run=False) as store:
        update_credits(store)


def correct_credit(database: Database, credit: str, names: Sequence[str] | None) -> None:
    """Record that this credit names these artists. With None, take such a correction back."""
    if names is not None and not (names and all(map(real_name, names))):
        raise BadInputError("Give at least one artist, each with a name.")
    if any(len(name) > MAX_KEY_LENGTH or "\0" in name for name in [credit, *(names or [])]):
        raise BadInputError(f"A credit or a name has at most {MAX_KEY_LENGTH} characters, no NUL.")
    if strangers := [name for name in names or () if fold_artist(name) not in fold_words(credit)]:
        log.warning(
            "The credit %r does not hold %s. Check the spelling.", credit, listed(strangers)
        )
    with open_workspace() as workspace, open_store(database, workspace, dry_run=False) as store:
        connection = store.connection
        stored = connection.execute(select(credit_splits.c.credit, credit_splits.c.origin))
        same = {text: origin for text, origin in stored if fold_credit(text) == fold_credit(credit)}
        corrections = [text for text, origin in same.items() if origin == "user"]
        if names is None and not corrections:
            raise NotFoundError(f"The credit {credit!r} has no correction to take back.")
        replaced = corrections if names is None else [credit, *corrections]
        connection.execute(delete(credit_splits).where(credit_splits.c.credit.in_(replaced)))
        if names is not None:
            _require_credit(connection, credit)
            as_json = json.dumps([*names], ensure_ascii=False)
            connection.execute(insert(credit_splits).values(credit=credit, artists=as_json))
        update_credits(store)


def list_split_credits(database: Database) -> Rows:
    """Return the credits that name several artists, with a row for each of these."""
    with database.read() as connection:
        return Rows.of(connection.execute(text(_SPLIT_CREDITS)))


def _require_credit(connection: Connection, credit: str) -> None:
    """Refuse a mistyped credit, whose correction would silently do nothing."""
    texts = connection.exec_driver_sql("""
        SELECT name FROM artists UNION ALL SELECT credit FROM songs WHERE credit IS NOT NULL
        UNION ALL SELECT title FROM songs WHERE whole_credit IS NOT NULL
    """).scalars()
    wanted = f" {fold_artist(credit)} "
    if not any(wanted in f" {fold_words(each or '')} " for each in texts.all()):
        raise NotFoundError(f"No song is credited to {credit!r}.")


def _fold_artists(store: Store) -> None:
    workspace = store.workspace
    stored = workspace.stream("SELECT id, name FROM artists")
    workspace.load(
        "folded_artists",
        {"id": "BIGINT", "name": "VARCHAR", "folded_name": "VARCHAR"},
        ((artist_id, name, fold_artist(name)) for artist_id, name in stored),
    )
    changed = "SELECT id, folded_name FROM (FROM folded_artists EXCEPT FROM artists)"
    store.update(artists, changed)
