"""Make single lists on request, from the published model or else from one that is fitted now."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, exists, select

from jobs.evaluation.winners import with_winners
from jobs.models.base import Lists, Parameters
from jobs.models.kernels import expect_much_work
from jobs.serving.asking import UnitQueries, ask
from jobs.serving.cache import Choice, ModelCache
from jobs.serving.lists import ListMaker
from jobs.serving.reasons import Reason, explain_songs, shelf_reason
from jobs.serving.served import preferred_model
from jobs.serving.shelves import ShelfMaker
from jobs.settings import Settings
from jobs.settings.shelves import DISCOVER, check_shelf
from warehouse.data.arrays import NONE
from warehouse.data.playable import warn_if_no_files
from warehouse.data.restrictions import read_restrictions_on
from warehouse.data.unit_songs import UnitSongs, read_unit_songs
from warehouse.db.database import SqlDatabase
from warehouse.errors import NotFoundError
from warehouse.lookup import find_asker, find_songs, name_songs
from warehouse.results.stored_models import Published, default_fit_id, published_fits
from warehouse.schema.inputs import playlist_songs, plays, ratings
from warehouse.text import listed, split_flags
from warehouse.units import Unit
from warehouse.wording import option

log = logging.getLogger(__name__)

_HOW_TO_NAME = 'Give a key, or "Artist - Title".'


class Request(NamedTuple):
    """Who asks: a stored playlist or listener by its `key`, or else a new playlist.

    `songs` and `name` are those of the new playlist. For a listener, `songs` start a radio.
    """

    unit: Unit = Unit.PLAYLIST
    key: str | None = None
    songs: Sequence[str] = ()
    name: str = ""
    source: str | None = None
    top: int | None = None
    explain: bool = False
    skip_unknown: bool = False
    shelf: str | None = None

    @property
    def is_for_the_list(self) -> bool:
        """Whether it asks for the model's own list, and not for a radio or another shelf."""
        if self.unit is Unit.PLAYLIST:
            return self.shelf is None
        return not self.songs and self.shelf in (None, DISCOVER)


class Recommendation(NamedTuple):
    model: str
    rank: int
    song_source: str
    song_key: str
    artist: str | None
    title: str | None
    score: float | None
    origin: str
    reasons: Sequence[Reason] = ()


