"""Load the settings: their defaults, then `segue.toml`, then `--set`."""

import tomllib
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from inspect import isabstract
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast, get_args

from pydantic import BaseModel, PrivateAttr, ValidationError

from jobs.config.settings import Settings
from jobs.models import ALL_MODELS, MODELS, RATING_MODELS, model_class
from warehouse.db.database import Database
from warehouse.db.location import DEFAULT_CONFIG, read_config
from warehouse.errors import BadInputError, explain

if TYPE_CHECKING:
    from jobs.models.base import Model, Parameters
    from jobs.models.predicting import RatingModel

Validated = TypeVar("Validated", bound=BaseModel)


class Config(Settings):
    _file: Path | None = PrivateAttr(default=None)

    def database(self, url: str) -> Database:
        """The database at `url`. No output of a job on it may replace the configuration."""
        database = Database(url)
        files = filter(None, [self._file, DEFAULT_CONFIG])
        database.protected = database.protected.including("the configuration", files)
        return database

    def parameters(self, name: str, **changes: object) -> "Parameters":
        """The named model, with its configured parameters."""
        return validated(_load(name), self.models.get(name, {}) | changes, within=name)

    def model(self, name: str, **changes: object) -> "Model":
        """The same, where it must be a model for playlists."""
        if not suits_playlists(name):
            raise BadInputError(
                f"{name} is a model of ratings. For playlists: {', '.join(MODELS)}."
            )
        return cast("Model", self.parameters(name, **changes))

    def rating_model(self, name: str, **changes: object) -> "RatingModel":
        if not suits_listeners(name):
            raise BadInputError(
                f"{name} is a model of playlists. For ratings: {', '.join(RATING_MODELS)}."
            )
        return cast("RatingModel", self.parameters(name, **changes))

    def with_options(self, section: str, **options: object) -> "Config":
        """These settings, with the options of a section that were given on the command line."""
        given = {name: value for name, value in options.items() if value is not None}
        old: BaseModel = getattr(self, section)
        new = validated(type(old), old.model_dump(exclude_unset=True) | given, within=section)
        return self.model_copy(update={section: new})

    def with_run(self, **options: object) -> "Config":
        return self.with_options("run", **options)

    def with_defaults(self, params: Mapping[str, Mapping[str, Any]]) -> "Config":
        """These settings, with these models' parameters wherever the user has set none."""
        models = {name: {**own, **self.models.get(name, {})} for name, own in params.items()}
        return self.model_copy(update={"models": self.models | models})


def suits_playlists(name: str) -> bool:
    return name in MODELS if name in ALL_MODELS else hasattr(_load(name), "fit")


def suits_listeners(name: str) -> bool:
    return name in RATING_MODELS if name in ALL_MODELS else hasattr(_load(name), "fit_ratings")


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
        raise BadInputError(f"{name} is no model: that is a subclass of Model, with a fit method.")
    return found


def load_config(path: Path | None = None, assignments: Sequence[str] = ()) -> Config:
    values = read_config(path)
    for assignment in assignments:
        _assign(values, assignment)
    config = validated(Config, values)
    config._file = path and path.absolute()
    for name in config.models:
        config.parameters(name)
    return config


def _assign(values: dict[str, Any], assignment: str) -> None:
    """Apply `MODEL.PARAM=VALUE` or `SECTION.KEY=VALUE`."""
    name, equals, text = assignment.partition("=")
    *tables, key = name.strip().rsplit(".", 1 if ":" in name else -1)  # An import path has dots.
    if not (equals and tables):
        raise BadInputError(f"--set {name} needs the form MODEL.PARAM=VALUE, as in nmf.factors=50.")
    for table in tables if tables[0] in Config.model_fields else ["models", *tables]:
        values = values.setdefault(table, {})
        if not isinstance(values, dict):
            raise BadInputError(f"--set {name}: {table} has no keys under it.")
    values[key] = parse_value(text)


def parse_value(text: str) -> object:
    """As in TOML, but text needs no quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text.strip()


def validated(kind: type[Validated], values: dict[str, Any], within: str = "") -> Validated:
    """The message names keys but repeats no value, since one may be a password."""
    try:
        return kind.model_validate(values)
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
