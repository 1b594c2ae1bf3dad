"""From the genres of a song's releases to the genres of the song."""

from collections import Counter
from collections.abc import Iterable


class Ballot:
    """Each release votes once for each of its genres. Their order makes no difference."""

    __slots__ = ("_by_own_releases", "_votes")

    def __init__(self) -> None:
        self._votes: Counter[str] = Counter()
        self._by_own_releases = False

    def cast(self, genres: Iterable[str], *, own_release: bool = True) -> None:
        """A compilation's genres describe other artists too, so it counts only as a last resort."""
        names = set(filter(None, map(str.strip, genres)))
        if names and own_release and not self._by_own_releases:
            self._votes.clear()
            self._by_own_releases = True
        if own_release == self._by_own_releases:
            self._votes.update(names)

    def winners(self) -> list[str]:
        """The genres that have more than half as many votes as the leader, by name."""
        most = max(self._votes.values(), default=0)
        return sorted(genre for genre, votes in self._votes.items() if 2 * votes > most)
