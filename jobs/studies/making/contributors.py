"""Tell which artists had no part in a song, and so can be wrong answers about who recorded it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from warehouse.data.arrays import Integers
from warehouse.data.catalog import Catalog
from warehouse.lookup import SongName
from warehouse.songs.credits import folded_parts
from warehouse.songs.folding import fold_artist, fold_title, fold_words
from warehouse.songs.names import split_at_featuring
from warehouse.songs.titles import read_title, without_subtitles

# Only Latin letters and digits join into words, because some scripts have no spaces.
_NOT_IN_A_WORD = r"(?!(?<=[a-z0-9])[a-z0-9])"


@dataclass(frozen=True)
class Contributors:
    """Matches names loosely, because ruling out an artist needlessly does a question no harm."""

    catalog: Catalog
    names: Sequence[SongName]

    def unconnected(self, artists: Iterable[str], song: int) -> list[str]:
        """Return those named in no credit or title of the song, its versions or its covers.

        Any song of the same title is taken for a cover.
        """
        versions = self.catalog.songs.versions
        namesakes = self._title_numbers == self._title_numbers[song]
        related = np.flatnonzero(np.isin(versions, versions[namesakes]))
        text = "\n".join(map(fold_words, self._credits_and_titles(related)))
        return [artist for artist in artists if not _is_named(artist, text)]

    def _credits_and_titles(self, songs: Integers) -> Iterator[str]:
        for song in songs.tolist():
            yield from filter(None, [self.names[song].artist, self.names[song].title])
        if credits := self.catalog.credits:
            yield from credits.names[self.catalog.song_artists[songs].indices]

    @cached_property
    def _title_numbers(self) -> Integers:
        """A number for each song, which songs share if their titles differ only in notes."""
        titles = (read_title(name.title or "").song for name in self.names)
        bare = (fold_title(without_subtitles(title) or title) for title in titles)
        numbers: dict[str, int] = {}
        return np.array([numbers.setdefault(title, len(numbers)) for title in bare])


def _is_named(artist: str, folded_text: str) -> bool:
    """Look for the artist or, in "A & B", for any member. It may take the "s" of "A's Remix"."""
    sections = split_at_featuring(artist)
    names = [name for each in sections for name in [fold_artist(each), *folded_parts(each)] if name]
    pattern = "|".join(map(re.escape, names))
    return bool(re.search(f"{_NOT_IN_A_WORD}(?:{pattern})s?{_NOT_IN_A_WORD}", folded_text))
