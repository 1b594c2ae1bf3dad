"""What every part of the API shares: the settings, the database, and the types of arguments."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from warehouse.errors import BadInputError
from warehouse.wording import option

if TYPE_CHECKING:
    from jobs.models.base import Parameters
    from jobs.settings import Settings
    from warehouse.db.database import SqlDatabase

File: TypeAlias = str | os.PathLike[str]
Key: TypeAlias = str | int
Overrides: TypeAlias = Mapping[str, object] | Sequence[str]
OneModel: TypeAlias = "str | Parameters | type[Parameters]"
Models: TypeAlias = "OneModel | Iterable[OneModel] | Mapping[str, OneModel]"


class ApiBase:
    """A database's URL and the settings for its jobs. It holds no open connection."""

    def __init__(
        self, url: str | None = None, *, config: File | None = None, settings: Overrides = ()
    ) -> None:
        from jobs.settings.loading import load_settings
        from warehouse.db.database import SqlDatabase
        from warehouse.db.location import choose_url

        self._settings = load_settings(as_path(config), settings)
        self._url = choose_url(url, self._settings.db)
        self._unchecked = SqlDatabase(
            self._url, config=self._settings.files
        )  # It may not exist yet.

    @cached_property
    def _storage(self) -> "SqlDatabase":
        """The database, which must exist. Only a call that brings data in may create one."""
        from warehouse.db.migrations import require_schema

        require_schema(self._unchecked)
        return self._unchecked

    def _with_models(self, models: "Models | None") -> "tuple[Settings, list[str] | None]":
        """Return the models' names, and settings that know those that were passed as objects."""
        if models is None:
            return self._settings, None
        from jobs.settings.objects import with_models

        return with_models(self._settings, models)


def given(**options: object) -> dict[str, object]:
    """Return the options that the caller did not leave out."""
    return {name: value for name, value in options.items() if value is not None}


def as_path(file: File | None) -> Path | None:
    return None if file is None else Path(file)


def as_key(key: object) -> str | None:
    """Spell a key as an import stores it, so that 7, 7.0 and "7" find the same song."""
    if key is None:
        return None
    return str(key).removesuffix(".0") if isinstance(key, Real) else str(key)


def as_keys(keys: Key | Iterable[Key] | None) -> list[str]:
    """Accept one key where several are expected. Otherwise text would count letter by letter."""
    if keys is None:
        return []
    several = [keys] if isinstance(keys, str) or not isinstance(keys, Iterable) else keys
    return [key for key in map(as_key, several) if key is not None]


def as_max_age(max_age: str | timedelta | None) -> timedelta | None:
    from jobs.settings.times import parse_duration

    try:
        return parse_duration(max_age) if isinstance(max_age, str) else max_age
    except ValueError as error:
        raise BadInputError(f"{option('max_age')} is wrong: {error}.") from None


def as_python(value: Any) -> object:
    """Turn a NumPy or pandas value into Python's own. SQLite would take it for binary data."""
    if hasattr(value, "to_pydatetime"):
        return value.to_pydatetime()
    return value.tolist() if hasattr(value, "tolist") else value
