"""What may not be in a list, besides its cues."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from jobs.models.base import Queries
from warehouse.catalog import NONE, Booleans, Catalog, Integers, Matrix, binary_matrix, empty_matrix


@dataclass(frozen=True)
class Rules:
    blocked: Booleans  # By song.
    blocked_in: Matrix  # Playlists × songs; a last, empty row is for queries that are no playlist.
    recordings: Integers  # A song is barred where a cue or an earlier song has the same number.
    artists: Integers  # By song, numbered from 0; NONE is exempt from the cap.
    per_artist: int  # 0 for no cap.

    @classmethod
    def of(cls, catalog: Catalog, *, per_artist: int = 0, other_releases: bool = False) -> Self:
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
        numbers = np.arange(songs)
        return cls(np.zeros(songs, bool), empty_matrix((1, songs)), numbers, numbers, 0)

    def blocked_for(self, queries: Queries) -> Matrix:
        """Queries × songs: the blocks on each query's own playlist."""
        return (
            self.blocked_in[queries.own]
            if self.blocked_in.nnz
            else empty_matrix(queries.cues.shape)
        )
