"""The paper's Bayesian model of generalization (equations 6 to 8).

The hypotheses are the playlists and the largest genres.

    prior(h)      ∝ |h| · exp(−|h| / sigma) for a playlist; the genres share `genre_weight` equally
    likelihood(h) = (1 − epsilon) · [h holds every cue] · |h|^−√n  +  epsilon · P_pop(h)
    score(y)      = the posterior mass of the hypotheses that hold y

The P_pop term is the same for every query, and is called the constant below.
"""

from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array, hstack, vstack

from jobs.models.base import Grid, Lists, Model, Parts, Queries, Scorer
from jobs.models.kernels import SparseRows, kernel, rows_of
from jobs.models.kernels.groups import Groups
from jobs.models.parts.products import terms, values_at, with_values
from jobs.models.parts.reach import REACH, Reach, within_reach
from warehouse.data.arrays import NONE, Booleans, Floats, Integers, Matrix, row_of_each_cell
from warehouse.data.catalog import Catalog


class Bayes(Model):
    sigma: Annotated[float, Grid(15, 1500)] = Field(
        default=150, ge=0.01, description="The playlist size that the prior favours most"
    )
    epsilon: Annotated[float, Grid(1e-12, 1e-2)] = Field(
        default=1e-6, ge=0, le=1, description="The weight of the popularity term"
    )
    genres: int = Field(default=10, ge=0, le=1000, description="How many genres are hypotheses")
    genre_weight: Annotated[float, Grid(0, 0.001)] = Field(
        default=0.1, ge=0, le=1, description="The genres' joint prior"
    )
    exponent: Literal["norm", "count"] = Field(
        default="norm", description="The size principle's exponent: √n as in the paper, or n"
    )
    reach: Reach = REACH

    def fit(self, catalog: Catalog) -> Scorer:
        return BayesScorer(self, catalog)


class Posterior(NamedTuple):
    """The posterior mass for a batch of queries. The first three parts make up a song's score.

    by_playlists   The mass from playlists, as queries × songs.
    by_genres      The mass from genres, as queries × groups of songs with the same genres.
    constant       For each query, the factor by which to multiply the song's constant.
    by_hypothesis  The mass of each hypothesis without the constant, as queries × hypotheses.
    """

    by_playlists: Matrix
    by_genres: Floats
    constant: Floats
    by_hypothesis: Matrix


