"""Look into any playlist, listener, song or artist. It only reads."""

import numpy as np
from sqlalchemy import Connection

from jobs.serving.asking import ask
from jobs.serving.cache import Choice
from jobs.serving.reasons import explain_songs
from jobs.serving.recommend import Recommender
from jobs.settings import Config
from warehouse.data.catalog import NONE, Catalog
from warehouse.data.unit_songs import Askers, read_askers
from warehouse.db.database import Database
from warehouse.errors import NotFoundError
from warehouse.inspection.catalogue import ArtistProfile, SongProfile, read_artist, read_song
from warehouse.inspection.search import SearchIndex
from warehouse.inspection.songs import named
from warehouse.inspection.units import Holder, read_holder
from warehouse.lookup import FINDERS, find_song
from warehouse.results.stored_models import published_fits

_NO_REASONS = "The model {} gives no reasons."
_UNNAMED = "The settings do not name the model {}, so it is not loaded to give reasons."
_ANEW = (
    "The night's fit of {} is not stored. The reasons are those of a new fit with the same "
    "parameters, and may differ from the night's."
)


class Inspection:
    """Keeps the served models and an index of names in memory. Threads may share it."""

    def __init__(self, database: Database, config: Config) -> None:
        self.database, self.index, self._config = database, SearchIndex(database), config
        self.recommender = Recommender(database, config, is_operator=True)

    def holder(self, unit: str, key: str, source: str | None) -> Holder:
        """Return a playlist or a listener, with the reasons for its served list."""
        with self.database.read() as connection:
            asker = read_askers(connection, unit, [FINDERS[unit](connection, key, source)])
            return self._with_reasons(connection, read_holder(connection, unit, asker), asker)

    def song(self, key: str, source: str | None) -> SongProfile:
        with self.database.read() as connection:
            if (song_id := find_song(connection, key, source)) is None:
                raise NotFoundError(f"No song has the key or name {key!r}.")
            return read_song(connection, song_id)

    def artist(self, name: str) -> ArtistProfile:
        with self.database.read() as connection:
            return read_artist(connection, name)

    def _with_reasons(self, connection: Connection, holder: Holder, asker: Askers) -> Holder:
        """Add the reasons of the model that made the served list, and the changes since its fit."""
        config, fits, unit = self._config, published_fits(connection), holder.unit
        if not (fit := next((f for f in fits if (f.unit, f.model) == (unit, holder.model)), None)):
            return holder
        if not config.knows(fit.model):
            return holder._replace(caveat=_UNNAMED.format(fit.model))
        choice = Choice(unit, fit.model, config.parameters(fit.model, **fit.params), fit)
        fitted, is_stored = self.recommender.cache.get(connection, fits, choice)
        if is_stored:
            holder = _with_changes(connection, holder, fitted.catalog, asker)
        else:
            holder = holder._replace(caveat=_ANEW.format(fit.model))
        scored = [song.song_id for song in holder.served if song.score is not None]
        asked = ask(connection, fitted.catalog, asker)
        reasons = explain_songs(connection, fitted, asked, scored, is_operator=True)
        if reasons and not any(reasons.values()):
            return holder._replace(caveat=_NO_REASONS.format(fit.model))
        served = [song._replace(reasons=reasons.get(song.song_id, [])) for song in holder.served]
        return holder._replace(served=served)


def _with_changes(
    connection: Connection, holder: Holder, catalog: Catalog, asker: Askers
) -> Holder:
    [row] = catalog.playlist_numbers(asker.ids)
    before = catalog.songs.ids[[] if row == NONE else catalog.holdings[[row]].indices]
    return holder._replace(
        added=named(connection, np.setdiff1d(asker.song_ids, before).tolist()),
        removed=named(connection, np.setdiff1d(before, asker.song_ids).tolist()),
    )
