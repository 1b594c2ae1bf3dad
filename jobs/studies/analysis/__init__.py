"""The statistics of a study's responses."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from jobs.evaluation.comparison import holm
from warehouse.studies.store import Statistic


def mean_of(statistic: str, values: ArrayLike, **labels: Any) -> Statistic:
    numbers = np.asarray(values, float)
    n = len(numbers)
    sem = float(numbers.std(ddof=1) / np.sqrt(n)) if n > 1 else None
    return Statistic(statistic, float(numbers.mean()), n, sem=sem, **labels)


def lacking(statistic: str, reason: str, n: int = 0, **labels: Any) -> Statistic:
    """Return a statistic without a value, with the reason why it cannot be computed."""
    return Statistic(statistic, None, n, reason=reason, **labels)


def with_holm(tests: Sequence[Statistic]) -> list[Statistic]:
    """Return the statistics with their p-values Holm-corrected as one family."""
    corrected = iter(holm([each.p_value for each in tests if each.p_value is not None]))
    return [t if t.p_value is None else t._replace(p_value=next(corrected)) for t in tests]
