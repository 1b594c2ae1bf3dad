"""Load the settings: their defaults, then `segue.toml`, then the caller's overrides."""

import tomllib
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches
from inspect import isabstract
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast, get_args

from pydantic import BaseModel, PrivateAttr, ValidationError

from jobs.models import ALL_MODELS, LISTENER_MODELS, MODELS, PREFERENCE, RATING_MODELS, model_class
from jobs.settings.sections import RunSettings, Settings, check_model_name
from warehouse.db.database import Database
from warehouse.db.location import DEFAULT_CONFIG, read_config
from warehouse.errors import BadInputError, explain

if TYPE_CHECKING:
    from jobs.models.base import ListenerModel, Model, Parameters
    from jobs.models.ratings.base import RatingModel

Validated = TypeVar("Validated", bound=BaseModel)


class Config(Settings):
    """The settings of a job, and the models that they describe. A change makes a copy."""

    _file: Path | None = PrivateAttr(default=None)
    _objects: "dict[str, Parameters]" = PrivateAttr(default={})  # Models passed as objects.
    _usual_models: Collection[str] = PrivateAttr(default=RunSettings().models)

    def database(self, url: str) -> Database:
        """The database at `url`. No output of a job on it may replace the configuration."""
        database = Database(url)
        files = filter(None, [self._file, DEFAULT_CONFIG])
        database.protected = database.protected.including("the configuration", files)
        return database

    def parameters(self, name: str, **changes: object) -> "Parameters":
        """Return the named model, with its configured parameters and then these changes.

        For a model that was passed as an object, what is set on it wins over the configuration.
        """
        if (given := self._objects.get(name)) is None:
            return validated(_load(name), self.models.get(name, {}) | changes, within=name)
        own = {field: getattr(given, field) for field in given.model_fields_set}
        values = self.models.get(name, {}) | own | changes
        checked = validated(type(given), values, within=name)
        return given.model_copy(update={field: getattr(checked, field) for field in values})

    def model(self, name: str, **changes: object) -> "Model":
        """Like `parameters`, but refuse a model that cannot recommend for playlists."""
        if not self.suits_playlists(name):
            kind = "ratings" if self.predicts_ratings(name) else "listeners"
            raise BadInputError(f"{name} is a model of {kind}. For playlists: {', '.join(MODELS)}.")
        return cast("Model", self.parameters(name, **changes))

    def listener_model(self, name: str, **changes: object) -> "ListenerModel":
        """Like `parameters`, but refuse a model that cannot recommend for listeners."""
        if not self.suits_listeners(name):
            raise BadInputError(
                f"{name} is a model of playlists. For listeners: {', '.join(LISTENER_MODELS)}."
            )
        return cast("ListenerModel", self.parameters(name, **changes))

    def rating_model(self, name: str, **changes: object) -> "RatingModel":
        """Like `parameters`, but refuse a model that cannot predict ratings."""
        if not self.predicts_ratings(name):
            kind = "listeners' lists" if self.suits_listeners(name) else "playlists"
            raise BadInputError(
                f"{name} is a model of {kind}. For ratings: {', '.join(RATING_MODELS)}."
            )
        return cast("RatingModel", self.parameters(name, **changes))

    def check_name(self, name: str) -> None:
        """Refuse a name that stands for no model."""
        try:
            check_model_name(name, self._objects)
        except ValueError as error:
            raise BadInputError(f"Bad `model=`: {error}.") from None

    def suits_playlists(self, name: str) -> bool:
        given = self._objects.get(name)
        return suits_playlists(name) if given is None else hasattr(given, "fit")

    def suits_listeners(self, name: str) -> bool:
        given = self._objects.get(name)
        return suits_listeners(name) if given is None else hasattr(given, "fit_listening")

    def predicts_ratings(self, name: str) -> bool:
        if name in ALL_MODELS:
            return name in RATING_MODELS
        return hasattr(self._objects.get(name) or _load(name), "fit_ratings")

    @property
    def object_names(self) -> list[str]:
        """The names of the models that were passed as objects."""
        return list(self._objects)

    def knows(self, name: str) -> bool:
        """Return whether this is one of Segue's models, or one that the settings mention.

        A name in the database is not trusted to say which code to import.
        """
        scheduled = (name for each in self.schedules.values() for name in each.models or ())
        served = self.run.default_model, self.run.listener_model
        return name in {*ALL_MODELS, *self.run.models, *served, *self.models, *scheduled}

    def preferred_model(self, unit: str, among: Collection[str] = ALL_MODELS) -> str:
        """Return the best of these models for playlists or listeners, by `PREFERENCE`.

        The models of every night come first, then those of only this one.
        """
        order = PREFERENCE[unit]
        groups = self._usual_models, self.run.models
        found = (name for group in groups for name in order if name in group and name in among)
        return next(found, order[0])

    def with_objects(self, models: "Mapping[str, Parameters]") -> "Config":
        """Return a copy in which these names stand for these models."""
        copy = self.model_copy()
        copy._objects = {**self._objects, **models}
        return copy

    def with_options(self, section: str, **options: object) -> "Config":
        """Return a copy with these keys of a section changed. None leaves a key as it is."""
        given = {name: value for name, value in options.items() if value is not None}
        old: BaseModel = getattr(self, section)
        values = old.model_dump(exclude_unset=True) | given
        new = validated(type(old), values, section, self.object_names)
        return self.model_copy(update={section: new})

    def with_run(self, **options: object) -> "Config":
        return self.with_options("run", **options)

    def with_usual_models(self, models: Sequence[str] | None) -> "Config":
        """Return a copy in which every night runs these models, and not only the next one."""
        copy = self.with_run(models=models)
        copy._usual_models = copy.run.models
        return copy

    def with_defaults(self, params: Mapping[str, Mapping[str, Any]]) -> "Config":
        """Return a copy with these models' parameters wherever the user has set none."""
        models = {name: {**own, **self.models.get(name, {})} for name, own in params.items()}
        return self.model_copy(update={"models": self.models | models})


