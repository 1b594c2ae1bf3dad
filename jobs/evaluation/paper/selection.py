"""Turn a model's scores for a choice set into chosen songs.

The paper does not say how this is done, so the rule here is our interpretation.
"""

import numpy as np

from warehouse.data.arrays import Booleans, Floats

THRESHOLD = 0.5
THRESHOLDS = (0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)  # Candidates for fitting the threshold.


def selection_probabilities(scores: Floats) -> Floats:
    """Return max(score, 0) / the highest score in its row.

    A row without a positive score gives all zeros. SparseRows do not sum to 1.

    >>> selection_probabilities(np.array([[4.0, 1.0, -2.0], [0.0, 0.0, 0.0]])).tolist()
    [[1.0, 0.25, 0.0], [0.0, 0.0, 0.0]]
    """
    highest = scores.max(axis=-1, keepdims=True)
    shares: Floats = scores.clip(0) / np.where(highest > 0, highest, 1)
    return shares


def select(scores: Floats, threshold: float) -> Booleans:
    """Choose the songs whose selection probability is at least `threshold`.

    Nothing is chosen from a row whose scores are all equal.

    >>> select(np.array([[4.0, 2.0, 1.0], [3.0, 3.0, 3.0]]), threshold=0.5).tolist()
    [[True, True, False], [False, False, False]]
    """
    differ = np.ptp(scores, axis=-1, keepdims=True) > 0
    chosen: Booleans = (selection_probabilities(scores) >= threshold) & differ
    return chosen


def f1(hits: Floats, chosen: Floats, right: Floats) -> Floats:
    """Return 2 · hits / (chosen + right), or 0 if nothing is chosen and nothing is right.

    The arguments count the correct choices, all choices, and the songs that should be chosen.

    >>> f1(hits=np.array([3, 0]), chosen=np.array([5, 0]), right=np.array([7, 0])).tolist()
    [0.5, 0.0]
    """
    values: Floats = 2 * hits / (chosen + right).clip(1)
    return values
