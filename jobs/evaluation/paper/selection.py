"""How scores for a library become choices. The paper does not say; this is our reading."""

import numpy as np

from warehouse.catalog import Booleans, Floats

THRESHOLD = 0.5
THRESHOLDS = (0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)  # What fitting tries.


def selection_probabilities(scores: Floats) -> Floats:
    """Each score as a share of the highest in its row. A negative score counts as 0."""
    highest = scores.max(axis=-1, keepdims=True)
    shares: Floats = scores.clip(0) / np.where(highest > 0, highest, 1)
    return shares


def select(scores: Floats, threshold: float) -> Booleans:
    """Where a row's scores are all equal, nothing is chosen."""
    differ = np.ptp(scores, axis=-1, keepdims=True) > 0
    chosen: Booleans = (selection_probabilities(scores) >= threshold) & differ
    return chosen


def f1(hits: Floats, chosen: Floats, right: Floats) -> Floats:
    """From the three counts. It is 0 where nothing is chosen and nothing is right."""
    values: Floats = 2 * hits / (chosen + right).clip(1)
    return values
