"""Load the settings: their defaults, then `segue.toml`, then the caller's overrides."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from jobs.models import ALL_MODELS
from jobs.models.registry import check_model_name, variants_in
from jobs.settings import Settings
from jobs.validation import validated
from warehouse.db.location import read_config
from warehouse.errors import BadInputError
from warehouse.wording import option


def load_settings(
    path: Path | None = None, assignments: Sequence[str] | Mapping[str, object] = ()
) -> Settings:
    """Read the file, and override it with `"run.top=50"` or with `{"run.top": 50}`."""
    values = read_config(path)
    pairs = _flattened(assignments) if isinstance(assignments, Mapping) else map(_pair, assignments)
    for key, value in pairs:
        _assign(values, key, value)
    if misplaced := sorted(values.keys() & ALL_MODELS.keys()):
        name = misplaced[0]
        raise BadInputError(f"Bad setting {name}: a model's parameters go under [models.{name}].")
    variants = _checked_variants(values.get("models"))
    settings = validated(Settings, values, models=variants)
    settings._file = path and path.absolute()
    for name in settings.models:
        settings.registry.get(name)
    return settings.with_usual_models(None)


def _checked_variants(tables: object) -> list[str]:
    """Return the variants under `[models]`. Refuse a table there that is for no model."""
    if not isinstance(tables, dict):
        return []
    variants = variants_in(tables)
    for name in tables:
        try:
            check_model_name(str(tables[name]["model"]) if name in variants else name)
        except ValueError as error:
            if name in variants:
                raise BadInputError(f"Bad setting models.{name}.model: {error}.") from None
            hint = 'To define a variant, give it a key such as model = "blend".'
            raise BadInputError(f"Bad setting models.{name}: {error}. {hint}") from None
    return variants


def _pair(assignment: str) -> tuple[list[str], object]:
    name, equals, text = assignment.partition("=")
    if not (equals and "." in name):
        raise BadInputError(
            f"{option('settings')} {name} needs the form MODEL.PARAM=VALUE, as in nmf.factors=50."
        )
    return _parts(name), parse_value(text)


def _flattened(overrides: Mapping[str, object]) -> Iterator[tuple[list[str], object]]:
    """Yield the path and the value of each setting, whether it is nested or has a dotted name."""
    for name, value in overrides.items():
        if isinstance(value, Mapping):
            tables = [name] if ":" in name else _parts(name)
            yield from (([*tables, *path], inner) for path, inner in _flattened(value))
        else:
            yield _parts(name), value


def _parts(name: str) -> list[str]:
    return name.strip().rsplit(".", 1 if ":" in name else -1)  # An import path has dots.


def _assign(values: dict[str, Any], path: list[str], value: object) -> None:
    """Set a key of a section, or a parameter of a model."""
    is_parameter = len(path) > 1 and path[0] not in Settings.model_fields
    for table in ["models", *path[:-1]] if is_parameter else path[:-1]:
        values = values.setdefault(table, {})
        if not isinstance(values, dict):
            raise BadInputError(
                f"{option('settings')} {'.'.join(path)}: {table} has no keys under it."
            )
    values[path[-1]] = value


def parse_value(text: str) -> object:
    """Read a value as TOML would, except that text needs no quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text.strip()
