"""Metrics of how much of the catalogue is recommended, and how many cases a model can answer."""

import numpy as np

from jobs.evaluation.metrics.estimates import Estimate, margin_of, within
from jobs.models.base import Lists
from warehouse.data.arrays import NONE, Floats, Integers, binary_matrix, count_by_row


def prediction_coverage(lists: Lists) -> Floats:
    """Return 1 for each list with a song from the model, and 0 if it is empty or all fallbacks.

    >>> from_model = np.array([[True, False], [False, False]])
    >>> lists = Lists(np.array([[5, 0], [0, 1]]), np.zeros((2, 2)), from_model)
    >>> prediction_coverage(lists).tolist()
    [1.0, 0.0]
    """
    return (count_by_row(lists.from_model) > 0).astype(np.float64)


def fallback_share(lists: Lists) -> Floats:
    """Return each list's songs of origin `fallback` / its length, or 1 for an empty list.

    >>> from_model = np.array([[True, False], [False, False]])
    >>> lists = Lists(np.array([[5, 0], [NONE, NONE]]), np.zeros((2, 2)), from_model)
    >>> fallback_share(lists).tolist()
    [0.5, 1.0]
    """
    return 1 - count_by_row(lists.from_model) / np.maximum(count_by_row(lists.songs != NONE), 1)


def catalogue_coverage(songs: Integers, catalogue_size: int) -> Estimate:
    """Return the number of distinct songs in `songs` / the catalogue size.

    `songs` has a row per playlist. Coverage grows with the number of rows, n, so compare it only at
    equal n. It is not a mean, so the standard error comes from the jackknife: leaving a playlist
    out loses the songs recommended only to it. With fewer than two rows there is no interval.

    >>> catalogue_coverage(np.array([[0, 1], [0, NONE]]), catalogue_size=4).value  # 2 / 4
    0.5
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
    """Return the Gini coefficient of how often each song in the catalogue is recommended.

    With the counts of all N songs in ascending order, it is Σ (2i − N − 1) · cᵢ / (N · Σ cᵢ) for
    i = 1…N. It is 0 if all songs are listed equally often, and 1 − 1/N if only one song is listed.
    It has no interval, and its value is None if every list is empty.

    >>> found = gini(np.array([[0, 1], [0, NONE]]), catalogue_size=4)  # Counts 0, 0, 1, 2.
    >>> round(found.value, 3)  # (1 · 1 + 3 · 2) / (4 · 3)
    0.583
    """
    counts = np.sort(np.bincount(songs[songs != NONE], minlength=catalogue_size))
    if not counts.any():
        return Estimate(None, n=len(songs), reason="every list is empty")
    weights = 2 * np.arange(1, catalogue_size + 1) - catalogue_size - 1
    return Estimate(float(weights @ counts / (catalogue_size * counts.sum())), n=len(songs))
