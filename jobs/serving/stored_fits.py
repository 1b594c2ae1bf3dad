"""Reuse what the night stored of a slow model, so that a request need not wait for a fit."""

import logging

import numpy as np

from jobs.models.base import FactorModel, Model, Scorer, WeighedModel, Weight
from warehouse.catalog import NONE, Catalog
from warehouse.db.database import Database
from warehouse.errors import DatabaseFailedError
from warehouse.results.factors import Factors, read_factors, write_factors
from warehouse.results.weights import published_weights

log = logging.getLogger(__name__)


def fit_or_recall(database: Database, name: str, model: Model, catalog: Catalog) -> Scorer:
    """Return a scorer for the model, from stored factors where possible.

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
