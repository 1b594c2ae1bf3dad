"""The rules that keep songs out of a list: blocks, repeated recordings and a cap per artist."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from jobs.models.base import Queries
from warehouse.catalog import NONE, Booleans, Catalog, Integers, Matrix, binary_matrix, empty_matrix


@dataclass(frozen=True)
class Rules:
    """The rules as arrays, for the ranker to apply.

    blocked     Whether each song is blocked everywhere.
    blocked_in  A matrix of playlists × songs, with the blocks on single playlists. An extra,
                empty last row serves the queries that belong to no stored playlist.
    recordings  Each song's recording. A song is left out if a cue or a song earlier in the
                list has the same one.
    artists     Each song's artist, numbered from 0. Songs with NONE are exempt from the cap.
    per_artist  The most songs by one artist that a list may hold, or 0 for no cap.
    """

    blocked: Booleans
    blocked_in: Matrix
    recordings: Integers
    artists: Integers
    per_artist: int

    @classmethod
    def of(cls, catalog: Catalog, *, per_artist: int = 0, other_releases: bool = False) -> Self:
        """Return the catalogue's rules. `other_releases` allows several releases of a recording."""
        playlists, songs = catalog.entries.shape
        song = catalog.songs.numbers_of(catalog.blocks.song_ids)
        playlist = catalog.playlists.numbers_of(catalog.blocks.playlist_ids)
        everywhere, here = catalog.blocks.playlist_ids == NONE, playlist != NONE
        artists = np.unique(catalog.songs.artist_ids, return_inverse=True)[1]
        return cls(
            np.isin(np.arange(songs), song[everywhere]),
            binary_matrix(playlist[here], song[here], (playlists + 1, songs)),
            np.arange(songs) if other_releases else catalog.songs.recordings,
            np.where(catalog.songs.artist_ids == NONE, NONE, artists),
            per_artist,
        )

    @classmethod
    def none(cls, songs: int) -> Self:
        """Return rules that exclude only the cues, for a catalogue of this many songs."""
        numbers = np.arange(songs)
        return cls(np.zeros(songs, bool), empty_matrix((1, songs)), numbers, numbers, 0)

    def blocked_for(self, queries: Queries) -> Matrix:
        """Return a matrix of queries × songs, with the blocks on each query's own playlist."""
        return (
            self.blocked_in[queries.own]
            if self.blocked_in.nnz
            else empty_matrix(queries.cues.shape)
        )
