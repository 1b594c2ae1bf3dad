"""Work out every song's artists and versions from the names in the database, and store them.

The views read the stored results. An application may change names by SQL at any time, so a digest
of the names is stored too, and whoever needs the results compares it first.
"""

import json
import logging
from collections.abc import Iterator, Sequence

from sqlalchemy import Connection, delete, func, insert, select, text

from warehouse.db.database import SqlDatabase
from warehouse.db.query import Rows
from warehouse.db.store import Store, open_store
from warehouse.db.workspace import Workspace, open_workspace
from warehouse.errors import BadInputError, NotFoundError
from warehouse.schema.inputs import artists, credit_splits, names_digest, song_artists, songs
from warehouse.songs.folding import fold_artist, fold_credit, fold_words
from warehouse.songs.names import MAX_KEY_LENGTH, real_name
from warehouse.songs.versions import SongNames, read_songs
from warehouse.text import listed

# Raise this with every change to how `warehouse.songs` reads names, so that they are read again.
_RULES_VERSION = 2

_ID, _TEXT = "BIGINT", "VARCHAR"
_TABLES = {
    "songs": {"id": _ID, "artist_id": _ID, "version_group": _ID}
    | dict.fromkeys(["source", "key", "title", "credit", "whole_credit", "album", "flags"], _TEXT)
    | {"released": _TEXT, "year": "DOUBLE", "duration": "DOUBLE"},
    "artists": {"id": _ID, "name": _TEXT, "folded_name": _TEXT},
    "song_credits": {"song_id": _ID, "credit": _TEXT},
    "credit_splits": dict.fromkeys(["credit", "artists", "origin"], _TEXT),
    "names_digest": {"digest": _TEXT},
}
_SONG_ARTISTS = {"song_id": _ID, "position": "INTEGER"} | dict.fromkeys(
    ["name", "folded_name", "role"], _TEXT
)


def count_songs(database: SqlDatabase) -> int:
    with database.read() as connection:
        return connection.execute(select(func.count()).select_from(songs)).scalar_one()


def pull_songs(workspace: Workspace, connection: Connection) -> bool:
    """Copy the songs and their names. Return whether their stored artists and versions hold."""
    workspace.pull_tables(connection, _TABLES)
    workspace.run("extract/names")
    return any(stored == digest(workspace) for (stored,) in workspace.stream("FROM names_digest"))


def pull_song_artists(workspace: Workspace, connection: Connection) -> None:
    workspace.pull_tables(connection, {"song_artists": _SONG_ARTISTS})


def use_stored_names(workspace: Workspace) -> None:
    """Create what `read_names` does, from the stored results."""
    workspace.duck.execute("CREATE VIEW credited AS FROM song_artists")
    workspace.duck.execute("CREATE VIEW readings AS FROM songs")


def digest(workspace: Workspace) -> str:
    [(names,)] = workspace.stream("FROM current_digest")
    return f"{_RULES_VERSION}:{names}"


def read_names(workspace: Workspace) -> None:
    """Create `credited`, with each song's artists, and `readings`, with a row per song."""
    rows = workspace.stream(
        "SELECT id, artist, credit, others, title, album, duration FROM song_names ORDER BY id"
    )
    ids, songs = [], []
    for song_id, artist, credit, others, *details in rows:
        ids.append(song_id)
        songs.append(SongNames(_credits(artist, credit, others or []), *details))
    readings = read_songs(songs, dict(_stated_splits(workspace)))
    grouped = {each.first for index, each in enumerate(readings) if each.first != index}
    workspace.load(
        "readings",
        {"id": _ID, "version_group": _ID, "whole_credit": _TEXT},
        (
            (song_id, ids[first] if first in grouped else None, credit)
            for song_id, song, (_, credit, first) in zip(ids, songs, readings, strict=True)
            if first in grouped or (credit and credit != song.credits[0])
        ),
    )
    workspace.load(
        "credited",
        _SONG_ARTISTS,
        (
            (song_id, position, name[:MAX_KEY_LENGTH], fold_artist(name), role)
            for song_id, reading in zip(ids, readings, strict=True)
            for position, (name, role) in enumerate(reading.artists, 1)
        ),
    )


def _credits(artist: str | None, credit: str | None, others: list[str]) -> list[str]:
    """A credit that lacks the song's artist is left over from before an UPDATE of the artist."""
    if credit and (not artist or fold_artist(artist) in fold_artist(credit)):
        return [credit, *others]
    name = real_name(artist)
    return [name] if name and fold_artist(name) != "various artists" else []


def _stated_splits(workspace: Workspace) -> Iterator[tuple[str, list[str]]]:
    """A user's splits come last, so that they replace those of files."""
    query = """
        SELECT credit, to_json(try_cast(try_cast(artists AS JSON) AS VARCHAR[]))
        FROM credit_splits ORDER BY origin = 'user', credit
    """
    for credit, as_json in workspace.stream(query):
        if names := [*filter(None, map(real_name, json.loads(as_json or "[]") or []))]:
            yield credit, names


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


def store_credits(database: SqlDatabase) -> None:
    """Do `update_credits` in a transaction of its own."""
    with open_workspace() as workspace, open_store(database, workspace, dry_run=False) as store:
        update_credits(store)


def correct_credit(database: SqlDatabase, credit: str, names: Sequence[str] | None) -> None:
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


def list_split_credits(database: SqlDatabase) -> Rows:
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
