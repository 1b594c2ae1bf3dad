"""What lists offer besides accuracy. Each measure gives one value per list, or NaN."""

import numpy as np

from jobs.compute.threads import map_blocks
from jobs.evaluation.metrics.accuracy import Hits
from jobs.models.base import Queries
from jobs.models.kernels import Rows, kernel, rows_of
from jobs.models.popularity import Popularity
from jobs.models.ranker import rank
from warehouse.catalog import NONE, Catalog, Floats, Integers, count_by_row

_LISTS_PER_BLOCK = 256


def diversity(songs: Integers, training: Catalog) -> Floats:
    """1 − the mean cosine between two songs of the list, by the playlists that hold them."""
    lengths = count_by_row(songs != NONE)
    postings, playlists = rows_of(training.postings), len(training.playlists)
    blocks = map_blocks(
        lambda rows: _sum_of_cosines(songs[rows], postings, playlists), len(songs), _LISTS_PER_BLOCK
    )
    cosines: Floats = np.concatenate([np.empty(0), *blocks])
    return (1 - cosines / np.where(lengths > 1, lengths * (lengths - 1) / 2, np.nan)).clip(0)


def novelty(songs: Integers, training: Catalog) -> Floats:
    """The mean of −log₂((pop + 1) / (playlists + 1)) over the list, in bits."""
    bits = np.log2((len(training.playlists) + 1) / (training.popularity[songs] + 1))
    lengths = count_by_row(songs != NONE)
    means: Floats = (bits * (songs != NONE)).sum(axis=1) / np.where(lengths, lengths, np.nan)
    return means


def serendipity(songs: Integers, hits: Hits, queries: Queries, training: Catalog) -> Floats:
    """The hits that the list of the most popular songs lacks, / k."""
    # Songs are numbered by popularity, so that list is the songs up to its last, less the cues.
    obvious = songs <= rank(Popularity().fit(training), queries, hits.k).songs.max(1, keepdims=True)
    return count_by_row(hits.in_top & ~obvious) / hits.k


@kernel
def _sum_of_cosines(songs: Integers, postings: Rows, playlists: int) -> Floats:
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
