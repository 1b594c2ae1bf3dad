"""Check users' values against a pydantic model, and say in plain words what is wrong."""

from collections.abc import Collection
from difflib import get_close_matches
from typing import Any, TypeVar, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
)

from warehouse.errors import BadInputError

Validated = TypeVar("Validated", bound=BaseModel)


class Section(BaseModel):
    """An immutable group of settings that refuses unknown keys.

    A number must be finite, and cannot be given as true or false.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="wrap")
    @classmethod
    def _refuse_truth_as_number(cls, given: object, check: ValidatorFunctionWrapHandler) -> object:
        value = check(given)
        if isinstance(given, bool) and type(value) in (int, float):
            raise ValueError("give a number, not true or false")
        return value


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
    if close := get_close_matches(path[-1], keys, n=1):
        return f"unknown key; the closest is {close[0]}"
    return f"unknown key; the keys here are {', '.join(keys) or 'none'}"
