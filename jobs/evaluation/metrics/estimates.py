"""The results of an evaluation, how folds are pooled, and 95% confidence intervals.

A unit is a playlist, listener or song that the statistics treat as one independent observation.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jobs.evaluation.metrics.registry import MEASURES
from warehouse.data.arrays import Floats, Integers

OVERALL = "all"
PER_PREDICTION = "prediction"


class Estimate(NamedTuple):
    """A metric's value, with its 95% confidence interval and sample size."""

    value: float | None
    ci_low: float | None = None
    ci_high: float | None = None
    n: int = 1
    reason: str | None = None  # Why the value or interval is missing, or a caveat.


class Key(NamedTuple):
    """The name of one result: its metric, cutoff, kind of average and segment."""

    metric: str
    k: int | None
    average: str  # What is weighted equally and counted by `n`, such as playlists or predictions.
    segment: str = OVERALL


RMSE = Key("rmse", None, "listener")  # The models of ratings are compared by this.


@dataclass(frozen=True)
class Tally:
    """A metric's numerator and denominator for each unit.

    Keeping the units apart lets folds be pooled, and lets models be compared by paired tests.
    """

    units: Integers  # Sorted ids of playlists, listeners or songs.
    numerators: Floats
    denominators: Floats  # All above 0.

    @classmethod
    def of(cls, units: Integers, numerators: Floats, denominators: Floats | float = 1) -> "Tally":
        """Sum the cases of each unit, skipping any with a NaN numerator or a zero denominator."""
        denominators = np.broadcast_to(denominators, numerators.shape)
        known = ~np.isnan(numerators) & (denominators > 0)
        distinct, unit = np.unique(units[known], return_inverse=True)
        sums = (np.bincount(unit, part[known]).astype(float) for part in (numerators, denominators))
        return cls(distinct, *sums)

    def values(self, metric: str) -> Floats:
        """Return each unit's numerator / denominator, or the square root of that for RMSE.

        >>> squared_errors = Tally.of(np.array([7, 7, 8, 9]), np.array([1.0, 49.0, 4.0, np.nan]))
        >>> squared_errors.values("rmse").tolist()  # √(50 / 2) and √4. Unit 9 has no value.
        [5.0, 2.0]
        """
        ratios = self.numerators / self.denominators
        return np.sqrt(ratios) if MEASURES[metric].root else ratios


Findings = dict[Key, Tally | Estimate]


def pool(folds: Sequence[Findings]) -> Findings:
    """Merge the findings of several folds.

    A unit tested in several folds still counts once. Results that are not tallies are averaged.
    """
    if len(folds) == 1:
        return folds[0]
    pooled: Findings = {}
    for key in dict.fromkeys(key for fold in folds for key in fold):
        found = [fold[key] for fold in folds if key in fold]
        if tallies := [vars(each).values() for each in found if isinstance(each, Tally)]:
            pooled[key] = Tally.of(*map(np.concatenate, zip(*tallies, strict=True)))
        else:
            pooled[key] = _mean_of_folds([each for each in found if isinstance(each, Estimate)])
    return pooled


def estimate(key: Key, found: Tally | Estimate) -> Estimate:
    """Return a tally's value and 95% interval, or an existing estimate unchanged.

    Averaged per prediction, the value is Σ numerators / Σ denominators (its root for RMSE).
    Otherwise it is the mean of the units' values. It is None if there are no units, and it has no
    interval if there is only one.

    >>> errors = Tally.of(np.array([7, 7, 8]), np.array([1.0, 1.0, 4.0]))
    >>> estimate(Key("mae", None, PER_PREDICTION), errors).value  # (1 + 1 + 4) / 3
    2.0
    >>> estimate(Key("mae", None, "listener"), errors).value  # (1 + 4) / 2
    2.5
    """
    if isinstance(found, Estimate):
        return found
    if not len(found.units):
        return Estimate(None, n=0, reason="no test case has a value for it")
    if key.average != PER_PREDICTION:
        values = found.values(key.metric)
        return _interval(key.metric, values.mean(), values - values.mean(), len(values))
    # One listener's predictions are not independent, so use the standard error of a ratio of sums.
    ratio = found.numerators.sum() / found.denominators.sum()
    influences = (found.numerators - ratio * found.denominators) / found.denominators.mean()
    if MEASURES[key.metric].root:
        ratio = np.sqrt(ratio)
        influences /= 2 * ratio or 1
    return _interval(key.metric, ratio, influences, round(found.denominators.sum()))


def as_rows(findings: Findings) -> Iterator[dict[str, object]]:
    """Yield rows for the `metrics` table."""
    for key, found in findings.items():
        yield key._asdict() | estimate(key, found)._asdict()


def within(metric: str, value: float, margin: float, n: int) -> Estimate:
    """Return an estimate with the interval value ± margin, clipped to the metric's range."""
    low, high = np.clip([value - margin, value + margin], *MEASURES[metric].bounds).tolist()
    return Estimate(float(value), low, high, n)


def margin_of_mean(values: Floats) -> float:
    """Return half the width of the 95% Student's t interval for the mean of these values."""
    return margin_of(values.std(ddof=1) / np.sqrt(len(values)), len(values))


def margin_of(standard_error: float, n: int) -> float:
    """Return half the width of the 95% Student's t interval for a sample of size n."""
    from scipy.special import stdtrit  # A night without a test need not wait for it to load.

    return float(stdtrit(n - 1, 0.975) * standard_error)


def _interval(metric: str, value: float, deviations: Floats, n: int) -> Estimate:
    if len(deviations) < 2:
        return Estimate(float(value), n=n, reason="an interval needs two cases")
    return within(metric, value, margin_of_mean(deviations), n)


def _mean_of_folds(estimates: Sequence[Estimate]) -> Estimate:
    values = [each.value for each in estimates if each.value is not None]
    if not values:
        return estimates[0]
    n = round(np.mean([each.n for each in estimates]))
    return Estimate(float(np.mean(values)), n=n, reason="a mean of folds has no interval")
