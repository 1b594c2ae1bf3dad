"""The statistics of an A/B test. There is one value per randomised unit (playlist or listener)."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from scipy import stats

from jobs.evaluation.comparison import ALPHA
from jobs.evaluation.metrics.estimates import Estimate
from warehouse.data.arrays import Floats

POWER = 0.8
# Each arm must expect this many units with a non-zero value for its mean to be roughly normal.
MIN_ACTIVE_UNITS = 10


def lift(control: Floats, treated: Floats, active: int) -> tuple[Estimate, float | None]:
    """Return the lift with Fieller's interval, and the p-value of a t-test.

    The lift is mean(treated) / mean(control) − 1. Welch's test gives false positives when a small
    arm happens to miss the rare large values, and Student's does when the arms' variances differ.
    The one with the larger standard error is used for both the test and the interval, so the
    interval contains 0 exactly when the test is not significant. `active` is how many units of the
    two arms did anything. Without a control above 0 there is no lift, but there is still a test.
    """
    arms, n = (control, treated), len(treated)
    sizes = np.array([len(arm) for arm in arms])
    if not sizes.all():
        return Estimate(None, n=n, reason="an arm has no units"), None
    base, other = float(control.mean()), float(treated.mean())
    value = other / base - 1 if base > 0 else None
    if active * sizes.min() / sizes.sum() < MIN_ACTIVE_UNITS or not any(map(np.ptp, arms)):
        return Estimate(value, n=n, reason="too few units differ from the rest for a test"), None

    own = np.array([arm.var(ddof=1) for arm in arms]) / sizes
    pooled = np.average(own * sizes, weights=sizes - 1) / sizes
    use_pooled = bool(pooled.sum() > own.sum())
    variances = pooled if use_pooled else own
    freedom = sizes.sum() - 2 if use_pooled else own.sum() ** 2 / (own**2 / (sizes - 1)).sum()
    p_value = float(2 * stats.t.sf(abs(other - base) / np.sqrt(variances.sum()), freedom))
    if value is None:
        return Estimate(None, n=n, reason="a lift needs a control above 0"), p_value
    of_base, of_other = stats.t.ppf(1 - ALPHA / 2, freedom) ** 2 * variances
    if base**2 <= of_base:
        return Estimate(value, n=n, reason="the control's mean may be 0"), p_value
    ends = np.roots([base**2 - of_base, -2 * base * other, other**2 - of_other]).real - 1
    return Estimate(value, float(ends.min()), float(ends.max()), n), p_value


def exact_p_value(active: Sequence[int], sizes: Sequence[int]) -> float:
    """Return the p-value of Fisher's test of how many units of two arms did anything."""
    idle = [size - acted for acted, size in zip(active, sizes, strict=True)]
    return float(stats.fisher_exact(np.array([active, idle])).pvalue)


def split_p_value(counts: Sequence[int], weights: Sequence[float]) -> float | None:
    """Return the p-value of a χ² test of the arms' sizes against their planned weights."""
    expected = np.array(weights) / sum(weights) * sum(counts)
    return float(stats.chisquare(counts, expected).pvalue) if sum(counts) else None


def units_needed(control: Floats, effect: float, weights: tuple[float, float]) -> int | None:
    """Return the total number of units needed to detect a relative lift of `effect`.

    `weights` are the shares of all units that the two compared arms get.
    """
    if len(control) < 2 or control.mean() <= 0 or not np.ptp(control):
        return None
    z = stats.norm.ppf(1 - ALPHA / 2) + stats.norm.ppf(POWER)
    per_share = (z * control.std(ddof=1) / (effect * control.mean())) ** 2
    return ceil(float(per_share) * sum(1 / weight for weight in weights))
