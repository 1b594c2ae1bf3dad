"""The counts and notes that report what an import did."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Count(NamedTuple):
    """How many items of one kind an import added, replaced, left unchanged and removed."""

    what: str
    added: int
    replaced: int
    unchanged: int
    removed: int = 0


@dataclass
class Summary:
    counts: list[Count] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
