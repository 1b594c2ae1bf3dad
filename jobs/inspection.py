"""Look into any playlist, listener, song or artist. It only reads."""

from collections.abc import Callable

from sqlalchemy import Connection

from jobs.config import Config
from jobs.serving.served_reasons import ServedReasons
from warehouse.askers import read_askers
from warehouse.db.database import Database
from warehouse.db.lookup import ArtistIndex, find_listener, find_playlist, find_songs
from warehouse.errors import NotFoundError
from warehouse.inspection.catalogue import ArtistProfile, SongProfile, read_artist, read_song
from warehouse.inspection.holders import Holder, read_holder
from warehouse.inspection.search import SearchIndex

_FINDERS: dict[str, Callable[[Connection, str, str | None], int]] = {
    "playlist": find_playlist,
    "listener": find_listener,
}


class Inspection:
    """Keeps the served models and an index of names in memory. Threads may share it."""

    def __init__(self, database: Database, config: Config) -> None:
        self.database, self.index = database, SearchIndex(database)
        self._reasons = ServedReasons(database, config)

    def holder(self, unit: str, key: str, source: str | None) -> Holder:
        """Return a playlist or a listener, with the reasons for its served list."""
        with self.database.read() as connection:
            asker = read_askers(connection, unit, [_FINDERS[unit](connection, key, source)])
            return self._reasons.add_to(connection, read_holder(connection, unit, asker), asker)

    def song(self, key: str, source: str | None) -> SongProfile:
        with self.database.read() as connection:
            if (song_id := find_songs(connection, [key], source, ArtistIndex())[key]) is None:
                raise NotFoundError(f"No song has the key or name {key!r}.")
            return read_song(connection, song_id)

    def artist(self, name: str) -> ArtistProfile:
        with self.database.read() as connection:
            return read_artist(connection, name)
