"""The cache of fitted models in memory.

It has one rule: all of its models are dropped when the database is no longer the one that they were
made from. That is so when other fits are published or stored, when someone is erased, and when a
backup has been restored. Blocks, flags and playlists may change freely, as no model holds them.
"""

from collections.abc import Sequence
from threading import Lock
from typing import NamedTuple

from sqlalchemy import Connection

from jobs.models.base import Parameters
from jobs.serving.store import FittedModel, fit_model, load_model
from warehouse.db.database import SqlDatabase, fetch_all
from warehouse.results.stored_models import Published
from warehouse.units import Unit


class Choice(NamedTuple):
    """The model to answer with, and its published fit unless that has other parameters."""

    unit: Unit
    name: str
    model: Parameters
    fit: Published | None


class Cached(NamedTuple):
    fitted: FittedModel
    is_stored: bool  # Whether this is the stored model, and not one that was fitted here.


class _Contents(NamedTuple):
    """The cached models, and the state of the database when the last of them was added.

    Ids are never used twice, so the newest song of that time keeps its key unless it is deleted or
    the database goes back to a time before it.
    """

    models: dict[tuple[str, str, bool], Cached]
    newest_song: int = 0
    state: object = None


class ModelCache:
    """Threads may share it. It never writes to the database.

    `sample` limits the fit of a model that is not published. A published one has its night's limit.
    """

    def __init__(self, database: SqlDatabase, sample: int) -> None:
        self._database, self._sample = database, sample
        self._contents, self._lock = _Contents({}), Lock()

    def get(self, connection: Connection, fits: Sequence[Published], choice: Choice) -> Cached:
        """Return the chosen model: from memory, else from the store, else fitted now.

        `fits` are all the published fits, as this connection sees them.
        """
        if cached := self._current(connection, fits).get(_key(choice)):
            return cached
        with self._lock:
            if cached := self._current(connection, fits).get(_key(choice)):
                return cached
            stored = choice.fit and load_model(self._database, connection, choice.fit, choice.model)
            cached = Cached(stored or self._fit(choice), bool(stored))
            self._add(connection, fits, choice, cached)
            return cached

    def refit(self, connection: Connection, fits: Sequence[Published], choice: Choice) -> None:
        """Fit the chosen model on the data as it is now. Until that ends, `get` has the old one."""
        cached = Cached(self._fit(choice), is_stored=False)
        with self._lock:
            self._add(connection, fits, choice, cached)

    def _fit(self, choice: Choice) -> FittedModel:
        sample = choice.fit.sample if choice.fit else self._sample
        return fit_model(self._database, choice.unit, choice.model, sample)

    def _current(
        self, connection: Connection, fits: Sequence[Published]
    ) -> dict[tuple[str, str, bool], Cached]:
        models, newest_song, state = self._contents
        return models if state == _state(connection, fits, newest_song) else {}

    def _add(
        self, connection: Connection, fits: Sequence[Published], choice: Choice, cached: Cached
    ) -> None:
        models = self._current(connection, fits) | {_key(choice): cached}
        [(newest_song,)] = fetch_all(connection, "SELECT coalesce(max(id), 0) FROM songs")
        self._contents = _Contents(models, newest_song, _state(connection, fits, newest_song))


def _key(choice: Choice) -> tuple[str, str, bool]:
    return choice.unit, choice.name, choice.fit is None


def _state(connection: Connection, fits: Sequence[Published], song_id: int) -> object:
    query = f"SELECT max(erased_at), (SELECT key FROM songs WHERE id = {song_id}) FROM erasures"
    # A refresh moves a fit's stamp, but leaves its model as it is.
    return [fit._replace(stamp=None) for fit in fits], fetch_all(connection, query)
