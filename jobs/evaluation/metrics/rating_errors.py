"""Metrics of how well predictions match withheld ratings, as numbers and as like or dislike."""

from typing import NamedTuple

import numpy as np

from warehouse.data.arrays import Booleans, Floats


class Confusion(NamedTuple):
    """The confusion matrix for likes. Each field has a 1 or a 0 for every prediction."""

    true_positives: Floats
    false_negatives: Floats
    false_positives: Floats
    true_negatives: Floats

    @classmethod
    def of(cls, liked: Booleans, said: Booleans) -> "Confusion":
        """Classify each prediction by whether the song was `liked` and the model `said` so."""
        cells = liked & said, liked & ~said, ~liked & said, ~liked & ~said
        return cls._make(cell * 1.0 for cell in cells)


def ratios(
    errors: Floats, confusion: Confusion, personal: Booleans
) -> dict[str, tuple[Floats, Floats]]:
    """Return each metric's numerator and denominator for every prediction.

    A metric's value is Σ numerators / Σ denominators. Over n predictions, that gives:

        rmse                    √(Σ error² / n), where the caller takes the root
        mae                     Σ |error| / n
        precision               TP / (TP + FP)
        recall                  TP / (TP + FN)
        f1                      TP / (TP + (FN + FP) / 2)
        accuracy                (TP + TN) / n
        prediction_coverage     predictions made without the model's fallback / n
        coverage_with_fallback  predictions with a finite error / n

    A metric whose denominators are all 0 has no value, such as precision if no like is predicted.

    >>> confusion = Confusion.of(liked=np.array([True, True]), said=np.array([True, False]))
    >>> parts = ratios(np.array([1.0, -3.0]), confusion, personal=np.array([True, False]))
    >>> {name: round(float(a.sum() / b.sum()), 3) for name, (a, b) in parts.items()}
    {'rmse': 5.0, 'mae': 2.0, 'precision': 1.0, 'recall': 0.5, 'f1': 0.667, 'accuracy': 0.5,
     'prediction_coverage': 0.5, 'coverage_with_fallback': 1.0}

    The RMSE here is √5.
    """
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
