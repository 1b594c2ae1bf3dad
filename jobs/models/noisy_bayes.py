"""Bayesian generalization in which any cue may be an outlier, drawn from popularity.

For a song or artist f with c entries in playlist h and pop(f) in all, out of N entries:

    fit(f, h)    = log(1 + (1 − noise) / noise · (c / |h|) / (pop(f) / N))
    evidence(h)  = Σ over the cues s of fit(s, h) + artist_evidence · fit(artist of s, h)
                   + name_evidence · Σ over the words that both names have of log(1 / their share)
    weight(h)    = exp(sharpness · scale · evidence(h) / √n) − 1
    playlists(y) = the share of the heaviest playlists' weight that holds y
    artists(y)   = pop(y) / pop(y's artist) · Σ over that artist's cues s of 1 / (1 + pop(s)) / n
    score(y)     ∝ playlists(y) + artist_songs · artists(y)

A song with k artists counts 1 / k for each of them, both as a cue and as y.

`scale` brings the mean fit of an entry to `typical_fit`, or is 1 if that is 0. If
`artist_evidence`, `artist_songs` and `name_evidence` are 0, only shared songs count. There are no
genre hypotheses and no smoothing over neighbours, since each loses accuracy.
"""

from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array, vstack

from jobs.models.base import Grid, Model, Parts, Queries, Scorer
from jobs.models.parts.products import (
    ProductScorer,
    as_matrix,
    side_by_side,
    terms,
    top_products,
    with_values,
)
from jobs.models.parts.reach import Reach, within_reach
from jobs.models.parts.words import Vocabulary
from warehouse.data.arrays import Matrix, row_of_each_cell
from warehouse.data.catalog import Catalog

Extra = Annotated[float, Field(ge=0, le=1e6)]


class NoisyBayes(Model):
    noise: Annotated[float, Grid(0.7, 0.97)] = Field(
        default=0.9, ge=1e-9, lt=1, description="The probability that a cue is an outlier"
    )
    sharpness: Annotated[float, Grid(0.5, 1.2)] = Field(
        default=0.8, gt=0, le=1e6, description="How strongly evidence turns into weight"
    )
    hypotheses: Annotated[int, Grid(50, 800)] = Field(
        default=200, ge=1, description="How many playlists are kept"
    )
    artist_evidence: Extra = Field(
        default=0.2,
        description="The evidence of a shared artist, relative to that of a shared song",
    )
    artist_songs: Extra = Field(
        default=12, description="The weight of other songs by the cues' artists"
    )
    name_evidence: Extra = Field(
        default=0.15, description="The weight of a word that two playlists' names share"
    )
    typical_fit: Extra = Field(
        default=3.75, description="The value to which the mean fit of an entry is scaled"
    )
    reach: Reach = 1000

    def fit(self, catalog: Catalog) -> Scorer:
        return NoisyBayesScorer(self, catalog)


