"""A content-based model. It compares artists and genres, so it can find songs in no playlist.

alike(s, y)    = artist_weight · cosine of their artists + (1 − artist_weight) · that of genres
score(y)       = the mean of alike(s, y) over the cues s
estimate(u, y) = mean(u) + Σ alike(s, y) · (rating(u, s) − mean(u)) / (Σ alike(s, y) + damping)
"""

from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array, hstack

from jobs.models.base import Grid, Lists, Model, Parts, Queries, Scorer
from jobs.models.kernels import SparseRows, kernel, rows_of
from jobs.models.kernels.groups import Groups
from jobs.models.parts.products import values_at, with_values
from jobs.models.ratings.base import Predictions, Predictor, RatingModel
from warehouse.data.arrays import NONE, Floats, Integers, Matrix, row_of_each_cell
from warehouse.data.catalog import Catalog
from warehouse.data.ratings import Ratings


class Content(Model, RatingModel):
    artist_weight: Annotated[float, Grid(0.2, 0.5, 0.95)] = Field(
        default=0.8,
        ge=0,
        le=1,
        description="The artist's share of two songs' similarity. Genres have the rest",
    )
    damping: float = Field(
        default=1, gt=0, description="How strongly an estimate is pulled to the listener's mean"
    )

    def has_material(self, catalog: Catalog) -> bool:
        return bool(catalog.genres.nnz or catalog.artists.nnz)

    def fit(self, catalog: Catalog) -> Scorer:
        return ContentScorer(self, catalog)

    def fit_ratings(self, ratings: Ratings) -> Predictor:
        return ContentPredictor(self, ratings)

    def traits(self, catalog: Catalog) -> tuple[Matrix, Matrix]:
        """Return matrices A (songs × artists) and G (songs × genres), with alike = A·Aᵀ + G·Gᵀ."""
        return (
            _unit_rows(catalog.artists.T.tocsr(), self.artist_weight),
            _unit_rows(catalog.genres.T.tocsr(), 1 - self.artist_weight),
        )


def _unit_rows(matrix: Matrix, weight: float) -> Matrix:
    """Scale a binary matrix so that the product of two rows is `weight` times their cosine."""
    return with_values(matrix, np.sqrt(weight / np.diff(matrix.indptr)[row_of_each_cell(matrix)]))


class ContentScorer(Scorer):
    def __init__(self, model: Content, catalog: Catalog) -> None:
        self.artists, self.genres = model.traits(catalog)
        self.artist_songs = self.artists.T.tocsr()
        self.groups = Groups(self.genres)

    def top(self, queries: Queries, n: int) -> Lists:
        songs, scores = self.groups.top(*self._sums(queries), queries.cues, n)
        return Lists(songs, scores, songs != NONE)

    def score(self, queries: Queries, candidates: Integers) -> Floats:
        by_artist, by_group = self._sums(queries)
        scores = values_at(by_artist, candidates)
        scores += np.take_along_axis(by_group, self.groups.of_song[candidates], axis=1)
        return scores

    def explain(self, query: Queries, song: int) -> list[Parts]:
        cues, parts = query.cues.indices, []
        by_cue = np.zeros(len(cues))
        kinds: dict[str, Matrix] = {"artist": self.artists, "genre": self.genres}
        for kind, traits in kinds.items():
            own = traits[[song]]
            alike = traits[cues][:, own.indices].toarray() * own.data / len(cues)
            by_cue += alike.sum(axis=1)
            parts.append(Parts(kind, own.indices, alike.sum(axis=0)))
        return [Parts("cue", cues, by_cue), *parts]

    def _sums(self, queries: Queries) -> tuple[Matrix, Floats]:
        """Return the artist part of the scores, by song, and the genre part, by group of songs."""
        cues = with_values(queries.cues, 1 / queries.counts[row_of_each_cell(queries.cues)])
        by_group = (cues @ self.genres @ self.groups.genres).toarray()
        return cues @ self.artists @ self.artist_songs, by_group


class ContentPredictor(Predictor):
    """A predictor that falls back on the listener's mean if they rated no similar song."""

    def __init__(self, model: Content, ratings: Ratings) -> None:
        super().__init__(ratings)
        self.candidates, self.damping = len(ratings.catalog.songs), model.damping
        self.traits = csr_array(hstack(model.traits(ratings.catalog), format="csr"))
        listeners, _, values, _ = ratings.rated
        self.tastes = ratings.matrix(values - ratings.listener_means[listeners]) @ self.traits
        self.exposures = ratings.catalog.entries @ self.traits

    def predict(self, listeners: Integers, songs: Integers) -> Predictions:
        order, width = np.argsort(listeners, kind="stable"), self.traits.shape[1]
        pairs = listeners, songs, order, rows_of(self.traits), self.traits.data, width
        taste, exposure = (_dots(rows_of(m), m.data, *pairs) for m in (self.tastes, self.exposures))
        estimates = self.ratings.listener_means[listeners] + taste / (exposure + self.damping)
        return Predictions(estimates, exposure > 0)


@kernel
def _dots(
    left: SparseRows,
    left_values: Floats,
    rows: Integers,
    columns: Integers,
    order: Integers,
    right: SparseRows,
    right_values: Floats,
    width: int,
) -> Floats:
    """Return left[rows[i]] · right[columns[i]] for every i. `order` must sort `rows`."""
    dots, dense = np.zeros(len(rows)), np.zeros(width)
    held, start, stop = NONE, 0, 0
    for i in order:
        if rows[i] != held:
            dense[left.columns[start:stop]] = 0
            held, start, stop = rows[i], left.starts[rows[i]], left.starts[rows[i] + 1]
            dense[left.columns[start:stop]] = left_values[start:stop]
        for j in range(right.starts[columns[i]], right.starts[columns[i] + 1]):
            dots[i] += dense[right.columns[j]] * right_values[j]
    return dots
