"""Load the settings: their defaults, then `segue.toml`, then `--set`."""

import tomllib
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from jobs.models import MODELS, model_class
from jobs.settings import RunSettings, Settings
from warehouse.errors import BadInputError
from warehouse.location import read_config

if TYPE_CHECKING:
    from jobs.models.base import Model

Validated = TypeVar("Validated", bound=BaseModel)


class Config(Settings):
    def model(self, name: str) -> "Model":
        """The named model, with its configured parameters."""
        return _validated(model_class(name), self.models.get(name, {}), within=name)

    def with_run(self, **options: object) -> "Config":
        """These settings, with the options of `[run]` that were given on the command line."""
        given = {name: value for name, value in options.items() if value is not None}
        run = _validated(RunSettings, self.run.model_dump() | given, within="run")
        return self.model_copy(update={"run": run})


def load_config(path: Path | None = None, assignments: Sequence[str] = ()) -> Config:
    values = read_config(path)
    for assignment in assignments:
        _assign(values, assignment)
    config = _validated(Config, values)
    for name in config.models:
        config.model(name)
    return config


def _assign(values: dict[str, Any], assignment: str) -> None:
    """Apply `MODEL.PARAM=VALUE` or `SECTION.KEY=VALUE`."""
    name, equals, text = assignment.partition("=")
    *tables, key = name.strip().split(".")
    if not (equals and tables):
        raise BadInputError(f"--set {name} needs the form MODEL.PARAM=VALUE, as in nmf.factors=50.")
    for table in tables if tables[0] in Config.model_fields else ["models", *tables]:
        values = values.setdefault(table, {})
        if not isinstance(values, dict):
            raise BadInputError(f"--set {name}: {table} has no keys under it.")
    try:
        values[key] = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        values[key] = text.strip()


def _validated(kind: type[Validated], values: dict[str, Any], within: str = "") -> Validated:
    """The message names keys but repeats no value, since one may be a password."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            path = [str(part) for part in problem["loc"] if part != "[key]"]
            cause = problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden":
                cause = _unknown_key(kind, path)
            problems.append(f"{'.'.join(filter(None, [within, *path]))}: {cause}")
        raise BadInputError(f"Bad setting {'; '.join(problems)}.") from None


def _unknown_key(kind: Any, path: list[str]) -> str:
    for part in path[:-1]:
        # Within a list or a table of sections, `part` is an index or a name.
        kind = get_args(kind)[-1] if get_args(kind) else kind.model_fields[part].annotation
    keys = [field.alias or name for name, field in kind.model_fields.items()]
    if kind is Config and path[-1] in MODELS:
        return f"unknown key; a model's parameters go under [models.{path[-1]}]"
    if close := get_close_matches(path[-1], keys, n=1):
        return f"unknown key; the closest is {close[0]}"
    return f"unknown key; the keys here are {', '.join(keys) or 'none'}"
