"""Choose a song's genres by a vote among the releases that contain it."""

from collections import Counter
from collections.abc import Iterable


class Ballot:
    """A tally in which each release votes once for each of its genres, in any order."""

    __slots__ = ("_by_own_releases", "_votes")

    def __init__(self) -> None:
        self._votes: Counter[str] = Counter()
        self._by_own_releases = False

    def cast(self, genres: Iterable[str], *, own_release: bool = True) -> None:
        """Add one release's votes.

        A compilation's genres describe other artists too, so they count only if none of the
        artist's own releases has a genre.
        """
        names = set(filter(None, map(str.strip, genres)))
        if names and own_release and not self._by_own_releases:
            self._votes.clear()
            self._by_own_releases = True
        if own_release == self._by_own_releases:
            self._votes.update(names)

    def winners(self) -> list[str]:
        """Return the genres with more than half as many votes as the leader, sorted by name."""
        most = max(self._votes.values(), default=0)
        return sorted(genre for genre, votes in self._votes.items() if 2 * votes > most)
