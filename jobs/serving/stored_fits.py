"""Get a fitted model for requests: the one that the night stored, or else a new one."""

import logging

import numpy as np

from jobs.config import Config
from jobs.models.base import FactorModel, Model, Scorer, WeighedModel, Weight
from jobs.planning.stored import load_model
from jobs.serving.fit import Fit
from warehouse.catalog import NONE, Catalog
from warehouse.db.database import Database
from warehouse.errors import BadInputError, DatabaseFailedError
from warehouse.results.factors import Factors, read_factors, write_factors
from warehouse.results.stored_models import published_fit
from warehouse.results.weights import published_weights

log = logging.getLogger(__name__)


def recall(database: Database, config: Config, unit: str, name: str) -> Fit | None:
    """Return the published night's fit, if it is stored and has the configured parameters."""
    model = config.model(name) if unit == "playlist" else config.listener_model(name)
    if name in config.object_names:  # Its code may have changed since the night.
        return None
    with database.read() as connection:
        stored = published_fit(connection, unit, name)
        if stored is None or stored.params != model.model_dump(mode="json"):
            return None
        loaded = load_model(database, connection, stored, model)
    return loaded and Fit.of(*loaded)


def fit_anew(database: Database, config: Config, unit: str, name: str) -> Fit:
    """Fit the model on the data as it is now."""
    # A stored model does without DuckDB.
    from warehouse.snapshot import NO_PLAYLISTS, take_full_snapshot, take_snapshot

    if unit == "listener":
        from jobs.planning.audiences import ListenerAudience  # It loads Numba.

        audience = ListenerAudience(config, take_full_snapshot(database).listening)
        if not audience:
            raise BadInputError(audience.lacking)
        return Fit.of(audience.fitting(audience.model(name))(), audience.catalog)
    model, catalog = config.model(name), take_snapshot(database)
    if not catalog.holdings.nnz:
        raise BadInputError(NO_PLAYLISTS)
    if name in config.object_names:
        return Fit.of(model.fit(catalog), catalog)
    return Fit.of(_fit_with_stored_parts(database, name, model, catalog), catalog)


def _fit_with_stored_parts(database: Database, name: str, model: Model, catalog: Catalog) -> Scorer:
    """Return a scorer for the model, without repeating the slow part of a fit where possible.

    A factor model uses the published night's factors. If there are none, it is fitted once and its
    factors are stored. A model that learns weights uses the night's, or else learns them. Other
    models are always fitted.
    """
    if isinstance(model, WeighedModel) and (
        weights := published_weights(database, name, model.model_dump())
    ):
        return model.scorer(catalog, [Weight(*each) for each in weights])
    if not isinstance(model, FactorModel):
        return model.fit(catalog)
    params = model.model_dump()
    if stored := read_factors(database, name, params, catalog.fingerprint):
        numbers = catalog.songs.numbers_of(stored.song_ids)
        song_factors = np.zeros((len(catalog.songs), stored.values.shape[1]), np.float32)
        song_factors[numbers[numbers != NONE]] = stored.values[numbers != NONE]
        return model.scorer(song_factors)
    log.info("No night has published %s with these parameters, so it is fitted now.", name)
    fitted = Factors(catalog.songs.ids, model.song_factors(catalog))
    try:
        write_factors(database, name, params, fitted, fingerprint=catalog.fingerprint())
    except DatabaseFailedError as error:  # The caller may have read-only access.
        log.warning("The fit is not kept for the next list. %s", error)
    return model.scorer(fitted.values)
