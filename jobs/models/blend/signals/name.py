"""The song is in playlists with a name like the query's, or the name is that of its artist.

A name is a vector of its words and their three-letter pieces, weighted by idf. The 50 names with
the highest cosine c(h) to the query's count, if c(h) is at least 0.15. Words such as "la" and
"the" are ignored, unless the name has no others.

    similar_name  = L(Σ c(h)² over those that hold y, 0.05)
    shared_words  = L(Σ of the idf of the pieces that the names share, over the same, 10)
    names_artists = L(Σ c(h)² over those that hold y's artists, on average, 0.05)
    named_artist  = the share of the name's words that spell one of y's artists
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from jobs.models.base import Words
from jobs.models.blend.signals.artist import hits_of_artists
from jobs.models.blend.signals.base import Batch, Signal, lift, shares, unit_rows
from jobs.models.kernels.shortlists import products_at, sums_over_traits
from jobs.models.parts.products import as_matrix, top_products, with_values
from jobs.models.parts.reach import within_reach
from jobs.models.parts.words import words_of
from warehouse.data.arrays import NONE, Floats, Integers, Matrix, Texts, row_of_each_cell
from warehouse.data.catalog import Catalog

_PLAYLISTS, _REACH, _LEAST_COSINE = 50, 300, 0.15
_SMALL_WORDS = {
    *("a", "an", "and", "the", "of", "to", "in", "on", "for", "by", "my", "de", "del", "la", "las"),
    *("el", "los", "le", "les", "y", "e", "et", "en", "o", "do", "da", "das", "der", "die", "und"),
}
_MOST_WORDS, _MOST_WORDS_OF_AN_ARTIST = 20, 5


class Name(Signal):
    title = "Fits the playlist's name"
    terms: ClassVar = {
        "similar_name": "It is in playlists with a similar name",
        "shared_words": "It is in playlists whose names share rare words",
        "names_artists": "Its artist is in playlists with a similar name",
        "named_artist": "The name spells its artist",
    }
    words: ClassVar = {"name": Words("fits the playlist's name")}
    # That takes a cosine of 0.3, or several lower ones, or an artist who is much of the name.
    links: ClassVar = {"similar_name": 1.0, "named_artist": 0.4}
    # Rain sounds in "Tropical Nights" say more about it than the name that it shares with dance
    # hits.
    most_cues_to_link = 4

    def __init__(self, catalog: Catalog) -> None:
        self.entries, self.artists = catalog.entries, catalog.artists.T.tocsr()
        names = np.where(catalog.sizes > 0, catalog.playlists.names, "")
        pieces = sorted({piece for name in set(names) for piece in _pieces(name)})
        self.numbers = {piece: number for number, piece in enumerate(pieces)}
        self.pieces = counts = self._counts(names)
        # The last column stands for the pieces that no stored name has.
        self.idf = np.log(
            (len(names) + 1) / np.bincount(counts.indices, None, len(pieces) + 1).clip(1)
        )
        self.postings = within_reach(self._vectors(counts).T.tocsr(), catalog, _REACH)
        holds = catalog.entries @ self.artists
        self.holds, self.credit = with_values(holds, np.ones(holds.nnz)), shares(self.artists)
        self.hits = hits_of_artists(catalog)
        spelt = () if catalog.credits is None else catalog.credits.names
        self.artist_named = {
            " ".join(words_of(name)).removeprefix("the "): artist
            for artist, name in enumerate(spelt)
            if self.hits.indptr[artist] < self.hits.indptr[artist + 1]
        }

    @staticmethod
    def has_material(catalog: Catalog) -> bool:
        return bool((catalog.playlists.names[catalog.sizes > 0] != "").any())

    def values(self, batch: Batch, songs: Integers) -> Sequence[Floats]:
        weights = batch.once(self.weights)
        asked = self._counts(batch.queries.names)[row_of_each_cell(weights)]
        shared = asked.multiply(self.pieces[weights.indices]) @ self.idf
        similar, words = products_at(weights, self.entries, songs, weights.data, shared)
        return [
            lift(similar, 0.05),
            lift(words, 10),
            lift(sums_over_traits(weights @ self.holds, self.credit, songs), 0.05),
            sums_over_traits(batch.once(self._named_artists), self.artists, songs).clip(max=1),
        ]

    def suggest(self, batch: Batch, n: int) -> Integers:
        cues, named = batch.queries.cues, batch.once(self._named_artists)
        by_name = top_products(batch.once(self.weights), self.entries, n, cues, binary=True)[0]
        return np.hstack([by_name, top_products(named, self.hits, n // 2, cues)[0]])

    def weights(self, batch: Batch) -> Matrix:
        queries, playlists = batch.queries, self.entries.shape[0]
        vectors, own = self._vectors(self._counts(queries.names)), queries.own_matrix(playlists)
        closest, cosines = top_products(vectors, self.postings, _PLAYLISTS, own)
        return as_matrix(np.where(cosines < _LEAST_COSINE, NONE, closest), cosines**2, playlists)

    def _counts(self, names: Texts) -> Matrix:
        unknown = len(self.numbers)
        known = {name: [self.numbers.get(p, unknown) for p in _pieces(name)] for name in set(names)}
        starts = np.cumsum([0, *(len(known[name]) for name in names)], dtype=np.int32)
        columns = np.array([piece for name in names for piece in known[name]], np.int32)
        return csr_array((np.ones(len(columns)), columns, starts), shape=(len(names), unknown + 1))

    def _vectors(self, counts: Matrix) -> Matrix:
        return unit_rows(with_values(counts, self.idf[counts.indices]))

    def _named_artists(self, batch: Batch) -> Matrix:
        names = batch.queries.names
        cells = [
            (row, artist, (stop - start) / len(words))
            for row, words in enumerate(words_of(name)[:_MOST_WORDS] for name in names)
            for start in range(len(words))
            for stop in range(start + 1, min(start + _MOST_WORDS_OF_AN_ARTIST, len(words)) + 1)
            if (artist := self.artist_named.get(" ".join(words[start:stop]))) is not None
        ]
        rows, artists, values = np.array(cells).reshape(-1, 3).T
        places = rows.astype(np.int32), artists.astype(np.int32)
        return csr_array((values, places), shape=(len(names), self.hits.shape[0]))


def _pieces(name: str) -> list[str]:
    """Return the name's distinct words and their pieces."""
    every = words_of(name)[:_MOST_WORDS]
    words = [f" {word} " for word in [w for w in every if w not in _SMALL_WORDS] or every]
    parts = (word[at : at + 3] for word in words for at in range(len(word) - 2))
    return sorted({*words, *parts})
