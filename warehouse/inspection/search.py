"""Search playlists, listeners, songs and artists by name or key, whatever the case and accents.

Neither database can ignore accents or typos without an extension, so the names are kept in memory.
"""

from collections.abc import Collection, Sequence
from threading import Lock
from time import monotonic
from typing import Any, NamedTuple

from sqlalchemy import Connection

from warehouse.db.database import SqlDatabase, driver, id_list
from warehouse.errors import BadInputError
from warehouse.inspection.catalogue import who_holds
from warehouse.inspection.names import Fit, Hit, Names, folded
from warehouse.inspection.paging import Pager
from warehouse.inspection.sketches import sketch_artist, sketch_unit, songs_by_spelling
from warehouse.inspection.songs import Song, fame_of, named, select
from warehouse.inspection.typed import readings, spotify_id
from warehouse.units import Unit

MAX_LENGTH = 200
_SECONDS_TO_KEEP = 600  # New rows are found at once, and renamed ones after this long.
_FEW = 3  # With fewer exact matches than this, near ones follow.
_CREDITS = 2**31  # An artist's id is that of their first song times this, plus their place in it.


class _Kind(NamedTuple):
    """SQL for an id with a source, a key, a name and an artist; for their rows; and for fame."""

    columns: str
    rows: str
    fame: str


_KINDS = {
    "playlist": _Kind(
        "id, source, key, name, NULL",
        "playlists t WHERE t.id {}",
        "(SELECT count(*) FROM playlist_songs WHERE playlist_id = t.id)",
    ),
    "listener": _Kind("id, source, key, NULL, NULL", "listeners t WHERE t.id {}", "0"),
    "song": _Kind(
        "t.id, source, key, title, coalesce(whole_credit, credit, a.name)",
        "songs t LEFT JOIN artists a ON a.id = artist_id WHERE t.id {}",
        fame_of("t.id"),
    ),
    # An artist who is only ever a guest has no row of their own, so a credit stands for each.
    "artist": _Kind(
        f"CAST(song_id AS BIGINT) * {_CREDITS} + position, NULL, NULL, name, NULL",
        """song_artists t WHERE t.song_id {} AND NOT EXISTS (
            SELECT 1 FROM song_artists
            WHERE folded_name = t.folded_name AND name = t.name AND song_id < t.song_id
        )""",
        f"""(SELECT sum({fame_of("own.song_id")}) FROM song_artists own
             WHERE own.folded_name = t.folded_name AND own.name = t.name)""",
    ),
}
KINDS = tuple(_KINDS)


class Match(NamedTuple):
    """Something that was found.

    is_near            Whether it matches only once a typo is corrected.
    size, first_songs  How many songs it has, and the first of them, unless it is a song.
    has_namesakes      Whether other spellings count as the same artist.
    song               A song's details.
    """

    kind: str
    source: str | None
    key: str | None
    name: str | None
    artist: str | None
    is_near: bool
    size: int | None = None
    first_songs: str = ""
    has_namesakes: bool = False
    song: Song | None = None


class Matches(NamedTuple):
    """A page of the matches of one kind, and how many there are in all."""

    kind: str
    total: int
    best: list[Match]