class RequestHandler:
    """Answers requests from the models in its cache. Threads may share it.

    `is_operator` lets its reasons name every playlist, and not only those of whoever asks.
    """

    def __init__(
        self, database: SqlDatabase, settings: Settings, *, is_operator: bool = False
    ) -> None:
        self.database, self.settings, self.is_operator = database, settings, is_operator
        self.cache = ModelCache(database, settings.run.sample)
        self._tuned = with_winners(database, settings)
        self._units_in_use: set[Unit] = set()

    def prepare(self) -> None:
        """Load or fit now, so that the first request does not wait.

        That is the model for playlists, unless it does not suit them or there are none.
        """
        expect_much_work()
        with self.database.read() as connection:
            has_playlists, *has_listening = (
                connection.scalar(select(exists().select_from(table)))
                for table in (playlist_songs, ratings, plays)
            )
            fits, registry = published_fits(connection), self.settings.registry
            suits = {
                unit: registry.suits(unit.plural, self._model_name(fits, unit)) for unit in Unit
            }
            only_listeners = any(has_listening) and not has_playlists and suits[Unit.LISTENER]
            unit = Unit.LISTENER if only_listeners or not suits[Unit.PLAYLIST] else Unit.PLAYLIST
            self.cache.get(connection, fits, self._choose(fits, unit))
            self._units_in_use.add(unit)

    def refit(self) -> None:
        """Fit the models that are in use again, on the data as it is now."""
        for unit in sorted(self._units_in_use):
            with self.database.read() as connection:
                fits = published_fits(connection)
                self.cache.refit(connection, fits, self._choose(fits, unit))

    def recommend(self, request: Request) -> list[Recommendation]:
        """Return one list. All that it reads from the database is of one moment."""
        if request.shelf is not None:
            check_shelf(self.settings.shelves, request.shelf)
        settings = self.settings if request.top is None else self.settings.with_run(top=request.top)
        with self.database.read() as connection:
            fits = published_fits(connection)
            choice = self._choose(fits, request.unit)
            units = _who_asks(connection, request)
            fitted = self.cache.get(connection, fits, choice).fitted
            self._units_in_use.add(request.unit)
            asked = ask(connection, fitted.catalog, units, choice.fit)
            avoided = split_flags(*settings.rules.avoid, units.avoid[0])
            who = request.unit, int(units.ids[0])
            restrictions = partial(
                read_restrictions_on,
                connection,
                who=who,
                avoided=avoided,
                playable=settings.rules.playable,
            )
            maker = ListMaker(fitted, settings.rules, settings.run.top, restrictions)
            if not request.is_for_the_list:
                lists, phrases = self._from_a_shelf(connection, request, fits, maker, asked)
            else:
                lists, phrases = maker.lists(asked), None
                if request.shelf and request.top is None:
                    lists.songs[:, settings.shelves[DISCOVER].size or maker.top :] = NONE
            songs, scores, from_model = (each[lists.songs != NONE].tolist() for each in lists)
            ids = fitted.catalog.songs.ids[songs].tolist()
            if settings.rules.playable and not ids:
                warn_if_no_files(connection)
            names, reasons = name_songs(connection, ids), {}
            scored = [i for i, score in zip(ids, scores, strict=True) if not np.isnan(score)]
            if request.explain and phrases is not None:
                reasons = {
                    i: shelf_reason(why, names[i])
                    for i, why in zip(ids, phrases, strict=False)
                    if i in scored
                }
            elif request.explain:
                reasons = explain_songs(connection, fitted, asked, scored, self.is_operator)
        _warn_of_a_poor_list(choice.name, request.shelf, from_model)
        return [
            Recommendation(
                choice.name,
                place + 1,
                *names[song_id],
                None if np.isnan(scores[place]) else scores[place],
                "model" if from_model[place] else "fallback",
                reasons.get(song_id, ()),
            )
            for place, song_id in enumerate(ids)
        ]

    def model_names(self) -> list[str]:
        """Return the names of the models that answer for playlists and for listeners."""
        with self.database.read() as connection:
            fits = published_fits(connection)
        return [self._model_name(fits, unit) for unit in Unit]

    def _from_a_shelf(
        self,
        connection: Connection,
        request: Request,
        fits: Sequence[Published],
        maker: ListMaker,
        asked: UnitQueries,
    ) -> tuple[Lists, list[str]]:
        """Return a shelf or a radio, and the reason for each of its songs."""
        unit, shelves = request.unit, self.settings.shelves
        if request.top is not None:
            shelves = {
                name: each.model_copy(update={"size": None}) for name, each in shelves.items()
            }
        shelver = ShelfMaker(maker, shelves, unit)
        if request.shelf is None:
            seeds = ask(connection, maker.fitted.catalog, _new_playlist(connection, request), None)
            filled = shelver.radio(asked, seeds.queries)
        else:
            earlier = shelver.read_earlier(connection, default_fit_id(fits, unit), asked.ids)
            filled = shelver.shelf(asked, request.shelf, earlier)
        return filled.lists, [filled.reasons[pick] for pick in filled.picks[0]]

    def _model_name(self, fits: Sequence[Published], unit: Unit) -> str:
        """Return the model that the settings name, or else the served one, or else the default."""
        settings, setting = self.settings, unit.model_setting
        if setting in settings.run.model_fields_set:
            return str(getattr(settings.run, setting))
        served = (fit.model for fit in fits if fit.unit == unit and fit.is_default)
        return next(filter(settings.knows, served), None) or preferred_model(settings, unit)

    def _choose(self, fits: Sequence[Published], unit: Unit) -> Choice:
        """Choose the published fit, unless the settings give a parameter another value."""
        name = self._model_name(fits, unit)
        fit = next((fit for fit in fits if (fit.unit, fit.model) == (unit, name)), None)
        # A night that took the winners of tuning stays the published one when newer ones come.
        settings = self.settings if fit and fit.settings["run"].get("tuned") else self._tuned
        model = settings.registry.get_for(unit.plural, name)
        if fit is None or name in settings.registry.objects or not _is_fit_of(fit, model):
            return Choice(unit, name, model, None)
        return Choice(unit, name, settings.registry.get(name, **fit.params), fit)


def _is_fit_of(fit: Published, model: Parameters) -> bool:
    """A variant may have become one of another model since its night."""
    wanted = model.model_dump(mode="json", exclude_unset=True)
    return (
        fit.params | wanted == fit.params and fit.params.keys() <= type(model).model_fields.keys()
    )


def _who_asks(connection: Connection, request: Request) -> UnitSongs:
    if request.key is None:
        return _new_playlist(connection, request)
    if (stored_id := find_asker(connection, request.unit, request.key, request.source)) is None:
        return UnitSongs.newcomer()
    return read_unit_songs(connection, request.unit, [stored_id])


def _new_playlist(connection: Connection, request: Request) -> UnitSongs:
    ids = find_songs(connection, request.songs, request.source)
    unknown = [song for song, song_id in ids.items() if song_id is None]
    if unknown and not request.skip_unknown:
        raise NotFoundError(
            f"No song has the key or name {listed(unknown)}. {_HOW_TO_NAME} "
            f"To leave unknown songs out, use {option('skip_unknown', True)}."
        )
    for song in unknown:
        log.warning("Unknown song %r is left out of the cues. %s", song, _HOW_TO_NAME)
    known = np.array([song_id for song_id in ids.values() if song_id is not None], np.int64)
    return UnitSongs.new_playlist(request.name, known)


def _warn_of_a_poor_list(model: str, shelf: str | None, from_model: Sequence[bool]) -> None:
    if shelf not in (None, DISCOVER) and not from_model:
        log.warning("The shelf %s is absent, as it has too few songs to offer here.", shelf)
    elif not from_model:
        log.warning(
            "The list is empty: every song is already known here, or is ruled out. New songs "
            "come from other playlists and listeners, so import some."
        )
    elif not any(from_model):
        log.warning("%s has no evidence to go on here, so these are popular songs.", model)
