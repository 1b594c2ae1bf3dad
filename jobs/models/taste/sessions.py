"""Other listeners play the song in the same sittings as the listener's recent songs and artists.

A session is the songs that someone heard within one hour. The listener is a vector of
√(Σ exp(−age / 45) over their plays of a song), or of the same by artist. A session's match is the
sum of that over its songs, each divided by √(the song's sessions · the session's songs). w(h) is
session h's share of the squared matches of the 400 best. Someone who plays a song in every session
should not outvote many who play it once, hence the root:

    sessions        = L(Σ over listeners of √(Σ w(h) over their sessions that hold y), 0.03)
    artist_sessions = the same, with the matches by artist
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from jobs.models.base import Words
from jobs.models.blend.signals.base import Batch, Signal, lift, shares
from jobs.models.parts.products import (
    as_matrix,
    favourites,
    top_cells,
    top_products,
    values_at,
    with_values,
)
from jobs.models.taste.crowd import Crowd
from warehouse.data.arrays import Floats, Integers, Matrix, one_per_row, row_of_each_cell

_SESSIONS, _REACH, _CUES = 400, 300, 300


class Sessions(Signal):
    title = "Played in the same sittings"
    terms: ClassVar = {
        "sessions": "Others play it with the listener's recent songs",
        "artist_sessions": "Others play it with the listener's recent artists",
    }
    words: ClassVar = {"sessions": Words("played in the same sittings as your recent songs")}
    links: ClassVar = {"sessions": 0, "artist_sessions": 0}

    def __init__(self, crowd: Crowd) -> None:
        assert crowd.sessions is not None
        sessions, catalog = crowd.sessions, crowd.catalog
        self.songs, firsts = sessions.by_time(len(catalog.songs))
        self.listeners = sessions.rows[firsts]
        self.of_listener = one_per_row(self.listeners, crowd.listeners).T.tocsr()
        self.artists = catalog.song_artists
        held = self.songs, (self.songs @ self.artists).sign()
        self.postings = [_postings(each, sessions.times[firsts]) for each in held]

    def values(self, batch: Batch, songs: Integers) -> Sequence[Floats]:
        return [lift(values_at(each, songs), 0.03) for each in batch.once(self._votes)]

    def suggest(self, batch: Batch, n: int) -> Integers:
        by_song, by_artist = batch.once(self._votes)
        return top_cells(by_song + by_artist, 8 * n, batch.excluded)[0]

    def _votes(self, batch: Batch) -> list[Matrix]:
        """Return matrices of queries × songs, from the matches by song and by artist."""
        own = batch.queries.own_matrix(self.of_listener.shape[0]) @ self.of_listener
        lately, votes = batch.history.total(45), []
        for vectors, postings in zip((lately, lately @ self.artists), self.postings, strict=True):
            best, matches = top_products(
                favourites(vectors, _CUES).sqrt(), postings, _SESSIONS, own
            )
            votes.append(self._by_listener(shares(as_matrix(best, matches**2, own.shape[1]))))
        return votes

    def _by_listener(self, weights: Matrix) -> Matrix:
        everyone, (queries, sessions) = self.of_listener.shape[0], weights.shape
        pairs = row_of_each_cell(weights) * everyone + self.listeners[weights.indices]
        pairs, pair_of = np.unique(pairs, return_inverse=True)
        by_pair = csr_array((weights.data, (pair_of, weights.indices)), (len(pairs), sessions))
        roots = (by_pair @ self.songs).sqrt()
        votes: Matrix = one_per_row(pairs // everyone, queries).T.tocsr() @ roots
        return votes


def _postings(held: Matrix, times: Floats) -> Matrix:
    """Return songs or artists × sessions, with 1 / √(its sessions · the session's size).

    Each row keeps only its latest sessions, which bounds the work for a query.
    """
    postings = held.T.tocsr()
    kept = favourites(with_values(postings, times[postings.indices]), _REACH)
    counts = np.diff(postings.indptr)[row_of_each_cell(kept)]
    return with_values(kept, (counts * np.diff(held.indptr)[kept.indices]) ** -0.5)
