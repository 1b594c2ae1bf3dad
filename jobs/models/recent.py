"""Two rules of a few lines that use dates. A night runs them to show whether its models beat them.

With L(x, e) = ln(1 + x / e), and ages in days:

    recent_artists     L(Σ exp(−age / 60) over the listener's plays of y's artist, 0.5)
                       + L(0.1 + strength(y), 1), where `parts/strength.py` defines the strength
    recent_neighbours  Σ over the playlists h of cosine(h) · exp(−age / 14) of y's entry in h,
                       where the cosine weights each entry exp(−age / 60)
"""

import numpy as np

from jobs.models.base import ListenerModel, Lists, Model, Queries, Scorer
from jobs.models.blend.signals.base import unit_rows
from jobs.models.kernels.shortlists import best_of, merged, sums_over_traits
from jobs.models.parts.cuts import is_tended
from jobs.models.parts.products import (
    ProductScorer,
    as_matrix,
    top_products,
    with_values,
)
from jobs.models.parts.reach import within_reach
from jobs.models.parts.strength import faded_or_plain, fading_of, strength_of, uses_of
from warehouse.data.arrays import NONE, Floats, Integers, Matrix, one_per_row
from warehouse.data.catalog import Catalog
from warehouse.data.listening import Listening

_NEIGHBOURS, _REACH = 200, 1000


class RecentArtists(ListenerModel):
    """Well-known songs by the artists that the listener has played lately."""

    def has_material(self, catalog: Catalog) -> bool:
        return is_tended(catalog)

    def fit_listening(self, listening: Listening) -> Scorer:
        return RecentArtistsScorer(listening)


class RecentArtistsScorer(Scorer):
    def __init__(self, listening: Listening) -> None:
        catalog, playlists = listening.catalog, listening.playlists
        strength = strength_of(uses_of(catalog))
        strength[catalog.song_numbers(playlists.songs.ids)] += strength_of(uses_of(playlists))
        self.artists, self.lift = catalog.song_artists, 1.1 + strength
        self.songs = with_values(catalog.artists, self.lift[catalog.artists.indices])
        self.strongest = np.argsort(-strength, kind="stable").astype(np.int32)

    def top(self, queries: Queries, n: int) -> Lists:
        """The best songs are the best by the listener's artists, or else the strongest of all."""
        lately, width = self._lately(queries), len(self.lift)
        theirs = with_values(lately, 1 + lately.data / 0.5)
        strongest = self.strongest[: n + queries.counts.max(initial=0)]
        everyone = one_per_row(np.zeros(len(queries), np.int32), 1)
        hits = as_matrix(strongest[np.newaxis], self.lift[strongest][np.newaxis], width)
        sources = [top_products(theirs, self.songs, 2 * n, queries.cues)[0]]
        sources.append(top_products(everyone, hits, n, queries.cues)[0])
        songs = merged(np.hstack(sources), width)
        best, scores = best_of(songs, self.score(queries, songs) * (songs != NONE), min(n, width))
        return Lists(best, scores, sums_over_traits(lately, self.artists, best) > 0)

    def score(self, queries: Queries, candidates: Integers) -> Floats:
        lately = sums_over_traits(self._lately(queries), self.artists, candidates.astype(np.int32))
        scores: Floats = np.log1p(lately / 0.5) + np.log(self.lift[candidates])
        return scores

    def _lately(self, queries: Queries) -> Matrix:
        return faded_or_plain(queries, 60) @ self.artists


class RecentNeighbours(Model):
    """What playlists like this one have added lately."""

    def has_material(self, catalog: Catalog) -> bool:
        return is_tended(catalog)

    def fit(self, catalog: Catalog) -> Scorer:
        return RecentNeighboursScorer(catalog)


class RecentNeighboursScorer(ProductScorer):
    rows_are = "playlist"

    def __init__(self, catalog: Catalog) -> None:
        self.matrix = lately = catalog.entries
        if catalog.timeline:
            fading = fading_of(catalog)
            self.matrix, lately = fading.total(14), fading.total(60)
        self.postings = within_reach(unit_rows(lately).T.tocsr(), catalog, _REACH)

    def weights(self, queries: Queries) -> Matrix:
        vectors, playlists = unit_rows(faded_or_plain(queries, 60)), self.matrix.shape[0]
        own = queries.own_matrix(playlists)
        return as_matrix(*top_products(vectors, self.postings, _NEIGHBOURS, own), playlists)
