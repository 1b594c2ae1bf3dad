"""What a test finds, how folds add up, and the 95% intervals that go with a figure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from jobs.evaluation.metrics.registry import MEASURES
from warehouse.catalog import Floats, Integers

OVERALL = "all"
PER_PREDICTION = "prediction"


class Estimate(NamedTuple):
    value: float | None
    ci_low: float | None = None
    ci_high: float | None = None
    n: int = 1
    reason: str | None = None  # Why something is None, or a caveat.


class Key(NamedTuple):
    metric: str
    k: int | None
    average: str  # What `n` counts, each of which has equal weight.
    segment: str = OVERALL


@dataclass(frozen=True)
class Tally:
    """A measure as Σ numerators / Σ denominators, kept by unit so that folds pool and models pair."""

    units: Integers  # Sorted ids of playlists, listeners or songs.
    numerators: Floats
    denominators: Floats  # All above 0.

    @classmethod
    def of(cls, units: Integers, numerators: Floats, denominators: Floats | float = 1) -> "Tally":
        """From cases. One whose top is NaN or whose bottom is 0 has no value, and is left out."""
        denominators = np.broadcast_to(denominators, numerators.shape)
        known = ~np.isnan(numerators) & (denominators > 0)
        distinct, unit = np.unique(units[known], return_inverse=True)
        sums = (np.bincount(unit, part[known]).astype(float) for part in (numerators, denominators))
        return cls(distinct, *sums)

    def values(self, metric: str) -> Floats:
        """Each unit's own value."""
        ratios = self.numerators / self.denominators
        return np.sqrt(ratios) if MEASURES[metric].root else ratios


Findings = dict[Key, Tally | Estimate]


def pool(folds: Sequence[Findings]) -> Findings:
    """A unit that several folds tested is still one unit. Other figures are the folds' mean."""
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
    if isinstance(found, Estimate):
        return found
    if not len(found.units):
        return Estimate(None, n=0, reason="no test case has a value for it")
    if key.average != PER_PREDICTION:
        values = found.values(key.metric)
        return _interval(key.metric, values.mean(), values - values.mean(), len(values))
    # One listener's predictions are not independent, so the error is that of a ratio of sums.
    ratio = found.numerators.sum() / found.denominators.sum()
    influences = (found.numerators - ratio * found.denominators) / found.denominators.mean()
    if MEASURES[key.metric].root:
        ratio = np.sqrt(ratio)
        influences /= 2 * ratio or 1
    return _interval(key.metric, ratio, influences, round(found.denominators.sum()))


def as_rows(findings: Findings) -> Iterator[dict[str, object]]:
    """Rows for the `metrics` table."""
    for key, found in findings.items():
        yield key._asdict() | estimate(key, found)._asdict()


def within(metric: str, value: float, margin: float, n: int) -> Estimate:
    """An interval, cut to what the measure can be."""
    low, high = np.clip([value - margin, value + margin], *MEASURES[metric].bounds).tolist()
    return Estimate(float(value), low, high, n)


def margin_of_mean(values: Floats) -> float:
    return margin_of(values.std(ddof=1) / np.sqrt(len(values)), len(values))


def margin_of(standard_error: float, n: int) -> float:
    """Half the width of Student's interval."""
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
