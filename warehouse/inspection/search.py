"""Search playlists, listeners, songs and artists by name or key, whatever the case and accents.

Neither database can ignore accents without an extension, so the folded names are kept in memory.
"""

import heapq
import re
from collections.abc import Sequence
from threading import Lock
from time import monotonic
from typing import NamedTuple

from sqlalchemy import Connection

from warehouse.db.database import SqlDatabase, driver
from warehouse.errors import BadInputError
from warehouse.songs.folding import fold_words

MAX_LENGTH = 200
_SECONDS_TO_KEEP = 600  # New rows are found at once, and renamed ones after this long.
_INNER = re.compile(r"(?<=\w)[^\w\s](?=\w)")  # Without such marks, "acdc" finds "AC/DC" too.
# Each query gives an id, and then the fields of a `Match` after its kind.
_QUERIES = {
    "playlist": "SELECT id, source, key, name, NULL FROM playlists t WHERE {}",
    "listener": "SELECT id, source, key, NULL, NULL FROM listeners t WHERE {}",
    "song": """
        SELECT t.id, source, key, title, coalesce(whole_credit, credit, a.name)
        FROM songs t LEFT JOIN artists a ON a.id = artist_id WHERE {}
    """,
    # An artist who is only ever a guest has no row of their own, so a credit stands for each.
    "artist": """
        SELECT id, NULL, NULL, name, NULL FROM (
            SELECT min(CAST(song_id AS BIGINT) * 1000 + position) AS id, min(name) AS name
            FROM song_artists GROUP BY folded_name
        ) t WHERE {}
    """,
}
KINDS = tuple(_QUERIES)


class Match(NamedTuple):
    kind: str
    source: str | None
    key: str | None
    name: str | None
    artist: str | None


class Matches(NamedTuple):
    """The best matches of one kind, and how many there are in all."""

    kind: str
    total: int
    best: list[Match]


class SearchIndex:
    """Threads may share it. It is filled by the first search."""

    def __init__(self, database: SqlDatabase) -> None:
        self._database, self._lock = database, Lock()
        self._texts: dict[str, dict[int, str]] = {}
        self._expires_at = 0.0

    def search(self, typed: str, limit: int, kinds: Sequence[str] = KINDS) -> list[Matches]:
        """Find what has all the typed words. A whole key or name comes first, then whole words."""
        if len(typed) > MAX_LENGTH:
            raise BadInputError(f"A search has at most {MAX_LENGTH} characters.")
        if not (wanted := fold_words(typed)):
            return []
        with self._lock, self._database.read() as connection:
            if monotonic() > self._expires_at:
                self._texts, self._expires_at = {}, monotonic() + _SECONDS_TO_KEEP
            return [self._search(connection, kind, wanted, limit) for kind in kinds]

    def _search(self, connection: Connection, kind: str, wanted: str, limit: int) -> Matches:
        texts = self._texts.setdefault(kind, {})
        last = next(reversed(texts), 0)
        newer = _read(connection, kind, f"t.id >= {last}")
        if texts and (last not in newer or _folded(newer[last]) != texts[last]):
            # A restored backup may have given these ids to other rows.
            texts.clear()
            newer = _read(connection, kind, "true")
        texts.update((row_id, _folded(match)) for row_id, match in newer.items())
        found, words = texts, wanted.split()
        for word in words:
            found = {row_id: text for row_id, text in found.items() if word in text}
        whole, phrase = f"| {wanted} |", f" {wanted} "
        ranks = ((whole not in t, phrase not in t, len(t), row_id) for row_id, t in found.items())
        ids = [row_id for *_, row_id in heapq.nsmallest(limit, ranks)]
        # The names are read again, so that nothing is shown that has been erased or renamed.
        alive = _read(connection, kind, f"t.id IN ({', '.join(map(str, [0, *ids]))})")
        if renamed := {i: text for i in alive if (text := _folded(alive[i])) != texts[i]}:
            texts.update(renamed)
            return self._search(connection, kind, wanted, limit)
        best = [alive[row_id] for row_id in ids if row_id in alive]
        return Matches(kind, len(found) - len(ids) + len(best), best)


def _read(connection: Connection, kind: str, condition: str) -> dict[int, Match]:
    rows = driver(connection).execute(f"{_QUERIES[kind].format(condition)} ORDER BY 1")
    return {row_id: Match(kind, *fields) for row_id, *fields in rows}


def _folded(match: Match) -> str:
    """Return the key and the names, each between bars. A song's title also follows its artist."""
    names = [match.key, match.name, match.artist and f"{match.artist} {match.name or ''}"]
    forms = dict.fromkeys(form for name in names if name for form in (name, _INNER.sub("", name)))
    return f"| {' | '.join(map(fold_words, forms))} |"
