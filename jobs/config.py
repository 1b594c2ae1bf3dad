"""Settings: the defaults below, then `segue.toml`, then `--set`."""

import tomllib
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from jobs.models import MODELS, model_class
from warehouse.errors import BadInputError
from warehouse.location import read_config

if TYPE_CHECKING:
    from jobs.models.base import Model

MAX_TOP = 1000
Settings = TypeVar("Settings", bound=BaseModel)


def _known_model(name: str) -> str:
    if name not in MODELS:
        raise ValueError(f"there is no model {name!r}; the models are {', '.join(MODELS)}")
    return name


def _split_commas(names: object) -> object:
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else names


ModelName = Annotated[str, AfterValidator(_known_model)]
ModelNames = Annotated[list[ModelName], BeforeValidator(_split_commas), Field(min_length=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class RunSettings(Section):
    models: ModelNames = Field(default=list(MODELS), description="The models of a night")
    default_model: ModelName = Field(default="noisy_bayes", description="The model that is served")
    top: int = Field(default=20, ge=1, le=MAX_TOP, description="Songs per list")
    evaluate: bool = Field(default=True, description="Whether a night measures its models")


class EvaluationSettings(Section):
    playlists: int = Field(default=2000, ge=2, description="Test playlists, at most")
    k: int = Field(default=20, ge=1, le=MAX_TOP, description="The cut-off of the measures")
    seed: int = Field(default=0, ge=0, lt=2**63, description="Chooses test playlists and cues")


class Config(Section):
    db: str | None = Field(default=None, repr=False, exclude=True)  # It may hold a password.
    run: RunSettings = RunSettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    models: dict[ModelName, dict[str, Any]] = Field(default={}, exclude=True)

    def model(self, name: str) -> "Model":
        """The named model, with its configured parameters."""
        try:
            _known_model(name)
        except ValueError as error:
            raise BadInputError(f"Bad option: {error}.") from None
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


def _validated(kind: type[Settings], values: dict[str, Any], within: str = "") -> Settings:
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
        kind = kind.model_fields[part].annotation
    keys = list(kind.model_fields)
    if kind is Config and path[-1] in MODELS:
        return f"unknown key; a model's parameters go under [models.{path[-1]}]"
    if close := get_close_matches(path[-1], keys, n=1):
        return f"unknown key; the closest is {close[0]}"
    return f"unknown key; the keys here are {', '.join(keys) or 'none'}"
