"""Make single lists on request, from a model that is fitted once and kept in memory."""

import logging
from collections.abc import Sequence
from functools import partial

import numpy as np
from sqlalchemy import exists, select

from jobs.config import Config
from jobs.config.served import with_served_model
from jobs.config.winners import with_winners
from jobs.models.base import Queries
from jobs.planning.audiences import ListenerAudience
from jobs.serving.kept_fits import Fit, Fitted, KeptFit
from jobs.serving.request import Recommendation, Request
from jobs.serving.stored_fits import fit_or_recall
from warehouse.catalog import NONE, matrix_of_sets
from warehouse.db.database import Database
from warehouse.db.lookup import ArtistIndex, find_listener, find_playlist, find_songs
from warehouse.errors import BadInputError, NotFoundError
from warehouse.results.changes import read_version
from warehouse.schema.inputs import playlist_songs, plays, ratings
from warehouse.sequences import Sequences
from warehouse.snapshot import NO_PLAYLISTS, take_full_snapshot, take_snapshot
from warehouse.text import listed

__all__ = ["Recommendation", "Recommender", "Request", "for_listener", "for_playlist", "for_songs"]

log = logging.getLogger(__name__)

_HOW_TO_NAME = 'Give a key, or "Artist - Title".'


class Recommender:
    """Turns what was asked for into a `Request`. Threads may share it.

    Playlists get `run.default_model`, and listeners `run.listener_model`. Each is fitted when it
    is first needed.
    """

    def __init__(self, database: Database, config: Config) -> None:
        self.database = database
        self.config = with_served_model(database, with_winners(database, config))
        self.playlists, self.listeners = (
            KeptFit(database, partial(fit, database, self.config), config.rules, for_playlists=flag)
            for fit, flag in ((_fit_playlists, True), (_fit_listeners, False))
        )
        self._artists = ArtistIndex()

    def prepare(self) -> None:
        """Fit now, so that the first request does not wait.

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
                kept.update(refit=True)
        self._artists = ArtistIndex()

    def for_playlist(self, playlist: str, source: str | None = None) -> Request:
        """Ask what a night would ask for the stored playlist with this key or name."""
        with self.database.read() as connection:
            found, version = find_playlist(connection, playlist, source), read_version(connection)
        fit = self.playlists.at(version)
        return self._request(self.config.run.default_model, fit, _stored(fit, found, playlist))

    def for_listener(self, listener: str, source: str | None = None) -> Request:
        """Ask what a night would ask for the listener with this key."""
        self.config.listener_model(self.config.run.listener_model)  # An unsuited model is refused.
        with self.database.read() as connection:
            found, version = find_listener(connection, listener, source), read_version(connection)
        fit = self.listeners.at(version)
        return self._request(self.config.run.listener_model, fit, _stored(fit, found, listener))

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
        fit = self.playlists.at(version)
        known = np.array([song_id for song_id in ids.values() if song_id is not None], np.int64)
        cues = fit.catalog.songs.numbers_of(known, fit.song_order)
        cues = cues[cues != NONE]
        matrix = matrix_of_sets([cues], len(fit.catalog.songs))
        order = Sequences.of(np.array([len(cues)]), cues)
        query = Queries.of_cues(matrix, np.array([name], object), order)
        return self._request(self.config.run.default_model, fit, query)

    def _request(self, model: str, fit: Fit, query: Queries) -> Request:
        return Request(self.database, self.config, model, fit.scorer, fit.catalog, query, fit.rules)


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


def _fit_playlists(database: Database, config: Config) -> Fitted:
    name = config.run.default_model
    model, catalog = config.model(name), take_snapshot(database)
    if not catalog.holdings.nnz:
        raise BadInputError(NO_PLAYLISTS)
    if name in config.object_names:  # Its code may have changed since any factors were stored.
        return model.fit(catalog), catalog, Queries.of_playlists(catalog)
    return fit_or_recall(database, name, model, catalog), catalog, Queries.of_playlists(catalog)


def _fit_listeners(database: Database, config: Config) -> Fitted:
    audience = ListenerAudience(config, take_full_snapshot(database).listening)
    if not audience:
        raise BadInputError(audience.lacking)
    return (
        audience.fit(audience.model(config.run.listener_model)),
        audience.catalog,
        audience.queries,
    )


def _stored(fit: Fit, holder_id: int, typed: str) -> Queries:
    """Return the query of the playlist or listener with this id."""
    [row] = fit.catalog.playlists.numbers_of(np.array([holder_id]), fit.playlist_order)
    if row == NONE:
        raise NotFoundError(
            f"{typed!r} was not there when the model was fitted. Call the recommender's refit()."
        )
    return fit.stored[row : row + 1]
