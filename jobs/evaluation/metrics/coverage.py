"""How much of the catalogue, and how many of the cases, the lists reach."""

import numpy as np

from jobs.evaluation.metrics.estimates import Estimate, margin_of, within
from jobs.models.base import Lists
from warehouse.catalog import NONE, Floats, Integers, binary_matrix, count_by_row


def prediction_coverage(lists: Lists) -> Floats:
    """1 for a case whose list has a song of the model's own, not only fallbacks; else 0."""
    return (count_by_row(lists.from_model) > 0).astype(np.float64)


def fallback_share(lists: Lists) -> Floats:
    """The share of each list's songs that have origin `fallback`; 1 for an empty list."""
    return 1 - count_by_row(lists.from_model) / np.maximum(count_by_row(lists.songs != NONE), 1)


def catalogue_coverage(songs: Integers, catalogue_size: int) -> Estimate:
    """The share of all songs that are in some row of `songs`, a row per playlist.

    It grows with the number of playlists, so it compares only at equal n. It is no mean, and its
    error is the jackknife's: without a playlist, the songs that only it was given are lost.
    """
    n = len(songs)
    rows, places = np.nonzero(songs != NONE)
    given = binary_matrix(rows, songs[rows, places], (n, catalogue_size))
    playlists_given = np.bincount(given.indices, minlength=catalogue_size)
    lost = given @ (playlists_given == 1)
    share = np.count_nonzero(playlists_given) / catalogue_size
    if n < 2:
        return Estimate(float(share), reason="an interval needs two cases")
    error = np.sqrt((n - 1) * lost.var()) / catalogue_size
    return within("catalogue_coverage", share, margin_of(error, n), n)


def gini(songs: Integers, catalogue_size: int) -> Estimate:
    """How unequally all songs are listed: 0 if all equally often, and near 1 if only a few are."""
    counts = np.sort(np.bincount(songs[songs != NONE], minlength=catalogue_size))
    if not counts.any():
        return Estimate(None, n=len(songs), reason="every list is empty")
    weights = 2 * np.arange(1, catalogue_size + 1) - catalogue_size - 1
    return Estimate(float(weights @ counts / (catalogue_size * counts.sum())), n=len(songs))
