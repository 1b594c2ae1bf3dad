"""Choose the model to serve where the settings name none."""

from collections.abc import Collection

from jobs.models import ALL_MODELS, PREFERENCE
from jobs.settings import Settings
from warehouse.db.database import SqlDatabase
from warehouse.results.publishing import published_models
from warehouse.units import Unit


def preferred_model(settings: Settings, unit: Unit, among: Collection[str] = ALL_MODELS) -> str:
    """Return the best of these models by `PREFERENCE`.

    The models of every night come first, then those of only this one.
    """
    order, groups = PREFERENCE[unit], (settings.usual_models, settings.run.models)
    found = (name for group in groups for name in order if name in group and name in among)
    return next(found, order[0])


def with_served_models(database: SqlDatabase, settings: Settings) -> Settings:
    """Return a night's settings, with the model to serve filled in wherever none is set.

    That is the best of the usual models that will have lists after this night.
    """
    with_lists = {*settings.night_models, *published_models(database)}
    unset = [unit for unit in Unit if unit.model_setting not in settings.run.model_fields_set]
    return settings.with_run(
        **{unit.model_setting: preferred_model(settings, unit, with_lists) for unit in unset}
    )
