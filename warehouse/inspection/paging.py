"""Cut the long lists of one view into pages."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")

SONGS_PER_PAGE, ROWS_PER_PAGE = 100, 20


class Page(NamedTuple):
    """Page `number` of `last` starts at row `start` of `total`. All count from 1."""

    number: int
    last: int
    start: int
    total: int


class Pager:
    """Knows which page of each list is wanted, by the list's name, and notes which it has cut."""

    def __init__(self, wanted: Mapping[str, int] | None = None) -> None:
        self._wanted = wanted or {}
        self.pages: dict[str, Page] = {}

    def cut(self, name: str, rows: Sequence[Item], size: int = ROWS_PER_PAGE) -> Sequence[Item]:
        """Return the wanted page of these rows, or the nearest page that there is.

        >>> Pager({"letters": 9}).cut("letters", "abcde", 2)
        'e'
        """
        last = max(-(-len(rows) // size), 1)
        number = min(max(self._wanted.get(name, 1), 1), last)
        skipped = (number - 1) * size
        self.pages[name] = Page(number, last, skipped + 1, len(rows))
        return rows[skipped : skipped + size]
