"""Look into any playlist, listener, song or artist. It only reads."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection

from jobs.serving.asking import ask
from jobs.serving.cache import Choice
from jobs.serving.reasons import explain_songs
from jobs.serving.recommend import Request, RequestHandler
from jobs.settings import Settings
from warehouse.data.arrays import NONE
from warehouse.data.catalog import Catalog
from warehouse.data.unit_songs import UnitSongs, read_unit_songs
from warehouse.db.database import SqlDatabase
from warehouse.errors import NotFoundError
from warehouse.inspection.catalogue import ArtistProfile, SongProfile, read_artist, read_song
from warehouse.inspection.paging import Pager
from warehouse.inspection.search import SearchIndex
from warehouse.inspection.songs import Song, named
from warehouse.inspection.units import UnitProfile, read_unit
from warehouse.lookup import find_song, find_unit
from warehouse.results.stored_models import published_fits
from warehouse.units import Unit

_PLACE = ("rank", "score", "origin", "reasons")
_NO_REASONS = "The model {} gives no reasons."
_UNNAMED = "The settings do not name the model {}, so it is not loaded to give reasons."
_ANEW = (
    "The night's fit of {} is not stored. The reasons are those of a new fit with the same "
    "parameters, and may differ from the night's."
)


class Inspection:
    """Keeps the served models and an index of names in memory. Threads may share it."""

    def __init__(self, database: SqlDatabase, settings: Settings) -> None:
        self.database, self.index, self._settings = database, SearchIndex(database), settings
        self.recommender = RequestHandler(database, settings, is_operator=True)

    def profile(
        self, unit: Unit, key: str, source: str | None, pager: Pager | None = None
    ) -> UnitProfile:
        """Return a playlist or a listener, with the reasons for its served list."""
        pager = pager or Pager()
        with self.database.read() as connection:
            own = read_unit_songs(connection, unit, [find_unit(connection, unit, key, source)])
            return self._with_reasons(connection, read_unit(connection, own, pager), own, pager)

    def song(self, key: str, source: str | None, pager: Pager) -> SongProfile:
        with self.database.read() as connection:
            if (song_id := find_song(connection, key, source)) is None:
                raise NotFoundError(f"No song has the key or name {key!r}.")
            return read_song(connection, song_id, pager)

    def artist(self, name: str, is_apart: bool, pager: Pager) -> ArtistProfile:
        with self.database.read() as connection:
            return read_artist(connection, name, is_apart, pager)

    def new_playlist(self, cues: Sequence[Song], name: str) -> list[tuple[str, Song]]:
        """Return a list with reasons for these songs and this name, with each song's model."""
        sources = {cue.song_source for cue in cues}
        request = Request(
            songs=[cue.song_key for cue in cues],
            name=name,
            source=sources.pop() if len(sources) == 1 else None,
            explain=True,
        )
        listed = []
        recommended = self.recommender.recommend(request)
        with self.database.read() as connection:
            for each in recommended:
                song_id = find_song(connection, each.song_key, each.song_source)
                place = {field: getattr(each, field) for field in _PLACE}
                found = named(connection, [] if song_id is None else [song_id])
                listed += [(each.model, song._replace(**place)) for song in found]
        return listed

    def _with_reasons(
        self, connection: Connection, profile: UnitProfile, own: UnitSongs, pager: Pager
    ) -> UnitProfile:
        """Add the reasons of the model that made the served list, and the changes since its fit."""
        settings, fits, unit = self._settings, published_fits(connection), profile.unit
        if not (fit := next((f for f in fits if (f.unit, f.model) == (unit, profile.model)), None)):
            return profile
        if profile.is_newcomer:  # No model has chosen its songs.
            return profile
        if not settings.knows(fit.model):
            return profile._replace(caveat=_UNNAMED.format(fit.model))
        choice = Choice(unit, fit.model, settings.registry.get(fit.model, **fit.params), fit)
        fitted, is_stored = self.recommender.cache.get(connection, fits, choice)
        if is_stored:
            profile = _with_changes(connection, profile, fitted.catalog, own, pager)
        else:
            profile = profile._replace(caveat=_ANEW.format(fit.model))
        scored = [song.song_id for song in profile.served if song.score is not None]
        asked = ask(connection, fitted.catalog, own, fit)
        reasons = explain_songs(connection, fitted, asked, scored, is_operator=True)
        if reasons and not any(reasons.values()):
            return profile._replace(caveat=_NO_REASONS.format(fit.model))
        served = [song._replace(reasons=reasons.get(song.song_id, [])) for song in profile.served]
        return profile._replace(served=served)


def _with_changes(
    connection: Connection, profile: UnitProfile, catalog: Catalog, own: UnitSongs, pager: Pager
) -> UnitProfile:
    [row] = catalog.unit_numbers(own.ids)
    before = catalog.songs.ids[[] if row == NONE else catalog.holdings[[row]].indices]
    return profile._replace(
        added=named(connection, pager.cut("added", np.setdiff1d(own.song_ids, before).tolist())),
        removed=named(
            connection, pager.cut("removed", np.setdiff1d(before, own.song_ids).tolist())
        ),
    )