def suits_playlists(name: str) -> bool:
    return name in MODELS if name in ALL_MODELS else hasattr(_load(name), "fit")


def suits_listeners(name: str) -> bool:
    return name in LISTENER_MODELS if name in ALL_MODELS else hasattr(_load(name), "fit_listening")


def _load(name: str) -> "type[Parameters]":
    from jobs.models.base import Parameters

    try:
        found = model_class(name)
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


def load_config(
    path: Path | None = None, assignments: Sequence[str] | Mapping[str, object] = ()
) -> Config:
    """Read the file, and override it with `"run.top=50"` or with `{"run.top": 50}`."""
    values = read_config(path)
    pairs = _flattened(assignments) if isinstance(assignments, Mapping) else map(_pair, assignments)
    for key, value in pairs:
        _assign(values, key, value)
    config = validated(Config, values)
    config._file = path and path.absolute()
    for name in config.models:
        config.parameters(name)
    return config.with_usual_models(None)


def _pair(assignment: str) -> tuple[list[str], object]:
    name, equals, text = assignment.partition("=")
    if not (equals and "." in name):
        raise BadInputError(
            f"`settings=` {name} needs the form MODEL.PARAM=VALUE, as in nmf.factors=50."
        )
    return _parts(name), parse_value(text)


def _flattened(settings: Mapping[str, object]) -> Iterator[tuple[list[str], object]]:
    """Yield the path and the value of each setting, whether it is nested or has a dotted name."""
    for name, value in settings.items():
        if isinstance(value, Mapping):
            tables = [name] if ":" in name else _parts(name)
            yield from (([*tables, *path], inner) for path, inner in _flattened(value))
        else:
            yield _parts(name), value


def _parts(name: str) -> list[str]:
    return name.strip().rsplit(".", 1 if ":" in name else -1)  # An import path has dots.


def _assign(values: dict[str, Any], path: list[str], value: object) -> None:
    """Set a key of a section, or a parameter of a model."""
    is_parameter = len(path) > 1 and path[0] not in Config.model_fields
    for table in ["models", *path[:-1]] if is_parameter else path[:-1]:
        values = values.setdefault(table, {})
        if not isinstance(values, dict):
            raise BadInputError(f"`settings=` {'.'.join(path)}: {table} has no keys under it.")
    values[path[-1]] = value


def parse_value(text: str) -> object:
    """Read a value as TOML would, except that text needs no quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text.strip()


def validated(
    kind: type[Validated], values: dict[str, Any], within: str = "", models: Collection[str] = ()
) -> Validated:
    """Build `kind` from the values, or raise `BadInputError`.

    The message names keys but repeats no value, since one may be a password. `models` are names
    that count as models besides Segue's own.
    """
    try:
        return kind.model_validate(values, context=models)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            path = [str(part) for part in problem["loc"] if part != "[key]"]
            if problem["type"] == "value_error" and path[-1:] and path[-1].isdigit():
                path.pop()  # The cause names the item.
            cause = problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden":
                cause = _unknown_key(kind, path)
            problems.append(f"{'.'.join(filter(None, [within, *path])) or 'values'}: {cause}")
        raise BadInputError(f"Bad setting {'; '.join(problems)}.") from None


def _unknown_key(kind: Any, path: list[str]) -> str:
    for part in path[:-1]:
        # Within a list or a table of sections, `part` is an index or a name.
        kind = get_args(kind)[-1] if get_args(kind) else kind.model_fields[part].annotation
    keys = [field.alias or name for name, field in kind.model_fields.items()]
    if kind is Config and path[-1] in ALL_MODELS:
        return f"unknown key; a model's parameters go under [models.{path[-1]}]"
    if close := get_close_matches(path[-1], keys, n=1):
        return f"unknown key; the closest is {close[0]}"
    return f"unknown key; the keys here are {', '.join(keys) or 'none'}"