class BayesScorer(Scorer):
    def __init__(self, model: Bayes, catalog: Catalog) -> None:
        self.model = model
        self.entries = catalog.entries
        self.postings = within_reach(catalog.postings, catalog, model.reach)
        self.used = catalog.support > 0
        self.genres, genres = _largest_genres(catalog, model.genres)
        self.genre_songs = genres.T.tocsr()
        hypotheses = csr_array(vstack([catalog.entries, genres]))
        self.sizes = np.diff(hypotheses.indptr)
        self.log_prior = _log_prior(model, catalog.sizes, genres.shape[0])

        popularity = hypotheses @ catalog.support
        log_constant = self.log_prior + _log(model.epsilon * popularity / max(popularity.sum(), 1))
        self.log_scale = _finite(log_constant.max(initial=-np.inf))
        self.hypothesis_constant = np.exp(log_constant - self.log_scale)
        self.total_constant = self.hypothesis_constant.sum()
        self.song_constant = hypotheses.T @ self.hypothesis_constant
        self.groups = Groups(self.genre_songs, self.song_constant)

    def top(self, queries: Queries, n: int) -> Lists:
        posterior = self._posterior(queries)
        songs, scores = self.groups.top(
            posterior.by_playlists, posterior.by_genres, queries.cues, n, posterior.constant
        )
        has_evidence = self._from_cues(posterior, songs) > 0
        return Lists(songs, scores.clip(max=1), has_evidence & (songs != NONE))

    def score(self, queries: Queries, candidates: Integers) -> Floats:
        posterior = self._posterior(queries)
        constant = posterior.constant[:, np.newaxis] * self.song_constant[candidates]
        scores: Floats = self._from_cues(posterior, candidates) + constant
        return scores.clip(max=1)

    def explain(self, query: Queries, song: int) -> list[Parts]:
        """Break the score down by hypothesis, not by cue: each consistent one holds every cue."""
        posterior, playlists = self._posterior(query), self.entries.shape[0]
        mass = posterior.by_hypothesis
        genres, by_genre = terms(mass[:, playlists:], self.genre_songs.T.tocsr(), song)
        return [
            Parts("playlist", *terms(mass[:, :playlists], self.entries, song)),
            Parts("genre", self.genres[genres], by_genre),
            Parts("popularity", np.array([song]), posterior.constant * self.song_constant[song]),
        ]

    def _from_cues(self, posterior: Posterior, songs: Integers) -> Floats:
        mass = values_at(posterior.by_playlists, songs)
        mass += np.take_along_axis(posterior.by_genres, self.groups.of_song[songs], axis=1)
        return mass

    def _posterior(self, queries: Queries) -> Posterior:
        cues = with_values(queries.cues, self.used[queries.cues.indices] * 1.0).copy()
        cues.eliminate_zeros()
        n = np.diff(cues.indptr)
        exponent = np.sqrt(n) if self.model.exponent == "norm" else n
        consistent = self._consistent(cues, queries.own)
        rows, hypotheses = row_of_each_cell(consistent), consistent.indices
        log_mass = self.log_prior[hypotheses] - exponent[rows] * np.log(self.sizes[hypotheses])
        log_mass += _log(1 - self.model.epsilon) - self.log_scale

        # Subtract each query's largest log term before exp, so that only negligible ones underflow.
        own = np.where(queries.own == NONE, 0, self.hypothesis_constant[queries.own])
        others = np.where(n > 0, self.total_constant - own, 0).clip(0)
        peak = _log(others)
        np.maximum.at(peak, rows, log_mass)
        peak = _finite(peak)
        mass = np.exp(log_mass - peak[rows])
        constant = np.exp(np.where(others > 0, -peak, -np.inf))
        total = np.bincount(rows, mass, minlength=len(n)) + constant * others
        total[total == 0] = 1

        posterior = with_values(consistent, mass / total[rows])
        playlists = self.entries.shape[0]
        return Posterior(
            posterior[:, :playlists] @ self.entries,
            (posterior[:, playlists:] @ self.groups.genres).toarray(),
            constant / total,
            posterior,
        )

    def _consistent(self, cues: Matrix, own: Integers) -> Matrix:
        """Return queries × hypotheses, marking those that hold every cue, if there are any cues."""
        n = np.diff(cues.indptr)
        is_rarest = np.arange(cues.nnz) == cues.indptr[1:][row_of_each_cell(cues)] - 1
        playlists = with_values(cues, is_rarest * 1.0).copy()
        playlists.eliminate_zeros()
        playlists = playlists @ self.postings
        playlists.data *= _holds_all(rows_of(self.entries), rows_of(playlists), rows_of(cues))
        playlists.data *= playlists.indices != own[row_of_each_cell(playlists)]
        genres = cues @ self.genre_songs
        genres.data *= genres.data == n[row_of_each_cell(genres)]
        consistent = csr_array(hstack([playlists, genres], format="csr"))
        consistent.eliminate_zeros()
        return consistent.sorted_indices()


def _largest_genres(catalog: Catalog, count: int) -> tuple[Integers, Matrix]:
    """Return the numbers of the largest genres, and a matrix of their songs.

    Only songs that are in some playlist count. Genres of equal size are ordered by name.
    """
    genres = csr_array(catalog.genres.multiply(catalog.support[np.newaxis] > 0))
    genres.eliminate_zeros()
    sizes = np.diff(genres.indptr)
    largest = np.argsort(-sizes, kind="stable")[: min(count, np.count_nonzero(sizes))]
    return largest, genres[largest]


def _log_prior(model: Bayes, sizes: Integers, genres: int) -> Floats:
    """Return the log priors of the playlists, followed by those of the genres."""
    genre_weight = model.genre_weight if genres else 0
    erlang = _log(sizes * 1.0) - sizes / model.sigma
    playlists = erlang - _finite(np.logaddexp.reduce(erlang)) + _log(1 - genre_weight)
    return np.append(playlists, _log(np.full(genres, genre_weight / max(genres, 1))))


def _log(value: Floats | float) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(np.asarray(value, dtype=np.float64))


def _finite(log: Floats) -> Floats:
    """Replace the log of zero mass by 0, so that it is safe to normalise by."""
    return np.where(np.isfinite(log), log, 0)


@kernel
def _holds_all(entries: SparseRows, candidates: SparseRows, cues: SparseRows) -> Booleans:
    """Return whether each candidate playlist of each query holds all of that query's cues."""
    holds = np.zeros(len(candidates.columns), np.bool_)
    for row in range(len(cues.starts) - 1):
        for i in range(candidates.starts[row], candidates.starts[row + 1]):
            playlist = candidates.columns[i]
            cue, last = np.int64(cues.starts[row]), np.int64(cues.starts[row + 1])
            for j in range(entries.starts[playlist], entries.starts[playlist + 1]):
                if cue == last or entries.columns[j] > cues.columns[cue]:
                    break
                cue += entries.columns[j] == cues.columns[cue]
            holds[i] = cue == last
    return holds
