"""Choose the models to serve when the user has set none."""

from jobs.settings import Config
from warehouse.db.database import Database
from warehouse.results.publishing import published_models

SERVED_BY = {"playlist": "default_model", "listener": "listener_model"}


def with_served_models(database: Database, config: Config) -> Config:
    """Return a night's settings, with the model to serve filled in wherever none is set.

    That is the best of the usual models that will have lists after this night.
    """
    with_lists = {*config.run.models, *published_models(database)}
    unset = {unit: key for unit, key in SERVED_BY.items() if key not in config.run.model_fields_set}
    chosen = {key: config.preferred_model(unit, with_lists) for unit, key in unset.items()}
    return config.with_run(**chosen)
