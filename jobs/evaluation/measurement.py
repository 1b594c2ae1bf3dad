"""A measurement, and the 95% intervals that go with one."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from warehouse.catalog import Floats


class Estimate(NamedTuple):
    value: float | None
    ci_low: float | None
    ci_high: float | None
    n: int
    reason: str | None = None  # Why something is None.


class Measurement(NamedTuple):
    protocol: str
    metric: str
    k: int | None
    average: str  # The unit that `n` counts and that the interval treats as independent.
    segment: str
    estimate: Estimate

    def as_row(self) -> dict[str, object]:
        """The columns of the `metrics` table."""
        row = self._asdict() | self.estimate._asdict()
        del row["estimate"]
        return row


def mean_share(values: Floats) -> Estimate:
    """The mean of independent values between 0 and 1."""
    if len(values) < 2:
        return Estimate(float(values.mean()), None, None, 1, "an interval needs two cases")
    return share_within(values.mean(), margin_of_mean(values), len(values))


def share_within(value: float, margin: float, n: int) -> Estimate:
    """An interval, cut to what a share can be."""
    return Estimate(float(value), float(max(value - margin, 0)), float(min(value + margin, 1)), n)


def margin_of_mean(values: Floats) -> float:
    return margin_of(values.std(ddof=1) / np.sqrt(len(values)), len(values))


def margin_of(standard_error: float, n: int) -> float:
    """Half the width of Student's interval."""
    return float(stdtrit(n - 1, 0.975) * standard_error)
