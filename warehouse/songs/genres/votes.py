"""Choose a song's genres by a vote among the releases that contain it, and find its year."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

_YEAR = re.compile(r"[12]\d{3}")


class Finding(NamedTuple):
    """What Discogs says about a song. It is false if that is nothing."""

    genres: list[str]
    year: int | None = None

    def __bool__(self) -> bool:
        return bool(self.genres or self.year)


class Ballot:
    """A tally in which each release votes once for each of its genres, in any order."""

    __slots__ = ("_by_own_releases", "_votes", "_year")

    def __init__(self) -> None:
        self._votes: Counter[str] = Counter()
        self._by_own_releases = False
        self._year: int | None = None

    def cast(self, genres: Iterable[str], *, own_release: bool = True, released: str = "") -> None:
        """Add one release's votes. `released` is its date, which starts with the year.

        A compilation's genres describe other artists too, so they count only if none of the
        artist's own releases has a genre.
        """
        names = set(filter(None, map(str.strip, genres)))
        if names and own_release and not self._by_own_releases:
            self._votes.clear()
            self._by_own_releases = True
        if own_release == self._by_own_releases:
            self._votes.update(names)
        if year := _YEAR.match(released):
            self._year = min(int(year[0]), self._year or int(year[0]))

    def winners(self) -> list[str]:
        """Return the genres with more than half as many votes as the leader, sorted by name."""
        most = max(self._votes.values(), default=0)
        return sorted(genre for genre, votes in self._votes.items() if 2 * votes > most)

    def finding(self) -> Finding:
        """Return the winning genres, and the year of the earliest release."""
        return Finding(self.winners(), self._year)
