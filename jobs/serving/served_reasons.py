"""Give the reasons for a served list, from the fitted model that made it."""

from threading import Lock
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from jobs.config import Config
from jobs.models import ALL_MODELS
from jobs.planning.stored import load_model
from jobs.serving.fit import Fit
from jobs.serving.reasons import reasons
from jobs.serving.stored_fits import fit_anew
from warehouse.askers import Askers
from warehouse.catalog import NONE
from warehouse.db.database import Database
from warehouse.inspection.holders import Holder
from warehouse.inspection.songs import named
from warehouse.results.changes import read_version
from warehouse.results.stored_models import Published, published_fit

_NO_REASONS = "The model {} gives no reasons."
_UNNAMED = "The settings do not name the model {}, so it is not loaded to give reasons."
_ANEW = (
    "The night's fit of {} is not stored. The reasons are those of a new fit with the same "
    "parameters, and may differ from the night's."
)


class _Kept(NamedTuple):
    version: tuple[int, int | None]  # These are the ids of the fit and of the last erasure.
    fit: Fit
    is_the_nights: bool


class ServedReasons:
    """Keeps each served model in memory until another is published. Threads may share it."""

    def __init__(self, database: Database, config: Config) -> None:
        self._database, self._config, self._lock = database, config, Lock()
        self._kept: dict[tuple[str, str], _Kept] = {}

    def add_to(self, connection: Connection, holder: Holder, asker: Askers) -> Holder:
        """Return the holder with reasons, and with the songs that it has gained and lost."""
        if not (holder.model and (stored := published_fit(connection, holder.unit, holder.model))):
            return holder
        if stored.model not in {*ALL_MODELS, *self._config.named_models}:
            return holder._replace(caveat=_UNNAMED.format(stored.model))
        if holder.unit == "listener" and self._config.predicts_ratings(stored.model):
            return holder._replace(caveat=_NO_REASONS.format(stored.model))
        _, fit, is_the_nights = self._load(connection, stored)
        if not is_the_nights:
            return _explained(
                connection, holder._replace(caveat=_ANEW.format(stored.model)), fit, asker
            )
        return _explained(connection, _with_changes(connection, holder, fit, asker), fit, asker)

    def _load(self, connection: Connection, stored: Published) -> _Kept:
        which, name = (stored.unit, stored.model), stored.model
        version = stored.fit_id, read_version(connection).last_erasure
        with self._lock:
            if which not in self._kept or self._kept[which].version != version:
                config = self._config.model_copy(update={"models": {name: stored.params}})
                loaded = load_model(self._database, connection, stored, config.parameters(name))
                fit = Fit.of(*loaded) if loaded else fit_anew(self._database, config, *which)
                self._kept[which] = _Kept(version, fit, bool(loaded))
            return self._kept[which]


def _explained(connection: Connection, holder: Holder, fit: Fit, asker: Askers) -> Holder:
    ids = np.array([song.song_id for song in holder.served if song.score is not None], np.int64)
    known = {i: n for i, n in zip(ids.tolist(), fit.songs(ids).tolist(), strict=True) if n != NONE}
    explained = fit.scorer.explain_all(fit.ask(asker).queries, [*known.values()])
    if known and not any(explained):
        return holder._replace(caveat=_NO_REASONS.format(holder.model))
    parts = dict(zip(known, explained, strict=True))
    served = [
        song._replace(reasons=[*reasons(connection, fit.catalog, parts.get(song.song_id, []))])
        for song in holder.served
    ]
    return holder._replace(served=served)


def _with_changes(connection: Connection, holder: Holder, fit: Fit, asker: Askers) -> Holder:
    [row], catalog = fit.rows(asker.ids), fit.catalog
    before = catalog.songs.ids[[] if row == NONE else catalog.holdings[[row]].indices]
    return holder._replace(
        added=named(connection, np.setdiff1d(asker.song_ids, before).tolist()),
        removed=named(connection, np.setdiff1d(before, asker.song_ids).tolist()),
    )
