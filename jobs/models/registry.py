"""Turn a model's name into the model, with its parameters."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from inspect import isabstract
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from jobs.models import ALL_MODELS, MODELS_FOR, DataKind
from jobs.validation import validated
from warehouse.errors import BadInputError, explain
from warehouse.wording import option

if TYPE_CHECKING:
    from jobs.models.base import Parameters

NAME = re.compile(r"\w[\w-]{0,99}")  # What a user may call a model.
_IMPORT_PATH = re.compile(r"\w+(\.\w+)*:\w+")
_FIT_METHODS: dict[DataKind, str] = {
    "playlists": "fit",
    "ratings": "fit_ratings",
    "listeners": "fit_listening",
}


@dataclass(frozen=True)
class Registry:
    """The models that a job can name: Segue's own, any import path, and these objects.

    params   The parameters that the user has set, by the model's name. A name whose parameters
             include `model` is a variant: that model, with these parameters on top of its own.
    objects  The models that were passed as objects, by the names that they were given.
    """

    params: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    objects: "Mapping[str, Parameters]" = field(default_factory=dict)

    @property
    def own_names(self) -> list[str]:
        """The names that stand for a model only here: those of variants and of objects."""
        return [*variants_in(self.params), *self.objects]

    def base(self, name: str) -> str:
        """Return the model that a variant is made from. Any other name stands for itself."""
        return str(self.params[name]["model"]) if name in variants_in(self.params) else name

    def get(self, name: str, /, **changes: object) -> "Parameters":
        """Return the named model, with the user's parameters and then these changes.

        For a model that was passed as an object, what is set on it wins over `params`.
        """
        base, values = self.base(name), dict(self.params.get(name, {}))
        if base != name:
            del values["model"]
            values = {**self.params.get(base, {}), **values}
        if (given := self.objects.get(name)) is None:
            return validated(_load(base), values | changes, within=name)
        values |= {key: getattr(given, key) for key in given.model_fields_set} | changes
        checked = validated(type(given), values, within=name)
        return given.model_copy(update={key: getattr(checked, key) for key in values})

    def get_for(self, kind: DataKind, name: str, /, **changes: object) -> "Parameters":
        """Like `get`, but refuse a model that cannot be fitted on this kind of data."""
        if not self.suits(kind, name):
            own = next((each for each in _FIT_METHODS if self.suits(each, name)), "nothing")
            raise BadInputError(
                f"{name} is a model of {own}. For {kind}: {', '.join(MODELS_FOR[kind])}."
            )
        return self.get(name, **changes)

    def suits(self, kind: DataKind, name: str) -> bool:
        """Return whether the model can be fitted on this kind of data."""
        if name not in self.objects:
            name = self.base(name)
        if name in ALL_MODELS:  # Importing one of these would load Numba.
            return name in MODELS_FOR[kind]
        return hasattr(self.objects.get(name) or _load(name), _FIT_METHODS[kind])

    def check_name(self, name: str) -> None:
        """Refuse a name that stands for no model."""
        try:
            check_model_name(name, self.own_names)
        except ValueError as error:
            raise BadInputError(f"Bad {option('model')}: {error}.") from None


def variants_in(params: Mapping[str, object]) -> list[str]:
    """Return the names of the tables under `[models]` that define a variant."""
    return [
        name
        for name, own in params.items()
        if isinstance(own, Mapping)
        and "model" in own
        and name not in ALL_MODELS
        and NAME.fullmatch(name)
    ]


def check_model_name(name: str, others: Collection[str] = ()) -> str:
    """Return the name if it is one of Segue's models, one of `others`, or an import path."""
    if name not in ALL_MODELS and name not in others and not _IMPORT_PATH.fullmatch(name):
        close = "".join(f"did you mean {each}? " for each in get_close_matches(name, ALL_MODELS, 1))
        names = ", ".join([*ALL_MODELS, *others])
        raise ValueError(
            f"there is no model {name!r}; {close}the models are {names}, "
            "and any package.module:Class"
        )
    return name


def _load(name: str) -> "type[Parameters]":
    from jobs.models.base import Parameters

    try:
        found = resolve_name(ALL_MODELS.get(name, name))
    except Exception as error:  # Another package's code may raise anything.
        message = f"Cannot load the model {name}: {explain(error)}."
        if isinstance(error, ImportError):
            message += (
                " Run: pip install '.[als]'"
                if name == "als"
                else " Is it installed, or on PYTHONPATH?"
            )
        raise BadInputError(message) from None
    if not (isinstance(found, type) and issubclass(found, Parameters)) or isabstract(found):
        raise BadInputError(
            f"{name} is no model. A model is a subclass of Model with a fit method."
        )
    return found
