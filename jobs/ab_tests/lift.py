"""The statistics of an A/B test. Each value is one unit's, since units are what was randomised."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from scipy import stats

from jobs.evaluation.comparison import ALPHA
from jobs.evaluation.metrics.estimates import Estimate
from warehouse.catalog import Floats

POWER = 0.8
MIN_ACTIVE_UNITS = 10  # Expected in each arm, for a mean to be near enough normal.


def lift(control: Floats, treated: Floats) -> tuple[Estimate, float | None]:
    """treated's mean / control's − 1, with Fieller's interval; and the p-value of a t-test.

    Welch's test raises false alarms where a small arm happens to miss the rare large values, and
    Student's where the arms' variances differ. Of the two, the one with the larger error is taken,
    for the interval too, so that it holds 0 exactly when the test is not significant.
    """
    arms, n = (control, treated), len(treated)
    sizes = np.array([len(arm) for arm in arms])
    if not sizes.all() or control.mean() <= 0:
        return Estimate(None, n=n, reason="a lift needs both arms, and a control above 0"), None
    base, other = float(control.mean()), float(treated.mean())
    value = other / base - 1
    active = sum(map(np.count_nonzero, arms)) * sizes.min() / sizes.sum()
    if active < MIN_ACTIVE_UNITS or not any(map(np.ptp, arms)):
        return Estimate(value, n=n, reason="too few units differ from the rest for a test"), None

    own = np.array([arm.var(ddof=1) for arm in arms]) / sizes
    pooled = np.average(own * sizes, weights=sizes - 1) / sizes
    use_pooled = bool(pooled.sum() > own.sum())
    test = stats.ttest_ind(treated, control, equal_var=use_pooled)
    of_base, of_other = stats.t.ppf(1 - ALPHA / 2, test.df) ** 2 * (pooled if use_pooled else own)
    if base**2 <= of_base:
        return Estimate(value, n=n, reason="the control's mean may be 0"), float(test.pvalue)
    ends = np.roots([base**2 - of_base, -2 * base * other, other**2 - of_other]).real - 1
    return Estimate(value, float(ends.min()), float(ends.max()), n), float(test.pvalue)


def split_p_value(counts: Sequence[int], weights: Sequence[float]) -> float | None:
    """The chance of a split at least this far from the planned one, by χ²."""
    expected = np.array(weights) / sum(weights) * sum(counts)
    return float(stats.chisquare(counts, expected).pvalue) if sum(counts) else None


def units_needed(control: Floats, effect: float, weights: tuple[float, float]) -> int | None:
    """In all, to find a lift of `effect` between two arms with these shares of the units."""
    if len(control) < 2 or control.mean() <= 0 or not np.ptp(control):
        return None
    z = stats.norm.ppf(1 - ALPHA / 2) + stats.norm.ppf(POWER)
    per_share = (z * control.std(ddof=1) / (effect * control.mean())) ** 2
    return ceil(float(per_share) * sum(1 / weight for weight in weights))
