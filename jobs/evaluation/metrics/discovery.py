"""Metrics beyond accuracy. Each returns one value per list, or NaN where it is undefined."""

import numpy as np

from jobs.compute.threads import map_blocks
from jobs.evaluation.metrics.accuracy import Hits
from jobs.models.base import Queries
from jobs.models.kernels import SparseRows, kernel, rows_of
from jobs.models.popularity import Popularity
from jobs.models.ranker import rank
from warehouse.data.arrays import NONE, Floats, Integers, count_by_row
from warehouse.data.catalog import Catalog

_LISTS_PER_BLOCK = 256


def diversity(songs: Integers, training: Catalog) -> Floats:
    """Return 1 − the mean cosine similarity over all pairs of songs in each list.

    cos(a, b) = training playlists with both songs / √(pop(a) · pop(b)), where pop is the number of
    playlists with the song. It is 0 if either song is in no playlist. A list of fewer than two
    songs has no pairs, and gives NaN.

    >>> from types import SimpleNamespace
    >>> from warehouse.data.arrays import matrix_of_sets
    >>> postings = matrix_of_sets(np.array([[0, 1], [1, 2]]), 3)  # Two songs share playlist 1.
    >>> training = SimpleNamespace(postings=postings, playlists=range(3))
    >>> diversity(np.array([[0, 1], [0, NONE]]), training).round(3).tolist()  # 1 − 1 / √(2 · 2)
    [0.5, nan]
    """
    lengths = count_by_row(songs != NONE)
    postings, playlists = rows_of(training.postings), len(training.playlists)
    blocks = map_blocks(
        lambda rows: _sum_of_cosines(songs[rows], postings, playlists), len(songs), _LISTS_PER_BLOCK
    )
    cosines: Floats = np.concatenate([np.empty(0), *blocks])
    return (1 - cosines / np.where(lengths > 1, lengths * (lengths - 1) / 2, np.nan)).clip(0)


def novelty(songs: Integers, training: Catalog) -> Floats:
    """Return each list's mean of −log₂((pop + 1) / (playlists + 1)), in bits.

    pop is the number of training playlists with the song. Adding 1 keeps the value finite for a
    song that is in none. An empty list gives NaN.

    >>> from types import SimpleNamespace
    >>> training = SimpleNamespace(support=np.array([3, 0]), playlists=range(3))
    >>> novelty(np.array([[0, 1], [NONE, NONE]]), training).tolist()  # (0 bits + 2 bits) / 2
    [1.0, nan]
    """
    bits = np.log2((len(training.playlists) + 1) / (training.support[songs] + 1))
    lengths = count_by_row(songs != NONE)
    means: Floats = (bits * (songs != NONE)).sum(axis=1) / np.where(lengths, lengths, np.nan)
    return means


def serendipity(songs: Integers, hits: Hits, queries: Queries, training: Catalog) -> Floats:
    """Return the number of hits that the popularity baseline's top k misses, divided by k.

    The baseline itself therefore scores 0, as does a list without a hit. In the example the cue is
    song 0, so the baseline lists songs 1 and 2. Of the hits 1 and 3, only song 3 counts.

    >>> from warehouse.data.arrays import empty_matrix, matrix_of_sets
    >>> from warehouse.data.catalog import Units, Songs
    >>> ids, keys = np.arange(4), np.array([*"abcd"], object)
    >>> training = Catalog(
    ...     Units.bare(ids, keys, keys),
    ...     Songs(ids, keys, keys, ids, ids, ids),
    ...     entries=matrix_of_sets([ids[:1], ids[:2], ids[:3], ids], 4),
    ...     libraries=empty_matrix((4, 4)),
    ...     genre_names=keys[:0],
    ...     genres=empty_matrix((0, 4)),
    ... )
    >>> queries = Queries.of_cues(matrix_of_sets([ids[:1]], 4))
    >>> hits = Hits(np.array([[True, True]]), withheld=np.array([2]), k=2)
    >>> serendipity(np.array([[1, 3]]), hits, queries, training).tolist()
    [0.5]
    """
    # Songs are numbered by popularity, so the baseline lists every song up to its highest number,
    # except the cues.
    obvious = songs <= rank(Popularity().fit(training), queries, hits.k).songs.max(1, keepdims=True)
    return count_by_row(hits.in_top & ~obvious) / hits.k


@kernel
def _sum_of_cosines(songs: Integers, postings: SparseRows, playlists: int) -> Floats:
    """Return each list's sum of cosines over all pairs of its songs, without forming the pairs.

    `so_far[p]` is Σ 1 / √pop over the earlier songs of the list that playlist p contains.
    """
    sums, so_far = np.zeros(len(songs)), np.zeros(playlists)
    for row in range(len(songs)):
        listed = songs[row][songs[row] != NONE]
        for song in listed:
            holders = postings.columns[postings.starts[song] : postings.starts[song + 1]]
            weight, shared = 1 / np.sqrt(max(len(holders), 1)), 0.0
            for playlist in holders:
                shared += so_far[playlist]
                so_far[playlist] += weight
            sums[row] += weight * shared
        for song in listed:
            for playlist in postings.columns[postings.starts[song] : postings.starts[song + 1]]:
                so_far[playlist] = 0
    return sums
