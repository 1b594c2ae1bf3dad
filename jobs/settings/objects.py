"""Give names to models that are passed as objects, so that a job can treat them like any other."""

import json
from collections.abc import Iterable, Mapping
from inspect import isabstract
from itertools import count

from jobs.models import ALL_MODELS
from jobs.models.base import Parameters
from jobs.models.registry import NAME
from jobs.settings import Settings
from jobs.validation import validated
from warehouse.errors import BadInputError

_BUILT_IN = {path: name for name, path in ALL_MODELS.items()}


def with_models(settings: Settings, models: object) -> tuple[Settings, list[str]]:
    """Return a configuration that knows these models, and their names in the given order.

    `models` is a name, an instance or a class; a list of those; or a dict of them by name.
    """
    if isinstance(models, str):
        return settings, [name.strip() for name in models.split(",")]
    if isinstance(models, Mapping):
        objects = {name: _under_name(settings, name, model) for name, model in models.items()}
        return settings.with_objects(objects), list(objects)
    is_one = isinstance(models, Parameters) or not isinstance(models, Iterable)
    listed: list[object] = [models] if is_one else list(models)  # type: ignore[call-overload]
    taken = {model for model in listed if isinstance(model, str)}
    names, objects = [], {}
    for model in listed:
        if not isinstance(model, str):
            instance = _instance(model)
            model = _free_name(instance, {*taken, *objects})
            objects[model] = instance
        names.append(model)
    return settings.with_objects(objects), names


def _under_name(settings: Settings, name: str, model: object) -> Parameters:
    instance = settings.registry.get(model) if isinstance(model, str) else _instance(model)
    if not (isinstance(name, str) and NAME.fullmatch(name)):
        raise BadInputError(f"A model's name may have only letters, digits, _ and -: {name!r}.")
    if name in ALL_MODELS and name != _built_in_name(instance):
        raise BadInputError(f"{name} is the name of one of Segue's models. Choose another.")
    return instance


def _free_name(model: Parameters, taken: set[str]) -> str:
    """Name a model after its class. A second one of that name gets `_2`, and so on."""
    name = _built_in_name(model)
    if name is None:
        name, taken = type(model).__name__, taken | ALL_MODELS.keys()
    numbered = (f"{name}_{number}" for number in count(2))
    return next(each for each in numbered if each not in taken) if name in taken else name


def _built_in_name(model: Parameters) -> str | None:
    return _BUILT_IN.get(f"{type(model).__module__}:{type(model).__qualname__}")


def _instance(model: object) -> Parameters:
    if isinstance(model, type) and issubclass(model, Parameters) and not isabstract(model):
        model = validated(model, {}, within=model.__name__)
    if not (
        isinstance(model, Parameters) and (hasattr(model, "fit") or hasattr(model, "fit_listening"))
    ):
        kind = model if isinstance(model, type) else type(model)
        raise BadInputError(
            f"{kind.__name__} is no model. A model is a subclass of segue.models.Model with a fit "
            "method, of ListenerModel with fit_listening, or of RatingModel with fit_ratings."
        )
    try:
        json.dumps(model.model_dump())
    except TypeError as error:
        raise BadInputError(
            f"The parameters of {type(model).__name__} are stored with each run, so they must be "
            f"numbers, text or lists of those. {error}."
        ) from None
    return model
