"""What the sections of the settings share."""

from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from jobs.models.registry import check_model_name
from jobs.settings.times import parse_duration

MAX_TOP = 1000


def _known_model(name: str, info: ValidationInfo) -> str:
    """The validation's context holds the names of variants, and of models passed as objects."""
    return check_model_name(name, info.context or ())


def split_commas(names: object) -> object:
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else names


ModelName = Annotated[str, AfterValidator(_known_model)]
ModelNames = Annotated[
    list[ModelName],
    BeforeValidator(split_commas),
    Field(min_length=1),
    AfterValidator(lambda names: list(dict.fromkeys(names))),
]
Duration = Annotated[timedelta, BeforeValidator(parse_duration)]
