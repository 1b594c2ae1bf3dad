"""What an import did."""

from dataclasses import dataclass, field
from typing import NamedTuple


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
