"""Work out every song's artists, and which songs are versions of one, from their names alone.

The result depends on the whole catalogue, but not on the order of its songs.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from warehouse.songs.credits import Credited, Splitter, without_repeats
from warehouse.songs.folding import fold_artist, fold_title
from warehouse.songs.names import real_name
from warehouse.songs.titles import read_title, without_subtitles

_SAME_LENGTH = 0.1  # Durations that differ by at most this fraction may be those of one song.
# An artist may have several songs of such a title, even on one album. It is matched when folded.
_GENERIC_TITLE = re.compile(
    r"intro|outro|interlude|skit|untitled|prelude|overture|[ivx]*"
    r"(?:allegr(?:ett)?o|adagio|andant(?:e|ino)|largo|lento|presto|vivace|moderato|scherzo)"
    r"(?:assai|molto|moderato|vivace|cantabile|con(?:brio|moto)|(?:ma)?nontroppo)?"
)
# A classical work, named without a movement. Songs that share exactly such a title are its parts.
_WORK = re.compile(
    r"(?!.*(?:: | - |\b[IVX]+\. )).*\b(?:(?i:concerto|sonata|symphony|suite|trio|quartet|quintet)"
    r",? (?:No\b|#|[Ii]n [A-G]\b|[Ff]or )|(?:Op|BWV|RV|TWV|K)\b\.? ?\d)"
)


class SongNames(NamedTuple):
    """`credits` has the song's own credit first, and then any others that it was imported with."""

    credits: Sequence[str]
    title: str | None
    album: str | None = None
    duration: float | None = None


class Reading(NamedTuple):
    """What a song's names mean.

    artists  All its artists, in order.
    credit   Its own credit, followed by the guests that only its title or another credit names.
    first    The index of the first song of which it is a version, which may be its own.
    """

    artists: list[Credited]
    credit: str | None
    first: int


def read_songs(songs: Sequence[SongNames], stated: Mapping[str, Sequence[str]]) -> list[Reading]:
    """`stated` gives the artists of the credits that a file or a user has split."""
    splitter = Splitter(stated)
    for text, count in Counter(text for song in songs for text in song.credits).items():
        splitter.observe(text, count)
    titles = [read_title(real_name(song.title) or "", splitter.knows) for song in songs]
    for guests, count in Counter(guests for title in titles for guests in title.guests).items():
        splitter.observe(guests, count, as_guests=True)
    splitter.observe_guest_lists()

    split = cache(splitter.split)
    versions, found = _Versions(len(songs)), []
    for index, (song, title) in enumerate(zip(songs, titles, strict=True)):
        credit = song.credits[0] if song.credits else None
        artists = own = split(credit) if credit else []
        others = [artist for other in song.credits[1:] for artist in split(other)]
        others += [artist for guests in title.guests for artist in split(guests, as_guests=True)]
        if credit and (others or len(own) > 1):
            artists = without_repeats(own + others)
            if more := [artist.name for artist in artists[len(without_repeats(own)) :]]:
                joiner = ", " if own and own[-1].role == "guest" else " feat. "
                credit += joiner + ", ".join(more)
        if artists and title.song:
            versions.add(index, artists, title.song, song)
        found.append((artists, credit))
    versions.join_subtitled()
    return [Reading(*each, versions.first(index)) for index, each in enumerate(found)]


class _Versions:
    """Groups the songs that share a title, and either their first artist or all their artists."""

    def __init__(self, songs: int) -> None:
        self._earlier = list(range(songs))
        self._first_of: dict[tuple[object, str], int] = {}
        self._durations: dict[tuple[object, str], list[float]] = defaultdict(list)
        self._subtitled: list[tuple[int, tuple[object, str], float]] = []

    def add(self, index: int, artists: list[Credited], name: str, song: SongNames) -> None:
        if is_generic := _GENERIC_TITLE.fullmatch(title := fold_title(name)):
            title += f"\0{fold_title(read_title(song.album or '').song)}"
        lead = fold_artist(artists[0].name), title
        if lead in self._first_of and name == song.title:
            is_another = is_generic and song.duration and self._differs(lead, song.duration)
            if is_another or _WORK.match(name):
                return
        self._join(index, lead)
        if song.duration:
            self._durations[lead].append(song.duration)
            if (bare := without_subtitles(name)) and not _WORK.match(bare):
                self._subtitled.append((index, (lead[0], fold_title(bare)), song.duration))
        if len(artists) > 1:
            self._join(index, (frozenset(fold_artist(artist.name) for artist in artists), title))

    def join_subtitled(self) -> None:
        """Take "Title (Anything)" for a version of "Title" if they are about equally long."""
        for index, bare, duration in self._subtitled:
            if bare in self._durations and not self._differs(bare, duration):
                self._join(index, bare)

    def first(self, index: int) -> int:
        while self._earlier[index] != index:
            index = self._earlier[index]
        return index

    def _differs(self, key: tuple[object, str], duration: float) -> bool:
        """Check whether songs with this key have durations, and none is close to this one."""
        others = self._durations.get(key, ())
        is_close = (math.isclose(duration, each, rel_tol=_SAME_LENGTH) for each in others)
        return bool(others) and not any(is_close)

    def _join(self, index: int, key: tuple[object, str]) -> None:
        if (other := self._first_of.setdefault(key, index)) != index:
            low, high = sorted([self.first(index), self.first(other)])
            self._earlier[high] = low
