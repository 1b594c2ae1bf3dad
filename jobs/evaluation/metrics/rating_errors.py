"""How well estimates match withheld ratings: as numbers, and as like or dislike."""

from typing import NamedTuple

import numpy as np

from warehouse.catalog import Booleans, Floats

# On a scale from 1 to 5 this is 3.5, so that an estimate is a like if it rounds to one.
LIKE_FROM = 0.625


class Confusion(NamedTuple):
    """Each is 1 or 0 for every prediction."""

    true_positives: Floats
    false_negatives: Floats
    false_positives: Floats
    true_negatives: Floats

    @classmethod
    def of(cls, liked: Booleans, said: Booleans) -> "Confusion":
        cells = liked & said, liked & ~said, ~liked & said, ~liked & ~said
        return cls._make(cell * 1.0 for cell in cells)


def ratios(
    errors: Floats, confusion: Confusion, personal: Booleans
) -> dict[str, tuple[Floats, Floats]]:
    """Each measure's top and bottom, for every prediction. RMSE is the root of its ratio."""
    hit, missed, false_alarm, rejected = confusion
    ones = np.ones(len(errors))
    return {
        "rmse": (errors**2, ones),
        "mae": (np.abs(errors), ones),
        "precision": (hit, hit + false_alarm),
        "recall": (hit, hit + missed),
        "f1": (hit, hit + (missed + false_alarm) / 2),
        "accuracy": (hit + rejected, ones),
        "prediction_coverage": (personal * 1.0, ones),
        "coverage_with_fallback": (np.isfinite(errors) * 1.0, ones),
    }
