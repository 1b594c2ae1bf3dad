"""What an import did, and the wording that its messages share."""

from dataclasses import dataclass, field
from typing import NamedTuple

MAX_LISTED = 10


class Count(NamedTuple):
    """How the things of one kind in the input compare with what was stored."""

    what: str
    added: int
    replaced: int
    unchanged: int
    removed: int = 0


@dataclass
class Summary:
    counts: list[Count] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def counted(number: int, noun: str) -> str:
    """As in "1 row" and "1,200 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: list[str], limit: int = MAX_LISTED) -> str:
    """The first few names, quoted, and how many more there are."""
    shown = ", ".join(map(repr, names[:limit]))
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"
