"""Make single lists on request, from a fitted model that is kept in memory."""

import logging
from collections.abc import Callable, Sequence

import numpy as np
from sqlalchemy import Connection, exists, select

from jobs.config import Config
from jobs.config.served import with_served_model
from jobs.config.winners import with_winners
from jobs.serving.fit import Fit
from jobs.serving.kept_fits import KeptFit
from jobs.serving.request import Recommendation, Request
from warehouse.askers import Askers, read_askers
from warehouse.catalog import NONE
from warehouse.db.database import Database
from warehouse.db.lookup import ArtistIndex, find_listener, find_playlist, find_songs
from warehouse.errors import NotFoundError
from warehouse.results.changes import Version, read_version
from warehouse.schema.inputs import playlist_songs, plays, ratings
from warehouse.text import listed

__all__ = ["Recommendation", "Recommender", "Request", "for_listener", "for_playlist", "for_songs"]

log = logging.getLogger(__name__)

_HOW_TO_NAME = 'Give a key, or "Artist - Title".'


class Recommender:
    """Turns what was asked for into a `Request`. Threads may share it.

    Playlists get `run.default_model`, and listeners `run.listener_model`. Each is loaded, or else
    fitted, when it is first needed.
    """

    def __init__(self, database: Database, config: Config) -> None:
        self.database = database
        self.config = with_served_model(database, with_winners(database, config))
        self.playlists = KeptFit(database, self.config, "playlist", self.config.run.default_model)
        self.listeners = KeptFit(database, self.config, "listener", self.config.run.listener_model)
        self._artists = ArtistIndex()

    def prepare(self) -> None:
        """Load or fit now, so that the first request does not wait.

        That is the model for playlists, unless it does not suit them or there are none.
        """
        config, run = self.config, self.config.run
        with self.database.read() as connection:
            has_playlists, *has_listening = (
                connection.scalar(select(exists().select_from(table)))
                for table in (playlist_songs, ratings, plays)
            )
        only_listeners = (
            any(has_listening) and not has_playlists and config.suits_listeners(run.listener_model)
        )
        for_playlists = config.suits_playlists(run.default_model) and not only_listeners
        (self.playlists if for_playlists else self.listeners).update()

    def refit(self) -> None:
        """Fit the models that are in use again, on the catalogue as it is now."""
        for kept in (self.playlists, self.listeners):
            if kept.is_fitted:
                kept.update(lambda fit: False)
        self._artists = ArtistIndex()

    def for_playlist(self, playlist: str, source: str | None = None) -> Request:
        """Ask for the playlist with this key or name, as it is now."""
        return self._for_stored(self.playlists, lambda at: find_playlist(at, playlist, source))

    def for_listener(self, listener: str, source: str | None = None) -> Request:
        """Ask for the listener with this key, with all that they have done up to now."""
        self.config.listener_model(self.listeners.model)  # An unsuited model is refused.
        return self._for_stored(self.listeners, lambda at: find_listener(at, listener, source))

    def for_songs(
        self,
        songs: Sequence[str],
        source: str | None = None,
        name: str = "",
        *,
        skip_unknown: bool = False,
    ) -> Request:
        """Ask for a new playlist that has these songs, in this order, and this name."""
        with self.database.read() as connection:
            ids = find_songs(connection, songs, source, self._artists)
            version = read_version(connection)
        unknown = [song for song, song_id in ids.items() if song_id is None]
        if unknown and not skip_unknown:
            raise NotFoundError(
                f"No song has the key or name {listed(unknown)}. {_HOW_TO_NAME} "
                "To leave unknown songs out, use `skip_unknown=True`."
            )
        for song in unknown:
            log.warning("Unknown song %r is left out of the cues. %s", song, _HOW_TO_NAME)
        known = np.array([song_id for song_id in ids.values() if song_id is not None], np.int64)
        return self._request(self.playlists, Askers.new_playlist(name, known), version)

    def _for_stored(self, kept: KeptFit, find: Callable[[Connection], int]) -> Request:
        with self.database.read() as connection:
            askers = read_askers(connection, kept.unit, [find(connection)])
            version = read_version(connection)
        return self._request(kept, askers, version)

    def _request(self, kept: KeptFit, askers: Askers, version: Version) -> Request:
        # A model of ratings knows a listener only through the ratings that it was fitted on.
        by_row = kept.unit == "listener" and self.config.predicts_ratings(kept.model)

        def suffices(fit: Fit) -> bool:
            is_new = by_row and NONE in fit.rows(askers.ids)
            return not is_new and NONE not in fit.songs(askers.song_ids)

        fit = kept.at(version, suffices)
        query, rules = fit.ask(askers)
        return Request(
            self.database, self.config, kept.model, fit.scorer, fit.catalog, query, rules
        )


def for_playlist(
    database: Database, config: Config, playlist: str, source: str | None = None
) -> Request:
    """Fit the default model for one request about a stored playlist."""
    return Recommender(database, config).for_playlist(playlist, source)


def for_songs(
    database: Database,
    config: Config,
    songs: Sequence[str],
    source: str | None = None,
    name: str = "",
) -> Request:
    """Fit the default model for one request about these songs. Unknown ones are left out."""
    return Recommender(database, config).for_songs(songs, source, name, skip_unknown=True)


def for_listener(
    database: Database, config: Config, listener: str, source: str | None = None
) -> Request:
    """Fit the listeners' model for one request about a listener."""
    return Recommender(database, config).for_listener(listener, source)
