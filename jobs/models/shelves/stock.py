"""What the shelves know of songs and artists, whoever asks. It is stored with a fitted model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from jobs.models.parts.newness import newness
from jobs.models.parts.products import as_matrix, favourites, only_cells, with_values
from jobs.models.parts.similar_artists import SimilarArtists
from jobs.models.parts.strength import strength_of, uses_of
from warehouse.data.arrays import NONE, Floats, Integers, Matrix, Texts, one_per_row
from warehouse.data.catalog import Catalog
from warehouse.data.listening import Listening

_RELATED, _HITS, _FAVOURITE_ARTISTS = 20, 10, 50
_LEAST_OF_THE_CLOSEST = 0.25  # Far weaker ties than an artist's strongest are chance meetings.


@dataclass(frozen=True)
class Stock:
    """Songs and artists have the numbers of the catalogue.

    artists    A binary matrix of songs × artists, guests included.
    leads      Each song's main artist, or NONE.
    names      Each artist's name.
    related    A matrix of artists × artists, with the similarity of those that are most alike.
    genres     A matrix of artists × genres, whose rows have a length of 1.
    originals  For each song, its best known version.
    hits       A matrix of artists × songs, with each one's best known originals. The best has 1.
    new        A matrix of artists × songs, with the newness of each new release.
    """

    artists: Matrix
    leads: Integers
    names: Texts
    related: Matrix
    genres: Matrix
    originals: Integers
    hits: Matrix
    new: Matrix

    @classmethod
    def of_playlists(cls, catalog: Catalog, new: Floats | None = None) -> Self | None:
        """Playlists have only new releases, so without any they need no stock."""
        new = newness(catalog) if new is None else new
        if not new.any():
            return None
        sets = catalog.entries @ catalog.song_artists
        return cls._of(catalog, sets, catalog.artists @ new, catalog.popularity * 1.0, new)

    @classmethod
    def of_listeners(cls, listening: Listening, new: Floats | None = None) -> Self:
        catalog, playlists = listening.catalog, listening.playlists
        new = newness(catalog) if new is None else new
        strength = strength_of(uses_of(catalog))
        strength[catalog.song_numbers(playlists.songs.ids)] += strength_of(playlists.entries)
        sets = csr_array(vstack([*_sets_of_artists(listening)]))
        return cls._of(catalog, sets, catalog.artists @ (catalog.popularity + new), strength, new)

    @classmethod
    def _of(
        cls, catalog: Catalog, sets: Matrix, needed: Floats, strength: Floats, new: Floats
    ) -> Self:
        """Only the artists for whom `needed` is above 0 have their related ones looked for."""
        artists, leads, credits = catalog.song_artists, _leads(catalog), catalog.credits
        width = artists.shape[1]
        names = np.full(width, "", object) if credits is None else credits.names
        genres = catalog.artists @ catalog.genres.T
        lengths = np.sqrt(genres.power(2).sum(axis=1)).clip(1)
        order = np.argsort(-strength, kind="stable")
        _, firsts, groups = np.unique(catalog.songs.versions[order], True, True)
        originals = np.empty(len(order), np.int32)
        originals[order] = order[firsts][groups]
        is_original = originals == np.arange(len(order))
        hits = _weighted(one_per_row(leads, width).T.tocsr(), (strength + 0.1) * is_original)
        hits = _divided(hits, hits.max(axis=1).toarray() if hits.nnz else np.ones(width))
        return cls(
            artists,
            leads,
            names,
            _related(sets, np.flatnonzero(needed)),
            _divided(genres.tocsr().sorted_indices(), lengths),
            originals,
            favourites(hits, _HITS),
            _weighted(catalog.artists, new),
        )


def _sets_of_artists(listening: Listening) -> Iterator[Matrix]:
    """Artists are related through playlists, sessions and listeners' favourites."""
    artists, playlists = listening.catalog.song_artists, listening.playlists
    yield playlists.entries @ playlists.song_artists
    yield favourites((listening.liking @ artists).sorted_indices(), _FAVOURITE_ARTISTS)
    if listening.sessions:
        yield listening.sessions.by_time(artists.shape[0])[0] @ artists


def _related(sets: Matrix, which: Integers) -> Matrix:
    width = sets.shape[1]
    if not len(which):
        return csr_array((width, width))
    similar = SimilarArtists(sets.T.tocsr(), np.zeros(width, bool))
    others, values = similar.top(which, _RELATED)
    others[values < _LEAST_OF_THE_CLOSEST * values[:, :1]] = NONE
    found = one_per_row(which, width).T @ as_matrix(others, values, width)
    return favourites(csr_array(found.maximum(found.T)).sorted_indices(), 2 * _RELATED)


def _leads(catalog: Catalog) -> Integers:
    """Of a song's artists, it is the one with the most of the songs that are filed as it is."""
    artists, leads = catalog.song_artists, np.full(len(catalog.songs), NONE, np.int32)
    if artists.nnz:
        filed = np.unique(catalog.songs.artist_ids, return_inverse=True)[1]
        counts = (one_per_row(filed, len(filed)).T @ artists).tocsr()
        songs, credited = artists.nonzero()
        order = np.lexsort((-credited, counts[filed[songs], credited]))
        leads[songs[order]] = credited[order]
    return leads


def _weighted(by_artist: Matrix, weights: Floats) -> Matrix:
    values = weights[by_artist.indices]
    return only_cells(with_values(by_artist, values), values > 0)


def _divided(matrix: Matrix, by_row: Floats) -> Matrix:
    return with_values(matrix, matrix.data / np.repeat(by_row, np.diff(matrix.indptr)))
