"""The tables `[shelves.NAME]`, each of which changes, adds or turns off a shelf."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from jobs.models.shelves import KINDS, MIXES
from jobs.settings.base import MAX_TOP, split_commas
from jobs.validation import Section
from warehouse.errors import NotFoundError

DISCOVER = "discover"  # The shelf that shows a listener's served list.
_MOST_SHELVES, _MIX_SIZE = 50, 30
_NAME = re.compile(r"[A-Za-z0-9][\w-]{0,49}", re.ASCII)
_YEARS = re.compile(r"(\d{4})(?:\s*[-–]\s*(\d{4}))?")


def _kind(kind: str) -> str:
    if kind not in KINDS:
        raise ValueError(f"give one of {', '.join(KINDS)}")
    return kind


def _years(years: object) -> object:
    """A span is written as [1990, 1999], as "1990-1999", or as one year."""
    if years is None:
        return None
    typed = "-".join(map(str, years)) if isinstance(years, list | tuple) else str(years)
    if not (match := _YEARS.fullmatch(typed.strip())):
        raise ValueError("give the first and the last year, as in [1990, 1999]")
    return match[1], match[2] or match[1]


class Shelf(Section):
    kind: Annotated[str, AfterValidator(_kind)]
    title: str | None = Field(default=None, min_length=1, max_length=200)
    size: int | None = Field(default=None, ge=1, le=MAX_TOP, description="By default, run.top")
    enabled: bool = True
    genres: Annotated[list[str], BeforeValidator(split_commas)] = Field(
        default=[], description="Only songs that have one of these genres"
    )
    years: Annotated[tuple[int, int] | None, BeforeValidator(_years)] = Field(
        default=None, description="Only songs from these years"
    )

    @model_validator(mode="after")
    def _has_years_in_order(self) -> Self:
        if self.years and self.years[0] > self.years[1]:
            raise ValueError("give the earlier of the years first")
        return self


DEFAULT_SHELVES = {
    kind: Shelf(kind=kind, size=_MIX_SIZE if kind in MIXES else None) for kind in KINDS
}


def _with_defaults(tables: Any) -> Any:
    if not isinstance(tables, dict):
        return tables
    defaults = {name: each.model_dump() for name, each in DEFAULT_SHELVES.items()}
    for name, own in tables.items():
        if not isinstance(own, dict | Shelf):
            raise ValueError(f"{name} belongs in the table of a shelf, such as [shelves.on_repeat]")
        if name not in defaults and isinstance(own, dict) and "kind" not in own:
            raise ValueError(f"{name} is no default shelf, so give it a kind: {', '.join(KINDS)}")
    return defaults | {
        name: defaults.get(name, {}) | own if isinstance(own, dict) else own
        for name, own in tables.items()
    }


def _checked(shelves: dict[str, Shelf]) -> dict[str, Shelf]:
    if not all(map(_NAME.fullmatch, shelves)):
        raise ValueError("a shelf's name may have up to 50 letters, digits, _ and -")
    served = shelves[DISCOVER]
    if served.kind != DISCOVER or served.genres or served.years:
        raise ValueError(
            "discover shows the served list, so it takes only title, size and enabled. For a "
            'filtered one, add a shelf of another name with kind = "discover"'
        )
    return shelves


Shelves = Annotated[
    dict[str, Shelf],
    Field(max_length=_MOST_SHELVES),
    BeforeValidator(_with_defaults),
    AfterValidator(_checked),
]


def check_shelf(shelves: dict[str, Shelf], name: str) -> None:
    """Refuse the name of a shelf that does not exist, or is turned off."""
    if name not in (names := [each for each in shelves if shelves[each].enabled]):
        raise NotFoundError(
            f"There is no shelf {name!r}. The shelves are {', '.join(names) or 'all off'}."
        )