class NoisyBayesScorer(ProductScorer):
    """A scorer that weighs hypotheses by the clues in a query.

    The clues are the rows of `evidence`: first songs, then artists, then words. The hypotheses are
    the rows of `matrix`: first playlists, then artists.
    """

    def __init__(self, model: NoisyBayes, catalog: Catalog) -> None:
        self.model = model
        self.playlists = len(catalog.playlists)
        self.artist_of = _shares(catalog.artists.T.tocsr())
        rarity = 1 / (1 + catalog.support[row_of_each_cell(self.artist_of)])
        self.leanings = with_values(self.artist_of, self.artist_of.data * rarity)
        self.vocabulary = Vocabulary(catalog.playlists.names)

        songs = _fit(catalog.postings, catalog, model.noise)
        artists = _fit(catalog.artists @ catalog.postings, catalog, model.noise)
        words = _rarity(self.vocabulary.find_in(catalog.playlists.names), catalog)
        clues = _stacked(songs, model.artist_evidence * artists, model.name_evidence * words)
        self.evidence = within_reach(clues, catalog, model.reach)
        self.scale = model.typical_fit / songs.data.mean() if model.typical_fit and songs.nnz else 1

        own_songs = _shares(
            with_values(catalog.artists, catalog.popularity[catalog.artists.indices] * 1.0)
        )
        own_songs.data /= np.diff(self.artist_of.indptr)[own_songs.indices]
        self.matrix = _stacked(catalog.entries, own_songs)
        self.binary = not own_songs.nnz

    def weights(self, queries: Queries) -> Matrix:
        n = queries.counts.clip(1)
        heaviest, evidence = top_products(
            self._clues(queries),
            self.evidence,
            self.model.hypotheses,
            queries.own_matrix(self.playlists),
        )
        power = self.model.sharpness * self.scale * evidence / np.sqrt(n)[:, np.newaxis]
        # This is exp(power) − 1, divided by exp(the highest power) so that it cannot overflow.
        weight = np.exp(power - power[:, :1]) * -np.expm1(-power)
        total = weight.sum(axis=1, keepdims=True)
        playlists = as_matrix(heaviest, weight / np.where(total > 0, total, 1), self.playlists)
        artists = queries.cues @ self.leanings
        artists.data *= self.model.artist_songs / n[row_of_each_cell(artists)]
        artists.eliminate_zeros()
        both = side_by_side(playlists, artists)
        both.data /= (1 + artists.sum(axis=1))[row_of_each_cell(both)]
        return both

    def explain(self, query: Queries, song: int) -> list[Parts]:
        """Split each playlist's part among the cues and words, by their evidence for it."""
        hypotheses, amounts = terms(self.weights(query), self.matrix, song)
        is_artist = hypotheses >= self.playlists
        playlists = Parts("playlist", hypotheses[~is_artist], amounts[~is_artist])
        numbers = hypotheses[is_artist] - self.playlists
        artists = Parts("artist", numbers, amounts[is_artist])

        clues, cues = self._clues(query), query.cues.indices
        evidence = self.evidence[clues.indices][:, hypotheses[~is_artist]]
        by_clue = np.zeros(clues.shape[1])  # An artist's value is the amount for each of its cues.
        by_clue[clues.indices] = evidence @ (playlists.amounts / (clues.data @ evidence))
        by_song, by_artist, by_word = np.split(by_clue, np.cumsum(self.artist_of.shape))
        leanings = self.leanings[cues][:, numbers]
        by_cue = by_song[cues] + self.artist_of[cues] @ by_artist
        by_cue += leanings @ (artists.amounts / leanings.sum(axis=0))
        return [
            Parts("cue", cues, by_cue),
            Parts("word", self.vocabulary.words, by_word),
            playlists,
            artists,
        ]

    def _clues(self, queries: Queries) -> Matrix:
        """Return how often each query has each song, artist and word."""
        words = self.vocabulary.find_in(queries.names)
        return side_by_side(queries.cues, queries.cues @ self.artist_of, words)


def _fit(counts: Matrix, catalog: Catalog, noise: float) -> Matrix:
    """Return fit(f, h) from `counts`, a matrix of songs × playlists or artists × playlists."""
    # Divide whole numbers first, so that equal ratios give exactly equal evidence.
    products = catalog.sizes[counts.indices] * counts.sum(axis=1)[row_of_each_cell(counts)]
    odds = (1 - noise) / noise * catalog.entries.nnz / (products / counts.data)
    return with_values(counts, np.log1p(odds))


def _rarity(words: Matrix, catalog: Catalog) -> Matrix:
    """Return words × playlists, with log(1 / the word's share of nonempty playlists' names)."""
    has_songs = catalog.sizes > 0
    holders = with_values(words, has_songs[row_of_each_cell(words)] * 1.0).T.tocsr()
    holders.eliminate_zeros()
    counts = np.diff(holders.indptr)[row_of_each_cell(holders)]
    return with_values(holders, np.log(has_songs.sum() / counts))


def _shares(matrix: Matrix) -> Matrix:
    """Divide each row of counts by its sum."""
    return with_values(matrix, matrix.data / matrix.sum(axis=1).clip(1)[row_of_each_cell(matrix)])


def _stacked(*matrices: Matrix) -> Matrix:
    stack = csr_array(vstack(matrices, format="csr"))
    stack.eliminate_zeros()
    return stack
