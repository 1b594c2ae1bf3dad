"""Choose the model to serve when the user has set none, without breaking an older set-up."""

from collections.abc import Collection

from jobs.config import FORMER_DEFAULT, Config
from warehouse.db.database import Database
from warehouse.results.publishing import published_models


def with_served_model(database: Database, config: Config, tonight: Collection[str] = ()) -> Config:
    """Return the settings with the former default, if the default has no lists and gets none.

    `tonight` names the models that are about to run.
    """
    run = config.run
    if "default_model" in run.model_fields_set or run.default_model in tonight:
        return config
    if run.default_model in published_models(database):
        return config
    return config.with_run(default_model=FORMER_DEFAULT)
