"""Scores that are the dot product of a query's factors and a song's, or 0 if that is negative."""

from abc import abstractmethod

import numpy as np

from jobs.models.base import Lists, Queries, Scorer
from jobs.models.checks import check_array
from jobs.models.kernels import SparseRows, kernel, rows_of
from jobs.models.kernels.heaps import empty_heaps, offer, sort_heap
from warehouse.data.arrays import NONE, Floats, Integers, Matrix

_SONGS_PER_CHUNK = 128
_ROUNDING = 1 + 1e-4  # Widens an upper bound, to allow for rounding in float32 sums.


class FactorScorer(Scorer):
    """A scorer for latent factors, given as an array of songs × factors.

    A subclass must write `tastes`. `top` reads the songs in chunks, by falling norm, and stops once
    no remaining song can score high enough to enter the list. With `reach`, it reads no more than
    that many songs.
    """

    def __init__(self, song_factors: Floats, reach: int | None = None) -> None:
        check_array("The songs' factors", song_factors, (None, None))
        self.song_factors = song_factors
        norms = np.linalg.norm(song_factors, axis=1)
        self.order = np.argsort(-norms, kind="stable")
        read = song_factors[self.order[:reach]]
        padded = np.pad(read, ((0, -len(read) % _SONGS_PER_CHUNK), (0, 0)))
        chunks = padded.reshape(-1, _SONGS_PER_CHUNK, song_factors.shape[1])
        self.chunks = chunks.transpose(0, 2, 1).copy()
        self.highest_norm = norms[self.order][::_SONGS_PER_CHUNK].copy()
        self.highest_factors = np.abs(chunks).max(axis=1)

    @abstractmethod
    def tastes(self, queries: Queries) -> Floats:
        """Return each query's factors, as an array of queries × factors."""

    def top(self, queries: Queries, n: int) -> Lists:
        return self.top_of(self._checked_tastes(queries), queries.cues, n)

    def top_of(self, tastes: Floats, excluded: Matrix, n: int) -> Lists:
        """Return the n best songs for each row of factors."""
        songs, scores = empty_heaps(len(tastes), n)
        _top_dots(
            tastes,
            self.chunks,
            self.highest_norm,
            self.highest_factors,
            self.order,
            rows_of(excluded),
            songs,
            scores,
        )
        return Lists(songs, scores, songs != NONE)

    def score(self, queries: Queries, candidates: Integers) -> Floats:
        tastes, factors = self._checked_tastes(queries), self.song_factors[candidates]
        scores: Floats = np.einsum("qf,qcf->qc", tastes, factors, dtype=np.float64)
        return scores.clip(0)

    def _checked_tastes(self, queries: Queries) -> Floats:
        check_array("The songs' factors", self.song_factors, (queries.cues.shape[1], None))
        tastes, shape = self.tastes(queries), (len(queries), self.song_factors.shape[1])
        check_array(f"{type(self).__name__}.tastes()", tastes, shape)
        return tastes


@kernel
def _top_dots(
    tastes: Floats,
    chunks: Floats,
    highest_norm: Floats,
    highest_factors: Floats,
    order: Integers,
    cues: SparseRows,
    top_songs: Integers,
    top_scores: Floats,
) -> None:
    """Find each query's best songs, skipping chunks whose upper bound cannot enter its list."""
    cue_of = np.full(len(order), NONE)
    dots = np.empty(_SONGS_PER_CHUNK, np.float32)
    for row in range(len(tastes)):
        songs, scores, taste = top_songs[row], top_scores[row], tastes[row]
        for i in range(cues.starts[row], cues.starts[row + 1]):
            cue_of[cues.columns[i]] = row
        norm = np.float64(0)
        for value in taste:
            norm += np.float64(value) ** 2
        for chunk in range(len(chunks)):
            if np.sqrt(norm) * highest_norm[chunk] * _ROUNDING <= scores[0]:
                break
            bound = 0.0
            for f in range(len(taste)):
                bound += abs(taste[f]) * highest_factors[chunk, f]
            if bound * _ROUNDING <= scores[0]:
                continue
            for j in range(_SONGS_PER_CHUNK):
                dots[j] = 0
            for f in range(len(taste)):
                value = taste[f]
                if value != 0:
                    for j in range(_SONGS_PER_CHUNK):
                        dots[j] += value * chunks[chunk, f, j]
            for j in range(_SONGS_PER_CHUNK):
                if dots[j] > 0 and dots[j] >= scores[0]:
                    song = order[chunk * _SONGS_PER_CHUNK + j]
                    if cue_of[song] != row:
                        offer(songs, scores, song, np.float64(dots[j]))
        sort_heap(songs, scores)
