"""Choose the models to serve when the user has set none, without breaking an older set-up."""

from collections.abc import Collection

from sqlalchemy import exists, select

from jobs.config import Config
from warehouse.db.database import Database
from warehouse.results.publishing import published_models
from warehouse.schema.inputs import ratings


def with_served_model(database: Database, config: Config, tonight: Collection[str] = ()) -> Config:
    """Return the settings with a former default wherever the default has no lists and gets none.

    `tonight` names the models that are about to run.
    """
    available = {*tonight, *published_models(database)}
    with database.read() as connection:
        if not connection.scalar(select(exists().select_from(ratings))):
            available.add(config.run.listener_model)  # The former default needs ratings.
    return config.with_former_defaults(available)
