"""The rules that keep songs out of a list: blocks, flags, versions and a cap per artist."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from jobs.models.base import Queries
from warehouse.catalog import (
    NONE,
    Blocks,
    Booleans,
    Catalog,
    Integers,
    Matrix,
    Texts,
    binary_matrix,
    empty_matrix,
    one_per_row,
)

# A shorter list has the cap of this length, so that it is the start of the longer one.
_AUTO_CAP, AUTO_LENGTH = 3, 20


@dataclass(frozen=True)
class Rules:
    """The rules as arrays, for the ranker to apply.

    blocked     Whether each song is blocked everywhere.
    blocked_in  A matrix of playlists × songs, with the blocks on single playlists. An extra,
                empty last row serves the queries that belong to no stored playlist.
    recordings  A number shared by the versions of a song. A song is left out if a cue or a song
                earlier in the list has the same one.
    artists     Each song's first artist, numbered from 0, or NONE.
    per_artist  The most songs by one artist that a list may hold, or 0 for no cap. With "auto", it
                is 3 in 20, or the artist's share of the cues if that is more.
    credits     A matrix of songs × artists, guests included. If given, the cap follows it.
    flags       A matrix of songs × the flags that some playlist avoids.
    avoided     A matrix of playlists × those flags, with an extra row like `blocked_in`.
    """

    blocked: Booleans
    blocked_in: Matrix
    recordings: Integers
    artists: Integers
    per_artist: int | Literal["auto"]
    credits: Matrix | None = None
    flags: Matrix | None = None
    avoided: Matrix | None = None

    @classmethod
    def of(
        cls,
        catalog: Catalog,
        *,
        per_artist: int | Literal["auto"] = 0,
        other_releases: bool = False,
        avoid: Collection[str] = (),
        nameless: bool = True,
    ) -> Self:
        """Return the catalogue's rules.

        `other_releases` allows several versions of a song, and nobody gets the flags in `avoid`.
        `nameless` allows the songs that lack the names which most songs of their source have.
        """
        playlists, songs = catalog.entries.shape
        song = catalog.songs.numbers_of(catalog.blocks.song_ids)
        playlist = catalog.playlists.numbers_of(catalog.blocks.playlist_ids)
        here = playlist != NONE
        blocked_in = binary_matrix(playlist[here], song[here], (playlists + 1, songs))
        shared = cls.shared(catalog, catalog.blocks, per_artist, other_releases, avoid, nameless)
        return shared.for_playlists(
            blocked_in, np.append(catalog.playlists.avoid, ""), catalog.songs.flags
        )

    @classmethod
    def shared(
        cls,
        catalog: Catalog,
        blocks: Blocks,
        per_artist: int | Literal["auto"],
        other_releases: bool,
        avoid: Collection[str],
        nameless: bool,
    ) -> Self:
        """Return the rules that hold for everyone, which takes no time for each playlist."""
        songs = catalog.songs
        artists = np.unique(songs.artist_ids, return_inverse=True)[1]
        is_avoided = np.diff(_flag_matrix(songs.flags, _numbered(avoid)).indptr) > 0
        return cls(
            np.isin(songs.ids, blocks.everywhere().song_ids)
            | is_avoided
            | (songs.nameless & (not nameless)),
            empty_matrix((1, len(songs))),
            np.arange(len(songs)) if other_releases else songs.recordings,
            np.where(songs.artist_ids == NONE, NONE, artists),
            per_artist,
            catalog.artists.T.tocsr(),
            empty_matrix((len(songs), 0)),
        )

    @classmethod
    def none(cls, songs: int) -> Self:
        """Return rules that exclude only the cues, for a catalogue of this many songs."""
        numbers = np.arange(songs)
        return cls(np.zeros(songs, bool), empty_matrix((1, songs)), numbers, numbers, 0)

    @cached_property
    def artists_of_songs(self) -> Matrix:
        if self.credits is not None:
            return self.credits
        return one_per_row(self.artists, int(self.artists.max(initial=NONE)) + 1)

    @cached_property
    def flags_of_songs(self) -> Matrix:
        return empty_matrix((len(self.blocked), 0)) if self.flags is None else self.flags

    def cap(self, n: int) -> int:
        """Return the most songs that any artist may have in a list of n, whatever the cues."""
        if self.per_artist == "auto":
            return _AUTO_CAP * max(n, AUTO_LENGTH) // AUTO_LENGTH
        return self.per_artist or n

    def blocked_for(self, queries: Queries) -> Matrix:
        """Return a matrix of queries × songs, with the blocks on each query's own playlist."""
        if not self.blocked_in.nnz:
            return empty_matrix(queries.cues.shape)
        return self.blocked_in[_rule_rows(queries)]

    def avoided_for(self, queries: Queries) -> Matrix:
        """Return a matrix of queries × flags, with those that each query's playlist avoids."""
        if self.avoided is None or not self.avoided.nnz:
            return empty_matrix((len(queries), self.flags_of_songs.shape[1]))
        return self.avoided[_rule_rows(queries)]

    def for_playlists(self, blocked_in: Matrix, avoid: Texts, song_flags: Texts) -> Self:
        """Add the rules of single playlists, which have a row of `blocked_in` and `avoid` each."""
        if not (numbers := _numbered(set(avoid))):
            return replace(self, blocked_in=blocked_in, avoided=None)
        flags, avoided = _flag_matrix(song_flags, numbers), _flag_matrix(avoid, numbers)
        return replace(self, blocked_in=blocked_in, flags=flags, avoided=avoided)


def _rule_rows(queries: Queries) -> Integers:
    return queries.own if queries.rule_rows is None else queries.rule_rows


def _split(flags: str) -> list[str]:
    """Flags are compared without regard to case."""
    return [flag.strip().lower() for flag in flags.split("|") if flag.strip()]


def _numbered(texts: Collection[str]) -> dict[str, int]:
    flags = sorted({flag for text in texts for flag in _split(text)})
    return {flag: number for number, flag in enumerate(flags)}


def _flag_matrix(texts: Texts, numbers: Mapping[str, int]) -> Matrix:
    """Return a matrix with a row for each text of flags, and a column for each of `numbers`."""
    cells = [
        (row, numbers[flag])
        for row in (np.flatnonzero(texts != "") if numbers else ())
        for flag in _split(texts[row])
        if flag in numbers
    ]
    rows, columns = np.array(cells, np.int64).reshape(-1, 2).T
    return binary_matrix(rows, columns, (len(texts), len(numbers)))
