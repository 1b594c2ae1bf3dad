"""Draw the paper's choice sets of 21 songs.

A choice set has 7 songs of a playlist that are not cues, 7 other songs of the playlist's genre, and
7 songs of other genres. These groups are its levels, and the last 14 songs are its foils.
"""

import logging
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple, Self

import numpy as np

from jobs.evaluation.splits.protocols import draw
from warehouse.data.arrays import Booleans, Integers
from warehouse.data.catalog import Catalog
from warehouse.wording import call

log = logging.getLogger(__name__)

Foils = Literal["uniform", "matched"]

LEVELS = ("in_playlist", "in_genre", "out_of_genre")
PER_LEVEL = 7
LEVEL_AT = np.repeat(np.arange(len(LEVELS)), PER_LEVEL)  # The level of each choice set position.


class ChoiceSet(NamedTuple):
    playlist: int
    songs: Integers  # Ordered by level.
    spare: Integers  # The playlist's other songs, shuffled. The first n serve as n cues.


class ChoiceSetSampler:
    """A sampler of choice sets from the `usable` songs, seeded by `seed` and the playlist's key."""

    def __init__(
        self, catalog: Catalog, usable: Booleans, cues: int, foils: Foils, seed: int | str
    ) -> None:
        self.catalog, self.cues, self.foils, self.seed = catalog, cues, foils, seed
        self.usable = _one_release_each(catalog, usable & (catalog.popularity > 0))
        self.has_genre = catalog.genres.sum(axis=0) > 0
        self.long_enough = catalog.entries @ self.usable >= PER_LEVEL + cues
        folded = {name.casefold(): number for number, name in enumerate(catalog.genre_names)}
        self.genre_of = np.array([folded.get(g.casefold(), -1) for g in catalog.playlist_genres])

    @classmethod
    def of(
        cls, catalog: Catalog, usable: Booleans, cues: int, foils: Foils, seed: int | str
    ) -> Self:
        """Build a sampler that uses the songs' own genres.

        If those cannot fill any choice set, songs also take the genres of their playlists.
        """
        sampler = cls(catalog, usable, cues, foils, seed)
        if sampler.choice_sets(1) or not any(catalog.playlists.genres):
            return sampler
        log.info("Too few songs have a genre, so songs take the genres of their playlists.")
        return cls(catalog.with_playlists_genres(), usable, cues, foils, seed)

    def songs_of(self, genre: int) -> Booleans:
        """Return a mask of the songs that have this genre."""
        members: Booleans = self.catalog.genres[[genre]].toarray()[0] > 0
        return members

    def choice_sets(self, count: int, genre: int | None = None) -> list[ChoiceSet]:
        """Return choice sets for up to `count` playlists, ordered by a seeded hash of the keys."""
        fitting = self.genre_of >= 0 if genre is None else self.genre_of == genre
        playlists = np.flatnonzero(fitting & self.long_enough)
        draws = draw(self.seed, self.catalog.playlists.keys[playlists])
        order = np.argsort(draws, kind="stable")
        return list(islice(self._fill(playlists[order], draws[order]), count))

    def commonest_genres(self) -> list[int]:
        """Return the genres, most common first, counting playlists long enough for a choice set."""
        genres, counts = np.unique(self.genre_of[self.long_enough], return_counts=True)
        return [int(genre) for genre in genres[np.argsort(-counts, kind="stable")] if genre >= 0]

    def what_is_missing(self) -> str:
        """Return a message that explains why no choice set can be filled."""
        if not self.long_enough.any():
            return (
                f"No playlist has the {PER_LEVEL + self.cues} different songs that a trial needs: "
                f"{self.cues} cues, and {PER_LEVEL} for the choice set."
            )
        add = (
            f"Add genres with {call('add_genres')}, or import a column genres with the songs or a "
            "column playlist_genre with the playlists."
        )
        if not (self.usable & self.has_genre).any():
            return f"No playlist, and no song in one, has a genre, and trials need genres. {add}"
        if not (genres := self.commonest_genres()):
            return f"No playlist that is long enough has a genre that songs have too. {add}"
        members, name = self.songs_of(genres[0]), self.catalog.genre_names[genres[0]]
        within = np.count_nonzero(self.usable & members)
        without = np.count_nonzero(self.usable & self.has_genre & ~members)
        return (
            f"From outside its playlist, a choice set needs {PER_LEVEL} songs of the playlist's "
            f"genre and {PER_LEVEL} of other genres. {name!r} has {within:,} songs in all, and "
            f"other genres have {without:,}. {add}"
        )

    def _fill(self, playlists: Integers, draws: Integers) -> Iterator[ChoiceSet]:
        versions = self.catalog.songs.versions
        for playlist, seed in zip(playlists.tolist(), draws.tolist(), strict=True):
            random, held = np.random.default_rng(seed), self.catalog.entries[[playlist]].indices
            own, spare = np.split(random.permutation(held[self.usable[held]]), [PER_LEVEL])
            outside = self.usable & ~np.isin(versions, versions[held], kind="table")
            members = self.songs_of(self.genre_of[playlist])
            pools = [
                np.flatnonzero(outside & each) for each in (members, self.has_genre & ~members)
            ]
            if min(map(len, pools)) >= PER_LEVEL:
                foils = [self._foils(random, pool, own) for pool in pools]
                yield ChoiceSet(playlist, np.concatenate([own, *foils]), spare)

    def _foils(self, random: np.random.Generator, pool: Integers, own: Integers) -> Integers:
        if self.foils == "uniform":
            return random.choice(pool, PER_LEVEL, replace=False)
        chosen = []
        for song in own:  # Songs are numbered by popularity, so the nearest number matches best.
            nearest = np.abs(pool - song).argmin()
            chosen.append(pool[nearest])
            pool = np.delete(pool, nearest)
        return np.array(chosen)


def _one_release_each(catalog: Catalog, usable: Booleans) -> Booleans:
    """Keep each recording's most popular usable release, as nobody could choose between two."""
    songs = np.flatnonzero(usable)
    firsts = np.unique(catalog.songs.versions[songs], return_index=True)[1]
    return np.isin(np.arange(len(usable)), songs[firsts])