class SearchIndex:
    """Threads may share it. It is filled by the first search."""

    def __init__(self, database: SqlDatabase) -> None:
        self._database, self._lock = database, Lock()
        self._names: dict[str, Names] = {}
        self._expires_at = 0.0

    def search(
        self, typed: str, limit: int, kinds: Sequence[str] = KINDS, pager: Pager | None = None
    ) -> list[Matches]:
        """Find what has all the typed words.

        A whole key or name comes first, then whole words. Among equals, the best known leads.
        """
        if len(typed) > MAX_LENGTH:
            raise BadInputError(f"A search has at most {MAX_LENGTH} characters.")
        if not readings(typed):
            return []
        with self._lock, self._database.read() as connection:
            if monotonic() > self._expires_at:
                self._names, self._expires_at = {}, monotonic() + _SECONDS_TO_KEEP
            return self._search(connection, typed, limit, kinds, pager or Pager())

    def _search(
        self, connection: Connection, typed: str, limit: int, kinds: Sequence[str], pager: Pager
    ) -> list[Matches]:
        for kind in kinds:
            self._catch_up(connection, kind)
        found = []
        for kind, hits in self._hits(connection, typed, kinds).items():
            # The names are read again, so that nothing is shown that has been erased or renamed.
            shown, texts = pager.cut(kind, sorted(hits), limit), self._names[kind].texts
            alive = _read(connection, kind, [hit.row_id for hit in shown])
            if any(
                hit.row_id not in alive or folded(*alive[hit.row_id][1:]) != texts[hit.row_id]
                for hit in shown
            ):
                del self._names[kind]
                return self._search(connection, typed, limit, kinds, pager)
            found.append(Matches(kind, len(hits), _described(connection, kind, shown, alive)))
        return found

    def _hits(
        self, connection: Connection, typed: str, kinds: Sequence[str]
    ) -> dict[str, list[Hit]]:
        """Take the first reading that whole words match, or else the first that anything does."""
        names = {kind: self._names[kind] for kind in kinds}
        if "song" in kinds and (song_ids := _songs_at_spotify(connection, typed)):
            linked = [Hit(0, Fit.KEY, 0, 0, i) for i in song_ids if i in names["song"].texts]
            return {kind: linked if kind == "song" else [] for kind in kinds}
        tried = []
        for words in readings(typed):
            exact = {kind: names[kind].exact(words) for kind in kinds}
            tried.append((words, exact))
            if any(hit.fit <= Fit.WORDS for hits in exact.values() for hit in hits):
                tried = tried[-1:]
                break
        for words, found in sorted(tried, key=lambda each: not any(each[1].values())):
            if sum(map(len, found.values())) < _FEW:
                found = {kind: found[kind] + names[kind].near(words) for kind in kinds}
            if any(found.values()):
                break
        return found

    def _catch_up(self, connection: Connection, kind: str) -> None:
        """Add the rows that are newer than the last known one."""
        names = self._names.setdefault(kind, Names())
        last = next(reversed(names.texts), 0)
        columns, rows, fame = _KINDS[kind]
        query = f"SELECT {columns}, {fame} FROM {rows.format(f'>= {_own_id(kind, last)}')}"
        newer = {
            row_id: (folded(key, name, artist), int(fame))
            for row_id, _, key, name, artist, fame in driver(connection).execute(
                f"{query} ORDER BY 1"
            )
        }
        if names.texts and (last not in newer or newer[last][0] != names.texts[last]):
            del self._names[kind]  # A restored backup may have given these ids to other rows.
            self._catch_up(connection, kind)
            return
        for row_id, entry in newer.items():
            names.add(row_id, *entry)


def _own_id(kind: str, row_id: int) -> int:
    """Return the id by which the database finds a row. For an artist, that is a song's."""
    return row_id // _CREDITS if kind == "artist" else row_id


def _read(connection: Connection, kind: str, ids: Collection[int]) -> dict[int, list[Any]]:
    columns, rows, _ = _KINDS[kind]
    which = rows.format(f"IN ({id_list(_own_id(kind, each) for each in ids)})")
    found = driver(connection).execute(f"SELECT {columns} FROM {which}")
    return {row_id: fields for row_id, *fields in found}


def _songs_at_spotify(connection: Connection, typed: str) -> list[int]:
    query = "SELECT song_id FROM song_aliases WHERE alias = :alias"
    if not (service_id := spotify_id(typed) or typed.strip()).isalnum():
        return []
    return [song_id for (song_id,) in select(connection, query, alias=f"spotify:{service_id}")]


def _described(
    connection: Connection, kind: str, hits: Sequence[Hit], rows: dict[int, list[Any]]
) -> list[Match]:
    ids = [hit.row_id for hit in hits]
    matches = [
        Match(kind, source, key, name, artist, hit.typos > 0)
        for hit in hits
        for source, key, name, artist in [rows[hit.row_id]]
    ]
    if kind == "song":
        songs = named(connection, ids, who_holds(connection, ids))
        return [match._replace(song=song) for match, song in zip(matches, songs, strict=True)]
    described = []
    for match, row_id in zip(matches, ids, strict=True):
        if kind == "artist":
            spellings = songs_by_spelling(connection, name := match.name or "")
            sketch = sketch_artist(connection, name, [*spellings.get(name, ())])
            match = match._replace(has_namesakes=len(spellings) > 1)
        else:
            sketch = sketch_unit(connection, Unit(kind), row_id)
        described.append(match._replace(size=sketch.size, first_songs=sketch.first_songs))
    return described
