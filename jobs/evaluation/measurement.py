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
    n = len(values)
    return share_with_error(values.mean(), values.std(ddof=1) / np.sqrt(n) if n > 1 else 0, n)


def share_with_error(value: float, standard_error: float, n: int) -> Estimate:
    """Student's interval, cut to what a share can be."""
    if n < 2:
        return Estimate(float(value), None, None, n, "an interval needs two cases")
    margin = stdtrit(n - 1, 0.975) * standard_error
    return Estimate(float(value), float(max(value - margin, 0)), float(min(value + margin, 1)), n)
