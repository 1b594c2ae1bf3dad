"""Store the genres and years that a source found, without overwriting better ones."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Literal, NamedTuple

from sqlalchemy import Connection, Integer, bindparam, delete, exists, func, insert, select, update

from warehouse.db.database import SqlDatabase
from warehouse.db.ids import lock_catalogue
from warehouse.schema.inputs import genres, song_genres, songs
from warehouse.songs.genres.votes import Finding
from warehouse.songs.names import normalise

Source = Literal["discogs_dump", "discogs_api", "inferred"]
Transactions = Callable[[], AbstractContextManager[Connection]]

_REPLACES: dict[Source, set[str]] = {
    "discogs_dump": {"discogs_dump", "discogs_api", "inferred"},
    "discogs_api": {"discogs_api", "inferred"},
    "inferred": {"inferred"},
}
_SONGS_PER_QUERY = 5000


class Outcome(NamedTuple):
    """How many songs a source searched for and found genres for, and how many rows it changed."""

    source: Source
    sought: int
    found: int
    added: int
    removed: int


class _Link(NamedTuple):
    song_id: int
    genre_id: int
    source: str


@contextmanager
def open_transactions(database: SqlDatabase, *, dry_run: bool) -> Iterator[Transactions]:
    """Yield a function that opens a transaction in which nobody else can change the catalogue.

    In a dry run, all steps share one transaction that is rolled back at the end, so that each step
    still sees the changes of the one before.
    """

    @contextmanager
    def transaction() -> Iterator[Connection]:
        with database.write() as connection:
            lock_catalogue(connection)
            yield connection

    if not dry_run:
        yield transaction
        return
    with transaction() as shared:
        yield lambda: nullcontext(shared)
        shared.rollback()


def replace_genres(
    connection: Connection, source: Source, found: Mapping[int, Sequence[str]]
) -> tuple[int, int]:
    """Store these songs' genres, skipping deleted songs. Return (rows added, rows removed)."""
    present, stored = _stored(connection, sorted(found))
    genre_ids = _genre_ids(connection, {name for song in present for name in found[song]})
    old = {link for link in stored if link.source in _REPLACES[source]}
    kept = {(link.song_id, link.genre_id) for link in stored - old}
    wanted = {(song, genre_ids[name]) for song in present for name in found[song]}
    new = {_Link(song, genre, source) for song, genre in wanted - kept}

    if removed := sorted(old - new):
        that_link = (column == bindparam(column.name) for column in song_genres.primary_key)
        connection.execute(delete(song_genres).where(*that_link), [x._asdict() for x in removed])
    if added := sorted(new - old):
        connection.execute(insert(song_genres), [link._asdict() for link in added])
    return len(added), len(removed)


def store_findings(
    connection: Connection, source: Source, found: Mapping[int, Finding]
) -> tuple[int, int]:
    """Store these songs' genres, and the years of those that have none from elsewhere."""
    is_unset = songs.c.year.is_(None) | (songs.c.year == songs.c.discogs_year)
    is_unset &= songs.c.released.is_(None)
    change = update(songs).where(songs.c.id == bindparam("song"), is_unset)
    years = [{"song": song, "found": each.year} for song, each in found.items() if each.year]
    if years:
        year = bindparam("found", type_=Integer)
        connection.execute(change.values(year=year, discogs_year=year), years)
    with_genres = {song: each.genres for song, each in found.items() if each.genres}
    return replace_genres(connection, source, with_genres)


def _stored(connection: Connection, song_ids: list[int]) -> tuple[set[int], set[_Link]]:
    """Return the ids of the songs that still exist, and their stored genres."""
    query = select(songs.c.id, song_genres.c.genre_id, song_genres.c.source).outerjoin(song_genres)
    links = [
        _Link(*row)
        for start in range(0, len(song_ids), _SONGS_PER_QUERY)
        for row in connection.execute(
            query.where(songs.c.id.in_(song_ids[start : start + _SONGS_PER_QUERY]))
        )
    ]
    return {link.song_id for link in links}, {link for link in links if link.genre_id is not None}


def _genre_ids(connection: Connection, names: set[str]) -> dict[str, int]:
    """Map each name to the oldest genre with the same normalised name, creating one if needed."""
    rows = connection.execute(select(genres.c.name, genres.c.id).order_by(genres.c.id.desc()))
    ids = {normalise(name): genre_id for name, genre_id in rows}
    for name in sorted(names):
        if normalise(name) not in ids:
            add = insert(genres).values(name=name).returning(genres.c.id)
            ids[normalise(name)] = connection.execute(add).scalar_one()
    return {name: ids[normalise(name)] for name in names}


IS_REAL = song_genres.c.source != "inferred"
HAS_REAL_GENRE = exists().where(song_genres.c.song_id == songs.c.id, IS_REAL)

_SOURCES = ["import", "discogs_dump", "discogs_api", "inferred"]


class Coverage(NamedTuple):
    source: str
    songs: int
    share: float


def genre_coverage(database: SqlDatabase) -> list[Coverage]:
    """Return a row per source, then `any` and `none`. A song can count under several sources."""
    size = func.count(song_genres.c.song_id.distinct())
    with database.read() as connection:
        total = connection.execute(select(func.count()).select_from(songs)).scalar_one()
        covered = connection.execute(select(size)).scalar_one()
        rows = connection.execute(select(song_genres.c.source, size).group_by("source"))
        counts = dict.fromkeys(_SOURCES, 0) | {row[0]: row[1] for row in rows}
    counts |= {"any": covered, "none": total - covered}
    return [Coverage(source, count, count / (total or 1)) for source, count in counts.items()]
